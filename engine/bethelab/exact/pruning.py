"""Conditioning: the model that is left once the impossible states are gone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints, starts_of
from bethelab.compiled import bare_kernel
from bethelab.model import UNOBSERVED, FlatGraph, Kind, Structure
from bethelab.progress import Progress, silent

_TABLE, _PARITY = int(Kind.TABLE), int(Kind.PARITY)
_SLICE, _CONTRADICTION = 10_000_000, -1


@dataclass(frozen=True, eq=False)
class Pruned:
    """A model with the same Z as `original`, whose variables all have two states or more.

    Nothing in it is observed. Its tables, constants among them, lie end to end in `logs` as β ln f.
    `possible` marks the states of the original that remain, `free` its variables.
    """

    structure: Structure
    kinds: NDArray[np.int8]
    edge_negated: Bools
    logs: Floats
    original: Structure
    possible: Bools
    free: Bools

    @property
    def is_binary(self) -> bool:
        return bool((self.structure.cardinalities == 2).all())

    def binary_tables(self) -> Iterator[tuple[Ints, Ints, Floats]]:
        """A binary model's tables, one arity at a time: their indices, scopes and logarithms."""
        structure, tables = self.structure, np.flatnonzero(self.kinds == Kind.TABLE)
        arities = structure.arities[tables]
        starts = starts_of(2**arities)[:-1]
        for arity in np.flatnonzero(np.bincount(arities)):
            factors = tables[arities == arity]
            scopes = structure.edge_variable[structure.edge_start[factors, None] + np.arange(arity)]
            yield factors, scopes, self.logs[starts[arities == arity, None] + np.arange(2**arity)]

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


def prune(flat: FlatGraph, progress: Progress = silent) -> Pruned | None:
    """Drop the states that observations and zeros rule out. None if that proves Z = 0.

    A state goes when some factor is zero wherever it occurs: unit propagation, for any table.
    """
    structure = flat.structure
    counts = structure.cardinalities.copy()
    possible = np.ones(structure.state_start[-1], bool)
    kinds, negated, logs = flat.kinds, flat.edge_negated, flat.log_weights
    observed = flat.observed != UNOBSERVED
    if observed.any() or kinds.any() or not flat.weights.all():
        possible = np.repeat(~observed, counts)
        possible[(structure.state_start[:-1] + flat.observed)[observed]] = True
        counts[observed] = 1
        kept = np.ones(len(logs), bool)
        progress(0.0)
        factors = (structure.edge_start, structure.edge_variable, structure.edge_factor)
        progress(0.0)
        variables = (structure.variable_edge_start, structure.variable_edges, structure.state_start)
        progress(0.0)
        contents, count = (kinds, negated, flat.table_start, flat.weights), structure.factor_count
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
        logs = logs[kept]
    free = counts > 1
    if free.all() and possible.all():
        return Pruned(structure, kinds, negated, logs, structure, possible, free)

    arities, negated = np.zeros(len(kinds), np.int64), negated.copy()
    stays = free[structure.edge_variable]
    edges = (structure.edge_start, structure.edge_variable, structure.state_start)
    _take_up_fixed(edges, kinds, possible, negated, stays, arities)
    progress(0.0)
    needed, kept_edges = (kinds == _TABLE) | (arities > 0), np.flatnonzero(stays)
    numbers = (np.cumsum(free) - 1)[structure.edge_variable[kept_edges]]
    left = Structure(counts[free], arities[needed], numbers)
    return Pruned(left, kinds[needed], negated[kept_edges], logs, structure, possible, free)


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
    contents: tuple[NDArray[np.int8], Bools, Ints, Floats],
    possible: Bools,
    counts: Ints,
    kept: Bools,
    lists: tuple[Ints, Bools, Ints],
    head: int,
    waiting: int,
) -> tuple[int, int]:
    """Narrow `possible`, its `counts` and the `kept` table entries, for a slice of work.

    Returns where the queue starts and its length. A parity check or clause joins it only when it
    has one literal left `unfixed`, so a wide one is not read again for each of them.
    """
    queue, queued, unfixed = lists
    edge_start, edge_variable, edge_factor = factors
    variable_edge_start, variable_edges, state_start = variables
    kinds, negated, table_start, weights = contents
    tail, work = (head + waiting) % len(queue), 0
    while waiting and work < _SLICE:
        factor = queue[head]
        head, waiting = head + 1 if head + 1 < len(queue) else 0, waiting - 1
        queued[factor] = False
        edges = range(edge_start[factor], edge_start[factor + 1])
        start, stop = table_start[factor], table_start[factor + 1]
        work += (stop - start + 4) * len(edges)
        if stop - start == 1 and weights[start] == 0:
            return head, _CONTRADICTION
        stride, undecided, true, holds = stop - start, 0, 0, False
        for edge in edges:
            variable = edge_variable[edge]
            first, states = state_start[variable], state_start[variable + 1] - state_start[variable]
            if kinds[factor] != _TABLE:
                undecided += counts[variable] > 1
                true += (counts[variable] == 1) & (possible[first] == negated[edge])
                continue
            stride //= states
            for state in range(states):
                if not possible[first + state]:
                    for run in range(start + state * stride, stop, stride * states):
                        for entry in range(run, run + stride):
                            kept[entry] = False
        if kinds[factor] != _TABLE:
            unfixed[factor] = undecided
            holds = true % 2 == 0 if kinds[factor] == _PARITY else true > 0
            if undecided == 0 and not holds:
                return head, _CONTRADICTION
            if undecided != 1 or (holds and kinds[factor] != _PARITY):
                continue

        stride = stop - start
        for edge in edges:
            variable = edge_variable[edge]
            first, states = state_start[variable], state_start[variable + 1] - state_start[variable]
            stride //= states
            before = counts[variable]
            for state in range(states):
                if kinds[factor] == _TABLE:
                    supported = False
                    run = start + state * stride
                    while possible[first + state] and run < stop and not supported:
                        for entry in range(run, run + stride):
                            if kept[entry] and weights[entry] > 0:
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
