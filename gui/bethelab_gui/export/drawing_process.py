"""A second process that makes exports, with a Qt application and settings of its own.

A window then never waits for a handout, and a script's own process needs no Qt and no display.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any, TypeVar

from bethelab.progress import Progress, silent

_Answer = TypeVar("_Answer")
_IDLE_SECONDS = 300
_ENV = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}  # or loky would warn of a leak after any large model
_shares: Any = None  # in the second process, the queue of its progress


def need_no_display() -> None:
    """Call it before Qt starts. Other systems always have a display, and their fonts need it."""
    if sys.platform == "linux":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"


class DrawingProcess:
    """The process starts at the first call, and stays for a few minutes after the last."""

    def __init__(self) -> None:
        self._pool: Any = None

    def call(self, work: Callable[[Progress], _Answer], progress: Progress = silent) -> _Answer:
        """If `progress` raises, or Ctrl+C is pressed, the process is ended."""
        if self._pool is None:
            from loky import ProcessPoolExecutor
            from loky.backend import get_context

            self._shares = get_context().SimpleQueue()
            self._pool = ProcessPoolExecutor(
                1, timeout=_IDLE_SECONDS, initializer=_begin, initargs=(self._shares,), env=_ENV
            )
        future, share = self._pool.submit(_do, work), 0.0
        try:
            while not wait([future], 0.03).done:
                while not self._shares.empty():
                    share = self._shares.get()
                progress(share)
        except BaseException:
            self.close()
            raise
        if isinstance(future.exception(), RuntimeError):  # The process may have died.
            self.close()
        answer: _Answer = future.result()
        return answer

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


def _begin(shares: Any) -> None:
    global _shares
    _shares = shares
    need_no_display()


def _do(work: Callable[[Progress], _Answer]) -> _Answer:
    from bethelab_gui.export.headless import own_application

    with own_application(dark=False):
        return work(_shares.put)
