"""Many lines or dots in a few calls, and the heat map."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPaintEngine, QPainter, QPen

from bethelab.arrays import Floats, Ints
from bethelab_gui.base.theme import faded, mixed
from bethelab_gui.canvas.geometry import FACTOR_HALF_SIDE, VARIABLE_RADIUS, Detail
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.canvas.shades import Shades

_MOST_SMOOTH = 3_000


def pen(colour: str | QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def draw_lines(painter: QPainter, starts: Floats, stops: Floats, line: QPen) -> None:
    painter.setPen(line)
    painter.drawLines([QLineF(*ends) for ends in np.hstack([starts, stops]).tolist()])


def draw_dots(
    painter: QPainter, points: Floats, colour: str | QColor, size: float, *, round_: bool
) -> None:
    if round_ and len(points) > 40 and is_raster(painter):
        ratio = painter.device().devicePixelRatioF()
        disc = _disc(QColor(colour).rgba(), round(size * ratio * 2) / 2, ratio)
        for x, y in (points - disc.width() / ratio / 2).tolist():
            painter.drawImage(QPointF(x, y), disc)
        return
    cap = Qt.PenCapStyle.RoundCap if round_ else Qt.PenCapStyle.SquareCap
    painter.setPen(QPen(QColor(colour), size, Qt.PenStyle.SolidLine, cap))
    if len(points):
        x, y = np.ascontiguousarray(points.T)
        painter.drawPointsNp(x, y)


@lru_cache(maxsize=512)
def _disc(rgba: int, pixels: float, ratio: float) -> QImage:
    """Stamping a picture is several times quicker than stroking a round point."""
    side = int(pixels) + 2
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor.fromRgba(rgba))
        painter.drawEllipse(QPointF(side, side) / 2, pixels / 2, pixels / 2)
    image.setDevicePixelRatio(ratio)
    return image


def draw_shaded_dots(painter: QPainter, points: Floats, shades: Shades, size: float) -> None:
    """Round while they are few; past that, square, which is ten times quicker."""
    smooth = len(points) <= _MOST_SMOOTH or not is_raster(painter)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, smooth)
    order = np.argsort(shades.index, kind="stable")
    stops = np.cumsum(np.bincount(shades.index)).tolist()
    for colour, start, stop in zip(shades.colours, [0, *stops], stops, strict=False):
        if stop > start:
            draw_dots(painter, points[order[start:stop]], colour, size, round_=smooth)
    painter.restore()


def is_raster(painter: QPainter) -> bool:
    return painter.paintEngine().type() == QPaintEngine.Type.Raster


def draw_edges(painter: QPainter, scene: Scene, edges: Ints) -> None:
    """A negated literal's edge is dashed."""
    camera, geometry, theme = scene.camera, scene.geometry, scene.theme
    crowded = len(scene.visible.edges) > 600
    # Where edges pile up each is fainter, so that they show a texture and not a slab.
    colour = faded(theme.edge, max(0.3 / max(scene.visible.ink, 0.5), 0.03) if crowded else 1)
    thin = crowded or scene.visible.detail is Detail.DOTS
    width = 0 if thin else theme.scale * min(max(camera.scale / 90, 1.1), 2.6)
    negated = scene.graph.freeze().edge_negated[edges] & (not crowded)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(scene.visible.edges) < 30_000)
    for style, chosen in ((Qt.PenStyle.SolidLine, ~negated), (Qt.PenStyle.DashLine, negated)):
        starts, stops = geometry.edge_variables[edges[chosen]], geometry.edge_factors[edges[chosen]]
        line = pen(colour, width, style)
        draw_lines(painter, camera.to_screen(starts), camera.to_screen(stops), line)
    painter.restore()


def draw_factor_dots(painter: QPainter, scene: Scene, factors: Ints) -> None:
    size = max(1.5 * FACTOR_HALF_SIDE * scene.camera.node_scale, 2.0)
    points = scene.camera.to_screen(scene.geometry.factors[factors])
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    colour = mixed(scene.theme.factor, scene.theme.canvas, 0.25)
    draw_dots(painter, points, colour, round(size), round_=False)
    painter.restore()


def variable_dot_size(scene: Scene) -> float:
    return max(1.8 * VARIABLE_RADIUS * scene.camera.node_scale, 4.0)


def draw_variable_dots(painter: QPainter, scene: Scene) -> None:
    variables, shades = scene.visible.variables, scene.variable_shades
    points, size = (
        scene.camera.to_screen(scene.geometry.variables[variables]),
        variable_dot_size(scene),
    )
    if len(points) <= _MOST_SMOOTH:
        draw_dots(painter, points, scene.theme.edge, size + 1.5, round_=True)
    observed = scene.graph.freeze().observed[variables] >= 0
    draw_dots(painter, points[observed], scene.theme.muted, size + 3, round_=False)
    draw_shaded_dots(painter, points, Shades(shades.index[variables], shades.colours), size)


def draw_heat_map(painter: QPainter, scene: Scene) -> None:
    cells, shades = scene.geometry.cells, scene.variable_shades
    colours = np.array([colour.rgba() for colour in shades.colours], np.uint32)
    pixels = np.zeros(cells.rows * cells.columns, np.uint32)
    pixels[cells.of_variable] = colours.take(shades.index)
    image = QImage(
        pixels.data, cells.columns, cells.rows, QImage.Format.Format_ARGB32_Premultiplied
    )
    left, top = scene.camera.to_screen(cells.corner)
    side = cells.size * scene.camera.scale
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    target = QRectF(left, top, side * cells.columns, side * cells.rows)
    painter.drawImage(target, image if is_raster(painter) else image.copy())
    painter.restore()
