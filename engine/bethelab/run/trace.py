"""The curves of a run."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints, read_only
from bethelab.run.snapshot import RunSnapshot

SMALL_GRAPH = 2000  # edges


class Point(NamedTuple):
    """One position's values on the curves."""

    position: int
    message_form: float
    belief_form: float
    residual: float


@dataclass(frozen=True, eq=False)
class Trace:
    """F and the residual at rising positions, from 0. They may be infinite, but are never NaN.

    Where there is no free energy (after a contradiction, and under max-product) both forms are +∞.
    """

    positions: Ints
    message_form: Floats
    belief_form: Floats
    residual: Floats

    @classmethod
    def through(cls, points: list[Point]) -> "Trace":
        positions = np.array([point.position for point in points], np.int64)
        curves = np.array([point[1:] for point in points]).reshape(-1, 3).T
        return cls(read_only(positions), *(read_only(curve.copy()) for curve in curves))


def point_of(snapshot: RunSnapshot) -> Point:
    return Point(snapshot.position, *(snapshot.forms or (math.inf, math.inf)), snapshot.residual)
