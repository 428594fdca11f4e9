"""A picture's layout. It is composed on the GUI thread, and can then be painted on any."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QApplication, QWidget

from bethelab import InputError
from bethelab.progress import Progress
from bethelab_gui.analyses import ANALYSES
from bethelab_gui.base import text
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas import painting
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.export.drawing import Drawing
from bethelab_gui.export.subject import Subject, paper
from bethelab_gui.panels.readout import headline
from bethelab_gui.plots.free_energy import FreeEnergyFigure
from bethelab_gui.plots.plot import Plot
from bethelab_gui.workspace import Underlay

_PLOT_WIDTH, _LONE_PLOT = 480, QSize(720, 480)
_MARGIN, _HEADLINE_HEIGHT, _TITLE_HEIGHT, _LINE_HEIGHT = 16, 104, 46, 22


@dataclass(frozen=True)
class Sheet:
    """A picture ready to be painted: the graph's `scene`, if any, at top left, and the `rest`."""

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
            painter.setClipRect(0, 0, scene.camera.width, scene.camera.height)
            under, over = _played(self.underlays), _played(self.overlays)
            painting.paint_scene(painter, scene, under, over, lambda: progress(0))
            painter.restore()
        if self.rest:
            self.rest.play(painter)


def _played(drawings: Sequence[Drawing]) -> list[Underlay]:
    return [partial(lambda each, painter, _: each.play(painter), each) for each in drawings]


class RunLayout:
    """The layout of a run's picture: the graph, the plot under its numbers, or both."""

    def __init__(self, subject: Subject, what: str) -> None:
        px, camera = theme().px, subject.scene.camera
        self._has_graph, self._plot = what != "plot", None
        left = camera.width if self._has_graph else 0
        if what == "plot":
            self.size = _LONE_PLOT * theme().scale
        else:
            self.size = QSize(left + (px(_PLOT_WIDTH) if what == "both" else 0), camera.height)
        self._side = QRect(left, 0, self.size.width() - left, self.size.height())
        self.shows_messages = self._has_graph and subject.scene.visible.detail > Detail.HEAT_MAP
        if what != "canvas":
            self._plot = FreeEnergyFigure(subject.state)
            self._plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
            self._plot.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
            self._plot.setFixedSize(
                self._side.width() - px(8), self._side.height() - px(_HEADLINE_HEIGHT + 8)
            )
            self._plot.draw(subject.state)
            self._plot.show()
            self._plot.grab()  # lays it out

    def sheet(self, subject: Subject) -> Sheet:
        rest, frame = None, subject.state.frame
        if self._plot:
            rest = Drawing(partial(self._paint_side, subject))
        elif frame and frame.position and not subject.is_settled:
            rest = Drawing(partial(self._paint_status, subject))
        if not self._has_graph:
            return Sheet(self.size, paper(), rest)
        return Sheet(self.size, paper(), rest, subject.scene, subject.underlays, subject.overlays)

    def close(self) -> None:
        if self._plot:
            self._plot.deleteLater()

    def _paint_status(self, subject: Subject, painter: QPainter) -> None:
        """Above the graph alone, whose beliefs would pass for the answer."""
        px = theme().px
        start, room = QPointF(px(_MARGIN), px(22)), self.size.width() - 2 * px(_MARGIN)
        _write(painter, _status(subject), start, room, 13, theme().muted)

    def _paint_side(self, subject: Subject, painter: QPainter) -> None:
        assert self._plot is not None
        state, px = subject.state, theme().px
        left, width = self._side.left() + px(_MARGIN), self._side.width() - 2 * px(_MARGIN)
        own_colour, column = theme().method(state.graph.settings.method)[0], width // 3
        for index, (caption, number) in enumerate(headline(state)):
            x, colour = left + index * column, theme().text if index else own_colour
            _write(painter, caption, QPointF(x, px(32)), column, 13, theme().muted)
            _write(painter, number, QPointF(x, px(60)), column, 22, colour)
        _write(painter, _status(subject), QPointF(left, px(88)), width, 13, theme().muted)
        self._plot.draw(state)
        for plot in (self._plot.energy, self._plot.residual):
            if not plot.isHidden():
                corner = plot.pos() + QPoint(self._side.left(), px(_HEADLINE_HEIGHT))
                _paint_plot(plot, corner, painter)


def _status(subject: Subject) -> str:
    if frame := subject.state.frame:
        return f"Sweep {text.short(round(frame.sweeps, 2), 9)} · {subject.verdict}"
    return text.sentence(subject.state.problem)


def analysis_sheet(subject: Subject) -> Sheet:
    """The view's plots as they lie in it, but for thumbnails and the room of its other widgets.

    Its warnings stand below them.
    """
    view, px = subject.view, theme().px
    if view is None:
        raise InputError("no analysis is in front")
    title = ANALYSES[type(view).__module__.rpartition(".")[2]].title
    boxes = {plot: QRect(plot.mapTo(view, QPoint()), plot.size()) for plot in plots_of(view)}
    if not boxes:
        why = f" ({view.message.text()})" if view.message.isVisibleTo(view) else ""
        raise InputError(f"the view “{title}” shows no plot{why}")
    left, reached, skipped = min(box.left() for box in boxes.values()), 0, 0
    whole = QRect()
    for box in sorted(boxes.values(), key=QRect.top):
        skipped += max(box.top() - reached, 0)
        reached = max(reached, box.bottom() + px(8))
        box.translate(px(_MARGIN) - left, px(_TITLE_HEIGHT) - skipped)
        whole |= box
    warnings = list(view.warnings())

    def paint(painter: QPainter) -> None:
        _write(painter, title, QPointF(px(_MARGIN), px(32)), whole.width(), 17, theme().text)
        for plot, box in boxes.items():
            _paint_plot(plot, box.topLeft(), painter)
        for line, words in enumerate(warnings, 1):
            start = QPointF(px(_MARGIN), whole.bottom() + line * px(_LINE_HEIGHT))
            _write(painter, words, start, whole.width(), 13, theme().warning)

    bottom = whole.bottom() + len(warnings) * px(_LINE_HEIGHT)
    size = QSize(whole.right() + px(_MARGIN), bottom + px(_MARGIN))
    return Sheet(size, paper(), Drawing(paint))


def plots_of(view: QWidget) -> list[Plot]:
    # A plot that has just appeared has no size yet. Any other event might change the document.
    QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    plots = view.findChildren(Plot)
    return [
        each for each in plots if each.isVisibleTo(view) and not _is_thumbnail(each, view.width())
    ]


def _is_thumbnail(plot: Plot, view_width: int) -> bool:
    has_axis = any(plot.item.getAxis(side).isVisible() for side in ("left", "bottom"))
    return not has_axis and plot.width() < view_width / 3


def _paint_plot(plot: Plot, corner: QPoint, painter: QPainter) -> None:
    """Outside export mode, pyqtgraph stamps its markers from a bitmap."""
    switches = [i.setExportMode for i in plot.view.scene().items() if hasattr(i, "setExportMode")]
    for switch in switches:
        switch(True)
    try:
        plot.paint(painter, QRectF(QPointF(corner), plot.view.sceneRect().size()))
    finally:
        for switch in switches:
            switch(False)


def _write(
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
