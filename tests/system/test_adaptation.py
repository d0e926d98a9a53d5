"""Calibration and adaptation of the published systems, and the manifests that they lead to."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from irosis_bin.api import Gallery, InputError, Model, adapt
from irosis_bin.scoring.calibration import fit_line, rough_line
from irosis_bin.scoring.held_out import ACROSS_SESSIONS, EmbeddedRecording, Trials
from irosis_bin.system.packing import copy_model

MODELS = Path(__file__).parents[1] / "fixtures/version1/models"


@pytest.mark.parametrize("system", ["frames", "jfa", "svm", "plda"])
def test_any_system_gains_a_larger_cohort_and_a_calibration_under_every_norm(corpus, tmp_path, system):
    old = Model(MODELS / system)
    new = adapt(old, corpus / "test", tmp_path / "adapted")
    assert (old.manifest.calibrated, new.manifest.calibrated) == (False, True)
    assert len(new.scorer.normaliser.model_ids) > len(old.scorer.normaliser.model_ids)
    for norm in "as", "none", "gallery":
        copy_model(new.folder, tmp_path / norm, norm)
        gallery = Gallery(model=tmp_path / norm)
        for name in "speaker01", "speaker02":
            gallery.enroll(name, corpus / f"enroll/{name}/session1/1.wav")
        own, other = (gallery.verify("speaker01", corpus / f"enroll/speaker0{n}/session1/1.wav") for n in (1, 2))
        assert own.score > max(other.score, 0)


def test_a_killed_adaptation_is_cleared_by_the_next(corpus, tmp_path):
    (tmp_path / ".adapted.partial/new/cohort").mkdir(parents=True)
    (tmp_path / ".adapted.partial/new/half").touch()
    adapt(Model(MODELS / "cosine"), corpus / "test", tmp_path / "adapted")
    assert [path.name for path in tmp_path.iterdir()] == ["adapted"]
    assert not (tmp_path / "adapted/half").exists()


def test_the_line_of_normal_scores_is_their_log_likelihood_ratio(rng):
    nothing = np.zeros(1)
    trials = Trials(EmbeddedRecording(f"p{n // 3}", f"s{n}", nothing, [nothing] * 4) for n in range(300))
    scores = rng.normal(np.where(trials.same, 70, 10), 20)  # The ratio is 0.15 (x - 40).
    line = fit_line("none", scores, trials, *rough_line(scores, trials))
    assert (line.scale, line.offset) == pytest.approx((0.15, -6), rel=0.08)
    assert np.nanmean(line.nontargets, dtype=float) == pytest.approx(-4.5, rel=0.08)
    with pytest.raises(InputError, match="check the labels"):
        rough_line(-scores, trials)


def test_the_line_of_one_session_is_the_one_for_tests_in_another(rng):
    nothing = np.zeros(1)
    trials = Trials(EmbeddedRecording(f"p{n // 3}", f"s{n // 3}", nothing, [nothing] * 4) for n in range(300))
    assert trials.within_session.sum() == 100 * 3 * 2 * 4
    scores = rng.normal(np.where(trials.same, 10 + 60 / ACROSS_SESSIONS, 10), 20)
    line = fit_line("none", scores, trials, *rough_line(scores, trials))
    assert (line.scale, line.offset) == pytest.approx((0.15, -6), rel=0.08)


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        ({"kind": "future", "files": {"backend.npz": None}}, "upgrade IROSIS"),
        *(({"kind": "plda", "files": {name: None}}, "within the model") for name in ("../x", "/etc/x", "a/../../x")),
        ({"kind": "cosine", "files": {"backend.npz": None}}, "holds a Plda"),
        ({"kind": "plda", "files": {"backend.npz": 1}}, "backend.npz is damaged"),
        ({"kind": "plda"}, "damaged"),
    ],
)
def test_a_manifest_that_lists_a_wrong_part_is_refused(tmp_path, part, reason):
    copy_model(MODELS / "plda", tmp_path)
    assert Model(tmp_path).identity == Model(MODELS / "plda").identity
    fields = json.loads((tmp_path / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(fields | {"parts": fields["parts"] | {"backend": part}}))
    with pytest.raises(InputError, match=reason):
        Model(tmp_path)


@pytest.mark.parametrize(("system", "norm", "lack"), [("default", "t", "a cohort"), ("jfa", "gallery", "calibrated")])
def test_a_norm_that_a_model_cannot_do_is_refused(system, norm, lack):
    with pytest.raises(InputError, match=f"needs {lack}"):
        replace(Model(MODELS / system).manifest, norm=norm)
