"""From clustered windows to a speaker for every step of 40 ms."""

import numpy as np

from irosis_bin.detector.segments import LIKELY_LOGIT, runs
from irosis_bin.diarization.clustering import likenesses
from irosis_bin.diarization.hmm import viterbi
from irosis_bin.diarization.windows import Windows

NOBODY = -1
# These were chosen on conversations of speakers held out from the background.
CHANGE_IN_SPEECH, CHANGE_IN_PAUSE = 1.0, 0.5  # The cost of a change of speaker, in the likeness of one step.


def step_speakers(windows: Windows, labels: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Return the speaker of each of the detector's steps, or NOBODY. A pause between two speakers is nobody's.

    A step's likeness to each speaker is interpolated between the centres of the windows around it, and the Viterbi path
    through those puts each change of speaker in a pause if it can.
    """
    scores, speakers = likenesses(windows, labels), np.full(len(logits), NOBODY)
    centres, pauses = windows.spans.mean(axis=1) - 0.5, logits[:, 0] < LIKELY_LOGIT
    covered = np.zeros(len(logits), bool)
    for start, end in windows.spans:
        covered[start:end] = True
    for start, end in runs(covered):
        inside, steps, quiet = slice(*centres.searchsorted([start, end])), np.arange(start, end), pauses[start:end]
        likeness = np.column_stack([np.interp(steps, centres[inside], each) for each in scores[inside].T])
        costs = np.where(quiet, CHANGE_IN_PAUSE, CHANGE_IN_SPEECH)
        path = viterbi(likeness * ~quiet[:, None], costs)
        for first, last in runs(quiet):
            if path[max(first - 1, 0)] != path[min(last, len(path) - 1)]:
                path[first:last] = NOBODY
        speakers[start:end] = path
    return speakers
