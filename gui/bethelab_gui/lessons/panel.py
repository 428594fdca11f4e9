"""The lesson above the canvas: a heading, the scene's text, and a place to answer."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QMenu, QSizePolicy, QWidget

from bethelab import InputError
from bethelab.quantities import naming
from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.lessons.lesson import Question
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.prose import Paragraph, Words
from bethelab_gui.lessons.prose_view import HIDDEN, Block, ProseView
from bethelab_gui.lessons.reading import LETTERS
from bethelab_gui.widgets.basics import IconButton, button, column, holder, label, row, set_role
from bethelab_gui.workspace import Workspace

_MOST_SHARE = 0.52  # of the height that it shares with the canvas
_MOST_SHARE_PRESENTING = 0.56
_ROOM_FOR_ALL = 800  # on a projector, a narrower panel leaves out what a clicker does
_MARGINS = (14, 4, 4, 8)


class LessonPanel(QFrame):
    """The lesson in the ordinary window. When presenting, the stage's caption takes over."""

    def __init__(self, player: LessonPlayer, workspace: Workspace, canvas: QWidget) -> None:
        super().__init__(stage := canvas.parentWidget())
        self.setObjectName("lesson")
        assert stage is not None
        stage.installEventFilter(self)
        self.player, self._workspace, self._canvas = player, workspace, canvas
        self.page = ProseView()
        self._question_block = self._working_block = 0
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
        self.page.block_clicked.connect(self._choose)
        later = Qt.ConnectionType.QueuedConnection  # not while the page is half written
        self.page.width_changed.connect(self._refit, later)
        self.page.verticalScrollBar().valueChanged.connect(self._follow_scroll, later)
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
        self.box = QLineEdit()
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
        """All that a clicker needs: the rest of the text, what is held back, the next scene."""
        if self.player.scene and self.page.turn(forward=True):
            return
        if self.player.holds_back:
            self.player.reveal()
        else:
            self.player.move(1)

    def go_back(self) -> None:
        if self.player.is_waiting:
            self.player.reset()
            return
        self._fit_height(passed=0)  # the page before is a whole one
        if not self.page.turn(forward=False):
            self.player.move(-1)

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

    def _choose(self, block: int) -> None:
        """A click on a choice's words is as good as one on its letter."""
        if self.player.question and self._question_block < block < self._working_block:
            self.player.answer(block - self._question_block - 1)

    def _submit(self) -> None:
        try:
            self.player.answer(naming.number(self.box.text().strip()))
        except InputError:
            self._say("Type a number, like 0.25", "warning")
        if self.player.is_right:
            self._canvas.setFocus()

    # Showing

    def _begin_scene(self) -> None:
        self.setVisible(self.player.lesson is not None)
        self.page.setVisible(self.player.scene is not None)
        self.box.clear()
        self.page.verticalScrollBar().setValue(0)
        self._refit()

    def _restyle(self) -> None:
        colours = theme()
        frame = f"background: {colours.raised}; border-bottom: 1px solid {colours.border};"
        title = f"font-size: {colours.font().pixelSize()}px;" * colours.presenting
        self.setStyleSheet(f"#lesson {{ {frame} }} #lesson QLabel {{ {title} }}")
        self.box.setFixedWidth(150 if colours.presenting else 110)
        self.box.setPlaceholderText("Answer" if colours.presenting else "Your answer")
        self._refit()

    def _refit(self) -> None:
        self._tallest = 0
        self._refresh()

    def _refresh(self) -> None:
        player = self.player
        if player.lesson is None:
            return
        question, blocks = player.question, []
        if player.scene:
            blocks += [Block(each) for each in player.scene.text]
            blocks += [Block(each, "Try:", theme().good) for each in player.scene.things_to_try]
        if question:
            self._question_block = len(blocks)
            blocks += self._question_blocks(question)
            self._working_block = len(blocks)
            blocks += self._working_blocks(question) if player.shows_working else []
            self._show_answering(question)
        policy = self._answering.sizePolicy()
        policy.setRetainSizeWhenHidden(question is not None)
        self._answering.setSizePolicy(policy)
        self.page.write(blocks, player.numbers.values, exact_hidden=self._workspace.exact_hidden)
        self._show_heading()
        self._follow_scroll()

    def _question_blocks(self, question: Question) -> list[Block]:
        offered = zip(LETTERS, question.choices, strict=False)
        return [
            Block(question.words, "Question:", theme().warning),
            *(
                Block(choice.words, f"{letter}:", theme().muted, clings=True)
                for letter, choice in offered
            ),
        ]

    def _working_blocks(self, question: Question) -> list[Block]:
        values = self.player.numbers.values
        if self._workspace.exact_hidden:
            answer: Paragraph = (Words(HIDDEN),)
        elif question.answer:
            answer = (question.answer,)
        elif self.player.can_judge:
            right = [LETTERS[i] for i, each in enumerate(question.choices) if each.holds(values)]
            answer = (Words(" and ".join(right) or "none of them"),)
        else:
            answer = (Words(text.NOTHING),)
        first, *rest = question.working or [()]
        return [Block((*answer, Words(". "), *first), "Answer:", theme().good), *map(Block, rest)]

    def _show_working(self) -> None:
        self.page.show_block(self._working_block)

    @property
    def _is_cramped(self) -> bool:
        return theme().presenting and self.width() < _ROOM_FOR_ALL

    def _show_heading(self) -> None:
        """Where the lesson's title has no room of its own, it heads the first scene."""
        player, presenting = self.player, theme().presenting
        assert player.lesson
        lesson, scene = player.lesson.title, player.lesson.scenes[player.index].title
        self.counter.setText(f"{player.index + 1}/{len(player.lesson.scenes)}")
        if player.is_waiting:
            self.edited.setText("Return" if self._is_cramped else "Back to the scene")
        else:
            self.edited.setText("Reset" if self._is_cramped else "Edited: reset")
        self.edited.setVisible(player.is_edited or player.is_waiting)
        self.reset.setVisible(not presenting and self.edited.isHidden())
        self.back.setHidden(self._is_cramped)
        self.leave.setHidden(presenting and not player.is_waiting)
        self.title.setWordWrap(False)
        self.title.setText(scene)
        self.title.setToolTip(text.tooltip(f"{lesson}: {scene}"))
        self.place.setText(text.clipped(lesson, 44))
        controls = self.edited, self.reset, self.back, self.counter, self.on, self.leave
        shown = self.title, self.place, *(each for each in controls if not each.isHidden())
        needed = sum(each.sizeHint().width() + 8 for each in shown) + sum(_MARGINS)
        self.place.setHidden(needed > self.width())
        if presenting and self.place.isHidden() and player.index == 0:
            self.title.setText(f"{lesson}: {scene}")
        self.title.setWordWrap(presenting)

    def _show_way_on(self) -> None:
        """On a projector, the place to answer waits for the page that asks."""
        player = self.player
        self._answering.setVisible(
            player.question is not None
            and (not theme().presenting or self.page.has_reached(self._question_block))
        )
        if self.page.has_more:
            self.on.show_icon("chevron-down", "Read on (PageDown)")
        elif player.holds_back:
            self.on.show_icon("eye-outline", "Reveal the answer (PageDown)")
        else:
            self.on.show_icon("chevron-right", "Next scene (PageDown)")
        self.on.setEnabled(self.page.has_more or player.holds_back or player.can_move(1))
        is_scrolled = self.page.verticalScrollBar().value() > 0
        self.back.setEnabled(is_scrolled or player.is_waiting or player.can_move(-1))

    def _show_answering(self, question: Question) -> None:
        player = self.player
        is_over = theme().presenting and player.shows_working
        self.box.setHidden(question.answer is None or is_over)
        self.check.setHidden(self.box.isHidden() or self._is_cramped)
        for index, choice in enumerate(self.choices):
            choice.setHidden(index >= len(question.choices) or is_over)
        self.give_up.setHidden(player.shows_working or self._is_cramped)
        values = map(player.numbers.values.get, question.needs)
        if reason := next((each for each in values if isinstance(each, str)), ""):
            self._say(f"No answer now: {reason}", "warning")
        elif player.given is None:
            within = f"within {text.short(question.tolerance)}"
            self._say(within if question.tolerance and not is_over else "", "muted")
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

    def _follow_scroll(self) -> None:
        """On a projector, a short last page leaves its room to the graph."""
        self._fit_height(self.page.verticalScrollBar().value() if theme().presenting else 0)

    def _fit_height(self, passed: int) -> None:
        """To the text less the pixels `passed`. Numbers that come and go do not shrink it."""
        stage, layout = self.parentWidget(), self.layout()
        if stage is None or layout is None:
            return
        width = self.width() - _MARGINS[0] - _MARGINS[2]
        rest = _MARGINS[1] + _MARGINS[3] + 2 + layout.spacing()
        rest += max(self._heading.heightForWidth(width), self._heading.minimumSizeHint().height())
        if self.player.question:
            rest += self._answering.sizeHint().height() + layout.spacing()
        self._tallest = max(self._tallest, rest + self.page.text_height)
        share = _MOST_SHARE_PRESENTING if theme().presenting else _MOST_SHARE
        self.setFixedHeight(min(self._tallest - passed, round(share * stage.height())))
        self._answering.updateGeometry()  # at once, so that the page knows what fits
        layout.activate()
        self._show_way_on()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Watches the widget that holds this panel and the canvas."""
        if event.type() == QEvent.Type.Resize and self.isVisible():
            self._follow_scroll()
        return False
