"""The minimum of the reweighted free energy, as the edge weights go from the trees' to Bethe's.

    F(t) = min βU − Σᵢ Sᵢ + Σₐ ρₐ(t) Iₐ,    ρₐ(t) = (1 − t) ρₐ + t

No Iₐ is negative, so F rises with t. It starts below −ln Z, and on a ferromagnet it ends above
(Ruozzi, 2012), so there some weights on the way give the exact value.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bethelab.arguments import require_whole
from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.model import FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Meter, Progress, silent, stage
from bethelab.result import FactorBeliefs, Result, Status
from bethelab.run import verdict as verdicts
from bethelab.run.methods import TRW
from bethelab.run.snapshot import RunSnapshot
from bethelab.variational.bethe_minimum import BetheMinimumRun
from bethelab.variational.double_loop import DoubleLoopRun
from bethelab.variational.tree_reweighted import TreeReweightedRun

_TOL = 1e-5  # F is out by about its square


@dataclass(frozen=True, eq=False)
class Reweighting:
    """The minimum at t = `share`. `mean_weight` is ρₐ(t), averaged over the joining factors."""

    share: float
    mean_weight: float
    result: Result


def reweightings(
    graph: FactorGraph, steps: int = 20, *, progress: Progress = silent
) -> list[Reweighting]:
    """From tree-reweighted BP to the Bethe minimum, in even steps of t.

    Each minimum is followed from both ends, and the lower is kept. Raises `InputError` if the
    model is too large, or its zeros prove that Z = 0.

    >>> from bethelab.families import ring
    >>> [round(each.result.ln_z, 4) for each in reweightings(ring(4, J=1.0), 2)]
    [4.8947, 4.6856, 4.5077]
    """
    require_whole("steps", steps, 1)
    flat = graph.freeze()
    settings = RunSettings(seed=graph.settings.seed, tol=_TOL, max_sweeps=TRW.max_sweeps)
    trees = TreeReweightedRun(flat, settings, memory=0, progress=stage(progress, 0, 0))
    first = trees.best(stage(progress, 0, 0.05)).snapshot()
    bethe = BetheMinimumRun(flat, settings, memory=0, progress=stage(progress, 0.05, 0.15))
    last = bethe.best(stage(progress, 0.15, 0.2)).snapshot()
    if Status.CONTRADICTION in (first.status, last.status):
        raise InputError("no configuration has any weight, so Z = 0 at any edge weights")
    shares = np.linspace(0, 1, steps + 1).tolist()
    weights = [trees.edge_weights + share * (1 - trees.edge_weights) for share in shares]

    def follow(end: RunSnapshot, way: list[Floats], watch: Progress) -> Iterator[Result]:
        for index, edge_weights in enumerate(way):
            part = stage(watch, index / len(way), (index + 1) / len(way))
            if end.status is not Status.EXACT:  # Without loops, every weight is 1 throughout.
                run = _ReweightedRun(flat, settings, edge_weights, end, stage(part, 0, 0))
                end = run.best(part).snapshot()
            yield _bare(end, graph)

    up = [_bare(first, graph), *follow(first, weights[1:], stage(progress, 0.2, 0.6))]
    down = [_bare(last, graph), *follow(last, weights[-2:0:-1], stage(progress, 0.6, 1)), up[0]]
    lowest = (min(pair, key=_rank) for pair in zip(up, reversed(down), strict=True))
    joins = flat.structure.arities > 1
    means = [float(each[joins].mean()) if joins.any() else 1.0 for each in weights]
    return list(map(Reweighting, shares, means, lowest))


def crossing(way: list[Reweighting], free_energy: float) -> float | None:
    """The t at which F passes this value, by linear interpolation. None if it does not."""
    heights = np.array([each.result.free_energy for each in way], float)
    margin = 1e-8 * (1 + abs(free_energy))
    if not heights[0] + margin < free_energy < heights[-1] - margin:
        return None
    shares = [each.share for each in way]
    return float(np.interp(free_energy, np.maximum.accumulate(heights), shares))


def _bare(end: RunSnapshot, graph: FactorGraph) -> Result:
    """Without the factors' beliefs, which would keep a whole model for every step."""
    return replace(end.result(graph), factor_beliefs=FactorBeliefs())


def _rank(result: Result) -> tuple[bool, float]:
    return result.status is Status.NOT_CONVERGED, result.free_energy or 0.0


class _ReweightedRun(DoubleLoopRun):
    """The descent at given edge weights, from the minimum at others."""

    method = TRW.name
    _at_rest = verdicts.CONVERGED

    def __init__(
        self,
        flat: FlatGraph,
        settings: RunSettings,
        edge_weights: Floats,
        start: RunSnapshot,
        progress: Progress,
    ) -> None:
        super().__init__(flat, settings, 0, progress)
        self._reweight(edge_weights)
        tick = Meter(progress).tick
        self._begin(self._warm(start.warm_numbers(), tick) or self._near(start.beliefs, tick))
