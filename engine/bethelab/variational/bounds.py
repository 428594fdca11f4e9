"""A band that is sure to hold ln Z: mean field below it, weighted mini-buckets above."""

import math
from dataclasses import dataclass

from bethelab.exact.mini_bucket import upper_bound
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent, stage
from bethelab.result import Result, Status
from bethelab.run import verdict
from bethelab.variational.mean_field import mean_field

_EDGE_SWEEPS, _FEWEST_SWEEPS, _MOST_SWEEPS = 10_000_000, 10, 1000


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Result):
    """A bound is None where it is not finite. `ln_z` is None unless the two meet."""

    ln_z_lower: float | None = None
    ln_z_upper: float | None = None

    @property
    def band(self) -> tuple[float, float]:
        """The least and the most that F = −ln Z can be."""
        if self.status is Status.CONTRADICTION:
            return math.inf, math.inf
        return (
            -math.inf if self.ln_z_upper is None else 0.0 - self.ln_z_upper,
            math.inf if self.ln_z_lower is None else 0.0 - self.ln_z_lower,
        )


def bounds(graph: FactorGraph, *, beta: float | None = None, progress: Progress = silent) -> Bounds:
    """Guaranteed bounds on ln Z, in a time that grows only in step with the model.

    >>> from bethelab.families import grid
    >>> found = bounds(grid(4, 4, J=0.5, h=0.1))
    >>> found.ln_z_lower < 15.030997 < found.ln_z_upper
    True
    """
    flat = graph.freeze(beta)
    # Every q gives a bound, so the descent may stop wherever its time is up.
    affordable = _EDGE_SWEEPS // max(1, flat.structure.edge_count)
    sweeps = min(max(affordable, _FEWEST_SWEEPS), _MOST_SWEEPS)
    descent = mean_field(
        graph, beta=beta, tol=1e-6, max_sweeps=sweeps, progress=stage(progress, 0, 0.3)
    )
    lower = upper = -math.inf if descent.ln_z is None else descent.ln_z
    if descent.status not in (Status.EXACT, Status.CONTRADICTION):
        # Where a bound is tight, rounding may put it a hair beyond the other.
        upper = max(lower, upper_bound(flat, progress=stage(progress, 0.3, 1)))
    if upper == -math.inf:
        return Bounds("bounds", Status.CONTRADICTION, note=verdict.contradiction().text)
    meet = upper == lower
    return Bounds(
        "bounds",
        Status.EXACT if meet else Status.CONVERGED,
        lower if meet else None,
        sweeps=descent.sweeps,
        note="ln Z lies above mean field and below weighted mini-bucket elimination"
        if lower > -math.inf
        else "there is no finite lower bound: mean field found no way round the hard zeros",
        ln_z_lower=lower if lower > -math.inf else None,
        ln_z_upper=upper if upper < math.inf else None,
    )
