"""The double loop on a reweighted Bethe free energy, as a run that can be stepped.

The outer loop linearises the concave part of F at the present beliefs. That gives a convex upper
bound which touches F there, and the inner loop minimises it. So F can only fall (Yuille, 2002).
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats
from bethelab.bp.run import Run
from bethelab.bp.snapshot import Snapshot
from bethelab.exact.pruning import prune
from bethelab.model import FlatGraph, RunSettings
from bethelab.progress import Progress, Tick
from bethelab.run import verdict as verdicts
from bethelab.run.snapshot import WarmStart
from bethelab.run.state import RunState
from bethelab.run.verdict import Phase, Verdict
from bethelab.variational.acceleration import extrapolated
from bethelab.variational.anderson import DEPTH, History
from bethelab.variational.reweighted import FLOOR, ReweightedModel, work_at_variables
from bethelab.variational.run import VariationalRun, VariationalSnapshot

TOL = 1e-7
CALM = 3e-3
"""Below this residual the run is near its minimum, and steps are mixed."""

_INNER_FALL, _FIRST_INNER_SWEEPS, _MIXED_INNER_SWEEPS = 0.1, 12, 3
_REVIEW, _FIRST_MIXED_STEP = 100, 10
_UNSETTLED, _STRIDE = 0.1, 5
_SMOOTHING = 1e-3


class Notes(NamedTuple):
    """What a run remembers beside its point.

    An inner loop has at most `inner_limit` sweeps. `peak` is the largest residual since the last
    review, and `earlier_peak` that of the stretch before. `sweeps` counts all inner sweeps.
    """

    inner_limit: int = 3
    age: int = 0
    peak: float = 0.0
    earlier_peak: float = math.inf
    sweeps: int = 0
    history: History = History()
    marks: tuple[Floats, ...] = ()


State = RunState[Floats, Notes]


class DoubleLoopRun(VariationalRun[Notes]):
    """A run whose position is the number of outer steps. Making it may raise `TooLargeError`."""

    _at_rest: Verdict

    def __init__(
        self, flat: FlatGraph, settings: RunSettings, memory: int, progress: Progress
    ) -> None:
        """A subclass calls `_reweight` and `_begin`, unless the zeros have proved that Z = 0."""
        super().__init__(flat, settings, 1, memory // (2 * DEPTH + 3))  # A state has its history.
        work_at_variables(flat)
        self._layout = flat.structure
        self._pruned = prune(flat, progress)
        if self._pruned is None:
            self._begin(self._impossible())

    def _reweight(self, edge_weights: Floats) -> None:
        assert self._pruned is not None
        self._model = ReweightedModel(
            self.flat, self._pruned.possible, edge_weights, self.settings.tol
        )

    @property
    def edge_weights(self) -> Floats:
        """ρₐ for each factor."""
        return self._model.flat.edge_weights

    # Starts

    def _impossible(self) -> State:
        return RunState(0, np.empty(0), 0, Notes()).ended(verdicts.contradiction())

    def _first(self, point: Floats) -> State:
        return RunState(0, point, self.settings.max_sweeps, Notes())

    def _from_beliefs(self, log_beliefs: Floats, tick: Tick) -> State:
        """After one inner loop, which makes the factors' beliefs agree with the variables'."""
        point = self._model.point(log_beliefs)
        self._outer_step(point, _FIRST_INNER_SWEEPS, _INNER_FALL**2, tick)
        return self._first(point)

    def _near(self, beliefs: Floats, tick: Tick) -> State:
        """A belief of zero could never grow, so each is given a little."""
        noise = 1 + self._random().random(len(beliefs))
        return self._from_beliefs(np.log(beliefs + _SMOOTHING * noise), tick)

    def _at_fixed_point(self, end: Snapshot) -> State:
        with np.errstate(divide="ignore"):
            return self._restored(np.log(end.beliefs), end.log_to_factor)

    def _on_forest(self, progress: Progress) -> State:
        """Where there are no loops, BP gives the one minimum at once."""
        end = Run(self.flat, RunSettings("auto"), memory=0).best(progress).snapshot()
        return self._at_fixed_point(end)

    def _warm(self, earlier: WarmStart | None, tick: Tick) -> State | None:
        parts = self._warm_parts(earlier, len(self._model.entry_state))
        if parts is None:
            return None
        beliefs, messages = parts
        assert self._pruned is not None
        # A zero, or the near-zero of a drift, was a fact of the earlier model only.
        if beliefs[self._pruned.possible].min(initial=1) < 1e-17:
            return self._near(beliefs, tick)
        with np.errstate(divide="ignore"):
            return self._restored(np.log(beliefs), messages)

    def _restored(self, log_beliefs: Floats, to_factor: Floats) -> State:
        deepest = FLOOR * max(1.0, float(np.abs(self.flat.beta)))
        messages = np.where(to_factor > -math.inf, np.maximum(to_factor, 1e3 * deepest), deepest)
        return self._first(self._model.point(np.maximum(log_beliefs, FLOOR), messages))

    # Steps

    def _outer_step(self, point: Floats, limit: int, fall: float, tick: Tick) -> tuple[float, int]:
        """In place. Returns the residual before it, and the number of sweeps that it took."""
        model = self._model
        linearisation_point = model.log_beliefs(point).copy()
        residual = float(model.sweep(point, linearisation_point, tick).max(initial=0))
        for done in range(limit):
            if model.sweep(point, linearisation_point, tick).max(initial=0) <= fall * residual:
                return residual, done + 2
        return residual, limit + 1

    def _advanced(self, state: State, stop: int, tick: Tick) -> State:
        model, notes, point = self._model, state.notes, state.messages.copy()
        is_calm = state.residual < (_UNSETTLED if notes.history.ends else CALM)
        mixes = is_calm and notes.age >= _FIRST_MIXED_STEP
        if mixes:  # Mixing needs every step to be the same map.
            residual, sweeps = self._outer_step(point, _MIXED_INNER_SWEEPS, -1.0, tick)
        else:
            limit = max(notes.inner_limit, _FIRST_INNER_SWEEPS - notes.age)
            residual, sweeps = self._outer_step(point, limit, _INNER_FALL, tick)
        history, marks = History(), () if mixes else notes.marks
        goes_on = residual > self.settings.tol and state.position + 1 < state.limit
        if goes_on and mixes:
            weights = model.at_every_entry(np.exp(0.5 * model.log_beliefs(point)))
            history, point = notes.history.after(state.messages, point, weights)
            point = model.normalised(point)
        elif goes_on and notes.age >= _FIRST_MIXED_STEP and notes.age % _STRIDE == 0:
            point, marks, _ = extrapolated(marks, point, model.belief_part)
            point = model.normalised(point)
        notes = notes._replace(
            age=notes.age + 1,
            peak=max(notes.peak, residual),
            sweeps=notes.sweeps + sweeps,
            history=history,
            marks=marks,
        )
        if notes.age % _REVIEW == 0:
            # An inner loop that is cut too short can send the outer one round in circles.
            is_stalled = notes.peak > max(0.8 * notes.earlier_peak, _UNSETTLED)
            limit = min(2 * notes.inner_limit, 256) if is_stalled else notes.inner_limit
            notes = notes._replace(inner_limit=limit, peak=0.0, earlier_peak=notes.peak)
        moved = RunState(state.position + 1, point, state.limit, notes, residual)
        return self._after_sweep(moved, self._at_rest)

    def _perturbed(self, state: State, count: int) -> State:
        model = self._model
        fields = self._noise(state.position, count, self.flat.structure.state_start[-1])
        point = model.normalised(state.messages + model.at_every_entry(fields))
        return state._replace(messages=point, notes=Notes(state.notes.inner_limit))

    def _free_energy(self, point: Floats) -> float:
        return self._model.free_energy(point)

    def _snapshot(self, state: State) -> VariationalSnapshot:
        if state.verdict.phase is Phase.CONTRADICTION:
            return self._shown(state)
        model, point = self._model, state.messages
        free_energy, energy = self._free_energy(point), model.energy(point)
        residuals = model.sweep(point.copy(), model.log_beliefs(point))
        terms = free_energy, energy, self.flat.beta * energy - free_energy
        beliefs = np.exp(model.log_beliefs(point))
        joint = partial(model.factor_beliefs, point)
        return self._shown(state, beliefs, residuals, terms, model.to_factor(point), joint)
