"""The ladder view: each method's free energy and the exact one, on a plot and in a table."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import bethelab
from bethelab import FactorGraph, InputError, Result, Status
from bethelab.run.methods import METHODS, STEPPED
from bethelab.run.verdict import Phase
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.bindings import Binding
from bethelab_gui.analyses.variational.ladder_plot import LadderPlot, Level
from bethelab_gui.analyses.variational.ladder_weights import STEPS, WeightsPage
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.theme import mixed, theme
from bethelab_gui.document import commands
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.labels import METHOD_NAMES, swatch
from bethelab_gui.plots.plot import method_pen
from bethelab_gui.widgets.basics import choice, label
from bethelab_gui.widgets.table import Cell, Table, numeric
from bethelab_gui.widgets.ticks import Ticks
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.ladder import Rung
    from bethelab.variational.edge_weights import Reweighting

_PAGES = {
    "rungs": "The main rungs",
    "all": "Every method",
    "weights": "Edge weights",
    "two": "Mean field, Bethe",
}
_METHODS_ON = {"rungs": ("mean-field", "trw", "bp", "kikuchi"), "two": ("mean-field", "bp")}
_SLOWEST = "trw", "bethe-minimum"
_NAMES = {method: name[0].upper() + name[1:] for method, name in METHOD_NAMES.items()}


@dataclass(frozen=True)
class _Row:
    """What is known of one method so far."""

    result: Result | None = None
    seconds: float | None = None
    gap: float | None = None
    error: float | None = None


class View(AnalysisView):
    summary = (
        "F = −ln Z, estimated from single variables (mean field), spanning trees (TRW),"
        " factors (Bethe) or clusters (Kikuchi)."
    )
    activity = "Comparing the methods"
    stage_share = 0.62

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.plot = LadderPlot()
        self.table = Table(
            "Free energies",
            ("method", "F", "gap", "worst marginal error", "time"),
            (0, 100, 100, 148, 64),
            spare=(4, 3),
        )
        self.weights = WeightsPage(workspace)
        self.page_choice = choice(
            "What to compare", _PAGES.values(), lambda _: self.model_changed()
        )
        self.controls.addWidget(label("Compare"))
        self.controls.addWidget(self.page_choice)
        self.methods = Ticks({name: _NAMES[name] for name in STEPPED}, self.model_changed)
        self.controls.addWidget(self.methods)
        self.controls.addStretch(1)
        self._hint = label("Click a method to step it", "muted")
        self.controls.addWidget(self._hint)
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table)
        self.body.addWidget(self.weights, 1)
        self._asked: object = None
        self._timing = Job(workspace.jobs)
        self._timed: tuple[Result | None, float | None] = None, None
        self._rows: dict[str, _Row] = {}
        self.table.chosen.connect(lambda index, _: self.step(list(self._rows)[index]))
        self.table.pointed.connect(lambda index: self.plot.stress([*self._rows, None][index]))
        self.plot.chosen.connect(self.step)
        workspace.answers_changed.connect(self._follow_answers)
        self._reference: object = None
        self._sampling_error: float | None = None  # of the F that the gaps are taken from
        self.bind("compare", self.page_choice, self.model_changed)
        self.bind("slider", Binding(lambda: self.weights.share, self.weights.move_to))
        self.bind("methods", self.methods, self.model_changed)

    @property
    def page(self) -> str:
        return list(_PAGES)[self.page_choice.currentIndex()]

    @property
    def _rungs(self) -> list[str]:
        return [name for name in _METHODS_ON.get(self.page, STEPPED) if name in self.methods]

    def arrange(self) -> None:
        super().arrange()
        self._show_page(weights=self.page == "weights")

    def _show_page(self, *, weights: bool) -> None:
        self.weights.setVisible(weights)
        self.methods.setHidden(weights)
        for name, item in self.methods.items.items():
            item.setVisible(name in _METHODS_ON.get(self.page, STEPPED))
        self._hint.setVisible(not (weights or self.is_narrow))
        self.plot.setVisible(not weights)
        self.table.setVisible(not (weights or self.is_bare))

    def step(self, method: str) -> None:
        """Play this method on the canvas, from its start."""
        if method == "exact":
            return
        settings = self.workspace.graph.settings
        if settings.method != method or settings.max_product:
            self.workspace.edit(commands.set_run(method=method, max_product=False))
        self.workspace.player.reset()
        self.workspace.player.play()

    def model_changed(self) -> None:
        if self._asked == self._question() and self.has_answer:
            self.redraw()
        else:
            super().model_changed()

    def recompute(self) -> None:
        graph, self._asked = self.workspace.graph, self._question()
        methods = self._rungs
        draw = partial(self._draw, methods)

        def climb(task: Task) -> "list[Rung]":
            from bethelab.analysis.ladder import ladder

            rungs: list[Rung] = []
            interim = self.interim(task, draw)
            interim.offer(rungs)
            # The double loops can take long, so they go last.
            for rung in ladder(graph, interim, sorted(methods, key=_SLOWEST.__contains__)):
                rungs = [*rungs, rung]
                interim.offer(rungs)
            return rungs

        if self.page == "weights":
            self.compute(partial(_reweightings, graph), self._draw_weights)
        else:
            self.compute(climb, draw)

    def _question(self) -> object:
        graph = self.workspace.graph
        return graph.freeze(), graph.settings.seed, graph.settings.clusters, self.page, self._rungs

    def _truths(self) -> object:
        return self.workspace.exact, self.workspace.band, self.workspace.sampled

    def _follow_answers(self) -> None:
        if self._reference != self._truths():
            self.redraw()
        elif self.isVisible():
            self._mark_the_run()

    def _mark_the_run(self) -> None:
        frame, method = self.workspace.frame, self.workspace.graph.settings.method
        sweeps, free_energy = (frame.sweeps, frame.free_energy) if frame else (0, None)
        is_stuck = frame is not None and frame.verdict.phase is Phase.UNSTABLE
        self.plot.mark(method, sweeps, free_energy, "unstable: N nudges it" if is_stuck else "")

    def _draw_weights(self, way: "list[Reweighting]") -> None:
        self._reference = self._truths()
        self._show_page(weights=True)
        self.weights.show_way(way)
        self.note.tell(*(() if self.is_narrow else self.weights.remarks()))

    def _draw(self, methods: Sequence[str], rungs: "list[Rung]") -> None:
        from bethelab.analysis.ladder import Rung, gap, worst_error

        self._reference, workspace = self._truths(), self.workspace
        self._show_page(weights=False)
        truth = exact = workspace.exact
        self._rows = dict.fromkeys(methods, _Row())
        if workspace.sampled and workspace.sampled.ln_z_error is not None:
            truth = workspace.sampled.result(workspace.graph)
            rungs = [rung for rung in rungs if rung.result.method != truth.method]
            rungs.append(Rung(truth, math.nan))
        levels = []
        for rung in rungs:
            result, line = rung.result, _Row(rung.result, rung.seconds)
            if truth is not None and result is not truth:
                line = replace(line, gap=gap(result, truth), error=worst_error(result, truth))
            self._rows[result.method] = line
            if result.free_energy is not None:
                has_settled = result.status is not Status.NOT_CONVERGED or result is truth
                level = Level(result.method, result.free_energy, rung.curve, has_settled)
                levels.append(replace(level, error=result.ln_z_error))
        self._rows["exact"] = _Row(exact, self._exact_seconds())
        if exact is not None and exact.free_energy is not None:
            levels.append(Level("exact", exact.free_energy))
        self._sampling_error = truth.ln_z_error if truth else None
        band = workspace.band if self._sampling_error is None else None
        self.plot.show_levels(levels, band, self._divergence)
        self._mark_the_run()
        self.table.fill(len(self._rows), self._cell)
        self.table.fit_height(len(self._rows))
        self.note.tell(*(() if self.is_narrow else self._remarks()))

    @property
    def _divergence(self) -> float | None:
        return self._rows.get("mean-field", _Row()).gap

    def _exact_seconds(self) -> float | None:
        exact, seconds = self.workspace.exact, self.workspace.reference.seconds
        if exact is None or seconds is None:
            return None
        if self._timed[0] is not exact:
            self._timed = exact, None
            self._timing.start(partial(_retimed, self.workspace.graph, seconds), self._show_time)
        return self._timed[1]

    def _show_time(self, seconds: float) -> None:
        self._timed = self._timed[0], seconds
        self.redraw()

    def _cell(self, index: int, column: int) -> Cell:
        method = list(self._rows)[index]
        row, is_stepped = self._rows[method], method == self.workspace.graph.settings.method
        if column == 0:
            words = f"{_NAMES[method]} ▸" if is_stepped else _NAMES[method]
            is_told = row.result and not wording.gives_exact_away(row.result, self.workspace)
            tip = text.sentence(row.result.note) if row.result and is_told else ""
            cell = Cell(words, icon=swatch(method_pen(method)), tip=tip, bold=is_stepped)
        else:
            cell = numeric(self._numbers(method, row)[column - 1])
        tint = mixed(theme().raised, theme().accent, 0.08)
        return replace(cell, background=tint) if is_stepped else cell

    def _numbers(self, method: str, row: _Row) -> list[str]:
        if method == "exact" and (lacking := wording.why_no_exact(self.workspace)):
            return [lacking[0], "", "", ""]
        if row.result is None:
            return [wording.PENDING, "", "", ""]
        shown = wording.free_energy(row.result)
        spent = "" if row.result.status is Status.TOO_LARGE else _duration(row.seconds)
        if method == "exact":
            return [shown, "", "", spent]
        if METHODS[method].samples:
            value, error = row.result.free_energy, row.result.ln_z_error
            if value is not None and error is not None:
                shown = text.within(value, error)
                if row.gap is None:
                    return [shown, text.plus_minus(error), "", spent]
            elif row.result.status in (Status.ESTIMATED, Status.NOT_CONVERGED, Status.CONVERGED):
                shown = text.NOTHING if value is None else f"{text.short(value)}?"
        is_signed, error = method != "mean-field", row.result.ln_z_error or self._sampling_error
        gap = _small(row.gap, signed=is_signed)
        if error and row.gap is not None and math.isfinite(row.gap):
            gap = text.within(row.gap, error, signed=is_signed)
        if method == "mean-field" and row.gap is not None and not self.is_narrow:
            gap = f"KL = {gap}"
        return [shown, gap, _small(row.error), spent]

    def _remarks(self) -> list[str]:
        results = [row.result for row in self._rows.values() if row.result]
        if any(result.status is Status.CONTRADICTION for result in results):
            unaware = [_NAMES[each.method] for each in results if each.ln_z is not None]
            blind = [f"{' and '.join(unaware)} cannot tell, from local consistency alone."]
            return [
                "No configuration has any weight: Z = 0, so F = +∞.",
                *(blind if unaware else []),
            ]
        remarks = []
        if self._sampling_error is not None:
            remarks.append("Gaps and errors are taken from the sampled values.")
        elif self._divergence is not None:
            nor = ", nor tree-reweighted BP above" if "trw" in self._rows else ""
            remarks.append(f"Mean field is never below the truth{nor}.")
        for result in results:
            is_plain = result.status is Status.CONVERGED and result.method != "kikuchi"
            is_plain |= result.status is Status.ESTIMATED or result.ln_z_error is not None
            if is_plain or wording.gives_exact_away(result, self.workspace):
                continue
            name, note = _NAMES[result.method], result.note
            if name.lower() not in note.lower():
                joint = {"exact": " is", "converged": "", "by": " F is found"}
                note = f"{name}{joint.get(re.split('[ :,]', note)[0], ':')} {note}"
            remarks.append(wording.full_sentence(note))
        if band := self.workspace.band:
            low, high = (text.number(end, signed=math.isinf(end)) for end in band)
            remarks.append(f"F surely lies between {low} and {high}.")
        return remarks


def _reweightings(graph: FactorGraph, task: Task) -> "list[Reweighting]":
    from bethelab.model.topology import is_forest
    from bethelab.variational.edge_weights import reweightings

    if is_forest(graph.structure):
        raise InputError("this graph has no loops, so every edge weight is 1 and Bethe is exact")
    return reweightings(graph, STEPS, progress=task)


def _retimed(graph: FactorGraph, seconds: float, task: Task) -> float:
    from bethelab.analysis.ladder import retimed

    return retimed(lambda watch: bethelab.exact(graph, progress=watch), seconds, task)


def _small(value: float | None, *, signed: bool = False) -> str:
    """A difference within the methods' tolerance is shown as none."""
    return "0" if value is not None and abs(value) < 1e-8 else text.number(value, signed=signed)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return wording.PENDING
    if math.isnan(seconds):
        return ""
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"
