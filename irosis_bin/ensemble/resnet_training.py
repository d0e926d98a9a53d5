"""Training the ResNet on the CPU, with the Muon optimiser, and writing it as ONNX."""

import io
import warnings
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from irosis_bin.ensemble.bands import BANDS
from irosis_bin.ensemble.resnet import Classifier, ResNet
from irosis_bin.features.fbank import FLOOR
from irosis_bin.inference.graph import Graph
from irosis_bin.inference.quantise import quantised
from irosis_bin.parallel import ordered_map, thread_count

HALVES = 2  # A batch always comes in this many parts, each on a thread of its own.
CROPS = ((64, 96), (44, 144), (32, 192))  # The steps take turns: so many crops in each half, of so many frames.
RATE, WEIGHT_DECAY, MARGIN = 3e-3, 0.1, 0.2
WARM_UP_STEPS, MARGIN_STEPS = 60, 3000
DECAY_SHARE = 0.5  # The learning rate falls to zero over this last part of the steps.


def draw_crops(
    examples: Sequence[np.ndarray], count: int, frames: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return crops (count, frames, BANDS), each through a gentle random filter, and their examples' numbers.

    A third of them have a few bands replaced by their mean, so that no band is relied on.
    """
    chosen, crops = rng.integers(len(examples), size=count), np.empty((count, frames, BANDS), np.float32)
    for crop, example in zip(crops, map(examples.__getitem__, chosen), strict=True):
        start = rng.integers(max(len(example) - frames, 0) + 1)
        crop[:] = example.take(start + np.arange(frames), axis=0, mode="wrap")
        if rng.random() < 1 / 3:
            masked = crop[:, (first := rng.integers(BANDS)) : first + rng.integers(1, 10)]
            masked[:] = masked.mean()
    ripples = np.cos(np.pi * np.outer(np.arange(1, 9), np.linspace(0, 1, BANDS))) / np.arange(1, 9)[:, None] ** 0.7
    gains = (rng.uniform(0, 0.5, (count, 1)) * rng.standard_normal((count, 8)) @ ripples).astype(np.float32)
    crops += gains[:, None] * ((crops - np.float32(np.log(FLOOR))) / 4).clip(0, 1)  # Empty bands stay empty.
    return crops, chosen


class Training:
    """The network with its classifier and optimisers, after `step` batches. `classes` numbers each example's class."""

    def __init__(self, examples: Sequence[np.ndarray], classes: np.ndarray, seed: int = 0) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(max(1, thread_count() // HALVES))
        self.examples, self.classes, self.seed, self.step = examples, classes.astype(np.int64), seed, 0
        self.network, self.classifier = ResNet(), Classifier(int(classes.max()) + 1)
        self.parameters = [*self.network.parameters(), *self.classifier.parameters()]
        # Muon takes matrices, so it updates each convolution's weights through a flat view of them.
        self.views = [_as_matrix(each.detach()) for each in self.parameters]
        *hidden, output = self.views
        matrices, vectors = ([each for each in hidden if each.ndim == rank] for rank in (2, 1))
        self.optimisers = (
            torch.optim.Muon(matrices, RATE, WEIGHT_DECAY, 0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW([{"params": vectors, "weight_decay": 0}, {"params": [output]}], RATE, fused=True),
        )

    def advance(self, steps: int) -> float:
        """Train on one more batch, out of `steps` in all, and return its loss."""
        losses, gradients = zip(*ordered_map(self._gradients, range(HALVES)), strict=True)
        for view, *parts in zip(self.views, *gradients, strict=True):
            view.grad = _as_matrix(sum(parts[1:], parts[0]))
        share = min((self.step + 1) / WARM_UP_STEPS, 1, (1 - self.step / steps) / DECAY_SHARE)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = RATE * share
            optimiser.step()
        self.step += 1
        return float(np.mean(losses))

    def state(self, steps: int) -> dict[str, Any]:
        """Return all that `resume` needs to go on from this step of `steps`."""
        parts = [each.state_dict() for each in self._parts]
        return {"inputs": self._checksum(), "step": self.step, "steps": steps, "parts": parts}

    def resume(self, state: dict[str, Any], steps: int) -> bool:
        """Take up a state if a run of `steps` would have reached it, and say whether it did.

        So a run can be made longer or shorter until its learning rate starts to fall.
        """
        steady = state["step"] <= (1 - DECAY_SHARE) * min(steps, state["steps"])
        if state["inputs"] != self._checksum() or not (steady or steps == state["steps"]):
            return False
        self.step = state["step"]
        for part, stored in zip(self._parts, state["parts"], strict=True):
            part.load_state_dict(stored)
        return True

    def integer_onnx(self) -> bytes:
        """Return the network's file in 8-bit integers, which runs three times as fast."""
        samples = draw_crops(self.examples, 64, 300, np.random.default_rng(self.seed))[0]
        return quantised(Graph(self.onnx()), samples)

    def onnx(self) -> bytes:
        """Return the network's file, in floating point. The classifier suits the background only, and is left out."""
        with torch.no_grad():  # The threads have raced to update the batch norms' running means.
            rng, (count, frames) = np.random.default_rng(self.seed), CROPS[-1]
            batches = [draw_crops(self.examples, count, frames, rng)[0] for _ in range(min(self.step, 40))]
            torch.optim.swa_utils.update_bn(map(torch.from_numpy, batches), self.network)
        file, axes = io.BytesIO(), {"log_mel": {0: "batch", 1: "frames"}, "statistics": {0: "batch"}}
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            names = {"input_names": ["log_mel"], "output_names": ["statistics"], "dynamic_axes": axes}
            torch.onnx.export(self.network, torch.zeros(1, 100, BANDS), file, dynamo=False, opset_version=17, **names)
        return file.getvalue()

    @property
    def _parts(self) -> tuple[Any, ...]:
        return self.network, self.classifier, *self.optimisers

    def _checksum(self) -> int:
        sample = np.concatenate(list(self.examples[:: len(self.examples) // 100 + 1]))
        return zlib.crc32(self.classes.tobytes() + sample.tobytes(), self.seed)

    def _gradients(self, half: int) -> tuple[float, tuple[torch.Tensor, ...]]:
        rng = np.random.default_rng([self.seed, self.step, half])
        crops, chosen = draw_crops(self.examples, *CROPS[self.step % len(CROPS)], rng)
        labels, margin = torch.from_numpy(self.classes[chosen]), MARGIN * min(1, self.step / MARGIN_STEPS)
        # Where the processor has bfloat16, that is nearly twice as fast, and elsewhere far slower.
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            loss = self.classifier(self.network.pooled(self.network.maps(torch.from_numpy(crops))), labels, margin)
        return loss.item(), torch.autograd.grad(loss, self.parameters)


def _as_matrix(weights: torch.Tensor) -> torch.Tensor:
    """Return a convolution's weights as (outputs, the rest), which is a view since their channels are last."""
    return weights.permute(0, 2, 3, 1).flatten(1) if weights.ndim == 4 else weights
