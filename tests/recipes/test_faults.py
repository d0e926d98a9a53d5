"""A short form of tests/benchmarks/kill_recipe.py, whose rounds check the results of every run that ends well."""

import random
import sys

from benchmarks.kill_recipe import Recipe, disk, kill, rival


def test_kills_a_full_disk_and_a_second_run_leave_the_results_as_they_were(tmp_path):
    recipe = Recipe(tmp_path, "jfa", "--nj=1", "--stop-stage=8")
    faults = [kill, disk if sys.platform == "linux" else kill, kill, kill, rival]
    outcomes = recipe.round("exp", faults, random.Random(1))
    assert outcomes[0].startswith("kill")
    assert recipe.results("exp") == recipe.expected
