"""Exact answers for a frozen model, by the first solver that applies."""

from collections.abc import Callable
from dataclasses import replace

from bethelab.exact import barren, enumeration
from bethelab.exact.answer import (
    COUNTER,
    FOR_EVER,
    MEMORY,
    SECONDS,
    WAY_BACK,
    Answer,
    Budget,
    CounterOutOfTime,
    TooLarge,
    contradiction,
)
from bethelab.exact.elimination import solver as elimination
from bethelab.exact.pruning import Pruned, prune
from bethelab.exact.separation import separated
from bethelab.exact.special import counting, curie_weiss, ghost, independent, planar, rank, torus
from bethelab.model import AnyGraph
from bethelab.model.store import too_many_to_spell_out
from bethelab.progress import Meter, Progress, silent
from bethelab.result import Status

Solver = Callable[[Pruned, bool, Budget, Meter], Answer | None]
"""It returns None for a model that is not of its kind, and may raise `TooLarge` for one that is."""

SOLVERS: tuple[Solver, ...] = (
    independent.solve,
    rank.solve,
    curie_weiss.solve,
    torus.solve,
    elimination.solve_if_quick,
    planar.solve,
    barren.solve,
    elimination.solve,
    ghost.solve,
    barren.solve_rounded,
    counting.solve,
)


def solve(
    graph: AnyGraph,
    *,
    marginals: bool = True,
    progress: Progress = silent,
    memory: float = MEMORY,
    seconds: float = SECONDS,
    way_back: float = WAY_BACK,
    counter_seconds: float = FOR_EVER,
) -> Answer:
    """ln Z and the marginals, or the reason why not. `Budget` explains the last four."""
    budget = Budget(memory, seconds, way_back, counter_seconds)
    flat, meter = graph.freeze(), Meter(progress)
    if not flat.tables.can_be_spelled_out:
        return Answer(Status.TOO_LARGE, "", too_many_to_spell_out(flat.tables.total).cause)
    if enumeration.is_quickest(flat):
        return enumeration.solve(flat, marginals)
    if (pruned := prune(flat, progress)) is None:
        return contradiction("propagation")
    meter.advance()
    model, costs = separated(pruned), []
    for solver in SOLVERS:
        meter.advance()
        try:
            answer = solver(model, marginals, budget, meter)
        except TooLarge as cost:
            costs.append(cost)
            continue
        if answer is not None:
            found = answer.marginals if marginals else None
            return replace(
                answer, marginals=None if found is None else model.original_marginals(found)
            )
    stopped = COUNTER if isinstance(costs[-1], CounterOutOfTime) else ""
    return Answer(Status.TOO_LARGE, stopped, "exact needs " + ", or ".join(map(str, costs)))
