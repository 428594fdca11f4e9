"""Variables that share no factor: Z = ∏ᵢ Σₓ fᵢ(x)."""

import numpy as np

from bethelab.arrays import elements_of
from bethelab.exact.answer import Answer, Budget
from bethelab.exact.elimination.solver import normalised
from bethelab.exact.pruning import Pruned
from bethelab.progress import Meter
from bethelab.result import Status

NAME = "closed form"


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    structure = model.structure
    if structure.arities.max(initial=0) > 1 or model.kinds.any():
        return None
    is_unary, sizes = structure.arities == 1, np.ones(structure.factor_count, np.int64)
    sizes[is_unary] = structure.cardinalities[structure.edge_variable]
    in_unary, starts = np.repeat(is_unary, sizes), structure.state_start
    meter.advance()
    states = elements_of(starts, structure.edge_variable)
    meter.advance()
    logs = np.bincount(states, model.logs[in_unary], starts[-1]).astype(float)
    ln_z = model.logs[~in_unary].sum() + np.logaddexp.reduceat(logs, starts[:-1]).sum()
    meter.advance()
    note = "as a product over independent variables"
    return Answer(Status.EXACT, NAME, note, float(ln_z), normalised(logs, structure.state_start))
