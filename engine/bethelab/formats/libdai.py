"""libDAI's `.fg`: a count of factors, and then each one's variables, their numbers of states and
its nonzero entries as (index, value) pairs. The index runs with the *first* variable fastest.
"""

from collections.abc import Iterator

import numpy as np

from bethelab.arrays import Floats, Ints, row_of_each, starts_of
from bethelab.formats.export.tables import plain_losses, plain_tables, with_unary_tables
from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.bulk import numbered_variables
from bethelab.formats.parsing.numbers import PARSED, PIECE, Numbers, spelled
from bethelab.formats.parsing.source import text_of
from bethelab.model import FactorGraph, Kind, limits
from bethelab.model.packed import table_sizes
from bethelab.progress import Progress

_LARGEST_LABEL = 10**15 - 1


def read(data: bytes, progress: Progress) -> Reading:
    numbers = Numbers(text_of(data), progress)
    count = numbers.whole("the number of factors", 0, limits.FACTORS)
    # The counts of variables and of entries alternate; after each come two numbers for every one.
    counts = (
        ("a factor's number of variables", limits.TABLE_AXES),
        ("a factor's number of entries", limits.TABLE_ENTRIES),
    )
    starts, lengths = numbers.records(count, counts, 2, progress)
    numbers.finish("the last factor")
    scope_at, arities = starts[::2], lengths[::2]
    pairs_at, pair_counts = starts[1::2], lengths[1::2]

    label_at = _spread(scope_at + 1, arities)
    states_at = label_at + np.repeat(arities, arities)
    labels = numbers.wholes_at(label_at, "a variable's label", 0, _LARGEST_LABEL)
    edge_states = numbers.wholes_at(states_at, "a variable's number of states", 1, limits.STATES)
    names, first, variables = np.unique(labels, return_index=True, return_inverse=True)
    cardinalities = edge_states[first]
    for edge in np.flatnonzero(cardinalities[variables] != edge_states)[:1]:
        raise numbers.error(
            states_at[edge],
            f"variable {labels[edge]} has {edge_states[edge]} states here,"
            f" but {cardinalities[variables[edge]]} in an earlier factor",
        )
    with numbers.placing_factors(lambda factor: scope_at[factor]):
        sizes = table_sizes(arities, edge_states)

    progress(PARSED)
    index_at = _spread(pairs_at + 1, pair_counts, step=2)
    factors = row_of_each(starts_of(pair_counts))
    indices = numbers.wholes_at(index_at, "an entry's index", 0, sizes[factors] - 1)
    numbers.check_weights(index_at + 1)
    entries = _transposed(indices, factors, arities, edge_states, progress)
    entries += starts_of(sizes)[factors]
    weights = np.zeros(sizes.sum())
    weights[entries] = numbers.values[index_at + 1]
    for pair in np.flatnonzero(weights[entries] != numbers.values[index_at + 1])[:1]:
        raise numbers.error(index_at[pair], f"the index {indices[pair]} is given two values")

    graph = numbered_variables(names, cardinalities, progress)
    graph.add_packed(Kind.TABLE, arities, variables, weights)
    return Reading(graph)


def _spread(first: Ints, lengths: Ints, step: int = 1) -> Ints:
    """first, first + step, … for each row, as many as it is long."""
    starts = starts_of(lengths)
    return np.repeat(first - step * starts[:-1], lengths) + step * np.arange(int(starts[-1]))


def _transposed(
    indices: Ints, factors: Ints, arities: Ints, edge_states: Ints, progress: Progress
) -> Ints:
    """Indices into the factors' tables, from first variable fastest to last variable fastest."""
    edge_start, turned = starts_of(arities), np.zeros_like(indices)
    for start in range(0, len(indices), 4 * PIECE):
        progress(PARSED)
        piece = slice(start, start + 4 * PIECE)
        rest, first, arity = indices[piece], edge_start[factors[piece]], arities[factors[piece]]
        for axis in range(arity.max()):
            states = np.where(axis < arity, edge_states.take(first + axis, mode="clip"), 1)
            rest, state = np.divmod(rest, states)
            turned[piece] = turned[piece] * states + state
    return turned


def write(graph: FactorGraph, progress: Progress) -> Iterator[str]:
    tables = plain_tables(graph)
    # A variable exists here only through its factors.
    isolated = np.flatnonzero(tables.structure.degrees == 0)
    tables = with_unary_tables(
        tables, isolated, np.ones(tables.structure.cardinalities[isolated].sum())
    )
    structure, arities = tables.structure, tables.structure.arities
    edge_states = structure.cardinalities[structure.edge_variable]

    factors = row_of_each(tables.table_start)
    table_start = tables.table_start[factors]
    indices = np.arange(len(factors)) - table_start
    turned = _transposed(indices, factors, arities, edge_states, lambda _: progress(0))
    weights = tables.weights[table_start + turned]
    nonzero = np.flatnonzero(weights)
    pair_counts = np.bincount(factors[nonzero], minlength=structure.factor_count)

    factor_start = 1 + starts_of(2 + 2 * arities + 2 * pair_counts)
    scope_at = factor_start[:-1]
    pairs_at = scope_at + 1 + 2 * arities
    label_at, index_at = _spread(scope_at + 1, arities), _spread(pairs_at + 1, pair_counts, step=2)
    labels = _own_labels(graph)
    values: Floats = np.empty(factor_start[-1])
    values[0], values[scope_at], values[pairs_at] = structure.factor_count, arities, pair_counts
    values[label_at] = (
        structure.edge_variable if labels is None else labels[structure.edge_variable]
    )
    values[label_at + np.repeat(arities, arities)] = edge_states
    values[index_at], values[index_at + 1] = indices[nonzero], weights[nonzero]
    line_ends = [[0], scope_at - 1, scope_at, scope_at + arities, pairs_at - 1, pairs_at]
    yield from spelled(values, np.concatenate([*line_ends, index_at + 1]), progress)


def _own_labels(graph: FactorGraph) -> Ints | None:
    """The variables' names as numbers, if they would read back the same and in this order."""
    labels = np.empty(graph.variable_count, np.int64)
    for index, name in enumerate(graph.names):
        if not (name.isdecimal() and len(name) <= 15 and str(int(name)) == name):
            return None
        labels[index] = int(name)
    return labels if (np.diff(labels) > 0).all() else None


def losses(graph: FactorGraph) -> list[str]:
    return [what for what in plain_losses(graph) if what != "names" or _own_labels(graph) is None]


FORMAT = Format(
    "libDAI", (".fg",), read, write, losses, opening=r"\d++[ \t]*+\n\s*+(?:#.*\s*+)*+\d++[ \t]*+\n"
)
