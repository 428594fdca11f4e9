"""The plot widget, in the theme's colours and without mouse zoom, and the pens for its curves."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QGuiApplication, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QSizePolicy

from bethelab.arrays import Floats
from bethelab_gui.base.theme import appearance, faded, theme
from bethelab_gui.plots.axis import Axis
from bethelab_gui.plots.caption import Caption
from bethelab_gui.widgets.basics import column
from bethelab_gui.widgets.figure import Figure

_LOW, _ANY_HEIGHT = 120, 2**24 - 1
_TITLE_WIDTH, _DIGIT_WIDTH, _LEAST_DIGITS = 24, 7, 6
REACH = 14
"""How near the pointer must come to a mark, in pixels before scaling."""


def screen_ratio() -> float:
    """Qt measures the pens of plots in the screen's own pixels: this many make one of ours."""
    windows = QGuiApplication.topLevelWindows()
    return next((window.devicePixelRatio() for window in windows if window.isVisible()), 1.0)


def line_pen(
    colour: str | QColor, width: float = 2, style: Qt.PenStyle = Qt.PenStyle.SolidLine
) -> QPen:
    pen = QPen(
        QColor(colour),
        width * theme().scale * screen_ratio(),
        style,
        Qt.PenCapStyle.FlatCap,
        Qt.PenJoinStyle.RoundJoin,
    )
    pen.setCosmetic(True)
    return pen


def method_pen(method: str, width: float = 2, opacity: float = 1) -> QPen:
    colour, style = theme().method(method)
    return line_pen(faded(colour, opacity), width, style)


class Plot(Figure):
    """Two axes with curves, dots and captions. `item` is pyqtgraph's `PlotItem`.

    The signals give the pointer in data units.
    """

    pressed = Signal(float, float)  # also while dragging
    released = Signal()
    clicked = Signal(float, float)  # where the button is let go
    pointed = Signal(float, float)  # NaN when it leaves
    resized = Signal()  # what is laid out in pixels must then be drawn again

    def __init__(
        self, name: str, x_title: str = "", y_title: str = "", *, log_y: bool = False
    ) -> None:
        """With `log_y`, plot log₁₀ of the values: the axis shows powers of ten."""
        super().__init__()
        self.setAccessibleName(name)
        self._is_card = False
        self._written: list[Caption] = []  # kept for the next drawing, as they are slow to make
        self._in_use = 0
        axes = {side: Axis(side) for side in ("left", "bottom")}
        axes["left"].powers_of_ten = log_y
        self.view = pg.PlotWidget(axisItems=axes, enableMenu=False)
        self.item = self.view.getPlotItem()
        self._titles = {"bottom": x_title, "left": y_title}
        self.view.setAntialiasing(True)
        for part in (self.view, self.view.viewport()):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.viewport().installEventFilter(self)
        self.item.setMouseEnabled(False, False)
        self.item.hideButtons()
        self.item.disableAutoRange()
        self.setLayout(column(self.view))
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(90)
        self._cursor = pg.InfiniteLine()
        self._cursor.hide()
        self.item.vb.addItem(self._cursor, ignoreBounds=True)  # so that `item.clear` leaves it
        self._resizing = QTimer(self, singleShot=True, interval=0)
        self._resizing.timeout.connect(self.resized)
        self.item.vb.sigResized.connect(lambda: self._resizing.start())
        self.view.scene().sigPrepareForPaint.connect(self._keep_captions_inside)
        appearance().changed.connect(self._restyle)
        self._restyle()

    def make_card(self) -> None:
        """A rounded border, as tiles and tables have."""
        self._is_card = True
        self.setContentsMargins(3, 3, 3, 3)
        self._restyle()

    def keep_low(self, is_low: bool) -> None:
        """For curves that are flat, and need no more height than their axes."""
        self.setMaximumHeight(theme().px(_LOW) if is_low else _ANY_HEIGHT)

    def count_along(self, *sides: str) -> None:
        """These axes have ticks only at whole numbers."""
        for side in sides:
            self.item.getAxis(side).counts = True

    def set_left_width(self, pixels: int) -> None:
        """The same for plots one above the other, so that they line up."""
        self.item.getAxis("left").setWidth(theme().px(pixels))

    def left_width_needed(self) -> int:
        """For `set_left_width`: room for the title and the longest number on the present axis."""
        axis = self.item.getAxis("left")
        levels = axis.tickValues(*self.y_range, self.height())[:2]
        numbers = [each for spacing, at in levels for each in axis.tickStrings(at, 1, spacing)]
        return _TITLE_WIDTH + _DIGIT_WIDTH * max([_LEAST_DIGITS, *map(len, numbers)])

    def set_titles(self, x_title: str, y_title: str) -> None:
        if (titles := {"bottom": x_title, "left": y_title}) != self._titles:
            self._titles = titles
            self._restyle()

    def clear(self) -> None:
        self.item.clear()
        self.erase()

    @property
    def x_range(self) -> Floats:
        return np.array(self.item.viewRange()[0])

    @property
    def y_range(self) -> Floats:
        return np.array(self.item.viewRange()[1])

    def frame(
        self, xs: Floats | list[float], ys: Floats | list[float], *, room: float = 0.12
    ) -> None:
        """Show all these coordinates, with some `room` above and below."""
        self.item.getAxis("bottom").last = np.inf
        self.item.setRange(xRange=_span(xs, 0.015), yRange=_span(ys, room), padding=0)

    def curve(
        self, pen: QPen | None = None, xs: Floats | None = None, ys: Floats | None = None
    ) -> Any:
        made = pg.PlotCurveItem(pen=pen, antialias=True)
        self.item.addItem(made)
        if xs is not None and ys is not None:
            self.set_curve(made, xs, ys)
        return made

    def set_curve(self, curve: Any, xs: Floats, ys: Floats) -> None:
        """Call `frame` first. A huge value would blank the curve, so it is cut out of sight."""
        low, high = self.y_range
        near = np.clip(ys, low - 20 * (high - low), high + 20 * (high - low))
        curve.setData(
            np.asarray(xs, float), np.where(np.isfinite(ys), near, np.nan), connect="finite"
        )

    def dots(self, xs: ArrayLike = (), ys: ArrayLike = (), size: float = 7, **style: Any) -> Any:
        """`style` is that of pyqtgraph's `ScatterPlotItem`."""
        made = pg.ScatterPlotItem(
            np.asarray(xs), np.asarray(ys), size=theme().px(size), **{"pen": None, **style}
        )
        self.item.addItem(made)
        return made

    def fill(self, xs: Floats, ys: Floats, colour: QColor) -> None:
        """A polygon, behind all else."""
        shape = QGraphicsPathItem(pg.arrayToQPath(xs, ys, connect="all"))
        shape.setPen(Qt.PenStyle.NoPen)
        shape.setBrush(colour)
        shape.setZValue(-2)
        self.item.addItem(shape)

    def shade(self, sides: tuple[float, float], colour: QColor) -> None:
        """An upright band."""
        self.fill(np.repeat(sides, 2), self.y_range[[0, 1, 1, 0]], colour)

    def show_cursor(self, x: float | None) -> None:
        """The upright line at the place that is on the canvas, or under the pointer."""
        self._cursor.setVisible(x is not None)
        if x is not None:
            self._cursor.setValue(x)

    def pixel_size(self) -> tuple[float, float]:
        """In data units."""
        box, (xs, ys) = self.item.vb, self.item.viewRange()
        return (xs[1] - xs[0]) / max(box.width(), 50), (ys[1] - ys[0]) / max(box.height(), 50)

    def add_room(self, *, above: float = 0, below: float = 0) -> None:
        """Extend the framed range by so many pixels, before scaling, as for a key or a caption."""
        (low, high), height = self.y_range, max(self.item.vb.height(), 50)
        shares = np.minimum(theme().scale * np.array([below, above]) / height, 0.3)
        under, over = shares * (high - low) / (1 - shares.sum())
        self.item.setYRange(low - under, high + over, padding=0)

    def nearest(self, xs: ArrayLike, ys: ArrayLike, x: float, y: float) -> int | None:
        """Which of these points the pointer is on, if any."""
        across, up = self.pixel_size()
        distances = np.hypot(np.subtract(xs, x) / across, np.subtract(ys, y) / up)
        near = np.flatnonzero(distances <= theme().px(REACH))
        return int(near[distances[near].argmin()]) if len(near) else None

    def write(
        self,
        words: str,
        colour: str | QColor,
        at: tuple[float, float],
        anchor: tuple[float, float],
        *,
        backed: bool = True,
    ) -> Caption:
        """A caption that stays until `erase` or `clear`."""
        if self._in_use == len(self._written):
            self._written.append(Caption())
            self.item.vb.addItem(self._written[-1], ignoreBounds=True)
        caption = self._written[self._in_use]
        self._in_use += 1
        caption.is_backed = backed
        self.set_caption(caption, words, colour, at, anchor)
        return caption

    def erase(self) -> None:
        for caption in self._written[: self._in_use]:
            caption.hide()
        self._in_use = 0

    def caption(self) -> Caption:
        """One to be changed by `set_caption`."""
        made = Caption()
        self.item.addItem(made, ignoreBounds=True)
        return made

    @property
    def captions(self) -> list[Caption]:
        """Those on show."""
        items = *self.item.items, *self._written
        return [item for item in items if isinstance(item, Caption) and item.isVisible()]

    def set_caption(
        self,
        caption: Caption,
        words: str,
        colour: str | QColor,
        at: tuple[float, float],
        anchor: tuple[float, float],
    ) -> None:
        """Plain text. `anchor` is the point of its box that lies `at`: (0, 0) is top left."""
        caption.setVisible(bool(words) and bool(np.isfinite(at).all()))
        if caption.isVisible():
            caption.setFont(theme().font(12))
            caption.setText(words, QColor(colour))
            caption.wanted_anchor = anchor
            caption.setAnchor(anchor)
            caption.setPos(*at)

    def paint(self, painter: QPainter, target: QRectF) -> None:
        """On any device. pyqtgraph's own SVG exporter does not work with PySide6."""
        for _ in range(2):  # the axes learn their widths by being drawn
            self.view.grab()
            self.item.layout.activate()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setRenderHints(self.view.renderHints())
        # Outside export mode, pyqtgraph stamps its markers from a bitmap.
        marked = [item for item in self.view.scene().items() if hasattr(item, "setExportMode")]
        for item in marked:
            item.setExportMode(True)
        try:
            self.view.scene().render(painter, target, self.view.sceneRect())
        finally:
            for item in marked:
                item.setExportMode(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._is_card and not theme().presenting:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QColor(theme().border))
                painter.setBrush(QColor(theme().canvas))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._restyle()
            self._resizing.start()
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.pointed.emit(np.nan, np.nan)
        if not isinstance(event, QMouseEvent):
            return False
        point: QPointF = self.item.vb.mapSceneToView(
            self.view.mapToScene(event.position().toPoint())
        )
        if event.type() == QEvent.Type.MouseButtonRelease:
            if event.button() == Qt.MouseButton.LeftButton:
                self.released.emit()
                self.clicked.emit(point.x(), point.y())
        elif event.buttons() & Qt.MouseButton.LeftButton:
            self.pressed.emit(point.x(), point.y())
        else:
            self.pointed.emit(point.x(), point.y())
        return True

    def _keep_captions_inside(self) -> None:
        frame = self.item.vb.sceneBoundingRect()
        for caption in self.captions:
            caption.keep_within(frame)

    def _margins(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom: room for the numbers at the ends of the axes."""
        inset = self.contentsMargins().top()
        return 4, theme().px(9) - inset, theme().px(14) - inset, 2

    def _restyle(self) -> None:
        self.view.setBackground(theme().canvas)
        self.item.layout.setContentsMargins(*self._margins())
        self._cursor.setPen(line_pen(faded(theme().muted, 0.3), 4))
        self._cursor.setZValue(-1)
        for side, title in self._titles.items():
            axis = self.item.getAxis(side)
            axis.setPen(line_pen(theme().edge, 1 / theme().scale))
            axis.setTextPen(theme().muted)
            axis.setStyle(tickFont=theme().font(11), maxTickLevel=0, tickLength=4, tickTextOffset=3)
            if side == "bottom":
                lines = 1.7 if not title else 2.6 if theme().presenting else 3
                axis.setHeight(theme().font(12).pixelSize() * lines + 4)
            axis.setStyle(hideOverlappingLabels=theme().px(12))  # so that the ends' ticks show
            axis.setTickDensity(1.3 / theme().scale ** 0.5)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(
                title, color=theme().muted, **{"font-size": f"{theme().font(12).pixelSize()}px"}
            )
            axis.showLabel(bool(title))


def _span(values: Floats | list[float], room: float) -> tuple[float, float]:
    numbers = np.asarray(values, float)
    numbers = numbers[np.abs(numbers) < 1e100]
    low, high = (float(numbers.min()), float(numbers.max())) if len(numbers) else (0.0, 1.0)
    size = max(abs(low), abs(high))
    if high - low <= 1e-9 * size or size < 1e-12:
        half = max(0.5, 1e-6 * size)
        return low - half, high + half
    return low - room * (high - low), high + room * (high - low)
