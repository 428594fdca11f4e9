"""Mean field: the product q = ∏ᵢ qᵢ that minimises F[q] = ⟨E⟩_q − S[q] = KL(q‖p) − ln Z."""

import math
from dataclasses import replace
from functools import partial, reduce
from numbers import Integral

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.errors import InputError
from bethelab.exact.pruning import SharedPruned, prune_shared
from bethelab.model import FactorGraph, FlatGraph, RunSettings, Structure, limits
from bethelab.model.stacked import along_axes
from bethelab.progress import Progress, Tick, silent, stage, throttled
from bethelab.result import Result
from bethelab.run import verdict as verdicts
from bethelab.run.checkpoints import MEMORY
from bethelab.run.snapshot import WarmStart
from bethelab.run.state import RunState
from bethelab.run.verdict import Phase, Verdict
from bethelab.variational.descent import Descent
from bethelab.variational.feasible import Failure
from bethelab.variational.run import VariationalRun, VariationalSnapshot

_State = RunState[Floats, None]

STARTS = 8
_HEAT_WORK, _SHORTEST_HEAT = 10_000_000, 5
_WARM_NUDGE = 1e-3
_NEARLY_THERE, _SAME_PLACE = 1e-2, 1e-3
_POINTS_A_SWEEP, _FINE_SWEEPS, _MOST_FINE_WORK = 64, 20, 200_000
_CONVERGED = Verdict(Phase.CONVERGED, "converged: this F is an upper bound on −ln Z")
_EXACT = Verdict(Phase.EXACT, "exact: the variables are independent")
_INFINITE = Verdict(
    Phase.EXHAUSTED, "the bound is infinite: no q was found that avoids the hard zeros"
)


def mean_field(
    graph: FactorGraph,
    *,
    beta: float | None = None,
    tol: float = 1e-9,
    max_sweeps: int = 1000,
    seed: int = 0,
    starts: int = STARTS,
    progress: Progress = silent,
) -> Result:
    """A lower bound on ln Z, by coordinate descent from the best of several starts.

    It is a bound whether or not the descent has converged. If no q is found that avoids the hard
    zeros, `ln_z` is None.

    >>> from bethelab.families import grid
    >>> round(mean_field(grid(3, 3, J=0.5, h=0.1)).free_energy, 6)
    -7.59208
    """
    settings = RunSettings(seed=seed, tol=tol, max_sweeps=max_sweeps)
    choosing = stage(progress, 0, 0.5)
    run = MeanFieldRun(graph.freeze(beta), settings, starts=starts, memory=0, progress=choosing)
    return run.best(stage(progress, 0.5, 1)).result(graph)


def begin(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    *,
    warm_start: WarmStart | None = None,
    memory: int = MEMORY,
    progress: Progress = silent,
) -> "MeanFieldRun":
    """A run to step through."""
    return MeanFieldRun(flat, settings, warm_start=warm_start, memory=memory, progress=progress)


class MeanFieldRun(VariationalRun[None]):
    """The descent from the best start. A position is the update of one variable, so F only falls.

    Making the run tries the starts, and `progress` follows them. Variables
    that observations or zeros fix are never updated. A `warm_start` is the only start, if it comes
    from mean field on the same `Structure` and avoids the zeros.
    """

    method = "mean-field"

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
        progress(0.0)
        model = prune_shared(flat if flat.beta == 1 else replace(flat, beta=1.0), progress)
        super().__init__(flat, settings, 0 if model is None else int(model.free.sum()), memory)
        self._layout = flat.structure
        if model is None:
            self._begin(self._first(np.empty(0)).ended(verdicts.contradiction()))
            return
        self._model: SharedPruned = model
        progress(0.0)
        self._descent: Descent = Descent(model, flat.beta)
        is_coupled = model.structure.arities.max(initial=0) > 1
        self._at_rest: Verdict = _CONVERGED if is_coupled else _EXACT
        if not self.sweep_length:
            self._begin(self._first(np.empty((2, 0))).ended(_EXACT))
        elif (warm := self._warm(warm_start)) is not None:
            self._begin(self._first(warm))
        else:
            self._begin(*self._best_start(starts, throttled(progress)))

    def _first(self, q: Floats) -> _State:
        return RunState(0, q, self.settings.max_sweeps, None)

    def _warm(self, earlier: WarmStart | None) -> Floats | None:
        if (parts := self._warm_parts(earlier, 0)) is None:
            return None
        model, descent = self._model, self._descent
        chances = parts[0][model.possible & np.repeat(model.free, model.original.cardinalities)]
        if not np.add.reduceat(chances, model.structure.state_start[:-1]).all():
            return None
        with np.errstate(divide="ignore"):
            logs = np.log(chances)
        q = descent.normalised(logs + _WARM_NUDGE * descent.leaning(self._random()))
        return q if descent.terms(q)[0] < math.inf else None

    def _best_start(self, count: int, progress: Progress) -> tuple[_State, _State | None]:
        """Descend from each start and keep the lowest F. Large graphs get a few sweeps a start.

        Returns that start and how far its descent got. A descent also ends once it is bound for a
        minimum that an earlier one has reached.
        """
        descent, length = self._descent, self.sweep_length
        sweeps = max(_SHORTEST_HEAT, _HEAT_WORK // descent.sweep_work)
        last = min(sweeps, self.settings.max_sweeps) * length
        lowest, done = math.inf, 0
        minima: list[Floats] = []
        best: tuple[_State, _State | None] = self._first(np.empty(0)).ended(_INFINITE), None

        def tick(_: float) -> None:
            progress(done / count)

        for q in descent.starts(count, self.settings.seed, tick):
            done += 1
            if q is Failure.IMPOSSIBLE:
                return self._first(np.empty(0)).ended(verdicts.contradiction()), None
            if isinstance(q, Failure):
                continue
            start = state = self._first(q)
            while state.position < last and not state.is_over:
                state = self._advanced(state, state.position + length, lambda: tick(0))
                if state.residual < _NEARLY_THERE and _is_among(state.messages[1], minima):
                    break
            else:
                if state.verdict.phase.is_fixed_point:
                    minima = [*minima[-STARTS:], state.messages[1]]
                free_energy = descent.terms(state.messages)[0]
                if free_energy + 1e-12 * (1 + abs(free_energy)) < lowest:
                    lowest, best = free_energy, (start, state if state.position else None)
        if best[1] and best[1].verdict.phase is Phase.EXHAUSTED and self.settings.tol:
            # At a critical point every descent creeps towards the symmetric one without arriving.
            start = self._first(descent.uniform())
            state = self._advanced(start, length, lambda: tick(0))
            if state.residual <= self.settings.tol and descent.terms(state.messages)[0] <= lowest:
                return start, state
        return best

    def _advanced(self, state: _State, stop: int, tick: Tick) -> _State:
        q, within = state.messages.copy(), state.position % self.sweep_length
        stop = min(stop, state.position - within + self.sweep_length)
        change = self._descent.update(q, within, within + stop - state.position, lambda _: tick())
        change = max(change, state.residual) if within else change
        state = RunState(stop, q, state.limit, None, change)
        return state if stop % self.sweep_length else self._after_sweep(state, self._at_rest)

    def _perturbed(self, state: _State, count: int) -> _State:
        noise = self._noise(state.position, count, len(state.messages[0]))
        return state._replace(messages=self._descent.perturbed(state.messages, noise))

    def _next_point(self, position: int) -> int:
        """A point costs a sweep, so only a light model gets one for each update."""
        is_light = self._descent.sweep_work <= _MOST_FINE_WORK
        if (
            is_light
            and self.sweep_length <= _POINTS_A_SWEEP
            and position < _FINE_SWEEPS * self.sweep_length
        ):
            return position + 1
        return super()._next_point(position)

    def _snapshot(self, state: _State) -> VariationalSnapshot:
        q = state.messages
        if q.ndim == 1:
            if state.verdict.phase is Phase.CONTRADICTION:
                return self._shown(state)
            uniform = self._model.original_marginals(self._descent.uniform()[1])
            return self._shown(state, uniform, terms=(math.inf, math.inf, 0.0))
        residuals = np.zeros(self.flat.structure.variable_count)
        residuals[self._model.free] = self._descent.residuals(q)
        beliefs = self._model.original_marginals(q[1])
        joint = partial(_products, self.flat.structure, beliefs)
        return self._shown(state, beliefs, residuals, self._descent.terms(q), joint_beliefs=joint)


def _products(structure: Structure, beliefs: Floats, factors: Ints) -> Floats:
    """bₐ = ∏ qᵢ for factors of one shape, stacked."""
    size = structure.cardinalities[structure.scopes(factors[:1])[0]].prod(dtype=float)
    limits.within(limits.TABLE_ENTRIES, size, "entries in one table")
    marginals = along_axes(structure, factors, beliefs)
    return reduce(np.multiply, marginals) if marginals else np.ones(len(factors))


def _is_among(chances: Floats, others: list[Floats]) -> bool:
    return any(np.abs(chances - other).max() < _SAME_PLACE for other in others)
