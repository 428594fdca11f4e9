"""The clauses of the open formula, each with its state under the observations."""

from functools import partial

import numpy as np

from bethelab import FactorGraph
from bethelab.sat.formula import Formula
from bethelab_gui.base import naming
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.widgets.table import Cell, Table
from bethelab_gui.workspace import Workspace


class ClauseList(Table):
    """The table of clauses, linked to the canvas by pointing and by the selection."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Clauses", ("name", "clause", "state"), (52, 0, 84))
        self._workspace = workspace
        self._factors = np.empty(0, np.int64)
        self.pointed.connect(lambda index: workspace.hover(self._factor_of(index)))
        self.chosen.connect(lambda index, _: workspace.document.select(self._factor_of(index)))
        workspace.document.structure_changed.connect(self._forget)
        workspace.document.selection_changed.connect(self._follow_selection)

    def show_formula(self, formula: Formula, *, with_names: bool) -> None:
        self.setColumnHidden(0, not with_names)
        self._factors = formula.factors
        self.fill(len(formula.clauses), partial(_cell, formula, self._workspace.graph))

    def single_out(self, index: int) -> None:
        self.selectRow(index)
        self.scrollTo(self.model().index(index, 0), Table.ScrollHint.PositionAtCenter)
        self._workspace.light(self._factor_of(index))

    def _forget(self) -> None:
        self._factors = self._factors[:0]
        self.clearSelection()

    def _factor_of(self, index: int) -> Selection:
        is_row = 0 <= index < len(self._factors)
        return Selection.of(factors=self._factors[index]) if is_row else NO_SELECTION

    def _follow_selection(self) -> None:
        rows = np.flatnonzero(self._factors == self._workspace.document.selection.factor)
        if len(rows) and self.currentIndex().row() not in rows:
            self.selectRow(int(rows[0]))


def _cell(formula: Formula, graph: FactorGraph, index: int, column: int) -> Cell | str:
    if column == 0:
        return naming.factor(graph, int(formula.factors[index]))
    if column == 1:
        return formula.clauses.clause(index).in_words(partial(naming.variable, graph))
    free = formula.clauses.open_variables(index, graph.freeze().observed)
    if free is None:
        return Cell("satisfied", background=faded(theme().good, 0.16))
    if not len(free):
        return Cell("violated", bold=True, background=faded(theme().bad, 0.3))
    if len(free) == 1:
        words = f"forces {naming.variable(graph, free[0])}"
        return Cell(words, background=faded(theme().warning, 0.2))
    return f"{len(free)} free"
