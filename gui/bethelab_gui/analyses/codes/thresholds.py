"""The view of an LDPC ensemble's thresholds: the noise that BP and the optimal decoder bear."""

import math
from typing import TYPE_CHECKING

import numpy as np

from bethelab import InputError, codes
from bethelab.arrays import Floats
from bethelab.codes.channels import CHANNELS, ERASURES
from bethelab_gui.analyses import UNSET
from bethelab_gui.analyses.bindings import Binding
from bethelab_gui.analyses.codes.controls import DegreeBoxes, NoiseDial, channel_choice
from bethelab_gui.analyses.codes.exit_plot import ExitPlot
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job
from bethelab_gui.base.theme import theme
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.plot import Plot, method_pen
from bethelab_gui.widgets.basics import column, row, set_role
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.codes.chart import ExitChart


class View(AnalysisView):
    summary = (
        "Density evolution follows BP on an endless random code. BP fails once a bad fixed point"
        " exists; the optimal decoder only once its Bethe entropy is positive."
    )
    activity = "Density evolution"
    follows_model = False

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.chart: ExitChart | None = None
        self.errors: Floats | None = None
        self._evolving = Job(workspace.jobs)
        self.degrees, self.channel = DegreeBoxes(self.refresh), channel_choice(self.refresh)
        self.controls.addWidget(self.channel)
        self.controls.addWidget(self.degrees, 1)
        self.tiles = [
            Tile("BP threshold", "BP"),
            Tile("MAP threshold", "MAP"),
            Tile("Shannon limit", "Shannon"),
        ]
        self.exit, self.noise, self.outcome = ExitPlot(), NoiseDial(), Fitted()
        self.trajectory = Plot("Density evolution")
        self.trajectory.count_along("bottom")
        self.body.addLayout(row(*self.tiles))
        evolution = column(row(self.noise, self.outcome, spacing=12), self.trajectory, spacing=8)
        self.body.addLayout(plots := row(self.exit, evolution, spacing=8), 1)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        self.extras += self.tiles
        self.body_controls.append(self.noise)
        self.noise.changed.connect(self._evolve)
        self.exit.pressed.connect(self._press)
        self.bind("channel", self.channel, self.refresh)
        self.bind("bits", self.degrees.bits, self.refresh)
        self.bind("checks", self.degrees.checks, self.refresh)
        self.bind("noise", Binding(lambda: self.noise.value, self._set_noise, waits=True))

    def recompute(self) -> None:
        channel = CHANNELS[self.channel.currentIndex()]
        try:
            ensemble = self.degrees.ensemble()
        except InputError as error:
            self.show_message(str(error))
            return
        if self.chart and (self.chart.ensemble, self.chart.channel) == (ensemble, channel):
            self.recall(self._draw, self.chart)
        else:
            self.compute(
                lambda task: codes.exit_chart(ensemble, channel, progress=task), self._draw
            )

    def _set_noise(self, noise: float) -> None:
        """Unless it is given, it is just below BP's threshold."""
        assert self.chart
        if not math.isfinite(noise):
            noise = float(f"{0.985 * self.chart.thresholds.bp:.3g}")
        self.noise.show_noise(self.chart.channel, max(noise, self.chart.channel.least))
        self._evolve()

    def _press(self, entropy: float, _: float) -> None:
        if self.chart:
            channel = self.chart.channel
            noise = round(channel.noise_at_entropy(min(entropy, 0.999)), 3)
            self.noise.show_value(max(noise, channel.least))
            self._evolve()

    def _evolve(self) -> None:
        if (chart := self.chart) is None:
            return
        noise = self.noise.value

        def show(errors: Floats) -> None:
            self.errors = errors
            self._draw_trajectory(chart)

        def refuse(error: Exception) -> None:
            self.errors = None
            self.trajectory.clear()
            self.outcome.setText(text.sentence(str(error)))
            set_role(self.outcome, "bad")

        self._evolving.start(
            lambda task: codes.density_evolution(
                chart.ensemble, chart.channel, noise, progress=task
            ),
            show,
            refuse,
        )

    def _draw(self, chart: "ExitChart") -> None:
        channel, found = chart.channel, chart.thresholds
        if chart is not self.chart:
            self.chart, self.errors = chart, None
            self.trajectory.clear()
            self.outcome.clear()
            self._set_noise(UNSET)
        reason = "the Bethe entropy is zero"
        if not chart.lobes:
            reason = "the same as BP's" if found.map else "bits of degree 1 stay unsure"
        meanings = "BP decodes below it", reason, f"for any code of rate {chart.ensemble.rate:.3g}"
        for tile, noise, meaning in zip(self.tiles, vars(found).values(), meanings, strict=True):
            tile.tell(f"{channel.symbol} = {text.number(noise)}", meaning)
            tile.number.setToolTip(text.number(noise, 6) if channel is ERASURES else "")
        self.exit.draw(chart, brief=self.is_narrow or theme().presenting)
        self._draw_trajectory(chart)

    def _draw_trajectory(self, chart: "ExitChart") -> None:
        if (errors := self.errors) is None:
            return
        plot, look, noise = self.trajectory, theme(), self.noise.value
        self.exit.show_cursor(chart.channel.entropy(noise))
        rounds = np.arange(len(errors), dtype=float)
        plot.clear()
        at = f"{chart.channel.symbol} = {text.short(noise)}"
        plot.set_titles(f"sweeps at {at}", "share of bits in error")
        plot.frame([0, max(rounds[-1], 10)], [0, errors.max() or 1], room=0.06)
        plot.curve(method_pen("bp"), rounds, errors)
        if len(rounds) <= 80:
            plot.dots(rounds, errors, 5, brush=look.accent)
        if noise < chart.thresholds.bp or not noise:
            words, role = "BP decodes", "good"
        elif noise < chart.thresholds.map:
            words, role = "Only MAP decodes", "warning"
        else:
            words, role = "No decoder succeeds", "bad"
        self.outcome.setText(words)
        self.outcome.setMinimumWidth(look.px(135))
        set_role(self.outcome, role)
