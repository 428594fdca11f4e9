"""Counting the crossings of a drawing, in quadratic time. Points are complex numbers here."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools

Points = NDArray[np.complex128]

_GRAZE = 0.3
GRAZE_COST = 3


def fewest_crossings(
    draw: Callable[[int], Points], tries: int, lines: Callable[[Points], tuple[Points, Points]]
) -> Points:
    """The best of so many drawings, or the first that has no crossing at all."""
    best = draw(0)
    least = crossing_cost(*lines(best), best) if tries > 1 else 0
    for attempt in range(1, tries):
        if not least:
            break
        points = draw(attempt)
        if (count := crossing_cost(*lines(points), points)) < least:
            best, least = points, count
    return best


def crossing_cost(starts: Points, ends: Points, nodes: Points) -> float:
    """The number of crossings among these straight lines, and more for each node run over."""
    crossings = crossing(starts, ends, starts, ends).sum() / 2
    return float(crossings + GRAZE_COST * grazing(starts, ends, nodes).sum())


def crossing(starts: Points, ends: Points, other_starts: Points, other_ends: Points) -> Bools:
    """Whether each line crosses each other line. A shared end is no crossing."""
    return _parts(starts, ends, other_starts, other_ends) & (
        _parts(other_starts, other_ends, starts, ends).T
    )


def grazing(starts: Points, ends: Points, nodes: Points) -> Bools:
    """Whether each line runs over each node, its own ends apart."""
    seen, lengths = _seen_from(starts, ends, nodes), np.abs(ends - starts)[:, None]
    between = (seen.real > 1e-6) & (seen.real < lengths**2 - 1e-6)
    return np.asarray(between & (np.abs(seen.imag) < _GRAZE * lengths))


def _parts(starts: Points, ends: Points, ones: Points, others: Points) -> Bools:
    return _seen_from(starts, ends, ones).imag * _seen_from(starts, ends, others).imag < -1e-9


def _seen_from(starts: Points, ends: Points, points: Points) -> Points:
    """How far along (real) and aside (imaginary) of each line a point lies, times its length."""
    return (points - starts[:, None]) * (ends - starts).conj()[:, None]
