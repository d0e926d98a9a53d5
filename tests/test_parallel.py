import threading

import numpy as np  # noqa: F401  Loads the BLAS that is limited.
from threadpoolctl import threadpool_info, threadpool_limits

from irosis_bin.parallel import ordered_map


def blas_threads():
    return {library["num_threads"] for library in threadpool_info()}


def test_overlapping_maps_leave_blas_as_they_found_it(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with threadpool_limits(2):
        first, second = (ordered_map(abs, range(9)) for _ in range(2))
        assert (next(first), next(second), blas_threads()) == (0, 0, {1})
        assert (list(first), blas_threads()) == (list(range(1, 9)), {1})
        assert (list(second), blas_threads()) == (list(range(1, 9)), {2})


def test_warming_up_does_the_first_item_alone(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    first, *rest = ordered_map(lambda _: threading.current_thread(), range(4), warm_up=True)
    assert first is threading.current_thread()
    assert first not in rest
