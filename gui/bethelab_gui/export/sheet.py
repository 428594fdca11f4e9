"""A sheet: an exported picture. It is composed on the GUI thread, and painted on any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QPoint, QPointF, QRect, QSize
from PySide6.QtGui import QColor, QPainter

from bethelab.progress import Progress
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas import painting
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.export.drawing import Drawing
from bethelab_gui.workspace import Underlay

MARGIN = 16


@dataclass(frozen=True)
class Sheet:
    """A picture ready to be painted: the graph's `scene`, if any, at the left, and the `rest`."""

    size: QSize
    background: str
    rest: Drawing | None
    scene: Scene | None = None
    underlays: Sequence[Drawing] = ()
    overlays: Sequence[Drawing] = ()

    def paint(self, painter: QPainter, progress: Progress) -> None:
        # Past the edges, since a PDF's page is rounded to whole points.
        painter.fillRect(QRect(QPoint(), self.size).adjusted(-2, -2, 2, 2), QColor(self.background))
        if scene := self.scene:
            painter.save()
            painter.translate(0, (self.size.height() - scene.camera.height) // 2)
            painter.setClipRect(0, 0, scene.camera.width, scene.camera.height)
            under, over = _played(self.underlays), _played(self.overlays)
            painting.paint_scene(painter, scene, under, over, lambda: progress(0))
            painter.restore()
        if self.rest:
            self.rest.play(painter)

    def beside(self, other: "Sheet") -> "Sheet":
        """This one, with the `rest` of another to its right. The lower of the two is centred."""
        height = max(self.size.height(), other.size.height())

        def paint(painter: QPainter) -> None:
            for sheet, left in ((self, 0), (other, self.size.width())):
                if sheet.rest:
                    painter.save()
                    painter.translate(left, (height - sheet.size.height()) // 2)
                    sheet.rest.play(painter)
                    painter.restore()

        size = QSize(self.size.width() + other.size.width(), height)
        return replace(self, size=size, rest=Drawing(paint))


def _played(drawings: Sequence[Drawing]) -> list[Underlay]:
    return [partial(lambda each, painter, _: each.play(painter), each) for each in drawings]


def write_line(
    painter: QPainter, words: str, start: QPointF, room: int, size: int, colour: str
) -> None:
    """On one line, in smaller type if it would not fit."""
    font = theme().font(size)
    painter.setFont(font)
    needed = painter.fontMetrics().horizontalAdvance(words) + theme().px(14)
    font.setPixelSize(max(min(font.pixelSize(), font.pixelSize() * room // needed), 1))
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(start, words)
