"""Watching Kikuchi's sweeps: leap ahead where they creep, and change course where they stall."""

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
    """The value is the share of each concave entropy that is held at its tangent."""

    GENERALISED_BP = 0.55
    DAMPED_BP = 0.85
    DOUBLE_LOOP = 1.0

    @property
    def surer(self) -> "Solver":
        return Solver.DAMPED_BP if self is Solver.GENERALISED_BP else Solver.DOUBLE_LOOP


class Pace(NamedTuple):
    """`marks` are the states at the ends of the last strides. `peak` is the largest change since
    the last review, and `earlier_peak` that of the stretch before."""

    solver: Solver = Solver.GENERALISED_BP
    age: int = 0
    marks: tuple[Floats, ...] = ()
    peak: float = 0.0
    earlier_peak: float = math.inf
    is_steady: bool = False

    def after(self, state: Floats, inner: slice, change: float) -> tuple["Pace", Floats]:
        """One sweep on, with the state to go on from. `inner` picks its log beliefs."""
        pace = self._replace(age=self.age + 1, peak=max(self.peak, change))
        if pace.age % _STRIDE:
            return pace, state
        marks = (*self.marks[-2:], state)
        if len(marks) == 3:
            cosine, strides = _heading(*(mark[inner] for mark in marks))
            pace = pace._replace(is_steady=pace.is_steady or cosine > _STEADY)
            if cosine > _STRAIGHT and strides > 1:
                state, marks = state + strides * _difference(state, marks[1]), ()
        pace = pace._replace(marks=marks[-2:])
        if pace.age % (_STRIDE * _STRIDES_A_REVIEW) or pace.solver is Solver.DOUBLE_LOOP:
            return pace, state
        is_stalled = pace.peak > 0.8 * pace.earlier_peak
        if change > _WILD or (is_stalled and not (pace.is_steady and change < CALM)):
            return Pace(pace.solver.surer), state
        return Pace(pace.solver, pace.age, pace.marks, 0.0, pace.peak), state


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
