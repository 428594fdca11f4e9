"""Coordinate descent on F[q], and the places that it starts from."""

import math
from collections.abc import Iterator

import numpy as np

from bethelab.arrays import Floats
from bethelab.exact.pruning import SharedPruned
from bethelab.exact.special.ising import ising_of
from bethelab.progress import Progress, silent
from bethelab.variational import coordinates, spins
from bethelab.variational.coordinates import Factors
from bethelab.variational.feasible import Failure, find_configuration

_PENALTIES = (1.0, 2.0, 4.0, 8.0, 16.0)
_SEARCH_WORK, _LATER_SEARCH_WORK = 200_000_000, 12_000_000
_QUENCH = 1000.0
_COOLING_SWEEPS, _COOLING_WORK, _COOLING_PENALTY = 30, 2_000_000, 8.0


class Descent:
    """A q is a row of log probabilities above a row of probabilities, over the model's states."""

    def __init__(self, model: SharedPruned, beta: float) -> None:
        self.factors, self.beta = Factors.of(model), beta
        self.sweep_work = self.factors.sweep_work
        self.count = model.structure.variable_count
        self.has_zeros = bool(model.kinds.any() or self.factors.logs.min(initial=0) == -math.inf)
        self._state_count = int(model.structure.state_start[-1])
        are_spins = model.is_binary and model.structure.arities.max(initial=0) == 2
        ising = ising_of(model.spelled_out()) if are_spins else None
        self._spins = spins.Spins.of(ising) if ising else None
        self._scratch, self._changes = self.factors.scratch(), np.zeros(self.count)
        self._literals = self.factors.literals()

    def update(self, q: Floats, start: int, stop: int, tick: Progress) -> float:
        """Update these variables in turn, in place. Returns the largest change of a logarithm."""
        self._update(q, q, start, stop, self.beta, math.inf, tick)
        return float(self._changes[start:stop].max(initial=0))

    def residuals(self, q: Floats) -> Floats:
        """The change that each variable's update would make, if it came next."""
        self._update(q, np.empty_like(q), 0, self.count, self.beta, math.inf, silent)
        return self._changes.copy()

    def terms(self, q: Floats) -> tuple[float, float, float]:
        """F = βU − S, U = −Σₐ ⟨ln fₐ⟩ and S = −Σᵢ Σ qᵢ ln qᵢ."""
        logs = np.empty(len(self.factors.kinds))
        self._join_literals(q)
        coordinates.expectations(self.factors, q, logs, self._scratch, self._literals)
        energy = 0.0 - float(logs.sum())
        entropy = 0.0 - float((q[1] * np.where(q[1] > 0, q[0], 0)).sum())
        return math.inf if energy == math.inf else self.beta * energy - entropy, energy, entropy

    def _update(
        self,
        q: Floats,
        out: Floats,
        start: int,
        stop: int,
        beta: float,
        penalty: float,
        tick: Progress,
    ) -> None:
        self._join_literals(q)
        space = self._changes, self._scratch, self._literals
        while start < stop:
            tick(0.0)
            if self._spins:
                start = spins.update(self._spins, q, out, start, stop, beta, self._changes)
            else:
                start = coordinates.update(self.factors, q, out, start, stop, beta, penalty, *space)

    def _join_literals(self, q: Floats) -> None:
        if len(self._literals):
            coordinates.join_literals(self.factors, q, self._literals)

    def normalised(self, logs: Floats) -> Floats:
        q = np.empty((2, len(logs)))
        q[0] = logs
        coordinates.normalise(self.factors.state_start, q)
        return q

    def uniform(self) -> Floats:
        return self.normalised(np.zeros(self._state_count))

    def perturbed(self, q: Floats, logs: Floats) -> Floats:
        """A state with no chance is given none, since that could meet a zero."""
        return self.normalised(np.where(q[1] > 0, q[0] + logs, -math.inf))

    def leaning(self, random: np.random.Generator) -> Floats:
        """Noise with a common lean, so that a magnet leaves its symmetric point in one piece."""
        return self._is_state(-1) + random.random(self._state_count)

    def starts(self, count: int, seed: int, tick: Progress) -> Iterator[Floats | Failure]:
        """Each has a finite F. A failure says why none was found, and comes last."""
        work = _SEARCH_WORK
        for index in range(count):
            random = np.random.default_rng([seed, index])
            q = self._guess(index, random, tick)
            if not self.has_zeros:
                yield q
                continue
            # Zeros that harden slowly steer q to a wide region that is free of them.
            for penalty in _PENALTIES * (index in (0, 2)):
                for _ in range(2):
                    self._update(q, q, 0, self.count, self.beta, penalty, tick)
            found = find_configuration(self.factors, q[0], work, random, tick)
            if isinstance(found, Failure):
                yield found
                if found is Failure.IMPOSSIBLE or index > 1:
                    return
            else:
                logs = np.full(self._state_count, -math.inf)
                logs[self.factors.state_start[:-1] + found] = 0.0
                yield self.normalised(logs)
            work = _LATER_SEARCH_WORK

    def _guess(self, index: int, random: np.random.Generator, tick: Progress) -> Floats:
        """Nearly uniform; all in the first state; all in the last; greedy; and then random ones,
        cooled from ever higher temperatures."""
        if index in (1, 2):
            return self.normalised(4.0 * self._is_state(1 - index))
        if index <= 3:
            q = self.normalised(0.01 * self.leaning(random))
            if index == 3:
                self._update(q, q, 0, self.count, _QUENCH * self.beta, _QUENCH, tick)
            return q
        q = self.normalised(random.standard_normal(self._state_count))
        sweeps = min(_COOLING_SWEEPS, _COOLING_WORK // self.sweep_work)
        for share in np.geomspace(0.5 ** (1 + index % 4), 1, sweeps + 1)[:-1].tolist():
            self._update(q, q, 0, self.count, share * self.beta, share * _COOLING_PENALTY, tick)
            q = self.perturbed(q, 0.3 * (1 - share) * random.standard_normal(self._state_count))
        return q

    def _is_state(self, state: int) -> Floats:
        """1 at each variable's first state (0) or last state (−1)."""
        marks, starts = np.zeros(self._state_count), self.factors.state_start
        marks[starts[1:] - 1 if state else starts[:-1]] = 1
        return marks
