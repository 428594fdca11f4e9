"""Random K-SAT against its density α: the Bethe entropy, BP's convergence, and the complexity."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from bethelab import families
from bethelab.analysis.decimation import ln_count
from bethelab.arguments import require_whole
from bethelab.errors import InputError
from bethelab.model import RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.sat.thresholds import THRESHOLDS, check_ensemble

if TYPE_CHECKING:
    from bethelab.sweeps.points import Point, Row

VARIABLES, RUNS = 1000, 10
_STEPS = (0.1, 0.25, 0.5, 1.0, 2.0)
_FINE_STEPS = 11
_NEAR_ZERO = 6


@dataclass(frozen=True)
class Density:
    """All that is measured at one α. Entropies and the complexity are per variable.

    `entropy` and `complexity` are for n → ∞, by population dynamics, each with a standard error.
    BP came to rest on `converged` of `runs` formulas; their mean entropy is `formula_entropy`.
    """

    alpha: float
    entropy: float | None
    entropy_error: float | None
    complexity: float | None
    complexity_error: float | None
    runs: int
    converged: int
    formula_entropy: float | None


def densities(K: int = 3) -> list[float]:
    """Values of α from 0 to a little past the threshold, which is one, and closer near it.

    >>> densities(3)[:3], densities(3)[-5:]
    ([0.0, 0.5, 1.0], [4.267, 4.3, 4.4, 4.5, 4.6])
    """
    check_ensemble(K)
    threshold = THRESHOLDS[K]
    step = min(_STEPS, key=lambda step: abs(step - threshold / 42))
    last = round(1.08 * threshold / step)
    steps = [*range(0, last - _FINE_STEPS, 5), *range(last - _FINE_STEPS, last + 1)]
    return sorted([threshold, *(round(step * each, 2) for each in steps)])


def against_alpha(
    K: int = 3,
    alphas: Iterable[float] | None = None,
    *,
    n: int = VARIABLES,
    runs: int = RUNS,
    on_point: Callable[[Density], object] = lambda _: None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> list[Density]:
    """Measure at each α. Parallel BP runs on `ksat(n, α, K)` for the seeds below `runs`.

    The points are shared out by `run_sweep`, and go to `on_point` as they finish.
    """
    from bethelab.sweeps import run_sweep

    alphas = densities(K) if alphas is None else list(alphas)
    for alpha in alphas:
        check_ensemble(K, alpha)
    require_whole("runs", runs, 1)
    if not (isinstance(n, Integral) and n >= K):
        raise InputError(f"a clause of K = {K} different variables needs n ≥ {K}, not {n!r}")
    rows = run_sweep(
        partial(_measure, K, n, runs),
        [{"alpha": float(alpha)} for alpha in alphas],
        on_row=lambda row: on_point(Density(**row)),
        scheduler=scheduler,
        workers=workers,
        progress=progress,
    )
    return [Density(**row) for row in rows]


def zero_of_complexity(points: Sequence[Density]) -> float | None:
    """The threshold by survey propagation: α at Σ = 0, on a parabola fitted to the nearest points.

    None until there are points on both sides.
    """
    known = [(each.complexity, each.alpha) for each in points if each.complexity is not None]
    if not known or not min(known)[0] < 0 < max(known)[0]:
        return None
    complexities, alphas = np.array(sorted(known, key=lambda pair: abs(pair[0]))[:_NEAR_ZERO]).T
    return float(np.polyfit(complexities, alphas, min(2, len(alphas) - 1))[-1])


def _measure(K: int, n: int, runs: int, point: "Point", progress: Progress) -> "Row":
    from bethelab.bp.solve import solve
    from bethelab.sat.population import bethe_entropy, complexity

    alpha = float(point["alpha"])
    seed = round(1000 * alpha)  # so that neighbouring points do not share their noise
    entropy = bethe_entropy(alpha, K, seed=seed, progress=stage(progress, 0, 0.15))
    clusters = complexity(
        alpha, K, size=10_000, generations=200, seed=seed, progress=stage(progress, 0.15, 0.6)
    )
    entropies = []
    for run in range(runs):
        flat = families.ksat(n, alpha, K, seed=run).freeze()
        part = stage(stage(progress, 0.6, 1), run / runs, (run + 1) / runs)
        if (found := ln_count(solve(flat, RunSettings(), progress=part))) is not None:
            entropies.append(found / n)
    return {
        "entropy": entropy.value if entropy else None,
        "entropy_error": entropy.error if entropy else None,
        "complexity": clusters.value if clusters else None,
        "complexity_error": clusters.error if clusters else None,
        "runs": runs,
        "converged": len(entropies),
        "formula_entropy": float(np.mean(entropies)) if entropies else None,
    }
