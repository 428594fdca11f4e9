"""A model as plain tables with the same distribution and the same Z, for formats with no more."""

from dataclasses import replace

import numpy as np

from bethelab.arrays import Floats, Ints, Objects, elements_of, row_of_each, starts_of
from bethelab.errors import InputError
from bethelab.formats.parsing.numbers import PIECE
from bethelab.model import (
    UNOBSERVED,
    FactorGraph,
    FlatGraph,
    Kind,
    RunSettings,
    Structure,
    TableStore,
    limits,
)
from bethelab.model.packed import table_sizes


def plain_tables(graph: FactorGraph) -> FlatGraph:
    """Tables alone, at β = 1 and with nothing observed.

    Each table becomes f^β, parity checks and clauses are written out, and each observation
    becomes a further factor that is 1 at the observed state and 0 elsewhere.
    """
    flat, structure = graph.freeze(), graph.structure
    try:
        sizes = table_sizes(structure.arities, structure.cardinalities[structure.edge_variable])
    except InputError as error:
        which = "" if error.factor is None else f"with {graph.factor_name(error.factor)!r} "
        raise InputError(f"this format holds only full tables, and {which}{error.cause}") from None
    weights = _with_constraints_written_out(flat, tempered(graph), sizes)

    seen = np.flatnonzero(flat.observed != UNOBSERVED)
    indicator_start = starts_of(structure.cardinalities[seen])
    indicators = np.zeros(indicator_start[-1])
    indicators[indicator_start[:-1] + flat.observed[seen]] = 1
    free = np.full(structure.variable_count, UNOBSERVED)
    tables = replace(flat, tables=TableStore.unshared(sizes, weights), observed=free, beta=1.0)
    return with_unary_tables(tables, seen, indicators)


def with_unary_tables(tables: FlatGraph, variables: Ints, weights: Floats) -> FlatGraph:
    """These plain tables, followed by one more on each of `variables`."""
    old = tables.structure
    limits.within(limits.ALL_TABLE_ENTRIES, len(tables.weights) + len(weights), "table entries")
    new = Structure(
        old.cardinalities,
        np.append(old.arities, np.ones_like(variables)),
        np.append(old.edge_variable, variables),
    )
    sizes = np.append(tables.table_sizes, old.cardinalities[variables])
    return replace(
        tables,
        structure=new,
        kinds=np.full(new.factor_count, Kind.TABLE, np.int8),
        edge_negated=np.zeros(new.edge_count, bool),
        tables=TableStore.unshared(sizes, np.append(tables.weights, weights)),
    )


def tempered(graph: FactorGraph) -> Floats:
    """The tables, end to end, raised to β."""
    flat = graph.freeze()
    if flat.beta == 1:
        return flat.weights
    positive = flat.weights > 0
    with np.errstate(over="ignore", under="ignore"):
        powers: Floats = np.power(
            flat.weights, flat.beta, out=np.zeros(len(positive)), where=positive
        )
    spoilt = positive & ((powers < np.finfo(float).smallest_normal) | (powers == np.inf))
    if spoilt.any():
        factor = int(np.searchsorted(flat.table_start, spoilt.argmax(), "right")) - 1
        raise InputError(
            f"this format has no β, and at β = {flat.beta:g} the table of"
            f" {graph.factor_name(factor)!r} is beyond the range of 64-bit floats; save as .bethe"
        )
    return powers


def _with_constraints_written_out(flat: FlatGraph, weights: Floats, sizes: Ints) -> Floats:
    """Constraints of one kind, arity and pattern of signs share a table, which is made once."""
    rows = np.flatnonzero(flat.kinds != Kind.TABLE)
    if not len(rows):
        return weights
    structure = flat.structure
    negated = np.flatnonzero(flat.edge_negated)
    factor = structure.edge_factor[negated]
    signs = np.bincount(factor, 2.0 ** (negated - structure.edge_start[factor]), len(sizes))
    pattern = (sizes[rows] + signs[rows].astype(np.int64)) * len(Kind) + flat.kinds[rows]
    _, first, which = np.unique(pattern, return_index=True, return_inverse=True)
    shared = np.concatenate([flat.factor(row).table().ravel() for row in rows[first].tolist()])

    written = np.empty(sizes.sum())
    is_table = flat.kinds[row_of_each(starts_of(sizes))] == Kind.TABLE
    written[is_table] = weights
    written[~is_table] = shared[elements_of(starts_of(sizes[rows[first]]), which)]
    return written


def plain_losses(graph: FactorGraph, *, constraints: bool = True) -> list[str]:
    """What a file of numbered variables and plain tables does not hold.

    Without `constraints`, the format has parity checks or clauses of its own.
    """
    flat = graph.freeze()
    placed = not (np.isnan(graph.positions).all() and np.isnan(graph.factor_positions).all())
    dropped = {
        "names": any(name != str(index) for index, name in enumerate(graph.names)),
        "labels": any_given(graph.labels),
        "state names": any_given(graph.state_names),
        "factor names": any_given(graph.factor_names),
        "positions": placed,
        "run settings": graph.settings != RunSettings(),
        "observations (they become factors)": (flat.observed != UNOBSERVED).any(),
        "β (the tables are raised to it)": graph.beta != 1,
        "parity checks and clauses (they become tables)": constraints and flat.kinds.any(),
    }
    return [what for what, is_dropped in dropped.items() if is_dropped]


def any_given(column: Objects) -> bool:
    return any(any(column[start : start + PIECE]) for start in range(0, len(column), PIECE))
