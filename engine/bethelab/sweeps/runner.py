"""Running a sweep."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext, suppress
from functools import partial
from queue import Empty

from bethelab.arguments import require_whole
from bethelab.errors import InputError
from bethelab.progress import Progress, silent
from bethelab.sweeps import local
from bethelab.sweeps.cluster import work_on_cluster
from bethelab.sweeps.points import Point, Row, Work
from bethelab.sweeps.table import Table
from bethelab.sweeps.work_queue import POLL_SECONDS, WorkQueue


def run_sweep(
    work: Work,
    points: Iterable[Point],
    *,
    table: Table | None = None,
    on_row: Callable[[Row], object] = lambda row: None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> list[Row]:
    """One row for each point, in the points' order, wherever they were computed.

    It runs on `workers` cores of this computer (by default all), or on the Dask cluster whose
    `scheduler` has that address. Each row goes to `table` and to `on_row` as it finishes; rows
    that the table holds already are not computed again. `on_row` and `progress` are called on
    the calling thread.

    >>> run_sweep(lambda point, progress: {"square": point["n"] ** 2}, [{"n": 2}, {"n": 3}])
    [{'n': 2, 'square': 4}, {'n': 3, 'square': 9}]
    """
    if workers is not None:
        require_whole("workers", workers, 1)
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(f"scheduler must be an address, tcp://HOST:PORT, not {scheduler!r}")
    points = list(points)
    rows: dict[int, Row] = {}
    with table.opened(points) if table else nullcontext(rows) as earlier:
        rows.update(earlier)
        for row in rows.values():
            on_row(row)
        missing = [index for index in range(len(points)) if index not in rows]
        with closing(WorkQueue(points, missing)) as queue:
            if missing and scheduler:
                queue.start_thread(partial(work_on_cluster, queue, work, scheduler))
            elif missing:
                local.start(queue, work, workers)
            for index, row in _arrivals(queue, len(rows), len(points), progress):
                rows[index] = row
                if table:
                    table.add(row)
                on_row(row)
    progress(1.0)
    return [rows[index] for index in range(len(points))]


def _arrivals(
    queue: WorkQueue, done: int, total: int, progress: Progress
) -> Iterator[tuple[int, Row]]:
    share = due = 0.0
    while done < total:
        if (now := time.monotonic()) >= due:
            share, due = max(share, (done + queue.share_of_point) / total), now + POLL_SECONDS / 2
            progress(share)
        with suppress(Empty):
            result = queue.results.get(timeout=POLL_SECONDS)
            if isinstance(result, BaseException):
                raise result
            done += 1
            yield result
