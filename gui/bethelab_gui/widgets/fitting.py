"""Labels whose numbers are rounded or set smaller where room is short, and never clipped."""

import re
from collections.abc import Iterator
from decimal import Decimal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel

from bethelab_gui.base.theme import theme

PRECISE_DECIMALS = 9
"""Of the tooltip that gives a rounded number in full."""

_DECIMAL = re.compile(r"\d+\.(\d+)")


def roundings(words: str) -> Iterator[str]:
    """The words, and then with ever fewer decimals, while each number keeps two digits.

    >>> list(roundings("F = −7.9618"))
    ['F = −7.9618', 'F = −7.962', 'F = −7.96', 'F = −8.0']
    """
    yield words
    for decimals in range(max(map(len, _DECIMAL.findall(words)), default=0) - 1, 0, -1):
        yield _DECIMAL.sub(lambda found, kept=decimals: _rounded(found, kept), words)  # type: ignore[misc]


def four_digits(words: str) -> str:
    """With each number rounded to four significant digits, though never to none after the point.

    >>> four_digits("−15.0284 ± 0.0026")
    '−15.03 ± 0.0026'
    """
    return _DECIMAL.sub(
        lambda found: _rounded(found, max(3 - Decimal(found[0]).adjusted(), 1)), words
    )


def _rounded(found: re.Match[str], decimals: int) -> str:
    """A dropped 5 may itself have been rounded up or down, so it stays."""
    value = Decimal(found[0])
    decimals = max(decimals, 1 - value.adjusted() if value else 0)
    if len(found[1]) <= decimals:
        return found[0]
    return f"{value:.{decimals + (found[1][decimals:].rstrip('0') == '5')}f}"


def fitted(forms: list[str], font: QFont, room: int) -> tuple[str, QFont]:
    """The first form that fits in legible type, or else the last in whatever type it takes."""
    font, largest = QFont(font), font.pixelSize()
    legible = min(largest, theme().font().pixelSize())
    for words in forms:
        for pixels in range(largest, (0 if words is forms[-1] else legible - 1), -1):
            font.setPixelSize(pixels)
            if QFontMetrics(font).horizontalAdvance(words) <= room:
                return words, font
    return forms[-1], font


class Fitted(QLabel):
    """One line of plain text that is never cut off. `brief` stands in if it is too long."""

    def __init__(self, words: str = "", role: str = "", brief: str = "") -> None:
        super().__init__(words, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.brief = brief

    def shown(self) -> tuple[str, QFont]:
        forms = [self.text(), self.brief] if self.brief else list(roundings(self.text()))
        return fitted(forms, self.font(), self.width())

    def minimumSizeHint(self) -> QSize:
        return QSize(1, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        words, font = self.shown()
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(self.rect(), self.alignment(), words)
