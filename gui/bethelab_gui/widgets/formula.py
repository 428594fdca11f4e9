"""Typeset formulas."""

import threading
from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QWidget

from bethelab_gui.base.theme import Theme

_GAP = 8
_TYPESETTER = threading.Lock()


@lru_cache(maxsize=256)
def typeset(latex: str, theme: Theme) -> bytes:
    """As SVG. Call it in a job: it takes tens of milliseconds, and is not bounded."""
    with _TYPESETTER:
        import ziamath

        ziamath.config.svg2 = False  # Qt draws SVG 2 as garbage, with no error
        return str(ziamath.Latex(latex, size=theme.px(17), color=theme.text).svg()).encode()


class Formulas(QWidget):
    """A widget of lines from `typeset`, one under the other, each shrunk to fit."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Formula")
        self._lines: list[QSvgRenderer] = []
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_lines(self, lines: Sequence[bytes]) -> None:
        self._lines = [QSvgRenderer(line) for line in lines]
        self.updateGeometry()
        self.update()

    def _boxes(self, width: int) -> list[QRectF]:
        boxes, top = [], 0.0
        for line in self._lines:
            size = line.viewBoxF().size()
            size *= min(1, width / max(size.width(), 1))
            boxes.append(QRectF(0, top, size.width(), size.height()))
            top += size.height() + _GAP
        return boxes

    def heightForWidth(self, width: int) -> int:
        return round(self._boxes(width)[-1].bottom()) + 1 if self._lines else 0

    def sizeHint(self) -> QSize:
        return QSize(self.width(), self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for line, box in zip(self._lines, self._boxes(self.width()), strict=True):
                line.render(painter, box)
