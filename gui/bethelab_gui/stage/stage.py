"""The stage: one large picture that holds still, a heading above it and a short caption below."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QWidget

from bethelab_gui.app.shell import Shell
from bethelab_gui.base.text import with_own_keys
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.reading import LETTERS
from bethelab_gui.panels.readout import verdict_of
from bethelab_gui.stage.bars import MARGIN, Footer, Heading
from bethelab_gui.stage.caption import StageCaption
from bethelab_gui.stage.clicker import BACK_KEYS, FORWARD_KEYS, Clicker
from bethelab_gui.stage.ink import Ink, Tool
from bethelab_gui.stage.run_column import RunColumn

_HEADING, _CAPTION, _PLAIN_CAPTION, _FOOTER = 29, 76, 44, 26
_RUN_SHARE = 0.35


class Stage(QWidget):
    """What a window shows while it presents. It borrows the canvas and the side panel.

    The parts are placed by hand and not by a layout, so nothing that they show can move them.
    """

    def __init__(self, shell: Shell, lesson: LessonPlayer, parent: QWidget) -> None:
        super().__init__(parent)
        self.hide()
        self._shell, self._lesson = shell, lesson
        workspace = self._workspace = shell.workspace
        self.shows_controls = False
        self._lent_keys: dict[QAction, list[QKeySequence]] = {}
        self.heading = Heading(self)
        self.column = RunColumn(workspace, self)
        self.caption = StageCaption(lesson, workspace)
        self.caption.setParent(self)
        self.clicker = Clicker(lesson, workspace, self.caption, shell.side)
        clicks = self.clicker.forward, self.clicker.back
        self.footer = Footer(workspace, shell.actions, clicks, self)
        self.ink = Ink(self)
        for keys, click in zip((FORWARD_KEYS, BACK_KEYS), clicks, strict=True):
            for key in keys:
                QShortcut(QKeySequence(key), self).activated.connect(click)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        shell.side.views_changed.connect(self._arrange)
        shell.side.views_changed.connect(self.ink.erase)
        lesson.scene_changed.connect(self._begin_scene)
        lesson.changed.connect(self._tell)
        workspace.document.history_changed.connect(self._tell)
        workspace.answers_changed.connect(self._tell)
        workspace.lower.found.connect(self._tell)
        self.column.table_clicked.connect(shell.actions["controls"].trigger)
        self.caption.turned.connect(self._show_way_on)
        self.ink.tool_changed.connect(shell.actions.refresh)
        appearance().changed.connect(self._restyle)

    @property
    def picture(self) -> QRect:
        """Where the canvas and the view or the run's column lie."""
        px = theme().px
        below = px(_CAPTION if self._lesson.scene else _PLAIN_CAPTION) + px(_FOOTER)
        return self.rect().adjusted(0, px(_HEADING), 0, -below)

    def enter(self) -> None:
        """Take the canvas, the side panel and the clicker's keys from the window."""
        keys = [QKeySequence(key) for key in FORWARD_KEYS + BACK_KEYS]
        for action in self._shell.actions:
            if any(key in keys for key in action.shortcuts()):
                self._lent_keys[action] = action.shortcuts()
                action.setShortcuts([key for key in action.shortcuts() if key not in keys])
        for borrowed in (self._shell.canvas, self._shell.side):
            borrowed.setParent(self)
            borrowed.lower()
        self.show()
        self._restyle()

    def leave(self) -> None:
        """The window takes its widgets back itself."""
        for action, keys in self._lent_keys.items():
            action.setShortcuts(keys)
        self._lent_keys.clear()
        self.put_tools_away()
        self.hide()

    def toggle_controls(self) -> None:
        """The view's own controls, or with no view the inspector."""
        self.shows_controls = not self.shows_controls
        self._arrange()

    def put_tools_away(self) -> bool:
        """False if none was out."""
        was_out = self.ink.tool is not Tool.ARROW or bool(self.ink.strokes) or self.shows_controls
        if self.shows_controls:
            self.toggle_controls()
        self.ink.erase()
        self.ink.take(Tool.ARROW)
        return was_out

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _begin_scene(self) -> None:
        self.shows_controls = False
        self.ink.erase()
        self._arrange()

    def _restyle(self) -> None:
        self._arrange()
        self.caption.lay_out()

    def _arrange(self) -> None:
        canvas, side = self._shell.canvas, self._shell.side
        if self.isHidden() or canvas.parent() is not self:
            return
        px, picture, view = theme().px, self.picture, side.front_view
        share = 1 if side.covers_canvas else view.stage_share if view else _RUN_SHARE
        has_side, scene = view is not None or self.shows_controls, self._lesson.scene
        if scene and not (scene.setup.layers.plot or scene.setup.shows_working or has_side):
            share = 0
        left = picture.adjusted(0, 0, -round(share * picture.width()), 0)
        right = picture.adjusted(left.width(), 0, 0, 0)
        if view:
            view.show_controls(self.shows_controls)
        for widget, box, is_shown in (
            (canvas, left, share < 1),
            (side, right, has_side),
            (self.column, right, share > 0 and not has_side),
        ):
            if is_shown:
                widget.setGeometry(box)
            widget.setVisible(is_shown)
        footer = QRect(0, self.height() - px(_FOOTER), self.width(), px(_FOOTER))
        words = QRect(picture.bottomLeft(), footer.topRight()).adjusted(
            px(MARGIN), px(3), -px(MARGIN), 0
        )
        self.heading.setGeometry(0, 0, self.width(), picture.top())
        self.footer.setGeometry(footer)
        self.ink.setGeometry(0, 0, self.width(), footer.top())
        if words != self.caption.geometry():
            self.caption.setGeometry(words)
            self.caption.lay_out()
        self.footer.has_run = share < 1
        (canvas if share < 1 else self).setFocus()
        self._tell()

    def _tell(self) -> None:
        if self.isHidden():
            return
        lesson, view, workspace = self._lesson, self._shell.side.front_view, self._workspace
        self.footer.has_verdict = bool(lesson.scene or view)
        self.footer.refresh()
        if lesson.lesson and lesson.scene:
            place = lesson.index, len(lesson.lesson.scenes)
            self.heading.tell(lesson.scene.title, self._news() or lesson.lesson.title, *place)
        elif view:
            model = workspace.document.title if self.footer.has_run else ""
            self.heading.tell(view.analysis.title, model)
            self.caption.say(view.summary)
        else:
            self.heading.tell(workspace.document.title)
            notes = self._shell.side.readout.note.text().splitlines()
            said = [verdict_of(workspace.view_state())[0], *notes]
            self.caption.say(" ".join(each if each[-1] in ".…" else f"{each}." for each in said))

    def _news(self) -> str:
        """What takes the place of the lesson's name, when there is something to say."""
        lesson = self._lesson
        if lesson.question and lesson.question.choices and lesson.is_right is not None:
            letter = LETTERS[int(lesson.given or 0)]
            return f"✓ {letter} is right" if lesson.is_right else f"✗ Not {letter}"
        return with_own_keys("Edited: Ctrl+Home resets") if lesson.is_edited else ""

    def _show_way_on(self) -> None:
        if self._lesson.scene is None:
            self.footer.forward.show_icon("chevron-right", "Step forward (PageDown)")
        elif self.caption.has_more:
            self.footer.forward.show_icon("chevron-down", "Read on (PageDown)")
        elif self._lesson.holds_back:
            self.footer.forward.show_icon("eye-outline", "Reveal the answer (PageDown)")
        else:
            self.footer.forward.show_icon("chevron-right", "On (PageDown)")
