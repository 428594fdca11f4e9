"""A factor graph unfolded from one variable: all the walks that never turn straight back."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Bools, Ints, elements_of
from bethelab.model.structure import Structure


class TreeLevel(NamedTuple):
    """The ends of the walks of one length: variables if that is even, else factors.

    Node k is a copy of `originals[k]`, and hangs by a copy of `edges[k]` from node `parents[k]`.
    Nodes are numbered through all levels, from the root, which has −1 for both.
    """

    originals: Ints
    parents: Ints
    edges: Ints


def unfold(
    structure: Structure, root: int, most_nodes: int, usable: Bools | None = None
) -> Iterator[TreeLevel | None]:
    """Level by level, along the `usable` edges, until the walks end.

    If the next level might pass `most_nodes` in all, None comes in its place, and last.
    """
    level, count, at_factors = TreeLevel(np.array([root]), np.array([-1]), np.array([-1])), 0, False
    while len(level.originals):
        yield level
        nodes, first, count = level.originals, count, count + len(level.originals)
        starts = structure.edge_start if at_factors else structure.variable_edge_start
        degrees = starts[nodes + 1] - starts[nodes]
        if count + degrees.sum() - np.count_nonzero(level.edges >= 0) > most_nodes:
            yield None
            return
        edges, parents = elements_of(starts, nodes), np.repeat(np.arange(len(nodes)), degrees)
        edges = edges if at_factors else structure.variable_edges[edges]
        kept = edges != level.edges[parents]
        if usable is not None:
            kept &= usable[edges]
        ends = structure.edge_variable if at_factors else structure.edge_factor
        level = TreeLevel(ends[edges[kept]], first + parents[kept], edges[kept])
        at_factors = not at_factors
