"""Backward sampling: the variables that a step sums over, drawn given those of its result.

For the step C(y) = Σₓ A(x, y) B(x, y), p(x | y) = A(x, y) B(x, y) / C(y).
"""

import math

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.compiled import bare_kernel
from bethelab.exact.elimination.tree import (
    LEFT_STRIDE,
    LENGTH,
    RESULT_STRIDE,
    RIGHT_STRIDE,
    VARIABLE,
)
from bethelab.progress import Meter

_FEW_CHOICES, _SLICE = 8, 1_000_000


class Draws:
    """Samples in the making. `states` has a row for each variable and a column for each sample."""

    def __init__(
        self, variables: int, count: int, random: np.random.Generator, meter: Meter
    ) -> None:
        self.states = np.zeros((variables, count), np.int64)
        self._random, self._meter, self._in_turn = random, meter, np.arange(count)

    def from_step(self, left: Floats, right: Floats, axes: Ints) -> None:
        """`left` and `right` are logarithms, and `axes` are as `Tree.axes` gives them."""
        is_given = axes[:, RESULT_STRIDE] > 0
        if is_given.all():
            return
        given, drawn, order = axes[is_given], axes[~is_given], self._in_turn
        totals = np.empty(int(drawn[:, LENGTH].prod()))
        if len(totals) > _FEW_CHOICES:  # Samples that share a y then share its sums.
            order = np.argsort(
                given[:, RESULT_STRIDE] @ self.states[given[:, VARIABLE]], None, "stable"
            )
        uniforms, done = self._random.random(len(order)), 0
        while done < len(order):
            done = _draw(left, right, given, drawn, order, done, uniforms, totals, self.states)
            self._meter.advance()

    def from_table(self, logs: Floats, scope: Ints, shape: Ints, variable: int) -> None:
        """One variable of a table, given its others."""
        axes, strides = np.zeros((len(scope), 5), np.int64), len(logs) // np.cumprod(shape)
        axes[:, LEFT_STRIDE], axes[:, RESULT_STRIDE] = strides, strides * (scope != variable)
        axes[:, LENGTH], axes[:, VARIABLE] = shape, scope
        self.from_step(logs.copy(), np.zeros(1), axes)


@bare_kernel
def _draw(
    left: Floats,
    right: Floats,
    given: Ints,
    drawn: Ints,
    order: Ints,
    start: int,
    uniforms: Floats,
    totals: Floats,
    states: Ints,
) -> int:
    """The samples in `order` from `start`, for a slice of work. Returns how far it got."""
    last_left, last_right, work = -1, -1, 0
    for turn in range(start, len(order)):
        sample, in_left, in_right = order[turn], 0, 0
        for axis in range(len(given)):
            in_left += states[given[axis, VARIABLE], sample] * given[axis, LEFT_STRIDE]
            in_right += states[given[axis, VARIABLE], sample] * given[axis, RIGHT_STRIDE]
        if in_left != last_left or in_right != last_right:
            if work > _SLICE:
                return turn
            last_left, last_right, top, total = in_left, in_right, -math.inf, 0.0
            for axis in range(len(drawn)):
                states[drawn[axis, VARIABLE], sample] = 0
            for choice in range(len(totals)):
                totals[choice] = left[in_left] + right[in_right]
                top = max(top, totals[choice])
                for axis in range(len(drawn)):  # The sample's own states count through the choices.
                    state = states[drawn[axis, VARIABLE], sample]
                    move = 1 if state + 1 < drawn[axis, LENGTH] else -state
                    states[drawn[axis, VARIABLE], sample] += move
                    in_left += move * drawn[axis, LEFT_STRIDE]
                    in_right += move * drawn[axis, RIGHT_STRIDE]
                    if move == 1:
                        break
            for choice in range(len(totals)):
                total += math.exp(totals[choice] - top)
                totals[choice] = total
            work += len(totals)
        # The first choice whose running total reaches a level above 0 has some weight.
        level, low, high = (1 - uniforms[turn]) * totals[-1], 0, len(totals) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if totals[middle] < level else (low, middle)
        for axis in range(len(drawn)):
            low, states[drawn[axis, VARIABLE], sample] = divmod(low, drawn[axis, LENGTH])
    return len(order)
