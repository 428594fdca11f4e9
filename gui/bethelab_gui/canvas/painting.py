"""The order in which a look's picture is built up, for the screen and for export alike."""

from collections.abc import Callable, Iterable

from PySide6.QtGui import QColor, QPainter

from bethelab.arrays import elements_of
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas import marks
from bethelab_gui.canvas.legend import draw_legend
from bethelab_gui.canvas.pairs import draw_pair_beliefs
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Underlay

_MOST_WITH_EDGES = 50  # selected factors whose edges glow with them


def paint_scene(
    painter: QPainter,
    scene: Scene,
    underlays: Iterable[Underlay] = (),
    overlays: Iterable[Underlay] = (),
    between_batches: Callable[[], object] = lambda: None,
) -> None:
    """The whole picture at once, with its legend."""
    paint_under(painter, scene, underlays)
    for _ in scene.look.paint_model(painter, scene):
        between_batches()
    paint_over(painter, scene, overlays)


def paint_under(painter: QPainter, scene: Scene, underlays: Iterable[Underlay]) -> None:
    """All that lies under the look's `paint_model`."""
    theme, lit, selection = scene.theme, scene.lit, scene.selection
    painter.fillRect(0, 0, scene.camera.width, scene.camera.height, QColor(theme.canvas))
    _paint_each(painter, scene, [scene.look.paint_background, *underlays])
    inputs = NO_SELECTION
    if selection.message is not None:
        inputs = Selection.of(messages=scene.geometry.structure.inputs_of(selection.message)[0])
    if 0 < len(selection.factors) <= _MOST_WITH_EDGES and scene.look.draws_graph:
        edges = elements_of(scene.geometry.structure.edge_start, selection.factors)
        selection |= Selection.of(edges=edges)
    for parts, colour in (
        (inputs, faded(theme.lit, 0.3)),
        (lit, faded(theme.lit, 0.5)),
        (marks.culprit(scene), faded(theme.bad, 0.8)),
        (selection, faded(theme.accent, 0.5)),
    ):
        if parts:
            scene.look.paint_glow(painter, scene, parts, colour)


def paint_over(painter: QPainter, scene: Scene, overlays: Iterable[Underlay]) -> None:
    """All that lies over it."""
    _paint_each(painter, scene, [draw_pair_beliefs, scene.look.paint_state, *overlays, draw_legend])


def _paint_each(painter: QPainter, scene: Scene, layers: Iterable[Underlay]) -> None:
    for paint in layers:
        painter.save()
        paint(painter, scene)
        painter.restore()
