"""The end of a recipe: from the raw scores of one test set to its final scores, decisions and metrics."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from irosis_bin.io.atomic import atomic_file, write_text
from irosis_bin.io.lists import read_lines, read_map
from irosis_bin.io.scores import read_labelled, read_scores, write_decisions, write_metrics, write_scores
from irosis_bin.scoring.decisions import decide
from irosis_bin.scoring.metrics import RESAMPLES, compute_metrics
from irosis_bin.scoring.pairs import with_zeros, without_speakers, zero_utterances
from irosis_bin.scoring.scores import Scores
from irosis_bin.system.cohort import read_matrix
from irosis_bin.system.enrolled_folder import EnrolledFolder
from irosis_bin.system.scorer import Scorer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Truth:
    """A file of labels: an utt2spk file, or else a trial list."""

    path: Path
    is_utt2spk: bool


def read_t_scores(scorer: Scorer, raw: Scores, path: str | Path) -> np.ndarray:
    """Read the cohort models' scores on the recordings of `raw`. Without a cohort there are none, and no file."""
    ids = scorer.normaliser.model_ids
    return read_matrix(str(path), ids, raw.utterances).values if ids else np.zeros((0, len(raw.utterances)))


def write_results(
    out: Path,
    scorer: Scorer,
    enrolled: Path,
    scored: Path,
    false_alarm: float | None,
    truth: Truth | None,
    utterances: Path | None = None,
    text_scores: bool = False,
    resamples: int = RESAMPLES,
) -> None:
    """Write the final scores in `out`; with a `false_alarm` rate, threshold and decisions; with `truth`, metrics.

    `enrolled` and `scored` are the folders of steps/enroll_speakers.sh and steps/compute_scores.sh. Each id in the
    list `utterances` gets a decision, even if no trial names it.
    """
    for name in "scores", "threshold", "decisions", "metrics.json", "utt2spk", "trials":
        (out / name).unlink(missing_ok=True)
    trials, skipped = read_scores(scored / "scores.npz"), read_map(scored / "skipped")
    enrolment = EnrolledFolder(scorer, enrolled)
    lost = enrolment.skipped_speakers()
    raw = without_speakers(trials, lost)
    speakers = enrolment.speakers(raw.speakers, for_thresholds=bool(false_alarm))
    pseudo_raw = without_speakers(read_scores(scored / "pseudo_scores.npz"), lost) if speakers.pseudo else None
    scores = scorer.finish(speakers, raw, read_t_scores(scorer, raw, scored / "t_scores.npz"), pseudo_raw)
    del pseudo_raw
    zero_utterances(scores, skipped)
    for name in ["scores.npz", "scores"] if text_scores else ["scores.npz"]:
        write_scores(out / name, with_zeros(scores, trials))
    _copy(scored / "skipped", out / "skipped")

    decisions = None
    if false_alarm:
        threshold = scorer.thresholds(speakers, enrolment.recordings_of, raw)(false_alarm, None)
        write_text(out / "threshold", f"{threshold}\n")
        listed = [key for _, key in read_lines(utterances)] if utterances else []
        decisions = decide(scores, threshold, skipped, listed)
        write_decisions(out / "decisions", decisions)
    size = scores.values.size
    del trials, raw, scores  # Measuring reads the scores again, and there may be a hundred million.
    if truth:
        _copy(truth.path, out / ("utt2spk" if truth.is_utt2spk else "trials"))
        labelled = read_labelled(out / "scores.npz", truth.path, truth.is_utt2spk)
        metrics = compute_metrics(labelled, decisions if truth.is_utt2spk else None, resamples)
        write_metrics(out / "metrics.json", metrics)
    log.info("finished %d scores with norm %s", size, scorer.norm)


def _copy(source: Path, target: Path) -> None:
    with atomic_file(target) as stream:
        stream.write(source.read_bytes())
