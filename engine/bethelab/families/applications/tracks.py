"""Tracking: a hidden Markov chain of positions, read with noise, and perhaps a second beside it."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.caching import cached_property
from bethelab.families.applications.application import Application
from bethelab.families.parameters import Seed, check_size, checked
from bethelab.model import FactorGraph, RunSettings

Steps = Annotated[int, "Steps", 2, 10_000]
Positions = Annotated[int, "Positions", 2, 64]
Noise = Annotated[float, "Noise of a reading", 0.1, 100]
Chains = Annotated[int, "Chains", 1, 2]
Coupling = Annotated[float, "Coupling of two chains", 0, 2]

STRIDE = 1.5
"""The deviation of one step, in positions."""
_LEAD = 2.0  # the deviation of the dog's true distance from the walker
NAMES = "walker", "dog"


@dataclass(frozen=True)
class Track(Application):
    """A walker takes Gaussian steps, and each position is read with Gaussian `noise`.

    With two `chains`, a dog is read too. It stays near the walker, which the model expects by the
    factor exp(−`coupling` d²/8) on their distance d at each step. The dog's path does not depend
    on `coupling`. With one chain, Z is the probability density of the readings.
    """

    kind = "tracking"
    settings = RunSettings(tol=1e-6, max_sweeps=300)

    steps: Steps = 60
    positions: Positions = 32
    noise: Noise = 4.0
    chains: Chains = 1
    coupling: Coupling = 1.0
    seed: Seed = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return self.chains * self.steps, self.positions, self.chains

    @cached_property
    def _distances(self) -> Floats:
        places = np.arange(float(self.positions))
        return np.asarray(places[:, None] - places)

    @cached_property
    def transitions(self) -> Floats:
        """P(next | present), a row for each present position."""
        weights = _bell(self._distances / STRIDE)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def truth(self) -> Ints:
        """The true positions: a row for each chain."""
        draws = np.random.default_rng([self.seed, 0]).random((self.steps, 2))
        near = np.exp(-0.5 * (self._distances / _LEAD) ** 2)
        paths = np.empty((self.chains, self.steps), np.int64)
        for step, chances in enumerate(draws):
            for chain, path in enumerate(paths):
                weights = self.transitions[path[step - 1]] if step else np.ones(self.positions)
                sums = np.cumsum(weights * near[paths[0, step]] if chain else weights)
                path[step] = np.searchsorted(sums, chances[chain] * sums[-1])
        return paths

    @cached_property
    def readings(self) -> Floats:
        normal = np.random.default_rng([self.seed, 1]).standard_normal((self.chains, self.steps))
        return np.asarray(self.truth + self.noise * normal)

    @property
    def likelihoods(self) -> Floats:
        """The density of each reading at each position, by chain, step and position."""
        misses = (self.readings[..., None] - np.arange(self.positions)) / self.noise
        return np.asarray(np.exp(-0.5 * misses**2) / (self.noise * np.sqrt(2 * np.pi)))

    @property
    def errors_before(self) -> float:
        """The mean distance of a reading from the truth."""
        return float(np.abs(self.readings - self.truth).mean())

    def errors(self, beliefs: Floats) -> float:
        """The mean distance of the likeliest position from the truth."""
        return float(np.abs(self.guess(beliefs) - self.truth.ravel()).mean())

    def _wire(self, graph: FactorGraph) -> None:
        count, rungs = self.shape[0], self.steps * (self.chains - 1)
        check_size(count, 3 * count, 5 * count, (count + rungs) * self.positions**2)
        chain, step = np.divmod(np.arange(count), self.steps)
        names = [f"{'xy'[c]}{t + 1}" for c, t in zip(chain, step, strict=True)]
        graph.add_variables(names, self.positions, positions=np.column_stack([step, 1.5 * chain]))
        every = np.arange(count)
        graph.add_factors(every[:, None], np.ones(self.positions))
        graph.add_factors(every[step > 0, None] + [-1, 0], self.transitions)
        if rungs:
            graph.add_factors(every[:rungs, None] + [0, rungs], self.transitions)

    def _fill(self, graph: FactorGraph) -> None:
        count, evidence = self.shape[0], self.likelihoods
        evidence[:, 0] /= self.positions  # Every start is as likely.
        graph.set_tables(np.arange(count), evidence.reshape(count, -1))
        rungs = 2 * count - self.chains + np.arange(count - self.steps)
        graph.set_tables(rungs, _bell(np.sqrt(self.coupling) * self._distances / _LEAD))


def _bell(deviations: Floats) -> Floats:
    """A Gaussian, level beyond nine deviations (10⁻¹⁸), so that BP needs no logarithms."""
    return np.asarray(np.exp(-0.5 * np.minimum(deviations**2, 81)))


@checked
def tracking(
    steps: Steps = 60,
    *,
    positions: Positions = 32,
    noise: Noise = 4.0,
    chains: Chains = 1,
    coupling: Coupling = 1.0,
    seed: Seed = 0,
) -> FactorGraph:
    """The model of a `Track`. x1, x2, … are the walker's positions, and y1, y2, … the dog's."""
    return Track(steps, positions, noise, chains, coupling, seed).build()
