"""Exact ln Z and marginals. The solvers need numba, so they are imported on first use."""

from dataclasses import replace
from functools import partial

from bethelab.exact.answer import FOR_EVER, MEMORY, SECONDS, Budget
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent
from bethelab.result import FactorBeliefs, Marginals, Result


def exact(
    graph: FactorGraph,
    *,
    beta: float | None = None,
    marginals: bool = True,
    progress: Progress = silent,
    memory: float = MEMORY,
    seconds: float = SECONDS,
    counter_seconds: float = FOR_EVER,
) -> Result:
    """ln Z and the marginals, unless they would need more bytes or seconds than this.

    A formula that no other solver takes may use up its `seconds`, or `counter_seconds` if fewer.

    >>> graph = FactorGraph()
    >>> coin = graph.add_variable("coin", 2)
    >>> _ = graph.add_factor([coin], [1.0, 3.0])
    >>> result = exact(graph)
    >>> result.status.value, round(result.ln_z, 6), result.marginals["coin"].round(6).tolist()
    ('exact', 1.386294, [0.25, 0.75])
    """
    from bethelab.exact.factor_marginals import factor_marginals
    from bethelab.exact.solve import solve

    flat = graph.freeze(beta)
    answer = solve(
        flat,
        marginals=marginals,
        progress=progress,
        memory=memory,
        seconds=seconds,
        counter_seconds=counter_seconds,
    )
    result = Result("exact", answer.status, answer.ln_z, note=answer.note, solver=answer.solver)
    if answer.marginals is None or answer.ln_z is None:
        return result
    joint = partial(factor_marginals, flat, Budget(memory, seconds), answer.ln_z)
    return replace(
        result,
        marginals=Marginals(graph, answer.marginals),
        factor_beliefs=FactorBeliefs(flat, joint),
    )
