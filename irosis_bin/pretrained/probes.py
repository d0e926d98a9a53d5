"""Made-up inputs by which a network is measured on the user's machine, where there may be no speech yet."""

import numpy as np
import soxr
from scipy.ndimage import gaussian_filter

from irosis_bin.features import voices
from irosis_bin.features.augment import CONDITIONS, PEAK, Augmenter
from irosis_bin.limits import NARROW_BAND, WIDE_BAND
from irosis_bin.pretrained.features import MakersFeatures
from irosis_bin.pretrained.network import Network
from irosis_bin.scoring.moments import Moments

PROBES, PROBE_FRAMES = 64, 200  # Voices and their length. The makers train on pieces of two or three seconds.
WIDE_CONDITIONS = "clean", "noise", "room"
WIDEST_BLUR = 10  # In frames and bands: about a syllable's vowel, and the distance between two formants.


def stranger_cosines(network: Network) -> tuple[Moments, Moments]:
    """Estimate the mean and deviation of the network's cosines between different people: wideband, then narrowband.

    Synthetic voices spread about as people do, but their mean cosine is far higher, as one synthesiser made them all.
    So the mean is taken between them, in their own narrow band, and noises: the two share only what the network adds
    to any embedding. Losing the upper band moves all embeddings by one more vector, whose squared length adds to that.
    """
    rng, features, frames, inputs = np.random.default_rng(0), network.features, np.arange(PROBE_FRAMES), []
    for index in range(PROBES):
        voice = _with_upper_band(_babble(PROBE_FRAMES, rng), rng)
        voice = Augmenter(WIDE_BAND)(voice, WIDE_CONDITIONS[index % len(WIDE_CONDITIONS)], rng)
        versions = (voice, WIDE_BAND), (soxr.resample(voice, WIDE_BAND, NARROW_BAND), NARROW_BAND)
        log_mel = [features.log_mel(soxr.resample(*each, features.options.rate), frames) for each in versions]
        inputs.append(np.stack([*log_mel, _noise_pattern(log_mel[0].shape, rng)]))
    wide, narrow, noises = np.stack([network(each) for each in inputs], axis=1)
    mean, rise = float((narrow @ noises.T).mean()), float(np.square((narrow - wide).mean(axis=0)).sum())
    return Moments(mean, _deviation(wide)), Moments(mean + rise, _deviation(narrow))


def synthetic_voices(features: MakersFeatures, count: int, frames: int) -> np.ndarray:
    """Return the features (count, frames, bands) of different synthetic voices, in every condition."""
    rng, rate, inputs = np.random.default_rng(0), features.options.rate, []
    for index in range(count):
        samples = soxr.resample(_babble(frames, rng), voices.RATE, rate)
        degraded = Augmenter(rate)(samples, CONDITIONS[index % len(CONDITIONS)], rng)
        log_mel = features.log_mel(degraded, np.arange(frames))
        inputs.append(log_mel - log_mel.mean(axis=0))
    return np.stack(inputs)


def _babble(frames: int, rng: np.random.Generator) -> np.ndarray:
    """Return enough samples of a new voice for so many frames, at the synthesiser's rate and on the int16 scale."""
    speech = voices.speak(voices.draw_session(voices.draw_voice(rng), rng), frames / 100 + 0.1, rng)
    return (PEAK * speech).astype(np.float32)


def _with_upper_band(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the synthesiser's samples at WIDE_BAND, with their spectrum mirrored above, 6 to 20 dB down."""
    samples = soxr.resample(samples, voices.RATE, WIDE_BAND)
    return samples * np.resize(1 + rng.uniform(0.1, 0.5) * np.array([1, -1]), len(samples)).astype(np.float32)


def _noise_pattern(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Return random features, blurred by random amounts in time and in frequency."""
    blurred = gaussian_filter(rng.standard_normal(shape, np.float32), rng.uniform(0, WIDEST_BLUR, 2))
    return 2 * blurred / blurred.std()  # The log energies of speech vary about this much.


def _deviation(units: np.ndarray) -> float:
    return Moments.of((units @ units.T)[np.triu_indices(len(units), 1)]).deviation
