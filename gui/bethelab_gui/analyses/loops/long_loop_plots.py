"""The two plots of the view of long loops: free energies, and the lengths of loops, by size."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtGui import QPen

from bethelab.arrays import Floats
from bethelab_gui.base.theme import theme
from bethelab_gui.plots.bars import name_columns
from bethelab_gui.plots.label_placement import LabelPlacer, Place, along
from bethelab_gui.plots.plot import Plot, line_pen

if TYPE_CHECKING:
    from bethelab.analysis.loops.loop_lengths import LoopLengths


class Series(NamedTuple):
    """A curve through some of the sizes. NaN stands for a value, or an error, that it lacks.

    A point with an error is a sampled one.
    """

    words: str
    pen: QPen
    sizes: Floats
    values: Floats
    errors: Floats | None = None
    symbol: str = "o"
    is_labelled_above: bool = True

    def of_loops(self, loops: "Sequence[LoopLengths | None]") -> "Series":
        """The mean lengths of these loops, at the same sizes."""
        means = np.array([each.mean if each else np.nan for each in loops])
        return self._replace(values=means, errors=None)


class SizePlot(Plot):
    """Curves against a size on a logarithmic axis, which is whole before the points have come."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._sizes: Sequence[int] = (1,)
        self.curves: Sequence[Series] = ()

    def nearest_curve(self, size: int, y: float) -> str | None:
        """The words of the curve whose point at this size is nearest to this height."""
        distances = {
            curve.words: abs(value - y)
            for curve in self.curves
            for value in curve.values[(curve.sizes == size) & np.isfinite(curve.values)]
        }
        return min(distances, key=distances.__getitem__, default=None)

    def size_at(self, x: float) -> int:
        return self._sizes[int(np.abs(np.log(self._sizes) - x).argmin())]

    def draw(
        self, sizes: Sequence[int], curves: Sequence[Series], here: int | None, *, from_zero: bool
    ) -> None:
        self.clear()
        self._sizes, self.curves, places, look = sizes, curves, np.log(sizes), theme()
        heights = [np.zeros(int(from_zero))]
        for curve in curves:
            errors = 0 if curve.errors is None else np.nan_to_num(curve.errors)
            heights += [curve.values - errors, curve.values + errors]
        margin = 0.03 * max(np.ptp(places), 1)
        self.frame([places[0] - margin, places[-1] + margin], np.concatenate(heights), room=0.1)
        self.add_room(above=10)
        self.set_left_width(self.left_width_needed())
        name_columns(self, places, [str(size) for size in sizes])
        self.show_cursor(None if here is None else float(np.log(here)))
        if from_zero:
            self.curve(line_pen(look.edge, 1), self.x_range, np.zeros(2))
        lines = [self._draw_curve(curve) for curve in curves]
        room = LabelPlacer(self, lines)
        for curve, line in zip(curves, lines, strict=True):
            beside = along(*line, above=curve.is_labelled_above)
            self._label(curve.words, curve.pen, room, beside)
        if any(each.errors is not None and np.isfinite(each.errors).any() for each in curves):
            right, (low, high) = self.x_range[1], self.y_range
            corners = [((right, high), (1.0, 0.0)), ((right, low), (1.0, 1.0))]
            words = "○ sampled" if look.presenting else "hollow: sampled, with error bar"
            self.write(words, look.muted, *room.take(words, corners))

    def _label(self, words: str, pen: QPen, room: LabelPlacer, places: list[Place]) -> None:
        """A little clear of the curve's dots."""
        step = theme().px(2 if theme().presenting else 5) * self.pixel_size()[1]
        clear = [((x, y + step * (2 * anchor[1] - 1)), anchor) for (x, y), anchor in places]
        self.write(words, pen.color(), *room.take(words, clear), backed=False)

    def _draw_curve(self, curve: Series) -> tuple[Floats, Floats]:
        """Returns the points that it has."""
        known, colour = np.isfinite(curve.values), curve.pen.color()
        xs, ys = np.log(curve.sizes), curve.values
        errors = np.full(len(xs), np.nan) if curve.errors is None else curve.errors
        self.curve(curve.pen, xs, ys)
        is_sampled, size = known & np.isfinite(errors), 5 if theme().presenting else 8
        rim = line_pen(colour, size / 5)
        for chosen, brush in ((known & ~is_sampled, colour), (is_sampled, theme().canvas)):
            self.dots(xs[chosen], ys[chosen], size, symbol=curve.symbol, brush=brush, pen=rim)
        cap = theme().px(0.75 * size) * self.pixel_size()[0] * np.array([-1, 1, 0, 0, -1, 1])
        for x, y, error in zip(xs[is_sampled], ys[is_sampled], errors[is_sampled], strict=True):
            self.curve(line_pen(colour, size / 7), x + cap, y + error * np.repeat([1, -1], 3))
        return xs[known], ys[known]
