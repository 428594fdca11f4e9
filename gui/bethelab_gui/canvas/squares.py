"""Factors: squares that show their tables, and arrowheads for fields."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from bethelab.analysis.couplings import fields, relative_weights
from bethelab.arrays import Floats, Ints
from bethelab.model import Kind
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.theme import mixed
from bethelab_gui.canvas.batches import draw_dots, pen
from bethelab_gui.canvas.geometry import square_half_side
from bethelab_gui.canvas.lettering import draw_text, sized_font
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.canvas.shades import saturated

_KIND_SIGNS = {Kind.PARITY: "+", Kind.CLAUSE: "∨"}
_SMALLEST_WITH_TABLE = 5  # pixels, from the centre to a side
_MOST_CELLS_A_SIDE = 12
_GREYS = 16
_ARROWHEAD = np.array([(0, -1.05), (1, 0.7), (-1, 0.7)])


def draw_squares(painter: QPainter, scene: Scene, factors: Ints) -> None:
    """A table is strongest where its weight is. Checks and clauses bear their signs."""
    flat, half = scene.graph.freeze(), square_half_side(scene.camera)
    if not scene.layers.factors or half < _SMALLEST_WITH_TABLE:
        _draw_small_squares(painter, scene, factors)
        return
    arities, kinds = flat.structure.arities[factors], flat.kinds[factors]
    has_table = (arities > 1) & (kinds == Kind.TABLE)
    _draw_tables(painter, scene, factors[has_table], half)
    draw_fields(painter, scene, factors[arities == 1], boxed=True)
    font, others = sized_font(scene, 1.6 * half, bold=True), factors[~has_table & (arities != 1)]
    for factor, square in zip(others.tolist(), _squares(scene, others, half), strict=True):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(scene.theme.factor))
        painter.drawRoundedRect(square, half / 4, half / 4)
        if (sign := _KIND_SIGNS.get(flat.kinds[factor])) and font.pixelSize() <= 2.6 * half:
            draw_text(painter, square.center(), sign, font, scene.theme.canvas)


def _draw_small_squares(painter: QPainter, scene: Scene, factors: Ints) -> None:
    theme, size = scene.theme, round(max(1.3 * square_half_side(scene.camera), 2))
    points = scene.camera.to_screen(scene.geometry.factors[factors])
    colour = mixed(theme.factor, theme.canvas, 0.25) if scene.layers.factors else theme.edge
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    draw_dots(painter, points, colour, size, round_=False)
    painter.restore()


def _squares(scene: Scene, factors: Ints, half: float) -> list[QRectF]:
    corners = scene.camera.to_screen(scene.geometry.factors[factors]) - half
    return [QRectF(x, y, 2 * half, 2 * half) for x, y in corners.tolist()]


def _draw_tables(painter: QPainter, scene: Scene, factors: Ints, half: float) -> None:
    theme, most = scene.theme, min(max(int(half / 1.4), 2), _MOST_CELLS_A_SIDE)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # or seams would show
    painter.setPen(Qt.PenStyle.NoPen)
    for alike, weights in relative_weights(scene.graph.freeze(), factors, most):
        _, rows, columns = weights.shape
        corners = scene.camera.to_screen(scene.geometry.factors[alike]) - half
        size = np.array([2 * half / columns, 2 * half / rows])
        greys, (width, height) = np.rint(weights * _GREYS).astype(int), size.tolist()
        for grey in np.unique(greys).tolist():
            table, row, column = np.nonzero(greys == grey)
            cells = corners[table] + np.column_stack([column, row]) * size
            painter.setBrush(mixed(theme.raised, theme.factor, grey / _GREYS))
            painter.drawRects([QRectF(x, y, width, height) for x, y in cells.tolist()])
    painter.restore()
    painter.setPen(pen(theme.factor, min(max(half / 8, 1.2), 2.5)))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for square in _squares(scene, factors, half):
        painter.drawRoundedRect(square, half / 10, half / 10)


def draw_fields(painter: QPainter, scene: Scene, factors: Ints, *, boxed: bool) -> None:
    """An arrowhead, or a dot beyond two states, in the favoured state's colour.

    It points up for the second state and down for the first, and grows with the field.
    """
    flat, theme, half = scene.graph.freeze(), scene.theme, square_half_side(scene.camera)
    if boxed:
        half *= 0.85
        painter.setPen(pen(theme.factor, min(max(half / 8, 1.2), 2.5)))
        painter.setBrush(QColor(theme.raised))
        for square in _squares(scene, factors, half):
            painter.drawRoundedRect(square, half / 5, half / 5)
    strengths, states = fields(flat, factors)
    variables = flat.structure.edge_variable[flat.structure.edge_start[factors]]
    shares = np.sqrt(saturated(strengths))
    sizes = half * (0.3 + 0.5 * shares if boxed else 0.25 + 0.85 * shares)
    centres = scene.camera.to_screen(scene.geometry.factors[factors])
    painter.setPen(Qt.PenStyle.NoPen if boxed else pen(theme.canvas, 1))
    for index in np.flatnonzero(strengths > 0).tolist():
        state, size = int(states[index]), float(sizes[index])
        painter.setBrush(theme.state(state))
        if flat.structure.cardinalities[variables[index]] == 2:
            painter.drawPolygon(_arrowhead(centres[index], size if state else -size))
        else:
            painter.drawEllipse(QPointF(*centres[index]), 0.85 * size, 0.85 * size)


def _arrowhead(centre: Floats, size: float) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in (centre + size * _ARROWHEAD).tolist()])


def field_entries(scene: Scene) -> list[LegendEntry]:
    """For the legend, where fields and constant factors are drawn."""
    structure, factors = scene.geometry.structure, scene.visible.factors
    has_constants = (structure.arities[factors] == 0).any()
    entries = [LegendEntry("constant factor", Symbol.SQUARE, "factor")] if has_constants else []
    factors = factors[structure.arities[factors] == 1]
    factors = factors[fields(scene.graph.freeze(), factors)[0] > 0]
    if len(factors) == 0 or not scene.layers.factors:
        return entries
    variables = structure.edge_variable[structure.edge_start[factors]]
    is_binary = (structure.cardinalities[variables] == 2).any()
    return [LegendEntry("field", Symbol.ARROWHEAD if is_binary else Symbol.DOT, "muted"), *entries]
