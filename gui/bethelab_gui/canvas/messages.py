"""Messages: arrows at rest beside their edges, and bar charts on their way."""

import math
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPolygonF

from bethelab.analysis.notation import Notation
from bethelab.arrays import Floats, Ints
from bethelab.run.frames import Frame
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.batches import draw_shaded_dots, pen, variable_dot_size
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.nodes import draw_text, sized_font
from bethelab_gui.canvas.scene import Scene

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

_MOST_BARS = 16
_MOST_GLYPHS = 220
_ARROW_LENGTH, _ARROW_HALF_WIDTH = 0.17, 0.024
_CELL = 5  # pixels
_CLEARLY_FURTHER = 1.25
_SLIDES = 0, 0.08, 0.16, 0.24, -0.08  # towards the factor, where there is more room


def draw_resting(painter: QPainter, scene: Scene, which: Ints, outline: str = "") -> None:
    """Each arrow is divided among the states as its message is, first state at the tail."""
    frame, scale, theme = scene.frame, scene.camera.scale, scene.theme
    if frame is None or frame.messages is None:
        return
    centres, ways, rooms = scene.geometry.rests(which)
    halves = (rooms * 0.8).clip(0.08, _ARROW_LENGTH) * scale / 2
    wide = _ARROW_HALF_WIDTH * scale
    places = zip(
        scene.camera.to_screen(centres).tolist(), ways.tolist(), halves.tolist(), strict=True
    )
    for message, ((x, y), (across, down), half) in zip(which.tolist(), places, strict=True):
        painter.save()
        painter.translate(x, y)
        painter.rotate(math.degrees(math.atan2(down, across)))
        painter.setPen(Qt.PenStyle.NoPen)
        values, tail = scene.message(frame.messages, message), -half
        if len(values) > _MOST_BARS:  # for the states that are left out
            painter.setBrush(QColor(theme.edge))
            painter.drawPolygon(_arrow_piece(-half, half, half, wide))
        for state in _shown_states(values):
            head = tail + 2 * half * values[state]
            painter.setBrush(theme.state(state))
            painter.drawPolygon(_arrow_piece(tail, head, half, wide))
            tail = head
        if outline:
            painter.setPen(pen(outline, 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPolygon(_arrow_piece(-half - 2, half + 3, half + 3, wide + 2))
        painter.restore()
    if scene.notation is not Notation.PROBABILITY and scale >= 140 and frame.bp and not outline:
        _draw_numbers(painter, scene, frame.bp, which, centres, ways)


def _arrow_piece(tail: float, head: float, tip: float, wide: float) -> QPolygonF:
    """The slice from `tail` to `head` of an arrow that points along x and ends at `tip`."""
    neck = tip - 1.3 * wide
    xs = [tail, neck, head] if tail < neck < head else [tail, head]
    side = [(x, wide * min((tip - x) / (tip - neck), 1)) for x in xs]
    return QPolygonF([QPointF(x, y) for x, y in side] + [QPointF(x, -y) for x, y in side[::-1]])


def _shown_states(values: Floats) -> list[int]:
    if len(values) <= _MOST_BARS:
        return list(range(len(values)))
    return sorted(np.argsort(-values)[:_MOST_BARS].tolist())


def _draw_numbers(
    painter: QPainter,
    scene: Scene,
    snapshot: "Snapshot",
    which: Ints,
    centres: Floats,
    ways: Floats,
) -> None:
    """Each beside its arrow, or a little further along. One that finds no room is left out."""
    camera, backdrop = scene.camera, faded(scene.theme.canvas, 0.7)
    font = sized_font(scene, min(0.058 * camera.scale, scene.theme.px(15)))
    metrics = QFontMetricsF(font)
    height, sides = metrics.capHeight() + 2, ways[:, ::-1] * [-1, 1]
    taken: set[tuple[int, int]] = set()
    for along in np.linspace(-0.4, 0.4, 3) * _ARROW_LENGTH:
        for centre in camera.to_screen(centres + along * ways):
            taken |= _cells(centre, *[_ARROW_HALF_WIDTH * camera.scale] * 2)
    edge_count = scene.geometry.structure.edge_count
    outwards = np.where(which < edge_count, 1, -1)[:, None] * ways
    arrows = camera.to_screen(centres)
    for message, centre, side, outward in zip(which.tolist(), arrows, sides, outwards, strict=True):
        if (number := scene.notation.of_message(snapshot, message)) is None:
            continue
        words = text.short(round(number, 2))
        width = metrics.horizontalAdvance(words)
        reach = np.abs(side) @ (width, height) / 2 + _ARROW_HALF_WIDTH * camera.scale + _CELL
        for slide in _SLIDES:
            place = centre + reach * side + slide * camera.scale * outward
            # It must not be taken for the number of another edge's arrow.
            near = np.hypot(*(arrows - place).T) < _CLEARLY_FURTHER * math.dist(centre, place)
            is_clear = ((which[near] - message) % edge_count == 0).all()
            if is_clear and taken.isdisjoint(cells := _cells(place, width, height)):
                taken |= cells
                draw_text(painter, QPointF(*place), words, font, scene.theme.muted, backdrop)
                break


def _cells(centre: Floats, width: float, height: float) -> set[tuple[int, int]]:
    """The squares of a coarse grid that this box touches."""
    x, y = centre.tolist()
    across = range(int((x - width / 2) // _CELL), int((x + width / 2) // _CELL) + 1)
    down = range(int((y - height / 2) // _CELL), int((y + height / 2) // _CELL) + 1)
    return set(product(across, down))


class Flock:
    """The visible messages of one hop, ready to be drawn at any moment of their flight."""

    def __init__(self, scene: Scene, frame: Frame) -> None:
        self.scene, self.frame = scene, frame
        edge_count = scene.geometry.structure.edge_count
        in_view = np.zeros(edge_count, bool)
        if frame.messages and scene.layers.messages and scene.visible.detail > Detail.HEAT_MAP:
            in_view[scene.visible.edges] = True
        order = np.flatnonzero(in_view[frame.sent % max(edge_count, 1)])
        self._which = frame.sent[order]
        start, stop = map(scene.camera.to_screen, scene.geometry.routes(self._which))
        self._start, self._way = start, stop - start
        # Under any schedule but the parallel one, the order of sending matters, so it shows.
        together = scene.graph.settings.schedule == "parallel" or len(frame.sent) < 2
        self._length = 1.0 if together else max(1.5 / len(frame.sent), 0.3)
        self._delay = order / max(len(frame.sent) - 1, 1) * (1 - self._length)
        self._shades = None
        if frame.messages and (len(order) > _MOST_GLYPHS or scene.visible.detail is Detail.DOTS):
            self._shades = scene.message_shades(frame.messages, self._which)

    def draw(self, painter: QPainter, share: float) -> None:
        if self.frame.messages is None or len(self._which) == 0:
            return
        progress = ((share - self._delay) / self._length).clip(0, 1)
        eased = progress * progress * (3 - 2 * progress)
        points = self._start + self._way * (0.5 * (progress + eased))[:, None]
        if self._shades is not None:
            size = min(max(0.55 * variable_dot_size(self.scene), 3), 9)
            draw_shaded_dots(painter, points, self._shades, round(size))
            return
        radius = min(max(0.088 * self.scene.camera.scale, 7), 34)
        for index in np.flatnonzero((progress > 0) & (progress < 1)).tolist():
            grown = min(progress[index] / 0.22, (1 - progress[index]) / 0.16, 1)
            values = self.scene.message(self.frame.messages, int(self._which[index]))
            painter.save()
            painter.translate(*points[index])
            painter.scale(grown, grown)
            _draw_glyph(painter, self.scene, values, self._way[index], radius)
            painter.restore()


def _draw_glyph(
    painter: QPainter, scene: Scene, values: Floats, way: Floats, radius: float
) -> None:
    """A disc at the origin with a bar for each state, and a beak that points where it is going."""
    theme = scene.theme
    ahead = QPointF(*(way / max(math.hypot(*way), 1e-9) * radius))
    aside = QPointF(-ahead.y(), ahead.x()) * 0.6
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.text))
    painter.drawPolygon(QPolygonF([ahead * 1.55, ahead * 0.8 + aside, ahead * 0.8 - aside]))
    painter.setPen(pen(theme.text, max(radius / 11, 1)))
    painter.setBrush(QColor(theme.raised))
    painter.drawEllipse(QPointF(), radius, radius)
    states = _shown_states(values)
    width, floor = 1.2 * radius / len(states), 0.58 * radius
    tallest = 1.0 if len(states) <= 3 else max(values.max(), 1e-9)
    for slot, state in enumerate(states):
        height = max(1.22 * radius * values[state] / tallest, 0.6 if values[state] else 0)
        left = -0.6 * radius + (slot + 0.07) * width
        painter.fillRect(QRectF(left, floor - height, 0.86 * width, height), theme.state(state))
