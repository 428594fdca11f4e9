"""The fixed points of BP: the stable ones that runs reach, and unstable ones between them."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from bethelab.analysis.fixed_points.roots import TOL, is_fixed_point, root_near, uniform
from bethelab.arrays import Floats, elements_of, place_in_row
from bethelab.bp.logs.schedules import is_forest
from bethelab.bp.messages import sweep_work
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.solve import solve
from bethelab.bp.stability import spectral_radius
from bethelab.errors import InputError
from bethelab.model import AnyGraph, FactorGraph, FlatGraph, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.result import Marginals
from bethelab.run import verdict
from bethelab.run.verdict import Phase

MOST_WORK = 5_000_000
"""In the units of `sweep_work`."""

SAME_BELIEFS = 1e-3
_MARGINAL = 1e-6


class Stability(StrEnum):
    """Whether a fixed point attracts BP."""

    STABLE = "stable"
    DAMPED = "stable if damped"
    MARGINAL = "marginal"
    UNSTABLE = "unstable"
    BOUNDARY = "on the boundary"


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """A fixed point of BP, with its F and stability. Damped BP `reached` it from so many starts.

    `reached` counts the starts from which damped BP came here. On the boundary the beliefs have
    settled while log messages grow for ever, and there is no spectral radius.
    """

    snapshot: Snapshot = field(repr=False)
    free_energy: float
    spectral_radius: float | None
    stability: Stability
    reached: int = 0
    marginals: Marginals = field(default_factory=Marginals, repr=False)  # from `fixed_points`

    @property
    def mean_belief(self) -> Floats:
        """The probability of the first, second, … state, averaged over the variables."""
        starts = self.snapshot.flat.structure.state_start
        numbers = place_in_row(starts)
        return np.bincount(numbers, self.snapshot.beliefs / max(1, len(starts) - 1)).astype(float)


def fixed_points(
    graph: FactorGraph,
    *,
    beta: float | None = None,
    starts: int = 24,
    seed: int = 0,
    progress: Progress = silent,
) -> list[FixedPoint]:
    """The fixed points of BP that a search finds, stable or not, lowest F first.

    >>> from bethelab.families import torus
    >>> [point.stability.value for point in fixed_points(torus(4, 4, J=0.5))]
    ['stable', 'stable', 'unstable']
    """
    points = find_fixed_points(graph.freeze(beta), starts=starts, seed=seed, progress=progress)
    return [replace(point, marginals=Marginals(graph, point.snapshot.beliefs)) for point in points]


def find_fixed_points(
    graph: AnyGraph,
    *,
    starts: int = 24,
    seed: int = 0,
    found: Callable[[list[FixedPoint]], object] | None = None,
    progress: Progress = silent,
) -> list[FixedPoint]:
    """The distinct fixed points that a search finds, lowest F first. There may be others.

    Damped BP runs from each start. A root finder, which instability does not repel, starts from
    uniform messages, from half of the starts, and midway between the points found. `found` hears
    the list whenever it changes.
    """
    flat = graph.freeze()
    if sweep_work(flat) > MOST_WORK:
        raise InputError("this model is too large to search: the limit is about 50,000 spins")
    if starts < 1 or seed < 0:
        raise InputError("the search needs at least one start, and a seed of 0 or more")
    points: list[FixedPoint] = []

    def note(snapshot: Snapshot | None, reached: int, progress: Progress) -> None:
        if snapshot is None:
            return
        for index, point in enumerate(points):
            if is_same_point(point.snapshot, snapshot):
                points[index] = replace(point, reached=point.reached + reached)
                break
        else:
            points.append(replace(classify(snapshot, progress), reached=reached))
            points.sort(key=lambda point: round(point.free_energy, 8))
        if found:
            found(list(points))

    def part(index: int) -> Progress:
        return stage(progress, index / (1.5 * starts + 1), index / (1.5 * starts + 1))

    note(root_near(uniform(flat), part(0)), 0, part(0))
    for index, start in enumerate(itertools.islice(_starts(flat, seed), starts), 1):
        end = _damped(start, part(index))
        note(_at_rest(end) or root_near(end, part(index)), 1 if _at_rest(end) else 0, part(index))
        if index % 2 == 0:
            note(root_near(start, part(index)), 0, part(index))
    inner = [p.snapshot for p in points if p.stability is not Stability.BOUNDARY]
    pairs = ((inner[one], inner[other]) for other in range(len(inner)) for one in range(other))
    for index, pair in enumerate(itertools.islice(pairs, starts // 2), starts + 1):
        middle = (pair[0].log_to_variable + pair[1].log_to_variable) / 2
        note(root_near(Snapshot.from_messages(flat, middle), part(index)), 0, part(index))
    return points


def fixed_point(
    flat: FlatGraph, near: Snapshot | None = None, *, progress: Progress = silent
) -> Snapshot:
    """One fixed point: `near` itself if it is one, else where BP gets to, or a root finder."""
    if near is not None and is_fixed_point(near):
        return root_near(near, stage(progress, 0, 0)) or replace(near, verdict=verdict.CONVERGED)
    end = _damped(near or uniform(flat), stage(progress, 0, 0.6))
    if not _at_rest(end):
        end = solve(flat, RunSettings("auto", tol=TOL), progress=stage(progress, 0.6, 0.9))
    if end.verdict.phase is Phase.DRIFTING:
        raise InputError(f"BP has no fixed point in reach: {end.verdict.text}")
    rest = stage(progress, 0.9, 0.9)
    if point := _at_rest(end) or root_near(end, rest) or root_near(uniform(flat), rest):
        return point
    raise InputError("no fixed point was found, by BP or by a root finder")


def is_same_point(one: Snapshot, other: Snapshot) -> bool:
    """Whether two fixed points are one. The variables' beliefs determine that."""
    return bool(np.abs(one.beliefs - other.beliefs).max(initial=0) <= SAME_BELIEFS)


def classify(snapshot: Snapshot, progress: Progress = silent) -> FixedPoint:
    """A fixed point's F and stability. Damping is credited only if it is seen to undo a nudge."""
    assert snapshot.free_energy is not None
    free_energy = float(snapshot.free_energy)
    if snapshot.verdict.phase is Phase.DRIFTING:
        return FixedPoint(snapshot, free_energy, None, Stability.BOUNDARY)
    radius = spectral_radius(snapshot, progress)
    if radius < 1 + _MARGINAL:
        stability = Stability.STABLE if radius < 1 - _MARGINAL else Stability.MARGINAL
    else:
        logs = snapshot.log_to_variable
        noise = np.random.default_rng(0).normal(0, SAME_BELIEFS, len(logs))
        nudged = Snapshot.from_messages(snapshot.flat, logs + noise)
        end = _at_rest(_damped(nudged, progress))
        stability = Stability.DAMPED if end and is_same_point(end, snapshot) else Stability.UNSTABLE
    return FixedPoint(snapshot, free_energy, radius, stability)


def _damped(start: Snapshot, progress: Progress) -> Snapshot:
    """Run damped BP, with sweeps enough for the walls between a lattice's domains to move."""
    structure = start.flat.structure
    schedule = "tree" if is_forest(structure) else "parallel"
    sweeps = 2000 + min(4 * structure.variable_count, 50_000)
    settings = RunSettings(schedule, 0.5, tol=TOL, max_sweeps=sweeps)
    end = solve(start.flat, settings, warm_start=start, progress=progress)
    if end.free_energy is None:
        raise InputError(verdict.contradiction().text)
    return end


def _at_rest(end: Snapshot) -> Snapshot | None:
    return end if end.verdict.phase in (Phase.EXACT, Phase.CONVERGED, Phase.DRIFTING) else None


def _starts(flat: FlatGraph, seed: int) -> Iterator[Snapshot]:
    """All variables bias to one state, for the first few states; then each its own way."""
    structure, random = flat.structure, np.random.default_rng(seed)
    states = elements_of(structure.state_start, structure.edge_variable)
    numbers = place_in_row(structure.message_start)
    for index in itertools.count():
        if index < min(structure.cardinalities.max(initial=0), 8):
            bias = 4.0 * (numbers == index)
        else:
            bias = random.normal(0, random.uniform(0.3, 3), structure.state_start[-1])[states]
        yield Snapshot.from_messages(flat, bias + random.normal(0, 0.1, len(states)))
