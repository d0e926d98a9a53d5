"""Make a model of each speaker as the back end says: by MAP or JFA adaptation, by training an SVM, or from vectors.

Example:
  irosis-enroll-speakers backend.npz scp:stats.scp utt2spk ark:speakers.ark
"""

import logging
from pathlib import Path

from irosis_bin.cli._labels import overlap_option
from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import InputError

log = logging.getLogger(__name__)
program = Program(__doc__)
overlap_option(program)
program.option("--cohort-overlap", "like --overlap, for a cohort that was drawn from other speech", metavar="FILE")
program.option("--z-scores", "write the speakers' scores on a model's impostor recordings here", metavar="FILE")
program.option("--skipped-speakers", "list speakers with no usable recording here, instead of failing", metavar="FILE")
program.option("--pseudo-impostors", "the recordings' table from irosis-extract-pseudo-impostors", metavar="RSPECIFIER")
program.option("--pseudo-models", "write a model of each speaker's pseudo-impostors here", metavar="WSPECIFIER")
program.option("--pseudo-z-scores", "write those models' scores on the impostor recordings here", metavar="FILE")
program.option("--pseudo-means", "write each speaker's mean score on their own pseudo-impostors here", metavar="FILE")
program.option("--cohort", "the cohort's folder, if BACKEND is not a model folder", type=Path, metavar="DIR")
program.argument("backend", "any back end, or a model folder")
program.argument("recordings", "table of what the back end works on: features, statistics or vectors")
program.argument("utt2spk", "the enrolment utterances, with their speakers")
program.argument("output", "table of speaker models to write")


@program.main
def main(args: Arguments) -> None:
    if bool(args.pseudo_impostors) != bool(args.pseudo_models):
        program.error("--pseudo-impostors and --pseudo-models go together")
    from irosis_bin.io.ids import display_name
    from irosis_bin.io.lists import read_labels, write_map
    from irosis_bin.io.scores import write_scores
    from irosis_bin.io.tables import TableWriter
    from irosis_bin.scoring.scores import Scores
    from irosis_bin.system.backends import open_pseudo_impostors, open_recordings
    from irosis_bin.system.cohort import background_names
    from irosis_bin.system.enrolled_folder import write_pseudo_means
    from irosis_bin.system.scorer import Scorer
    from irosis_bin.system.speakers import Speakers

    scorer, utt2spk = Scorer.open(args.backend, cohort=args.cohort), read_labels(args.utt2spk)
    recordings = open_recordings(args.recordings, scorer.backend)
    lost = sorted(set(utt2spk.values()) - {speaker for key, speaker in utt2spk.items() if key in recordings})
    if lost:
        fault = f"no usable enrolment audio for {len(lost)} speaker(s): {', '.join(map(display_name, lost[:10]))}"
        if not args.skipped_speakers:
            raise InputError(f"{fault}; give them other recordings")
        log.warning("%s; their trials score 0", fault)
    own = recordings.by_speaker(utt2spk)
    in_background = background_names(list(own), args.overlap)
    in_cohort = background_names(list(own), args.cohort_overlap or args.overlap)
    pseudo = args.pseudo_impostors and open_pseudo_impostors(args.pseudo_impostors, scorer.backend, utt2spk)
    speakers = scorer.enroll(own, in_background, in_cohort, pseudo)
    if args.skipped_speakers:
        write_map(args.skipped_speakers, dict.fromkeys(lost, "no usable enrolment audio"))

    def write(enrolled: Speakers, table: str, z_scores: str | None) -> None:
        if z_scores and (impostors := scorer.normaliser.impostor_ids):
            write_scores(z_scores, Scores(enrolled.names, impostors, enrolled.z_scores))
        with TableWriter(table, scorer.backend.label) as writer:
            for name, model in zip(enrolled.names, enrolled.models, strict=True):
                writer.write(name, model)

    if speakers.pseudo:
        write(speakers.pseudo, args.pseudo_models, args.pseudo_z_scores)
    if args.pseudo_means:
        write_pseudo_means(args.pseudo_means, scorer, speakers)
    write(speakers, args.output, args.z_scores)
    log.info("enrolled %d speakers", len(own))
