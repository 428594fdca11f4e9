"""The arrows from parents to children, and the lines to factors that stand free."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from bethelab.arrays import Floats, Ints
from bethelab_gui.canvas.batches import draw_curves, draw_lines, pen
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.looks.cards.geometry import CardGeometry


def arrow_width(camera: Camera) -> float:
    return min(max(camera.scale / 60, 1.0), 3.2)


def draw_arrows(
    painter: QPainter,
    geometry: CardGeometry,
    camera: Camera,
    edges: Ints,
    colour: QColor,
    width: float,
) -> None:
    """A `width` of 0 gives hairlines without heads, which are far quicker."""
    edges = edges[~geometry.is_own[edges]]
    curves = camera.to_screen(geometry.curves[edges])
    if width == 0:
        draw_lines(painter, curves[:, 0], curves[:, 2], pen(colour, 0))
        return
    length, is_arrow = min(max(0.115 * camera.scale, 4), 22), geometry.is_arrow[edges]
    tips = curves[is_arrow, 2]
    backwards = curves[is_arrow, 1] - tips
    backwards *= length / np.maximum(np.hypot(*backwards.T), 1e-9)[:, None]
    curves[is_arrow, 1:] += backwards[:, None] * [[0.375], [0.75]]
    draw_curves(painter, curves[:, 0], curves[:, 1], curves[:, 2], pen(colour, width))
    _draw_heads(painter, tips, backwards, colour)


def _draw_heads(painter: QPainter, tips: Floats, backwards: Floats, colour: QColor) -> None:
    aside, neck = 0.42 * backwards[:, ::-1] * [-1, 1], tips + backwards
    corners = np.stack([tips, neck + aside, tips + 0.8 * backwards, neck - aside], axis=1)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    for head in corners.tolist():
        painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in head]))
