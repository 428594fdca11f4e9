"""The placement of captions where they cross no curve and no other caption."""

from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetrics

from bethelab.arrays import Floats
from bethelab_gui.base.theme import theme
from bethelab_gui.plots.caption import PADDING
from bethelab_gui.plots.labels import text_width
from bethelab_gui.plots.plot import Plot

Pair = tuple[float, float]
Place = tuple[Pair, Pair]
"""A point, and the anchor of the caption's box that lies there."""

_STRIPS = 120


class LabelPlacer:
    """Chooses clear places for captions, among curves that are functions of x.

    Its boxes are in pixels, from the bottom left of the frame.
    """

    def __init__(self, plot: Plot, curves: Iterable[tuple[Floats, Floats]]) -> None:
        (left, right), (low, high) = plot.item.viewRange()
        self._corner, self._pixel = np.array([left, low]), np.array(plot.pixel_size())
        self._frame = QRectF(0, 0, *(np.array([right - left, high - low]) / self._pixel))
        self._line = QFontMetrics(theme().font(12)).height() + 2 * PADDING
        self._taken: list[QRectF] = []
        edges = np.linspace(left, right, _STRIPS + 1)
        heights = [np.interp(edges, xs, ys, np.nan, np.nan) for xs, ys in curves if len(xs)]
        ends = (np.reshape(heights, (-1, _STRIPS + 1)) - low) / self._pixel[1]
        self._lows = np.fmin(ends[:, 1:], ends[:, :-1])
        self._highs = np.fmax(ends[:, 1:], ends[:, :-1])

    def take(self, words: str, places: Sequence[Place]) -> Place:
        """The first of these places that is clear, or else the least crossed."""
        width = text_width(words)
        boxes = {place: self._box(place, width) for place in places if np.isfinite(place[0]).all()}
        if not (words and boxes):
            return (np.nan, np.nan), (0, 0)
        best = next((place for place, box in boxes.items() if not self._clutter(box)), None)
        best = best or min(boxes, key=lambda place: self._clutter(boxes[place]))
        self._taken.append(boxes[best])
        return best

    def _box(self, place: Place, width: int) -> QRectF:
        (x, y), (across, down) = (place[0] - self._corner) / self._pixel, place[1]
        box = QRectF(x - across * width, y - (1 - down) * self._line, width, self._line)
        return box.adjusted(PADDING, PADDING, -PADDING, -PADDING)

    def _clutter(self, box: QRectF) -> int:
        if not self._frame.adjusted(0, -PADDING, 0, PADDING).contains(box):
            return 10 * _STRIPS
        strip = self._frame.width() / _STRIPS
        strips = slice(int(box.left() / strip), int(box.right() / strip) + 1)
        crossed = (self._lows[:, strips] < box.bottom()) & (self._highs[:, strips] > box.top())
        return int(crossed.sum()) + _STRIPS * sum(map(box.intersects, self._taken))


def along(xs: Floats, ys: Floats, *, above: bool) -> list[Place]:
    """Places beside a curve: from its end backwards, and at each first on the side asked for."""
    if len(xs) == 0:
        return []
    stops = np.linspace(xs[-1], xs[0], 6)
    return [
        (point, (across, float(side)))
        for point in zip(stops.tolist(), np.interp(stops, xs, ys).tolist(), strict=True)
        for across in (1.0, 0.0)
        for side in (above, not above)
    ]
