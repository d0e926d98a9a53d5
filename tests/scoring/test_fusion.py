import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from irosis_bin.errors import InputError
from irosis_bin.scoring.fusion import RIDGE, Fusion, fit_logistic, grid_search_closed_set, grid_search_eer, weight_grid
from irosis_bin.scoring.labels import label_by_speaker
from irosis_bin.scoring.metrics import detection_metrics
from irosis_bin.scoring.scores import Scores


@pytest.mark.parametrize("prior", [0.5, 0.05])
def test_gaussian_scores_give_the_closed_form(rng, prior):
    mean, variance, is_target = 1.5, 4.0, rng.random(100_000) < 0.2
    fusion = fit_logistic(rng.normal(np.where(is_target, mean, -mean), variance**0.5)[:, None], is_target, prior)
    assert [*fusion.weights, fusion.offset] == pytest.approx([2 * mean / variance, 0], abs=0.03)


def test_agrees_with_scikit_learn(rng):
    is_target, weights = rng.random(500) < 0.3, rng.random(500)
    features = rng.normal(size=(500, 3)) + np.outer(is_target, [1, 2, 0]) + 5
    mass = weights * np.where(is_target, 0.1 / weights[is_target].sum(), 0.9 / weights[~is_target].sum())
    peer = LogisticRegression(C=0.5 / RIDGE, solver="newton-cholesky", tol=1e-12).fit(features, is_target, mass)
    fusion = fit_logistic(features, is_target, 0.1, weights)
    assert [*fusion.weights, fusion.offset] == pytest.approx([*peer.coef_[0], peer.intercept_[0] + np.log(9)], abs=1e-5)


@pytest.mark.filterwarnings("error")
def test_separable_repeated_constant_and_huge_features(rng):
    is_target = np.arange(200) < 50
    score = (rng.normal(size=200) + 20 * is_target).astype(np.float32)
    features = np.stack([score, score, np.ones_like(score), 1e8 * rng.random(200, np.float32)], axis=1)
    fusion = fit_logistic(features, is_target)
    assert ((features @ fusion.weights + fusion.offset > 0) == is_target).all()
    with pytest.raises(InputError, match="200 target and 0 nontarget"):
        fit_logistic(features, np.ones(200, bool))


def test_grid_finds_the_best_point(rng):
    talkers = rng.integers(10, size=80)
    names = tuple(map(str, range(8))), tuple(map(str, range(80)))
    test = label_by_speaker(Scores(*names, np.zeros((8, 80))), dict(zip(names[1], map(str, talkers), strict=True)))
    systems = rng.normal(size=(3, 8, 80)) + np.multiply.outer([1.5, 0.8, 0.1], test.is_target)
    grid = weight_grid(3, 0.05)
    assert len(np.unique(grid, axis=0)) == 231
    assert grid.sum(axis=1) == pytest.approx(1)
    assert grid.max(axis=0).tolist() == [1, 1, 1]

    def eer(weights):
        fused = np.tensordot(weights, systems, 1)
        return detection_metrics(fused[test.is_target], fused[~test.is_target])["eer"]

    def correct(weights):
        return (np.tensordot(weights, systems, 1).argmax(axis=0) == talkers).sum()

    assert eer(grid_search_eer(systems, test.is_target, grid).weights) == pytest.approx(min(map(eer, grid)))
    assert correct(grid_search_closed_set(systems, test, grid).weights) == max(map(correct, grid))
    with pytest.raises(InputError, match="larger --step"):
        weight_grid(6, 0.01)


def test_one_hot_weights_return_that_system_joined_by_name(rng):
    first = Scores(("a", "b"), ("u", "v", "w"), rng.normal(size=(2, 3)))
    second = Scores(("b", "a"), ("w", "v", "u"), rng.normal(size=(2, 3)))
    fusion = Fusion(np.array([0.0, 1.0]))
    assert (fusion.apply([first, second]).values == second.values[::-1, ::-1]).all()
    with pytest.raises(InputError, match="trained on 2 systems, not 1"):
        fusion.apply([first])
    with pytest.raises(InputError, match="3 of 6 trials have no score"):
        fusion.apply([first, Scores(("a", "c"), first.utterances, first.values)])
