"""The detector's training scenes: speech, pauses and other sounds in turn, over a background and through a channel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy import ndimage

from irosis_bin.detector.effects import (
    LENGTH,
    at_speed,
    at_unit_power,
    filtered,
    random_colour,
    random_room,
    rumble,
    through_channel,
    with_hesitation,
)
from irosis_bin.detector.features import frame_features
from irosis_bin.detector.labels import SHIFT, emphasised, frame_classes, frame_powers, speech_by_energy
from irosis_bin.detector.network import PAUSE
from irosis_bin.detector.sounds import RATE, log_uniform, synthetic_sound
from irosis_bin.features import rooms, voices

FRAMES = LENGTH // SHIFT
Clips = Sequence[np.ndarray]  # Recordings at RATE.
Item = TypeVar("Item")


@dataclass(frozen=True)
class SceneMixer:
    """`speech` holds corpora of clean speech, and `sounds` kinds of other sound. Each is drawn on equally."""

    speech: Sequence[Clips]
    music: Clips
    sounds: Sequence[Clips]

    def example(self, rng: np.random.Generator) -> np.ndarray:
        """Return a scene's features, with each frame's class as one more column."""
        samples, labels = self.scene(rng)
        return np.column_stack([frame_features(samples, RATE, 0, FRAMES), labels.astype(np.float32)])

    def scene(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return eight seconds of samples on the int16 scale, and the class of every frame."""
        speech, spoken, sounds, cut_in = self._foreground(rng)
        if rng.random() < 0.4:
            room = random_room(rng)
            speech = filtered(speech, room)
            sounds = filtered(sounds, room) if rng.random() < 0.6 else sounds
        background = self._background(rng)
        if rng.random() < 0.3:  # An exchange or an editor cuts its sounds in, so the room's noise stops meanwhile.
            background *= ~(cut_in & ~spoken).repeat(SHIFT)
        labels = frame_classes(spoken, *map(frame_powers, (speech, sounds, background)))
        samples = through_channel(speech + sounds + background, rng)
        if rng.random() < 0.1:  # A noise gate, or a codec that sends nothing in pauses.
            samples *= ndimage.maximum_filter1d(labels != PAUSE, rng.integers(1, 20)).repeat(SHIFT)
        if rng.random() < 0.15:  # Digital silence.
            start = rng.integers(FRAMES) * (rng.random() < 0.5)
            end = start + rng.integers(5, 100)
            samples[start * SHIFT : end * SHIFT], labels[start:end] = 0, PAUSE
        return samples, labels

    def _foreground(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Return the track of speech and the frames that it takes up, and then the same for the other sounds."""
        (speech, sounds), (spoken, sounding) = np.zeros((2, LENGTH), np.float32), np.zeros((2, FRAMES), bool)
        if rng.random() < 0.14:
            return speech, spoken, self._music(LENGTH, rng), ~sounding
        share_of_speech = rng.choice([0, 0.5, 0.5, 0.6, 0.6, 0.7, 0.8, 1, 1])
        frame = int(rng.integers(60)) * (rng.random() < 0.5)
        while frame < FRAMES:
            if rng.random() < share_of_speech:
                piece, marks = self._utterance(FRAMES - frame, rng)
                speech[frame * SHIFT :][: len(piece)] += piece * log_uniform(rng, 0.4, 2)
                spoken[frame:][: len(marks)] |= marks
            else:
                length = min(int(log_uniform(rng, 6, 220)), FRAMES - frame) * SHIFT
                piece = self._music(length, rng) if rng.random() < 0.25 else self._sound(length, rng)
                gain = log_uniform(rng, 0.15, 4) if rng.random() < 0.85 else log_uniform(rng, 4, 150)
                sounds[frame * SHIFT :][:length] += piece * gain
                sounding[frame:][: length // SHIFT] = True
            # The next one follows at once, after a pause, or before this one ends.
            frames = len(piece) // SHIFT
            gaps = 0, int(log_uniform(rng, 3, 150)), -int(rng.integers(frames))
            frame += frames + int(rng.choice(gaps, p=[0.45, 0.45, 0.1]))
        return speech, spoken, sounds, sounding

    def _utterance(self, most_frames: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return a piece of speech at a random speed and a power of 1, and its frames' marks."""
        if rng.random() < 0.05:
            samples = voices.speak(voices.draw_session(voices.draw_voice(rng), rng), 4, rng).astype(np.float32)
        else:
            samples = _excerpt(_one_of(_one_of(self.speech, rng), rng), 7 * RATE, rng)
            samples = at_speed(samples - samples.mean(), log_uniform(rng, 0.8, 1.3) if rng.random() < 0.6 else 1)
            for _ in range(rng.choice([0, 0, 1, 3]) if len(samples) > 2 * RATE else rng.random() < 0.2):
                samples = with_hesitation(samples, rng)
        marks = speech_by_energy(samples)
        samples = at_unit_power(samples)
        frames = min(int(log_uniform(rng, 20, 700)) if len(marks) > 70 else len(marks), len(marks), most_frames)
        first = rng.integers(len(marks) - frames + 1)
        return samples[first * SHIFT :][: frames * SHIFT], marks[first:][:frames]

    def _music(self, length: int, rng: np.random.Generator) -> np.ndarray:
        """Return music at a power of 1, at times with the sweeping filters, pumping and distortion of a studio."""
        samples = _recorded(self.music, length, 1.35, rng)
        if rng.random() < 0.2:
            samples += _recorded(self.music, length, 1.35, rng) * log_uniform(rng, 0.2, 1)
        if rng.random() < 0.15:
            samples += self._sound(length, rng) * log_uniform(rng, 0.2, 1)
        if rng.random() < 0.15:
            samples = np.tanh(samples * log_uniform(rng, 0.5, 8))
        if rng.random() < 0.3:
            knots = np.arange(0, length + RATE, RATE // rng.uniform(2, 12))
            fade = np.interp(np.arange(length), knots, rng.random(len(knots)) ** 2).astype(np.float32)
            other = filtered(samples, random_colour(rng, 15)) * (rng.random() < 0.7)
            samples = fade * at_unit_power(samples) + (1 - fade) * at_unit_power(other)
        return at_unit_power(filtered(samples, random_colour(rng, 6)) if rng.random() < 0.4 else samples)

    def _sound(self, length: int, rng: np.random.Generator) -> np.ndarray:
        """Return a synthetic or a recorded sound at a power of 1."""
        if rng.random() < 0.5:
            return at_unit_power(synthetic_sound(length, rng))
        return _recorded(_one_of(self.sounds, rng), length, 1.6, rng)

    def _background(self, rng: np.random.Generator) -> np.ndarray:
        """Return noise, and at times music or another sound as well, from 5 to 60 dB under the speech."""
        background = at_unit_power(rooms.noise(rng, RATE, LENGTH).astype(np.float32)) * log_uniform(rng, 0.001, 0.1)
        kind, gain = rng.random(), log_uniform(rng, 0.03, 0.55)
        if kind < 0.15:
            background += gain * self._music(LENGTH, rng)
        elif kind < 0.35:
            background += gain * self._sound(LENGTH, rng)
        elif kind < 0.55:
            background += gain * at_unit_power(rooms.noise(rng, RATE, LENGTH).astype(np.float32))
        if rng.random() < 0.15:
            background += self._murmur(background, rng)
        if rng.random() < 0.25:
            background += rumble(rng) * log_uniform(rng, 0.03, 2)
        return background

    def _murmur(self, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return far talkers fainter than the noise. Nobody can be identified from them, so they count as noise."""
        talk = np.concatenate([self._utterance(FRAMES, rng)[0] for _ in range(4)])
        talk = filtered(np.resize(talk, LENGTH), random_room(rng))
        levels = [np.median(frame_powers(view(noise))) / view(talk).var() for view in (np.asarray, emphasised)]
        return talk * np.float32(np.sqrt(min(levels)) * log_uniform(rng, 0.2, 0.7))


def _recorded(clips: Clips, length: int, most_speed: float, rng: np.random.Generator) -> np.ndarray:
    """Return `length` samples of a random clip at a random speed and a power of 1. A short clip is repeated."""
    speed = log_uniform(rng, 1 / most_speed, most_speed) if rng.random() < 0.7 else 1
    samples = at_speed(_loud_excerpt(np.trim_zeros(_one_of(clips, rng)), int(length * speed) + 2, rng), speed)
    return at_unit_power(np.resize(samples[:: -1 if rng.random() < 0.15 else 1] - samples.mean(), length))


def _one_of(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def _excerpt(samples: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    return samples[rng.integers(max(len(samples) - length, 0) + 1) :][:length].astype(np.float32)


def _loud_excerpt(samples: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """Return the loudest of three excerpts, since a clip of a bark or a sneeze is mostly silence."""
    return max((_excerpt(samples, length, rng) for _ in range(3)), key=np.std)
