"""The order in which each schedule sends the messages of one sweep, as message ids.

Messages that leave one node stand together, so that the node gathers its inputs only once.
"""

import numpy as np

from bethelab.arrays import Bools, Ints, read_only
from bethelab.caching import once_for_each
from bethelab.compiled import bare_kernel
from bethelab.model import Structure, topology

HUB_DEGREE = 32
"""A node with more edges than this sends all its messages together, once a sweep.

One at a time, they would cost the square of its degree.
"""

is_forest = once_for_each(topology.is_forest)


@once_for_each
def parallel_order(structure: Structure) -> Ints:
    """All variable→factor messages, then all factor→variable messages."""
    edges = structure.edge_count
    return read_only(np.concatenate([structure.variable_edges, np.arange(edges, 2 * edges)]))


@once_for_each
def sequential_order(structure: Structure) -> Ints:
    """Variable by variable: all the messages to it, then all the messages from it."""
    edges, owners = structure.variable_edges, structure.edge_variable[structure.variable_edges]
    rank, order = np.arange(len(edges)), np.empty(2 * len(edges), np.int64)
    order[rank + structure.variable_edge_start[owners]] = edges + len(edges)
    order[rank + structure.variable_edge_start[owners + 1]] = edges
    early = leaves_a_hub(structure) & (np.arange(len(order)) >= len(edges))
    return read_only(np.concatenate([np.flatnonzero(early), order[~early[order]]]))


@once_for_each
def leaves_a_hub(structure: Structure) -> Bools:
    degrees = structure.degrees[structure.edge_variable], structure.arities[structure.edge_factor]
    return read_only(np.concatenate(degrees) > HUB_DEGREE)


@once_for_each
def hub_order(structure: Structure) -> Ints:
    """The messages with which a sweep of the residual schedule opens."""
    order = parallel_order(structure)
    return read_only(order[leaves_a_hub(structure)[order]])


@once_for_each
def tree_order(structure: Structure) -> Ints:
    """From the leaves in to the root of each tree, then out again."""
    outward = breadth_first(structure)[1]
    edges = structure.edge_count
    return read_only(np.concatenate([(outward[::-1] + edges) % max(1, 2 * edges), outward]))


def breadth_first(structure: Structure) -> tuple[Ints, Ints]:
    """The variables in the order in which a search meets them, and the messages that it follows."""
    variables = np.empty(structure.variable_count, np.int64)
    outward = np.empty(structure.edge_count, np.int64)
    followed = _search(
        structure.edge_start,
        structure.edge_variable,
        structure.edge_factor,
        structure.variable_edge_start,
        structure.variable_edges,
        np.zeros(structure.variable_count + structure.factor_count, bool),
        variables,
        outward,
    )
    return variables, outward[:followed]


@bare_kernel
def _search(
    edge_start: Ints,
    edge_variable: Ints,
    edge_factor: Ints,
    variable_edge_start: Ints,
    variable_edges: Ints,
    seen: Bools,
    variables: Ints,
    outward: Ints,
) -> int:
    met = visited = followed = 0
    for root in range(len(variables)):
        if not seen[root]:
            seen[root], variables[met] = True, root
            met += 1
        while visited < met:
            variable, first = variables[visited], followed
            visited += 1
            for place in range(variable_edge_start[variable], variable_edge_start[variable + 1]):
                node = len(variables) + edge_factor[variable_edges[place]]
                if not seen[node]:
                    seen[node], outward[followed] = True, variable_edges[place]
                    followed += 1
            for step in range(first, followed):
                factor = edge_factor[outward[step]]
                for edge in range(edge_start[factor], edge_start[factor + 1]):
                    if not seen[edge_variable[edge]]:
                        seen[edge_variable[edge]], variables[met] = True, edge_variable[edge]
                        outward[followed] = len(edge_variable) + edge
                        met, followed = met + 1, followed + 1
    return followed
