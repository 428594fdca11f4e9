"""The geometry of a drawing: where everything lies, and which of it a camera sees."""

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from bethelab import FactorGraph
from bethelab.arrays import Bools, Floats, Ints
from bethelab.caching import cached_property
from bethelab.layout import place_factors
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.wrapping import wrapping_bonds

if TYPE_CHECKING:
    from bethelab_gui.canvas.looks.look import Look

VARIABLE_RADIUS = 0.19
FACTOR_HALF_SIDE = 0.092
LANE = 0.085
"""How far from its edge a message rests: on the right-hand side, as seen along its way."""

_MARGIN = 0.34
_HEAT_MAP_CELLS = 1024


def square_half_side(camera: Camera) -> float:
    """In pixels. From afar a square swells less than a ring does, to leave its bond in sight."""
    return FACTOR_HALF_SIDE * camera.scale * min(camera.swell, 1.2)


class Geometry:
    """Where a graph's nodes and edges lie in one look: by default, at the model's positions.

    An edge runs from `edge_variables` to `edge_factors`. The latter is its factor's place, but for
    one of the two stubs of a bond that wraps round a torus.
    """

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
        self.has_square: Bools = np.ones(structure.factor_count, bool)
        wrapped, stubs = np.arange(0), np.empty((2, 0, 2))
        if factors is None:
            wrapped, stubs = wrapping_bonds(structure, self.variables)
            if len(wrapped):
                dragged = np.nan_to_num(graph.factor_positions[wrapped] - stubs[0])
                stubs += dragged * (np.abs(dragged).max(axis=1, keepdims=True) < 1)
                graph = graph.copy()
                graph.move_factors(wrapped, stubs[0])
            factors = np.nan_to_num(place_factors(graph))
        self.factors = factors
        self.edge_variables = self.variables[structure.edge_variable]
        self.edge_factors = self.factors[structure.edge_factor]
        self.edge_factors[structure.edge_start[wrapped] + 1] = stubs[1]
        self.edge_low = np.minimum(self.edge_variables, self.edge_factors)
        self.edge_high = np.maximum(self.edge_variables, self.edge_factors)
        self.box = box_around(np.concatenate([self.variables, self.factors, stubs[1]]))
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

    def controls(self, messages: Ints) -> Floats:
        """The control point of each route, as a quadratic Bézier curve. Here they are straight."""
        start, stop = self.routes(messages)
        return np.asarray((start + stop) / 2)

    def clearances(self, messages: Ints) -> tuple[Floats, Floats]:
        """The radii of the nodes that these messages leave and reach."""
        back, edges = np.divmod(messages, max(self.structure.edge_count, 1))
        square = np.where(self.has_square[self.structure.edge_factor[edges]], FACTOR_HALF_SIDE, 0)
        return np.where(back, square, VARIABLE_RADIUS), np.where(back, VARIABLE_RADIUS, square)

    def rests(self, messages: Ints) -> tuple[Floats, Floats, Floats]:
        """Where these messages rest, the way that they point, and the room along their edges."""
        (start, stop), (behind, ahead) = self.routes(messages), self.clearances(messages)
        length = np.maximum(np.hypot(*(stop - start).T), 1e-9)
        way = (stop - start) / length[:, None]
        middle = (start + stop) / 4 + self.controls(messages) / 2
        middle += way * (behind - ahead)[:, None] / 2
        return middle + LANE * way[:, ::-1] * [-1, 1], way, length - behind - ahead

    def offsets(self, edges: Ints, point: Floats) -> Floats:
        """The distance from each edge to a point: negative on the side of its returning message."""
        start, stop = self.edge_variables[edges], self.edge_factors[edges]
        along, offset = stop - start, point - start
        share = (offset * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12)
        share = share.clip(0, 1)[:, None]
        offset -= share * (along + (1 - share) * (2 * self.controls(edges) - start - stop))
        on_the_left = along[:, 0] * offset[:, 1] < along[:, 1] * offset[:, 0]
        return np.asarray(np.where(on_the_left, -1, 1) * np.hypot(*offset.T))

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
    """How much of a graph can be made out."""

    HEAT_MAP = 0
    DOTS = 1
    NODES = 2  # with beliefs, names and a few messages at rest
    MESSAGES = 3  # with room for every message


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
        reach = max(1.25 * square_half_side(self.camera) * pixel + pixel, 5 * pixel)
        if len(found := _nearest(geometry.factors, factors, point, reach)):
            return Selection.of(factors=found)
        if ignored or self.detail < Detail.NODES or len(self.edges) == 0:
            return Selection.of()
        offsets = geometry.offsets(self.edges, point)
        best = int(np.abs(offsets).argmin())
        if abs(offsets[best]) > max(1.6 * LANE, 5 * pixel):
            return Selection.of()
        returns = offsets[best] < 0
        return Selection.of(messages=self.edges[best] + returns * geometry.structure.edge_count)


def _nearest(points: Floats, among: Ints, point: Floats, reach: float) -> Ints:
    near = among[np.abs(points[among, 0] - point[0]) <= reach]
    distance = np.hypot(*(points[near] - point).T)
    return np.asarray(near[np.argsort(distance)[: min(int((distance <= reach).sum()), 1)]])
