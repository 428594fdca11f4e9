"""Random K-SAT with n → ∞, by population dynamics.

A variable lies in Poisson(Kα/2) clauses of each sign. A population stands for the distribution of
r(i→a), the chance that a variable is against a clause, and each generation draws a new one:

    η = r₁ ⋯ r_{K−1},      r = S (1 − ρ O) / (S + O − ρ S O),

with S and O as in `surveys`. With ρ = 0 this is BP, and with ρ = 1 survey propagation. Then

    ⟨ ln(S + O − ρ S O) − (1 − 1/K) Σ_{a∈∂i} ln(1 − η(a→i) r(i→a)) ⟩

is the Bethe entropy per variable, or the complexity. Both terms are taken at the same variable, so
that most of their noise cancels.
"""

import math
from typing import NamedTuple

import numpy as np

from bethelab.arguments import require_whole
from bethelab.arrays import Floats, Ints
from bethelab.compiled import inlined, kernel
from bethelab.model import RunSettings
from bethelab.progress import Progress, silent
from bethelab.sat.thresholds import check_ensemble

SIZE, GENERATIONS = 5000, 100
_WARM_UP = 60
_BATCHES = 10
_TRIVIAL = 1e-6
_RUNAWAY = 1.3
_DRAWS_AT_A_TIME = 1_000_000


class Estimate(NamedTuple):
    """A sampled number with its error."""

    value: float
    error: float  # one standard error


def bethe_entropy(
    alpha: float,
    K: int = 3,
    *,
    size: int = SIZE,
    generations: int = GENERATIONS,
    seed: int = 0,
    progress: Progress = silent,
) -> Estimate | None:
    """The Bethe entropy per variable, or None if the messages diverge.

    >>> round(bethe_entropy(3.0).value, 2)
    0.28
    """
    return _evolve(0.0, alpha, K, size, generations, seed, progress)


def complexity(
    alpha: float,
    K: int = 3,
    *,
    size: int = SIZE,
    generations: int = GENERATIONS,
    seed: int = 0,
    progress: Progress = silent,
) -> Estimate | None:
    """Σ, the logarithm of the number of clusters, per variable. Below 0 there is no solution.

    None where the surveys die out, as they do at low α, or diverge.
    """
    return _evolve(1.0, alpha, K, size, generations, seed, progress)


def _evolve(
    rho: float, alpha: float, K: int, size: int, generations: int, seed: int, progress: Progress
) -> Estimate | None:
    check_ensemble(K, alpha)
    require_whole("size", size, 100, 10**6)
    require_whole("generations", generations, 20, 10**6)
    random = np.random.default_rng(RunSettings(seed=seed).seed)
    against = random.random(size)
    population = np.column_stack([against, 1 - against])
    batch, total = max(1, int(_DRAWS_AT_A_TIME / (1 + K * alpha))), _WARM_UP + generations
    means, depths = [], []
    for generation in range(total):
        # Each member is used equally often, which leaves less noise than independent draws.
        members = np.column_stack([random.permutation(size) for _ in range(K - 1)])
        progress(generation / total)
        surveys = _surveys(population, members)
        progress(generation / total)
        degrees, terms = random.poisson(K * alpha / 2, (size, 2)), np.empty(size)
        for first in range(0, size, batch):
            progress(generation / total)
            part = slice(first, first + batch)
            picks = random.integers(0, size, degrees[part].sum())
            _next_generation(rho, K, surveys, degrees[part], picks, population[part], terms[part])
        if not (np.isfinite(terms).all() and population[:, 1].all()):
            return None
        if population[:, 0].max() < _TRIVIAL:
            return None
        if generation >= _WARM_UP:
            means.append(_controlled_mean(terms, degrees.sum(axis=1) - K * alpha))
            depths.append(-np.log(population[:, 1]).mean())
    early, late = (np.mean(half) for half in np.array_split(depths, 2))
    if not 1 / _RUNAWAY < late / early < _RUNAWAY:
        return None
    batches = [each.mean() for each in np.array_split(means, _BATCHES)]
    return Estimate(float(np.mean(means)), float(np.std(batches, ddof=1)) / math.sqrt(_BATCHES))


def _controlled_mean(terms: Floats, excess_degrees: Floats) -> float:
    """The mean of the terms, with the number of clauses drawn as a control variate."""
    centred = excess_degrees - excess_degrees.mean()
    slope = (centred * terms).sum() / spread if (spread := (centred**2).sum()) else 0.0
    return float(terms.mean() - slope * excess_degrees.mean())


@kernel
def _surveys(population: Floats, picks: Ints) -> Floats:
    """Rows of η and 1 − η, from rows of r and 1 − r. The complements are summed, not subtracted."""
    surveys = np.empty((len(picks), 2))
    for row in range(len(picks)):
        product, rest = 1.0, 0.0
        for column in range(picks.shape[1]):
            rest += product * population[picks[row, column], 1]
            product *= population[picks[row, column], 0]
        surveys[row, 0], surveys[row, 1] = product, min(rest, 1.0)
    return surveys


@inlined
def _site(rho: float, same: float, opposite: float) -> float:
    return same + opposite - rho * same * opposite


@kernel
def _next_generation(
    rho: float,
    K: int,
    surveys: Floats,
    degrees: Ints,
    picks: Ints,
    population: Floats,
    terms: Floats,
) -> None:
    """Draw new members. 1 − η r is the ratio of a variable's Z with a clause and without."""
    first = 0
    for row in range(len(degrees)):
        middle = first + degrees[row, 0]
        end = middle + degrees[row, 1]
        same, opposite = 1.0, 1.0
        for pick in range(first, middle):
            same *= surveys[picks[pick], 1]
        for pick in range(middle, end):
            opposite *= surveys[picks[pick], 1]
        site, clauses = _site(rho, same, opposite), 1.0
        for pick in range(first, middle):
            clauses *= site / _site(rho, same / surveys[picks[pick], 1], opposite)
        for pick in range(middle, end):
            clauses *= site / _site(rho, same, opposite / surveys[picks[pick], 1])
        population[row, 0], population[row, 1] = same * (1 - rho * opposite) / site, opposite / site
        terms[row] = np.log(site) - (1 - 1 / K) * np.log(clauses)
        first = end
