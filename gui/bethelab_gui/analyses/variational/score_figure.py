"""The picture of a trial's free energy: its entropy and its gap, stacked on the exact line."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF

from bethelab.analysis.trials import Score
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.canvas.batches import pen
from bethelab_gui.widgets.figure import PaintedFigure
from bethelab_gui.widgets.symbols import LEFT, RIGHT, Term, draw_words, fixed, width_of

_Height = Callable[[float], float]
_LABEL_WIDTH, _BARS_WIDTH = 9.6, 3.4  # of the size of the type


class Wording(NamedTuple):
    """What a family calls its gap, and the trials at the start and in the middle of the path."""

    gap: str
    start: str
    best: str


class ScoreFigure(PaintedFigure):
    """Entropy leads down from the energy to F, and the gap from there to −ln Z.

    With a `path`, the same is drawn for each place of the slider, and a drag moves along it.
    """

    slid = Signal(float)

    def __init__(self) -> None:
        super().__init__("Energy, entropy and free energy")
        self.setMinimumHeight(170)
        self.score: Score | None = None
        self.path: Sequence[Score] = ()
        self.span: Sequence[Score] = ()  # which the axis always has room for
        self.place, self.hides_truth, self.wording = 0.0, False, Wording("", "", "")

    def show_score(self, score: Score, place: float, wording: Wording, hidden: bool) -> None:
        self.score, self.place, self.wording, self.hides_truth = score, place, wording, hidden
        self.setAccessibleDescription(", ".join(f"{a} = {b}" for _, a, b, _ in self._labels(score)))
        self.update()

    def _labels(self, score: Score) -> list[tuple[float, str, str, str]]:
        """The level, name, number and colour of each."""
        energy, free = score.energy, score.free_energy
        labels = [
            (energy, "energy βU", _number(energy), "text"),
            ((energy + free) / 2, "entropy S", _number(score.entropy), "good"),
            (free, "F = βU − S", _number(free), "accent"),
        ]
        if not self.hides_truth:
            labels.append((score.exact + score.gap / 2, self.wording.gap, _gap(score.gap), "bad"))
            labels.append((score.exact, "exact −ln Z", _number(score.exact), "text"))
        return labels

    def _size(self, box: QRectF) -> float:
        room = _LABEL_WIDTH + _BARS_WIDTH + (11 if self.path else 1)
        return min(box.width() / room, box.height() / 9, 44)

    def chart(self, box: QRectF) -> QRectF:
        """Where the path or the bars are, left of the labels."""
        size = self._size(box)
        chart = box.adjusted(6, 0.7 * size, -(_LABEL_WIDTH + 0.4) * size, -0.7 * size)
        if self.path:
            return chart.adjusted(0, 0, 0, -0.9 * size)
        return chart.translated(-max(chart.width() - 1.6 * _BARS_WIDTH * size, 0) / 2, 0)

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if (score := self.score) is None:
            return
        size, chart = self._size(box), self.chart(box)
        scores = (*self.span, *self.path, score)
        levels = np.array([(each.energy, each.free_energy, each.exact) for each in scores])
        low, high = levels[np.isfinite(levels)].min(), levels[np.isfinite(levels)].max()
        high = max(high + 0.4 * (high - low) * np.isinf(levels).any(), low + 1e-6)

        def height(level: float) -> float:
            return float(chart.bottom() - min((level - low) / (high - low), 1) * chart.height())

        if self.path:
            self._draw_path(painter, chart, height, size)
            width, middle = 0.5 * size, chart.left() + chart.width() * self.place / 2
            middle = min(max(middle, chart.left() + width / 2), chart.right() - width / 2)
        else:
            chart.setLeft(max(chart.left(), chart.right() - 1.6 * _BARS_WIDTH * size))
            width, middle = 0.75 * chart.width(), chart.center().x()
        self._draw_bars(painter, score, middle - width / 2, width, chart.right(), height)
        if not self.hides_truth:
            painter.setPen(QPen(QColor(theme().text), 2, Qt.PenStyle.DashLine))
            y = height(score.exact)
            painter.drawLine(QPointF(chart.left(), y), QPointF(chart.right(), y))
        self._draw_labels(painter, score, box, chart.right() + 0.4 * size, height, size)

    def _draw_bars(
        self, painter: QPainter, score: Score, left: float, width: float, end: float, y: _Height
    ) -> None:
        """Side by side where they would overlap, as Bethe's can."""
        look, (energy, free) = theme(), (y(score.energy), y(score.free_energy))
        shift = width / 2 if min(score.entropy, score.gap) < 0 and not self.hides_truth else 0
        entropy = QRectF(QPointF(left, energy), QPointF(left + width - shift, free))
        painter.fillRect(entropy.normalized(), mixed(look.canvas, look.good, 0.8))
        if not self.hides_truth:
            gap = QRectF(QPointF(left + shift, free), QPointF(left + width, y(score.exact)))
            painter.fillRect(gap.normalized(), mixed(look.canvas, look.bad, 0.85))
        for level, colour, thickness in ((energy, look.text, 3), (free, look.accent, 5)):
            painter.setPen(pen(faded(colour, 0.5), 1))
            painter.drawLine(QPointF(left, level), QPointF(end, level))
            painter.setPen(pen(colour, thickness))
            painter.drawLine(QPointF(left - 3, level), QPointF(left + width + 3, level))

    def _draw_path(self, painter: QPainter, chart: QRectF, y: _Height, size: float) -> None:
        look, xs = theme(), np.linspace(chart.left(), chart.right(), len(self.path)).tolist()
        energy, free, exact = (
            [QPointF(x, y(getattr(each, name))) for x, each in zip(xs, self.path, strict=True)]
            for name in ("energy", "free_energy", "exact")
        )
        painter.setPen(Qt.PenStyle.NoPen)
        for side, colour in [(energy, look.good), (exact, look.bad)][: 2 - self.hides_truth]:
            painter.setBrush(faded(colour, 0.22))
            painter.drawPolygon(QPolygonF([*side, *free[::-1]]))
        for points, colour in ((energy, look.text), (free, look.accent)):
            painter.setPen(pen(colour, 2))
            painter.drawPolyline(QPolygonF(points))
        line = QRectF(chart.left(), chart.bottom() + 0.3 * size, chart.width() / 3, 1.2 * size)
        names = self.wording.start, self.wording.best, "least energy"
        for name, align in zip(names, (LEFT, Qt.AlignmentFlag.AlignCenter, RIGHT), strict=True):
            draw_words(painter, line, name, 0.75 * size, look.muted, align)
            line.translate(line.width(), 0)

    def _draw_labels(
        self, painter: QPainter, score: Score, box: QRectF, left: float, y: _Height, size: float
    ) -> None:
        labels = sorted(self._labels(score), key=lambda label: round(y(label[0]), 3))
        line = 1.3 * size
        last = self.chart(box).bottom() - line / 2
        tops = _spread([y(label[0]) - line / 2 for label in labels], line, last)
        for top, (level, name, number, colour) in zip(tops, labels, strict=True):
            room, ink = QRectF(left, top, _LABEL_WIDTH * size - 4, line), getattr(theme(), colour)
            if colour == "accent" and not self.path:  # Others may have pushed it off its line.
                painter.setPen(pen(ink, 2))
                start = QPointF(left - 0.4 * size, y(level))
                painter.drawLine(start, QPointF(left - 0.1 * size, room.center().y()))
            draw_words(painter, room, number, size, ink, RIGHT)
            room.setWidth(room.width() - width_of(Term(number), size) - 0.3 * size)
            draw_words(painter, room, name, size, ink, LEFT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.path and event.buttons() & Qt.MouseButton.LeftButton:
            chart = self.chart(QRectF(self.rect()))
            place = 2 * (event.position().x() - chart.left()) / chart.width()
            self.slid.emit(1.0 if abs(place - 1) < 0.03 else round(min(max(place, 0), 2), 2))


def _number(value: float) -> str:
    return fixed(value, 2) if abs(value) < 1000 else text.short(value, 3)


def _gap(value: float) -> str:
    """Zero only where it is."""
    return _number(value) if abs(value) >= 0.005 else text.short(value, 1)


def _spread(tops: list[float], line: float, last: float) -> list[float]:
    """As near to these as they can be, a line apart, and between 0 and `last`."""
    groups: list[list[float]] = []
    for index, top in enumerate(tops):
        groups.append([top - index * line])
        while len(groups) > 1 and np.mean(groups[-2]) > np.mean(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    starts = [float(np.mean(group)) for group in groups for _ in group]
    room = last - (len(tops) - 1) * line
    return [min(max(start, 0), room) + index * line for index, start in enumerate(starts)]
