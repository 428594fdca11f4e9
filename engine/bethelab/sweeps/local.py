"""A sweep on this computer. The calling process is the first worker, and starts at once."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import TypeVar

from bethelab.errors import InputError
from bethelab.sweeps.points import Work, described, row_at
from bethelab.sweeps.work_queue import POLL_SECONDS, Batch, Finished, WorkQueue, work_through

_Answer = TypeVar("_Answer")

_SECONDS_BEFORE_PROCESSES = 0.5
_MOST_DEATHS = 3
_BYTES_PER_WORKER = 1.5e9  # about what a large exact point takes
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_installed: list[Work] = []


def start(queue: WorkQueue, work: Work, workers: int | None) -> None:
    queue.start_thread(partial(_work_here, queue, work))
    if workers != 1:
        queue.start_thread(partial(_start_processes, queue, work, workers))


def _work_here(queue: WorkQueue, work: Work) -> None:
    def progress(share: float) -> None:
        queue.check()
        queue.share_of_point = share

    while batch := queue.take(1):
        [(index, point)] = batch
        row = row_at(work, point, progress)
        queue.share_of_point = 0.0
        queue.results.put((index, row))


def _start_processes(queue: WorkQueue, work: Work, workers: int | None) -> None:
    if queue.closed.wait(_SECONDS_BEFORE_PROCESSES) or not queue.waiting:
        return
    for _ in range(min((workers or default_workers()) - 1, len(queue.waiting))):
        queue.start_thread(partial(_work_in_process, queue, work))


def default_workers() -> int:
    """One for each core that this process may use, as far as the memory goes."""
    import loky
    import psutil

    cores, memory = int(loky.cpu_count()), psutil.virtual_memory().total
    return max(1, min(cores, int(memory / _BYTES_PER_WORKER)))


def _work_in_process(queue: WorkQueue, work: Work) -> None:
    """Feed one process, and replace it if it dies.

    loky starts it afresh: it neither forks this process nor runs the main script again. With a
    pool for each process, a death costs the others nothing.
    """
    from loky import ProcessPoolExecutor

    batch: Batch = []
    deaths = 0
    while batch or queue.waiting:
        queue.check()
        lifeline, held = multiprocessing.Pipe(duplex=False)
        pool = ProcessPoolExecutor(
            1, initializer=_install, initargs=(work, lifeline), env=_ONE_THREAD
        )
        try:
            _hold_back_interrupts()
            # It takes no point until it is up, so a sweep that ends sooner never waits for it.
            _awaited(pool.submit(int), queue)
            while batch:  # A worker died on one of these. Taken singly, they show which.
                queue.put_rows(batch[:1], _awaited(pool.submit(_work_on, batch[:1]), queue))
                batch, deaths = batch[1:], 0
            while batch := queue.take():
                finished = _awaited(pool.submit(_work_on, batch), queue)
                queue.waiting.extendleft(reversed(queue.put_rows(batch, finished)))
                deaths = 0
        except BrokenExecutor as error:
            deaths += 1
            if deaths == _MOST_DEATHS:
                if not batch:
                    return  # No process can be had, and the calling one carries on alone.
                cause = f"its worker died {_MOST_DEATHS} times, perhaps for lack of memory"
                raise InputError(cause, place=described(batch[0][1])) from error
        finally:
            pool.shutdown(kill_workers=True)
            lifeline.close()
            held.close()


def _hold_back_interrupts() -> None:
    """Block Ctrl+C in the processes that this thread starts, while they import."""
    if sys.platform != "win32":
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # Starting it later would lift the block.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _awaited(future: "Future[_Answer]", queue: WorkQueue) -> _Answer:
    while not wait([future], POLL_SECONDS).done:
        queue.check()
    return future.result()


def _install(work: Work, lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the calling process to handle.
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    _installed.append(work)


def _end_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent. The other end closes when the parent dies, however it does."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


def _work_on(batch: Batch) -> Finished:
    return work_through(_installed[0], batch)
