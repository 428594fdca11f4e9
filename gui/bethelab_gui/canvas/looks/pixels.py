"""The look `pixels`: a lattice as a picture, with a tile for each variable."""

import math
from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from bethelab import FactorGraph
from bethelab.analysis.couplings import couplings
from bethelab.arrays import Floats, Ints
from bethelab.model import UNOBSERVED
from bethelab.run.frames import Frame
from bethelab_gui.base import naming
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import LIGHT, faded
from bethelab_gui.canvas import batches, bonds, frustration, legend, messages, squares
from bethelab_gui.canvas.flight import Flock
from bethelab_gui.canvas.geometry import Detail, Geometry, Visible
from bethelab_gui.canvas.lettering import box_at, draw_text, sized_font
from bethelab_gui.canvas.looks.edges import BondGeometry, EdgesLook, bond_edges
from bethelab_gui.canvas.looks.factors import selection_texts
from bethelab_gui.canvas.looks.look import Drag, Look
from bethelab_gui.canvas.looks.picture import picture_entry, picture_in, picture_shades
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.canvas.shades import Shades, saturated
from bethelab_gui.workspace import Colouring

_FEWEST_VARIABLES = 900
_SAMPLED = 2_000
_GAP = 0.28  # between tiles, where bonds are drawn in it
_SMALLEST_SCALE_OF_BONDS, _SMALLEST_SCALE_OF_TILES, _SMALLEST_SCALE_OF_WALLS = 28, 12, 4
_WALLS_AT_A_TIME = 3_000


class SiteGeometry(BondGeometry):
    """The places of a lattice's tiles: each variable is at its nearest site."""

    def __init__(self, graph: FactorGraph, look: Look) -> None:
        on_sites = graph.copy()
        on_sites.move_variables(np.arange(graph.variable_count), _sites(graph.positions))
        on_sites.move_factors(np.arange(graph.factor_count), (np.nan, np.nan))
        super().__init__(on_sites, look)
        self.box = self.box[0] - 0.2, self.box[1] + 0.2

    def position_at(self, point: Floats) -> Floats:
        """The site here, or else the first free one to its right: a tile must not hide another."""
        x, y = np.round(point - self.variables[0]) + self.variables[0]
        taken = self.variables[np.abs(self.variables[:, 1] - y) < 0.5, 0]
        steps = np.setdiff1d(np.arange(len(taken) + 1), np.round(taken - x))
        return np.array([x + steps[0], y])


class PixelsLook(EdgesLook):
    """A lattice. From afar it is a picture of the beliefs; nearer, bonds show between the tiles."""

    name, title, needs = "pixels", "Pixels", "a pairwise model laid out on a square lattice"

    def can_show(self, graph: FactorGraph) -> bool:
        """A few variables may have been dragged off their sites. They are drawn at the nearest."""
        if graph.variable_count < 2 or not super().can_show(graph):
            return False
        sample = graph.positions[:: graph.variable_count // _SAMPLED + 1]
        off_site = np.abs(sample - _sites(sample)).max(axis=1) > 1e-6
        return bool(off_site.mean() <= 0.25)

    def suits(self, graph: FactorGraph) -> bool:
        """Large, with most sites filled, and with bonds between neighbours."""
        structure, positions = graph.structure, graph.positions
        pairs = np.flatnonzero(structure.arities == 2)
        if graph.variable_count < _FEWEST_VARIABLES or len(pairs) == 0:
            return False
        ends = structure.scopes(pairs[:: len(pairs) // _SAMPLED | 1])
        steps = np.abs(positions[ends[:, 0]] - positions[ends[:, 1]]).max(axis=1)
        width, height = (np.ptp(each) + 1 for each in positions.T)
        is_full = width * height <= 2 * graph.variable_count and min(width, height) > 2
        return bool(is_full and np.mean(steps < 1.01) > 0.8)

    def geometry(self, graph: FactorGraph) -> Geometry:
        return SiteGeometry(graph, self)

    def detail(self, visible: Visible) -> Detail:
        is_near = visible.camera.scale >= 60 and len(visible.variables) <= 450
        return super().detail(visible) if is_near else Detail.HEAT_MAP

    def paint_background(self, painter: QPainter, scene: Scene) -> None:
        camera, cells = scene.camera, scene.geometry.cells
        batches.draw_heat_map(painter, scene, _shades(scene))
        if picture_in(scene):  # whose white would run into the paper
            size = QSizeF(cells.columns, cells.rows) * cells.size * camera.scale
            painter.setPen(batches.pen(scene.theme.edge, 1))
            painter.drawRect(QRectF(QPointF(*camera.to_screen(cells.corner)), size))
        gap = _gap(scene) * camera.scale
        if gap and cells.size == 1:
            left, top = (
                np.mod(camera.to_screen(cells.corner), camera.scale) - gap / 2 - camera.scale
            )
            paper = QColor(scene.theme.canvas)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            for step in range(math.ceil(max(camera.width, camera.height) / camera.scale) + 2):
                painter.fillRect(QRectF(left + step * camera.scale, 0, gap, camera.height), paper)
                painter.fillRect(QRectF(0, top + step * camera.scale, camera.width, gap), paper)

    def paint_glow(self, painter: QPainter, scene: Scene, parts: Selection, colour: QColor) -> None:
        """A frame round each tile, since a halo would pass for a belief."""
        if scene.camera.scale < _SMALLEST_SCALE_OF_TILES or len(parts.variables) > 3_000:
            super().paint_glow(painter, scene, parts, colour)
            return
        super().paint_glow(painter, scene, parts ^ Selection.of(parts.variables), colour)
        _draw_frames(painter, scene, parts.variables, faded(colour, 1), 0.04)

    def paint_model(self, painter: QPainter, scene: Scene) -> Iterator[None]:
        visible, structure = scene.visible, scene.geometry.structure
        if _shows_bonds(scene):
            yield from bonds.draw_edges(painter, scene, bond_edges(scene), 2.2, _GAP / 2)
        elif _shows_walls(scene):
            yield from _draw_walls(painter, scene)
        yield from frustration.draw_frustration(painter, scene, as_dots=True)
        if visible.detail >= Detail.NODES and scene.layers.factors:
            unary = visible.factors[structure.arities[visible.factors] == 1]
            squares.draw_fields(painter, scene, unary, boxed=False)
        if scene.camera.scale >= _SMALLEST_SCALE_OF_TILES:
            observed = scene.graph.freeze().observed[visible.variables] != UNOBSERVED
            _draw_frames(
                painter, scene, visible.variables[observed], QColor(scene.theme.factor), 0.05
            )

    def paint_state(self, painter: QPainter, scene: Scene) -> None:
        if scene.visible.detail >= Detail.NODES:
            font, shades = _font(scene), _shades(scene)
            for variable, name, box in _names(scene):
                is_dark = shades.colour(variable).lightnessF() < 0.5
                colour = LIGHT.raised if is_dark else LIGHT.text
                draw_text(painter, box.center(), name, font, colour)
            self.paint_selected(painter, scene)
        elif _is_blank(scene):
            middle = QPointF(*scene.camera.to_screen(np.mean(scene.geometry.box, axis=0)))
            words = f"{scene.graph.variable_count:,} sites, all undecided so far"
            draw_text(painter, middle, words, scene.theme.font(16), scene.theme.muted)

    def legend(self, scene: Scene) -> list[LegendEntry]:
        entries = [
            *frustration.frustration_entries(scene, as_dots=True),
            *messages.message_entries(scene),
            *(
                [picture_entry(scene)]
                if picture_in(scene)
                else legend.belief_entries(scene, ticks=False)
            ),
        ]
        if _shows_bonds(scene):
            entries += bonds.bond_entries(scene)
        elif _shows_walls(scene):
            entries.append(LegendEntry("repulsive bond", Symbol.TICK))
        return entries + (
            squares.field_entries(scene) if scene.visible.detail >= Detail.NODES else []
        )

    def flock(self, scene: Scene, frame: Frame) -> Flock:
        if scene.visible.detail < Detail.NODES:
            return Flock(scene, frame)
        boxes = [each.box for each in selection_texts(scene)[0]]
        boxes += [box for _, _, box in _names(scene)]
        return Flock(scene, frame, boxes, bond_edges(scene) if len(frame.sent) > 1 else None)

    def paint_pointer(self, painter: QPainter, scene: Scene, parts: Selection) -> None:
        if scene.visible.detail >= Detail.NODES:
            super().paint_pointer(painter, scene, parts)
        else:
            _draw_frames(painter, scene, parts.variables[:200], QColor(scene.theme.text), 0.03)

    def part_at(self, scene: Scene, point: Floats, ignored: Selection | None = None) -> Selection:
        if part := super().part_at(scene, point, ignored):
            return part
        variables = scene.visible.variables
        on_tile = np.abs(scene.geometry.variables[variables] - point).max(axis=1) < (1 - _GAP) / 2
        tile = Selection.of(variables[on_tile][:1])
        return Selection.of() if ignored and ignored.covers(tile) else tile

    def drag_from(self, scene: Scene, node: Selection, pixel: QPointF) -> Drag:
        """The sites are fixed, so a drag joins two tiles, or from afar selects."""
        return Drag.LINK if scene.visible.detail >= Detail.NODES else Drag.SELECT


def _sites(positions: Floats) -> Floats:
    """The nearest sites of the lattice of unit spacing on which most of these lie."""
    positions = np.nan_to_num(positions)
    offset = np.median(np.round(positions[:_SAMPLED], 6) % 1, axis=0)
    return np.asarray(np.round(positions - offset) + offset)


def _shades(scene: Scene) -> Shades:
    picture = picture_in(scene)
    return picture_shades(scene, picture) if picture else scene.variable_shades


def _is_blank(scene: Scene) -> bool:
    """Whether the picture is one plain grey, as it is before the first sweep."""
    is_start = scene.frame is not None and scene.frame.sweeps < 1 and scene.beliefs is not None
    if picture_in(scene) or not (
        is_start and scene.layers.beliefs and scene.colouring is Colouring.BELIEF
    ):
        return False
    return not (scene.variable_shades.index.any() or _shows_bonds(scene) or _shows_walls(scene))


def _shows_bonds(scene: Scene) -> bool:
    """From afar, only if they differ."""
    if scene.visible.detail >= Detail.NODES:
        return True
    if scene.camera.scale < _SMALLEST_SCALE_OF_BONDS or not scene.layers.factors:
        return False
    strengths, signs = bonds.sampled_couplings(scene)
    return len(signs) > 0 and bool(np.ptp(saturated(strengths)) > 0.02 or (signs < 0).any())


def _shows_walls(scene: Scene) -> bool:
    is_legible = scene.layers.factors and scene.camera.scale >= _SMALLEST_SCALE_OF_WALLS
    return is_legible and bool((bonds.sampled_couplings(scene)[1] < 0).any())


def _gap(scene: Scene) -> float:
    if _shows_bonds(scene):
        return _GAP
    return 1 / scene.camera.scale if scene.camera.scale >= _SMALLEST_SCALE_OF_TILES else 0


def _draw_walls(painter: QPainter, scene: Scene) -> Iterator[None]:
    """With no room between the tiles, a repulsive bond is the line that parts its two."""
    geometry, camera, structure = scene.geometry, scene.camera, scene.geometry.structure
    colour = scene.theme.text
    factors = scene.visible.factors[structure.arities[scene.visible.factors] == 2]
    for first in range(0, len(factors), _WALLS_AT_A_TIME):
        batch = factors[first : first + _WALLS_AT_A_TIME]
        strengths, signs = couplings(scene.graph.freeze(), batch)
        edges = structure.edge_start[batch]
        middles = geometry.edge_factors[edges]
        across = (geometry.edge_variables[edges] - middles)[:, ::-1]
        levels = np.ceil(4 * saturated(strengths)) * (signs < 0) * (np.hypot(*across.T) < 0.51)
        for level in range(1, 5):
            starts, stops = (
                camera.to_screen((middles + s * across)[levels == level]) for s in (-1, 1)
            )
            width = camera.scale * level / 24
            line = batches.pen(faded(colour, 0.15 + level / 7), width if width > 1 else 0)
            batches.draw_lines(painter, starts, stops, line)
        yield


def _draw_frames(
    painter: QPainter, scene: Scene, variables: Ints, colour: QColor, width: float
) -> None:
    camera = scene.camera
    side = max((1 - _gap(scene)) * camera.scale, 5)
    painter.setPen(batches.pen(colour, max(width * camera.scale, 1.5)))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    centres = camera.to_screen(scene.geometry.variables[variables]).tolist()
    painter.drawRects([box_at(QPointF(x, y), QSizeF(side, side)) for x, y in centres])


def _font(scene: Scene) -> QFont:
    return sized_font(scene, max(0.14 * scene.camera.scale, 10))


def _names(scene: Scene) -> list[tuple[int, str, QRectF]]:
    """Those that fit on their tiles."""
    metrics, variables = QFontMetricsF(_font(scene)), scene.visible.variables
    centres = scene.camera.to_screen(scene.geometry.variables[variables]).tolist()
    named = []
    for variable, (x, y) in zip(variables.tolist(), centres, strict=True):
        name = naming.variable(scene.graph, variable)
        size = metrics.size(0, name)
        if scene.layers.names and size.width() < (1 - _GAP) * scene.camera.scale:
            named.append((variable, name, box_at(QPointF(x, y), size)))
    return named
