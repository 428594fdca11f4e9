"""What a sweep is made of: points, the work at each, and the rows that come back."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from bethelab.formats.export.csv_cells import Cell
from bethelab.model import limits
from bethelab.progress import Progress

Point = Mapping[str, Any]
Row = dict[str, Any]
"""Column → `Cell`: the point's own values, then what the work found there."""

Work = Callable[[Point, Progress], Mapping[str, Any]]
"""It must be picklable and depend on the point alone, so a seed belongs in the point."""

MOST_POINTS = 10**6


def grid(**axes: Iterable[Cell]) -> list[Point]:
    """Every combination of the values, the last axis fastest. A repeated value counts once.

    >>> grid(n=[4, 8], seed=range(2))
    [{'n': 4, 'seed': 0}, {'n': 4, 'seed': 1}, {'n': 8, 'seed': 0}, {'n': 8, 'seed': 1}]
    """
    values = [
        list(dict.fromkeys(map(plain, itertools.islice(axis, MOST_POINTS + 1))))
        for axis in axes.values()
    ]
    limits.within(MOST_POINTS, math.prod(map(len, values)), "points")
    return [dict(zip(axes, chosen, strict=True)) for chosen in itertools.product(*values)]


def plain(value: Any) -> Any:
    """A value as it reads back from a file: no numpy scalar, enumeration, truth value or NaN."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return int(value)
    return None if isinstance(value, float) and math.isnan(value) else value


def row_at(work: Work, point: Point, progress: Progress) -> Row:
    return {name: plain(value) for name, value in {**point, **work(point, progress)}.items()}


def described(point: Point) -> str:
    """
    >>> described({"beta": 0.5, "method": "bp"})
    'beta=0.5, method=bp'
    """
    return ", ".join(f"{name}={value}" for name, value in point.items())
