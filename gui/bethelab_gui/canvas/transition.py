"""The short movement from one look or layout to the next."""

import time

import numpy as np
from PySide6.QtGui import QImage, QPainter

from bethelab.arrays import Floats
from bethelab_gui.canvas.batches import draw_lines, draw_shaded_dots, pen
from bethelab_gui.canvas.scene import Scene

_FADE_SECONDS, _MOVE_SECONDS = 0.25, 0.5
_MOST_DOTS, _MOST_LINES = 2_500, 400


class Transition:
    """A change of picture: the old fades into the new, and variables that move travel as dots.

    The edges of a small graph travel with them.
    """

    def __init__(self, picture: QImage, old: Scene) -> None:
        self._picture = picture.copy()
        self._which = np.arange(
            0, old.graph.variable_count, old.graph.variable_count // _MOST_DOTS + 1
        )
        self._starts = old.camera.to_screen(old.geometry.variables[self._which])
        self._edges = _edge_ends(old)
        self._started: float | None = None
        self.finished = False

    def paint(self, painter: QPainter, scene: Scene) -> None:
        """Over the new picture, which shows `scene`."""
        self._started = self._started or time.monotonic()
        way = scene.camera.to_screen(scene.geometry.variables[self._which]) - self._starts
        moves = np.abs(way).max(initial=0) > 4
        share = (time.monotonic() - self._started) / (_MOVE_SECONDS if moves else _FADE_SECONDS)
        self.finished = share >= 1
        if self.finished:
            return
        eased = share * share * (3 - 2 * share)
        painter.save()
        if moves:
            painter.setOpacity(min(2.5 * (1 - share), 1))
            painter.fillRect(painter.window(), scene.theme.canvas)
        painter.setOpacity(max(1 - 2.5 * share, 0) if moves else 1 - eased)
        painter.drawImage(0, 0, self._picture)
        if moves:
            size = float(np.clip(160 / np.sqrt(len(self._which)), 4, 30))
            painter.setOpacity(min(6 * share, 6 * (1 - share), 1))
            if self._edges is not None and (ends := _edge_ends(scene)) is not None:
                starts, stops = self._edges + eased * (ends - self._edges)
                draw_lines(painter, starts, stops, pen(scene.theme.edge, size / 10))
            dots = scene.variable_shades.of(self._which)
            draw_shaded_dots(painter, self._starts + eased * way, dots, size)
        painter.restore()


def _edge_ends(scene: Scene) -> Floats | None:
    geometry = scene.geometry
    if not scene.look.draws_graph or geometry.structure.edge_count > _MOST_LINES:
        return None
    return scene.camera.to_screen(np.array([geometry.edge_variables, geometry.edge_factors]))
