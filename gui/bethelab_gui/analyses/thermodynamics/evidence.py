"""The evidence view: Z as the probability of the data, and the Bayes factor of two models."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bethelab import FactorGraph, InputError, Status, formats
from bethelab.analysis.evidence import (
    BayesFactor,
    Evidence,
    is_bayesian_network,
    running_evidence,
    with_observations,
)
from bethelab.errors import AmbiguousFormat
from bethelab.run.methods import AUTO, BP, ESTIMATE, EXACT
from bethelab_gui.analyses import examples, wording
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.analyses.wording import exponential
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.files import prompts
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.bars import name_columns
from bethelab_gui.plots.labels import METHOD_NAMES, End, label_ends, make_margin, text_width
from bethelab_gui.plots.plot import Plot, method_pen
from bethelab_gui.widgets.basics import STRETCH, Note, button, row
from bethelab_gui.widgets.table import Cell, Table, numeric
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

_MOST_STEPS = 12
_MOST_EDGES_IN_STEPS = 5_000

_METHODS = EXACT.name, BP.name
"""In the order of the tiles and of the table's columns. Exact is sampled where it is too large."""

_Lane = tuple[int, str]
"""0 for the open model or 1 for the second, and a method."""


@dataclass(frozen=True)
class Findings:
    """The evidence so far. `lanes` hold that of the first k observations, for each k in `steps`."""

    observations: list[tuple[str, str]]
    steps: list[int]
    is_network: bool
    problem: str = ""
    lanes: dict[_Lane, dict[int, Evidence]] = field(default_factory=dict)

    def whole(self, model: int, method: str) -> Evidence | None:
        return self.lanes.get((model, method), {}).get(self.steps[-1])

    def method(self, lane: _Lane) -> str:
        """The lane's own, or `estimate` if any of its values was sampled."""
        is_sampled = any(each.method == ESTIMATE.name for each in self.lanes.get(lane, {}).values())
        return ESTIMATE.name if is_sampled else lane[1]

    def name(self, lane: _Lane) -> str:
        return ("2nd: " if lane[0] else "") + METHOD_NAMES[self.method(lane)]

    def errors(self, lane: _Lane) -> list[float]:
        """The standard error of each of the `logs`."""
        found = (self.lanes[lane].get(step) for step in self.steps)
        return [0.0, *((each and each.error) or 0.0 for each in found)]

    def logs(self, lane: _Lane) -> list[float]:
        """ln P with no observation, and after each step. NaN where it is not known."""
        found = (self.lanes[lane].get(step) for step in self.steps)
        logs = (each.ln_probability if each else None for each in found)
        return [0.0, *(math.nan if log is None else log for log in logs)]


class View(AnalysisView):
    summary = (
        "With observations, Z is the probability of the data. The ratio of two models' Z, the"
        " Bayes factor, says which explains them better."
    )
    activity = "Weighing the evidence"
    example = examples.NETWORK

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.second: tuple[FactorGraph, str] | None = None
        self.findings: Findings | None = None
        self._reading = Job(workspace.jobs, "Opening the second model")
        self.keep = button("Keep a copy", self.keep_copy, "Then edit this model, and compare")
        self.choose = button("Compare…", self._choose_file, "Compare with a model from a file")
        self.forget = button("Forget", partial(self.compare_with, None), "Drop the second model")
        self.controls.addLayout(row(self.keep, self.choose, self.forget, STRETCH))
        self.tiles = {method: Tile("P(data)") for method in _METHODS}
        self.factor = Tile("Bayes factor")
        self.verdict = Note()
        self.plot = Plot("Evidence as the data come in", "observations taken in", "ln P(data)")
        self.table = Table("Each observation, given those before it")
        self.table.pointed.connect(lambda step: workspace.light(self._parts(step)))
        self.table.chosen.connect(lambda step, _: workspace.document.select(self._parts(step)))
        self.body.addLayout(row(*self.tiles.values(), self.factor))
        self.body.addWidget(self.verdict)
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table)
        self.extras.append(self.table)

    # The second model

    def keep_copy(self) -> None:
        self.compare_with(self.workspace.graph, f"kept copy of {self.workspace.document.title}")

    def compare_with(self, graph: FactorGraph | None, title: str = "") -> None:
        self._reading.drop()
        self.second = None if graph is None else (graph, title)
        self.model_changed()

    def compare_with_file(self, path: Path, format: str | None = None) -> None:
        def failed(error: Exception) -> None:
            if not isinstance(error, AmbiguousFormat):
                self.workspace.jobs.failed.emit(error)
            elif dialect := prompts.ask_for_dialect(self, path.name, error):
                self.compare_with_file(path, dialect)

        self._reading.start(
            lambda task: formats.load(path, format=format, progress=task),
            lambda graph: self.compare_with(graph, path.name),
            failed,
        )

    def _choose_file(self) -> None:
        if path := prompts.ask_for_model(self, []):
            self.compare_with_file(path)

    # Computing

    def refresh(self) -> None:
        self.forget.setVisible(self.second is not None)
        super().refresh()

    def recompute(self) -> None:
        graph = self.workspace.graph
        if (graph.freeze().observed < 0).all():
            self.show_message(
                "There are no data yet. Select a variable and observe one of its states."
            )
        else:
            self.compute(partial(self._work, graph, self.second and self.second[0]), self._draw)

    def renamed(self) -> None:
        """The data are matched by name, so a new name is a new question."""
        self.refresh()

    def _work(self, graph: FactorGraph, second: FactorGraph | None, task: Task) -> Findings:
        observations, models, problem = list(graph.observations.items()), [graph], ""
        if second is not None:
            try:
                models.append(with_observations(second, dict(observations)))
            except InputError as error:
                problem = str(error)
        is_small = max(model.structure.edge_count for model in models) <= _MOST_EDGES_IN_STEPS
        count = min(len(observations), _MOST_STEPS if is_small else 1)
        steps = [len(observations) * step // count for step in range(1, count + 1)]
        is_network = is_bayesian_network(graph.freeze(), as_published=True)
        found = Findings(observations, steps, is_network, problem)
        lanes = [(model, method) for method in _METHODS[::-1] for model in range(len(models))]
        interim = self.interim(task, self._draw)
        # The whole of the data comes first, in every lane, since that is the answer.
        streams = {
            lane: running_evidence(
                models[lane[0]],
                [dict(observations[:step]) for step in reversed(steps)],
                method=AUTO if lane[1] == EXACT.name else lane[1],
                progress=interim,
            )
            for lane in lanes
        }
        for step in reversed(steps):
            for lane, stream in streams.items():
                try:
                    if (evidence := next(stream, None)) is not None:
                        known = found.lanes.get(lane, {}) | {step: evidence}
                        found = replace(found, lanes=found.lanes | {lane: known})
                except InputError as error:
                    if not lane[0]:
                        raise
                    found = replace(found, problem=f"the second model: {error}")
                interim.offer(found)
        return found

    # Drawing

    def _draw(self, found: Findings) -> None:
        self.findings = found
        methods = [BP.name] if self.workspace.exact_hidden else list(_METHODS)
        for method, tile in self.tiles.items():
            name = METHOD_NAMES[whole.method if (whole := found.whole(0, method)) else method]
            tile.rename(f"P(data), {name}", f"P, {name}")
            if method in methods:
                _tell(tile, whole)
            else:
                tile.tell(wording.HIDDEN)
        self._draw_factor(found, methods)
        lanes = [
            lane
            for lane in sorted(found.lanes, key=lambda lane: (lane[0], _METHODS.index(lane[1])))
            if lane[1] in methods and not np.isnan(found.logs(lane)[1:]).all()
        ]
        self._draw_plot(found, lanes)
        self._fill_table(found, lanes)
        if self.is_narrow:
            self.note.tell()
        elif found.is_network:
            self.note.tell("This model is a Bayesian network, so P(data) is its Z.")
        else:
            self.note.tell(
                "This model is not normalised: P(data) is Z with the observations over Z without."
            )

    def _draw_factor(self, found: Findings, methods: list[str]) -> None:
        factors = {
            method: factor
            for method in methods
            if (first := found.whole(0, method)) and (second := found.whole(1, method))
            if (factor := BayesFactor(first, second)).ln_factor is not None
        }
        self.factor.setHidden(self.second is None and self.is_bare)
        if self.second is None:
            self.factor.tell(text.NOTHING, "" if self.is_narrow else "needs a second model")
            hint = "For a Bayes factor, keep a copy and edit this model, or compare it with a file."
            self.verdict.tell("" if self.is_narrow else hint)
            return
        if not factors:
            is_coming = self.job.task is not None and not found.problem
            self.factor.tell(wording.PENDING if is_coming else text.NOTHING)
            words = f"No Bayes factor against {self.second[1]}"
            unknown = (found.whole(model, BP.name) for model in (0, 1))
            notes = (each.note for each in unknown if each and each.ln_probability is None)
            cause = found.problem or next(notes, "")
            words += f": {cause}." if cause else " is known."
            self.verdict.tell("" if is_coming else words, role="bad" if found.problem else "")
            return
        method, factor = next(iter(factors.items()))
        ln_factor = factor.ln_factor or 0.0
        other = f"; Bethe {exponential(factors[BP.name].ln_factor)}" if len(factors) > 1 else ""
        doubt = Status.NOT_CONVERGED in (factor.first.status, factor.second.status)
        source = METHOD_NAMES[method]
        if factor.error is not None:
            source = f"ln K = {text.with_error(ln_factor, factor.error)}, sampled"
        _tell_with_doubt(self.factor, _chance(ln_factor, factor.error), source + other, doubt)
        models = "this model", f"the second ({self.second[1]})"
        better, worse = models if ln_factor >= 0 else models[::-1]
        if doubt:
            self.verdict.tell("BP did not converge, so this factor is no verdict.", role="warning")
            return
        if factor.error is not None and not factor.strength:
            self.verdict.tell("The samples cannot tell the two models apart.", role="")
            return
        self.verdict.tell(
            f"{factor.strength.capitalize()} evidence for {better} over {worse}."
            if factor.strength
            else f"The data are as likely under {models[0]} as under {models[1]}.",
            role="",
        )

    def _draw_plot(self, found: Findings, lanes: list[_Lane]) -> None:
        """Where Bethe is exact for both models, each has one curve."""
        plot, steps = self.plot, np.array([0, *found.steps], float)
        logs = {lane: np.array(found.logs(lane)) for lane in lanes}
        labels = {lane: found.name(lane) for lane in lanes}
        if len(lanes) == 4 and all(
            np.allclose(logs[m, EXACT.name], logs[m, BP.name]) for m in (0, 1)
        ):
            labels = {(0, BP.name): "this model", (1, EXACT.name): "the second"}
            logs = {lane: logs[lane] for lane in labels}
        plot.clear()
        plot.frame(steps, np.concatenate([[0], *logs.values()]))
        make_margin(plot, list(labels.values()))
        # Each step goes by its observation, where there is room for that.
        names = ["none", *(self._step_name(step) for step in range(len(found.steps)))]
        if max(map(text_width, names)) * plot.pixel_size()[0] > np.diff(steps).min():
            names = [f"{step:.0f}" for step in steps]
        name_columns(plot, steps, names)
        ends = []
        for lane, heights in reversed(logs.items()):
            colour, known = theme().method(found.method(lane))[0], np.isfinite(heights)
            pen = method_pen(found.method(lane), 1.5 if lane[0] else 2.2, 0.55 if lane[0] else 1)
            plot.curve(pen, steps, heights)
            style: dict[str, Any] = (
                {"symbol": "s", "brush": faded(colour, 0.55)} if lane[0] else {"brush": colour}
            )
            plot.dots(steps[known], heights[known], **style)
            ends.append(End(labels[lane], colour, pen, (steps[-1], heights[known][-1])))
        label_ends(plot, ends)

    def _fill_table(self, found: Findings, lanes: list[_Lane]) -> None:
        """P(data) = ∏ P(an observation | those before it)."""
        titles = ["P of each, given those above", *map(found.name, lanes)]

        def cell(step: int, column: int) -> Cell | str:
            if column:
                before, after = found.logs(lanes[column - 1])[step : step + 2]
                error = math.hypot(*found.errors(lanes[column - 1])[step : step + 2])
                return numeric(_chance(after - before, error or None))
            return self._step_name(step)

        self.table.fill_grid(len(found.steps), len(titles), cell, titles.__getitem__, None)
        header = self.table.horizontalHeader()
        header.setDefaultSectionSize(
            max([theme().px(88), *(text_width(t) + 16 for t in titles[1:])])
        )
        header.setSectionResizeMode(0, header.ResizeMode.Stretch)
        self.table.fit_height(self.table_rows)

    def _step_name(self, step: int) -> str:
        taken = self._taken(step)
        listed = ", ".join(
            f"{naming.shown(name)} = {naming.shown(state)}" for name, state in taken[:3]
        )
        return f"{listed} and {len(taken) - 3:,} more" if len(taken) > 3 else listed

    def _taken(self, step: int) -> list[tuple[str, str]]:
        assert self.findings
        start, stop = [0, *self.findings.steps][step : step + 2]
        return self.findings.observations[start:stop]

    def _parts(self, step: int) -> Selection:
        if step < 0 or not self.has_answer:
            return NO_SELECTION
        return Selection.of([self.workspace.graph.index(name) for name, _ in self._taken(step)])


def _tell(tile: Tile, found: Evidence | None) -> None:
    if found is None:
        tile.tell(wording.PENDING)
    elif found.status is Status.TOO_LARGE:
        tile.tell(*wording.too_large(found.note))
    elif found.ln_probability is None:
        tile.tell(text.NOTHING, found.note)
    elif found.status is Status.CONTRADICTION:
        tile.tell("0", "these data cannot occur", "bad")
    else:
        doubt = found.status is Status.NOT_CONVERGED
        words = f"ln P = {text.with_error(found.ln_probability, found.error)}"
        _tell_with_doubt(tile, _chance(found.ln_probability, found.error), words, doubt)


def _tell_with_doubt(tile: Tile, number: str, meaning: str, doubt: bool) -> None:
    if doubt:
        tile.tell(number, f"{meaning}, not converged", "warning")
    else:
        tile.tell(number, meaning)


def _chance(logarithm: float, error: float | None) -> str:
    """A sampled number is marked as rough, and keeps two digits.

    >>> _chance(math.log(0.12345), None), _chance(math.log(0.12345), 0.02)
    ('0.1235', '≈ 0.12')
    """
    if error is None or not math.isfinite(logarithm):
        return exponential(logarithm)
    return f"≈ {exponential(logarithm, digits=2)}"
