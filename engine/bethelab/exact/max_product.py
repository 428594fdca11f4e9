"""The most probable configuration, by elimination with max in place of Σ."""

import math
from dataclasses import dataclass

from bethelab.arrays import Ints
from bethelab.errors import TooLargeError
from bethelab.exact.answer import MEMORY, NO_WEIGHT, SECONDS, Budget, TooLarge
from bethelab.exact.elimination.solver import best_configuration
from bethelab.exact.pruning import prune
from bethelab.exact.separation import separated
from bethelab.model import FactorGraph
from bethelab.progress import Meter, Progress, silent
from bethelab.result import Result, Status

_NAME = "most-probable"


@dataclass(frozen=True, eq=False, repr=False)
class MostProbable(Result):
    """A result with the `configuration` also as an array of `states`, and ln ∏ₐ fₐ^β there.

    All three are None unless the status is exact.
    """

    states: Ints | None = None
    log_weight: float | None = None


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
    try:
        model = prune(graph.freeze(beta), progress)
    except TooLargeError as error:
        return MostProbable(_NAME, Status.TOO_LARGE, note=error.cause)
    if model is not None:
        try:
            states, log_weight = best_configuration(separated(model), budget, meter)
        except TooLarge as cost:
            return MostProbable(_NAME, Status.TOO_LARGE, note=f"exact needs {cost}")
        if log_weight > -math.inf:
            states = model.original_states(states)
            named = dict(zip(graph.names, states.tolist(), strict=True))
            return MostProbable(
                _NAME, Status.EXACT, configuration=named, states=states, log_weight=log_weight
            )
    return MostProbable(_NAME, Status.CONTRADICTION, note=NO_WEIGHT)
