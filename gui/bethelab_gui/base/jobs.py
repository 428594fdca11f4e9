"""Background work on threads. The newest request wins, so a late answer is never delivered."""

import threading
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEventLoop, QObject, Qt, QTimer, Signal

from bethelab import Cancelled

_Answer = TypeVar("_Answer")

THREAD_NAME = "bethelab job"
_HEARTBEAT_MS, _LATE_SECONDS, _LONGEST_YIELD_MS = 15, 0.04, 25
_IMPORT_LOCK = threading.Lock()


class Task:
    """One piece of work. It is the `progress` callback that the work hands to the engine."""

    def __init__(self, jobs: "Jobs") -> None:
        self._jobs = jobs
        self.cancelled = False
        self.share = 0.0
        self.started = time.monotonic()

    def __call__(self, share: float) -> None:
        self.check()
        self.share = share

    def check(self, share: float = 0.0) -> None:
        """Stop if cancelled. As a `progress` callback, it leaves the bar where it is."""
        if self.cancelled:
            raise Cancelled
        # Some libraries keep the GIL for milliseconds at a time, and a repaint needs it often.
        for _ in range(_LONGEST_YIELD_MS):
            if time.monotonic() - self._jobs.heartbeat < _LATE_SECONDS:
                break
            time.sleep(0.001)

    def publish(self, receive: Callable[..., object], *values: object) -> None:
        """Call `receive` on the GUI thread, unless this task has been dropped by then."""
        self._jobs.posted.emit(self, partial(receive, *values))


class Job:
    """A slot for one kind of background work. Its tasks never overlap: starting one drops the last.

    With a `title`, slow work shows a progress bar and a Cancel button.
    If it `writes` a file for the user, its window waits for it before closing.
    Unless it is `early`, it waits until the engine is allowed to start and has been imported.
    """

    def __init__(
        self,
        jobs: "Jobs",
        title: str = "",
        on_cancel: Callable[[], object] | None = None,
        *,
        writes: bool = False,
        early: bool = False,
    ) -> None:
        self.title, self.writes, self._early = title, writes, early
        self.task: Task | None = None
        self._jobs = jobs
        self._on_cancel = on_cancel
        self._lock = threading.Lock()
        self._next: Callable[[], None] | None = None
        self._has_thread = False

    def start(
        self,
        work: Callable[[Task], _Answer],
        done: Callable[[_Answer], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """`work` runs on a thread, and must touch no widget. `done` or `failed` runs here."""
        self.drop()
        if self._jobs.closed:
            return
        task = self.task = Task(self._jobs)

        def finish(receive: Callable[[Any], object], value: object) -> None:
            self.drop()
            receive(value)
            if self.writes:
                self._jobs.write_ended.emit(not isinstance(value, Exception))

        def run() -> None:
            try:
                task.check()
                task.publish(finish, done, work(task))
            except Cancelled:
                pass
            except Exception as error:
                task.publish(finish, failed or self._jobs.failed.emit, error)

        self._jobs.active.append(self)
        self._jobs.started.emit()
        with self._lock:
            self._next = run
            if not self._has_thread:
                self._has_thread = True
                threading.Thread(target=self._drain, name=THREAD_NAME, daemon=True).start()

    def drop(self) -> None:
        """Stop the present task, if there is one. Nothing more is heard from it."""
        if self.task is not None:
            self.task.cancelled, self.task = True, None
            self._jobs.active.remove(self)

    def cancel(self) -> None:
        """What the Cancel button does."""
        if self.task is not None:
            self.drop()
            if self._on_cancel:
                self._on_cancel()
            if self.writes:
                self._jobs.write_ended.emit(True)

    def _drain(self) -> None:
        if not self._early:
            self._jobs.allowed.wait()
            with _IMPORT_LOCK:  # two threads that import numba at once can see it half made
                import_module("bethelab.compiled")
        while True:
            with self._lock:
                run, self._next = self._next, None
                if run is None:
                    self._has_thread = False
                    return
            run()


class Jobs(QObject):
    """All the background work of one window."""

    started = Signal()
    failed = Signal(Exception)
    write_ended = Signal(bool)  # False if it failed
    posted = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.active: list[Job] = []
        self.closed = False
        self.allowed = threading.Event()  # cleared to let the window be built first
        self.allowed.set()
        self.heartbeat = time.monotonic()  # when the event loop last came round
        self._pulse = QTimer(self, interval=_HEARTBEAT_MS)
        self._pulse.timeout.connect(self._beat)
        self.started.connect(self._beat)
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def writing(self) -> bool:
        return any(job.writes for job in self.active)

    def wait(self) -> None:
        """Handle events until all work is done. For use without a window."""
        QCoreApplication.processEvents()
        while self.active:
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def close(self) -> None:
        self.closed = True
        for job in list(self.active):
            job.drop()
        self._pulse.stop()
        self.allowed.set()

    def _beat(self) -> None:
        self.heartbeat = time.monotonic()
        self._pulse.start() if self.active else self._pulse.stop()

    def _deliver(self, task: Task, receive: Callable[[], object]) -> None:
        if not task.cancelled:
            receive()


def busy_threads() -> list[threading.Thread]:
    return [thread for thread in threading.enumerate() if thread.name == THREAD_NAME]
