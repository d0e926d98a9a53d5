"""Draw a cohort from background speakers, for score normalisation and for the open-set threshold.

Writes FOLDER/models.ark (for T-norm), FOLDER/impostors.ark (for Z-norm), their scores on each other, and their labels.
For a vector back end, FOLDER/optimism says how far to raise thresholds because it was trained on these speakers.

Example:
  irosis-make-cohort --utt2sess=utt2sess backend.npz scp:stats.scp utt2spk cohort
"""

import logging
from pathlib import Path

from irosis_bin.cli._labels import read_sessions, sessions_option
from irosis_bin.cli._program import Arguments, Program, size, up_to
from irosis_bin.limits import MAX_COMPARED
from irosis_bin.scoring.names import NORMS, TOP

program = Program(__doc__)
program.option("--models", "cohort models, at most; one for each session", 400, type=up_to(MAX_COMPARED))
program.option("--impostors", "impostor recordings, at most", 600, type=up_to(MAX_COMPARED))
program.option("--recordings-per-model", "recordings of a session that make its model, at most", 5, type=size)
program.option("--seen", "a vector back end was trained on these speakers, so correct its thresholds", True)
sessions_option(program)
program.argument("backend", "any back end")
program.argument("recordings", "table of what the back end works on: features, statistics or vectors")
program.argument("utt2spk", "the utterances to draw from, with their speakers")
program.argument("folder", "folder to write")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.lists import read_labels
    from irosis_bin.system.backends import load_backend, open_recordings
    from irosis_bin.system.cohort import MIN_SPEAKERS, write_cohort
    from irosis_bin.system.optimism import measure_optimism

    backend = load_backend(args.backend)
    recordings = open_recordings(args.recordings, backend)
    labels = recordings.present(read_labels(args.utt2spk)), read_sessions(args)
    sizes = args.models, args.impostors, args.recordings_per_model
    biased = args.seen and len(recordings.shape) == 1 and min(sizes[:2]) >= MIN_SPEAKERS
    optimism = measure_optimism(backend.model, recordings, *labels, sizes, NORMS, TOP) if biased else {}
    cross = write_cohort(Path(args.folder), backend, recordings, *labels, *sizes, optimism)
    logging.getLogger(__name__).info("%d models and %d impostor recordings", *cross.values.shape)
