"""A worked formula, typeset: a message's update or a variable's belief, with its real numbers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer

from bethelab import FactorGraph
from bethelab.analysis.notation import Notation
from bethelab_gui.base import naming
from bethelab_gui.base.theme import Theme
from bethelab_gui.inspector.update_formula import UpdateFormula, belief_line
from bethelab_gui.widgets.formula import typeset

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

_LINE_GAP = 10


@dataclass(frozen=True)
class WorkedFormula:
    """A title, the lines as LaTeX and as SVG, and a `key` to the letters that stand for names.

    Typesetting takes tens of milliseconds, so make one in a job.
    """

    title: str
    latex: list[str]
    lines: list[bytes]
    key: str
    theme: Theme

    @classmethod
    def of_message(
        cls,
        graph: FactorGraph,
        snapshot: "Snapshot",
        message: int,
        notation: Notation,
        theme: Theme,
    ) -> "WorkedFormula":
        from bethelab.bp.working import working

        work = working(snapshot, message, graph.settings)
        formula = UpdateFormula(graph, snapshot, work)
        latex = formula.lines(notation)
        title = "Message" if formula.is_up_to_date else "Next message"
        title += f" {naming.message(graph, message)}"
        return cls(title, latex, [typeset(line, theme) for line in latex], formula.key, theme)

    @classmethod
    def of_belief(
        cls, graph: FactorGraph, snapshot: "Snapshot", variable: int, theme: Theme
    ) -> "WorkedFormula":
        structure = graph.structure
        edges = structure.edges_of_variable(variable)[:10].tolist()
        heard = [snapshot.to_variable[structure.message_of(edge)] for edge in edges]
        if (state := graph.freeze().observed[variable]) >= 0:
            heard.insert(0, np.eye(1, graph.cardinality(variable), state)[0])
        line = belief_line(heard, snapshot.beliefs[structure.states_of(variable)])
        title = f"Belief of {naming.variable(graph, variable)}"
        return cls(title, [line], [typeset(line, theme)], "", theme)

    def size(self) -> QSizeF:
        """Of the lines, one under the other."""
        sizes = [QSvgRenderer(line).viewBoxF().size() for line in self.lines]
        height = sum(size.height() for size in sizes) + self.theme.px(_LINE_GAP) * (len(sizes) - 1)
        return QSizeF(max(size.width() for size in sizes), height)

    def paint(self, painter: QPainter, room: QRectF) -> float:
        """The lines from the top left, each shrunk if need be. Returns where they end."""
        top, most = room.top(), min(room.height() / self.size().height(), 1)
        for line in map(QSvgRenderer, self.lines):
            size = line.viewBoxF().size()
            size *= min(room.width() / size.width(), most)
            line.render(painter, QRectF(room.left(), top, size.width(), size.height()))
            top += size.height() + most * self.theme.px(_LINE_GAP)
        return top
