"""Presenting mode: full screen, with type and lines scaled for a projector."""

from PySide6.QtCore import QByteArray, QCoreApplication, QEvent, QObject, Signal
from PySide6.QtWidgets import QMainWindow, QWidget

from bethelab_gui.base.theme import PRESENTING_SCALE, appearance


class Presenting(QObject):
    """Takes a window into full screen and back. The window answers its signals with the stage."""

    started = Signal()
    stopped = Signal()
    escaped = Signal()  # Esc, which first puts the lecturer's tools away

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._geometry: QByteArray | None = None

    @property
    def is_on(self) -> bool:
        return self._geometry is not None

    def toggle(self) -> None:
        self.stop() if self.is_on else self.start()

    def start(self) -> None:
        """More pixels do not make the wall larger, so all grows with them from 1280×720."""
        self._geometry, screen = self._window.saveGeometry(), self._window.screen().size()
        growth = max(min(screen.width() / 1280, screen.height() / 720), 1)
        appearance().set_scale(PRESENTING_SCALE * growth)
        self._window.menuBar().hide()
        self.started.emit()
        self._window.showFullScreen()

    def stop(self) -> None:
        if self._geometry is None:
            return
        geometry, self._geometry = self._geometry, None
        appearance().set_scale(1)
        self._window.menuBar().show()
        self.stopped.emit()
        # Or the least size that the large type needed would still hold the window open.
        # Each request posts the next to its parent, so the innermost widgets go first.
        for widget in (*reversed(self._window.findChildren(QWidget)), self._window):
            QCoreApplication.sendPostedEvents(widget, QEvent.Type.LayoutRequest)
        self._window.showNormal()
        self._window.restoreGeometry(geometry)
