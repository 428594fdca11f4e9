"""The EXIT chart of an ensemble, and the BP and MAP thresholds that are read off it.

BP decodes below the least noise that has a fixed point with errors. The best decoder does until
such a point has a Bethe entropy above zero, and so outweighs the word that was sent.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from bethelab.arrays import Floats
from bethelab.codes.channels import ERASURES, Channel, channel_named
from bethelab.codes.densities import LEVELS
from bethelab.codes.ensemble import Ensemble, mean_degree
from bethelab.codes.evolution import DensityFixedPoint, Evolution
from bethelab.progress import Progress, silent, stage

_Solver = Callable[[float, DensityFixedPoint], DensityFixedPoint]
Line = tuple[Floats, Floats]
"""Channel entropies, and the EXIT value at each."""


@dataclass(frozen=True)
class Thresholds:
    """The most noise that BP, the best decoder, and any code of this rate can correct."""

    bp: float
    map: float
    shannon: float


@dataclass(frozen=True, eq=False)
class ExitChart:
    """The EXIT curves, with the `thresholds` as noises and as channel `entropies`.

    `curve` runs through every fixed point, stable or not; `bp` and `map` are the parts of it that
    the two decoders reach. Maxwell's construction cuts the curve at the MAP threshold, so that
    the two `lobes` have equal areas, if the lower one is followed on past h = 1.
    """

    ensemble: Ensemble
    channel: Channel
    thresholds: Thresholds
    entropies: Thresholds
    curve: Line
    bp: Line
    map: Line
    lobes: tuple[Line, ...]

    @property
    def map_area(self) -> float:
        """The area under the MAP curve. By the area theorem it is the code's rate."""
        return float(np.trapezoid(self.map[1], self.map[0]))

    def noises_to_try(self, count: int = 15) -> list[float]:
        """Evenly spaced, from well below the BP threshold to past Shannon's limit."""
        limit = self.entropies.shannon
        ends = max(0.55 * self.entropies.bp, 0.05 * limit), min(1.12 * limit, (1 + limit) / 2)
        low, high = map(self.channel.noise_at_entropy, ends)
        return [float(f"{noise:.3g}") for noise in np.linspace(low, high, count)]


def thresholds(
    ensemble: Ensemble, channel: str | Channel, *, progress: Progress = silent
) -> Thresholds:
    """As erasure probabilities, flip probabilities or σ.

    >>> found = thresholds(Ensemble.of(3, 6), "bec")
    >>> round(found.bp, 6), round(found.map, 6)
    (0.42944, 0.488151)
    """
    return exit_chart(ensemble, channel, progress=progress).thresholds


def exit_chart(
    ensemble: Ensemble, channel: str | Channel, *, levels: int = LEVELS, progress: Progress = silent
) -> ExitChart:
    """`levels` is the number of values that a message's density is held on."""
    ensemble.require_information()
    channel = channel_named(channel)
    evolution = Evolution(ensemble, channel, levels)
    points = _traced(evolution, stage(progress, 0, 0.85))

    def solve(message_entropy: float, near: DensityFixedPoint) -> DensityFixedPoint:
        return evolution.fixed_point(message_entropy, near.density, stage(progress, 0.85, 1))

    turns = _turning_points(points, solve)
    points = sorted(points + turns, key=lambda point: point.message_entropy)
    zeros = _entropy_zeros(points, solve)
    points = sorted(points + zeros, key=lambda point: point.message_entropy)
    limit = channel.entropy(stability_limit(ensemble, channel))
    entropies = Thresholds(
        min(limit, *(point.channel_entropy for point in points)),
        min([limit, *(point.channel_entropy for point in zeros)]),
        1 - ensemble.rate,
    )
    noises = Thresholds(*map(channel.noise_at_entropy, vars(entropies).values()))
    rows = [(point.channel_entropy, point.exit, point.bethe_entropy) for point in points]
    h, exits, bethe = np.array([(limit, 0, 0), *rows]).T
    progress(1.0)
    return ExitChart(
        ensemble,
        channel,
        noises,
        entropies,
        (h, exits),
        _envelope(h, exits, exits, entropies.bp),
        _envelope(h, exits, bethe, entropies.map),
        _lobes(h, exits, entropies),
    )


def stability_limit(ensemble: Ensemble, channel: Channel) -> float:
    """Past this noise the decoded state is itself unstable: B λ′(0) ρ′(1) = 1.

    Bits of degree 1 leave a share of errors at any noise, whatever the decoder.
    """
    edges = dict(ensemble.bit_edges)
    if 1 in edges:
        return 0.0
    growth = edges.get(2, 0) * (mean_degree(ensemble.check_edges) - 1)
    return channel.noise_at_bhattacharyya(1 / max(growth, 1))


def _traced(evolution: Evolution, progress: Progress) -> list[DensityFixedPoint]:
    """Fixed points by rising message entropy, each started from its neighbour."""
    count = 200 if evolution.channel is ERASURES else 110
    least = 1e-4 / evolution.ensemble.checks[-1][0]
    # Even steps in x + ln(x) / 12: geometric near zero, where large checks have their threshold.
    fine = np.geomspace(least, 1, 5000)
    scale = fine + np.log(fine) / 12
    entropies = np.interp(np.linspace(1, scale[0], count), scale, fine)
    points, density = [], evolution.densities.blank
    for done, entropy in enumerate(entropies.tolist()):
        report = stage(progress, done / count, (done + 1) / count)
        points.append(evolution.fixed_point(entropy, density, report))
        density = points[-1].density
    return points[::-1]


def _turning_points(points: list[DensityFixedPoint], solve: _Solver) -> list[DensityFixedPoint]:
    """The exact places of those local minima of the noise that might be the least."""
    least, found = min(point.channel_entropy for point in points), []
    for before, point, after in zip(points, points[1:], points[2:], strict=False):
        sides = before.channel_entropy, after.channel_entropy
        if point.channel_entropy <= min(*sides, least + max(sides) - point.channel_entropy):
            best = minimize_scalar(
                lambda x, near=point: solve(x, near).channel_entropy,
                bounds=(before.message_entropy, after.message_entropy),
                options={"xatol": 1e-5 * point.message_entropy},
            )
            found.append(solve(best.x, point))
    return found


def _entropy_zeros(points: list[DensityFixedPoint], solve: _Solver) -> list[DensityFixedPoint]:
    """Where the Bethe entropy rises through zero, on a branch that rises with the noise."""
    found = []
    for low, high in pairwise(points):
        rises = low.channel_entropy < high.channel_entropy
        if rises and low.bethe_entropy <= 0 < high.bethe_entropy:
            ends = {point.message_entropy: point for point in (low, high)}

            def entropy(x: float, ends: dict[float, DensityFixedPoint] = ends) -> float:
                return (ends.get(x) or solve(x, ends[min(ends)])).bethe_entropy

            found.append(solve(brentq(entropy, *ends, rtol=1e-9), low))
    return found


def _envelope(h: Floats, exits: Floats, merits: Floats, threshold: float) -> Line:
    """Zero up to the threshold, and then the stable fixed point of the greatest merit."""
    places = np.union1d(np.linspace(threshold, 1, 600), h[h >= threshold])
    best, values = np.full(len(places), -np.inf), np.zeros(len(places))
    for start in np.flatnonzero(np.diff(h) > 0).tolist():
        piece = slice(start, start + 2)
        merit = np.interp(places, h[piece], merits[piece], -np.inf, -np.inf)
        values = np.where(merit > best, np.interp(places, h[piece], exits[piece]), values)
        best = np.maximum(best, merit)
    values[-1] = exits[-1]
    return np.append([0, threshold], places), np.append([0, 0], values)


def _lobes(h: Floats, exits: Floats, entropies: Thresholds) -> tuple[Line, ...]:
    """Closed outlines between the curve and the cut, left and right of it."""
    cut = entropies.map
    if cut - entropies.bp < 1e-6:
        return ()
    top = np.flatnonzero(h < cut)[-1] + 2
    h, exits = np.append(cut, h[:top]), np.append(0, exits[:top])
    return (np.minimum(h, cut), exits), (np.maximum(h, cut), exits)
