"""One recording as a front end sees it: frames, spectra and mel powers, a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.framing import cut_frames, frame_length, frame_shift
from irosis_bin.features.vad import two_means_threshold
from irosis_bin.parallel import slices

BLOCK_FRAMES = 640
BlockFunction = Callable[[np.ndarray], np.ndarray]


@dataclass
class Analysis:
    """`frames` (T,) numbers the frames to analyse, and `speech` (T,) marks those among them that are speech."""

    samples: np.ndarray
    rate: int
    frames: np.ndarray
    speech: np.ndarray
    taper: tuple[str, int] | None = None
    subtract: bool = False
    _mel_powers: dict[int, np.ndarray] = field(default_factory=dict, init=False)

    def map_frames(self, function: BlockFunction, length: int | None = None) -> np.ndarray:
        """(T, d) from a function of mean-free frames (B, length). Frames of any length share their centres."""
        return np.concatenate([function(block) for block in self._blocks(self.frames, length)])

    def map_spectra(self, function: BlockFunction) -> np.ndarray:
        """(T, d) from a function of power spectra (B, bins), with the stream's tapers and noise subtraction."""
        if self.subtract:
            return self.map_frames(lambda frames: function(spectra.subtract_noise(self._power(frames), self._noise)))
        return self.map_frames(lambda frames: function(self._power(frames)))

    def mel_power(self, bands: int) -> np.ndarray:
        """(T, bands), computed once for all the streams that ask."""
        if bands not in self._mel_powers:
            bank = spectra.mel_bank(self.rate, bands)
            if self.taper and not self.subtract:
                estimator = spectra.multitaper(*self.taper, self.rate)
                transform = estimator.cosines @ bank
                self._mel_powers[bands] = self.map_frames(lambda frames: estimator.power(frames, transform))
            else:
                self._mel_powers[bands] = self.map_spectra(lambda power: power @ bank.astype(power.dtype))
        return self._mel_powers[bands]

    def batches(self) -> Iterator["Analysis"]:
        for part in slices(len(self.frames), BLOCK_FRAMES):
            yield replace(self, frames=self.frames[part], speech=self.speech[part])

    def _blocks(self, frames: np.ndarray, length: int | None = None) -> Iterator[np.ndarray]:
        length = length or frame_length(self.rate)
        starts = frames * frame_shift(self.rate) - (length - frame_length(self.rate)) // 2
        for part in slices(len(starts), BLOCK_FRAMES):
            yield cut_frames(self.samples, starts[part], length)

    def _power(self, frames: np.ndarray) -> np.ndarray:
        if self.taper:
            estimator = spectra.multitaper(*self.taper, self.rate)
            return estimator.power(frames, estimator.cosines)
        return spectra.power_spectra(frames, spectra.hamming(frames.shape[1]), spectra.fft_size(self.rate))

    @cached_property
    def _noise(self) -> np.ndarray:
        """The mean spectrum of the non-speech frames or, where all frames count as speech, of the quieter cluster."""
        quiet = ~self.speech
        if not quiet.any():
            energy = spectra.floored_log(self.map_frames(lambda frames: frames.var(axis=1)))
            quiet = energy < two_means_threshold(energy)
        total = np.zeros(spectra.fft_size(self.rate) // 2 + 1)
        for block in self._blocks(self.frames[quiet]):
            total += self._power(block).sum(axis=0)
        return (total / max(quiet.sum(), 1)).astype(self.samples.dtype)
