"""The EXIT curve with Maxwell's construction, and the marks of the two thresholds."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt

from bethelab.codes.channels import ERASURES
from bethelab.run.methods import BP, EXACT
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.labels import text_width
from bethelab_gui.plots.plot import Plot, line_pen, method_pen

if TYPE_CHECKING:
    from bethelab.codes.chart import ExitChart, Thresholds


def mark_thresholds(plot: Plot, places: "Thresholds", noises: "Thresholds") -> None:
    """Two upright lines, named along the top, and the range between them shaded."""
    look, (low, high) = theme(), plot.y_range
    plot.shade((places.bp, places.map), faded(look.warning, 0.11))
    room, (left, right) = text_width("MAP 0.0000") * plot.pixel_size()[0], plot.x_range
    # BP's name ends at its line, unless the edge of the plot or the other name is in the way.
    first = min(max(places.bp, left + room), right - room)
    for name, method, place, noise, written_at, anchor in (
        ("BP", BP.name, places.bp, noises.bp, first, (1, 0)),
        ("MAP", EXACT.name, places.map, noises.map, max(first, places.map), (0, 0)),
    ):
        plot.curve(method_pen(method, 1, 0.6), np.full(2, place), np.array([low, high]))
        plot.write(
            f"{name} {text.short(noise)}", look.method(method)[0], (written_at, high), anchor
        )


class ExitPlot(Plot):
    """BP's and the optimal decoder's EXIT curves, and the equal areas that relate them."""

    def __init__(self) -> None:
        super().__init__("EXIT curve")

    def draw(self, chart: "ExitChart", *, brief: bool) -> None:
        self.clear()
        look, erasures = theme(), chart.channel is ERASURES
        self.set_titles(
            "erasure probability ε" if erasures else "channel entropy, 1 − capacity",
            "EXIT value" if erasures else "GEXIT value",
        )
        self.item.setRange(xRange=(0, 1.005), yRange=(-0.02, 1.2), padding=0)
        mark_thresholds(self, chart.entropies, chart.thresholds)
        self.fill(np.append(chart.map[0], 1), np.append(chart.map[1], 0), faded(look.muted, 0.09))
        for lobe in chart.lobes:
            self.fill(*lobe, faded(look.accent, 0.33))
        self.curve(line_pen(look.accent, 1.5, Qt.PenStyle.DotLine), *chart.curve)
        self.curve(method_pen("bp", 2.5), *chart.bp)
        self.curve(method_pen("exact", 1.8), *chart.map)
        self._annotate(chart, brief)

    def _annotate(self, chart: "ExitChart", brief: bool) -> None:
        """Notes on the band stand on whichever side of it has the room."""
        look, bp, optimal = theme(), chart.entropies.bp, chart.entropies.map
        area = "area = rate" if brief else f"area {text.number(chart.map_area, 3)} = rate"
        if optimal < 0.75:
            self.write(area, look.muted, (1, 0.55), (1, 0.5), backed=False)
        if not chart.lobes:
            return
        left = bp > 0.33
        side, anchor = (bp - 0.03, (1, 0.5)) if left else (optimal + 0.03, (0, 0.5))
        inside = 0.35 * bp + 0.65 * optimal
        lobe = float(np.interp(inside, *chart.bp))
        heights = (0.93, 0.75 * lobe) if left else (0.78, 0.3)
        for words, colour, height in (
            ("BP fails" if brief else "possible, but BP fails", look.warning, heights[0]),
            ("Maxwell" if brief else "Maxwell: equal areas", look.accent, min(heights[1], 0.7)),
        ):
            self.curve(line_pen(colour, 1), np.array([side, inside]), np.full(2, height))
            self.write(words, colour, (side, height), anchor)
        words = (
            "unstable: this lobe runs on past 1" if optimal < 0.53 and not brief else "runs on →"
        )
        if chart.lobes[1][0].max() > 0.999:
            self.write(words, look.accent, (1, 0.12), (1, 1), backed=False)
