"""The scatter plot of the beliefs against the exact marginals."""

import math

import numpy as np

from bethelab.arrays import Floats, Ints, row_of_each
from bethelab.run.methods import EXACT
from bethelab_gui.base import naming, text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.labels import text_width
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.workspace import Workspace

_DIAGONAL = "belief = exact"
_MOST_DOTS, _WORST_DOTS, _MOST_STEMS = 2_000, 200, 200


class ErrorPlot(Plot):
    """One dot for each state, or for a binary variable one in all. It is linked to the canvas."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Beliefs against exact marginals", "exact marginal", "belief")
        self._workspace = workspace
        self._diagonal, self._stems = self.curve(), self.curve()
        self.beliefs, self._marks = self.dots(), self.dots()
        self._diagonal_name, self._reading = self.caption(), self.caption()
        self._states: Ints = np.arange(0)
        self._owners: Ints = np.arange(0)
        self._spots: Floats = np.empty((0, 2))
        self.pointed.connect(lambda x, y: workspace.hover(self._variable_at(x, y)))
        self.pressed.connect(self._select)
        workspace.pointing_changed.connect(self._mark)
        workspace.document.selection_changed.connect(self._mark)
        workspace.document.structure_changed.connect(self._forget)

    def draw(self) -> None:
        """The run as the canvas shows it."""
        exact, beliefs, look = self._workspace.exact_marginals, self._workspace.beliefs, theme()
        if exact is None or beliefs is None or not len(exact):
            return
        structure = self._workspace.graph.structure
        firsts_of_two = structure.state_start[:-1][structure.cardinalities == 2]
        states = np.delete(np.arange(len(exact)), firsts_of_two)
        if len(states) > _MOST_DOTS:  # the worst, and an even sample of the rest
            worst = np.argpartition(-np.abs(beliefs - exact)[states], _WORST_DOTS)[:_WORST_DOTS]
            states = np.union1d(states[worst], states[:: len(states) // _MOST_DOTS + 1])
        self._states, self._owners = states, row_of_each(structure.state_start)[states]
        xs, ys = exact[states], beliefs[states]
        self._spots = np.column_stack([xs, ys])
        room = max(0.08 * np.ptp(self._spots), 0.02)
        span = np.array([self._spots.min() - room, self._spots.max() + room]).clip(-0.02, 1.02)
        self.frame(span, span, room=0.015)
        self._diagonal.setPen(method_pen(EXACT.name, 1.3))
        self.set_curve(self._diagonal, span, span)
        last = span[1] - text_width(_DIAGONAL) * self.pixel_size()[0]
        places = np.linspace(span[0] + 0.2 * np.ptp(span), last, 15)
        clear = places[np.abs(places[:, None] + 0.05 * np.ptp(span) - xs).min(axis=1).argmax()]
        self.set_caption(self._diagonal_name, _DIAGONAL, look.muted, (clear, clear), (0, 0))
        are_few = len(states) <= _MOST_STEMS
        stems = self._spots if are_few else self._spots[:0]
        self._stems.setPen(line_pen(faded(look.warning, 0.6), 1.4))
        self._stems.setData(stems[:, 0].repeat(2), stems.ravel(), connect="pairs")
        colour = faded(look.method(self._workspace.graph.settings.method)[0], 0.85)
        self.beliefs.setData(xs, ys, size=look.px(9 if are_few else 4), brush=colour, pen=None)
        self._mark()

    def _forget(self) -> None:
        self._owners, self._spots = self._owners[:0], self._spots[:0]

    def _variable_at(self, x: float, y: float) -> Selection:
        dot = self.nearest(self._spots[:, 0], self._spots[:, 1], x, y)
        return NO_SELECTION if dot is None else Selection.of(self._owners[dot])

    def _select(self, x: float, y: float) -> None:
        self._workspace.document.select(self._variable_at(x, y))

    def _mark(self) -> None:
        """Ring the dots of the variables that are pointed at, or else selected."""
        if not self.isVisible():
            return
        workspace, look = self._workspace, theme()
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
        side = 1.06 if x > self.x_range.mean() else -0.06
        self.set_caption(self._reading, words, look.text, (x, y), (side, 0.5))
