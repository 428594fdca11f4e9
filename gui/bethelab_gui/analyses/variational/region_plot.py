"""The plot of Kikuchi's sum: the clusters overshoot, and their overlaps bring it back."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from PySide6.QtGui import QColor

from bethelab.arrays import Floats
from bethelab.run.methods import KIKUCHI
from bethelab_gui.base import text
from bethelab_gui.base.theme import theme
from bethelab_gui.plots.bars import Bars, name_columns
from bethelab_gui.plots.labels import End, label_ends, make_margin, text_width
from bethelab_gui.plots.plot import Plot, method_pen


class RegionPlot(Plot):
    """A waterfall with one bar for each region."""

    def __init__(self) -> None:
        super().__init__("Kikuchi's sum, term by term", "", "sum so far")

    def draw(self, terms: Floats, colours: Sequence[QColor], kinds: Sequence[str]) -> None:
        sums, places = np.append(0, np.cumsum(terms)), np.arange(len(terms))
        sides, pen = np.array([-0.5, len(terms) - 0.5]), method_pen(KIKUCHI.name, 1.5)
        end = End(KIKUCHI.label, theme().method(KIKUCHI.name)[0], pen, (sides[1], sums[-1]))
        self.clear()
        self.frame(sides, sums)
        make_margin(self, [end.words])
        least = 1.5 * self.pixel_size()[1]  # so that the smallest term still shows
        stops = sums[:-1] + np.copysign(np.maximum(np.abs(terms), least), terms)
        Bars(self).show(places - 0.38, places + 0.38, sums[:-1], stops, colours)
        self.curve(pen, sides, np.full(2, sums[-1]))
        label_ends(self, [end])
        runs = [(kind, list(run)) for kind, run in groupby(range(len(kinds)), lambda at: kinds[at])]
        names = [text.counted(len(run), kind) for kind, run in runs]
        middles = np.array([np.mean(run) for _, run in runs])
        room = np.diff(middles).min(initial=np.inf) / self.pixel_size()[0]
        if max(map(text_width, names)) > room:
            names = [name.partition(" ")[2] for name in names]
        name_columns(self, middles, names)
