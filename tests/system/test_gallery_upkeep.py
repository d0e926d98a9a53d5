"""Everyday work on a gallery: files and folders, channels, thresholds, and putting mistakes right."""

import io
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from irosis_bin.api import Doubt, Gallery, InputError, Model, Recording, split_channels
from irosis_bin.cli import irosis
from irosis_bin.io.audio import load_audio
from irosis_bin.system.enrolment import enrolled
from irosis_bin.system.label_check import doubts

FIXTURES = Path(__file__).parents[1] / "fixtures/version1"
ADA, BO, TEST = (FIXTURES / f"audio/{name}.flac" for name in ("Ada", "Bo", "test"))
JFA = FIXTURES / "models/jfa"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs in a folder with a gallery g of Ada and Bo, and returns the printed cells or, on failure, the messages."""

    def run(*words, code=0):
        assert irosis.main(words) == code
        printed = capsys.readouterr()
        return printed.err if code else [line.split("\t") for line in printed.out.splitlines()]

    monkeypatch.chdir(tmp_path)
    run("enroll", "--model", JFA, "g", "Ada", ADA)
    run("enroll", "g", "Bo", BO)
    return run


def scores(gallery):
    return dict(Gallery(gallery).identify(TEST).nearest)


def test_a_forgotten_name_enrols_nobody(run):
    for name, file in ("Cy", ADA), ("Di", BO):
        Path("people", name).mkdir(parents=True)
        shutil.copy(file, f"people/{name}")
    for words in [ADA, BO], ["people/Cy", "people/Di"], ["Cy"]:
        assert "GALLERY NAME FILE" in run("enroll", "g", *words, code=255)
    os.chdir("people")
    assert "GALLERY NAME FILE" in run("enroll", "../g", "Cy", "Di", code=255)
    run("enroll", "../g", "Cy", "Cy/")
    assert run("list", "../g") == [["Ada", "1"], ["Bo", "1"], ["Cy", "1"]]


def test_a_folder_stands_for_the_audio_below_it(run, monkeypatch, capsys):
    Path("calls/deep").mkdir(parents=True)
    assert "holds no audio" in run("identify", "g", "calls", code=255)
    files = shutil.copy(ADA, "calls/a.flac"), shutil.copy(BO, "calls/deep/b.FLAC")
    Path("calls/notes.txt").touch()
    assert run("verify", "g", "Bo", "calls/", TEST) == run("verify", "g", "Bo", *files, TEST)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert irosis.main(["identify", "g", "calls"]) == 0
    assert "1/2" in capsys.readouterr().err


def test_each_channel_is_answered_as_if_it_were_chosen(run):
    (first, rate), (second, _) = soundfile.read(ADA), soundfile.read(BO)
    call = np.column_stack(
        [np.append(first, 0 * second), np.append(0 * first, second), np.zeros(len(first) + len(second))]
    )
    soundfile.write("call.wav", call, rate)
    Path("empty.wav").touch()
    assert "--channel=each" in run("identify", "g", "call.wav", code=255)
    lines = run("identify", "--channel=each", "g", "call.wav", "empty.wav", ADA)
    assert [line[1:3] for line in lines] == [
        ["0", "Ada"],
        ["1", "Bo"],
        ["2", "unknown"],
        ["0", "unknown"],
        ["0", "Ada"],
    ]
    alone = float(run("identify", "--channel=1", "g", "call.wav")[0][2])
    assert float(lines[1][3]) == pytest.approx(alone, abs=1e-3)
    assert json.loads(run("identify", "--json", "--channel=each", "g", "call.wav")[1][0])["channel"] == 1
    for audio in io.BytesIO(Path("call.wav").read_bytes()), ((call.T * 32767).astype(np.int16), rate):
        assert [answer.name for answer in Gallery("g").answers(split_channels(audio))] == ["Ada", "Bo", None]


def test_a_threshold_applies_to_the_printed_score_and_top_explains_it(run):
    (best, score), (other, lower) = scores("g").items()
    for change, name in (-0.01, best), (0.01, "unknown"):
        (cells,) = run("identify", "--threshold", score + change, "--top=9", "g", TEST)
        assert cells[1] == name
        assert cells[3:] == [f"threshold={score + change:.4g}", f"{best}={score:.4g}", f"{other}={lower:.4g}"]
    (cells,) = run("verify", f"--threshold={lower - 0.01}", "--top=1", "g", other, TEST)
    assert (cells[1], cells[4:]) == ("yes", [f"{best}={score:.4g}"])
    assert "finite" in run("identify", "--threshold=nan", "g", TEST, code=255)


def test_removing_a_recording_undoes_its_enrolment(run):
    before, odd = scores("g"), os.fsdecode(b"caf\xe9.flac")
    for by_id in False, True:
        run("enroll", "g", "Ada", shutil.copy(TEST, odd))
        assert scores("g") != before
        ((name, key, _),) = [x for x in run("list-recordings", "g", "Ada") if x[2] != str(ADA.resolve())]
        os.remove(odd)
        assert "no recordings from 'x'" in run("remove-recordings", "g", name, key, "x", code=255)
        run("remove-recordings", "g", name, key if by_id else odd)
        assert scores("g") == before
    run("remove-recordings", "g", "Ada", ADA)
    assert list(scores("g")) == ["Bo"]
    assert b"Ada" not in Path("g/gallery.sqlite").read_bytes()


def test_a_file_in_a_linked_folder_is_removed_by_the_path_that_leads_to_it(run):
    Path("people").mkdir()
    Path("elsewhere").mkdir()
    Path("people/Ada").symlink_to("../elsewhere")
    file = shutil.copy(TEST, "people/Ada")
    run("enroll", "g", "people")
    run("remove-recordings", "g", "Ada", file)
    assert run("list", "g") == [["Ada", "1"], ["Bo", "1"]]


def test_the_same_audio_under_a_second_name_is_enrolled_with_a_warning(tmp_path, caplog):
    gallery = Gallery(tmp_path, JFA)
    gallery.enroll("Bo", BO)
    assert gallery.enroll("Ada", ADA, BO).added == 2
    assert caplog.text.count("same audio") == caplog.text.count("'Bo' and 'Ada' are enrolled with the same") == 1


def test_a_file_that_was_enrolled_with_two_contents_needs_an_id(run):
    for file in ADA, TEST:
        run("enroll", "g", "Cy", shutil.copyfile(file, "latest.flac"))
    assert "has 2 recordings from" in run("remove-recordings", "g", "Cy", "latest.flac", code=255)


def test_renaming_keeps_the_scores_and_merging_equals_enrolling_together(run):
    before = scores("g")
    run("rename", "g", "Ada", "A. L.")
    assert scores("g") == {"A. L.": before["Ada"], "Bo": before["Bo"]}
    for new, message in ("Bo", "--merge"), ("unknown", "cannot name"):
        assert message in run("rename", "g", "A. L.", new, code=255)
    assert "no gallery" in run("rename", "nowhere", "Ada", "Cy", code=255)
    run("enroll", "g", "A. L.", BO)
    run("rename", "--merge", "g", "A. L.", "Bo")
    run("enroll", "--model", JFA, "both", "Bo", ADA, BO)
    assert scores("g") == scores("both")


def test_a_version_1_gallery_can_be_listed_renamed_and_thinned(tmp_path):
    folder = shutil.copytree(FIXTURES / "galleries/jfa", tmp_path / "g")
    gallery, before = Gallery(folder), scores(folder)
    ada, bo = gallery.recordings()
    assert (ada.name, ada.source) == ("Ada", "")
    with pytest.raises(InputError, match="no recordings from"):
        gallery.remove_recordings("Ada", "")
    gallery.rename("Ada", "Cy")
    assert gallery.remove_recordings("Bo", bo.id) == 0
    assert scores(folder) == pytest.approx({"Cy": before["Ada"]}, abs=2e-3)


def test_a_mislabelled_recording_is_doubted_and_the_others_are_not(corpus, caplog):
    gallery = Gallery(model=Model())
    assert not any(each.sounds_like for each in gallery.enroll_folder(corpus / "enroll").doubts)
    assert gallery.enroll("speaker01", corpus / "test/speaker01/session3/1.wav").doubts == ()
    wrong = corpus / "test/speaker02/session3/1.wav"
    (doubt,) = gallery.enroll("speaker01", wrong).doubts
    assert (doubt.recording.source, doubt.sounds_like) == (str(wrong.resolve()), "speaker02")
    assert doubt.recording.id in caplog.text


def test_a_recording_that_is_like_nobody_is_doubted_alone(rng):
    model = Model(FIXTURES / "models/cosine")
    centre = model.scorer.backend.model.projection.mean
    voice = model.extractor.embed(load_audio(ADA, model.sample_rate)) - centre
    arrays = {str(take): (centre + voice * rng.normal(1, 0.02, voice.shape), []) for take in range(6)}
    arrays["opposite"] = centre - voice, []
    recordings = [Recording("Ada", key, "") for key in arrays]
    speakers, own = enrolled(model.scorer, {"Ada": arrays.values()}), [array for array, _ in arrays.values()]
    found = doubts(model.scorer, speakers, lambda _: own, lambda _: arrays, recordings)
    assert list(found) == [Doubt(recordings[-1], None)]
