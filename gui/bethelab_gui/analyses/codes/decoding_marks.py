"""The canvas's marks of wrong and undecided bits and violated checks, each in its own shape."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from bethelab.arrays import Floats
from bethelab.codes.decoding import Decoded, assess
from bethelab.codes.transmission import Transmission
from bethelab.run.frames import Frame
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import draw_dots, draw_lines, pen
from bethelab_gui.canvas.boxes import fill
from bethelab_gui.canvas.geometry import FACTOR_HALF_SIDE, VARIABLE_RADIUS, Detail
from bethelab_gui.canvas.looks.matrix.frame import MatrixFrame
from bethelab_gui.canvas.looks.matrix.look import MatrixLook
from bethelab_gui.canvas.scene import Scene

_MOST_SHAPES = 1_000
_MOST_EDGES = 300


def _polygon(corners: int) -> Floats:
    angles = np.arange(corners) * 2 * np.pi / corners
    return np.column_stack([np.cos(angles), np.sin(angles)])


_DIAMOND, _HEXAGON, _CIRCLE = _polygon(4), _polygon(6), _polygon(24)


class DecodingMarks:
    """An underlay that compares each frame, once, with the word that was sent."""

    def __init__(self, sent: Transmission) -> None:
        self._sent = sent
        self._last: tuple[Frame, Decoded] | None = None

    def at(self, frame: Frame | None) -> Decoded | None:
        if frame is None or frame.beliefs is None:
            return None
        if self._last is None or self._last[0] is not frame:
            self._last = frame, assess(self._sent, frame.beliefs)
        return self._last[1]

    def __call__(self, painter: QPainter, scene: Scene) -> None:
        if (decoded := self.at(scene.frame)) is None:
            return
        if isinstance(scene.look, MatrixLook):
            _mark_columns(painter, scene, decoded)
            return
        if not scene.look.draws_graph:
            bits = Selection.of(np.union1d(decoded.wrong, decoded.stopping_set))
            scene.look.paint_glow(painter, scene, bits, faded(scene.theme.bad, 0.9))
            return
        if scene.visible.detail is Detail.HEAT_MAP:
            _draw_specks(painter, scene, decoded)
            return
        look, geometry, scale = scene.theme, scene.geometry, scene.camera.scale
        are_dots = scene.visible.detail is Detail.DOTS  # which leave little room around them
        rim = min(max(0.12 * scale, 2), 8)
        radius = max((1 if are_dots else 1.3) * VARIABLE_RADIUS * scene.camera.node_scale, 2) + rim
        open_bits = _on_screen(scene, geometry.variables[decoded.undecided])
        if len(decoded.stopping_set):
            self._draw_stuck_edges(painter, scene, decoded)
            _draw_shapes(painter, open_bits, _HEXAGON * 1.15 * radius, look.bad)
        else:
            _draw_shapes(painter, open_bits, _CIRCLE * radius, look.muted, hollow=True)
        checks = _on_screen(scene, geometry.factors[decoded.violated])
        reach = (1 if are_dots else 2) * FACTOR_HALF_SIDE * scene.camera.node_scale + 1.3 * rim
        _draw_shapes(painter, checks, _DIAMOND * reach, look.warning)
        wrong = _on_screen(scene, geometry.variables[decoded.wrong])
        if are_dots or len(wrong) > _MOST_SHAPES:
            # A thin cross would be lost under the dots.
            draw_dots(painter, wrong, look.bad, 2.2 * radius, round_=False)
            return
        _draw_crosses(painter, wrong, 0.9 * radius, pen(look.bad, 0.65 * rim))

    def _draw_stuck_edges(self, painter: QPainter, scene: Scene, decoded: Decoded) -> None:
        if len(decoded.stopping_set) > _MOST_EDGES:
            return
        geometry, structure = scene.geometry, scene.geometry.structure
        edges = np.flatnonzero(np.isin(structure.edge_variable, decoded.stopping_set))
        edges = edges[structure.arities[structure.edge_factor[edges]] > 1]
        if len(edges) <= _MOST_EDGES:
            bits = scene.camera.to_screen(geometry.edge_variables[edges])
            checks = scene.camera.to_screen(geometry.edge_factors[edges])
            line = pen(faded(scene.theme.bad, 0.4), scene.theme.px(4))
            draw_lines(painter, bits, checks, line)


def _mark_columns(painter: QPainter, scene: Scene, decoded: Decoded) -> None:
    """In the matrix, which shows violated checks and undecided bits itself."""
    frame, bad = MatrixFrame(scene), scene.theme.bad
    radius = min(max(0.42 * frame.pitch[0], 2.5), scene.theme.px(7))
    for bits, are_wrong in (decoded.stopping_set, False), (decoded.wrong, True):
        if len(bits) > _MOST_SHAPES:
            continue
        low, high = frame.boxes(0, bits, frame.body)
        if frame.pitch[0] >= 2:
            fill(painter, low, high, faded(bad, 0.15))
        feet = np.column_stack([(low + high)[:, 0] / 2, high[:, 1] + radius + 2])
        feet = feet[high[:, 0] > low[:, 0]]
        if are_wrong:
            _draw_crosses(painter, feet, 0.8 * radius, pen(bad, radius / 2.5))
        else:
            _draw_shapes(painter, feet, _HEXAGON * radius, bad)


def _draw_crosses(painter: QPainter, centres: Floats, reach: float, line: QPen) -> None:
    for arm in np.array([(1, 1), (1, -1)]) * reach:
        draw_lines(painter, centres - arm, centres + arm, line)


def _draw_specks(painter: QPainter, scene: Scene, decoded: Decoded) -> None:
    """On a heat map, which is veiled while there is any trouble to see."""
    look, geometry, camera = scene.theme, scene.geometry, scene.camera
    if decoded.errors:
        painter.fillRect(0, 0, camera.width, camera.height, faded(look.canvas, 0.7))
    for points, colour in (
        (
            geometry.variables[decoded.undecided],
            look.bad if len(decoded.stopping_set) else look.muted,
        ),
        (geometry.factors[decoded.violated], look.warning),
        (geometry.variables[decoded.wrong], look.bad),
    ):
        size = 5 if len(points) <= _MOST_EDGES else 2
        draw_dots(painter, _on_screen(scene, points), colour, look.px(size), round_=False)


def _on_screen(scene: Scene, points: Floats) -> Floats:
    return scene.camera.to_screen(points[scene.camera.sees(points, points, 0.5)])


def _draw_shapes(
    painter: QPainter, centres: Floats, outline: Floats, colour: str, *, hollow: bool = False
) -> None:
    if len(centres) > _MOST_SHAPES:
        draw_dots(painter, centres, faded(colour, 0.6), 1.5 * outline.max(), round_=False)
        return
    shape = QPolygonF([QPointF(x, y) for x, y in outline.tolist()])
    painter.setPen(pen(colour, 1.5, Qt.PenStyle.DotLine if hollow else Qt.PenStyle.SolidLine))
    painter.setBrush(QColor(Qt.GlobalColor.transparent) if hollow else faded(colour, 0.45))
    for x, y in centres.tolist():
        painter.drawPolygon(shape.translated(x, y))
