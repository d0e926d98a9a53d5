import numpy as np
import pytest

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.features.vad import detect_speech, two_means_threshold


def test_threshold_is_midway_between_the_centroids():
    assert two_means_threshold(np.array([0.0, 1, 9, 10])) == pytest.approx(5)
    assert two_means_threshold(np.full(4, 3.0)) == 3


def test_threshold_equals_brute_force(rng):
    values = np.sort(rng.gamma(2, size=60))
    best = min(range(1, 60), key=lambda k: k * values[:k].var() + (60 - k) * values[k:].var())
    assert two_means_threshold(rng.permutation(values)) == pytest.approx(
        (values[:best].mean() + values[best:].mean()) / 2
    )


@pytest.mark.parametrize("rate", [8000, 16000])
def test_speech_is_the_upper_cluster_of_log_energies(talk, rate):
    samples = talk(rate)[:-13]
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), rate // 40)[:: rate // 100]
    energy = np.log(frames.var(axis=1))
    np.testing.assert_array_equal(detect_speech(samples, rate), energy >= two_means_threshold(energy))


@pytest.mark.parametrize(("gain", "offset"), [(10 ** (-30 / 20), 0), (5, 0), (1, 8000)])
def test_gain_and_offset_leave_the_mask_alone(talk, gain, offset):
    np.testing.assert_array_equal(detect_speech(gain * talk() + offset, 8000), detect_speech(talk(), 8000))


@pytest.mark.parametrize("dither", [0, 1])
@pytest.mark.parametrize("offset", [0, 3000])
def test_padding_leaves_the_mask_alone(talk, rng, dither, offset):
    padding = rng.integers(-dither, dither + 1, 60 * 8000).astype(np.float32)
    padded = detect_speech(np.concatenate([padding, talk() + offset, padding]), 8000)
    np.testing.assert_array_equal(np.flatnonzero(padded) - 6000, np.flatnonzero(detect_speech(talk(), 8000)))


def test_short_and_noisy_speech_is_kept(talk, rng):
    samples = talk(syllables=3)
    assert 0.3 < detect_speech(samples + rng.normal(0, samples.std() / 3, len(samples)), 8000).mean() < 0.8


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("level", [0.5, 30, 10000])
@pytest.mark.parametrize("slope", [1, 0, -0.5, -1, -2])
def test_steady_noise_is_no_speech(rng, rate, level, slope):
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=3 * rate)) * (1 + np.fft.rfftfreq(3 * rate, 1 / rate)) ** slope)
    with pytest.raises(UnusableAudio, match="no speech"):
        detect_speech((level * noise / noise.std()).astype(np.float32), rate)


TIME = np.arange(24000) / 8000
HISS = np.random.default_rng(1).normal(0, 20, len(TIME))
UNUSABLE = {
    "zeros": 0 * TIME,
    "constant": 0 * TIME + 500,
    "tone": 5000 * np.sin(2 * np.pi * 1000 * TIME),
    "beating tones": 5000 * np.sin(2 * np.pi * 440 * TIME) + 5000 * np.sin(2 * np.pi * 443 * TIME),
    "beeps": 5000 * np.sin(2 * np.pi * 425 * TIME) * (TIME % 1 < 0.5) + HISS,
    "hum": 5000 * (50 * TIME % 1) + HISS,
    "click": 30000 * (TIME == 1) + HISS,
    "padded noise": np.pad(50 * HISS, 16000),
    "NaN": np.append(HISS, np.nan),
    "infinite": np.append(HISS, np.inf),
    "empty": HISS[:0],
    "seven samples": HISS[:7],
    "one frame": HISS[:200],
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_unusable_recordings(name):
    with pytest.raises(UnusableAudio):
        detect_speech(UNUSABLE[name].astype(np.float32), 8000)


def test_speech_under_the_absolute_floor_is_refused(talk):
    with pytest.raises(UnusableAudio, match="no speech"):
        detect_speech(talk() / 32768, 8000)


def test_other_rates_are_refused(talk):
    with pytest.raises(InputError, match="8000 or 16000"):
        detect_speech(talk(), 44100)
