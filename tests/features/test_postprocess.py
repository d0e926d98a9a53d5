import numpy as np
import pytest
from scipy import signal, stats

from irosis_bin.errors import InputError
from irosis_bin.features.pca import fit_pca, moments
from irosis_bin.features.postprocess import append_deltas, gaussianize, normalise, rasta

ALL = np.ones(50, bool)


def window_at(features, t, size):
    start = np.clip(t - size // 2, 0, len(features) - size)
    return features[start : start + size], t - start


def test_cmn_standardises_and_ignores_affine_maps(rng):
    features = rng.normal(size=(50, 3))
    np.testing.assert_allclose(normalise(features, ALL), stats.zscore(features), atol=1e-8)
    np.testing.assert_allclose(normalise(7 * features + 1e4, ALL), stats.zscore(features), atol=1e-8)
    np.testing.assert_allclose(normalise(features, ALL, variance=False), features - features.mean(axis=0), atol=1e-8)
    assert not normalise(np.full((50, 2), 0.1), ALL).any()


@pytest.mark.parametrize("size", [2, 10, 11, 50])
def test_sliding_cmn_equals_brute_force(rng, size):
    features = rng.normal(size=(50, 3))
    expected = [stats.zscore(window)[row] for window, row in (window_at(features, t, size) for t in range(50))]
    np.testing.assert_allclose(normalise(features, ALL, size), expected, atol=1e-7)


@pytest.mark.parametrize("size", [2, 10, 11, 50])
def test_gaussianization_equals_brute_force_with_ties(rng, size):
    features = rng.integers(0, 12, (50, 3)).astype(float)
    ranks = [stats.rankdata(window, axis=0)[row] for window, row in (window_at(features, t, size) for t in range(50))]
    np.testing.assert_allclose(gaussianize(features, ALL, size), stats.norm.ppf((np.array(ranks) - 0.5) / size))


def test_gaussianization_of_one_window_gives_the_quantiles_under_any_increasing_map(rng):
    features = rng.normal(size=(50, 1))
    warped = gaussianize(features, ALL, 300)
    np.testing.assert_allclose(np.sort(warped[:, 0]), stats.norm.ppf((np.arange(50) + 0.5) / 50), atol=1e-8)
    np.testing.assert_array_equal(gaussianize(np.exp(features), ALL, 300), warped)


@pytest.mark.parametrize("normaliser", [normalise, gaussianize])
def test_non_speech_frames_are_normalised_but_have_no_say(rng, normaliser):
    features, speech = rng.normal(size=(100, 3)), np.arange(100) % 10 > 4
    features[~speech] *= 100
    result = normaliser(features, speech, 20)
    np.testing.assert_allclose(result[speech], normaliser(features[speech], ALL, 20))
    assert np.isfinite(result).all()


def test_deltas_of_a_ramp():
    result = append_deltas(3 * np.arange(20.0)[:, None] + 5, 2)
    np.testing.assert_allclose(result[4:-4, 1:], [[3, 0]] * 12, atol=1e-8)
    assert result[0, 1] == pytest.approx((3 + 2 * 6) / 10)
    np.testing.assert_array_equal(append_deltas(np.ones((1, 1)), 2), [[1, 0, 0]])


def test_rasta_is_its_filter_and_ignores_an_offset(rng):
    features = rng.normal(size=(50, 3))
    expected = signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.98], features - features[0], axis=0)
    np.testing.assert_allclose(rasta(features + 9), expected, atol=1e-8)


def test_pca_decorrelates_its_training_data(rng):
    features = rng.normal(size=(200, 5)) @ rng.normal(size=(5, 5)) + 30
    pca = fit_pca(moments(features[:80]) + moments(features[80:]), 5)
    variances = np.linalg.eigvalsh(np.cov(features.T))[::-1]
    np.testing.assert_allclose(np.cov(pca.apply(features).T), np.diag(variances), atol=1e-8)
    np.testing.assert_allclose(pca.apply(features).mean(axis=0), 0, atol=1e-8)
    np.testing.assert_array_equal(pca.axes.max(axis=0), np.abs(pca.axes).max(axis=0))
    with pytest.raises(InputError, match="more speech"):
        fit_pca(moments(features[:4]), 5)
