"""Elimination orders, found on the graph that joins the variables which share a table.

Eliminating a variable joins all its neighbours. Its *fill* is the weight of the joins that this
would add, and its *size* the logarithm of the table that it would leave.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Floats, Ints
from bethelab.compiled import bare_kernel, part
from bethelab.model import Structure
from bethelab.progress import Meter

_Links = NDArray[np.int32]
_Place = tuple[int, int, int, int, int]
_State = tuple[Ints, _Links, _Links, Ints, Ints]

# Columns of a variable. Its weight is log₂ of its number of states, in units of 1/_BIT.
_FIRST, _DEGREE, _WEIGHT, _SIZE, _FILL, _GONE, _STALE = range(7)
_BIT = 16
# Columns of a link. Links come in pairs, one in each end's list; a pair is also in a hash chain.
_END, _NEXT, _CHAIN = range(3)
# Counters.
_LINKS, _STALE_COUNT, _LOOKUPS, _DONE, _WIDEST = range(5)

_AT_ONCE = 2**15
_CHEAP, _CROWD = 512.0, 30_000
_MOST_NEIGHBOURS = 64
"""No table can have this many axes, so such a variable's fill need not be exact."""


@dataclass(frozen=True, eq=False)
class Order:
    """`terms` is the number of products to be summed; `widest` the most variables in one."""

    variables: Ints
    terms: float
    widest: int


class InteractionGraph:
    def __init__(self, structure: Structure, meter: Meter) -> None:
        self._meter = meter
        self.variable_count = count = structure.variable_count
        nodes = np.zeros((count, 7), np.int64)
        for start in range(0, count, _AT_ONCE):
            rows = slice(start, start + _AT_ONCE)
            nodes[rows, _FIRST] = -1
            nodes[rows, _WEIGHT] = np.rint(_BIT * np.log2(structure.cardinalities[rows]))
            meter.advance()
        pairs = int(structure.arities @ (structure.arities - 1)) // 2
        pairs = min(pairs, count * count // 2)
        meter.advance()
        self._state: _State = (
            nodes,
            np.empty((2 * pairs, 3), np.int32),
            np.full(2 ** int(2 * pairs + 4 * count).bit_length(), -1, np.int32),
            np.empty(count, np.int64),
            np.zeros(5, np.int64),
        )
        for start in range(0, structure.factor_count, 8192):
            starts = structure.edge_start[start : start + 8193]
            variables = structure.edge_variable[starts[0] : starts[-1]].copy()
            _join_scopes(self._state, starts - starts[0], variables)
            meter.advance()

    def greedy(self, bound: float, stage: Floats | None, *, is_wide: bool) -> Order | None:
        """Always take the variable of least fill, among those of the lowest `stage`.

        A variable with no fill or two neighbours does not wait for its stage.
        None as soon as the order has more terms than `bound`. In a graph that `is_wide` for a
        sweep, also as soon as a great crowd of variables is left and none of them is cheap.
        """
        order = self._greedy(bound, (_CHEAP if is_wide else math.inf, _CROWD), stage)
        return order if order.terms <= bound else None

    def greedy_then_sweep(self, limit: int) -> Ints:
        """A whole order, for any graph: least fill while no table passes `limit`, then a sweep."""
        first = self._greedy(math.inf, (float(limit), 0), None).variables
        keys = self.sweep()[0]
        keys[first] = -1
        return np.concatenate([first, np.argsort(keys, kind="stable")[len(first) :]])

    def _greedy(self, bound: float, limit: tuple[float, int], stage: Floats | None) -> Order:
        """The order as far as it goes within `bound` terms in all. It also ends at a step with fill
        that has more terms than `limit[0]`, if more than `limit[1]` variables are left.
        """
        count = self.variable_count
        nodes, links, chains, stale, counters = (self._copy(np.asarray(a)) for a in self._state)
        nodes[:, _STALE], stale[:], counters[_STALE_COUNT] = 1, np.arange(count), count
        leaves = 1 << count.bit_length()
        keys, winners = np.full(leaves, np.inf), np.arange(-leaves, leaves)
        winners[:leaves] = leaves - 1
        self._meter.advance()
        priorities = (np.zeros(count) if stage is None else stage, keys, winners)
        order, terms = np.empty(count, np.int64), 0.0
        scratch = np.empty(_MOST_NEIGHBOURS, np.int64)
        while counters[_DONE] < count and terms <= bound and terms < math.inf:
            if len(links) - counters[_LINKS] < 2 * _MOST_NEIGHBOURS**2:
                links = self._copy(links, len(links) + 4 * _MOST_NEIGHBOURS**2)
            state = (nodes, links, chains, stale, counters)
            terms += _eliminate(state, priorities, order, scratch, bound - terms, limit)
            self._meter.advance()
        return Order(order[: counters[_DONE]], terms, int(counters[_WIDEST]))

    def _copy(self, array: NDArray[Any], more_rows: int = 0) -> NDArray[Any]:
        copy = np.empty((len(array) + more_rows, *array.shape[1:]), array.dtype)
        for start in range(0, len(array), _AT_ONCE):
            part = array[start : start + _AT_ONCE]
            copy[start : start + len(part)] = part
            self._meter.advance()
        return copy

    def sweep(self) -> tuple[Floats, float]:
        """Each variable's distance from a far end of its part of the graph, and log₂ of the
        largest table on a sweep from that end.
        """
        (nodes, links), roots = self._state[:2], np.arange(self.variable_count)
        for _ in range(3):
            distances, visited = np.full(len(nodes), -1.0), np.empty(len(nodes), np.int64)
            place = (0, 0, 0, 0, 0)
            for _ in range(0, len(nodes), _AT_ONCE):
                place = _breadth_first(nodes, links, roots, distances, visited, place)
                self._meter.advance()
            roots = visited[::-1].copy()
        return distances, place[-1] / _BIT


@part
def _chain_of(chains: _Links, one: int, other: int) -> int:
    low, high = int(min(one, other)), int(max(one, other))
    return ((low * 2654435761 + high) * 2246822519 >> 15) & (len(chains) - 1)


@part
def _joined(links: _Links, chains: _Links, one: int, other: int) -> bool:
    link = chains[_chain_of(chains, one, other)]
    while link >= 0 and (
        links[link, _END] != max(one, other) or links[link + 1, _END] != min(one, other)
    ):
        link = links[link, _CHAIN]
    return bool(link >= 0)


@part
def _mark_stale(nodes: Ints, stale: Ints, counters: Ints, variable: int) -> None:
    if not nodes[variable, _STALE]:
        nodes[variable, _STALE] = 1
        stale[counters[_STALE_COUNT]] = variable
        counters[_STALE_COUNT] += 1


@bare_kernel
def _join_all(state: _State, members: Ints) -> None:
    """Join every two of the members, and keep every variable's fill up to date."""
    nodes, links, chains, stale, counters = state
    counters[_LOOKUPS] += len(members) ** 2 // 2
    for i in range(len(members)):
        for j in range(i):
            low, high = min(members[i], members[j]), max(members[i], members[j])
            if _joined(links, chains, low, high):
                continue
            few = low if nodes[low, _DEGREE] < nodes[high, _DEGREE] else high
            link = nodes[few, _FIRST] if nodes[few, _DEGREE] < _MOST_NEIGHBOURS else -1
            shared, previous = 0, -1
            while link >= 0:
                third = links[link, _END]
                if nodes[third, _GONE] and previous >= 0:
                    links[previous, _NEXT] = links[link, _NEXT]
                else:
                    previous = link
                if not nodes[third, _GONE] and _joined(links, chains, third, low + high - few):
                    shared += nodes[third, _WEIGHT]
                    nodes[third, _FILL] -= nodes[low, _WEIGHT] * nodes[high, _WEIGHT]
                    _mark_stale(nodes, stale, counters, third)
                link = links[link, _NEXT]
                counters[_LOOKUPS] += 1
            chain = _chain_of(chains, low, high)
            links[counters[_LINKS], _CHAIN], chains[chain] = chains[chain], counters[_LINKS]
            for one, other in ((low, high), (high, low)):
                link = counters[_LINKS]
                counters[_LINKS] += 1
                links[link, _END], links[link, _NEXT] = other, nodes[one, _FIRST]
                nodes[one, _FIRST] = link
                nodes[one, _FILL] += nodes[other, _WEIGHT] * (nodes[one, _SIZE] - shared)
                nodes[one, _SIZE] += nodes[other, _WEIGHT]
                nodes[one, _DEGREE] += 1


@bare_kernel
def _join_scopes(state: _State, starts: Ints, variables: Ints) -> None:
    for factor in range(len(starts) - 1):
        if starts[factor + 1] - starts[factor] > 1:
            _join_all(state, variables[starts[factor] : starts[factor + 1]])


@bare_kernel
def _eliminate(
    state: _State,
    priorities: tuple[Floats, Floats, Ints],
    order: Ints,
    neighbours: Ints,
    bound: float,
    limit: tuple[float, int],
) -> float:
    """Extend the order for a moment, and return the terms that this adds.

    `winners` is a knock-out tournament on `keys`: place 1 holds the variable of least key.
    """
    nodes, links, _, stale, counters = state
    stage, keys, winners = priorities
    terms, pause = 0.0, counters[_LOOKUPS] + 500_000
    while counters[_DONE] < len(order) and terms <= bound and counters[_LOOKUPS] < pause:
        if len(links) - counters[_LINKS] < _MOST_NEIGHBOURS**2:
            break
        while counters[_STALE_COUNT] and counters[_LOOKUPS] < pause:
            counters[_STALE_COUNT] -= 1
            counters[_LOOKUPS] += 4
            variable = stale[counters[_STALE_COUNT]]
            nodes[variable, _STALE] = 0
            key = nodes[variable, _FILL] + 1e-3 * nodes[variable, _SIZE]
            if nodes[variable, _FILL] > 0 and nodes[variable, _DEGREE] > 2:
                key += 1e7 * stage[variable]
            keys[variable] = np.inf if nodes[variable, _GONE] else key
            place = (len(keys) + variable) // 2
            while place:
                old, one, other = winners[place], winners[2 * place], winners[2 * place + 1]
                winners[place] = one if keys[one] <= keys[other] else other
                place = 0 if winners[place] == old != variable else place // 2
        if counters[_STALE_COUNT]:
            break

        variable = winners[1]
        weight, size = nodes[variable, _WEIGHT], nodes[variable, _SIZE]
        products = 2.0 ** ((size + weight) / _BIT)
        crowded = len(order) - counters[_DONE] > limit[1] and nodes[variable, _FILL] > 0
        if nodes[variable, _DEGREE] >= _MOST_NEIGHBOURS or (crowded and products > limit[0]):
            return np.inf
        count, link = 0, nodes[variable, _FIRST]
        while link >= 0:
            if not nodes[links[link, _END], _GONE]:
                neighbours[count] = links[link, _END]
                count += 1
            link = links[link, _NEXT]
        _join_all(state, neighbours[:count])
        for index in range(count):
            other = neighbours[index]
            nodes[other, _SIZE] -= weight
            nodes[other, _DEGREE] -= 1
            nodes[other, _FILL] -= weight * (nodes[other, _SIZE] - size + nodes[other, _WEIGHT])
            _mark_stale(nodes, stale, counters, other)
        nodes[variable, _GONE] = 1
        _mark_stale(nodes, stale, counters, variable)
        terms += products
        order[counters[_DONE]] = variable
        counters[_DONE] += 1
        counters[_WIDEST] = max(counters[_WIDEST], count + 1)
    return terms


@bare_kernel
def _breadth_first(
    nodes: Ints, links: _Links, roots: Ints, distances: Floats, visited: Ints, place: _Place
) -> _Place:
    """Go on from a place, filling in `distances` and the order `visited`, and tell the new place.

    Its last number is the greatest weight that the queue has had.
    """
    root, head, tail, waiting, most = place
    for _ in range(min(_AT_ONCE, len(nodes) - head)):
        if head == tail:
            while distances[roots[root]] >= 0:
                root += 1
            distances[roots[root]], visited[tail] = 0, roots[root]
            tail += 1
            waiting += nodes[roots[root], _WEIGHT]
        variable = visited[head]
        head += 1
        waiting -= nodes[variable, _WEIGHT]
        link = nodes[variable, _FIRST]
        while link >= 0:
            other = links[link, _END]
            if distances[other] < 0:
                distances[other], visited[tail] = distances[variable] + 1, other
                tail += 1
                waiting += nodes[other, _WEIGHT]
            link = links[link, _NEXT]
        most = max(most, waiting)
    return root, head, tail, waiting, most
