"""The default system's training examples: short crops of background speech, in other voices and channels."""

import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from irosis_bin.ensemble.augmentation import VOICES
from irosis_bin.models.labelled import numbered
from irosis_bin.scoring.cohort import sessions_by_speaker

# A speaker's examples take these conditions in turn.
CONDITION_CYCLE = (
    *("clean", "room", "handset", "noise", "clean", "room"),
    *("handset", "noise", "clean", "room", "room+handset"),
)
SHORTEST, LONGEST = 2.5, 6.0  # The range of an example's length, in seconds.
EXAMPLES_PER_MINUTE = 48  # The default number of examples for each minute of speech.
MAX_DEFAULT_EXAMPLES = 27000  # Bounds the training time when the user gives no number.
EXAMPLES_A_VOICE = 10  # A speaker lends only as many voices as get this many examples each, but at least three.
FITTED_EXAMPLES = 60000  # More add next to nothing to a covariance or a cohort.
VAD_MARGIN = 12  # For the marks of `random_piece`: a piece is centred on a frame this near to loud speech.
FRAMES_PER_MINUTE = 6000
# The speech frames in an example of average length, if 80 of each second's 100 frames are speech.
FRAMES_PER_EXAMPLE = 80 * (SHORTEST + LONGEST) / 2


class Example(NamedTuple):
    """The plan of one training example: the utterance to crop, and the condition and speed to apply.

    `speaker_class` is the label to train on. Each speed of a speaker is a class of its own, since speed perturbation
    changes the voice.
    """

    key: str
    utterance: str
    speaker_class: str
    condition: str
    speed: float


def plan_examples(
    utt2spk: Mapping[str, str], utt2sess: Mapping[str, str], frames: Mapping[str, int], count: int = 0
) -> list[Example]:
    """Return about `count` examples or, for 0, a number that suits the amount of speech.

    `frames` holds each utterance's number of speech frames. Each speaker gets examples in proportion to their amount
    of speech to the power 0.7, drawn from their sessions in turn.
    """
    speakers = sessions_by_speaker(utt2spk, utt2sess)
    amounts = np.array([sum(frames[key] for session in each for key in session) for each in speakers.values()])
    count = count or min(MAX_DEFAULT_EXAMPLES, round(EXAMPLES_PER_MINUTE * amounts.sum() / FRAMES_PER_MINUTE))
    counts = np.round(count * amounts**0.7 / (amounts**0.7).sum()).astype(int)
    examples = []
    for (speaker, sessions), own_count in zip(speakers.items(), counts, strict=True):
        queues = [_repeated_by_length(session, frames) for session in sessions]
        speeds = list(VOICES)[: max(3, own_count // EXAMPLES_A_VOICE)]
        first = zlib.crc32(speaker.encode())  # So that speakers with few examples do not all get the same conditions.
        for number, speed in enumerate(speeds):
            for index in range(max(3, own_count // len(speeds))):
                turn, queue = index // len(queues), queues[index % len(queues)]
                utterance = queue[(turn + number * len(queue) // len(speeds)) % len(queue)]
                condition = CONDITION_CYCLE[(first + index + 3 * number) % len(CONDITION_CYCLE)]
                label = f"{speaker}@{speed}"
                examples.append(Example(f"{utterance}@{speed}-{index}", utterance, label, condition, speed))
    return examples


def _repeated_by_length(session: Sequence[str], frames: Mapping[str, int]) -> list[str]:
    """Return a session's utterances, each repeated once for every example that would fit in it.

    Utterances under half an example long are left out, unless the session has no others.
    """
    repeats = {key: round(frames[key] / FRAMES_PER_EXAMPLE) for key in session}
    return [key for turn in range(max(repeats.values())) for key in session if turn < repeats[key]] or list(session)


def whole_classes(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of up to about FITTED_EXAMPLES examples, in whole classes, and those classes numbered anew."""
    kept = np.random.default_rng(0).random(classes.max() + 1) < FITTED_EXAMPLES / len(classes)
    rows = np.flatnonzero(kept[classes])
    return rows, numbered(classes[rows])


def seeded(*parts: str | np.ndarray | int) -> np.random.Generator:
    """Return a random generator whose seed is a checksum of these keys, samples or numbers."""
    data = (part.tobytes() if isinstance(part, np.ndarray) else str(part).encode() for part in parts)
    return np.random.default_rng([*map(zlib.crc32, data)])


def random_piece(
    samples: np.ndarray, speech: np.ndarray, rate: int, seconds: float, rng: np.random.Generator
) -> np.ndarray:
    """Return a crop of `seconds` around a random speech frame, or the whole recording if that is no longer.

    `speech` holds the VAD's decision for each 10 ms frame.
    """
    length = int(seconds * rate)
    middle = rng.choice(np.flatnonzero(speech)) * (rate // 100)
    start = max(0, min(middle - length // 2, len(samples) - length))
    return samples[start : start + length]
