"""Marks on what is selected, pointed at, lit or at fault, and a selected variable's states."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QRegion

from bethelab.arrays import Ints, elements_of
from bethelab_gui.base import text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import draw_curves, draw_dots, pen
from bethelab_gui.canvas.geometry import (
    VARIABLE_RADIUS,
    Detail,
    Geometry,
    square_half_side,
)
from bethelab_gui.canvas.lettering import draw_text
from bethelab_gui.canvas.messages import draw_resting
from bethelab_gui.canvas.names import names_of
from bethelab_gui.canvas.scene import Scene

_MOST_MARKS = 4_000
_MOST_PILLS = 6


def draw_glow(painter: QPainter, scene: Scene, parts: Selection, colour: QColor) -> None:
    """A halo, to go under the graph."""
    geometry, camera = scene.geometry, scene.camera
    rim = min(max(0.035 * camera.scale, 2.0), 9.0)
    squares, bonds = _squares_and_bonds(geometry, parts.factors)
    edges = [parts.edges, parts.messages % max(geometry.structure.edge_count, 1), bonds]
    stroke_edges(painter, scene, np.concatenate(edges), colour, 0.06 * camera.scale + 1.5 * rim)
    for points, half, round_ in (
        (geometry.variables[parts.variables], VARIABLE_RADIUS * camera.node_scale, True),
        (geometry.factors[squares], square_half_side(camera), False),
    ):
        points = points[camera.sees(points, points, 0.3)]
        points = camera.to_screen(points[:: len(points) // (2 * _MOST_MARKS) + 1])
        few = len(points) < _MOST_MARKS
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, few)
        draw_dots(painter, points, colour, 2 * (half + rim), round_=round_ and few)
        painter.restore()


def _squares_and_bonds(geometry: Geometry, factors: Ints) -> tuple[Ints, Ints]:
    """Those of these factors that have a square, and the edges that stand for the others."""
    has_square = geometry.has_square[factors]
    return factors[has_square], elements_of(geometry.structure.edge_start, factors[~has_square])


def stroke_edges(
    painter: QPainter, scene: Scene, edges: Ints, colour: QColor, width: float
) -> None:
    geometry, camera = scene.geometry, scene.camera
    edges = edges[camera.sees(geometry.edge_low[edges], geometry.edge_high[edges], 0.3)]
    edges = np.unique(edges[:_MOST_MARKS])
    line = QPen(colour, width if len(edges) < 600 else 0, c=Qt.PenCapStyle.FlatCap)
    points = geometry.edge_factors[edges], geometry.controls(edges), geometry.edge_variables[edges]
    starts, controls, stops = map(camera.to_screen, points)
    draw_curves(painter, starts, controls, stops, line)


def draw_pointer(painter: QPainter, scene: Scene, parts: Selection, colour: str) -> None:
    """A thin outline, to go over the graph."""
    geometry, camera = scene.geometry, scene.camera
    squares, bonds = _squares_and_bonds(geometry, parts.factors[:200])
    painter.save()
    rings = QRegion(0, 0, camera.width, camera.height)
    radius, half = VARIABLE_RADIUS * camera.node_scale + 4, square_half_side(camera) + 3
    for x, y in camera.to_screen(geometry.edge_variables[bonds]).tolist():
        box = QRectF(x - radius, y - radius, 2 * radius, 2 * radius).toRect()
        rings -= QRegion(box, QRegion.RegionType.Ellipse)
    painter.setClipRegion(rings, Qt.ClipOperation.IntersectClip)
    stroke_edges(painter, scene, bonds, faded(colour, 0.35), 0.08 * camera.scale + 2)
    painter.restore()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(pen(colour, 2))
    for x, y in camera.to_screen(geometry.variables[parts.variables[:200]]).tolist():
        painter.drawEllipse(QPointF(x, y), radius, radius)
    for x, y in camera.to_screen(geometry.factors[squares]).tolist():
        painter.drawRoundedRect(QRectF(x - half, y - half, 2 * half, 2 * half), 4, 4)
    if scene.visible.detail >= Detail.NODES:
        draw_resting(painter, scene, parts.messages[:200], colour)


def culprit(scene: Scene) -> Selection:
    """Where a contradiction showed."""
    if scene.frame is None:
        return NO_SELECTION
    places = scene.frame.verdict.variable, scene.frame.verdict.factor
    return Selection.of(*([] if place is None else [place] for place in places))


def pill_row(scene: Scene, variable: int, middle: float, top: float) -> list[QRectF]:
    """A box for each state of a variable, side by side about `middle`; none if they are many."""
    if scene.graph.cardinality(variable) > _MOST_PILLS:
        return []
    metrics = QFontMetricsF(scene.theme.font(12))
    height = metrics.height() + 6
    widths = [metrics.horizontalAdvance(n) + 1.4 * height for n in _pill_names(scene, variable)]
    lefts = np.cumsum([0, *widths]) + 3 * np.arange(len(widths) + 1)
    shift, span = middle - (lefts[-1] - 3) / 2, lefts[-1]
    if 0 < middle < scene.camera.width:
        shift = min(max(shift, 4), scene.camera.width - span)
    return [QRectF(shift + lefts[i], top, width, height) for i, width in enumerate(widths)]


def state_pills(scene: Scene, variable: int) -> list[QRectF]:
    """Where the states of the selected variable can be clicked: in a row beside it, in view."""
    x, y = scene.camera.to_screen(scene.geometry.variables[variable]).tolist()
    if scene.visible.detail < Detail.NODES or not (pills := pill_row(scene, variable, x, 0)):
        return []
    height = pills[0].height()
    radius = VARIABLE_RADIUS * scene.camera.node_scale
    caption = names_of(scene).variables.get(variable)
    extent = QRectF(x, y - 1.25 * radius, 1, 2.5 * radius) | (caption.box if caption else QRectF())
    below, above = extent.bottom() + 3, extent.top() - 3 - height
    across, down = scene.camera.to_screen(scene.geometry.variables[scene.visible.variables]).T
    down = down[(pills[0].left() - radius < across) & (across < pills[-1].right() + radius)]

    def harm(top: float) -> tuple[bool, int]:
        """Being out of view or on the legend is worse than covering other variables."""
        in_view = 0 <= top <= scene.camera.height - scene.theme.px(30) - height
        return not in_view, int((np.abs(down - top - height / 2) < radius + height / 2).sum())

    top = min(below, above, key=harm)
    return [pill.translated(0, top) for pill in pills]


def draw_state_pills(painter: QPainter, scene: Scene, variable: int, pills: list[QRectF]) -> None:
    theme, observed = scene.theme, scene.graph.freeze().observed[variable]
    for state, pill in enumerate(pills):
        half, chosen = pill.height() / 2, state == observed
        painter.setPen(pen(theme.edge, 1))
        painter.setBrush(QColor(theme.factor) if chosen else faded(theme.raised, 0.97))
        painter.drawRoundedRect(pill, half, half)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.state(state))
        painter.drawEllipse(pill.topLeft() + QPointF(half, half), half / 2.2, half / 2.2)
        name, colour = _pill_names(scene, variable)[state], theme.canvas if chosen else theme.text
        draw_text(painter, pill.center() + QPointF(half / 2, 0), name, theme.font(12), colour)


def _pill_names(scene: Scene, variable: int) -> list[str]:
    return [text.clipped(name, 12) for name in scene.graph.states(variable)]
