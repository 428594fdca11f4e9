"""The view of a formula: its solutions counted by BP and exactly, and the search for one."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bethelab import InputError
from bethelab.analysis.decimation import ln_count
from bethelab.model import FlatGraph, Kind, Structure
from bethelab.model.flat import UNOBSERVED
from bethelab.run.verdict import Phase
from bethelab.sat.formula import Formula
from bethelab_gui.analyses import Options, wording
from bethelab_gui.analyses.bindings import Binding
from bethelab_gui.analyses.sat.clause_list import ClauseList
from bethelab_gui.analyses.sat.decimating import Decimator
from bethelab_gui.analyses.sat.decimation_plots import DecimationPlots
from bethelab_gui.analyses.sat.random_formula import RandomFormula
from bethelab_gui.analyses.view import AnalysisView, FallbackAction
from bethelab_gui.analyses.wording import exponential
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.document.document import Command
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import button, row
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot


class View(AnalysisView):
    summary = (
        "Z counts a formula's solutions, so BP estimates their number. Decimation looks for one:"
        " it fixes the variables that the messages are surest of, and runs them again."
    )
    activity = "Reading the formula"
    builds_models = True

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self._settled: Snapshot | None = None
        self._asked_about: FlatGraph | None = None
        self._counting = self.side_job("Running BP", self.redraw)
        self._described: Structure | None = None
        self.decimator = Decimator(workspace, self)
        self.random = RandomFormula(files)
        self.controls.addWidget(self.random)

        self.bethe, self.true, self.ratio = map(
            Tile, ("Bethe count", "Exact count", "Bethe / exact")
        )
        self.by_beliefs = button("Decimate by BP", self.decimate, "Fix the most biased beliefs")
        self.by_surveys = button(
            "By surveys",
            partial(self.decimate, by_surveys=True),
            "Follow survey propagation, and finish by local search",
        )
        self.canceller = button("Cancel", self.decimator.cancel)
        self.clearer = button("Free all", self._free_all, "Clear every observation")
        self.clauses, self.plots = ClauseList(workspace), DecimationPlots(self.decimator)
        lower = row(self.clauses, self.plots, spacing=8)
        lower.setStretch(0, 6)
        lower.setStretch(1, 5)
        self.body.addLayout(row(self.bethe, self.true, self.ratio))
        self.body.addLayout(
            row(self.by_beliefs, self.by_surveys, self.canceller, None, self.clearer, spacing=8)
        )
        self.body.addLayout(lower, 1)

        self.extras += self.random.fields[2:]
        self.body_controls += [self.by_beliefs, self.by_surveys]
        self.decimator.changed.connect(self._decimated)
        workspace.answers_changed.connect(self.redraw)
        self.bind("decimate", Binding(None, self._decimate_as_told, waits=True))

    def set_options(self, options: Options) -> None:
        """The fields for a new formula go back to describing the open one."""
        self._described = None
        self.redraw()
        super().set_options(options)

    def _decimate_as_told(self, way: str) -> None:
        self.decimator.cancel() if way == "no" else self.decimate(by_surveys=way == "surveys")

    def decimate(self, *, by_surveys: bool = False) -> None:
        self.decimator.start(by_surveys=by_surveys, seed=self.random.seed.value())

    def fallback_action(self) -> FallbackAction:
        return FallbackAction("Build a random formula", self.random.build)

    @property
    def unavailable_reason(self) -> str:
        return super().unavailable_reason and "There is no formula yet."

    def recompute(self) -> None:
        graph = self.workspace.graph
        self._counting.drop()
        self._settled = self._asked_about = None
        if self.decimator.is_playing and self.has_answer:
            return  # only its observations change, and the canvas runs BP on them

        def read(_: Task) -> Formula:
            try:
                return Formula.of(graph)
            except InputError as error:
                raise InputError(f"{error}. Build one, or open a DIMACS file.") from None

        self.workspace.light(NO_SELECTION)
        self.compute(read, self._draw)

    def leave(self) -> None:
        self.decimator.cancel()

    @property
    def _has_observations(self) -> bool:
        return bool((self.workspace.graph.freeze().observed != UNOBSERVED).any())

    def _free_all(self) -> None:
        self.decimator.cancel()
        free = np.full(self.workspace.graph.variable_count, UNOBSERVED)
        self.workspace.edit(Command("Clear observations", lambda graph: graph.observe_all(free)))

    def _decimated(self) -> None:
        if self.workspace.settled:
            self.redraw()
        if (outcome := self.decimator.outcome) and outcome.clause is not None:
            self.clauses.single_out(outcome.clause)

    def _draw(self, formula: Formula) -> None:
        flat = self.workspace.graph.freeze()
        if formula.flat.structure is not flat.structure:
            return
        is_written_as_clauses = len(formula.clauses) and (flat.kinds == Kind.CLAUSE).all()
        if self._described is not flat.structure and is_written_as_clauses:
            self._described = flat.structure
            self.random.describe(formula, self.workspace.document.recipe)
        self.canceller.setVisible(self.decimator.is_playing and not self.is_bare)
        self.clearer.setVisible(not (self.decimator.is_playing or self.is_bare))
        self.plots.setVisible(self.decimator.has_begun)
        self.clauses.setHidden(self.decimator.has_begun and (self.is_narrow or self.is_exported))
        self.clearer.setEnabled(self._has_observations)
        self.clauses.show_formula(
            formula, with_names=not (self.decimator.has_begun or self.is_bare)
        )
        run = self._run()
        bethe, true = self._tell_bethe(run), self._tell_true(formula.is_weighted)
        self._tell_ratio(bethe, true)
        self.plots.draw(
            formula, bethe, true, hides_true=self.workspace.exact_hidden, brief=self.is_narrow
        )
        words, role = self._status(formula, run)
        self.note.tell(words, role=role)

    # The counts

    def _run(self) -> "Snapshot | None":
        """BP at its end on the present model. If that is not known yet, it is asked for."""
        workspace, graph = self.workspace, self.workspace.graph
        flat, frame = graph.freeze(), workspace.frame
        if self.decimator.is_playing:
            is_over = frame and workspace.player.at_end and not graph.settings.max_product
            return frame.bp if frame and is_over else None
        if self._settled is not None and self._settled.flat is flat:
            return self._settled

        def work(task: Task) -> "Snapshot":
            from bethelab.analysis.settling import settle

            snapshot = settle(flat, graph.settings, task)
            _ = snapshot.free_energy
            return snapshot

        def receive(snapshot: "Snapshot") -> None:
            self._settled = snapshot
            self.redraw()

        if self._asked_about is not flat:
            self._asked_about = flat
            self._counting.start(work, receive)
        return None

    def _tell_bethe(self, run: "Snapshot | None") -> float | None:
        ln = ln_count(run) if run else None
        if ln is not None:
            self.bethe.tell(exponential(ln), self._per_variable(ln))
        elif run is None:
            is_coming = self._counting.task or self.decimator.is_playing
            self.bethe.tell(wording.PENDING if is_coming else "cancelled")
        elif run.verdict.phase is Phase.CONTRADICTION:
            self.bethe.tell("0", "a contradiction", "bad")
        else:
            self.bethe.tell(text.NOTHING, "BP does not converge", "warning")
        return ln

    def _tell_true(self, is_weighted: bool) -> float | None:
        exact = self.workspace.exact
        self.true.rename("Exact count, weighted" if is_weighted else "Exact count", "Exact count")
        self.true.setToolTip(text.tooltip(text.sentence(exact.note)) if exact else "")
        if lacking := wording.why_no_exact(self.workspace):
            self.true.tell(*lacking)
        elif exact and exact.ln_z is not None:
            words = exponential(exact.ln_z, whole=not is_weighted)
            self.true.tell(words, self._per_variable(exact.ln_z))
        else:
            meaning = "given what is fixed" if self._has_observations else "no solution"
            self.true.tell("0", meaning, "bad")
        return exact.ln_z if exact else None

    def _tell_ratio(self, bethe: float | None, true: float | None) -> None:
        if bethe is None or true is None:
            self.ratio.tell(text.NOTHING)
        else:
            self.ratio.tell(exponential(bethe - true), self._per_variable(bethe - true))

    def _per_variable(self, ln: float) -> str:
        return f"ln per variable {text.number(round(ln / self.workspace.graph.variable_count, 8))}"

    def _status(self, formula: Formula, run: "Snapshot | None") -> tuple[str, str]:
        """The words, and their role."""
        decimator, graph = self.decimator, self.workspace.graph
        culprit = run.verdict.factor if run else None
        if outcome := decimator.outcome:
            words, clause = f"{text.sentence(outcome.note)}.", outcome.clause
            if culprit is not None and clause is not None and culprit != formula.factors[clause]:
                words += (
                    f" BP meets a contradiction first at {naming.factor(graph, culprit)}, in red."
                )
            return words, "good" if outcome.solved else "bad"
        if decimator.is_playing:
            fixed = text.counted(decimator.shown, "variable")
            cause = f", the latest by {decimator.cause}" if decimator.shown else ""
            return f"Decimating: {fixed} fixed{cause}.", ""
        if culprit is not None:
            factor, name = graph.factor(culprit), naming.factor(graph, culprit)
            if factor.kind is Kind.CLAUSE:
                name = f"the clause {name} = {factor.in_words(partial(naming.variable, graph))}"
            return f"Contradiction: given all that is forced, {name} cannot hold.", "bad"
        return _described(formula), "muted"


def _described(formula: Formula) -> str:
    clauses, (shortest, longest) = formula.clauses, formula.lengths
    kind = f"{longest}-SAT: " if shortest == longest > 0 else ""
    sizes = text.counted(clauses.variable_count, "variable"), text.counted(len(clauses), "clause")
    return f"{kind}{', '.join(sizes)}, α = {text.short(formula.alpha)}."
