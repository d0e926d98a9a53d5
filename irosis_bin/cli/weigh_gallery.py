"""Weigh the default system's scores against the rest of the gallery, and set the threshold for the gallery's size.

Example:
  irosis-weigh-gallery --false-alarm=0.05 backend.npz raw_scores.npz scores.npz threshold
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
program.argument("input", "scores from irosis-compute-scores")
program.argument("output", "score file to write")
program.argument("threshold", "file to write the threshold to")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.ensemble.scorer import EnsembleScorer
    from irosis_bin.io.atomic import write_text
    from irosis_bin.io.modelfile import load_model
    from irosis_bin.io.scores import read_scores, write_scores
    from irosis_bin.scoring.gallery import against_gallery, gallery_threshold

    strangers, raw = load_model(args.backend, EnsembleScorer).model.strangers, read_scores(args.input)
    weighed = args.norm == "gallery" and raw.pairs is None
    rivals = len(raw.speakers) if raw.pairs is None else round(raw.values.size / len(raw.utterances))
    threshold = gallery_threshold(strangers, rivals, args.false_alarm, weighed)
    write_scores(args.output, replace(raw, values=against_gallery(raw.values)) if weighed else raw)
    write_text(args.threshold, f"{threshold}\n")
    logging.getLogger(__name__).info("threshold %.3f for %d speakers", threshold, rivals)
