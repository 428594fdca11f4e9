"""The Bethe minimum: the lowest Bethe F that the double loop finds from several starts."""

import copy
import math
from collections.abc import Iterator
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np

from bethelab.arrays import Floats, place_in_row
from bethelab.bp.run import Run
from bethelab.errors import InputError, TooLargeError
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.model.topology import is_forest
from bethelab.progress import Meter, Progress, Tick, silent, stage
from bethelab.result import Result, Status
from bethelab.run import verdict as verdicts
from bethelab.run.checkpoints import MEMORY
from bethelab.run.methods import BETHE_MINIMUM
from bethelab.run.snapshot import RunSnapshot, WarmStart
from bethelab.run.verdict import Phase, Verdict
from bethelab.variational.double_loop import CALM, TOL, DoubleLoopRun, State
from bethelab.variational.mean_field import MeanFieldRun

STARTS = 6
_TRIAL_WORK, _FEWEST_TRIAL_SWEEPS, _MOST_TRIAL_STEPS = 100_000_000, 40, 400
_BP_WORK, _MOST_BP_SWEEPS = 30_000_000, 1000
_SAME_PLACE = 0.01
_CONVERGED = Verdict(Phase.CONVERGED, "converged to a minimum of the Bethe free energy")


def bethe_minimum(
    graph: FactorGraph,
    *,
    beta: float | None = None,
    tol: float = TOL,
    max_sweeps: int = BETHE_MINIMUM.max_sweeps,
    seed: int = 0,
    starts: int = STARTS,
    progress: Progress = silent,
) -> Result:
    """The lowest Bethe free energy found by a descent that converges even where BP does not.

    The starts are mean field's answer, BP's, and then random beliefs. So F is never above mean
    field's. It is no bound, and a lower minimum may exist.

    >>> from bethelab.families import grid
    >>> round(bethe_minimum(grid(3, 3, J=0.5, h=0.1)).free_energy, 6)
    -7.961776
    """
    flat, settings = graph.freeze(beta), RunSettings(seed=seed, tol=tol, max_sweeps=max_sweeps)
    choosing = stage(progress, 0, 0.6)
    try:
        run = BetheMinimumRun(flat, settings, starts=starts, memory=0, progress=choosing)
    except TooLargeError as error:
        return Result(BetheMinimumRun.method, Status.TOO_LARGE, note=error.cause)
    return run.best(stage(progress, 0.6, 1)).result(graph)


def begin(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    *,
    warm_start: WarmStart | None = None,
    memory: int = MEMORY,
    progress: Progress = silent,
) -> "BetheMinimumRun":
    """A run to step through."""
    return BetheMinimumRun(flat, settings, warm_start=warm_start, memory=memory, progress=progress)


class _Trial(NamedTuple):
    """A start, how far its descent got, and about the most that F will be at its end."""

    start: State
    reached: State
    free_energy: float


class BetheMinimumRun(DoubleLoopRun):
    """The descent from the best start.

    Making the run tries the starts, and `progress` follows them. A `warm_start` is the only start,
    if it comes from this method on the same `Structure`.
    """

    method = BETHE_MINIMUM.name

    def __init__(
        self,
        flat: FlatGraph,
        settings: RunSettings,
        *,
        starts: int = STARTS,
        warm_start: WarmStart | None = None,
        memory: int = MEMORY,
        progress: Progress = silent,
    ) -> None:
        if not isinstance(starts, Integral) or starts < 1:
            raise InputError(f"starts must be a whole number, 1 or more, not {starts!r}")
        super().__init__(flat, settings, memory, stage(progress, 0, 0))
        self._reserve: _Trial | None = None  # a start that is known to end at this F or lower
        if self._pruned is None:
            return
        self._reweight(np.ones(flat.structure.factor_count))
        meter, self._at_rest = Meter(progress), _CONVERGED
        if is_forest(flat.structure):
            self._at_rest = verdicts.EXACT
            self._begin(self._on_forest(progress))
        elif warm := self._warm(warm_start, meter.tick):
            self._begin(warm)
        else:
            self._begin(*self._best_start(starts, meter))

    def best(self, progress: Progress = silent) -> Self:
        """A start that led after its trial may still end above the reserve, which then serves."""
        self.finish(progress)
        free_energy, reserve = self.snapshot().free_energy, self._reserve
        if (
            reserve is None
            or free_energy is None
            or not _is_lower(reserve.free_energy, free_energy)
        ):
            return self
        other = copy.copy(self)
        other._reserve = None
        other._begin(reserve.start, reserve.reached)
        return other.best(stage(progress, 1, 1))

    def _best_start(self, count: int, meter: Meter) -> tuple[State, State | None]:
        """Descend a while from each start, and keep the one that promises the lowest F.

        Returns that start and how far its descent got.
        """
        settings = RunSettings(seed=self.settings.seed)
        product = MeanFieldRun(self.flat, settings, memory=0, progress=lambda _: meter.tick())
        product_end = product.best(lambda _: meter.tick()).snapshot()
        if product_end.free_energy is None:
            return self._impossible(), None
        if product_end.free_energy < math.inf:
            # Mean field's zeros are kept here, so the descent begins at its very F.
            with np.errstate(divide="ignore"):
                start = self._from_beliefs(np.log(product_end.beliefs), meter.tick)
            self._reserve = _Trial(start, start, product_end.free_energy)
        trials: list[_Trial] = []
        for index, start in zip(range(count), self._starts(product_end, meter.tick), strict=False):
            meter.report(index / count)
            if trial := self._tried(start, trials, meter.tick):
                trials.append(trial)
                is_known = trial.reached.verdict.phase.is_fixed_point
                if is_known and not (
                    self._reserve and self._reserve.free_energy <= trial.free_energy
                ):
                    self._reserve = trial
        chosen, *others = trials
        for trial in others:
            chosen = trial if _is_lower(trial.free_energy, chosen.free_energy) else chosen
        return chosen.start, chosen.reached

    def _starts(self, product: RunSnapshot, tick: Tick) -> Iterator[State]:
        """Mean field's answer, BP's, and unless the model is large, random beliefs."""
        yield self._near(product.beliefs, tick)
        sweeps = min(max(_BP_WORK // self._model.sweep_work, 100), _MOST_BP_SWEEPS)
        settings = RunSettings("auto", seed=self.settings.seed, max_sweeps=sweeps)
        end = (
            Run(self.flat, settings, memory=0, ends_cycles=False).best(lambda _: tick()).snapshot()
        )
        if end.verdict.phase is Phase.CONVERGED:
            yield self._at_fixed_point(end)
        else:
            yield self._near(end.beliefs, tick)
        states = place_in_row(self.flat.structure.state_start)
        index = 0
        while self._model.sweep_work * _FEWEST_TRIAL_SWEEPS * 5 <= _TRIAL_WORK:
            # A common lean lets a magnet order in one piece; later starts are ever noisier.
            random = self._random(index)
            lean = 0.5 * (states == random.integers(states.max() + 1)) * (index % 2)
            noise = min(0.2 + 0.6 * index, 3.0) * random.standard_normal(len(states))
            yield self._from_beliefs(lean + noise, tick)
            index += 1

    def _tried(self, start: State, earlier: list[_Trial], tick: Tick) -> _Trial | None:
        """None once the descent is bound for the place that an earlier one has reached."""
        sweeps = max(_FEWEST_TRIAL_SWEEPS, _TRIAL_WORK // self._model.sweep_work)
        places = [self._beliefs(each.reached) for each in earlier if each.reached.is_over]
        state, steps = start, min(_MOST_TRIAL_STEPS, self.settings.max_sweeps)
        while not state.is_over and state.position < steps and state.notes.sweeps < sweeps:
            state = self._advanced(state, state.position + 1, tick)
            if state.residual < CALM:
                beliefs = self._beliefs(state)
                if any(np.abs(beliefs - place).max() < _SAME_PLACE for place in places):
                    return None
        free_energy = self._free_energy(state.messages)
        if not state.verdict.phase.is_fixed_point:
            # While the beliefs disagree F may be too low, by about as much as its two forms differ.
            free_energy += abs(self._model.belief_form(state.messages) - free_energy)
        return _Trial(start, state, free_energy)

    def _beliefs(self, state: State) -> Floats:
        return np.asarray(np.exp(self._model.log_beliefs(state.messages)))


def _is_lower(one: float, other: float) -> bool:
    return one + 1e-11 * (1 + abs(one)) < other
