"""The queue from which the workers of a sweep take their points, and to which they return rows."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from queue import SimpleQueue

from bethelab.errors import Cancelled
from bethelab.progress import silent
from bethelab.sweeps.points import Point, Row, Work, row_at

POLL_SECONDS = 0.04
_BATCH_SECONDS = 0.25
_GRACE_SECONDS = 0.15

Batch = list[tuple[int, Point]]
Finished = tuple[list[tuple[int, Row]], float]
"""The rows of the first points of a batch, by index, and the seconds that they took."""


class WorkQueue:
    """The points still to do, and `results`: rows by index, or an error. It is thread-safe."""

    def __init__(self, points: Sequence[Point], indices: Iterable[int]) -> None:
        self.waiting = deque((index, points[index]) for index in indices)
        self.results: SimpleQueue[tuple[int, Row] | BaseException] = SimpleQueue()
        self.closed = threading.Event()
        self.share_of_point = 0.0
        self._batch_size = 1
        self._lock = threading.Lock()
        self._threads: list[threading.Thread] = []

    def take(self, most: int | None = None) -> Batch:
        """Some points; by default, enough to be worth sending to another process."""
        self.check()
        with self._lock:
            count = min(most or self._batch_size, len(self.waiting))
            return [self.waiting.popleft() for _ in range(count)]

    def put_rows(self, batch: Batch, finished: Finished) -> Batch:
        """Pass the rows on, and return the points of the batch that are still to do."""
        rows, seconds = finished
        for row in rows:
            self.results.put(row)
        self._batch_size = max(1, int(len(rows) * _BATCH_SECONDS / max(seconds, 1e-3)))
        return batch[len(rows) :]

    def check(self) -> None:
        if self.closed.is_set():
            raise Cancelled

    def start_thread(self, target: Callable[[], None]) -> None:
        """Run this on a thread, until it returns or the sweep is over."""

        def run() -> None:
            try:
                target()
            except BaseException as error:
                self.results.put(error)

        self._threads.append(threading.Thread(target=run, name="bethelab sweep", daemon=True))
        self._threads[-1].start()

    def close(self) -> None:
        """Work that never calls its `progress` is not waited for."""
        self.closed.set()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))


def work_through(work: Work, batch: Batch) -> Finished:
    """Compute a batch. Stop early if its points are slow, so that no row is held back."""
    start, rows = time.monotonic(), []
    for index, point in batch:
        rows.append((index, row_at(work, point, silent)))
        if time.monotonic() - start > 2 * _BATCH_SECONDS:
            break
    return rows, time.monotonic() - start
