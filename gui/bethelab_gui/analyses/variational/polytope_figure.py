"""The picture of three spins' correlations: the true tetrahedron inside the consistent cube."""

import itertools
import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF

from bethelab import FactorGraph
from bethelab.analysis.three_spins import CONFIGURATIONS, CORNERS, PAIRS, nearest_face
from bethelab.arrays import Floats
from bethelab_gui.base import naming
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.canvas.batches import pen
from bethelab_gui.widgets.figure import PaintedFigure
from bethelab_gui.widgets.symbols import LEFT, Term, draw_term, draw_words, fixed

_TURN, _TILT = -34, math.radians(11)
_CUBE = np.vstack([CORNERS, -CORNERS])


class PolytopeFigure(PaintedFigure):
    """The true point and the trial's. Only Bethe's beliefs have the cube named, and `paths`."""

    turned = Signal(float)

    def __init__(self) -> None:
        super().__init__("True and locally consistent marginals")
        self.setMinimumHeight(200)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.graph, self.name, self.is_bethe, self.turn = FactorGraph(), "", False, 0.0
        self.point: Floats | None = None
        self.true: Floats | None = None
        self.paths: tuple[Floats, Floats] | None = None
        self.frustrated = 0  # the corner opposite the face that is seen nearly edge on
        self._held = 0.0

    def _seen(self, points: Floats) -> Floats:
        """Rightwards, downwards and away. The cube's frustrated corner is at the lower left."""
        x, y, z = (points * CORNERS[self.frustrated]).T
        angle = math.radians(_TURN + self.turn)
        right, away = (
            x * math.cos(angle) - y * math.sin(angle),
            x * math.sin(angle) + y * math.cos(angle),
        )
        up = z * math.cos(_TILT) + away * math.sin(_TILT)
        return np.column_stack([right, -up, away])

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if self.point is None:
            return
        side = min(box.height(), 0.56 * box.width())
        size = min((box.width() - side) / 14, side / 11.5, 40)
        left = max(box.width() - side - 14 * size, 0) / 2
        centre, unit = QPointF(left + side / 2, box.center().y()), side / 3.15

        def at(points: Floats) -> list[QPointF]:
            seen = self._seen(np.atleast_2d(points)) * unit
            return [centre + QPointF(x, y) for x, y, _ in seen.tolist()]

        self._draw_solids(painter, at(_CUBE), self.point, size)
        look = theme()
        if self.paths and self.is_bethe:
            shown = zip(self.paths[::-1], (look.accent, look.text), strict=True)
            for path, colour in list(shown)[: 1 + (self.true is not None)]:
                painter.setPen(QPen(QColor(colour), 2, Qt.PenStyle.DotLine))
                painter.drawPolyline(QPolygonF(at(path)))
        if self.true is not None:
            _draw_point(painter, at(self.true)[0], Term("p"), size, 1)
        _draw_point(painter, at(self.point)[0], Term(self.name, colour="accent"), size, -1)
        words = QRectF(left + side + 0.5 * size, centre.y() - 5.5 * size, 13.3 * size, 11 * size)
        self._draw_words(painter, words, self.point, size)

    def _draw_solids(
        self, painter: QPainter, cube: list[QPointF], point: Floats, size: float
    ) -> None:
        look, face, depths = theme(), nearest_face(point), self._seen(_CUBE)[:, 2]
        for i, j in itertools.combinations(range(8), 2):
            if _CUBE[i] @ _CUBE[j] == 1:
                is_behind = (
                    depths.argmax() in (i, j) or depths[i] + depths[j] > 2 * depths.max() - 1e-9
                )
                colour = faded(
                    look.muted, (0.35 if is_behind else 1) * (1 if self.is_bethe else 0.4)
                )
                painter.setPen(pen(colour, 1.5))
                painter.drawLine(cube[i], cube[j])
        for corner in np.argsort(depths[:4]).tolist():  # The face opposite the nearest is furthest.
            is_crossed = face.is_crossed and corner == face.corner
            painter.setPen(pen(look.good, 2))
            painter.setBrush(faded(look.bad, 0.3) if is_crossed else faded(look.good, 0.11))
            painter.drawPolygon(QPolygonF([cube[k] for k in range(4) if k != corner]))
        dot = 0.22 * size
        for place, states in zip(cube, CONFIGURATIONS.tolist(), strict=False):
            painter.setPen(pen(look.good, 1.5))
            painter.setBrush(QColor(look.raised))
            half = QPointF(3.9 * dot, 1.6 * dot)
            painter.drawRoundedRect(QRectF(place - half, place + half), half.y(), half.y())
            painter.setPen(Qt.PenStyle.NoPen)
            for index, state in enumerate(states):
                painter.setBrush(look.state(state))
                painter.drawEllipse(place + QPointF(2.3 * dot * (index - 1), 0), dot, dot)

    def _draw_words(self, painter: QPainter, box: QRectF, point: Floats, size: float) -> None:
        look, face = theme(), nearest_face(point)
        names = ["".join(naming.variable(self.graph, i) for i in pair) for pair in PAIRS]
        signs = ["+" if each > 0 else "−" for each in CORNERS[face.corner]]
        total = " ".join(f"{sign} ⟨{name}⟩" for sign, name in zip(signs, names, strict=True))
        colour, number = look.bad if face.is_crossed else look.accent, fixed(face.total, 3)
        lines = [
            ("cube: locally consistent" if self.is_bethe else "", look.muted, 1.4),
            ("tetrahedron: true marginals", look.good, 1.4),
            ("", look.text, 0.8),
            (total.removeprefix("+ "), look.text, 1.4),
            ("is never below −1.", look.text, 1.4),
            ("", look.text, 0.8),
            (f"For {self.name} it is {number}.", colour, 1.4),
            ("No distribution has these beliefs." if face.is_crossed else "", colour, 2.5),
        ]
        top = box.top()
        for words, ink, height in lines:
            draw_words(
                painter, QRectF(box.left(), top, box.width(), height * size), words, size, ink, LEFT
            )
            top += height * size

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self.turn - event.position().x() / 2

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.turned.emit(self._held + event.position().x() / 2)


def _draw_point(painter: QPainter, place: QPointF, name: Term, size: float, side: int) -> None:
    """p is a ring with its name to the right, so that the trial can be seen inside it."""
    colour = QColor(getattr(theme(), name.colour))
    painter.setPen(pen(colour if side > 0 else theme().canvas, 2.5 if side > 0 else 1))
    painter.setBrush(Qt.BrushStyle.NoBrush if side > 0 else colour)
    radius = size * (0.4 if side > 0 else 0.32)
    painter.drawEllipse(place, radius, radius)
    beside = QPointF(0.9 * size, 0.1 * size) if side > 0 else QPointF(0, -0.95 * size)
    draw_term(painter, place + beside, name, size)
