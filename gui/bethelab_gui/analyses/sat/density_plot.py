"""Plots of random K-SAT against α."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPen

from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.plot import Plot, line_pen, method_pen

if TYPE_CHECKING:
    from bethelab.sat.density import Density

Points = Sequence[tuple[float, float]]


def trace(plot: Plot, points: Points, pen: QPen, *, dotted: bool = True) -> None:
    xs, ys = np.reshape(np.array(points, float), (-1, 2)).T
    plot.curve(pen, xs, ys)
    if dotted:
        plot.dots(xs, ys, 6, brush=pen.color())


class DensityPlot(Plot):
    """A plot against α, with the threshold marked and the side without solutions shaded."""

    def __init__(self, name: str, y_title: str) -> None:
        super().__init__(name, "clauses per variable, α", y_title)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def begin(self, alphas: Sequence[float], heights: Sequence[float], threshold: float) -> None:
        self.clear()
        margin = 0.02 * (max(alphas) - min(alphas))
        self.frame([min(alphas) - margin, max(alphas) + margin], list(heights), room=0.1)
        self.shade((threshold, self.x_range[1]), faded(theme().muted, 0.12))
        self.curve(line_pen(theme().edge, 1), self.x_range, np.zeros(2))
        self.curve(method_pen("exact", 1.5), np.full(2, threshold), self.y_range)

    def error_bars(self, points: Points, errors: Sequence[float], colour: str) -> None:
        """Two standard errors each way."""
        alphas, heights = np.reshape(np.array(points, float), (-1, 2)).T
        ends = heights[:, None] + np.outer(errors, [-2, 2, np.nan])
        self.curve(line_pen(colour, 1), alphas.repeat(3), ends.ravel())


def known(points: "Sequence[Density]", quantity: str) -> list[tuple[float, float]]:
    """Pairs of α and a field of `Density`, where it has a value."""
    pairs = [(point.alpha, getattr(point, quantity)) for point in points]
    return [pair for pair in pairs if pair[1] is not None]
