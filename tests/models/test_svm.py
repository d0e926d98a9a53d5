from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from irosis_bin.errors import InputError
from irosis_bin.models.gmm import DiagonalGmm
from irosis_bin.models.jfa import Jfa
from irosis_bin.models.kernels import Kernel, nuisance_directions
from irosis_bin.models.projection import project_out
from irosis_bin.models.svm import MAX_POSITIVES, SupervectorMap, solve_svm, train_nap, train_svm

C, DIM = 5, 6
LINEAR = "plain", "gumi", "kl"
every_kernel = pytest.mark.parametrize("name", [*LINEAR, "l2", "bhatt", "wbhatt"])


@pytest.fixture
def ubm(rng):
    return DiagonalGmm(rng.dirichlet(np.full(C, 5)), rng.normal(size=(C, DIM)), rng.uniform(0.5, 2, (C, DIM)))


def recordings(rng, count):
    return list(np.dstack([rng.uniform(5, 30, (count, C)), rng.normal(0, 12, (count, C, DIM))]))


def adapted(ubm, statistics):
    """Relevance MAP, in the features' own units."""
    return ubm.means + statistics[:, 1:] * np.sqrt(ubm.variances) / (statistics[:, :1] + 16)


def kernel_value(name, ubm, a, b):
    w, q = ubm.weights, ((a - b) ** 2 / ubm.variances).sum(axis=1)
    l2 = w**2 / np.sqrt(ubm.variances.prod(axis=1))
    return {
        "plain": (a * b).sum(),
        "gumi": (a * b / ubm.variances).sum(),
        "kl": w @ (a * b / ubm.variances).sum(axis=1),
        "l2": l2 / l2.max() @ np.exp(-q / 4),
        "bhatt": np.exp(-q / 8).sum(),
        "wbhatt": w @ np.exp(-q / 8),
    }[name]


def dense_gram(name, ubm, left, right, origin=0):
    left, right = ([adapted(ubm, each) - origin for each in side] for side in (left, right))
    return np.array([[kernel_value(name, ubm, a, b) for b in right] for a in left])


def supervectors(name, ubm):
    return SupervectorMap(Jfa.empty(ubm.means).with_relevance(16), "joint", Kernel.named(name, ubm), np.zeros((0, 30)))


def our_gram(inputs, statistics):
    return inputs.kernel.gram(inputs(statistics), inputs(statistics))


@every_kernel
def test_kernels_equal_their_formulas_and_are_positive(rng, ubm, name):
    statistics = recordings(rng, 40)
    gram = our_gram(supervectors(name, ubm), statistics)
    assert_allclose(gram[:6, :6], dense_gram(name, ubm, statistics[:6], statistics[:6], ubm.means))
    assert np.linalg.eigvalsh(gram).min() > -1e-9


def test_kernel_identities(rng, ubm):
    pair = recordings(rng, 2)
    assert_allclose(our_gram(supervectors("bhatt", ubm), pair).diagonal(), C)
    assert_allclose(our_gram(supervectors("wbhatt", ubm), pair).diagonal(), 1)
    q = ((adapted(ubm, pair[0]) - adapted(ubm, pair[1])) ** 2 / ubm.variances).sum(axis=1)
    assert [1, -1] @ our_gram(supervectors("kl", ubm), pair) @ [1, -1] == pytest.approx(ubm.weights @ q)


def test_l2_survives_determinants_beyond_float32(ubm):
    tiny = DiagonalGmm(*map(np.float32, (ubm.weights, ubm.means, ubm.variances * 1e-20)))
    assert_allclose(Kernel.named("l2", tiny).weights, Kernel.named("l2", ubm).weights, rtol=1e-4)


def test_one_positive_and_one_negative_score_plus_and_minus_one(rng):
    points = rng.normal(size=(2, 5))
    coefficients, bias = solve_svm(points @ points.T, np.array([1, -1]), 100)
    assert_allclose(points @ points.T @ coefficients + bias, [1, -1], atol=1e-4)


@every_kernel
@pytest.mark.parametrize("cost", [100, 0.3])
def test_scores_equal_an_svm_on_means_from_which_the_ubm_was_not_subtracted(rng, ubm, name, cost):
    from sklearn.svm import SVC

    negatives, tests = recordings(rng, 12), recordings(rng, 4)
    speakers = {"one": recordings(rng, 1), "three": recordings(rng, 3)}
    backend = train_svm(supervectors(name, ubm), negatives, [f"n{index}" for index in range(12)], cost)
    background = dense_gram(name, ubm, negatives, negatives)
    scale = background.diagonal().mean() - background.mean()
    for found, positives in zip(backend.score(backend.enroll(speakers), tests), speakers.values(), strict=True):
        points, labels = positives + negatives, [1] * len(positives) + [-1] * 12
        peer = SVC(C=cost, kernel="precomputed", tol=1e-8).fit(dense_gram(name, ubm, points, points) / scale, labels)
        assert_allclose(found, peer.decision_function(dense_gram(name, ubm, tests, points) / scale), atol=2e-3)


@pytest.mark.parametrize("name", ["kl", "bhatt"])
def test_a_speaker_is_never_their_own_negative(rng, ubm, name):
    negatives, inputs = recordings(rng, 10), supervectors(name, ubm)
    backend = train_svm(inputs, negatives, ["me", "me", *"abcdefgh"], 100)
    assert_allclose(backend.score(backend.enroll({"me": negatives[:2]}), negatives[:2]), 1, atol=1e-3)
    assert_allclose(backend.enroll({"renamed": negatives[:1]}), backend.enroll({"me": negatives[:1]}))
    with pytest.raises(InputError, match="no negatives other than speaker me"):
        train_svm(inputs, negatives[:2], ["me", "me"], 100).enroll({"me": negatives[:1]})


@pytest.mark.parametrize("name", ["kl", "bhatt"])
def test_many_positives_all_count(rng, ubm, name):
    backend = train_svm(supervectors(name, ubm), recordings(rng, 10), list("abcdefghij"), 100)
    positives = recordings(rng, MAX_POSITIVES + 2)
    positives[-1][:, 1:] = -positives[0][:, 1:]  # Unlike the others, so it must become a support vector.
    models = backend.enroll({"all": positives, "without the last": positives[:-1]})
    with_last, without = backend.score(models, positives[-1:])
    assert with_last > without


def test_nap_takes_the_leading_directions_within_speakers(rng, ubm):
    statistics, speakers, inputs = recordings(rng, 12), list("aaabbbcccddd"), supervectors("kl", ubm)
    v = np.array(
        [(adapted(ubm, each) - ubm.means) * np.sqrt(ubm.weights[:, None] / ubm.variances) for each in statistics]
    )
    v = v.reshape(4, 3, -1)
    leading = np.linalg.svd((v - v.mean(axis=1, keepdims=True)).reshape(12, -1))[2][:3]
    E, v = train_nap(inputs, statistics, speakers, 3), v.reshape(12, -1)
    assert_allclose(E.T @ E, leading.T @ leading, atol=1e-9)
    clean = replace(inputs, nuisance=E)(statistics)
    assert_allclose(clean, v - v @ leading.T @ leading, atol=1e-9)
    assert_allclose(project_out(clean, E), clean, atol=1e-9)
    assert_allclose(project_out(v + rng.normal(size=(12, 3)) @ E, E), clean, atol=1e-9)
    assert len(train_nap(inputs, statistics, speakers, 40)) == 12 - 4
    none = replace(inputs, nuisance=train_nap(inputs, statistics, speakers, 0))
    assert_allclose(our_gram(none, statistics), dense_gram("kl", ubm, statistics, statistics, ubm.means))


def test_nap_finds_nothing_in_repeated_recordings(rng):
    features = np.repeat(rng.normal(size=(3, 30)), 2, axis=0)
    assert nuisance_directions(features, list("aabbcc"), 2).shape == (0, 30)
