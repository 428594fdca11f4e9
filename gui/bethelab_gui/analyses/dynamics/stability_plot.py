"""Fixed points on a plot: their marks, and F against the spectral radius."""

from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import Qt

from bethelab.run.methods import EXACT
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.plot import Plot, line_pen, method_pen

if TYPE_CHECKING:
    from bethelab.analysis.fixed_points.search import FixedPoint


def point_mark(
    point: "FixedPoint", place: tuple[float, float], *, faint: bool = False
) -> dict[str, Any]:
    """A spot for a scatter plot: a disc if BP can stay on the fixed point, and else a diamond."""
    look, holds = theme(), point.stability in ("stable", "stable if damped")
    size = 11 if holds else 16
    return {
        "pos": place,
        "symbol": "o" if holds else "d",
        "size": look.px(size - 3 if faint else size),
        "brush": faded(look.text if holds else look.warning, 0.35 if faint else 1),
        "pen": line_pen(look.canvas, 1),
    }


class StabilityPlot(Plot):
    """Each fixed point's F against its spectral radius, for models that have no landscape."""

    def __init__(self) -> None:
        super().__init__("F against stability", "spectral radius", "free energy F")

    def draw(self, points: "list[FixedPoint]", exact: float) -> None:
        look = theme()
        spots = {
            index: (point.spectral_radius, point.free_energy)
            for index, point in enumerate(points)
            if point.spectral_radius is not None
        }
        radii, energies = np.array(list(spots.values())).reshape(-1, 2).T
        right = max(1.5, 1.2 * radii.max(initial=0))
        self.clear()
        self.frame([-0.02 * right, right], np.append(energies, exact), room=0.3)
        low, high = self.y_range
        self.curve(line_pen(look.edge, 1.5, Qt.PenStyle.DotLine), np.ones(2), self.y_range)
        self.curve(method_pen(EXACT.name, 1.5), np.array([0, right]), np.full(2, exact))
        self.dots().setData([point_mark(points[index], at) for index, at in spots.items()])
        self.write("stable ", look.muted, (1, high), (1, 0))
        self.write(" unstable", look.muted, (1, high), (0, 0))
        self.write("exact", look.text, (right, exact), (1, 0))
        neighbours: dict[tuple[int, int], list[int]] = {}
        for index, (radius, energy) in spots.items():
            cell = round(12 * radius / right), round(14 * (energy - low) / (high - low))
            neighbours.setdefault(cell, []).append(index)
        for group in neighbours.values():
            words = text.clipped(", ".join(str(index + 1) for index in group), 12)
            self.write(f"  {words}", look.text, spots[group[0]], (0, 0.5), backed=False)
