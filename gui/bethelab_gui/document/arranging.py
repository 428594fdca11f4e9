"""Commands that move nodes. A factor without a position of its own follows its variables."""

import numpy as np

from bethelab import FactorGraph
from bethelab.arrays import Floats
from bethelab.layout import place_factors
from bethelab_gui.base.selection import Selection
from bethelab_gui.document.document import Command, command

GRID = 0.25


def snapped(points: Floats, grid: float) -> Floats:
    return np.round(points / grid) * grid if grid else points


def shift_nodes(graph: FactorGraph, selection: Selection, shift: Floats) -> Command:
    """Factors that lie wholly among the moved variables go with them."""
    carried = graph.structure.factors_within(selection.variables)
    pulled = np.setdiff1d(selection.factors, carried, assume_unique=True)
    factors = np.concatenate([carried, pulled])
    homes = [
        graph.factor_positions[carried],
        place_factors(graph)[pulled] if len(pulled) else np.empty((0, 2)),
    ]

    def change(edited: FactorGraph) -> None:
        edited.move_variables(selection.variables, graph.positions[selection.variables] + shift)
        edited.move_factors(factors, np.concatenate(homes) + shift)

    return Command("Move", change)


@command("Align")
def align_variables(graph: FactorGraph, selection: Selection, axis: int) -> None:
    """Into a column for axis 0, or a row for axis 1."""
    positions = graph.positions[selection.variables]
    positions[:, axis] = positions[:, axis].mean()
    _place(graph, selection, positions)


@command("Space evenly")
def space_evenly(graph: FactorGraph, selection: Selection) -> None:
    """Along the direction in which they spread most."""
    positions = graph.positions[selection.variables]
    along = positions[:, np.ptp(positions, axis=0).argmax()]
    along[np.argsort(along)] = np.linspace(along.min(), along.max(), len(along))
    _place(graph, selection, positions)


@command("Snap to grid")
def snap_variables(graph: FactorGraph, selection: Selection) -> None:
    _place(graph, selection, snapped(graph.positions[selection.variables], GRID))


@command("Lay out")
def adopt_layout(graph: FactorGraph, arranged: FactorGraph) -> None:
    graph.move_variables(np.arange(graph.variable_count), arranged.positions)
    graph.move_factors(np.arange(graph.factor_count), arranged.factor_positions)


def _place(graph: FactorGraph, selection: Selection, positions: Floats) -> None:
    graph.move_variables(selection.variables, positions)
    graph.move_factors(graph.structure.factors_within(selection.variables), (np.nan, np.nan))
