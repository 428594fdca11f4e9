"""The panel of the Curie-Weiss model at finite N: mean field becoming exact as the model grows."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from bethelab import families
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.bindings import clamped
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.widgets.basics import button, column, label, row
from bethelab_gui.widgets.dial import Slider
from bethelab_gui.widgets.tile import Tile

if TYPE_CHECKING:
    from bethelab.analysis.temperature.curie_weiss import CurieWeiss

SIZES = (2, 3, *(step * 10**power for power in range(4) for step in (5, 10, 20)), 50_000)
_MOST_ON_CANVAS = 200
_MOST_BARS = 100
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Growth:
    """The model at each of the `SIZES`, and m and ln Z/N of the infinite one."""

    coupling: float
    field: float
    models: "list[CurieWeiss]"
    magnetisation: float
    limit: float


class SizesPanel(QWidget):
    """N spins, every pair coupled by J/N. As N grows the magnetisation stops fluctuating."""

    def __init__(self, view: AnalysisView) -> None:
        super().__init__()
        self._view, self.workspace = view, view.workspace
        self.growth: Growth | None = None
        self.slider, self.size_label = Slider("Number of spins"), label()
        self.slider.show_value(SIZES.index(20), len(SIZES) - 1)
        self.slider.valueChanged.connect(view.redraw)
        self.open = button(
            "Open on canvas", self._open, f"Open this model, with up to {_MOST_ON_CANVAS} spins"
        )
        self.tiles = [
            Tile("Exact F/N"),
            Tile("Mean field F/N", "Mean field"),
            Tile("F/N as N → ∞", "N → ∞"),
        ]
        self.chances = Plot("Distribution of the magnetisation", "magnetisation m", "density")
        self.gaps = Plot("Error of mean field", "spins N", "gap / N", log_y=True)
        self.gaps.item.getAxis("bottom").powers_of_ten = True
        self.gaps.pressed.connect(self._pressed)
        sizes, plots = row(self.size_label, self.slider, self.open), row(self.chances, self.gaps)
        self.setLayout(body := column(sizes, row(*self.tiles), plots, spacing=8))
        body.setStretch(2, 1)
        view.body_controls.append(self.open)
        view.extras += self.tiles

    @property
    def count(self) -> int:
        return SIZES[self.slider.value()]

    def show_count(self, count: float) -> None:
        """The nearest of the `SIZES`."""
        self.slider.show_value(_nearest(math.log10(clamped(count, SIZES[0], SIZES[-1]))))

    def recompute(self, coupling: float, field: float) -> None:
        if self.growth and (self.growth.coupling, self.growth.field) == (coupling, field):
            self._view.recall(self._draw, self.growth)
        else:
            self._view.compute(partial(_grow, coupling, field), self._draw)

    def _open(self) -> None:
        assert self.growth
        graph = families.curie_weiss(self.count, J=self.growth.coupling, h=self.growth.field)
        self._view.files.show_model(graph, f"Curie-Weiss, N = {self.count}")

    def _pressed(self, power: float, _: float) -> None:
        self.slider.setValue(_nearest(power))

    def _draw(self, growth: Growth) -> None:
        self.growth, model = growth, growth.models[self.slider.value()]
        hidden = self.workspace.exact_hidden
        self.size_label.setFixedWidth(theme().px(76))
        self.size_label.setText(f"N = {model.count:,}")
        self.open.setEnabled(model.count <= _MOST_ON_CANVAS)
        if hidden:
            self.tiles[0].tell(wording.HIDDEN)
        else:
            self.tiles[0].tell_value(-model.exact_ln_z / model.count, "summed over m")
        gap = "an upper bound" if hidden else f"gap {text.short(model.gap, 3)}"
        self.tiles[1].tell_value(-model.mean_field_ln_z / model.count, gap)
        both = "±" if growth.field == 0 and growth.magnetisation > 0 else ""
        self.tiles[2].tell_value(-growth.limit, f"m = {both}{text.number(growth.magnetisation)}")
        for plot in (self.chances, self.gaps):
            plot.clear()
        self.gaps.setVisible(not (hidden or self._view.is_narrow))
        self._draw_chances(model, growth.magnetisation, bool(both))
        self._draw_gaps(growth)

    def _draw_chances(self, model: "CurieWeiss", magnetisation: float, mirrored: bool) -> None:
        plot, look, step = self.chances, theme(), 2 / model.count
        places, density = model.magnetisations, model.chances / step
        top = 1.55 * density.max()
        plot.frame([-1.08, 1.08], [0, top], room=0)
        fill, words = faded(look.muted, 0.45), f"exact, N = {model.count:,}"
        if self.workspace.exact_hidden:
            words = "the exact distribution is hidden"
        elif model.count <= _MOST_BARS:
            width = 0.8 * min(step, 0.15)
            plot.item.addItem(
                pg.BarGraphItem(x=places, height=density, width=width, brush=fill, pen=fill)
            )
        else:
            seen = density > 1e-6 * top
            seen = seen | np.roll(seen, 1) | np.roll(seen, -1)
            curve = plot.curve(line_pen(look.text, 1.2), places[seen], density[seen])
            curve.setFillLevel(0)
            curve.setBrush(fill)
        for m in {magnetisation, -magnetisation} if mirrored else {magnetisation}:
            plot.curve(method_pen("mean-field", 1.6), np.full(2, m), np.array([0, top]))
        side, colour = magnetisation >= 0, look.method("mean-field")[0]
        plot.write("mean field: m = tanh(Jm + h)", colour, (magnetisation, top), (side, 0))
        plot.write(words, look.text, (magnetisation, top), (side, -0.75))

    def _draw_gaps(self, growth: Growth) -> None:
        plot, look = self.gaps, theme()
        gaps = np.array([model.gap for model in growth.models])
        powers, heights = np.log10(SIZES), np.log10(np.where(gaps > _ROUNDING, gaps, np.nan))
        if np.isnan(heights).all():
            plot.frame([0, 5], [-6, 0])
            words = "Without a coupling, mean field is exact at every N."
            plot.write(words, look.muted, (2.5, -3), (0.5, 0.5))
            return
        plot.frame([0, 5], heights)
        colour, here = look.method("mean-field")[0], self.slider.value()
        plot.curve(method_pen("mean-field"), powers, heights)
        known = np.flatnonzero(np.isfinite(heights))
        plot.dots(powers[known], heights[known], 6, brush=colour)
        plot.show_cursor(powers[here])
        words = "mean field − exact = KL(q‖p) / N"
        plot.write(words, colour, (plot.x_range[1], plot.y_range[1]), (1, 0))


def _nearest(power: float) -> int:
    return int(np.abs(np.log10(SIZES) - power).argmin())


def _grow(coupling: float, field: float, task: Task) -> Growth:
    from bethelab.analysis.temperature.curie_weiss import curie_weiss, mean_field_limit

    models = []
    for count in SIZES:
        task.check()
        models.append(curie_weiss(count, coupling, field))
    return Growth(coupling, field, models, *mean_field_limit(coupling, field))
