"""Draw a cohort from background speakers, for score normalisation and for the open-set threshold.

Writes FOLDER/models.ark (for T-norm), FOLDER/impostors.ark (for Z-norm), their scores on each other, and their labels.

Example:
  irosis-make-cohort --utt2sess=utt2sess backend.npz scp:stats.scp utt2spk cohort
"""

import logging
from pathlib import Path

from irosis_bin.cli._program import Arguments, Program, size

program = Program(__doc__)
program.option("--models", "cohort models, at most; one for each session", 400)
program.option("--impostors", "impostor recordings, at most", 600)
program.option("--recordings-per-model", "recordings of a session that make its model, at most", 5, type=size)
program.option("--utt2sess", "sessions; without it each recording is its own", metavar="FILE")
program.argument("backend", "any back end")
program.argument("recordings", "table of what the back end works on: features, statistics or vectors")
program.argument("utt2spk", "the utterances to draw from, with their speakers")
program.argument("folder", "folder to write")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.lists import read_labels
    from irosis_bin.system.backends import load_backend, open_recordings
    from irosis_bin.system.cohort import write_cohort

    backend = load_backend(args.backend)
    recordings = open_recordings(args.recordings, backend)
    labels = recordings.present(read_labels(args.utt2spk)), read_labels(args.utt2sess) if args.utt2sess else {}
    sizes = args.models, args.impostors, args.recordings_per_model
    cross = write_cohort(Path(args.folder), backend, recordings, *labels, *sizes)
    logging.getLogger(__name__).info("%d models and %d impostor recordings", *cross.values.shape)
