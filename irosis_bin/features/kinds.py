"""The feature types that a name can use. A new front end is one module and one line in KINDS."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from irosis_bin.features import centroids, dscc, fbank, ffv, hscc, mfcc, mhec, pitch, wmvdr
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.postprocess import Step


@dataclass(frozen=True)
class Kind:
    """`compute(analysis, dim)` gives (T, dim), or wider if `arrange(dim, steps)` adds a step that reduces it."""

    compute: Callable[[Analysis, int], np.ndarray]
    dims: range = range(1, 81)
    spectral: bool = False  # It uses map_spectra or mel_power, so SUB and the tapers apply.
    wide: bool = False  # Its frames are independent, and too wide to hold: the first step reduces them in batches.
    reach: float = math.inf  # How many frames on either side a row depends on. Others than those are not analysed.
    arrange: Callable[[int, list[Step]], list[Step]] | None = None


KINDS = {
    "MFCC": Kind(mfcc.mfcc, spectral=True, reach=0),
    "MFCCE": Kind(mfcc.mfcc_with_energy, reach=0),
    "KALDI": Kind(mfcc.kaldi_mfcc, reach=0),
    "FBANK": Kind(fbank.log_mel, reach=0),
    "PITCH": Kind(pitch.salience, reach=0),
    "DSCC": Kind(dscc.delta_spectra, spectral=True, reach=dscc.REACH, arrange=dscc.arrange),
    "MHEC": Kind(mhec.mhec, reach=0),
    "WMVDR": Kind(wmvdr.wmvdr, reach=0),
    "SCF": Kind(centroids.scf, spectral=True, reach=0),
    "SCM": Kind(centroids.scm, spectral=True, reach=0),
    "HSCC": Kind(hscc.harmonic_structure, wide=True, reach=0, arrange=hscc.arrange),
    "FFV": Kind(ffv.ffv, dims=range(7, 8), reach=0),
}
