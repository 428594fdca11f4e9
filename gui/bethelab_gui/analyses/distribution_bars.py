"""A bar chart of a distribution q, filled, inside the outline of the true distribution p."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bethelab.arrays import Floats, Ints
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.widgets.symbols import Term, draw_term, width_of

_SMALLEST_DOT = 4


@dataclass(frozen=True, eq=False)
class DistributionBars:
    """Under each bar is its row of `states`, a dot for each variable, if there is room.

    The height of the `box` stands for the probability `top`.
    """

    box: QRectF
    trial: Floats
    true: Floats | None
    states: Ints
    top: float

    @property
    def pitch(self) -> float:
        return self.box.width() / len(self.trial)

    @property
    def dot(self) -> float:
        size = min(0.6 * self.pitch, 0.27 * self.box.height() / max(self.states.shape[1], 1), 26)
        return size if size >= _SMALLEST_DOT else 0

    @property
    def floor(self) -> float:
        return self.box.bottom() - self.dot * (len(self.states.T) + 0.3)

    def bar(self, index: int, probability: float) -> QRectF:
        height = min(probability / self.top, 1) * (self.floor - self.box.top())
        width = min(0.74 * self.pitch, 110)
        left = self.box.left() + (index + 0.5) * self.pitch - width / 2
        return QRectF(left, self.floor - height, width, height)

    def index_at(self, point: QPointF) -> int:
        """−1 outside."""
        index = int((point.x() - self.box.left()) / self.pitch)
        return min(index, len(self.trial) - 1) if self.box.contains(point) else -1

    def probability_at(self, point: QPointF) -> float:
        return self.top * (self.floor - point.y()) / (self.floor - self.box.top())

    def draw(self, painter: QPainter, marked: int = -1) -> None:
        look, box = theme(), self.box
        if 0 <= marked < len(self.trial):
            band = QRectF(box.left() + marked * self.pitch, box.top(), self.pitch, box.height())
            painter.fillRect(band, faded(look.lit, 0.18))
        for index, probability in enumerate(self.trial.tolist()):
            painter.fillRect(self.bar(index, probability), _fill())
            if self.true is not None:
                painter.setPen(pen(look.text, float(np.clip(self.pitch / 14, 1, 2.5))))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.bar(index, self.true[index]))
        painter.setPen(pen(look.muted, 1))
        painter.drawLine(QPointF(box.left(), self.floor), QPointF(box.right(), self.floor))
        painter.setPen(Qt.PenStyle.NoPen)
        for (index, row), state in np.ndenumerate(self.states if self.dot else []):
            centre = QPointF(self.bar(index, 0).center().x(), self.floor + (row + 0.8) * self.dot)
            painter.setBrush(look.state(int(state)))
            painter.drawEllipse(centre, 0.43 * self.dot, 0.43 * self.dot)


def draw_key(painter: QPainter, corner: QPointF, size: float, trial: str, true: str) -> None:
    """In one line, leftwards from this top right corner. An empty name is left out."""
    x, y = corner.x(), corner.y() + 0.7 * size
    for name, is_true in ((true, True), (trial, False)):
        if name:
            width = width_of(Term(name), size)
            draw_term(painter, QPointF(x - width / 2, y), Term(name), size)
            painter.setPen(pen(theme().text, 2) if is_true else Qt.PenStyle.NoPen)
            painter.setBrush(Qt.BrushStyle.NoBrush if is_true else _fill())
            painter.drawRect(QRectF(x - width - size, y - 0.35 * size, 0.7 * size, 0.7 * size))
            x -= width + 1.7 * size


def draw_configuration(states: list[tuple[int, int]], painter: QPainter, scene: Scene) -> None:
    """For the bar that is pointed at: a glow round each variable, in the colour of its state."""
    for variable, state in states:
        scene.look.paint_glow(painter, scene, Selection.of(variable), scene.theme.state(state))


def _fill() -> QColor:
    return mixed(theme().canvas, theme().accent, 0.72)
