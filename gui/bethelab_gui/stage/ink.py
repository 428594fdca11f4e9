"""The lecturer's pen and pointer."""

from enum import Enum, auto

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QCursor,
    QGuiApplication,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPixmap,
    QRadialGradient,
)
from PySide6.QtWidgets import QWidget

from bethelab_gui.base.theme import faded, theme

RED = "#f0202e"
_PEN_WIDTH, _POINTER_SIZE, _NIB_SIZE = 2.6, 30, 9


class Tool(Enum):
    """What the mouse is."""

    ARROW = auto()
    PEN = auto()
    POINTER = auto()


class Ink(QWidget):
    """A clear sheet over the stage, which holds the pen's strokes.

    The pointer is only the mouse's cursor, so pointing and clicking work as always under it.
    """

    tool_changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.tool = Tool.ARROW
        self.strokes: list[QPainterPath] = []
        self._last = QPointF()
        self._follow_tool()

    def toggle(self, tool: Tool) -> None:
        self.take(Tool.ARROW if tool is self.tool else tool)

    def take(self, tool: Tool) -> None:
        if self.tool is Tool.POINTER:
            QGuiApplication.restoreOverrideCursor()
        self.tool = tool
        if tool is Tool.POINTER:
            QGuiApplication.setOverrideCursor(self._dot(_POINTER_SIZE))
        self.setCursor(self._dot(_NIB_SIZE))
        self._follow_tool()
        self.tool_changed.emit()

    def erase(self) -> None:
        self.strokes.clear()
        self._follow_tool()
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """The right button takes the last stroke back."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._last = event.position()
            self.strokes.append(QPainterPath(self._last))
            self.strokes[-1].lineTo(self._last + QPointF(0.1, 0))  # so that a click leaves a dot
        elif self.strokes:
            self.strokes.pop()
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.strokes and event.buttons() & Qt.MouseButton.LeftButton:
            stroke, point, rim = self.strokes[-1], event.position(), theme().px(2 * _PEN_WIDTH)
            corners = QRectF(stroke.currentPosition(), self._last).normalized()
            stroke.quadTo(self._last, (self._last + point) / 2)  # which rounds the corners off
            corners |= QRectF(self._last, point).normalized().adjusted(-1, -1, 1, 1)
            self._last = point
            self.update(corners.toRect().adjusted(-rim, -rim, rim, rim))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.strokes and event.button() == Qt.MouseButton.LeftButton:
            self.strokes[-1].lineTo(event.position())
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        pen = QPen(QColor(RED), _PEN_WIDTH * theme().scale)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for stroke in self.strokes:
                painter.strokePath(stroke, pen)

    def _follow_tool(self) -> None:
        """An empty sheet is hidden, and costs the animation under it nothing."""
        is_pen = self.tool is Tool.PEN
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not is_pen)
        self.setVisible(is_pen or bool(self.strokes))
        self.raise_()

    def _dot(self, size: int) -> QCursor:
        side, ratio = theme().px(size), self.devicePixelRatioF()
        picture = QPixmap(round(side * ratio), round(side * ratio))
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        glow = QRadialGradient(side / 2, side / 2, side / 2)
        for place, opacity in ((0, 1), (0.4, 1), (0.46, 0.4), (1, 0)):
            glow.setColorAt(place, faded(RED, opacity))
        with QPainter(picture) as painter:
            painter.fillRect(0, 0, side, side, glow)
        return QCursor(picture)
