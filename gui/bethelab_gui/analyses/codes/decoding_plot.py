"""The plot of a decoder's errors, sweep by sweep."""

import numpy as np
from PySide6.QtCore import Qt

from bethelab.arrays import Floats
from bethelab_gui.base.theme import theme
from bethelab_gui.plots.labels import End, label_ends, make_margin
from bethelab_gui.plots.plot import Plot, line_pen, method_pen


class DecodingPlot(Plot):
    """Wrong or erased bits and violated checks, against the optimal decoder's errors."""

    def __init__(self) -> None:
        super().__init__("Errors at each sweep", "sweeps", "count")
        self.count_along("bottom", "left")

    def draw(self, history: Floats, optimal: int | None, *, erasures: bool) -> None:
        """`history` has rows of sweep, bits wrong or undecided, and violated checks."""
        self.clear()
        look, (sweeps, errors, violated) = theme(), history.T
        last, most = max(sweeps[-1], 1), max(history[:, 1:].max(), optimal or 0, 2)
        self.keep_low(not np.ptp(history[:, 1:], axis=0).any())
        self.frame([0, last], [0, most], room=0.06)
        bits = "erased bits" if erasures else "wrong bits"
        lines = [(bits, look.accent, method_pen("bp", 2.5), errors)]
        if violated.any() or not erasures:
            dotted = line_pen(look.warning, 2, Qt.PenStyle.DotLine)
            lines.insert(0, ("violated checks", look.warning, dotted, violated))
        if optimal is not None:
            level = np.full(len(sweeps), optimal)
            lines.append(("MAP", look.text, method_pen("exact", 1.5), level))
        make_margin(self, [words for words, *_ in lines])
        for _, _, pen, counts in lines:
            self.curve(pen, np.append(sweeps, last), np.append(counts, counts[-1]))
        label_ends(self, [End(*line[:3], (last, line[3][-1])) for line in lines])
