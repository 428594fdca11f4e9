"""Generalised loops: the sets of edges in which no node has degree 1. They need not be connected.

The search grows a set edge by edge. While some node has degree 1, one of its other edges must
join; once none has, the set is a loop, and any edge may join. An edge that has had its turn is
barred from the later branches, so each loop is met once.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bethelab.analysis.loops.cycles import Adjacency
from bethelab.arrays import Bools, Ints, elements_of, row_of_each, starts_of
from bethelab.bp.two_core import two_core
from bethelab.compiled import kernel
from bethelab.errors import InputError
from bethelab.model import Structure
from bethelab.model.topology import loop_count
from bethelab.progress import Progress, silent

MOST_LOOPS = 20_000
_LARGEST_BUDGET = 500_000
_EDGES_PER_LOOP = 100  # on average: it bounds the memory
_STEPS_PER_LOOP = 1_500
_STEPS_AT_A_TIME = 500_000
_SHORTEST = 4


@dataclass(frozen=True, eq=False)
class GeneralisedLoops:
    """A list of generalised loops. Loop k is `edges[start[k]:start[k + 1]]`, in rising order.

    Unless the list is `complete`, it holds every loop of up to `full_up_to` edges.
    """

    start: Ints
    edges: Ints
    complete: bool
    full_up_to: int

    def __len__(self) -> int:
        return len(self.start) - 1

    def __getitem__(self, loop: int) -> Ints:
        return self.edges[self.start[loop] : self.start[loop + 1]]

    def taken(self, order: Ints) -> "GeneralisedLoops":
        edges = self.edges[elements_of(self.start, order)]
        return GeneralisedLoops(
            starts_of(np.diff(self.start)[order]), edges, self.complete, self.full_up_to
        )


def generalised_loops(
    structure: Structure,
    among: Bools | None = None,
    most: int = MOST_LOOPS,
    progress: Progress = silent,
) -> GeneralisedLoops:
    """All loops `among` the edges, or the shortest if there are over `most` or they are too slow.

    >>> from bethelab.families import grid
    >>> len(generalised_loops(grid(3, 3).structure))
    42
    """
    if not 1 <= most <= _LARGEST_BUDGET:
        raise InputError(f"the budget must be from 1 to {_LARGEST_BUDGET:,} loops, not {most}")
    among = np.ones(structure.edge_count, bool) if among is None else among
    core = np.flatnonzero(two_core(structure, among))
    arities = np.bincount(structure.edge_factor[core], minlength=structure.factor_count)
    part = Structure(structure.cardinalities, arities, structure.edge_variable[core])
    search = _LoopSearch(part, most, progress)
    # k independent cycles alone make 2ᵏ − 1 loops.
    complete = loop_count(part) < (most + 1).bit_length() and search.add(0, len(core))
    full_up_to = len(core) if complete else search.shortest_first()
    start = search.start[: search.count + 1].copy()
    offsets = row_of_each(start) * len(core)
    edges = np.sort(search.found[: start[-1]] + offsets) - offsets
    return GeneralisedLoops(start, core[edges], complete, full_up_to)


class _SearchState(NamedTuple):
    """A search that can be paused. Frame d chooses the set's edge number d."""

    counters: Ints
    frames: Ints
    nodes: Ints  # a node at which all edges meet, then both ends of each chosen edge
    degree: Ints
    undecided: Ints  # for each node, how many of its edges are neither chosen nor barred
    decided: Bools
    trail: Ints  # the decided edges, in order


_DEPTH, _LOOSE_ENDS, _TRAIL, _COUNT = range(4)
_NODE, _LAST_NODE, _PLACE, _MARK, _EDGE = range(5)
_PAUSED, _DONE, _FULL = range(3)


class _LoopSearch:
    """Enumerates generalised loops into `found`, within a budget of loops and of steps."""

    def __init__(self, structure: Structure, most: int, progress: Progress) -> None:
        start, edges, ends = Adjacency.of(structure)
        everywhere = np.arange(len(ends))
        self._graph = np.append(start, 3 * len(ends)), np.append(edges, everywhere), ends
        self._progress = progress
        self._steps, self._most_steps = 0, max(most, MOST_LOOPS) * _STEPS_PER_LOOP
        self.start = np.zeros(most + 1, np.int64)
        self.found = np.empty(max(most, MOST_LOOPS) * _EDGES_PER_LOOP, np.int64)
        self.count = 0

    def shortest_first(self) -> int:
        """Add loops length by length, and return the last length that fitted in whole."""
        self.count = self._steps = 0
        done, stride = _SHORTEST - 1, 1
        while done < len(self._graph[2]):
            before = self.count
            if not self.add(done, done + stride):
                self.count = before or self.count
                break
            done += stride
            stride = 1 if self.count > before else max(1, done // 8)
        return done

    def add(self, above: int, up_to: int) -> bool:
        """Add the loops with a length in this range. False if the budget ran out first."""
        start, _, ends = self._graph
        everywhere = len(start) - 2
        state = _SearchState(
            np.array([0, 0, 0, self.count]),
            np.full((len(ends) + 1, 5), [0, 0, start[everywhere], 0, -1]),
            np.full(2 * len(ends) + 1, everywhere),
            np.zeros(len(start), np.int64),
            np.diff(start),
            np.zeros(len(ends), bool),
            np.zeros(len(ends), np.int64),
        )
        girth = int(np.diff(self.start[: self.count + 1]).min(initial=above + 1))
        outcome = _PAUSED
        while outcome == _PAUSED and self._steps < self._most_steps:
            self._progress(self._steps / self._most_steps)
            outcome, steps = _advance(
                *self._graph, state, above, up_to, girth, self.start, self.found
            )
            self._steps += steps
        self.count = int(state.counters[_COUNT])
        return outcome == _DONE


@kernel
def _advance(
    start: Ints,
    edges: Ints,
    ends: Ints,
    state: _SearchState,
    above: int,
    up_to: int,
    girth: int,
    found_start: Ints,
    found: Ints,
) -> tuple[int, int]:
    counters, frames, nodes, degree, undecided, decided, trail = state
    depth, loose_ends = counters[_DEPTH], counters[_LOOSE_ENDS]
    steps = 0
    while steps < _STEPS_AT_A_TIME:
        steps += 1
        edge = frames[depth, _EDGE]
        if edge >= 0:  # It has had its turn, and stays barred.
            frames[depth, _EDGE] = -1
            for side in range(2):
                degree[ends[edge, side]] -= 1
                left = degree[ends[edge, side]]
                loose_ends += (left == 1) - (left == 0)

        if frames[depth, _PLACE] == start[nodes[frames[depth, _NODE]] + 1]:
            if frames[depth, _NODE] < frames[depth, _LAST_NODE]:
                frames[depth, _NODE] += 1
                frames[depth, _PLACE] = start[nodes[frames[depth, _NODE]]]
                continue
            while counters[_TRAIL] > frames[depth, _MARK]:
                counters[_TRAIL] -= 1
                edge = trail[counters[_TRAIL]]
                decided[edge] = False
                undecided[ends[edge, 0]] += 1
                undecided[ends[edge, 1]] += 1
            if depth == 0:
                return _DONE, steps
            depth -= 1
            continue

        edge = edges[frames[depth, _PLACE]]
        frames[depth, _PLACE] += 1
        if decided[edge]:
            continue
        decided[edge], frames[depth, _EDGE], trail[counters[_TRAIL]] = True, edge, edge
        counters[_TRAIL] += 1
        size, stuck = depth + 1, False
        for side in range(2):
            node = ends[edge, side]
            nodes[2 * depth + 1 + side] = node
            degree[node] += 1
            undecided[node] -= 1
            loose_ends += (degree[node] == 1) - (degree[node] == 2)
            stuck |= degree[node] == 1 and undecided[node] == 0
        if stuck or size + (loose_ends + 1) // 2 > up_to:
            continue

        first = last = 2 * size
        if loose_ends:
            while degree[nodes[first]] != 1:
                first -= 1
            last = first
        else:
            if size > above:
                count = counters[_COUNT]
                if count + 1 == len(found_start) or found_start[count] + size > len(found):
                    return _FULL, steps
                for each in range(size):
                    found[found_start[count] + each] = frames[each, _EDGE]
                found_start[count + 1] = found_start[count] + size
                counters[_COUNT] += 1
            # Without room for a separate loop, only the edges that touch this one can join.
            first, last = (0, 0) if size + girth <= up_to else (1, last)
        if size < up_to:
            depth = size
            frames[depth, _NODE], frames[depth, _LAST_NODE] = first, last
            frames[depth, _PLACE], frames[depth, _MARK] = start[nodes[first]], counters[_TRAIL]
    counters[_DEPTH], counters[_LOOSE_ENDS] = depth, loose_ends
    return _PAUSED, steps
