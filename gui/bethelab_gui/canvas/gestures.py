"""Gestures: the drags on the canvas. Each ends in at most one command."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from bethelab.arrays import Floats
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.geometry import FACTOR_HALF_SIDE, VARIABLE_RADIUS
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document import arranging
from bethelab_gui.document.document import Command
from bethelab_gui.workspace import Workspace


class Gesture:
    """A drag in progress. It keeps model units, so that zooming in mid-drag does no harm."""

    def __init__(self, workspace: Workspace, scene: Scene, start: Floats) -> None:
        self.workspace, self.scene = workspace, scene
        self.start = self.here = start

    def move(self, scene: Scene, here: Floats) -> None:
        self.here = here

    def finish(self) -> None:
        pass

    def cancel(self) -> None:
        self.workspace.abandon()

    def paint(self, painter: QPainter, scene: Scene) -> None:
        pass


class Link(Gesture):
    """A drag that joins one node to another, or into the open grows a new variable."""

    def __init__(
        self, workspace: Workspace, scene: Scene, start: Floats, source: Selection, grid: float
    ) -> None:
        super().__init__(workspace, scene, start)
        self.source, self.target, self.grid = source, NO_SELECTION, grid

    def move(self, scene: Scene, here: Floats) -> None:
        self.here = here
        # Looked up in the picture as it was at the start, before anything moved.
        self.target = self.scene.look.part_at(self.scene, here, ignored=self.source)
        if self.joining() is None:
            self.target = NO_SELECTION

    def joining(self) -> Command | None:
        if len(self.source) != 1 or not self.target:
            return None
        return self.scene.look.join_command(self.scene.graph, self.source, self.target)

    def finish(self) -> None:
        home = self.scene.geometry.points(self.source)[0]
        if command := self.joining():
            self.workspace.edit(command)
        elif (
            self.source.variable is not None
            and np.hypot(*(self.here - home)) > 2.5 * VARIABLE_RADIUS
        ):
            spot = arranging.snapped(self.here, self.grid)
            if command := self.scene.look.add_command(self.scene, spot, self.source.variable):
                self.workspace.edit(command)

    def paint(self, painter: QPainter, scene: Scene) -> None:
        end = self.scene.geometry.points(self.target)[0] if self.target else self.here
        home = self.scene.geometry.points(self.source)[0]
        first, last = (QPointF(*scene.camera.to_screen(point)) for point in (home, end))
        painter.setPen(pen(scene.theme.accent, 2.5, Qt.PenStyle.DashLine))
        painter.drawLine(first, last)
        painter.setBrush(faded(scene.theme.accent, 0.12))
        if not self.target:
            radius = VARIABLE_RADIUS * scene.camera.node_scale
            painter.drawEllipse(last, radius, radius)
        if len((self.source | self.target).factors) == 0:
            half = QPointF(1, 1) * FACTOR_HALF_SIDE * scene.camera.node_scale
            middle = (first + last) / 2
            painter.fillRect(QRectF(middle - half, middle + half), scene.theme.accent)
        scene.look.paint_pointer(painter, replace(scene, frame=None), self.target)


class Move(Link):
    """A drag that carries the selection. One node, dropped on another, goes home and joins it."""

    def move(self, scene: Scene, here: Floats) -> None:
        super().move(scene, here)
        if self.target:
            self.workspace.abandon()
            return
        geometry = self.scene.geometry
        anchor = min(geometry.points(self.source)[:500], key=lambda p: np.hypot(*(p - self.start)))
        goal = arranging.snapped(geometry.position_at(anchor + here - self.start), self.grid)
        shift = goal - geometry.position_at(anchor)
        self.workspace.drag(arranging.shift_nodes(self.scene.graph, self.source, shift))

    def finish(self) -> None:
        if command := self.joining():
            self.workspace.edit(command)
        else:
            self.workspace.commit()

    def paint(self, painter: QPainter, scene: Scene) -> None:
        if self.target:
            super().paint(painter, scene)


class RubberBand(Gesture):
    """A drag that selects the nodes within a rectangle."""

    def __init__(self, workspace: Workspace, scene: Scene, start: Floats, kept: Selection) -> None:
        super().__init__(workspace, scene, start)
        self._kept = kept

    def move(self, scene: Scene, here: Floats) -> None:
        self.here = here
        self.workspace.light(self._caught())

    def finish(self) -> None:
        self.cancel()
        self.workspace.document.select(self._kept | self._caught())

    def cancel(self) -> None:
        self.workspace.light(NO_SELECTION)

    def paint(self, painter: QPainter, scene: Scene) -> None:
        painter.setPen(pen(scene.theme.accent, 1.2))
        painter.setBrush(faded(scene.theme.accent, 0.1))
        painter.drawPolygon(_polygon(scene.camera.to_screen(self._outline())))

    def _outline(self) -> Floats:
        (left, top), (right, bottom) = self.start, self.here
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])

    def _caught(self) -> Selection:
        outline = self._outline()
        return self.scene.geometry.within(outline.min(axis=0), outline.max(axis=0))


class Lasso(RubberBand):
    """A rubber band of any shape."""

    _MOST_NODES = 3_000

    def __init__(self, workspace: Workspace, scene: Scene, start: Floats, kept: Selection) -> None:
        super().__init__(workspace, scene, start, kept)
        self._path = [start]

    def move(self, scene: Scene, here: Floats) -> None:
        self._path.append(here)
        if len(super()._caught()) <= self._MOST_NODES:
            super().move(scene, here)

    def _outline(self) -> Floats:
        return np.array(self._path)

    def _caught(self) -> Selection:
        boxed, geometry, polygon = super()._caught(), self.scene.geometry, _polygon(self._outline())

        def inside(points: Floats) -> list[bool]:
            rule = Qt.FillRule.WindingFill
            return [polygon.containsPoint(QPointF(*point), rule) for point in points.tolist()]

        return Selection.of(
            boxed.variables[inside(geometry.variables[boxed.variables])],
            boxed.factors[inside(geometry.factors[boxed.factors])],
        )


def _polygon(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(*point) for point in points.tolist()])
