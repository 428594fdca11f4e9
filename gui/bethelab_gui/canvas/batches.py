"""Drawing in batches: many lines or dots in a few calls, and the heat map."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPaintEngine, QPainter, QPainterPath, QPen

from bethelab.arrays import Floats
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.canvas.shades import Shades

_MOST_SMOOTH = 3_000
_RIM = 0.75  # pixels


def pen(colour: str | QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def draw_lines(painter: QPainter, starts: Floats, stops: Floats, line: QPen) -> None:
    painter.setPen(line)
    painter.drawLines([QLineF(*ends) for ends in np.hstack([starts, stops]).tolist()])


def draw_curves(
    painter: QPainter, starts: Floats, controls: Floats, stops: Floats, line: QPen
) -> None:
    """Quadratic Bézier curves. Those that are straight go in one call."""
    bent = np.abs(controls - (starts + stops) / 2).max(axis=1) > 1
    draw_lines(painter, starts[~bent], stops[~bent], line)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for start, control, stop in zip(starts[bent], controls[bent], stops[bent], strict=True):
        path = QPainterPath(QPointF(*start))
        path.quadTo(QPointF(*control), QPointF(*stop))
        painter.drawPath(path)


def draw_dots(
    painter: QPainter,
    points: Floats,
    colour: str | QColor,
    size: float,
    *,
    round_: bool,
    rim: str = "",
) -> None:
    """A round dot can have a thin `rim` of another colour."""
    if round_ and len(points) > 40 and is_raster(painter):
        ratio = painter.device().devicePixelRatioF()
        disc = _disc(QColor(colour).rgba(), round(size * ratio * 2) / 2, ratio, rim)
        for x, y in (points - disc.width() / ratio / 2).tolist():
            painter.drawImage(QPointF(x, y), disc)
        return
    if round_ and rim:
        draw_dots(painter, points, rim, size + 2 * _RIM, round_=True)
    cap = Qt.PenCapStyle.RoundCap if round_ else Qt.PenCapStyle.SquareCap
    painter.setPen(QPen(QColor(colour), size, Qt.PenStyle.SolidLine, cap))
    if len(points):
        x, y = np.ascontiguousarray(points.T)
        painter.drawPointsNp(x, y)


@lru_cache(maxsize=512)
def _disc(rgba: int, pixels: float, ratio: float, rim: str) -> QImage:
    """Stamping a picture is several times quicker than stroking a round point."""
    outer = pixels / 2 + (_RIM * ratio if rim else 0)
    side = 2 * (int(outer) + 1)  # even, so that discs of any size land on one centre
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if rim:
            painter.setBrush(QColor(rim))
            painter.drawEllipse(QPointF(side, side) / 2, outer, outer)
        painter.setBrush(QColor.fromRgba(rgba))
        painter.drawEllipse(QPointF(side, side) / 2, pixels / 2, pixels / 2)
    image.setDevicePixelRatio(ratio)
    return image


def draw_shaded_dots(
    painter: QPainter, points: Floats, shades: Shades, size: float, rim: str = ""
) -> None:
    """Round while they are few; past that, square, which is ten times quicker."""
    smooth = len(points) <= _MOST_SMOOTH or not is_raster(painter)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, smooth)
    order = np.argsort(shades.index, kind="stable")
    stops = np.cumsum(np.bincount(shades.index)).tolist()
    for colour, start, stop in zip(shades.colours, [0, *stops], stops, strict=False):
        if stop > start:
            draw_dots(painter, points[order[start:stop]], colour, size, round_=smooth, rim=rim)
    painter.restore()


def is_raster(painter: QPainter) -> bool:
    return painter.paintEngine().type() == QPaintEngine.Type.Raster


def draw_heat_map(painter: QPainter, scene: Scene, shades: Shades) -> None:
    """A cell for each variable, in its shade."""
    cells = scene.geometry.cells
    pixels = np.zeros(cells.rows * cells.columns, np.uint32)
    pixels[cells.of_variable] = shades.pixels()
    left, top = scene.camera.to_screen(cells.corner)
    side = cells.size * scene.camera.scale
    target = QRectF(left, top, side * cells.columns, side * cells.rows)
    draw_pixels(painter, target, pixels.reshape(cells.rows, cells.columns))


def draw_pixels(painter: QPainter, target: QRectF, pixels: NDArray[np.uint32]) -> None:
    rows, columns = pixels.shape
    image = QImage(pixels.data, columns, rows, QImage.Format.Format_ARGB32_Premultiplied)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.drawImage(target, image if is_raster(painter) else image.copy())
    painter.restore()
