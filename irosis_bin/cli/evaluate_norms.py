"""Normalise one set of raw scores in several ways and measure each, in one process, into OUT/<norm>/.

SPEAKERS and RAW are the folders of steps/enroll_speakers.sh and steps/compute_scores.sh.

Example:
  irosis-evaluate-norms --norms=none,t,zt --utt2spk=true cohort speakers raw/test data/test/utt2spk results/test
"""

import logging
from collections.abc import Callable
from pathlib import Path

from irosis_bin.cli._labels import truth_arguments
from irosis_bin.cli._program import Arguments, Program, share
from irosis_bin.scoring.names import NORMS

program = Program(__doc__)
program.option("--norms", f"a comma-separated choice of {', '.join(NORMS)}", "none")
program.option("--false-alarm", "also make decisions, with the threshold for this share of strangers", type=share)
program.argument("cohort", "folder from irosis-make-cohort")
program.argument("speakers", "folder with z_scores.npz and overlap")
program.argument("raw", "folder with scores.npz, t_scores.npz and skipped")
truth_arguments(program)
program.argument("out", "folder to write")


def _run(entry: Callable[..., int], *words: object) -> None:
    if code := entry(words):
        raise SystemExit(code)


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.cli import compute_metrics, make_decisions, normalize_scores, set_threshold
    from irosis_bin.io.atomic import atomic_file

    norms, raw = args.norms.split(","), Path(args.raw)
    skipped, overlap = f"--skipped={raw}/skipped", f"--overlap={args.speakers}/overlap"
    for norm in norms:
        out = Path(args.out, norm)
        scores, threshold, decisions = out / "scores.npz", out / "threshold", out / "decisions"
        for name in ("threshold", "decisions", "utt2spk", "trials"):
            (out / name).unlink(missing_ok=True)
        reference = f"--norm={norm}", overlap, "--", args.cohort, Path(args.speakers, "z_scores.npz")
        _run(normalize_scores.main, skipped, *reference, raw / "t_scores.npz", raw / "scores.npz", scores)
        options = [f"--utt2spk={args.utt2spk}", f"--output={out}/metrics.json", "--resamples=0"]
        if args.false_alarm:
            _run(set_threshold.main, f"--false-alarm={args.false_alarm}", *reference, threshold)
            _run(make_decisions.main, f"--threshold-file={threshold}", skipped, "--", scores, decisions)
            options += [f"--decisions={decisions}"] * args.utt2spk
        _run(compute_metrics.main, *options, "--", scores, args.trials)
        with atomic_file(out / ("utt2spk" if args.utt2spk else "trials")) as stream:
            stream.write(Path(args.trials).read_bytes())
    logging.getLogger(__name__).info("measured %d normalisations", len(norms))
