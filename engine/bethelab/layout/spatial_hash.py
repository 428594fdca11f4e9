"""A grid of cells that finds the pairs of nodes that touch, in linear time."""

import numpy as np

from bethelab.arrays import Floats, Ints

VARIABLE_RADIUS = 0.2
FACTOR_RADIUS = 0.1
"""Half the side of a factor's square, and a little for its corners."""

_CELL = VARIABLE_RADIUS + FACTOR_RADIUS
_CELLS_PER_NODE = 12
_AROUND = [(right, down) for right in (-1, 0, 1) for down in (-1, 0, 1)]


class SpatialHash:
    """Nodes hashed by the cell that they stand in; the first `variable_count` are variables.

    A cell remembers its first node only, so in a heap of nodes some pairs go unnoticed.
    """

    def __init__(self, x: Floats, y: Floats, variable_count: int = 0) -> None:
        self._x, self._y, self._variable_count = x, y, variable_count
        self._stride = (int(np.ptp(x) / _CELL) + 8 if len(x) else 0) | 1
        self._mask = (1 << max(14, (_CELLS_PER_NODE * len(x)).bit_length())) - 1
        self._nodes = np.zeros(self._mask + 1, np.int32)  # a node's index + 1
        self._nodes[self._cells(x, y)[::-1] & self._mask] = np.arange(len(x), 0, -1)
        self._around = np.array([right + down * self._stride for right, down in _AROUND])

    def _cells(self, x: Floats, y: Floats) -> Ints:
        column, row = (np.floor(value / _CELL).astype(np.int64) for value in (x, y))
        return column + row * self._stride

    def touching(self, x: Floats, y: Floats, own: Ints | None = None) -> tuple[Ints, Ints]:
        """Pairs (i, node) for which a factor at (x[i], y[i]) touches that node, `own[i]` apart."""
        found = self._nodes.take((self._cells(x, y)[:, None] + self._around) & self._mask)
        if own is not None:
            found[found == own[:, None] + 1] = 0
        hits = np.flatnonzero(found.ravel() > 0)
        which, nodes = hits // len(_AROUND), found.ravel()[hits].astype(np.int64) - 1
        reach = np.where(nodes < self._variable_count, _CELL, 2.2 * FACTOR_RADIUS)
        close = (x[which] - self._x[nodes]) ** 2 + (y[which] - self._y[nodes]) ** 2 < reach**2
        return which[close], nodes[close]
