"""The look `cards`: what it paints in how much detail, and what the mouse does in it."""

from collections.abc import Iterator
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bethelab import FactorGraph
from bethelab.arrays import Floats, Ints
from bethelab.layout import cards
from bethelab.model import UNOBSERVED
from bethelab.model.bayesian import NO_CHILD, find_network
from bethelab.model.graph import Position
from bethelab.run.frames import Frame
from bethelab.run.methods import is_max_product
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.canvas import batches, messages, nodes
from bethelab_gui.canvas.boxes import rectangles
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.flight import Flock
from bethelab_gui.canvas.geometry import LANE, Detail, Geometry, Visible
from bethelab_gui.canvas.lettering import FreeSpace
from bethelab_gui.canvas.looks.cards import faces
from bethelab_gui.canvas.looks.cards.arrows import arrow_width, draw_arrows
from bethelab_gui.canvas.looks.cards.geometry import TAB, CardGeometry
from bethelab_gui.canvas.looks.look import Drag, Look, canvas_margins
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document import commands, networks
from bethelab_gui.document.document import Command
from bethelab_gui.workspace import Colouring

_MOST_VARIABLES = 50_000
_SMALLEST_FONT = 6  # pixels
_EASY_SCALE = 100
_MOST_CARDS, _MOST_TILES = 170, 1_500
_MOST_HEADS = 1_000
_PIXELS_AT_A_TIME = 40_000
_RIM = 4  # pixels to either side of a card's outline, from which a drag draws an arrow


def _cards_of(scene: Scene) -> CardGeometry:
    return cast(CardGeometry, scene.geometry)


class CardsLook(Look):
    """A card for each variable, and an arrow from each parent to its child."""

    name, title = "cards", "Cards and arrows"
    needs = f"a model of at most {_MOST_VARIABLES:,} variables"
    draws_graph = False

    def can_show(self, graph: FactorGraph) -> bool:
        return graph.variable_count <= _MOST_VARIABLES

    def suits(self, graph: FactorGraph) -> bool:
        return self.can_show(graph) and find_network(graph.freeze()) is not None

    def geometry(self, graph: FactorGraph) -> Geometry:
        return CardGeometry(graph, self)

    def keeps_geometry(self, old: FactorGraph, new: FactorGraph) -> bool:
        """The arrows depend on the tables, and the cards' width on the names."""
        pairs = [
            (old.freeze().tables.entries, new.freeze().tables.entries),
            (old.freeze().tables.back, new.freeze().tables.back),
            (old.names, new.names),
            (old.labels, new.labels),
            (old.state_names, new.state_names),
        ]
        return super().keeps_geometry(old, new) and all(np.may_share_memory(*p) for p in pairs)

    def fitted(self, geometry: Geometry, width: int, height: int) -> Camera:
        largest = max(min(width, height) / (2 if theme().presenting else 3.6), 130)
        margins = canvas_margins(height)
        scale = Camera(width, height).fitted(*geometry.box, margins, largest).scale
        if 0.8 * _SMALLEST_FONT / cards.FONT < scale < _EASY_SCALE:
            margins.setTop(8)  # The letters need the room more than a passing hint does.
        return Camera(width, height).fitted(*geometry.box, margins, largest)

    def detail(self, visible: Visible) -> Detail:
        is_legible = cards.FONT * visible.camera.scale >= _SMALLEST_FONT
        is_few = len(visible.variables) <= _MOST_CARDS
        return Detail.MESSAGES if is_legible and is_few else Detail.DOTS

    # Painting

    def paint_glow(self, painter: QPainter, scene: Scene, parts: Selection, colour: QColor) -> None:
        geometry, camera = _cards_of(scene), scene.camera
        rim = min(max(0.04 * camera.scale, 2.5), 8.0)
        edges = _edges_of(geometry, parts)
        edges = edges[camera.sees(geometry.edge_low[edges], geometry.edge_high[edges], 0)]
        draw_arrows(painter, geometry, camera, edges, colour, 1.5 * rim if len(edges) < 600 else 0)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        _draw_outlines(painter, scene, parts, rim)

    def paint_model(self, painter: QPainter, scene: Scene) -> Iterator[None]:
        geometry, camera, theme = _cards_of(scene), scene.camera, scene.theme
        edges, colour = scene.visible.edges, mixed(theme.muted, theme.edge, 0.3)
        width = arrow_width(camera)
        if scene.visible.detail < Detail.NODES:
            colour = QColor(theme.edge)
        faint = faded(theme.edge, max(0.25 / max(scene.visible.ink, 0.4), 0.04))
        # In a crowd, an arrow that neither starts nor ends in view cannot be followed anyway.
        starts, ends = geometry.edge_variables[edges], geometry.edge_factors[edges]
        is_firm = camera.sees(starts, starts, 0) | camera.sees(ends, ends, 0) | (len(edges) < 300)
        is_firm &= np.count_nonzero(is_firm) <= _MOST_HEADS
        for chosen, ink, weight in (edges[~is_firm], faint, 0.0), (edges[is_firm], colour, width):
            spans = (geometry.edge_high[chosen] - geometry.edge_low[chosen]).max(axis=1)
            work = np.cumsum((spans * camera.scale).clip(0, camera.width) + 15) * (
                6 if weight else 1
            )
            for batch in np.split(chosen, np.flatnonzero(np.diff(work // _PIXELS_AT_A_TIME))):
                draw_arrows(painter, geometry, camera, batch, ink, weight)
                yield

    def paint_state(self, painter: QPainter, scene: Scene) -> None:
        geometry, camera, factors = _cards_of(scene), scene.camera, scene.visible.factors
        variables, selection = geometry.cards_in_view(camera), scene.selection
        if selection.variable is not None or selection.factor is not None:
            arrows, accent = _arrows_at(geometry, selection)[:300], QColor(scene.theme.accent)
            draw_arrows(painter, geometry, camera, arrows, accent, 1.15 * arrow_width(camera))
        if scene.visible.detail < Detail.NODES or len(variables) == 0:
            free = camera.to_screen(geometry.factors[factors[geometry.hosts[factors] == NO_CHILD]])
            size = max(round(TAB * camera.scale), 2)
            batches.draw_dots(painter, free, scene.theme.factor, size, round_=False)
            if len(variables) > _MOST_TILES:
                nodes.draw_variable_dots(painter, scene, max(round(0.8 * camera.scale), 2))
            elif len(variables):
                faces.draw_tiles(painter, scene, geometry, variables)
            return
        faces.draw_cards(painter, scene, geometry, variables)
        # An arrow shows through a card that it only passes, lest it seem to end there.
        passing = camera.to_screen(geometry.curves[geometry.passes_under])
        dots = batches.pen(faded(scene.theme.muted, 0.6), arrow_width(camera), Qt.PenStyle.DotLine)
        batches.draw_curves(painter, passing[:, 0], passing[:, 1], passing[:, 2], dots)
        faces.draw_tabs(painter, scene, geometry, factors)
        if selection or scene.layers.every_message:
            messages.draw_at_rest(painter, scene, _free_space(scene))

    def legend(self, scene: Scene) -> list[LegendEntry]:
        """The cards name their own states."""
        if scene.colouring is not Colouring.BELIEF or not scene.layers.beliefs:
            return super().legend(scene)
        is_close, entries = scene.visible.detail >= Detail.NODES, messages.message_entries(scene)
        what = "max-marginals" if is_max_product(scene.graph.settings) else "beliefs"
        if not is_close:
            entries += [*super().legend(scene), LegendEntry("Zoom in to read the cards")]
        elif scene.graph.variable_count:
            entries.append(LegendEntry(f"Bars: {what}"))
        if scene.exact is not None and is_close:
            entries.append(LegendEntry(scene.exact_title, Symbol.TICK))
        if (scene.graph.freeze().observed != UNOBSERVED).any():
            entries.append(LegendEntry("observed", Symbol.SQUARE, "factor"))
        return entries

    def flock(self, scene: Scene, frame: Frame) -> Flock:
        return Flock(scene, frame, _titles(scene) if scene.visible.detail >= Detail.NODES else ())

    def paint_pointer(self, painter: QPainter, scene: Scene, parts: Selection) -> None:
        painter.setPen(batches.pen(scene.theme.accent, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        _draw_outlines(painter, scene, parts, 2.5)
        if scene.visible.detail >= Detail.NODES:
            if parts.message is not None and parts != scene.selection:
                messages.draw_pointed(painter, scene, parts, _free_space(scene))
            messages.draw_resting(painter, scene, parts.messages[:200], scene.theme.accent)

    # Pointing and editing

    def part_at(self, scene: Scene, point: Floats, ignored: Selection | None = None) -> Selection:
        geometry, pixel = _cards_of(scene), 1 / scene.camera.scale
        is_close = scene.visible.detail >= Detail.NODES
        factors = scene.visible.factors
        if ignored or not is_close:
            factors = factors[geometry.hosts[factors] == NO_CHILD]
        factors = np.setdiff1d(factors, (ignored or NO_SELECTION).factors)
        near = np.abs(geometry.factors[factors] - point).max(axis=1) <= TAB / 2 + 2 * pixel
        if near.any():
            return Selection.of(factors=factors[near][:1])
        outside = np.maximum(geometry.low - point, point - geometry.high).max(axis=1)
        outside[(ignored or NO_SELECTION).variables] = np.inf
        if outside.min(initial=np.inf) <= 0:
            return Selection.of(variables=outside.argmin())
        if is_close and not ignored and (message := _message_at(scene, point)):
            return message
        is_on_rim = outside.min(initial=np.inf) <= _RIM * pixel
        return Selection.of(variables=outside.argmin()) if is_on_rim else NO_SELECTION

    def click_command(self, scene: Scene, pixel: QPointF) -> Command | None:
        """A click on a state observes it, or releases it."""
        point = scene.camera.to_model(pixel)
        if scene.visible.detail < Detail.NODES:
            return None
        variable = self.part_at(scene, point).variable
        state = None if variable is None else _cards_of(scene).state_at(variable, point)
        if variable is None or state is None:
            return None
        return commands.toggle_observation(variable, state)

    def drag_from(self, scene: Scene, node: Selection, pixel: QPointF) -> Drag:
        """A card's title moves it, and its rim draws an arrow."""
        geometry, point = _cards_of(scene), scene.camera.to_model(pixel)
        if node.factor is not None:
            return Drag.MOVE if geometry.hosts[node.factor] == NO_CHILD else Drag.LINK
        if node.variable is None or scene.visible.detail < Detail.NODES:
            return Drag.MOVE
        low, high = geometry.low[node.variable], geometry.high[node.variable]
        depth = np.minimum(point - low, high - point).min() * scene.camera.scale
        return Drag.LINK if depth < _RIM else Drag.MOVE

    def join_command(
        self, graph: FactorGraph, source: Selection, target: Selection
    ) -> Command | None:
        """From a card to a card is an arrow."""
        if source.variable is None or target.variable is None:
            return super().join_command(graph, source, target)
        return networks.add_arrow(source.variable, target.variable)

    def variable_command(self, position: Position, joined_to: int | None = None) -> Command:
        return networks.add_node(position, joined_to)

    def delete_command(self, parts: Selection) -> Command:
        return networks.delete_nodes_and_arrows(parts)


def _edges_of(geometry: Geometry, parts: Selection) -> Ints:
    return np.append(parts.edges, parts.messages % max(geometry.structure.edge_count, 1))


def _arrows_at(geometry: CardGeometry, node: Selection) -> Ints:
    """The edges of one factor; or those at one card, whether they leave it or arrive."""
    structure = geometry.structure
    if node.factor is not None:
        return np.flatnonzero(structure.edge_factor == node.factor)
    if node.variable is None:
        return NO_SELECTION.edges
    arrives = geometry.hosts[structure.edge_factor] == node.variable
    return np.flatnonzero(arrives | (structure.edge_variable == node.variable))


def _titles(scene: Scene) -> list[QRectF]:
    geometry, camera = _cards_of(scene), scene.camera
    low = geometry.low[geometry.cards_in_view(camera)] + cards.PADDING
    size = np.array([geometry.sizes[:1, 0].sum() - 2 * cards.PADDING, cards.TITLE - cards.PADDING])
    return rectangles(camera.to_screen(low), camera.to_screen(low + size))


def _free_space(scene: Scene) -> FreeSpace:
    geometry, camera, space = _cards_of(scene), scene.camera, FreeSpace(scene.camera)
    variables = geometry.cards_in_view(camera)
    low, high = (camera.to_screen(corners[variables]) for corners in (geometry.low, geometry.high))
    for box in rectangles(low, high):
        space.take(box)
    return space


def _draw_outlines(painter: QPainter, scene: Scene, parts: Selection, rim: float) -> None:
    """Round these cards and squares, with the painter's pen and brush."""
    geometry, camera = _cards_of(scene), scene.camera
    squares = geometry.factors[parts.factors]
    low = np.concatenate([geometry.low[parts.variables], squares - TAB / 2])
    high = np.concatenate([geometry.high[parts.variables], squares + TAB / 2])
    seen = camera.sees(low, high, 0)
    boxes = rectangles(camera.to_screen(low[seen]) - rim, camera.to_screen(high[seen]) + rim)
    if len(boxes) > _MOST_CARDS:
        painter.drawRects(boxes)
        return
    for box in boxes:
        radius = min(faces.CORNER * camera.scale + rim, box.height() / 4)
        painter.drawRoundedRect(box, radius, radius)


def _message_at(scene: Scene, point: Floats) -> Selection:
    """Each message keeps to the right of its arrow, as seen along its way."""
    geometry, edges = _cards_of(scene), scene.visible.edges
    count, reach = geometry.structure.edge_count, max(1.2 * LANE, 5 / scene.camera.scale)
    near = (geometry.edge_low[edges] - 0.3 < point) & (point < geometry.edge_high[edges] + 0.3)
    edges = edges[near.all(axis=1)]
    own, edges = edges[geometry.is_own[edges]], edges[~geometry.is_own[edges]]
    if len(edges):
        offsets = geometry.offsets(edges, point)
        if abs(offsets[best := np.abs(offsets).argmin()]) <= reach:
            return Selection.of(messages=edges[best] + (offsets[best] < 0) * count)
    # Those between a card and its tabs lie on the rim, so they are taken only while they show.
    both_ways = np.append(own, own + count)
    if scene.selection.message is None and not scene.layers.every_message:
        both_ways = np.intersect1d(
            both_ways, messages.messages_round(geometry.structure, scene.selection)
        )
    is_hit = (np.abs(geometry.rests(both_ways)[0] - point) <= [0.1, LANE]).all(axis=1)
    return Selection.of(messages=both_ways[is_hit][:1])
