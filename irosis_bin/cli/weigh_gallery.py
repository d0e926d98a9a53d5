"""Weigh the default system's scores against the rest of the gallery, and set the gallery's threshold.

The threshold follows the gallery's size, and rises if the enrolled speakers sound alike, as they do on one channel.

Example:
  irosis-weigh-gallery backend.npz scp:enroll/embeddings.scp enroll/utt2spk raw_scores.npz scores.npz threshold
"""

import logging
from dataclasses import replace

from irosis_bin.cli._norm import false_alarm_option
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
program.option(
    "--norm", "none keeps each score to its own pair; so does any trial list", "gallery", choices=("gallery", "none")
)
false_alarm_option(program)
program.argument("backend", "from irosis-calibrate")
program.argument("enrolment", "table of the enrolment recordings' embeddings")
program.argument("utt2spk", "their speakers")
program.argument("input", "scores from irosis-compute-scores")
program.argument("output", "score file to write")
program.argument("threshold", "file to write the threshold to")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.ensemble.scorer import EnsembleScorer
    from irosis_bin.ensemble.shared_channel import strangers_for
    from irosis_bin.io.atomic import write_text
    from irosis_bin.io.lists import read_labels
    from irosis_bin.io.modelfile import load_model
    from irosis_bin.io.scores import read_scores, write_scores
    from irosis_bin.scoring.gallery import against_gallery, gallery_threshold
    from irosis_bin.system.backends import open_recordings

    backend, raw = load_model(args.backend, EnsembleScorer), read_scores(args.input)
    enrolled = open_recordings(args.enrolment, backend).by_speaker(read_labels(args.utt2spk))
    strangers = strangers_for(backend.model, enrolled, enrolled.__getitem__)
    weighed = args.norm == "gallery" and raw.pairs is None
    rivals = len(raw.speakers) if raw.pairs is None else round(raw.values.size / len(raw.utterances))
    threshold = gallery_threshold(strangers, rivals, args.false_alarm, weighed)
    write_scores(args.output, replace(raw, values=against_gallery(raw.values)) if weighed else raw)
    write_text(args.threshold, f"{threshold}\n")
    logging.getLogger(__name__).info("threshold %.3f for %d speakers", threshold, rivals)
