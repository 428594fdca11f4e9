"""Compilation of the rest of the engine after a cold start, before a class has to wait for it."""

import sys

from PySide6.QtCore import QCoreApplication, QObject, QProcess, QTimer

from bethelab import compiling

_WATCH_MS = 200
# Without -P, a folder named bethelab in the working directory would be run instead.
_ARGUMENTS = ["-P", "-m", "bethelab.cli.precompile"]


class Precompiler(QObject):
    """Starts the background compilation, at most once, when the window's own first one ends.

    The work is another process's, since compiling holds the GIL. They share numba's cache.
    """

    def __init__(self, application: QCoreApplication) -> None:
        super().__init__(application)
        self.process = QProcess(self)
        self.process.setStandardOutputFile(QProcess.nullDevice())
        self.process.setStandardErrorFile(QProcess.nullDevice())
        self._is_cold = False
        self._timer = QTimer(self, interval=_WATCH_MS)
        self._timer.timeout.connect(self._watch)
        self._timer.start()
        application.aboutToQuit.connect(self.stop)

    def stop(self) -> None:
        self._timer.stop()
        self.process.kill()
        self.process.waitForFinished()

    def _watch(self) -> None:
        if compiling.in_progress:
            self._is_cold = True
        elif self._is_cold:
            self._timer.stop()
            self.process.start(sys.executable, _ARGUMENTS)
