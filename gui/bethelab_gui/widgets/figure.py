"""The base class of the pictures that a view shows and that export writes."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget


class Figure(QWidget):
    """A widget that can paint itself on any device. A thumbnail is left out of an export."""

    is_thumbnail = False

    def paint(self, painter: QPainter, target: QRectF) -> None:
        """`target` has about the widget's own size."""
        raise NotImplementedError


class PaintedFigure(Figure):
    """A figure with no parts of its own: all of it is drawn by `draw`, from the top left."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def draw(self, painter: QPainter, box: QRectF) -> None:
        raise NotImplementedError

    def paint(self, painter: QPainter, target: QRectF) -> None:
        painter.save()
        painter.translate(target.topLeft())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.draw(painter, QRectF(0, 0, target.width(), target.height()))
        painter.restore()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter, QRectF(self.rect()))
