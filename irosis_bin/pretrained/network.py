"""Running a speaker network in ONNX form."""

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.inference.session import open_session, runtime_errors
from irosis_bin.models.projection import unit_length
from irosis_bin.pretrained.features import MakersFeatures

USUAL_BANDS = 80  # Of every published network. It is assumed where a file leaves the number open.


class Network:
    """Maps log mel energies (batch, frames, bands) to embeddings (batch, dim). Any other graph raises InputError."""

    def __init__(self, graph: bytes) -> None:
        self.session = open_session(graph)
        inputs, outputs = self.session.get_inputs(), self.session.get_outputs()
        if [(each.type, len(each.shape)) for each in inputs] != [("tensor(float)", 3)]:
            raise InputError(f"it takes {[each.shape for each in inputs]}, not one array of batch, frames and bands")
        if [(each.type, len(each.shape)) for each in outputs] != [("tensor(float)", 2)]:
            raise InputError(f"it gives {[each.shape for each in outputs]}, not one array of batch and embedding")
        self.input, (batch, frames, bands) = inputs[0].name, inputs[0].shape
        self.takes_batches = not isinstance(batch, int)
        if isinstance(frames, int):
            raise InputError(f"it takes {inputs[0].shape}, where the second size must be any number of frames")
        bands = bands if isinstance(bands, int) else USUAL_BANDS
        self.features = MakersFeatures.of(self.session.get_modelmeta().custom_metadata_map, bands)
        self.dim = self(np.random.default_rng(0).standard_normal((1, 50, bands), np.float32)).shape[1]

    def __call__(self, log_mel: np.ndarray) -> np.ndarray:
        """Return the unit embeddings of stretches of one length. Each stretch first loses its own mean."""
        if len(log_mel) > 1 and not self.takes_batches:
            return np.concatenate([self(each[None]) for each in log_mel])
        with runtime_errors("run"):
            (embeddings,) = self.session.run(None, {self.input: log_mel - log_mel.mean(axis=1, keepdims=True)})
        if not np.isfinite(embeddings).all():
            raise InputError("the network's embeddings are not finite")
        return unit_length(embeddings)
