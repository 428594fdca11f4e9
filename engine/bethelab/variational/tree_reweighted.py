"""Tree-reweighted BP: an upper bound on ln Z (Wainwright, Jaakkola and Willsky, 2005).

With edge weights from spanning trees F is convex, and its minimum is at most −ln Z. The number
shown is not F at the present beliefs, which is a bound at the minimum only, but a dual value, which
is one at every step and meets F there.
"""

import math

import numpy as np

from bethelab.arrays import Floats, row_of_each
from bethelab.errors import TooLargeError
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.model.topology import is_forest
from bethelab.progress import Meter, Progress, silent, stage
from bethelab.result import Result, Status
from bethelab.run import verdict as verdicts
from bethelab.run.checkpoints import MEMORY
from bethelab.run.methods import TRW
from bethelab.run.snapshot import WarmStart
from bethelab.run.verdict import Phase, Verdict
from bethelab.variational.double_loop import TOL, DoubleLoopRun, State
from bethelab.variational.spanning_trees import tree_weights

_CONVERGED = Verdict(Phase.CONVERGED, "converged: this F is a lower bound on −ln Z")
_LEAST_ROOT = 1e-15


def tree_reweighted(
    graph: FactorGraph,
    *,
    beta: float | None = None,
    tol: float = TOL,
    max_sweeps: int = TRW.max_sweeps,
    progress: Progress = silent,
) -> Result:
    """An upper bound on ln Z, with beliefs. It is a bound whether or not the run has converged.

    >>> from bethelab.families import ring
    >>> round(tree_reweighted(ring(4, J=1.0)).ln_z, 7)
    4.8946745
    """
    flat, settings = graph.freeze(beta), RunSettings(tol=tol, max_sweeps=max_sweeps)
    try:
        run = TreeReweightedRun(flat, settings, memory=0, progress=stage(progress, 0, 0))
    except TooLargeError as error:
        return Result(TreeReweightedRun.method, Status.TOO_LARGE, note=error.cause)
    return run.best(progress).result(graph)


def begin(
    graph: FactorGraph,
    flat: FlatGraph,
    settings: RunSettings,
    *,
    warm_start: WarmStart | None = None,
    memory: int = MEMORY,
    progress: Progress = silent,
) -> "TreeReweightedRun":
    """A run to step through."""
    return TreeReweightedRun(
        flat, settings, warm_start=warm_start, memory=memory, progress=progress
    )


class TreeReweightedRun(DoubleLoopRun):
    """The descent to the one minimum, from uniform beliefs or from a `warm_start`."""

    method = TRW.name

    def __init__(
        self,
        flat: FlatGraph,
        settings: RunSettings,
        *,
        warm_start: WarmStart | None = None,
        memory: int = MEMORY,
        progress: Progress = silent,
    ) -> None:
        super().__init__(flat, settings, memory, progress)
        if self._pruned is None:
            return
        tick, structure = Meter(progress).tick, flat.structure
        self._trees = tree_weights(structure, self._pruned.free, tick)
        if is_forest(structure):
            self._reweight(np.ones(structure.factor_count))
            self._at_rest = verdicts.EXACT
            self._begin(self._on_forest(progress))
        else:
            self._reweight(self._trees.factors)
            self._at_rest = _CONVERGED
            uniform = self._model.point(np.zeros(structure.state_start[-1]))
            self._begin(self._warm(warm_start, tick) or self._first(uniform))

    def _after_sweep(self, state: State, at_rest: Verdict) -> State:
        state = super()._after_sweep(state, at_rest)
        if state.verdict.phase is not Phase.EXHAUSTED:
            return state
        return state.ended(Verdict(Phase.EXHAUSTED, f"{state.verdict.text}; F is still a bound"))

    def _free_energy(self, point: Floats) -> float:
        """ln Z ≤ Σₐ ρₐ ln Zₐ + Σᵢ rᵢ ln Σₓ exp(φᵢ/rᵢ),  φᵢ = Σₐ (wₐᵢ ln μₐᵢ − ρₐ ln m(i→a)).

        Here Zₐ normalises bₐ, and μₐᵢ is its marginal on i. For any messages, Σₐ β ln fₐ equals
        Σₐ ρₐ ln Zₐ + Σ wₐᵢ ln bₐ(xₐ | xᵢ) + Σᵢ φᵢ. Set against the bound on the entropy in
        `spanning_trees`, each middle term gives minus a divergence, which is dropped.
        """
        model, trees, structure = self._model, self._trees, self.flat.structure
        messages = model.to_factor(point)
        entries = np.flatnonzero(messages > -math.inf)
        edges = row_of_each(structure.message_start)[entries]
        shares = trees.parents[edges] * model.factor_marginals(point)[entries]
        shares -= trees.factors[structure.edge_factor[edges]] * messages[entries]
        fields = np.bincount(model.entry_state[entries], shares, structure.state_start[-1])
        fields = np.where(model.log_beliefs(point) > -math.inf, fields, -math.inf)
        first, roots = structure.state_start[:-1], np.maximum(trees.roots, _LEAST_ROOT)
        tops = np.maximum.reduceat(fields, first)
        below = (fields - tops[model.state_variable]) / roots[model.state_variable]
        at_roots = tops + roots * np.log(np.add.reduceat(np.exp(below), first))
        return 0.0 - float(trees.factors @ model.factor_terms(point).factor_ln_z + at_roots.sum())
