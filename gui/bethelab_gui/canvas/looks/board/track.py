"""The board of a track: position against time, over the chain of variables itself."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from bethelab.arrays import Floats
from bethelab.families.applications import Track
from bethelab.families.applications.tracks import NAMES
from bethelab.run.methods import is_max_product
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.theme import faded, mixed
from bethelab_gui.canvas.batches import draw_dots, draw_lines, draw_pixels, pen
from bethelab_gui.canvas.lettering import draw_text
from bethelab_gui.canvas.looks.board.board import Board, corners, polygon, rectangle, shown_beliefs
from bethelab_gui.canvas.scene import Scene

_ASPECT, _FEWEST_STEPS = 0.62, 16
_GAP, _RUNG = 0.04, 0.07  # as shares of the height
_LEVELS, _STRONGEST = 64, 0.62
_SMALLEST_SCALE_OF_NODES = 4


class TrackBoard(Board):
    """A step is one unit wide. Two chains have a panel each, with the ladder between them."""

    def __init__(self, track: Track) -> None:
        self._track, chains = track, track.chains
        whole = _ASPECT * max(track.steps, _FEWEST_STEPS)
        gap, rung = _GAP * whole, _RUNG * whole
        self._height = (whole - chains * gap - (chains - 1) * rung) / chains
        self._tops = [0.0, whole - self._height][:chains]
        chain, step = np.divmod(np.arange(chains * track.steps), track.steps)
        self.places = np.column_stack([step + 0.5, self._height + gap + rung * chain])
        self.box = np.array([-0.2, -0.2]), np.array([track.steps + 0.2, whole + gap / 2])

    def paint(self, painter: QPainter, scene: Scene) -> None:
        track, beliefs = self._track, shown_beliefs(scene)
        shape = track.chains, track.steps, track.positions
        for chain, own in enumerate(np.ones(shape) if beliefs is None else beliefs.reshape(shape)):
            painter.save()
            self._paint_panel(painter, scene, chain, own)
            painter.restore()
        self._paint_chains(painter, scene)

    def _paint_panel(self, painter: QPainter, scene: Scene, chain: int, beliefs: Floats) -> None:
        track, theme, top = self._track, scene.theme, self._tops[chain]
        panel = rectangle(scene, (0, top), (track.steps, top + self._height))
        weight = min(theme.scale**0.7, max(scene.camera.scale / 3, 0.45), panel.height() / 90)

        def path(positions: Floats) -> Floats:
            heights = top + self._height * (1 - (positions + 0.5) / track.positions)
            return np.column_stack([np.arange(track.steps) + 0.5, heights])

        shares = np.linspace(0, _STRONGEST, _LEVELS).tolist()
        ramp = np.array([mixed(theme.raised, theme.accent, s).rgba() for s in shares], np.uint32)
        leads = (beliefs - beliefs.min(axis=1, keepdims=True)) / beliefs.max(axis=1, keepdims=True)
        levels = (leads * (_LEVELS - 1)).astype(int)
        draw_pixels(painter, panel, np.ascontiguousarray(ramp[levels.T[::-1]]))
        painter.setPen(pen(theme.edge, 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(panel)
        on_board = track.readings[chain].clip(-0.5, track.positions - 0.5)
        readings, is_on = scene.camera.to_screen(path(on_board)), on_board == track.readings[chain]
        draw_dots(painter, readings[is_on], theme.good, 7 * weight, round_=True, rim=theme.raised)
        draw_dots(painter, readings[~is_on], theme.raised, 7 * weight, round_=True, rim=theme.good)
        likeliest, has_heard = (
            scene.camera.to_screen(path(beliefs.argmax(axis=1))),
            leads.max(axis=1) > 0.5,
        )
        steps = np.flatnonzero(has_heard[1:] & has_heard[:-1])
        draw_lines(painter, likeliest[steps], likeliest[steps + 1], pen(theme.accent, 3.2 * weight))
        painter.setPen(pen(theme.text, 1.8 * weight, theme.method("exact")[1]))
        painter.drawPolyline(polygon(scene, path(track.truth[chain])))
        font = theme.font(12)
        metrics, words = QFontMetricsF(font), f"↑ {NAMES[chain]}'s position   → time"
        if scene.layers.names and panel.height() > 4 * metrics.height():
            size = metrics.size(0, words)
            is_high = track.truth[chain, : track.steps // 2 + 1].mean() > track.positions / 2
            down = panel.bottom() - size.height() if is_high else panel.top() + size.height()
            centre = QPointF(panel.left() + size.width() / 2 + 10, down)
            draw_text(painter, centre, words, font, theme.muted, faded(theme.raised, 0.9))

    def _paint_chains(self, painter: QPainter, scene: Scene) -> None:
        theme, scale, track = scene.theme, scene.camera.scale, self._track
        nodes = scene.camera.to_screen(self.places).reshape(track.chains, track.steps, 2)
        draw_lines(painter, nodes[:, 0], nodes[:, -1], pen(theme.factor, 1.5))
        if track.chains == 2:
            rung = faded(theme.factor, min(0.15 + track.coupling, 1, scale / 3))
            draw_lines(painter, nodes[0], nodes[1], pen(rung, 1.2))
        if scale >= _SMALLEST_SCALE_OF_NODES:
            every, size = nodes.reshape(-1, 2), min(0.42 * scale, 16)
            draw_dots(painter, every, theme.raised, size, round_=True, rim=theme.factor)

    def legend(self, scene: Scene) -> list[LegendEntry]:
        entries = [LegendEntry("reading", Symbol.DOT, "good"), LegendEntry("truth", Symbol.DASHES)]
        if scene.layers.beliefs:
            is_whole = is_max_product(scene.graph.settings)
            whole = "likeliest whole path" if self._track.chains == 1 else "max-product's path"
            words = whole if is_whole else "likeliest at each step"
            entries.append(LegendEntry(words, Symbol.LINE, "accent"))
            if not scene.theme.presenting:
                tint = mixed(scene.theme.raised, scene.theme.accent, _STRONGEST).name()
                words = "max-marginal" if is_whole else "belief"
                entries.append(LegendEntry(words, Symbol.SQUARE, tint))
        return entries

    def variable_at(self, point: Floats) -> int | None:
        (x, y), track = point, self._track
        if not (0 <= x < track.steps and 0 <= y <= self.box[1][1]):
            return None
        return int(x) + track.steps * (track.chains == 2 and bool(y > self.places[:, 1].mean()))

    def outline(self, variable: int) -> Floats:
        chain, step = divmod(variable, self._track.steps)
        return corners((step, self._tops[chain]), (step + 1, self._tops[chain] + self._height))
