"""The ladder of free energies: each method's answer, its way there, and its time."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from bethelab.arrays import Floats
from bethelab.errors import Cancelled
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent, stage
from bethelab.result import Result, Status
from bethelab.run.methods import METHODS, STEPPED, Method

_SLICE_SECONDS = 0.03
_SAMPLING_SECONDS = 2.0
_RETIMING_SECONDS = 0.25
_TICK_SECONDS = 1 / 64 if sys.platform == "win32" else 0.0  # of the clock of processor time


@dataclass(frozen=True, eq=False)
class Rung:
    """`curve` has a row of sweeps and F for each point on the way. `seconds` is processor time."""

    result: Result
    seconds: float
    curve: Floats = field(default_factory=lambda: np.empty((0, 2)))


def ladder(
    graph: FactorGraph, progress: Progress = silent, methods: Sequence[str] = STEPPED
) -> Iterator[Rung]:
    """Each iterative method in turn, as its function runs it, with the graph's seed and clusters.

    >>> from bethelab.families import grid
    >>> rungs = {rung.result.method: rung for rung in ladder(grid(3, 3, J=0.5, h=0.1))}
    >>> [round(rungs[name].result.free_energy, 4) for name in ("mean-field", "bp", "kikuchi")]
    [-7.5921, -7.9618, -8.0903]
    """
    for index, name in enumerate(methods):
        part = stage(progress, index / len(methods), (index + 1) / len(methods))
        yield _rung(graph, METHODS[name], part)


def gap(result: Result, exact: Result) -> float | None:
    """F − F_exact. For mean field it is KL(q‖p), which is infinite if q meets a hard zero."""
    if exact.free_energy is None:
        return None
    if result.free_energy is None:
        is_infinite = result.status is Status.NOT_CONVERGED and not METHODS[result.method].samples
        return math.inf if is_infinite else None
    return result.free_energy - exact.free_energy


def worst_error(result: Result, exact: Result) -> float | None:
    """maxᵢ maxₓ |bᵢ(x) − pᵢ(x)|."""
    if not (len(result.marginals) and len(exact.marginals)):
        return None
    return float(np.abs(result.marginals.array - exact.marginals.array).max())


def retimed(work: Callable[[Progress], object], seconds: float, progress: Progress) -> float:
    """A first call also loads or compiles kernels, so quick work is timed once more."""
    spent = _stopwatch()

    def watch(_: float) -> None:
        progress(1.0)
        if spent() > _RETIMING_SECONDS:
            raise _TakesLong

    with suppress(_TakesLong):
        work(watch)
        return min(seconds, spent())
    return seconds


def _stopwatch() -> Callable[[], float]:
    """This thread's processor time from now on. Within a tick, the wall clock is finer."""
    processor, wall = time.thread_time(), time.perf_counter()
    return lambda: min(time.thread_time() - processor + _TICK_SECONDS, time.perf_counter() - wall)


class _TakesLong(Cancelled):
    pass


def _rung(graph: FactorGraph, method: Method, progress: Progress) -> Rung:
    def solve(watch: Progress) -> Result:
        return method.solve(
            graph, seed=graph.settings.seed, seconds=_SAMPLING_SECONDS, progress=watch
        )

    spent = _stopwatch()
    result = solve(stage(progress, 0, 0.4))
    seconds = retimed(solve, spent(), stage(progress, 0.4, 0.4))
    if result.run is None or (method.samples and result.ln_z is None):
        return Rung(result, seconds)
    run, length = result.run.restarted(), max(1, result.run.sweep_length)
    while not run.is_explored:
        progress(0.4 + 0.6 * min(1.0, run.frontier / max(1, result.run.position)))
        run.explore(_SLICE_SECONDS)
    curve = np.column_stack([run.trace.positions / length, run.trace.message_form])
    # With messages, F rests for half of each sweep, which would only make its curve a staircase.
    return Rung(result, seconds, curve[curve[:, 0] % 1 == 0] if method.has_messages else curve)
