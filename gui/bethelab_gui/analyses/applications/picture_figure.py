"""A picture beside the canvas, under its title."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy

from bethelab.arrays import Floats
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas.batches import draw_pixels
from bethelab_gui.canvas.lettering import draw_text
from bethelab_gui.canvas.looks.picture import greys
from bethelab_gui.widgets.figure import Figure


class PictureFigure(Figure):
    """`stroked` gives each piece of a drag as two points (x, y), in the picture's pixels."""

    stroked = Signal(list)
    released = Signal()

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title, self.hint = title, ""  # The hint is for the screen alone.
        self._pixels: NDArray[np.uint32] = np.zeros((1, 1), np.uint32)
        self._last: tuple[float, float] | None = None
        self.setAccessibleName(title)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(60, 110)

    def show_picture(self, brightness: Floats) -> None:
        self._pixels = greys(brightness).pixels().reshape(brightness.shape)
        self.update()

    def box(self, target: QRectF) -> QRectF:
        """Where the picture itself lies."""
        room = target.adjusted(1, QFontMetricsF(theme().font()).height() + 4, -1, -1)
        rows, columns = self._pixels.shape
        size = QSizeF(columns, rows).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(room.center() - QPointF(size.width(), size.height()) / 2, size)

    def paint(self, painter: QPainter, target: QRectF, hint: str = "") -> None:
        box, font = self.box(target), theme().font()
        draw_pixels(painter, box, self._pixels)
        painter.setPen(QColor(theme().edge))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box)
        above = QPointF(box.center().x(), box.top() - QFontMetricsF(font).height() / 2 - 3)
        draw_text(painter, above, self.title + hint, font, theme().muted)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter, QRectF(self.rect()), self.hint)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_inside = self.box(QRectF(self.rect())).contains(event.position())
        if event.button() == Qt.MouseButton.LeftButton and is_inside:
            self._last = self._point(event)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._last is not None:
            start, self._last = self._last, self._point(event)
            self.stroked.emit([start, self._last])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._last is not None:
            self._last = None
            self.released.emit()

    def _point(self, event: QMouseEvent) -> tuple[float, float]:
        box = self.box(QRectF(self.rect()))
        inside = (event.position() - box.topLeft()) * (self._pixels.shape[1] / box.width())
        return inside.x() - 0.5, inside.y() - 0.5
