"""Where everything lies, in the model's units, and which of it a camera sees."""

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from bethelab import FactorGraph
from bethelab.arrays import Floats, Ints
from bethelab.caching import cached_property
from bethelab.layout import place_factors
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.camera import Camera

if TYPE_CHECKING:
    from bethelab_gui.canvas.looks.look import Look

VARIABLE_RADIUS = 0.17
FACTOR_HALF_SIDE = 0.066
LANE = 0.052
"""How far from its edge a message rests: on the right-hand side, as seen along its way."""

_MARGIN = 0.34
_HEAT_MAP_CELLS = 1024


class Geometry:
    """Where a graph's nodes and edges lie in one look: by default, at the model's positions."""

    def __init__(
        self,
        graph: FactorGraph,
        look: "Look",
        variables: Floats | None = None,
        factors: Floats | None = None,
    ) -> None:
        self.look = look
        structure = self.structure = graph.structure
        self.variables = np.nan_to_num(graph.positions) if variables is None else variables
        self.factors = np.nan_to_num(place_factors(graph)) if factors is None else factors
        self.edge_variables = self.variables[structure.edge_variable]
        self.edge_factors = self.factors[structure.edge_factor]
        self.edge_low = np.minimum(self.edge_variables, self.edge_factors)
        self.edge_high = np.maximum(self.edge_variables, self.edge_factors)
        self.box = box_around(np.concatenate([self.variables, self.factors]))
        self.cells = _heat_map_cells(self.variables)

    def position_at(self, point: Floats) -> Floats:
        """The position in the model of a variable that is drawn at this point."""
        return point

    def points(self, parts: Selection) -> Floats:
        edges = np.concatenate([parts.edges, parts.messages % max(self.structure.edge_count, 1)])
        nodes = [self.variables[parts.variables], self.factors[parts.factors]]
        return np.concatenate([*nodes, self.edge_variables[edges], self.edge_factors[edges]])

    def routes(self, messages: Ints) -> tuple[Floats, Floats]:
        """The centres of the nodes that these messages leave and reach."""
        back, edges = np.divmod(messages, max(self.structure.edge_count, 1))
        variables, factors = self.edge_variables[edges], self.edge_factors[edges]
        returning = back[:, None] == 1
        return np.where(returning, factors, variables), np.where(returning, variables, factors)

    def rests(self, messages: Ints) -> tuple[Floats, Floats, Floats]:
        """Where these messages rest, the way that they point, and the room along their edges."""
        start, stop = self.routes(messages)
        length = np.maximum(np.hypot(*(stop - start).T), 1e-9)[:, None]
        way = (stop - start) / length
        sign = np.where(messages < self.structure.edge_count, 1, -1)[:, None]
        middle = (start + stop) / 2 + way * sign * (VARIABLE_RADIUS - FACTOR_HALF_SIDE) / 2
        room = length[:, 0] - VARIABLE_RADIUS - FACTOR_HALF_SIDE
        return middle + LANE * way[:, ::-1] * [-1, 1], way, room

    def within(self, low: Floats, high: Floats) -> Selection:
        def inside(points: Floats) -> Ints:
            return np.flatnonzero(((points >= low) & (points <= high)).all(axis=1))

        return Selection.of(inside(self.variables), inside(self.factors))


def box_around(points: Floats) -> tuple[Floats, Floats]:
    if len(points) == 0:
        points = np.zeros((1, 2))
    low, high = ([f(points[:, 0]), f(points[:, 1])] for f in (np.min, np.max))
    return np.array(low) - _MARGIN, np.array(high) + _MARGIN


@dataclass(frozen=True)
class Cells:
    """A grid over the variables: the `corner` of its first cell, and each variable's cell."""

    corner: Floats
    size: float
    rows: int
    columns: int
    of_variable: Ints


def _heat_map_cells(variables: Floats) -> Cells:
    low, high = box_around(variables)
    size = max(float((high - low).max()) / _HEAT_MAP_CELLS, 1.0)
    corner = low + _MARGIN - size / 2
    column, row = ((variables - corner) / size).astype(np.int64).T
    columns = int(column.max(initial=0)) + 1
    return Cells(corner, size, int(row.max(initial=0)) + 1, columns, row * columns + column)


class Detail(IntEnum):
    HEAT_MAP = 0
    DOTS = 1
    NODES = 2  # with beliefs and names
    MESSAGES = 3  # and every message at rest


class Visible:
    """What one camera sees of one geometry, and in how much detail it can be drawn in time."""

    def __init__(self, geometry: Geometry, camera: Camera) -> None:
        self.geometry, self.camera = geometry, camera

    @cached_property
    def variables(self) -> Ints:
        return self._seen(self.geometry.variables, self.geometry.variables)

    @cached_property
    def factors(self) -> Ints:
        return self._seen(self.geometry.factors, self.geometry.factors)

    @cached_property
    def edges(self) -> Ints:
        return self._seen(self.geometry.edge_low, self.geometry.edge_high)

    @cached_property
    def detail(self) -> Detail:
        return self.geometry.look.detail(self)

    @cached_property
    def ink(self) -> float:
        """How many times over the edges in view, a pixel wide, would cover the box around them."""
        sample = self.edges[:: len(self.edges) // 500 + 1]
        if len(sample) == 0:
            return 0.0
        low, high = self.geometry.edge_low[sample], self.geometry.edge_high[sample]
        length = float(np.hypot(*(high - low).T).mean()) * len(self.edges)
        area = float(np.prod(high.max(axis=0) - low.min(axis=0) + 2 * _MARGIN))
        return length / area / self.camera.scale

    @cached_property
    def captioned_above(self) -> frozenset[int]:
        """The variables with a factor just below them, and none just above."""
        geometry, edges = self.geometry, self.edges
        right, down = (geometry.edge_factors[edges] - geometry.edge_variables[edges]).T
        near = (np.abs(right) < 0.25) & (np.abs(down) < 0.47)
        variables = geometry.structure.edge_variable[edges]
        below, above = variables[near & (down > 0)], variables[near & (down < 0)]
        return frozenset(np.setdiff1d(below, above).tolist())

    def _seen(self, low: Floats, high: Floats) -> Ints:
        return np.flatnonzero(self.camera.sees(low, high, _MARGIN))

    def part_at(self, point: Floats, ignored: Selection | None = None) -> Selection:
        """The node at this point, or else the message whose lane it is in."""
        pixel, geometry = 1 / self.camera.scale, self.geometry
        if self.detail is Detail.HEAT_MAP:
            return Selection.of(_nearest(geometry.variables, self.variables, point, 0.75))
        variables, factors = self.variables, self.factors
        if ignored:
            variables = np.setdiff1d(variables, ignored.variables, assume_unique=True)
            factors = np.setdiff1d(factors, ignored.factors, assume_unique=True)
        reach = max(VARIABLE_RADIUS * self.camera.swell + 3 * pixel, 5 * pixel)
        if len(found := _nearest(geometry.variables, variables, point, reach)):
            return Selection.of(variables=found)
        reach = max(1.3 * FACTOR_HALF_SIDE * self.camera.swell + pixel, 5 * pixel)
        if len(found := _nearest(geometry.factors, factors, point, reach)):
            return Selection.of(factors=found)
        if ignored or self.detail < Detail.NODES or len(self.edges) == 0:
            return Selection.of()
        start = geometry.edge_variables[self.edges]
        along, offset = geometry.edge_factors[self.edges] - start, point - start
        share = (offset * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12)
        distance = np.hypot(*(offset - along * share.clip(0, 1)[:, None]).T)
        best = int(distance.argmin())
        if distance[best] > max(1.7 * LANE, 5 * pixel):
            return Selection.of()
        on_the_left = along[best, 0] * offset[best, 1] < along[best, 1] * offset[best, 0]
        return Selection.of(messages=self.edges[best] + on_the_left * geometry.structure.edge_count)


def _nearest(points: Floats, among: Ints, point: Floats, reach: float) -> Ints:
    near = among[np.abs(points[among, 0] - point[0]) <= reach]
    distance = np.hypot(*(points[near] - point).T)
    return np.asarray(near[np.argsort(distance)[: min(int((distance <= reach).sum()), 1)]])
