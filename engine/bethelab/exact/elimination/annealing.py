"""A quicker tree from a good one, by simulated annealing (Kalachev et al., arXiv:2108.05665).

The one move turns (A B) C into (A C) B. It changes one table, so its cost is found locally.
"""

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.compiled import kernel
from bethelab.exact.elimination.tree import Tree, nanoseconds_of, regrown
from bethelab.progress import Meter

MOVE_SECONDS = 8e-8
_FEWEST_TERMS = 64
_MOST_AXES = 64
_MOVES_AT_ONCE = 100_000


def movable_steps(tree: Tree) -> Ints:
    return np.asarray(tree.steps[tree.terms[tree.steps] >= _FEWEST_TERMS])


def annealed(tree: Tree, sweeps: int, random: np.random.Generator, meter: Meter) -> Tree:
    """A move that multiplies the cost of its two steps by r > 1 is taken with probability r^−β.

    β grows to 30. It starts at 4, or at 2 if there are sweeps enough to recover from that heat.
    """
    steps, operands = movable_steps(tree), tree.all_operands()
    involved = np.unique(np.concatenate([steps, operands[steps].ravel()]))
    scopes, lengths = tree.scopes(involved, _MOST_AXES)
    below = np.full((len(involved), 2), -1)
    below[np.searchsorted(involved, steps)] = np.searchsorted(involved, operands[steps])
    state = (below, scopes, lengths, tree.entries[involved], tree.nanoseconds[involved])
    states = tree.cardinalities.astype(float)
    betas = np.geomspace(4 if sweeps < 1000 else 2, 30, sweeps)
    batch = _MOVES_AT_ONCE // len(involved) + 1
    for start in range(0, sweeps, batch):
        chosen = betas[start : start + batch, None]
        tolerances = np.exp(random.standard_exponential((len(chosen), len(involved))) / chosen)
        _sweep(state, states, tolerances, random.integers(4, size=tolerances.shape))
        meter.advance()
    operands[steps] = involved[below[np.searchsorted(involved, steps)]]
    return regrown(tree, operands)


@kernel
def _sweep(
    state: tuple[Ints, Ints, Ints, Floats, Floats],
    states: Floats,
    tolerances: Floats,
    choices: Ints,
) -> None:
    below, scopes, lengths, entries, times = state
    scope, marks, stamp = np.empty(2 * _MOST_AXES, np.int64), np.zeros(len(states), np.int64), 0
    for sweep in range(len(choices)):
        for outer in range(len(below) - 1, -1, -1):
            side, inner_side = choices[sweep, outer] & 1, choices[sweep, outer] >> 1
            if below[outer, 0] < 0:
                continue
            if below[below[outer, side], 0] < 0:
                side = 1 - side
            inner, c = below[outer, side], below[outer, 1 - side]
            if below[inner, 0] < 0:
                continue
            a, b = below[inner, inner_side], below[inner, 1 - inner_side]

            # A variable's mark is the stamp + 2 if it is in B, + 1 if it is only in the outer
            # result, and + 0 once it has been counted.
            stamp += 4
            for axis in range(lengths[outer]):
                marks[scopes[outer, axis]] = stamp + 1
            for axis in range(lengths[b]):
                marks[scopes[b, axis]] = stamp + 2
            inner_terms, size, outer_terms, length = 1.0, 1.0, entries[b], 0
            for operand in (a, c):
                for axis in range(lengths[operand]):
                    variable = scopes[operand, axis]
                    mark, marks[variable] = marks[variable] - stamp, stamp
                    if mark:
                        inner_terms *= states[variable]
                    if mark > 0:
                        size *= states[variable]
                        scope[length] = variable
                        length += 1
                    if mark == 1:
                        outer_terms *= states[variable]
            inner_time = nanoseconds_of(inner_terms, entries[a] + entries[c] + size)
            outer_time = nanoseconds_of(outer_terms, size + entries[b] + entries[outer])
            allowed = (times[inner] + times[outer]) * tolerances[sweep, outer]
            if inner_time + outer_time < allowed and length <= _MOST_AXES:
                below[inner, 1 - inner_side], below[outer, 1 - side] = c, b
                times[inner], times[outer] = inner_time, outer_time
                entries[inner], lengths[inner] = size, length
                for axis in range(length):
                    scopes[inner, axis] = scope[axis]
