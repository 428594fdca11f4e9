"""The order in which the picture is built up, for the screen and for export alike."""

from collections.abc import Iterable, Iterator

import numpy as np
from PySide6.QtGui import QColor, QPainter

from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas import batches, marks, messages, nodes
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Underlay

_PIXELS_OF_LINE_AT_A_TIME = 60_000
_DOTS_AT_A_TIME = 4_000


def paint_wiring(painter: QPainter, scene: Scene) -> Iterator[None]:
    """What the run does not change: edges, and factors seen from afar. Pauses between batches."""
    visible, geometry, camera = scene.visible, scene.geometry, scene.camera
    if visible.detail is Detail.HEAT_MAP:
        return
    sample = visible.edges[:: len(visible.edges) // 500 + 1]
    lengths = (geometry.edge_high[sample] - geometry.edge_low[sample]).max(axis=1) * camera.scale
    typical = lengths.clip(0, camera.width).sum() / max(len(sample), 1) + 15
    count = int(_PIXELS_OF_LINE_AT_A_TIME / typical) + 1
    for first in range(0, len(visible.edges), count):
        batches.draw_edges(painter, scene, visible.edges[first : first + count])
        yield
    for first in range(0, len(visible.factors) * (visible.detail is Detail.DOTS), _DOTS_AT_A_TIME):
        batches.draw_factor_dots(painter, scene, visible.factors[first : first + _DOTS_AT_A_TIME])
        yield


def paint_under(
    painter: QPainter,
    scene: Scene,
    selection: Selection,
    lit: Selection,
    underlays: Iterable[Underlay],
) -> None:
    theme = scene.theme
    painter.fillRect(0, 0, scene.camera.width, scene.camera.height, QColor(theme.canvas))
    if scene.visible.detail is Detail.HEAT_MAP:
        batches.draw_heat_map(painter, scene)
    for underlay in underlays:
        painter.save()
        underlay(painter, scene)
        painter.restore()
    if selection.message is not None:
        lit = lit | Selection.of(messages=scene.geometry.structure.inputs_of(selection.message)[0])
    for parts, colour in (
        (lit, faded(theme.lit, 0.5)),
        (marks.culprit(scene), faded(theme.bad, 0.8)),
        (selection, faded(theme.accent, 0.5)),
    ):
        if parts:
            marks.draw_glow(painter, scene, parts, colour)


def paint_over(painter: QPainter, scene: Scene, selection: Selection) -> None:
    visible, edge_count = scene.visible, scene.geometry.structure.edge_count
    if visible.detail is Detail.DOTS:
        batches.draw_variable_dots(painter, scene)
    if visible.detail is Detail.MESSAGES:
        painter.setOpacity(0.9 if selection.message is None else 0.3)
        both_ways = np.concatenate([visible.edges, visible.edges + edge_count])
        messages.draw_resting(painter, scene, both_ways)
        painter.setOpacity(1)
    if visible.detail >= Detail.NODES:
        nodes.draw_factors(painter, scene, selection.factor)
        nodes.draw_variables(painter, scene)
    if nodes.shows_names(scene.camera, len(visible.variables)):
        nodes.draw_names(painter, scene)
    if selection.message is not None and visible.detail >= Detail.NODES:
        marks.draw_working(painter, scene, selection.message)
