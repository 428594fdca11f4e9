"""The look `factors`: the factor graph, with a ring for each variable and a square for a factor."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from bethelab import FactorGraph
from bethelab.caching import once_for_each
from bethelab.run.frames import Frame
from bethelab_gui.base.layers import LegendEntry
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas import batches, bonds, frustration, marks, messages, nodes, pairs, squares
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.flight import Flock
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS, Detail, Geometry, Visible
from bethelab_gui.canvas.lettering import FreeSpace, PlacedText
from bethelab_gui.canvas.looks.look import Drag, Look, canvas_margins
from bethelab_gui.canvas.names import names_of, shows_names
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.canvas.spins import draw_spins
from bethelab_gui.document import commands
from bethelab_gui.document.document import Command

MOST_AS_DOTS = 4_000
"""Variables. Seen whole, a larger graph is a heat map."""

_DOTS_AT_A_TIME, _SQUARES_AT_A_TIME = 4_000, 200
_MOST_NAMED = 12


class FactorsLook(Look):
    """The factor graph itself. It can show any model."""

    name, title = "factors", "Factor graph"

    def suits(self, graph: FactorGraph) -> bool:
        return True

    def fitted(self, geometry: Geometry, width: int, height: int) -> Camera:
        camera = super().fitted(geometry, width, height)
        if not shows_names(camera, geometry.structure.variable_count):
            return camera
        # Seen from afar, the lowest caption needs more than the box's own margin.
        margins = canvas_margins(height)
        margins.setBottom(margins.bottom() + max(round(theme().px(22) - 0.2 * camera.scale), 0))
        return camera.fitted(*geometry.box, margins, camera.scale)

    def detail(self, visible: Visible) -> Detail:
        scale, is_large = visible.camera.scale, len(visible.geometry.variables) > MOST_AS_DOTS
        if is_large and (scale < 11 or len(visible.variables) > 20_000):
            return Detail.HEAT_MAP
        most = 450 if scale > 42 else 120
        if scale < 22 or len(visible.variables) > most or len(visible.factors) > 1_400:
            return Detail.DOTS
        return Detail.NODES if scale < 60 or len(visible.edges) > 420 else Detail.MESSAGES

    def paint_background(self, painter: QPainter, scene: Scene) -> None:
        if scene.visible.detail is Detail.HEAT_MAP:
            batches.draw_heat_map(painter, scene, scene.variable_shades)

    def paint_model(self, painter: QPainter, scene: Scene) -> Iterator[None]:
        visible = scene.visible
        is_far = visible.detail is Detail.HEAT_MAP
        yield from frustration.draw_frustration(painter, scene, as_dots=is_far)
        if is_far:
            return
        yield from bonds.draw_edges(painter, scene, visible.edges, boldness=0.75)
        count = _DOTS_AT_A_TIME if scene.camera.scale < 40 else _SQUARES_AT_A_TIME
        for first in range(0, len(visible.factors), count):
            squares.draw_squares(painter, scene, visible.factors[first : first + count])
            yield
        names_of(scene).draw_captions(painter, scene)

    def paint_state(self, painter: QPainter, scene: Scene) -> None:
        if scene.visible.detail is Detail.DOTS:
            nodes.draw_variable_dots(painter, scene, nodes.dot_size(scene.camera))
        elif scene.visible.detail >= Detail.NODES and scene.configuration:
            draw_spins(painter, scene, scene.configuration)
        elif scene.visible.detail >= Detail.NODES:
            nodes.draw_variables(painter, scene)
            names_of(scene).draw_symbols(painter, scene)
            self.paint_selected(painter, scene)

    def paint_selected(self, painter: QPainter, scene: Scene) -> None:
        """Messages at rest, and the names that the inspector is using."""
        messages.draw_arrows(painter, scene)
        for each in selection_texts(scene)[0]:
            each.draw(painter, scene)

    def legend(self, scene: Scene) -> list[LegendEntry]:
        is_far = scene.visible.detail is Detail.HEAT_MAP
        shows_fields = scene.visible.detail >= Detail.NODES and scene.camera.scale > 45
        return [
            *frustration.frustration_entries(scene, as_dots=is_far),
            *messages.message_entries(scene),
            *super().legend(scene),
            *(ribbons := pairs.pair_entries(scene)),
            *([] if is_far or ribbons else bonds.bond_entries(scene)),
            *(squares.field_entries(scene) if shows_fields else []),
        ]

    def flock(self, scene: Scene, frame: Frame) -> Flock:
        return Flock(scene, frame, text_boxes(scene))

    def paint_pointer(self, painter: QPainter, scene: Scene, parts: Selection) -> None:
        super().paint_pointer(painter, scene, parts)
        if len(parts) == 1 and scene.visible.detail >= Detail.NODES and parts != scene.selection:
            space = (selection_texts(scene)[1] or names_of(scene).space).copy()
            if scene.layers.messages:
                messages.draw_pointed(painter, scene, parts, space)
            known = _nodes_of(scene, scene.selection)
            unnamed = (_nodes_of(scene, parts) | known) ^ known
            for name in names_of(scene).place_missing(unnamed, space):
                name.draw(painter, scene)

    def paint_controls(self, painter: QPainter, scene: Scene) -> None:
        if (variable := scene.selection.variable) is not None:
            marks.draw_state_pills(painter, scene, variable, marks.state_pills(scene, variable))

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


@once_for_each
def selection_texts(scene: Scene) -> tuple[list[PlacedText], FreeSpace | None]:
    """The numbers of the messages at rest and the names of what is selected; and the space left."""
    if scene.visible.detail < Detail.NODES or not (scene.selection or scene.layers.every_message):
        return [], None
    names = names_of(scene)
    space = names.space.copy()
    numbers = messages.place_numbers(scene, space)
    return numbers + names.place_missing(_nodes_of(scene, scene.selection), space), space


def text_boxes(scene: Scene) -> list[QRectF]:
    """What no message may fly over."""
    return names_of(scene).boxes + [each.box for each in selection_texts(scene)[0]]


def _nodes_of(scene: Scene, part: Selection) -> Selection:
    """The nodes to name for one part: itself, or those in a message's formula."""
    structure = scene.geometry.structure
    if part.message is None:
        return part.nodes if len(part) == 1 else Selection.of()
    used = structure.inputs_of(part.message)[0] if part == scene.selection else part.messages[:0]
    edges = np.append(part.message, used[:_MOST_NAMED]) % structure.edge_count
    return Selection.of(structure.edge_variable[edges], structure.edge_factor[edges])
