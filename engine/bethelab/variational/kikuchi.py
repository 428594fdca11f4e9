"""Kikuchi's cluster variation method: a minimum of F = Σ_R c_R F_R over consistent beliefs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bethelab.arrays import Floats, place_in_row
from bethelab.errors import TooLargeError
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Progress, Tick, silent, throttled
from bethelab.result import Result, Status
from bethelab.run import verdict as verdicts
from bethelab.run.checkpoints import MEMORY
from bethelab.run.methods import KIKUCHI
from bethelab.run.snapshot import WarmStart
from bethelab.run.state import RunState
from bethelab.run.verdict import Phase, Verdict
from bethelab.variational.acceleration import CALM, Acceleration, Solver
from bethelab.variational.region_model import RegionModel
from bethelab.variational.region_tables import tables_of
from bethelab.variational.regions import Clusters, by_index, regions_of
from bethelab.variational.run import VariationalRun, VariationalSnapshot

_State = RunState[Floats, Acceleration]

MAX_SWEEPS = KIKUCHI.max_sweeps
_INNER_SWEEPS, _INNER_FALL = 5, 0.5
_LEAST_NUDGE, _MOST_NUDGE = 1e-4, 0.05
_DEEPEST_WARM_START, _LEAST_WARM_BELIEF = -40.0, 0.01
_EXACT = Verdict(Phase.EXACT, "exact: the clusters form a junction tree")
_BY_GBP = Verdict(Phase.CONVERGED, "converged by generalised belief propagation")
_BY_DOUBLE_LOOP = Verdict(Phase.CONVERGED, "converged by the double loop")
_IN_DOUBLE_LOOP = Verdict(Phase.RUNNING, "generalised BP did not settle: now in the double loop")
_OVERCOUNTED = "no distribution has this much entropy, so these clusters suit the model badly"


def kikuchi(
    graph: FactorGraph,
    *,
    clusters: Clusters | None = None,
    beta: float | None = None,
    tol: float = 1e-9,
    max_sweeps: int = MAX_SWEEPS,
    seed: int = 0,
    progress: Progress = silent,
) -> Result:
    """Kikuchi's estimates of ln Z and of the marginals, which are exact on a junction tree.

    `clusters` are lists of variables, by default those saved with the graph. With none, they are
    the shortest loops, thinned where they crowd. A factor in no cluster is a cluster of its own.

    >>> from bethelab.families import grid
    >>> round(kikuchi(grid(3, 3, J=0.5, h=0.1)).free_energy, 6)
    -8.090256
    """
    flat, settings = graph.freeze(beta), RunSettings(seed=seed, tol=tol, max_sweeps=max_sweeps)
    try:
        run = KikuchiRun(flat, settings, by_index(graph, clusters), memory=0, progress=progress)
    except TooLargeError as error:
        return Result(KikuchiRun.method, Status.TOO_LARGE, note=error.cause)
    return run.best(progress).result(graph)


def begin(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    *,
    warm_start: WarmStart | None = None,
    memory: int = MEMORY,
    progress: Progress = silent,
) -> "KikuchiRun":
    """A run to step through, on the clusters that the settings name."""
    clusters = by_index(graph, settings.clusters)
    return KikuchiRun(
        flat, settings, clusters, warm_start=warm_start, memory=memory, progress=progress
    )


class KikuchiRun(VariationalRun[Acceleration]):
    """A position is a sweep of generalised BP or, once that has failed, a step of the double loop.

    The start is perturbed a little, so the run cannot rest on an unstable symmetric point.
    `clusters` hold variable indices. Making the run finds its `regions`, which `progress` follows,
    and may raise `TooLargeError`. A `warm_start` counts if it has the same regions.
    """

    method = "kikuchi"

    def __init__(
        self,
        flat: FlatGraph,
        settings: RunSettings,
        clusters: Iterable[Sequence[int]] | None = None,
        *,
        warm_start: WarmStart | None = None,
        memory: int = MEMORY,
        progress: Progress = silent,
    ) -> None:
        super().__init__(
            flat, settings, 1, memory // 3
        )  # a state's acceleration holds two more states
        self.regions = self._layout = regions_of(flat.structure, clusters, progress)
        tables = tables_of(self.regions, flat.structure, tick := throttled(progress))
        self._model = model = RegionModel(flat, tables, settings.tol, tick)
        concavity = np.maximum(-tables.counting_numbers, 0.0) * (not self.regions.is_junction_tree)
        least = 1 - np.diff(tables.link_start) - tables.counting_numbers
        self._convexity_weight = {
            each: np.maximum(each.value * concavity, least) for each in Solver
        }
        start = RunState(0, self._first_logs(warm_start, tick), settings.max_sweeps, Acceleration())
        self._begin(start if model.is_possible else start.ended(verdicts.contradiction()))

    def region_free_energies(self, progress: Progress = silent) -> list[float]:
        """F_R = Σ b_R ln(b_R/∏_{a⊂R} fₐ) at this position, for each of `regions.terms`.

        The first also holds the constant factors. There are none after a contradiction.
        """
        if self.snapshot().free_energy is None:
            return []
        return self._model.free_energies(self._now.messages, self.regions, throttled(progress))

    def _first_logs(self, earlier: WarmStart | None, tick: Progress) -> Floats:
        model, logs = self._model, self._model.uniform()
        if self.regions.is_junction_tree or (terms := model.terms(logs, tick)) is None:
            return logs
        beliefs = terms.beliefs
        if parts := self._warm_parts(earlier, len(logs)):
            beliefs, messages = parts
            # A zero, or the near-zero of a drift, was a fact of the earlier model only.
            if model.inner(messages).min(initial=0) > _DEEPEST_WARM_START:
                logs = messages
            else:
                logs = model.perturbed(logs, np.log(np.maximum(beliefs, _LEAST_WARM_BELIEF)))
        # A common lean, the way that the model leans, lets a magnet order in one piece.
        states = place_in_row(self.flat.structure.state_start)
        votes = np.bincount(states, beliefs).round(9)
        lean = states == len(votes) - 1 - np.argmax(votes[::-1])
        size = min(max(1000 * self.settings.tol, _LEAST_NUDGE), _MOST_NUDGE)
        return model.perturbed(logs, size * (lean + self._random().random(len(lean))))

    def _advanced(self, state: _State, stop: int, tick: Tick) -> _State:
        model, logs, solver = self._model, state.messages.copy(), state.notes.solver
        stop, changes = state.position + 1, self._step_in_place(logs, solver, lambda _: tick())
        if changes is None:
            return state._replace(position=stop).ended(verdicts.contradiction())
        if self.regions.is_junction_tree:
            is_over = self.settings.tol > 0 or stop >= state.limit
            return RunState(stop, logs, state.limit, Acceleration(), 0.0, _EXACT, is_over)
        change, acceleration = float(changes.max(initial=0)), state.notes
        before, goes_on = state.messages, stop < state.limit
        if goes_on and change > self.settings.tol:
            acceleration, logs = acceleration.after(logs, model.inner_part, change)
        elif goes_on and solver is not Solver.DOUBLE_LOOP and model.is_collapsing(before, logs):
            # Generalised BP can be thrown into a corner that a true descent would never enter.
            acceleration, change = Acceleration(Solver.DOUBLE_LOOP), math.inf
        if acceleration.solver is not solver and change > CALM:
            logs = self._start.messages
        if acceleration.solver is Solver.DOUBLE_LOOP:
            state = RunState(stop, logs, state.limit, acceleration, change, _IN_DOUBLE_LOOP)
            return self._after_sweep(state, _BY_DOUBLE_LOOP)
        return self._after_sweep(RunState(stop, logs, state.limit, acceleration, change), _BY_GBP)

    def _step_in_place(self, logs: Floats, solver: Solver, tick: Progress) -> Floats | None:
        """Returns the changes that the first sweep made, or None at a contradiction.

        The double loop bounds each concave entropy by its tangent at the present beliefs. That
        leaves a convex problem, which the inner sweeps solve.
        """
        model, convexity_weight = self._model, self._convexity_weight[solver]
        beliefs, linearisation_point = model.cluster_beliefs(logs, tick), model.inner(logs).copy()
        first = model.sweep(logs, beliefs, convexity_weight, linearisation_point, tick)
        if first is None or solver is not Solver.DOUBLE_LOOP:
            return first
        for _ in range(_INNER_SWEEPS):
            changes = model.sweep(logs, beliefs, convexity_weight, linearisation_point, tick)
            if changes is None:
                return None
            if changes.max() <= _INNER_FALL * first.max():
                break
        return first

    def _perturbed(self, state: _State, count: int) -> _State:
        fields = self._noise(state.position, count, self.flat.structure.state_start[-1])
        logs = self._model.perturbed(state.messages, fields)
        return state._replace(messages=logs, notes=Acceleration(state.notes.solver))

    def _snapshot(self, state: _State) -> VariationalSnapshot:
        model, logs, phase = self._model, state.messages, state.verdict.phase
        if phase is Phase.CONTRADICTION or (terms := model.terms(logs)) is None:
            return self._shown(state.ended(verdicts.contradiction()))
        trial, convexity_weight = logs.copy(), self._convexity_weight[state.notes.solver]
        beliefs = model.cluster_beliefs(trial)
        changes = model.sweep(trial, beliefs, convexity_weight, model.inner(trial), silent)
        if changes is None:
            changes = np.full(len(convexity_weight), math.inf)
        most_entropy = float(np.log(self.flat.structure.cardinalities).sum())
        if state.is_over and terms.entropy > 1.001 * most_entropy + 1e-6:
            text = f"{state.verdict.text}; {_OVERCOUNTED}"
            state = state.ended(replace(state.verdict, text=text))
        free_energy = self.flat.beta * terms.energy - terms.entropy
        if phase in (Phase.EXACT, Phase.CONVERGED):
            free_energy = terms.lagrangian
        sums = free_energy, terms.energy, terms.entropy
        residuals, joint = model.at_variables(changes), model.joint_beliefs(logs)
        return self._shown(state, terms.beliefs, residuals, sums, logs, joint)
