import pytest
from PySide6.QtCore import QEvent, QSettings, QTimer

from bethelab import InputError
from bethelab_gui.analyses.loops import long_loops
from bethelab_gui.analyses.thermodynamics import temperature
from bethelab_gui.app.application import application
from bethelab_gui.base.jobs import busy_threads
from bethelab_gui.base.theme import appearance
from bethelab_gui.document import recovery
from bethelab_gui.files import prompts
from bethelab_gui.panels import banners
from bethelab_gui.playback import reference
from bethelab_gui.window import MainWindow, open_windows
from driver import PATIENCE, Driver, wait_until


@pytest.fixture(scope="session")
def qapp(tmp_path_factory):
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    folder = str(tmp_path_factory.mktemp("settings"))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
    return application()


@pytest.fixture
def new_window(qapp, qtbot, tmp_path, monkeypatch):
    """Opens real windows. The test fails if one reports a fault, or leaves a timer or thread."""
    QSettings().clear()
    monkeypatch.setattr(recovery, "folder", lambda: tmp_path / "recovery")
    # A notice must outlast the slowest machine's wait for the work behind it.
    monkeypatch.setattr(banners, "_GLANCE_MS", PATIENCE)
    monkeypatch.setattr(reference, "SAMPLING_SECONDS", 0.05)
    monkeypatch.setattr(temperature, "SAMPLING_SECONDS", 0.1)
    monkeypatch.setattr(long_loops, "SIDES", (4, 6))
    faults = []

    def make():
        window = MainWindow()
        window.workspace.jobs.failed.connect(faults.append)
        window.resize(1280, 720)
        window.show()
        return Driver(window, qtbot)

    yield make
    monkeypatch.setattr(prompts, "ask_to_save", lambda *_: False)
    workspaces = [window.workspace for window in open_windows]
    for window in list(open_windows):
        window.close()
    wait_until(qtbot, lambda: not open_windows and not busy_threads())
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    for workspace in workspaces:
        timers = workspace.findChildren(QTimer) + workspace.player.findChildren(QTimer)
        assert not any(timer.isActive() for timer in timers)
    assert not appearance().theme.presenting
    if appearance().theme.name == "dark":
        appearance().set_dark(False)
    assert [fault for fault in faults if not isinstance(fault, InputError)] == []


@pytest.fixture
def lab(new_window):
    return new_window()
