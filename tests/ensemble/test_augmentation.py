import numpy as np
import pytest
import soxr
from scipy import signal

from irosis_bin.ensemble.augmentation import Channels, _through_opus, in_voice
from irosis_bin.ensemble.bands import LOW_BANDS, lacks_upper_bands
from irosis_bin.features import stft
from irosis_bin.features.augment import CONDITIONS
from irosis_bin.features.frontend import FrontEnd

RATE, PITCH, FORMANT = 16000, 100, 3000
FEATURES = "WIDEBANK80"


@pytest.fixture
def vowel(rng):
    pulses = np.zeros(RATE, np.float32)
    pulses[:: RATE // PITCH] = 20000
    shaped = signal.lfilter(*signal.iirpeak(FORMANT, 5, RATE), pulses) + 0.1 * pulses
    return (shaped + rng.normal(size=RATE)).astype(np.float32)


def pitch_and_formant(samples):
    frequencies, power = signal.welch(samples, RATE, nperseg=128, nfft=2048)
    lag = 80 + signal.correlate(samples, samples)[len(samples) - 1 :][80:230].argmax()
    return RATE / lag, frequencies[power.argmax()]


@pytest.mark.parametrize(
    ("speed", "pitch", "formant"), [(1.2, 1, 1.2), (1, 1.25, 1), (0.8, 1.25, 0.8), (0.95, 1, 0.95 / 1.07)]
)
def test_a_voice_moves_the_formants_and_a_pitch_leaves_them(vowel, speed, pitch, formant):
    found = pitch_and_formant(in_voice(vowel, RATE, speed, pitch))
    assert found == pytest.approx((PITCH * speed * pitch, FORMANT * formant), rel=0.03)


def test_the_transform_inverts(vowel):
    np.testing.assert_allclose(stft.synthesise(stft.analyse(vowel, RATE))[:RATE], vowel, atol=0.05)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_narrowband_speech_stays_so_and_only_handsets_always_narrow_the_band(vowel, rng, condition):
    def narrowed(samples):
        copies = (Channels(RATE)(samples, condition, rng) for _ in range(10))
        return {lacks_upper_bands(FrontEnd(FEATURES, RATE).extract(copy)) for copy in copies}

    assert narrowed(soxr.resample(soxr.resample(vowel, RATE, 8000), 8000, RATE)) == {True}
    assert narrowed(vowel) == ({True} if "handset" in condition else {True, False})


@pytest.mark.parametrize("length", [1700, 8000])
def test_opus_keeps_the_length_and_about_the_level(vowel, rng, length):
    samples = soxr.resample(vowel, RATE, 8000)[:length]
    coded = _through_opus(samples, rng)
    assert len(coded) == length
    assert 0.4 < coded.std() / samples.std() < 1.5


def test_the_features_of_8_khz_audio_are_those_of_the_same_audio_at_16_khz(vowel):
    narrow = soxr.resample(vowel, RATE, 8000)
    expected = FrontEnd("FBANK80", RATE).extract(upsampled := soxr.resample(narrow, 8000, RATE))
    np.testing.assert_array_equal(FrontEnd(FEATURES, RATE).extract(upsampled), expected)
    found = FrontEnd(FEATURES, 8000).extract(narrow)
    assert np.abs(found - expected)[:, :LOW_BANDS].mean() < 0.05
    assert lacks_upper_bands(found)
