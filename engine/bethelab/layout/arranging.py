"""Giving a whole graph new positions, or only those that it lacks."""

from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of
from bethelab.errors import InputError
from bethelab.layout.shapes import lattice_points
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent


class Layout(NamedTuple):
    """One way to place the nodes: its name in scripts, and its title in menus."""

    name: str
    title: str


LAYOUTS = (
    Layout("auto", "Automatic"),
    Layout("force", "Force"),
    Layout("tree", "Tree"),
    Layout("two-row", "Two rows"),
    Layout("circle", "Circle"),
    Layout("lattice", "Lattice"),
    Layout("layers", "Layers"),
)

_MOST_TO_FIT_IN = 100
_REACH = 4


def arrange(
    graph: FactorGraph, layout: str = "auto", *, progress: Progress = silent
) -> FactorGraph:
    """A copy with new positions for all nodes. The same graph always gets the same ones."""
    names = [each.name for each in LAYOUTS]
    if layout not in names:
        raise InputError(f"layout must be one of {', '.join(names)}, not {layout!r}")
    from bethelab.layout import drawings  # scipy is slow to import

    variables, factors = getattr(drawings, layout.replace("-", "_"))(graph, progress)
    arranged = graph.copy()
    arranged.move_variables(np.arange(graph.variable_count), variables)
    arranged.move_factors(np.arange(graph.factor_count), factors)
    progress(1)
    return arranged


def ensure_positions(graph: FactorGraph, progress: Progress = silent) -> FactorGraph:
    """The graph itself if every variable has a position; else a copy with the rest filled in."""
    missing = np.isnan(graph.positions[:, 0])
    if not missing.any():
        return graph
    if missing.all():
        filled = arrange(graph, progress=progress)
        pinned = np.flatnonzero(np.isfinite(graph.factor_positions[:, 0]))
        filled.move_factors(pinned, graph.factor_positions[pinned])
        return filled

    points, new = graph.positions.copy(), np.flatnonzero(missing)
    if len(new) <= _MOST_TO_FIT_IN:
        for done, variable in enumerate(new.tolist()):
            points[variable] = _free_spot(points, _neighbours(graph, variable))
            progress(done / len(new))
    else:
        block = arrange(graph, progress=progress).positions[new]
        points[new] = block - block.min(axis=0) + _beside(points)
    filled = graph.copy()
    filled.move_variables(new, points[new])
    return filled


def _neighbours(graph: FactorGraph, variable: int) -> Ints:
    structure = graph.structure
    factors = structure.edge_factor[structure.edges_of_variable(variable)]
    return structure.edge_variable[elements_of(structure.edge_start, factors)]


def _beside(points: Floats) -> Floats:
    return np.array([np.nanmax(points[:, 0]) + 1.5, np.nanmin(points[:, 1])])


def _free_spot(points: Floats, neighbours: Ints) -> Floats:
    """The spot nearest the neighbours' centre that is clear of all who have a place."""
    anchors = points[neighbours][np.isfinite(points[neighbours, 0])]
    centre = anchors.mean(axis=0) if len(anchors) else points[np.nanargmax(points[:, 0])]
    side = 4 * _REACH + 1
    spots = centre + lattice_points(side**2, side)[::-1] / 2 - _REACH
    near = points[np.abs(points - centre).max(axis=1) < _REACH + 1]
    spots = spots[np.linalg.norm(spots[:, None] - near, axis=2).min(axis=1, initial=1) > 0.9]
    if not len(spots):
        return _beside(points)
    return np.asarray(spots[np.argmin(((spots - centre) ** 2 * (1, 1.1)).sum(axis=1))])
