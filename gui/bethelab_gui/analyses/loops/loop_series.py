"""The loop series view: generalised loops by weight, stepping from Bethe's F to the exact one."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bethelab.arrays import Floats
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.bindings import Binding
from bethelab_gui.analyses.loops.beliefs_view import BeliefsView, along
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.base.theme import theme
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.bars import Bars, name_columns
from bethelab_gui.plots.labels import LINE, METHOD_NAMES, End, label_ends, make_margin
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.widgets.basics import row
from bethelab_gui.widgets.table import Cell, Table, numeric
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.loops.loop_series import LoopSeries

_MOST_BARS = 200
_FIRST_LOOPS = 200
_MOST_POINTS = 600
_MOST_ON_A_PLAIN_AXIS = 20
_NARROWEST = 5  # steps
_MOST_NAMES = 24


class View(BeliefsView):
    summary = (
        "The gap is a sum over loops: Z is Bethe's Z times 1 + Σ r. Each step adds one loop's"
        " weight r. Choose a loop to light it."
    )
    activity = "Summing loops"
    reveals_exact = True

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.series: LoopSeries | None = None
        self.chosen = 0
        self.bethe, self.summed, self.exact = (
            Tile("Bethe F"),
            Tile("F with the loops", "With loops"),
            Tile("Exact F"),
        )
        self.plot = Plot("Waterfall of the loop series", "loops, largest first", "free energy F")
        self._chosen_bar, self._caption = Bars(self.plot), self.plot.caption()
        self.table = Table(
            "Loops",
            ["loop", "weight r", "F so far", "edges", "through"],
            [56, 92, 92, 58, 0],
            spare=[3, 2],
        )
        self.body.addLayout(row(self.bethe, self.summed, self.exact))
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table)
        self.table.moved.connect(self._row_changed)
        self.extras.append(self.table)
        self.table.pointed.connect(lambda loop: self._light(self.chosen if loop < 0 else loop))
        self.plot.pressed.connect(lambda x, _: self.choose(self._loop_at(x)))
        self.plot.pointed.connect(lambda x, _: self._light(self._loop_at(x)))
        workspace.document.structure_changed.connect(self._forget)
        self.bind("loop", Binding(lambda: self.chosen + 1, self._choose_rank, waits=True))

    def recompute(self) -> None:
        graph, locate = self.workspace.graph, self.locator()
        assert locate is not None

        def work(task: Task) -> "LoopSeries":
            from bethelab.analysis.loops.loop_series import loop_series, require_suitable

            require_suitable(graph)
            series = partial(loop_series, graph, fixed_point=locate(task))
            if (shortest := series(most=_FIRST_LOOPS, progress=task.check)).complete:
                return shortest
            interim = self.interim(task, partial(self._draw, goes_on=True))
            interim.offer(shortest)
            return series(progress=interim)

        self.compute(work, self._draw)

    def layers(self) -> Layers:
        legend = (LegendEntry("the chosen loop", Symbol.LINE, "lit"),)
        return Layers(beliefs=False, messages=False, legend=legend)

    def choose(self, loop: int) -> None:
        """Light the loop of this rank, counted from 0."""
        self.table.selectRow(loop)

    def _choose_rank(self, rank: int) -> None:
        self.choose(max(min(rank, self.table.model().rowCount()) - 1, 0))

    def _forget(self) -> None:
        self.series, self.chosen = None, 0

    def _row_changed(self, loop: int) -> None:
        if loop >= 0:
            self.chosen = loop
            self._light(loop)

    def _draw(self, series: "LoopSeries", *, goes_on: bool = False) -> None:
        self.series, self.subject = series, series.fixed_point
        count, energies = len(series.loops), 0.0 - series.partial_ln_z
        if not count and series.complete:
            self.show_message("There is no loop to add: the Bethe free energy is exact already.")
            return
        exact = wording.exact_level(self.workspace)
        total = None if series.corrected_ln_z is None else float(energies[-1])
        self.bethe.tell_value(energies[0], wording.AT_REST)
        terms = text.counted(count, "term")  # not "loops": the badge counts independent ones
        if goes_on:
            self.summed.tell_value(total, f"{terms} so far…")
        elif series.complete:
            self.summed.tell_value(total, f"complete: {terms}")
        else:
            self.summed.tell_value(total, f"only the {count:,} shortest", "warning")
        if math.isnan(exact):
            self.exact.tell(*wording.exact_free_energy(self.workspace))
        elif total is None or goes_on:
            self.exact.tell_value(exact, "−ln Z")
        elif abs(total - exact) <= 1e-9:
            words = "they agree" if self.is_narrow else "they agree to 9 decimals"
            self.exact.tell_value(exact, words, "good")
        else:
            self.exact.tell_value(exact, f"still {text.short(abs(total - exact), 2)} off")
        self.note.tell("" if goes_on else wording.full_sentence(series.note), role="warning")
        self.table.fill(count, lambda loop, field: self._cell(series, loop, field))
        self.table.fit_height(self.table_rows)
        self._draw_waterfall(energies, exact)
        self.chosen = min(self.chosen, max(count - 1, 0))
        if self.table.currentIndex().row() != self.chosen:
            self.choose(self.chosen)
        self._light(self.chosen)

    def _cell(self, series: "LoopSeries", loop: int, field: int) -> Cell:
        graph, edges = self.workspace.graph, series.loops[loop]
        if field == 4:
            variables = along(series.fixed_point.flat.structure, edges).variables
            names = [naming.variable(graph, each) for each in variables[:_MOST_NAMES].tolist()]
            return Cell(" ".join([*names, "…"] if len(variables) > _MOST_NAMES else names))
        so_far = 0.0 - series.partial_ln_z[loop + 1]
        return numeric(
            (
                f"{loop + 1:,}",
                _weight(series, loop),
                text.number(so_far if np.isfinite(so_far) else None),
                str(len(edges)),
            )[field]
        )

    def _borders(self) -> Floats:
        """Where each step begins. With many loops the axis is logarithmic, so that all fit."""
        steps = np.arange(len(self.series.loops) + 1 if self.series else 1, dtype=float)
        return steps if len(steps) <= _MOST_ON_A_PLAIN_AXIS + 1 else np.log1p(steps / 2)

    def _loop_at(self, x: float) -> int:
        if math.isnan(x):
            return self.chosen
        return int(np.searchsorted(self._borders()[1:-1], x))

    def _draw_waterfall(self, energies: Floats, exact: float) -> None:
        plot, look, borders = self.plot, theme(), self._borders()
        count = len(energies) - 1
        spare = max(_NARROWEST - count, 0) / 2
        sides = np.array([-spare, borders[-1] + spare])
        plot.clear()
        plot.frame(sides, np.append(energies, exact), room=0.1)
        plot.add_room(above=LINE)
        levels = {"bp": energies[0]} | ({} if math.isnan(exact) else {"exact": exact})
        make_margin(plot, [METHOD_NAMES[name] for name in levels])
        bars = min(count, _MOST_BARS)
        before, after = energies[:bars], energies[1 : bars + 1]
        colours = [look.edge if rises else look.factor for rises in (after > before).tolist()]
        insets = 0.12 * np.diff(borders[: bars + 1])
        middles = (borders[:-1] + borders[1:]) / 2
        link = line_pen(look.factor, 2) if count > bars else line_pen(look.edge, 1)
        # Thousands of steps take long to paint, and many share a pixel.
        steps = np.unique(
            middles.searchsorted(np.linspace(0, middles.max(initial=0), _MOST_POINTS))
        )
        steps = steps[:count]
        heights = np.column_stack([energies[steps], energies[steps + 1]]).ravel()
        plot.curve(link, middles[steps].repeat(2), heights)
        Bars(plot).show(
            borders[:bars] + insets, borders[1 : bars + 1] - insets, before, after, colours
        )
        ends = [
            End(METHOD_NAMES[name], look.method(name)[0], method_pen(name, 1.5), (sides[1], level))
            for name, level in levels.items()
        ]
        for end in ends:
            plot.curve(end.pen, sides, np.full(2, end.at[1]))
        label_ends(plot, ends)
        self._chosen_bar, self._caption = Bars(plot), plot.caption()
        ranks = np.arange(1, count + 1)
        if count > _MOST_ON_A_PLAIN_AXIS:
            ranks = np.intersect1d(ranks, [1, 10, 100, 1000, 10_000])
        name_columns(plot, middles[ranks - 1], [f"{k:,}" for k in ranks])

    def _light(self, loop: int) -> None:
        series, look = self.series, theme()
        if series is None or not self.has_answer:
            return
        parts, words, place = NO_SELECTION, "", None
        if loop < len(series.loops):
            parts = along(series.fixed_point.flat.structure, series.loops[loop])
            left, right = self._borders()[loop : loop + 2]
            place, (before, after) = (left + right) / 2, -series.partial_ln_z[loop : loop + 2]
            self._chosen_bar.show([left], right, before, after, [look.lit])
            words = f"loop {loop + 1:,}: r = {_weight(series, loop)}"
        self.workspace.light(parts)
        self.plot.show_cursor(place)
        top = self.plot.y_range[1]
        self.plot.set_caption(self._caption, words, look.good, (place or 0, top), (-0.02, 0))


def _weight(series: "LoopSeries", loop: int) -> str:
    weight = series.weights[loop]
    return ("+" if weight > 0 else "") + text.short(weight, 3)
