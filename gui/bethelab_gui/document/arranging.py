"""Commands that move nodes. A factor without a position of its own follows its variables."""

import numpy as np

from bethelab import FactorGraph
from bethelab.arrays import Floats
from bethelab.layout import place_factors
from bethelab_gui.base.selection import Selection
from bethelab_gui.document.document import Command

GRID = 0.25


def snapped(points: Floats, grid: float) -> Floats:
    return np.round(points / grid) * grid if grid else points


def shift_nodes(graph: FactorGraph, parts: Selection, shift: Floats) -> Command:
    """Factors that lie wholly among the moved variables go with them."""
    carried = graph.structure.factors_within(parts.variables)
    pulled = np.setdiff1d(parts.factors, carried, assume_unique=True)
    factors = np.concatenate([carried, pulled])
    homes = [
        graph.factor_positions[carried],
        place_factors(graph)[pulled] if len(pulled) else np.empty((0, 2)),
    ]

    def change(edited: FactorGraph) -> None:
        edited.move_variables(parts.variables, graph.positions[parts.variables] + shift)
        edited.move_factors(factors, np.concatenate(homes) + shift)

    return Command("Move", change)


def align_variables(parts: Selection, axis: int) -> Command:
    """Into a column for axis 0, or a row for axis 1."""

    def change(graph: FactorGraph) -> None:
        positions = graph.positions[parts.variables]
        positions[:, axis] = positions[:, axis].mean()
        _place(graph, parts, positions)

    return Command("Align", change)


def space_evenly(parts: Selection) -> Command:
    """Along the direction in which they spread most."""

    def change(graph: FactorGraph) -> None:
        positions = graph.positions[parts.variables]
        along = positions[:, np.ptp(positions, axis=0).argmax()]
        along[np.argsort(along)] = np.linspace(along.min(), along.max(), len(along))
        _place(graph, parts, positions)

    return Command("Space evenly", change)


def snap_variables(parts: Selection) -> Command:
    return Command(
        "Snap to grid",
        lambda graph: _place(graph, parts, snapped(graph.positions[parts.variables], GRID)),
    )


def adopt_layout(arranged: FactorGraph) -> Command:
    def change(graph: FactorGraph) -> None:
        graph.move_variables(np.arange(graph.variable_count), arranged.positions)
        graph.move_factors(np.arange(graph.factor_count), arranged.factor_positions)

    return Command("Lay out", change)


def _place(graph: FactorGraph, parts: Selection, positions: Floats) -> None:
    graph.move_variables(parts.variables, positions)
    graph.move_factors(graph.structure.factors_within(parts.variables), (np.nan, np.nan))
