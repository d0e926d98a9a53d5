"""Enrolments and tests of real people through one channel, for fitting and measuring the channel correction."""

import pickle
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from shared_channels import through

from irosis_bin.ensemble.examples import seeded
from irosis_bin.errors import UnusableAudio
from irosis_bin.io.audio import load_audio
from irosis_bin.io.lists import read_map
from irosis_bin.scoring.cohort import sessions_by_speaker
from irosis_bin.system.enrolment import embed_speech
from irosis_bin.system.speech import speech_alone

RATE = 16000
ENROLMENT_SECONDS, TEST_SECONDS, LONGEST_FILE = (5, 30), (1, 10), 10


@dataclass
class Scene:
    """Each enrolled person's recordings, and tests as (speaker, recording). Samples are int16, at RATE."""

    enrolments: dict
    tests: list
    sex: dict


class People:
    """A Kaldi data directory. Whoever has several sessions is enrolled from one and tested on the others."""

    def __init__(self, folder):
        self.paths, self.sex = read_map(folder / "wav.scp"), optional(folder / "spk2gender")
        self.sessions = sessions_by_speaker(read_map(folder / "utt2spk"), optional(folder / "utt2sess"))

    def scene(self, channel, enrolled, tests, seed, test_channels=None):
        """Enrol up to so many people, and draw about so many tests, from them and from as many strangers again.

        The tests share the enrolment's channel, unless each is to draw one of `test_channels`.
        """
        rng = np.random.default_rng(seed)
        names = sorted(rng.permutation(list(self.sessions)).tolist(), key=lambda name: len(self.sessions[name]) < 2)
        names, scene = names[: 2 * enrolled + 8], Scene({}, [], self.sex)

        def heard(samples, channels=None):
            result = through(channels[rng.integers(len(channels))] if channels else channel, samples / 32768, RATE, rng)
            return (16000 * result / (abs(result).max() + 1e-9)).astype(np.int16)

        for name in names:
            own = seeded(name, seed)
            sessions = [own.permutation(each).tolist() for each in self.sessions[name]]
            sessions = [sessions[index] for index in own.permutation(len(sessions))]
            if len(scene.enrolments) < enrolled and len(sessions) > 1:
                # Without utt2sess each recording is a session of its own, and half of them are kept for tests.
                split = 1 if any(len(each) > 1 for each in sessions) else len(sessions) // 2
                audio = self.joined([key for each in sessions[:split] for key in each], ENROLMENT_SECONDS, own)
                files = np.array_split(audio, -(-len(audio) // (LONGEST_FILE * RATE)))
                scene.enrolments[name], sessions = list(map(heard, files)), sessions[split:]
            keys = cycle(own.permutation([key for each in sessions for key in each]))
            for _ in range(-(-tests // len(names))):
                audio = self.joined(islice(keys, sum(map(len, sessions))), TEST_SECONDS, own)
                scene.tests.append((name, heard(audio, test_channels)))
        return scene

    def joined(self, keys, seconds, rng):
        """Return a log-uniform length of these recordings in a row, or all there is."""
        length, parts = int(RATE * np.exp(rng.uniform(*np.log(seconds)))), []
        for key in keys:
            parts.append(load_audio(self.paths[key], RATE))
            if sum(map(len, parts)) >= length:
                break
        audio = np.concatenate(parts)
        return audio[rng.integers(max(len(audio) - length, 0) + 1) :][:length]


def optional(path):
    return read_map(path) if path.exists() else {}


def cached(path, compute):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps(compute()))
        path.with_suffix(".part").rename(path)
    return pickle.loads(path.read_bytes())


@dataclass
class Embedded:
    """A scene's arrays under one model. `owners` names the speaker of each test. Unusable recordings are left out."""

    enrolments: dict
    pseudo: dict
    tests: list
    owners: np.ndarray
    sex: dict

    @classmethod
    def of(cls, model, scene):
        def usable(embed, recordings):
            for label, samples in recordings:
                with suppress(UnusableAudio):
                    yield label, embed(load_audio((samples / 32768, RATE), model.sample_rate))

        def enrolment(samples):
            speech = speech_alone(model.extractor.detector, samples, model.sample_rate)
            return embed_speech(model.extractor.extractor, speech)

        enrolments, pseudo = {}, {}
        recordings = [(name, samples) for name, own in scene.enrolments.items() for samples in own]
        for name, (array, others) in usable(enrolment, recordings):
            enrolments.setdefault(name, []).append(array)
            pseudo.setdefault(name, []).extend(others)
        owners, tests = zip(*usable(model.extractor.extract, scene.tests), strict=True)
        return cls(enrolments, pseudo, list(model.extractor.finish(tests)), np.array(owners), scene.sex)
