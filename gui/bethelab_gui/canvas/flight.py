"""Messages in flight: each is a pie of its value, as large as its change."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF, QRegion

from bethelab.analysis.messages import message_changes, message_values
from bethelab.arrays import Floats, Ints
from bethelab.run.frames import Frame
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas import shades
from bethelab_gui.canvas.batches import draw_shaded_dots, pen
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.nodes import arcs_of, dot_size
from bethelab_gui.canvas.scene import Scene

UNCHANGED = 1e-6
"""A message that moves less probability than this is not drawn."""

_LARGE_CHANGE = 0.25
_MOST_PIES = 160
_SMALLEST_PIE = 4.5  # pixels of radius
_DOT_SIZES = 4


class Flock:
    """The messages that lead from the scene's frame to `frame`, ready to be drawn on their way.

    Those in view that change fly from rim to rim, and pass behind the boxes in `keep_clear`.
    `edges` limits them further.
    """

    def __init__(
        self,
        scene: Scene,
        frame: Frame,
        keep_clear: Sequence[QRectF] = (),
        edges: Ints | None = None,
    ) -> None:
        self.scene, self.frame = scene, frame
        self.messages: Ints = frame.sent[:0]
        self.is_still = False  # whether messages were sent, and none of them changed
        before, after = scene.frame.messages if scene.frame else None, frame.messages
        if not (before and after and scene.layers.messages) or scene.visible.detail < Detail.DOTS:
            return
        structure, camera = scene.geometry.structure, scene.camera
        in_view = np.zeros(structure.edge_count, bool)
        in_view[scene.visible.edges if edges is None else edges] = True
        order = np.flatnonzero(in_view[frame.sent % max(structure.edge_count, 1)])
        changes = message_changes(structure, before, after, frame.sent[order])
        changed = changes > UNCHANGED
        self.is_still = len(order) == len(frame.sent) > 0 and not changed.any()
        order = order[changed]
        self.messages = frame.sent[order]
        self.sizes = np.minimum(changes[changed] / _LARGE_CHANGE, 1) ** 0.3
        self._largest = min(max(0.1 * camera.scale, 8), 32)
        self._values, self._starts = message_values(structure, after, self.messages)
        self._shades = shades.of_distributions(self._values, self._starts, scene.theme)

        start, stop = map(camera.to_screen, scene.geometry.routes(self.messages))
        self._start, self._way = start, stop - start
        self._bend = 2 * camera.to_screen(scene.geometry.controls(self.messages)) - start - stop
        length = np.maximum(np.hypot(*self._way.T), 1e-9)
        self._first, last = (
            np.minimum(rim * camera.node_scale / length, 0.45)
            for rim in scene.geometry.clearances(self.messages)
        )
        self._span = 1 - last - self._first
        # Under any schedule but the parallel one, the order of sending matters, so it shows.
        together = scene.graph.settings.schedule == "parallel" or len(frame.sent) < 2
        self._duration = 1.0 if together else max(1.5 / len(frame.sent), 0.3)
        self._delay = order / max(len(frame.sent) - 1, 1) * (1 - self._duration)
        self._clip = QRegion(0, 0, camera.width, camera.height) if keep_clear else None
        for box in keep_clear:
            self._clip = self._clip and self._clip.subtracted(QRegion(box.toAlignedRect()))

    def draw(self, painter: QPainter, share: float) -> None:
        if len(self.messages) == 0:
            return
        progress = ((share - self._delay) / self._duration).clip(0, 1)
        eased = (progress + progress * progress * (3 - 2 * progress)) / 2
        along = (self._first + self._span * eased)[:, None]
        points = self._start + along * (self._way + (1 - along) * self._bend)
        flying = np.flatnonzero((progress > 0) & (progress < 1))
        painter.save()
        if self._clip is not None:
            painter.setClipRegion(self._clip, Qt.ClipOperation.IntersectClip)
        if len(self.messages) > _MOST_PIES or self.scene.visible.detail is Detail.DOTS:
            self._draw_dots(painter, points, flying)
        else:
            grown = np.minimum(np.minimum(progress, 1 - progress) / 0.14, 1)
            radii = grown * np.maximum(self._largest * self.sizes, 1.3)
            headings = self._way + (1 - 2 * along) * self._bend
            for index in flying.tolist():
                self._draw_pie(painter, index, points[index], headings[index], float(radii[index]))
        painter.restore()

    def _draw_dots(self, painter: QPainter, points: Floats, flying: Ints) -> None:
        """Too many for pies: dots in the likeliest state's colour, in a few sizes."""
        largest = min(max(0.7 * dot_size(self.scene.camera), 4), 12)
        classes = np.ceil(self.sizes[flying] * _DOT_SIZES)
        for size in range(1, _DOT_SIZES + 1):
            chosen, width = flying[classes == size], max(round(largest * size / _DOT_SIZES), 1)
            smooth = len(flying) <= 1_500
            draw_shaded_dots(painter, points[chosen], self._shades.of(chosen), width, smooth=smooth)

    def _draw_pie(
        self, painter: QPainter, index: int, point: Floats, heading: Floats, radius: float
    ) -> None:
        """A tail trails behind it. One too small to be read is a dot of its likeliest state."""
        theme, centre = self.scene.theme, QPointF(*point)
        values = self._values[self._starts[index] : self._starts[index + 1]]
        likeliest = theme.state(int(values.argmax()))
        ahead = QPointF(*(heading / max(np.hypot(*heading), 1e-9) * radius))
        aside = QPointF(-ahead.y(), ahead.x()) * 0.9
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(likeliest, 0.5))
        painter.drawPolygon(QPolygonF([centre + aside, centre - ahead * 2.6, centre - aside]))
        rim = max(radius / 7, 1)
        painter.setPen(pen(theme.canvas, rim))
        painter.setBrush(likeliest)
        painter.drawEllipse(centre, radius + rim / 2, radius + rim / 2)
        if radius >= _SMALLEST_PIE:
            box = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
            painter.setPen(Qt.PenStyle.NoPen)
            for state, start, span in arcs_of(values):
                if (colour := QColor(theme.state(state))) != likeliest:
                    painter.setBrush(colour)
                    painter.drawPie(box, start, span)
