"""Many upright rectangles in a few calls. Each is given by its `low` and its `high` corner."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bethelab.arrays import Floats, Ints, elements_of, place_in_row, starts_of
from bethelab_gui.base.theme import Theme
from bethelab_gui.canvas.shades import Shades


def rectangles(low: Floats, high: Floats) -> list[QRectF]:
    return [QRectF(*box) for box in np.hstack([low, high - low]).tolist()]


def fill(painter: QPainter, low: Floats, high: Floats, colour: str | QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRects(rectangles(low, high))


def fill_shaded(painter: QPainter, low: Floats, high: Floats, shades: Shades, items: Ints) -> None:
    index = shades.index[items]
    for shade in np.flatnonzero(np.bincount(index)).tolist():
        fill(painter, low[index == shade], high[index == shade], shades.colours[shade])


def by_state(theme: Theme, states: Ints) -> Iterator[tuple[QColor, Ints]]:
    """The colour of each state that occurs, and where it does."""
    for state in np.flatnonzero(np.bincount(states)).tolist():
        yield theme.state(state), np.flatnonzero(states == state)


def draw_divided(
    painter: QPainter,
    theme: Theme,
    low: Floats,
    high: Floats,
    values: Floats,
    starts: Ints,
    rows: Ints,
    axis: int = 0,
) -> None:
    """Each box is divided along the `axis` as one of these rows of probabilities is."""
    counts, shares = starts[rows + 1] - starts[rows], values[elements_of(starts, rows)]
    ends = np.cumsum(shares) - np.repeat(np.arange(len(counts)), counts)
    first, last = np.repeat(low, counts, axis=0), np.repeat(high, counts, axis=0)
    start, length = first[:, axis].copy(), last[:, axis] - first[:, axis]
    first[:, axis], last[:, axis] = (np.rint(start + length * at) for at in (ends - shares, ends))
    seen = np.flatnonzero(last[:, axis] > first[:, axis])
    for colour, chosen in by_state(theme, place_in_row(starts_of(counts))[seen]):
        fill(painter, first[seen[chosen]], last[seen[chosen]], colour)
