"""A configuration that meets no hard zero, for mean field to grow from.

Finding one is NP-hard, so two searches take turns within a budget. Backtracking with propagation
suits deterministic tables, and can prove that there is none. A random walk suits large formulas.
"""

import math
from enum import Enum

import numpy as np

from bethelab.arrays import Bools, Floats, Ints, row_of_each
from bethelab.compiled import bare_kernel, part
from bethelab.model.limits import TABLE_AXES
from bethelab.progress import Progress
from bethelab.variational.coordinates import PARITY, SLICE, TABLE, Factors

_FOUND, _PAUSED, _EXHAUSTED = range(3)
_FALSE, _TRUE = 2, 3  # rows
_NARROW = 8  # a parity check or clause counts as the work of at most so many literals
_SMALL_TABLE = 256  # a larger one counts as the work of reading its possible entries
_NOISE = 2.3  # a move that breaks k factors is taken with weight (1 + k)^−2.3


class Failure(Enum):
    """Why no configuration was found."""

    GAVE_UP = "gave up"
    IMPOSSIBLE = "impossible"


def find_configuration(
    model: Factors, liking: Floats, work: int, random: np.random.Generator, tick: Progress
) -> Ints | Failure:
    """A state for each variable, close to those with the greatest `liking`."""
    owner, first = row_of_each(model.state_start), model.state_start[:-1]
    factor_count, states = len(model.kinds), len(owner)
    preferred = np.lexsort((-liking, owner))
    tick(0.0)
    order = np.argsort(-liking[preferred[first]], kind="stable")
    possible, counts = np.ones(states, bool), np.diff(model.state_start)
    search = (owner, preferred, order, possible, counts, np.zeros((4, states + 1), np.int64))
    queue, supported = np.zeros((4, factor_count), np.int64), np.zeros(states, bool)
    walker, broken = preferred[first] - first, np.full((3, factor_count), -1)
    registers = np.zeros(4 + TABLE_AXES, np.int64)  # then the digits of `_mark_in_table`
    for _ in range(0, work, 2 * SLICE):
        tick(0.0)
        outcome = _backtrack(model, *search, queue, supported, registers)
        if outcome == _FOUND:
            return np.flatnonzero(possible) - first
        if outcome == _EXHAUSTED:
            return Failure.IMPOSSIBLE
        tick(0.0)
        if _walk(model, walker, broken, random.random(SLICE // 20)):
            return np.asarray(walker)
    return Failure.GAVE_UP


@bare_kernel
def _backtrack(
    model: Factors,
    owner: Ints,
    preferred: Ints,
    order: Ints,
    possible: Bools,
    counts: Ints,
    stacks: Ints,
    queue: Ints,
    supported: Bools,
    registers: Ints,
) -> int:
    """A slice of the search. Each choice is tried, and on failure its state is ruled out.

    The rows of `stacks` are the trail of states ruled out and, for each choice, the length of the
    trail before it, its state, and its place in `order`. `queue` is a stack of factors to revise,
    a mark on each of them, and the numbers of each one's literals that are false and true.
    """
    trail, depth, place, waiting = registers[0], registers[1], registers[2], registers[3]
    work, outcome = 0, _PAUSED
    while work < SLICE:
        seen, failed = trail, False
        if waiting:
            waiting -= 1
            factor = queue[0, waiting]
            queue[1, factor] = 0
            if _is_loose(model, factor, queue):
                work += 2 * min(model.edge_start[factor + 1] - model.edge_start[factor], _NARROW)
                continue
            work += _mark_supported(model, factor, possible, counts, supported, registers[4:])
            for edge in range(model.edge_start[factor], model.edge_start[factor + 1]):
                variable = model.edge_variable[edge]
                for state in range(model.state_start[variable], model.state_start[variable + 1]):
                    if possible[state] and not supported[state]:
                        trail = _rule_out(state, owner, possible, counts, stacks, trail)
                failed |= counts[variable] == 0
        else:
            while place < len(order) and counts[order[place]] == 1:
                place += 1
            if place == len(order):
                outcome = _FOUND
                break
            variable, chosen = order[place], -1
            for rank in range(model.state_start[variable], model.state_start[variable + 1]):
                if possible[preferred[rank]] and chosen < 0:
                    chosen = preferred[rank]
                elif possible[preferred[rank]]:
                    trail = _rule_out(preferred[rank], owner, possible, counts, stacks, trail)
            stacks[1, depth], stacks[2, depth], stacks[3, depth] = seen, chosen, place
            depth += 1
        if failed:
            if depth == 0:
                return _EXHAUSTED
            depth -= 1
            counted, seen, place = seen, stacks[1, depth], stacks[3, depth]
            for at in range(seen, trail):
                if at < counted:
                    _count_literals(model, stacks[0, at], owner, queue, -1)
                possible[stacks[0, at]] = True
                counts[owner[stacks[0, at]]] += 1
            trail = _rule_out(stacks[2, depth], owner, possible, counts, stacks, seen)
        for at in range(seen, trail):
            variable = owner[stacks[0, at]]
            _count_literals(model, stacks[0, at], owner, queue, 1)
            edges = model.variable_edge_start[variable], model.variable_edge_start[variable + 1]
            work += edges[1] - edges[0] + 1
            for slot in range(edges[0], edges[1]):
                factor = model.edge_factor[model.variable_edges[slot]]
                if not queue[1, factor]:
                    queue[0, waiting], queue[1, factor] = factor, 1
                    waiting += 1
    registers[0], registers[1], registers[2], registers[3] = trail, depth, place, waiting
    return outcome


@part
def _count_literals(model: Factors, lost: int, owner: Ints, queue: Ints, step: int) -> None:
    """With one state `lost`, its variable's literals are decided."""
    variable = owner[lost]
    for slot in range(model.variable_edge_start[variable], model.variable_edge_start[variable + 1]):
        edge = model.variable_edges[slot]
        is_true = lost - model.state_start[variable] == model.negated[edge]
        queue[_TRUE if is_true else _FALSE, model.edge_factor[edge]] += step


@part
def _is_loose(model: Factors, factor: int, queue: Ints) -> bool:
    """Whether it is a parity check or clause that rules nothing out, told without reading it."""
    arity, kind = model.edge_start[factor + 1] - model.edge_start[factor], model.kinds[factor]
    undecided = arity - queue[_FALSE, factor] - queue[_TRUE, factor]
    return bool(kind != TABLE and (undecided > 1 or (kind != PARITY and queue[_TRUE, factor] > 0)))


@part
def _rule_out(
    state: int, owner: Ints, possible: Bools, counts: Ints, stacks: Ints, trail: int
) -> int:
    possible[state], stacks[0, trail] = False, state
    counts[owner[state]] -= 1
    return trail + 1


@part
def _mark_supported(
    model: Factors, factor: int, possible: Bools, counts: Ints, supported: Bools, digits: Ints
) -> int:
    """Mark the states that occur in a possible entry that is not zero. Returns the work done."""
    first, end = model.edge_start[factor], model.edge_start[factor + 1]
    is_table = model.kinds[factor] == TABLE
    undecided, true = 0, 0
    for edge in range(first, end):
        variable = model.edge_variable[edge]
        undecided += counts[variable] > 1
        true += (
            counts[variable] == 1 and possible[model.state_start[variable]] == model.negated[edge]
        )
    holds = true % 2 == 0 if model.kinds[factor] == PARITY else true > 0
    is_free = undecided > 1 or (holds and model.kinds[factor] != PARITY)
    for edge in range(first, end):
        variable = model.edge_variable[edge]
        lowest = model.state_start[variable]
        for state in range(model.state_start[variable + 1] - lowest):
            if counts[variable] > 1:
                mends = (state != model.negated[edge]) != holds
            else:
                mends = holds or undecided > 0
            supported[lowest + state] = not is_table and (is_free or mends)
    size = model.table_sizes[factor]
    read = _mark_in_table(model, factor, possible, supported, digits) if size else 0
    return int((min(size, _SMALL_TABLE) + 2) * (end - first) + 4 * read * (size > _SMALL_TABLE))


@part
def _mark_in_table(
    model: Factors, factor: int, possible: Bools, supported: Bools, digits: Ints
) -> int:
    """The `digits` turn like an odometer through the possible states. Returns the steps taken."""
    scope = model.edge_variable[model.edge_start[factor] : model.edge_start[factor + 1]]
    entry, steps, turned, axis = 0, 0, 0, 0
    for place, variable in enumerate(scope):
        lowest = digits[place] = model.state_start[variable]
        while not possible[digits[place]]:
            digits[place] += 1
        entry = entry * (model.state_start[variable + 1] - lowest) + digits[place] - lowest
    while axis >= 0:
        if model.logs[model.table_first[factor] + entry] > -math.inf:
            for place in range(turned, len(scope)):
                supported[digits[place]] = True
            turned = len(scope)
        axis, stride = len(scope) - 1, 1
        while axis >= 0:
            lowest, end = model.state_start[scope[axis]], model.state_start[scope[axis] + 1]
            old = new = digits[axis]
            while True:
                new, steps = new + 1 if new + 1 < end else lowest, steps + 1
                if possible[new]:
                    break
            digits[axis], entry = new, entry + (new - old) * stride
            if new > old:
                break
            axis, stride = axis - 1, stride * (end - lowest)
        turned = min(turned, axis)
    return steps


@bare_kernel
def _walk(model: Factors, states: Ints, broken: Ints, dice: Floats) -> bool:
    """Mend a random broken factor by a move that breaks few others, while the dice last.

    `broken` holds a list of those factors, and each one's place in it, and each one's `_position`.
    """
    count, rolled, work = 0, 0, 0
    for factor in range(len(model.kinds)):
        broken[1, factor], broken[2, factor] = -1, _position(model, factor, states)
        count = _listed(broken, count, factor, _is_broken(model, factor, broken[2, factor]))
    while count and rolled < len(dice) and work < SLICE:
        factor = broken[0, int(dice[rolled] * count)]
        rolled += 1
        total, mover, target = 0.0, 0, states[0]
        for edge in range(model.edge_start[factor], model.edge_start[factor + 1]):
            variable = model.edge_variable[edge]
            slots = model.variable_edge_start[variable], model.variable_edge_start[variable + 1]
            old = states[variable]
            for state in range(model.state_start[variable + 1] - model.state_start[variable]):
                if state == old or work > 2 * SLICE:
                    continue
                breaks = 0
                for slot in range(slots[0], slots[1]):
                    other = model.edge_factor[model.variable_edges[slot]]
                    if broken[1, other] < 0 or other == factor:
                        step = (state - old) * _stride(model, model.variable_edges[slot])
                        breaks += _is_broken(model, other, broken[2, other] + step)
                    work += min(model.edge_start[other + 1] - model.edge_start[other], _NARROW)
                weight = (1.0 + breaks) ** -_NOISE
                total += weight
                if dice[rolled % len(dice)] * total <= weight:
                    mover, target = variable, state
                rolled += 1
        move, states[mover] = target - states[mover], target
        for slot in range(model.variable_edge_start[mover], model.variable_edge_start[mover + 1]):
            other = model.edge_factor[model.variable_edges[slot]]
            broken[2, other] += move * _stride(model, model.variable_edges[slot])
            count = _listed(broken, count, other, _is_broken(model, other, broken[2, other]))
    return count == 0


@part
def _listed(broken: Ints, count: int, factor: int, is_broken: bool) -> int:
    place = broken[1, factor]
    if is_broken and place < 0:
        broken[0, count], broken[1, factor] = factor, count
        return count + 1
    if not is_broken and place >= 0:
        last = broken[0, count - 1]
        broken[0, place], broken[1, last] = last, place
        broken[1, factor] = -1
        return count - 1
    return count


@part
def _position(model: Factors, factor: int, states: Ints) -> int:
    """The entry of a table that these states pick, or the number of true literals."""
    position = 0
    for edge in range(model.edge_start[factor], model.edge_start[factor + 1]):
        variable = model.edge_variable[edge]
        if model.kinds[factor] == TABLE:
            position *= model.state_start[variable + 1] - model.state_start[variable]
            position += states[variable]
        else:
            position += states[variable] != model.negated[edge]
    return position


@part
def _stride(model: Factors, edge: int) -> int:
    """What its factor's position gains when an edge's variable goes up by one state."""
    factor, stride = model.edge_factor[edge], 1
    if model.kinds[factor] != TABLE:
        return -1 if model.negated[edge] else 1
    for later in range(edge + 1, model.edge_start[factor + 1]):
        variable = model.edge_variable[later]
        stride *= model.state_start[variable + 1] - model.state_start[variable]
    return stride


@part
def _is_broken(model: Factors, factor: int, position: int) -> bool:
    if model.kinds[factor] == TABLE:
        return bool(model.logs[model.table_first[factor] + position] == -math.inf)
    return position % 2 == 1 if model.kinds[factor] == PARITY else position == 0
