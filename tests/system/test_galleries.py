"""The irosis command and the Python API: the recipe's answers, awkward input, and faults."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
import soundfile
from fixtures.make import without_detector

from irosis_bin.api import Gallery, InputError, Model

AWKWARD = "a b\tc%20$;'\"|<b>é"
SMALL = "--features PRE_MFCC20_CMN --gaussians 8 --ubm-opts --iterations=2 --train train --work shared"


@pytest.fixture(scope="module")
def model(default_exp):
    return Model(default_exp / "model")


@pytest.fixture(scope="module")
def enrolled(corpus, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gallery")
    Gallery(folder, model).enroll_folder(corpus / "enroll")
    return folder


@pytest.fixture
def gallery(enrolled, tmp_path):
    return shutil.copytree(enrolled, tmp_path / "gallery")


@pytest.fixture
def take(corpus):
    return lambda who, session=3: corpus / ("enroll" if session < 3 else "test") / who / f"session{session}/1.wav"


def tree(folder, speakers):
    for name, files in speakers.items():
        (folder / name).mkdir(parents=True)
        for number, file in enumerate(files):
            shutil.copyfile(file, folder / name / f"{number}.wav")
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_as_the_recipe(run, corpus, exp, gallery):
    def rows(name):
        return [line.split() for line in (exp / "results/test" / name).read_text().splitlines()]

    files = [corpus / f"test/{row[0]}.wav" for row in rows("decisions")]
    lines, _ = run("identify", gallery, *files)
    assert [line[:2] for line in lines] == [
        [str(file), row[1]] for file, row in zip(files, rows("decisions"), strict=True)
    ]
    assert [float(line[2]) for line in lines] == pytest.approx([float(row[2]) for row in rows("decisions")], abs=5e-4)
    reasons = "no speech", "not audio in a known format, or damaged"
    assert [line[2:] for line in lines if len(line) > 3] == [["0", reason] for reason in reasons]
    pairs = {corpus / f"test/{what}.wav": float(score) for who, what, score in rows("scores") if who == "speaker02"}
    lines, _ = run("verify", "--json", gallery, "speaker02", *pairs)
    claims = [json.loads(line[0]) for line in lines]
    assert [claim["score"] for claim in claims] == pytest.approx(list(pairs.values()), abs=5e-4)
    assert all(each["accepted"] == (each["score"] >= each["threshold"] and not each["reason"]) for each in claims)
    # A recording without speech gets the threshold itself, without any penalty for the channel.
    silent = next(file for file, row in zip(files, rows("decisions"), strict=True) if row[3:] == ["no_speech"])
    threshold, claimed = (
        Gallery(gallery).identify(silent).threshold,
        Gallery(gallery).verify("speaker02", silent).threshold,
    )
    assert claimed <= threshold == pytest.approx(float(rows("threshold")[0][0]), abs=5e-4)
    assert claimed < threshold or (exp / "cohort/optimism").read_text()  # Its estimate is rough.


def test_the_default_system_answers_as_the_recipe(run, corpus, default_exp, enrolled):
    assert_as_the_recipe(run, corpus, default_exp, enrolled)


@pytest.mark.parametrize("system", ["gmm --scoring frames --norm zt", "svm", "ivector"])
@without_detector()  # Their recipes use the energy VAD alone.
def test_other_systems_answer_as_the_recipe(run, corpus, experiment, enrolled, tmp_path, system):
    exp = experiment(tmp_path / "exp", *SMALL.split(), "--system", *system.split())
    run("enroll", "--model", exp / "model", tmp_path / "gallery", corpus / "enroll")
    assert (
        "the gallery's own model" in run("enroll", "--model", exp / "model", enrolled, corpus / "enroll", code=255)[1]
    )
    for path in contents(exp / "model"):
        path.unlink()
    assert_as_the_recipe(run, corpus, exp, tmp_path / "gallery")


def test_adding_in_steps_or_twice_from_arrays_gives_the_same_gallery(model, enrolled, take):
    memory = Gallery(model=model)
    for session in 2, 1:
        for number in 4, 3, 2, 1:
            done = memory.enroll(f"speaker0{number}", soundfile.read(take(f"speaker0{number}", session)))
            assert (done.added, done.repeated) == (1, 0)
        memory.identify(take("speaker01"))
    again = memory.enroll("speaker01", take("speaker01", 1), soundfile.read(take("speaker01", 1)), (np.zeros(9), 8000))
    assert (again.added, again.repeated, again.skipped) == (0, 2, {"recording 3": "too short"})
    assert memory.speakers() == Gallery(enrolled).speakers() == {f"speaker0{n}": 2 for n in (1, 2, 3, 4)}
    found, expected = memory.identify(soundfile.read(take("speaker01"))), Gallery(enrolled).identify(take("speaker01"))
    assert (found.name, found.threshold) == (expected.name, pytest.approx(expected.threshold, abs=1e-4))
    assert dict(found.runners_up) == pytest.approx(dict(expected.runners_up), abs=1e-4)
    assert memory.verify("speaker01", take("speaker01", 1)).accepted


def test_a_kaldi_directory_with_segments_and_a_repeat(run, gallery, take, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/wav.scp").write_text(f"call {take('stranger01')}\n")
    (tmp_path / "data/segments").write_text("a call 0 2\nb call 0 2\nc call 1 3\nd call 50 51\n")
    (tmp_path / "data/utt2spk").write_text("a new\nb new\nc new\nd new\n")
    lines, messages = run("enroll", "--json", gallery, tmp_path / "data")
    done = json.loads(lines[0][0])
    assert (done["added"], done["repeated"], list(done["skipped"])) == (2, 1, ["d"])
    assert "skipping 'd'" in messages
    assert run("list", gallery)[0][0] == ["new", "2"]


def test_awkward_names_stay_in_their_cells_and_removal_erases_them(run, gallery, take, tmp_path):
    run("enroll", gallery, tree(tmp_path / "more", {AWKWARD: [take("stranger02")]}))
    file, shown = shutil.copyfile(take("stranger02"), tmp_path / "two\nlines |"), AWKWARD.replace("\t", "\\t")
    # Four synthetic voices calibrated this model, so its own thresholds are too cautious to name anybody for certain.
    answers = run("identify", "--threshold=1", gallery, file)[0]
    assert [line[:2] for line in answers] == [[f"{tmp_path}/two\\nlines |", shown]]
    assert run("verify", gallery, AWKWARD, file)[0][0][1] == "yes"
    assert run("list", gallery)[0][0] == [shown, "1"]
    assert json.loads(run("list", "--json", gallery)[0][0][0]) == {"name": AWKWARD, "recordings": 1}
    with closing(sqlite3.connect(gallery / "gallery.sqlite")) as database:
        query = "SELECT model, array FROM speakers JOIN recordings USING (name) WHERE name = ?"
        traces = [
            AWKWARD.encode(),
            *(x for blob in database.execute(query, [AWKWARD]).fetchone() for x in (blob[:32], blob[-64:-32])),
        ]
    watcher = Gallery(gallery)
    assert watcher.identify(file, threshold=1).name == AWKWARD
    assert "has no 'nobody'" in run("remove", gallery, AWKWARD, "nobody", code=255)[1]
    assert traces[0] in b"".join(contents(gallery).values())
    run("remove", gallery, AWKWARD)
    assert not any(trace in data for trace in traces for data in contents(gallery).values())
    assert watcher.identify(file, threshold=1).name != AWKWARD
    run("remove", gallery, *watcher.speakers())
    assert run("list", gallery)[0] == []
    assert "nobody is enrolled" in run("identify", gallery, file, code=255)[1]


def test_noise_gets_no_name_and_an_unreadable_file_loses_no_answer(run, enrolled, take, tmp_path, rng, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    soundfile.write(tmp_path / "noise.wav", rng.normal(0, 0.05, 24000), 8000)
    sides = [soundfile.read(take(who, 1))[0][:20000] for who in ("speaker01", "speaker02")]
    soundfile.write(tmp_path / "call.wav", np.column_stack(sides), 8000)
    files = [tmp_path / "missing.wav", tmp_path / "call.wav", *[tmp_path / "noise.wav"] * 40, take("speaker01", 1)]
    lines, messages = run("identify", "--false-alarm", "0.5", enrolled, *files, code=255)
    assert [line[1:] for line in lines[:-1]] == [["unknown", "0", "no speech"]] * 40
    assert lines[-1][1] == "speaker01"
    assert all(words in messages for words in ("missing.wav", "--channel", "2 of the 43 files"))
    (tmp_path / "conf").write_text("--channel=1\n")
    assert run("identify", enrolled, "--config", tmp_path / "conf", tmp_path / "call.wav")[0][0][1] == "speaker02"
    assert run("verify", "--false-alarm=0.99", enrolled, "speaker01", files[2])[0][0][1:] == ["no", "0", "no speech"]


def test_mistakes_are_refused_and_change_nothing(run, corpus, model, gallery, take, tmp_path):
    before = contents(gallery)
    mute = tree(tmp_path / "mute", {"Ada": [take("stranger01")], "Bob B": [corpus / "test/stranger01/silent.wav"]})
    for target in gallery, tmp_path / "new":
        assert "no usable audio for 'Bob B'" in run("enroll", "--model", model.folder, target, mute, code=255)[1]
    assert "strangers" in run("enroll", gallery, tree(tmp_path / "odd", {"unknown": [take("stranger01")]}), code=255)[1]
    assert "neither a gallery nor an empty folder" in run("enroll", mute, corpus / "enroll", code=255)[1]
    assert "never written to" in run("enroll", mute / "inside", mute, code=255)[1]
    assert "has no 'Ada'" in run("verify", gallery, "Ada", take("speaker01"), code=255)[1]
    assert "no gallery" in run("list", tmp_path / "new", code=255)[1]
    for name in "unknown", "":
        with pytest.raises(InputError, match="cannot name a speaker"):
            Gallery(gallery).enroll(name, take("stranger01"))
    for audio, remedy in (np.zeros(8000), "sample rate"), ((np.zeros(8000, np.int64), 8000), "floats"):
        with pytest.raises(InputError, match=remedy):
            Gallery(gallery).identify(audio)
    assert contents(gallery) == before
    assert not (tmp_path / "new").exists()


def test_a_later_format_and_a_damaged_file_are_refused(run, gallery):
    with closing(sqlite3.connect(gallery / "gallery.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "upgrade IROSIS" in run("list", gallery, code=255)[1]
    (gallery / "gallery.sqlite").write_bytes(b"text" * 2000)
    assert "is damaged" in run("list", gallery, code=255)[1]


# Dies when a function first returns, with a page cache so small that the database file is half rewritten by then.
KILLED = """
import os, sys
from irosis_bin.cli import irosis
from irosis_bin.system.gallery_store import Store

def watch(frame, event, function):
    if event == "return" and frame.f_code is Store._connect.__code__:
        function.execute("PRAGMA cache_size = 1")
    returned = frame.f_code.co_name if event == "return" else event == "c_return" and function.__name__
    if returned == sys.argv[1]:
        os.kill(os.getpid(), 9)

sys.setprofile(watch)
irosis.main(sys.argv[2:])
"""


@pytest.mark.parametrize(("moment", "new"), [("fsync", True), ("remodel", True), ("remodel", False)])
def test_a_killed_enrolment_leaves_the_old_gallery_and_can_be_repeated(
    run, model, gallery, take, tmp_path, moment, new
):
    folder = tmp_path / "new" if new else gallery
    before, speech = Gallery(folder).speakers(), tree(tmp_path / "more", {"Ada": [take("stranger01")]})
    words = "enroll", "--model", model.folder, folder, speech
    killed = subprocess.run([sys.executable, "-c", KILLED, moment, *words], env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert killed.returncode == -signal.SIGKILL
    assert Gallery(folder).speakers() == before
    run(*words)
    assert Gallery(folder).speakers() == before | {"Ada": 1}
    assert Gallery(folder).identify(take("stranger01")).name == "Ada"


def test_a_removal_during_an_enrolment_is_noticed(gallery, take):
    mine, listen = Gallery(gallery), Gallery(gallery).model.extractor.extractor.embed_enrolment

    def enrolment(samples):
        Gallery(gallery).remove("speaker01")
        return listen(samples)

    mine.model.extractor.extractor.embed_enrolment = enrolment
    with pytest.raises(InputError, match="removed"):
        mine.enroll("speaker01", take("speaker01", 1), take("speaker01"))
    assert "speaker01" not in mine.speakers()


@pytest.mark.parametrize("new", [True, False])
def test_a_full_disk_leaves_the_old_gallery(run, model, gallery, take, tmp_path, new):
    folder = tmp_path / "new" if new else gallery
    before, speech = Gallery(folder).speakers(), tree(tmp_path / "more", {"Ada": [take("stranger01")]})
    words, limits = ("enroll", "--model", model.folder, folder, speech), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((gallery / "gallery.sqlite").stat().st_size + 8192, limits[1]))
    try:
        run(*words, code=255)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Gallery(folder).speakers() == before
    run(*words)
    assert Gallery(folder).identify(take("stranger01")).name == "Ada"


def test_enrolments_at_once_all_count(model, take, tmp_path):
    jobs = []
    for session in 3, 4:
        speakers = {"both": [take("stranger01", session)], f"only{session}": [take("stranger02", session)]}
        words = "enroll", "--model", model.folder, tmp_path / "new", tree(tmp_path / str(session), speakers)
        script = "import sys; from irosis_bin.cli.irosis import main; sys.exit(main())"
        jobs.append(subprocess.Popen([sys.executable, "-c", script, *words]))
    assert [job.wait() for job in jobs] == [0, 0]
    in_turn, at_once = Gallery(model=model), Gallery(tmp_path / "new")
    for session in 3, 4:
        in_turn.enroll_folder(tmp_path / str(session))
    assert at_once.speakers() == in_turn.speakers() == {"both": 2, "only3": 1, "only4": 1}
    assert at_once.verify("both", take("speaker01")).score == pytest.approx(
        in_turn.verify("both", take("speaker01")).score, abs=1e-4
    )
