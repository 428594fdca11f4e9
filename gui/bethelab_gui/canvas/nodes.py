"""Variables: rings that show their beliefs, and dots from afar."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bethelab.arrays import Floats
from bethelab.model import UNOBSERVED
from bethelab_gui.base.theme import mixed
from bethelab_gui.canvas.batches import draw_dots, draw_shaded_dots, pen
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Colouring

_MOST_ARCS = 48
_FEW_DOTS = 64
_RING = 0.27  # its width, as a share of the radius
_TURN = 5760  # Qt counts sixteenths of a degree


def draw_variables(painter: QPainter, scene: Scene) -> None:
    """A ring shows the belief, clockwise from the top. Ticks mark where the exact one divides."""
    theme, structure, shown = scene.theme, scene.geometry.structure, scene.layers.beliefs
    beliefs, exact = (scene.beliefs, scene.exact) if shown else (None, None)
    radius, observed = VARIABLE_RADIUS * scene.camera.node_scale, scene.graph.freeze().observed
    variables = scene.visible.variables
    centres = scene.camera.to_screen(scene.geometry.variables[variables]).tolist()
    tint = 0 if beliefs is None else 0.35 if scene.colouring is Colouring.BELIEF else 0.85
    inner = radius * (1 - _RING / 2)
    for variable, (x, y) in zip(variables.tolist(), centres, strict=True):
        centre, is_observed = QPointF(x, y), observed[variable] != UNOBSERVED
        fill = mixed(theme.raised, scene.variable_shades.colour(variable), tint)
        painter.setBrush(QColor(theme.factor) if is_observed else fill)
        painter.setPen(
            Qt.PenStyle.NoPen if shown else pen(theme.edge, max(radius / 14, 1.2 * theme.scale))
        )
        painter.drawEllipse(centre, inner, inner)
        if not shown:
            continue
        states = structure.states_of(variable)
        belief = None if beliefs is None else beliefs[states]
        if belief is None and is_observed:
            belief = np.eye(1, states.stop - states.start, observed[variable])[0]
        draw_ring(painter, scene, centre, radius, belief)
        if exact is not None and not is_observed:
            draw_ticks(painter, scene, centre, radius, exact[states])


def arcs_of(values: Floats) -> list[tuple[int, int, int]]:
    """The state, start and span of the widest arcs, clockwise from the top, in Qt's units."""
    turns = np.rint(np.cumsum(values) * _TURN).astype(int).tolist()
    arcs = [
        (state, _TURN // 4 - stop, stop - start)
        for state, (start, stop) in enumerate(zip([0, *turns], turns, strict=False))
        if stop > start
    ]
    return arcs if len(arcs) <= _MOST_ARCS else sorted(arcs, key=lambda arc: -arc[2])[:_MOST_ARCS]


def draw_ring(
    painter: QPainter, scene: Scene, centre: QPointF, radius: float, belief: Floats | None
) -> None:
    """Beyond two states a slit parts each arc from the next, so that colour is not the only cue."""
    middle = radius * (1 - _RING / 2)
    box = QRectF(centre.x() - middle, centre.y() - middle, 2 * middle, 2 * middle)
    ring = QPen(QColor(scene.theme.border), radius * _RING, c=Qt.PenCapStyle.FlatCap)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if belief is None or len(belief) > _MOST_ARCS:
        painter.setPen(ring)
        painter.drawEllipse(box)
    if belief is None:
        return
    slit = round(0.6 * _TURN / math.tau / middle) if len(belief) > 2 else 0
    for state, start, span in arcs_of(belief):
        ring.setColor(scene.theme.state(state))
        painter.setPen(ring)
        inset = 0 if span == _TURN else min(slit, span // 4)
        painter.drawArc(box, start + inset, span - 2 * inset)


def draw_ticks(
    painter: QPainter, scene: Scene, centre: QPointF, radius: float, exact: Floats
) -> None:
    """Many ticks are finer, and stand outside the ring so as not to hide it."""
    few = len(exact) <= 4
    width = min(max(radius / 13, 1.2), 3.5) * (1 if few else 0.7)
    line, halo = pen(scene.theme.text, width), pen(scene.theme.canvas, 2 * width)
    for share in np.cumsum(exact[:-1]).tolist() if len(exact) <= _MOST_ARCS else ():
        way = QPointF(math.sin(math.tau * share), -math.cos(math.tau * share)) * radius
        if few and radius > 16:  # or it would be lost on a dark bond
            painter.setPen(halo)
            painter.drawLine(centre + way * 1.08, centre + way * 1.18)
        painter.setPen(line)
        painter.drawLine(centre + way * (1 - _RING if few else 0.95), centre + way * 1.18)


def dot_size(camera: Camera) -> float:
    """The width of a variable that is seen from afar."""
    return max(1.8 * VARIABLE_RADIUS * camera.node_scale, 4.0)


def draw_variable_dots(painter: QPainter, scene: Scene, size: float) -> None:
    variables = scene.visible.variables
    points = scene.camera.to_screen(scene.geometry.variables[variables])
    observed = scene.graph.freeze().observed[variables] != UNOBSERVED
    draw_dots(painter, points[observed], scene.theme.factor, size + 4, round_=False)
    rim = scene.theme.edge
    if scene.graph.variable_count <= _FEW_DOTS:  # They must stand out from a tangle of edges.
        size, rim = max(size, scene.theme.px(6)), scene.theme.muted
    draw_shaded_dots(painter, points, scene.variable_shades.of(variables), size, rim)
