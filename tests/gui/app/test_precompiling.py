from PySide6.QtCore import QProcess, QTimer

from bethelab import compiling
from bethelab_gui.app.precompiling import Precompiler
from driver import PATIENCE


def test_the_rest_is_compiled_only_after_a_cold_start_and_ends_with_the_window(qapp, qtbot):
    precompiler = Precompiler(qapp)
    state = precompiler.process.state

    def next_look():
        qtbot.waitSignal(precompiler.findChild(QTimer).timeout, timeout=PATIENCE).wait()

    next_look()
    assert state() is QProcess.ProcessState.NotRunning
    compiling.in_progress.append("a kernel")
    next_look()
    assert state() is QProcess.ProcessState.NotRunning
    compiling.in_progress.pop()
    qtbot.waitUntil(lambda: state() is QProcess.ProcessState.Running, timeout=PATIENCE)
    precompiler.stop()
    assert state() is QProcess.ProcessState.NotRunning
    precompiler.deleteLater()
