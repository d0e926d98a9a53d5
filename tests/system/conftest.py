import os
import subprocess

import numpy as np
import pytest
import soundfile

from irosis_bin.cli import irosis, synthesize_voices
from irosis_bin.runner.recipes import programs_folder, shell_root


@pytest.fixture
def run(capsys):
    """Runs the irosis command, and gives the cells of each line printed, and the messages."""

    def run(*words, code=0):
        assert irosis.main(words) == code
        printed = capsys.readouterr()
        return [line.split("\t") for line in printed.out.splitlines()], printed.err

    return run


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Synthetic voices. The test set also has a silent file and one that is no audio."""

    folder = tmp_path_factory.mktemp("corpus")
    sizes = "--background=14 --enrolled=4 --strangers=2 --sessions=3 --enroll-sessions=2 --test-sessions=2"
    assert synthesize_voices.main([*sizes.split(), "--recordings=1", "--seconds=3", folder]) == 0
    soundfile.write(folder / "test/stranger01/silent.wav", np.zeros(16000), 8000)
    (folder / "test/stranger01/text.wav").write_text("no audio")
    return folder


@pytest.fixture(scope="session")
def experiment(corpus):
    """Runs the custom recipe on the corpus, by default without the report, and gives the experiment's folder."""

    def run(exp, *words, tests=("test",)):
        fixed = "--nj", "1", "--stop-stage", "8", "--enroll", "enroll", "--exp", exp
        result = subprocess.run(
            [shell_root() / "egs/custom/run.sh", *fixed, *words, *tests],
            cwd=corpus,
            env=os.environ | {"PATH": f"{programs_folder()}{os.pathsep}{os.environ['PATH']}", "OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return corpus / exp

    return run


@pytest.fixture(scope="session")
def default_exp(experiment):
    return experiment("default", "--train", "train", "--examples", "150")
