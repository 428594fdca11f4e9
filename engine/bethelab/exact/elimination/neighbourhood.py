"""A connected part of a large graph. If that is too wide to eliminate, so is the whole."""

import numpy as np

from bethelab.arrays import Bools, Ints
from bethelab.compiled import bare_kernel
from bethelab.model import Structure
from bethelab.progress import Meter


def neighbourhood(structure: Structure, count: int, meter: Meter) -> Structure:
    """At most `count` variables, nearest to the one in most factors, and the factors among them."""
    inside, members = np.zeros(structure.variable_count, bool), np.empty(count, np.int64)
    members[0] = structure.degrees.argmax()
    meter.advance()
    lists = (np.full(len(inside), -1), np.empty(structure.edge_count, np.int64))
    edges = (structure.edge_start, structure.edge_variable, structure.edge_factor)
    meter.advance()
    _grow(edges, lists, members, inside)
    meter.advance()
    kept = np.flatnonzero(inside[structure.edge_variable])
    arities = np.unique(structure.edge_factor[kept], return_counts=True)[1]
    variables = np.searchsorted(np.flatnonzero(inside), structure.edge_variable[kept])
    return Structure(structure.cardinalities[inside], arities, variables)


@bare_kernel
def _grow(
    edges: tuple[Ints, Ints, Ints], lists: tuple[Ints, Ints], members: Ints, inside: Bools
) -> None:
    """Breadth first. `lists` will link each variable's edges, which is quicker than sorting."""
    edge_start, edge_variable, edge_factor = edges
    first, following = lists
    for edge in range(len(edge_variable)):
        following[edge], first[edge_variable[edge]] = first[edge_variable[edge]], edge
    head, tail, inside[members[0]] = 0, 1, True
    while head < tail < len(members):
        edge = first[members[head]]
        head += 1
        while edge >= 0:
            for other in range(edge_start[edge_factor[edge]], edge_start[edge_factor[edge] + 1]):
                if not inside[edge_variable[other]] and tail < len(members):
                    inside[edge_variable[other]], members[tail] = True, edge_variable[other]
                    tail += 1
            edge = following[edge]
