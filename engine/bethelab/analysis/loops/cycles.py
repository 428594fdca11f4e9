"""Which edges of a factor graph lie on loops."""

from typing import NamedTuple

import numpy as np

from bethelab.arrays import Bools, Ints, starts_of
from bethelab.compiled import kernel
from bethelab.model import AnyGraph, Structure


class Adjacency(NamedTuple):
    """A factor graph as a plain graph: the variables are its first nodes, the factors follow.

    The edges at node n are `edges[start[n]:start[n + 1]]`. `ends` has a row for each edge.
    """

    start: Ints
    edges: Ints
    ends: Ints

    @classmethod
    def of(cls, structure: Structure) -> "Adjacency":
        return cls(
            starts_of(np.concatenate([structure.degrees, structure.arities])),
            np.concatenate([structure.variable_edges, np.arange(structure.edge_count)]),
            np.column_stack(
                [structure.edge_variable, structure.variable_count + structure.edge_factor]
            ),
        )


def edges_on_cycles(graph: AnyGraph | Structure) -> Ints:
    """Every edge that is not a bridge, in order. The time is linear in the size of the graph."""
    structure = graph if isinstance(graph, Structure) else graph.structure
    return np.flatnonzero(_on_cycles(*Adjacency.of(structure)))


@kernel
def _on_cycles(start: Ints, edges: Ints, ends: Ints) -> Bools:
    """Tarjan's depth-first search: an edge is a bridge if nothing below it reaches above it."""
    count = len(start) - 1
    on_cycle = np.ones(len(ends), np.bool_)
    depth, highest = np.zeros(count, np.int64), np.zeros(count, np.int64)
    way_in, cursor = np.zeros(count, np.int64), start.copy()
    for root in range(count):
        if depth[root]:
            continue
        node = root
        depth[root], highest[root], way_in[root] = 1, 1, -1
        while node != root or cursor[root] < start[root + 1]:
            if cursor[node] == start[node + 1]:
                edge = way_in[node]
                parent = ends[edge, 0] + ends[edge, 1] - node
                on_cycle[edge] = highest[node] < depth[node]
                highest[parent] = min(highest[parent], highest[node])
                node = parent
                continue
            edge = edges[cursor[node]]
            cursor[node] += 1
            other = ends[edge, 0] + ends[edge, 1] - node
            if not depth[other]:
                depth[other] = highest[other] = depth[node] + 1
                way_in[other], node = edge, other
            elif edge != way_in[node]:
                highest[node] = min(highest[node], depth[other])
    return on_cycle
