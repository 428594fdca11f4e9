"""The tint within frustrated loops."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from bethelab.analysis.frustration import Loops, frustrated_loops
from bethelab.arrays import Bools, Floats, elements_of
from bethelab.caching import once_for_each
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import draw_dots
from bethelab_gui.canvas.geometry import Geometry
from bethelab_gui.canvas.marks import stroke_edges
from bethelab_gui.canvas.scene import Scene

_TINT = 0.17
_INSET = 0.16
_MOST_DEEP = 3
_MOST_GLOWING = 3_000
_AT_A_TIME = 1_000

loops_of = once_for_each(frustrated_loops)
"""On a large model the canvas asks first from a job, and shows the layer once that is done."""


def draw_frustration(painter: QPainter, scene: Scene, *, as_dots: bool = False) -> Iterator[None]:
    """A triangle or square is filled, or from afar has a dot. A longer loop glows."""
    geometry, camera, theme = scene.geometry, scene.camera, scene.theme
    for loops in _shown_loops(scene) if scene.layers.frustration else ():
        if loops.variables.shape[1] > 4:
            _draw_glow(painter, scene, loops)
            continue
        for first in range(0, len(loops.variables), _AT_A_TIME):
            batch = _rows(loops, slice(first, first + _AT_A_TIME))
            corners, closes = _corners(geometry, batch)
            if not closes.any():  # They all run round a small torus.
                _draw_glow(painter, scene, batch)
            corners = corners[closes & camera.sees(corners.min(axis=1), corners.max(axis=1), 0)]
            if as_dots or camera.scale < 4:
                centres, size = camera.to_screen(corners.mean(axis=1)), max(0.3 * camera.scale, 1)
                colour = theme.text if as_dots else faded(theme.repulsive, 0.6)
                draw_dots(painter, centres, colour, size, round_=size > 4)
            else:
                _fill(painter, scene, corners)
            yield


def _rows(loops: Loops, rows: slice | Bools) -> Loops:
    return Loops(loops.variables[rows], loops.factors[rows])


def _shown_loops(scene: Scene) -> list[Loops]:
    """Where they would lie many deep, as in a dense graph, only a sample can be told apart."""
    found, (low, high) = loops_of(scene.graph.freeze()), scene.geometry.box
    area = 0.0
    for loops in found:
        corners, _ = _corners(
            scene.geometry, _rows(loops, slice(None, None, len(loops.variables) // 200 + 1))
        )
        area += np.prod(np.ptp(corners, axis=1), axis=1).mean() * len(loops.variables)
    stride = int(area / np.prod(high - low) / _MOST_DEEP) + 1
    return [_rows(loops, slice(None, None, stride)) for loops in found]


def _corners(geometry: Geometry, loops: Loops) -> tuple[Floats, Bools]:
    """Each loop as it is walked, also across a torus's seam, and whether the walk comes back."""
    first = geometry.structure.edge_start[loops.factors]
    halves = [geometry.edge_factors[first + i] - geometry.edge_variables[first + i] for i in (0, 1)]
    forwards = geometry.structure.edge_variable[first] == loops.variables
    walk = np.cumsum((halves[0] - halves[1]) * np.where(forwards, 1, -1)[..., None], axis=1)
    corners = geometry.variables[loops.variables[:, :1]] + walk
    return corners, np.abs(walk[:, -1]).max(axis=1) < 1e-6


def _fill(painter: QPainter, scene: Scene, corners: Floats) -> None:
    """A little within its bonds. One that lies across a torus's seam is cut off at the stubs."""
    centres, (low, high) = corners.mean(axis=1, keepdims=True), scene.geometry.box
    radii = np.maximum(np.linalg.norm(corners - centres, axis=2, keepdims=True), 1e-9)
    inset = centres + (corners - centres) * np.maximum(1 - _INSET / radii, 0.3)
    painter.setPen(Qt.PenStyle.NoPen)
    depth = np.prod(np.ptp(inset, axis=1), axis=1).sum() / np.prod(high - low)
    painter.setBrush(faded(scene.theme.repulsive, _TINT / max(depth, 1) ** 0.7))
    for points in scene.camera.to_screen(inset.clip(low + 0.3, high - 0.3)).tolist():
        painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in points]))


def _draw_glow(painter: QPainter, scene: Scene, loops: Loops) -> None:
    geometry, camera = scene.geometry, scene.camera
    edges = elements_of(geometry.structure.edge_start, np.unique(loops.factors)[:_MOST_GLOWING])
    stroke_edges(
        painter, scene, edges, faded(scene.theme.repulsive, 1.3 * _TINT), 0.22 * camera.scale + 3
    )


def frustration_entries(scene: Scene, *, as_dots: bool = False) -> list[LegendEntry]:
    if not scene.layers.frustration:
        return []
    if not loops_of(scene.graph.freeze()):
        structure = scene.geometry.structure
        has_spins_only = (
            structure.arities.max(initial=0) <= 2 >= structure.cardinalities.max(initial=0)
        )
        words = "no frustrated loop" if has_spins_only else "no frustrated loop of two-state bonds"
        return [LegendEntry(words, Symbol.RING, "border")]
    shown, found = (
        sum(len(loops.variables) for loops in each)
        for each in (_shown_loops(scene), loops_of(scene.graph.freeze()))
    )
    words = "frustrated" if shown == found else f"frustrated ({shown:,} of {found:,})"
    if as_dots:
        return [LegendEntry(words, Symbol.DOT)]
    tint = faded(scene.theme.repulsive, 1.5 * _TINT)
    return [LegendEntry(words, Symbol.SQUARE, tint.name(tint.NameFormat.HexArgb))]
