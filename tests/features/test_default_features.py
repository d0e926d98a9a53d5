import numpy as np
import pytest

from irosis_bin.features.frontend import FrontEnd
from irosis_bin.features.pitch import HIGHEST, LOWEST
from irosis_bin.features.vad import detect_speech


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("fundamental", [85, 130, 210, 330])
@pytest.mark.parametrize("first", [1, 2])
def test_pitch_peaks_at_the_fundamental_even_when_it_is_missing(rate, fundamental, first):
    harmonics = np.arange(first, 3500 // fundamental)
    samples = np.sin(2 * np.pi * fundamental * np.outer(np.arange(rate // 2) / rate, harmonics)) @ (3000 / harmonics)
    salience = FrontEnd("PITCH32", rate).extract(samples).mean(axis=0)
    assert abs(salience.argmax() + 0.5 - 32 * np.log(fundamental / LOWEST) / np.log(HIGHEST / LOWEST)) < 1


@pytest.mark.parametrize("name", ["FBANK40", "PITCH32"])
def test_gain_changes_nothing(talk, name):
    front, samples = FrontEnd(name, 8000), talk()
    speech = front.find_speech(samples)
    np.testing.assert_allclose(front.extract(samples / 30, speech), front.extract(samples, speech), atol=5e-3)


@pytest.mark.parametrize("margin", [1, 3, 10_000])
def test_the_vad_margin_widens_speech_but_not_into_padding(talk, margin):
    samples = np.concatenate([talk(), np.zeros(16000, np.float32)])
    tight, wide = detect_speech(samples, 8000), detect_speech(samples, 8000, margin)
    near = np.abs(np.arange(len(tight))[:, None] - np.flatnonzero(tight)).min(axis=1) <= margin
    np.testing.assert_array_equal(wide[:-205], near[:-205])
    assert wide.sum() > tight.sum()
    assert not wide[-195:].any()
