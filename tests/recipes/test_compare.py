import json

import pytest
from recipes.miniatures import SMALL, read_csv, run, run_recipe, write_lines, write_tree

from irosis_bin.cli import make_scorer, normalize_scores, train_svm
from irosis_bin.runner.recipes import shell_root


def test_cells_share_their_work_and_agree_with_the_plain_steps(tmp_path):
    write_tree(tmp_path / "train", range(8), range(2))
    write_tree(tmp_path / "enroll", range(100, 103), [0])
    write_tree(tmp_path / 'a "test"', range(100, 104), [1, 2])
    launcher = write_lines(
        tmp_path / "launcher", ["#!/bin/sh", 'echo "$*" >>launched', 'exec "$IROSIS_ROOT/utils/run.sh" "$@"']
    )
    launcher.chmod(0o755)
    done = run_recipe(
        *("compare", tmp_path, *SMALL, "--train", "train", "--enroll", "enroll", "--exp", "my exp", 'a "test"'),
        *("--features", "MFCC21_CMN", "--systems", "gmm svm:bhatt:report:cost=10", "--norms", "none zt"),
        *("--false-alarm", "0.2", "--cmd", launcher),
    )
    assert (tmp_path / "launched").read_text().count("\n") == len(list(tmp_path.glob("my exp/**/log/*.log")))
    rows = read_csv(tmp_path / "my exp/table.csv")
    assert [(row["system"], row["norm"]) for row in rows] == [
        (system, norm) for system in ("gmm", "svm:bhatt:report:cost=10") for norm in ("none", "zt")
    ]
    assert done.stderr.count("train_ubm: making") == 1
    assert "svm:bhatt" in (tmp_path / "my exp/table.html").read_text()

    cell, name = tmp_path / "my exp/cells/MFCC21_CMN/gmm", 'a "test"'
    step = [shell_root() / "steps/normalize_scores.sh", "--norm", "zt", "--false-alarm", "0.2"]
    run([*step, cell / "model", cell / "speakers", cell / "raw" / name, "plain"], tmp_path)
    results = cell / "results" / name / "zt"
    assert (results / "threshold").read_text() == (tmp_path / "plain/threshold").read_text()
    plain = run(["irosis-compute-metrics", "--utt2spk", "plain/scores.npz", results / "utt2spk"], tmp_path)
    assert float(rows[1][f"eer {name}"]) == pytest.approx(json.loads(plain.stdout)["eer"], abs=1e-3)


def test_the_default_system_is_one_cell_with_its_own_features_and_norms(tmp_path):
    write_tree(tmp_path / "train", range(12), range(2))
    write_tree(tmp_path / "enroll", range(100, 103), [0])
    write_tree(tmp_path / "test", range(100, 104), [1])
    run_recipe(
        *("compare", tmp_path, *SMALL, "--train", "train", "--enroll", "enroll", "--exp", "exp", "test"),
        *("--features", "MFCC21_CMN", "--systems", "default gmm", "--norms", "none t"),
        *("--examples", "80"),
    )
    assert [(row["features"], row["system"], row["norm"]) for row in read_csv(tmp_path / "exp/table.csv")] == [
        *(("MFCC21_CMN", "gmm", norm) for norm in ("none", "t")),
        *(("WIDEBANK80", "default", norm) for norm in ("none", "gallery")),
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--systems", "gmm svm:rbf"], "'rbf' in the system svm:rbf"),
        (["--norms", "none q"], "--norms must be"),
        (["--exp", "speech/exp"], "never written to"),
        (["--stage", "1"], "start from --stage 0"),
    ],
)
def test_mistakes_are_named_before_any_training(tmp_path, words, message):
    write_tree(tmp_path / "speech", [1], [0])
    common = "--train", "speech", "--enroll", "speech", "--exp", "exp", "speech"
    assert message in run_recipe("compare", tmp_path, *common, *words, status=1).stderr
    assert not list(tmp_path.rglob("final.npz")) and not (tmp_path / "speech/exp").exists()


def test_the_shell_knows_the_programs_choices(tmp_path):
    script = '. "$0"; printf "%s\\n" "$NORMS" "$SCORINGS" "$KERNELS"'
    lists = run(["bash", "-c", script, shell_root() / "utils/recipe.sh"], tmp_path).stdout.splitlines()
    for words, module in zip(lists, (normalize_scores, make_scorer, train_svm), strict=True):
        assert "{" + words.replace(" ", ",") + "}" in module.program.format_usage()
