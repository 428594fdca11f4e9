"""The look in which the proofs are drawn: the graph hung from a node, with large variables."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bethelab import FactorGraph
from bethelab.analysis.loops.summing_out import can_hang, hang
from bethelab.arrays import Floats
from bethelab_gui.base import naming
from bethelab_gui.base.layers import LegendEntry
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import draw_dots, pen
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import Geometry
from bethelab_gui.canvas.lettering import draw_text
from bethelab_gui.canvas.looks.factors import FactorsLook
from bethelab_gui.canvas.looks.look import Drag, canvas_margins
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document.document import Command
from bethelab_gui.widgets.symbols import Term, sized, width_of

RADIUS, HALF_SIDE = 0.27, 0.085
_SPACING = np.array([1.4, 0.62])  # between leaves, and between levels
_MARGIN = np.array([0.5, 0.42])
_LARGEST_SCALE = 150


class HangingLook(FactorsLook):
    """The graph hung from a `root`, or with none as the user drew it. No position is edited.

    It places the nodes and finds them under the pointer. The view that asks for it paints them;
    with no such view, as in a film of the run, it is the plain factor graph.
    """

    name, title, has_positions = "hanging", "Hung from a node", False

    def __init__(self, root: int | None) -> None:
        self.root = root

    def can_show(self, graph: FactorGraph) -> bool:
        nodes = graph.variable_count + graph.factor_count
        return can_hang(graph.structure) and (self.root or 0) < nodes

    def geometry(self, graph: FactorGraph) -> Geometry:
        structure, count = graph.structure, graph.variable_count
        if self.root is None:
            geometry = Geometry(graph, self)
        else:
            rooted = hang(structure, self.root)
            points = rooted.points * _SPACING
            closing = set(rooted.links[np.array(rooted.closes_loop, bool), 1].tolist())
            for node in (np.flatnonzero(structure.arities == 2) + count).tolist():
                ends = points[rooted.links[rooted.links[:, 1] == node, 0]]
                if rooted.parents[node] >= 0:
                    sags = node in closing and np.ptp(ends[:, 1]) == 0
                    points[node] = ends.mean(axis=0) + np.array([0, 0.5 * sags])
            for factor in np.flatnonzero(structure.arities == 1).tolist():
                variable = structure.edge_variable[structure.edge_start[factor]]
                points[count + factor] = points[variable] + np.array([0.4, 0])
            geometry = Geometry(graph, self, points[:count], points[count:])
        shown = np.vstack([geometry.variables, geometry.edge_factors[_links(geometry)]])
        geometry.box = shown.min(axis=0) - _MARGIN, shown.max(axis=0) + _MARGIN
        return geometry

    def fitted(self, geometry: Geometry, width: int, height: int) -> Camera:
        largest = max(_LARGEST_SCALE, height / 3.4)
        return Camera(width, height).fitted(*geometry.box, canvas_margins(height), largest)

    def paint_model(self, painter: QPainter, scene: Scene) -> Iterator[None]:
        if not scene.layers.look:
            yield from super().paint_model(painter, scene)

    def paint_state(self, painter: QPainter, scene: Scene) -> None:
        if not scene.layers.look:
            super().paint_state(painter, scene)

    def paint_glow(self, painter: QPainter, scene: Scene, parts: Selection, colour: QColor) -> None:
        for points, size in _outlines(scene, parts):
            draw_dots(painter, points, colour, 2 * size + 0.14 * scene.camera.scale, round_=True)

    def paint_pointer(self, painter: QPainter, scene: Scene, parts: Selection) -> None:
        painter.setPen(pen(scene.theme.accent, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for points, size in _outlines(scene, parts):
            for x, y in points.tolist():
                painter.drawEllipse(QPointF(x, y), size + 4, size + 4)

    def paint_controls(self, painter: QPainter, scene: Scene) -> None:
        pass

    def legend(self, scene: Scene) -> list[LegendEntry]:
        return [] if scene.layers.look else super().legend(scene)

    def part_at(self, scene: Scene, point: Floats, ignored: Selection | None = None) -> Selection:
        geometry = scene.geometry
        joint = np.flatnonzero(geometry.structure.arities > 1)
        distances = np.hypot(*(geometry.variables - point).T)
        if distances.min() <= 1.1 * RADIUS:
            part = Selection.of(distances.argmin())
        else:
            distances = np.hypot(*(geometry.factors[joint] - point).T)
            near = joint[np.argsort(distances)[: int(distances.min(initial=1) < 2.2 * HALF_SIDE)]]
            part = Selection.of(factors=near)
        return NO_SELECTION if ignored and ignored.covers(part) else part

    def click_command(self, scene: Scene, pixel: QPointF) -> Command | None:
        return None

    def drag_from(self, scene: Scene, node: Selection, pixel: QPointF) -> Drag:
        return Drag.LINK

    def add_command(
        self, scene: Scene, point: Floats, joined_to: int | None = None
    ) -> Command | None:
        return None


def _links(geometry: Geometry) -> list[int]:
    """The edges of the factors that join several variables."""
    structure = geometry.structure
    return list(np.flatnonzero(structure.arities[structure.edge_factor] > 1))


def _outlines(scene: Scene, parts: Selection) -> Iterator[tuple[Floats, float]]:
    geometry, camera = scene.geometry, scene.camera
    factors = parts.factors[geometry.structure.arities[parts.factors] > 1]
    yield camera.to_screen(geometry.variables[parts.variables]), RADIUS * camera.scale
    yield camera.to_screen(geometry.factors[factors]), 1.4 * HALF_SIDE * camera.scale


class Drawn:
    """The places of a scene's nodes on the screen, and the plain ways to draw them."""

    def __init__(self, painter: QPainter, scene: Scene) -> None:
        self.painter, self.scene, self.theme = painter, scene, scene.theme
        self.structure, self.unit = scene.geometry.structure, scene.camera.scale
        self.radius = RADIUS * self.unit
        self.type_size = min(0.25 * self.unit, scene.theme.px(20))
        self.joint_factors: list[int] = np.flatnonzero(self.structure.arities > 1).tolist()

    def variable(self, index: int) -> QPointF:
        return QPointF(*self.scene.camera.to_screen(self.scene.geometry.variables[index]))

    def factor(self, index: int) -> QPointF:
        return QPointF(*self.scene.camera.to_screen(self.scene.geometry.factors[index]))

    def links(self, factor: int) -> Iterator[tuple[int, QPointF, QPointF]]:
        """Each of its variables, with the two ends of the edge."""
        geometry, edges = self.scene.geometry, self.structure.edges_of_factor(factor)
        ends = (geometry.edge_variables[edges], geometry.edge_factors[edges])
        variables = self.structure.edge_variable[edges].tolist()
        for variable, start, stop in zip(
            variables, *map(self.scene.camera.to_screen, ends), strict=True
        ):
            yield variable, QPointF(*start), QPointF(*stop)

    def square(self, factor: int, colour: str | QColor) -> None:
        half = QPointF(1, 1) * HALF_SIDE * self.unit
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(colour))
        centre = self.factor(factor)
        self.painter.drawRoundedRect(QRectF(centre - half, centre + half), 2, 2)

    def disc(self, centre: QPointF, radius: float, fill: str | QColor, rim: str | QColor) -> None:
        self.painter.setPen(pen(rim, max(self.unit / 55, 1)))
        self.painter.setBrush(QColor(fill))
        self.painter.drawEllipse(centre, radius, radius)

    def name(self, variable: int, colour: str | QColor) -> None:
        """Inside the variable if it fits, and else below it."""
        name, centre = naming.variable(self.scene.graph, variable), self.variable(variable)
        if self.radius < 9:
            return
        if len(name) <= 3:
            size = min(0.9, 1.4 / width_of(Term(name), 100) * 100) * self.radius
            draw_text(self.painter, centre, name, sized(size), colour)
        else:
            size = min(self.type_size, 1.3 * self.unit / width_of(Term(name), 100) * 100)
            below, halo = QPointF(0, self.radius + 0.6 * size), faded(self.theme.canvas, 0.9)
            draw_text(self.painter, centre + below, name, sized(size), colour, halo)
