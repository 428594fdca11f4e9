"""The panel of max-product's configuration against the exact most probable one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QWidget

from bethelab import FactorGraph, Status
from bethelab.analysis.configurations import Comparison, compare, log_weight
from bethelab.arrays import Floats, Ints
from bethelab.model import FlatGraph
from bethelab.run.methods import BP, EXACT
from bethelab_gui.analyses import examples, wording
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.view import COMPUTING
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.document import commands
from bethelab_gui.plots.labels import End, label_ends, make_margin
from bethelab_gui.plots.plot import Plot, method_pen
from bethelab_gui.widgets.basics import button, column, holder, row, switch
from bethelab_gui.widgets.table import Bar, Cell, Table
from bethelab_gui.widgets.tile import Tile

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

_MOST_EDGES_PLOTTED = 100_000
_HOW_READ = "BP's state for a variable is the best one given those chosen before it."


@dataclass(frozen=True)
class _Best:
    """The exact most probable configuration. Without `states`, the `note` says why."""

    flat: FlatGraph
    states: Ints | None
    note: str
    is_too_large: bool


@dataclass(frozen=True)
class _Reading:
    """The configuration that one state of BP points to, and how it compares with the best."""

    snapshot: "Snapshot"
    log_weight: float
    best: _Best | None
    comparison: Comparison | None


class MaxProductPanel(QWidget):
    """Max-product passes BP's messages with a maximum in place of each sum.

    On a tree its configuration is a most probable one; on loops it need not be.
    """

    def __init__(self, view: BpView) -> None:
        super().__init__()
        self._view, workspace = view, view.workspace
        self.workspace = workspace
        self._best: _Best | None = None
        self._weights, self._is_flat = np.empty((0, 2)), False
        self._order: Ints = np.arange(0)
        self._solving = view.side_job("Finding the most probable configuration", view.cancelled)
        self.switch = switch("Max-product", self._switched, "Take maxima in place of sums")
        self.failure = button("Example", view.open_example, examples.SPIN_GLASS.words)
        self.controls = holder(row(self.switch, self.failure))
        self.found, self.exact = Tile("BP's ln weight"), Tile("Largest ln weight", "Largest")
        self.differing = Tile("Variables that differ", "Differing")
        self.plot = Plot("The configuration's weight by sweep", "sweeps", "ln weight")
        self.plot.count_along("bottom")
        titles = ["variable", "belief", "BP", "exact", ""]
        self.table = Table("Configurations", titles, [120, 0, 96, 96, 72])
        view.extras.append(self.table)
        self.setLayout(body := column(row(self.found, self.exact, self.differing), spacing=8))
        body.addWidget(self.plot, 1)
        body.addWidget(self.table, 1)
        body.addStretch(0)
        self.table.pointed.connect(lambda line: workspace.hover(self._variable_at(line)))
        self.table.chosen.connect(lambda line: workspace.document.select(self._variable_at(line)))
        workspace.answers_changed.connect(self._read)

    def show_switch(self) -> None:
        self.switch.setChecked(self.workspace.graph.settings.max_product)

    def recompute(self) -> None:
        graph = self.workspace.graph
        self._weights = np.empty((0, 2))
        if self._best is None or self._best.flat is not graph.freeze():
            self._best = None
            self._solving.start(partial(_solve, graph), self._solved)
        self._view.job.drop()
        if self._view.shown is not None:
            self._read()

    def layers(self) -> Layers:
        differs = LegendEntry("differs from the most probable", Symbol.RING, "lit")
        return Layers(legend=(differs,) if self.workspace.lit else ())

    def _switched(self) -> None:
        self.workspace.edit(commands.set_run(max_product=self.switch.isChecked()))
        self.show_switch()

    def _solved(self, best: _Best) -> None:
        self._best = best
        self._read()

    def _read(self) -> None:
        view, frame, graph = self._view, self.workspace.frame, self.workspace.graph
        if self.isHidden() or not view.isVisible() or view.unavailable_reason:
            return
        if frame is None or frame.bp is None:
            view.show_message(self.workspace.player.problem or COMPUTING)
        elif frame.beliefs is None:
            view.show_message(frame.verdict.text)
        else:
            view.compute(partial(_compare, frame.bp, self._best), self._draw)
            if graph.structure.edge_count <= _MOST_EDGES_PLOTTED:
                view.retrace(partial(_weights_by_sweep, frame.flat), self._take_weights)

    def _take_weights(self, weights: Floats) -> None:
        self._weights = weights
        self._view.redraw()

    def _variable_at(self, line: int) -> Selection:
        return (
            Selection.of(self._order[line]) if line >= 0 and self._view.has_answer else NO_SELECTION
        )

    def _draw(self, answer: _Reading) -> None:
        comparison = None if self.workspace.exact_hidden else answer.comparison
        differing = comparison.differing if comparison else np.arange(0)
        best = answer.best.states if comparison and answer.best else None
        self._tell(answer, comparison)
        self._view.note.tell("" if self._view.is_narrow else _HOW_READ)
        self._plot(answer, comparison.best_log_weight if comparison else math.nan)
        self.workspace.light(Selection.of(differing))
        graph, snapshot = self.workspace.graph, answer.snapshot
        same = np.ones(graph.variable_count, bool)
        same[differing] = False
        order = self._order = np.argsort(same, kind="stable")

        def cell(line: int, field: int) -> Cell:
            variable = int(order[line])
            if field == 1:
                return Cell(bar=Bar(snapshot.beliefs[graph.structure.states_of(variable)]))
            words = (
                naming.variable(graph, variable),
                "",
                graph.state_name(variable, snapshot.configuration[variable]),
                text.NOTHING if best is None else graph.state_name(variable, best[variable]),
                "" if same[variable] else "differs",
            )[field]
            return Cell(words, numeric=field > 1, bold=not same[variable])

        self.table.fill(len(order), cell)
        weights = self._weights[:, 1]
        if len(weights):  # a configuration that never changes leaves the plot's room to the table
            self._is_flat = bool((weights == weights[0]).all())
        self.plot.keep_low(self._is_flat)
        if self._is_flat:
            self.table.free_height()
        else:
            self.table.fit_height(self._view.table_rows)

    def _tell(self, answer: _Reading, comparison: Comparison | None) -> None:
        snapshot = answer.snapshot
        source = "max-product" if snapshot.max_product else "sum-product"
        if answer.log_weight == -math.inf:
            self.found.tell("−∞", "this configuration is impossible", "bad")
        else:
            at = f"{source}, sweep {text.short(snapshot.sweeps)}"
            self.found.tell(text.number(answer.log_weight), at)
        if comparison is None:
            self.exact.tell(*self._why_no_best(answer.best))
            self.differing.tell(text.NOTHING)
            return
        count = f"{len(comparison.differing):,} of {len(snapshot.configuration):,}"
        self.exact.tell(text.number(comparison.best_log_weight), "the most probable")
        if not comparison.is_most_probable:
            ratio = text.short(comparison.weight_ratio, 3)
            is_known = comparison.weight_ratio > 0 or answer.log_weight == -math.inf
            words = f"{ratio} × as probable" if is_known else "far less probable"
            self.differing.tell(count, words, "warning")
        elif len(comparison.differing):
            self.differing.tell(count, "a tie", "good")
        else:
            self.differing.tell(count, "BP is right", "good")

    def _why_no_best(self, best: _Best | None) -> tuple[str, str]:
        if self.workspace.exact_hidden:
            return wording.HIDDEN, ""
        if best is None:
            return wording.PENDING, ""
        return wording.too_large(best.note) if best.is_too_large else (text.NOTHING, best.note)

    def _plot(self, answer: _Reading, level: float) -> None:
        look, (sweeps, weights), now = theme(), self._weights.T, answer.snapshot.sweeps
        last = max(sweeps.max(initial=5), now)
        plot, best, found = self.plot, method_pen(EXACT.name, 1.5), method_pen(BP.name, 2.2)
        ends = [
            End("most probable", look.text, best, (last, level)),
            End(
                "BP", look.accent, found, (last, weights[-1] if len(weights) else answer.log_weight)
            ),
        ]
        ends = [end for end in ends if math.isfinite(end.at[1])]
        plot.clear()
        plot.frame([0, last], np.append(weights, [level, answer.log_weight]), room=0.25)
        make_margin(plot, [end.words for end in ends])
        plot.curve(best, np.array([0, last]), np.full(2, level))
        plot.curve(found, sweeps, weights)
        if math.isfinite(answer.log_weight):
            plot.dots([now], [answer.log_weight], 11, brush=look.accent, pen=look.canvas)
        label_ends(plot, ends)


def _solve(graph: FactorGraph, task: Task) -> _Best:
    from bethelab.exact.max_product import most_probable

    best = most_probable(graph, progress=task)
    return _Best(graph.freeze(), best.states, best.note, best.status is Status.TOO_LARGE)


def _compare(snapshot: "Snapshot", best: _Best | None, _: Task) -> _Reading:
    flat, states = snapshot.flat, snapshot.configuration
    comparison = compare(flat, states, best.states) if best and best.states is not None else None
    return _Reading(snapshot, log_weight(flat, states), best, comparison)


def _weights_by_sweep(flat: FlatGraph, snapshots: "Iterator[Snapshot]") -> Floats:
    return np.array([(each.sweeps, log_weight(flat, each.configuration)) for each in snapshots])
