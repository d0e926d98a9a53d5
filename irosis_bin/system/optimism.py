"""How much too low a vector back end scores impostors that it was trained on, found by cross-validation.

Training sets background speakers apart from everybody else, so a threshold set on them lets real strangers in.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.models.backend import Backend
from irosis_bin.models.cosine import Cosine, train_cosine
from irosis_bin.models.labelled import LabelledVectors
from irosis_bin.models.plda import PldaSettings, train_plda
from irosis_bin.parallel import ordered_map
from irosis_bin.scoring.cohort import enrolments, shuffled, spread
from irosis_bin.scoring.norm import Normaliser

FOLDS = 5
MAX_RECORDINGS = 30_000
MAX_GALLERY = 100
TAIL = np.linspace(0.85, 0.99, 15)  # The quantiles at which thresholds usually lie.
# Folds of a few speakers show little of the bias, so it is taken to be at least this * sqrt(dimensions) / speakers.
# These were chosen by hand, with tests/benchmarks/small_backgrounds.py on i-vectors and with synthetic vectors.
LEAST_FOR_COSINE, LEAST_FOR_PLDA = 0.3, 1.3


class _Fold:
    """The whole procedure without some speakers, who then make the gallery and are strangers to each other."""

    def __init__(
        self,
        like: Backend,
        vectors: Mapping[str, np.ndarray],
        utt2spk: Mapping[str, str],
        utt2sess: Mapping[str, str],
        held_out: set[str],
        sizes: tuple[int, int, int],
    ) -> None:
        models, impostors, recordings_per_model = sizes
        seen = {key: speaker for key, speaker in utt2spk.items() if speaker not in held_out}
        fresh = {key: speaker for key, speaker in utt2spk.items() if speaker in held_out}
        sessions = [utt2sess.get(key, key) for key in seen]
        data = LabelledVectors.of(np.array([vectors[key] for key in seen]), list(seen.values()), sessions)
        backend: Backend = train_cosine(data) if isinstance(like, Cosine) else train_plda(data, PldaSettings())

        def enrolled(labels: Mapping[str, str], count: int) -> tuple[tuple[str, ...], np.ndarray]:
            groups = enrolments(labels, utt2sess, count, recordings_per_model)
            rows = backend.enroll({group[0]: [vectors[key] for key in group] for group in groups})
            return tuple(labels[group[0]] for group in groups), rows

        def scored(labels: Mapping[str, str]) -> tuple[tuple[str, ...], list[np.ndarray]]:
            keys = spread(labels, utt2sess, impostors)
            scores = backend.score(np.concatenate([cohort, gallery]), [vectors[key] for key in keys])
            return tuple(labels[key] for key in keys), np.split(scores, [len(cohort)])

        self.cohort, cohort = enrolled(seen, models)
        self.gallery, gallery = enrolled(fresh, min(len(held_out), MAX_GALLERY))
        self.impostors, (self.cross, self.z_scores) = scored(seen)
        self.strangers, (self.t_scores, self.scores) = scored(fresh)

    def best_scores(self, norm: str, top: int) -> tuple[np.ndarray, np.ndarray]:
        """Of each impostor recording, and of each stranger's."""
        normalise = Normaliser(norm, top, self.cohort, self.impostors, self.cross)
        rows, columns = np.ogrid[: len(self.gallery), : len(self.strangers)]
        scores = normalise(self.scores, rows, columns, self.gallery, self.z_scores, self.t_scores)
        others = np.where(np.array(self.gallery)[:, None] == np.array(self.strangers), -np.inf, scores)
        return normalise.nontarget_scores(self.gallery, self.z_scores), others.max(axis=0)


def measure_optimism(
    like: Backend,
    vectors: Mapping[str, np.ndarray],
    utt2spk: Mapping[str, str],
    utt2sess: Mapping[str, str],
    sizes: tuple[int, int, int],
    norms: Sequence[str],
    top: int,
) -> dict[str, float]:
    """For each norm, how far strangers' best scores lie above impostors', in standard deviations of the latter.

    Cosine scoring or PLDA with the default settings stands in for `like`. `sizes` are those of the cohort.
    """
    utt2spk = {key: utt2spk[key] for key in spread(utt2spk, utt2sess, MAX_RECORDINGS)}
    vectors, speakers = {key: vectors[key] for key in utt2spk}, shuffled(set(utt2spk.values()))

    def best_scores(number: int) -> list[tuple[np.ndarray, np.ndarray]]:
        try:
            fold = _Fold(like, vectors, utt2spk, utt2sess, set(speakers[number::FOLDS]), sizes)
            return [fold.best_scores(norm, top) for norm in norms]
        except InputError:  # This fold may hold out everybody who has several recordings.
            return []

    dimensions = max(map(len, vectors.values()), default=0)
    least = (LEAST_FOR_COSINE if isinstance(like, Cosine) else LEAST_FOR_PLDA) * dimensions**0.5 / max(1, len(speakers))
    optimism = dict.fromkeys(norms, least)
    if len(speakers) < 2 * FOLDS or not (folds := list(filter(None, ordered_map(best_scores, range(FOLDS))))):
        return optimism
    for norm, *parts in zip(norms, *folds, strict=True):
        impostors, strangers = map(np.concatenate, zip(*parts, strict=True))
        gap = np.mean(np.quantile(strangers, TAIL) - np.quantile(impostors, TAIL))
        optimism[norm] = max(least, float(gap / (impostors.std() or 1)))
    return optimism
