"""Kikuchi's sum as a waterfall: the clusters overshoot, and their overlaps bring it back."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QColor

from bethelab.arrays import Floats
from bethelab_gui.base.theme import theme
from bethelab_gui.plots.bars import Bars, name_columns
from bethelab_gui.plots.labels import End, label_ends, make_margin
from bethelab_gui.plots.plot import Plot, method_pen


class RegionPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Kikuchi's sum, term by term", "terms, in the table's order", "sum so far")

    def draw(self, terms: Floats, colours: Sequence[QColor]) -> None:
        sums, places = np.append(0, np.cumsum(terms)), np.arange(len(terms))
        sides, pen = np.array([-0.5, len(terms) - 0.5]), method_pen("kikuchi", 1.5)
        self.clear()
        self.frame(sides, sums)
        make_margin(self, ["Kikuchi"])
        Bars(self).show(places - 0.38, places + 0.38, sums[:-1], sums[1:], colours)
        self.curve(pen, sides, np.full(2, sums[-1]))
        label_ends(self, [End("Kikuchi", theme().method("kikuchi")[0], pen, (sides[1], sums[-1]))])
        name_columns(self, places, [str(place + 1) for place in places])
