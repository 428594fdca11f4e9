"""The approximate methods, seen alike: each comes to rest, and can go on from where it rests."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from bethelab.methods import METHODS
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Progress, stage
from bethelab.result import Result, Status

ALMOST_ZERO = 1e-100
FINE_TOL = 1e-12
"""For a run that starts beside its fixed point, and is to find just that one."""


@dataclass(frozen=True, eq=False)
class Rest:
    """`energy` gives U = −Σₐ Σ bₐ ln fₐ if there is a ln Z. `state` is the method's snapshot."""

    result: Result
    energy: Callable[[], float] = field(repr=False)
    state: Any = field(repr=False)


def come_to_rest(
    graph: FactorGraph, flat: FlatGraph, settings: RunSettings, state: Any, progress: Progress
) -> Rest:
    """Solve this flat form of the graph by `settings.method`, from a `Rest.state` or afresh."""
    from bethelab.variational.regions import RegionsTooLarge

    is_bp = settings.method == "bp"
    if is_bp and abs(flat.beta) < ALMOST_ZERO:  # BP knows only βU, which at 0 says nothing of U
        flat = replace(flat, beta=ALMOST_ZERO)
    if is_bp and state is not None and settings.tol <= FINE_TOL:
        # A fixed point that took damping to reach would repel plain sweeps.
        settings = replace(settings, schedule=state.method.schedule, damping=state.method.damping)
    try:
        run = METHODS[settings.method].begin(
            graph, flat, settings, warm_start=state, memory=0, progress=stage(progress, 0, 0)
        )
    except RegionsTooLarge as error:
        refusal = Result(settings.method, Status.TOO_LARGE, note=error.cause)
        return Rest(refusal, lambda: math.nan, None)
    run.finish(progress)
    end: Any = run.snapshot()
    if is_bp and state is None and settings.schedule == "auto":
        from bethelab.bp.phases import lowest_fixed_point

        end = lowest_fixed_point(end, settings, is_patient=False, progress=stage(progress, 1, 1))

    def energy() -> float:
        return float(end.free_energy.energy / flat.beta if is_bp else end.energy)

    return Rest(end.result(graph), energy, end)
