"""Gibbs sampling: each variable in turn is drawn afresh, given the states of all the others."""

import math
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, read_only
from bethelab.errors import InputError, TooLargeError
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Meter, Progress, Tick, silent, stage
from bethelab.result import Result, Status
from bethelab.run import verdict as verdicts
from bethelab.run.checkpoints import MEMORY
from bethelab.run.snapshot import WarmStart
from bethelab.run.state import RunState
from bethelab.run.verdict import Phase, Verdict
from bethelab.sampling.annealing import Annealer
from bethelab.sampling.model import States
from bethelab.sampling.phases import ordered_states
from bethelab.sampling.run import SampledRun, SampledSnapshot, lookup_model
from bethelab.sampling.sweepers import Counts, Sweeper

SWEEPS, CHAINS = 1000, 64
_MOST_BYTES = 2**30
_SLICE_SECONDS = 0.03
_BURN_IN = 10  # One sweep in so many is discarded, at the start.
_READING_SWEEPS, _MOST_READINGS = 100, 200
_START_EFFORTS = 2, 16, 128
_MOST_DISAGREEMENT = 0.1  # of a state's variance that may lie between the chains: R̂ ≈ 1.05
_RARE = 1e-3  # A state less likely than this cannot show a disagreement.

_WARMING = Verdict(Phase.RUNNING, "burning in: these samples will be discarded")
_SAMPLING = Verdict(Phase.RUNNING, "sampling: each belief is the share of visits to a state")
_FIXED = Verdict(Phase.EXACT, "nothing to sample: only one configuration has any weight")
_NO_START = Verdict(Phase.EXHAUSTED, "no chain has found a way to meet all the hard constraints")


class _Chains(NamedTuple):
    """The chains' states, and their visits to each state since the update `counted_from`.

    `energies` are those of all chains, read now and then after the burn-in.
    """

    states: States
    counts: Counts
    counted_from: int
    energies: tuple[Floats, ...] = ()

    @property
    def nbytes(self) -> int:
        return self.states.nbytes + self.counts.nbytes


_State = RunState[_Chains, None]


def gibbs(
    graph: FactorGraph,
    sweeps: int = SWEEPS,
    chains: int = CHAINS,
    seed: int = 0,
    *,
    beta: float | None = None,
    progress: Progress = silent,
) -> Result:
    """The marginals by single-site sampling. There is no ln Z.

    The first tenth of the sweeps is discarded. The status is `converged` if the chains agree.

    >>> from bethelab.families import grid
    >>> found = gibbs(grid(3, 3, J=0.2, h=0.3))
    >>> found.status.value, found.marginals[4].round(1).tolist()
    ('converged', [0.2, 0.8])
    """
    if not (isinstance(sweeps, Integral) and 1 <= int(sweeps) < 2**31):
        raise InputError(f"sweeps must be a whole number, 1 or more and below 2^31, not {sweeps!r}")
    settings = RunSettings(seed=seed, max_sweeps=sweeps)
    try:
        run = GibbsRun(graph.freeze(beta), settings, chains, 0, stage(progress, 0, 0))
    except TooLargeError as error:
        return Result(GibbsRun.method, Status.TOO_LARGE, note=error.cause)
    return run.best(progress).result(graph)


def begin(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    *,
    warm_start: WarmStart | None = None,
    memory: int = MEMORY,
    progress: Progress = silent,
) -> "GibbsRun":
    """A run to step through."""
    return GibbsRun(flat, settings, CHAINS, memory, progress)


class GibbsRun(SampledRun[_State]):
    """Chains side by side. A position is the update of one variable, in all of them.

    The chains start far apart, so that they disagree if they do not mix: most at random, and a
    quarter in ordered configurations. Under hard constraints each is annealed to its start.
    """

    method = "gibbs"
    _sweeper: Sweeper
    _key: int
    _burn_in: int  # updates
    _own_starts: int

    def __init__(
        self, flat: FlatGraph, settings: RunSettings, chains: int, memory: int, progress: Progress
    ) -> None:
        if not (isinstance(chains, Integral) and int(chains) >= 1):
            raise InputError(f"chains must be a whole number, 1 or more, not {chains!r}")
        structure = flat.structure
        rows = 2 * int(structure.state_start[-1]) + structure.factor_count
        if (needed := 4 * int(chains) * rows) > _MOST_BYTES:
            raise TooLargeError(f"{chains:,} chains need {needed / 1e9:,.1f} GB: ask for fewer")
        self._model = model = lookup_model(flat, progress)
        super().__init__(flat, settings, model.structure.variable_count if model else 0, memory)
        nothing = _Chains(np.empty((0, 0)), np.empty((0, 0), np.int32), 0)
        start = RunState(0, nothing, settings.max_sweeps, None, verdict=_WARMING)
        if model is None or not self.sweep_length:
            self._begin(start.ended(verdicts.contradiction() if model is None else _FIXED))
            return
        annealer = Annealer(model)
        self._sweeper, self._key = annealer.strict, int(self._random(0).integers(2**63))
        self._burn_in = settings.max_sweeps // _BURN_IN * self.sweep_length
        states, self._own_starts = _starts(
            annealer, int(chains), self._random(1), Meter(progress).tick
        )
        start = start._replace(messages=_Chains(states, self._sweeper.new_counts(int(chains)), 0))
        self._begin(start if self._own_starts else start.ended(_NO_START))

    def _advanced(self, state: _State, stop: int, tick: Tick) -> _State:
        (states, counts, counted_from, energies), length = state.messages, self.sweep_length
        start, end, chains = state.position, state.limit * length, states.shape[1]
        sweeps = max(1, int(_SLICE_SECONDS / (self._sweeper.seconds * chains)))
        spacing = max(_READING_SWEEPS, state.limit // _MOST_READINGS) * length
        stop = min(stop, (start // length + sweeps) * length, (start // spacing + 1) * spacing)
        stop = min(stop, self._burn_in if start < self._burn_in else end)
        if start == self._burn_in:
            counts, counted_from = np.zeros_like(counts), start
        states, counts, schedule = states.copy(), counts.copy(), np.ones(sweeps)
        unused = np.zeros((sweeps, chains))
        self._sweeper.update(states, start, stop, schedule, self._key, counts, unused)
        if stop > self._burn_in and (stop == end or stop % spacing == 0):
            energies += (self._sweeper.model.energies(states),)
        now = _Chains(states, counts, counted_from, energies)
        verdict = _WARMING if stop <= self._burn_in else _SAMPLING
        state = state._replace(position=stop, messages=now, verdict=verdict)
        return state.ended(self._verdict(now)) if stop == end else state

    def _averages(self, now: _Chains) -> tuple[Floats, Floats]:
        """Each state's share of the visits: its mean and its variance over the chains."""
        structure = self._sweeper.model.structure
        visits = np.add.reduceat(now.counts[:, 0], structure.state_start[:-1])
        visits = np.repeat(np.maximum(visits, 1), structure.cardinalities)
        return now.counts.mean(axis=1) / visits, now.counts.var(axis=1) / visits.astype(float) ** 2

    def _verdict(self, now: _Chains) -> Verdict:
        chains = now.states.shape[1]
        if chains == 1:
            return Verdict(Phase.EXHAUSTED, "one chain cannot tell whether it has mixed")
        mean, variance = self._averages(now)
        agrees = (variance <= _MOST_DISAGREEMENT * (mean * (1 - mean) + _RARE)).all()
        if agrees and self._own_starts >= min(chains, 8):
            return Verdict(Phase.CONVERGED, f"the {chains} chains agree")
        if self._sweeper.model.has_zeros:
            cause = "hard constraints can stop a chain that changes one variable at a time"
        else:
            cause = "they need more sweeps, or are caught in different phases"
        return Verdict(Phase.EXHAUSTED, f"the chains have not mixed: {cause}")

    def _snapshot(self, state: _State) -> SampledSnapshot:
        now, model = state.messages, self._model
        if model is None or not now.states.size:
            return self._shown(state)
        if state.verdict == _NO_START:
            return replace(self._shown(state), free_energy=math.inf)
        chains, starts = now.states.shape[1], model.structure.state_start[:-1]
        mean, variance = self._averages(now)
        if state.position - now.counted_from < self.sweep_length:  # Some have no count yet.
            mean = model.frequencies(now.states, np.full(chains, 1 / chains))
            variance = mean * (1 - mean)
        errors = np.zeros(self.flat.structure.variable_count)
        errors[model.pruned.free] = np.sqrt(np.maximum.reduceat(variance, starts) / chains)
        shown = self._shown(state, mean)
        if now.energies:
            energies = np.array(now.energies)
            shown = replace(
                shown, energy=float(energies.mean()), energy_variance=float(energies.var())
            )
        return replace(shown, variable_residuals=read_only(errors), noise=float(errors.max()))


def _starts(
    annealer: Annealer, chains: int, random: np.random.Generator, tick: Tick
) -> tuple[States, int]:
    """Allowed configurations, and how many were found apart. The other chains get copies."""
    model, states = annealer.model, annealer.strict.new_states(chains)
    ordered = ordered_states(annealer, chains // 4 + 1)[:, : chains // 4]
    states[:] = random.integers(model.structure.cardinalities[:, None], size=states.shape)
    if not model.has_zeros:
        states[:, : ordered.shape[1]] = ordered
        return states, chains
    found = states[:, :0]
    for effort in _START_EFFORTS:
        if found.shape[1] < chains and (effort < 4 or annealer.seconds(effort) < 1):
            annealer.anneal(states, annealer.first_knots(), effort, random, tick)
            found = np.hstack([found, states[:, model.energies(states) < math.inf]])
    apart = min(found.shape[1], chains)
    ordered = np.unique(ordered[:, model.energies(ordered) < math.inf], axis=1)
    found = np.hstack([ordered, found])
    if not found.size:
        return states, 0
    return np.ascontiguousarray(found[:, np.arange(chains) % found.shape[1]]), max(1, apart)
