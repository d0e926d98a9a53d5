import numpy as np
import pytest

from irosis_bin.features import rooms
from irosis_bin.features.augment import CONDITIONS, Augmenter


@pytest.mark.parametrize("rate", [8000, 16000])
def test_room_responses_start_with_the_direct_sound_and_decay_like_rooms(rng, rate):
    decays = []
    for _ in range(30):
        response = rooms.room_response(rng, rate)
        assert response[0] == 1
        assert not response[1 : rate // 2000].any()
        remaining = 10 * np.log10(np.cumsum(response[:0:-1] ** 2)[::-1] / (response[1:] ** 2).sum() + 1e-30)
        decays.append(3 * (np.argmax(remaining < -25) - np.argmax(remaining < -5)) / rate)  # Schroeder's T20.
        assert 0.5 < decays[-1] * rate / len(response) < 2
    assert 0.05 < min(decays) < max(decays) / 2 < 1


@pytest.mark.parametrize("length", [100, 8000, 100_000])
def test_noise_has_the_length_asked_for(rng, length):
    for _ in range(12):
        noise = rooms.noise(rng, 8000, length)
        assert noise.shape == (length,)
        assert 0 < noise.std() < np.inf


@pytest.mark.parametrize("gain", [1e-3, 1e3])
def test_noise_is_added_below_the_speech_whatever_its_own_level(rng, gain):
    class Flat(Augmenter):
        def microphone(self, *_):
            return 1

        def line(self, samples, _):
            return samples

    samples, ratios = rng.normal(0, 500, 8000).astype(np.float32), []
    degrade = Flat(8000, noises=[rng.normal(0, gain, 3000).astype(np.float32)])
    for _ in range(40):
        share = np.corrcoef(degrade(samples, "noise", rng), samples)[0, 1] ** 2
        ratios += [10 * np.log10(share / (1 - share))] if share < 0.9999 else []  # Some copies get no noise.
    assert -1 < min(ratios) < max(ratios) - 5 < 35


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_copies_follow_their_seed_and_keep_length_and_type(talk, rate, condition):
    samples = talk(rate, syllables=3)
    copies = [Augmenter(rate)(samples, condition, np.random.default_rng(seed)) for seed in (0, *range(8))]
    np.testing.assert_array_equal(copies[0], copies[1])
    assert np.array_equal(copies[1], copies[2]) == (condition == "clean")
    assert all(x.shape == samples.shape and x.dtype == np.float32 and 100 < np.abs(x).max() < 32768 for x in copies)


def test_a_handset_removes_the_upper_band_at_16_khz(rng):
    samples = rng.normal(0, 500, 16000).astype(np.float32)
    power = sum(np.abs(np.fft.rfft(Augmenter(16000)(samples, "handset", rng))) ** 2 for _ in range(10))
    assert power[5000:].mean() < 0.1 * power[500:3000].mean()
