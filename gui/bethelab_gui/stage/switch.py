"""The switch between a window's ordinary layout and its stage."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QBoxLayout, QWidget

from bethelab_gui.app.shell import Shell
from bethelab_gui.lessons.lesson_player import LessonPlayer

if TYPE_CHECKING:
    from bethelab_gui.stage.stage import Stage


class StageSwitch(QObject):
    """Shows the `stage` in place of the `ordinary` widget while the window presents.

    The stage is built when first needed. The side panel goes back into `side_column`.
    """

    def __init__(
        self, shell: Shell, lesson: LessonPlayer, ordinary: QWidget, side_column: QBoxLayout
    ) -> None:
        super().__init__(shell.window)
        self._shell, self._lesson = shell, lesson
        self._ordinary, self._side_column = ordinary, side_column
        shell.presenting.started.connect(self._enter)
        shell.presenting.stopped.connect(self._leave)
        shell.presenting.escaped.connect(self._escape)

    @cached_property
    def stage(self) -> "Stage":
        from bethelab_gui.stage.stage import Stage  # it imports pyqtgraph

        page = self._ordinary.parentWidget()
        layout = page.layout() if page else None
        assert page is not None and layout is not None
        layout.addWidget(stage := Stage(self._shell, self._lesson, page))
        return stage

    def _enter(self) -> None:
        self._ordinary.hide()
        self.stage.setGeometry(self._ordinary.geometry())
        self.stage.enter()
        self._shell.side.views_changed.emit()
        self._shell.actions.refresh()

    def _leave(self) -> None:
        shell = self._shell
        self.stage.leave()
        shell.canvas_column.addWidget(shell.canvas, 1)
        self._side_column.addWidget(shell.side, 1)
        for widget in (shell.canvas, shell.side, self._ordinary):
            widget.show()
        shell.canvas.setFocus()
        shell.side.views_changed.emit()
        shell.actions.refresh()

    def _escape(self) -> None:
        if not self.stage.put_tools_away():
            self._shell.presenting.stop()
