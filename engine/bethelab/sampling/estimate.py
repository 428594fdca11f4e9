"""ln Z by sampling, with an error bar that is shown only where it can be trusted."""

import math
from dataclasses import replace
from numbers import Real

import numpy as np

from bethelab.errors import InputError, TooLargeError
from bethelab.exact.pruning import prune_shared
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Meter, Progress, Tick, silent, stage
from bethelab.result import Result, Status
from bethelab.run import verdict as verdicts
from bethelab.run.checkpoints import MEMORY
from bethelab.run.snapshot import WarmStart
from bethelab.run.state import RunState
from bethelab.run.verdict import Phase, Verdict
from bethelab.sampling.annealing import Annealer
from bethelab.sampling.run import SampledRun, SampledSnapshot, lookup_model
from bethelab.sampling.selection import Ranking, SamplerSelection, objection

_State = RunState[Ranking, None]

SECONDS = 5.0
_SWEEPS_A_SECOND = 200  # how a run's limit on sweeps turns into its budget
_SMALL_MODEL = 1000  # states on all edges; a model with fewer gets that share of the budget
_QUICKLY_READ = 10**6  # table entries
_ROUNDING = 1e-7  # of the largest that β ln f can add up to: spins are summed in single precision
_BEGUN = Verdict(Phase.RUNNING, "no samples yet")
_FIXED = Verdict(Phase.ESTIMATED, "nothing to sample: only one configuration has any weight")


def estimate(
    graph: FactorGraph,
    seconds: float = SECONDS,
    seed: int = 0,
    *,
    beta: float | None = None,
    progress: Progress = silent,
) -> Result:
    """ln Z and the marginals by sampling, with `ln_z_error` if the status is `estimated`.

    `seconds` is an amount of work: about what one core does in that time. The same arguments give
    the same numbers, however busy the machine is.

    >>> from bethelab.families import grid
    >>> found = estimate(grid(4, 4, J=0.5, h=0.1), seconds=0.5)
    >>> found.status.value, abs(found.ln_z - 15.030998) < 3 * found.ln_z_error < 0.1
    ('estimated', True)
    """
    try:
        run = EstimateRun(
            graph.freeze(beta), RunSettings(seed=seed), seconds, 0, stage(progress, 0, 0)
        )
    except TooLargeError as error:
        return Result(EstimateRun.method, Status.TOO_LARGE, note=error.cause)
    return run.best(progress).result(graph)


def begin(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    *,
    warm_start: WarmStart | None = None,
    memory: int = MEMORY,
    progress: Progress = silent,
) -> "EstimateRun":
    """A run to step through. The usual limit of 1,000 sweeps buys the usual 5 seconds."""
    seconds = max(1, settings.max_sweeps) / _SWEEPS_A_SECOND
    return EstimateRun(flat, settings, seconds, memory, progress)


def _check_budget(batch_seconds: float, seconds: float) -> None:
    """Refuse a budget that does not pay for a full sample of the shortest annealing."""
    needed = batch_seconds * Annealer.wanted / Annealer.batch_size
    if needed > max(seconds, 1.0):
        raise TooLargeError(f"sampling needs at least {math.ceil(needed)} s, not {seconds:g} s")


class EstimateRun(SampledRun[_State]):
    """The run of `estimate`. A position, and so a sweep, is one round of `SamplerSelection`."""

    method = "estimate"
    _selection: SamplerSelection
    _rounds: list[_State]
    _size: float  # the most that |β ln f| can add up to

    def __init__(
        self,
        flat: FlatGraph,
        settings: RunSettings,
        seconds: float,
        memory: int,
        progress: Progress,
    ) -> None:
        if not (isinstance(seconds, Real) and 0 < seconds < math.inf):
            raise InputError(f"seconds must be a number above 0, not {seconds!r}")
        super().__init__(flat, settings, 1, memory)
        if flat.tables.total > _QUICKLY_READ and (pruned := prune_shared(flat, progress)):
            _check_budget(Annealer.least_seconds(pruned.structure), seconds)
        self._model = model = lookup_model(flat, progress)
        self._rounds = [RunState(0, Ranking(), settings.max_sweeps, None, verdict=_BEGUN)]
        if model is None or not model.structure.variable_count:
            self._begin(
                self._rounds[0].ended(verdicts.contradiction() if model is None else _FIXED)
            )
            return
        progress(0.0)
        annealer = Annealer(model)
        progress(0.0)
        _check_budget(annealer.seconds(annealer.least_effort), seconds)
        size = int(model.structure.message_start[-1]) / _SMALL_MODEL
        self._selection = SamplerSelection(
            model, annealer, seconds * min(1.0, size + 0.03), Meter(progress)
        )
        sizes = np.abs(model.tempered(model.logs))
        sizes = np.maximum.reduceat(np.where(sizes < math.inf, sizes, 0), model.row_start[:-1])
        self._size = float(sizes.sum())
        self._begin(self._rounds[0])

    def _advanced(self, state: _State, stop: int, tick: Tick) -> _State:
        """Rounds are small and slow, so all are kept, also for the run's restarted copies."""
        position = state.position + 1
        if position == len(self._rounds):
            now = self._selection.next_round(state.messages, self._random(position), tick)
            verdict = self._verdict(now)
            after = state._replace(position=position, messages=now, verdict=verdict)
            self._rounds.append(after.ended(verdict) if now.is_over else after)
        return self._rounds[position]

    def _verdict(self, now: Ranking) -> Verdict:
        sampler, _, batch = best = now.candidates[now.chosen]
        if best.is_exact and batch.ln_z == -math.inf:
            return verdicts.contradiction()
        if doubt := objection(now, self.flat.beta):
            if now.is_over:
                return Verdict(Phase.EXHAUSTED, f"no error bar, and ln Z may be higher: {doubt}")
            return Verdict(Phase.RUNNING, f"no error bar yet: {doubt}")
        words = f"{batch.count:,} runs of {sampler.title}"
        return Verdict(Phase.ESTIMATED if now.is_over else Phase.RUNNING, words)

    def _next_point(self, position: int) -> int:
        return position + 1

    def _share_done(self, state: _State, target: int) -> float:
        return min(1.0, state.messages.spent / self._selection.budget)

    @property
    def share_explored(self) -> float:
        return 1.0 if self.end is not None else self._share_done(self._rounds[-1], 0)

    def _snapshot(self, state: _State) -> SampledSnapshot:
        now, model = state.messages, self._model
        if state.verdict == _FIXED and model is not None:
            energy = 0.0 - math.fsum(model.logs)
            return replace(
                self._shown(state),
                free_energy=model.beta * energy,
                energy=energy,
                energy_variance=0.0,
                ln_z_error=0.0,
                noise=0.0,
            )
        if not now.candidates or state.verdict.phase is Phase.CONTRADICTION:
            return self._shown(state)
        batch = now.candidates[now.chosen].batch
        if batch.ln_z == -math.inf:
            return replace(self._shown(state), free_energy=math.inf)
        rounding = _ROUNDING * self._size + 1e-12 * abs(batch.ln_z)
        error = None if objection(now, self.flat.beta) else batch.error + rounding
        return replace(
            self._shown(state, batch.marginals),
            free_energy=0.0 - batch.ln_z,
            energy=batch.energy,
            energy_variance=batch.energy_variance,
            ln_z_error=error,
            noise=math.inf if error is None else error,
        )
