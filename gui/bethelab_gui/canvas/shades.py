"""Numbers as colours: an index for each item into a short list, so that they draw in batches."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from bethelab.arrays import Floats, Ints
from bethelab_gui.base.theme import Theme, mixed

_LEVELS = 24
_MOST_STATES = 256


@dataclass(frozen=True, eq=False)
class Shades:
    """A colour for each item. On a scale of sizes, the strongest one stands for `largest`."""

    index: NDArray[np.uint16]
    colours: tuple[QColor, ...]
    largest: float | None = None

    def colour(self, item: int) -> QColor:
        return self.colours[int(self.index[item])]

    def pixels(self) -> NDArray[np.uint32]:
        return np.array([colour.rgba() for colour in self.colours], np.uint32).take(self.index)

    def of(self, items: Ints) -> "Shades":
        return Shades(self.index[items], self.colours, self.largest)


def saturated(strengths: Floats) -> Floats:
    """From 0 to 1, and a half at a strength of 1: both weak and strong ones stay apart."""
    return np.asarray(1 - 1 / (1 + strengths))


def blank(count: int, theme: Theme) -> Shades:
    return Shades(np.zeros(count, np.uint16), (QColor(theme.undecided),))


def likeliest_states(values: Floats, starts: Ints) -> tuple[Ints, Floats]:
    """Each distribution's likeliest state, and its lead: from 0 if uniform to 1 if certain."""
    sizes = np.diff(starts)
    if (sizes == 2).all():
        lead = values[1::2] - values[::2]
        return (lead > 0).astype(np.int64), np.abs(lead)
    largest = np.maximum.reduceat(values, starts[:-1])
    is_top = np.flatnonzero(values == np.repeat(largest, sizes))
    top = (is_top[np.searchsorted(is_top, starts[:-1])] - starts[:-1]) % _MOST_STATES
    return top, (largest * sizes - 1) / np.maximum(sizes - 1, 1)


def of_distributions(values: Floats, starts: Ints, theme: Theme) -> Shades:
    """The likeliest state's colour, paler the nearer the distribution is to uniform."""
    top, confidence = likeliest_states(values, starts)
    index = top.astype(np.uint16) * np.uint16(_LEVELS) + _levels(confidence)
    ends = tuple(theme.state(state).name() for state in range(int(top.max(initial=1)) + 1))
    return Shades(index, _ramps(theme.undecided, ends))


def of_states(states: Ints, theme: Theme) -> Shades:
    index = (states % _MOST_STATES).astype(np.uint16)
    return Shades(index, tuple(map(theme.state, range(int(index.max(initial=1)) + 1))))


def of_sizes(values: Floats, theme: Theme, floor: float) -> Shades:
    """From none to the largest. Sizes under `floor` are rounding, and stay pale."""
    largest = float(values.max(initial=floor, where=np.isfinite(values)))
    return Shades(_levels(values / largest), _ramps(theme.undecided, (theme.bad,)), largest)


def of_bonds(strengths: Floats, signs: Ints, theme: Theme) -> Shades:
    """Attractive ones stay faint, so that the sign shows without colour too."""
    index = _levels(np.sqrt(saturated(strengths)) * np.abs(signs)) + np.uint16(_LEVELS) * (
        signs < 0
    )
    return Shades(index, _ramps(theme.undecided, (theme.edge, theme.repulsive)))


def _levels(shares: Floats) -> NDArray[np.uint16]:
    return np.asarray((shares.clip(0, 1) * (_LEVELS - 1) + 0.5).astype(np.uint16))


@cache
def _ramps(neutral: str, ends: tuple[str, ...]) -> tuple[QColor, ...]:
    return tuple(mixed(neutral, end, i / (_LEVELS - 1)) for end in ends for i in range(_LEVELS))
