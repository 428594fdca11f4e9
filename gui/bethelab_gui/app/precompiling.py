"""Compilation in the background after a cold start, while small models run uncompiled."""

import pickle
import sys

from PySide6.QtCore import QCoreApplication, QObject, QProcess, QTimer

from bethelab import compiling

_UNCOMPILED_SECONDS_A_CALL, _UNCOMPILED_SECONDS = 2.0, 20.0
_WATCH_MS = 200
# Without -P, a folder named bethelab in the working directory would be run instead.
_ARGUMENTS = ["-P", "-m", "bethelab.cli.precompile"]


class Precompiler(QObject):
    """Compiles each kernel that the window did not find in the cache, and those of large models.

    The work is another process's, since compiling holds the GIL. They share numba's cache.
    """

    def __init__(self, application: QCoreApplication) -> None:
        super().__init__(application)
        self.process = QProcess(self)
        self.process.setStandardOutputFile(QProcess.nullDevice())
        self.process.setStandardErrorFile(QProcess.nullDevice())
        compiling.allowance.seconds_a_call = _UNCOMPILED_SECONDS_A_CALL
        compiling.allowance.seconds_in_all = _UNCOMPILED_SECONDS
        self._timer = QTimer(self, interval=_WATCH_MS)
        self._timer.timeout.connect(self._watch)
        self._timer.start()
        application.aboutToQuit.connect(self.stop)

    def stop(self) -> None:
        self._timer.stop()
        self.process.kill()
        self.process.waitForFinished()

    def _watch(self) -> None:
        if compiling.wanted and self.process.state() is QProcess.ProcessState.NotRunning:
            self.process.start(sys.executable, _ARGUMENTS)
        while compiling.wanted:
            self.process.write(pickle.dumps(compiling.wanted.pop(0)))
