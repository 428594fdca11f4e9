"""Extrapolation of sweeps that creep in a straight line, and Kikuchi's choice of solver."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats

CALM, _WILD = 0.1, 100.0  # changes of a logarithm in one sweep
_STRIDE, _STRIDES_A_REVIEW = 10, 5
_STRAIGHT, _STEADY = 0.98, 0.9  # cosines between one stride and the next
_LONGEST_LEAP, _MOST_STRIDES_A_LEAP = 0.5, 100.0


class Solver(Enum):
    """A kind of Kikuchi sweep. The value is the share of each concave entropy to linearise."""

    GENERALISED_BP = 0.55
    DAMPED_BP = 0.85
    DOUBLE_LOOP = 1.0

    @property
    def surer(self) -> "Solver":
        return Solver.DAMPED_BP if self is Solver.GENERALISED_BP else Solver.DOUBLE_LOOP


class Acceleration(NamedTuple):
    """What a Kikuchi run remembers in order to extrapolate, and to change solver when it stalls.

    `marks` are the states at the ends of the last strides. `peak` is the largest change since the
    last review, and `earlier_peak` that of the stretch before.
    """

    solver: Solver = Solver.GENERALISED_BP
    age: int = 0
    marks: tuple[Floats, ...] = ()
    peak: float = 0.0
    earlier_peak: float = math.inf
    is_steady: bool = False

    def after(self, state: Floats, inner: slice, change: float) -> tuple["Acceleration", Floats]:
        """One sweep on, with the state to go on from. `inner` picks its log beliefs."""
        acceleration = self._replace(age=self.age + 1, peak=max(self.peak, change))
        if acceleration.age % _STRIDE:
            return acceleration, state
        state, marks, cosine = extrapolated(self.marks, state, inner)
        acceleration = acceleration._replace(
            marks=marks, is_steady=acceleration.is_steady or cosine > _STEADY
        )
        if (
            acceleration.age % (_STRIDE * _STRIDES_A_REVIEW)
            or acceleration.solver is Solver.DOUBLE_LOOP
        ):
            return acceleration, state
        is_stalled = acceleration.peak > 0.8 * acceleration.earlier_peak
        if change > _WILD or (is_stalled and not (acceleration.is_steady and change < CALM)):
            return Acceleration(acceleration.solver.surer), state
        return Acceleration(
            acceleration.solver, acceleration.age, acceleration.marks, 0.0, acceleration.peak
        ), state


def extrapolated(
    marks: tuple[Floats, ...], state: Floats, inner: slice
) -> tuple[Floats, tuple[Floats, ...], float]:
    """The state to go on from, the new marks, and the cosine between the last two strides.

    `marks` are the states at the ends of earlier strides, and `inner` picks their log beliefs.
    """
    if len(marks) < 2:
        return state, (*marks, state), 0.0
    cosine, strides = _heading(*(mark[inner] for mark in (*marks, state)))
    if cosine > _STRAIGHT and strides > 1:
        return state + strides * _difference(state, marks[1]), (), cosine
    return state, (marks[1], state), cosine


def _heading(first: Floats, second: Floats, third: Floats) -> tuple[float, float]:
    """The cosine between two strides, and how many more of the second lie ahead.

    Strides that shrink by ρ add up to ρ/(1 − ρ) (Aitken). A leap only ever goes forwards, so
    unlike Newton's or Anderson's method it cannot land on an unstable point.
    """
    old, new = _difference(second, first), _difference(third, second)
    weights = np.exp(third)
    overlap, old_size, new_size = (
        float((weights * one * other).sum()) for one, other in ((old, new), (old, old), (new, new))
    )
    if overlap <= 0 or not old_size * new_size:
        return 0.0, 0.0
    ratio = overlap / old_size
    strides = min(ratio / (1 - ratio) if ratio < 1 else math.inf, _MOST_STRIDES_A_LEAP)
    cosine = overlap / math.sqrt(old_size * new_size)
    # A small belief may fall a long way without harm, but not rise.
    length = max(float(new.max()), float(np.abs(new * np.sqrt(weights)).max()))
    return cosine, min(strides, _LONGEST_LEAP / length)


def _difference(later: Floats, earlier: Floats) -> Floats:
    return np.asarray(
        np.subtract(later, earlier, where=later > -math.inf, out=np.zeros(len(later)))
    )
