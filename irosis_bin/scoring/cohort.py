"""Choosing background recordings so that as many speakers and sessions as possible are heard."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, zip_longest
from typing import TypeVar

Item = TypeVar("Item")


def shuffled(keys: Iterable[str]) -> list[str]:
    """A random order that depends on the keys alone."""
    return sorted(keys, key=lambda key: (zlib.crc32(key.encode()) * 2654435761 % 2**32, key))


def in_turn(groups: Iterable[list[Item]]) -> list[Item]:
    return [item for item in chain.from_iterable(zip_longest(*groups)) if item is not None]


def sessions_by_speaker(utt2spk: Mapping[str, str], utt2sess: Mapping[str, str]) -> dict[str, list[list[str]]]:
    speakers: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for utterance in shuffled(utt2spk):
        speakers[utt2spk[utterance]][utt2sess.get(utterance, utterance)].append(utterance)
    return {speaker: list(speakers[speaker].values()) for speaker in shuffled(speakers)}


def spread(utt2spk: Mapping[str, str], utt2sess: Mapping[str, str], count: int) -> list[str]:
    """Up to `count` utterances, taking speakers in turn and each speaker's sessions in turn."""
    return in_turn(in_turn(sessions) for sessions in sessions_by_speaker(utt2spk, utt2sess).values())[:count]


def enrolments(utt2spk: Mapping[str, str], utt2sess: Mapping[str, str], count: int, size: int) -> list[list[str]]:
    """Up to `count` groups of at most `size` utterances from one session, to be enrolled as cohort models."""
    speakers = sessions_by_speaker(utt2spk, utt2sess).values()
    return [session[:size] for session in in_turn(speakers)[:count]]
