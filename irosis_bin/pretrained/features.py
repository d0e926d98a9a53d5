"""The features that each family of pretrained networks was trained on: Kaldi's log mel energies, less their mean."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.fbank import kaldi_log_mel
from irosis_bin.features.options import Options
from irosis_bin.limits import SAMPLE_RATES, WIDE_BAND

# By the `framework` of a file's metadata: the window, and the factor from int16 samples to those that the makers use.
# They come from speakerlab/process/processor.py in 3D-Speaker and from wespeaker/bin/infer_onnx.py in WeSpeaker.
FAMILIES = {"3d-speaker": ("povey", 2.0**-15), "wespeaker": ("hamming", 1.0)}


@dataclass(frozen=True)
class MakersFeatures:
    """`scale` matters although the mean is removed, since Kaldi floors the energies of empty bands."""

    options: Options
    scale: float

    @classmethod
    def of(cls, metadata: Mapping[str, str], bands: int) -> "MakersFeatures":
        """Read the metadata that sherpa-onnx adds. A file without any is taken for WeSpeaker's own export."""
        family, rate = metadata.get("framework", "wespeaker"), metadata.get("sample_rate", str(WIDE_BAND))
        if family not in FAMILIES:
            raise InputError(f"it is of the family {family!r}, whose features IROSIS lacks")
        if rate not in map(str, SAMPLE_RATES):
            raise InputError(f"it works at {rate!r} Hz, not at 8000 or 16000")
        if (normalisation := metadata.get("feature_normalize_type", "")) not in ("", "global-mean"):
            raise InputError(f"it wants its features normalised by {normalisation!r}")
        window, scale = FAMILIES[family]
        options = Options(int(rate), window_type=window, num_mel_bins=bands, low_freq=20, preemphasis_coefficient=0.97)
        return cls(options, scale)

    def log_mel(self, samples: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Return the log mel energies (T, bands) of the frames with these numbers, with their mean still in them."""
        start, end = frames[0] * self.options.shift, frames[-1] * self.options.shift + self.options.length
        scaled = samples[start:end].astype(np.float32) * np.float32(self.scale)
        analysis = Analysis(scaled, self.options, frames - frames[0], np.ones(len(frames), bool))
        return kaldi_log_mel(analysis, self.options.num_mel_bins)
