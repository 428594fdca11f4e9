"""Whether an assignment is a solution. It reads the model itself, and no solver's copy of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bethelab.analysis.configurations import factor_log_weights
from bethelab.arrays import Ints
from bethelab.errors import InputError
from bethelab.model import FactorGraph
from bethelab.model.flat import UNOBSERVED


@dataclass(frozen=True, eq=False)
class Check:
    """An assignment's faults: factors that give it no weight, and observations that it defies."""

    violated: Ints
    defied: Ints

    @property
    def holds(self) -> bool:
        return not (len(self.violated) or len(self.defied))


def check(graph: FactorGraph, assignment: ArrayLike) -> Check:
    """`assignment` has 0 (false) or 1 (true) for each variable, in the model's order.

    >>> graph = FactorGraph()
    >>> _ = graph.add_variables(["a", "b"]), graph.add_clause(["a", "b"], [False, True])
    >>> check(graph, [1, 1]).holds, check(graph, [0, 1]).violated.tolist()
    (True, [0])
    """
    flat, structure, given = graph.freeze(), graph.structure, np.asarray(assignment)
    if (structure.cardinalities != 2).any():
        raise InputError("every variable of a formula must have two states")
    if given.shape != (graph.variable_count,) or not np.isin(given, (0, 1)).all():
        raise InputError(f"an assignment is {graph.variable_count:,} values, each 0 or 1")
    states = given.astype(np.int64)
    violated = factor_log_weights(flat, states) == -np.inf
    defied = (flat.observed != UNOBSERVED) & (flat.observed != states)
    return Check(np.flatnonzero(violated), np.flatnonzero(defied))
