"""The tables of a model as they are stored: one that many factors share is stored once."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bethelab.arrays import Floats, Ints, read_only, starts_of, unpickle_read_only
from bethelab.caching import cached_property
from bethelab.errors import TooLargeError
from bethelab.model import limits

_COPIED_AT_ONCE = 2**17  # entries


@dataclass(frozen=True, eq=False)
class TableStore:
    """A table for each factor: the `sizes[a]` numbers in `entries` from `first[a]` on.

    A table belongs to the first factor that has it, its owner, and `entries` holds the owners'
    tables end to end. The owner of factor a's table is a − `back[a]`.

    >>> store = TableStore(np.array([2, 1, 2]), np.array([0, 0, 2]), np.array([3.0, 4.0, 5.0]))
    >>> store.first.tolist(), store.spelled_out(store.entries).tolist()
    ([0, 2, 0], [3.0, 4.0, 5.0, 3.0, 4.0])
    """

    sizes: Ints
    back: Ints
    entries: Floats
    __setstate__ = unpickle_read_only

    @classmethod
    def unshared(cls, sizes: Ints, entries: Floats) -> "TableStore":
        """From a table for each factor, end to end."""
        return cls(read_only(sizes), read_only(np.zeros_like(sizes)), read_only(entries))

    @property
    def owners(self) -> Ints:
        return np.arange(len(self.back)) - self.back

    def numbers(self) -> Ints:
        """For each factor, the number of its table among those stored; −1 if it has none."""
        has_table = self.sizes > 0
        return np.where(has_table, np.cumsum(has_table & (self.back == 0))[self.owners] - 1, -1)

    @cached_property
    def first(self) -> Ints:
        if not self.is_shared:
            return self._start[:-1]
        return read_only(starts_of(np.where(self.back, 0, self.sizes))[self.owners])

    @cached_property
    def _start(self) -> Ints:
        return read_only(starts_of(self.sizes))

    @property
    def total(self) -> int:
        """The entries that there would be if no table were shared."""
        return int(self._start[-1])

    @property
    def is_shared(self) -> bool:
        return self.total > len(self.entries)

    @property
    def can_be_spelled_out(self) -> bool:
        return self.total <= max(limits.ALL_TABLE_ENTRIES, len(self.entries))

    def table(self, factor: int) -> Floats:
        return self.entries[self.first[factor] :][: self.sizes[factor]]

    def distinct(self, factors: Ints) -> tuple[Ints, Ints]:
        """The owners of these factors' tables, and for each factor its owner's place among them."""
        if not self.is_shared:
            return factors, np.arange(len(factors))
        owners, which = np.unique(factors - self.back[factors], return_inverse=True)
        return owners, which

    def end_to_end(self, factors: Ints) -> Floats:
        """The tables of these factors."""
        return _gathered(self.entries, self.first[factors], self.sizes[factors])

    def spelled_start(self) -> Ints:
        """The layout of `spelled_out`. Like that, it raises `TooLargeError` past the limit."""
        if not self.can_be_spelled_out:
            raise too_many_to_spell_out(self.total)
        return self._start

    def spelled_out(self, values: Floats) -> Floats:
        """From values that lie like `entries`, a table of them for each factor, end to end."""
        return read_only(_gathered(values, self.first, self.sizes)) if self.is_shared else values


def _gathered(values: Floats, first: Ints, sizes: Ints) -> Floats:
    starts = starts_of(sizes)
    if starts[-1] > max(limits.ALL_TABLE_ENTRIES, len(values)):
        raise too_many_to_spell_out(starts[-1])
    gathered, shifts = np.empty(starts[-1]), first - starts[:-1]
    cuts = starts.searchsorted(np.arange(0, starts[-1], _COPIED_AT_ONCE)).tolist()
    for low, high in pairwise([*cuts, len(shifts)]):
        places = shifts[low:high].repeat(sizes[low:high])
        places += np.arange(starts[low], starts[high])
        gathered[starts[low] : starts[high]] = values[places]
    return gathered


def back_of(labels: Ints) -> Ints:
    """`TableStore.back`, if the factors with equal labels share a table. No label is negative.

    >>> back_of(np.array([5, 1, 5, 5, 1])).tolist()
    [0, 0, 2, 3, 3]
    """
    factors, firsts = np.arange(len(labels)), np.full(labels.max(initial=0) + 1, len(labels))
    np.minimum.at(firsts, labels, factors)
    return np.asarray(factors - firsts[labels])


def too_many_to_spell_out(entries: float) -> TooLargeError:
    return TooLargeError(
        f"this needs a copy of the shared tables for each factor, and {entries:,.0f} table entries"
        f" pass the limit of {limits.ALL_TABLE_ENTRIES:,}"
    )
