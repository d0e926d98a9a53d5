"""The default system's augmentation: other voices, and channels that may be wideband or narrowband."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import soxr

from irosis_bin.features import rooms, stft
from irosis_bin.features.augment import Augmenter
from irosis_bin.features.narrowband import is_narrowband
from irosis_bin.limits import NARROW_BAND

# Each speaker also lends these voices, by their speed. The first formant moves by the speed times the value, and the
# third and higher ones by the speed over the value, so the last two voices have a vocal tract of another shape.
VOICES = {1.0: 1, 0.9: 1, 1.1: 1, 0.8: 1, 1.2: 1, 0.95: 1.07, 1.05: 0.93}
BEND_HZ = 900, 2600
# People raise and lower their pitch, which read speech seldom shows. This is the range of its factor, and how often.
PITCH_RANGE, PITCH_CHANGES = (0.82, 1.4), 0.4
NARROW_SHARE = 0.35  # Of the copies that are no handset's, which are all narrowband.


def in_voice(samples: np.ndarray, rate: int, speed: float, pitch: float = 1) -> np.ndarray:
    """Return the speech in one of the VOICES, with its pitch multiplied by `pitch` while its formants stay."""
    if speed * pitch != 1:
        samples = soxr.resample(samples, rate * speed * pitch, rate, "MQ")
    if (bend := VOICES.get(speed, 1)) == 1 and pitch == 1:
        return samples
    spectra = stft.analyse(samples, rate)
    factors = np.interp(np.linspace(0, rate / 2, spectra.shape[1]), BEND_HZ, (bend, 1 / bend)) / pitch
    envelopes = stft.log_envelopes(spectra)
    return stft.synthesise(spectra * np.exp(stft.stretched(envelopes, factors) - envelopes))[: len(samples)]


@dataclass(frozen=True)
class Channels(Augmenter):
    """Makes copies of speech, of which some pass through 8 kHz, with their noise and codecs at that rate."""

    def __call__(self, samples: np.ndarray, condition: str, rng: np.random.Generator) -> np.ndarray:
        """Return one random copy in this condition. Narrowband speech stays so, with no noise in its upper band."""
        return self.copy(
            samples, condition, self._draws_narrow(condition, rng) or is_narrowband(samples, self.rate), rng
        )

    def example(self, samples: np.ndarray, condition: str, rng: np.random.Generator, speed: float) -> np.ndarray:
        """Return a training example: another voice at some pitch, on a channel that is never quite the speaker's."""
        pitch = np.exp(rng.uniform(*np.log(PITCH_RANGE))) if rng.random() < PITCH_CHANGES else 1
        samples = in_voice(samples, self.rate, speed, pitch)
        if condition == "clean" and rng.random() < 0.6:
            samples = self._tinted(samples, rng)
        return self.copy(samples, condition, self._draws_narrow(condition, rng), rng)

    def copy(self, samples: np.ndarray, condition: str, narrow: bool, rng: np.random.Generator) -> np.ndarray:
        """Return one random copy in this condition and band, at the rate of the samples."""
        if not narrow:
            return super().__call__(samples, condition, rng)
        samples = soxr.resample(samples, self.rate, NARROW_BAND)
        if rng.random() < 0.3:
            samples = _through_opus(samples, rng)
        return soxr.resample(self._narrowband.copy(samples, condition, False, rng), NARROW_BAND, self.rate)

    def microphone(self, rng: np.random.Generator, bins: int, handset: bool) -> np.ndarray:
        """Some microphones and lines also have steep edges."""
        gains, frequencies = super().microphone(rng, bins, handset), np.linspace(0, self.rate / 2, bins)
        if rng.random() < (0.3 if handset else 0.1):
            low, high = rng.uniform(80, 450), self.rate * rng.uniform(0.33, 0.5)
            gains *= np.interp(frequencies, (0.7 * low, low, high, 1.05 * high), (0, 1, 1, 0)) ** 2
        return gains

    def _draws_narrow(self, condition: str, rng: np.random.Generator) -> bool:
        return "handset" in condition or rng.random() < NARROW_SHARE

    def _tinted(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the samples through another good microphone, with faint noise to cover that of their own."""
        noise = rooms.noise(rng, self.rate, len(samples))
        samples = samples + noise * np.float32(samples.std() / noise.std() * 10 ** (-rng.uniform(25, 45) / 20))
        spectra = stft.analyse(samples, self.rate)
        return stft.synthesise(spectra * self.microphone(rng, spectra.shape[1], False))[: len(samples)]

    @cached_property
    def _narrowband(self) -> "Channels":
        noises, responses = (
            [soxr.resample(clip, self.rate, NARROW_BAND) for clip in clips] for clips in (self.noises, self.responses)
        )
        return replace(self, rate=NARROW_BAND, noises=noises, responses=responses)


def _through_opus(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Encode and decode narrowband speech at 6 to 16 kbit/s, as calls over the internet do."""
    import av  # Unlike soundfile, it can ask for the encoder's fastest search.

    encoder, decoder = av.AudioCodecContext.create("libopus", "w"), av.AudioCodecContext.create("libopus", "r")
    encoder.sample_rate, encoder.format, encoder.options = NARROW_BAND, "flt", {"compression_level": "0"}
    encoder.layout = decoder.layout = "mono"
    encoder.bit_rate, scale = int(rng.integers(6000, 16000)), np.float32(2 * np.abs(samples).max() + 1e-10)
    frame = av.AudioFrame.from_ndarray(samples[None] / scale, "flt", "mono")
    frame.sample_rate = NARROW_BAND
    frames = [each for packet in (*encoder.encode(frame), *encoder.encode(None)) for each in decoder.decode(packet)]
    decoded = np.hstack([each.to_ndarray()[0] for each in frames]) * (scale / 2**15)  # It comes as int16, at 48 kHz.
    return soxr.resample(decoded, frames[0].sample_rate, NARROW_BAND)[: len(samples)]
