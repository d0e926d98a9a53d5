"""A threaded map for input that arrives slowly, such as live recordings: no result waits for later input."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait

from irosis_bin.parallel import Item, Result, one_blas_thread, thread_count


def ready_batches(
    function: Callable[[Item], Result], items: Iterable[Item], most: int, linger: float
) -> Iterator[list[Result]]:
    """Yield function(item) for each item, in order, in batches of at most `most`.

    A batch waits up to `linger` seconds for results that are being computed. It never waits for an item that has not
    arrived, since a separate thread reads the items. That thread starts one item ahead for each worker, and may get up
    to two batches ahead as results are taken.
    """
    threads = window = thread_count()
    # `unread` bounds the results that are not yet yielded, and `unfinished` the items in memory that await a result.
    unread, unfinished, stopped = threading.Semaphore(window), threading.Semaphore(threads + 1), threading.Event()
    futures: queue.SimpleQueue[Future[Result] | None] = queue.SimpleQueue()

    def feed() -> None:
        """Start each item as it arrives, and queue its future. None marks the end."""
        try:
            for item in items:
                future = pool.submit(function, item)
                future.add_done_callback(lambda _: unfinished.release())
                futures.put(future)
                if unread.acquire() and unfinished.acquire() and stopped.is_set():
                    break
        except BaseException as error:  # It is raised to the caller, after the results of the earlier items.
            failed: Future[Result] = Future()
            failed.set_exception(error)
            futures.put(failed)
        futures.put(None)

    with one_blas_thread, ThreadPoolExecutor(threads) as pool:
        threading.Thread(target=feed, daemon=True).start()
        try:
            waiting: deque[Future[Result] | None] = deque()  # The one that the last batch took but could not use.
            while first := (waiting.popleft() if waiting else futures.get()):
                batch, deadline = [first.result()], time.monotonic() + linger
                while len(batch) < most and not waiting and not futures.empty():
                    future = futures.get()
                    if future and wait([future], deadline - time.monotonic()).done and not future.exception():
                        batch.append(future.result())
                    else:
                        waiting.append(future)
                # The read-ahead grows only as results are taken, so a caller who stops early has wasted little.
                growth = max(0, min(len(batch), 2 * most - window))
                window += growth
                unread.release(len(batch) + growth)
                yield batch
        finally:
            stopped.set()
            unread.release()
            pool.shutdown(cancel_futures=True)
