"""Bars between two heights, for waterfalls and histograms."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtGui import QColor

from bethelab_gui.plots.plot import Plot


class Bars:
    """A set of bars on a plot, which can be shown anew."""

    def __init__(self, plot: Plot) -> None:
        self.item = pg.BarGraphItem(x0=[0], x1=[0], y0=[0], y1=[0], pen=pg.mkPen(None))
        plot.item.addItem(self.item)

    def show(
        self,
        lefts: ArrayLike,
        rights: ArrayLike,
        starts: ArrayLike,
        stops: ArrayLike,
        colours: Sequence[str | QColor],
    ) -> None:
        """A bar with an end that is not finite is left out."""
        boxes = np.array(np.broadcast_arrays(lefts, rights, starts, stops), float)
        drawn = np.flatnonzero(np.isfinite(boxes).all(axis=0))
        self.item.setVisible(len(drawn) > 0)
        if len(drawn):
            x0, x1, y0, y1 = boxes[:, drawn]
            brushes = [QColor(colours[bar]) for bar in drawn.tolist()]
            self.item.setOpts(x0=x0, x1=x1, y0=y0, y1=y1, brushes=brushes)


def name_columns(plot: Plot, places: ArrayLike, names: Sequence[str], side: str = "bottom") -> None:
    """Words along an axis, in place of its numbers."""
    ticks = list(zip(np.asarray(places, float).tolist(), names, strict=True))
    plot.item.getAxis(side).setTicks([ticks])
