"""Threads inside one process. OMP_NUM_THREADS is the one setting, so a launcher can hold each job to its share."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(setting)) if setting.isdecimal() else core_count()


def slices(total: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, total, size)]


class _OneBlasThread:
    """The setting is the whole process's, so of overlapping users the first changes it and the last restores it."""

    def __init__(self) -> None:
        self.lock, self.users = threading.Lock(), 0

    def __enter__(self) -> None:
        from threadpoolctl import threadpool_limits

        with self.lock:
            if not self.users:
                self.limits = threadpool_limits(1)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limits.restore_original_limits()


_one_blas_thread = _OneBlasThread()


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item], warm_up: bool = False) -> Iterator[Result]:
    """Like map, on all our threads, reading only a few items ahead. BLAS gets one thread in each meanwhile.

    With `warm_up` the first item is done alone. Then a model's cached arrays are built once, not once in each thread,
    and SciPy's own BLAS is loaded in time to be limited.
    """
    threads, items = thread_count(), iter(items)
    if threads == 1:
        yield from map(function, items)
        return
    yield from map(function, islice(items, int(warm_up)))
    with _one_blas_thread, ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def run_all(action: Callable[[Item], None], items: Iterable[Item]) -> None:
    """For actions that each fill their own part of a shared array."""
    deque(ordered_map(action, items), maxlen=0)
