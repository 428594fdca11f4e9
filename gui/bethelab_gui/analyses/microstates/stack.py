"""The picture of Z: the weights of all configurations, one on top of another."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QPolygonF

from bethelab.arrays import Floats
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.microstates.moment import Moment
from bethelab_gui.base.theme import mixed, theme
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.lettering import draw_text
from bethelab_gui.canvas.spins import draw_state
from bethelab_gui.widgets.figure import PaintedFigure

_THINNEST = 3  # pixels, of a block that is drawn apart
_WIDEST = 420
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def level_colours(energies: Floats) -> list[QColor]:
    """The lower the energy, the stronger the grey."""
    look, span = theme(), float(np.ptp(energies)) or 1.0
    heights = ((energies - energies[0]) / span).tolist()
    return [mixed(look.canvas, look.muted, 0.62 - 0.45 * height**0.6) for height in heights]


class StackFigure(PaintedFigure):
    """Each block is as high as its weight, and the lowest energy lies at the bottom."""

    chosen = Signal(object)  # the states of a block that is clicked

    def __init__(self) -> None:
        super().__init__("The stack of all weights")
        self._moment: Moment | None = None
        self._hides_sum = False
        self.setMinimumSize(60, 90)

    def show_moment(self, moment: Moment, *, hides_sum: bool) -> None:
        self._moment, self._hides_sum = moment, hides_sum
        self.update()

    def block(self, row: int) -> QRectF:
        """Of a listed configuration, in the widget."""
        return _part(self._column(QRectF(self.rect())), self._edges(), row)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        column, here = self._column(QRectF(self.rect())), event.position()
        if self._moment and (stack := self._moment.stack) and column.contains(here):
            share = (column.bottom() - here.y()) / column.height()
            if (row := int(np.searchsorted(self._edges()[1:], share))) < len(stack.states):
                self.chosen.emit(stack.states[row])

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if not ((moment := self._moment) and (stack := moment.stack) and moment.boltzmann):
            return
        look, column, edges = theme(), self._column(box), self._edges()
        levels = np.append(0, np.cumsum(moment.boltzmann.weights))
        for level, colour in enumerate(level_colours(stack.density.energies)):
            painter.fillRect(_part(column, levels, level).adjusted(0, -0.5, 0, 0), colour)
        own = stack.place_of(moment.microstate.states)
        if own is not None:
            painter.fillRect(_part(column, edges, own), mixed(look.canvas, look.lit, 0.6))
        for each in (levels, edges):
            painter.setPen(pen(look.canvas, 1.2 * look.scale))
            for row in np.flatnonzero(np.diff(each) * column.height() >= _THINNEST).tolist():
                block = _part(column, each, row)
                painter.drawLine(block.topLeft(), block.topRight())
        for row in np.flatnonzero(np.diff(edges) * column.height() >= look.px(9)).tolist():
            self._label(painter, moment, row, _part(column, edges, row))
        for level, count in enumerate(stack.density.counts.tolist()):
            _count_thin_blocks(painter, _part(column, levels, level), count)
        if own is not None:
            _point_at(painter, _part(column, edges, own))
        elif moment.microstate.energy < math.inf:
            _point_at(painter, _part(column, levels, stack.level_of(moment.microstate.energy)))
        total = "?" if self._hides_sum else wording.exponential(moment.boltzmann.ln_z)
        words, font = f"Z = {total}", look.font(13, bold=True)
        if QFontMetricsF(font).horizontalAdvance(words) > box.width():
            words = "Z"
        half = QFontMetricsF(font).horizontalAdvance(words) / 2
        above = QPointF(min(column.center().x(), box.right() - half), column.top() - look.px(13))
        draw_text(painter, above, words, font, look.text)

    def _column(self, box: QRectF) -> QRectF:
        px = theme().px
        side = max((box.width() - px(_WIDEST)) / 2, px(16))
        return box.adjusted(side, px(28), -max(side - px(12), 2), -px(6))

    def _edges(self) -> Floats:
        """Of the listed configurations' blocks, from 0 to 1."""
        if not (self._moment and self._moment.stack):
            return np.zeros(1)
        return np.append(0, np.cumsum(self._moment.stack.probabilities(self._moment.graph.beta)))

    def _label(self, painter: QPainter, moment: Moment, row: int, block: QRectF) -> None:
        """The configuration as a row of discs, and its weight, as far as they fit."""
        assert moment.stack
        look, states = theme(), moment.stack.states[row].tolist()
        font, inner = look.font(14), block.adjusted(look.px(6), 0, -look.px(6), 0)
        metrics = QFontMetricsF(font)
        weight = wording.exponential(moment.stack.log_weights(moment.graph.beta)[row], digits=3)
        room = inner.width() - metrics.horizontalAdvance("0.000 ")
        if room < look.px(9) * len(states):
            room = inner.width()
        elif block.height() >= 0.8 * metrics.height():
            painter.setFont(font)
            painter.setPen(QColor(look.text))
            painter.drawText(inner.adjusted(0, -20, 0, 20), _RIGHT, weight)
        step = min(room / len(states), 0.9 * block.height(), look.px(30))
        for variable, state in enumerate(states if step >= 5 else ()):
            centre = QPointF(inner.left() + (variable + 0.5) * step, block.center().y())
            painter.setPen(pen(look.canvas, 1))
            painter.setBrush(colour := look.state(state))
            painter.drawEllipse(centre, 0.45 * step, 0.45 * step)
            draw_state(
                painter, centre, 0.45 * step, moment.graph.state_name(variable, state), colour
            )


def _part(column: QRectF, edges: Floats, index: int) -> QRectF:
    low, high = edges[index : index + 2] * column.height()
    return QRectF(column.left(), column.bottom() - high, column.width(), high - low)


def _count_thin_blocks(painter: QPainter, band: QRectF, count: int) -> None:
    """Those of one level, which are not drawn apart, would look like one thick block."""
    font, words = theme().font(12), f"{count:,} blocks"
    size = QFontMetricsF(font).size(0, words)
    fits = size.width() <= band.width() and 0.9 * size.height() <= band.height()
    if fits and band.height() < _THINNEST * count:
        draw_text(painter, band.center(), words, font, theme().text)


def _point_at(painter: QPainter, block: QRectF) -> None:
    """An outline and an arrowhead, which show even if the block is too thin to."""
    look, size = theme(), theme().px(12)
    painter.setPen(pen(look.lit, 2 * look.scale))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(block)
    tip = QPointF(block.left() - 3, block.center().y())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(look.lit))
    corners = [tip, tip + QPointF(-size, 0.55 * size), tip + QPointF(-size, -0.55 * size)]
    painter.drawPolygon(QPolygonF(corners))
