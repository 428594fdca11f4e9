"""Factors of one kind and shape, gathered in blocks of `WIDTH`: one factor to a lane."""

from ctypes import addressof, c_char
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints, starts_of
from bethelab.bp.fast.simd import WIDTH
from bethelab.bp.logs.kinds import TABLE
from bethelab.compiled import bare_kernel
from bethelab.model import FlatGraph, Structure

VACANT = -1
_VACANCIES = np.full(WIDTH, VACANT)
_MOST_VACANT, _LARGEST_INTERLEAVED = 2**13, 2**14  # entries: of a block, and of a table
_FEW_ENTRIES, _MOST_COPIED = 2**14, 2**28  # in the tables of all blocks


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
        tables, log_tops = self._interleaved(flat)
        return tables, float(log_tops.sum())

    def shared_tables(self, flat: FlatGraph) -> tuple[Floats, float, Ints] | None:
        """The same, but once for all blocks with the same tables, and where each block's start.

        None if they would be too many even so.
        """
        store = flat.tables
        if not store.is_shared or store.total <= _FEW_ENTRIES:
            return *self.tables(flat), starts_of(self._rooms(flat))
        owners = np.append(store.owners, VACANT)
        lanes = owners[self.factors].view(np.dtype((np.void, owners.itemsize * WIDTH))).ravel()
        _, firsts, which = np.unique(lanes, return_index=True, return_inverse=True)
        distinct = Blocks(*(column[firsts] for column in vars(self).values()))
        starts = starts_of(distinct._rooms(flat))
        if starts[-1] > 2 * len(store.entries) + _MOST_COPIED:
            return None
        tables, log_tops = distinct._interleaved(flat)
        factors = distinct.factors[distinct.factors != VACANT]
        log_tops[owners[factors]] = log_tops[factors]
        return tables, float(log_tops[owners[:-1]].sum()), starts[which]

    def _rooms(self, flat: FlatGraph) -> Ints:
        sizes = self.table_sizes(flat)
        rows = np.where(self.are_apart(sizes), -(-sizes * self.occupied // WIDTH), sizes)
        return WIDTH * rows.astype(np.int64)

    def _interleaved(self, flat: FlatGraph) -> tuple[Floats, Floats]:
        """The scaled tables, and ln of the largest entry of each factor that is in a block."""
        in_logs, store, sizes = flat.beta != 1, flat.tables, self.table_sizes(flat)
        source = store.first, store.sizes, flat.log_entries if in_logs else store.entries
        tables = aligned(int(self._rooms(flat).sum()))
        tops = np.full(len(flat.kinds), 0.0 if in_logs else 1.0)
        _interleave(self.factors, sizes, self.are_apart(sizes), source, in_logs, tops, tables)
        if in_logs:
            return np.exp(tables, out=tables), tops
        with np.errstate(divide="ignore"):
            return tables, np.log(tops, out=tops)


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
    source: tuple[Ints, Ints, Floats],
    in_logs: bool,
    tops: Floats,
    tables: Floats,
) -> None:
    table_first, table_sizes, entries = source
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
            table = entries[table_first[factor] : table_first[factor] + table_sizes[factor]]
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
