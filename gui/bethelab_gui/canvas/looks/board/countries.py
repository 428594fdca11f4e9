"""The board of a map: a country that is still open has a dot for each colour that it may take."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from bethelab.arrays import Floats
from bethelab.families.applications import Map
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.theme import mixed
from bethelab_gui.canvas import shades
from bethelab_gui.canvas.batches import draw_dots, pen
from bethelab_gui.canvas.looks.board.board import Board, observations, shown_beliefs
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document.applications import change_application
from bethelab_gui.document.document import Command

_RING, _DOT = 0.17, 0.24  # radii, where a country is about 1 wide
_SMALLEST_SCALE_OF_DOTS = 24
_TINT = 0.5


class MapBoard(Board):
    """A dot's area is the belief in its colour, and the likeliest colour tints the country."""

    def __init__(self, countries: Map) -> None:
        self._map, self._outlines = countries, countries.island.outlines
        self.places = countries.island.centres
        coast = np.concatenate(self._outlines)
        self.box = coast.min(axis=0) - 0.1, coast.max(axis=0) + 0.1
        self._polygons = [
            QPolygonF([QPointF(x, y) for x, y in each.tolist()]) for each in self._outlines
        ]

    def paint(self, painter: QPainter, scene: Scene) -> None:
        theme, camera, observed = scene.theme, scene.camera, observations(scene)
        beliefs, seen = shown_beliefs(scene), camera.sees(self.places, self.places, 1.5)
        fills = [QColor(theme.raised)] * len(observed)
        if beliefs is not None:
            tops, leads = shades.likeliest_states(beliefs, scene.graph.structure.state_start)
            fills = [
                mixed(theme.raised, theme.state(top).name(), _TINT * max(lead, 0))
                for top, lead in zip(tops.tolist(), leads.tolist(), strict=True)
            ]
        painter.save()
        painter.translate(*camera.to_screen(np.zeros(2)))
        painter.scale(camera.scale, camera.scale)
        painter.setPen(pen(theme.factor, 0.022 if camera.scale > 45 else 1 / camera.scale))
        for each in np.flatnonzero(seen).tolist():
            painter.setBrush(theme.state(observed[each]) if observed[each] >= 0 else fills[each])
            painter.drawPolygon(self._polygons[each])
        if beliefs is not None and camera.scale >= _SMALLEST_SCALE_OF_DOTS:
            is_open = seen & (observed < 0)
            shares = beliefs.reshape(len(observed), -1)[is_open]
            self._paint_dots(painter, scene, self.places[is_open], shares)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(pen(theme.bad, 0.08))
        for each in self._map.clashes(observed).tolist():
            painter.drawPolygon(self._polygons[each])
        painter.restore()
        pins = camera.to_screen(self.places[self._map.observed >= 0])
        draw_dots(painter, pins, theme.text, 0.16 * camera.scale, round_=True, rim=theme.canvas)

    def _paint_dots(self, painter: QPainter, scene: Scene, places: Floats, shares: Floats) -> None:
        colours = self._map.colours
        angles = 2 * np.pi * (np.arange(colours) + 0.5) / colours
        ring = _RING * np.column_stack([-np.sin(angles), -np.cos(angles)])
        painter.setPen(Qt.PenStyle.NoPen)
        for colour, share in enumerate(shares.T):
            painter.setBrush(scene.theme.state(colour))
            centres = places + ring[colour] * (1 - share[:, None] ** 2)
            for (x, y), radius in zip(centres.tolist(), _DOT * np.sqrt(share), strict=True):
                if radius * scene.camera.scale > 0.5:
                    painter.drawEllipse(QPointF(x, y), radius, radius)

    def legend(self, scene: Scene) -> list[LegendEntry]:
        has_dots = scene.layers.beliefs and scene.camera.scale >= _SMALLEST_SCALE_OF_DOTS
        has_dots = has_dots and bool((observations(scene) < 0).any())
        words = [LegendEntry("a colour's area is the belief in it")] if has_dots else []
        return [LegendEntry("given", Symbol.DOT), *words]

    def variable_at(self, point: Floats) -> int | None:
        nearest = np.argsort(np.hypot(*(self.places - point).T))[:8].tolist()
        spot, rule = QPointF(*point), Qt.FillRule.OddEvenFill
        return next((n for n in nearest if self._polygons[n].containsPoint(spot, rule)), None)

    def outline(self, variable: int) -> Floats:
        return self._outlines[variable]

    def click_command(self, scene: Scene, variable: int) -> Command | None:
        return change_application(given=self._map.toggled(variable))
