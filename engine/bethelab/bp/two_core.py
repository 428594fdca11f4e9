"""The 2-core of a factor graph: its cycles and the paths between them."""

import numpy as np

from bethelab.arrays import Bools, Ints
from bethelab.compiled import bare_kernel
from bethelab.model import Structure


def two_core(structure: Structure, among: Bools) -> Bools:
    """Of these edges, those that remain when leaves are removed until there are none."""
    ends = structure.edge_variable, structure.variable_count + structure.edge_factor
    nodes, kept = np.concatenate([end[among] for end in ends]), among.copy()
    degrees = np.bincount(nodes, minlength=structure.variable_count + structure.factor_count)
    edge_sums = np.zeros_like(degrees)
    np.add.at(edge_sums, nodes, np.tile(np.flatnonzero(kept), 2))
    _prune(ends[0], ends[1], degrees, edge_sums, kept)
    return kept


@bare_kernel
def _prune(one_end: Ints, other_end: Ints, degrees: Ints, edge_sums: Ints, kept: Bools) -> None:
    """At a leaf, the sum of its edges' numbers names its only edge."""
    for start in range(len(degrees)):
        node = start
        while degrees[node] == 1:
            edge = edge_sums[node]
            kept[edge] = False
            for end in (one_end[edge], other_end[edge]):
                degrees[end] -= 1
                edge_sums[end] -= edge
            node = one_end[edge] + other_end[edge] - node
