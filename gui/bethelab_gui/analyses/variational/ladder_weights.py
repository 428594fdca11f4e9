"""The ladder's second page: F as a slider takes the edge weights from the trees' to Bethe's."""

import math
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QWidget

from bethelab import Status
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.label_placement import LabelPlacer, Place, along
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.plots.true_line import TrueLine
from bethelab_gui.widgets.basics import column, holder, label, row
from bethelab_gui.widgets.dial import Slider
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.variational.edge_weights import Reweighting

STEPS = 20


class WeightsPage(QWidget):
    """The plot's axis is the slider's: 0 for tree-reweighted BP, and 1 for the Bethe minimum."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.way: list[Reweighting] = []
        self.crossing: float | None = None
        self.weight, self.value, self.gap = Tile("mean weight ρ", "ρ"), Tile("F"), Tile("gap")
        self.plot = Plot("Free energy by edge weight", "mean edge weight ρ", "free energy F")
        self.slider = Slider("Edge weights, from the spanning trees' to Bethe's")
        self.slider.setRange(0, STEPS)
        self.slider.setPageStep(STEPS // 4)
        self._tiles = holder(row(self.weight, self.value, self.gap))
        layout = column(
            self._tiles,
            self.plot,
            row(label("Trees"), self.slider, label("Bethe")),
            spacing=8,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.slider.valueChanged.connect(self._draw)
        self.plot.pressed.connect(lambda x, _: self.move_to(x))

    @property
    def share(self) -> float:
        return self.slider.value() / STEPS

    def move_to(self, share: float) -> None:
        self.slider.setValue(round(STEPS * min(max(share, 0), 1)))

    def show_way(self, way: "list[Reweighting]") -> None:
        self.way = way
        self._draw()

    def remarks(self) -> list[str]:
        said = ["F = U − Σ Sᵢ + Σ ρₐ Iₐ counts each factor's mutual information ρ times."]
        if self.crossing is not None:
            said.append("Some weights give the true F, but only the truth tells which.")
        if self._unsettled:
            said.append("At a cross the descent did not converge.")
        return said

    @property
    def _unsettled(self) -> list[int]:
        statuses = enumerate(each.result.status for each in self.way)
        return [place for place, status in statuses if status is Status.NOT_CONVERGED]

    def _truth(self) -> tuple[float, float | None]:
        """The exact F, or a sampled one with its error. NaN if neither is to be had."""
        state = self._workspace.view_state()
        if (sampled := self._workspace.sampled) is None:
            return TrueLine.level(state), None
        if sampled.ln_z_error is None or sampled.free_energy is None:
            return math.nan, None
        return sampled.free_energy, sampled.ln_z_error

    def _draw(self) -> None:
        from bethelab.variational.edge_weights import crossing

        if not self.way:
            return
        plot, look, (truth, error) = self.plot, theme(), self._truth()
        shares = np.array([each.share for each in self.way])
        heights = np.array([each.result.free_energy for each in self.way], float)
        means, place = [each.mean_weight for each in self.way], self.slider.value()
        self.crossing = crossing(self.way, truth)
        plot.clear()
        plot.frame([-0.03, 1.03], np.append(heights, truth), room=0.2)
        ticks = [(shares[at], f"{means[at]:.2f}") for at in range(0, STEPS + 1, STEPS // 4)]
        plot.item.getAxis("bottom").setTicks([ticks])
        across, level = np.array([0.0, 1.0]), np.full(2, truth)
        true_method = "exact" if error is None else "estimate"
        plot.curve(method_pen(true_method, 1.5), across, level)
        plot.curve(line_pen(faded(look.accent, 0.3), 1.6), shares, heights)
        plot.curve(line_pen(look.accent, 2.6), shares[: place + 1], heights[: place + 1])
        gap_pen = line_pen(faded(look.warning, 0.75), 3)
        plot.curve(gap_pen, np.full(2, self.share), np.array([truth, heights[place]]))
        plot.dots(shares[self._unsettled], heights[self._unsettled], 9, symbol="x", brush=look.bad)
        room = LabelPlacer(plot, [(shares, heights), (across, level)])

        def write(words: str, colour: str, places: list[Place]) -> None:
            plot.write(words, colour, *room.take(words, places))

        for at, method, words in (0, "trw", "tree-reweighted"), (STEPS, "bp", "Bethe"):
            colour, side = look.method(method)[0], at / STEPS
            plot.dots([shares[at]], [heights[at]], 9, brush=colour)
            write(words, colour, [((side, heights[at]), (side, up)) for up in _outward(side)])
        if self.crossing is not None:
            plot.dots([self.crossing], [truth], 9, symbol="d", brush=look.text)
            words = f"crosses at ρ = {np.interp(self.crossing, shares, means):.2f}"
            corners = (1.0, 1.1), (0.0, -0.1), (1.0, -0.1), (0.0, 1.1)
            write(words, look.text, [((self.crossing, truth), corner) for corner in corners])
        if math.isfinite(truth):
            words = "exact −ln Z" if error is None else f"sampled −ln Z {text.plus_minus(error)}"
            write(words, look.method(true_method)[0], along(across, level, above=True))
        ring = line_pen(look.accent, 2)
        plot.dots([self.share], [heights[place]], 16, pen=ring, brush=None)
        self._tiles.setHidden(look.presenting)
        if look.presenting:
            words = f"gap {text.number(heights[place] - truth, 2, signed=True)}"
            middle = self.share, (heights[place] + truth) / 2
            write(words, look.warning, [(middle, (side, 0.5)) for side in (-0.1, 1.1)])
        self._tell(self.way[place], heights[place] - truth, error)

    def _tell(self, here: "Reweighting", gap: float, error: float | None) -> None:
        ends = {0.0: "from spanning trees", 1.0: "Bethe's"}
        self.weight.tell(f"{here.mean_weight:.3f}", ends.get(here.share, "between"))
        if here.result.status is Status.NOT_CONVERGED:
            self.value.tell_value(here.result.free_energy, "not converged", "warning")
        else:
            self.value.tell_value(here.result.free_energy, "no bound" if here.share else "a bound")
        if math.isnan(gap):
            self.gap.tell("hidden" if self._workspace.exact_hidden else text.NOTHING)
        elif error is None:
            self.gap.tell(text.number(gap, signed=True), "to exact")
        else:
            self.gap.tell(text.within(gap, error, signed=True), "to sampled")


def _outward(side: float) -> tuple[float, float]:
    """The curve rises, so the name of its left end goes below it and that of its right above."""
    return (1.2, -0.2) if side else (-0.2, 1.2)
