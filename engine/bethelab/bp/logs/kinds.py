"""Recognising tables that are parity checks or clauses, whose messages take only linear time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints, read_only
from bethelab.caching import once_for_each
from bethelab.compiled import bare_kernel, part
from bethelab.model import FlatGraph, Kind

TABLE, PARITY, CLAUSE = int(Kind.TABLE), int(Kind.PARITY), int(Kind.CLAUSE)
SMALLEST_ARITY = 3  # Below this the table itself is quicker.


class Kinds(NamedTuple):
    """Each factor's kind and signs. A recognised table is a constant times its check or clause."""

    kinds: NDArray[np.int8]
    negated: Bools


@once_for_each
def recognised_kinds(flat: FlatGraph) -> Kinds:
    structure, tables = flat.structure, flat.tables
    if structure.arities.max(initial=0) < SMALLEST_ARITY or tables.entries.min(initial=1) > 0:
        return Kinds(flat.kinds, flat.edge_negated)
    kinds, negated = flat.kinds.copy(), flat.edge_negated.copy()
    _recognise(
        structure.edge_start,
        structure.message_start,
        tables.first,
        tables.sizes,
        tables.entries,
        kinds,
        negated,
    )
    return Kinds(read_only(kinds), read_only(negated))


@bare_kernel
def _recognise(
    edge_start: Ints,
    message_start: Ints,
    table_first: Ints,
    table_sizes: Ints,
    weights: Floats,
    kinds: NDArray[np.int8],
    negated: Bools,
) -> None:
    for factor in range(len(kinds)):
        first, end = edge_start[factor], edge_start[factor + 1]
        table = weights[table_first[factor] : table_first[factor] + table_sizes[factor]]
        fits = kinds[factor] == TABLE and end - first >= SMALLEST_ARITY
        for edge in range(first, end):
            fits &= message_start[edge + 1] - message_start[edge] == 2
        if not fits:
            continue
        weight, odd = max(table[0], table[1]), table[0] == 0
        is_parity, zeros, last_zero = weight > 0, 0, 0
        for entry in range(len(table)):
            if table[entry] == 0:
                zeros, last_zero = zeros + 1, entry
            elif table[entry] != weight:
                fits = False
                break
            is_parity &= (table[entry] > 0) == (_has_odd_bits(entry) == odd)
        if fits and is_parity:
            kinds[factor], negated[first] = PARITY, odd
        elif fits and zeros == 1:
            kinds[factor] = CLAUSE
            for edge in range(first, end):
                negated[edge] = (last_zero >> (end - 1 - edge)) & 1


@part
def _has_odd_bits(number: int) -> bool:
    for shift in (16, 8, 4, 2, 1):
        number ^= number >> shift
    return number & 1 == 1
