"""The base class of the boards."""

from abc import ABC, abstractmethod

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPolygonF

from bethelab.arrays import Floats, Ints
from bethelab_gui.base.layers import LegendEntry
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document.document import Command


class Board(ABC):
    """The drawing of one application. `places` are its variables', and `box` is its extent."""

    places: Floats
    box: tuple[Floats, Floats]

    @abstractmethod
    def paint(self, painter: QPainter, scene: Scene) -> None:
        """With the scene's beliefs and observations."""

    @abstractmethod
    def legend(self, scene: Scene) -> list[LegendEntry]: ...

    @abstractmethod
    def variable_at(self, point: Floats) -> int | None: ...

    @abstractmethod
    def outline(self, variable: int) -> Floats:
        """The corners of the part of the board that shows this variable."""

    def click_command(self, scene: Scene, variable: int) -> Command | None:
        """The edit that a click on this variable makes, in place of selecting it."""
        return None


def shown_beliefs(scene: Scene) -> Floats | None:
    return scene.beliefs if scene.layers.beliefs else None


def observations(scene: Scene) -> Ints:
    return scene.graph.freeze().observed


def corners(low: tuple[float, float], high: tuple[float, float]) -> Floats:
    return np.array([low, (high[0], low[1]), high, (low[0], high[1])])


def polygon(scene: Scene, points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in scene.camera.to_screen(points).tolist()])


def rectangle(scene: Scene, low: tuple[float, float], high: tuple[float, float]) -> QRectF:
    return polygon(scene, np.array([low, high])).boundingRect()
