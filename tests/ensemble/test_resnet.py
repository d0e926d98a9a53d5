"""Training the ResNet, and the extractor that is made of it."""

import copy

import numpy as np
import pytest
import scipy.linalg
import torch

from irosis_bin.cli import train_network
from irosis_bin.ensemble import resnet, resnet_extractor, resnet_training
from irosis_bin.ensemble.bands import BANDS
from irosis_bin.features.fbank import FLOOR
from irosis_bin.inference.session import open_session

CLASSES = np.arange(48) % 4


@pytest.fixture(autouse=True)
def narrow_network(monkeypatch):
    monkeypatch.setattr(resnet, "BLOCKS", ((8, (2, 2)), (8, (1, 2))))
    for name in "FIRST_CHANNELS", "FRAME_DIM", "ATTENTION_DIM", "EMBEDDING_DIM":
        monkeypatch.setattr(resnet, name, 8)
    monkeypatch.setattr(resnet_training, "CROPS", ((8, 24), (6, 32)))
    monkeypatch.setattr(resnet_training, "WARM_UP_STEPS", 2)


@pytest.fixture
def examples(rng):
    """Each class is restless in bands of its own."""
    spreads = 1 + 2 * (np.arange(BANDS) // 20 == CLASSES[:, None])
    return [(spread * rng.normal(size=(rng.integers(20, 60), BANDS)) - 3).astype(np.float32) for spread in spreads]


def trained(examples, steps, until):
    training = resnet_training.Training(examples, CLASSES)
    return training, [training.advance(steps) for _ in range(until)]


def test_it_learns_and_its_integer_form_gives_its_statistics_at_any_length_and_level(examples):
    training, losses = trained(examples, 60, 60)
    assert np.mean(losses[-10:]) < np.mean(losses[:10]) / 3
    session = open_session(training.integer_onnx())
    with torch.no_grad():
        expected = np.concatenate([training.network.eval()(torch.from_numpy(each[None])) for each in examples])
    found = np.concatenate([session.run(None, {"log_mel": each[None] + 5})[0] for each in examples])
    assert np.square(found - expected).mean() < 0.02 * expected.var(axis=0).mean()


def test_a_resumed_run_ends_as_an_unbroken_one_even_with_other_threads_and_more_steps(examples, monkeypatch):
    whole, _ = trained(examples, 8, 8)
    state = copy.deepcopy(trained(examples, 6, 3)[0].state(6))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    resumed, _ = trained(examples, 8, 0)
    assert resumed.resume(state, 8)
    while resumed.step < 8:
        resumed.advance(8)
    for one, other in zip(whole.parameters, resumed.parameters, strict=True):
        torch.testing.assert_close(one, other)


def test_the_state_of_other_examples_or_of_a_falling_rate_is_not_taken_up(examples):
    state = trained(examples, 4, 3)[0].state(4)
    assert trained(examples, 4, 0)[0].resume(state, 4)
    assert not trained(examples, 8, 0)[0].resume(state, 8)
    assert not trained([each + 1 for each in examples], 4, 0)[0].resume(state, 4)


def test_crops_keep_their_empty_bands_empty(rng, examples):
    for each in examples:
        each[:, 60:] = np.log(FLOOR)
    crops, chosen = resnet_training.draw_crops(examples, 50, 40, rng)
    assert crops.shape == (len(chosen), 40, BANDS)
    assert np.median(np.abs(crops[:, :, 70:] - np.log(FLOOR)).max(axis=(1, 2))) < 1e-4


def test_without_a_floor_the_projection_is_linear_discriminant_analysis(rng, monkeypatch):
    classes = np.arange(600) % 20
    statistics = (rng.normal(size=(20, 6))[classes] + rng.normal(size=(600, 6))) @ rng.normal(size=(6, 6))
    monkeypatch.setattr(resnet_extractor, "open_session", lambda graph: None)
    monkeypatch.setattr(resnet_extractor, "_statistics", lambda session, rows: np.array(rows))
    monkeypatch.setattr(resnet_extractor, "WITHIN_FLOOR", 0)
    monkeypatch.setattr(resnet_extractor, "DIM", 3)
    embeddings = resnet_extractor.train_extractor(b"", statistics, classes)(statistics)

    within = np.mean([np.cov(statistics[classes == number].T, bias=True) for number in range(20)], axis=0)
    ratios = scipy.linalg.eigvalsh(np.cov(statistics.T, bias=True), within)[-3:]
    np.testing.assert_allclose(np.cov(embeddings.T, bias=True), np.diag(ratios), atol=0.15)


def test_without_pytorch_the_program_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr(train_network, "find_spec", lambda name: None)
    assert train_network.main(["examples", "scp:feats.scp", "network.npz"]) == 255
    assert "irosis[train]" in capsys.readouterr().err
