"""Pseudo-impostors: other people's voices on a recording's own channel, made from that recording alone.

Playing speech at another speed makes another voice, but it also moves the channel's band edges, resonances and coding
artefacts. So only the low band, where the pitch is heard, is resampled, and then filtered back to its own long-term
spectrum. The high band keeps its fine structure, and has its formants moved by a time-varying filter.
"""

import numpy as np

from irosis_bin.compiled import jit
from irosis_bin.features import stft

# These were chosen on held-out speakers through random channels. Smaller shifts still sound like the speaker.
VOICES = ((0.78, 0.73), (1.28, 1.37))  # The factors on the pitch and on the upper formants: a lower and a higher voice.
PIECE_SECONDS = 5
CROSSOVER_HZ = (900, 1100)
SPLICE_RATE, LOWEST_PITCH = 64, 65  # Hz. Resampled speech is spliced this often, within one period of its place.


def pseudo_impostors(samples: np.ndarray, rate: int) -> list[np.ndarray]:
    """Return a few seconds of speech in each of VOICES: from its start in the first, and from its end in the second."""
    samples, length = samples - samples.mean(), PIECE_SECONDS * rate
    return [
        _in_another_voice(piece, rate, *voice)
        for piece, voice in zip((samples[:length], samples[-length:]), VOICES, strict=True)
    ]


def _in_another_voice(samples: np.ndarray, rate: int, pitch: float, formants: float) -> np.ndarray:
    original, shifted = stft.analyse(samples, rate), stft.analyse(shift_pitch(samples, rate, pitch), rate)
    high = np.interp(np.linspace(0, rate / 2, original.shape[1]), CROSSOVER_HZ, (0, 1)).astype(np.float32)
    shifted *= np.sqrt(1 - high) * _long_term_spectrum(original) / _long_term_spectrum(shifted)
    return stft.synthesise(shifted + original * (np.sqrt(high) * _formant_filter(original, formants)))[: len(samples)]


def shift_pitch(samples: np.ndarray, rate: int, factor: float) -> np.ndarray:
    """Multiply every frequency by `factor` and keep the timing: resample, and then restore the length by WSOLA."""
    import soxr

    hop, period = rate // SPLICE_RATE, rate // LOWEST_PITCH
    resampled = np.pad(soxr.resample(samples, rate * factor, rate, "LQ"), (period // 2, period + 3 * hop))
    return _wsola(resampled, -(-len(samples) // hop), hop, hop / factor, period)[: len(samples)]


@jit
def _wsola(samples: np.ndarray, blocks: int, hop: int, step: float, search: int) -> np.ndarray:
    """Cross-fade pieces that lie about `step` apart, each taken where it best continues the waveform before it."""
    result, place = np.empty((blocks, hop), np.float32), 0
    for block in range(blocks):
        due, best, start = samples[place : place + hop], -np.inf, 0
        for candidate in range(int(block * step), int(block * step) + search):
            piece, product, energy = samples[candidate : candidate + hop], np.float32(0), np.float32(1)
            for index in range(hop):
                product += piece[index] * due[index]
                energy += piece[index] * piece[index]
            if product / np.sqrt(energy) > best:
                best, start = product / np.sqrt(energy), candidate
        for index in range(hop):
            result[block, index] = due[index] + (samples[start + index] - due[index]) * (index + 0.5) / hop
        place = start + hop
    return result.ravel()


def _formant_filter(spectra: np.ndarray, factor: float) -> np.ndarray:
    """Return the gains that stretch each frame's envelope along frequency. Its mean is the channel's, and stays."""
    envelopes = stft.log_envelopes(spectra)
    envelopes -= envelopes.mean(axis=0)
    return np.exp(stft.stretched(envelopes, factor) - envelopes)


def _long_term_spectrum(spectra: np.ndarray) -> np.ndarray:
    """Return the geometric mean of the magnitudes, with a floor that keeps an empty band's level finite."""
    magnitudes = np.abs(spectra)
    return np.exp(np.log(magnitudes + (1e-5 * magnitudes.mean() + 1e-10)).mean(axis=0))
