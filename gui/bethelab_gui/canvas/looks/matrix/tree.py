"""The tree beside the matrix: what belief propagation sees from one variable."""

from dataclasses import replace
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPolygonF

from bethelab.arrays import Floats, Ints, place_in_row, starts_of
from bethelab.layout.neighbourhoods import Neighbourhood, neighbourhood
from bethelab.model import UNOBSERVED
from bethelab.model.constraints import Satisfaction
from bethelab_gui.base import naming, text
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, mixed
from bethelab_gui.canvas import nodes
from bethelab_gui.canvas.batches import draw_lines, draw_shaded_dots, pen
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS, Geometry, Visible
from bethelab_gui.canvas.lettering import FreeSpace, boxes_round, draw_text, sized_font
from bethelab_gui.canvas.looks.factors import FactorsLook
from bethelab_gui.canvas.looks.matrix.frame import MatrixFrame
from bethelab_gui.canvas.looks.matrix.geometry import MatrixGeometry
from bethelab_gui.canvas.looks.matrix.grid import draw_squares, prior_noun, row_noun
from bethelab_gui.canvas.marks import pill_row
from bethelab_gui.canvas.scene import Scene

_OUT_OF_SIGHT = 1e4
_LEAST_PITCH = 6.5  # pixels between leaves
_LARGEST_RADIUS, _SMALLEST_RING, _SMALLEST_NAMED = 21, 6, 11
_SQUARE = 0.62  # half the side of a factor, as a share of a variable's radius
_MOST_STUBS = 5


class TreeGeometry(Geometry):
    """The places of a neighbourhood: in levels, to fill a `room`. All else is out of sight.

    Each edge stands once in the tree, so messages are drawn here as on a factor graph.
    `pixels` and `radii` are those of the tree's nodes, of which one may stand twice.
    """

    def __init__(self, scene: Scene, frame: MatrixFrame, root: int) -> None:
        structure, theme = scene.graph.structure, scene.theme
        self.root, self.room, self.size = root, frame.tree_room, theme.scale
        caption = 2.6 * QFontMetricsF(theme.font(14)).height()
        room = self.room.adjusted(0, caption, 0, 0)
        grows_down = room.width() > 0.72 * room.height()
        breadth, depth = (room.width(), room.height())[:: 1 if grows_down else -1]
        usable = frame.geometry.edge_row >= 0
        self.tree = tree = neighbourhood(structure, root, usable, int(breadth / _LEAST_PITCH))
        self.is_factor, last = tree.levels % 2 == 1, int(tree.levels[-1])

        largest = min(theme.px(_LARGEST_RADIUS), depth / (2.7 * last + 4))
        leaves = len(tree.levels) - len(np.unique(tree.parents[1:]))
        across = (tree.across - 0.5) * min(breadth, 4 * largest * (leaves + 1))
        self.radii = _radii(tree, across, largest)
        # Leaves that are too small to hold their names have them behind, if there is room.
        are_small = (tree.levels == last) & ~self.is_factor & (self.radii < _SMALLEST_NAMED)
        has_room = not grows_down and breadth / leaves >= theme.px(12)
        self.labelled = np.flatnonzero(
            are_small & (has_room | np.isin(np.arange(len(across)), tree.loop))
        )
        self.step = min((depth - 3.4 * largest) / max(last, 1), 7 * largest)
        down = (tree.levels - last / 2) * self.step - 0.5 * largest
        self.onward = np.array([0.0, 1.0] if grows_down else [1.0, 0.0])
        self.pixels = np.outer(down, self.onward) + np.outer(across, self.onward[::-1])
        self.pixels += room.center().x(), room.center().y()

        scale = float(np.clip(np.median(self.radii) / VARIABLE_RADIUS, 86, 130 * theme.scale))
        width, height = scene.camera.width, scene.camera.height
        self.camera = Camera(width, height, width / 2 / scale, height / 2 / scale, scale)
        variables = np.full((structure.variable_count, 2), _OUT_OF_SIGHT)
        factors = np.full((structure.factor_count, 2), _OUT_OF_SIGHT)
        points = self.pixels / scale
        variables[tree.originals[~self.is_factor]] = points[~self.is_factor]
        factors[tree.originals[self.is_factor]] = points[self.is_factor]
        self.prior = int(frame.geometry.matrix.priors[root])
        if self.prior >= 0:
            factors[self.prior] = points[0] - self.onward[::-1] * 4.6 * largest / scale
        super().__init__(scene.graph, FactorsLook(), variables, factors)

        self.edges, ends = tree.edges[1:], np.stack([points[1:], points[tree.parents[1:]]])
        ends[:, self.is_factor[1:]] = ends[::-1, self.is_factor[1:]]
        self._rims = np.full((structure.edge_count, 2), largest, float)
        rims = np.column_stack([self.radii[1:], self.radii[tree.parents[1:]]])
        self._rims[self.edges] = np.where(self.is_factor[1:, None], rims[:, ::-1], rims)
        self._rims[:, 1] *= _SQUARE
        if self.prior >= 0:
            self.edges = np.append(self.edges, structure.edge_start[self.prior])
            ends = np.append(ends, [[points[0]], [factors[self.prior]]], axis=1)
        self.edge_variables[:] = self.edge_factors[:] = _OUT_OF_SIGHT
        self.edge_variables[self.edges], self.edge_factors[self.edges] = ends
        self.edge_low = np.minimum(self.edge_variables, self.edge_factors)
        self.edge_high = np.maximum(self.edge_variables, self.edge_factors)
        self._visible = Visible(self, self.camera)

    def scene(self, whole: Scene) -> Scene:
        """The same moment, as this geometry shows it."""
        return replace(whole, visible=self._visible)

    def clearances(self, messages: Ints) -> tuple[Floats, Floats]:
        back, edges = np.divmod(messages, max(self.structure.edge_count, 1))
        ring, square = self._rims[edges].T / self.camera.node_scale
        return np.where(back, square, ring), np.where(back, ring, square)

    def copies(self, parts: Selection) -> Ints:
        """The nodes of the tree that stand for these variables and factors."""
        originals = self.tree.originals
        of_factors, of_variables = (np.isin(originals, p) for p in (parts.factors, parts.variables))
        return np.flatnonzero(np.where(self.is_factor, of_factors, of_variables))

    def part_at(self, pixel: QPointF, *, nodes_only: bool) -> Selection:
        """The node here, or else the message whose side of its edge this is."""
        point = np.array([pixel.x(), pixel.y()])
        beyond = np.hypot(*(self.pixels - point).T) - self.radii * np.where(self.is_factor, 0.8, 1)
        if beyond[node := int(beyond.argmin())] <= 2:
            original = self.tree.originals[node]
            return (
                Selection.of(factors=original) if self.is_factor[node] else Selection.of(original)
            )
        if self.prior >= 0 and np.abs(self.prior_pixel - point).max() <= _SQUARE * self.radii[0]:
            return Selection.of(factors=self.prior)
        found = self._visible.part_at(point / self.camera.scale)
        return NO_SELECTION if nodes_only else Selection.of(messages=found.messages)

    def free_space(self) -> FreeSpace:
        space = FreeSpace(self.camera)
        for radius in np.unique(self.radii).tolist():
            space.take_discs(self.pixels[self.radii == radius], radius + 2)
        highest = float((self.pixels[:, 1] - self.radii).min())
        space.take(QRectF(0, 0, self.camera.width, highest - 4))  # the caption, and above
        space.take(QRectF(0, 0, self.room.left() - 4, self.camera.height))
        space.take(QRectF(0, self.room.bottom(), self.camera.width, self.camera.height))
        space.add_lines(self.pixels[1:], self.pixels[self.tree.parents[1:]])
        return space

    def pills(self, scene: Scene) -> list[QRectF]:
        """The root's states, while it is selected: beside it, where no branch leaves."""
        if scene.selection.variable != self.root or not (row := pill_row(scene, self.root, 0, 0)):
            return []
        whole, (x, y) = row[0] | row[-1], self.pixels[0].tolist()
        if self.onward[1]:
            shift = QPointF(x + self.radii[0] + 10 - whole.left(), y - whole.height() / 2)
            return [pill.translated(shift) for pill in row]
        tops = y + self.radii[0] + 9 + (whole.height() + 3) * np.arange(len(row))
        right = x + self.radii[0]
        return [p.translated(right - p.right(), top) for p, top in zip(row, tops, strict=True)]

    @property
    def prior_pixel(self) -> Floats:
        return self.camera.to_screen(self.factors[self.prior])


def _radii(tree: Neighbourhood, across: Floats, largest: float) -> Floats:
    """The nodes of a level are alike, unless they would touch. The loop's ends have more room."""
    radii = np.empty(len(across))
    for level in range(tree.levels[-1] + 1):
        row = np.flatnonzero(tree.levels == level)
        row = row[np.argsort(across[row])]
        gaps = np.diff(across[row], prepend=-np.inf, append=np.inf).clip(0, 3 * largest)
        room = np.minimum(gaps[:-1], gaps[1:])
        usual = np.where(np.isin(row, tree.loop), 0.66 * room, 0).clip(np.quantile(room, 0.3))
        radii[row] = np.minimum(room, usual) * (0.56 if level % 2 else 0.45)
    return np.minimum(radii, largest).round(1)


def tree_of(scene: Scene, frame: MatrixFrame) -> TreeGeometry | None:
    """Round the selected variable. The last tree stays for as long as it holds the selection."""
    geometry, structure, selection = frame.geometry, frame.geometry.structure, scene.selection
    if frame.tree_room.isEmpty() or structure.variable_count == 0:
        return None
    last, root = geometry.tree, selection.variable
    edges = geometry.edges_of(selection) if selection.message is not None else NO_SELECTION.edges
    if selection.factor is not None:
        edges = np.r_[structure.edges_of_factor(selection.factor)]
    if len(edges) and not (last and np.isin(edges, last.edges).any()):
        root = int(structure.edge_variable[edges[0]])
    if root is None and last:
        root = last.root
    if root is None:  # the first with branches enough to look like a tree
        root = int(np.minimum(structure.degrees - geometry.has_prior, 3).argmax())
    wanted = root, frame.tree_room, scene.theme.scale
    if last is None or (last.root, last.room, last.size) != wanted:
        last = geometry.tree = TreeGeometry(scene, frame, root)
    return last


def draw_tree_glow(painter: QPainter, tree: TreeGeometry, parts: Selection, colour: QColor) -> None:
    edges = np.append(parts.edges, parts.messages % max(tree.structure.edge_count, 1))
    edges = np.intersect1d(edges, tree.edges)
    starts, stops = (
        tree.camera.to_screen(points[edges]) for points in (tree.edge_variables, tree.edge_factors)
    )
    draw_lines(painter, starts, stops, pen(colour, 6))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    draw_outlines(painter, tree, parts)


def draw_outlines(painter: QPainter, tree: TreeGeometry, parts: Selection) -> None:
    """Round every copy of these nodes, with the painter's pen and brush."""
    for node in tree.copies(parts).tolist():
        _draw_outline(painter, tree.pixels[node], tree.radii[node], bool(tree.is_factor[node]))
    if tree.prior in parts.factors:
        _draw_outline(painter, tree.prior_pixel, 0.7 * tree.radii[0], is_square=True)


def _draw_outline(painter: QPainter, centre: Floats, radius: float, is_square: bool) -> None:
    half = radius * (_SQUARE if is_square else 1) + min(1.5 + radius / 5, 5)
    corner = half / 3 if is_square else half
    left, top = (centre - half).tolist()
    painter.drawRoundedRect(QRectF(left, top, 2 * half, 2 * half), corner, corner)


def draw_branches(painter: QPainter, scene: Scene, frame: MatrixFrame, tree: TreeGeometry) -> None:
    """The edge of a negated literal is dashed. Stubs stand for the children that are left out."""
    theme, shape, pixels = scene.theme, tree.tree, tree.pixels
    negated = frame.geometry.matrix.wanted[shape.edges[1:]] == 0
    width = theme.scale * (1.5 if len(pixels) < 40 else 1)
    for style, chosen in ((Qt.PenStyle.SolidLine, ~negated), (Qt.PenStyle.DashLine, negated)):
        line = _blunt(theme.edge, width, style)
        draw_lines(painter, pixels[1:][chosen], pixels[shape.parents[1:]][chosen], line)
    if tree.prior >= 0:
        draw_lines(painter, pixels[:1], tree.prior_pixel[None], pen(theme.edge, width))
    counts = shape.hidden.clip(0, _MOST_STUBS)
    counts[np.union1d(shape.loop[:1], shape.loop[-1:])] = counts[tree.labelled] = 0
    owners = np.repeat(np.arange(len(counts)), counts)
    spread = (place_in_row(starts_of(counts)) + 0.5) / counts[owners] - 0.5
    radii = tree.radii[owners]
    tips = np.outer(np.minimum(radii + 11, 0.8 * tree.step), tree.onward)
    tips += np.outer(1.9 * spread * radii, tree.onward[::-1])
    draw_lines(painter, pixels[owners], pixels[owners] + tips, _blunt(faded(theme.edge, 0.55), 1))


def _blunt(colour: str | QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """Round ends on so many lines and dashes would take ten times as long."""
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.FlatCap)


def draw_tree_loop(painter: QPainter, scene: Scene, tree: TreeGeometry) -> None:
    """Its two arms, and an equals sign between the two copies of the node where they meet."""
    loop, colour = tree.tree.loop, scene.theme.lit
    points, width = tree.pixels[loop], scene.theme.px(3)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(colour, 0.11))
    painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))
    is_negated = cast(MatrixGeometry, scene.geometry).matrix.wanted[tree.tree.loop_edges] == 0
    for style, chosen in ((Qt.PenStyle.SolidLine, ~is_negated), (Qt.PenStyle.DashLine, is_negated)):
        draw_lines(painter, points[:-1][chosen], points[1:][chosen], pen(colour, width, style))
    for aside in np.outer([-1, 1], 0.9 * width * tree.onward):
        draw_lines(painter, points[:1] + aside, points[-1:] + aside, pen(colour, 0.7 * width))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    for end in loop[[0, -1]].tolist():
        _draw_outline(painter, tree.pixels[end], tree.radii[end], bool(tree.is_factor[end]))


def draw_nodes(
    painter: QPainter, scene: Scene, frame: MatrixFrame, tree: TreeGeometry, status: Ints
) -> None:
    theme, originals, kinds = scene.theme, tree.tree.originals, frame.geometry.matrix.kinds
    for radius in np.unique(tree.radii).tolist():
        squares, rings = (
            np.flatnonzero((tree.radii == radius) & kind)
            for kind in (tree.is_factor, ~tree.is_factor)
        )
        factors, side = originals[squares], 2 * _SQUARE * radius
        draw_squares(painter, theme, tree.pixels[squares], side, kinds[factors], status[factors])
        if radius >= _SMALLEST_RING:
            for node in rings.tolist():
                _draw_variable(painter, scene, int(originals[node]), tree.pixels[node], radius)
        elif len(rings):
            dots = scene.variable_shades.of(originals[rings])
            draw_shaded_dots(painter, tree.pixels[rings], dots, 2 * radius, theme.edge)
    font = sized_font(scene, theme.px(12))
    for node in tree.labelled.tolist() if scene.layers.names else ():
        name, metrics = naming.variable(scene.graph, originals[node]), QFontMetricsF(font)
        size = np.array([metrics.horizontalAdvance(name), metrics.capHeight()])
        place = tree.pixels[node] + tree.onward * (tree.radii[node] + 5 + size / 2)
        draw_text(painter, QPointF(*place), name, font, theme.muted)
    if tree.prior >= 0:
        side, centre = 1.4 * _SQUARE * tree.radii[0], tree.prior_pixel[None]
        satisfied = np.array([Satisfaction.SATISFIED])
        draw_squares(painter, theme, centre, side, kinds[[tree.prior]], satisfied)
        font = sized_font(scene, theme.px(11))
        above = QPointF(*centre[0]) - QPointF(0, side / 2 + 0.75 * font.pixelSize())
        draw_text(painter, above, prior_noun(frame.geometry.matrix), font, theme.muted)


def _draw_variable(
    painter: QPainter, scene: Scene, variable: int, pixel: Floats, radius: float
) -> None:
    theme, centre, beliefs = scene.theme, QPointF(*pixel), scene.beliefs
    states = scene.graph.structure.states_of(variable)
    is_observed = scene.graph.freeze().observed[variable] != UNOBSERVED
    shown = beliefs is not None and scene.layers.beliefs
    tint = mixed(theme.raised, scene.variable_shades.colour(variable), 0.3 if shown else 0)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.factor) if is_observed else tint)
    painter.drawEllipse(centre, 0.9 * radius, 0.9 * radius)
    nodes.draw_ring(
        painter, scene, centre, radius, beliefs[states] if beliefs is not None and shown else None
    )
    if radius >= _SMALLEST_NAMED and scene.layers.names:
        name, font = naming.variable(scene.graph, variable), theme.font()
        font.setPixelSize(round(0.8 * radius))
        width = QFontMetricsF(font).horizontalAdvance(name)
        font.setPixelSize(max(round(0.8 * radius * min(1.36 * radius / max(width, 1), 1)), 1))
        if font.pixelSize() >= 7:
            draw_text(painter, centre, name, font, theme.canvas if is_observed else theme.text)


def draw_factor_names(
    painter: QPainter, scene: Scene, tree: TreeGeometry, factors: Ints, space: FreeSpace
) -> None:
    font = sized_font(scene, scene.theme.px(13))
    metrics = QFontMetricsF(font)
    for node in tree.copies(Selection.of(factors=factors)).tolist():
        name = naming.factor(scene.graph, tree.tree.originals[node])
        size = QSizeF(metrics.horizontalAdvance(name), metrics.ascent())
        places = boxes_round(QPointF(*tree.pixels[node]), tree.radii[node] + 7, size)
        if box := space.claim(places):
            draw_text(painter, box.center(), name, font, scene.theme.muted)


def draw_caption(painter: QPainter, scene: Scene, tree: TreeGeometry, *, marks_loop: bool) -> None:
    theme, shape, graph = scene.theme, tree.tree, scene.graph

    def named(variable: int) -> str:
        name = naming.variable(graph, variable)
        return f"variable {name}" if name.isdigit() else name

    lines = [(f"The tree round {named(tree.root)}", theme.text, True)]
    if len(shape.loop) and marks_loop:
        end = shape.loop[0]
        noun = row_noun(cast(MatrixGeometry, scene.geometry).matrix)
        twice = f"a {noun}" if tree.is_factor[end] else named(shape.originals[end])
        lines.append(
            (f"{twice} appears twice: a loop of {len(shape.loop) - 1} edges", theme.good, False)
        )
    elif len(shape.loop) == 0:
        reach = "" if shape.reach is None else f" within {text.counted(shape.reach, 'edge')}"
        lines.append((f"no loop closes{reach}", theme.muted, False))
    height = QFontMetricsF(theme.font(14)).height()
    top = max(tree.room.top(), tree.pixels[:, 1].min() - tree.radii[0] - 3.2 * height)
    for number, (words, colour, is_bold) in enumerate(lines):
        font = sized_font(scene, theme.px(14), bold=is_bold)
        if QFontMetricsF(font).horizontalAdvance(words) > tree.room.width() + 16:
            words = words.rpartition(": ")[2]
        words = QFontMetricsF(font).elidedText(
            words, Qt.TextElideMode.ElideRight, tree.room.width() + 16
        )
        centre = QPointF(tree.room.center().x(), top + (0.5 + 1.1 * number) * height)
        draw_text(painter, centre, words, font, colour)
