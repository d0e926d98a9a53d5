"""What the default system trains on: short pieces of the background, as other voices in other conditions."""

import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.scoring.cohort import sessions_by_speaker, shuffled

SPEEDS = (1.0, 0.9, 1.1)
CONDITION_CYCLE = (
    *("clean", "room", "handset", "clean", "room", "noise"),
    *("handset", "room", "room+handset", "clean", "handset"),
)
SHORTEST, LONGEST = 3.0, 8.0  # Seconds of an example.
EXAMPLES_A_MINUTE, MOST_EXAMPLES = 48, 27000
MIN_SPEAKERS, MIN_HELD_OUT, MOST_HELD_OUT = 8, 4, 60


class Example(NamedTuple):
    """Each speaker at each speed counts as a voice of its own."""

    key: str
    utterance: str
    voice: str
    condition: str
    speed: float


def hold_out(utt2spk: Mapping[str, str], utt2sess: Mapping[str, str]) -> set[str]:
    """Speakers to calibrate on: a third of those with several sessions, and a fifth of the rest as more strangers."""
    speakers = sessions_by_speaker(utt2spk, utt2sess)
    repeated = [name for name, sessions in speakers.items() if len(sessions) > 1]
    if len(repeated) < MIN_HELD_OUT:
        repeated += [name for name, sessions in speakers.items() if len(sessions) == 1 and len(sessions[0]) > 1]
    if len(speakers) < MIN_SPEAKERS or len(repeated) < MIN_HELD_OUT:
        raise InputError(
            f"the default system needs {MIN_SPEAKERS} background speakers, {MIN_HELD_OUT} of them with several "
            f"recordings, and there are {len(speakers)} and {len(repeated)}; add some, or use the ready model"
        )
    # Those with least speech cost the training least.
    others = sorted(shuffled(speakers.keys() - set(repeated)), key=lambda name: len(speakers[name][0]))
    targets = repeated[: min(max(MIN_HELD_OUT, len(repeated) // 3), MOST_HELD_OUT)]
    return {*targets, *others[: min(len(others) // 5, MOST_HELD_OUT)]}


def plan_examples(
    utt2spk: Mapping[str, str], utt2sess: Mapping[str, str], frames: Mapping[str, int], count: int = 0
) -> list[Example]:
    """About `count` examples, or as many as suit the data. A speaker's share is the root of their speech."""
    speakers = sessions_by_speaker(utt2spk, utt2sess)
    amounts = np.array([sum(frames[key] for session in each for key in session) for each in speakers.values()])
    count = count or min(MOST_EXAMPLES, round(EXAMPLES_A_MINUTE * amounts.sum() / 6000))
    shares = np.maximum(3, np.round(count / len(SPEEDS) * np.sqrt(amounts) / np.sqrt(amounts).sum())).astype(int)
    examples = []
    for (speaker, sessions), share in zip(speakers.items(), shares, strict=True):
        queues = [_in_pieces(session, frames) for session in sessions]
        for number, speed in enumerate(SPEEDS):
            for index in range(share):
                turn, queue = index // len(queues), queues[index % len(queues)]
                utterance = queue[(turn + number * len(queue) // len(SPEEDS)) % len(queue)]
                condition = CONDITION_CYCLE[(index + number) % len(CONDITION_CYCLE)]
                voice = f"{speaker}@{speed}"
                examples.append(Example(f"{utterance}@{speed}-{index}", utterance, voice, condition, speed))
    return examples


def _in_pieces(session: Sequence[str], frames: Mapping[str, int]) -> list[str]:
    """A session's utterances, the long ones several times and the very short ones only if there is nothing else."""
    repeats = {key: round(frames[key] / (80 * (SHORTEST + LONGEST) / 2)) for key in session}
    return [key for turn in range(max(repeats.values())) for key in session if turn < repeats[key]] or list(session)


def seeded(*parts: str | np.ndarray | int) -> np.random.Generator:
    """A generator that depends on these keys, samples or numbers alone."""
    data = (part.tobytes() if isinstance(part, np.ndarray) else str(part).encode() for part in parts)
    return np.random.default_rng([*map(zlib.crc32, data)])


def random_piece(
    samples: np.ndarray, speech: np.ndarray, rate: int, seconds: float, rng: np.random.Generator
) -> np.ndarray:
    """That many seconds about a random frame of speech, or the whole recording if it is no longer."""
    length = int(seconds * rate)
    middle = rng.choice(np.flatnonzero(speech)) * (rate // 100)
    start = max(0, min(middle - length // 2, len(samples) - length))
    return samples[start : start + length]
