"""BP's marginals against the exact ones."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt

from bethelab.analysis.errors import marginal_errors
from bethelab.arrays import Floats, Ints, row_of_each
from bethelab_gui.analyses.loops.beliefs_view import BeliefsView
from bethelab_gui.analyses.view import FallbackAction
from bethelab_gui.base import naming, text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.labels import text_width
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.widgets.basics import column, holder, label, row, switch
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Colouring, Workspace

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

_DIAGONAL = "belief = exact"
_MOST_DOTS = 2_000


class View(BeliefsView):
    summary = (
        "Each dot sets a belief against the exact marginal, and moves as BP runs; rings show"
        " its fixed point. On the diagonal BP is right."
    )
    activity = "Running BP to its end"
    reveals_exact = True

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.colour = switch("Colour the nodes by their error", self._switch_colouring)
        self._has_coloured = False
        self.largest, self.mean = Tile("Largest error"), Tile("Mean error")
        self.final = Tile("Largest at the fixed point", "At the end")
        self.plot = Plot("Beliefs against exact marginals", "exact marginal", "BP's belief")
        self._diagonal, self._stems = self.plot.curve(), self.plot.curve()
        self.rings, self.dots, self._marks = (self.plot.dots() for _ in range(3))
        self._caption, self._pointed = self.plot.caption(), self.plot.caption()
        self._states: Ints = np.arange(0)
        self._owners: Ints = np.arange(0)
        self._spots: Floats = np.empty((0, 2))
        tiles = row(self.largest, self.mean, self.final)
        layout = column(row(self.colour, None), tiles, self.plot, spacing=8)
        layout.setStretch(2, 1)
        self._figures = holder(layout)
        self._waiting = label("Solving exactly…", "muted")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.body.addWidget(self._figures)
        self.body.addWidget(self._waiting)
        self.plot.pointed.connect(lambda x, y: workspace.hover(self._variable_at(x, y)))
        self.plot.pressed.connect(lambda x, y: workspace.document.select(self._variable_at(x, y)))
        workspace.pointing_changed.connect(self._mark)
        workspace.document.selection_changed.connect(self._mark)
        workspace.display_changed.connect(self._show_colouring)
        workspace.document.structure_changed.connect(self._await_exact)
        self._show_colouring()

    @property
    def unavailable_reason(self) -> str:
        truth, reference = self.workspace.exact, self.workspace.reference
        if (
            super().unavailable_reason
            or truth is None
            or len(truth.marginals)
            or reference.is_solving
        ):
            return super().unavailable_reason
        why = "their computation was cancelled" if reference.cancelled else truth.note
        return f"There are no exact marginals to compare: {why}."

    def fallback_action(self) -> FallbackAction | None:
        reference = self.workspace.reference
        if reference.cancelled and not super().unavailable_reason:
            return FallbackAction("Solve exactly", reference.try_again)
        return super().fallback_action()

    def recompute(self) -> None:
        if locate := self.locator():
            self.compute(locate, self._draw)

    def follow_run(self) -> None:
        self.redraw()

    def warnings(self) -> Iterator[str]:
        if self.shown and (caveat := self.caveat(self.shown)):
            yield caveat
        yield from super().warnings()

    def leave(self) -> None:
        if self._has_coloured and self.colour.isChecked():
            self.colour.click()

    def _switch_colouring(self) -> None:
        self._has_coloured = self.colour.isChecked()
        self.workspace.set_colouring(
            Colouring.ERROR if self.colour.isChecked() else Colouring.BELIEF
        )

    def _show_colouring(self) -> None:
        self.colour.setChecked(self.workspace.colouring is Colouring.ERROR)

    def _await_exact(self) -> None:
        self._figures.hide()
        self._waiting.show()

    def _draw(self, end: "Snapshot") -> None:
        self.subject = end
        exact, beliefs, look = self.workspace.exact_marginals, self.workspace.beliefs, theme()
        if exact is None or beliefs is None:
            self._owners, self._spots = self._owners[:0], self._spots[:0]
            if self.workspace.settled:
                self._await_exact()
            return
        self._waiting.hide()
        self._figures.show()
        graph, structure = self.workspace.graph, end.flat.structure
        errors = marginal_errors(structure.state_start, beliefs, exact).round(13)
        final = marginal_errors(structure.state_start, end.beliefs, exact).round(13)
        for tile, values in ((self.largest, errors), (self.final, final)):
            worst = naming.variable(graph, int(values.argmax()))
            tile.tell(
                text.number(values.max()), f"at {text.clipped(worst, 20)}" * values.any().item()
            )
        if self.caveat(end):
            self.final.tell(text.NOTHING, "BP reaches none", "warning")
        self.mean.tell(text.number(errors.mean()), f"over {text.counted(len(errors), 'variable')}")

        # Of two states, one tells all. Of too many dots, the worst and an even sample are drawn.
        states = np.delete(
            np.arange(len(exact)), structure.state_start[:-1][structure.cardinalities == 2]
        )
        if len(states) > _MOST_DOTS:
            worst_states = np.argpartition(-np.abs(beliefs - exact)[states], 200)[:200]
            states = np.union1d(states[worst_states], states[:: len(states) // _MOST_DOTS + 1])
        self._states, self._owners = states, row_of_each(structure.state_start)[states]
        xs, ys, ends = exact[states], beliefs[states], end.beliefs[states]
        self._spots = np.column_stack([xs, ys])
        everything = np.concatenate([xs, ys, ends])
        room = max(0.06 * np.ptp(everything), 0.02)
        span = np.array([everything.min() - room, everything.max() + room]).clip(-0.02, 1.02)
        self.plot.frame(span, span, room=0.015)
        self._diagonal.setPen(method_pen("exact", 1.3))
        self.plot.set_curve(self._diagonal, span, span)
        last = span[1] - text_width(_DIAGONAL) * self.plot.pixel_size()[0]
        places = np.linspace(span[0] + 0.1 * np.ptp(span), last, 15)
        middle = places[np.abs(places[:, None] + 0.05 * np.ptp(span) - xs).min(axis=1).argmax()]
        self.plot.set_caption(self._caption, _DIAGONAL, look.muted, (middle, middle), (0, 0))
        few = len(states) <= 200
        self._stems.setPen(line_pen(faded(look.warning, 0.5), 1.2))
        stems = self._spots[: len(xs) * few]
        self._stems.setData(stems[:, 0].repeat(2), stems.ravel(), connect="pairs")
        size = look.px(9 if few else 4)
        ring = line_pen(faded(look.accent, 0.7 if few else 0.25), 1.2)
        self.rings.setData(xs, ends, size=1.6 * size, brush=None, pen=ring)
        self.rings.setVisible(not self.caveat(end))
        self.dots.setData(xs, ys, size=size, brush=faded(look.accent, 0.85), pen=None)
        self._mark()

    def _variable_at(self, x: float, y: float) -> Selection:
        dot = self.plot.nearest(self._spots[:, 0], self._spots[:, 1], x, y)
        return (
            Selection.of(self._owners[dot]) if self.has_answer and dot is not None else NO_SELECTION
        )

    def _mark(self) -> None:
        if not self.has_answer:
            return
        workspace, look = self.workspace, theme()
        pointed = workspace.hovered.variables
        variables = pointed if len(pointed) else workspace.document.selection.variables
        marked = np.flatnonzero(np.isin(self._owners, variables))
        ring = line_pen(look.lit, 2.5)
        self._marks.setData(pos=self._spots[marked], size=look.px(19), brush=None, pen=ring)
        words, (x, y) = "", (math.nan, math.nan)
        if len(variables) == 1 and len(marked):
            dot, graph = marked[np.abs(np.diff(self._spots[marked])).argmax()], workspace.graph
            variable, (x, y) = int(self._owners[dot]), self._spots[dot]
            state = int(self._states[dot] - graph.structure.state_start[variable])
            name = f"{naming.variable(graph, variable)} = {graph.state_name(variable, state)}"
            words = f"{text.clipped(name, 24)}: {text.number(y)}, exact {text.number(x)}"
        side = 1.06 if x > self.plot.x_range.mean() else -0.06
        self.plot.set_caption(self._pointed, words, look.text, (x, y), (side, 0.5))
