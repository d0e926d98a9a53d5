import numpy as np
import pytest
from scipy import linalg, signal

from irosis_bin.features.framing import cut_frames
from irosis_bin.features.waveform import levinson, pre_emphasise, predict_adaptively, predict_blocks

PREDICTORS = [lambda samples: predict_blocks(samples, 20, 200), lambda samples: predict_adaptively(samples, 32)]


def test_frames_lose_their_mean_and_are_zero_beyond_the_ends():
    frames = cut_frames(np.arange(10.0), np.array([-1, 3, 8]), 4)
    np.testing.assert_allclose(frames, [[0, -1, 0, 1], [-1.5, -0.5, 0.5, 1.5], [-0.5, 0.5, 0, 0]])


def test_pre_emphasis_gains_at_dc_and_nyquist():
    np.testing.assert_allclose(pre_emphasise(np.ones(9)), 0.03)
    np.testing.assert_allclose(np.abs(pre_emphasise((-1.0) ** np.arange(9)))[1:], 1.97)


def test_levinson_solves_the_normal_equations(rng):
    noise = rng.normal(size=99)
    lags = np.correlate(noise, noise, "full")[98:105]
    filters, error = levinson(lags[:, None])
    np.testing.assert_allclose(-filters[1:, 0], linalg.solve_toeplitz(lags[:-1], lags[1:]), atol=1e-8)
    assert error[0] == pytest.approx(filters[:, 0] @ lags)


@pytest.mark.parametrize("predict", [lambda x: predict_blocks(x, 2, 200), lambda x: predict_adaptively(x, 2)])
def test_predictors_find_the_coefficients_of_an_ar2_signal(rng, predict):
    samples = signal.lfilter([1], [1, -1.2, 0.6], rng.normal(size=60001))
    fitted = np.linalg.lstsq(np.column_stack([samples[1:-1], samples[:-2]]), predict(samples)[2:])[0]
    np.testing.assert_allclose(fitted, [1.2, -0.6], atol=0.05)


@pytest.mark.parametrize("predict", PREDICTORS)
def test_prediction_raises_the_snr_of_a_sinusoid(rng, predict):
    tone, noise = np.sin(0.7 * np.arange(8000)), rng.normal(0, 0.5, 8000)
    assert (predict(tone + noise) - tone).var() < noise.var() / 2


@pytest.mark.parametrize("predict", PREDICTORS)
def test_prediction_stays_in_range_after_silence(talk, predict):
    samples = np.pad(talk(syllables=2), 4000).astype(float)
    assert np.abs(predict(samples)).max() < 2 * np.abs(samples).max()
