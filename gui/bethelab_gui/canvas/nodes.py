"""Variables and factors, close up."""

import math
from collections import Counter

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from bethelab.arrays import Floats
from bethelab.model import UNOBSERVED, Kind
from bethelab_gui.base import naming
from bethelab_gui.base.theme import faded, mixed
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.camera import Camera
from bethelab_gui.canvas.geometry import FACTOR_HALF_SIDE, VARIABLE_RADIUS, Detail
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Colouring

_MOST_ARCS = 48
_MOST_NAMES = 200
_RING = 0.27  # its width, as a share of the radius
_KIND_SIGNS = {Kind.PARITY: "+", Kind.CLAUSE: "∨"}
_SIDES = np.array([(0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1), (1, 0), (-1, 0)])


def draw_factors(painter: QPainter, scene: Scene, selected: int | None) -> None:
    """A symbol stands in its square, as large as fits.

    A longer name stands beside it, unless other factors bear it too and it tells none apart.
    """
    theme, half = scene.theme, FACTOR_HALF_SIDE * scene.camera.node_scale
    factors, kinds = scene.visible.factors, scene.graph.freeze().kinds
    given, captions = scene.graph.factor_names, list[QRectF]()
    bearers = Counter(given[np.union1d(factors, np.arange(min(len(given), 1_000)))].tolist())
    bold = sized_font(scene, 1.6 * half, bold=True)
    fonts = [sized_font(scene, max(share * half, 9)) for share in (1.45, 1.15, 0.92)]
    inner = [(font, QFontMetricsF(font)) for font in fonts if half >= 0.6 * font.pixelSize()]
    centres = scene.camera.to_screen(scene.geometry.factors[factors]).tolist()
    for factor, (x, y) in zip(factors.tolist(), centres, strict=True):
        centre, square = QPointF(x, y), QRectF(x - half, y - half, 2 * half, 2 * half)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.factor))
        if half < 4:
            painter.drawRect(square)
            continue
        painter.drawRoundedRect(square, half / 4, half / 4)
        if (sign := _KIND_SIGNS.get(kinds[factor])) and bold.pixelSize() <= 2.6 * half:
            draw_text(painter, centre, sign, bold, theme.canvas)
            continue
        name = naming.factor(scene.graph, factor)
        if font := next((f for f, m in inner if m.horizontalAdvance(name) < 1.8 * half), None):
            draw_text(painter, centre, name, font, theme.canvas)
        elif bearers[given[factor]] == 1 if given[factor] else factor == selected:
            _draw_beside(painter, scene, factor, name, captions)


def _draw_beside(
    painter: QPainter, scene: Scene, factor: int, name: str, taken: list[QRectF]
) -> None:
    """On the side that is clearest of the factor's edges, if no other name has `taken` it."""
    camera, geometry = scene.camera, scene.geometry
    font = sized_font(scene, min(max(0.08 * camera.scale, 9), scene.theme.px(14)))
    metrics = QFontMetricsF(font)
    size = np.array([metrics.horizontalAdvance(name), metrics.height()])
    if size[0] > camera.scale * (1.2 if scene.visible.detail is Detail.MESSAGES else 0.4):
        return
    ways = geometry.edge_variables[geometry.structure.edges_of_factor(factor)]
    ways = ways - geometry.factors[factor]
    cosines = (_SIDES @ ways.T) / (np.hypot(*_SIDES.T)[:, None] * np.hypot(*ways.T) + 1e-12)
    side = _SIDES[cosines.max(axis=1, initial=0.3).argmin()]
    gap = FACTOR_HALF_SIDE * camera.node_scale + (0 if side.all() else 4)
    x, y = camera.to_screen(geometry.factors[factor]) + side * (gap + size / 2)
    place = QPointF(_in_view(camera, x, size[0] / 2 + 3), y)
    box = QRectF(place - QPointF(*size) / 2, place + QPointF(*size) / 2)
    if not any(map(box.intersects, taken)):
        taken.append(box)
        draw_text(painter, place, name, font, scene.theme.muted, faded(scene.theme.canvas, 0.8))


def _in_view(camera: Camera, x: float, half_width: float) -> float:
    """A caption whose middle is in view is moved so that all of it is."""
    return min(max(x, half_width), camera.width - half_width) if 0 < x < camera.width else x


def draw_variables(painter: QPainter, scene: Scene) -> None:
    """A ring shows the belief, clockwise from the top. Ticks mark where the exact one divides."""
    theme, structure, beliefs = scene.theme, scene.geometry.structure, scene.beliefs
    radius, observed = VARIABLE_RADIUS * scene.camera.node_scale, scene.graph.freeze().observed
    variables = scene.visible.variables
    centres = [
        QPointF(*p) for p in scene.camera.to_screen(scene.geometry.variables[variables]).tolist()
    ]
    tint = 0.3 if scene.colouring is Colouring.BELIEF else 0.85
    for variable, centre in zip(variables.tolist(), centres, strict=True):
        is_observed = observed[variable] != UNOBSERVED
        fill = mixed(
            theme.raised, scene.variable_shades.colour(variable), tint if beliefs is not None else 0
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.factor) if is_observed else fill)
        painter.drawEllipse(centre, radius * (1 - _RING / 2), radius * (1 - _RING / 2))
        states = structure.states_of(variable)
        belief = None if beliefs is None else beliefs[states]
        if belief is None and is_observed:
            belief = np.eye(1, states.stop - states.start, observed[variable])[0]
        draw_ring(painter, scene, centre, radius, belief)
        if scene.exact is not None and not is_observed:
            draw_ticks(painter, scene, centre, radius, scene.exact[states])


def draw_ring(
    painter: QPainter, scene: Scene, centre: QPointF, radius: float, belief: Floats | None
) -> None:
    middle = radius * (1 - _RING / 2)
    box = QRectF(centre.x() - middle, centre.y() - middle, 2 * middle, 2 * middle)
    ring = QPen(QColor(scene.theme.border), radius * _RING, c=Qt.PenCapStyle.FlatCap)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if belief is None or len(belief) > _MOST_ARCS:
        painter.setPen(ring)
        painter.drawEllipse(box)
    if belief is None:
        return
    turns = np.rint(np.cumsum(belief) * 5760).astype(int)  # Qt counts sixteenths of a degree
    spans = np.diff(turns, prepend=0)
    for state in np.argsort(-spans)[:_MOST_ARCS].tolist():
        if span := int(spans[state]):
            ring.setColor(scene.theme.state(state))
            painter.setPen(ring)
            painter.drawArc(box, 1440 - int(turns[state]), span)


def draw_ticks(
    painter: QPainter, scene: Scene, centre: QPointF, radius: float, exact: Floats
) -> None:
    painter.setPen(pen(scene.theme.text, min(max(radius / 13, 1.2), 3.5)))
    for share in np.cumsum(exact[:-1]).tolist() if len(exact) <= _MOST_ARCS else ():
        way = QPointF(math.sin(math.tau * share), -math.cos(math.tau * share))
        painter.drawLine(centre + way * radius * (1 - _RING), centre + way * radius * 1.2)


def shows_names(camera: Camera, variables_in_view: int) -> bool:
    return camera.scale >= 20 and variables_in_view <= _MOST_NAMES


def draw_names(painter: QPainter, scene: Scene) -> None:
    """A symbol stands inside its ring. A word, and an observed state, stand below it."""
    theme, variables = scene.theme, scene.visible.variables.tolist()
    radius, observed = VARIABLE_RADIUS * scene.camera.node_scale, scene.graph.freeze().observed
    inner, outer = _inner_font(scene), _outer_font(scene)
    metrics, parts = QFontMetricsF(outer), [_name_parts(scene, each) for each in variables]
    centres = scene.camera.to_screen(scene.geometry.variables[variables])
    widths = [max(metrics.horizontalAdvance(" ".join(below)), 2 * radius) for _, below in parts]
    rooms = _rooms(centres, np.array(widths), scene.camera.scale).tolist()
    for variable, (inside, below), (x, y), room in zip(
        variables, parts, centres.tolist(), rooms, strict=True
    ):
        if inside:
            colour = theme.text if observed[variable] == UNOBSERVED else theme.canvas
            draw_text(painter, QPointF(x, y), inside, inner, colour)
        lines = _lines_within(below, metrics, room)
        above = variable in scene.visible.captioned_above
        for number, line in enumerate(lines[::-1] if above else lines):
            drop = 1.25 * radius + (0.55 + 0.85 * number) * metrics.height()
            middle = _in_view(scene.camera, x, metrics.horizontalAdvance(line) / 2 + 3)
            place = QPointF(middle, y + (-drop if above else drop))
            draw_text(painter, place, line, outer, theme.text, faded(theme.canvas, 0.8))


def _rooms(centres: Floats, widths: Floats, scale: float) -> Floats:
    """How wide each caption may be: halfway to a neighbour, and what that one leaves unused."""
    across, down = np.abs(centres[:, None] - centres).transpose(2, 0, 1)
    beside, rooms = (down < 0.3 * scale) & (across > 0), np.maximum(across, 2 * across - widths - 6)
    return np.asarray(np.min(rooms, axis=1, where=beside, initial=max(2.5 * scale, 130)) - 4)


def _lines_within(words: list[str], metrics: QFontMetricsF, room: float) -> list[str]:
    """On one line if there is room; else a line each, cut short while that stays readable."""
    if words and metrics.horizontalAdvance(" ".join(words)) <= room:
        return [" ".join(words)]
    lines = [metrics.elidedText(word, Qt.TextElideMode.ElideMiddle, room) for word in words]
    return [line for line, word in zip(lines, words, strict=True) if line == word or len(line) > 4]


def depth_of(scene: Scene, variable: int) -> float:
    """How far below its centre a variable and its caption reach, in pixels."""
    caption = QFontMetricsF(_outer_font(scene)).height() if _name_parts(scene, variable)[1] else 0
    below = variable not in scene.visible.captioned_above
    return 1.25 * VARIABLE_RADIUS * scene.camera.node_scale + caption * below


def _name_parts(scene: Scene, variable: int) -> tuple[str, list[str]]:
    """What stands inside the ring, and the pieces of the caption."""
    graph, state = scene.graph, scene.graph.freeze().observed[variable]
    name = naming.shown(graph.labels[variable] or graph.names[variable])
    seen = [] if state == UNOBSERVED else [f"= {graph.state_name(variable, state)}"]
    width = QFontMetricsF(_inner_font(scene)).horizontalAdvance(name)
    radius = VARIABLE_RADIUS * scene.camera.node_scale
    # Presented text cannot shrink, so there a symbol may reach onto a ring that is taller than it.
    fits = width <= (1.9 if scene.theme.presenting and radius > 18 else 1.42) * radius
    if fits and sum(map(str.isalpha, name)) <= (2 if radius > 14 else 1):
        return name, seen
    return "", [name, *seen]


def _inner_font(scene: Scene) -> QFont:
    return sized_font(scene, max(0.66 * VARIABLE_RADIUS * scene.camera.node_scale, 9))


def _outer_font(scene: Scene) -> QFont:
    wanted = max(0.5 * VARIABLE_RADIUS * scene.camera.node_scale, 9) * scene.theme.scale
    return sized_font(scene, min(wanted, scene.theme.px(17)))


def sized_font(scene: Scene, pixels: float, *, bold: bool = False) -> QFont:
    font = scene.theme.font(bold=bold)
    font.setPixelSize(scene.theme.legible(pixels))
    return font


def draw_text(
    painter: QPainter,
    centre: QPointF,
    words: str,
    font: QFont,
    colour: str | QColor,
    backdrop: QColor | None = None,
) -> None:
    metrics = QFontMetricsF(font)
    box = QRectF(0, 0, metrics.horizontalAdvance(words) + 6, metrics.height())
    box.moveCenter(centre)
    if backdrop is not None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(backdrop)
        painter.drawRoundedRect(box, 4, 4)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(QPointF(box.left() + 3, box.top() + metrics.ascent()), words)
