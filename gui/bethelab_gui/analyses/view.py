"""The base class of the analysis views: their layout, their background work and their marks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QStackedWidget, QWidget

from bethelab import FactorGraph, InputError
from bethelab_gui.analyses import Analysis, Options, analysis_of, examples
from bethelab_gui.analyses.bindings import Binding, binding_of
from bethelab_gui.analyses.interim import Interim
from bethelab_gui.analyses.wording import full_sentence
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.layers import DEFAULT_LAYERS, Layers
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.playback.player import Playable
from bethelab_gui.plots.plot import Plot
from bethelab_gui.widgets.basics import STRETCH, Note, button, column, holder, label, row
from bethelab_gui.widgets.figure import Figure
from bethelab_gui.widgets.stepper import Stepper
from bethelab_gui.widgets.table import Table
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

_Answer = TypeVar("_Answer")
_GRACE_MS = 150
_NARROW, _ROOM_FOR_AN_EXAMPLE = 480, 590
_TABLE_SHARE, _ROW, _MARGIN = 0.27, 24, 10
COMPUTING = "Computing…"


class FallbackAction(NamedTuple):
    """The button under the sentence that stands in for the body."""

    words: str
    action: Callable[[], object]


class AnalysisView(QWidget):
    """One analysis, as a tab. A subclass fills `controls` and `body`, and writes `recompute`.

    From the top, a view has its `summary`, `controls`, `body` (tiles, figures, a table) and `note`.
    The last two give way to a sentence and a `fallback_action` while they have nothing true to say.
    Only the view in front computes.

    The parts in `extras` make way for the figures in a narrow panel. When presenting, so do the
    summary, the controls and those in `body_controls`, until `show_controls` asks for them.
    """

    subject_changed = Signal()  # `follows_model`

    summary: ClassVar[str]
    activity: ClassVar[str] = "Analysing"
    example: ClassVar[examples.ExampleOffer] = examples.GRID
    follows_model: bool = True  # not if it is about an ensemble, whatever model is open
    builds_models: ClassVar[bool] = False  # then its controls are of use on an empty canvas too
    reveals_exact: ClassVar[bool] = False  # then it waits while the exact answer is hidden
    is_quick: ClassVar[bool] = False  # then a drag lets the work in hand finish, and be shown
    stage_share: ClassVar[float] = 0.45  # of the width, beside the canvas when presenting

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__()
        self.workspace, self.files = workspace, files
        self.controls, self.body, self.note = row(spacing=8), column(spacing=8), Note()
        self.extras: list[QWidget] = []
        self.body_controls: list[QWidget] = []
        self.stepper: Stepper | None = None  # if the clicker is to step the view
        self._controls_asked = self._is_behind = False
        self._stand_in: Playable | None = None
        self.job = Job(workspace.jobs, self.activity, self._note_cancelled)
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.offer = button("", self._accept_offer)
        self._offered: FallbackAction | None = None
        self._summary, self._controls = (
            label(self.summary, "muted", wrap=True),
            holder(self.controls),
        )
        self._pages = QStackedWidget()
        offering = row(STRETCH, self.offer, STRETCH)
        sentence = column(STRETCH, self.message, offering, STRETCH, spacing=14, margin=24)
        answer = column(self.body, self.note, spacing=8)
        answer.setStretch(0, 1)
        for page in (sentence, answer):
            self._pages.addWidget(holder(page))
        self._layout = column(self._summary, self._controls, self._pages, spacing=8, margin=_MARGIN)
        self._layout.setStretch(2, 1)
        self.setLayout(self._layout)
        self.setMinimumWidth(1)  # it suits itself to the panel, and never scrolls sideways
        self._side_jobs: list[Job] = []
        self._redraw: Callable[[], object] | None = None
        self._was_narrow: bool | None = None
        self._blocked_by, self._named = "", workspace.graph
        self._example_button: QPushButton | None = None
        self._grace = QTimer(self, singleShot=True, interval=_GRACE_MS)
        self._grace.timeout.connect(self._wait)
        self._resizing = QTimer(self, singleShot=True, interval=0)
        self._resizing.timeout.connect(self.redraw)
        self._bindings: dict[str, tuple[Binding, Callable[[], object] | None]] = {}
        self._awaited: dict[str, str | float] = {}  # options that wait for the answer
        self._acted: dict[str, str | float] = {}
        self._was_cancelled, self._drawn_on = False, workspace.graph.structure
        self._answered = QTimer(self, singleShot=True, interval=0)
        self._answered.timeout.connect(self._set_awaited)
        if self.follows_model:
            workspace.document.replaced.connect(self._forget_options)
            workspace.document.structure_changed.connect(self._wait)
            workspace.document.model_changed.connect(self.model_changed)
            workspace.document.graph_changed.connect(self._follow_names)
            workspace.answers_changed.connect(self._follow_availability)
        workspace.display_changed.connect(self.redraw)
        appearance().changed.connect(self._suit_the_room)
        appearance().changed.connect(self.redraw)

    # What a subclass writes

    def recompute(self) -> None:
        """Start on the present model, which suits the view: call `compute` or `show_message`."""
        raise NotImplementedError

    @property
    def unavailable_reason(self) -> str:
        """Why there is nothing to show, if that is known without any work."""
        if self._is_empty:
            return "The canvas is empty. Add some variables and join them by factors."
        if self.reveals_exact and self.workspace.exact_hidden:
            return "This view would give away the exact answer, which is hidden for now."
        return ""

    def layers(self) -> Layers:
        """What the canvas shows while this view has an answer."""
        return DEFAULT_LAYERS

    def playable(self) -> Playable | None:
        """What Play and Space play while this view has an answer, if not the run."""
        return None

    def model_changed(self) -> None:
        if self.is_quick and self.job.task and self.workspace.document.previewing:
            self._is_behind = True
        elif self.isVisible():
            self.refresh()

    def renamed(self) -> None:
        """Called when a variable, a state or a factor has a new name."""
        self.redraw()

    def fallback_action(self) -> FallbackAction | None:
        """What to offer when there is nothing to show: by default, the `example`."""
        if self.reveals_exact and self.workspace.exact_hidden and not self._is_empty:
            return FallbackAction(
                "Reveal the exact answer", partial(self.workspace.hide_exact, False)
            )
        return FallbackAction(self.example.words, self.open_example) if self.follows_model else None

    def cancelled(self) -> None:
        self.show_message("Cancelled.", FallbackAction("Start again", self.refresh))

    def arrange(self) -> None:
        """Called when the theme, `is_narrow` or `is_bare` changes."""
        for extra in self.extras:
            extra.setVisible(not (self.is_narrow or self.is_bare))
        for control in self.body_controls:
            control.setVisible(not self.is_bare)

    def leave(self) -> None:
        """Called when another tab comes to the front, before the view's work is dropped."""

    def warnings(self) -> Iterator[str]:
        """What must go with a picture of the plots: by default, each tile and note that warns."""
        for tile in self.findChildren(Tile):
            if tile.isVisibleTo(self) and _warns(tile.meaning):
                yield f"{tile.accessibleName()}: {tile.number.text()} ({tile.meaning.text()})"
        for note in self.findChildren(Note):
            if note.isVisibleTo(self) and _warns(note):
                yield note.text()

    # Options

    def bind(
        self,
        key: str,
        control: QWidget | Binding,
        then: Callable[[], object] | None = None,
        words: Sequence[str] = (),
    ) -> None:
        """Tie an option of the `Analysis` to a control. `then` follows a change, as `refresh` may.

        A combo box's rows are the option's words in order, unless `words` gives another order.
        """
        if not isinstance(control, Binding):
            listed = self.analysis.options[key]
            control = binding_of(control, words or (listed if isinstance(listed, tuple) else ()))
        self._bindings[key] = control, then

    def options(self) -> Options:
        """The present value of each of the options that its `Analysis` lists."""
        return {key: self._awaited.get(key, self._option(key)) for key in self._bindings}

    def set_options(self, options: Options) -> None:
        """Set the controls. Every option is given, and only those that differ have an effect."""
        bindings = self._bindings.items()
        self._awaited = {key: options[key] for key, (binding, _) in bindings if binding.waits}
        self._put({key: options[key] for key in self._bindings if key not in self._awaited})
        if self._was_cancelled and self.isVisible():
            self.refresh()
        self._set_awaited()

    def options_to_keep(self) -> Options:
        """Those that a captured scene writes: no default, nor an action that has had its effect."""
        actions = {key for key, (binding, _) in self._bindings.items() if binding.get is None}
        options, defaults = self.options().items(), self.analysis.defaults
        return {k: value for k, value in options if k not in actions and value != defaults[k]}

    @property
    def has_acted(self) -> bool:
        """Whether an option has acted on the model or the run, as a decimation does."""
        return any(self._bindings[key][0].get is None for key in self._acted)

    def _option(self, key: str) -> str | float:
        get = self._bindings[key][0].get
        return get() if get else self._acted.get(key, self.analysis.defaults[key])

    def _put(self, options: Options) -> None:
        sequels = []
        for key, value in options.items():
            if value != self._option(key):
                binding, then = self._bindings[key]
                self._acted[key] = value
                binding.put(value)
                sequels.append(then)
        if self.isVisible():
            for then in dict.fromkeys(filter(None, sequels)):
                then()

    def _set_awaited(self) -> None:
        """One may edit the model, and then the rest wait for the next answer."""
        while self._awaited and self.has_answer and self.job.task is None:
            key = next(iter(self._awaited))
            self._put({key: self._awaited.pop(key)})

    def _forget_options(self) -> None:
        """They were about the last model, as were the rows chosen in its tables."""
        self._awaited, self._acted = {}, {}
        self._wait()
        for table in self.findChildren(Table):
            table.selectionModel().clear()

    def _note_cancelled(self) -> None:
        self._was_cancelled = True
        self.cancelled()

    # For the stage and for export

    @property
    def analysis(self) -> Analysis:
        return analysis_of(type(self))

    def figures(self) -> list[Figure]:
        """The plots and other pictures on show."""
        # One that has just appeared has no size yet. Any other event might change the document.
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        figures = self.findChildren(Figure)
        return [each for each in figures if each.isVisibleTo(self) and not each.is_thumbnail]

    def show_controls(self, shown: bool) -> None:
        """Whether the controls are there while presenting."""
        self._controls_asked = shown
        self._suit_the_room()
        self.redraw()

    # What a subclass calls

    def refresh(self) -> None:
        self._blocked_by, self._was_cancelled = self.unavailable_reason, False
        self._suit_the_controls()
        if self._blocked_by:
            self.drop_side_jobs()
            self.show_message(self._blocked_by)
        else:
            self.recompute()

    def compute(self, work: Callable[[Task], _Answer], draw: Callable[[_Answer], object]) -> None:
        """`work` runs on a thread; an `InputError` from it is shown in the body's place.

        `draw` is called again when the theme, the notation or the size of a plot changes.
        """
        self._redraw = None
        if not self._grace.isActive():
            self._grace.start()

        def finish(receive: Callable[[Any], object], outcome: object) -> None:
            is_behind = self._is_behind
            receive(outcome)
            if is_behind:
                self.refresh()

        self._is_behind = False
        self.job.start(
            work, partial(finish, partial(self.present, draw)), partial(finish, self._fail)
        )

    def interim(self, task: Task, draw: Callable[[_Answer], object]) -> Interim[_Answer]:
        """For `work` that has partial answers to show. An export draws only the whole."""

        def show(answer: _Answer) -> None:
            if not self.is_exported:
                self.present(draw, answer)

        return Interim(task, show)

    def recall(self, draw: Callable[[_Answer], object], answer: _Answer) -> None:
        """In place of `compute`, where the answer is known already."""
        self.job.drop()
        self.present(draw, answer)

    def side_job(self, title: str = "", on_cancel: Callable[[], object] | None = None) -> Job:
        """A further lane of work, which is dropped when the view is hidden."""
        self._side_jobs.append(Job(self.workspace.jobs, title, on_cancel))
        return self._side_jobs[-1]

    def drop_side_jobs(self) -> None:
        for job in self._side_jobs:
            job.drop()

    def present(self, draw: Callable[[_Answer], object], answer: _Answer) -> None:
        self._grace.stop()
        self._pages.setCurrentIndex(1)
        self._redraw, self._drawn_on = lambda: draw(answer), self.workspace.graph.structure
        self._draw_answer()
        if self._awaited:
            self._answered.start()

    def redraw(self) -> None:
        # Others may hear of a new model, and change the display, before this view does.
        is_outdated = self.follows_model and self._drawn_on is not self.workspace.graph.structure
        if self.isVisible() and not is_outdated:
            self._draw_answer()

    def show_message(self, words: str, fallback: FallbackAction | None = None) -> None:
        """A sentence in the body's place. The view's marks leave the canvas."""
        self.job.drop()
        self._replace_body(full_sentence(words), fallback or self.fallback_action())
        self._clear_canvas()

    def open_example(self) -> None:
        self.example.open(self.files)

    def add_example_button(self) -> QPushButton:
        """At the right of the controls."""
        self._example_button = button("Open an example", self.open_example, self.example.words)
        self.controls.addStretch(1)
        self.controls.addWidget(self._example_button)
        return self._example_button

    @property
    def has_answer(self) -> bool:
        return self._redraw is not None

    @property
    def is_exported(self) -> bool:
        """Whether it is on no screen, and only its final picture is wanted."""
        return self.window().testAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)

    @property
    def is_narrow(self) -> bool:
        return self.width() < theme().px(_NARROW)

    @property
    def is_bare(self) -> bool:
        """Whether only the picture is wanted, as when presenting."""
        return theme().presenting and not self._controls_asked

    @property
    def table_rows(self) -> int:
        """As many as suit a table under a plot."""
        return max(2, int(_TABLE_SHARE * self.height() / theme().px(_ROW)))

    # Events

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._wait()
            self._suit_the_room()
            self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.leave()
            self.job.drop()
            self.drop_side_jobs()
            self._wait()
            self._clear_canvas()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._suit_the_example()
        if self.is_narrow != self._was_narrow:
            self._suit_the_room()
            self._resizing.start()

    @property
    def _is_empty(self) -> bool:
        return self.follows_model and not self.workspace.graph.variable_count

    def _draw_answer(self) -> None:
        if self._redraw:
            self._redraw()
        if self.has_answer and self.isVisible():
            layers = self.layers()
            if layers != self.workspace.layers_asked_by(self):
                self.workspace.set_layers(self, layers)
            self._take_play(self.playable())

    def _take_play(self, stand_in: Playable | None) -> None:
        """A view gives back only what it took."""
        if stand_in or self.workspace.player.stand_in is self._stand_in:
            self.workspace.player.set_stand_in(stand_in)
        self._stand_in = stand_in

    def _follow_availability(self) -> None:
        if self.isVisible() and self.unavailable_reason != self._blocked_by:
            self.refresh()

    def _follow_names(self) -> None:
        old, new = self._named, self.workspace.graph
        self._named = new
        if self.isVisible() and old.structure is new.structure and not _are_named_alike(old, new):
            self.renamed()

    def _adopt_plots(self) -> None:
        for plot in self.findChildren(Plot):
            plot.make_card()
            plot.resized.connect(self._resizing.start)

    def _suit_the_room(self) -> None:
        if self._was_narrow is None:
            self._adopt_plots()
        self._was_narrow = self.is_narrow
        self._summary.setHidden(theme().presenting)
        side = theme().px(16) if theme().presenting and not self.follows_model else _MARGIN
        self._layout.setContentsMargins(side, _MARGIN, side, _MARGIN)
        self._suit_the_controls()
        self._suit_the_example()
        self.arrange()

    def _suit_the_controls(self) -> None:
        is_idle = self._is_empty and not self.builds_models
        self._controls.setHidden(self.is_bare or is_idle or not self.controls.count())

    def _suit_the_example(self) -> None:
        if self._example_button:
            self._example_button.setVisible(self.width() >= theme().px(_ROOM_FOR_AN_EXAMPLE))

    def _clear_canvas(self) -> None:
        self.workspace.light(NO_SELECTION)
        self.workspace.show_configuration(None)
        self.workspace.set_underlay(self, None)
        self.workspace.set_overlay(self, None)
        self.workspace.set_layers(self, None)
        self._take_play(None)

    def _accept_offer(self) -> None:
        if self._offered:
            self._offered.action()

    def _wait(self) -> None:
        self._replace_body(COMPUTING, None)

    def _replace_body(self, words: str, fallback: FallbackAction | None) -> None:
        self._grace.stop()
        self._redraw, self._offered = None, None if words == COMPUTING else fallback
        self.message.setText(words)
        self.offer.setText(fallback.words if fallback else "")
        self.offer.setVisible(self._offered is not None)
        self._pages.setCurrentIndex(0)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self.show_message(str(error))
        else:
            self.show_message("This view could not be computed.")
            self.workspace.notices.report(error)


def _warns(words: QLabel) -> bool:
    return bool(words.text()) and words.property("role") in ("warning", "bad")


def _are_named_alike(one: FactorGraph, other: FactorGraph) -> bool:
    """Copies of a graph share their arrays until they differ, so this is quick during a drag."""
    kinds = "names", "state_names", "factor_names"
    pairs = ((getattr(one, kind), getattr(other, kind)) for kind in kinds)
    return all(np.may_share_memory(*pair) or np.array_equal(*pair) for pair in pairs)
