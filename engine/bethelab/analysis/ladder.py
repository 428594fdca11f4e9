"""The ladder of free energies: each method's answer, its way there, and its time."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from bethelab import methods
from bethelab.arrays import Floats
from bethelab.bp.run import Run
from bethelab.bp.solve import belief_propagation
from bethelab.errors import Cancelled
from bethelab.model import FactorGraph, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.result import Result, Status
from bethelab.variational.regions import RegionsTooLarge
from bethelab.variational.run import SteppedRun

METHODS = tuple(sorted(methods.STEPPED, key=lambda name: name != "mean-field"))
"""From the crudest up."""

_SLICE_SECONDS = 0.03
_RETIMING_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class Rung:
    """`curve` has a row of sweeps and F for each point on the way. `seconds` is processor time."""

    result: Result
    seconds: float
    curve: Floats = field(default_factory=lambda: np.empty((0, 2)))


def ladder(graph: FactorGraph, progress: Progress = silent) -> Iterator[Rung]:
    """Mean field, Bethe and Kikuchi in turn, with the graph's seed and clusters.

    >>> from bethelab.families import grid
    >>> [round(rung.result.free_energy, 4) for rung in ladder(grid(3, 3, J=0.5, h=0.1))]
    [-7.5921, -7.9618, -8.0903]
    """
    for index, method in enumerate(METHODS):
        yield _rung(
            graph, method, stage(progress, index / len(METHODS), (index + 1) / len(METHODS))
        )


def gap(result: Result, exact: Result) -> float | None:
    """F − F_exact. For mean field it is KL(q‖p), which is infinite if q meets a hard zero."""
    if exact.free_energy is None:
        return None
    if result.free_energy is None:
        return math.inf if result.status is Status.NOT_CONVERGED else None
    return result.free_energy - exact.free_energy


def worst_error(result: Result, exact: Result) -> float | None:
    """maxᵢ maxₓ |bᵢ(x) − pᵢ(x)|."""
    if not (len(result.marginals) and len(exact.marginals)):
        return None
    return float(np.abs(result.marginals.array - exact.marginals.array).max())


def retimed(work: Callable[[Progress], object], seconds: float, progress: Progress) -> float:
    """A first call also loads or compiles kernels, so quick work is timed once more."""
    start = time.thread_time()

    def watch(_: float) -> None:
        progress(1.0)
        if time.thread_time() - start > _RETIMING_SECONDS:
            raise _TakesLong

    with suppress(_TakesLong):
        work(watch)
        return min(seconds, time.thread_time() - start)
    return seconds


class _TakesLong(Cancelled):
    pass


def _rung(graph: FactorGraph, method: str, progress: Progress) -> Rung:
    start = time.thread_time()
    try:
        run = _begin(graph, method, stage(progress, 0, 0))
    except RegionsTooLarge as error:
        return Rung(Result(method, Status.TOO_LARGE, note=error.cause), time.thread_time() - start)
    while not run.is_explored:
        progress(min(1.0, run.frontier / max(1, run.sweep_length * run.settings.max_sweeps)))
        run.explore(_SLICE_SECONDS)
    run.finish(stage(progress, 1, 1))
    result = run.snapshot().result(graph)
    seconds = time.thread_time() - start
    if isinstance(run, Run):
        start, work = time.thread_time(), partial(belief_propagation, graph, seed=run.settings.seed)
        result = work(progress=stage(progress, 1, 1))
        seconds = retimed(lambda watch: work(progress=watch), time.thread_time() - start, progress)
    else:
        seconds = retimed(
            lambda watch: _begin(graph, method, watch).finish(watch), seconds, progress
        )
    sweeps = run.trace.positions / max(1, run.sweep_length)
    curve = np.column_stack([sweeps, run.trace.message_form])
    # BP's F rests for half of each sweep, which would only make its curve a staircase.
    return Rung(result, seconds, curve[sweeps % 1 == 0] if isinstance(run, Run) else curve)


def _begin(graph: FactorGraph, method: str, progress: Progress) -> Run | SteppedRun:
    """As the method's function runs by default, within its usual limit of sweeps."""
    chosen = methods.METHODS[method]
    seed, clusters = graph.settings.seed, graph.settings.clusters
    settings = RunSettings("auto", seed=seed, max_sweeps=chosen.max_sweeps, clusters=clusters)
    run: Run | SteppedRun = chosen.begin(
        graph, graph.freeze(), settings, memory=0, progress=progress
    )
    return run
