"""Kikuchi's regions: the clusters, all their intersections, and the counting numbers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from bethelab.caching import cached_property
from bethelab.errors import InputError, TooLargeError
from bethelab.model import FactorGraph, Structure
from bethelab.model.variables import Variable
from bethelab.progress import Progress, silent, throttled
from bethelab.variational.loops import Cluster, shortest_loops, uncrowded
from bethelab.variational.maxent_normal import Intersections, crowded_clusters

MOST_EDGES = 500_000
MOST_CLUSTERS = 100_000
CLUSTER_ENTRIES = 2**22
SWEEP_ENTRIES = 100_000_000
_MOST_LINKS = 1_000_000

Clusters = Iterable[Iterable[Variable]]


@dataclass(frozen=True, slots=True)
class Region:
    """`parents` are the clusters that hold an intersection, by index. A cluster has none.

    A cluster `is_implied` if it is just a factor's scope or a lone variable, and so is there
    whether it is asked for or not.
    """

    variables: Cluster
    counting_number: int
    parents: tuple[int, ...] = ()
    is_implied: bool = False


@dataclass(frozen=True, eq=False)
class Regions:
    """F = Σ_R c_R F_R, where c_R = 1 − Σ c over the regions that contain R.

    No cluster lies within another, and each factor and variable lies within one. `intersections`
    go from large to small. If the clusters form a junction tree, `separators` joins them in one.
    """

    clusters: tuple[Region, ...]
    intersections: tuple[Region, ...]
    separators: tuple[Region, ...] | None

    @property
    def is_junction_tree(self) -> bool:
        """Then Kikuchi's free energy is exact."""
        return self.separators is not None

    @cached_property
    def terms(self) -> list[Region]:
        """The regions that count in the sum."""
        return [region for region in self.clusters + self.intersections if region.counting_number]


def regions(
    graph: FactorGraph, clusters: Clusters | None = None, progress: Progress = silent
) -> Regions:
    """The regions that these clusters, or the graph's, give rise to; with none, the shortest loops.

    A factor that lies in no cluster is a cluster of its own. With no other clusters the sum is
    Bethe's, unless two factors share more than one variable: Kikuchi then keeps that loop, except
    where such overlaps crowd (see `crowding`).

    >>> from bethelab.families import grid
    >>> [(region.counting_number, region.variables) for region in regions(grid(2, 3)).terms]
    [(1, (0, 1, 3, 4)), (1, (1, 2, 4, 5)), (-1, (1, 4))]
    """
    return regions_of(graph.structure, by_index(graph, clusters), progress)


def by_index(graph: FactorGraph, clusters: Clusters | None = None) -> tuple[Cluster, ...]:
    """Clusters of names or indices, by default the graph's own, as clusters of indices."""

    def listed(items: object) -> list[Any]:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise InputError(f"clusters are lists of variables, and {items!r} is not a list")
        return list(items)

    given = listed(graph.settings.clusters if clusters is None else clusters)
    return tuple(tuple(map(graph.index, listed(cluster))) for cluster in given)


def scopes_of(structure: Structure) -> Iterator[Cluster]:
    variables = structure.edge_variable.tolist()
    return (tuple(variables[start:end]) for start, end in pairwise(structure.edge_start.tolist()))


_latest: WeakKeyDictionary[Structure, tuple[list[Cluster], Regions]] = WeakKeyDictionary()


def regions_of(
    structure: Structure, clusters: Iterable[Sequence[int]] | None, progress: Progress = silent
) -> Regions:
    """As `regions`, by index. A structure's latest regions are kept for as long as it lives."""
    given = [tuple(sorted(set(cluster))) for cluster in clusters or () if len(cluster)]
    if (kept := _latest.get(structure)) and kept[0] == given:
        return kept[1]
    if any(cluster[0] < 0 or cluster[-1] >= structure.variable_count for cluster in given):
        raise InputError("a cluster holds a variable that the model does not have")
    _require(max(structure.edge_count, structure.variable_count), MOST_EDGES, "edges or variables")
    _require(int((structure.degrees == 0).sum()) - sum(map(len, given)), MOST_CLUSTERS, "clusters")
    tick, states = throttled(progress), structure.cardinalities.tolist()
    distinct: dict[Cluster, None] = {}
    for scope in filter(None, scopes_of(structure)):
        tick(0.0)
        distinct[tuple(sorted(scope))] = None
    scopes = list(distinct)
    for cluster in given:
        _entries(cluster, states)
    _require(sum(_entries(scope, states) for scope in scopes), SWEEP_ENTRIES, "table entries")
    tick(0.0)
    loops, entries = [], 0
    for loop in () if given else shortest_loops(len(states), scopes, tick):
        loops.append(loop)
        entries += _entries(loop, states) * len(loop)
        _require(len(loops), MOST_CLUSTERS, "clusters")
        _require(entries, SWEEP_ENTRIES, "table entries in a sweep")
    alone = [(variable,) for variable in np.flatnonzero(structure.degrees == 0).tolist()]
    loops = uncrowded(sorted(loops), scopes, tick) if loops else []
    outer = _maximal(given + loops + scopes + alone, len(states), tick)
    _require(len(outer), MOST_CLUSTERS, "clusters")
    implied, shared = {*scopes, *alone}, _intersections(outer, states, tick)
    wide = {at for at, cluster in enumerate(outer) if len(cluster) > 2 and cluster in implied}
    if wide and (crowded := wide & crowded_clusters(shared, tick)):
        # These meet the others as in Bethe's sum: only as far as it takes to count a variable once.
        needed = {tuple(sorted(held)) for held in holders_of(outer, len(states))}
        shared = {p: held for p, held in shared.items() if p in needed or crowded.isdisjoint(p)}
    inner = _counted(shared, len(outer), tick)
    tick(0.0)
    clusters_found = tuple(Region(cluster, 1, (), cluster in implied) for cluster in outer)
    found = Regions(clusters_found, inner, _junction_tree(outer, inner, len(states), tick))
    _latest[structure] = given, found
    return found


def _require(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLargeError(f"Kikuchi would need more than {limit:,} {what}")


def _entries(cluster: Cluster, states: list[int]) -> int:
    # One-state variables add no entries, but each is an axis.
    entries = math.prod(map(states.__getitem__, cluster)) if len(cluster) <= 60 else math.inf
    if entries > CLUSTER_ENTRIES:
        raise TooLargeError(
            f"a cluster of {len(cluster):,} variables has more than {CLUSTER_ENTRIES:,} states"
        )
    return int(entries)


def _maximal(candidates: list[Cluster], count: int, tick: Progress) -> list[Cluster]:
    """Those within no other, the largest first."""
    holders: list[set[int]] = [set() for _ in range(count)]
    kept: list[Cluster] = []
    for cluster in sorted(candidates, key=len, reverse=True):
        tick(0.0)
        if not common(holders, cluster):
            for variable in cluster:
                holders[variable].add(len(kept))
            kept.append(cluster)
    return kept


def holders_of(clusters: Iterable[Cluster], count: int) -> list[set[int]]:
    """For each variable, the clusters that hold it."""
    holders: list[set[int]] = [set() for _ in range(count)]
    for index, cluster in enumerate(clusters):
        for variable in cluster:
            holders[variable].add(index)
    return holders


def common(holders: list[set[int]], variables: Cluster) -> set[int]:
    """The clusters that hold all of these variables."""
    found = holders[variables[0]]
    for variable in variables[1:]:
        found = found & holders[variable]
    return found


def _intersections(clusters: list[Cluster], states: list[int], tick: Progress) -> Intersections:
    """Each intersection under its parents. They grow a variable at a time, so a hub costs no
    more than its clusters do."""
    sets = [frozenset(cluster) for cluster in clusters]
    tick(0.0)
    sizes = [_entries(cluster, states) for cluster in clusters]
    tick(0.0)
    waiting = [tuple(sorted(held)) for held in holders_of(clusters, len(states)) if len(held) > 1]
    found: Intersections = {}
    links, entries = 0, sum(sizes)
    _require(entries, SWEEP_ENTRIES, "table entries in a sweep")
    while waiting:
        if (parents := waiting.pop()) in found:
            continue
        tick(0.0)
        found[parents] = shared = sets[parents[0]].intersection(*(sets[p] for p in parents[1:]))
        links, entries = links + len(parents), entries + sum(sizes[p] for p in parents)
        _require(links, _MOST_LINKS, "messages")
        _require(entries, SWEEP_ENTRIES, "table entries in a sweep")
        if len(parents) > 2:
            holding: dict[int, list[int]] = {}
            for parent in parents:
                for variable in sets[parent] - shared:
                    holding.setdefault(variable, []).append(parent)
            waiting += [tuple(fewer) for fewer in holding.values() if len(fewer) > 1]
    return found


def _counted(intersections: Intersections, clusters: int, tick: Progress) -> tuple[Region, ...]:
    # A larger region has only parents of the smaller, so it is enough to file it under its first.
    filed: list[list[tuple[frozenset[int], int]]] = [[] for _ in range(clusters)]
    tick(0.0)
    rows = [(-len(held), tuple(sorted(held)), parents) for parents, held in intersections.items()]
    tick(0.0)
    counted = []
    for _, variables, parents in sorted(rows):
        tick(0.0)
        held = intersections[parents]
        above = sum(c for parent in parents for larger, c in filed[parent] if held < larger)
        counted.append(Region(variables, 1 - len(parents) - above, parents))
        if counted[-1].counting_number:
            filed[parents[0]].append((held, counted[-1].counting_number))
    return tuple(counted)


def _junction_tree(
    clusters: list[Cluster], intersections: tuple[Region, ...], variables: int, tick: Progress
) -> tuple[Region, ...] | None:
    """Kruskal's heaviest spanning forest, which is a junction tree if it counts each variable
    once."""
    leader = list(range(len(clusters)))

    def root(cluster: int) -> int:
        while leader[cluster] != cluster:
            leader[cluster] = leader[leader[cluster]]
            cluster = leader[cluster]
        return cluster

    separators, counted = [], sum(map(len, clusters))
    for region in intersections:
        tick(0.0)
        parts = {root(parent): parent for parent in region.parents}
        for part in parts:
            leader[part] = next(iter(parts))
        if len(parts) > 1:
            separators.append(Region(region.variables, 1 - len(parts), tuple(parts.values())))
            counted -= (len(parts) - 1) * len(region.variables)
    return tuple(separators) if counted == variables else None
