"""The plot of one thermodynamic quantity along a scan, for every method."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg

from bethelab import Status
from bethelab.analysis.temperature.scan import Axis, Curve, ScanPoint
from bethelab.analysis.temperature.thermodynamics import METHODS
from bethelab.arrays import Floats
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.labels import (
    LINE,
    METHOD_NAMES,
    End,
    label_ends,
    make_margin,
)
from bethelab_gui.plots.plot import REACH, Plot, line_pen, method_pen


class Quantity(NamedTuple):
    """A thermodynamic quantity: its field in a scan's answers, and its names."""

    attribute: str
    caption: str
    title: str
    symbol: str


QUANTITIES = (
    Quantity("free_energy", "F = −ln Z", "free energy F = −ln Z", "F"),
    Quantity("helmholtz", "−T ln Z", "thermodynamic −T ln Z", "TF"),
    Quantity("energy", "Energy", "total energy U", "U"),
    Quantity("entropy", "Entropy", "total entropy S", "S"),
    Quantity("heat_capacity", "Heat capacity", "total heat capacity C", "C"),
    Quantity("magnetisation", "Magnetisation", "magnetisation", "m"),
)


@dataclass(frozen=True)
class Scan:
    """The points of a scan that have arrived so far. `marks` are the critical values, by method.

    `onsager` has the infinite lattice's curves, by quantity.
    """

    axis: Axis
    values: list[float]
    marks: dict[str, float]
    points: dict[Curve, dict[int, ScanPoint]] = field(default_factory=dict)
    onsager: dict[str, tuple[Floats, Floats]] = field(default_factory=dict)

    def heights(self, curve: Curve, quantity: Quantity) -> Floats:
        """NaN where there is no value. Unless a field is swept, the sign of m is an accident."""
        heights = np.full(len(self.values), np.nan)
        for place, point in self.points[curve].items():
            if (value := getattr(point.found, quantity.attribute)) is not None:
                heights[place] = value
        if quantity.attribute != "magnetisation":
            return heights
        return np.round(heights if self.axis is Axis.FIELD else np.abs(heights), 8)

    def unsettled(self, curve: Curve) -> list[int]:
        points = self.points[curve].items()
        return [place for place, point in points if point.found.status is Status.NOT_CONVERGED]


class ScanPlot(Plot):
    """One curve for each method, with the critical values. A thumbnail has the curves alone."""

    def __init__(self, name: str, *, thumbnail: bool = False) -> None:
        self.is_thumbnail = thumbnail
        super().__init__(name)
        self.lines: dict[Curve, Floats] = {}
        self._values = np.empty(0)
        if thumbnail:
            self.item.hideAxis("left")
            self.item.hideAxis("bottom")
            self.setMinimumHeight(40)

    def _margins(self) -> tuple[int, int, int, int]:
        return (1, 1, 1, 1) if self.is_thumbnail else super()._margins()

    def draw(self, scan: Scan, curves: list[Curve], quantity: Quantity) -> None:
        self.clear()
        self._values = values = np.array(scan.values)
        self.lines = {curve: scan.heights(curve, quantity) for curve in curves}
        self.frame(values, _bulk(np.concatenate([[], *self.lines.values()])), room=0.07)
        if not self.is_thumbnail:
            make_margin(self, [METHOD_NAMES[method] for method in METHODS])
            self._draw_marks(scan)
        ends = {}
        if "exact" in scan.marks and quantity.attribute in scan.onsager and not self.is_thumbnail:
            (xs, ys), pen = scan.onsager[quantity.attribute], line_pen(theme().text, 1.5)
            self.curve(pen, xs, ys)
            ends["onsager"] = End("Onsager", theme().text, pen, (xs[-1], ys[-1]))
        for curve, heights in self.lines.items():
            pen = method_pen(curve.method, 1.2 if self.is_thumbnail else 2)
            colour, unsettled = theme().method(curve.method)[0], scan.unsettled(curve)
            settled = heights.copy()
            settled[unsettled] = np.nan
            self.curve(pen, values, settled)
            if len(known := np.flatnonzero(np.isfinite(heights))) and not self.is_thumbnail:
                if len(known) > 1:  # a lone point, as at β = 0, leads to no name at the far end
                    at = values[-1], heights[known[-1]]
                    ends[curve.method] = End(METHOD_NAMES[curve.method], colour, pen, at)
                spots = [(each, "x", 8) for each in np.intersect1d(unsettled, known)]
                is_sampled = curve.method == "estimate"
                dotted = np.flatnonzero(np.isfinite(settled)) if is_sampled else _alone(settled)
                spots += [(each, "o", 6) for each in dotted]
                self._draw_spots(heights, colour, spots + self._arrows(curve, settled))
        label_ends(self, list(ends.values()))

    def place_at(self, x: float, y: float, preferred: str) -> tuple[int, Curve | None]:
        """The place, and the curve within reach there. Among coinciding ones, the `preferred`."""
        place, pixel = int(np.abs(self._values - x).argmin()), self.pixel_size()[1]
        gaps = {
            curve: abs(heights[place] - y) / pixel - 3 * (curve.method == preferred)
            for curve, heights in self.lines.items()
            if abs(heights[place] - y) < theme().px(REACH) * pixel
        }
        return place, min(gaps, key=gaps.__getitem__, default=None)

    def _draw_marks(self, scan: Scan) -> None:
        """A staircase of flags above the curves, so that no caption crosses a line."""
        marks = sorted((at, method) for method, at in scan.marks.items())
        marks = [mark for mark in marks if scan.values[0] <= mark[0] <= scan.values[-1]]
        low, high = self.y_range
        share = min(0.4, len(marks) * theme().px(LINE) / max(self.item.vb.height(), 50))
        top = low + (high - low) / (1 - share)
        self.item.setYRange(low, top, padding=0)
        self.item.getAxis("left").last = high
        for step, (at, method) in enumerate(marks):
            colour, height = (
                theme().method(method)[0],
                top - (top - high) * (step + 0.5) / len(marks),
            )
            self.curve(line_pen(faded(colour, 0.45), 1), np.full(2, at), np.array([low, height]))
            name = "Onsager" if method == "exact" else METHOD_NAMES[method]
            self.write(f"{name} {text.short(at)}", colour, (at, height), (0, 0.5))

    def _arrows(self, curve: Curve, heights: Floats) -> list[tuple[int, str, int]]:
        """One, at the last place before the curve rejoins the one that goes the other way."""
        other = self.lines.get(Curve(curve.method, -curve.direction))
        if other is None or not curve.direction:
            return []
        apart = np.flatnonzero(np.abs(heights - other) > 4 * self.pixel_size()[1])
        if not len(apart):
            return []
        return [(apart[-1], "t2", 11) if curve.direction > 0 else (apart[0], "t3", 11)]

    def _draw_spots(self, heights: Floats, colour: str, spots: list[tuple[int, str, int]]) -> None:
        marks = [
            {"pos": (self._values[at], heights[at]), "symbol": symbol, "size": theme().px(size)}
            for at, symbol, size in spots
        ]
        self.item.addItem(pg.ScatterPlotItem(marks, brush=colour, pen=None))


def _alone(heights: Floats) -> list[int]:
    """The places of values without a neighbour, which a line would not show."""
    known = np.pad(np.isfinite(heights), 1)
    places: list[int] = np.flatnonzero(known[1:-1] & ~known[:-2] & ~known[2:]).tolist()
    return places


def _bulk(heights: Floats) -> Floats:
    """Without the few values by a divergence, which would flatten all the rest."""
    heights = heights[np.isfinite(heights)]
    if len(heights) < 20:
        return heights
    low, high = np.quantile(heights, [0.08, 0.92])
    reach = 1.5 * (high - low)
    return np.asarray(heights if reach < 1e-6 else np.clip(heights, low - reach, high + reach))
