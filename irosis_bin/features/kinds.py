"""The feature types that a name can use. A new front end is one module and one line in KINDS."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from irosis_bin.features import centroids, dscc, fbank, ffv, hscc, mfcc, mhec, pitch, wmvdr
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.options import Value
from irosis_bin.features.postprocess import Step
from irosis_bin.features.spectra import band_count
from irosis_bin.features.waveform import PRE_EMPHASIS

Defaults = dict[str, Value]


@dataclass(frozen=True)
class Kind:
    """A feature type. `compute(analysis, dim)` returns (T, dim), or wider rows if `arrange` adds a reducing step."""

    compute: Callable[[Analysis, int], np.ndarray]
    dims: range = range(1, 81)  # The numbers that may follow the type in a name.
    counts: str = ""  # Kaldi's option for that number, if it has one: num_ceps or num_mel_bins.
    spectral: bool = False  # It uses map_spectra or mel_power, so `spectral_defaults`, SUB and the tapers apply.
    wide: bool = False  # Its rows are too wide to keep for a whole recording, so the first step is applied in batches.
    reach: float = math.inf  # Its frames of context on either side. Frames further than that from speech are skipped.
    arrange: Callable[[int, list[Step]], list[Step]] | None = None  # Adds the type's own steps to those written.
    # Takes the sample rate and the dimension. Returns the other fields of Options that the type reads, with defaults.
    defaults: Callable[[int, int], Defaults] = lambda rate, dim: {}


def spectral_defaults(rate: int) -> Defaults:
    """Return the window and the band edges that the spectral types share."""
    return {"window_type": "hamming", "low_freq": 100, "high_freq": 0.95 * rate / 2}


def _cepstral(rate: int, dim: int) -> Defaults:
    return {"num_mel_bins": band_count(dim)}


def _hamming(rate: int, dim: int) -> Defaults:
    return {"window_type": "hamming"}


def _povey(rate: int, dim: int) -> Defaults:
    return {"window_type": "povey"}


def _mfcce(rate: int, dim: int) -> Defaults:
    return _kaldi_mfcc(rate, dim) | spectral_defaults(rate) | {"num_mel_bins": max(24, dim), "cepstral_lifter": 0}


def _kaldi_fbank(rate: int, dim: int) -> Defaults:
    return {"window_type": "povey", "low_freq": 20, "high_freq": rate / 2, "preemphasis_coefficient": PRE_EMPHASIS}


def _kaldi_mfcc(rate: int, dim: int) -> Defaults:
    cepstra: Defaults = {"num_mel_bins": max(23, dim), "use_energy": True, "energy_floor": 0, "cepstral_lifter": 22}
    return _kaldi_fbank(rate, dim) | cepstra


KINDS = {
    "MFCC": Kind(mfcc.mfcc, counts="num_ceps", spectral=True, reach=0, defaults=_cepstral),
    "MFCCE": Kind(mfcc.mfcc_with_energy, counts="num_ceps", reach=0, defaults=_mfcce),
    "KALDI": Kind(mfcc.kaldi_mfcc, counts="num_ceps", reach=0, defaults=_kaldi_mfcc),
    "KALDIFBANK": Kind(fbank.kaldi_log_mel, counts="num_mel_bins", reach=0, defaults=_kaldi_fbank),
    "FBANK": Kind(fbank.log_mel, counts="num_mel_bins", reach=0, defaults=_kaldi_fbank),
    "WIDEBANK": Kind(fbank.wideband_log_mel, counts="num_mel_bins", reach=0, defaults=_povey),
    "PITCH": Kind(pitch.salience, reach=0),
    "DSCC": Kind(
        dscc.delta_spectra, counts="num_ceps", spectral=True, reach=dscc.REACH, arrange=dscc.arrange, defaults=_cepstral
    ),
    "MHEC": Kind(mhec.mhec, counts="num_ceps", reach=0, defaults=_hamming),
    "WMVDR": Kind(wmvdr.wmvdr, counts="num_ceps", reach=0, defaults=_hamming),
    "SCF": Kind(centroids.scf, counts="num_mel_bins", spectral=True, reach=0),
    "SCM": Kind(centroids.scm, counts="num_ceps", spectral=True, reach=0, defaults=_cepstral),
    "HSCC": Kind(hscc.harmonic_structure, counts="num_ceps", wide=True, reach=0, arrange=hscc.arrange),
    "FFV": Kind(ffv.ffv, dims=range(7, 8), reach=0),
}
