"""The Bethe free energy over two directions in the space of beliefs.

A point's coordinates are the least-squares weights of the two directions in its log beliefs. Many
beliefs share those coordinates; the landscape shows F(b) of `belief_energy` on one smooth sheet of
them, bent to pass through fixed points. These are then true stationary points of the picture.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bethelab.analysis.fixed_points.belief_energy import BeliefEnergy, beliefs_of
from bethelab.analysis.fixed_points.directions import Direction
from bethelab.analysis.fixed_points.search import FixedPoint, Stability
from bethelab.arrays import Floats, Ints, elements_of, row_of_each
from bethelab.bp.logs.node_terms import normalised
from bethelab.bp.logs.schedules import breadth_first
from bethelab.bp.logs.updates import LOG_ZERO
from bethelab.bp.snapshot import Snapshot
from bethelab.errors import InputError
from bethelab.model import FlatGraph, Structure
from bethelab.progress import Progress, silent

MOST_WORK = 200_000
"""In the units of `BeliefEnergy.work`: a grid of about 45 × 45 spins."""

_STEEPEST_BEND = 0.6
_MOST_ANCHORS = 8
_PICTURE_WORK = 3_000_000


@dataclass(frozen=True, eq=False)
class Heights:
    """F on a grid: `values[i, j]` at `xs[i]`, `ys[j]`; +∞ where no consistent beliefs exist."""

    xs: Floats
    ys: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class Path:
    """Where a run's beliefs project to, at rising positions."""

    positions: Ints
    places: Floats


def require_small(flat: FlatGraph) -> None:
    """Refuse a model whose landscape would take too long, before any search."""
    if flat.structure.edge_count > MOST_WORK or BeliefEnergy(flat).work > MOST_WORK:
        raise InputError("this model is too large for a landscape: the limit is about 2,000 spins")


class Landscape:
    """F on a two-dimensional sheet of beliefs that passes through fixed points.

    `points` are the fixed points, lowest first, at `places`; `anchors` are those on the sheet.
    Without `directions`, it takes two that set the lowest two fixed points apart.
    """

    def __init__(
        self,
        points: Sequence[FixedPoint],
        directions: tuple[Direction, Direction] | None = None,
        chosen: Sequence[int] = (),
    ) -> None:
        self.points = [point for point in points if point.stability is not Stability.BOUNDARY]
        if not self.points:
            raise InputError("the search found no fixed point to lay a landscape through")
        self.flat = self.points[0].snapshot.flat
        require_small(self.flat)
        structure = self.flat.structure
        self._owners = row_of_each(structure.state_start)
        self._possible = beliefs_of(self.points[0].snapshot) > LOG_ZERO
        self._choices = np.bincount(self._owners, self._possible, structure.variable_count)
        self._logs = np.array([self._centred(beliefs_of(p.snapshot)) for p in self.points])
        self._chosen = np.array(chosen, np.int64)
        for pair in [directions] if directions else self._default_pairs():
            vectors = np.array([self._vector(direction) for direction in pair])
            if np.linalg.matrix_rank(vectors, 1e-6) == 2:
                self._fit_sheet(pair, vectors)
                if len(self.points) == 1 or 1 in self.anchors:
                    return
        if not hasattr(self, "directions"):
            raise InputError(
                "on this model these are not two different directions: choose another"
                if directions
                else "a landscape needs two beliefs that are free to move"
            )

    def project(self, snapshot: Snapshot) -> Floats:
        place: Floats = self._centred(beliefs_of(snapshot)) @ self._projector
        return place

    def log_beliefs(self, x: float, y: float) -> Floats:
        """The beliefs on the sheet at this place."""
        place = np.array([x, y])
        logs = place @ self._vectors + self._bend(place[None])[0]
        return normalised(np.where(self._possible, logs, LOG_ZERO), self.flat.structure.state_start)

    def free_energy(self, x: float, y: float) -> float:
        return BeliefEnergy(self.flat).fit(self.log_beliefs(x, y)).value

    def snapshot(self, x: float, y: float) -> Snapshot:
        """Messages that have the beliefs of this place, to start BP from.

        They are those of the nearest anchor, and share each variable's change equally.
        """
        nearest = min(self.anchors, key=lambda anchor: np.hypot(*(self.places[anchor] - (x, y))))
        structure, messages = self.flat.structure, self.points[nearest].snapshot.log_to_variable
        change = self._centred(self.log_beliefs(x, y)) - self._logs[nearest]
        states = elements_of(structure.state_start, structure.edge_variable)
        shares = change[states] / structure.degrees[self._owners[states]]
        return Snapshot.from_messages(self.flat, messages + shares)

    def heights(self, count: int | None = None, progress: Progress = silent) -> Heights:
        """On a `count` × `count` grid round uniform beliefs and the anchors; coarser if large."""
        energy = BeliefEnergy(self.flat)
        count = count or int(np.clip(np.sqrt(_PICTURE_WORK / (1 + energy.work)), 21, 55)) | 1
        marks = np.vstack([self.places[self.anchors], np.zeros(2)])
        middle = (marks.max(axis=0) + marks.min(axis=0)) / 2
        half = 0.7 * np.ptp(marks, axis=0) + 0.6
        xs, ys = np.linspace(middle - half, middle + half, count).T
        values, fit = np.empty((count, count)), None
        for i, x in enumerate(xs.tolist()):
            for j in range(count)[:: -1 if i % 2 else 1]:
                progress(i / count)
                fit = energy.fit(self.log_beliefs(x, ys[j]), fit)
                values[i, j] = fit.value
        if np.isfinite(values).mean() < 0.1:
            raise InputError(
                "the model's hard constraints allow almost no beliefs along these directions"
            )
        return Heights(xs, ys, values)

    def path(self, snapshots: Iterable[Snapshot]) -> Path:
        """The projection of a run, whose snapshots `replay` gives."""
        steps = [(snapshot.position, self.project(snapshot)) for snapshot in snapshots]
        return Path(*map(np.array, zip(*steps, strict=True)))

    # Directions

    def _default_pairs(self) -> list[tuple[Direction, Direction]]:
        seconds = [Direction.THIRD_STATE, Direction.OPPOSED, Direction.HALVES]
        usual = [(Direction.TOGETHER, second) for second in seconds]
        return [*usual, *((Direction.BETWEEN, y) for y in (Direction.TOGETHER, Direction.OPPOSED))]

    def _centred(self, logs: Floats) -> Floats:
        """Without each variable's mean, and without the impossible states."""
        kept = np.where(self._possible & (logs > LOG_ZERO), logs, 0.0)
        means = np.bincount(self._owners, kept, len(self._choices)) / np.maximum(self._choices, 1)
        return np.where(self._possible, kept - means[self._owners], 0.0)

    def _vector(self, direction: Direction) -> Floats:
        structure = self.flat.structure
        free = (self._choices > 1) & (structure.degrees > 0)
        if direction is Direction.BETWEEN:
            gap = self._logs[min(1, len(self._logs) - 1)] - self._logs[0]
            return self._centred(gap * np.sqrt(2 * free.sum()) / (np.linalg.norm(gap) or 1.0))
        state = np.arange(len(self._owners)) - structure.state_start[self._owners]
        pattern, signs = np.select([state == 1, state == 0], [1.0, -1.0]), np.ones(len(free))
        if direction is Direction.THIRD_STATE:
            pattern = np.where(state == 2, np.sqrt(3), 0.0)
        elif direction is Direction.OPPOSED:
            signs = _alternating(structure)
        elif direction is Direction.HALVES:
            signs[np.cumsum(free) > free.sum() / 2] = -1
        elif direction is Direction.CHOSEN:
            signs *= np.isin(np.arange(structure.variable_count), self._chosen)
        return self._centred(pattern * (signs * free)[self._owners])

    # The sheet

    def _fit_sheet(self, directions: tuple[Direction, Direction], vectors: Floats) -> None:
        """Fit the sheet to the lowest fixed point, then to each that needs only a gentle bend."""
        self.directions, self._vectors = directions, vectors
        self._projector = np.linalg.pinv(vectors)
        self.places: Floats = self._logs @ self._projector
        self._width = max(float(np.ptp(self.places, axis=0).max()) / 2, 0.5)
        offsets, flat_parts = self._logs - self.places @ vectors, self.places @ vectors
        self.anchors = [0]
        while True:
            at = self.places[self.anchors]
            self._bends = np.linalg.solve(self._kernel(at), offsets[self.anchors])
            misfits = np.linalg.norm(offsets - self._bend(self.places), axis=1)
            apart = [np.linalg.norm(flat_parts - flat_parts[a], axis=1) for a in self.anchors]
            room = np.min(apart, axis=0)
            slopes = np.where(room > 0.02 * self._width, misfits / (room + 1e-300), np.inf)
            if slopes.min() > _STEEPEST_BEND or len(self.anchors) == _MOST_ANCHORS:
                return
            self.anchors.append(int(np.flatnonzero(slopes <= _STEEPEST_BEND)[0]))

    def _bend(self, places: Floats) -> Floats:
        return self._kernel(places) @ self._bends

    def _kernel(self, places: Floats) -> Floats:
        """The interpolation kernel: mostly a plane, and a bump for what that leaves."""
        anchors = self.places[self.anchors]
        these, those = ((each - anchors.mean(axis=0)) / self._width for each in (places, anchors))
        squares = ((these[:, None] - those) ** 2).sum(axis=2)
        kernel: Floats = 100 * (1 + these @ those.T) + np.exp(-squares)
        return kernel


def _alternating(structure: Structure) -> Floats:
    """±1 for each variable, against most of the neighbours that a breadth-first walk met before."""
    signs = np.zeros(structure.variable_count)
    factor_sums = np.zeros(structure.factor_count)
    for variable in breadth_first(structure)[0].tolist():
        factors = structure.edge_factor[structure.edges_of_variable(variable)]
        signs[variable] = -1 if factor_sums[factors].sum() > 0 else 1
        factor_sums[factors] += signs[variable]
    return signs
