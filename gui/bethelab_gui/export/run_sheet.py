"""The picture of a run: the graph, the free energy plot under its numbers, or both."""

from functools import partial

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from bethelab.run.frames import Frame
from bethelab_gui.base import text
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.export.drawing import Drawing
from bethelab_gui.export.sheet import MARGIN, Sheet, write_line
from bethelab_gui.export.subject import Subject, paper
from bethelab_gui.panels.readout import headline
from bethelab_gui.plots.free_energy import FreeEnergyFigure

_PLOT_WIDTH, _LONE_PLOT, _HEADLINE_HEIGHT = 480, QSize(720, 480), 104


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
        rest, frame, layers = None, subject.state.frame, subject.scene.layers
        is_in_sight = layers.beliefs or layers.messages
        if self._plot:
            rest = Drawing(partial(self._paint_side, subject))
        elif is_in_sight and frame and frame.position and not subject.is_settled:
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
        start, room = QPointF(px(MARGIN), px(22)), self.size.width() - 2 * px(MARGIN)
        write_line(painter, _status(subject), start, room, 13, theme().muted)

    def _paint_side(self, subject: Subject, painter: QPainter) -> None:
        assert self._plot is not None
        state, px = subject.state, theme().px
        left, width = self._side.left() + px(MARGIN), self._side.width() - 2 * px(MARGIN)
        own_colour, column = theme().method(state.graph.settings.method)[0], width // 3
        for index, (caption, number) in enumerate(headline(state)):
            x, colour = left + index * column, theme().text if index else own_colour
            write_line(painter, caption, QPointF(x, px(32)), column, 13, theme().muted)
            write_line(painter, number, QPointF(x, px(60)), column, 22, colour)
        write_line(painter, _status(subject), QPointF(left, px(88)), width, 13, theme().muted)
        self._plot.draw(state)
        for plot in (self._plot.energy, self._plot.residual):
            if not plot.isHidden():
                corner = plot.pos() + QPoint(self._side.left(), px(_HEADLINE_HEIGHT))
                plot.paint(painter, QRectF(QRect(corner, plot.size())))


def moment_of(frame: Frame) -> str:
    if frame.sweeps < 1 and frame.sweeps % 0.5:
        return f"update {frame.position:,}"
    return f"sweep {text.short(round(frame.sweeps, 2), 9)}"


def _status(subject: Subject) -> str:
    if frame := subject.state.frame:
        return f"{moment_of(frame).capitalize()} · {subject.verdict}"
    return text.sentence(subject.state.problem)
