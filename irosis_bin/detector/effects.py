"""What is done to the audio of a training scene: changes of speed and level, filters, rooms, rumble and lines."""

import io

import numpy as np
import soxr
from scipy import fft

from irosis_bin.detector.labels import SHIFT, frame_powers
from irosis_bin.detector.sounds import RATE, log_uniform
from irosis_bin.features import rooms
from irosis_bin.features.augment import Augmenter

LENGTH = 8 * RATE  # Samples in a scene, and so the most that is filtered at once.
FFT_SIZE = LENGTH + RATE  # The extra second takes a room's echoes.
BINS = FFT_SIZE // 2 + 1


def at_speed(samples: np.ndarray, speed: float) -> np.ndarray:
    """Return the samples played this much faster, and so higher."""
    return samples if speed == 1 else soxr.resample(samples, RATE * speed, RATE, "LQ")


def at_unit_power(samples: np.ndarray) -> np.ndarray:
    """Return the samples scaled so that their louder frames have a power of about 1, however sparse those are."""
    powers = frame_powers(samples)
    return samples / np.sqrt(powers[powers >= powers.mean() / 10].mean())


def random_colour(rng: np.random.Generator, decibels: float) -> np.ndarray:
    """Return a smooth random frequency response, whose unevenness is drawn from 0 up to `decibels`."""
    gains = rooms.smooth_curve(rng, np.linspace(0, RATE / 2, 257), rng.uniform(0, decibels), int(rng.integers(3, 12)))
    return np.interp(np.linspace(0, 256, BINS), np.arange(257), gains).astype(np.float32)


def filtered(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Return the samples through a frequency response of BINS values."""
    return fft.irfft(fft.rfft(samples, FFT_SIZE) * response)[: len(samples)]


def with_hesitation(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the speech with one loud moment drawn out, as in "and, um", since read speech has no such vowels.

    A tenth of a second is slowed by overlapping and adding pieces whose waveforms match (WSOLA).
    """
    hop, powers = 160, frame_powers(samples)[6:-6]  # Pieces of 20 ms, kept clear of the recording's ends.
    if not len(powers):
        return samples
    middle = (6 + rng.choice(np.flatnonzero(powers >= np.quantile(powers, 0.75)))) * SHIFT
    place, fade = middle - 400, np.linspace(0, 1, hop, dtype=np.float32)
    parts = [samples[:place]]
    for aim in np.linspace(place, middle + 400, rng.integers(10, 40)).astype(int):
        # Of the pieces within 60 samples of the aim, take the one most like what would have come next.
        due, near = samples[place:][:hop], samples[aim - 60 :][: hop + 120]
        start = aim - 60 + np.argmax(np.correlate(near, due) / np.sqrt(np.convolve(near**2, np.ones(hop), "valid") + 1))
        parts.append((1 - fade) * due + fade * samples[start:][:hop])
        place = start + hop
    return np.concatenate([*parts, samples[place:]])


def rumble(rng: np.random.Generator) -> np.ndarray:
    """Return gusts of low noise, as from breath, wind or handling on a microphone."""
    knots = np.arange(0, LENGTH + RATE, RATE // rng.uniform(1, 12))
    gusts = np.interp(np.arange(LENGTH), knots, rng.lognormal(0, rng.uniform(0.2, 1.5), len(knots))).astype(np.float32)
    over_cutoff = np.linspace(0, RATE / 2 / rng.uniform(30, 200), BINS, dtype=np.float32)
    low_pass = (1 + over_cutoff**2) ** -rng.uniform(0.7, 2)
    return at_unit_power(filtered(gusts * rng.standard_normal(LENGTH, np.float32), low_pass))


def random_room(rng: np.random.Generator) -> np.ndarray:
    """Return a random room's frequency response, with a power gain of 1."""
    response = rooms.room_response(rng, RATE).astype(np.float32)
    return fft.rfft(response / np.linalg.norm(response), FFT_SIZE)


def through_channel(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the samples through a random microphone and line, rounded to 16 bits at a random level."""
    augmenter, power = Augmenter(RATE), np.quantile(frame_powers(samples), 0.7)
    if rng.random() < 0.75:
        samples = filtered(samples, augmenter.microphone(rng, BINS, handset=rng.random() < 0.4))
    peak = np.abs(samples).max() + 1e-10
    samples = samples / peak
    has_bang = peak**2 > 1000 * power  # A codec or a low level would leave nothing of the speech beside it.
    if not has_bang and rng.random() < 0.4:
        samples = augmenter.line(samples, rng) if rng.random() < 0.85 else _through_opus(samples, rng)
    return np.round(samples * np.float32(log_uniform(rng, 15000 if has_bang else 200, 30000)))


def _through_opus(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the samples coded at 6 to 16 kbit/s. A speech codec makes other sounds more like speech."""
    import soundfile

    file = io.BytesIO()
    soundfile.write(file, 0.7 * samples, RATE, "OPUS", format="OGG", compression_level=rng.uniform(0.96, 1))
    file.seek(0)
    return soundfile.read(file, len(samples), dtype="float32", fill_value=0)[0]
