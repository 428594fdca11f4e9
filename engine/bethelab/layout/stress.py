"""The force layout: distances in the plane are made to match distances in the graph.

It lowers the stress Σ (|pᵢ − pⱼ| − dᵢⱼ)² / dᵢⱼ² by majorisation (Gansner, Koren and North), from
a start by pivot scaling (Brandes and Pich). In a large graph a few pivots stand in for all far
nodes (Ortmann, Klimenta and Brandes).
"""

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from bethelab.arrays import Floats, Ints
from bethelab.layout.crossings import Points, fewest_crossings
from bethelab.layout.shapes import WIDE, onto_lattice
from bethelab.layout.skeleton import Skeleton
from bethelab.progress import Progress, stage

_MOST_FOR_RETRIES = 150  # links
_MOST_FOR_ALL_PAIRS = 700  # nodes
_MOST_FOR_STRESS = 150_000  # nodes and links
_PIVOTS = 50
_FEW_PIVOTS = 8
_ROUNDS = 120
_VARIABLE_ROOM, _FACTOR_ROOM = 0.48, 0.2
_LEAST_ROOM = 0.85  # of the room wanted


def by_stress(skeleton: Skeleton, progress: Progress) -> Floats:
    """A connected graph, wider than tall and with no two nodes overlapping."""
    random, count = np.random.default_rng(0), skeleton.count
    first, second = skeleton.links
    if count + len(first) > _MOST_FOR_STRESS:
        _, distances = _pivots(skeleton, _FEW_PIVOTS, stage(progress, 0, 0.9))
        rough = _pairs(_scaled(distances))
        progress(0.95)
        return onto_lattice(rough)

    if count <= _MOST_FOR_ALL_PAIRS:
        pivots, distances = np.arange(count), csgraph.dijkstra(skeleton.matrix)
    else:
        pivots, distances = _pivots(skeleton, _PIVOTS, stage(progress, 0, 0.1))
    start = _scaled(distances)
    start *= distances.mean() / np.abs(start - start[pivots, None]).mean()
    tries = 8 if len(first) <= _MOST_FOR_RETRIES else 1

    def drawing(attempt: int) -> Points:
        noise = random.normal(size=count) + 1j * random.normal(size=count)
        points = start + noise * (distances.mean() if attempt else 0.05)
        reporting = stage(progress, 0.1 + 0.6 * attempt / tries, 0.1 + 0.6 * (attempt + 1) / tries)
        return _relaxed(skeleton, points, pivots, distances, reporting)

    best = fewest_crossings(drawing, tries, lambda points: (points[first], points[second]))
    return _spread(skeleton, _pairs(_level(skeleton, best)), stage(progress, 0.7, 1))


def _pairs(points: Points) -> Floats:
    return np.column_stack([points.real, points.imag])


def _pivots(skeleton: Skeleton, count: int, progress: Progress) -> tuple[Ints, Floats]:
    """Nodes far from each other, and the distances from each to all nodes."""
    pivots, distances = np.zeros(count, np.int64), np.empty((count, skeleton.count))
    nearest = np.full(skeleton.count, np.inf)
    for row in range(count):
        pivots[row] = nearest.argmax()
        distances[row] = skeleton.hops(pivots[row]) * skeleton.lengths.mean()
        np.minimum(nearest, distances[row], out=nearest)
        progress((row + 1) / count)
    return pivots, distances


def _scaled(distances: Floats) -> Points:
    """Classical scaling: the two leading directions of the doubly centred squared distances."""
    centred = distances[:: max(1, len(distances) // _PIVOTS)] ** 2
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    _, directions = np.linalg.eigh(centred @ centred.T)
    return np.asarray(directions[:, -1] @ centred + 1j * (directions[:, -2] @ centred))


def _relaxed(
    skeleton: Skeleton, points: Points, pivots: Ints, distances: Floats, progress: Progress
) -> Points:
    """Each node moves to the weighted mean of where its links and the pivots would have it."""
    count, owners, neighbours = skeleton.count, skeleton.owners, skeleton.neighbours
    stood_for = np.bincount(distances.argmin(axis=0), minlength=len(pivots))
    # A pivot speaks for its whole region only to the nodes that are well outside it.
    voices = np.minimum(stood_for[:, None], np.maximum(1, distances**2 / 2))
    weights = (voices / np.where(distances > 0, distances, np.inf) ** 2).astype(np.float32)
    pushes = (weights * distances).astype(np.float32)
    totals = weights.sum(axis=0) + skeleton.degrees
    step = np.zeros(count, complex)
    for round_ in range(_ROUNDS):
        x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
        right, down = x - x[pivots, None], y - y[pivots, None]
        strengths = pushes / np.sqrt(right * right + down * down + np.float32(1e-9)) - weights
        force = np.einsum("pi,pi->i", strengths, right) + 1j * np.einsum(
            "pi,pi->i", strengths, down
        )
        links = points[owners] - points[neighbours]
        pulls = links * (skeleton.lengths / (np.abs(links) + 1e-9) - 1)
        force += np.add.reduceat(pulls, skeleton.starts[:-1])
        step = 0.7 * step + force / totals
        points = points + step
        progress((round_ + 1) / _ROUNDS)
        if np.abs(step).max() < 1e-3:
            break
    return points


def _level(skeleton: Skeleton, points: Points) -> Points:
    """Turn the long axis level, or the links if they meet at right angles as in a lattice."""
    points = points - points.mean()
    first, second = skeleton.links
    squareness = np.exp(4j * np.angle(points[first] - points[second])).mean()
    if abs(squareness) > 0.6:
        points = points * np.exp(-1j * np.angle(squareness) / 4)
        return np.asarray(points if np.ptp(points.real) >= np.ptp(points.imag) else points * 1j)
    points = points * np.exp(-1j * np.angle((points**2).sum()) / 2)
    stretch = np.clip(WIDE * np.ptp(points.imag) / np.ptp(points.real), 1, 1.4)
    return np.asarray(points.real * (stretch if skeleton.count > 12 else 1) + 1j * points.imag)


def _spread(skeleton: Skeleton, points: Floats, progress: Progress) -> Floats:
    """Enlarge a crowded drawing, and push apart the nodes that still touch."""
    room = np.where(skeleton.is_factor, _FACTOR_ROOM, _VARIABLE_ROOM)
    ranks = list(range(2, min(skeleton.count, 7) + 1))
    gaps, near = KDTree(points).query(points, ranks)
    crowding = np.median((room[:, None] + room[near]).mean(axis=1) / (gaps.mean(axis=1) + 1e-9))
    # The factors on the links need their share of the area too.
    links_per_node = len(skeleton.neighbours) / 2 / skeleton.count
    busyness = 1.0 if skeleton.is_factor.any() else max(1.0, links_per_node / 2) ** 0.5
    points = points * np.clip(1.25 * crowding * busyness, 1.15, skeleton.count**0.5)
    for round_ in range(_ROUNDS):
        gaps, near = KDTree(points).query(points, ranks)
        wanted = room[:, None] + room[near]
        if (gaps > _LEAST_ROOM * wanted).all():
            return np.asarray(points)
        pushes = np.maximum(wanted - gaps, 0) / (gaps + 1e-9)
        points = points + 0.6 * np.einsum("ik,ikd->id", pushes, points[:, None] - points[near])
        points *= 1.01 if round_ > 15 else 1
        progress((round_ + 1) / _ROUNDS)
    return onto_lattice(points)
