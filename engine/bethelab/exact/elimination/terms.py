"""The loops over the terms of one step, shared by small and large steps."""

import math

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Floats, Ints
from bethelab.compiled import bare_kernel
from bethelab.exact.elimination.tree import (
    LEFT_STRIDE,
    LENGTH,
    RESULT_STRIDE,
    RIGHT_STRIDE,
    VARIABLE,
)

Offsets = NDArray[np.uint64]
"""Unsigned, because numba then skips its test for negative indices."""

_NEGLIGIBLE = -60.0
"""Even 2³² terms of e^−60 times the largest do not change a sum in double precision."""


@bare_kernel
def fill_offsets(axes: Ints, offsets: Offsets) -> int:
    """Where each term lies in each of the three tables, first axis fastest. Returns the count."""
    count = 1
    for table in range(3):
        row = offsets[table]
        row[0], count = 0, 1
        for axis in range(len(axes)):
            stride = np.uint64(axes[axis, table])
            for term in range(count * (axes[axis, LENGTH] - 1)):
                row[np.uint64(count + term)] = row[term] + stride
            count *= axes[axis, LENGTH]
    return count


@bare_kernel
def largest_terms(
    one: Floats, other: Floats, largest: Floats, at: tuple[Offsets, Offsets, Offsets], count: int
) -> None:
    """largest(y) = maxₓ one(x, y) + other(x, y), on top of what `largest` holds."""
    in_one, in_other, in_result = at
    for term in range(count):
        value = one[in_one[term]] + other[in_other[term]]
        largest[in_result[term]] = max(largest[in_result[term]], value)


@bare_kernel
def add_terms(
    one: Floats,
    other: Floats,
    largest: Floats,
    sums: Floats,
    at: tuple[Offsets, Offsets, Offsets],
    count: int,
) -> None:
    """sums(y) += Σₓ exp(one(x, y) + other(x, y) − largest(y))."""
    in_one, in_other, in_result = at
    for term in range(count):
        below = one[in_one[term]] + other[in_other[term]] - largest[in_result[term]]
        if below > _NEGLIGIBLE:  # False for −∞ − (−∞) too.
            sums[in_result[term]] += math.exp(below) if below else 1.0


@bare_kernel
def choose_states(left: Floats, right: Floats, axes: Ints, states: Ints) -> None:
    """Give the variables that a step maximises over their best states, given the result's."""
    in_left, in_right, choices = 0, 0, 1
    for axis in range(len(axes)):
        if axes[axis, RESULT_STRIDE]:
            in_left += states[axes[axis, VARIABLE]] * axes[axis, LEFT_STRIDE]
            in_right += states[axes[axis, VARIABLE]] * axes[axis, RIGHT_STRIDE]
        else:
            choices *= axes[axis, LENGTH]
    best, most = 0, -np.inf
    for attempt in range(choices + 1):
        rest, one, other = attempt if attempt < choices else best, in_left, in_right
        for axis in range(len(axes)):
            if not axes[axis, RESULT_STRIDE]:
                rest, state = divmod(rest, axes[axis, LENGTH])
                states[axes[axis, VARIABLE]] = state
                one += state * axes[axis, LEFT_STRIDE]
                other += state * axes[axis, RIGHT_STRIDE]
        if left[one] + right[other] > most:
            best, most = attempt, left[one] + right[other]
