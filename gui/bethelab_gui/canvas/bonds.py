"""Edges. Those of a bond are as wide as it is strong, and dashed if it is repulsive."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bethelab.analysis.couplings import couplings
from bethelab.arrays import Floats, Ints
from bethelab.model import Kind
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.theme import faded, mixed
from bethelab_gui.canvas.batches import draw_curves
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.canvas.shades import saturated

_LEVELS = 24
_THINNEST, _WIDEST = 0.008, 0.095  # in the model's units
_MOST_INK = 0.22  # the share of the picture that lines may cover before they thin and fade
_MOST_WIDE = 12_000
_MOST_SAMPLED = 1_500
_HAIRLINE_PIXELS_AT_A_TIME, _WIDE_PIXELS_AT_A_TIME = 60_000, 12_000


class _Style(IntEnum):
    """How an edge is drawn. The last three are a bond's sign, counted from `UNSIGNED`."""

    PLAIN = 0
    NEGATED = 1  # of a negated literal
    REPULSIVE = 2
    UNSIGNED = 3
    ATTRACTIVE = 4


def draw_edges(
    painter: QPainter, scene: Scene, edges: Ints, boldness: float = 1.0, reach: float = np.inf
) -> Iterator[None]:
    """In batches, from each factor towards its variable. A short edge stops after `reach`."""
    geometry, camera = scene.geometry, scene.camera
    sample = edges[:: len(edges) // 500 + 1]
    lengths = (geometry.edge_high[sample] - geometry.edge_low[sample]).max(axis=1) * camera.scale
    typical = lengths.clip(0, camera.width).sum() / max(len(sample), 1) + 15
    pens = _Pens(scene, boldness)
    count = int((_WIDE_PIXELS_AT_A_TIME if pens.are_wide else _HAIRLINE_PIXELS_AT_A_TIME) / typical)
    for first in range(0, len(edges), count + 1):
        batch = edges[first : first + count + 1]
        starts, stops = geometry.edge_factors[batch], geometry.edge_variables[batch]
        controls, length = geometry.controls(batch), np.maximum(np.hypot(*(stops - starts).T), 1e-9)
        if reach < np.inf:
            stops = starts + (stops - starts) * np.where(length < 0.51, reach / length, 1)[:, None]
            controls = (starts + stops) / 2
        if pens.are_wide:  # The halves of a bond overlap, or a seam would show.
            starts = starts - (stops - starts) * (0.3 / camera.scale / length)[:, None]
        curves = camera.to_screen(np.array([starts, controls, stops]))
        styles, levels = _styles(scene, batch)
        keys = levels * len(_Style) + styles  # The strongest lie on top.
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(edges) < 30_000)
        for key in np.unique(keys).tolist():
            start, control, stop = curves[:, keys == key]
            draw_curves(painter, start, control, stop, pens.pen(*divmod(key, len(_Style))))
        painter.restore()
        yield


def _styles(scene: Scene, edges: Ints) -> tuple[Ints, Ints]:
    """Each edge's style, and its strength in `_LEVELS`."""
    flat = scene.graph.freeze()
    factors = flat.structure.edge_factor[edges]
    styles, levels = flat.edge_negated[edges].astype(np.int64), np.zeros(len(edges), np.int64)
    if scene.layers.factors:
        # A square that bears a sign says what it is by itself.
        is_signed = (flat.kinds[factors] != Kind.TABLE) & scene.geometry.has_square[factors]
        is_bond = (flat.structure.arities[factors] == 2) & ~is_signed
        strengths, signs = couplings(flat, factors[is_bond])
        styles[is_bond] = _Style.UNSIGNED + signs
        levels[is_bond] = np.rint(saturated(strengths) * _LEVELS)
    return styles, levels


class _Pens:
    """The pens of one view. Where edges pile up they thin and fade, to a texture, not a slab."""

    def __init__(self, scene: Scene, boldness: float) -> None:
        self._scene, visible = scene, scene.visible
        room = _MOST_INK / max(visible.ink, 1e-9)  # the mean width that would cover so much
        self._unit = min(scene.camera.scale * boldness, room / (0.45 * _WIDEST))
        self._plain = min(scene.theme.scale * min(max(scene.camera.scale / 100, 1), 2.4), room)
        self.are_wide = room > 1.1 and len(visible.edges) <= _MOST_WIDE and scene.camera.scale > 9
        self._opacity = min(max(2 * room, 0.04), 1)
        self._plain_opacity = min(max(room / 4, 0.35), 1) if len(visible.edges) > 300 else 1

    def pen(self, level: int, style: int) -> QPen:
        theme, share, scale = self._scene.theme, level / _LEVELS, self._scene.camera.scale
        colour, width = QColor(theme.edge), self._plain
        if style >= _Style.REPULSIVE:
            full = (theme.repulsive, theme.edge, theme.attractive)[style - _Style.REPULSIVE]
            colour = mixed(theme.canvas, full, min(0.4 + 1.8 * share, 1))
            width = max(self._unit * (_THINNEST + (_WIDEST - _THINNEST) * share), 0.8 + 1.4 * share)
        elif not self._scene.layers.factors:
            colour = mixed(theme.edge, theme.canvas, 0.25)
        if not self.are_wide:
            colour, width = faded(colour, self._opacity), 0
        if style < _Style.REPULSIVE:
            colour = faded(colour, min(colour.alphaF(), self._plain_opacity))
        line = QPen(colour, 0 if width <= 1 else width, c=Qt.PenCapStyle.FlatCap)
        if style == _Style.REPULSIVE or (style == _Style.NEGATED and self._opacity == 1):
            # Half a gap comes first, so that even the shortest bond is broken in its middle.
            dash, unit = max(0.06 * min(scale, 260), 1.3 * width, 3), max(width, 1)
            gap = min(max(0.6 * dash, 2.5), 0.25 * scale)
            line.setDashPattern([dash / unit, gap / unit])
            line.setDashOffset((dash + gap / 2) / unit)
        return line


def sampled_couplings(scene: Scene) -> tuple[Floats, Ints]:
    """The strengths and signs of bonds from all over the model."""
    flat, count = scene.graph.freeze(), scene.geometry.structure.factor_count
    factors = np.arange(0, count, count // _MOST_SAMPLED | 1)
    return couplings(flat, factors[flat.structure.arities[factors] == 2])


def bond_entries(scene: Scene) -> list[LegendEntry]:
    """For the legend: the kinds of bond that are in view."""
    edges = scene.visible.edges
    styles = set(_styles(scene, edges[:: len(edges) // _MOST_SAMPLED | 1])[0].tolist())
    known = {
        _Style.ATTRACTIVE: LegendEntry("attractive", Symbol.LINE, "attractive"),
        _Style.REPULSIVE: LegendEntry("repulsive", Symbol.DASHES, "repulsive"),
        _Style.UNSIGNED: LegendEntry("other bond", Symbol.LINE, "edge"),
    }
    if not styles & {_Style.ATTRACTIVE, _Style.REPULSIVE}:
        known[_Style.UNSIGNED] = LegendEntry("as wide as it is strong", Symbol.LINE, "edge")
    if scene.layers.factors and scene.visible.ink < 2 * _MOST_INK:
        known[_Style.NEGATED] = LegendEntry("negated", Symbol.DASHES, "edge")
    return [entry for style, entry in known.items() if style in styles]
