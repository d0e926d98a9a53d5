"""Making a network fast, and checking on synthetic voices that it is still the same network."""

import logging

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.inference.graph import Graph
from irosis_bin.inference.quantise import quantised
from irosis_bin.pretrained.network import Network
from irosis_bin.pretrained.probes import synthetic_voices

log = logging.getLogger(__name__)

FITTED, CHECKED, FRAMES = 20, 5, 400  # Synthetic recordings to set the scales by and to check on, and their length.
MOST_NOISE = 0.1  # The power of the rounding in embeddings, over their variance across voices. CAM++ has 0.05.


def fastest_form(contents: bytes) -> bytes:
    """Return the network's file in integer form if that gives the same embeddings, and otherwise as it is."""
    graph, exact = Graph(contents), Network(contents)
    samples = synthetic_voices(exact.features, FITTED + CHECKED, FRAMES)
    try:
        rewritten = quantised(graph, samples[:FITTED])
        rounded, expected = Network(rewritten)(samples[FITTED:]), exact(samples[FITTED:])
    except InputError as error:
        log.info("the network keeps to floating point, since in integer form %s", error)
        return contents
    if np.square(rounded - expected).mean() < MOST_NOISE * expected.var(axis=0, ddof=1).mean():
        return rewritten
    log.info("the network keeps to floating point, since integers would change its embeddings")
    return contents
