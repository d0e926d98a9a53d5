"""egs/custom/run.sh on a few synthetic voices. A run takes seconds, so each test asks several things of one."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from irosis_bin.api import Gallery
from irosis_bin.cli import make_report, make_results, synthesize_voices
from irosis_bin.io.ids import display_name
from irosis_bin.io.tables import read_table
from irosis_bin.system.manifest import read_manifest
from irosis_bin.system.scorer import Scorer

RECIPE = Path(__file__).parents[2] / "egs/custom/run.sh"
AWKWARD = "a b$x;'q\"|<b>é,*"
TWICE = "--iterations=2"
SMALL = "--features", "PRE_MFCC20_CMN", "--gaussians", "8", "--ubm-opts", TWICE, "--v-opts", TWICE, "--u-opts", TWICE
FOLDERS = "--train", "train", "--enroll", "enroll"
DONE_ONCE = {"train_frontend", "compute_feats", "train_ubm", "compute_stats"}
SCORING = ["compute_scores", "normalize_scores"]


def recipe(folder, *words, succeeds=True):
    """What the run says on the terminal. Unless told otherwise, it leaves out the report."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        [RECIPE, "--nj", "1", "--stop-stage", "8", *words],
        cwd=folder,
        env=os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode == 0) == succeeds, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr


def made(messages):
    return re.findall(r"^  (\w+): making ", messages, re.MULTILINE)


def rows(exp, file, test="test"):
    return [line.split() for line in (exp / "results" / test / file).read_text().splitlines()]


def scores(exp, test="test"):
    return {(speaker, utterance): float(score) for speaker, utterance, score in rows(exp, "scores", test)}


def eer(exp, test="test"):
    return json.loads((exp / "results" / test / "metrics.json").read_text())["eer"]


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    sizes = "--background=32 --enrolled=5 --strangers=2 --sessions=3 --enroll-sessions=2 --test-sessions=3"
    assert synthesize_voices.main([*sizes.split(), "--recordings=1", "--seconds=4", folder]) == 0
    return folder


@pytest.fixture(scope="module")
def base(voices):
    """A finished JFA experiment, whose features, UBM and statistics other experiments may share."""
    recipe(voices, *FOLDERS, *SMALL, "--system", "jfa", "--exp", "base", "--stop-stage", "9", "test")
    return voices / "base"


@pytest.fixture
def own(voices, tmp_path):
    """A copy of the speech that a test may change."""
    for part in "train", "enroll", "test":
        shutil.copytree(voices / part, tmp_path / part)
    return tmp_path


def test_a_run_gives_every_result_and_a_rerun_does_nothing(voices, base):
    assert eer(base) < 30
    assert (len(scores(base)), len(rows(base, "decisions"))) == (5 * 21, 21)
    results, reported = files(base / "results") | files(base / "model"), (base / "report.html").stat().st_mtime_ns
    messages = recipe(voices, *FOLDERS, *SMALL, "--system", "jfa", "--exp", "base", "--stop-stage", "9", "test")
    assert all(line.startswith("Stage") or line.endswith("up to date") for line in messages.splitlines())
    assert reported == (base / "report.html").stat().st_mtime_ns
    assert results == files(base / "results") | files(base / "model")


@pytest.mark.parametrize("norm", ["as", "t"])
def test_the_pseudo_impostors_are_scored_again_only_under_another_norm(base, tmp_path, monkeypatch, norm):
    def decisions(speakers):
        assert make_results.main([f"--norm={norm}", base / "model", speakers, base / "raw/test", tmp_path / "out"]) == 0
        return [(tmp_path / "out" / name).read_text() for name in ("threshold", "decisions")]

    bare = shutil.copytree(base / "speakers", tmp_path / "bare", ignore=shutil.ignore_patterns("pseudo_means.npz"))
    expected, calls, score = decisions(bare), [], Scorer.pseudo_scores
    monkeypatch.setattr(Scorer, "pseudo_scores", lambda *words: calls.append(words) or score(*words))
    assert decisions(base / "speakers") == expected
    assert len(calls) == (norm != "as")


@pytest.mark.parametrize("system", ["svm", "isv", "ivector", "pairwise"])
def test_other_systems_share_the_work_beat_chance_and_pack_a_whole_model(voices, base, tmp_path, system):
    steps = made(recipe(voices, *FOLDERS, *SMALL, "--system", system, "--work", base, "--exp", tmp_path, "test"))
    on_vectors = system in ("ivector", "pairwise")  # These have their own UBMs, and so their own statistics.
    assert DONE_ONCE & set(steps) <= ({"train_ubm", "compute_stats"} if on_vectors else set())
    assert eer(tmp_path) < 35
    gallery, take = Gallery(model=tmp_path / "model"), voices / "test/speaker01/session3/1.wav"
    gallery.enroll("new", take)
    assert np.isfinite(gallery.identify(take).score)


def test_a_change_redoes_exactly_what_depends_on_it(own):
    def again(*words, **settings):
        return recipe(own, *FOLDERS, *SMALL, "--system", "gmm", "--exp", "exp", *words, "test", **settings)

    speech = files(own)
    again()
    assert eer(own / "exp") < 30
    assert speech == files(own / "train") | files(own / "enroll") | files(own / "test")
    before = scores(own / "exp")

    replaced = "speaker01/session3/1"
    shutil.copyfile(own / "test/stranger01/session3/1.wav", own / f"test/{replaced}.wav")
    assert re.search(r"stale: .*start from --stage [01]$", again("--stage", "7", succeeds=False))
    assert scores(own / "exp") == before
    assert made(again()) == ["find_overlap", "compute_feats", "compute_stats", *SCORING]
    after = scores(own / "exp")
    assert {pair[1] for pair in before if abs(before[pair] - after[pair]) > 1e-4} == {replaced}

    assert "start from --stage 2" in again("--stage", "3", "--gaussians", "4", succeeds=False)
    messages = again("--stage", "8", "--false-alarm", "0.2")
    assert made(messages) == SCORING[1:]
    assert "false-alarm changed" in messages

    shutil.rmtree(own / "enroll/speaker05")
    redone = ["find_overlap", "compute_feats", "compute_stats", "extract_pseudo_impostors", "enroll_speakers"]
    assert made(again("--stop-stage", "6")) == redone
    redone = ["train_matrix", "train_backend", "make_cohort", "pack_model"]
    assert made(again("--system", "isv", "--stop-stage", "5")) == redone


def test_a_moved_experiment_keeps_its_work_its_first_system_and_no_stale_result(own, capsys):
    def again(exp, *words):
        return recipe(own, *FOLDERS, *SMALL, "--system", "gmm", "--exp", exp, *words, "test")

    shutil.copytree(own / "test", own / "other")
    again("first", "other")
    shutil.copytree(own / "first", own / "a copy", copy_function=shutil.copy)  # With new times, as cp -r gives.
    shutil.rmtree(own / "first")
    assert not made(again("a copy", "other"))
    exp = (own / "a copy").rename(own / "exp")

    shutil.rmtree(own / "enroll/speaker05")
    messages = again("exp")
    assert made(messages) == [
        "find_overlap",
        "compute_feats",
        "compute_stats",
        "extract_pseudo_impostors",
        "enroll_speakers",
        *SCORING,
    ]
    assert "exp/results/other is out of date" in messages
    (exp / "outdated/other").rename(exp / "results/other")  # As after a run that was killed before its end.
    assert make_report.main([exp, own / "page.html", "other"]) == 255
    assert make_report.main([exp, own / "page.html"]) == 0
    assert re.search(r"error: .*other is out of date.*\n.*leaving out .*other", capsys.readouterr().err)

    first = scores(exp)
    assert "kept in exp/systems/gmm" in again("exp", "--system", "svm")
    assert scores(exp / "systems/gmm") == first != scores(exp)
    assert not (exp / "systems/gmm/results/other").exists()
    assert [read_manifest(path / "model").system for path in (exp / "systems/gmm", exp)] == ["gmm", "svm"]


def test_a_kaldi_front_end_the_speech_detector_and_a_background_with_absent_files(base, own):
    shutil.copytree(base / "data/train", own / "listed")
    lines = [line.split() for line in (own / "listed/wav.scp").read_text().splitlines()]
    lines[0][1], lines[1][1] = "gone.wav", "cat gone.wav |"
    take, time = own / "enroll/speaker01/session1/1.wav", np.arange(32000) / 8000
    speech, ring = soundfile.read(take)[0], (np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)) / 8
    soundfile.write(take, np.concatenate([ring, speech]), 8000)
    (own / "listed/wav.scp").write_text("".join(f"{key} {source}\n" for key, source in lines))
    (own / "mfcc.conf").write_text(
        "--sample-frequency=8000\n--num-ceps=9 # few\n--frame-shift=20\n--snip-edges=false\n"
    )
    options = (
        "--train",
        "listed",
        "--enroll",
        "enroll",
        "--exp",
        "exp",
        "--mfcc-config",
        "mfcc.conf",
        "--stop-stage",
        "1",
    )
    assert "2 of 96 recordings are unusable" in recipe(own, *options, "test")
    table, key = f"scp:{own}/exp/KALDI_DD_CMN/feats/enroll/feats.scp", "speaker01/session1/1"
    with_ring = dict(read_table(table))[key]
    recipe(own, *options, "--speech-detector", "true", "test")
    without = dict(read_table(table))[key]
    assert without.shape[1] == 27 and len(without) <= 50 * len(speech) / 8000 + 20 < len(with_ring)
    assert "are unusable, over 1%" in recipe(own, *options, "--max-skipped", "1", "test", succeeds=False)


def test_jobs_list_order_and_awkward_paths_do_not_change_scores(voices, base, tmp_path):
    folder = tmp_path / AWKWARD
    for part in "train", "enroll", "test":
        (folder / part).mkdir(parents=True)
        for name in "wav.scp", "utt2spk", "utt2sess":
            lines = (base / "data" / ("test/test" if part == "test" else part) / name).read_text().splitlines()
            (folder / part / name).write_text("\r\n".join(reversed(lines)))
    places = "--train", folder / "train", "--enroll", folder / "enroll", "--exp", folder / "exp", folder / "test"
    recipe(tmp_path, *SMALL, "--system", "jfa", "--nj", "2", "--em-jobs", "2", *places)
    assert scores(folder / "exp") == pytest.approx(scores(base), abs=2e-3)


def test_a_moved_model_scores_alike_without_labels_or_the_other_recordings(base, own):
    shutil.copytree(base / "model", own / "moved")
    (own / "enroll/speaker01").rename(own / "enroll" / AWKWARD)
    flat = own / AWKWARD
    flat.mkdir()
    shutil.copyfile(own / "test/speaker01/session3/1.wav", flat / f"{AWKWARD}.WAV")
    soundfile.write(flat / "silent.wav", np.zeros(16000), 8000)
    (flat / "text.wav").write_text("no audio")
    messages = recipe(own, "--model", "moved", "--enroll", "enroll", "--exp", "exp", "--stop-stage", "9", AWKWARD)
    assert "2 of 3 recordings are unusable" in messages
    found = {
        (display_name(who), display_name(what)): value for (who, what), value in scores(own / "exp", AWKWARD).items()
    }
    expected = {who: value for (who, what), value in scores(base).items() if what == "speaker01/session3/1"}
    expected[AWKWARD] = expected.pop("speaker01")
    assert {who: found[who, AWKWARD] for who in expected} == pytest.approx(expected, abs=1e-4)
    assert {found[who, what] for who in expected for what in ("silent", "text")} == {0}
    assert [(row[:3], len(row)) for row in rows(own / "exp", "decisions", AWKWARD)[1:]] == [
        ([name, "unknown", "0"], 4) for name in ("silent", "text")
    ]
    assert rows(own / "exp", "threshold", AWKWARD) == rows(base, "threshold")
    assert not (own / "exp/results" / AWKWARD / "metrics.json").exists()
    assert "<b>é" not in (own / "exp/report.html").read_text()


def test_one_enrolled_speaker_and_segments(base, own):
    shutil.copytree(own / "enroll/speaker02", own / "one/speaker02")
    keys = [f"{who}/session{day}/1" for who in ("speaker02", "stranger01") for day in (3, 4)]
    takes = [soundfile.read(own / f"test/{key}.wav", dtype="int16")[0] for key in keys]
    soundfile.write(own / "long.wav", np.concatenate(takes), 8000)
    times = np.cumsum([0, *map(len, takes)]) / 8000
    (own / "cut").mkdir()
    (own / "cut/wav.scp").write_text("long long.wav\n")
    (own / "cut/segments").write_text("".join(f"{key} long {times[i]} {times[i + 1]}\n" for i, key in enumerate(keys)))
    (own / "cut/utt2spk").write_text("".join(f"{key} {key.partition('/')[0]}\n" for key in keys))
    recipe(own, "--model", base / "model", "--enroll", "one", "--exp", "exp", "cut")
    expected = {("speaker02", key): scores(base)["speaker02", key] for key in keys}
    assert scores(own / "exp", "cut") == pytest.approx(expected, abs=1e-4)
    assert float(rows(own / "exp", "threshold", "cut")[0][0]) < float(rows(base, "threshold")[0][0])
    assert len(rows(own / "exp", "decisions", "cut")) == 4


def test_trials_and_a_cohort_of_the_users_own(voices, base, tmp_path):
    trials = [pair for pair in list(scores(base))[::-2] if pair[1] != "speaker03/session4/1"]
    labels = ["target" if utterance.startswith(speaker) else "nontarget" for speaker, utterance in trials]
    (tmp_path / "trials").write_text(
        "".join(f"{a} {b} {label}\n" for (a, b), label in zip(trials, labels, strict=True))
    )
    sizes = "--seed=1", "--background=6", "--enrolled=0", "--strangers=0", "--recordings=1"
    assert synthesize_voices.main([*sizes, tmp_path / "others"]) == 0
    shutil.copytree(voices / "enroll/speaker02", tmp_path / "others/train/alias")
    given = "--trials", tmp_path / "trials", "--cohort", tmp_path / "others/train"
    recipe(voices, *FOLDERS, *SMALL, "--system", "jfa", *given, "--work", base, "--exp", tmp_path / "exp", "test")
    assert list(scores(tmp_path / "exp")) == trials
    assert rows(tmp_path / "exp", "decisions")[20:] == [["speaker03/session4/1", "unknown", "0", "no_trials"]]
    assert len(set((tmp_path / "exp/model/cohort/utt2spk").read_text().split()[1::2])) == 7
    assert (tmp_path / "exp/speakers/overlap").read_text() == "alias speaker02\n"
    assert eer(tmp_path / "exp") < 35


def test_the_background_may_be_the_enrolled_people_and_lose_a_recording(own):
    for speaker in sorted((own / "train").iterdir())[:4]:
        speaker.rename(own / "enroll" / speaker.name)
    (own / "enroll/speaker01/session1/empty.wav").touch()
    messages = recipe(own, *SMALL, "--system", "svm", "--train", "enroll", "--enroll", "enroll", "--exp", "exp", "test")
    assert "warning: background speaker background01 is also background01" in messages
    assert "1 of 23 recordings are unusable" in messages
    assert eer(own / "exp") < 35


def test_a_failed_job_gives_its_reason_on_the_terminal(own):
    words = "--train", "enroll", "--enroll", "enroll", "--exp", "exp", "--gaussians", "4096", "test"
    assert "4096 Gaussians need at least" in recipe(own, "--system", "gmm", *words, succeeds=False)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--exp exp test other/test", "two test directories are named test"),
        ("--exp test/exp test", "never written to"),
        ("--exp exp --norm q test", "--norm must be one of"),
        ("--exp exp --false-alarm 5 test", "5% is 0.05"),
        ("--exp exp --system gmm --kernel kl test", "--kernel does not apply"),
        ("--exp exp --model other test", "leave out --train"),
        ("--exp exp --system default --mfcc-config x test", "leave out --mfcc-config"),
        ("--exp exp --speech-detector false test", "always uses the speech detector"),
        ("--exp exp --trials nothing test", "no trial list"),
        ("--exp exp test", "neither a wav.scp nor audio"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, words, reason):
    for name in "train", "enroll", "test", "other/test":
        (tmp_path / name).mkdir(parents=True)
    messages = recipe(tmp_path, *FOLDERS, *words.split(), succeeds=False)
    assert reason in messages
    assert not made(messages)
