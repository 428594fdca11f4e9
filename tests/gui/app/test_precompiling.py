from PySide6.QtCore import QProcess, QTimer

from bethelab import compiling
from bethelab_gui.app.precompiling import Precompiler
from driver import PATIENCE


def test_a_wanted_kernel_is_compiled_by_a_process_that_ends_with_the_window(
    qapp, qtbot, monkeypatch, tmp_path
):
    import numba

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiling, "allowance", compiling.Allowance())
    monkeypatch.setattr(compiling, "wanted", [])
    precompiler = Precompiler(qapp)
    state = precompiler.process.state
    qtbot.waitSignal(precompiler.findChild(QTimer).timeout, timeout=PATIENCE).wait()
    assert state() is QProcess.ProcessState.NotRunning
    kinds = numba.float64[::1], numba.float64, numba.float64, numba.float64
    compiling.wanted.append(("bethelab.exact.elimination.tiles", "extremes", kinds))
    qtbot.waitUntil(lambda: any(tmp_path.glob("*/tiles.extremes*.nbc")), timeout=PATIENCE)
    assert not any(tmp_path.glob("*/tiles.multiply_tiles*")), "it went before the others"
    precompiler.stop()
    assert state() is QProcess.ProcessState.NotRunning
    precompiler.deleteLater()
