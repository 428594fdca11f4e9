"""Kikuchi's regions on the canvas: tinted shapes under the graph, and counting numbers over it."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPolygonF, QTransform

from bethelab.arrays import Floats, starts_of
from bethelab.run.methods import KIKUCHI
from bethelab_gui.analyses.badges import badge_box, draw_badge
from bethelab_gui.base.theme import Theme, faded
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.geometry import Detail, Geometry
from bethelab_gui.canvas.scene import Scene

if TYPE_CHECKING:
    from bethelab.variational.regions import Region

MOST_DRAWN, _FEW, _FEW_OUTLINES = 500, 12, 6
_ANGLES = (np.arange(48) + 0.5) * np.pi / 24
_COMPASS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_ASIDE = ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0))  # where a badge may go, in its own sizes
_CLUSTER_MARGINS = (0.31, 0.335, 0.285, 0.36)  # neighbours differ, so their outlines stay apart
_INTERSECTION_MARGIN, _LONE_MARGIN = 0.245, 0.21
_FACE_INSET, _FACE_ROUNDING = 0.24, 0.1


class _Shape(NamedTuple):
    """A region's outline, in the model's coordinates. It is not whole if it wraps round a torus."""

    path: QPainterPath
    number_at: Floats
    is_whole: bool


class RegionShapes:
    """The painter of the regions. Make it on a worker thread; a shape is built when it first shows.

    Among many regions, a cluster round one face of the graph is a tile inside that face, so that
    the outlines do not bury each other. Lit, it shows its whole extent.
    """

    def __init__(self, terms: "Sequence[Region]") -> None:
        self.terms = terms
        self.lit: int | None = None
        self._starts = starts_of(np.array([len(term.variables) for term in terms], np.int64))
        self._members = np.array([v for term in terms for v in term.variables], np.int64)
        self._regions_at = np.bincount(self._members)
        self._shades = _shades(terms)
        self._is_minor = _minor(terms)
        self._geometry: Geometry | None = None
        self._shapes: dict[tuple[int, bool], _Shape] = {}

    def colour(self, index: int, theme: Theme) -> QColor:
        """Kikuchi's own for what is added, and red for what is taken off."""
        is_taken_off = self.terms[index].counting_number < 0
        return QColor(theme.bad if is_taken_off else theme.method(KIKUCHI.name)[0])

    def paint_shapes(self, painter: QPainter, scene: Scene) -> None:
        origin, scale = scene.camera.to_screen(np.zeros(2)), scene.camera.scale
        to_screen = QTransform(scale, 0, 0, scale, *origin.tolist())
        for index in self._shown(scene):
            term, colour = self.terms[index], self.colour(index, scene.theme)
            if index != self.lit and not self._shape(index, scene).is_whole:
                continue  # its pieces would lie all round the rim of a torus
            is_plain = self.lit is None and self._stands_out(index, scene)
            strength = 2.2 if index == self.lit else 1.0 if is_plain else 0.3
            dash = Qt.PenStyle.DashLine if term.counting_number < 0 else Qt.PenStyle.SolidLine
            width = (2.5 if index == self.lit else 1.2) * scene.theme.scale
            painter.setPen(pen(faded(colour, min(1, 0.7 * strength)), width, dash))
            painter.setBrush(faded(colour, (0.09 if term.parents else 0.14) * strength))
            painter.drawPath(to_screen.map(self._shape(index, scene).path))

    def paint_numbers(self, painter: QPainter, scene: Scene) -> None:
        """Those of a few regions always; those of many, where the zoom leaves them room."""
        theme, taken = scene.theme, list[QRectF]()
        has_room = len(self.terms) <= _FEW or scene.camera.scale >= theme.px(100)
        for index in sorted(self._shown(scene), key=lambda index: index != self.lit):
            if index != self.lit and not (has_room and self._stands_out(index, scene)):
                continue
            count = self.terms[index].counting_number
            centre = QPointF(*scene.camera.to_screen(self._shape(index, scene).number_at))
            box = badge_box(theme, centre, count)
            boxes = (box.translated(x * box.width(), y * box.height()) for x, y in _ASIDE)
            if free := next((b for b in boxes if not any(map(b.intersects, taken))), None):
                taken.append(free.adjusted(1, 1, -1, -1))
                painter.setOpacity(1 if self.lit in (None, index) else 0.35)
                draw_badge(painter, theme, free.center(), count, self.colour(index, theme))
        painter.setOpacity(1)

    def _shown(self, scene: Scene) -> list[int]:
        """The regions in sight, with the lit one last."""
        if scene.geometry is not self._geometry:
            self._geometry, self._shapes = scene.geometry, {}
        if scene.visible.detail is Detail.HEAT_MAP or not (self.terms and scene.look.draws_graph):
            return []
        is_seen = np.zeros(len(scene.geometry.variables), bool)
        is_seen[scene.visible.variables] = True
        seen = np.flatnonzero(np.logical_or.reduceat(is_seen[self._members], self._starts[:-1]))
        shown = [index for index in seen.tolist() if index != self.lit]
        shown = shown if len(seen) <= MOST_DRAWN else []
        return shown if self.lit is None else [*shown, self.lit]

    def _stands_out(self, index: int, scene: Scene) -> bool:
        return self._shape(index, scene).is_whole and not self._is_minor[index]

    def _shape(self, index: int, scene: Scene) -> _Shape:
        is_tight = len(self.terms) > _FEW_OUTLINES and index != self.lit
        if (index, is_tight) not in self._shapes:
            term, everywhere = self.terms[index], scene.geometry.variables
            members = sorted(term.variables, key=self._regions_at.__getitem__)
            points, others = everywhere[members], np.delete(everywhere, members, axis=0)
            margin = _INTERSECTION_MARGIN if len(members) > 1 else _LONE_MARGIN
            if not term.parents:
                margin = _CLUSTER_MARGINS[self._shades[index] % len(_CLUSTER_MARGINS)]
            if is_tight and len(members) == 2:
                margin = _FACE_ROUNDING
            elif is_tight and (face := _inside_face(points, others)) is not None:
                points, others, margin = face, others[:0], _FACE_ROUNDING
            self._shapes[index, is_tight] = _shape_around(points, others, margin)
        return self._shapes[index, is_tight]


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
        free = (
            shade
            for shade in range(len(_CLUSTER_MARGINS))
            if not any(shade in each for each in used)
        )
        shades.append(next(free, len(shades) % len(_CLUSTER_MARGINS)))
        for each in used:
            each.add(shades[-1])
    return shades


def _inside_face(points: Floats, others: Floats) -> Floats | None:
    """The corners drawn in towards their middle, if they are those of one small, empty polygon."""
    spokes = points - points.mean(axis=0)
    if not 3 <= len(points) <= 6 or _takes_in(points, others):
        return None
    order = np.argsort(np.arctan2(spokes[:, 1], spokes[:, 0]))
    (x, y), (next_x, next_y) = spokes[order].T, spokes[np.roll(order, -1)].T
    sides = np.hypot(next_x - x, next_y - y)
    nearest_side = float(((x * next_y - y * next_x) / np.maximum(sides, 1e-9)).min())
    is_a_ring = np.hypot(x, y).min() > 0.8 * np.hypot(x, y).max()
    if not is_a_ring or nearest_side < 1.2 * _FACE_INSET:
        return None
    return np.asarray(points - spokes * _FACE_INSET / nearest_side)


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
    """The middle of a pair or a loop; on the outline of a node; else towards the first point.

    That one lies in the fewest regions, so the number is not taken for an overlap's.
    """
    middle: Floats = points.mean(axis=0)
    if len(points) == 1:
        return middle - 1.05 * margin
    if len(points) == 2 or (len(points) <= 5 and np.hypot(*(points - middle).T).min() > margin):
        return middle
    return np.asarray((middle + points[0]) / 2)
