"""The variables of a Bayesian network that no observation depends on, known as barren nodes.

A variable that lies in one table alone, which sums to a constant over it, tells nothing about the
others. Once it is gone, its parents may be such variables too.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Bools, Floats, Ints, elements_of, read_only, starts_of
from bethelab.compiled import bare_kernel
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind, Structure
from bethelab.model.packed import table_sizes


class Childless(NamedTuple):
    """The barren `variables`, children first, and the table of each.

    Its scopes lie end to end in `scopes`, and its logarithms in `logs`. `rest` is the model without
    those tables, in which these variables are joined to nothing.
    """

    variables: Ints
    arities: Ints
    scopes: Ints
    logs: Floats
    rest: Pruned


def childless(model: Pruned, tolerance: float) -> Childless:
    """The logarithms of a table's sums may differ by `tolerance`, as published tables' do."""
    structure, is_table = model.structure, model.kinds == Kind.TABLE
    variable, states = structure.edge_variable, structure.cardinalities
    lengths = np.where(is_table[structure.edge_factor], states[variable], 1)
    table_start = starts_of(table_sizes(structure.arities, lengths) * is_table)
    # With one edge left at a variable, the sum of its edges' numbers is that edge.
    last_edge = np.bincount(variable, np.arange(len(variable)), len(states)).astype(np.int64)
    found, counts = np.empty((2, len(states)), np.int64), (structure.degrees.copy(), last_edge)
    edges = structure.edge_start, read_only(variable), structure.edge_factor, read_only(lengths)
    tables = is_table, table_start, read_only(model.logs)
    variables, factors = found[:, : _peel(edges, tables, counts, tolerance, found)]
    own_edges, entries = (
        elements_of(structure.edge_start, factors),
        elements_of(table_start, factors),
    )
    rest = replace(
        model,
        structure=Structure(
            states, np.delete(structure.arities, factors), np.delete(variable, own_edges)
        ),
        kinds=np.delete(model.kinds, factors),
        edge_negated=np.delete(model.edge_negated, own_edges),
        logs=np.delete(model.logs, entries),
    )
    return Childless(
        variables, structure.arities[factors], variable[own_edges], model.logs[entries], rest
    )


@bare_kernel
def _peel(
    edges: tuple[Ints, Ints, Ints, Ints],
    tables: tuple[Bools, Ints, Floats],
    counts: tuple[Ints, Ints],
    tolerance: float,
    found: Ints,
) -> int:
    """Fill `found` with variables over their factors, and return how many. Its rest is a queue."""
    edge_start, edge_variable, edge_factor, lengths = edges
    (is_table, table_start, logs), (degrees, last_edge) = tables, counts
    count = head = tail = 0
    for variable in range(len(degrees)):
        if degrees[variable] == 1:
            found[0, tail] = variable
            tail += 1
    while head < tail:
        variable, head = found[0, head], head + 1
        if degrees[variable] != 1 or not is_table[edge_factor[last_edge[variable]]]:
            continue
        factor = edge_factor[last_edge[variable]]
        stride, states, first = 1, lengths[last_edge[variable]], table_start[factor]
        for edge in range(last_edge[variable] + 1, edge_start[factor + 1]):
            stride *= lengths[edge]
        top, least, most = -math.inf, math.inf, 0.0
        for entry in range(first, table_start[factor + 1]):
            top = max(top, logs[entry])
        for run in range(first, table_start[factor + 1], stride * states):
            for start in range(run, run + stride):
                total = 0.0
                for state in range(states):
                    total += math.exp(logs[start + state * stride] - top)
                least, most = min(least, total), max(most, total)
        if most <= least * math.exp(tolerance):
            found[0, count], found[1, count], count = variable, factor, count + 1
            for edge in range(edge_start[factor], edge_start[factor + 1]):
                other = edge_variable[edge]
                degrees[other], last_edge[other] = degrees[other] - 1, last_edge[other] - edge
                if degrees[other] == 1:
                    found[0, tail] = other
                    tail += 1
    return count
