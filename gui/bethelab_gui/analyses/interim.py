"""A progress callback for work that has partial answers to show."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from bethelab_gui.base.jobs import Task

_Answer = TypeVar("_Answer")
_PATIENCE_SECONDS, _PAUSE_SECONDS = 0.1, 0.25


class Interim(Generic[_Answer]):
    """A progress callback that shows the latest piece offered, once the work has proved slow.

    Quick work so appears whole, and does not blink while a dial is dragged. Slow work is drawn
    only a few times a second.
    """

    def __init__(self, task: Task, show: Callable[[_Answer], object]) -> None:
        self._task, self._show = task, show
        self._waiting: list[_Answer] = []
        self._due = task.started + _PATIENCE_SECONDS

    def offer(self, answer: _Answer) -> None:
        self._waiting = [answer]
        self(self._task.share)

    def __call__(self, share: float) -> None:
        self._task(share)
        if self._waiting and time.monotonic() > self._due:
            self._due = time.monotonic() + _PAUSE_SECONDS
            self._task.publish(self._show, self._waiting.pop())
