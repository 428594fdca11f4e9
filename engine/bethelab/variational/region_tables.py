"""The regions as arrays: one table for each, and how the small tables lie within the clusters'."""

import math
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Floats, Ints, starts_of
from bethelab.errors import TooLargeError
from bethelab.model import Structure
from bethelab.progress import Progress
from bethelab.variational.coordinates import SLICE
from bethelab.variational.loops import Cluster
from bethelab.variational.regions import (
    SWEEP_ENTRIES,
    Region,
    Regions,
    common,
    holders_of,
    scopes_of,
)


class Embedding(NamedTuple):
    """Small tables, laid end to end by `start`, each over some variables of one `cluster`.

    Entry x of that cluster's table agrees with entry `maps[map_start + x]` of the small one. No
    cluster has more entries than `largest`.
    """

    cluster: Ints
    start: Ints
    map_start: Ints
    maps: NDArray[np.uint32]
    cluster_start: Ints
    largest: int

    def slices(self, tick: Progress) -> Iterator["Embedding"]:
        """In parts that each take a moment to read."""
        count = 1 + 8 * SLICE // self.largest
        for first in range(0, len(self.cluster), count):
            tick(0.0)
            end = first + count
            rows = self.cluster[first:end], self.start[first : end + 1], self.map_start[first:end]
            yield Embedding(*rows, self.maps, self.cluster_start, self.largest)


class RegionTables(NamedTuple):
    """A link joins an inner region to one of its parents; `link_start` groups them by region.

    `order` lists the inner regions as a sweep visits them. `factors` embeds those with a scope,
    and `variables` each variable. `members` embeds the variables of each inner region in it.
    """

    inner_start: Ints
    counting_numbers: Floats
    link_start: Ints
    order: Ints
    links: Embedding
    factors: Embedding
    variables: Embedding
    members: Embedding
    member_variables: Ints


_kept: WeakKeyDictionary[Regions, RegionTables] = WeakKeyDictionary()


def tables_of(regions: Regions, structure: Structure, tick: Progress) -> RegionTables:
    if regions in _kept:
        return _kept[regions]
    states = structure.cardinalities.tolist()
    outer = [region.variables for region in regions.clusters]
    inner = regions.intersections if regions.separators is None else regions.separators
    tick(0.0)
    holders = holders_of(outer, len(states))
    tick(0.0)

    def housed(scopes: Iterable[Cluster]) -> Embedding:
        return _embed(outer, ((min(common(holders, s)), s) for s in scopes), states, tick)

    links = ((parent, region.variables) for region in inner for parent in region.parents)
    members = ((at, (v,)) for at, region in enumerate(inner) for v in region.variables)
    in_inner = _embed([region.variables for region in inner], members, states, tick)
    order = _two_passes(inner, len(outer)) if regions.is_junction_tree else range(len(inner))
    _kept[regions] = RegionTables(
        in_inner.cluster_start,
        np.array([region.counting_number for region in inner], float),
        starts_of(np.array([len(region.parents) for region in inner], np.int64)),
        np.array(order, np.int64),
        _embed(outer, links, states, tick),
        housed(filter(None, scopes_of(structure))),
        housed((variable,) for variable in range(len(states))),
        in_inner,
        np.array([variable for region in inner for variable in region.variables], np.int64),
    )
    return _kept[regions]


def _embed(
    clusters: list[Cluster], parts: Iterable[tuple[int, Cluster]], states: list[int], tick: Progress
) -> Embedding:
    shapes = [tuple(map(states.__getitem__, cluster)) for cluster in clusters]
    known: dict[tuple[tuple[int, ...], ...], tuple[int, int]] = {}
    maps, rows, used = [np.empty(0, np.uint32)], array("q"), 0
    for home, variables in parts:
        tick(0.0)
        pattern = shape, axes = shapes[home], tuple(map(clusters[home].index, variables))
        if pattern not in known:
            entries, size = np.zeros([1] * len(shape), np.uint32), 1
            for axis in reversed(axes):
                along = np.arange(shape[axis], dtype=np.uint32) * size
                entries = entries + along.reshape([-1] + [1] * (len(shape) - axis - 1))
                size *= shape[axis]
            maps.append(np.broadcast_to(entries, shape).ravel())
            known[pattern], used = (used, size), used + len(maps[-1])
            if used > SWEEP_ENTRIES:
                raise TooLargeError("the clusters are too large for the number of factors in them")
        rows.extend((home, *known[pattern]))
    homes, map_start, sizes = np.asarray(rows, np.int64).reshape(-1, 3).T.copy()
    cluster_start = starts_of(np.array([math.prod(shape) for shape in shapes], np.int64))
    largest = int(np.diff(cluster_start).max(initial=1))
    return Embedding(
        homes, starts_of(sizes), map_start, np.concatenate(maps), cluster_start, largest
    )


def _two_passes(separators: tuple[Region, ...], clusters: int) -> list[int]:
    """From the leaves of a junction tree to its root, and back."""
    around: list[list[int]] = [[] for _ in range(clusters)]
    for index, separator in enumerate(separators):
        for parent in separator.parents:
            around[parent].append(index)
    outward: dict[int, None] = {}
    for root in range(clusters):
        reached = [root]
        for cluster in reached:
            for index in around[cluster]:
                if index not in outward:
                    outward[index] = None
                    reached += separators[index].parents
            around[cluster] = []
    return [*reversed(outward), *outward]
