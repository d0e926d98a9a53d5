"""Thresholds of vector back ends, against strangers drawn from the population that made the background."""

import numpy as np
import pytest

from irosis_bin.cli import make_cohort, train_plda
from irosis_bin.errors import InputError
from irosis_bin.io.lists import write_map
from irosis_bin.io.tables import TableWriter, read_table
from irosis_bin.scoring.decisions import threshold_for
from irosis_bin.system.backends import load_backend
from irosis_bin.system.cohort import read_cohort
from irosis_bin.system.scorer import Scorer

DIM = 60


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def people(rng, speakers, takes):
    voices = rng.normal(size=(speakers, 1, DIM)) * np.geomspace(1.5, 0.3, DIM)
    return np.float32(voices + rng.normal(0, 0.6, (speakers, takes, DIM)))


def train(rng, speakers):
    with TableWriter("ark:train.ark") as writer:
        for (who, take), vector in zip(np.ndindex(speakers, 5), people(rng, speakers, 5).reshape(-1, DIM), strict=True):
            writer.write(f"s{who}-{take}", vector)
    write_map("utt2spk", {f"s{who}-{take}": f"s{who}" for who, take in np.ndindex(speakers, 5)})
    assert train_plda.main(["ark:train.ark", "utt2spk", "plda.npz"]) == 0


def cohort(folder, *options):
    assert make_cohort.main([*options, "plda.npz", "ark:train.ark", "utt2spk", folder]) == 0
    return read_cohort(folder, "as", 200)[0]


def test_the_share_of_strangers_named_is_near_the_one_asked_for(tmp_path):
    rng = np.random.default_rng(0)
    train(rng, 100)
    plda, names = load_backend("plda.npz").model, [f"new{who}" for who in range(20)]
    gallery, strangers = plda.enroll(dict(zip(names, people(rng, 20, 1), strict=True))), people(rng, 2000, 1)[:, 0]

    def named(folder, *options):
        normalise = cohort(folder, *options)
        models, impostors = (
            np.array(list(dict(read_table(f"ark:{folder / name}")).values()))
            for name in ("models.ark", "impostors.ark")
        )
        z, t = plda.score(gallery, impostors), plda.score(models, strangers)
        scores = normalise(plda.score(gallery, strangers), *np.ogrid[:20, :2000], names, z, t)
        return np.mean(scores.max(axis=0) >= threshold_for(normalise.nontarget_scores(names, z), 0.05))

    assert 0.02 < named(tmp_path / "corrected") < 0.1 < named(tmp_path / "plain", "--seen=false")


def test_too_few_speakers_to_cross_validate_still_get_an_allowance(tmp_path):
    rng = np.random.default_rng(0)
    train(rng, 8)
    galleries = [{f"new{who}": takes for who, takes in enumerate(people(rng, 5, 3))} for _ in range(10)]
    strangers = {str(who): takes[0] for who, takes in enumerate(people(rng, 500, 1))}

    def named(folder, *options):
        cohort(folder, *options)
        scorer, shares = Scorer.open("plda.npz", "as", cohort=folder), []
        for gallery in galleries:
            speakers = scorer.enroll(gallery)
            threshold = scorer.thresholds(speakers, gallery.get)(0.05, None)
            shares.append(np.mean(scorer.score(speakers, strangers).values.max(axis=0) >= threshold))
        return np.mean(shares)

    assert 0.02 < named(tmp_path / "corrected") < named(tmp_path / "plain", "--seen=false") / 2


def test_a_damaged_allowance_is_refused(tmp_path):
    train(np.random.default_rng(0), 6)
    cohort(tmp_path / "cohort")
    (tmp_path / "cohort/optimism").write_text("as much\n")
    with pytest.raises(InputError, match="no number for as"):
        read_cohort(tmp_path / "cohort", "as", 200)
