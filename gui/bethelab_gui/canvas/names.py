"""The names of variables and factors: where they stand, and drawing them."""

import re
from collections import Counter
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from bethelab.arrays import Ints
from bethelab.caching import cached_property
from bethelab.model import UNOBSERVED
from bethelab_gui.base import naming
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS, Detail, Visible, square_half_side
from bethelab_gui.canvas.lettering import (
    FreeSpace,
    PlacedText,
    box_at,
    boxes_round,
    draw_text,
    sized_font,
)
from bethelab_gui.canvas.scene import Scene

_MOST_NAMES = 200
_LINE_SPACING = 0.85  # of a line's height
_GAP = 4  # pixels
_NUMBERED = re.compile(r"([a-z]_?)?\d+")


def shows_names(camera: Camera, variables_in_view: int) -> bool:
    return camera.scale >= 20 and variables_in_view <= _MOST_NAMES


class Names:
    """The names in one view. A symbol stands inside its ring, and a word where it hides least.

    A name that finds no room is left out, and so is one that nobody chose. Pointing shows them.
    """

    def __init__(self, scene: Scene) -> None:
        self._graph, self._theme, self._layers = scene.graph, scene.theme, scene.layers
        self._geometry, self._camera = scene.geometry, scene.camera
        visible, camera = scene.visible, scene.camera
        self._in_view = visible.variables, visible.factors, visible.edges
        self._radius = VARIABLE_RADIUS * camera.node_scale
        self._has_rings = visible.detail >= Detail.NODES
        self._inner_font = sized_font(scene, max(0.66 * self._radius, 9))
        wanted = max(0.56 * self._radius, 10 if camera.scale < 70 else 13) * scene.theme.scale
        self._variable_font = sized_font(scene, min(wanted, scene.theme.px(17)))
        self._factor_font = sized_font(scene, min(max(0.09 * camera.scale, 12), scene.theme.px(14)))
        self.symbols: dict[int, str] = {}
        self.variables: dict[int, PlacedText] = {}
        self.factors: dict[int, PlacedText] = {}
        if scene.layers.names and shows_names(camera, len(visible.variables)):
            self._name_variables(visible.variables)
            self._enlarge_symbols(scene)
            if self._has_rings and len(visible.factors) <= _MOST_NAMES:
                self._name_factors(visible.factors)

    def suits(self, scene: Scene) -> bool:
        return self._graph is scene.graph and (self._theme, self._layers) == (
            scene.theme,
            scene.layers,
        )

    @cached_property
    def space(self) -> FreeSpace:
        """What the nodes, the legend and the captions leave free. Copy it to add to it."""
        geometry, camera, space = self._geometry, self._camera, FreeSpace(self._camera)
        variables, factors, edges = (each[:2_000] for each in self._in_view)
        ends = geometry.edge_variables[edges], geometry.edge_factors[edges]
        space.add_lines(*map(camera.to_screen, ends))
        space.take_discs(camera.to_screen(geometry.variables[variables]), self._radius)
        factors = factors[geometry.has_square[factors]]
        space.take_discs(camera.to_screen(geometry.factors[factors]), square_half_side(camera))
        space.take(QRectF(0, camera.height - self._theme.px(14) - 14, camera.width, camera.height))
        return space

    @property
    def boxes(self) -> list[QRectF]:
        """Where each name stands."""
        metrics = QFontMetricsF(self._inner_font)
        inner = [
            box_at(self._centre(variable), metrics.size(0, symbol))
            for variable, symbol in self.symbols.items()
        ]
        return inner + [each.box for each in (*self.variables.values(), *self.factors.values())]

    def draw_captions(self, painter: QPainter, scene: Scene) -> None:
        for caption in (*self.variables.values(), *self.factors.values()):
            caption.draw(painter, scene)

    def draw_symbols(self, painter: QPainter, scene: Scene) -> None:
        theme, observed = scene.theme, scene.graph.freeze().observed
        for variable, symbol in self.symbols.items():
            colour = theme.text if observed[variable] == UNOBSERVED else theme.canvas
            draw_text(painter, self._centre(variable), symbol, self._inner_font, colour)

    def place_missing(self, nodes: Selection, space: FreeSpace) -> list[PlacedText]:
        """Names for those of these nodes that have none on the canvas, even if they hide lines."""
        graph, camera, variables, factors = (
            self._graph,
            self._camera,
            nodes.variables,
            nodes.factors,
        )
        wanted = [
            (self._centre(each), self._radius, naming.variable(graph, each))
            for each in variables.tolist()
            if each not in self.symbols and each not in self.variables
        ] + [
            (self._factor_centre(each), square_half_side(camera), naming.factor(graph, each))
            for each in factors.tolist()
            if each not in self.factors
        ]
        placed = []
        for centre, radius, name in wanted:
            boxes = boxes_round(centre, radius + 2 * _GAP, _size([name], self._factor_font))
            box = space.claim(boxes) or boxes[0]
            placed.append(PlacedText(box, [name], self._factor_font, self._theme.text))
        return placed

    def _centre(self, variable: int) -> QPointF:
        return QPointF(*self._camera.to_screen(self._geometry.variables[variable]))

    def _factor_centre(self, factor: int) -> QPointF:
        return QPointF(*self._camera.to_screen(self._geometry.factors[factor]))

    def _name_variables(self, variables: Ints) -> None:
        """The observed ones choose their places first."""
        graph, observed = self._graph, self._graph.freeze().observed
        for variable in variables[np.argsort(-observed[variables], kind="stable")].tolist():
            name = naming.shown(graph.labels[variable] or graph.names[variable])
            pieces = [name]
            if self._has_rings and self._fits_inside(name):
                self.symbols[variable] = pieces.pop()
            elif self._radius < 14 and _NUMBERED.fullmatch(
                graph.labels[variable] or graph.names[variable]
            ):
                pieces.pop()
            if observed[variable] != UNOBSERVED and (pieces or variable in self.symbols):
                pieces.append(f"= {naming.shown(graph.state_name(variable, observed[variable]))}")
            if pieces and (caption := self._caption(variable, pieces)):
                self.variables[variable] = caption

    def _enlarge_symbols(self, scene: Scene) -> None:
        """All alike, as far as the widest allows."""
        metrics = QFontMetricsF(self._inner_font)
        widest = max(map(metrics.horizontalAdvance, self.symbols.values()), default=1)
        size = self._inner_font.pixelSize()
        room = min(int(size * 1.3 * self._radius / max(widest, 1)), 0.85 * self._radius)
        self._inner_font = sized_font(scene, max(size, room))

    def _fits_inside(self, name: str) -> bool:
        width, radius = QFontMetricsF(self._inner_font).horizontalAdvance(name), self._radius
        # Presented text cannot shrink, so there a symbol may reach onto a ring that is taller.
        fits = width <= (1.9 if self._theme.presenting and radius > 18 else 1.42) * radius
        return fits and sum(map(str.isalpha, name)) <= (2 if radius > 14 else 1)

    def _caption(self, variable: int, pieces: list[str]) -> PlacedText | None:
        """On one line if there is room; else a line each, cut short while that stays readable."""
        font, centre = self._variable_font, self._centre(variable)
        metrics, widest = QFontMetricsF(font), max(2.5 * self._camera.scale, 130)
        forms = [[" ".join(pieces)], pieces]
        for room in (widest, 7 * font.pixelSize(), 4.5 * font.pixelSize()):
            forms.append(
                [metrics.elidedText(p, Qt.TextElideMode.ElideMiddle, room) for p in pieces]
            )
        for lines in dict.fromkeys(map(tuple, forms)):
            size = _size(list(lines), font)
            boxes = boxes_round(centre, 1.15 * self._radius + _GAP, size)
            if size.width() <= widest + _GAP and (box := self.space.claim(boxes)):
                return PlacedText(box, list(lines), font, self._theme.text)
        return None

    def _name_factors(self, factors: Ints) -> None:
        """A name that other factors bear too tells none apart."""
        graph, camera, font = self._graph, self._camera, self._factor_font
        given = graph.factor_names
        bearers = Counter(given[np.union1d(factors, np.arange(min(len(given), 1_000)))].tolist())
        for factor in factors.tolist():
            is_telling = self._layers.factors and given[factor] and bearers[given[factor]] == 1
            if not (self._layers.every_name or is_telling):
                continue
            lines = [naming.factor(graph, factor)]
            size, gap = _size(lines, font), square_half_side(camera) + _GAP + 2
            if size.width() <= camera.scale * (1.4 if camera.scale >= 85 else 0.5):
                below, above, *others = boxes_round(self._factor_centre(factor), gap, size)
                if box := self.space.claim([above, below, *others]):
                    self.factors[factor] = PlacedText(box, lines, font, self._theme.muted)


def _size(lines: list[str], font: QFont) -> QSizeF:
    metrics = QFontMetricsF(font)
    width = max(map(metrics.horizontalAdvance, lines))
    return QSizeF(width + _GAP, _LINE_SPACING * metrics.height() * len(lines))


_PLACED: WeakKeyDictionary[Visible, Names] = WeakKeyDictionary()


def names_of(scene: Scene) -> Names:
    """They keep their places from frame to frame."""
    names = _PLACED.get(scene.visible)
    if names is None or not names.suits(scene):
        names = _PLACED[scene.visible] = Names(scene)
    return names
