"""Data augmentation: copies of speech with simulated rooms, noise, microphones, handsets and codecs."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from irosis_bin.features import rooms

# The acoustic conditions that a copy can simulate. All but "clean" usually add noise too.
CONDITIONS = ("clean", "noise", "handset", "room", "room+handset")
CODECS = ("GSM610", "ULAW", "IMA_ADPCM", "MP3")
PEAK = 12000.0  # Copies are scaled to about this peak, on the int16 scale.


@dataclass(frozen=True)
class Augmenter:
    """Makes augmented copies of speech at the sample rate `rate`.

    Noise and room responses are synthetic. Where recorded `noises` or impulse `responses` are given, they are used
    three times in four.
    """

    rate: int
    noises: Sequence[np.ndarray] = ()
    responses: Sequence[np.ndarray] = ()

    def __call__(self, samples: np.ndarray, condition: str, rng: np.random.Generator) -> np.ndarray:
        """Return one random copy of the samples in one of the CONDITIONS."""
        if condition == "clean":
            return samples
        from scipy import fft

        length = len(samples)
        size = fft.next_fast_len(length + self.rate // 2, real=True)
        spectrum = fft.rfft(samples - samples.mean(), size)
        if "room" in condition:
            response = _recorded_or_synthetic(self.responses, rng, lambda: rooms.room_response(rng, self.rate))
            spectrum *= fft.rfft(response[np.abs(response).argmax() :].astype(np.float32), size)
        if rng.random() < 0.85:  # Additive noise, at an SNR of 5 to 25 dB.
            noise = _recorded_or_synthetic(self.noises, rng, lambda: rooms.noise(rng, self.rate, length))
            noise = noise.take(rng.integers(len(noise)) + np.arange(length), mode="wrap")
            added = fft.rfft(noise - noise.mean(), size)
            ratio = np.linalg.norm(spectrum) / (np.linalg.norm(added) + 1e-10)
            spectrum += added * np.float32(ratio * 10 ** (-rng.uniform(5, 25) / 20))
        spectrum *= self.microphone(rng, len(spectrum), "handset" in condition)
        samples = fft.irfft(spectrum, size)[:length]
        samples /= max(np.abs(samples).max(), 1e-10)
        if condition != "room":
            samples = self.line(samples, rng)
        return samples * np.float32(PEAK)

    def microphone(self, rng: np.random.Generator, bins: int, handset: bool) -> np.ndarray:
        """Return the magnitude response (bins,) of a random microphone or telephone handset."""
        frequencies = np.linspace(0, self.rate / 2, 513)
        gains = rooms.smooth_curve(rng, frequencies, rng.uniform(0, 5 if handset else 3), int(rng.integers(3, 12)))
        if handset:
            gains *= rooms.band_pass(frequencies, rng.uniform(120, 450), rng.uniform(2900, 3900), rng.uniform(2, 6))
        elif rng.random() < 0.4:
            high = self.rate * rng.uniform(0.42, 0.7)
            gains *= rooms.band_pass(frequencies, rng.uniform(40, 200), high, rng.uniform(1, 3))
        if rng.random() < 0.25:
            gains *= rooms.resonances(rng, frequencies)
        if rng.random() < (0.2 if handset else 0.05):  # Low bit rates cut the band off sharply.
            gains *= frequencies < self.rate * rng.uniform(0.25, 0.45)
        if handset and rng.random() < 0.7:
            gains *= frequencies <= 4000
        return np.interp(np.linspace(0, 512, bins), np.arange(513), gains).astype(np.float32)

    def line(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return samples in [-1, 1] as if sent down a line: clipping and a lossy codec, each half of the time."""
        overload = rng.random()
        if overload < 0.35:
            drive = rng.uniform(0.5, 3)
            samples = np.tanh(drive * samples) / np.float32(np.tanh(drive))
        elif overload < 0.5:
            samples = (samples * np.float32(rng.uniform(2, 8))).clip(-1, 1)
        return self._apply_codec(0.7 * samples, rng) if rng.random() < 0.5 else samples

    def _apply_codec(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Encode and decode the samples with one of the CODECS."""
        import soundfile

        codec, file = CODECS[rng.integers(len(CODECS))], io.BytesIO()
        if codec == "MP3":  # At the lowest bit rates, where it leaves holes in the spectrum.
            level = rng.uniform(0.7, 0.99)
            soundfile.write(file, samples, self.rate, format="MP3", bitrate_mode="CONSTANT", compression_level=level)
        else:
            soundfile.write(file, samples, self.rate, codec, format="WAV")
        file.seek(0)
        return soundfile.read(file, len(samples), dtype="float32", fill_value=0)[0]


def _recorded_or_synthetic(
    clips: Sequence[np.ndarray], rng: np.random.Generator, synthetic: Callable[[], np.ndarray]
) -> np.ndarray:
    """Return a random one of the `clips` three times in four, and otherwise, or if there are none, a synthetic one."""
    return clips[int(rng.integers(len(clips)))] if len(clips) and rng.random() < 0.75 else synthetic()
