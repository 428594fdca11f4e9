"""A model cut to a spanning tree, and the way back from the tree to the model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from bethelab.analysis.settling import settle
from bethelab.arrays import Bools, Floats, Ints, elements_of
from bethelab.errors import InputError
from bethelab.exact import exact
from bethelab.model import Factor, FactorGraph, FlatGraph, Kind, Structure, limits
from bethelab.model.tables import energies
from bethelab.model.topology import loop_closing_edges
from bethelab.progress import Progress, silent, stage, throttled
from bethelab.result import Result, Status

MOST_EDGES = 100_000
MOST_ENTRIES = 2**22
_SECONDS_FOR_EXACT = 2.0


def coupling_strengths(flat: FlatGraph) -> Floats:
    """How far each ln fₐ lies, at most, from a sum of one-variable terms: |J| for an Ising pair.

    It is infinite where zeros tie the variables together, as in a parity check or a clause.
    """
    structure = flat.structure
    strengths = np.where(structure.arities > 1, np.inf, 0.0)
    tables = np.flatnonzero((flat.kinds == Kind.TABLE) & (structure.arities > 1))
    for shape, factors in structure.by_shape(tables).items():
        weights = flat.weights[elements_of(flat.table_start, factors)].reshape(-1, *shape)
        logs, allowed, axes = -energies(weights), weights > 0, set(range(1, weights.ndim))
        others = [tuple(axes - {axis}) for axis in axes]
        for rest in others:
            logs = np.where(allowed, logs - _mean(logs, allowed, rest), 0)
        box = reduce(np.logical_and, (allowed.any(rest, keepdims=True) for rest in others))
        tied = (box != allowed).any(tuple(axes))
        strengths[factors] = np.where(tied, np.inf, np.abs(logs).max(tuple(axes)))
    return strengths


def _mean(logs: Floats, allowed: Bools, axes: tuple[int, ...]) -> Floats:
    count = np.maximum(allowed.sum(axes, keepdims=True), 1)
    return np.asarray(logs.sum(axes, where=allowed, keepdims=True) / count)


@dataclass(frozen=True, eq=False)
class _Cuts:
    """Factors of one shape that lose the same axes. `remains` is what does not depend on those."""

    factors: Ints
    axes: tuple[int, ...]
    tables: Floats
    remains: Floats

    @classmethod
    def of(cls, factors: Ints, axes: tuple[int, ...], tables: Floats) -> "_Cuts":
        if len(axes) == tables.ndim - 1:
            return cls(factors, axes, tables, np.ones((len(factors),) + (1,) * len(axes)))
        means = np.exp(_mean(-energies(tables), tables > 0, axes))
        return cls(factors, axes, tables, means * tables.any(axes, keepdims=True))

    def faded(self, strength: float) -> Floats:
        mixed = self.remains ** (1 - strength) * self.tables**strength
        return np.asarray(np.where(self.tables > 0, mixed, (1 - strength) * self.remains))


class SpanningTree:
    """A model cut to its strongest spanning tree (Kruskal), with a dial to restore the rest.

    What remains of a cut factor f is f̄, its geometric mean over the variables that it has lost.
    At strength t it is f̄^(1−t) f^t, which for an Ising pair is the coupling tJ, and a hard zero
    is (1−t) f̄. A factor left with one variable loses that too, and its f̄ is 1.

    >>> from bethelab.families import ring
    >>> tree = SpanningTree(ring(4, J=0.5))
    >>> tree.at(0).factor_count, tree.at(0.5).factor_count
    (3, 4)
    """

    def __init__(self, graph: FactorGraph, progress: Progress = silent) -> None:
        flat, structure, self.graph = graph.freeze(), graph.structure, graph.copy()
        limits.within(MOST_EDGES, structure.edge_count, "edges to cut to a tree")
        limits.within(MOST_ENTRIES, flat.tables.total, "table entries to cut to a tree")
        # Rounded, so that equal couplings are taken in the model's order.
        order = np.argsort(-coupling_strengths(flat).round(12), kind="stable")
        edges = elements_of(structure.edge_start, order)
        cut = np.zeros(structure.edge_count, bool)
        cut[edges] = loop_closing_edges(
            Structure(
                structure.cardinalities, structure.arities[order], structure.edge_variable[edges]
            )
        )
        lost = np.bincount(structure.edge_factor[cut], minlength=structure.factor_count)
        vanishes = (lost > 0) & (structure.arities - lost == 1)
        cut |= vanishes[structure.edge_factor]
        self.cut_edges, self.cut_factors = np.flatnonzero(cut), np.flatnonzero(lost)
        self.lost_factors = np.flatnonzero(vanishes)
        self._cuts = list(self._grouped(cut, tick := throttled(progress)))
        self._tree = self._cut_graph(tick) if self._cuts else self.graph

    def at(self, strength: float) -> FactorGraph:
        """At 0 a forest, without the cut edges. At 1 the model itself, to the last bit."""
        if not 0 <= strength <= 1:
            raise InputError(f"the strength must lie between 0 and 1, not {strength!r}")
        graph = (self.graph if strength else self._tree).copy()
        for cuts in self._cuts if 0 < strength < 1 else ():
            graph.set_tables(cuts.factors, cuts.faded(strength))
        return graph

    def apply(self, graph: FactorGraph, strength: float) -> None:
        """Give a graph over the same variables these factors. All else in it stays."""
        graph.adopt_factors(self.at(strength))

    def _grouped(self, cut: Bools, progress: Progress) -> Iterator[_Cuts]:
        structure = self.graph.structure
        shapes = structure.by_shape(self.cut_factors)
        entries = sum(
            len(factors) * np.prod(shape, dtype=float) for shape, factors in shapes.items()
        )
        limits.within(MOST_ENTRIES, entries, "entries in the tables of the cut factors")
        for shape, factors in shapes.items():
            masks = cut[elements_of(structure.edge_start, factors)].reshape(-1, len(shape))
            for mask in np.unique(masks, axis=0):
                alike = factors[(masks == mask).all(axis=1)]
                tables = np.empty((len(alike), *shape))
                for row, factor in enumerate(alike.tolist()):
                    progress(0.0)
                    tables[row] = self.graph.factor(factor).table()
                yield _Cuts.of(alike, tuple((np.flatnonzero(mask) + 1).tolist()), tables)

    def _cut_graph(self, progress: Progress) -> FactorGraph:
        replacements = {}
        for cuts in (each for each in self._cuts if len(each.axes) < each.tables.ndim - 1):
            scopes = np.delete(self.graph.structure.scopes(cuts.factors), np.add(cuts.axes, -1), 1)
            tables = cuts.remains.squeeze(cuts.axes)
            for factor, scope, table in zip(cuts.factors, scopes.tolist(), tables, strict=True):
                progress(0.5)
                replacements[factor] = Factor(Kind.TABLE, tuple(scope), table)
        tree = self.graph.copy()
        tree.replace_factors(replacements)
        tree.remove(factors=self.lost_factors.tolist())
        return tree


@dataclass(frozen=True)
class FadePoint:
    """Free energies at one strength. `bethe` is None without a fixed point, `exact` without Z."""

    strength: float
    bethe: float | None
    exact: float | None

    @property
    def gap(self) -> float | None:
        return None if self.bethe is None or self.exact is None else self.bethe - self.exact


def fade_in(
    tree: SpanningTree,
    strengths: Iterable[float],
    like: FactorGraph | None = None,
    progress: Progress = silent,
) -> Iterator[FadePoint]:
    """Bethe and exact at each strength, with the β, observations and run settings of `like`."""
    graph, wanted = (like or tree.graph).copy(), list(strengths)
    truth = Result("exact", Status.EXACT)
    for done, strength in enumerate(wanted):
        part = stage(progress, done / len(wanted), (done + 1) / len(wanted))
        tree.apply(graph, strength)
        bethe = settle(graph.freeze(), graph.settings, stage(part, 0, 0.5)).result(graph)
        if truth.status is not Status.TOO_LARGE or strength == 0:
            truth = exact(
                graph, marginals=False, seconds=_SECONDS_FOR_EXACT, progress=stage(part, 0.5, 1)
            )
        settled = bethe.status is not Status.NOT_CONVERGED
        yield FadePoint(strength, bethe.free_energy if settled else None, truth.free_energy)
