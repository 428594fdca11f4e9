"""The pictures of the tree factorisation: beliefs as tiles on the graph, and their product."""

import math
from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPainterPathStroker

from bethelab import FactorGraph
from bethelab.analysis.loops.factorisation import Tiling
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.loops.hanging import Drawn
from bethelab_gui.base import naming
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.lettering import FreeSpace, box_at, boxes_round
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.widgets import symbols
from bethelab_gui.widgets.figure import PaintedFigure
from bethelab_gui.widgets.symbols import Term, draw_term, draw_terms

_TILE_RADIUS, _TINT = 0.37, 0.16
_SMALLEST_TYPE, _ANY_HEIGHT = 8, 2**24 - 1


def _colour(tiling: Tiling, factor: int) -> str:
    return "bad" if factor in tiling.closing else "accent"


def _tile_name(graph: FactorGraph, tiling: Tiling, factor: int) -> Term:
    scope = graph.structure.edge_variable[graph.structure.edges_of_factor(factor)]
    return Term("b", naming.subscript(graph, scope), colour=_colour(tiling, factor))


def _divisor(graph: FactorGraph, variable: int, count: int) -> Term:
    power = wording.signed(count) if count < 0 else ""
    return Term("b", naming.subscript(graph, [variable]), power, "good" if count < 0 else "accent")


def draw_tiles(tiling: Tiling, landing: float, painter: QPainter, scene: Scene) -> None:
    """Each tile is a tint, so an overlap is darker until it is divided out.

    The last move is made as `landing` goes from 0 to 1.
    """
    drawn, look = Drawn(painter, scene), scene.theme
    radius, rim = _TILE_RADIUS * drawn.unit, max(drawn.unit / 60, 1)
    is_laying = not (tiling.counts_once and (tiling.overlap or tiling.is_lone))
    space = FreeSpace(scene.camera)
    space.take_discs(scene.camera.to_screen(scene.geometry.variables), 0.85 * radius)
    for factor in drawn.joint_factors:
        painter.setPen(pen(mixed(look.canvas, look.edge, 0.7), max(drawn.unit / 40, 1)))
        for _, start, stop in drawn.links(factor):
            if factor not in tiling.factors:
                painter.drawLine(start, stop)
        if factor not in tiling.factors:
            drawn.square(factor, look.edge)
    outlines = {factor: _outline(drawn, factor, radius) for factor in tiling.factors}
    newest = tiling.factors[-1] if tiling.factors else None
    once = mixed(look.canvas, look.accent, _TINT)
    for factor, outline in outlines.items():
        if factor not in tiling.closing and not (factor == newest and is_laying):
            painter.fillPath(outline, once)
    for factor, outline in outlines.items():
        is_falling = factor == newest and is_laying
        colour, share = getattr(look, _colour(tiling, factor)), landing if is_falling else 1
        painter.setPen(pen(faded(colour, share * (1 if is_falling else 0.55)), rim))
        painter.setBrush(faded(colour, _TINT * share * (is_falling or factor in tiling.closing)))
        painter.drawPath(outline.translated(0, -0.4 * drawn.unit * (1 - share) ** 2))
    for variable in range(drawn.structure.variable_count):
        centre, covers = drawn.variable(variable), tiling.covers.get(variable, 0)
        count = tiling.counting_numbers.get(variable, 0)
        if covers > 1 or (variable in tiling.overlap and landing < 1):
            twice = faded(look.bad, 0.45 * (landing if covers > 1 else 1))
            drawn.disc(centre, radius, twice, twice)
        if count and covers == 1:
            painter.setOpacity(landing if variable in tiling.overlap else 1)
            drawn.disc(centre, radius, once, look.good if count < 0 else look.accent)
            painter.setOpacity(1)
        drawn.disc(centre, 0.92 * drawn.radius, look.raised, look.edge)
        drawn.name(variable, look.text if covers else look.muted)
    if drawn.type_size >= _SMALLEST_TYPE:
        _draw_names(drawn, tiling, space)


def _outline(drawn: Drawn, factor: int, radius: float) -> QPainterPath:
    path = QPainterPath()
    for _, start, stop in drawn.links(factor):
        path.moveTo(stop)
        path.lineTo(start)
    return QPainterPathStroker(pen(drawn.theme.text, 2 * radius)).createStroke(path).simplified()


def _draw_names(drawn: Drawn, tiling: Tiling, space: FreeSpace) -> None:
    graph, size, painter = drawn.scene.graph, drawn.type_size, drawn.painter

    def extent(term: Term) -> QRectF:
        return QRectF(0, 0, symbols.width_of(term, size) + 0.4 * size, 1.35 * size)

    for factor in tiling.factors:
        name = _tile_name(graph, tiling, factor)
        name = name if extent(name).width() < 0.9 * drawn.unit else name._replace(sub="")
        if factor not in tiling.closing and (factor != tiling.factors[-1] or tiling.counts_once):
            painter.setPen(Qt.PenStyle.NoPen)  # or other tiles' outlines would strike it through
            painter.setBrush(mixed(drawn.theme.canvas, drawn.theme.accent, _TINT))
            backing = box_at(drawn.factor(factor), extent(name).size() * 0.9)
            painter.drawRoundedRect(backing, size / 2, size / 2)
        draw_term(painter, drawn.factor(factor), name, size)
        space.take(box_at(drawn.factor(factor), extent(name).size()))
    geometry, camera = drawn.scene.geometry, drawn.scene.camera
    joint = drawn.structure.arities[drawn.structure.edge_factor] > 1
    space.add_lines(
        *(camera.to_screen(e[joint]) for e in (geometry.edge_variables, geometry.edge_factors))
    )
    for variable, covers in tiling.covers.items():
        count = tiling.counting_numbers.get(variable, 0)
        if covers == 1 and not count:
            continue
        name = Term("twice", colour="bad") if covers > 1 else _divisor(graph, variable, count)
        centre = drawn.variable(variable)
        boxes = boxes_round(centre, 0.95 * _TILE_RADIUS * drawn.unit, extent(name).size())
        box = space.claim([boxes[1], *boxes]) or boxes[1]
        painter.setPen(pen(getattr(drawn.theme, name.colour), 1))
        painter.setBrush(faded(drawn.theme.raised, 0.95))
        painter.drawRoundedRect(box, size / 3, size / 3)
        draw_term(painter, box.center() - QPointF(0, size / 30), name, size)


class ProductFormula(PaintedFigure):
    """The product so far. It keeps the room that the whole product needs, so nothing jumps."""

    def __init__(self) -> None:
        super().__init__("The product so far")
        self.terms: list[Term] = []
        self._whole: list[Term] = []
        self._size = 24.0

    def show_tiling(self, graph: FactorGraph, tiling: Tiling, whole: Tiling, alone: bool) -> None:
        """`alone`, it takes all the room there is."""
        self.terms, self._whole = (list(_terms(graph, each)) for each in (tiling, whole))
        size = theme().px(14) if theme().presenting else 24
        self._size = 1.5 * size if alone else size
        needed = symbols.height_of(self._whole, max(self.width(), 300), size)
        height = math.ceil(min(needed, 3.2 * size))
        self.setMinimumHeight(height)
        self.setMaximumHeight(_ANY_HEIGHT if alone else height)
        self.update()

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if self.terms:
            size = symbols.size_to_fit(self._whole, box.adjusted(0, 0, 0, 1), self._size)
            spare = max(box.height() - symbols.height_of(self._whole, box.width(), size), 0)
            draw_terms(painter, box.adjusted(0, 0.4 * spare, 0, 0), self.terms, size)


def _terms(graph: FactorGraph, tiling: Tiling) -> Iterator[Term]:
    yield Term("q =" if tiling.covers else "q = 1")
    yield from (_tile_name(graph, tiling, factor) for factor in tiling.factors)
    yield from (_divisor(graph, *each) for each in tiling.counting_numbers.items())
