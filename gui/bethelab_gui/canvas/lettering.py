"""Text on the canvas, and the free space in which to put it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath

from bethelab.arrays import Floats, place_in_row, row_of_each, starts_of
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.scene import Scene

SIDES = (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)
"""Below, above, right, left, and then the corners."""

_CELL = 3  # pixels
_TAKEN = 1e6
_MOST_SAMPLES = 200_000


def sized_font(scene: Scene, pixels: float, *, bold: bool = False) -> QFont:
    font = scene.theme.font(bold=bold)
    font.setPixelSize(scene.theme.legible(pixels))
    return font


def draw_text(
    painter: QPainter,
    centre: QPointF,
    words: str,
    font: QFont,
    colour: str | QColor,
    backdrop: QColor | None = None,
) -> None:
    """A `backdrop` is a thin halo round the letters, so that a line behind them still shows."""
    metrics = QFontMetricsF(font)
    start = centre + QPointF(
        -metrics.horizontalAdvance(words) / 2, metrics.ascent() - metrics.height() / 2
    )
    if backdrop is not None:
        outline = QPainterPath()
        outline.addText(start, font, words)
        painter.setPen(pen(backdrop, 2 + font.pixelSize() / 7))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(outline)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(start, words)


@dataclass(frozen=True)
class PlacedText:
    """Lines of text that have found their place."""

    box: QRectF
    lines: list[str]
    font: QFont
    colour: str

    def draw(self, painter: QPainter, scene: Scene) -> None:
        height, halo = self.box.height() / len(self.lines), faded(scene.theme.canvas, 0.9)
        for number, line in enumerate(self.lines):
            centre = QPointF(self.box.center().x(), self.box.top() + (number + 0.5) * height)
            draw_text(painter, centre, line, self.font, self.colour, halo)


def box_at(centre: QPointF, size: QSizeF) -> QRectF:
    return QRectF(centre - QPointF(size.width(), size.height()) / 2, size)


def boxes_round(centre: QPointF, radius: float, size: QSizeF) -> list[QRectF]:
    """A box of this size on each of the `SIDES` of a disc."""
    boxes = []
    for x, y in SIDES:
        gap = radius / math.hypot(x, y)
        offset = QPointF(x * (gap + size.width() / 2), y * (gap + size.height() / 2))
        boxes.append(box_at(centre + offset, size))
    return boxes


class FreeSpace:
    """A coarse map of the view: text may not lie on what is taken, and had better avoid lines."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._costs = np.zeros((camera.height // _CELL + 1, camera.width // _CELL + 1), np.float32)

    def copy(self) -> "FreeSpace":
        twin = FreeSpace(self._camera)
        twin._costs = self._costs.copy()
        return twin

    def take(self, box: QRectF) -> None:
        self._costs[_cells(box)] = _TAKEN

    def take_discs(self, centres: Floats, radius: float) -> None:
        """Each as a cross of two boxes, which leaves its corners free."""
        wide, tall = QSizeF(2 * radius, radius), QSizeF(radius, 2 * radius)
        for x, y in centres.tolist():
            self.take(box_at(QPointF(x, y), wide))
            self.take(box_at(QPointF(x, y), tall))

    def add_lines(self, starts: Floats, stops: Floats) -> None:
        counts = np.hypot(*(stops - starts).T) / _CELL
        counts = (counts * min(_MOST_SAMPLES / max(counts.sum(), 1), 1)).astype(np.int64) + 1
        line, step = row_of_each(starts_of(counts)), place_in_row(starts_of(counts))
        points = starts[line] + (stops - starts)[line] * (step / counts[line])[:, None]
        column, row = (points // _CELL).astype(np.int64).T
        rows, columns = self._costs.shape
        inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        self._costs[row[inside], column[inside]] += 1

    def claim(self, boxes: Iterable[QRectF]) -> QRectF | None:
        """Take the free box in view that crosses the fewest lines; of equals, the first."""
        view = QRectF(0, 0, self._camera.width, self._camera.height)
        best, least = None, _TAKEN
        for box in filter(view.contains, boxes):
            if (cost := float(self._costs[_cells(box)].sum())) < least:
                best, least = box, cost
            if least == 0:
                break
        if best is not None:
            self.take(best)
        return best


def _cells(box: QRectF) -> tuple[slice, slice]:
    def span(low: float, high: float) -> slice:
        return slice(max(int(low // _CELL), 0), max(math.ceil(high / _CELL), 0))

    return span(box.top(), box.bottom()), span(box.left(), box.right())
