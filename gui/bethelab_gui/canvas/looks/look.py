"""A look: one way to draw a model, and to point at and edit it in that drawing."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QMargins, QPointF
from PySide6.QtGui import QColor, QPainter

from bethelab import FactorGraph
from bethelab.arrays import Floats
from bethelab.model.graph import Position
from bethelab.run.frames import Frame
from bethelab_gui.base.layers import LegendEntry
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas import legend, marks
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.flight import Flock
from bethelab_gui.canvas.geometry import Detail, Geometry, Visible
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document import commands
from bethelab_gui.document.document import Command


class Drag(Enum):
    """What a drag that starts on a node does."""

    MOVE = auto()
    LINK = auto()
    SELECT = auto()


class Look(ABC):
    """A way to draw a model. It keeps no state: all that it needs is in a `Geometry` or `Scene`.

    The `paint_` methods serve the screen and vector exports alike, on any thread, and stand here
    in the order in which they are called. The defaults suit a drawing of nodes and lines.
    A `point` is in the geometry's units, and a `pixel` in the camera's.
    """

    name: str
    title: str
    needs = "any model"  # the models that it can show, in words
    has_positions = True  # whether it draws variables where the model places them
    draws_graph = True  # as round nodes joined by lines

    # Choosing

    def can_show(self, graph: FactorGraph) -> bool:
        """Asked after every edit, so it must be quick."""
        return True

    @abstractmethod
    def suits(self, graph: FactorGraph) -> bool:
        """Whether a model that it can show should open in it."""

    # Placing

    def geometry(self, graph: FactorGraph) -> Geometry:
        return Geometry(graph, self)

    def keeps_geometry(self, old: FactorGraph, new: FactorGraph) -> bool:
        """Whether an edit left all in its place. Graphs share the arrays that it left alone."""
        pairs = (old.positions, new.positions), (old.factor_positions, new.factor_positions)
        return old.structure is new.structure and all(
            len(first) == 0 or np.may_share_memory(first, second) for first, second in pairs
        )

    def fitted(self, geometry: Geometry, width: int, height: int) -> Camera:
        """The camera that shows it all. A small graph leaves space to draw."""
        fewest_units = 1.6 if theme().presenting else 2.7
        largest = max(min(width, height) / fewest_units, 150)
        largest = largest if geometry.structure.variable_count else 150
        return Camera(width, height).fitted(*geometry.box, canvas_margins(height), largest)

    @abstractmethod
    def detail(self, visible: Visible) -> Detail:
        """How much can be made out, and drawn in time."""

    # Painting

    def paint_background(self, painter: QPainter, scene: Scene) -> None:  # noqa: B027
        """What lies under the marks of analysis views."""

    def paint_glow(self, painter: QPainter, scene: Scene, parts: Selection, colour: QColor) -> None:
        """A halo under parts that are selected, lit or at fault."""
        marks.draw_glow(painter, scene, parts, colour)

    @abstractmethod
    def paint_model(self, painter: QPainter, scene: Scene) -> Iterator[None]:
        """What neither the run nor the selection changes. It yields every few milliseconds.

        The screen keeps this picture until the model, camera, theme or layers change.
        """

    @abstractmethod
    def paint_state(self, painter: QPainter, scene: Scene) -> None:
        """Beliefs, names and messages at rest: drawn anew for each frame and selection."""

    def legend(self, scene: Scene) -> list[LegendEntry]:
        return legend.belief_entries(scene)

    def flock(self, scene: Scene, frame: Frame) -> Flock:
        """The messages that lead to `frame`, ready to be drawn in flight."""
        return Flock(scene, frame)

    def paint_pointer(self, painter: QPainter, scene: Scene, parts: Selection) -> None:
        """An outline round what is pointed at. It is drawn at every repaint, on screen only."""
        marks.draw_pointer(painter, scene, parts, scene.theme.accent)

    def paint_controls(self, painter: QPainter, scene: Scene) -> None:  # noqa: B027
        """What can be clicked, such as the selected variable's states. On screen only."""

    # Pointing and editing

    def part_at(self, scene: Scene, point: Floats, ignored: Selection | None = None) -> Selection:
        """One variable, factor or message, or nothing. With `ignored`, a node to drop on."""
        return scene.visible.part_at(point, ignored)

    def click_command(self, scene: Scene, pixel: QPointF) -> Command | None:
        """The edit that a click here makes in place of selecting. Asked at each move too."""
        return None

    def double_click_command(self, scene: Scene, pixel: QPointF) -> Command | None:
        """The edit that a double click here makes in place of sending, renaming or adding."""
        return None

    def drag_from(self, scene: Scene, node: Selection, pixel: QPointF) -> Drag:
        return Drag.MOVE

    def join_command(
        self, graph: FactorGraph, source: Selection, target: Selection
    ) -> Command | None:
        """What dropping one node on another does, if anything."""
        both = source | target
        if len(both.variables) == 2:
            return self.factor_command([*source.variables.tolist(), *target.variables.tolist()])
        if len(both.factors) == 2:
            return None
        factor, variable = int(both.factors[0]), int(both.variables[0])
        if variable in graph.factor(factor).scope:
            return None
        return commands.attach_variables(factor, [variable])

    def add_command(
        self, scene: Scene, point: Floats, joined_to: int | None = None
    ) -> Command | None:
        """A new variable, by a double click or by a drag from `joined_to`, if one can go here."""
        x, y = scene.geometry.position_at(point).tolist()
        return self.variable_command((x, y), joined_to)

    def variable_command(self, position: Position, joined_to: int | None = None) -> Command:
        return commands.add_variable(position, joined_to)

    def factor_command(self, scope: list[int], position: Position | None = None) -> Command:
        return commands.add_factor(scope, position)

    def delete_command(self, parts: Selection) -> Command:
        return commands.delete_parts(parts)


def canvas_margins(height: int) -> QMargins:
    """Room for the hint above a fitted graph and the legend below it."""
    if theme().presenting:
        return QMargins(8, 4, 8, theme().px(14) + 20)
    return QMargins(16, min(50, height // 10), 16, 30 + height // 80)
