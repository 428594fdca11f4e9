"""Belief propagation from start to finish."""

from bethelab.bp.run import Run
from bethelab.bp.snapshot import Snapshot
from bethelab.model import AnyGraph, FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Progress, silent
from bethelab.result import Result
from bethelab.run.checkpoints import MEMORY
from bethelab.run.snapshot import WarmStart


def belief_propagation(
    graph: FactorGraph,
    *,
    beta: float | None = None,
    schedule: str = "auto",
    damping: float = 0.0,
    tol: float = 1e-9,
    max_sweeps: int | None = None,
    start: str = "uniform",
    seed: int = 0,
    max_product: bool = False,
    progress: Progress = silent,
) -> Result:
    """The Bethe estimates of ln Z and of the marginals, which are exact on a forest.

    `damping` is the share kept of the old log message. The run stops when no log message would
    change by more than `tol`; `tol=0` runs exactly `max_sweeps` sweeps. Without `max_sweeps` a run
    gets 1,000, and more for as long as it is converging. The schedule `auto` also tries other
    starts, and gives the stable fixed point of lowest F that it finds. A named schedule is the
    textbook's, and stays where it arrives. With `max_product` the marginals are max-marginals, and
    `ln_z` is None.

    >>> graph = FactorGraph()
    >>> _ = graph.add_variable("rain", 2), graph.add_variable("wet", 2)
    >>> _ = graph.add_factor(["rain", "wet"], [[0.72, 0.08], [0.04, 0.16]])
    >>> graph.observe("wet", 1)
    >>> result = belief_propagation(graph)
    >>> result.status.value, result.marginals["rain"].round(3).tolist()
    ('exact', [0.333, 0.667])
    """
    sweeps = RunSettings.max_sweeps if max_sweeps is None else max_sweeps
    settings = RunSettings(schedule, damping, start, seed, tol, sweeps, max_product)
    run = Run(
        graph.freeze(beta), settings, memory=0, ends_cycles=False, extends_limit=max_sweeps is None
    )
    return run.best(progress).result(graph)


def solve(
    graph: AnyGraph,
    settings: RunSettings,
    *,
    warm_start: WarmStart | None = None,
    progress: Progress = silent,
) -> Snapshot:
    """The end of one run, which keeps no history."""
    run = Run(graph, settings, warm_start=warm_start, memory=0, ends_cycles=False)
    run.finish(progress)
    return run.snapshot()


def begin(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    *,
    warm_start: WarmStart | None = None,
    memory: int = MEMORY,
    progress: Progress = silent,
) -> Run:
    """A run to step."""
    return Run(flat, settings, warm_start=warm_start, memory=memory, ends_cycles=memory > 0)
