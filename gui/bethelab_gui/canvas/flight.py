"""Messages in flight: each is a pie of its value, as large as its change."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPolygonF, QRegion

from bethelab.analysis.messages import message_changes, message_values
from bethelab.arrays import Bools, Floats, Ints
from bethelab.caching import cached_property
from bethelab.run.frames import Frame
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas import shades
from bethelab_gui.canvas.batches import draw_dots, is_raster
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS, Detail
from bethelab_gui.canvas.lettering import FreeSpace, boxes_round, draw_text, sized_font
from bethelab_gui.canvas.messages import message_number
from bethelab_gui.canvas.nodes import arcs_of, dot_size
from bethelab_gui.canvas.scene import Scene

UNCHANGED = 1e-6
"""A message that moves less probability than this is not drawn."""

_LARGE_CHANGE = 0.25
_MOST_PIES, _MOST_ROUND_DOTS, _MOST_NUMBERED = 160, 1_200, 2
_SMALLEST_PIE = 4  # pixels of radius
_DOT_SIZES = 4


class Flock:
    """The messages that lead from the scene's frame to `frame`, ready to be drawn on their way.

    Those in view that change fly from rim to rim, and pass behind the boxes in `keep_clear`.
    `edges` limits them further. `sizes` runs from 0 to 1, and halves with each factor of ten.
    """

    def __init__(
        self,
        scene: Scene,
        frame: Frame,
        keep_clear: Sequence[QRectF] = (),
        edges: Ints | None = None,
    ) -> None:
        self.scene, self.frame, self._keep_clear = scene, frame, keep_clear
        self.messages: Ints = frame.sent[:0]
        self.is_still = False  # whether messages were sent, and none of them changed
        before, after = scene.frame.messages if scene.frame else None, frame.messages
        if not (before and after and scene.layers.messages) or scene.visible.detail < Detail.DOTS:
            return
        structure = scene.geometry.structure
        in_view = np.zeros(structure.edge_count, bool)
        in_view[scene.visible.edges if edges is None else edges] = True
        order = np.flatnonzero(in_view[frame.sent % max(structure.edge_count, 1)])
        changes = message_changes(structure, before, after, frame.sent[order])
        changed = changes > UNCHANGED
        self.is_still = len(order) == len(frame.sent) > 0 and not changed.any()
        self.messages = frame.sent[order[changed]]
        self.sizes = np.minimum(changes[changed] / _LARGE_CHANGE, 1) ** 0.3
        self._values, self._starts = message_values(structure, after, self.messages)
        self._plan_routes()
        # Under any schedule but the parallel one, the order of sending matters, so it shows.
        together = scene.graph.settings.schedule == "parallel" or len(frame.sent) < 2
        self._duration = 1.0 if together else max(1.5 / len(frame.sent), 0.3)
        self._delay = order[changed] / max(len(frame.sent) - 1, 1) * (1 - self._duration)

    def _plan_routes(self) -> None:
        geometry, camera = self.scene.geometry, self.scene.camera
        start, stop = map(camera.to_screen, geometry.routes(self.messages))
        self._start, self._way = start, stop - start
        self._bend = 2 * camera.to_screen(geometry.controls(self.messages)) - start - stop
        length = np.maximum(np.hypot(*self._way.T), 1e-9)
        self._first, last = (
            np.minimum(rim * camera.node_scale / length, 0.45)
            for rim in geometry.clearances(self.messages)
        )
        self._span, self._lengths = 1 - last - self._first, length

    def draw(self, painter: QPainter, share: float) -> None:
        if len(self.messages) == 0:
            return
        progress = ((share - self._delay) / self._duration).clip(0, 1)
        eased = (progress + progress * progress * (3 - 2 * progress)) / 2
        along = (self._first + self._span * eased)[:, None]
        points = self._start + along * (self._way + (1 - along) * self._bend)
        is_flying = (progress > 0) & (progress < 1)
        painter.save()
        if self._keep_clear:
            painter.setClipRegion(self._clip, Qt.ClipOperation.IntersectClip)
        if len(self.messages) > _MOST_PIES or self.scene.visible.detail is Detail.DOTS:
            self._draw_dots(painter, points, is_flying)
        else:
            grown = np.minimum(np.minimum(progress, 1 - progress) / 0.14, 1)
            largest = np.minimum(self._largest_radius, np.maximum(0.3 * self._lengths, 7))
            radii = grown * np.maximum(largest * self.sizes, 1.3)
            headings = self._way + (1 - 2 * along) * self._bend
            headings *= (radii / np.maximum(np.hypot(*headings.T), 1e-9))[:, None]
            self._draw_pies(painter, np.column_stack([points, headings, radii]), is_flying)
        painter.restore()
        if len(self.frame.sent) <= _MOST_NUMBERED and self.scene.visible.detail >= Detail.NODES:
            self._draw_numbers(painter)

    @cached_property
    def _clip(self) -> QRegion:
        region = QRegion(0, 0, self.scene.camera.width, self.scene.camera.height)
        for box in self._keep_clear:
            region -= QRegion(box.toAlignedRect())
        return region

    @property
    def _largest_radius(self) -> float:
        """A few messages have more room, and more of the room's attention."""
        share = 0.125 if len(self.messages) <= 12 else 0.1
        return min(max(share * self.scene.camera.scale, 8), 32)

    def _value(self, index: int) -> Floats:
        return self._values[self._starts[index] : self._starts[index + 1]]

    @cached_property
    def _slices(self) -> list[list[tuple[int, int, int]]]:
        """Each pie's `arcs_of`, the widest first."""
        pies = (arcs_of(self._value(index)) for index in range(len(self.messages)))
        return [sorted(arcs, key=lambda arc: -arc[2]) for arcs in pies]

    def _draw_pies(self, painter: QPainter, pies: Floats, is_flying: Bools) -> None:
        """Each row is a centre, a heading as long as the radius, and the radius.

        A tail trails behind. A pie too small to be read is a dot of its likeliest state.
        """
        theme = self.scene.theme
        painter.setPen(Qt.PenStyle.NoPen)
        for (x, y, dx, dy, radius), slices, flies in zip(
            pies.tolist(), self._slices, is_flying.tolist(), strict=True
        ):
            if not (flies and slices):
                continue
            centre, aside, likeliest = QPointF(x, y), QPointF(-dy, dx), theme.state(slices[0][0])
            painter.setBrush(QColor(theme.canvas))
            painter.drawEllipse(centre, 1.12 * radius + 0.8, 1.12 * radius + 0.8)
            painter.setBrush(faded(likeliest, 0.55))
            tip = QPointF(x - 2.4 * dx, y - 2.4 * dy)
            painter.drawConvexPolygon(QPolygonF([centre + aside, tip, centre - aside]))
            painter.setBrush(likeliest)
            painter.drawEllipse(box := QRectF(x - radius, y - radius, 2 * radius, 2 * radius))
            for state, start, span in slices[1:] if radius >= _SMALLEST_PIE else ():
                painter.setBrush(theme.state(state))
                painter.drawPie(box, start, span)

    @cached_property
    def _batches(self) -> list[tuple[Ints, int, int]]:
        """The messages that are drawn alike, their dots' width, and their likeliest state."""
        largest = min(max(0.6 * dot_size(self.scene.camera), 4), 12)
        widths = np.maximum(np.ceil(self.sizes * _DOT_SIZES) * largest / _DOT_SIZES, 1).astype(int)
        keys = shades.likeliest_states(self._values, self._starts)[0] * 16 + widths
        return [(np.flatnonzero(keys == k), k % 16, k // 16) for k in np.unique(keys).tolist()]

    def _draw_dots(self, painter: QPainter, points: Floats, is_flying: Bools) -> None:
        """Too many for pies: dots in a few sizes, and square ones where round would be slow."""
        is_round = len(self.messages) <= _MOST_ROUND_DOTS or not is_raster(painter)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_round)
        for batch, width, state in self._batches:
            flying = points[batch[is_flying[batch]]]
            draw_dots(painter, flying, self.scene.theme.state(state), width, round_=is_round)

    def _draw_numbers(self, painter: QPainter) -> None:
        """A message that flies alone says what it was and what it becomes."""
        scene, space = self.scene, FreeSpace(self.scene.camera)
        assert scene.frame is not None
        font, halo = (
            sized_font(scene, scene.theme.px(14), bold=True),
            faded(scene.theme.canvas, 0.9),
        )
        for box in self._keep_clear:
            space.take(box)
        space.add_lines(self._start, self._start + self._way)
        for ends in (self._start, self._start + self._way):
            space.take_discs(ends, 0.8 * VARIABLE_RADIUS * scene.camera.node_scale)
        middles = self._start + self._way / 2 + self._bend / 4
        for index, message in enumerate(self.messages.tolist()):
            state = int(self._value(index).argmax())
            old, new = (message_number(scene, f, message, state) for f in (scene.frame, self.frame))
            words = f"{old} → {new}"
            size = QFontMetricsF(font).size(0, words)
            boxes = boxes_round(QPointF(*middles[index]), 2 * self._largest_radius, size)
            if old != new and (place := space.claim(boxes)):
                draw_text(painter, place.center(), words, font, scene.theme.text, halo)
