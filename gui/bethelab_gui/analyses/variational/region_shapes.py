"""Kikuchi's regions as tinted shapes under the graph."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPolygonF, QTransform

from bethelab.arrays import Floats, starts_of
from bethelab_gui.analyses import wording
from bethelab_gui.base.theme import Theme, faded
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.geometry import Detail, Geometry
from bethelab_gui.canvas.scene import Scene

if TYPE_CHECKING:
    from bethelab.variational.regions import Region

MOST_DRAWN, _FEW = 500, 12
_CLEAR_OF_NODES = 0.2
_ANGLES = (np.arange(48) + 0.5) * np.pi / 24
_COMPASS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# Diagonals first, since edges mostly run along the axes.
_ASIDE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1.4, 0), (0, 1.4), (-1.4, 0), (0, -1.4)])
_CLUSTER_MARGINS = (0.31, 0.335, 0.285, 0.36)  # neighbours differ, so their outlines stay apart
_INTERSECTION_MARGIN, _LONE_MARGIN = 0.245, 0.21
_TINTS = (2, 3, 4, 6, 5)  # the states' colours, without the blue and orange of the beliefs
_SMALLEST_SCALE_FOR_NUMBERS = 60


class _Shape(NamedTuple):
    """A shape in several pieces, as round a torus, stays faint until it is pointed at."""

    path: QPainterPath
    number_at: Floats
    is_whole: bool


class RegionShapes:
    """An underlay. Make it on a worker thread; it builds each shape when that first shows."""

    def __init__(self, terms: "Sequence[Region]") -> None:
        self.terms = terms
        self.lit: int | None = None
        self._starts = starts_of(np.array([len(term.variables) for term in terms], np.int64))
        self._members = np.array([v for term in terms for v in term.variables], np.int64)
        self._regions_at = np.bincount(self._members)
        self._shades = _shades(terms)
        self._is_minor = _minor(terms)
        self._geometry: Geometry | None = None
        self._shapes: dict[int, _Shape] = {}

    def colour(self, index: int, theme: Theme) -> QColor:
        term = self.terms[index]
        if term.parents:
            return QColor(theme.bad if term.counting_number < 0 else theme.text)
        return theme.state(_TINTS[self._shades[index] % len(_TINTS)])

    def paint(self, painter: QPainter, scene: Scene) -> None:
        if scene.geometry is not self._geometry:
            self._geometry, self._shapes = scene.geometry, {}
        if scene.visible.detail is Detail.HEAT_MAP or not self.terms:
            return
        is_seen = np.zeros(len(scene.geometry.variables), bool)
        is_seen[scene.visible.variables] = True
        seen = np.flatnonzero(np.logical_or.reduceat(is_seen[self._members], self._starts[:-1]))
        shown = seen.tolist() if len(seen) <= MOST_DRAWN else []
        if self.lit is not None:
            shown = [*(index for index in shown if index != self.lit), self.lit]
        origin, scale = scene.camera.to_screen(np.zeros(2)), scene.camera.scale
        to_screen = QTransform(scale, 0, 0, scale, *origin.tolist())
        for index in shown:
            self._paint_shape(painter, scene, index, to_screen.map(self._shape(index, scene).path))
        taken: list[QRectF] = []
        for index in shown[-1:] + shown[:-1] if self.lit is not None else shown:
            has_room = scale >= _SMALLEST_SCALE_FOR_NUMBERS and self._stands_out(index)
            if has_room or index == self.lit:
                self._paint_number(painter, scene, index, taken)

    def _stands_out(self, index: int) -> bool:
        return self._shapes[index].is_whole and not self._is_minor[index]

    def _paint_shape(self, painter: QPainter, scene: Scene, index: int, path: QPainterPath) -> None:
        term, colour = self.terms[index], self.colour(index, scene.theme)
        is_plain = self.lit is None and self._stands_out(index)
        strength = 2.6 if index == self.lit else 1.0 if is_plain else 0.3
        dash = Qt.PenStyle.DashLine if term.counting_number < 0 else Qt.PenStyle.SolidLine
        width = 2.5 if index == self.lit else 1.2
        painter.setPen(pen(faded(colour, min(1, 0.75 * strength)), width * scene.theme.scale, dash))
        painter.setBrush(faded(colour, (0.06 if term.parents else 0.13) * strength))
        painter.drawPath(path)

    def _paint_number(
        self, painter: QPainter, scene: Scene, index: int, taken: list[QRectF]
    ) -> None:
        theme, words = scene.theme, wording.signed(self.terms[index].counting_number)
        font = theme.font(11 if self.terms[index].parents else 13, bold=True)
        metrics = QFontMetricsF(font)
        box = QRectF(0, 0, metrics.horizontalAdvance(words) + 8, metrics.height() + 1)
        box.moveCenter(QPointF(*scene.camera.to_screen(self._shape(index, scene).number_at)))
        if any(box.intersects(other) for other in taken):
            return
        taken.append(box)
        painter.setOpacity(1 if self.lit in (None, index) else 0.35)
        painter.setPen(pen(self.colour(index, theme), 1.2 * theme.scale))
        painter.setBrush(QColor(theme.raised))
        painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
        painter.setFont(font)
        painter.setPen(QColor(theme.text))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, words)

    def _shape(self, index: int, scene: Scene) -> _Shape:
        if index not in self._shapes:
            term, everywhere = self.terms[index], scene.geometry.variables
            members = sorted(term.variables, key=self._regions_at.__getitem__)
            margin = _INTERSECTION_MARGIN if len(members) > 1 else _LONE_MARGIN
            if not term.parents:
                margin = _CLUSTER_MARGINS[self._shades[index] % len(_CLUSTER_MARGINS)]
            others = np.delete(everywhere, members, axis=0)
            shape = _shape_around(everywhere[members], others, margin)
            inner = everywhere[members if len(members) > 2 else []]
            at = _clear_of(np.vstack([scene.geometry.factors, inner]), shape.number_at)
            self._shapes[index] = shape._replace(number_at=at)
        return self._shapes[index]


def _minor(terms: "Sequence[Region]") -> list[bool]:
    """Among many regions, those beyond the drawn clusters are Bethe's, and would crowd them out."""
    drawn = {v for term in terms if not (term.parents or term.is_implied) for v in term.variables}
    if not drawn or len(terms) <= _FEW:
        return [False] * len(terms)
    return [term.is_implied or not drawn.issuperset(term.variables) for term in terms]


def _shades(terms: "Sequence[Region]") -> list[int]:
    """A small number for each cluster, which differs from those of the clusters that it meets."""
    at_variable: dict[int, set[int]] = {}
    shades: list[int] = []
    for term in (term for term in terms if not term.parents):
        used = [at_variable.setdefault(variable, set()) for variable in term.variables]
        free = (shade for shade in range(len(_TINTS)) if not any(shade in each for each in used))
        shades.append(next(free, len(shades) % len(_TINTS)))
        for each in used:
            each.add(shades[-1])
    return shades


def _shape_around(points: Floats, others: Floats, margin: float) -> _Shape:
    """The rounded hull; or if that would take in other variables, the near pairs joined up."""
    pieces = [points]
    if _takes_in(points, others):
        pairs = [np.array(pair) for pair in combinations(points, 2)]
        lengths = [float(np.hypot(*(pair[0] - pair[1]))) for pair in pairs]
        near = [p for p, length in zip(pairs, lengths, strict=True) if length <= 1.1 * min(lengths)]
        pieces = [pair for pair in near if not _takes_in(pair, others)] + list(points[:, None])
    path = QPainterPath()
    for piece in pieces:
        outline = piece[(piece @ _COMPASS.T).argmax(axis=0)] + margin * _COMPASS
        hull = QPainterPath()
        hull.addPolygon(QPolygonF([QPointF(*point) for point in outline.tolist()]))
        hull.closeSubpath()
        path = path.united(hull)
    return _Shape(path, _place_for_number(pieces[0], margin), len(path.toFillPolygons()) == 1)


def _takes_in(points: Floats, others: Floats) -> bool:
    if len(points) == 1:
        return False
    near = others[((others > points.min(0) - 0.1) & (others < points.max(0) + 0.1)).all(axis=1)]
    return bool((near @ _COMPASS.T < (points @ _COMPASS.T).max(axis=0) + 0.1).all(axis=1).any())


def _place_for_number(points: Floats, margin: float) -> Floats:
    """The middle of a loop; on the outline of a node or a pair; else towards the first point.

    That one lies in the fewest regions, so the number is not taken for an overlap's.
    """
    middle: Floats = points.mean(axis=0)
    if len(points) == 1:
        return middle + 0.95 * margin
    if len(points) == 2:
        along = points[1] - points[0]
        across = np.array([along[1], -along[0]]) / max(float(np.hypot(*along)), 1e-9)
        return np.asarray(middle + margin * across)
    if len(points) <= 5:
        return middle
    return np.asarray((middle + points[0]) / 2)


def _clear_of(nodes: Floats, wanted: Floats) -> Floats:
    """The graph is painted over the numbers, so they step aside from its nodes."""
    near = nodes[(np.abs(nodes - wanted) < 3 * _CLEAR_OF_NODES).all(axis=1)]
    places = np.vstack([wanted, wanted + 1.1 * _CLEAR_OF_NODES * _ASIDE])
    room = np.abs(places[:, None] - near).max(axis=2).min(axis=1, initial=_CLEAR_OF_NODES)
    return np.asarray(places[room.argmax()])
