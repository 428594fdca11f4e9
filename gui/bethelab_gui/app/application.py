"""The one QApplication, and what the process needs so that threads never upset it."""

import gc
import sys
import time
from functools import cache
from importlib.resources import files

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from bethelab_gui.base.theme import appearance

_FULL_COLLECTION_SECONDS, _OVERDUE_SECONDS = 60, 900
_IDLE_SECONDS, _IDLE_SHARE = 5, 0.02


class Application(QApplication):
    """macOS sends a file that was double-clicked as an event, and not as an argument."""

    file_asked = Signal(str)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return super().event(event)
        if event.file() not in (*sys.orig_argv, *sys.argv):  # It sends the arguments too.
            self.file_asked.emit(event.file())
        return True


class _Collector(QObject):
    """Collects garbage on the GUI thread only, since Qt objects must die on their own thread."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._last_full = time.monotonic()
        self._processor_time = time.process_time()
        for collect, interval in (
            (self._collect_new, 40),
            (self._collect_all, 1000 * _IDLE_SECONDS),
        ):
            timer = QTimer(self, interval=interval)
            timer.timeout.connect(collect)
            timer.start()

    def _collect_new(self) -> None:
        if gc.get_count()[0] > 2_000:
            gc.collect(1)  # little and often: the survivors are not looked at again

    def _collect_all(self) -> None:
        """This takes a tenth of a second or more, so it waits until nothing moves on screen."""
        before, self._processor_time = self._processor_time, time.process_time()
        idle = self._processor_time - before < _IDLE_SHARE * _IDLE_SECONDS
        due = _FULL_COLLECTION_SECONDS if idle else _OVERDUE_SECONDS
        if time.monotonic() - self._last_full > due:
            self._last_full = time.monotonic()
            gc.collect()


@cache
def application() -> QApplication:
    made = QApplication.instance() or Application(["bethelab"])
    assert isinstance(made, QApplication)
    made.setOrganizationName("Bethe Lab")
    made.setApplicationName("Bethe Lab")
    made.setWindowIcon(QIcon(str(files("bethelab_gui") / "icon.svg")))
    # A worker in Python code hands the interpreter back to the window this often.
    sys.setswitchinterval(0.001)
    _Collector(made)
    appearance()
    return made
