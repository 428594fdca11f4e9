"""A heat map with contour lines, marks, and a path over it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from bethelab.arrays import Floats
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.plots.labels import LINE
from bethelab_gui.plots.plot import Plot, line_pen, method_pen

_CONTOURS = 13


@dataclass(frozen=True, eq=False)
class Contours:
    """A function on a grid, as shades and contour lines. A line is a level and its segments' ends.

    `shades` run from 0 at the lowest value to 1, and are NaN where a value is infinite. They follow
    a logarithm of the height, so that shallow wells show beside steep walls.
    """

    xs: Floats
    ys: Floats
    shades: Floats
    lines: list[tuple[float, Floats]]

    @classmethod
    def of(cls, xs: Floats, ys: Floats, values: Floats) -> "Contours":
        """Slow enough to belong on a worker thread."""
        finite = np.isfinite(values)
        low, middle, high = np.quantile(values[finite], [0, 0.3, 1])
        unit = (middle - low) / 6 + 1e-12
        span = np.log1p((high - low) / unit) + 1e-12
        capped, contours = np.minimum(values, high), []
        for shade in np.linspace(0, 1, _CONTOURS + 2)[1:-1]:
            level = float(low + unit * np.expm1(shade * span))
            segments = np.array(pg.isocurve(capped, level)).reshape(-1, 2, 2) - 0.5
            i, j = np.minimum(segments.mean(axis=1).astype(int), np.subtract(values.shape, 2)).T
            whole = finite[i, j] & finite[i + 1, j] & finite[i, j + 1] & finite[i + 1, j + 1]
            cells = segments[whole].reshape(-1, 2)
            contours.append((level, [xs[0], ys[0]] + cells * [xs[1] - xs[0], ys[1] - ys[0]]))
        shades = np.where(finite, np.log1p((capped - low) / unit) / span, np.nan)
        return cls(xs, ys, shades, contours)


class ContourPlot(Plot):
    """The map of the Bethe free energy, most deeply tinted where it is lowest."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.view.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self._image = pg.ImageItem(axisOrder="col-major")
        self.item.addItem(self._image)
        self._lines, self._ahead, self._halo, self._done = (self.curve() for _ in range(4))
        self._steps, self.marks, self.head = (self.dots() for _ in range(3))
        self._levels = [self.caption() for _ in range(_CONTOURS)]
        self._head_name, self._forbidden = self.caption(), self.caption()

    def within(self, x: float, y: float) -> tuple[float, float]:
        """The nearest place on the map, to two decimals."""
        x, y = np.clip([x, y], *np.transpose(self.item.viewRange())).round(2).tolist()
        return x, y

    def show_contours(self, contours: Contours) -> None:
        look, xs, ys = theme(), contours.xs, contours.ys
        self.item.setRange(xRange=xs[[0, -1]], yRange=ys[[0, -1]], padding=0)
        shares = (0.62 * np.linspace(1, 0, 255) ** 1.8).tolist()
        colours = [mixed(look.canvas, look.accent, share) for share in shares]
        table = np.array([c.getRgb() for c in [*colours, mixed(look.canvas, look.bad, 0.18)]])
        index = np.nan_to_num(contours.shades * 254, nan=255).astype(int)
        self._image.setImage(table.astype(np.uint8)[index], levels=(0, 255))
        wide, tall = xs[1] - xs[0], ys[1] - ys[0]
        self._image.setRect(
            QRectF(xs[0] - wide / 2, ys[0] - tall / 2, wide * len(xs), tall * len(ys))
        )
        ends = np.concatenate([segments for _, segments in contours.lines])
        self._lines.setData(*ends.T, connect="pairs", pen=line_pen(faded(look.text, 0.28), 1))
        self._label_contours(contours)
        words = "F = ∞ in the red region" if np.isnan(contours.shades).any() else ""
        self.set_caption(self._forbidden, words, look.bad, (xs[-1], ys[0]), (1, 1))

    def show_marks(self, marks: list[dict[str, Any]], names: list[str]) -> None:
        self.marks.setData(marks)
        self.erase()
        for name, mark in zip(names, marks, strict=True):
            self.write(name, theme().text, mark["pos"], (0.5, -0.22))

    def show_path(self, whole: Floats, done: Floats, head: Floats | None) -> None:
        """Solid as far as `head`, and faint beyond."""
        look, heads = theme(), np.empty((0, 2)) if head is None else head[None]
        travelled = np.vstack([done, heads])
        self._ahead.setData(*whole.T, pen=method_pen("bp", 1.6, 0.5))
        self._halo.setData(*travelled.T, pen=line_pen(faded(look.canvas, 0.8), 5))
        self._done.setData(*travelled.T, pen=method_pen("bp", 2.6))
        self._steps.setData(pos=whole, size=look.px(6), brush=look.accent, pen=look.canvas)
        self.head.setData(pos=heads, size=look.px(19), brush=None, pen=line_pen(look.accent, 3))
        place = (np.nan, np.nan) if head is None else (head[0], head[1])
        self.set_caption(self._head_name, "BP", look.text, place, (-0.3, 1.15))

    def _label_contours(self, contours: Contours) -> None:
        """Up the line that ends highest, which crosses the most of them."""
        xs, ys = contours.xs, contours.ys
        inset = len(xs) // 10
        line = xs[inset + np.nan_to_num(contours.shades[inset:-inset, -1]).argmax()]
        taken = ys[0] + 0.57 * np.ptp(ys)
        for caption, (level, ends) in zip(self._levels, contours.lines, strict=True):
            near = ends[np.abs(ends[:, 0] - line) < (xs[1] - xs[0]) / 100, 1]
            height = near.max(initial=-np.inf)
            fits = (
                taken + 1.4 * theme().px(LINE) * self.pixel_size()[1]
                < height
                < ys[-1] - 0.03 * np.ptp(ys)
            )
            taken = height if fits else taken
            words = text.number(level, 2) if fits else ""
            self.set_caption(caption, words, theme().text, (line, height), (0.5, 0.5))
