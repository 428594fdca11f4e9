"""Batches of independent, unbiased estimates of Z, and what they say when pooled."""

import math
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np

from bethelab.arrays import Floats
from bethelab.progress import Tick
from bethelab.sampling.model import States

_NEGLIGIBLE = 2.5


@dataclass(frozen=True, eq=False)
class Batch:
    """Estimates of Z of equal effort, as logarithms, with averages weighted by those estimates.

    The averages are the `marginals`, and the mean and the variance of the `energy`. `likeliest` is
    a configuration of low energy. `least_variance` is what one estimate's relative variance is
    taken to be at least, for events too rare to have shown. `seconds` is the nominal time taken.
    `discord` is at least the variance of any one marginal between the batches that were joined.
    """

    ln_weights: Floats
    marginals: Floats
    energy: float
    energy_variance: float
    likeliest: States
    least_variance: float
    seconds: float
    discord: float = field(default=0.0, kw_only=True)

    @property
    def count(self) -> int:
        return len(self.ln_weights)

    @property
    def ln_z(self) -> float:
        """The logarithm of the mean estimate; −∞ if all are 0."""
        return float(np.logaddexp.reduce(self.ln_weights)) - math.log(self.count)

    def deviations(self, depth: float) -> Floats:
        """The log weights less `ln_z`, but no lower than −`depth`."""
        return np.maximum(self.ln_weights - self.ln_z, -depth)

    @property
    def spread(self) -> float:
        """The variance of one estimate's logarithm. Negligible ones all count alike."""
        if not math.isfinite(self.ln_z):
            return math.inf
        # In a lognormal, the median lies half the variance below the mean. That holds when wide.
        by_median = -2 * float(np.median(self.deviations(100)))
        return max(
            float(self.deviations(_NEGLIGIBLE).var(ddof=1)), by_median if by_median > 1 else 0
        )

    @property
    def error(self) -> float:
        """The standard error of `ln_z`.

        A sample of skewed weights mostly understates their variance, so it is taken to be at least
        that of a lognormal, and is widened by what is unknown about it.
        """
        if self.spread == math.inf:
            return math.inf
        seen = float(np.exp(self.ln_weights - self.ln_z).var(ddof=1))
        variance = max(seen, math.expm1(self.spread)) + self.least_variance
        return math.sqrt(variance / self.count) * (1 + 3 / self.count)

    def joined(self, other: Self) -> Self:
        """Both batches as one."""
        totals = [each.ln_z + math.log(each.count) for each in (self, other)]
        share = 0.0 if totals[1] == -math.inf else math.exp(totals[1] - np.logaddexp.reduce(totals))
        step = other.energy - self.energy
        within = (1 - share) * self.energy_variance + share * other.energy_variance
        gap = float(np.abs(other.marginals - self.marginals).max())
        return replace(
            self,
            ln_weights=np.concatenate([self.ln_weights, other.ln_weights]),
            marginals=(1 - share) * self.marginals + share * other.marginals,
            energy=self.energy + share * step,
            energy_variance=within + share * (1 - share) * step * step,
            likeliest=(other if share > 0.5 else self).likeliest,
            least_variance=max(self.least_variance, other.least_variance),
            seconds=self.seconds + other.seconds,
            discord=(1 - share) * (self.discord + share * gap * gap) + share * other.discord,
        )


def shares_of(ln_weights: Floats) -> Floats:
    """Weights that add up to 1. They are equal if all are 0."""
    top = ln_weights.max()
    weights = np.exp(ln_weights - top) if top > -math.inf else np.ones(len(ln_weights))
    return np.asarray(weights / weights.sum())


def moments(energies: Floats, shares: Floats) -> tuple[float, float]:
    """The weighted mean and variance of those that are finite."""
    kept = np.isfinite(energies) & (shares > 0)
    if not kept.any():
        return 0.0, 0.0
    mean = float(np.average(energies[kept], weights=shares[kept]))
    return mean, float(np.average((energies[kept] - mean) ** 2, weights=shares[kept]))


class Sampler(Protocol):
    """A source of batches. The more `effort` goes into each estimate, the less they spread.

    With a spread of `enough_spread`, more estimates serve better than more effort. `wanted` of them
    are planned for, and the error of fewer than `fewest` is not trusted. Nor is that of estimates
    whose discord passes both `most_discord` and their spread: each has seen a phase of its own.
    """

    title: str
    batch_size: int
    least_effort: int
    most_effort: int
    enough_spread: float
    wanted: int
    fewest: int
    most_discord: float

    def seconds(self, effort: int, earlier: Batch | None) -> float:
        """The nominal time that a batch will take."""

    def draw(
        self, effort: int, earlier: Batch | None, random: np.random.Generator, tick: Tick
    ) -> Batch:
        """A batch, which may learn from an `earlier` one of less effort."""
