"""Full screen for a projector: large text, thick lines, and only what the room needs to see."""

from PySide6.QtCore import QByteArray, QCoreApplication, QEvent, QObject, QTimer
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from bethelab_gui.base.notices import Notices
from bethelab_gui.base.theme import PRESENTING_SCALE, appearance

PRESENTING_SHARE = 0.48
"""Of the width, for the numbers and the plot."""

_WAY_OUT = "Esc leaves full screen"
_WAY_OUT_MS = 4000


class Presenting(QObject):
    """Each panel reads `theme().presenting` and hides what it can do without."""

    def __init__(self, window: QMainWindow, splitter: QSplitter, notices: Notices) -> None:
        super().__init__(window)
        self._window, self._splitter, self._notices = window, splitter, notices
        self._before: tuple[QByteArray, QByteArray] | None = None
        self._telling = QTimer(self, singleShot=True)
        self._telling.timeout.connect(lambda: notices.withdraw(_WAY_OUT))

    @property
    def is_on(self) -> bool:
        return self._before is not None

    def toggle(self) -> None:
        self.stop() if self.is_on else self.start()

    def start(self) -> None:
        self._before = self._window.saveGeometry(), self._splitter.saveState()
        appearance().set_scale(PRESENTING_SCALE)
        self._window.menuBar().hide()
        self._window.showFullScreen()
        self._splitter.setSizes(
            [round(10_000 * share) for share in (1 - PRESENTING_SHARE, PRESENTING_SHARE)]
        )
        if self._notices.latest is None:
            self._notices.tell(_WAY_OUT)
            self._telling.start(_WAY_OUT_MS)

    def stop(self) -> None:
        if self._before is None:
            return
        (geometry, columns), self._before = self._before, None
        self._telling.stop()
        self._notices.withdraw(_WAY_OUT)
        appearance().set_scale(1)
        self._window.menuBar().show()
        # Or the least size that the large type needed would still hold the window open.
        # Each request posts the next to its parent, so the innermost widgets go first.
        for widget in (*reversed(self._window.findChildren(QWidget)), self._window):
            QCoreApplication.sendPostedEvents(widget, QEvent.Type.LayoutRequest)
        self._window.showNormal()
        self._window.restoreGeometry(geometry)
        self._splitter.restoreState(columns)
