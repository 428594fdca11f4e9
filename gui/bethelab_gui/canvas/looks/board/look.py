"""The look `board`, which leaves the drawing to the board of the model's application."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter

from bethelab import FactorGraph
from bethelab.arrays import Floats
from bethelab.families.applications import Application, Map, Sudoku, Track, application_of
from bethelab_gui.base.layers import LegendEntry
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.geometry import Detail, Geometry, Visible
from bethelab_gui.canvas.looks.board.board import Board, polygon
from bethelab_gui.canvas.looks.board.countries import MapBoard
from bethelab_gui.canvas.looks.board.sudoku import SudokuBoard
from bethelab_gui.canvas.looks.board.track import TrackBoard
from bethelab_gui.canvas.looks.look import Drag, Look
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document.document import Command

_MOST_OUTLINED = 800


class BoardLook(Look):
    """An application as its users know it. Factors and messages are left to the other looks."""

    name, title, needs = "board", "Board", "a Sudoku, a map or a track"
    has_positions = draws_graph = False

    def can_show(self, graph: FactorGraph) -> bool:
        return isinstance(application_of(graph), Sudoku | Map | Track)

    def suits(self, graph: FactorGraph) -> bool:
        return True

    def geometry(self, graph: FactorGraph) -> Geometry:
        board, structure = _board(graph), graph.structure
        factors = np.zeros((structure.factor_count, 2))
        np.add.at(factors, structure.edge_factor, board.places[structure.edge_variable])
        factors /= np.maximum(structure.arities, 1)[:, None]
        geometry = Geometry(graph, self, board.places, factors)
        geometry.box = board.box
        return geometry

    def detail(self, visible: Visible) -> Detail:
        return Detail.HEAT_MAP

    def paint_background(self, painter: QPainter, scene: Scene) -> None:
        _board(scene.graph).paint(painter, scene)

    def paint_glow(self, painter: QPainter, scene: Scene, parts: Selection, colour: QColor) -> None:
        """A factor is shown by its variables."""
        board = _board(scene.graph)
        members = [scene.graph.factor(each).scope for each in parts.factors[:20].tolist()]
        painter.setPen(pen(colour, scene.theme.px(3)))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for variable in set(parts.variables[:_MOST_OUTLINED].tolist()).union(*members):
            painter.drawPolygon(polygon(scene, board.outline(variable)))

    def paint_model(self, painter: QPainter, scene: Scene) -> Iterator[None]:
        yield from ()

    def paint_state(self, painter: QPainter, scene: Scene) -> None:
        pass

    def legend(self, scene: Scene) -> list[LegendEntry]:
        return _board(scene.graph).legend(scene)

    def paint_pointer(self, painter: QPainter, scene: Scene, parts: Selection) -> None:
        self.paint_glow(painter, scene, parts, QColor(scene.theme.accent))

    def part_at(self, scene: Scene, point: Floats, ignored: Selection | None = None) -> Selection:
        variable = _board(scene.graph).variable_at(point)
        return NO_SELECTION if variable is None else Selection.of([variable])

    def click_command(self, scene: Scene, pixel: QPointF) -> Command | None:
        board = _board(scene.graph)
        variable = board.variable_at(scene.camera.to_model(pixel))
        return None if variable is None else board.click_command(scene, variable)

    def drag_from(self, scene: Scene, node: Selection, pixel: QPointF) -> Drag:
        return Drag.SELECT

    def add_command(
        self, scene: Scene, point: Floats, joined_to: int | None = None
    ) -> Command | None:
        return None


def _board(graph: FactorGraph) -> Board:
    return _board_of(application_of(graph))


@lru_cache(maxsize=4)
def _board_of(application: Application | None) -> Board:
    if isinstance(application, Sudoku):
        return SudokuBoard(application)
    if isinstance(application, Map):
        return MapBoard(application)
    assert isinstance(application, Track)
    return TrackBoard(application)
