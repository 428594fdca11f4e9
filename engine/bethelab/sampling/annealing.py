"""Annealed importance sampling (Neal, Statistics and Computing 11, 125, 2001).

Each chain starts from the product p₀ of the one-variable terms, and is swept once at each t on the
way to the model p₁. With C the coupling that t multiplies, its weight is an unbiased estimate of Z:

    w = Z₀ exp Σₖ (tₖ − tₖ₋₁) C(xₖ₋₁)

A hard zero is a penalty that grows with t, and a chain that ends on one has no weight.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bethelab.arrays import Floats
from bethelab.model import Structure
from bethelab.progress import Tick
from bethelab.sampling.batch import Batch, moments, shares_of
from bethelab.sampling.model import LookupModel, States, reading_seconds
from bethelab.sampling.sweepers import FORBIDDEN, Counts, least_sweep_seconds, sweeper_for

SEGMENTS = 16
_MEASURING, _MOST_READINGS = 16, 16  # One sweep in 16 is spent at t = 1, for the averages.
_MOST_AT_ONCE = 4096  # sweeps


@dataclass(frozen=True, eq=False)
class AnnealedBatch(Batch):
    """A batch of annealed chains, with what it shows about their schedule.

    `knots` are the t between the schedule's segments, which have equally many sweeps.
    `variances` are those of each segment's part of the log weights, summed over batches.
    """

    knots: Floats
    variances: Floats

    def joined(self, other: Self) -> Self:
        return replace(super().joined(other), variances=self.variances + other.variances)

    def better_knots(self) -> Floats:
        """A segment's variance falls as 1/sweeps, so it is best given sweeps as its root."""
        needs = np.sqrt(self.variances)
        if not 0 < needs.sum() < math.inf:
            return self.knots
        reached = np.cumsum([0, *(needs + 0.2 * needs.mean())])
        return np.interp(np.linspace(0, reached[-1], SEGMENTS + 1), reached, self.knots)


class Annealer:
    """The `Sampler` whose effort is the number of sweeps in each segment of the schedule."""

    title = "annealed importance sampling"
    batch_size, wanted, fewest = 32, 192, 64
    least_effort, most_effort, enough_spread = 1, 2**22, 0.05
    most_discord = math.inf  # A chain is meant to end in one phase.

    def __init__(self, model: LookupModel) -> None:
        self.model = model
        self.soft = sweeper_for(model, 6 + math.log(model.structure.factor_count + 1))
        self.strict = sweeper_for(model, FORBIDDEN) if model.has_zeros else self.soft

    def seconds(self, effort: int, earlier: Batch | None = None) -> float:
        return self._batch_seconds(effort, self.soft.seconds, self.model.reading_seconds)

    @classmethod
    def least_seconds(cls, structure: Structure) -> float:
        """A lower bound on the time of the shortest batch, known before any table is read."""
        sweep, reading = least_sweep_seconds(structure), reading_seconds(structure)
        return cls._batch_seconds(cls.least_effort, sweep, reading)

    @classmethod
    def _batch_seconds(cls, effort: int, sweep: float, reading: float) -> float:
        sweeps = SEGMENTS * effort * (1 + 1 / _MEASURING)
        readings = 1 + min(effort, _MOST_READINGS)
        return cls.batch_size * (sweeps * sweep + readings * reading) + 1e-3

    def first_knots(self) -> Floats:
        """Even while the couplings are weak, and geometric once they are strong."""
        span = math.log1p(self.soft.strength / 4) + 1e-9
        return np.asarray(np.expm1(np.linspace(0, span, SEGMENTS + 1)) / np.expm1(span))

    def anneal(
        self, states: States, knots: Floats, effort: int, random: np.random.Generator, tick: Tick
    ) -> Floats:
        """Draw the states afresh, in place. Returns each segment's part of their log weights."""
        parts = np.zeros((SEGMENTS, states.shape[1]))
        for segment in range(SEGMENTS):
            step = (knots[segment + 1] - knots[segment]) / effort
            for first in range(0, effort, _MOST_AT_ONCE):
                stretch = knots[segment] + step * np.arange(
                    first, min(first + _MOST_AT_ONCE, effort)
                )
                parts[segment] += step * self.soft.sweep(states, stretch, random, tick).sum(axis=0)
        return parts

    def measure(
        self, states: States, sweeps: int, readings: int, random: np.random.Generator, tick: Tick
    ) -> tuple[Counts, Floats]:
        """Sweep on at t = 1. Returns the counts, and a row of energies for each reading."""
        counts, energies = self.strict.new_counts(states.shape[1]), []
        for _ in range(readings):
            self.strict.sweep(states, np.ones(sweeps // readings), random, tick, counts)
            energies.append(self.model.energies(states))
        return counts, np.array(energies)

    def draw(
        self, effort: int, earlier: Batch | None, random: np.random.Generator, tick: Tick
    ) -> AnnealedBatch:
        knots = earlier.better_knots() if isinstance(earlier, AnnealedBatch) else self.first_knots()
        states = self.soft.new_states(self.batch_size)
        parts = self.anneal(states, knots, effort, random, tick)
        ln_weights = self.soft.ln_z_of_base + parts.sum(axis=0)
        if self.model.has_zeros:
            ln_weights[self.model.energies(states) == math.inf] = -math.inf
        readings, shares = min(effort, _MOST_READINGS), shares_of(ln_weights)
        sweeps = SEGMENTS * effort // _MEASURING // readings * readings
        counts, energies = self.measure(states, sweeps, readings, random, tick)
        return AnnealedBatch(
            ln_weights,
            counts @ shares / sweeps,
            *moments(energies.ravel(), np.tile(shares, readings)),
            states[:, shares.argmax()].copy(),
            1e-2 / (SEGMENTS * effort * self.batch_size) * min(1.0, self.soft.strength) ** 2,
            self.seconds(effort),
            knots,
            parts.var(axis=1),
        )
