"""A short form of tests/benchmarks/kill_recipe.py, whose rounds check the results of every run that ends well."""

import random
import sys
from types import SimpleNamespace

from benchmarks.kill_recipe import Recipe, disk, kill, rival

from irosis_bin.cli import run_jobs


def test_kills_a_full_disk_and_a_second_run_leave_the_results_as_they_were(tmp_path):
    recipe = Recipe(tmp_path, "jfa", "--nj=1", "--stop-stage=8")
    faults = [kill, disk if sys.platform == "linux" else kill, kill, kill, rival]
    outcomes = recipe.round("exp", faults, random.Random(1))
    assert outcomes[0].startswith("kill")
    assert recipe.results("exp") == recipe.expected


def test_a_job_that_fails_on_a_full_disk_says_so_though_its_log_cannot(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=0))
    assert run_jobs.main(["--cmd=false", "--name=job", "--step=step", f"--folder={tmp_path}", "--", "true"]) == 255
    assert "is full; make room" in capsys.readouterr().err
