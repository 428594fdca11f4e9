"""The base class of the pictures that a view shows and that export writes."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget


class Figure(QWidget):
    """A widget that can paint itself on any device. A thumbnail is left out of an export."""

    is_thumbnail = False

    def paint(self, painter: QPainter, target: QRectF) -> None:
        """`target` has about the widget's own size."""
        raise NotImplementedError
