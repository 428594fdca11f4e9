"""The column beside the graph on the stage: the run's numbers over its plot, or one working."""

import re
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from bethelab import FactorGraph
from bethelab.bp.steps import Step
from bethelab_gui.app.side_panel import has_nothing_to_plot
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Job
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import appearance, faded, theme
from bethelab_gui.controls.focus import in_focus
from bethelab_gui.inspector.worked_formula import WorkedFormula
from bethelab_gui.lessons.blocks import HIDDEN
from bethelab_gui.panels.readout import headline
from bethelab_gui.plots.free_energy import FreeEnergyPlot
from bethelab_gui.widgets.fitting import fitted, roundings
from bethelab_gui.workspace import Workspace

_Align = Qt.AlignmentFlag
_LINE, _GAP_LINE, _CELL, _MARGIN = 21, 34, 32, 10
_MOST_STATES = 4
_MOST_DIGITS = 4


class RunColumn(QWidget):
    """Shows what the class is to look at: the message in focus, or else the run.

    A selected factor's table takes the place of the plot, and so does the product that makes a
    selected variable's belief while stepping by message.
    """

    table_clicked = Signal()

    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.plot = FreeEnergyPlot(workspace, is_brief=True)
        self.plot.setParent(self)
        self.plot.energy.count_along("bottom")
        self.numbers: list[tuple[str, str]] = []
        self.formula: WorkedFormula | None = None
        self.factor: int | None = None
        self._graph = workspace.graph  # that `factor` belongs to
        self._explained = NO_SELECTION
        self._asked: tuple[object, ...] = ()
        self._typesetting = Job(workspace.jobs)
        for signal in (
            workspace.answers_changed,
            workspace.display_changed,
            workspace.document.selection_changed,
            workspace.player.controls_changed,
            workspace.player.extent_changed,
            appearance().changed,
        ):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_plot()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.factor is not None:
            self.table_clicked.emit()

    def _refresh(self) -> None:
        if not (self.isVisible() and self._workspace.settled):
            return
        workspace, focus = self._workspace, in_focus(self._workspace)
        has_messages = workspace.frame is not None and workspace.frame.bp is not None
        by_message = has_messages and workspace.player.unit is Step.MESSAGE
        is_explained = focus.message is not None or (by_message and focus.variable is not None)
        self._explain(focus if has_messages and is_explained else NO_SELECTION)
        self._graph = workspace.graph
        self.factor = focus.factor if has_small_table(self._graph, focus) else None
        self.numbers = [(name, _brief(words)) for name, words in headline(workspace.view_state())]
        if workspace.exact_hidden:
            self.numbers[1:] = [(name, HIDDEN) for name, _ in self.numbers[1:]]
        is_working = bool(self._explained)
        is_on_tree = self.factor is not None and workspace.reference.loops == 0
        if is_working or is_on_tree or not workspace.layers.plot:
            self.numbers = []
        self.setAccessibleName(", ".join(map(" ".join, self.numbers)))
        self.plot.energy.item.showAxis("left", workspace.plots_residual)  # they line up by it
        # While the exact line is hidden, even a level F is what the class guesses against.
        is_known = workspace.player.extent.end is not None and not workspace.exact_hidden
        is_idle = not workspace.layers.plot or (is_known and has_nothing_to_plot(workspace))
        self.plot.setHidden(is_working or is_idle or self.factor is not None)
        self._place_plot()
        self.update()

    def _explain(self, focus: Selection) -> None:
        """While the run goes on, the last working stays until the next is typeset."""
        workspace = self._workspace
        graph, snapshot = workspace.graph, workspace.frame.bp if workspace.frame else None
        wanted = graph, focus, snapshot, workspace.notation, theme()
        if wanted[:2] != self._asked[:2]:
            self._typesetting.drop()
            self.formula, self._asked = None, ()
        self._explained = focus
        if snapshot is None or not focus or wanted == self._asked or self._typesetting.task:
            return
        self._asked = wanted
        if focus.message is not None:
            how = graph, snapshot, focus.message, workspace.notation, theme()
            work = partial(WorkedFormula.of_message, *how)
        else:
            work = partial(WorkedFormula.of_belief, graph, snapshot, focus.variables[0], theme())
        self._typesetting.start(lambda _: work(), self._typeset)

    def _typeset(self, formula: WorkedFormula) -> None:
        self.formula = formula
        self._refresh()

    @property
    def _top_of_figure(self) -> int:
        return theme().px(2 * _LINE + _GAP_LINE + 4) if self.numbers else self.height() // 6

    def _place_plot(self) -> None:
        self.plot.setGeometry(self.rect().adjusted(theme().px(_MARGIN), self._top_of_figure, 0, 0))

    def paintEvent(self, event: QPaintEvent) -> None:
        margin = theme().px(_MARGIN)
        room = QRectF(self.rect()).adjusted(margin, 0, -1.6 * margin, 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_numbers(painter, room)
            room.setTop(self._top_of_figure)
            if self._explained and self.formula:
                self._paint_formula(painter, self.formula, room)
            elif self.factor is not None:
                paint_table(painter, self._graph, self.factor, room)

    def _paint_numbers(self, painter: QPainter, room: QRectF) -> None:
        look, top = theme(), room.top()
        colours = look.method(self._workspace.graph.settings.method)[0], look.text, look.warning
        for index, (name, number) in enumerate(self.numbers):
            size, height = (26, _GAP_LINE) if index == 2 else (16, _LINE)
            line = QRectF(room.left(), top, room.width(), look.px(height))
            used = write(painter, number, line, size, colours[index], _Align.AlignRight)
            write(painter, name, line.adjusted(0, 0, -used - look.px(6), 0), 13, look.muted)
            top = line.bottom()

    def _paint_formula(self, painter: QPainter, formula: WorkedFormula, room: QRectF) -> None:
        line = QRectF(room.left(), room.top(), room.width(), theme().px(_LINE))
        write(painter, formula.title, line, 15, theme().accent)
        end = formula.paint(painter, room.adjusted(0, 1.5 * line.height(), 0, -line.height()))
        line.moveTop(min(end, room.bottom() - line.height()))
        write(painter, formula.key, line, 13, theme().muted)


def has_small_table(graph: FactorGraph, focus: Selection) -> bool:
    if focus.factor is None:
        return False
    scope = graph.factor(focus.factor).scope
    return len(scope) in (1, 2) and max(map(graph.cardinality, scope)) <= _MOST_STATES


def paint_table(painter: QPainter, graph: FactorGraph, index: int, room: QRectF) -> None:
    """The weights as they were written, before the power β."""
    look = theme()
    factor = graph.factor(index)
    table = factor.table().reshape(graph.cardinality(factor.scope[0]), -1)
    heads = [
        [f"{naming.variable(graph, v)} = {naming.shown(state)}" for state in graph.states(v)]
        for v in factor.scope
    ]
    rows, columns = heads[0], heads[1] if len(heads) == 2 else [""]
    title = QRectF(room.left(), room.top(), room.width(), look.px(_CELL))
    write(painter, f"The weights of {naming.factor(graph, index)}", title, 15, look.accent)
    width = room.width() / max(len(columns) + 1, 3)
    height = min(look.px(_CELL), (room.bottom() - title.bottom()) / (len(rows) + 1))

    def cell(row: int, column: int) -> QRectF:
        box = QRectF(room.left() + column * width, title.bottom() + row * height, width, height)
        return box.adjusted(2, 2, -2, -2)

    for column, words in enumerate(columns, 1):
        write(painter, words, cell(0, column), 13, look.muted, _Align.AlignHCenter)
    for row, words in enumerate(rows, 1):
        write(painter, words, cell(row, 0), 13, look.muted)
    shades = np.nan_to_num(table / (table.max() or 1))
    for (row, column), weight in np.ndenumerate(table):
        box = cell(row + 1, column + 1)
        painter.fillRect(box, faded(look.factor, 0.05 + 0.25 * shades[row, column]))
        write(painter, text.short(weight, 3), box, 16, look.text, _Align.AlignHCenter)


def write(
    painter: QPainter,
    words: str,
    box: QRectF,
    size: float,
    colour: str,
    side: Qt.AlignmentFlag = _Align.AlignLeft,
) -> int:
    """One line of plain text, in smaller type if it would not fit. Returns its width."""
    words, font = fitted([words], theme().font(size), int(box.width()))
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(box, side | _Align.AlignVCenter, words)
    return painter.fontMetrics().horizontalAdvance(words)


def _brief(number: str) -> str:
    """With four digits, or as few more as leave it one decimal.

    >>> _brief("−8.0970"), _brief("+0.2474"), _brief("−6400.1234"), _brief("hidden")
    ('−8.097', '+0.247', '−6400.1', 'hidden')
    """
    forms = list(roundings(number))
    return next((each for each in forms if len(re.findall(r"\d", each)) <= _MOST_DIGITS), forms[-1])
