"""Kikuchi's sum written out, F₁₂₄₅ + F₂₃₅₆ − F₂₅, with each term a thing to point at."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy

from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.widgets.figure import Figure

_LINES, _LINE_PIXELS, _ROOM_FOR_THE_REST = 4, 28, 130
_OPENING = "F  ="


class Term(NamedTuple):
    """One region's term. `subscript` may be a user's text, so no typesetter sees it."""

    coefficient: int
    subscript: str
    colour: QColor


class RegionSum(Figure):
    """The sum over regions as a formula, on up to four lines."""

    pointed = Signal(int)  # the term under the pointer, or −1
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Kikuchi's sum")
        self.setMouseTracking(True)
        self._terms: Sequence[Term] = []
        self._count = 0
        self._lit: int | None = None
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_terms(self, first: Sequence[Term], count: int) -> None:
        """The first few terms of `count`."""
        self._terms, self._count = first, count
        spoken = (f"{self._lead(at)}F({term.subscript})" for at, term in enumerate(first))
        self.setAccessibleDescription(" ".join(spoken))
        self.updateGeometry()
        self.update()

    def light(self, index: int | None) -> None:
        self._lit = index
        self.update()

    def boxes(self, width: int) -> list[QRectF]:
        """Where the terms lie, as far as they fit."""
        plain, italic, small = (QFontMetricsF(font) for font in _fonts())
        height, space = theme().px(_LINE_PIXELS), theme().px(5)
        x = indent = italic.horizontalAdvance(_OPENING) + space
        boxes, line = [], 0
        for at, term in enumerate(self._terms):
            length = plain.horizontalAdvance(self._lead(at)) + italic.horizontalAdvance("F")
            length += small.horizontalAdvance(term.subscript) + space
            kept_free = line == _LINES - 1 and at < self._count - 1
            if x + length > width - kept_free * theme().px(_ROOM_FOR_THE_REST) and x > indent:
                x, line = indent, line + 1
            if line == _LINES:
                break
            boxes.append(QRectF(x, line * height, length, height))
            x += length + space / 2
        return boxes

    def heightForWidth(self, width: int) -> int:
        boxes = self.boxes(width)
        return round(boxes[-1].bottom()) + 1 if boxes else 0

    def sizeHint(self) -> QSize:
        return QSize(self.width(), self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter, QRectF(self.rect()))

    def paint(self, painter: QPainter, target: QRectF) -> None:
        if not (boxes := self.boxes(self.width())):
            return
        look, (plain, italic, small) = theme(), _fonts()

        def write(words: str, font: QFont, x: float, y: float) -> float:
            painter.setFont(font)
            painter.drawText(target.topLeft() + QPointF(x, y + look.px(18)), words)
            return x + QFontMetricsF(font).horizontalAdvance(words)

        painter.setPen(QColor(look.text))
        write(_OPENING, italic, 0, 0)
        for at, (term, box) in enumerate(zip(self._terms, boxes, strict=False)):
            if at == self._lit:
                painter.fillRect(box.translated(target.topLeft()), faded(term.colour, 0.3))
            painter.setPen(mixed(term.colour, look.text, 0.2))
            x = write(self._lead(at), plain, box.left() + look.px(2), box.top())
            x = write("F", italic, x, box.top())
            write(term.subscript, small, x - look.px(1), box.top() + look.px(4))
        if rest := self._count - len(boxes):
            painter.setPen(QColor(look.muted))
            words = f" … {text.counted(rest, 'more term')}"
            write(words, look.font(12), boxes[-1].right(), boxes[-1].top())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointed.emit(self._term_at(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._term_at(event)) >= 0:
            self.chosen.emit(index)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(-1)

    def _term_at(self, event: QMouseEvent) -> int:
        boxes = enumerate(self.boxes(self.width()))
        return next((at for at, box in boxes if box.contains(event.position())), -1)

    def _lead(self, at: int) -> str:
        """The sign, and the coefficient unless it is 1."""
        coefficient = self._terms[at].coefficient
        sign = "− " if coefficient < 0 else "+ " if at else ""
        return sign + (f"{abs(coefficient)} " if abs(coefficient) > 1 else "")


def _fonts() -> tuple[QFont, QFont, QFont]:
    plain, italic = theme().font(16), theme().font(16)
    italic.setItalic(True)
    return plain, italic, theme().font(11)
