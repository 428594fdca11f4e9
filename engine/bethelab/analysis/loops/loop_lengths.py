"""The shortest loop through a variable. A loop's length is the number of factors on it."""

from typing import NamedTuple

import numpy as np

from bethelab.analysis.loops.cycles import Adjacency, edges_on_cycles
from bethelab.arrays import Ints
from bethelab.compiled import kernel
from bethelab.model import Structure

MOST_MEASURED = 1024
"""Variables. Of more than this, a random sample is measured."""
_UNSEEN = -1


class LoopLengths(NamedTuple):
    """The shortest loop through each variable that is on one: their least, mean and greatest.

    `typical` is a variable whose loop is as near the mean as any.
    """

    least: int
    mean: float
    greatest: int
    typical: int


def loop_lengths(structure: Structure) -> LoopLengths | None:
    """None for a forest.

    >>> from bethelab.families import grid
    >>> loop_lengths(grid(3, 5).structure)
    LoopLengths(least=4, mean=4.0, greatest=4, typical=0)
    """
    variables = np.unique(structure.edge_variable[edges_on_cycles(structure)])
    if not len(variables):
        return None
    if len(variables) > MOST_MEASURED:
        variables = np.random.default_rng(0).choice(variables, MOST_MEASURED, replace=False)
    lengths = _shortest_loops(*Adjacency.of(structure), variables)[0] // 2
    typical = int(variables[np.abs(lengths - lengths.mean()).argmin()])
    return LoopLengths(int(lengths.min()), float(lengths.mean()), int(lengths.max()), typical)


def shortest_loop(structure: Structure, variable: int) -> Ints:
    """The edges of a shortest loop through this variable, two for each factor; none if none."""
    sizes, edges = _shortest_loops(*Adjacency.of(structure), np.array([variable]))
    return np.sort(edges[: sizes[0]])


@kernel
def _shortest_loops(start: Ints, edges: Ints, ends: Ints, roots: Ints) -> tuple[Ints, Ints]:
    """The number of edges in each root's loop, and the edges of the last root's.

    The search is breadth-first, until two of the root's branches meet. The graph is bipartite, so
    they first meet on a shortest loop.
    """
    count = len(start) - 1
    sizes, loop = np.zeros(len(roots), np.int64), np.empty(count, np.int64)
    branch = np.full(count, _UNSEEN)
    way_in, queue = np.empty(count, np.int64), np.empty(count, np.int64)
    for index, root in enumerate(roots):
        queue[0], branch[root], way_in[root] = root, root, _UNSEEN
        head, tail, size = 0, 1, 0
        while head < tail and not size:
            node, head = queue[head], head + 1
            for place in range(start[node], start[node + 1]):
                edge = edges[place]
                other = ends[edge, 0] + ends[edge, 1] - node
                if branch[other] == _UNSEEN:
                    branch[other] = other if node == root else branch[node]
                    way_in[other], queue[tail], tail = edge, other, tail + 1
                elif edge != way_in[node] and branch[other] != branch[node]:
                    loop[0], size = edge, 1
                    for side in range(2):
                        at = ends[edge, side]
                        while at != root:
                            loop[size], size = way_in[at], size + 1
                            at = ends[way_in[at], 0] + ends[way_in[at], 1] - at
                    break
        sizes[index] = size
        for place in range(tail):
            branch[queue[place]] = _UNSEEN
    return sizes, loop
