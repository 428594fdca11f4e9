"""The view of F along one belief or message, whose slope vanishes at a fixed point."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt

from bethelab.analysis.notation import Notation
from bethelab.model import FlatGraph
from bethelab.run.frames import Frame
from bethelab.run.verdict import Phase
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.bindings import Binding
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.widgets.basics import button, holder, row
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.fixed_points.slices import Slice, SlicePoint
    from bethelab.bp.snapshot import Snapshot

_FLAT = 1e-6


@dataclass(frozen=True)
class _SliceCurve:
    """F along a slice, with the point at `rest`."""

    slice: "Slice"
    curve: "list[SlicePoint]"
    rest: "SlicePoint"


class View(BpView):
    summary = (
        "Fixed points of BP are stationary points of F(b), the Bethe free energy of the beliefs:"
        " drag a belief or a message away, and it takes on a slope."
    )
    activity = "Slicing the free energy"

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self._answer: _SliceCurve | None = None
        self._here: SlicePoint | None = None
        self._moving = self.side_job()
        self._left: Frame | None = None  # on the canvas until the shifted messages are
        self.subject = Fitted(role="title")
        self.value, self.rise = Tile("Probability"), Tile("Rise of F(b)")
        self.slope = Tile("Slope dF(b)/dΔh", "Slope")
        self.other_form = Fitted(role="muted")
        self.plot = Plot("A slice of the free energy", "shift Δh", "rise of F(b)")
        self.plot.setCursor(Qt.CursorShape.SizeHorCursor)
        self.dial = Dial("Shift Δh", -1.5, 1.5, 0.01, "The shift away from the fixed point")
        self.back = button("Back", lambda: self.shift_to(0.0), "Back to the fixed point")
        self._level, self._curve, self._tangent = (self.plot.curve() for _ in range(3))
        self._dots, self._caption = self.plot.dots(), self.plot.caption()
        self.body.addWidget(self.subject)
        self.body.addLayout(row(self.value, self.rise, self.slope))
        self.body.addWidget(self.other_form)
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(shifting := holder(row(self.dial, self.back, spacing=8)))
        self.body_controls += [shifting, self.other_form]
        self.plot.pressed.connect(self._drag)
        self.dial.changed.connect(self.shift_to)
        workspace.document.selection_changed.connect(self._reselected)
        self.dial.show_value(0.0)
        self.bind("shift", Binding(lambda: self.dial.value, self.shift_to, waits=True))

    def recompute(self) -> None:
        flat, selection = self.workspace.graph.freeze(), self.workspace.document.selection
        kept = self._answer.slice.point if self._answer else None
        kept = kept if kept and kept.flat is flat else None
        near = kept if kept and not self.rests_elsewhere(kept) else self.shown
        self.compute(partial(_slice, flat, near, selection), self._draw)

    def follow_run(self) -> None:
        assert self._answer
        frame = self.workspace.frame
        is_news = frame is not self._left and self._moving.task is None
        if self.rests_elsewhere(self._answer.slice.point):
            self.refresh()
        elif is_news and frame and frame.verdict.phase in (Phase.EXACT, Phase.CONVERGED):
            self._here = self._answer.rest  # BP has run on
            self.dial.show_value(0.0)
            self._draw_position()
        self._tell_other_form()

    def shift_to(self, shift: float) -> None:
        """Move along the slice, and put the displaced messages on the canvas."""
        if not (self._answer and self.has_answer):
            return
        along, reach = self._answer.slice, self._answer.curve[-1].shift
        shift = min(max(shift, -reach), reach)
        self.dial.show_value(shift)
        self._moving.start(lambda _: (along.at(shift), along.snapshot(shift)), self._arrive)

    def _drag(self, shift: float) -> None:
        self.shift_to(round(shift, 2) if abs(shift) > 0.025 else 0.0)

    def _arrive(self, moved: "tuple[SlicePoint, Snapshot]") -> None:
        self._here, self._left = moved[0], self.workspace.frame
        self._draw_position()
        self.workspace.player.start_from(moved[1])

    def _reselected(self) -> None:
        selection = self.workspace.document.selection
        if self.isVisible() and (selection.variable, selection.message) != (None, None):
            self.refresh()

    def _draw(self, answer: _SliceCurve) -> None:
        if answer is not self._answer:
            self._answer, self._here = answer, answer.rest
            self.dial.show_value(0.0)
        along, graph = answer.slice, self.workspace.graph
        name = naming.variable(graph, along.variable)
        self.subject.setText(
            text.clipped(
                f"The belief of {name}"
                if along.message is None
                else f"The message {naming.message(graph, along.message)}",
                56,
            )
        )
        if sum(point.slope is not None for point in answer.curve) <= 1:
            self.note.tell(
                "Hard constraints tie this belief to its neighbours', so F is infinite on both"
                " sides. Select another variable, or a message from this one to a constraint.",
                role="warning",
            )
        else:
            moved = "this variable" if len(along.moved) == 1 else "the factor's variables"
            self.note.tell(
                f"The shift moves the belief of {moved}, and the factors' beliefs follow. Select"
                " any variable or message to shift. Space lets BP run on."
            )
        self.workspace.light(
            Selection.of(along.moved, messages=() if along.message is None else along.message)
        )
        shifts, rises = np.array([(point.shift, point.rise) for point in answer.curve]).T
        self.plot.frame(shifts, np.append(rises, 1e-8), room=0.1)  # rounding is not a shape
        self.plot.add_room(below=20)
        self._level.setPen(line_pen(theme().edge, 1, Qt.PenStyle.DotLine))
        self.plot.set_curve(self._level, shifts[[0, -1]], np.zeros(2))
        self._curve.setPen(method_pen("bp", 2.6))
        self.plot.set_curve(self._curve, shifts, rises)
        self.plot.set_caption(self._caption, "fixed point", theme().text, (0, 0), (0.5, -0.25))
        self._draw_position()
        self.follow_run()

    def _draw_position(self) -> None:
        assert self._here
        assert self._answer
        here, look = self._here, theme()
        self._tell_value(self._answer, here)
        spots = [{"pos": (0, 0), "size": look.px(8), "brush": look.text, "pen": look.canvas}]
        self._tangent.setVisible(here.slope is not None)
        if here.slope is None:
            self.rise.tell("∞", "no consistent beliefs", "bad")
            self.slope.tell(text.NOTHING, "hard zeros forbid this", "bad")
        else:
            is_flat = abs(here.slope) < _FLAT and here.shift == 0
            rise = round(here.rise, 12) if here.shift else 0.0
            side = "above" if rise > 0 else "below" if rise < 0 else "level with"
            self.rise.tell(text.number(rise, signed=True), f"{side} the fixed point")
            self.slope.tell(
                text.number(0.0 if is_flat else here.slope, signed=True),
                "flat" if is_flat else "sloping" if abs(here.slope) >= _FLAT else "",
                "good" if is_flat else "warning",
            )
            colour, steps = look.good if is_flat else look.warning, np.array([-0.45, 0.45])
            self._tangent.setPen(line_pen(colour, 2, Qt.PenStyle.DashLine))
            self.plot.set_curve(self._tangent, here.shift + steps, here.rise + here.slope * steps)
            place = here.shift, here.rise
            spots.append({"pos": place, "size": look.px(15), "brush": colour, "pen": look.canvas})
        self._dots.setData(spots)

    def _tell_other_form(self) -> None:
        """Away from the fixed point, the Run tab's number is another function than F(b)."""
        assert self._answer
        frame, rest = self.workspace.frame, self._answer.slice.point.free_energy
        if frame is None or frame.free_energy is None or rest is None:
            return
        form = "belief" if frame.uses_belief_form else "message"
        rise = text.number(round(frame.free_energy - rest, 8), signed=True)
        self.other_form.brief = f"Rise of the {form} form: {rise}"
        self.other_form.setText(f"The Run tab shows the {form} form of F, whose rise is {rise}.")
        self.other_form.setToolTip("The forms of F agree only at a fixed point")

    def _tell_value(self, answer: _SliceCurve, here: "SlicePoint") -> None:
        """In the chosen notation, where that applies."""
        along, graph, notation = answer.slice, self.workspace.graph, self.workspace.notation
        now, rest = (notation.number(point.logs) for point in (here, answer.rest))
        if now is None or rest is None:
            now, rest = here.probability, answer.rest.probability
            state = graph.state_name(along.variable, along.state)
            event = f"{naming.variable(graph, along.variable)} = {state}"
            self.value.rename(f"P({event})", "Probability")
        elif notation is Notation.FIELD:
            self.value.rename("Field h")
        else:
            self.value.rename("Log-likelihood ratio L = −2h", "L = −2h")
        now, rest = (round(value, 12) for value in (now, rest))
        self.value.tell(text.number(now), f"{text.number(rest)} {wording.AT_REST}")


def _slice(
    flat: FlatGraph, near: "Snapshot | None", selection: Selection, task: Task
) -> _SliceCurve:
    from bethelab.analysis.fixed_points.search import fixed_point
    from bethelab.analysis.fixed_points.slices import Slice, freest_variable

    point = fixed_point(flat, near, progress=task)
    variable, message = selection.variable, selection.message
    if variable is None and message is None:
        variable = freest_variable(point)
    along = Slice(point, variable=variable, message=message)
    return _SliceCurve(along, along.curve(progress=task), along.at(0.0))
