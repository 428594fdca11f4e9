"""The plots of a decimation: what the messages count, and the clauses that are left."""

from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QWidget

from bethelab.model.flat import UNOBSERVED
from bethelab.sat.formula import Formula
from bethelab_gui.analyses.sat.decimating import Decimator
from bethelab_gui.analyses.sat.density_plot import Points, trace
from bethelab_gui.base.theme import theme
from bethelab_gui.plots.key import Entry, draw_key
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.widgets.basics import column


class _Line(NamedTuple):
    name: str
    pen: QPen
    points: Points


class _ProgressPlot(Plot):
    """Lines against the number of variables fixed, each with a dot at its end."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.count_along("bottom")
        self._drawn: object = None

    def draw(self, titles: tuple[str, str], variables: int, top: float, lines: list[_Line]) -> None:
        if self._drawn == (asked := (titles, variables, top, lines, self.item.vb.size(), theme())):
            return
        self._drawn = asked
        self.clear()
        self.set_titles(*titles)
        self.set_left_width(62)
        heights = [height for line in lines for _, height in line.points]
        self.frame(np.array([-0.02, 1.04]) * variables, [0.0, top, *heights])
        for _, pen, points in lines:
            trace(self, points, pen, dotted=False)
            trace(self, points[-1:], pen)
        key = [Entry(name, pen.color(), pen) for name, pen, _ in lines if name]
        draw_key(self, key, right=False, top=False)


class DecimationPlots(QWidget):
    """The two plots. `estimates`, `true` and `left` are their points."""

    def __init__(self, decimator: Decimator) -> None:
        super().__init__()
        self._decimator = decimator
        self.estimates: list[tuple[float, float]] = []
        self.true: Points = []
        self.left: list[tuple[float, float]] = []
        self._true_at: dict[int, float] = {}
        self._start = self._open_at_start = 0
        self._counts = _ProgressPlot("What the messages count as variables are fixed")
        self._clauses = _ProgressPlot("Clauses left")
        self.setLayout(column(self._counts, self._clauses, spacing=8))

    def draw(
        self,
        formula: Formula,
        bethe: float | None,
        true: float | None,
        *,
        hides_true: bool,
        brief: bool,
    ) -> None:
        """`bethe` and `true` are the logarithms of the present model's counts, where known."""
        decimator, variables = self._decimator, formula.clauses.variable_count
        if not decimator.shown:
            self._start = int(np.count_nonzero(formula.flat.observed != UNOBSERVED))
            self._open_at_start, self._true_at = formula.open_clauses, {}
        fixed, now = self._start, self._start + decimator.shown
        if true is not None:
            self._true_at[now] = true
        self.true = [] if hides_true else sorted(self._true_at.items())
        self.estimates, self.left = [], [(fixed, self._open_at_start)]
        for each in decimator.rounds:
            if each.estimate is not None:
                self.estimates.append((fixed, each.estimate))
            fixed += len(each.variables)
            self.left.append((fixed, each.open_clauses))

        if decimator.has_begun and decimator.by_surveys:
            is_blind = decimator.outcome and not any(height for _, height in self.estimates)
            name = "surveys: no guidance" if is_blind else "surveys"
            title, lines = "ln clusters", [_Line(name, method_pen("surveys"), self.estimates)]
        else:
            if bethe is not None and (not decimator.rounds or decimator.outcome):
                self.estimates.append((now, bethe))
            name = "Bethe" if self.estimates or not decimator.rounds else "BP did not converge"
            title, lines = "ln solutions", [_Line(name, method_pen("bp"), self.estimates)]
            # Played at once, it knows only its two ends, and no line may claim what lies between.
            if self.true and not (len(self.true) == 2 and len(decimator.rounds) > 2):
                lines.append(_Line("exact", method_pen("exact"), self.true))
        self._clauses.setHidden(brief)
        self._counts.draw(("variables fixed" if brief else "", title), variables, 1, lines)
        left = _Line("", line_pen(theme().muted), self.left)
        titles = "variables fixed", "clauses left"
        self._clauses.draw(titles, variables, max(1, len(formula.clauses)), [left])
