"""The applications view: the data, the dials and the score of what the canvas is solving."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from bethelab import FactorGraph
from bethelab.arrays import Floats
from bethelab.families.applications import (
    Application,
    Map,
    Picture,
    Puzzle,
    Sudoku,
    Track,
    application_of,
)
from bethelab.model import UNOBSERVED
from bethelab.run.methods import method_of
from bethelab.run.verdict import Phase
from bethelab_gui.analyses import UNSET
from bethelab_gui.analyses.applications.controls import Controls
from bethelab_gui.analyses.applications.editing import Editing
from bethelab_gui.analyses.applications.errors_plot import ErrorsPlot
from bethelab_gui.analyses.applications.picture_figure import PictureFigure
from bethelab_gui.analyses.bindings import Binding, clamped
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.view import FallbackAction
from bethelab_gui.analyses.wording import full_sentence
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.theme import theme
from bethelab_gui.document.document import Command
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import button, holder, label, row, set_role
from bethelab_gui.widgets.stepper import Stepper
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Colouring, Workspace

if TYPE_CHECKING:
    from bethelab.analysis.puzzles import PuzzleSteps
    from bethelab.bp.snapshot import Snapshot

_STEP_MS = 160
_QUICK_TO_REPLAY = 1000  # edges. The plot of such a model does not blink while it waits.
_ROOM_FOR_BOTH = 720  # the pictures and the plot


class _Words(NamedTuple):
    """The names of the two tiles, what the errors count, and what they are the errors of."""

    before: str
    after: str
    measure: str
    guess: str


_WORDS = {
    Picture: _Words("Noisy", "Cleaned", "wrong pixels", ""),
    Track: _Words("Readings", "Tracked", "mean error", ""),
    Sudoku: _Words("Filled in", "Rules broken", "rules broken", "by the likeliest digits"),
    Map: _Words("Coloured", "Clashes", "clashing borders", "of the likeliest colours"),
}


class View(BpView):
    summary = "Messages clean a picture, track a walker, or lead the way through a puzzle."
    activity = "Decimating"
    builds_models = True
    stage_share = 0.4

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.application: Application | None = None
        self.steps: PuzzleSteps | None = None
        self.history: Floats | None = None
        self._as_opened = application_of(workspace.graph)
        self._panel, self._plays_when_ready, self._holds_truth = "all", False, False
        self.editing = Editing(workspace, self)
        self.dials = Controls(workspace, files, self.editing, self.side_job("Building"))
        self.controls.addWidget(self.dials)
        self.before, self.after = Tile(""), Tile("")
        self.original, self.noisy = PictureFigure("Original"), PictureFigure("Noisy")
        self.original.setCursor(Qt.CursorShape.CrossCursor)
        self.decimation = Stepper("Cells filled", _STEP_MS)
        self.decimate = button("Decimate", self._decimate, "Fix the surest, run again, and repeat")
        self.verdict, self.plot = label(wrap=True), ErrorsPlot()
        self._stepping = holder(row(self.decimate, self.decimation))
        self._pictures = holder(row(self.original, self.noisy, spacing=8))
        for part, stretch in (
            (self._stepping, 0),
            (self._pictures, 5),
            (holder(row(self.before, self.after)), 0),
            (self.verdict, 0),
            (self.plot, 4),
        ):
            self.body.addWidget(part, stretch)
        self.body.addStretch(0)

        self.bind("panel", Binding(lambda: self._panel, self._choose_panel), self.redraw)
        for field in self.dials.dials:
            self.bind(field, Binding(None, partial(self._set_field, field)))
        self.bind("step", Binding(None, self._go_to_step, waits=True))
        self.original.stroked.connect(self.dials.paint)
        self.original.released.connect(self.editing.finish)
        self.decimation.changed.connect(self._show_step)
        self.decimation.playing_changed.connect(self._resizing.start)
        self.plot.pressed.connect(lambda sweep, _: workspace.player.go_to_sweep(round(sweep)))
        workspace.document.replaced.connect(self._note_opened)
        workspace.document.history_changed.connect(self._trace)
        workspace.display_changed.connect(lambda: self._hold_truth(self.isVisible()))

    @property
    def unavailable_reason(self) -> str:
        if application_of(self.workspace.graph):
            return ""
        return "This view is for a noisy picture, a track, a Sudoku or a map."

    def fallback_action(self) -> FallbackAction:
        return FallbackAction("Clean a picture", partial(self.files.open_example, "picture"))

    def refresh(self) -> None:
        self.application = application_of(self.workspace.graph)
        self.dials.follow(self.application)
        self._hold_truth(self.isVisible())
        super().refresh()

    def _hold_truth(self, is_in_front: bool) -> None:
        """A picture is judged by its original, so nothing waits for its ln Z to be sampled."""
        is_held = is_in_front and isinstance(self.application, Picture)
        is_held = is_held and self.workspace.colouring is not Colouring.ERROR
        if is_held != self._holds_truth:
            self._holds_truth = is_held
            self.workspace.reference.hold(is_held)

    def recompute(self) -> None:
        graph, shown = self.workspace.graph, self.application
        step = self.steps.step_of(graph) if self.steps else None
        if not self.has_answer or graph.structure.edge_count > _QUICK_TO_REPLAY:
            self.history = None
        if step is None:
            self.decimation.pause()
            self._take_steps(None)
        elif self.steps and not self.editing.is_under_way:
            self.decimation.show_steps(step, self.steps.last)
        if step is None and isinstance(shown, Puzzle):
            self.compute(partial(_steps, shown, graph), self._take_steps_and_draw)
            self.present(self._draw, None)
        else:
            self.recall(self._draw, None)

    def warnings(self) -> Iterator[str]:
        if self.verdict.isVisibleTo(self) and self.verdict.property("role") == "bad":
            yield self.verdict.text()
        if self.note.text():
            yield self.note.text()

    def leave(self) -> None:
        self.editing.finish()
        self._hold_truth(False)

    def follow_run(self) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resizing.start()

    # Options

    def _note_opened(self) -> None:
        self._as_opened = application_of(self.workspace.graph)
        self.decimation.pause()
        self._take_steps(None)

    def _choose_panel(self, panel: str) -> None:
        self._panel = panel

    def _set_field(self, field: str, value: float) -> None:
        """With no number, it goes back to what the model was opened with."""
        shown = application_of(self.workspace.graph)
        if hasattr(shown, field) and hasattr(self._as_opened, field):
            value = getattr(self._as_opened, field) if value == UNSET else value
            if value != self.editing.fields.get(field, getattr(shown, field)):
                self.editing.change(**{field: value})
                self.editing.finish_soon()

    def _go_to_step(self, step: float) -> None:
        self.decimation.go_to(round(clamped(step, 0, self.decimation.last)))

    # Decimating

    def _take_steps(self, steps: "PuzzleSteps | None") -> None:
        wants_play, self._plays_when_ready = self._plays_when_ready, False
        self.steps, self.stepper = steps, self.decimation if steps else None
        self.decimation.stops = [steps.last] if steps else []
        self.decimation.show_steps(0, steps.last if steps else 0)
        if steps and wants_play:
            self.decimation.play_to(steps.last)

    def _take_steps_and_draw(self, steps: "PuzzleSteps") -> None:
        if steps is not self.steps:
            self._take_steps(steps)
        self._draw(None)

    def _decimate(self) -> None:
        self._plays_when_ready = self.steps is None
        if self.steps and self.decimation.value == self.steps.last:
            self.decimation.go_to(0)
        elif self.steps:
            self.decimation.play_to(self.steps.last)

    def _show_step(self, step: int) -> None:
        if self.steps:
            observed = self.steps.observed(step)
            self.editing.preview(
                Command("Decimate", lambda graph: graph.observe_all(observed), minor=True)
            )
            self.editing.finish_soon(4 * _STEP_MS if 0 < step < self.steps.last else 0)

    # Drawing

    def _draw(self, _: None) -> None:
        if (shown := self.application) is None:
            return
        self._choose_parts(shown)
        if isinstance(shown, Picture):
            self.original.show_picture(shown.original / (shown.greys - 1))
            self.noisy.show_picture(shown.noisy / (shown.greys - 1))
        frame, words = self.workspace.frame, _WORDS[type(shown)]
        if frame is None and not self.workspace.settled:
            return
        self.before.rename(words.before)
        self.after.rename(words.after)
        if isinstance(shown, Puzzle):
            self._tell_of_puzzle(shown)
        else:
            self.before.tell(*_scored(shown, shown.errors_before or 0))
        if frame is None or frame.beliefs is None:
            why = "no state is left" if frame else self.workspace.player.problem
            self.after.tell(text.NOTHING, why)
        elif frame.sweeps < 1:
            self.after.tell(text.NOTHING, "no sweep yet")
        else:
            self.after.tell(*_scored(shown, shown.errors(frame.beliefs)))
        swings = frame and frame.verdict.phase is Phase.OSCILLATING and frame.verdict.text
        self.note.tell(full_sentence(swings) if swings else "", role="warning")
        self._trace()
        if self.plot.isVisibleTo(self):
            names = words.before.lower(), words.after.lower()
            history = np.empty((0, 2)) if self.history is None else self.history
            self.plot.draw(history, words.measure, names, shown.errors_before)
        self.plot.show_cursor(frame.sweeps if frame and self.history is not None else None)

    def _choose_parts(self, shown: Application) -> None:
        panel, is_picture = self._panel, isinstance(shown, Picture)
        has_pictures = is_picture and panel in ("all", "pictures", "noisy")
        has_room = not (has_pictures and self.height() < theme().px(_ROOM_FOR_BOTH))
        self._pictures.setVisible(has_pictures)
        self.original.setVisible(panel != "noisy")
        self.original.hint = "" if self.is_bare else ": paint on it"
        self._stepping.setVisible(isinstance(shown, Puzzle) and not self.is_bare)
        self.verdict.setVisible(isinstance(shown, Puzzle))
        graph = self.workspace.graph
        is_open = (graph.freeze().observed == UNOBSERVED).any()
        has_curve = bool(is_open) and method_of(graph.settings).has_messages
        has_curve &= (
            not self.decimation.is_playing or graph.structure.edge_count <= _QUICK_TO_REPLAY
        )
        self.plot.setVisible(panel in ("all", "plot") and has_room and has_curve)
        self.body.setStretch(self.body.count() - 1, self.plot.isHidden() and not has_pictures)

    def _tell_of_puzzle(self, puzzle: Puzzle) -> None:
        observed, steps = self.workspace.graph.freeze().observed, self.steps
        self.before.tell(f"{puzzle.filled(observed):,} of {len(puzzle.cells(observed)):,}")
        step = steps.step_of(self.workspace.graph) if steps else None
        words, role = "", "muted"
        if steps and step is not None:
            outcome, choices = steps.decimation, steps.choices(step)
            if step == steps.last:
                words, role = full_sentence(outcome.note), "good" if outcome.solved else "bad"
            elif step and choices:
                words = (
                    f"{text.counted(choices, 'round')} of choices so far, and all that they force."
                )
            elif step:
                words = "No choice yet: the rules force all these."
        self.decimate.setText("Take back" if steps and step == steps.last > 0 else "Decimate")
        self.decimate.setEnabled(not (steps and steps.last == 0))
        self.verdict.setText(words)
        self.verdict.setMinimumHeight(2 * self.verdict.fontMetrics().height())
        set_role(self.verdict, role)

    def _trace(self) -> None:
        """The replay of a large model would take from a drag half of its speed."""
        document, shown = self.workspace.document, self.application
        is_dragged = document.previewing and document.graph.structure.edge_count > _QUICK_TO_REPLAY
        if shown and self.has_answer and self.plot.isVisible() and not is_dragged:
            self.retrace(partial(_history, shown), self._take_history)

    def _take_history(self, history: Floats) -> None:
        self.history = history
        self.redraw()


def _steps(puzzle: Puzzle, graph: FactorGraph, task: Task) -> "PuzzleSteps":
    from bethelab.analysis.puzzles import puzzle_steps

    return puzzle_steps(puzzle, graph, task)


def _history(shown: Application, snapshots: "Iterator[Snapshot]") -> Floats:
    judged = (s for s in snapshots if s.sweeps >= 1 and s.verdict.phase is not Phase.CONTRADICTION)
    return np.array([(each.sweeps, shown.errors(each.beliefs)) for each in judged]).reshape(-1, 2)


def _scored(shown: Application, errors: float) -> tuple[str, str]:
    """A tile's number, and what it means."""
    if isinstance(shown, Picture):
        share = errors / (shown.rows * shown.columns)
        return f"{share:.1%} wrong", text.counted(round(errors), "pixel")
    if isinstance(shown, Track):
        return text.number(errors, 2), "mean error"
    return f"{errors:,}", _WORDS[type(shown)].guess
