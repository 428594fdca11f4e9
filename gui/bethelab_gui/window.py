"""The main window: it lays the views out, and leaves the work to them."""

import traceback
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter

from bethelab.formats import plain_name
from bethelab_gui.app.application import application
from bethelab_gui.app.panes import Panes
from bethelab_gui.app.shell import Shell
from bethelab_gui.app.side_panel import SidePanel
from bethelab_gui.canvas.interaction import Interaction
from bethelab_gui.canvas.view import Canvas
from bethelab_gui.controls.actions import Actions
from bethelab_gui.controls.keyboard import KeyGuard, finish_typing, tab_through
from bethelab_gui.controls.presenting import Presenting
from bethelab_gui.document.document import UNTITLED
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.menus import (
    analyse,
    context,
    edit,
    file,
    help,
    lessons,
    model,
    present,
    run,
    view,
)
from bethelab_gui.panels.banners import ActivityCard, NoticeCard
from bethelab_gui.panels.toolbar import Toolbar
from bethelab_gui.panels.transport import Transport
from bethelab_gui.stage.switch import StageSwitch
from bethelab_gui.widgets.basics import column, holder
from bethelab_gui.workspace import Workspace

open_windows: list["MainWindow"] = []

_WAITING = "This window will close once its files are written."


class MainWindow(QMainWindow):
    """One document's window: menus, toolbar, canvas, side panel and transport."""

    def __init__(self, *, engine_waits_for_paint: bool = False) -> None:
        super().__init__()
        workspace = self.workspace = Workspace()
        self.files = FileActions(self, workspace)
        self.canvas = Canvas(workspace)
        if engine_waits_for_paint:
            workspace.jobs.allowed.clear()
        self.interaction = Interaction(self.canvas)
        self.side = SidePanel(workspace, self.files)
        self.commands = Actions(self, workspace.notices)
        self.canvas_column = column(self.canvas, spacing=0)
        self.canvas_column.setStretch(0, 1)
        self.canvas_column.addStretch(0)  # a lesson stays at the top while the canvas is hidden
        self.splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._left = holder(self.canvas_column)
        self.splitter.addWidget(self._left)
        self._right = column(self.side, spacing=0)
        self._right.setStretch(0, 1)
        self.splitter.addWidget(holder(self._right))
        self.presenting = Presenting(self)
        shell = self.shell = Shell(
            window=self,
            workspace=workspace,
            actions=self.commands,
            files=self.files,
            canvas=self.canvas,
            interaction=self.interaction,
            canvas_column=self.canvas_column,
            side=self.side,
            presenting=self.presenting,
            new_window=_new_window,
        )
        examples = file.build(shell)
        for menu in (edit, model, run, analyse, view):
            menu.build(shell)
        self.lesson = LessonPlayer(shell)
        lessons.build(shell, self.lesson)
        ordinary = holder(whole := column(spacing=0))
        self.stage_switch = StageSwitch(shell, self.lesson, ordinary, self._right)
        present.build(shell, self.stage_switch)
        help.build(shell)
        self.toolbar = Toolbar(workspace, self.commands, examples)
        self.transport = Transport(workspace)
        self.notice = NoticeCard(self.canvas, workspace.notices)
        self.activity = ActivityCard(self.canvas, workspace.jobs)
        for part, stretch in ((self.toolbar, 0), (self.splitter, 1), (self.transport, 0)):
            whole.addWidget(part, stretch)
        self.setCentralWidget(holder(column(ordinary)))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # so that any click ends the typing
        self.setAcceptDrops(True)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._may_close = self._waits_to_close = False
        self.side.views_changed.connect(self._place_canvas)  # before the panes are shared out
        self._panes = Panes(self, self.splitter, self._left, self.side)

        self._keys = KeyGuard(self.canvas)
        application().focusChanged.connect(self._keys.follow)
        self.interaction.menu_asked.connect(partial(context.show, shell))
        workspace.jobs.write_ended.connect(self._go_on_closing)
        workspace.document.history_changed.connect(self._show_state)
        workspace.document.selection_changed.connect(self.commands.refresh)
        workspace.document.replace(workspace.graph, UNTITLED)
        if engine_waits_for_paint:
            start = partial(QTimer.singleShot, 0, self, self._start_engine)
            self.canvas.painted.connect(start, Qt.ConnectionType.SingleShotConnection)
        else:
            self.side.load_plot()
        self.canvas.setFocus()
        open_windows.append(self)

    def _start_engine(self) -> None:
        """After the plot: a thread that imports or compiles halves the speed of this one."""
        allowed = self.workspace.jobs.allowed
        for ended in (self.side.loaded, self.workspace.jobs.failed):
            ended.connect(lambda *_: allowed.set())
        self.side.load_plot()

    def _show_state(self) -> None:
        document = self.workspace.document
        self.setWindowTitle(f"{document.title.replace('[*]', '[*][*]')}[*] – Bethe Lab")
        self.setWindowModified(document.modified)
        self.commands.refresh()

    def _place_canvas(self) -> None:
        """A view that is about no open model takes the room of the canvas and its controls."""
        is_covered = self.side.covers_canvas
        picture = self.side if is_covered else self.canvas
        self.notice.float_over(picture)
        if self.presenting.is_on:  # On the stage, nothing but a notice may cover the picture.
            self.activity.float_over(self.stage_switch.stage.heading)
        else:
            self.activity.float_over(picture)
            for part in (self.canvas, self.transport, self.toolbar.about_the_model):
                part.setHidden(is_covered)

    def focusNextPrevChild(self, forward: bool) -> bool:
        regions = self.toolbar, self._left, self.side, self.transport
        if self.presenting.is_on:
            return tab_through([self.stage_switch.stage], forward=forward)
        return tab_through(regions, forward=forward) or super().focusNextPrevChild(forward)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.files.notice_changes_on_disk()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Of a model and its evidence dropped together, the model opens and offers the evidence."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            self.files.open(min(paths, key=lambda path: plain_name(path).suffix.lower() == ".evid"))

    def closeEvent(self, event: QCloseEvent) -> None:
        finish_typing(self)
        self.workspace.commit()
        self._waits_to_close = self.workspace.jobs.writing
        if self._waits_to_close:
            self.workspace.notices.tell(_WAITING, {"Stay open": self._stay_open})
        elif not self._may_close:
            self.files.if_all_saved(self._allow_closing)
        if self._waits_to_close or not self._may_close:
            self._may_close = False
            event.ignore()
        elif self in open_windows:
            self.presenting.stop()
            self.side.setCurrentIndex(0)
            self._panes.remember()
            self.files.recovery.close()
            self.workspace.close()
            open_windows.remove(self)

    def _allow_closing(self) -> None:
        """At once, or after a save that had to finish first."""
        self._may_close = True
        QTimer.singleShot(0, self, self.close)

    def _stay_open(self) -> None:
        self._waits_to_close = False

    def _go_on_closing(self, written: bool) -> None:
        """After a failure the window stays, so that the user can read why."""
        if not written:
            self._stay_open()
        elif self._waits_to_close:
            self.workspace.notices.withdraw(_WAITING)
            self.close()


def report_unexpected(error: BaseException) -> None:
    """For `sys.excepthook`: say so in the window, and carry on with the document as it is."""
    if isinstance(error, KeyboardInterrupt) or not open_windows:
        traceback.print_exception(error)
        application().exit(1)
        return
    _in_front().workspace.notices.report(error)


def open_in_front(file: str) -> None:
    _in_front().files.open(Path(file))


def _in_front() -> MainWindow:
    return next((each for each in open_windows if each.isActiveWindow()), open_windows[-1])


def _new_window() -> None:
    MainWindow().show()
