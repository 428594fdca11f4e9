"""Pair beliefs, as ribbons on the bonds."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QLinearGradient, QPainter, QPolygonF

from bethelab.arrays import Floats, Ints
from bethelab_gui.base.layers import LegendEntry
from bethelab_gui.base.theme import mixed
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS, Detail
from bethelab_gui.canvas.scene import Scene

_MOST_RIBBONS, _MOST_STATES, _MOST_EDGES = 150, 4, 20_000
_WIDTH = 1.45 * VARIABLE_RADIUS
_ALONG = np.linspace(0, 1, 15)[:, None]
_CROSSING = 0.5 - 0.5 * np.cos(np.pi * np.clip(2 * _ALONG - 0.5, 0, 1))
PAIR_ENTRY = LegendEntry("ribbon: pair belief")


def draw_pair_beliefs(painter: QPainter, scene: Scene) -> None:
    """The layer `pairs`."""
    if len(bonds := _bonds(scene)) and scene.frame and (snapshot := scene.frame.bp):
        draw_ribbons(painter, scene, ((a, snapshot.factor_belief(a)) for a in bonds.tolist()))


def pair_entries(scene: Scene) -> list[LegendEntry]:
    return [PAIR_ENTRY] if len(_bonds(scene)) else []


def _bonds(scene: Scene) -> Ints:
    """Those in view whose beliefs are drawn: none, where there are too many to make out."""
    structure, visible = scene.geometry.structure, scene.visible
    is_wanted = scene.layers.pairs and scene.look.draws_graph and not scene.layers.look
    if not (is_wanted and scene.frame and scene.frame.bp) or structure.edge_count > _MOST_EDGES:
        return np.arange(0)
    bonds: Ints = visible.factors[structure.arities[visible.factors] == 2]
    ends = structure.edge_variable[np.add.outer((0, 1), structure.edge_start[bonds])]
    bonds = bonds[(structure.cardinalities[ends] <= _MOST_STATES).all(axis=0)]
    return bonds if visible.detail >= Detail.NODES and len(bonds) <= _MOST_RIBBONS else bonds[:0]


def draw_ribbons(painter: QPainter, scene: Scene, beliefs: Iterable[tuple[int, Floats]]) -> None:
    """A strand for each pair of states, as wide as it is likely, from one's colour to the other's.

    At each end the strands gather by state, so there the ribbon shows the pair's marginal.
    """
    geometry, camera, theme = scene.geometry, scene.camera, scene.theme
    for factor, belief in beliefs:
        edges = geometry.structure.edge_start[factor] + np.arange(2)
        start, stop = camera.to_screen(geometry.edge_variables[edges])
        middle, other = camera.to_screen(geometry.edge_factors[edges])
        if np.abs(middle - other).max() > 1 or np.abs(stop - start).max() < 1:
            continue  # It wraps round a torus, or has no length.
        bend = 4 * middle - 2 * (start + stop)
        line = start + _ALONG * (stop - start) + _ALONG * (1 - _ALONG) * bend
        way = stop - start + (1 - 2 * _ALONG) * bend
        across = way[:, ::-1] * [-1, 1] / np.maximum(np.hypot(*way.T), 1e-9)[:, None]
        across *= _WIDTH * camera.node_scale
        painter.setPen(pen(theme.canvas, 0.6))
        painter.setBrush(mixed(theme.canvas, theme.edge, 0.2))
        painter.drawPolygon(_band(line - across / 2, line + across / 2))
        first = belief.cumsum().reshape(belief.shape) - belief
        last = belief.T.cumsum().reshape(belief.T.shape).T - belief
        for s, t in sorted(np.argwhere(belief > 1e-3).tolist(), key=lambda st: -belief[*st]):
            side = line + across * (first[s, t] + _CROSSING * (last[s, t] - first[s, t]) - 0.5)
            shade = QLinearGradient(QPointF(*start), QPointF(*stop))
            shade.setStops([(0.42, theme.state(s)), (0.58, theme.state(t))])
            painter.setBrush(shade)
            painter.drawPolygon(_band(side, side + across * belief[s, t]))
        radius = VARIABLE_RADIUS * camera.node_scale
        painter.setPen(pen(theme.canvas, 0.06 * radius))  # or rings and strands would merge
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for end in (start, stop):
            painter.drawEllipse(QPointF(*end), 1.03 * radius, 1.03 * radius)


def _band(one: Floats, other: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in np.vstack([one, other[::-1]]).tolist()])
