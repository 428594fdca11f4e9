"""The kernels of large steps. They work on tiles: parts of the tables that stay in the cache.

Axes are rows as `step_axes` gives them: three strides, then the length. An axis that a tile takes
is shortened in place, so that what is left of the axes counts the tiles.
"""

import math

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.compiled import bare_kernel, inlined, kernel, part
from bethelab.exact.elimination.terms import Offsets, add_terms, fill_offsets, largest_terms
from bethelab.exact.elimination.tree import LENGTH, RESULT_STRIDE, VARIABLE

PRODUCTS, LARGEST, EXPONENTIALS = range(3)

_Whole = int | np.int64
"""Constants are passed as np.int64, or numba would compile a kernel once for each value."""

_ANY_AXIS = -1
_SHORT_SIDE, _INNER_RUN, _RUN = 128, 64, 1024
_KEY = VARIABLE
"""Tiles have no use for this column, and keep in it what the axes are sorted by."""


@bare_kernel
def extremes(values: Floats, zero: float, low: float, high: float) -> tuple[float, float]:
    """Widen `low` and `high` to hold all values above `zero`."""
    for value in values:
        if zero < value < low:
            low = value
        if value > high:
            high = value
    return low, high


@bare_kernel
def result_size(axes: Ints) -> tuple[int, float]:
    """The entries of a step's result, and ln of the number of terms that each adds up."""
    entries, terms = 1, 1.0
    for axis in range(len(axes)):
        if axes[axis, RESULT_STRIDE]:
            entries *= axes[axis, LENGTH]
        else:
            terms *= axes[axis, LENGTH]
    return entries, math.log(terms)


@bare_kernel
def _take(axes: Ints, missing_from: _Whole, limit: _Whole, taken: Ints) -> int:
    """Move the first axes that one table lacks to `taken`, as far as they fit within `limit`."""
    count = 1
    for axis in range(len(axes)):
        wanted = missing_from == _ANY_AXIS or not axes[axis, missing_from]
        piece = min(axes[axis, LENGTH], limit // count) if wanted else 1
        while axes[axis, LENGTH] % piece:
            piece -= 1
        for table in range(3):
            taken[axis, table] = axes[axis, table]
            axes[axis, table] *= piece
        taken[axis, LENGTH] = piece
        axes[axis, LENGTH] //= piece
        count *= int(piece)
    return count


@kernel
def _take_tile(axes: Ints, limit: _Whole) -> Offsets:
    """The offsets of the first axes, as far as they fit within `limit`."""
    taken = np.empty(axes.shape, np.int64)
    offsets = np.empty((3, _take(axes, np.int64(_ANY_AXIS), limit, taken)), np.uint64)
    fill_offsets(taken, offsets)
    return offsets


@bare_kernel
def _sort(axes: Ints) -> None:
    for last in range(1, len(axes)):
        for row in range(last, 0, -1):
            if axes[row - 1, _KEY] <= axes[row, _KEY]:
                break
            for column in range(axes.shape[1]):
                axes[row - 1, column], axes[row, column] = axes[row, column], axes[row - 1, column]


@kernel
def take_run(axes: Ints, table: int) -> tuple[Offsets, int]:
    """The offsets of a tile that runs along this table's shortest strides, and the tiles' count."""
    for axis in range(len(axes)):
        axes[axis, _KEY] = axes[axis, table]
    _sort(axes)
    offsets, count = _take_tile(axes, np.int64(_RUN)), 1
    for axis in range(len(axes)):
        count *= axes[axis, LENGTH]
    return offsets, count


@bare_kernel
def take_matrices(axes: Ints, sides: Ints, tile: int) -> tuple[int, int, int, bool]:
    """Take the sides of matrices with Aᵀ B = C: `sides[t]` is the one that table t lacks.

    Axes with short strides in a large table come first, so that tiles use whole cache lines. The
    longest side is taken last, and gets what the others leave of a `tile`. Returns the number of
    tiles, the entries of the largest matrix, a product's terms, and whether tiles add up in C.
    """
    longest, most = 0, 0
    for axis in range(len(axes)):
        axes[axis, _KEY] = 2**62
    for table in range(3):
        size = 1
        for axis in range(len(axes)):
            size *= 1 if axes[axis, table] else axes[axis, LENGTH]
        if size > most:
            longest, most = table, size
        for axis in range(len(axes)):
            if axes[axis, table]:  # The more a table lacks, the smaller it is.
                axes[axis, _KEY] = min(axes[axis, _KEY], axes[axis, table] * size)
    _sort(axes)
    widest, terms = 1, 1
    for turn in range(1, 4):
        table = (longest + turn) % 3
        limit = min(_SHORT_SIDE, tile // _INNER_RUN) if turn < 3 else tile // widest
        side = _take(axes, table, limit, sides[table])
        entries, widest, terms = widest * side, max(widest, side), terms * side
    count, adding = 1, False
    for axis in range(len(axes)):
        count *= axes[axis, LENGTH]
        adding |= axes[axis, LENGTH] > 1 and not axes[axis, 2]
        axes[axis, _KEY] = axes[axis, 0]
    _sort(axes)
    return count, entries, terms, adding


@kernel
def _matrix(slow: Ints, fast: Ints, table: _Whole) -> tuple[Floats, Offsets, Offsets]:
    """An empty matrix, and the places of its entries in the table (row 0) and in itself (row 1).

    They are sums of an inner and an outer offset, and run in the table's order: strides that are
    powers of two would otherwise crowd each other out of the cache.
    """
    axes, used, entries, columns = np.empty((2 * len(slow), 5), np.int64), 0, 1, 1
    for side in (fast, slow):
        columns = entries
        for axis in range(len(side)):
            if side[axis, LENGTH] > 1:
                axes[used, 0] = axes[used, _KEY] = side[axis, table]
                axes[used, 1], axes[used, 2], axes[used, LENGTH] = entries, 0, side[axis, LENGTH]
                used, entries = used + 1, entries * side[axis, LENGTH]
    _sort(axes[:used])
    inner = _take_tile(axes[:used], np.int64(_INNER_RUN))
    return np.empty((entries // columns, columns)), inner, _take_tile(axes[:used], entries)


@inlined
def _corner(axes: Ints, tile: int) -> tuple[int, int, int]:
    """Where a tile starts in each of the three tables."""
    one = other = result = 0
    for axis in range(len(axes)):
        state = tile % axes[axis, LENGTH]
        tile //= axes[axis, LENGTH]
        one += state * axes[axis, 0]
        other += state * axes[axis, 1]
        result += state * axes[axis, 2]
    return one, other, result


@bare_kernel
def _gather(table: Floats, packed: Floats, inner: Offsets, outer: Offsets) -> None:
    in_table, in_packed = inner[0], inner[1]
    for run in range(outer.shape[1]):
        source, target = table[outer[0, run] :], packed[outer[1, run] :]
        for entry in range(len(in_table)):
            target[in_packed[entry]] = source[in_table[entry]]


@bare_kernel
def _scatter(table: Floats, packed: Floats, inner: Offsets, outer: Offsets, adding: bool) -> None:
    in_table, in_packed = inner[0], inner[1]
    for run in range(outer.shape[1]):
        target, source = table[outer[0, run] :], packed[outer[1, run] :]
        for entry in range(len(in_table)):
            before = target[in_table[entry]] if adding else 0.0
            target[in_table[entry]] = before + source[in_packed[entry]]


@part
def _has_weight(matrix: Floats, row: int) -> bool:
    column = 0
    while column < matrix.shape[1] and matrix[row, column] == 0:
        column += 1
    return bool(column < matrix.shape[1])


@bare_kernel
def _without_zero_rows(one: Floats, other: Floats, kept_one: Floats, kept_other: Floats) -> int:
    """Hard constraints leave rows that add nothing to Aᵀ B. If so, copy and count the others."""
    row = count = 0
    while row < len(one) and _has_weight(other, row) and _has_weight(one, row):
        row += 1
    if row == len(one):
        return row
    for row in range(len(one)):
        if _has_weight(other, row) and _has_weight(one, row):
            for column in range(one.shape[1]):
                kept_one[count, column] = one[row, column]
            for column in range(other.shape[1]):
                kept_other[count, column] = other[row, column]
            count += 1
    return count


@kernel
def multiply_tiles(
    one: Floats,
    other: Floats,
    result: Floats,
    sides: Ints,
    axes: Ints,
    start: int,
    stop: int,
    adding: bool,
) -> None:
    """Copy tiles into small matrices for BLAS, so that no table is ever transposed as a whole."""
    first, inner_one, outer_one = _matrix(sides[2], sides[1], np.int64(0))
    second, inner_other, outer_other = _matrix(sides[2], sides[0], np.int64(1))
    product, inner, outer = _matrix(sides[1], sides[0], np.int64(2))
    spare_first, spare_second = np.empty(first.shape), np.empty(second.shape)
    held_one = held_other = -1
    for tile in range(start, stop):
        corner_one, corner_other, corner = _corner(axes, tile)
        if corner_one != held_one:
            _gather(one[corner_one:], first.ravel(), inner_one, outer_one)
        if corner_other != held_other:
            _gather(other[corner_other:], second.ravel(), inner_other, outer_other)
        held_one, held_other = corner_one, corner_other
        rows = _without_zero_rows(first, second, spare_first, spare_second)
        if rows == len(first):
            np.dot(first.T, second, product)
        elif rows:
            np.dot(spare_first[:rows].T, spare_second[:rows], product)
        elif adding:
            continue
        else:
            product.fill(0.0)
        _scatter(result[corner:], product.ravel(), inner, outer, adding)


@bare_kernel
def loop_over_tiles(
    action: int, tables: tuple[Floats, ...], offsets: Offsets, axes: Ints, start: int, stop: int
) -> None:
    at = in_one, in_other, in_result = offsets[0], offsets[1], offsets[2]
    for tile in range(start, stop):
        corner_one, corner_other, corner = _corner(axes, tile)
        one, other, result = tables[0][corner_one:], tables[1][corner_other:], tables[2][corner:]
        if action == PRODUCTS:
            for term in range(len(in_one)):
                result[in_result[term]] += one[in_one[term]] * other[in_other[term]]
        elif action == LARGEST:
            largest_terms(one, other, result, at, len(in_one))
        else:
            add_terms(one, other, result, tables[3][corner:], at, len(in_one))
