"""Counting the loops of a factor graph. Two factors on the same pair of variables make one."""

import numpy as np

from bethelab.arrays import Bools, Ints
from bethelab.compiled import inlined, kernel
from bethelab.model.structure import Structure


def loop_count(structure: Structure) -> int:
    """The number of independent loops: edges − nodes + connected parts. A forest has none."""
    return int(loop_closing_edges(structure).sum())


def is_forest(structure: Structure) -> bool:
    nodes = structure.variable_count + structure.factor_count
    return structure.edge_count <= nodes and loop_count(structure) == 0


def loop_closing_edges(structure: Structure) -> Bools:
    """Which edges close a loop when the edges are added in order. The others span the graph."""
    return _closing(structure.variable_count, structure.edge_start, structure.edge_variable)


@inlined
def find_root(parent: Ints, node: int) -> int:
    """The representative of a node's set in a union-find forest."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _closing(variable_count: int, edge_start: Ints, edge_variable: Ints) -> Bools:
    parent = np.arange(variable_count)
    closing = np.zeros(len(edge_variable), np.bool_)
    for factor in range(len(edge_start) - 1):
        for edge in range(edge_start[factor] + 1, edge_start[factor + 1]):
            first = find_root(parent, edge_variable[edge_start[factor]])
            other = find_root(parent, edge_variable[edge])
            closing[edge] = first == other
            parent[max(first, other)] = min(first, other)
    return closing
