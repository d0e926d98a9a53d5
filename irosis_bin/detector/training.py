"""Training the speech detector's network on labelled scenes, by cross-entropy."""

import logging
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from irosis_bin.detector.features import DIM
from irosis_bin.detector.network import SHAPES, SOUND, SPEECH, STEP_FRAMES, STEPS_PER_SECOND, TAPS, DetectorNetwork
from irosis_bin.models.muon import Muon

log = logging.getLogger(__name__)

BATCH_SECONDS = 96
# A batch's excerpts share one of these lengths, so that the network also learns to judge a word without context.
EXCERPT_SECONDS = (1, 2, 4, 6, 8, 8, 8, 8)
# Each logit's weight in frames of a pause, of speech and of a sound. A tenth of a second of a tone that gets through
# can change an answer, and as much lost speech cannot.
LOSS_WEIGHTS = np.array([[1, 0.4], [1, 0], [1.5, 0.6]])
NEAR_FRAMES, NEAR_WEIGHT = 8, 3  # A sound counts more again this near to speech, where a segment's edge is decided.
SMOOTHING = 0.001  # The labels are machine-made, so none is taken as certain.


def initial_network(rng: np.random.Generator) -> DetectorNetwork:
    """Return random weights. The residual layers start small, so that their sum keeps about the input's variance."""
    variances = [1, 1, *[1 / len(TAPS)] * len(TAPS), 0.1]
    weights = [
        rng.standard_normal(shape, np.float32) * (variance / shape[0]) ** 0.5
        for shape, variance in zip(SHAPES, variances, strict=True)
    ]
    return DetectorNetwork(tuple(weights), tuple(np.zeros(width, np.float32) for _, width in SHAPES))


def loss_and_gradients(
    network: DetectorNetwork, features: np.ndarray, labels: np.ndarray
) -> tuple[float, list[np.ndarray]]:
    """Return the weighted cross-entropy of labels (B, frames), and its gradients. A step's target mixes its frames'."""
    logits, inputs = network.forward(features)
    near = (labels == SOUND) & maximum_filter1d(labels == SPEECH, 2 * NEAR_FRAMES + 1)
    weights = LOSS_WEIGHTS[labels] * np.where(near, NEAR_WEIGHT, 1)[:, :, None] / labels.size
    labels, logits = labels.reshape(len(labels), -1, STEP_FRAMES), logits[:, :, None]
    targets = np.stack([labels == SPEECH, labels == SOUND], axis=3) * (1 - 2 * SMOOTHING) + SMOOTHING
    weights = weights.reshape(targets.shape)
    softplus = np.logaddexp(0, logits)
    of_logits = (weights * (np.exp(logits - softplus) - targets)).sum(axis=2).astype(features.dtype)
    return float((weights * (softplus - targets * logits)).sum()), network.backward(inputs, of_logits)


def train_detector(scenes: Sequence[np.ndarray], steps: int, seed: int) -> DetectorNetwork:
    """Return a network trained for `steps` batches. A scene is (frames, DIM + 1): its features, then its classes."""
    rng = np.random.default_rng(seed)
    network, losses = initial_network(rng), []
    optimiser = Muon([*network.biases, *network.weights], steps, matrix_rate=0.01, vector_rate=2e-4)
    for step in range(steps):
        seconds = rng.choice(EXCERPT_SECONDS)
        frames = seconds * STEPS_PER_SECOND * STEP_FRAMES
        chosen = [scenes[index] for index in rng.integers(len(scenes), size=BATCH_SECONDS // max(seconds, 2))]
        # Half of the excerpts begin with their scene, as a recording does.
        starts = [rng.integers(len(scene) - frames + 1) * (rng.random() < 0.5) for scene in chosen]
        excerpts = [scene[start : start + frames] for scene, start in zip(chosen, starts, strict=True)]
        labels = np.stack([each[:, DIM] for each in excerpts]).round().astype(int)
        loss, gradients = loss_and_gradients(network, np.stack([each[:, :DIM] for each in excerpts]), labels)
        optimiser.update(gradients, step)
        losses.append(loss)
        if (step + 1) % 250 == 0 or step + 1 == steps:
            log.info("step %d of %d: loss %.3f", step + 1, steps, np.mean(losses[-250:]))
    return network.astype(np.float16)
