"""The most probable configuration, by elimination with max in place of Σ."""

import math
from dataclasses import dataclass

from bethelab.arrays import Ints
from bethelab.exact.answer import MEMORY, NO_WEIGHT, SECONDS, Budget, TooLarge
from bethelab.exact.elimination.solver import best_configuration
from bethelab.exact.pruning import prune
from bethelab.exact.separation import separated
from bethelab.model import FactorGraph
from bethelab.progress import Meter, Progress, silent
from bethelab.result import Status


@dataclass(frozen=True, eq=False)
class MostProbable:
    """Each variable's state, and ln ∏ₐ fₐ^β there. Both are None unless the status is exact."""

    status: Status
    states: Ints | None = None
    log_weight: float | None = None
    note: str = ""


def most_probable(
    graph: FactorGraph,
    beta: float | None = None,
    *,
    progress: Progress = silent,
    memory: float = MEMORY,
    seconds: float = SECONDS,
) -> MostProbable:
    """A configuration of greatest weight. Where several tie, it is one of them."""
    budget, meter = Budget(memory, seconds), Meter(progress)
    if (model := prune(graph.freeze(beta), progress)) is not None:
        try:
            states, log_weight = best_configuration(separated(model), budget, meter)
        except TooLarge as cost:
            return MostProbable(Status.TOO_LARGE, note=f"exact needs {cost}")
        if log_weight > -math.inf:
            return MostProbable(Status.EXACT, model.original_states(states), log_weight)
    return MostProbable(Status.CONTRADICTION, note=NO_WEIGHT)
