"""From the network's logits to a decision for every step: hysteresis, pauses kept, and a guard around sounds."""

import numpy as np

from irosis_bin.compiled import jit
from irosis_bin.features.vad import dilate

# Lengths are in steps of 40 ms. The values were chosen on scenes of held-out speakers, music and sounds.
SURE_LOGIT, SURE_STEPS = 2.0, 3  # Speech starts once the mean logit of this many steps is so high.
LIKELY_LOGIT = -0.5  # It lasts for as long as the logit stays above this.
ONSET_STEPS = 8  # It also reaches this far back from the first sure step.
PAUSE_STEPS = 20  # A pause up to this long belongs to the speech around it.
MARGIN_STEPS = 3  # A longer pause gives this much to each side.
SOUND_LOGIT = 1.0  # Where speech is not likely, a second logit above this makes a sound, and otherwise a pause.
SURE_SOUND, GUARD_STEPS = 0.8, 2  # This much is cut on each side of a sound this probable, whose edges are blurred.
DELAY_STEPS = PAUSE_STEPS + ONSET_STEPS + GUARD_STEPS + SURE_STEPS  # On a stream, later logits change no decision.


def speech_steps(logits: np.ndarray) -> np.ndarray:
    """Mark the steps of speech, given logits (steps, 2). Pauses and margins never take in another sound."""
    speech, sound = logits.T
    if len(speech) < SURE_STEPS:
        return np.zeros(len(speech), bool)
    sound_probability = np.exp(-np.logaddexp(0, speech) - np.logaddexp(0, -sound))
    clear = ~dilate(sound_probability > SURE_SOUND, GUARD_STEPS)
    likely, pause = clear & (speech > LIKELY_LOGIT), clear & (sound < SOUND_LOGIT)
    sure = likely & (np.convolve(speech, np.ones(SURE_STEPS), "same") > SURE_LOGIT * SURE_STEPS)
    # Speech spreads from the sure steps over likely ones: forwards without limit, and backwards to its onset.
    marks = (_distances(sure, likely) < np.inf) | (_distances(sure[::-1], likely[::-1])[::-1] <= ONSET_STEPS)
    # It then takes in its margins and the short pauses.
    since, until = _distances(marks, pause), _distances(marks[::-1], pause[::-1])[::-1]
    return (np.minimum(since, until) <= MARGIN_STEPS) | (since + until <= PAUSE_STEPS + 1)


def runs(marks: np.ndarray) -> np.ndarray:
    """Return the start and end (n, 2) of each run of true marks."""
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)


@jit
def _distances(marks: np.ndarray, passable: np.ndarray) -> np.ndarray:
    """Return the steps since the last mark, or infinity if there is none or an impassable step lies on the way."""
    distances, distance = np.empty(len(marks), np.float32), np.inf
    for step in range(len(marks)):
        distance = 0.0 if marks[step] else distance + 1 if passable[step] else np.inf
        distances[step] = distance
    return distances
