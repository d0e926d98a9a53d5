import json

import numpy as np
from recipes.miniatures import columns, run_local, run_recipe, write_lines

from irosis_bin.io.tables import TableWriter


def test_one_archive_through_decisions_then_a_trial_list(tmp_path, rng):
    centres = rng.normal(size=(46, 12))
    with TableWriter(f"ark:{tmp_path}/all.ark") as writer:
        for name, people in (("train", range(40)), ("enroll", range(40, 44)), ("test", range(40, 46))):
            utt2spk = {f"{name}{person}-{take}": person for person in people for take in range(3)}
            write_lines(tmp_path / name / "utt2spk", (f"{key} p{person}" for key, person in utt2spk.items()))
            for key, person in utt2spk.items():
                vector = centres[person] + 0.3 * rng.normal(size=12)
                writer.write(key, vector * np.nan if key == "test45-0" else vector)
    options = "--train", "train", "--enroll", "enroll", "--vectors", "{DIR}/../all.ark", "--exp", "exp", "test"
    run_recipe("embeddings", tmp_path, *options)
    results = tmp_path / "exp/results/test"
    decisions = {key: rest for key, *rest in columns(results / "decisions")}
    assert len(decisions) == 18 and decisions["test41-2"][0] == "p41"
    assert decisions["test45-0"] == ["unknown", "0", "vector_of_zeros_or_not_finite"]
    assert json.loads((results / "metrics.json").read_text())["closed_set_accuracy"] == 100
    assert (tmp_path / "exp/report.html").is_file()

    write_lines(tmp_path / "trials", ["p40 test40-0 target", "p40 test41-0 nontarget", "p42 test44-1 nontarget"])
    run_recipe("embeddings", tmp_path, *options, "--trials", "trials", "--stage", "3", "--stop-stage", "3")
    assert len(columns(results / "scores")) == 3
    assert json.loads((results / "metrics.json").read_text())["eer"] == 0


def test_vectors_that_do_not_fit_the_lists_are_refused(tmp_path):
    write_lines(tmp_path / "utt2spk", ["a x", "b x", "c y"])
    for lines, message in (
        (["a [ 1 2 ]", "b [ 1 2 3 ]"], "all of one size"),
        (["a [ 1 2 ]", "a [ 1 2 ]"], "twice"),
        (["a [ 1 2 ]"], "over 10% have no usable vector"),
    ):
        write_lines(tmp_path / "v.ark", lines)
        done = run_local("import_vectors", tmp_path, "--max-skipped=10", ".", "v.ark", "out", status=255)
        assert message in done.stderr and not (tmp_path / "out/vectors.scp").exists()
