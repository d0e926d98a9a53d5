import numpy as np
import pytest

from irosis_bin.pretrained.scorer import NARROW, WIDE, Heard, NetworkScorer
from irosis_bin.scoring.moments import Moments

DIM = 12


class Distance:
    """A companion whose arrays are single numbers."""

    input_shape = (1,)
    nontargets = np.random.default_rng(0).normal(-4, 3, (200, 50))

    def enroll(self, speakers):
        return np.array([np.mean(arrays, axis=0) for arrays in speakers.values()])

    def score(self, models, recordings):
        return -np.abs(models - np.ravel(recordings))


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def heard(vectors, band, number=None):
    vectors = unit(np.broadcast_to(vectors, (3, DIM)))
    return Heard(vectors, 4, band, number is not None, np.array([[number or 1]])).packed()


@pytest.mark.parametrize(("band", "number"), [(WIDE, None), (NARROW, 5)])
def test_a_score_is_the_fused_cosine_with_a_blend_of_the_conditions(rng, band, number):
    whitenings, means, test = rng.normal(size=(2, DIM, DIM)), rng.normal(size=(3, DIM)), rng.normal(size=DIM)
    backend = NetworkScorer(whitenings, np.array([0.1, 0.2]), Distance(), (15, 20))
    score = backend.score(backend.enroll({"Ada": [heard(means, WIDE, 2)]}), [heard(test, band, number)])

    means, test = unit(means @ whitenings[band]), unit(test @ whitenings[band])
    cosine = unit(np.exp(backend.slopes[band] * means @ test) @ means) @ test
    own, weight = backend.slopes[band] * (cosine - backend.midpoints[band]), 0.5 * bool(number)
    assert score.item() == pytest.approx((1 - weight) * own + weight * -3, abs=1e-4)


def test_a_narrowband_background_removes_what_strangers_share_and_leaves_wideband_alone(rng):
    def people(count):
        voices = 2 * np.eye(DIM)[0] + rng.normal(0, 0.5, (count, 1, DIM)) + rng.normal(0, 0.1, (count, 4, DIM))
        return [heard(vector, NARROW) for vector in voices.reshape(-1, DIM)]

    untrained = NetworkScorer.untrained(DIM, [Moments(0, 0.3)] * 2, Distance())
    trained, strangers = untrained.adapted(people(200), np.arange(200).repeat(4)), people(40)[::4]
    vectors = np.stack([Heard.unpack(each, DIM).vectors[0] for each in strangers])
    before, after = (np.square(unit(vectors @ x.whitenings[NARROW]).mean(axis=0)).sum() for x in (untrained, trained))
    assert after < 0.8 * before
    assert (trained.whitenings[WIDE] == np.eye(DIM)).all() and trained.midpoints[WIDE] == untrained.midpoints[WIDE]
    assert trained.slopes[WIDE] == untrained.slopes[WIDE]


@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize("offset", [0, 100])
def test_strangers_score_as_the_companions_do_on_any_scale_of_cosines(rng, offset, trained):
    background, enrolled, tested = unit(unit(rng.normal(size=(3, 300, DIM))) + offset * np.eye(DIM)[0])
    known = Moments(0.5, 0.01) if trained else Moments.of(background[:150] @ background[150:].T)
    backend = NetworkScorer.untrained(DIM, [known] * 2, Distance())
    if trained:
        backend = backend.adapted([heard(each, WIDE) for each in background], np.arange(300) // 2)
    models = backend.enroll({str(name): [heard(each, WIDE)] for name, each in enumerate(enrolled)})
    assert Moments.of(backend.score(models, [heard(each, WIDE) for each in tested])) == pytest.approx((-4, 3), abs=0.3)
