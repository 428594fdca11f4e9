"""The look `matrix`: the order in which it is painted, and what the mouse does in it."""

from collections.abc import Iterator
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter

from bethelab import FactorGraph
from bethelab.arrays import Floats, Ints
from bethelab.model import UNOBSERVED
from bethelab.model.constraints import ConstraintMatrix, Satisfaction
from bethelab.model.graph import Position
from bethelab.run.frames import Frame
from bethelab_gui.base import text
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas import legend, marks, messages
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.boxes import fill, rectangles
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.flight import Flock
from bethelab_gui.canvas.geometry import Detail, Geometry, Visible
from bethelab_gui.canvas.looks.look import Drag, Look
from bethelab_gui.canvas.looks.matrix import grid
from bethelab_gui.canvas.looks.matrix import tree as trees
from bethelab_gui.canvas.looks.matrix.frame import MatrixFrame, share_out
from bethelab_gui.canvas.looks.matrix.geometry import CELL, MatrixGeometry
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document import commands, constraints
from bethelab_gui.document.document import Command

_MOST_EDGES = 400_000
_MOST_AT_REST, _MOST_NAMED = 300, 40
_FEWEST_VARIABLES = 5  # A smaller model is plainer as a factor graph.


class MatrixLook(Look):
    """A column for each variable and a row for each factor, beside the tree round one variable."""

    name, title = "matrix", "Matrix and tree"
    needs = f"a model of at most {_MOST_EDGES:,} edges"
    draws_graph = False
    has_positions = False

    def can_show(self, graph: FactorGraph) -> bool:
        return max(graph.structure.edge_count, graph.variable_count) <= _MOST_EDGES

    def suits(self, graph: FactorGraph) -> bool:
        is_sized = graph.variable_count >= _FEWEST_VARIABLES and self.can_show(graph)
        return is_sized and ConstraintMatrix(graph.freeze()).is_code_or_formula

    def geometry(self, graph: FactorGraph) -> Geometry:
        return MatrixGeometry(graph, self)

    def keeps_geometry(self, old: FactorGraph, new: FactorGraph) -> bool:
        one, other = old.freeze(), new.freeze()
        return old.structure is new.structure and all(
            np.array_equal(getattr(one, field), getattr(other, field))
            for field in ("kinds", "edge_negated", "weights")
        )

    def fitted(self, geometry: Geometry, width: int, height: int) -> Camera:
        return share_out(cast(MatrixGeometry, geometry), width, height)[0]

    def detail(self, visible: Visible) -> Detail:
        cell = CELL * visible.camera.scale
        if cell < 2 * grid.RULED:
            return Detail.DOTS
        return Detail.MESSAGES if len(visible.edges) <= _MOST_AT_REST else Detail.NODES

    # Painting

    def paint_background(self, painter: QPainter, scene: Scene) -> None:
        frame = MatrixFrame(scene)
        grid.draw_ground(painter, scene, frame, _satisfaction(scene))
        if tree := trees.tree_of(scene, frame):
            grid.draw_bands(
                painter, frame, Selection.of(tree.root), faded(scene.theme.accent, 0.16)
            )
            if _marks_loop(scene, tree):
                grid.draw_loop(painter, scene, frame, tree.tree.loop_edges, is_under=True)

    def paint_glow(self, painter: QPainter, scene: Scene, parts: Selection, colour: QColor) -> None:
        frame = MatrixFrame(scene)
        grid.draw_bands(painter, frame, parts, faded(colour, 0.35 * colour.alphaF()))
        fill(painter, *grid.mark_boxes(frame, parts, 2.5 if len(parts) < 300 else 0.5), colour)
        if tree := trees.tree_of(scene, frame):
            trees.draw_tree_glow(painter, tree, parts, colour)

    def paint_model(self, painter: QPainter, scene: Scene) -> Iterator[None]:
        return grid.draw_cells(painter, scene, MatrixFrame(scene))

    def paint_state(self, painter: QPainter, scene: Scene) -> None:
        frame, status, selection = MatrixFrame(scene), _satisfaction(scene), scene.selection
        tree = trees.tree_of(scene, frame)
        marks_loop = tree is not None and _marks_loop(scene, tree)
        grid.draw_heads(painter, scene, frame, status)
        if tree and scene.layers.names:
            grid.draw_names(painter, scene, frame, tree.root)
            grid.draw_band_labels(painter, scene, frame)
            in_view = frame.geometry.matrix.rows[frame.in_view(1)]
            has_name = in_view[np.not_equal(scene.graph.factor_names[in_view], np.array(None))]
            named = in_view if scene.layers.every_name else _named_factors(scene, selection)
            if len(named := np.union1d(named, has_name)):
                grid.draw_row_names(painter, scene, frame, named)
            else:
                grid.draw_row_count(painter, scene, frame)
        painter.save()
        painter.setClipRect(frame.body.adjusted(-3, -3, 3, 3))
        if scene.visible.detail >= Detail.NODES:
            _draw_cell_messages(painter, scene, frame)
        painter.restore()
        if tree is None:
            return
        trees.draw_branches(painter, scene, frame, tree)
        if marks_loop:
            grid.draw_loop(painter, scene, frame, tree.tree.loop_edges, is_under=False)
            trees.draw_tree_loop(painter, scene, tree)
        trees.draw_nodes(painter, scene, frame, tree, status)
        trees.draw_caption(painter, scene, tree, marks_loop=marks_loop)
        if selection or scene.layers.every_message:
            messages.draw_at_rest(painter, tree.scene(scene), space := tree.free_space())
            trees.draw_factor_names(painter, scene, tree, _named_factors(scene, selection), space)

    def legend(self, scene: Scene) -> list[LegendEntry]:
        frame = MatrixFrame(scene)
        matrix = frame.geometry.matrix
        status = _satisfaction(scene)[matrix.rows]
        violated, undecided = (
            int(np.count_nonzero(status == each))
            for each in (Satisfaction.VIOLATED, Satisfaction.OPEN)
        )
        rows, entries = text.counted(len(status), grid.row_noun(matrix)), []
        if violated:
            words = f"best guess violates {violated:,} of {rows}"
            entries.append(LegendEntry(words, Symbol.SQUARE, "bad"))
        elif len(status) and not undecided:
            entries.append(LegendEntry(f"all {rows} satisfied", Symbol.DOT, "good"))
        entries += [*messages.message_entries(scene), *legend.belief_entries(scene, ticks=False)]
        if scene.exact is not None and scene.layers.beliefs and frame.pitch[0] >= grid.RULED:
            entries.append(LegendEntry("exact", Symbol.LINE))
        if (scene.graph.freeze().observed != UNOBSERVED).any():
            entries.append(LegendEntry("observed", Symbol.SQUARE, "factor"))
        return entries

    def flock(self, scene: Scene, frame: Frame) -> Flock:
        return _MatrixFlock(scene, frame)

    def paint_pointer(self, painter: QPainter, scene: Scene, parts: Selection) -> None:
        if not parts:
            return
        frame, accent = MatrixFrame(scene), scene.theme.accent
        grid.draw_bands(painter, frame, parts, faded(accent, 0.13))
        edges = frame.geometry.edges_of(parts)
        if parts.message is not None and frame.geometry.edge_row[edges[0]] >= 0:
            painter.save()
            painter.setClipRect(frame.body)
            if scene.visible.detail >= Detail.NODES and parts != scene.selection:
                grid.clear_cells(painter, scene, frame, edges)
                messages.draw_resting(painter, scene, parts.messages)
            painter.restore()
        painter.setPen(pen(accent, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRects(rectangles(*grid.mark_boxes(frame, parts, 1)))
        if tree := trees.tree_of(scene, frame):
            trees.draw_outlines(painter, tree, parts)
            messages.draw_resting(painter, tree.scene(scene), parts.messages[:200], accent)

    def paint_controls(self, painter: QPainter, scene: Scene) -> None:
        if tree := trees.tree_of(scene, MatrixFrame(scene)):
            marks.draw_state_pills(painter, scene, tree.root, tree.pills(scene))

    # Pointing and editing

    def part_at(self, scene: Scene, point: Floats, ignored: Selection | None = None) -> Selection:
        frame, pixel = MatrixFrame(scene), QPointF(*scene.camera.to_screen(point))
        if frame.pane.contains(pixel):
            part = grid.part_in_matrix(frame, pixel)
        elif tree := trees.tree_of(scene, frame):
            part = tree.part_at(pixel, nodes_only=bool(ignored))
        else:
            return NO_SELECTION
        return NO_SELECTION if ignored and ignored.covers(part.nodes) else part

    def click_command(self, scene: Scene, pixel: QPointF) -> Command | None:
        if tree := trees.tree_of(scene, MatrixFrame(scene)):
            for state, pill in enumerate(tree.pills(scene)):
                if pill.contains(pixel):
                    return commands.toggle_observation(tree.root, state)
        return None

    def double_click_command(self, scene: Scene, pixel: QPointF) -> Command | None:
        """It changes a cell, unless the cells show their messages: then it sends one."""
        frame = MatrixFrame(scene)
        if frame.pitch.min() < grid.RULED or not frame.body.contains(pixel):
            return None
        if scene.layers.every_message and grid.part_in_matrix(frame, pixel):
            return None
        column, row = frame.geometry.cell_at(scene.camera.to_model(pixel))
        if not (0 <= column < frame.geometry.shape[0] and 0 <= row < frame.geometry.shape[1]):
            return None
        return constraints.change_cell(int(frame.geometry.matrix.rows[row]), column)

    def drag_from(self, scene: Scene, node: Selection, pixel: QPointF) -> Drag:
        """Nothing can be moved. A drag from one head to another joins them."""
        frame = MatrixFrame(scene)
        is_head = frame.pane.contains(pixel) and frame.pitch.min() >= grid.RULED
        return Drag.LINK if is_head else Drag.SELECT

    def variable_command(self, position: Position, joined_to: int | None = None) -> Command:
        return constraints.add_column(position, joined_to)

    def factor_command(self, scope: list[int], position: Position | None = None) -> Command:
        return constraints.add_row(scope) if scope else super().factor_command(scope, position)

    def add_command(
        self, scene: Scene, point: Floats, joined_to: int | None = None
    ) -> Command | None:
        """Under a column it starts a row there, and past the last column it adds one."""
        frame = MatrixFrame(scene)
        (column, row), (columns, rows) = frame.geometry.cell_at(point), frame.geometry.shape
        if columns and not frame.pane.contains(QPointF(*scene.camera.to_screen(point))):
            return None
        if column >= columns or columns == 0:
            return super().add_command(scene, point, joined_to)
        if column >= 0 and row >= rows:
            return constraints.add_row([column if joined_to is None else joined_to])
        return None


class _MatrixFlock(Flock):
    """Messages fly into their cells, and along the branches of the tree."""

    def __init__(self, scene: Scene, frame: Frame) -> None:
        super().__init__(scene, frame)
        near = _tree_scene(scene)
        self._in_tree = Flock(near, frame) if near else None
        self._body = MatrixFrame(scene).body

    def draw(self, painter: QPainter, share: float) -> None:
        painter.save()
        painter.setClipRect(self._body)
        super().draw(painter, share)
        painter.restore()
        if self._in_tree:
            self._in_tree.draw(painter, share)


def _marks_loop(scene: Scene, tree: trees.TreeGeometry) -> bool:
    return len(tree.tree.loop) > 0 and scene.selection.message is None


def _tree_scene(scene: Scene) -> Scene | None:
    tree = trees.tree_of(scene, MatrixFrame(scene))
    return tree.scene(scene) if tree else None


def _satisfaction(scene: Scene) -> Ints:
    """Of each factor, by the likeliest state of each variable."""
    return cast(MatrixGeometry, scene.geometry).satisfaction(scene.beliefs)


def _draw_cell_messages(painter: QPainter, scene: Scene, frame: MatrixFrame) -> None:
    """The selected message and its inputs; or all in view, if those are asked for."""
    structure, message, in_matrix = (
        frame.geometry.structure,
        scene.selection.message,
        frame.geometry.edge_row >= 0,
    )
    if scene.layers.every_message and scene.visible.detail is Detail.MESSAGES:
        edges = scene.visible.edges[in_matrix[scene.visible.edges]]
        grid.clear_cells(painter, scene, frame, edges)
        messages.draw_resting(painter, scene, np.append(edges, edges + structure.edge_count))
    if message is not None:
        edges = np.append(structure.inputs_of(message)[0], message) % structure.edge_count
        grid.clear_cells(painter, scene, frame, edges[in_matrix[edges]])
        messages.draw_working(painter, scene, message)


def _named_factors(scene: Scene, parts: Selection) -> Ints:
    """Those that the inspector speaks of, when one part is selected."""
    structure = scene.geometry.structure
    if parts.variable is not None:
        return structure.edge_factor[structure.edges_of_variable(parts.variable)][:_MOST_NAMED]
    if parts.message is not None:
        used = structure.inputs_of(parts.message)[0][:_MOST_NAMED]
        return np.unique(
            structure.edge_factor[np.append(used, parts.message) % structure.edge_count]
        )
    return parts.factors[:_MOST_NAMED]
