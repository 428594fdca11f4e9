"""Small steps: thousands in one call, in logarithms, their tables side by side in one array.

Every result is shifted by a whole number so that its largest entry is near 0. Whole numbers add
up without rounding, so ln Z stays accurate along a chain of any length.
"""

import math
from collections.abc import Iterator

import numpy as np

from bethelab.arrays import Bools, Floats, Ints
from bethelab.compiled import bare_kernel
from bethelab.exact.elimination.terms import (
    Offsets,
    add_terms,
    choose_states,
    fill_offsets,
    largest_terms,
)
from bethelab.exact.elimination.tree import LEFT, RIGHT, SMALL_STEP, Tree, TreeArrays, step_axes
from bethelab.progress import Meter

_Scratch = tuple[Ints, Offsets, Floats]
_AT_ONCE = 1024


class SmallSteps:
    """`starts` tells where each node's table lies in `values`, and in `derivatives`."""

    def __init__(self, tree: Tree, steps: Ints, starts: Ints, logs: Floats, meter: Meter) -> None:
        self._tree, self._steps, self._starts, self._meter = tree, steps, starts, meter
        self.values = np.empty(starts[-1])
        self.values[: len(logs)] = logs
        self.derivatives = np.empty(starts[-1])
        self._scratch = (
            np.empty((64, 5), np.int64),
            np.empty((3, SMALL_STEP), np.uint64),
            np.empty(SMALL_STEP),
        )

    def place_of(self, node: int) -> slice:
        return slice(self._starts[node], self._starts[node + 1])

    def forward(self, *, maximise: bool) -> float:
        """Do the steps, and return the sum of their shifts."""
        arrays, starts = self._tree.arrays, self._starts
        return sum(
            _forward(arrays, steps, starts, self.values, self._scratch, maximise)
            for steps in self._batches(self._steps, 1)
        )

    def backward(self, tables: int) -> None:
        """Pass ln ∂Z/∂(table), up to a constant, from each result down to the first `tables`."""
        arrays, starts = self._tree.arrays, self._starts
        for steps in self._batches(self._steps[::-1], 2):
            _backward(arrays, steps, starts, self.values, self.derivatives, self._scratch, tables)

    def choose_states(self, states: Ints) -> None:
        for steps in self._batches(self._steps[::-1], 0):
            _choose(self._tree.arrays, steps, self._starts, self.values, self._scratch[0], states)

    def _batches(self, steps: Ints, passes: int) -> Iterator[Ints]:
        for start in range(0, len(steps), _AT_ONCE):
            batch = steps[start : start + _AT_ONCE].copy()
            yield batch
            self._meter.advance(passes * self._tree.nanoseconds[batch].sum())


@bare_kernel
def mark_small(nodes: Ints, steps: Ints, small: Bools) -> None:
    """A step that waits for a large one is not done with the small ones."""
    for step in steps:
        small[step] &= small[nodes[step, LEFT]] and small[nodes[step, RIGHT]]


@bare_kernel
def _log_product(
    one: Floats,
    other: Floats,
    result: Floats,
    at: tuple[Offsets, Offsets, Offsets],
    count: int,
    sums: Floats,
    maximise: bool,
) -> float:
    """result(y) = ln Σₓ exp(one + other) − shift, or the same with max. Returns the shift."""
    for entry in range(len(result)):
        result[entry], sums[entry] = -np.inf, 0.0
    largest_terms(one, other, result, at, count)
    if count > len(result) and not maximise:
        add_terms(one, other, result, sums, at, count)
    top = -np.inf
    for value in result:
        top = max(top, value)
    shift = np.rint(top) if top > -np.inf else 0.0
    for entry in range(len(result)):
        result[entry] -= shift
        if sums[entry] > 1:
            result[entry] += math.log(sums[entry])
    return float(shift)


@bare_kernel
def _forward(
    arrays: TreeArrays, steps: Ints, starts: Ints, values: Floats, scratch: _Scratch, maximise: bool
) -> float:
    nodes, (axes, offsets, sums) = arrays[0], scratch
    at, shift = (offsets[0], offsets[1], offsets[2]), 0.0
    for step in steps:
        count = fill_offsets(axes[: step_axes(arrays, step, axes)], offsets)
        left, right = values[starts[nodes[step, LEFT]] :], values[starts[nodes[step, RIGHT]] :]
        result = values[starts[step] : starts[step + 1]]
        shift += _log_product(left, right, result, at, count, sums, maximise)
    return shift


@bare_kernel
def _backward(
    arrays: TreeArrays,
    steps: Ints,
    starts: Ints,
    values: Floats,
    derivatives: Floats,
    scratch: _Scratch,
    tables: int,
) -> None:
    """∂Z/∂A(x, y) = Σ ∂Z/∂C(y) B(x, y), over the variables that A lacks."""
    nodes, (axes, offsets, sums) = arrays[0], scratch
    for step in steps:
        count = fill_offsets(axes[: step_axes(arrays, step, axes)], offsets)
        for side in range(2):
            operand, sibling = nodes[step, side], nodes[step, 1 - side]
            if nodes[operand, LEFT] >= 0 or operand < tables:
                _log_product(
                    derivatives[starts[step] :],
                    values[starts[sibling] :],
                    derivatives[starts[operand] : starts[operand + 1]],
                    (offsets[2], offsets[1 - side], offsets[side]),
                    count,
                    sums,
                    count < 0,
                )


@bare_kernel
def _choose(
    arrays: TreeArrays, steps: Ints, starts: Ints, values: Floats, axes: Ints, states: Ints
) -> None:
    nodes = arrays[0]
    for step in steps:
        left, right = values[starts[nodes[step, LEFT]] :], values[starts[nodes[step, RIGHT]] :]
        choose_states(left, right, axes[: step_axes(arrays, step, axes)], states)
