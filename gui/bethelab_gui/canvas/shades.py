"""Numbers as colours: an index for each item into a short list, so that they draw in batches."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from bethelab.arrays import Floats, Ints, elements_of, starts_of
from bethelab_gui.base.theme import Theme, mixed

_LEVELS = 24


@dataclass(frozen=True, eq=False)
class Shades:
    """`largest` is the value that the strongest colour stands for, on a scale of sizes."""

    index: NDArray[np.uint8]
    colours: tuple[QColor, ...]
    largest: float | None = None

    def colour(self, item: int) -> QColor:
        return self.colours[int(self.index[item])]


def blank(count: int, theme: Theme) -> Shades:
    return Shades(np.zeros(count, np.uint8), (QColor(theme.neutral),))


def of_distributions(
    values: Floats, starts: Ints, theme: Theme, rows: Ints | None = None
) -> Shades:
    """The likeliest state's colour, paler the nearer the distribution is to uniform."""
    if rows is not None:
        values, starts = (
            values[elements_of(starts, rows)],
            starts_of(starts[rows + 1] - starts[rows]),
        )
    sizes = np.diff(starts)
    if (sizes == 2).all():
        lead = values[1::2] - values[::2]
        top, confidence = (lead > 0).astype(np.uint8), np.abs(lead)
    else:
        largest = np.maximum.reduceat(values, starts[:-1])
        is_top = np.flatnonzero(values == np.repeat(largest, sizes))
        top = (is_top[np.searchsorted(is_top, starts[:-1])] - starts[:-1]) % len(theme.states)
        confidence = (largest * sizes - 1) / np.maximum(sizes - 1, 1)
    index = top.astype(np.uint8) * np.uint8(_LEVELS) + _levels(confidence)
    return Shades(index, _ramps(theme.neutral, theme.states))


def of_sizes(values: Floats, theme: Theme, floor: float) -> Shades:
    """From none to the largest. Sizes under `floor` are rounding, and stay pale."""
    largest = float(values.max(initial=floor, where=np.isfinite(values)))
    return Shades(_levels(values / largest), _ramps(theme.neutral, ("#c2185b",)), largest)


def _levels(shares: Floats) -> NDArray[np.uint8]:
    return np.asarray((shares.clip(0, 1) * (_LEVELS - 1) + 0.5).astype(np.uint8))


@cache
def _ramps(neutral: str, ends: tuple[str, ...]) -> tuple[QColor, ...]:
    return tuple(mixed(neutral, end, i / (_LEVELS - 1)) for end in ends for i in range(_LEVELS))
