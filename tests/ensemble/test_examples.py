import numpy as np
import pytest

from irosis_bin.cli import plan_examples as program
from irosis_bin.ensemble import examples
from irosis_bin.ensemble.augmentation import VOICES
from irosis_bin.errors import InputError
from irosis_bin.io.examples import read_examples
from irosis_bin.io.lists import read_labels, write_map
from irosis_bin.io.tables import TableWriter
from irosis_bin.scoring import held_out


def background(speakers, sessions, takes=2):
    keys = [f"p{who}/s{day}/{take}" for who in range(speakers) for day in range(sessions) for take in range(takes)]
    return {key: key.partition("/")[0] for key in keys}, {key: key.rpartition("/")[0] for key in keys}


@pytest.mark.parametrize(("speakers", "sessions"), [(held_out.MIN_SPEAKERS, 1), (held_out.MIN_SPEAKERS, 3), (400, 2)])
def test_holding_out_leaves_speakers_on_both_sides_whatever_the_order(speakers, sessions):
    utt2spk, utt2sess = background(speakers, sessions)
    held = held_out.hold_out(utt2spk, utt2sess)
    assert held_out.MIN_HELD_OUT <= len(held) <= speakers / 2
    assert held == held_out.hold_out(dict(reversed(utt2spk.items())), utt2sess)


@pytest.mark.parametrize("sizes", [(held_out.MIN_SPEAKERS - 1, 3), (30, 1, 1)])
def test_too_few_speakers_or_recordings_are_refused(sizes):
    with pytest.raises(InputError, match="background speakers"):
        held_out.hold_out(*background(*sizes))


def test_examples_are_as_many_as_asked_and_cover_every_voice_session_and_condition():
    utt2spk, utt2sess = background(10, 3)
    frames = {key: 2000 if speaker == "p0" else 500 for key, speaker in utt2spk.items()}
    plan = examples.plan_examples(utt2spk, utt2sess, frames, 900)
    assert len({each.key for each in plan}) == len(plan) == pytest.approx(900, rel=0.05)
    assert len({(each.speaker_class, utt2sess[each.utterance]) for each in plan}) == 30 * len(VOICES)
    assert len({(each.speaker_class, each.speed, utt2spk[each.utterance]) for each in plan}) == len(
        {each.speaker_class for each in plan}
    )
    assert {each.condition for each in plan} == set(examples.CONDITION_CYCLE)
    speakers = [utt2spk[each.utterance] for each in plan]
    assert 1 < speakers.count("p0") / speakers.count("p1") < 4


def test_a_sample_of_many_examples_takes_whole_classes(monkeypatch):
    monkeypatch.setattr(examples, "FITTED_EXAMPLES", 300)
    classes = np.arange(1000) % 200
    rows, renumbered = examples.whole_classes(classes)
    assert len(rows) == pytest.approx(300, rel=0.3)
    assert set(np.bincount(renumbered)) == {5}
    assert len(set(zip(classes[rows], renumbered, strict=True))) == len(rows) / 5


def test_no_held_out_speaker_is_among_the_examples(tmp_path):
    utt2spk, utt2sess = background(15, 2)
    write_map(tmp_path / "utt2spk", utt2spk)
    write_map(tmp_path / "utt2sess", utt2sess)
    with TableWriter(f"ark:{tmp_path}/vad.ark") as writer:
        for key in utt2spk:
            writer.write(key, np.ones(500, np.float32))
    words = f"--utt2sess={tmp_path}/utt2sess", f"ark:{tmp_path}/vad.ark", tmp_path / "utt2spk"
    assert program.main([*words, tmp_path / "examples", tmp_path / "held_out"]) == 0
    trained = {utt2spk[each.utterance] for each in read_examples(str(tmp_path / "examples"))}
    held = set(read_labels(tmp_path / "held_out").values())
    assert held
    assert trained == set(utt2spk.values()) - held


def test_a_piece_holds_speech_and_stays_within_the_recording(rng):
    samples = np.arange(80_000)
    for frame in 0, 500, 997:
        piece = examples.random_piece(samples, np.arange(998) == frame, 8000, 2, rng)
        assert len(piece) == 16000
        assert 80 * frame in piece
    assert len(examples.random_piece(samples, np.ones(998, bool), 8000, 30, rng)) == len(samples)
