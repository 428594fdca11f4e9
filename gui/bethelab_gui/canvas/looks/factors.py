"""The look `factors`: the factor graph, with a ring for each variable and a square for a factor."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from bethelab import FactorGraph
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas import batches, marks, messages, nodes
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS, Detail, Geometry, Visible
from bethelab_gui.canvas.looks.look import Drag, Look, canvas_margins
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document import commands
from bethelab_gui.document.document import Command

_PIXELS_OF_LINE_AT_A_TIME = 60_000
_DOTS_AT_A_TIME = 4_000


class FactorsLook(Look):
    """The factor graph itself. It can show any model."""

    name, title = "factors", "Factor graph"

    def suits(self, graph: FactorGraph) -> bool:
        return True

    def fitted(self, geometry: Geometry, width: int, height: int) -> Camera:
        camera = super().fitted(geometry, width, height)
        if not nodes.shows_names(camera, geometry.structure.variable_count):
            return camera
        # Seen from afar, the lowest caption needs more than the box's own margin.
        margins = canvas_margins(height)
        margins.setBottom(margins.bottom() + max(round(theme().px(22) - 0.2 * camera.scale), 0))
        return camera.fitted(*geometry.box, margins, camera.scale)

    def detail(self, visible: Visible) -> Detail:
        scale, variables = visible.camera.scale, len(visible.variables)
        if visible.geometry.structure.variable_count > 4_000 and (scale < 11 or variables > 20_000):
            return Detail.HEAT_MAP
        if scale < 22 or variables > (450 if scale > 42 else 120) or len(visible.factors) > 1_400:
            return Detail.DOTS
        return Detail.NODES if scale < 85 or len(visible.edges) > 420 else Detail.MESSAGES

    def paint_background(self, painter: QPainter, scene: Scene) -> None:
        if scene.visible.detail is Detail.HEAT_MAP:
            batches.draw_heat_map(painter, scene)

    def paint_model(self, painter: QPainter, scene: Scene) -> Iterator[None]:
        visible, geometry, camera = scene.visible, scene.geometry, scene.camera
        if visible.detail is Detail.HEAT_MAP:
            return
        sample = visible.edges[:: len(visible.edges) // 500 + 1]
        lengths = (geometry.edge_high[sample] - geometry.edge_low[sample]).max(
            axis=1
        ) * camera.scale
        typical = lengths.clip(0, camera.width).sum() / max(len(sample), 1) + 15
        count = int(_PIXELS_OF_LINE_AT_A_TIME / typical) + 1
        for first in range(0, len(visible.edges), count):
            batches.draw_edges(painter, scene, visible.edges[first : first + count])
            yield
        if visible.detail is Detail.DOTS:
            for first in range(0, len(visible.factors), _DOTS_AT_A_TIME):
                batches.draw_factor_dots(painter, scene, visible.factors[first:][:_DOTS_AT_A_TIME])
                yield

    def paint_state(self, painter: QPainter, scene: Scene) -> None:
        visible, selection = scene.visible, scene.selection
        if visible.detail is Detail.DOTS:
            batches.draw_variable_dots(painter, scene)
        if visible.detail is Detail.MESSAGES and scene.layers.messages:
            painter.setOpacity(0.9 if selection.message is None else 0.3)
            edge_count = scene.geometry.structure.edge_count
            both_ways = np.concatenate([visible.edges, visible.edges + edge_count])
            messages.draw_resting(painter, scene, both_ways)
            painter.setOpacity(1)
        if visible.detail >= Detail.NODES:
            nodes.draw_factors(painter, scene, selection.factor)
            nodes.draw_variables(painter, scene)
        if scene.layers.names and nodes.shows_names(scene.camera, len(visible.variables)):
            nodes.draw_names(painter, scene)
        if selection.message is not None and visible.detail >= Detail.NODES:
            marks.draw_working(painter, scene, selection.message)

    def paint_controls(self, painter: QPainter, scene: Scene) -> None:
        if scene.selection.variable is not None:
            marks.draw_state_pills(painter, scene, scene.selection.variable)

    def click_command(self, scene: Scene, pixel: QPointF) -> Command | None:
        if (variable := scene.selection.variable) is not None:
            for state, pill in enumerate(marks.state_pills(scene, variable)):
                if pill.contains(pixel):
                    return commands.toggle_observation(variable, state)
        return None

    def drag_from(self, scene: Scene, node: Selection, pixel: QPointF) -> Drag:
        """A variable's rim draws a link, and its middle moves it."""
        camera, detail = scene.camera, scene.visible.detail
        if detail is Detail.HEAT_MAP:
            return Drag.SELECT
        if node.variable is None or detail < Detail.NODES or camera.scale < 40:
            return Drag.MOVE
        offset = camera.to_model(pixel) - scene.geometry.variables[node.variable]
        return Drag.LINK if np.hypot(*offset) > 0.72 * VARIABLE_RADIUS * camera.swell else Drag.MOVE
