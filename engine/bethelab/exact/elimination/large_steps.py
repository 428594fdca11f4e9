"""Large steps: one at a time, as matrix products of scaled weights while their range allows."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.exact.elimination import tiles
from bethelab.progress import Meter

_RANGE = 700.0
"""A double holds e^±700 with all its digits."""

_WORTH_REUSING = 2**14
_FEWEST_MATRIX_TERMS = 256
_PIECE = 2**20
_TILE, _TILE_ON_THE_WAY_BACK, _TILE_WITH_ZEROS = 2**13, 2**12, 2**14
"""Entries of a matrix for BLAS. The way back gathers from further apart, and needs more of the
cache. Rows of zeros are left out, which makes room for more."""

_SWAPPED = np.array([1, 0, 2, 3, 4])


@dataclass(eq=False)
class Table:
    """The weights e^shift × `values`, or e^(shift + `values`) if `reach` is None.

    Every scaled value is a true zero or lies within e^±reach. So a product cannot underflow
    unseen: where two reaches add up to more than a double holds, the step is done in logarithms.
    """

    values: Floats
    shift: float = 0.0
    reach: float | None = None
    is_centred: bool = False


class LargeSteps:
    """Released tables are reused, since fresh pages cost as much as a product.

    Together with the tables in use, they are kept to `most_entries`. If there is room for that
    twice over, tables are cut from one block, which the system can fill with large pages.
    """

    def __init__(
        self, most_entries: float, meter: Meter, *, is_roomy: bool, has_zeros: bool
    ) -> None:
        self._tiles = (_TILE_WITH_ZEROS,) * 2 if has_zeros else (_TILE, _TILE_ON_THE_WAY_BACK)
        self._meter = meter
        self._room = most_entries
        self._block = np.empty(int(most_entries) if is_roomy else 0)
        self._spare: list[Floats] = []

    def release(self, table: Table) -> None:
        if len(table.values) >= _WORTH_REUSING:
            self._spare.append(table.values)

    def _new(self, entries: int) -> Floats:
        if entries >= _WORTH_REUSING:
            for index in reversed(range(len(self._spare))):
                if len(self._spare[index]) == entries:
                    return self._spare.pop(index)
            if entries <= len(self._block):
                table, self._block = self._block[:entries], self._block[entries:]
                return table
            self._room -= entries
            while self._room < 0 and self._spare:
                self._room += len(self._spare.pop(0))
        return np.empty(entries)

    def product(
        self,
        one: Table,
        other: Table,
        axes: Ints,
        work: float,
        *,
        maximise: bool = False,
        back: bool = False,
    ) -> Table:
        """Σ or max of one × other. The first three columns of `axes` are the tables' strides."""
        entries, growth = tiles.result_size(axes)
        values = self._new(entries)
        reach = None if maximise else self._scale(one, other, _RANGE - growth)
        if reach is not None:
            self._scaled_product(one.values, other.values, values, axes, work, self._tiles[back])
            return Table(values, one.shift + other.shift, reach + growth)

        self.take_logarithms(one)
        self.take_logarithms(other)
        self._fill(values, -np.inf)
        self._loop(tiles.LARGEST, (one.values, other.values, values, values), axes, work / 2)
        if growth and not maximise:
            sums = self._new(entries)
            self._fill(sums, 0.0)
            self._loop(tiles.EXPONENTIALS, (one.values, other.values, values, sums), axes, work / 2)
            for part, total in zip(self._pieces(values), self._pieces(sums), strict=True):
                part += np.log(np.maximum(total, 1.0))
            self.release(Table(sums))
        result = Table(values, one.shift + other.shift)
        shift = round(self._extremes(result)[1])
        for part in self._pieces(values):
            part -= shift
        result.shift += shift
        return result

    def take_logarithms(self, table: Table) -> None:
        if table.reach is not None:
            with np.errstate(divide="ignore"):
                for part in self._pieces(table.values):
                    np.log(part, out=part)
            table.reach = None

    def _scale(self, one: Table, other: Table, room: float) -> float | None:
        """Make both tables scaled weights; return their joint reach, if it is within `room`."""
        for table in (one, other):
            if table.reach is None:
                self._centre(table)
        while one.reach is not None and other.reach is not None:
            if one.reach + other.reach <= room:
                return one.reach + other.reach
            if one.is_centred and other.is_centred:
                break
            one_first = other.is_centred or (not one.is_centred and one.reach > other.reach)
            self._centre(one if one_first else other)
        return None

    def _centre(self, table: Table) -> None:
        """Measure a table's range and put 1 in its middle. Logarithms stay if it is too wide."""
        low, high = self._extremes(table)
        middle = round((low + high) / 2)
        reach = max(high - middle, middle - low)
        if table.reach is None and reach > _RANGE:
            return
        for part in self._pieces(table.values):
            if table.reach is None:
                np.exp(np.subtract(part, middle, out=part), out=part)
            elif middle:
                part *= math.exp(-middle)
        table.shift += middle
        table.reach, table.is_centred = reach, True

    def _extremes(self, table: Table) -> tuple[float, float]:
        """The logarithms of the least and the greatest value that is not zero."""
        zero = -math.inf if table.reach is None else 0.0
        low, high = math.inf, zero
        for part in self._pieces(table.values):
            if len(part) >= _WORTH_REUSING and (least := float(part.min())) > zero:
                low, high = min(low, least), max(high, float(part.max()))
            else:
                low, high = tiles.extremes(part, zero, low, high)
        if high == zero:
            return 0.0, 0.0
        return (low, high) if table.reach is None else (math.log(low), math.log(high))

    def _pieces(self, values: Floats) -> Iterable[Floats]:
        return (values,) if len(values) <= _PIECE else self._with_pauses(values)

    def _with_pauses(self, values: Floats) -> Iterator[Floats]:
        for start in range(0, len(values), _PIECE):
            yield values[start : start + _PIECE]
            self._meter.advance()

    def _fill(self, values: Floats, value: float) -> None:
        for part in self._pieces(values):
            part.fill(value)

    def _scaled_product(
        self, one: Floats, other: Floats, result: Floats, axes: Ints, work: float, tile: int
    ) -> None:
        if len(one) < len(other):
            one, other, axes = other, one, axes.take(_SWAPPED, axis=1)
        outer, sides = axes.copy(), np.empty((3, *axes.shape), np.int64)
        count, entries, terms, adding = tiles.take_matrices(outer, sides, tile)
        if adding or terms <= _FEWEST_MATRIX_TERMS:
            self._fill(result, 0.0)
        if terms <= _FEWEST_MATRIX_TERMS:
            self._loop(tiles.PRODUCTS, (one, other, result, result), axes, work)
            return
        for start, stop in self._batches(count, entries, work):
            tiles.multiply_tiles(one, other, result, sides, outer, start, stop, adding)

    def _loop(self, action: int, tables: tuple[Floats, ...], axes: Ints, work: float) -> None:
        sizes, outer = [len(table) for table in tables[:3]], axes.copy()
        offsets, count = tiles.take_run(outer, sizes.index(max(sizes)))
        for start, stop in self._batches(count, offsets.shape[1], work):
            tiles.loop_over_tiles(action, tables, offsets, outer, start, stop)

    def _batches(self, count: int, tile: int, work: float) -> Iterator[tuple[int, int]]:
        batch = _PIECE // (tile + 32)
        for start in range(0, count, batch):
            stop = min(count, start + batch)
            yield start, stop
            self._meter.advance(work * (stop - start) / count)
