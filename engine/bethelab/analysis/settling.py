"""Running BP to a fixed point, from which an analysis then starts."""

from dataclasses import replace

from bethelab.bp.run import Run
from bethelab.bp.snapshot import Snapshot
from bethelab.model import AnyGraph, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.run.verdict import Phase

AUTO = RunSettings(schedule="auto")
_MOST_EDGES_TO_RETRY = 5_000


def settle(graph: AnyGraph, settings: RunSettings = AUTO, progress: Progress = silent) -> Snapshot:
    """The end of the sum-product run with these settings, if its beliefs have come to rest.

    Otherwise it is what the schedule `auto` gives, which tries harder and seeks the lowest F.
    A large model that has merely run out of sweeps is not run again.
    """
    settings = replace(settings, max_product=False, tol=min(settings.tol or AUTO.tol, AUTO.tol))
    flat = graph.freeze()
    if settings.schedule != "auto":
        run = Run(flat, settings, memory=0)
        run.finish(stage(progress, 0, 0.5))
        phase = run.snapshot().verdict.phase
        is_long = phase is Phase.EXHAUSTED and flat.structure.edge_count > _MOST_EDGES_TO_RETRY
        if is_long or phase.is_fixed_point or phase in (Phase.DRIFTING, Phase.CONTRADICTION):
            return run.snapshot()
        settings = AUTO
    settings = replace(settings, max_sweeps=max(settings.max_sweeps, AUTO.max_sweeps))
    run = Run(flat, settings, memory=0, ends_cycles=False, extends_limit=True)
    return run.best(stage(progress, 0.5, 1)).snapshot()
