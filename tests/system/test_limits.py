"""Sizes past a limit are refused in one line, by a process that may take little memory."""

import os
import resource
import subprocess
import sys

import numpy as np
import pytest

from irosis_bin.io.modelfile import save_model
from irosis_bin.io.tables import TableWriter
from irosis_bin.models.gmm import DiagonalGmm
from irosis_bin.runner.recipes import programs_folder, shell_root

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce a cap on memory")
CAP = 1 << 30


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, ones = tmp_path_factory.mktemp("limits"), np.ones((2048, 2), np.float32)
    save_model(folder / "ubm.npz", DiagonalGmm(ones[:, 0] / len(ones), ones, ones))
    with TableWriter(f"ark:{folder}/stats.ark") as writer:
        writer.write("a", np.ones((len(ones), 3), np.float32))
    return folder


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("irosis-train-ubm --gaussians=16385 a b", "past the limit of 16384"),
        ("irosis-train-ubm --frames-per-gaussian=99999999999999999999 a b", "past the limit"),
        ("irosis-train-u --rank=2001 a b c d", "past the limit of 2000"),
        ("irosis-train-svm --negatives=99999 a b c d", "past the limit of 20000"),
        ("irosis-make-cohort --impostors=99999 a b c d", "past the limit of 20000"),
        ("irosis-compute-vad --margin=99999 a b", "past the limit of 6000"),
        ("irosis-train-extractor --dim=2000 ubm.npz ark:stats.ark out", "15.3 GiB of Gram matrices"),
        ("irosis-train-extractor --dim=1000 ubm.npz ark:stats.ark out", "out of memory (Unable to allocate 3.82 GiB"),
        ("irosis-copy-scores /dev/zero -", "not UTF-8"),
        ("tr '\\0' a </dev/zero 2>/dev/null | irosis-copy-scores - -", "-:1: the line is past the limit"),
        ('"$0" --train=. --enroll=. --exp=out --gaussians=99999 .', "past the limit of 16384"),
        ('"$0" --train=. --enroll=. --exp=out --ivector-dim=99999 .', "past the limit of 2000"),
        ('"$0" --train=. --enroll=. --exp=out --examples=999999999 .', "past the limit of 300000"),
    ],
)
def test_it_is_refused_in_one_line_and_writes_nothing(folder, command, reason):
    path = f"{programs_folder()}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-c", command, shell_root() / "egs/custom/run.sh"],
        cwd=folder,
        env=os.environ | {"PATH": path, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        capture_output=True,
        text=True,
    )
    assert result.returncode
    assert reason in result.stderr.splitlines()[-1]
    assert result.stderr.count("error:") == 1
    assert not (folder / "out").exists()
