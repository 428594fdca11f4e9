"""Conditioning: the model that is left once the impossible states are gone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints, read_only, starts_of
from bethelab.compiled import bare_kernel, part
from bethelab.model import UNOBSERVED, FlatGraph, Kind, Structure, TableStore, limits
from bethelab.model.store import back_of, too_many_to_spell_out
from bethelab.progress import Progress, silent

_TABLE, _PARITY = int(Kind.TABLE), int(Kind.PARITY)
_SLICE, _CONTRADICTION = 10_000_000, -1


@dataclass(frozen=True, eq=False)
class _Conditioned:
    """A model with the same Z as `original`, whose variables all have two states or more.

    Nothing in it is observed. `possible` marks the states of the original that remain, `free` its
    variables.
    """

    structure: Structure
    kinds: NDArray[np.int8]
    edge_negated: Bools
    original: Structure
    possible: Bools
    free: Bools

    @property
    def is_binary(self) -> bool:
        return bool((self.structure.cardinalities == 2).all())

    def original_marginals(self, marginals: Floats) -> Floats:
        full = self.possible.astype(np.float64)
        full[self.possible & np.repeat(self.free, self.original.cardinalities)] = marginals
        return full

    def original_states(self, states: Ints) -> Ints:
        """Of one configuration, or of a row for each of many."""
        first = self.original.state_start[:-1]
        remaining = np.flatnonzero(self.possible)
        choice = np.zeros((*states.shape[:-1], len(first)), np.int64)
        choice[..., self.free] = states
        return np.asarray(remaining[np.searchsorted(remaining, first) + choice] - first)


@dataclass(frozen=True, eq=False)
class Pruned(_Conditioned):
    """With its tables, constants among them, end to end in `logs` as β ln f."""

    logs: Floats

    def binary_tables(self) -> Iterator[tuple[Ints, Ints, Floats]]:
        """A binary model's tables, one arity at a time: their indices, scopes and logarithms."""
        structure, tables = self.structure, np.flatnonzero(self.kinds == Kind.TABLE)
        arities = structure.arities[tables]
        starts = starts_of(2**arities)[:-1]
        for arity in np.flatnonzero(np.bincount(arities)):
            factors = tables[arities == arity]
            scopes = structure.edge_variable[structure.edge_start[factors, None] + np.arange(arity)]
            yield factors, scopes, self.logs[starts[arities == arity, None] + np.arange(2**arity)]


@dataclass(frozen=True, eq=False)
class SharedPruned(_Conditioned):
    """With its tables stored as β ln f. Those that have lost no state are still shared."""

    log_tables: TableStore

    def spelled_out(self) -> Pruned:
        parts = {name: value for name, value in vars(self).items() if name != "log_tables"}
        return Pruned(**parts, logs=self.log_tables.spelled_out(self.log_tables.entries))


def prune(flat: FlatGraph, progress: Progress = silent) -> Pruned | None:
    """Drop the states that observations and zeros rule out. None if that proves Z = 0.

    A state goes when some factor is zero wherever it occurs: unit propagation, for any table.
    Raises `TooLargeError` if the model's shared tables are too many to spell out.
    """
    if not flat.tables.can_be_spelled_out:
        raise too_many_to_spell_out(flat.tables.total)
    model = prune_shared(flat, progress)
    return None if model is None else model.spelled_out()


def prune_shared(flat: FlatGraph, progress: Progress = silent) -> SharedPruned | None:
    """The same, for a method that reads shared tables."""
    structure, tables = flat.structure, flat.tables
    counts = structure.cardinalities.copy()
    possible = np.ones(structure.state_start[-1], bool)
    kinds, negated = flat.kinds, flat.edge_negated
    observed = flat.observed != UNOBSERVED
    if observed.any() or kinds.any() or not tables.entries.all():
        possible = np.repeat(~observed, counts)
        possible[(structure.state_start[:-1] + flat.observed)[observed]] = True
        counts[observed] = 1
        kept = np.empty(tables.sizes.max(initial=0), bool)
        progress(0.0)
        factors = (structure.edge_start, structure.edge_variable, structure.edge_factor)
        progress(0.0)
        variables = (structure.variable_edge_start, structure.variable_edges, structure.state_start)
        progress(0.0)
        contents = kinds, negated, tables.first, tables.sizes, tables.entries
        count = structure.factor_count
        queue = np.arange(count), np.ones(count, bool), np.zeros(count, np.int64)
        head, waiting = 0, count
        while waiting > 0:
            progress(0.0)
            head, waiting = _propagate(
                factors, variables, contents, possible, counts, kept, queue, head, waiting
            )
        if waiting == _CONTRADICTION:
            return None
        progress(0.0)
    free = counts > 1
    if free.all() and possible.all():
        logs = TableStore(tables.sizes, tables.back, flat.log_entries)
        return SharedPruned(structure, kinds, negated, structure, possible, free, logs)

    arities, negated = np.zeros(len(kinds), np.int64), negated.copy()
    stays = free[structure.edge_variable]
    edges = (structure.edge_start, structure.edge_variable, structure.state_start)
    _take_up_fixed(edges, kinds, possible, negated, stays, arities)
    progress(0.0)
    needed, kept_edges = (kinds == _TABLE) | (arities > 0), np.flatnonzero(stays)
    numbers = (np.cumsum(free) - 1)[structure.edge_variable[kept_edges]]
    left = Structure(counts[free], arities[needed], numbers)
    logs = _cut_tables(flat, possible, counts, np.flatnonzero(needed))
    return SharedPruned(left, kinds[needed], negated[kept_edges], structure, possible, free, logs)


def _cut_tables(flat: FlatGraph, possible: Bools, counts: Ints, factors: Ints) -> TableStore:
    """β ln f of these factors, on the possible states. A table that is cut is shared no more."""
    structure, tables = flat.structure, flat.tables
    edges = structure.edge_start, structure.edge_variable, structure.state_start
    sizes = tables.sizes.copy()
    _count_entries(edges, counts, sizes)
    sizes, back = sizes[factors], np.zeros_like(factors)
    if tables.is_shared:
        is_whole = sizes == tables.sizes[factors]
        back = back_of(np.where(is_whole, tables.owners[factors], len(tables.sizes) + factors))
    owners, total = factors[back == 0], sizes[back == 0].sum()
    if total > max(limits.ALL_TABLE_ENTRIES, len(tables.entries)):
        raise too_many_to_spell_out(total)
    logs, kept = np.empty(total), np.empty(tables.sizes.max(initial=0), bool)
    _copy_kept(edges, (tables.first, tables.sizes, flat.log_entries), owners, possible, kept, logs)
    return TableStore(read_only(sizes), read_only(back), logs)


@bare_kernel
def _count_entries(edges: tuple[Ints, Ints, Ints], counts: Ints, sizes: Ints) -> None:
    edge_start, edge_variable, _ = edges
    for factor in range(len(sizes)):
        if sizes[factor]:
            sizes[factor] = 1
            for edge in range(edge_start[factor], edge_start[factor + 1]):
                sizes[factor] *= counts[edge_variable[edge]]


@bare_kernel
def _copy_kept(
    edges: tuple[Ints, Ints, Ints],
    tables: tuple[Ints, Ints, Floats],
    factors: Ints,
    possible: Bools,
    kept: Bools,
    out: Floats,
) -> None:
    (first, sizes, entries), place = tables, 0
    for factor in factors:
        _mark_kept(edges, factor, sizes[factor], possible, kept)
        for entry in range(sizes[factor]):
            if kept[entry]:
                out[place] = entries[first[factor] + entry]
                place += 1


@part
def _mark_kept(
    edges: tuple[Ints, Ints, Ints], factor: int, size: int, possible: Bools, kept: Bools
) -> None:
    """Mark the entries of a factor's table at which all states are possible."""
    (edge_start, edge_variable, state_start), stride = edges, size
    for entry in range(size):
        kept[entry] = True
    for edge in range(edge_start[factor], edge_start[factor + 1] if size else 0):
        first = state_start[edge_variable[edge]]
        states = state_start[edge_variable[edge] + 1] - first
        stride //= states
        for state in range(states):
            if not possible[first + state]:
                for run in range(state * stride, size, stride * states):
                    for entry in range(run, run + stride):
                        kept[entry] = False


@bare_kernel
def _take_up_fixed(
    edges: tuple[Ints, Ints, Ints],
    kinds: NDArray[np.int8],
    possible: Bools,
    negated: Bools,
    stays: Bools,
    arities: Ints,
) -> None:
    """A fixed literal that is true ends a clause, and negates a literal that stays in a check."""
    edge_start, edge_variable, state_start = edges
    for factor in range(len(kinds)):
        true, own = 0, range(edge_start[factor], edge_start[factor + 1])
        if kinds[factor] != _TABLE:
            for edge in own:
                true += ~stays[edge] & (possible[state_start[edge_variable[edge]]] == negated[edge])
        for edge in own:
            stays[edge] &= kinds[factor] == _PARITY or true == 0
            negated[edge] ^= stays[edge] & (arities[factor] == 0) & (true % 2 == 1)
            arities[factor] += stays[edge]


@bare_kernel
def _propagate(
    factors: tuple[Ints, Ints, Ints],
    variables: tuple[Ints, Ints, Ints],
    contents: tuple[NDArray[np.int8], Bools, Ints, Ints, Floats],
    possible: Bools,
    counts: Ints,
    kept: Bools,
    lists: tuple[Ints, Bools, Ints],
    head: int,
    waiting: int,
) -> tuple[int, int]:
    """Narrow `possible` and its `counts`, for a slice of work. `kept` is room for one table.

    Returns where the queue starts and its length. A parity check or clause joins it only when it
    has one literal left `unfixed`, so a wide one is not read again for each of them.
    """
    queue, queued, unfixed = lists
    edge_start, edge_variable, edge_factor = factors
    variable_edge_start, variable_edges, state_start = variables
    kinds, negated, table_first, table_sizes, weights = contents
    tail, work = (head + waiting) % len(queue), 0
    while waiting and work < _SLICE:
        factor = queue[head]
        head, waiting = head + 1 if head + 1 < len(queue) else 0, waiting - 1
        queued[factor] = False
        edges = range(edge_start[factor], edge_start[factor + 1])
        start, size = table_first[factor], table_sizes[factor]
        work += (size + 4) * len(edges)
        if size == 1 and weights[start] == 0:
            return head, _CONTRADICTION
        _mark_kept((edge_start, edge_variable, state_start), factor, size, possible, kept)
        undecided, true, holds = 0, 0, False
        if kinds[factor] != _TABLE:
            for edge in edges:
                variable = edge_variable[edge]
                undecided += counts[variable] > 1
                true += (counts[variable] == 1) & (possible[state_start[variable]] == negated[edge])
            unfixed[factor] = undecided
            holds = true % 2 == 0 if kinds[factor] == _PARITY else true > 0
            if undecided == 0 and not holds:
                return head, _CONTRADICTION
            if undecided != 1 or (holds and kinds[factor] != _PARITY):
                continue

        stride = size
        for edge in edges:
            variable = edge_variable[edge]
            first, states = state_start[variable], state_start[variable + 1] - state_start[variable]
            stride //= states
            before = counts[variable]
            for state in range(states):
                if kinds[factor] == _TABLE:
                    supported = False
                    run = state * stride
                    while possible[first + state] and run < size and not supported:
                        for entry in range(run, run + stride):
                            if kept[entry] and weights[start + entry] > 0:
                                supported = True
                                break
                        run += stride * states
                else:
                    supported = before == 1 or (state != negated[edge]) != holds
                if possible[first + state] and not supported:
                    possible[first + state] = False
                    counts[variable] -= 1
            if counts[variable] == 0:
                return head, _CONTRADICTION
            if counts[variable] < before:
                for place in range(
                    variable_edge_start[variable], variable_edge_start[variable + 1]
                ):
                    other = edge_factor[variable_edges[place]]
                    unfixed[other] -= 1
                    if not queued[other] and unfixed[other] <= 1:
                        queued[other] = True
                        queue[tail] = other
                        tail, waiting = tail + 1 if tail + 1 < len(queue) else 0, waiting + 1
    return head, waiting
