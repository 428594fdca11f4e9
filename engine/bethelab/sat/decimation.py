"""Decimation of a formula, led by beliefs or by surveys, with unit propagation of its clauses."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bethelab.analysis.decimation import (
    BP_SETTINGS,
    SHARE,
    Cause,
    Decimation,
    Decimator,
    Ending,
    Round,
)
from bethelab.model import FactorGraph, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.sat import surveys
from bethelab.sat.formula import Formula
from bethelab.sat.local_search import local_search
from bethelab.sat.propagation import Trail


def bp_decimation(
    graph: FactorGraph,
    *,
    share: float = SHARE,
    on_round: Callable[[Round], object] = lambda _: None,
    progress: Progress = silent,
) -> Decimation:
    """As `bethelab.decimate`, but it ends once every clause holds, and names a violated one.

    >>> from bethelab import families
    >>> bp_decimation(families.ksat(30, 3.0)).note
    'solved: the assignment was checked, and satisfies all 90 clauses'
    """
    trail = partial(_FormulaTrail, Formula.of(graph))
    return Decimator(graph, trail, share, on_round, progress).follow_beliefs(BP_SETTINGS)


def sp_decimation(
    graph: FactorGraph,
    *,
    share: float = SHARE,
    seed: int = 0,
    max_flips: int | None = None,
    on_round: Callable[[Round], object] = lambda _: None,
    progress: Progress = silent,
) -> Decimation:
    """As `bp_decimation`, but led by surveys for as long as they converge and are not trivial.

    Local search then takes on the clauses that are left.
    """
    settings = RunSettings(seed=seed, tol=surveys.TOL, max_sweeps=surveys.MAX_SWEEPS)
    formula = Formula.of(graph)
    decimator = Decimator(graph, partial(_FormulaTrail, formula), share, on_round, progress)
    trail, clauses = decimator.trail, formula.clauses
    complements = surveys.random_complements(clauses, seed)
    while decimator.is_open:
        clauses, kept = clauses.simplified(trail.values)
        complements = complements[kept]
        found = surveys.iterate(clauses, complements, settings, decimator.tick)
        if found.forced is not None and not found.trivial:
            false, true = found.forced.T
            states = (true > false).astype(np.int64)
            decimator.fix_most_biased(Cause.SURVEYS, states, abs(true - false), found.complexity)
            continue
        rest = stage(progress, decimator.share_done, 1)
        search = local_search(clauses, seed=seed, max_flips=max_flips, progress=rest)
        if search.violated:
            why = "became trivial" if found.trivial else "did not converge"
            return decimator.ended(
                Ending.GAVE_UP,
                f"failed: the surveys {why}, and {search.flips:,} flips of local search did not"
                f" satisfy the {len(clauses):,} clauses left. There may still be a solution",
            )
        free = decimator.free_variables
        decimator.fix(Cause.LOCAL_SEARCH, free, search.states[free], found.complexity)
    return decimator.finished()


class _FormulaTrail(Trail):
    """Unit propagation, with the words for its outcome."""

    noun = "clause"

    def __init__(self, formula: Formula, graph: FactorGraph) -> None:
        super().__init__(formula.clauses, formula.flat.observed)
        self._formula, self._graph, self.constraints = formula, graph, len(formula.clauses)

    @property
    def fault(self) -> str:
        if self.conflict is None:
            return ""
        formula, graph = self._formula, self._graph
        literals = formula.clauses.clause(self.conflict).in_words(lambda i: graph.names[i])
        name = graph.factor_name(int(formula.factors[self.conflict]))
        return f"violate the clause {name} = {literals}"
