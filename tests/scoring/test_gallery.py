import numpy as np
import pytest

from irosis_bin.scoring.gallery import STRANGERS, gallery_norm, gallery_threshold


def brute_force(ratios):
    """The odds of each speaker against a mixture of a stranger and everybody else."""
    strangers = np.full((1, ratios.shape[1]), np.log(STRANGERS))
    rivals = [np.logaddexp.reduce(np.vstack([np.delete(ratios, row, 0), strangers])) for row in range(len(ratios))]
    return ratios - rivals + np.log(len(ratios) - 1 + STRANGERS)


@pytest.mark.parametrize("speakers", [1, 2, 9])
@pytest.mark.parametrize("scale", [3, 100])
def test_gallery_norm_matches_brute_force(rng, speakers, scale):
    ratios = rng.normal(0, scale, (speakers, 40))
    np.testing.assert_allclose(gallery_norm(ratios), brute_force(ratios), atol=1e-9)


def test_huge_scores_stay_finite_and_in_order():
    ratios = np.array([[1e4, -1e4, 5e3, 900], [3, -2e4, 5e3, 800], [-1e4, -3e4, 0, 700]], np.float32)
    weighed = gallery_norm(ratios)
    assert weighed.dtype == np.float32
    np.testing.assert_array_equal(weighed.argsort(axis=0), ratios.argsort(axis=0))
    np.testing.assert_allclose(weighed, brute_force(ratios.astype(np.float64)), atol=2e-3)


@pytest.mark.parametrize("size", [1, 2, 9])
@pytest.mark.parametrize("scale", [3, 100])
def test_a_table_of_one_gallery_gives_its_best_score_under_gallery_norm(rng, size, scale):
    ratios = rng.normal(0, scale, (size, 1))
    assert gallery_threshold(ratios.T, size, 0.05) == pytest.approx(brute_force(ratios).max(), abs=1e-3)


@pytest.mark.parametrize("size", [1, 5, 58, 300, 2000])
@pytest.mark.parametrize(("weighed", "claim"), [(True, False), (False, False), (True, True)])
def test_the_threshold_delivers_its_rate(rng, size, weighed, claim):
    """Calibrated non-target scores have a tail like that of exp(-x), which the largest galleries rely on."""
    table = (rng.gumbel(size=(2000, 100)) - 3).astype(np.float16)
    table[np.arange(2000), np.arange(2000) % 100] = np.nan
    fresh = (rng.gumbel(size=(size, 2000)) - 3).astype(np.float32)
    scores = gallery_norm(fresh) if weighed else fresh
    tried = scores[0] if claim else scores.max(axis=0)
    assert 0.025 < (tried >= gallery_threshold(table, size, 0.05, weighed, claim)).mean() < 0.075
