"""Belief propagation from start to finish."""

import numpy as np

from bethelab.bp.course import Course
from bethelab.bp.phases import lowest_fixed_point
from bethelab.bp.reporter import Reporter
from bethelab.bp.run import Run
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.timeline import FOR_EVER, MEMORY
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.result import Result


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
    gets 1,000, and more for as long as it makes headway. The schedule `auto` also tries other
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
    flat, is_patient = graph.freeze(beta), max_sweeps is None
    if schedule != "auto":
        return solve(flat, settings, is_patient=is_patient, progress=progress).result(graph)
    first = solve(flat, settings, is_patient=is_patient, progress=stage(progress, 0, 0.7))
    rest = stage(progress, 0.7, 1)
    return lowest_fixed_point(first, settings, is_patient=is_patient, progress=rest).result(graph)


def solve(
    flat: FlatGraph,
    settings: RunSettings,
    *,
    warm_start: Snapshot | None = None,
    is_patient: bool = False,
    progress: Progress = silent,
) -> Snapshot:
    """The end of a run that keeps no history. A patient one outlasts `max_sweeps` if that helps."""
    course = Course(flat, settings, warm_start, ends_cycles=False, is_patient=is_patient)
    moment, reporter = course.start, Reporter(progress, course, FOR_EVER)
    while not moment.is_over:
        reporter.reached(moment)
        moment = course.advance(moment, FOR_EVER, reporter.tick)
        moment = course.judged(moment, reporter.tick)
    return course.snapshot(moment)


def begin(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    *,
    warm_start: object = None,
    memory: int = MEMORY,
    progress: Progress = silent,
) -> Run:
    """A run to step. `warm_start` may be a snapshot or its `warm_numbers`; all else is ignored."""
    if isinstance(warm_start, np.ndarray | list):
        warm_start = Snapshot.from_messages(flat, warm_start, max_product=settings.max_product)
    warm = warm_start if isinstance(warm_start, Snapshot) else None
    return Run(flat, settings, warm_start=warm, memory=memory, ends_cycles=memory > 0)
