"""Tables laid end to end: putting their entries in our order, and summing their rows."""

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of, place_in_row, row_of_each, starts_of
from bethelab.formats.parsing.numbers import PARSED
from bethelab.model.packed import table_sizes
from bethelab.progress import Progress


def reordered(
    entries: Floats, arities: Ints, edge_states: Ints, slowness: Ints, progress: Progress
) -> Floats:
    """The tables with their last variable fastest.

    In `entries`, the variables of each table run from fastest to slowest by rising `slowness`.

    >>> entries, first_fastest = np.arange(6.0), np.array([0, 1])
    >>> reordered(entries, np.array([2]), np.array([2, 3]), first_fastest, lambda _: None)
    array([0., 2., 4., 1., 3., 5.])
    """
    edge_start, table_start = starts_of(arities), starts_of(table_sizes(arities, edge_states))
    by_speed = np.lexsort((slowness, row_of_each(edge_start)))
    strides = np.ones(len(edge_states), np.int64)
    for axis in range(1, arities.max(initial=0)):
        at = edge_start[:-1][arities > axis] + axis
        strides[by_speed[at]] = strides[by_speed[at - 1]] * edge_states[by_speed[at - 1]]

    factors, rest = row_of_each(table_start), place_in_row(table_start)
    sources = table_start[factors]
    for back in range(1, arities.max(initial=0) + 1):
        progress(PARSED)
        live = elements_of(table_start, np.flatnonzero(arities >= back))
        edges = edge_start[factors[live] + 1] - back
        rest[live], states = np.divmod(rest[live], edge_states[edges])
        sources[live] += states * strides[edges]
    return entries[sources]


def row_sums(entries: Floats, sizes: Ints, widths: Ints) -> tuple[Floats, Ints]:
    """The sum of each row of tables of these sizes and widths, and the table that it is in."""
    tables = np.repeat(np.arange(len(sizes)), sizes // widths)
    with np.errstate(over="ignore"):
        return np.add.reduceat(entries, starts_of(widths[tables])[:-1]), tables


def column_sums(entries: Floats, sizes: Ints, heights: Ints) -> Floats:
    """The sum of each column of tables of these sizes and heights.

    >>> column_sums(np.arange(8.0), np.array([2, 6]), np.array([2, 2])).tolist()
    [1.0, 7.0, 9.0, 11.0]
    """
    widths = sizes // heights
    columns = place_in_row(starts_of(sizes)) % np.repeat(widths, sizes)
    return np.asarray(
        np.bincount(columns + np.repeat(starts_of(widths)[:-1], sizes), entries), float
    )
