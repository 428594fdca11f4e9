"""A recording of what widgets paint, to be played on any thread, on any device, at any size."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontInfo,
    QFontMetricsF,
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPaintEngineState,
    QPainter,
    QPainterPath,
    QPen,
    QPicture,
    QPixmap,
    QPolygonF,
    QTextItem,
    QTransform,
)

from bethelab_gui.plots.plot import screen_ratio

_ANY_SIZE = 16_384


@dataclass(frozen=True)
class _Mark:
    """One recorded stroke, image or line of text."""

    draw: Callable[[QPainter], object]
    transform: QTransform
    clip: QPainterPath | None
    opacity: float


@dataclass
class _TextLine:
    """A line of text. It is never clipped, nor wider than it was laid out, at any scale."""

    start: QPointF
    width: float
    words: str
    font: QFont
    colour: QColor

    def leads_to(self, other: "_TextLine") -> bool:
        gap = other.start - self.start - QPointF(self.width, 0)
        alike = (self.font.pixelSize(), self.font.weight(), self.font.italic(), self.colour) == (
            other.font.pixelSize(),
            other.font.weight(),
            other.font.italic(),
            other.colour,
        )
        return alike and gap.manhattanLength() < 0.5

    def __call__(self, painter: QPainter) -> None:
        natural = QFontMetricsF(self.font).horizontalAdvance(self.words)
        painter.translate(self.start)
        if natural > self.width > 0:
            painter.scale(self.width / natural, 1)
        painter.setFont(self.font)
        painter.setPen(self.colour)
        painter.drawText(QPointF(), self.words)


class Drawing:
    """What a function painted, recorded to be played again.

    Plots draw with cosmetic pens, whose widths ignore the scale. Here they become real widths,
    so lines keep their weight in a PNG at 2×, and grow with an SVG or PDF that is enlarged.
    """

    def __init__(self, paint: Callable[[QPainter], object]) -> None:
        device = _Device()
        with QPainter(device) as painter:
            paint(painter)
        self._marks = device.engine.marks

    def play(self, painter: QPainter) -> None:
        for mark in self._marks:
            painter.save()
            if mark.clip is not None:
                painter.setClipPath(mark.clip, Qt.ClipOperation.IntersectClip)
            painter.setTransform(mark.transform, True)
            painter.setOpacity(mark.opacity)
            mark.draw(painter)
            painter.restore()


class _Device(QPaintDevice):
    """A paint device of any size, whose engine records."""

    def __init__(self) -> None:
        super().__init__()
        self.engine = _Engine()
        self._like = QPicture()

    def paintEngine(self) -> QPaintEngine:
        return self.engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        if metric in (metric.PdmWidth, metric.PdmHeight):
            return _ANY_SIZE
        return self._like.metric(metric)


class _Engine(QPaintEngine):
    """A paint engine that keeps a list of marks and draws nothing."""

    def __init__(self) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.marks: list[_Mark] = []
        self._clip: QPainterPath | None = None

    def begin(self, device: QPaintDevice) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: QPaintEngineState) -> None:
        """The painter would round its clip to whole units of the data, so it is followed here."""
        if not state.state() & (self.DirtyFlag.DirtyClipPath | self.DirtyFlag.DirtyClipRegion):
            return
        shape = QPainterPath()
        if state.state() & self.DirtyFlag.DirtyClipPath:
            shape = state.clipPath()
        else:
            shape.addRegion(state.clipRegion())
        shape, operation = state.transform().map(shape), state.clipOperation()
        if operation is Qt.ClipOperation.IntersectClip and self._clip is not None:
            shape = shape.intersected(self._clip)
        self._clip = None if operation is Qt.ClipOperation.NoClip else shape

    def drawPath(self, path: QPainterPath) -> None:
        self._shape(path, self.painter().brush())

    def drawPolygon(self, points: Iterable[Any], mode: QPaintEngine.PolygonDrawMode) -> None:
        path = QPainterPath()
        path.addPolygon(QPolygonF(list(points)))
        if mode is QPaintEngine.PolygonDrawMode.PolylineMode:
            self._shape(path, QBrush())
        else:
            path.closeSubpath()
            self.drawPath(path)

    def drawTextItem(self, point: Any, item: QTextItem) -> None:
        """Qt cuts a line where the script changes. The pieces are joined, to suit any font."""
        painter, font = self.painter(), QFont(item.font())
        font.setPixelSize(QFontInfo(font).pixelSize())  # or the next painter would use its own
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        line = _TextLine(QPointF(point), item.width(), item.text(), font, painter.pen().color())
        transform = painter.combinedTransform()
        box = QRectF(point.x(), point.y() - item.ascent(), item.width(), item.ascent())
        last = self.marks[-1] if self.marks else None
        before = last.draw if last and last.transform == transform else None
        if isinstance(before, _TextLine) and before.leads_to(line):
            before.words, before.width = before.words + line.words, before.width + line.width
        elif self._clip is None or self._clip.intersects(transform.mapRect(box)):
            self.marks.append(_Mark(line, transform, None, painter.opacity()))

    def drawImage(self, target: Any, image: QImage, source: Any, flags: Any = None) -> None:
        box, part = QRectF(target), image.copy(source.toRect())
        smooth = self.painter().testRenderHint(QPainter.RenderHint.SmoothPixmapTransform)

        def draw(painter: QPainter) -> None:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
            painter.drawImage(box, part)

        self._add(draw, self.painter().combinedTransform())

    def drawPixmap(self, target: Any, pixmap: QPixmap | QImage, source: Any) -> None:
        self.drawImage(target, QPixmap(pixmap).toImage(), source)

    def _shape(self, path: QPainterPath, brush: QBrush) -> None:
        if path.isEmpty():  # which would be an error in a PDF
            return
        transform, pen = self.painter().combinedTransform(), QPen(self.painter().pen())
        scale = 1 / screen_ratio() if pen.isCosmetic() else abs(transform.determinant()) ** 0.5
        pen.setWidthF(pen.widthF() * scale or 1)
        pen.setCosmetic(False)
        if pen.brush().style() is Qt.BrushStyle.NoBrush:  # a formula's, which a PDF would draw
            pen.setStyle(Qt.PenStyle.NoPen)
        placed, fill = transform.map(path), QBrush(brush)

        def draw(painter: QPainter) -> None:
            painter.setPen(pen)
            painter.setBrush(fill)
            painter.drawPath(placed)

        self._add(draw, QTransform())

    def _add(self, draw: Callable[[QPainter], object], transform: QTransform) -> None:
        clip = self._clip if self.painter().hasClipping() else None
        self.marks.append(_Mark(draw, transform, clip, self.painter().opacity()))
