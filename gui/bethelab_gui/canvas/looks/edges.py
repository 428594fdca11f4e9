"""The look `edges`: a pairwise model as rings joined by plain bonds."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from bethelab import FactorGraph
from bethelab.analysis.couplings import couplings
from bethelab.arrays import Floats, Ints
from bethelab.run.frames import Frame
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas import batches, bonds, frustration, nodes, shades, squares
from bethelab_gui.canvas.flight import Flock
from bethelab_gui.canvas.geometry import LANE, Detail, Geometry
from bethelab_gui.canvas.looks.factors import MOST_AS_DOTS, FactorsLook, text_boxes
from bethelab_gui.canvas.looks.look import Look
from bethelab_gui.canvas.names import names_of
from bethelab_gui.canvas.scene import Scene

_FEWEST_VARIABLES = 9
_MOST_CURVED = 150
_SMALLEST_SCALE_OF_LINES = 9
_BONDS_AT_A_TIME = 30_000


class BondGeometry(Geometry):
    """A bond has no square. It curves through its factor's place, if that is off the line."""

    def __init__(self, graph: FactorGraph, look: Look) -> None:
        structure = graph.structure
        pairs = np.flatnonzero(structure.arities == 2)
        ends = np.add.outer((0, 1), structure.edge_start[pairs])
        if len(pairs) > _MOST_CURVED:  # So many curves would only add to the tangle.
            graph = graph.copy()
            graph.move_factors(pairs, graph.positions[structure.edge_variable[ends]].mean(axis=0))
        super().__init__(graph, look)
        self.has_square = structure.arities != 2
        self._bends = None
        if len(pairs) <= _MOST_CURVED:
            halves = self.edge_factors[ends] - self.edge_variables[ends]
            self._bends = np.zeros((structure.edge_count, 2))
            self._bends[ends] = halves.sum(axis=0) / 4

    def controls(self, messages: Ints) -> Floats:
        straight = super().controls(messages)
        if self._bends is None:
            return straight
        return np.asarray(straight + self._bends[messages % max(len(self._bends), 1)])


class EdgesLook(FactorsLook):
    """A pairwise model. A bond stands for its factor, and a field is an arrowhead."""

    name, title, needs = "edges", "Bonds", "a model whose factors join at most two variables"

    def can_show(self, graph: FactorGraph) -> bool:
        return bool(graph.structure.arities.max(initial=0) <= 2)

    def suits(self, graph: FactorGraph) -> bool:
        return _FEWEST_VARIABLES <= graph.variable_count <= MOST_AS_DOTS

    def geometry(self, graph: FactorGraph) -> Geometry:
        return BondGeometry(graph, self)

    def paint_background(self, painter: QPainter, scene: Scene) -> None:
        pass

    def paint_model(self, painter: QPainter, scene: Scene) -> Iterator[None]:
        if _is_bond_map(scene):
            yield from _draw_bond_map(painter, scene)
            yield from frustration.draw_frustration(painter, scene, as_dots=True)
            return
        yield from frustration.draw_frustration(painter, scene)
        structure, visible = scene.geometry.structure, scene.visible
        shows_fields = visible.detail >= Detail.NODES and scene.layers.factors
        yield from bonds.draw_edges(
            painter, scene, visible.edges if shows_fields else bond_edges(scene)
        )
        if shows_fields:
            arities = structure.arities[visible.factors]
            squares.draw_fields(painter, scene, visible.factors[arities == 1], boxed=False)
            squares.draw_squares(painter, scene, visible.factors[arities == 0])
        names_of(scene).draw_captions(painter, scene)

    def paint_state(self, painter: QPainter, scene: Scene) -> None:
        if scene.visible.detail > Detail.HEAT_MAP:
            super().paint_state(painter, scene)
        elif not _is_bond_map(scene):
            nodes.draw_variable_dots(painter, scene, max(round(0.45 * scene.camera.scale), 2))

    def legend(self, scene: Scene) -> list[LegendEntry]:
        if _is_bond_map(scene):
            return [
                *frustration.frustration_entries(scene, as_dots=True),
                LegendEntry("Bonds"),
                LegendEntry("attractive", Symbol.SQUARE, "edge"),
                LegendEntry("repulsive", Symbol.SQUARE, "repulsive"),
            ]
        if scene.visible.detail is Detail.HEAT_MAP:
            beliefs = Look.legend(self, scene)
            return [*frustration.frustration_entries(scene), *beliefs, *bonds.bond_entries(scene)]
        return super().legend(scene)

    def flock(self, scene: Scene, frame: Frame) -> Flock:
        """What a variable sends to its field leads nowhere, unless it is the one step shown."""
        outward = len(frame.sent) > 1 and (frame.sent < scene.geometry.structure.edge_count).all()
        edges = bond_edges(scene) if outward or scene.visible.detail < Detail.NODES else None
        return Flock(scene, frame, text_boxes(scene), edges)

    def part_at(self, scene: Scene, point: Floats, ignored: Selection | None = None) -> Selection:
        """On a bond is its factor, and beside it the message that rests there."""
        part, geometry = super().part_at(scene, point, ignored), scene.geometry
        if part.message is None:
            return part
        edges = part.messages % geometry.structure.edge_count
        factor = geometry.structure.edge_factor[edges]
        on_the_line = abs(geometry.offsets(edges, point)[0]) < 0.55 * LANE
        return (
            Selection.of(factors=factor)
            if on_the_line and not geometry.has_square[factor]
            else part
        )


def bond_edges(scene: Scene) -> Ints:
    """The edges in view, but for those of fields."""
    structure, edges = scene.geometry.structure, scene.visible.edges
    return np.asarray(edges[structure.arities[structure.edge_factor[edges]] == 2])


def _is_bond_map(scene: Scene) -> bool:
    return scene.visible.detail is Detail.HEAT_MAP and scene.camera.scale < _SMALLEST_SCALE_OF_LINES


def _draw_bond_map(painter: QPainter, scene: Scene) -> Iterator[None]:
    """Too far for lines: a pixel for each bond. Turned by 45°, a lattice's bonds tile it."""
    flat, geometry, camera = scene.graph.freeze(), scene.geometry, scene.camera
    cells, pairs = geometry.cells, np.flatnonzero(geometry.structure.arities == 2)
    side = cells.rows + cells.columns + 1
    pixels = np.zeros((side, side), np.uint32)
    for first in range(0, len(pairs), _BONDS_AT_A_TIME):
        batch = pairs[first : first + _BONDS_AT_A_TIME]
        strengths, signs = couplings(flat, batch)
        x, y = (geometry.factors[batch] - cells.corner).T / cells.size
        row, column = (
            each.astype(int).clip(0, side - 1) for each in (y - x + cells.columns, x + y)
        )
        pixels[row, column] = shades.of_bonds(strengths, signs, scene.theme).pixels()
        yield
    painter.save()
    painter.translate(*camera.to_screen(cells.corner))
    painter.rotate(45)
    size = cells.size * camera.scale / np.sqrt(2)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, bool(size < 2))
    batches.draw_pixels(painter, QRectF(0, -cells.columns * size, side * size, side * size), pixels)
    painter.restore()
