"""Anderson acceleration: the mixture of recent steps whose residuals cancel best.

Near a minimum with strong couplings the double loop creeps, its residual falling only as 1/t.
Mixing (Walker and Ni, SIAM J. Numer. Anal. 49, 2011) reaches the same point far sooner.
"""

import math
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats

DEPTH = 10
_MOST_NUMBERS = 10_000_000  # in all the steps kept
_RIDGE, _LONGEST_JUMP, _WORSE = 1e-8, 0.5, 3.0
_GROWTH, _FEWEST = 1.2, 3


class History(NamedTuple):
    """Where recent steps ended, and those steps, weighted.

    `least` is the shortest one's length, and `radius` the longest jump that is trusted.
    """

    ends: tuple[Floats, ...] = ()
    steps: tuple[Floats, ...] = ()
    least: float = math.inf
    radius: float = _LONGEST_JUMP

    def after(self, start: Floats, end: Floats, weights: Floats) -> tuple["History", Floats]:
        """With the step from `start` to `end`, and the point to go on from.

        Entries count by their `weights`; those at −∞ stay there. A mixture that has made the step
        much longer is taken back.
        """
        is_finite = end > -math.inf
        step = weights * np.subtract(end, start, where=is_finite, out=np.zeros(len(end)))
        length = float(np.linalg.norm(step))
        if length > _WORSE * self.least:
            return History(radius=self.radius / 8), np.where(is_finite, self.ends[-1], end)
        depth = min(DEPTH, max(2, _MOST_NUMBERS // len(end)))
        ends = (*self.ends[-depth:], np.where(is_finite, end, 0.0))
        radius = min(_GROWTH * self.radius, _LONGEST_JUMP)
        history = History(ends, (*self.steps[-depth:], step), min(self.least, length), radius)
        if len(ends) < _FEWEST:
            return history, end
        changes = np.diff(history.steps, axis=0)
        overlaps = changes @ changes.T
        overlaps += np.diag(_RIDGE * overlaps.diagonal() + 1e-300)
        jump = -np.linalg.solve(overlaps, changes @ step) @ np.diff(ends, axis=0)
        size = float(np.abs(weights * jump).max())
        return history, end + jump * (radius / max(size, radius))
