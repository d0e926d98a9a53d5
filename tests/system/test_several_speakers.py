"""Recordings in which several people speak: diarize, listen, identify, verify and enroll, with the ready model."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from conversations import RATE, conversation, speech
from tiny_network import centred_network

from irosis_bin.api import Diarizer, Excerpt, Gallery, InputError, Listener, Model
from irosis_bin.cli import irosis
from irosis_bin.diarization.error_rate import diarization_errors, naming_errors
from irosis_bin.io.audio import load_audio
from irosis_bin.io.rttm import read_rttm
from irosis_bin.io.wav_stream import read_wav_stream
from irosis_bin.runner.recipes import programs_folder

ANN = "Ann Lee"
TALK = ANN, "Cy", ANN, "Bob", ANN, "Cy"


@pytest.fixture(scope="module")
def model():
    return Model()


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model):
    """A gallery of Ann and Bob, and a talk in which Cy is a stranger."""
    folder = tmp_path_factory.mktemp("talk")
    for name in ANN, "Bob":
        Gallery(folder / "gallery", model).enroll(name, (speech(name, 0, 10), RATE))
    soundfile.write(folder / "our talk.wav", conversation(*TALK)[0], RATE)
    return folder


@pytest.fixture(scope="module")
def gallery(folder):
    return Gallery(folder / "gallery")


@pytest.fixture
def run(capsys, folder, monkeypatch):
    monkeypatch.chdir(folder)

    def command(*words, status=0):
        assert irosis.main(words) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command


def test_diarize_names_the_enrolled_and_numbers_strangers(run, tmp_path):
    (tmp_path / "rttm").write_text(run("diarize", "--gallery", "gallery", "our talk.wav"))
    turns, truth = read_rttm(tmp_path / "rttm")["our%20talk"], conversation(*TALK)[1]
    assert {turn.speaker for turn in turns} == {ANN, "Bob", "unknown1"}
    errors = naming_errors(truth, turns, {ANN, "Bob"})
    assert errors.confusion + errors.false_alarm < 0.5 and errors.missed < 0.2 * errors.speech


def test_without_a_gallery_the_sides_of_a_call_are_mixed_and_numbered(model):
    samples, truth = conversation("Bob", ANN, "Bob")
    second = np.zeros(len(samples), bool)
    second[int(truth[1].start * RATE) : int(truth[1].end * RATE)] = True
    call, stream = np.column_stack([samples * ~second, samples * second]), io.BytesIO()
    found = Diarizer(model=model).diarize((call, RATE))
    assert [(each.label, each.name, each.score) for each in found.speakers] == [
        ("unknown1", None, None),
        ("unknown2", None, None),
    ]
    assert diarization_errors(truth, found.turns).confusion < 0.5
    soundfile.write(stream, call, RATE, "FLOAT", format="WAV")
    stream.seek(0)
    assert Diarizer(model=model).diarize(stream) == found  # It can be read only once.


def test_a_diarizer_follows_a_gallery_that_is_made_anew_with_another_model(folder, tmp_path):
    diarizer = Diarizer(Gallery(shutil.copytree(folder / "gallery", tmp_path / "gallery")))
    shutil.rmtree(tmp_path / "gallery")
    anew, audio = (
        Gallery(tmp_path / "gallery", Path(__file__).parents[1] / "fixtures/version1/models/cosine"),
        (speech("Bob"), RATE),
    )
    anew.enroll("Bob", (speech("Bob", 1, 4), RATE))
    assert diarizer.diarize(audio, speakers=1) == Diarizer(anew).diarize(audio, speakers=1)


@pytest.mark.parametrize(
    ("option", "code", "message"), [("--speakers=101", 1, "limit of 100"), ("--channel=x", 255, "no channel")]
)
def test_a_bad_option_of_diarize_is_not_blamed_on_the_files(folder, option, code, message):
    done = subprocess.run(
        [programs_folder() / "irosis", "diarize", option, folder / "our talk.wav"], capture_output=True, text=True
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == code and message in line


def test_silence_one_speaker_and_two_seconds_get_plain_answers(gallery):
    diarizer = Diarizer(gallery)
    for nothing in np.zeros(5 * RATE), 0.1 * np.sin(np.arange(5 * RATE)):
        found = diarizer.diarize((nothing, RATE))
        assert (found.speakers, found.turns, found.reason) == ((), [], "no speech")
    for samples in conversation("Bob", "Bob", "Bob")[0], speech("Bob", 3)[: 2 * RATE]:
        assert len(diarizer.diarize((samples, RATE)).speakers) == 1


def test_a_given_number_of_speakers_gives_no_name_twice(gallery):
    found = Diarizer(gallery).diarize((conversation("Bob", "Bob", "Bob")[0], RATE), speakers=2)
    assert sorted(each.label for each in found.speakers) == ["Bob", "unknown1"]


def test_no_stranger_gets_an_enrolled_name_as_their_label(folder, tmp_path):
    gallery = Gallery(shutil.copytree(folder / "gallery", tmp_path / "gallery"))
    gallery.rename("Bob", "unknown1")
    found = Diarizer(gallery).diarize((conversation("Cy", "Bob")[0], RATE))
    assert {each.label: each.name for each in found.speakers} == {"unknown1": "unknown1", "unknown2": None}


def test_two_files_of_one_id_are_refused_and_a_missing_one_costs_only_itself(run, capsys):
    assert "would have one id" in run("diarize", "our talk.wav", "other/our talk.mp3", status=255)
    assert irosis.main(["diarize", "--speakers=1", "--json", "absent.wav", "our talk.wav"]) == 255
    assert [each["label"] for each in json.loads(capsys.readouterr().out)["speakers"]] == ["unknown1"]


def test_a_network_diarizes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "tiny.onnx").write_bytes(centred_network().SerializeToString())
    found = Diarizer(model=tmp_path / "tiny.onnx").diarize((conversation("Bob", ANN)[0], RATE), speakers=2)
    assert len(found.speakers) == 2 and sum(each.seconds for each in found.speakers) > 9


def test_identify_and_verify_judge_the_main_speaker_unless_asked_anywhere(run):
    _, name, _, others = run("identify", "gallery", "our talk.wav").rstrip("\n").split("\t")
    assert (name, others) == (ANN, "also speaking: unknown1, Bob")
    assert run("verify", "gallery", "Bob", "our talk.wav").split("\t")[1::2] == ["no", "also speaking: unknown1, Bob\n"]
    answer = json.loads(run("verify", "--anywhere", "--json", "gallery", "Bob", "our talk.wav"))
    first, truth = answer["speakers"][0], conversation(*TALK)[1][3]
    assert answer["accepted"] and first["name"] == "Bob"
    assert (first["turns"][0][0], first["turns"][-1][1]) == pytest.approx(truth[:2], abs=0.8)


def test_the_speakers_of_a_recording_share_its_false_alarm_rate(gallery, folder):
    answer = gallery.identify(folder / "our talk.wav", false_alarm=0.06)
    assert answer.threshold == pytest.approx(gallery.snapshot().thresholds(0.02, None))


def test_one_speaker_keeps_the_score_of_the_whole_recording(gallery, model):
    audio = conversation("Bob", "Bob", "Bob")[0], RATE
    whole = model.extractor.embed(load_audio(audio, model.sample_rate))
    answer = gallery.identify(audio)
    assert answer.score == pytest.approx(model.scorer.score(gallery.snapshot().speakers, {"": whole}).values.max())
    assert [each.label for each in answer.speakers] == ["Bob"]


def test_enrolment_leaves_out_a_greeting_and_refuses_an_even_talk_with_a_newcomer(model):
    gallery, greeting = Gallery(model=model), speech("Cy", 10)
    done = gallery.enroll("Bob", (np.concatenate([greeting[: 4 * RATE], speech("Bob", 1, 12)]), RATE))
    (left_out,) = done.left_out.values()
    assert (left_out[0][0], left_out[-1][1]) == pytest.approx((0, 4), abs=0.8)
    assert not gallery.identify((greeting, RATE)).accepted
    with pytest.raises(InputError, match="unclear who is meant"):
        gallery.enroll(ANN, (conversation(ANN, "Cy", ANN, "Cy")[0], RATE))
    assert gallery.speakers() == {"Bob": 1}


def test_enrolment_finds_a_known_voice_even_if_it_speaks_less(model):
    interview, truth = conversation("Cy", "Bob", "Cy", "Cy")
    done = Gallery(model=model).enroll("Bob", (interview, RATE), (speech("Bob"), RATE))
    middle = (truth[1].start + truth[1].end) / 2
    assert done.added == 2 and sum(end - start for start, end in done.left_out["recording 1"]) > 14
    assert not any(start < middle < end for start, end in done.left_out["recording 1"])


def test_a_stranger_is_enrolled_from_their_turns(run, folder, tmp_path):
    copy = shutil.copytree(folder / "gallery", tmp_path / "gallery")
    (tmp_path / "rttm").write_text(run("diarize", "--gallery", copy, "our talk.wav"))
    words = "enroll", "--rttm", tmp_path / "rttm", copy, "Cy", "our talk.wav", "--label"
    assert "no turn of 'unknown7'" in run(*words, "unknown7", status=255)
    run(*words, "unknown1")
    assert Gallery(copy).identify((speech("Cy", 2), RATE)).name == "Cy"
    assert "no stretch from 65 to 90" in run("enroll", "--between=1:05-1:30", copy, "Cy", "our talk.wav", status=255)


def test_an_excerpt_is_its_stretches_joined():
    samples = np.arange(3 * RATE, dtype=np.int16)
    cut = load_audio(Excerpt((samples, RATE), [(0.5, 1), (2, 9)]), RATE)
    assert cut.tolist() == [*range(4000, 8000), *range(16000, 24000)]


def test_a_listener_answers_within_a_second_of_each_end_in_bounded_memory(gallery):
    samples, truth = conversation(ANN, "Cy", "Bob", gap=4)
    samples, listener, heard, held = soxr.resample(samples, RATE, 22050), Listener(gallery, 22050), [], []
    for at in range(0, len(samples), 1000):
        heard += [(each, (at + 1000) / 22050) for each in listener.feed(samples[at : at + 1000])]
        held.append(len(listener._cutter.samples) / listener._cutter.rate)
    assert not listener.finish() and max(held) < 11
    assert all(now - each.end < 0.9 for each, now in heard)
    for turn in truth:
        inside = [each for each, _ in heard if turn.start - 0.5 < each.start < each.end < turn.end + 0.5]
        assert max(inside, key=lambda each: each.end - each.start).answer.name == (
            (turn.speaker != "Cy" and turn.speaker) or None
        )
    at_once = Listener(gallery, 22050).feed(samples)
    assert [each[:2] for each in at_once] == [each[:2] for each, _ in heard]


def test_a_listener_takes_chunks_with_their_channels_first_or_last_and_of_one_sample(gallery):
    def heard(*chunks):
        listener = Listener(gallery, RATE, channel="1")
        return [each for chunk in chunks for each in listener.feed(chunk)] + listener.finish()

    stereo = np.column_stack([speech("Cy", 1, 2), speech("Bob", 1, 2)])
    assert heard(*np.array_split(stereo.T, 9, axis=1)) == heard(stereo[:1], stereo[1:]) == heard(stereo) != []


def test_speech_without_a_pause_is_answered_in_parts_with_all_its_speakers(gallery):
    samples, listener = conversation("Bob", "Cy", "Bob", gap=0)[0], Listener(gallery, RATE)
    (first,), (second,) = listener.feed(samples[: 16 * RATE]), listener.feed(samples[16 * RATE :]) + listener.finish()
    assert 14 < first.end <= second.start < 15.5 and second.answer.speakers[0].turns[0][0] >= second.start
    assert [each.label for each in first.answer.speakers] == ["Bob", "unknown1"]


def test_listen_prints_while_its_input_is_still_open(folder):
    wav = io.BytesIO()
    soundfile.write(wav, conversation("Bob", gap=2)[0], RATE, format="WAV")
    unsized = wav.getvalue()[:40] + bytes(4) + wav.getvalue()[44:]
    words = [programs_folder() / "irosis", "listen", folder / "gallery"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(unsized)
        child.stdin.flush()
        assert json.loads(child.stdout.readline())["name"] == "Bob"
        child.stdin.close()
        assert child.wait() == 0


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW"])
@pytest.mark.parametrize("form", ["WAV", "WAVEX", "RF64"])
def test_a_wav_stream_is_read_as_libsndfile_reads_the_file(rng, subtype, form):
    wav = io.BytesIO()
    soundfile.write(wav, rng.uniform(-1, 1, (30_000, 2)), 44100, subtype, format=form)
    rate, blocks = read_wav_stream(io.BytesIO(wav.getvalue()), "it")
    assert rate == 44100
    np.testing.assert_array_equal(
        np.concatenate([*blocks]), soundfile.read(io.BytesIO(wav.getvalue()), dtype="float32")[0]
    )


@pytest.mark.parametrize("content", [b"", b"ID3" + bytes(99), b"RIFF\0\0\0\0WAVEdata\0\0\0\0"])
def test_listen_refuses_what_is_not_wav(run, monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert "not uncompressed WAV" in run("listen", "gallery", status=255)
