"""The layouts. Each gives the positions of the variables, and of factors (NaN to follow)."""

from collections.abc import Callable

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.layout.lattices import find_lattice
from bethelab.layout.layers import MOST_TO_POLISH, in_layers
from bethelab.layout.networks import network_points
from bethelab.layout.packing import part_by_part
from bethelab.layout.shapes import (
    LONGEST_ROW,
    circle_points,
    onto_lattice,
    tanner_points,
    widened,
)
from bethelab.layout.skeleton import Skeleton
from bethelab.layout.stress import by_stress
from bethelab.layout.trees import as_tree
from bethelab.model import FactorGraph, Kind
from bethelab.model.bayesian import find_network
from bethelab.progress import Progress, stage

Drawing = tuple[Floats, Floats]

_MOST_IN_A_FACTOR_ROW = 250


def auto(graph: FactorGraph, progress: Progress) -> Drawing:
    if (network := find_network(graph.freeze())) is not None:
        return network_points(graph, network, progress, may_pack=True)
    if _suits_two_rows(graph):
        return tanner_points(graph.structure)
    return _by_parts(graph, _as_it_suits, progress)


def force(graph: FactorGraph, progress: Progress) -> Drawing:
    return _by_parts(graph, by_stress, progress)


def tree(graph: FactorGraph, progress: Progress) -> Drawing:
    return _by_parts(graph, as_tree, progress)


def two_row(graph: FactorGraph, progress: Progress) -> Drawing:
    return tanner_points(graph.structure, fold=False)


def circle(graph: FactorGraph, progress: Progress) -> Drawing:
    skeleton = Skeleton.of(graph.structure)
    walks = [nodes[part.walk(0)] for nodes, part in skeleton.parts()]
    order = np.concatenate([*walks, np.flatnonzero(skeleton.degrees == 0)])
    points = _on_circle(order[order < graph.variable_count], graph.factor_count)
    return points, np.full((graph.factor_count, 2), np.nan)


def lattice(graph: FactorGraph, progress: Progress) -> Drawing:
    def draw(part: Skeleton, progress: Progress) -> Floats:
        points = find_lattice(part, stage(progress, 0, 0.2))
        return onto_lattice(by_stress(part, stage(progress, 0.2, 1))) if points is None else points

    return _by_parts(graph, draw, progress)


def layers(graph: FactorGraph, progress: Progress) -> Drawing:
    """By the arrows of a Bayesian network, or else by the distance from a central node."""

    def draw(part: Skeleton, progress: Progress) -> Floats:
        ranks = part.hops(int(np.argmax(part.degrees * ~part.is_factor)))
        return widened(in_layers(part, ranks, np.ones(part.count), progress, polish=polish))

    polish = graph.variable_count <= MOST_TO_POLISH
    if (network := find_network(graph.freeze())) is not None:
        return network_points(graph, network, progress, may_pack=False)
    return _by_parts(graph, draw, progress)


def _suits_two_rows(graph: FactorGraph) -> bool:
    """Any code, since a good one has no shape to find; and a small formula."""
    flat, joining = graph.freeze(), graph.structure.arities > 1
    if not joining.any():
        return False
    if (flat.kinds[joining] == Kind.PARITY).all() and graph.structure.arities.max() > 2:
        return True
    small = graph.variable_count <= LONGEST_ROW and joining.sum() <= _MOST_IN_A_FACTOR_ROW
    return bool(small and (flat.kinds[joining] != Kind.TABLE).all())


def _as_it_suits(part: Skeleton, progress: Progress) -> Floats:
    links = len(part.neighbours) // 2
    if links == part.count - 1:
        return as_tree(part, progress)
    points = find_lattice(part, stage(progress, 0, 0.3))
    if points is not None:
        return points
    is_ring, is_dense = part.degrees.max() == 2, links > 0.35 * part.count**2
    if is_ring or (is_dense and not part.is_factor.any()):
        return _on_circle(part.walk(0), links)
    return by_stress(part, stage(progress, 0.3, 1))


def _on_circle(order: Ints, factor_count: int) -> Floats:
    points = np.empty((len(order), 2))
    points[order] = circle_points(len(order), 1.2, least_radius=0.4 * factor_count**0.5)
    return points


def _by_parts(
    graph: FactorGraph, draw: Callable[[Skeleton, Progress], Floats], progress: Progress
) -> Drawing:
    drawn: dict[tuple[bytes, ...], Floats] = {}

    def draw_once(nodes: Ints, part: Skeleton, progress: Progress) -> Floats:
        shape = part.starts.tobytes(), part.neighbours.tobytes(), part.is_factor.tobytes()
        if shape not in drawn:
            drawn[shape] = draw(part, progress)
        return drawn[shape]

    skeleton = Skeleton.of(graph.structure)
    progress(0)
    points = part_by_part(skeleton, draw_once, progress)
    factors = np.full((graph.factor_count, 2), np.nan)
    factors[graph.structure.arities > 2] = points[graph.variable_count :]
    return points[: graph.variable_count], factors
