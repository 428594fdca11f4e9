"""Commands that edit a code or a formula as a matrix, so that it stays one."""

from collections.abc import Sequence

import numpy as np

from bethelab import FactorGraph
from bethelab.model import Kind, editing, presets
from bethelab.model.constraints import ConstraintMatrix
from bethelab.model.graph import Position
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.document.document import Command


def add_row(scope: Sequence[int]) -> Command:
    """A parity check in a code, a clause in a formula, and else the usual factor."""
    return Command("Add factor", lambda graph: Selection.of(factors=_add_row(graph, scope)))


def _add_row(graph: FactorGraph, scope: Sequence[int]) -> int:
    kind = ConstraintMatrix(graph.freeze()).row_kind
    if kind is Kind.TABLE or np.any(graph.structure.cardinalities[list(scope)] != 2):
        return graph.add(presets.default_factor(graph, tuple(scope)))
    return graph.add_parity(scope) if kind is Kind.PARITY else graph.add_clause(scope)


def add_column(position: Position, joined_to: int | None = None) -> Command:
    """A variable with the states of the last one."""

    def change(graph: FactorGraph) -> Selection:
        (name,) = editing.fresh_names(graph, [f"x{graph.variable_count + 1}"])
        states = graph.states(graph.variable_count - 1) if graph.variable_count else 2
        variable = graph.add_variable(name, states, position=position)
        if joined_to is not None:
            _add_row(graph, [joined_to, variable])
        return Selection.of(variables=variable)

    return Command("Add variable", change)


def change_cell(factor: int, variable: int) -> Command:
    """An empty cell is filled and a full one emptied. In a clause, + becomes − on the way."""

    def change(graph: FactorGraph) -> Selection:
        old = graph.factor(factor)
        if variable not in old.scope:
            editing.attach(graph, factor, variable)
        elif old.kind is Kind.CLAUSE and not old.negated[old.scope.index(variable)]:
            editing.negate(graph, factor, variable)
        elif len(old.scope) > 1:
            editing.detach(graph, factor, variable)
        else:  # An empty clause would leave the formula without a solution.
            graph.remove(factors=[factor])
            return NO_SELECTION
        return Selection.of(variables=variable)

    return Command("Change cell", change)
