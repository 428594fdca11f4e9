"""Variables as the states of one configuration, with a sampler's averages round them."""

import math

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPolygonF

from bethelab.arrays import Floats
from bethelab.model import UNOBSERVED
from bethelab_gui.base import text
from bethelab_gui.base.configuration import Configuration
from bethelab_gui.base.theme import LIGHT
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS
from bethelab_gui.canvas.lettering import draw_text
from bethelab_gui.canvas.names import names_of
from bethelab_gui.canvas.nodes import draw_ring, draw_ticks
from bethelab_gui.canvas.scene import Scene

_SMALLEST_NAMED = 20  # radius, in pixels before scaling
_CORNERS = np.array([(-1.0, 1.0), (1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)])


def draw_spins(painter: QPainter, scene: Scene, shown: Configuration) -> None:
    """A disc in the state's colour, with the state written on it."""
    theme, structure, variables = scene.theme, scene.geometry.structure, scene.visible.variables
    radius, observed = VARIABLE_RADIUS * scene.camera.node_scale, scene.graph.freeze().observed
    centres = scene.camera.to_screen(scene.geometry.variables[variables]).tolist()
    inner = radius if shown.averages is None else 0.58 * radius
    names = names_of(scene).symbols if radius >= theme.px(_SMALLEST_NAMED) else {}
    for variable, (x, y) in zip(variables.tolist(), centres, strict=True):
        centre, states = QPointF(x, y), structure.states_of(variable)
        is_free, colour = observed[variable] == UNOBSERVED, scene.variable_shades.colour(variable)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.canvas))
        painter.drawEllipse(centre, radius, radius)
        painter.setPen(Qt.PenStyle.NoPen if is_free else pen(theme.factor, radius / 5))
        painter.setBrush(colour)
        painter.drawEllipse(centre, inner, inner)
        name = scene.graph.state_name(variable, int(shown.states[variable]))
        draw_state(painter, centre, inner, name, colour)
        if variable in names:
            corner = centre + _free_corner(scene, variable) * (0.72 * radius + theme.px(11))
            draw_text(painter, corner, names[variable], theme.font(14), theme.muted)
        if shown.averages is not None and is_free:
            draw_ring(painter, scene, centre, radius, shown.averages[states])
            if scene.exact is not None:
                draw_ticks(painter, scene, centre, radius, scene.exact[states])
            if shown.bp is not None:
                _draw_pointers(painter, scene, centre, radius, shown.bp[states])


def _free_corner(scene: Scene, variable: int) -> QPointF:
    """The first that none of the variable's edges runs near, or else the least near."""
    geometry = scene.geometry
    edges = geometry.structure.edges_of_variable(variable)
    spokes = geometry.edge_factors[edges] - geometry.edge_variables[edges]
    spokes /= np.maximum(np.hypot(*spokes.T), 1e-9)[:, None]
    return QPointF(*_CORNERS[(_CORNERS @ spokes.T).max(axis=1, initial=1.01).argmin()])


def draw_state(painter: QPainter, centre: QPointF, radius: float, name: str, on: QColor) -> None:
    """A spin's sign, or as much of another state's name as fits a disc."""
    ink, name = LIGHT.raised if on.lightnessF() < 0.62 else LIGHT.text, text.pretty(name)
    if name in ("+1", "−1", "-1"):
        painter.setPen(pen(ink, radius / 4.5))
        for arm in (QPointF(radius / 2, 0), QPointF(0, radius / 2))[: 1 + (name == "+1")]:
            painter.drawLine(centre - arm, centre + arm)
    elif radius >= 6:
        font, name = LIGHT.font(bold=True), text.clipped(name, 7)
        font.setPixelSize(round(radius))
        width = QFontMetricsF(font).horizontalAdvance(name)
        font.setPixelSize(max(round(radius * min(1, 1.7 * radius / max(width, 1))), 1))
        draw_text(painter, centre, name, font, ink)


def _draw_pointers(
    painter: QPainter, scene: Scene, centre: QPointF, radius: float, belief: Floats
) -> None:
    """Arrowheads outside the ring, where this belief divides it."""
    painter.setPen(pen(scene.theme.canvas, 1))
    painter.setBrush(QColor(scene.theme.accent))
    for share in np.cumsum(belief[:-1]).tolist() if len(belief) <= 4 else ():
        way = QPointF(math.sin(math.tau * share), -math.cos(math.tau * share)) * radius
        back, side = centre + way * 1.42, QPointF(-way.y(), way.x()) * 0.19
        painter.drawPolygon(QPolygonF([centre + way, back + side, back - side]))
