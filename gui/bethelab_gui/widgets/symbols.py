"""Lines of symbols with subscripts and powers: light enough to be set again at every frame."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from bethelab_gui.base.theme import faded, theme

_SCRIPT, _GAP, _LINE = 0.66, 0.3, 1.55  # of the size of the type
_SMALLEST = 9
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Term(NamedTuple):
    """A symbol. `colour` is a field of `Theme`. As its `presence` falls it fades and gives way."""

    base: str
    sub: str = ""
    power: str = ""
    colour: str = "text"
    presence: float = 1.0


def fixed(value: float, decimals: int) -> str:
    """A number that keeps its decimals, and so its width, as it passes through zero."""
    return f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−").replace("inf", "∞")


def sized(pixels: float, *, bold: bool = False) -> QFont:
    font = theme().font(bold=bold)
    font.setPixelSize(max(round(pixels), 1))
    return font


def width_of(term: Term, size: float) -> float:
    scripts = map(QFontMetricsF(sized(_SCRIPT * size)).horizontalAdvance, (term.sub, term.power))
    return QFontMetricsF(sized(size)).horizontalAdvance(term.base) + max(scripts)


def draw_term(painter: QPainter, centre: QPointF, term: Term, size: float) -> None:
    start = centre + QPointF(-width_of(term, size) / 2, 0.3 * size)
    painter.setPen(faded(getattr(theme(), term.colour), term.presence**2))
    painter.setFont(sized(size))
    painter.drawText(start, term.base)
    start += QPointF(QFontMetricsF(sized(size)).horizontalAdvance(term.base), 0)
    painter.setFont(sized(_SCRIPT * size))
    painter.drawText(start + QPointF(0, 0.24 * size), term.sub)
    painter.drawText(start - QPointF(0, 0.42 * size), term.power)


def _places(terms: Sequence[Term], width: float, size: float) -> list[QPointF]:
    """Their centres. Later lines start under the second term."""
    places: list[QPointF] = []
    x, y = 0.0, _LINE * size / 2
    for term in terms:
        room = (width_of(term, size) + _GAP * size) * term.presence
        if x + room - _GAP * size > width and len(places) > 1:
            x, y = width_of(terms[0], size) + _GAP * size, y + _LINE * size
        places.append(QPointF(x + (room - _GAP * size * term.presence) / 2, y))
        x += room
    return places


def height_of(terms: Sequence[Term], width: float, size: float) -> float:
    return _places(terms, width, size)[-1].y() + _LINE * size / 2


def size_to_fit(terms: Sequence[Term], box: QRectF, largest: float) -> float:
    size = largest
    while size > _SMALLEST and height_of(terms, box.width(), size) > box.height():
        size *= 0.92
    return size


def draw_terms(painter: QPainter, box: QRectF, terms: Sequence[Term], size: float) -> None:
    """Wrapped into lines. Those that find no room give way to three dots."""
    places = _places(terms, box.width(), size)
    count = sum(place.y() <= max(box.height() - size / 2, _LINE * size) for place in places)
    shown = terms if count == len(terms) else [*terms[: count - 1], Term("…")]
    for term, place in zip(shown, places, strict=False):
        draw_term(painter, box.topLeft() + place, term, size)


def draw_words(
    painter: QPainter,
    box: QRectF,
    words: str,
    size: float,
    colour: str | QColor,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignCenter,
) -> None:
    """Wrapped, and in smaller type if they would not fit."""
    flags = align | Qt.TextFlag.TextWordWrap

    def overflows(size: float) -> bool:
        needed = QFontMetricsF(sized(size)).boundingRect(box, flags, words)
        return needed.height() > box.height() + 0.25 * size or needed.width() > box.width() + 1

    while size > _SMALLEST and overflows(size):
        size *= 0.92
    painter.setFont(sized(size))
    painter.setPen(QColor(colour))
    painter.drawText(box, flags | Qt.TextFlag.TextDontClip, words)
