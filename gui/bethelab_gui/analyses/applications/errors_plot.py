"""The plot of an application's errors, sweep by sweep."""

import numpy as np

from bethelab.arrays import Floats
from bethelab_gui.base.theme import theme
from bethelab_gui.plots.labels import End, label_ends, make_margin
from bethelab_gui.plots.plot import Plot, line_pen, method_pen


class ErrorsPlot(Plot):
    """How wrong the likeliest states are, against how wrong the data were."""

    def __init__(self) -> None:
        super().__init__("The application's errors by sweep", "sweeps")
        self.count_along("bottom", "left")
        self._last = 0.0  # The axis stays while a curve is on its way.

    def draw(
        self, history: Floats, measure: str, names: tuple[str, ...], before: float | None
    ) -> None:
        """`history` has rows of sweep and errors. `names` label `before` and the curve."""
        self.clear()
        self.set_titles("sweeps", measure)
        look, (sweeps, errors), curve = theme(), history.T, method_pen("bp", 2.5)
        last = sweeps.max(initial=2) if len(history) else max(self._last, 2)
        self._last = last
        self.frame([0, last], [0, errors.max(initial=max(before or 0, 1))], room=0.08)
        if not len(history):
            return
        self.curve(curve, np.append(sweeps, last), np.append(errors, errors[-1]))
        if before is not None:
            make_margin(self, names)
            self.curve(level := line_pen(look.good, 2), np.array([0, last]), np.full(2, before))
            ends = [
                End(names[0], look.good, level, (last, before)),
                End(names[1], look.accent, curve, (last, errors[-1])),
            ]
            label_ends(self, ends)
