"""A network's back end: a whitened cosine against the enrolment in the test's condition, fused with a companion model.

Pretrained networks know wideband speech. On narrowband speech they lose much, and there a model that was trained on it,
the companion, adds evidence. Each band also has its own whitening, so a telephone background does wideband no harm.

Cosines have a different scale in every network. They are moved and stretched until strangers have the mean and the
deviation that the companion gives them, which makes them rough log-likelihood ratios, fit to average with its own.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from irosis_bin.ensemble.scorer import EnsembleScorer
from irosis_bin.models.backend import Shape
from irosis_bin.models.projection import checked_rows, unit_length
from irosis_bin.scoring.held_out import MIN_HELD_OUT
from irosis_bin.scoring.moments import Moments

Companion = EnsembleScorer  # The back ends that a ready model has had, as a union. Each gives likelihood ratios.
Speakers = Mapping[str, Sequence[np.ndarray]]
CONDITIONS = ("original", "handset", "room")
WIDE, NARROW = BANDS = 0, 1

MAKERS_SCALE = 32.0  # 3D-Speaker and WeSpeaker train with this slope. It serves for a file that stores none.
# The network counts twice as much as the companion, which learnt from far fewer people. The weight is not fitted on a
# user's background, since that would favour a companion that was trained on the same people.
COMPANION_WEIGHT = 1 / 3
COVARIANCE_WEIGHT = 0.5  # The two covariances together count as much as the identity that the network was trained for.
PRIOR_SPEAKERS = 30  # With this many background speakers, the covariances have half of their weight.
MEASURED_VECTORS = 1000  # This bounds the memory that measuring strangers takes.


class Heard(NamedTuple):
    """What the extractor makes of one recording.

    vectors      (conditions, dim) the network's embeddings; a test has the same one in every condition
    seconds      its length
    band         WIDE or NARROW
    accompanied  whether the companion heard it; if not, `companion` is a placeholder
    companion    (rows, width) the companion's array
    """

    vectors: np.ndarray
    seconds: float
    band: int
    accompanied: bool
    companion: np.ndarray

    @staticmethod
    def own_columns(dim: int) -> int:
        return 3 + len(CONDITIONS) * dim

    def packed(self) -> np.ndarray:
        """Return one array: each of the companion's rows, after a copy of all the rest."""
        own = np.concatenate([[self.seconds, self.band, self.accompanied], self.vectors.ravel()])
        return np.hstack([np.tile(own, (len(self.companion), 1)), self.companion], dtype=np.float32)

    @classmethod
    def unpack(cls, array: np.ndarray, dim: int) -> "Heard":
        (seconds, band, accompanied), end = array[0, :3].tolist(), cls.own_columns(dim)
        return cls(array[0, 3:end].reshape(-1, dim), seconds, int(band > 0), accompanied > 0, array[:, end:])


@dataclass(frozen=True)
class NetworkScorer:
    """Works on packed Heard arrays, and gives rough log-likelihood ratios.

    whitenings  (bands, dim, dim) applied to both sides of a trial, by the test's band
    midpoints   (bands,) the cosine whose ratio is zero
    slopes      for each band, the nats that a unit of cosine is worth
    companion_weight  the companion's share in the score of a narrowband test
    """

    whitenings: np.ndarray
    midpoints: np.ndarray
    companion: Companion
    slopes: tuple[float, float] = field(default=(MAKERS_SCALE, MAKERS_SCALE), metadata={"optional": True})
    companion_weight: float = field(default=0.5, metadata={"optional": True})

    def is_valid(self) -> bool:
        fits = self.whitenings.shape == (len(BANDS), self.dim, self.dim) and self.midpoints.shape == (len(BANDS),)
        return fits and min(self.slopes) > 0

    @classmethod
    def untrained(cls, dim: int, strangers: Sequence[Moments], companion: Companion) -> "NetworkScorer":
        """Return the back end of a network whose plain cosines between strangers have these moments in each band."""
        identities = np.tile(np.eye(dim, dtype=np.float32), (len(BANDS), 1, 1))
        midpoints, slopes = zip(*(_line(each, companion) for each in strangers), strict=True)
        return cls(identities, np.array(midpoints), companion, slopes, COMPANION_WEIGHT)

    @property
    def dim(self) -> int:
        return self.whitenings.shape[-1]

    @property
    def input_shape(self) -> Shape:
        return None, Heard.own_columns(self.dim) + (self.companion.input_shape[-1] or 0)

    def enroll(self, speakers: Speakers) -> np.ndarray:
        """A model holds each condition's mean embedding, whether the companion's model counts, and that model."""
        return self._enroll(speakers, self.companion.enroll)

    def enroll_tests(self, speakers: Speakers) -> np.ndarray:
        """Like `enroll`, from test arrays."""
        return self._enroll(speakers, self.companion.enroll_tests)

    def _enroll(self, speakers: Speakers, enroll_companion: Callable[[Speakers], np.ndarray]) -> np.ndarray:
        rows, for_companion = [], {}
        for speaker, arrays in speakers.items():
            recordings = [Heard.unpack(each, self.dim) for each in arrays]
            total = sum(np.sqrt(each.seconds) * each.vectors for each in recordings)
            accompanied = [each for each in recordings if each.accompanied]
            rows.append(np.append(unit_length(np.asarray(total)), bool(accompanied)))
            for_companion[speaker] = [self._companion_array(each) for each in accompanied or recordings]
        return np.hstack([rows, enroll_companion(for_companion)], dtype=np.float32)

    def score(self, models: np.ndarray, recordings: Sequence[np.ndarray]) -> np.ndarray:
        tests, end = [Heard.unpack(each, self.dim) for each in recordings], len(CONDITIONS) * self.dim
        means = checked_rows(models[:, :end], end).reshape(len(models), len(CONDITIONS), self.dim)
        scores = np.empty((len(models), len(tests)), np.float32)
        for band, whitening in enumerate(self.whitenings):
            if columns := [column for column, test in enumerate(tests) if test.band == band]:
                vectors = np.stack([tests[column].vectors[0] for column in columns])
                cosines = _matched_cosines(means @ whitening, vectors @ whitening, self.slopes[band])
                scores[:, columns] = self.slopes[band] * (cosines - self.midpoints[band])
        if columns := [column for column, test in enumerate(tests) if test.accompanied]:
            second = self.companion.score(models[:, end + 1 :], [self._companion_array(tests[x]) for x in columns])
            scores[:, columns] += self.companion_weight * models[:, [end]] * (second - scores[:, columns])
        return scores

    def embeddings(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        """Return the network's own embeddings. Whitened ones of different bands could not be compared."""
        return np.stack([Heard.unpack(each, self.dim).vectors[0] for each in recordings])

    def adapted(self, recordings: Sequence[np.ndarray], speakers: np.ndarray) -> "NetworkScorer":
        """Whiten each band further, by the recordings that lie in it, and measure its strangers among them."""
        tests = [Heard.unpack(each, self.dim) for each in recordings]
        vectors, bands = np.stack([each.vectors[0] for each in tests]), np.array([each.band for each in tests])
        whitenings, midpoints, slopes = self.whitenings.copy(), self.midpoints.copy(), list(self.slopes)
        for band in BANDS:
            own, labels = vectors[bands == band], speakers[bands == band]
            if len(set(labels)) >= MIN_HELD_OUT:
                whitenings[band] @= _whitening(unit_length(own @ whitenings[band]), labels)
                strangers = _between_speakers(unit_length(own @ whitenings[band]), labels)
                midpoints[band], slopes[band] = _line(strangers, self.companion)
        return replace(self, whitenings=whitenings, midpoints=midpoints, slopes=(slopes[WIDE], slopes[NARROW]))

    def _companion_array(self, heard: Heard) -> np.ndarray:
        return heard.companion if len(self.companion.input_shape) == 2 else heard.companion[0]


def _line(strangers: Moments, companion: Companion) -> tuple[float, float]:
    """Return the midpoint and the slope that give strangers' cosines the moments of the companion's strangers."""
    wanted = Moments.of(companion.nontargets)
    slope = wanted.deviation / strangers.deviation
    return strangers.mean - wanted.mean / slope, slope


def _between_speakers(units: np.ndarray, speakers: np.ndarray) -> Moments:
    """Return the moments of the cosines between different speakers, from a sample of their unit vectors."""
    sample = np.random.default_rng(0).permutation(len(units))[:MEASURED_VECTORS]
    return Moments.of((units[sample] @ units[sample].T)[speakers[sample, None] != speakers[sample]])


def _matched_cosines(means: np.ndarray, tests: np.ndarray, slope: float) -> np.ndarray:
    """Return the cosine of each test (n, dim) with each speaker's blend of their means (speakers, conditions, dim).

    Each condition weighs as much as its likelihood ratio for this test, which is exp(slope * cosine) up to a factor.
    """
    units = unit_length(means.reshape(-1, means.shape[-1])).reshape(means.shape)
    cosines = np.tensordot(units, unit_length(tests).T, 1)
    weights = np.exp(slope * (cosines - cosines.max(axis=1, keepdims=True)))
    squared_lengths = (weights * (units @ units.mT @ weights)).sum(axis=1)
    return (weights * cosines).sum(axis=1) / np.sqrt(np.maximum(squared_lengths, 1e-30))


def _whitening(vectors: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """Return the matrix that damps the directions which all speakers share, and those in which each one varies.

    The total covariance is taken about the origin, so what the whole background has in common is its first direction.
    """
    dim, count = vectors.shape[1], len(set(speakers))
    weight = COVARIANCE_WEIGHT * count / (count + PRIOR_SPEAKERS)
    total, within = np.zeros((2, dim, dim))
    for speaker in np.unique(speakers):
        own = vectors[speakers == speaker]
        total += own.T @ own / len(own)
        within += (own - own.mean(axis=0)).T @ (own - own.mean(axis=0))
    scaled = total / np.trace(total) + within / max(np.trace(within), 1e-9)
    variances, directions = np.linalg.eigh(np.eye(dim) + weight * dim * scaled)
    return (directions * variances**-0.5 @ directions.T).astype(np.float32)
