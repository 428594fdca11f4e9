"""Progress reports: how long computations tell their caller how far they are, and get cancelled."""

import ctypes
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar

from bethelab.errors import Cancelled

LIBRARY_THREAD = "bethelab library call"
_Value = TypeVar("_Value")

Progress = Callable[[float], None]
"""Called about 20 times a second with the share done, 0 to 1. It may raise `Cancelled`."""


def silent(share: float) -> None:
    """The default `Progress`, which ignores every report."""


def stage(progress: Progress, start: float, stop: float) -> Progress:
    """The `Progress` of one part of the work, which covers the shares from `start` to `stop`."""
    if progress is silent:
        return silent
    return lambda share: progress(start + (stop - start) * share)


Tick = Callable[[], None]
"""What an inner loop calls between slices of work, so that it can be cancelled: `Meter.tick`."""


def unwatched() -> None:
    """The default `Tick`, which never cancels."""


def throttled(progress: Progress) -> Progress:
    """Pass on the first call, and then at most 40 a second."""
    if progress is silent:
        return silent
    due = 0.0

    def report(share: float) -> None:
        nonlocal due
        if (now := time.perf_counter()) >= due:
            due = now + 0.025
            progress(share)

    return report


class Meter:
    """A counter of work done, which reports to `progress` at once and then 40 times a second."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self.is_watched = throttled(progress), progress is not silent
        self._done, self._total = 0.0, math.inf
        self.tick()

    def tick(self) -> None:
        """Give the caller its chance to cancel."""
        if self.is_watched:
            self._progress(min(1.0, self._done / self._total))

    def expect(self, work: float) -> None:
        """Say how much work is still to come."""
        self._total = self._done + work + 1e-9

    def advance(self, work: float = 0.0) -> None:
        self._done += work
        self.tick()

    def report(self, share: float) -> None:
        """A `Progress` for work that keeps its own count. The share shown never falls."""
        self._done, self._total = max(share, self._done / self._total), 1.0
        self.tick()

    def wait_for(self, work: Callable[[], _Value]) -> _Value:
        """Do a library's work, which reports no progress, on a thread of its own.

        A cancel or Ctrl+C returns at once, and `Cancelled` is raised in the thread at its next line
        of Python. So `work` must import nothing, and change nothing that others see.
        The thread is no daemon: as Python exits it would free memory that SuperLU is using.
        """
        future: Future[_Value] = Future()
        ending = threading.Lock()  # Until the thread holds this, its id is surely its own.

        def run() -> None:
            with suppress(Cancelled):
                try:
                    future.set_result(work())
                except BaseException as error:
                    if not future.done():
                        future.set_exception(error)
                ending.acquire()

        thread = threading.Thread(target=run, name=LIBRARY_THREAD)
        thread.start()
        try:
            while not wait([future], 0.025).done:
                self.tick()
        except BaseException:
            if ending.acquire(blocking=False):
                ident, stop = ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Cancelled)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, stop)
                ending.release()
            raise
        return future.result()
