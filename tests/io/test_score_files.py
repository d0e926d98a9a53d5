import json
from pathlib import Path

import numpy as np
import pytest

from irosis_bin.cli import compute_metrics, copy_scores, fuse_scores, make_decisions, train_fusion
from irosis_bin.errors import InputError
from irosis_bin.io.scores import read_decisions, read_scores, read_trials, write_scores
from irosis_bin.scoring.scores import Scores

SCORES = "b v 3\na u 2\nb u -1\na v 2.5\na w 0\nb w 0\n"
TRIALS = "a u target\nb u nontarget\na v nontarget\nb v target\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"scores": SCORES, "trials": TRIALS, "utt2spk": "u a\nv b\nw c\n"}.items():
        Path(name).write_text(text)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["copy", "copy.npz"])
def test_round_trip_keeps_every_bit(rng, dtype, name):
    values = (rng.normal(size=(3, 6000)) * 10.0 ** rng.integers(-20, 20, 6000)).astype(dtype)
    scores = Scores(("%s", "Ann%20Lee", "Zoë"), tuple(f"%d{i:04}" for i in range(6000)), values)
    write_scores(name, scores)
    again = read_scores(name)
    assert (again.speakers, again.utterances, again.pairs) == (scores.speakers, scores.utterances, None)
    assert (again.values.astype(dtype) == values).all()


def test_a_sparse_list_stays_sparse_and_in_order():
    Path("sparse").write_text(text := "b v 3.5\na u 2.25\n")
    assert copy_scores.main(["sparse", "sparse.npz"]) == copy_scores.main(["sparse.npz", "again"]) == 0
    assert read_scores("sparse.npz").pairs.tolist() == [[1, 0], [1, 0]]
    assert Path("again").read_text() == text


def test_untidy_trials():
    Path("trials").write_bytes("\ufeffa\tu\tTarget\r\n\r\n b  u NONTARGET \r\na v".encode())
    trials = read_trials("trials")
    assert (trials.speakers, trials.values.tolist()) == (("a", "b"), [1, 0, -1])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("scores", SCORES + "\na u 1\n", "scores:8: 'a u' is already on line 2 (1 of 7"),
        ("scores", "a u nan\n", "scores:1: found 'a u nan'"),
        ("scores", "a u 1,5\n", "scores:1"),
        ("scores", "a u\n", "scores:1"),
        ("scores", "\n", "scores is empty"),
        ("scores", "a u 1\nb v 2\n", "2 of 4 trials have no score"),
        ("trials", TRIALS + "a u nontarget\n", "trials:5: 'a u' is already on line 1"),
        ("trials", TRIALS + "c u nontarget\nc x target\n", "2 of 6 trials have no score (1 speakers and 1 utterances"),
        ("trials", "a u target\nb v target\n", "2 target and 0 nontarget"),
        ("trials", TRIALS + "a w\n", "1 of 5 trials have no label"),
        ("trials", "a u yes\n", "trials:1"),
        ("utt2spk", "u a\nv b\n", "1 of 3 utterances have no speaker label, the first being 'w'"),
        ("utt2spk", "u a\nv b\nw a\nx a\n", "1 of 4 utterances have no score"),
    ],
)
def test_faults_are_named(capsys, name, text, message):
    Path(name).write_text(text)
    truth = ["--utt2spk", "scores", "utt2spk"] if name == "utt2spk" else ["scores", "trials"]
    assert compute_metrics.main(["--output=out", *truth]) != 0
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("values", "pairs"), [([[np.nan]], None), ([[1.0, 2.0]], None), ([1.0], [[0], [1]]), ([1.0, 2.0], [[0, 0], [0, 0]])]
)
def test_unsound_binary_scores(values, pairs):
    write_scores("bad.npz", Scores(("a",), ("u",), np.array(values), pairs and np.array(pairs)))
    with pytest.raises(InputError, match="not finite"):
        read_scores("bad.npz")


def test_decide_and_measure(capsys):
    Path("skipped").write_text("w no  speech\n")
    Path("threshold").write_text("-1\n")
    assert make_decisions.main(["--threshold-file=threshold", "--skipped=skipped", "scores", "decisions"]) == 0
    assert Path("decisions").read_text() == "u a 2\nv b 3\nw unknown 0 no_speech\n"
    assert read_decisions("decisions")[2] == ("w", None, 0, "no speech")
    assert make_decisions.main(["--threshold=2.5", "scores", "decisions"]) == 0
    assert compute_metrics.main(["--utt2spk=true", "--decisions=decisions", "scores", "utt2spk"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["eer"], found["decision_miss"], found["decision_false_alarm"]) == (25, 50, 0)
    Path("threshold").write_text("nan\n")
    assert make_decisions.main(["--threshold-file=threshold", "scores", "decisions"]) == 255


def test_calibrate_and_fuse():
    Path("skipped").write_text("w no speech\n")
    assert train_fusion.main(["trials", "fusion", "scores"]) == 0
    assert fuse_scores.main(["--skipped=skipped", "fusion", "fused", "scores"]) == 0
    raw, fused = read_scores("scores").values, read_scores("fused").values
    assert np.corrcoef(raw[:, :2].ravel(), fused[:, :2].ravel())[0, 1] == pytest.approx(1)
    assert fused[1, 0] < 0 < fused[1, 1]
    assert not fused[:, 2].any()
    Path("other").write_text("a u 1\nb u 0\na v 0\nb v 1\na w 0\nb w 0\n")
    assert train_fusion.main(["--method=grid", "trials", "fusion", "scores", "other"]) == 0
    assert fuse_scores.main(["fusion", "fused", "scores", "other"]) == 0
    assert read_scores("fused").values[0, 0] > read_scores("fused").values[0, 1]
