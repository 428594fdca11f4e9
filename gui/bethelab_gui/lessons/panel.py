"""The lesson above the canvas: a heading, the scene's text, and a place to answer."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QMenu, QSizePolicy, QWidget

from bethelab import InputError
from bethelab.quantities import arithmetic
from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.lessons.blocks import Block, scene_blocks, working_blocks
from bethelab_gui.lessons.lesson import Question
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.pointing import link_terms
from bethelab_gui.lessons.prose_view import ProseView
from bethelab_gui.lessons.reading import LETTERS
from bethelab_gui.widgets.basics import IconButton, button, column, holder, label, row, set_role
from bethelab_gui.workspace import Workspace

_MOST_SHARE = 0.52  # of the height that it shares with the canvas
_MOST_DOTS = 8
_MARGINS = (14, 4, 4, 8)


class LessonPanel(QFrame):
    """The lesson in the ordinary window. When presenting, the stage's caption takes over."""

    def __init__(self, player: LessonPlayer, workspace: Workspace, canvas: QWidget) -> None:
        super().__init__(parent := canvas.parentWidget())
        self.setObjectName("lesson")
        assert parent is not None
        parent.installEventFilter(self)
        self.player, self._workspace, self._canvas = player, workspace, canvas
        self.page = ProseView()
        self._tallest = 0
        self._heading, self._answering = holder(self._heading_row()), holder(self._answer_row())
        layout = column(self._heading, self.page, self._answering, spacing=4)
        layout.setContentsMargins(*_MARGINS)
        layout.setStretchFactor(self.page, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hide()
        player.scene_changed.connect(self._begin_scene)
        player.changed.connect(self._refresh)
        player.working_appeared.connect(self._show_working)
        self.page.choice_clicked.connect(player.answer)
        link_terms(self.page, player, workspace)
        later = Qt.ConnectionType.QueuedConnection  # not while the page is half written
        self.page.width_changed.connect(self._refit, later)
        self.page.verticalScrollBar().valueChanged.connect(self._show_way_on, later)
        appearance().changed.connect(self._restyle)
        self._restyle()

    def _heading_row(self) -> QHBoxLayout:
        self.title, self.place = label(role="title"), label(role="muted")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.edited = button(
            "Edited: reset", self.player.reset, "Show the model that the words are about"
        )
        self.reset = IconButton("restore", "Reset this scene", self.player.reset, 16)
        self.back = IconButton("chevron-left", "Back (PageUp)", self.go_back, 18)
        self.counter = button("", self._list_scenes, "Go to a scene")
        self.counter.setAccessibleName("Go to a scene")
        self.on = IconButton("chevron-right", "On (PageDown)", self.go_on, 18)
        self.leave = IconButton("close", "Close the lesson", self.player.close, 16)
        controls = self.edited, self.reset, self.back, self.counter, self.on, self.leave
        layout = row(self.title, self.place, *controls, spacing=4)
        layout.setStretch(0, 1)
        return layout

    def _answer_row(self) -> QHBoxLayout:
        self.box = QLineEdit(placeholderText="Your answer")
        self.box.setFixedWidth(110)
        self.box.setAccessibleName("Your answer")
        self.box.returnPressed.connect(self._submit)
        self.check = button("Check", self._submit)
        self.choices = [
            button(letter, partial(self.player.answer, index))
            for index, letter in enumerate(LETTERS)
        ]
        for choice in self.choices:
            choice.setAccessibleName(f"Choice {choice.text()}")
        self.verdict = label()
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.give_up = button("Show the working", self.player.reveal)
        layout = row(self.box, self.check, *self.choices, self.verdict, self.give_up)
        layout.setContentsMargins(0, 2, 10, 0)
        layout.setStretchFactor(self.verdict, 1)
        return layout

    # Moving

    def go_on(self) -> None:
        """All that a clicker needs: the rest of the text, what is held back, the next beat."""
        if self.player.scene and self.page.turn(forward=True):
            return
        if self.player.holds_back:
            self.player.reveal()
        else:
            self.player.turn(1)

    def go_back(self) -> None:
        if self.player.is_waiting:
            self.player.reset()
        elif not self.page.turn(forward=False):
            self.player.turn(-1)

    def _list_scenes(self) -> None:
        assert self.player.lesson
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(text.caption(text.clipped(self.player.lesson.title, 70))).setEnabled(False)
        for index, scene in enumerate(self.player.lesson.scenes):
            words = text.caption(f"{index + 1}  {text.clipped(scene.title, 70)}")
            action = menu.addAction(words, partial(self.player.go_to, index))
            action.setCheckable(True)
            action.setChecked(index == self.player.index)
        menu.popup(self.counter.mapToGlobal(self.counter.rect().bottomLeft()))

    def _submit(self) -> None:
        try:
            self.player.answer(arithmetic.value_of(self.box.text()))
        except InputError:
            self._say("Type a number, like 0.25 or 2.6/4", "warning")
        if self.player.is_right:
            self._canvas.setFocus()

    # Showing

    def _begin_scene(self) -> None:
        self.setVisible(self.player.lesson is not None)
        self.page.setVisible(self.player.scene is not None)
        self.box.clear()
        self.page.verticalScrollBar().setValue(0)
        self._refresh() if self.player.beat and self.player.scene else self._refit()

    def _restyle(self) -> None:
        frame = f"background: {theme().raised}; border-bottom: 1px solid {theme().border};"
        self.setStyleSheet(f"#lesson {{ {frame} }}")
        self._refit()

    def _refit(self) -> None:
        self._tallest = 0
        self._refresh()

    def _refresh(self) -> None:
        player, hidden = self.player, self._workspace.exact_hidden
        if player.lesson is None or theme().presenting:
            return
        blocks = self._scene_blocks() + working_blocks(player, exact_hidden=hidden)
        if player.question:
            self._show_answering(player.question)
        self._answering.setVisible(player.question is not None)
        self.page.write(blocks, player.numbers.values, exact_hidden=hidden)
        self._show_heading()
        self._fit_height()

    def _show_working(self) -> None:
        if self.isVisible():
            self.page.show_block(len(self._scene_blocks()))

    def _scene_blocks(self) -> list[Block]:
        recalled = self.player.scene.recalls if self.player.scene else ()
        return [*map(Block.of, recalled), *scene_blocks(self.player)]

    def _show_heading(self) -> None:
        """The lesson's own title is left out where it has no room."""
        player = self.player
        assert player.lesson
        lesson, scene = player.lesson.title, player.lesson.scenes[player.index].title
        beats = "".join("●" if n <= player.beat else "○" for n in range(len(player.beats)))
        beats = f"  {beats}" if 1 < len(beats) <= _MOST_DOTS else ""
        self.counter.setText(f"{player.index + 1}/{len(player.lesson.scenes)}{beats}")
        self.edited.setText("Back to the scene" if player.is_waiting else "Edited: reset")
        self.edited.setVisible(player.is_edited or player.is_waiting)
        self.reset.setVisible(self.edited.isHidden())
        self.title.setText(scene)
        self.title.setToolTip(text.tooltip(f"{lesson}: {scene}"))
        self.place.setText(text.clipped(lesson, 44))
        controls = self.edited, self.reset, self.back, self.counter, self.on, self.leave
        shown = self.title, self.place, *(each for each in controls if not each.isHidden())
        needed = sum(each.sizeHint().width() + 8 for each in shown) + sum(_MARGINS)
        self.place.setHidden(needed > self.width())

    def _show_way_on(self) -> None:
        player = self.player
        if self.page.has_more:
            self.on.show_icon("chevron-down", "Read on (PageDown)")
        elif player.holds_back:
            self.on.show_icon("eye-outline", "Reveal the answer (PageDown)")
        else:
            self.on.show_icon("chevron-right", "On (PageDown)")
        self.on.setEnabled(self.page.has_more or player.holds_back or player.can_turn(1))
        is_scrolled = self.page.verticalScrollBar().value() > 0
        self.back.setEnabled(is_scrolled or player.is_waiting or player.can_turn(-1))

    def _show_answering(self, question: Question) -> None:
        player = self.player
        self.box.setHidden(question.answer is None)
        self.check.setHidden(self.box.isHidden())
        for index, choice in enumerate(self.choices):
            choice.setHidden(index >= len(question.choices))
        self.give_up.setHidden(player.shows_working)
        values = map(player.numbers.values.get, question.needs)
        if reason := next((each for each in values if isinstance(each, str)), ""):
            self._say(f"No answer now: {reason}", "warning")
        elif player.given is None:
            within = f"within {text.short(question.tolerance)}"
            self._say(within if question.tolerance else "", "muted")
        elif player.is_right is None:
            self._say("Checking…", "muted")
        elif player.is_right:
            self._say("✓ Right", "good")
        else:
            given = text.short(player.given) if question.answer else LETTERS[int(player.given)]
            self._say(f"✗ Not {given}", "bad")

    def _say(self, words: str, role: str) -> None:
        self.verdict.setText(words)
        self.verdict.setToolTip(words and text.tooltip(words))
        set_role(self.verdict, role)

    def _fit_height(self) -> None:
        """To the text. Neither a beat nor a number that comes and goes shrinks it."""
        parent, layout = self.parentWidget(), self.layout()
        if parent is None or layout is None:
            return
        rest = _MARGINS[1] + _MARGINS[3] + 2 + layout.spacing() + self._heading.sizeHint().height()
        if self.player.question:
            rest += self._answering.sizeHint().height() + layout.spacing()
        height = max(self.page.text_height, 0 if self.page.isHidden() else self.page.line_pitch())
        self._tallest = max(self._tallest, rest + round(height))
        share = 1 if self._canvas.isHidden() else _MOST_SHARE
        self.setFixedHeight(min(self._tallest, round(share * parent.height())))
        self._answering.updateGeometry()  # at once, so that the page knows what fits
        layout.activate()
        self._show_way_on()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Watches the widget that holds this panel and the canvas."""
        if event.type() == QEvent.Type.Resize and self.isVisible():
            self._fit_height()
        return False
