"""The tables of factors that have one shape, stacked along a first axis."""

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.model import limits
from bethelab.model.factor import Kind
from bethelab.model.flat import FlatGraph
from bethelab.model.store import too_many_to_spell_out
from bethelab.model.structure import Structure


def stacked_tables(flat: FlatGraph, factors: Ints, *, as_logs: bool = False) -> Floats:
    """fₐ, or β ln fₐ. Parity checks and clauses are written out."""
    structure, kinds = flat.structure, flat.kinds[factors]
    shape = structure.cardinalities[structure.scopes(factors[:1])[0]]
    limits.within(limits.TABLE_ENTRIES, shape.prod(dtype=float), "entries in one table")
    if flat.tables.is_shared and len(factors) * shape.prod() > limits.ALL_TABLE_ENTRIES:
        raise too_many_to_spell_out(len(factors) * shape.prod())
    tables, is_table = np.empty((len(factors), shape.prod())), kinds == Kind.TABLE
    entries = flat.tables.first[factors[is_table], None] + np.arange(shape.prod())
    tables[is_table] = (flat.log_entries if as_logs else flat.tables.entries)[entries]
    if not is_table.all():
        edges = structure.edge_start[factors[~is_table], None] + np.arange(len(shape))
        signs = flat.edge_negated[edges] @ (1 << np.arange(len(shape))[::-1])
        true = np.bitwise_count(signs[:, None] ^ np.arange(shape.prod()))
        holds = np.where(kinds[~is_table, None] == Kind.PARITY, true % 2 == 0, true > 0)
        tables[~is_table] = np.where(holds, 0.0, -np.inf) if as_logs else holds
    return tables.reshape(len(factors), *shape)


def along_axes(
    structure: Structure, factors: Ints, values: Floats, *, by_edge: bool = False
) -> list[Floats]:
    """For each axis of the tables, the values at its variable, shaped to broadcast with them.

    `values` is laid out by `Structure.state_start`, or if `by_edge` by `Structure.message_start`.
    """
    arity, parts = int(structure.arities[factors[0]]), []
    for axis in range(arity):
        edges = structure.edge_start[factors] + axis
        variables = structure.edge_variable[edges]
        starts = structure.message_start[edges] if by_edge else structure.state_start[variables]
        part = values[starts[:, None] + np.arange(structure.cardinalities[variables[0]])]
        parts.append(part.reshape(len(factors), *[1] * axis, -1, *[1] * (arity - axis - 1)))
    return parts
