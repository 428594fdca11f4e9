"""What shows that something is selected, pointed at, lit, or at fault."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from bethelab_gui.base import text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import draw_dots, draw_lines, pen
from bethelab_gui.canvas.geometry import FACTOR_HALF_SIDE, VARIABLE_RADIUS, Detail
from bethelab_gui.canvas.messages import draw_resting
from bethelab_gui.canvas.nodes import depth_of, draw_text
from bethelab_gui.canvas.scene import Scene

_MOST_MARKS = 4_000
_MOST_PILLS = 6


def draw_glow(painter: QPainter, scene: Scene, parts: Selection, colour: QColor) -> None:
    """A halo, to go under the graph."""
    geometry, camera = scene.geometry, scene.camera
    rim = min(max(0.035 * camera.scale, 2.0), 9.0)
    edges = np.concatenate([parts.edges, parts.messages % max(geometry.structure.edge_count, 1)])
    edges = edges[camera.sees(geometry.edge_low[edges], geometry.edge_high[edges], 0.3)]
    edges = edges[:_MOST_MARKS]
    ends = (
        camera.to_screen(geometry.edge_variables[edges]),
        camera.to_screen(geometry.edge_factors[edges]),
    )
    draw_lines(painter, *ends, pen(colour, 1.5 * rim if len(edges) < 600 else 0))
    for points, half, round_ in (
        (geometry.variables[parts.variables], VARIABLE_RADIUS, True),
        (geometry.factors[parts.factors], FACTOR_HALF_SIDE, False),
    ):
        points = points[camera.sees(points, points, 0.3)]
        points = camera.to_screen(points[:: len(points) // (2 * _MOST_MARKS) + 1])
        few = len(points) < _MOST_MARKS
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, few)
        draw_dots(
            painter, points, colour, 2 * (half * camera.node_scale + rim), round_=round_ and few
        )
        painter.restore()


def draw_pointer(painter: QPainter, scene: Scene, parts: Selection, colour: str) -> None:
    """A thin outline, to go over the graph."""
    geometry, camera = scene.geometry, scene.camera
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(pen(colour, 2))
    radius, half = VARIABLE_RADIUS * camera.node_scale + 4, FACTOR_HALF_SIDE * camera.node_scale + 3
    for x, y in camera.to_screen(geometry.variables[parts.variables[:200]]).tolist():
        painter.drawEllipse(QPointF(x, y), radius, radius)
    for x, y in camera.to_screen(geometry.factors[parts.factors[:200]]).tolist():
        painter.drawRoundedRect(QRectF(x - half, y - half, 2 * half, 2 * half), 4, 4)
    if scene.visible.detail >= Detail.NODES:
        draw_resting(painter, scene, parts.messages[:200], colour)


def culprit(scene: Scene) -> Selection:
    """Where a contradiction showed."""
    if scene.frame is None:
        return NO_SELECTION
    places = scene.frame.verdict.variable, scene.frame.verdict.factor
    return Selection.of(*([] if place is None else [place] for place in places))


def draw_working(painter: QPainter, scene: Scene, message: int) -> None:
    """A message, the ones that it is made from, and crossed out the one that it leaves out."""
    theme = scene.theme
    used, left_out = scene.geometry.structure.inputs_of(message)
    draw_resting(painter, scene, used[:400], theme.lit)
    draw_resting(painter, scene, np.array([message]), theme.accent)
    centres, ways, _ = scene.geometry.rests(np.array([left_out]))
    centre, way = QPointF(*scene.camera.to_screen(centres)[0]), QPointF(*ways[0])
    size = 0.034 * scene.camera.scale
    painter.setPen(pen(theme.border, 1.4 * size))
    painter.drawLine(centre - way * 1.7 * size, centre + way * 1.7 * size)
    painter.setPen(pen(theme.muted, max(size / 3.5, 1.3)))
    for arm in (QPointF(size, size), QPointF(size, -size)):
        painter.drawLine(centre - arm * 0.7, centre + arm * 0.7)


def state_pills(scene: Scene, variable: int) -> list[QRectF]:
    """Where the states of the selected variable can be clicked: in a row beside it, in view."""
    if scene.visible.detail < Detail.NODES or scene.graph.cardinality(variable) > _MOST_PILLS:
        return []
    metrics = QFontMetricsF(scene.theme.font(12))
    height = metrics.height() + 6
    widths = [metrics.horizontalAdvance(n) + 1.4 * height for n in _pill_names(scene, variable)]
    x, y = scene.camera.to_screen(scene.geometry.variables[variable]).tolist()
    lefts = x - (sum(widths) + 3 * len(widths) - 3) / 2 + np.cumsum([0, *widths[:-1]])
    lefts += max(4 - lefts[0], 0) if x > 0 else 0
    right = lefts[-1] + widths[-1] + 3 * len(widths)
    lefts -= max(right - scene.camera.width, 0) if x < scene.camera.width else 0
    radius = VARIABLE_RADIUS * scene.camera.node_scale
    below, above = y + depth_of(scene, variable) + 3, y - 1.25 * radius - 3 - height
    across, down = scene.camera.to_screen(scene.geometry.variables[scene.visible.variables]).T
    down = down[(lefts[0] - radius < across) & (across < lefts[-1] + widths[-1] + radius)]

    def harm(top: float) -> tuple[bool, int]:
        """Being out of view or on the legend is worse than covering other variables."""
        in_view = 0 <= top <= scene.camera.height - scene.theme.px(30) - height
        return not in_view, int((np.abs(down - top - height / 2) < radius + height / 2).sum())

    top = min(below, above, key=harm)
    return [QRectF(lefts[i] + 3 * i, top, width, height) for i, width in enumerate(widths)]


def draw_state_pills(painter: QPainter, scene: Scene, variable: int) -> None:
    theme, observed = scene.theme, scene.graph.freeze().observed[variable]
    for state, pill in enumerate(state_pills(scene, variable)):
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
