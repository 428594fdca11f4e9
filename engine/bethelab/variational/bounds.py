"""A band that is sure to hold ln Z: mean field below it, mini-buckets or TRW above."""

import math
from contextlib import suppress
from dataclasses import dataclass

from bethelab.errors import TooLargeError
from bethelab.exact.answer import Budget, TooLarge
from bethelab.exact.barren import ROUNDING, barren, eliminated
from bethelab.exact.mini_bucket import upper_bound
from bethelab.exact.pruning import prune
from bethelab.exact.separation import separated
from bethelab.model import FactorGraph, FlatGraph
from bethelab.model.store import too_many_to_spell_out
from bethelab.progress import Meter, Progress, silent, stage
from bethelab.result import Result, Status
from bethelab.run import verdict
from bethelab.variational.mean_field import mean_field
from bethelab.variational.reweighted import work_at_variables
from bethelab.variational.tree_reweighted import tree_reweighted

_EDGE_SWEEPS, _FEWEST_SWEEPS, _MOST_SWEEPS = 10_000_000, 10, 1000
_REWEIGHTING_WORK, _FEWEST_STEPS, _MOST_STEPS = 30_000_000, 3, 200
_MOST_ROUNDING = 0.1  # of ln Z, from rows that sum to 1 only to a few digits
_ELIMINATION, _ROUNDED = "exact elimination", "elimination, with rows that do not quite sum to 1"


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Result):
    """A result with a lower and an upper bound on ln Z, each None where it is not finite.

    `ln_z` is None unless the two meet.
    """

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

    Where elimination takes about a second or less, both are the exact value.

    >>> from bethelab.families import grid
    >>> found = bounds(grid(4, 4, J=0.5, h=0.1))
    >>> round(found.ln_z_lower, 6), round(found.ln_z_upper, 6)
    (15.030998, 15.030998)
    """
    flat = graph.freeze(beta)
    if not flat.tables.can_be_spelled_out:
        note = too_many_to_spell_out(flat.tables.total).cause
        return Bounds("bounds", Status.TOO_LARGE, note=note)
    lowers, uppers = {}, {}
    if found := _by_elimination(flat, stage(progress, 0, 0.1)):
        value, error = found
        if error <= ROUNDING:
            return _between((value, _ELIMINATION), (value, _ELIMINATION))
        lowers[_ROUNDED], uppers[_ROUNDED] = value - error, value + error
    # Every q gives a bound, so the descent may stop wherever its time is up.
    affordable = _EDGE_SWEEPS // max(1, flat.structure.edge_count)
    sweeps = min(max(affordable, _FEWEST_SWEEPS), _MOST_SWEEPS)
    watch = stage(progress, 0.1, 0.3)
    product = mean_field(graph, beta=beta, tol=1e-6, max_sweeps=sweeps, progress=watch)
    lower = lowers["mean field"] = -math.inf if product.ln_z is None else product.ln_z
    if product.status in (Status.EXACT, Status.CONTRADICTION):
        uppers["mean field"] = lower
    elif not uppers:
        uppers["weighted mini-buckets"] = upper_bound(flat, stage(progress, 0.3, 0.7))
        uppers["tree-reweighted BP"] = _by_reweighting(graph, flat, stage(progress, 0.7, 1))
    below, above = max(lowers, key=lowers.__getitem__), min(uppers, key=uppers.__getitem__)
    return _between((lowers[below], below), (uppers[above], above), product.sweeps)


def _between(below: tuple[float, str], above: tuple[float, str], sweeps: int = 0) -> Bounds:
    """Each edge comes with the name of the method that gave it."""
    lower, upper = below[0], max(below[0], above[0])  # Rounding may cross two tight bounds.
    if upper == -math.inf:
        return Bounds("bounds", Status.CONTRADICTION, note=verdict.contradiction().text)
    if lower == -math.inf:
        note = "there is no finite lower bound: mean field found no way round the hard zeros"
    elif below[1] == above[1]:
        note = f"both bounds come from {below[1]}"
    else:
        note = f"ln Z lies above {below[1]} and below {above[1]}"
    return Bounds(
        "bounds",
        Status.EXACT if upper == lower else Status.CONVERGED,
        lower if upper == lower else None,
        sweeps=sweeps,
        note=note,
        ln_z_lower=lower if lower > -math.inf else None,
        ln_z_upper=upper if upper < math.inf else None,
    )


def _by_elimination(flat: FlatGraph, progress: Progress) -> tuple[float, float] | None:
    """ln Z and the most that it can be out by, if that is quick once barren variables are gone."""
    if (model := prune(flat, progress)) is None:
        return -math.inf, 0.0
    model, meter = separated(model), Meter(progress)
    strict, rounded = barren(model), barren(model, _MOST_ROUNDING)
    for dropped in (strict, rounded) if rounded.error > ROUNDING else (strict,):
        with suppress(TooLarge):
            ln_z = eliminated(dropped.rest()[0], False, Budget(seconds=1.0), meter).ln_z
            return (-math.inf, 0.0) if ln_z is None else (ln_z, dropped.error)
    return None


def _by_reweighting(graph: FactorGraph, flat: FlatGraph, progress: Progress) -> float:
    """The bound after the steps that about a second allows; +∞ if that is too few to matter."""
    with suppress(TooLargeError):
        steps = min(int(_REWEIGHTING_WORK / (1 + work_at_variables(flat).sum())), _MOST_STEPS)
        if steps >= _FEWEST_STEPS:
            found = tree_reweighted(
                graph, beta=flat.beta, tol=1e-5, max_sweeps=steps, progress=progress
            )
            return -math.inf if found.ln_z is None else found.ln_z
    return math.inf
