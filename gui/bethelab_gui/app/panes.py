"""The size of the window and the shares of its panes, kept from one launch to the next."""

from PySide6.QtCore import QByteArray, QEvent, QObject, QSettings, QSize, QTimer
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from bethelab_gui.app.side_panel import SidePanel
from bethelab_gui.base.theme import theme

_FRAME = QSize(4, 36)  # room for the title bar, whose size is not known until the window shows
_RUN_SHARE, _ANALYSIS_SHARE, _SHARE_BESIDE_A_LESSON = 0.35, 0.48, 0.68


class Panes(QObject):
    """Shares out the width between the canvas and the side panel, and remembers the shares."""

    def __init__(
        self, window: QMainWindow, columns: QSplitter, left: QWidget, side: SidePanel
    ) -> None:
        super().__init__(window)
        self._window, self._columns, self._side = window, columns, side
        self._left = left
        self._run_share = 0.0  # the side's share before an analysis widened it
        self._uncovered_share = 0.0  # and before a view took the canvas's place
        self._later = QTimer(self, singleShot=True, interval=500)
        self._later.timeout.connect(self.remember)
        self._restore()
        window.installEventFilter(self)
        left.installEventFilter(self)
        for splitter in (columns, side.run_page):
            splitter.splitterMoved.connect(self._remember_soon)
        side.views_changed.connect(self._make_room)

    def remember(self) -> None:
        self._later.stop()
        if not theme().presenting:
            settings = QSettings()
            settings.setValue("geometry", self._window.saveGeometry())
            settings.setValue("rows", self._side.run_page.saveState())
            if not self._run_share:
                settings.setValue("columns", self._columns.saveState())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._window:
            if event.type() in (QEvent.Type.Move, QEvent.Type.Resize):
                self._remember_soon()
            elif event.type() == QEvent.Type.Show and self._side.count() > 1:
                QTimer.singleShot(0, self, self._make_room)
        elif self._uncovered_share and event.type() == QEvent.Type.LayoutRequest:
            self._make_room()  # a lesson may have opened or closed
        return False

    def _remember_soon(self) -> None:
        self._later.start()

    def _restore(self) -> None:
        settings, room = QSettings(), self._window.screen().availableSize()
        self._window.resize((room * 0.8).expandedTo(QSize(1280, 720)).boundedTo(room - _FRAME))
        self._give_side(_RUN_SHARE, 10_000)
        for name, restore in {
            "geometry": self._window.restoreGeometry,
            "columns": self._columns.restoreState,
            "rows": self._side.run_page.restoreState,
        }.items():
            if isinstance(saved := settings.value(name), QByteArray):
                restore(saved)

    def _make_room(self) -> None:
        """Analyses take about half the window while any is open, so that their tabs stay put."""
        is_laid_out = self._window.isVisible() and not theme().presenting
        if not (is_laid_out and (self._run_share or self._side.count() > 1)):
            return
        total = sum(self._columns.sizes())
        share = self._uncovered_share or self._columns.sizes()[1] / total
        if self._side.count() > 1:
            self._run_share = self._run_share or share
            share = max(share, _ANALYSIS_SHARE)
        else:
            share, self._run_share = self._run_share, 0.0
        self._uncovered_share = share if self._side.covers_canvas else 0.0
        if self._side.covers_canvas:
            left = self._left.layout()
            share = 1 if left is None or left.isEmpty() else _SHARE_BESIDE_A_LESSON
        self._give_side(share, total)

    def _give_side(self, share: float, total: int) -> None:
        self._columns.setSizes([round((1 - share) * total), round(share * total)])
