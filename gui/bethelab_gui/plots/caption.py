"""The caption: a few words on a plot."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from bethelab_gui.base.theme import faded, theme

PADDING = 4
"""Pixels around a caption's letters: the margin of a `QTextDocument`."""


class Caption(pg.TextItem):  # type: ignore[misc]
    """Plain text that slides along rather than be cut off, and veils the lines behind it."""

    wanted_anchor = (0.0, 0.0)
    is_backed = True

    def __init__(self) -> None:
        super().__init__()
        self.setZValue(1)

    def keep_within(self, frame: QRectF) -> None:
        point, size = self.scenePos(), self.textItem.boundingRect().size()
        x, y = self.wanted_anchor
        if frame.adjusted(-1, -1, 1, 1).contains(point):
            x = max(x, 1 - (frame.right() - point.x()) / size.width())
            x = min(x, (point.x() - frame.left()) / size.width())
            y = max(y, 1 - (frame.bottom() + PADDING - point.y()) / size.height())
            y = min(y, (point.y() - frame.top() + PADDING) / size.height())
        if (x, y) != tuple(self.anchor):
            self.setAnchor((x, y))

    def paint(self, painter: QPainter, *options: object) -> None:
        super().paint(painter, *options)
        if self.is_backed:
            box = self.boundingRect().adjusted(2, PADDING + 1, -2, -PADDING - 1)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(theme().canvas, 0.8))
            painter.drawRoundedRect(box, 3, 3)
