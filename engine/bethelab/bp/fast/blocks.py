"""Factors of one kind and shape, gathered in blocks of `WIDTH`: one factor to a lane."""

from ctypes import addressof, c_char
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints
from bethelab.bp.fast.simd import WIDTH
from bethelab.bp.logs.kinds import TABLE
from bethelab.compiled import bare_kernel
from bethelab.model import FlatGraph, Structure

VACANT = -1
_VACANCIES = np.full(WIDTH, VACANT)
_MOST_VACANT, _LARGEST_INTERLEAVED = 2**13, 2**14  # entries: of a block, and of a table


@dataclass(frozen=True, eq=False)
class Blocks:
    """Factors in blocks, in order of arity. The last block of a shape may have `VACANT` lanes."""

    factors: Ints
    kinds: NDArray[np.int8]
    arities: Ints
    occupied: Floats

    @classmethod
    def of(cls, structure: Structure, kinds: NDArray[np.int8]) -> "Blocks":
        keys = _shape_keys(structure, kinds)
        order = keys.argsort(kind="stable")
        keys = keys[order]
        changes = (keys[1:] != keys[:-1]).nonzero()[0] + 1
        pieces: list[Ints] = []
        for start, stop in pairwise([0, *changes.tolist(), len(keys)]):
            pieces += order[start:stop], _VACANCIES[: (start - stop) % WIDTH]
        factors = np.concatenate(pieces).reshape(-1, WIDTH)
        occupied, firsts = (factors != VACANT).sum(axis=1, dtype=float), factors[:, 0]
        return cls(factors, kinds[firsts], structure.arities[firsts], occupied)

    def edges(self, edge_start: Ints) -> Ints:
        """One row for each axis of each block."""
        edges = np.empty((self.arities.sum(), WIDTH), np.int64)
        _list_edges(self.factors, self.arities, edge_start, edges)
        return edges

    def table_sizes(self, flat: FlatGraph) -> Ints:
        return np.where(self.kinds == TABLE, flat.table_sizes[self.factors[:, 0]], 0)

    def are_apart(self, sizes: Ints) -> Bools:
        """The blocks whose tables are too large to interleave, or to leave lanes vacant."""
        is_wasteful = sizes * (WIDTH - self.occupied) > _MOST_VACANT
        return np.asarray((self.arities > 1) & (is_wasteful | (sizes > _LARGEST_INTERLEAVED)))

    def tables(self, flat: FlatGraph) -> tuple[Floats, float]:
        """Each fₐ^β over its largest entry, and Σ ln of those.

        A block has a row of lanes to an entry or, if its tables `are_apart`, one after another.
        """
        in_logs = flat.beta != 1
        entries = flat.log_weights if in_logs else flat.weights
        one, sizes = 0.0 if in_logs else 1.0, self.table_sizes(flat)
        apart = self.are_apart(sizes)
        rooms = np.where(apart, -(-sizes * self.occupied // WIDTH), sizes)
        tables = aligned(WIDTH * int(rooms.sum()))
        tops = np.full(len(flat.kinds), one)
        _interleave(self.factors, sizes, apart, flat.table_start, entries, in_logs, tops, tables)
        if in_logs:
            return np.exp(tables, out=tables), float(tops.sum())
        with np.errstate(divide="ignore"):
            return tables, float(np.log(tops, out=tops).sum())


def aligned(size: int) -> Floats:
    """An empty array in which no row of lanes straddles two cache lines."""
    space = np.empty(size + WIDTH)
    start = -addressof(c_char.from_buffer(space.data)) // space.itemsize % WIDTH
    return space[start : start + size]


def _shape_keys(structure: Structure, kinds: NDArray[np.int8]) -> Ints:
    """Equal for factors of equal kind and shape, and rising with arity."""
    keys, cardinalities = 3 * structure.arities + kinds, structure.cardinalities
    if cardinalities.min() == cardinalities.max():
        return keys
    radix, axes = int(cardinalities.max()) + 1, np.where(kinds == TABLE, structure.arities, 0)
    for axis in range(axes.max()):
        if keys.max() >= 2**62 // radix:
            keys = np.unique(keys, return_inverse=True)[1]
        having = np.flatnonzero(axes > axis)
        keys *= radix
        keys[having] += cardinalities[structure.edge_variable[structure.edge_start[having] + axis]]
    return keys


@bare_kernel
def _list_edges(factors: Ints, arities: Ints, edge_start: Ints, edges: Ints) -> None:
    row = 0
    for block in range(len(arities)):
        for axis in range(arities[block]):
            for lane in range(WIDTH):
                factor = factors[block, lane]
                edges[row, lane] = VACANT if factor == VACANT else edge_start[factor] + axis
            row += 1


@bare_kernel
def _interleave(
    factors: Ints,
    sizes: Ints,
    apart: Bools,
    table_start: Ints,
    entries: Floats,
    in_logs: bool,
    tops: Floats,
    tables: Floats,
) -> None:
    start, one = 0, 0.0 if in_logs else 1.0
    for block in range(len(factors)):
        size, end = sizes[block], start + WIDTH * sizes[block]
        for lane in range(WIDTH):
            factor = factors[block, lane]
            first, step = (start + lane * size, 1) if apart[block] else (start + lane, WIDTH)
            if factor == VACANT and apart[block]:
                end = -(-first // WIDTH) * WIDTH
                for place in range(first, end):
                    tables[place] = one
                break
            if factor == VACANT:
                for entry in range(size):
                    tables[first + step * entry] = one
                continue
            table = entries[table_start[factor] : table_start[factor + 1]]
            if len(table):
                top = table[0]
                for value in table:
                    top = max(top, value)
                tops[factor] = top
                is_zero = top == (-np.inf if in_logs else 0.0)
                for entry in range(size):
                    scaled = table[entry] - top if in_logs else table[entry] / top
                    tables[first + step * entry] = top if is_zero else scaled
        start = end
