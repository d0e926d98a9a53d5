"""Embedding a recording's short windows of speech, with any model that has embeddings."""

from contextlib import suppress
from typing import Protocol, runtime_checkable

import numpy as np

from irosis_bin.detector.network import STEPS_PER_SECOND
from irosis_bin.diarization.windows import Windows, folded
from irosis_bin.errors import UnusableAudio
from irosis_bin.parallel import ordered_map, slices
from irosis_bin.system.model import Model
from irosis_bin.system.unit_vectors import unit_vectors

BATCH = 48  # Windows that one thread embeds at a time.
# Embeddings are folded to this width at most, and further if a recording's would otherwise have more values than this.
WIDEST, MOST_VALUES = 8192, 40_000_000


@runtime_checkable
class EmbedsWindows(Protocol):
    """An extractor with its own way to embed many windows, faster than one at a time."""

    def embed_windows(self, samples: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray: ...


def embedded_windows(model: Model, samples: np.ndarray, spans: np.ndarray) -> Windows:
    """Return the windows at these spans, given in the detector's steps, less any that the extractor finds unusable."""
    width, step = min(WIDEST, MOST_VALUES // max(len(spans), 1)), model.sample_rate // STEPS_PER_SECOND

    def embed(batch: slice) -> Windows | None:
        found = _vectors(model, samples, spans[batch] * step)
        rows = sorted(found)
        return Windows(spans[batch][rows], folded(np.stack([found[row] for row in rows]), width)) if rows else None

    batches = slices(len(spans), BATCH)
    parts = [each for each in (ordered_map if len(batches) > 1 else map)(embed, batches) if each]
    if not parts:
        return Windows(spans[:0], np.zeros((0, 1), np.float32))
    return Windows(np.concatenate([each.spans for each in parts]), np.concatenate([each.vectors for each in parts]))


def _vectors(model: Model, samples: np.ndarray, spans: np.ndarray) -> dict[int, np.ndarray]:
    """Return the unit vector of each usable span of samples, by its row."""
    extractor, lengths = model.extractor.extractor, np.diff(spans)[:, 0]
    found: dict[int, np.ndarray] = {}
    if isinstance(extractor, EmbedsWindows):
        for length in set(lengths.tolist()):
            rows = np.flatnonzero(lengths == length)
            found |= dict(zip(rows.tolist(), extractor.embed_windows(samples, spans[rows, 0], length), strict=True))
        return found
    for row, (start, end) in enumerate(spans):
        with suppress(UnusableAudio):
            found[row] = extractor.extract(samples[start:end])
    return found and dict(zip(found, unit_vectors(model.scorer, extractor.finish([*found.values()])), strict=True))
