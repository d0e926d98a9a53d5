"""Packed solves against dense ones. Odd and even sizes are packed differently."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from irosis_bin.models.linalg import gaussian_posteriors, pack, solve_packed, unpack


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [1, 2, 7, 70])
def test_posteriors_equal_the_dense_ones(rng, size, dtype):
    root, linear = rng.normal(size=(size, size)), rng.normal(size=size)
    covariance = np.linalg.inv(np.eye(size) + root @ root.T)
    mean, packed = covariance @ linear, pack(root @ root.T)[None].astype(dtype)
    means, log_dets = gaussian_posteriors(packed, linear[None].astype(dtype), second_moments=True)
    assert means.dtype == dtype
    assert_allclose(means[0], mean, atol=1e-4)
    assert_allclose(log_dets[0], np.linalg.slogdet(covariance)[1], rtol=1e-4)
    assert_allclose(unpack(packed[0], size), covariance + np.outer(mean, mean), atol=1e-4)


def test_an_indefinite_matrix_is_reported_and_leaves_the_rows_alone():
    rows = np.ones((3, 2))
    assert not solve_packed(pack(np.diag([1.0, -1.0])), rows)
    assert (rows == 1).all()
