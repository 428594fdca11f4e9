"""Colouring a map: a made-up island of countries, of which neighbours must differ."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.errors import InputError
from bethelab.families.applications.application import Puzzle
from bethelab.families.parameters import Seed, checked, lecture_names
from bethelab.model import FactorGraph, RunSettings

Countries = Annotated[int, "Countries", 2, 2000]
Colours = Annotated[int, "Colours", 2, 8]
COLOURS = "blue", "orange", "green", "pink", "sky", "rust", "yellow", "slate"
_POINTS_OF_A_BORDER = 10


class Island(NamedTuple):
    """A point within each country, its outline, and the pairs that share a border."""

    centres: Floats
    outlines: list[Floats]
    borders: Ints


@dataclass(frozen=True)
class Map(Puzzle):
    """`given` has a character for each country: its colour, from 1, or else a dot."""

    kind = "map"
    settings = RunSettings(damping=0.5, tol=1e-3, max_sweeps=200)

    countries: Countries = 50
    colours: Colours = 4
    seed: Seed = 0
    given: Annotated[str, "Colours given"] = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.given) > self.countries or not re.fullmatch(
            f"[.1-{self.colours}]*", self.given
        ):
            raise InputError(
                f"given has a dot or a colour from 1 to {self.colours} for each of at most"
                f" {self.countries:,} countries"
            )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.countries, self.colours, self.seed

    @property
    def island(self) -> Island:
        return _island(self.countries, self.seed)

    @property
    def observed(self) -> Ints:
        return np.array(["12345678".find(each) for each in self.given.ljust(self.countries, ".")])

    def cells(self, observed: Ints) -> Ints:
        return observed

    def clashes(self, observed: Ints) -> Ints:
        one, other = observed[self.island.borders.T]
        return np.unique(self.island.borders[(one == other) & (one >= 0)])

    def with_colours(self, colours: int) -> str:
        """The field `given` without the colours that so few leave out."""
        return re.sub(f"[^1-{colours}]", ".", self.given)

    def toggled(self, variable: int) -> str:
        """The next colour that no given neighbour has, and after the last none."""
        given, borders = self.given.ljust(self.countries, "."), self.island.borders
        near = {given[each] for each in borders[(borders == variable).any(axis=1)].ravel()}
        later = [c for c in "12345678"[: self.colours] if c > given[variable] and c not in near]
        return given[:variable] + [*later, "."][0] + given[variable + 1 :]

    def errors(self, beliefs: Floats) -> int:
        one, other = self.guess(beliefs)[self.island.borders.T]
        return int(np.count_nonzero(one == other))

    def _wire(self, graph: FactorGraph) -> None:
        names, colours = lecture_names(self.countries), COLOURS[: self.colours]
        graph.add_variables(names, colours, positions=self.island.centres)
        graph.add_factors(self.island.borders, 1 - np.eye(self.colours))


@checked
def map_colouring(
    countries: Countries = 50,
    *,
    colours: Colours = 4,
    seed: Seed = 0,
    given: Annotated[str, "Colours given"] = "12",
) -> FactorGraph:
    """The model of a `Map`. The first countries lie in the middle.

    With no colour `given`, every belief is uniform, since the colours can be swapped.
    """
    return Map(countries, colours, seed, given).build()


@lru_cache(maxsize=8)
def _island(countries: int, seed: int) -> Island:
    """The Voronoi cells of a shaken lattice, grown from the middle and then gently bent."""
    from scipy.spatial import Voronoi

    random, reach = np.random.default_rng(seed), int(np.sqrt(countries)) + 4
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    sites = np.column_stack([x + y % 2 / 2, y * np.sqrt(3) / 2])
    sites += random.uniform(-0.36, 0.36, sites.shape)
    angles, phases = np.arctan2(*sites.T), random.uniform(0, 2 * np.pi, 2)
    coast = 1 + 0.13 * np.sin(3 * angles + phases[0]) + 0.1 * np.sin(5 * angles + phases[1])
    sites = sites[np.argsort(np.hypot(*sites.T) / coast, kind="stable")]
    cells = Voronoi(sites)
    pairs = np.sort(cells.ridge_points, axis=1).astype(np.int64)
    borders = np.unique(pairs[pairs[:, 1] < countries], axis=0)

    waves = random.normal(size=(2, 12, 2)) * np.geomspace(2, 16, 12)[:, None]
    shifts = random.uniform(0, 2 * np.pi, (2, 12))
    heights = 0.17 / np.linalg.norm(waves, axis=2).clip(3)

    def bent(points: Floats) -> Floats:
        sines = np.sin(np.einsum("pk,awk->paw", points, waves) + shifts)
        return np.asarray(points + 0.6 * (heights * sines).sum(axis=2))

    outlines, centres = [], []
    along = np.linspace(0, 1, _POINTS_OF_A_BORDER, endpoint=False)[:, None]
    for site, region in zip(sites[:countries], cells.point_region, strict=False):
        corners = cells.vertices[cells.regions[region]]
        corners = corners[np.argsort(np.arctan2(*(corners - site).T))]
        sides = (np.roll(corners, -1, axis=0) - corners)[:, None]
        outlines.append(bent((corners[:, None] + along * sides).reshape(-1, 2)))
        lengths = np.repeat(np.linalg.norm(sides, axis=2), _POINTS_OF_A_BORDER)
        centres.append(np.average(outlines[-1], axis=0, weights=lengths))
    return Island(np.array(centres), outlines, borders)
