"""Layers, with every arrow pointing down and few crossings (after Sugiyama, Tagawa and Toda)."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from bethelab.arrays import Floats, Ints, elements_of
from bethelab.layout.crossings import GRAZE_COST, Points, crossing, fewest_crossings, grazing
from bethelab.layout.shapes import heightened
from bethelab.layout.skeleton import Skeleton
from bethelab.progress import Progress, stage

MOST_TO_POLISH = 1000
"""Among more variables than these, nobody sees one crossing fewer."""

_LAYER_HEIGHT = 1.5
_MOST_FOR_POLISH = 250  # arrows
_MOST_FOR_RETRIES = 1500
_LAYER_VISITS = 20_000


@dataclass(frozen=True, eq=False)
class _Arrows:
    """The links of a layered graph, each from a tail to a head in a lower layer."""

    tails: Ints
    heads: Ints

    def lines(self, points: Points) -> tuple[Points, Points]:
        return points[self.tails], points[self.heads]


def ranks_of(count: int, tails: Ints, heads: Ints, progress: Progress) -> Ints:
    """A layer for each node of an acyclic graph, such that arrows point down and are short."""
    below: list[list[int]] = [[] for _ in range(count)]
    for tail, head in zip(tails.tolist(), heads.tolist(), strict=True):
        below[tail].append(head)
    incoming = np.bincount(heads, minlength=count)
    waiting, ranks, order = incoming.tolist(), [0] * count, np.flatnonzero(incoming == 0).tolist()
    for done, node in enumerate(order):
        for head in below[node]:
            ranks[head] = max(ranks[head], ranks[node] + 1)
            waiting[head] -= 1
            if not waiting[head]:
                order.append(head)
        if done % 4096 == 0:
            progress(done / count)
    for node in reversed(order):
        if below[node] and len(below[node]) >= incoming[node]:
            ranks[node] = min(ranks[head] for head in below[node]) - 1
    return np.array(ranks, np.int64)


def in_layers(
    skeleton: Skeleton, ranks: Ints, widths: Floats, progress: Progress, *, polish: bool
) -> Floats:
    """A connected graph with each node in the layer of its rank, and `widths` to stand in."""
    first, second = skeleton.links
    down = ranks[first] <= ranks[second]
    arrows = _Arrows(np.where(down, first, second), np.where(down, second, first))
    order = np.argsort(ranks, kind="stable")
    layers = np.split(order, np.flatnonzero(np.diff(ranks[order])) + 1)
    y = (ranks - ranks.min()) * _LAYER_HEIGHT

    random = np.random.default_rng(0)
    tries = 1 if len(first) > _MOST_FOR_RETRIES else 3 if len(first) > _MOST_FOR_POLISH else 12
    tries = min(tries, skeleton.count - 1)

    def drawing(attempt: int) -> Points:
        start = skeleton.walk(int(random.integers(skeleton.count)))
        reporting = stage(progress, 0.5 * attempt / tries, 0.5 * (attempt + 1) / tries)
        x = _swept(skeleton, layers, np.argsort(start) / skeleton.count, widths, reporting)
        points = heightened(np.column_stack([x, y]), widest=2.4)
        return np.asarray(points[:, 0] + 1j * points[:, 1])

    best = fewest_crossings(drawing, tries, arrows.lines)
    if polish and len(first) <= _MOST_FOR_POLISH:
        best = _polished(arrows, layers, best, widths, stage(progress, 0.5, 1))
    return np.column_stack([best.real, best.imag])


def _swept(
    skeleton: Skeleton, layers: list[Ints], x: Floats, widths: Floats, progress: Progress
) -> Floats:
    """Go down and up the layers, moving each node as near its neighbours' mean as room allows."""
    sweeps = int(np.clip(_LAYER_VISITS // (len(layers) + skeleton.count // 50), 1, 12))
    neighbourhoods = []
    for layer in layers:
        degrees = skeleton.degrees[layer]
        around = skeleton.neighbours[elements_of(skeleton.starts, layer)]
        neighbourhoods.append((layer, around, np.cumsum(degrees) - degrees, degrees))
        progress(0)
    for sweep in range(sweeps):
        for layer, around, starts, degrees in neighbourhoods[:: -1 if sweep % 2 else 1]:
            wanted = np.add.reduceat(x[around], starts) / degrees
            order = np.lexsort((x[layer], wanted))
            nodes = layer[order]
            packed = np.cumsum(widths[nodes]) - widths[nodes] / 2
            x[nodes] = (
                packed + isotonic_regression(wanted[order] - packed, weights=degrees[order]).x
            )
            progress(sweep / sweeps)
    return x


def _polished(
    arrows: _Arrows, layers: list[Ints], points: Points, widths: Floats, progress: Progress
) -> Points:
    """Swap and shift nodes within their layers for as long as the crossings get fewer."""

    def cost(points: Points, moved: list[int]) -> float:
        starts, ends = arrows.lines(points)
        is_moved = np.zeros(len(points), bool)
        is_moved[moved] = True
        own = is_moved[arrows.tails] | is_moved[arrows.heads]
        crossings = crossing(starts[own], ends[own], starts, ends) @ np.where(own, 0.5, 1)
        grazes = grazing(starts[own], ends[own], points).sum()
        grazes += grazing(starts[~own], ends[~own], points[moved]).sum()
        slant = ((starts[own] - ends[own]).real ** 2 + 1) ** 0.5
        return float(crossings.sum() + GRAZE_COST * grazes + 0.2 * slant.sum())

    rounds = 4
    for round_ in range(rounds):
        before = points
        for layer in layers:
            for node in layer.tolist():
                current: dict[tuple[int, ...], float] = {}
                for trial in _moves(points, node, layer, widths):
                    moved = np.flatnonzero(trial != points).tolist()
                    if tuple(moved) not in current:
                        current[tuple(moved)] = cost(points, moved)
                    if cost(trial, moved) < current[tuple(moved)] - 0.05:
                        points = trial
                        break
                progress(round_ / rounds)
        if points is before:
            break
    return points


def _moves(points: Points, node: int, layer: Ints, widths: Floats) -> Iterator[Points]:
    """The drawing with a node moved a few places along its layer, or shifted with those ahead."""
    row = layer[np.argsort(points[layer].real)]
    place = row.tolist().index(node)
    for direction, distance in itertools.product((-1, 1), (0.4, 0.8, 1.6)):
        trial, last = points.copy(), node
        trial[node] += direction * distance
        for ahead in row[place::direction][1:].tolist():
            gap = direction * (trial[ahead] - trial[last]).real
            trial[ahead] += direction * max(0.0, (widths[ahead] + widths[last]) / 2 - gap)
            last = ahead
        yield trial
    for direction in (-1, 1):
        trial = points.copy()
        for passed in row[place::direction][1:5].tolist():
            trial = trial.copy()
            edge = direction * (widths[passed] - widths[node]) / 2
            trial[node], trial[passed] = trial[passed] + edge, trial[node] + edge
            yield trial
