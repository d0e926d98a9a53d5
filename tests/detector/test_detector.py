"""The detector's arithmetic, and its rule for segments."""

from itertools import groupby

import numpy as np
import pytest
import soxr

from irosis_bin.detector import detector, segments
from irosis_bin.detector.features import DIM
from irosis_bin.detector.labels import SHIFT, speech_by_energy
from irosis_bin.detector.network import PAUSE, SOUND, SPEECH, STEPS_PER_SECOND
from irosis_bin.detector.scenes import SceneMixer
from irosis_bin.detector.training import initial_network, loss_and_gradients
from irosis_bin.features import voices
from irosis_bin.io.speech_detector import speech_detector

RATE = 8000
LOGITS = {"S": (9, 0), "s": (0.5, -9), ".": (-9, -9), "X": (-9, 9)}  # Sure and likely speech, a pause, a sound.


@pytest.fixture(scope="module")
def recording():
    """Three seconds of a voice, two of a tone and three of the voice, over faint noise."""
    rng = np.random.default_rng(0)
    voice = voices.draw_session(voices.draw_voice(rng), rng)
    parts = voices.speak(voice, 3, rng), 0.1 * np.sin(0.5 * np.arange(2 * RATE)), voices.speak(voice, 3, rng)
    return (20000 * np.concatenate(parts) + rng.normal(0, 30, 8 * RATE)).astype(np.float32)


def test_gradients_equal_finite_differences(rng):
    network = initial_network(rng).astype(np.float64)
    features, labels = rng.standard_normal((2, 60, DIM)), rng.integers(3, size=(2, 60))
    _, gradients = loss_and_gradients(network, features, labels)
    for parameter, gradient in zip([*network.biases, *network.weights], gradients, strict=True):
        change = 1e-8 * rng.standard_normal(parameter.shape)
        parameter += change
        above, _ = loss_and_gradients(network, features, labels)
        parameter -= 2 * change
        below, _ = loss_and_gradients(network, features, labels)
        parameter += change
        assert (above - below) / 2 == pytest.approx(np.vdot(change, gradient), rel=1e-4, abs=1e-15)


@pytest.mark.parametrize("steps", [7, 60])
def test_blocks_give_the_logits_of_the_whole(recording, steps, monkeypatch):
    whole = speech_detector().logits(recording, RATE)
    monkeypatch.setattr(detector, "BLOCK_STEPS", steps)
    assert speech_detector().logits(recording, RATE) == pytest.approx(whole, abs=2e-3)


def test_a_logit_needs_only_the_stated_audio_around_it(recording):
    step, size = 130, RATE // STEPS_PER_SECOND
    stretch = recording[(step - detector.LOOK_BACK) * size : (step + 1 + detector.LOOK_AHEAD) * size]
    expected = speech_detector().logits(recording, RATE)[step]
    assert speech_detector().logits(stretch, RATE)[detector.LOOK_BACK] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("gain", "offset"), [(0.01, 0), (100, 0), (1, 3000)])
def test_level_and_offset_do_not_matter(recording, gain, offset):
    expected = speech_detector().logits(recording, RATE)
    assert speech_detector().logits(gain * recording + offset, RATE) == pytest.approx(expected, abs=0.2)


def test_both_rates_give_the_same_logits(recording):
    wide = soxr.resample(recording, RATE, 2 * RATE)
    differences = speech_detector().logits(wide, 2 * RATE) - speech_detector().logits(recording, RATE)
    assert np.abs(differences).mean() < 0.1


@pytest.mark.parametrize("rate", [8000, 16000])
def test_segments_hold_the_voice_and_not_the_tone(recording, rate):
    found = speech_detector().segments(soxr.resample(recording, RATE, rate), rate) / rate
    assert found == pytest.approx(np.array([[0, 3], [5, 8]]), abs=0.3)
    assert found[0, 1] <= 3 and found[1, 0] >= 5


@pytest.mark.parametrize("length", [0, 1, 319, 320, 700, 8000])
def test_silence_of_any_length_has_no_segment(length):
    assert speech_detector().segments(np.zeros(length), RATE).shape == (0, 2)


@pytest.mark.parametrize("hertz", [30, 50, 60])
def test_hum_is_no_speech_and_hides_none(recording, hertz):
    voice = recording[: 3 * RATE]
    hum = (3 * voice.std() * np.sin(2 * np.pi * hertz * np.arange(len(voice)) / RATE)).round()
    assert not len(speech_detector().segments(hum, RATE))
    assert np.diff(speech_detector().segments(hum + voice, RATE)).sum() > 0.9 * len(voice)


def runs(*pairs):
    return "".join(letter * count for letter, count in zip(pairs[::2], pairs[1::2], strict=True))


def marked(text):
    return segments.speech_steps(np.array([LOGITS[letter] for letter in text], np.float32))


def kept(text):
    """The lengths of the runs that are kept, and as negative numbers, of those that are not."""
    return [len(list(run)) * (1 if mark else -1) for mark, run in groupby(marked(text))]


def test_short_pauses_are_kept_and_long_ones_give_margins():
    pause, margin = segments.PAUSE_STEPS, segments.MARGIN_STEPS
    assert kept(runs("S", 9, ".", pause, "S", 9)) == [18 + pause]
    assert kept(runs("S", 9, ".", pause + 1, "S", 9)) == [9 + margin, 2 * margin - pause - 1, 9 + margin]


def test_likely_speech_counts_only_beside_sure_speech():
    assert kept(runs("s", 30)) == [-30]
    assert kept(runs("S", 9, "s", 30)) == [39]


def test_a_sound_is_cut_out_with_a_guard_on_each_side():
    guard = segments.GUARD_STEPS
    assert kept(runs("S", 9, "X", 2, "S", 9)) == [9 - guard, -2 - 2 * guard, 9 - guard]


def test_a_decision_is_final_after_the_stated_delay(rng):
    text = "".join(str(letter) * int(rng.integers(1, 25)) for letter in rng.choice(list("SSss..X"), 200))
    whole = marked(text)
    for end in range(segments.DELAY_STEPS, len(text)):
        final = end - segments.DELAY_STEPS
        assert np.array_equal(marked(text[:end])[:final], whole[:final])


def test_labels_find_loud_stretches_and_close_short_gaps(rng):
    levels = np.repeat([1, 300, 1, 300, 1], [30, 20, 5, 20, 30])
    marks = speech_by_energy(rng.standard_normal(len(levels) * SHIFT + 1) * np.append(1, levels.repeat(SHIFT)))
    assert np.flatnonzero(marks).tolist() == list(range(30, 75))


def test_scenes_are_finite_repeatable_and_hold_every_class(recording):
    tone = recording[3 * RATE : 5 * RATE]
    mixer = SceneMixer([[recording[: 3 * RATE]]], [tone], [[tone]])
    examples = np.stack([mixer.example(np.random.default_rng(seed)) for seed in range(20)])
    assert np.isfinite(examples).all()
    assert set(examples[:, :, DIM].ravel()) == {PAUSE, SPEECH, SOUND}
    assert np.array_equal(examples[3], mixer.example(np.random.default_rng(3)))
