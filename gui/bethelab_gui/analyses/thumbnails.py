"""A small sketch of each view, for the Analyse menu. They are emblems, of no real model."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bethelab_gui.base.theme import faded, theme

_Point = tuple[float, float]
_X = np.linspace(0, 1, 50)
_SOLID, _DASHED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine


class _Sketch:
    """Drawing in a box whose coordinates run from 0 to 1, rightwards and upwards."""

    def __init__(self, painter: QPainter, box: QRectF) -> None:
        self.painter, self.box, self.theme = painter, box, theme()

    def at(self, x: float, y: float) -> QPointF:
        return self.box.bottomLeft() + QPointF(x * self.box.width(), -y * self.box.height())

    def line(
        self,
        points: Iterable[_Point],
        colour: str | QColor,
        style: Qt.PenStyle = _SOLID,
        width: float = 1.6,
    ) -> None:
        self.painter.setPen(QPen(QColor(colour), width, style, Qt.PenCapStyle.FlatCap))
        self.painter.drawPolyline([self.at(*point) for point in points])

    def curve(self, method: str, ys: ArrayLike, xs: ArrayLike = _X) -> None:
        self.line(np.column_stack(np.broadcast_arrays(xs, ys)), *self.theme.method(method))

    def dot(self, x: float, y: float, colour: str | QColor, radius: float = 3) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(colour))
        self.painter.drawEllipse(self.at(x, y), radius, radius)

    def bar(self, x: float, width: float, low: float, high: float, colour: str | QColor) -> None:
        box = QRectF(self.at(x, high), self.at(x + width, low)).normalized()
        self.painter.fillRect(box, QColor(colour))

    def bars(self, heights: Iterable[float], colour: str) -> None:
        listed = list(heights)
        for index, height in enumerate(listed):
            self.bar(index / len(listed), 0.8 / len(listed), 0, height, colour)

    def lattice(self, rows: int = 3, columns: int = 4, *, as_tree: bool = False) -> list[_Point]:
        """Its bonds. The caller draws the variables, at the points returned."""
        xs, ys = np.linspace(0.12, 0.88, columns).tolist(), np.linspace(0.04, 0.96, rows).tolist()
        for x in xs:
            self.line([(x, ys[0]), (x, ys[-1])], self.theme.edge)
        for y in ys:
            is_cut = as_tree and y != ys[-1]
            colour, style = (self.theme.lit, _DASHED) if is_cut else (self.theme.edge, _SOLID)
            self.line([(xs[0], y), (xs[-1], y)], colour, style)
        return [(x, y) for x in xs for y in ys]


def _tree_and_loops(s: _Sketch) -> None:
    for point in s.lattice(as_tree=True):
        s.dot(*point, s.theme.factor)


def _computation_tree(s: _Sketch) -> None:
    places = [((n - 2**d + 0.5) / 2**d, 1 - d / 3) for d in range(4) for n in range(2**d, 2 << d)]
    for node in range(1, len(places)):
        s.line([places[node], places[(node - 1) // 2]], s.theme.edge)
    for node, place in enumerate(places):
        s.dot(*place, s.theme.lit if node in (0, 8, 13) else s.theme.factor)


def _loop_series(s: _Sketch) -> None:
    points = s.lattice()
    s.line([points[corner] for corner in (1, 2, 5, 8, 7, 6, 3, 4, 1)], s.theme.lit, width=3.5)
    for point in points:
        s.dot(*point, s.theme.factor)


def _long_loops(s: _Sketch) -> None:
    xs = np.linspace(0, 1, 5)
    s.line([(0, 0), (1, 0)], s.theme.edge, width=1)
    for colour, limit in ((s.theme.text, 0.62), (s.theme.lit, 0.0)):
        points = list(zip(xs, limit + (0.95 - limit) * np.exp(-4 * xs), strict=True))
        s.line(points, colour)
        for point in points:
            s.dot(*point, colour, 2.5)


def _proofs(s: _Sketch) -> None:
    root, left, right = (0.5, 1.0), (0.28, 0.5), (0.72, 0.5)
    s.line([left, root, right], s.theme.edge)
    for parent, leaf in ((left, (0.12, 0.0)), (left, (0.44, 0.0)), (right, (0.72, 0.0))):
        s.line([parent, leaf], s.theme.edge, _DASHED, 1)
        s.dot((parent[0] + leaf[0]) / 2, 0.2, s.theme.accent, 2.5)
    for point in (root, left, right):
        s.dot(*point, s.theme.factor, 4)


def _terms(s: _Sketch) -> None:
    colours = s.theme.factor, s.theme.factor, s.theme.edge, s.theme.accent
    for index, (start, stop) in enumerate(((1, 0.7), (0.7, 0), (0, 0.5), (0.5, 1))):
        s.bar(index / 4, 0.2, start, stop, colours[index])


def _variational(s: _Sketch) -> None:
    for index, (trial, true) in enumerate(((0.5, 0.8), (0.45, 0.2), (0.7, 0.5))):
        left = 0.19 * index
        s.bar(left, 0.14, 0, trial, faded(s.theme.accent, 0.7))
        s.line(
            [(left, 0), (left, true), (left + 0.14, true), (left + 0.14, 0)], s.theme.text, width=1
        )
    s.bar(0.72, 0.2, 0, 0.35, s.theme.bad)
    s.bar(0.72, 0.2, 0.35, 1, s.theme.good)
    s.curve("exact", 0, np.array([0.64, 1]))


def _ladder(s: _Sketch) -> None:
    s.curve("exact", 0.02)
    for method, level in (("mean-field", 0.7), ("bp", 0.38), ("kikuchi", 0.14)):
        s.curve(method, level + (1 - level) * np.exp(-7 * _X))


def _regions(s: _Sketch) -> None:
    for left in (0.04, 0.42):
        s.bar(left, 0.54, -0.08, 1.08, faded(s.theme.good, 0.25))
    for point in s.lattice(2, 3):
        s.dot(*point, s.theme.factor)


def _stationarity(s: _Sketch) -> None:
    s.curve("bp", 0.12 + 3.4 * (_X - 0.5) ** 2)
    s.line([(0.15, 0.1), (0.85, 0.1)], s.theme.good, _DASHED)
    s.dot(0.5, 0.12, s.theme.good, 4)


def _landscape(s: _Sketch) -> None:
    for x in (0.27, 0.73):
        for radius in (0.56, 0.38, 0.2):
            s.dot(x, 0.5, faded(s.theme.accent, 0.2), radius * s.box.height())
        s.dot(x, 0.5, s.theme.text)


def _convergence(s: _Sketch) -> None:
    s.line(zip(_X[::3], 0.9 + 0.08 * (-1) ** np.arange(17), strict=True), s.theme.muted)
    s.line([(0, 0.9), (0.9, 0)], s.theme.muted, _DASHED)
    s.curve("bp", [0.9, 0], [0, 0.4])


def _temperature(s: _Sketch) -> None:
    for method, critical in (("mean-field", 0.15), ("bp", 0.35), ("exact", 0.55)):
        s.curve(method, np.tanh(3 * np.sqrt((_X - critical).clip(0))))


def _configurations(s: _Sketch) -> None:
    points, states = s.lattice(), "111110100000"
    for first, second in ((4, 5), (2, 5), (4, 7), (6, 7), (6, 9)):
        s.line([points[first], points[second]], faded(s.theme.bad, 0.6), width=4)
    for point, state in zip(points, states, strict=True):
        s.dot(*point, s.theme.state(int(state)), 5)


def _fixed_point_map(s: _Sketch) -> None:
    s.line([(0, 0), (1, 1)], s.theme.edge)
    s.line(zip(_X, 0.85 * np.tanh(3 * _X), strict=True), s.theme.text)
    corners = [0.08, 0.08]
    for _ in range(5):
        corners += [0.85 * np.tanh(3 * corners[-1])] * 2
    s.line(pairwise(corners), s.theme.accent)
    s.dot(corners[-1], corners[-1], s.theme.text)


def _evidence(s: _Sketch) -> None:
    for colour, heights in ((s.theme.edge, (1, 0.55, 0.3, 0)), (s.theme.text, (1, 0.85, 0.8, 0.6))):
        points = list(zip((0, 0.33, 0.67, 1), heights, strict=True))
        s.line(points, colour)
        for point in points:
            s.dot(*point, colour)


def _decoding(s: _Sketch) -> None:
    for check, bits in enumerate(((0, 1, 3), (1, 2, 4), (3, 4, 5))):
        for bit in bits:
            s.line([(0.2 + 0.3 * check, 0.1), (bit / 5, 0.9)], s.theme.edge, width=1.2)
        s.bar(0.15 + 0.3 * check, 0.1, 0, 0.2, s.theme.factor)
    for bit, state in enumerate("10?1?0"):
        s.dot(bit / 5, 0.9, s.theme.edge if state == "?" else s.theme.state(int(state)), 4.5)


def _thresholds(s: _Sketch) -> None:
    heights = np.where(_X < 0.38, 0, 1 - 0.6 * np.exp(-9 * (_X - 0.38)))
    s.bar(0.38, 0.18, 0, 1, faded(s.theme.muted, 0.2))
    s.curve("bp", heights)
    s.curve("exact", np.where(_X < 0.56, 0, heights))


def _error_rates(s: _Sketch) -> None:
    for steepness, opacity in ((1.4, 0.4), (3.5, 0.7), (10, 1)):
        xs = np.linspace(max(0.7 - 1 / steepness, 0), 1, 30)
        ys = 1 - np.logaddexp(0, 6 * steepness * (0.7 - xs)) / 6
        s.line(zip(xs, ys, strict=True), faded(s.theme.accent, opacity))


def _formula(s: _Sketch) -> None:
    s.painter.setPen(QColor(s.theme.text))
    s.painter.setFont(s.theme.font(12))
    box = s.box.adjusted(-8, -4, 8, 4)
    s.painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "(a ∨ ¬b ∨ c)\n(¬a ∨ b ∨ d)")


def _sat_entropy(s: _Sketch) -> None:
    s.bar(0.75, 0.25, 0, 1, faded(s.theme.muted, 0.2))
    s.curve("exact", [0, 1], 0.75)
    s.curve("bp", 1 - 0.85 * _X)
    s.curve("surveys", [0.35, 0], [0.45, 0.75])


def _applications(s: _Sketch) -> None:
    y, x = np.mgrid[:9, :18]
    is_dark = np.hypot(x % 9 - 4, y - 4) < 3.2
    is_dark ^= (x < 9) & (np.random.default_rng(1).random(x.shape) < 0.25)
    for across, up in zip(x[is_dark] + (x[is_dark] > 8), y[is_dark], strict=True):
        s.bar(across / 19, 1 / 19, up / 9, (up + 1) / 9, s.theme.text)


_SKETCHES: dict[str, Callable[[_Sketch], None]] = {
    sketch.__name__.removeprefix("_"): sketch
    for sketch in (
        *(_tree_and_loops, _computation_tree, _loop_series, _long_loops, _proofs),
        *(_variational, _terms, _ladder, _regions),
        *(_stationarity, _landscape, _convergence),
        *(_configurations, _temperature, _fixed_point_map),
        _evidence,
        *(_decoding, _thresholds, _error_rates),
        *(_formula, _sat_entropy),
        _applications,
    )
}


def paint_thumbnail(name: str, painter: QPainter, box: QRectF) -> None:
    """The sketch of the view of this name. It may overhang the box by a few pixels."""
    _SKETCHES[name](_Sketch(painter, box))
