"""The view of the density of states, its Boltzmann weights, and the microcanonical entropy."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from bethelab import FactorGraph
from bethelab.analysis.temperature.thermodynamics import differs_only_in_beta
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.labels import LINE
from bethelab_gui.plots.plot import Plot, line_pen
from bethelab_gui.widgets.basics import row
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.temperature.density_of_states import Boltzmann, DensityOfStates

    Answer = tuple[FactorGraph, DensityOfStates, Boltzmann]


class View(AnalysisView):
    summary = "The configurations at each energy. Raise β, and their weight moves to low energy."
    activity = "Counting configurations"
    reveals_exact = True

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.answer: Answer | None = None
        names = (
            ("Configurations", ""),
            ("Energy U", "Energy"),
            ("Entropy S", "Entropy"),
            ("Heat capacity C", "Heat capacity"),
        )
        self.tiles = [Tile(*each) for each in names]
        self.weights = Plot("Density of states and Boltzmann weights", "", "share of peak")
        self.entropy = Plot("Microcanonical entropy", "energy E", "S = ln g")
        self.reading = Fitted(role="muted")
        self.extras += [self.tiles[0], self.reading]
        for plot in (self.weights, self.entropy):
            plot.pointed.connect(self._pointed)
        self.body.addLayout(row(*self.tiles))
        self.body.addWidget(self.weights, 1)
        self.body.addWidget(self.entropy, 1)
        self.body.addWidget(self.reading)
        self.body_controls.append(self.entropy)  # the stage has room for one plot

    def recompute(self) -> None:
        self.compute(partial(_count, self.workspace.graph, self.answer), self._draw)

    def layers(self) -> Layers:
        """The count is exact, and owes nothing to the run."""
        return Layers(beliefs=False, messages=False)

    def _draw(self, answer: "Answer") -> None:
        self.answer = _, states, at = answer
        total, levels = int(states.counts.sum()), len(states.counts)
        grouping = f"in bins of {text.short(states.bin_width, 2)}" if states.bin_width else ""
        self.tiles[0].tell(f"{total:,}", grouping or "on " + text.counted(levels, "level"))
        self.tiles[1].tell_value(at.energy, f"± {text.short(at.spread, 3)}")
        self.tiles[2].tell_value(at.entropy, "ln Z + βU")
        self.tiles[3].tell_value(at.heat_capacity, "β² var E")
        span = float(np.ptp(states.energies)) or 2.0
        spacing = states.bin_width or float(np.diff(states.energies).min(initial=span / 12))
        width = max(0.85 * min(spacing, span / 12), span / 200)
        middle = (states.energies[0] + states.energies[-1]) / 2
        sides = [middle - 0.55 * span, middle + 0.55 * span]
        for plot in (self.weights, self.entropy):
            plot.clear()
            plot.set_left_width(52)
        self._draw_weights(states, at, sides, width)
        self._draw_entropy(states, at, sides)
        self._pointed(math.nan, math.nan)

    def _draw_weights(
        self, states: "DensityOfStates", at: "Boltzmann", sides: list[float], width: float
    ) -> None:
        plot, look = self.weights, theme()
        plot.set_titles("energy E" if self.is_bare else "", "share of peak")
        counts, weights = states.counts / states.counts.max(), at.weights / at.weights.max()
        headroom = min(0.5, 2.2 * look.px(LINE) / max(plot.item.vb.height(), 1))
        plot.frame(sides, [0, 1 / (1 - headroom)], room=0)
        plot.item.getAxis("left").setTicks([[(0, "0"), (0.5, "0.5"), (1, "1")]])
        for heights, breadth, colour in (
            (counts, width, faded(look.muted, 0.45)),
            (weights, 0.55 * width, look.text),
        ):
            pen = line_pen(colour, 0.6)
            plot.item.addItem(
                pg.BarGraphItem(
                    x=states.energies, height=heights, width=breadth, brush=colour, pen=pen
                )
            )
        for words, heights, colour, line in (
            ("configurations g(E)", counts, look.muted, 0),
            (
                "weight g(E) exp(−βE)/Z" if self.is_narrow else "Boltzmann weight g(E) exp(−βE)/Z",
                weights,
                look.text,
                1,
            ),
        ):
            peak = states.energies[heights.argmax()]
            side = (peak - sides[0]) / (sides[1] - sides[0])
            plot.write(words, colour, (peak, 1), (side, 1 + 0.75 * line), backed=False)

    def _draw_entropy(self, states: "DensityOfStates", at: "Boltzmann", sides: list[float]) -> None:
        """The likeliest level has the greatest S(E) − βE, so a line of slope β touches there."""
        plot, look, entropies = self.entropy, theme(), states.entropies
        top = 1.3 * max(entropies.max(), at.entropy, 1)
        plot.frame(sides, [0, top], room=0.06)
        likeliest = at.weights.argmax()
        touch = states.energies[likeliest], entropies[likeliest]
        reach = min((sides[1] - sides[0]) / 4, (0.85 * top - touch[1]) / (abs(at.beta) or 1e-9))
        steps = np.array([-reach, reach])
        plot.curve(line_pen(look.text, 1.6), touch[0] + steps, touch[1] + at.beta * steps)
        plot.curve(line_pen(faded(look.muted, 0.4), 1), states.energies, entropies)
        plot.dots(states.energies, entropies, 7 if len(entropies) < 60 else 5, brush=look.muted)
        plot.dots([touch[0]], [touch[1]], 13, brush=None, pen=line_pen(look.text, 2))
        where = "slope" if self.is_narrow else "the likeliest level, where the slope is"
        plot.write(f"○ {where} β = {text.short(at.beta)}", look.text, (sides[0], top), (0, 0.2))
        pen = line_pen(look.text, 1, Qt.PenStyle.DotLine)
        plot.curve(pen, np.full(2, at.energy), np.array([-1, at.entropy]))
        plot.dots([at.energy], [at.entropy], 12, symbol="d", brush=look.text)
        words = "◆ U and S" if self.is_narrow else "◆ canonical U and S"
        plot.write(words, look.text, (sides[1], top), (1, 0.2))

    def _pointed(self, energy: float, _: float) -> None:
        if self.answer and self.has_answer:
            __, states, at = self.answer
            gaps = np.abs(states.energies - energy)
            level = at.weights.argmax() if math.isnan(energy) else gaps.argmin()
            shown = text.short(round(states.energies[level], 9))
            self.reading.setText(
                f"E {'≈' if states.bin_width else '='} {shown}:"
                f" {text.counted(int(states.counts[level]), 'configuration')},"
                f" S(E) = {text.number(states.entropies[level])},"
                f" probability {text.short(at.weights[level])}"
            )


def _count(graph: FactorGraph, earlier: "Answer | None", task: Task) -> "Answer":
    """A change of β alone needs no new count."""
    from bethelab.analysis.temperature.density_of_states import density_of_states

    if earlier and differs_only_in_beta(graph.freeze(), earlier[0].freeze()):
        states = earlier[1]
    else:
        states = density_of_states(graph, progress=task)
    return graph, states, states.boltzmann(graph.beta)
