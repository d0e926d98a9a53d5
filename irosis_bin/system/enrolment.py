"""The arrays that one enrolment recording gives: its own, and those of its pseudo-impostors."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from irosis_bin.errors import UnusableAudio
from irosis_bin.features.pseudo_impostors import pseudo_impostors
from irosis_bin.system.extractors import Extractor
from irosis_bin.system.scorer import Scorer
from irosis_bin.system.speakers import Speakers

Embedded = tuple[np.ndarray, Sequence[np.ndarray]]  # A recording's own array, and its pseudo-impostors'.


def embed_speech(extractor: Extractor, speech: np.ndarray) -> Embedded:
    """Return the enrolment array of a recording's speech, and its pseudo-impostors' arrays."""
    array, others = extractor.embed_enrolment(speech), extract_pseudo_impostors(extractor, speech)
    return array, extractor.finish(others) if others else []


def extract_pseudo_impostors(extractor: Extractor, speech: np.ndarray) -> list[np.ndarray]:
    """Return what `extract` gives for each pseudo-impostor of this speech, or nothing if one of them is unusable."""
    try:
        return [extractor.extract(each) for each in pseudo_impostors(speech, extractor.sample_rate)]
    except UnusableAudio:
        return []


def enrolled(scorer: Scorer, recordings: Mapping[str, Collection[Embedded]]) -> Speakers:
    """Make the models of these speakers, by id, and of their pseudo-impostors."""
    own = {key: [array for array, _ in each] for key, each in recordings.items()}
    pseudo = {key: [array for _, others in each for array in others] for key, each in recordings.items()}
    return scorer.enroll(own, pseudo=pseudo)
