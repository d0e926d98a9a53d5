import os

import numpy as np
import pytest
from recipes.miniatures import (
    SMALL,
    columns,
    read_csv,
    run_local,
    run_recipe,
    speech,
    write_lines,
    write_nist,
    write_tree,
)

from irosis_bin.io.recordings import Recordings


def prepare(folder, **settings):
    options = "--condition=6", "--index=trials.ndx", "--key=key.csv"
    return run_local("prepare_nist", folder, *options, "data", "models.trn", "out", **settings)


def test_map_and_jfa_on_nist_files_with_separate_lists(tmp_path):
    write_tree(tmp_path / "train", range(12), range(2))
    options = write_nist(tmp_path / "nist", 2008)
    for name, people in {"v": range(8), "d": range(8, 12), "negative": range(6)}.items():
        lines = (f"p{person}/s{session}/1" for person in people for session in range(2))
        options += [f"--{name}-list", write_lines(tmp_path / name, lines)]
    grid = "--systems", "map jfa_vdu", "--scorings", "intx svm"
    done = run_recipe("sre08", tmp_path, *SMALL, *options, *grid, "--train", "train", "--exp", "exp")
    rows = [row for row in read_csv(tmp_path / "exp/table.csv") if row["eer sre08"]]
    assert [(row["system"], row["scoring"], row["eer sre08 published"]) for row in rows] == [
        ("map", "svm", "9.77"),
        ("jfa_vdu", "intx", "15.34"),
        ("jfa_vdu", "svm", "11.78"),
    ]
    assert "substitute" in done.stdout
    assert {model for model, *_ in columns(tmp_path / "exp/nist/trials")} == {"100", "102"}
    assert "of 4 speakers" in (tmp_path / "exp/jfa_vdu/d/log/train.1.log").read_text()


def test_each_side_is_its_own_channel(tmp_path):
    write_nist(tmp_path, 2008)
    prepare(tmp_path)
    assert ["101", "t100_B", "target"] in (trials := columns(tmp_path / "out/trials")) and len(trials) == 12
    sides = dict(Recordings.listed(f"scp:{tmp_path}/out/test/wav.scp", tmp_path / "out/test/segments").read(8000))
    for key, person in (("t100_A", 100), ("t100_B", 101)):
        assert np.corrcoef(sides[key], speech(person, 1))[0, 1] > 0.99


@pytest.mark.parametrize("tool", ["sph2pipe", "ffmpeg", None])
def test_shorten_goes_through_whichever_decoder_there_is(tmp_path, tool):
    write_nist(tmp_path, 2008)
    header = b"NIST_1A\n   1024\nsample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
    (tmp_path / "data/phonecall/t100.sph").write_bytes(header.ljust(2048))
    os.chmod(write_lines(tmp_path / "bin" / (tool or "other"), ["#!/bin/sh"]), 0o755)
    done = prepare(tmp_path, PATH=str(tmp_path / "bin"), status=0 if tool else 255)
    if tool:
        assert columns(tmp_path / "out/test/wav.scp")[0][:2] == ["t100", tool]
    else:
        assert "put sph2pipe or ffmpeg on PATH" in done.stderr


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("key.csv", "100,t102,a", "100,t999,a", "key.csv:3: trial 100 t999_A is not in"),
        ("key.csv", "100,t102,a,nontarget", "100,t102,a,impostor", "key.csv:3"),
        ("models.trn", "101 e100.sph:B\n", "", "model 101 is not in"),
        ("models.trn", "e100.sph:B", "e100.sph", "models.trn:2"),
        ("models.trn", "e100.sph:B", "gone.sph:B", "gone.sph"),
    ],
)
def test_files_that_disagree_are_refused(tmp_path, name, old, new, message):
    write_nist(tmp_path, 2008)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    assert message in prepare(tmp_path, status=255).stderr
