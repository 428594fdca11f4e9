"""The ladder view: each method's free energy and the exact one, on a plot and in a table."""

import math
import re
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import bethelab
from bethelab import FactorGraph, Result, Status
from bethelab.run.verdict import Phase
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.variational.ladder_plot import LadderPlot, Level
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.theme import mixed, theme
from bethelab_gui.document import commands
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.labels import METHOD_NAMES, swatch
from bethelab_gui.plots.plot import method_pen
from bethelab_gui.widgets.table import Cell, Table, numeric
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.ladder import Rung

_ROWS = ("mean-field", "bp", "kikuchi", "exact")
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
        "Each method estimates F = −ln Z from larger pieces than the last: single variables,"
        " factors, clusters. Click one to step it on the canvas."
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
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table)
        self.body_controls.append(self.table)
        self._asked: object = None
        self._timing = Job(workspace.jobs)
        self._timed: tuple[Result | None, float | None] = None, None
        self._rows = dict.fromkeys(_ROWS, _Row())
        self.table.chosen.connect(lambda row, _: self.step(_ROWS[row]))
        self.table.pointed.connect(lambda row: self.plot.stress(_ROWS[row] if row >= 0 else None))
        self.plot.chosen.connect(self.step)
        workspace.answers_changed.connect(self._follow_answers)
        self._reference: object = None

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

        def work(task: Task) -> "list[Rung]":
            from bethelab.analysis.ladder import ladder

            rungs: list[Rung] = []
            interim = self.interim(task, self._draw)
            interim.offer(rungs)
            for rung in ladder(graph, interim, _ROWS[:-1]):
                rungs = [*rungs, rung]
                interim.offer(rungs)
            return rungs

        self.compute(work, self._draw)

    def _question(self) -> object:
        graph = self.workspace.graph
        return graph.freeze(), graph.settings.seed, graph.settings.clusters

    def _follow_answers(self) -> None:
        if self._reference != (self.workspace.exact, self.workspace.band):
            self.redraw()
        elif self.isVisible():
            self._mark_the_run()

    def _mark_the_run(self) -> None:
        frame, method = self.workspace.frame, self.workspace.graph.settings.method
        sweeps, free_energy = (frame.sweeps, frame.free_energy) if frame else (0, None)
        is_stuck = frame is not None and frame.verdict.phase is Phase.UNSTABLE
        self.plot.mark(method, sweeps, free_energy, "unstable: N nudges it" if is_stuck else "")

    def _draw(self, rungs: "list[Rung]") -> None:
        from bethelab.analysis.ladder import gap, worst_error

        exact, band = self._reference = self.workspace.exact, self.workspace.band
        self._rows = dict.fromkeys(_ROWS, _Row()) | {"exact": _Row(exact, self._exact_seconds())}
        levels = []
        for rung in rungs:
            result, row = rung.result, _Row(rung.result, rung.seconds)
            if exact is not None:
                row = replace(row, gap=gap(result, exact), error=worst_error(result, exact))
            self._rows[result.method] = row
            if result.free_energy is not None:
                has_settled = result.status is not Status.NOT_CONVERGED
                levels.append(Level(result.method, result.free_energy, rung.curve, has_settled))
        if exact is not None and exact.free_energy is not None:
            levels.append(Level("exact", exact.free_energy))
        self.plot.show_levels(levels, band, self._rows["mean-field"].gap)
        self._mark_the_run()
        self.table.fill(len(_ROWS), self._cell)
        self.table.fit_height(len(_ROWS))
        self.note.tell(*(() if self.is_narrow else self._remarks()))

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
        method = _ROWS[index]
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
        gap = _small(row.gap, signed=method != "mean-field")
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
        if self._rows["mean-field"].gap is not None:
            remarks.append("Mean field's gap is KL(q‖p), so it is never negative.")
        for result in results:
            is_plain = result.status is Status.CONVERGED and result.method != "kikuchi"
            if is_plain or wording.gives_exact_away(result, self.workspace):
                continue
            name, note = _NAMES[result.method], result.note
            if name.lower() not in note.lower():
                joint = {"exact": " is", "converged": "", "by": " F is found"}
                note = f"{name}{joint.get(re.split('[ :,]', note)[0], ':')} {note}"
            remarks.append(wording.full_sentence(note))
        if band := self.workspace.band:
            low, high = (text.number(end, signed=math.isinf(end)) for end in band)
            remarks.append(f"F surely lies between {low} (mini-buckets) and {high} (mean field).")
        return remarks


def _retimed(graph: FactorGraph, seconds: float, task: Task) -> float:
    from bethelab.analysis.ladder import retimed

    return retimed(lambda watch: bethelab.exact(graph, progress=watch), seconds, task)


def _small(value: float | None, *, signed: bool = False) -> str:
    """A difference within the methods' tolerance is shown as none."""
    return "0" if value is not None and abs(value) < 1e-8 else text.number(value, signed=signed)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return wording.PENDING
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"
