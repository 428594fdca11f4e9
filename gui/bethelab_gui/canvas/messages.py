"""Messages at rest: arrows beside their edges, round what is pointed at or selected."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPolygonF

from bethelab.analysis.messages import message_values, ready_messages
from bethelab.analysis.notation import Notation
from bethelab.arrays import Floats, Ints, place_in_row, row_of_each
from bethelab.model import Structure
from bethelab.run.frames import Frame
from bethelab_gui.base import text
from bethelab_gui.base.layers import LegendEntry, Symbol
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.lettering import FreeSpace, PlacedText, box_at, sized_font
from bethelab_gui.canvas.scene import Scene

_NARROWEST_PIECE = 0.01
_MOST_ROUND_A_NODE = 60
_ARROW_LENGTH, _ARROW_HALF_WIDTH = 0.22, 0.03
_CLEARLY_FURTHER = 1.15
_SLIDES = 0, 0.08, 0.16, 0.24, -0.08  # towards the factor, where there is more room


def messages_round(structure: Structure, part: Selection) -> Ints:
    """Those that reach one variable, reach or leave one factor, or share one message's edge."""
    count = structure.edge_count
    if part.variable is not None:
        return structure.edges_of_variable(part.variable)[:_MOST_ROUND_A_NODE] + count
    edges = part.messages[:0]
    if part.factor is not None:
        edges = np.r_[structure.edges_of_factor(part.factor)][: _MOST_ROUND_A_NODE // 2]
    elif part.message is not None:
        edges = part.messages % count
    return np.concatenate([edges, edges + count])


def _shows_every_message(scene: Scene) -> bool:
    return scene.layers.every_message and scene.visible.detail is Detail.MESSAGES


def _selected_messages(scene: Scene) -> Ints:
    structure, message = scene.geometry.structure, scene.selection.message
    if message is not None:
        return np.append(message, structure.inputs_of(message)[0][:_MOST_ROUND_A_NODE])
    return messages_round(structure, scene.selection) if scene.layers.messages else np.arange(0)


def _numbered_messages(scene: Scene) -> Ints:
    """Probabilities on every edge would say little that the arrows do not."""
    chosen, edges = _selected_messages(scene), scene.visible.edges
    if _shows_every_message(scene) and scene.notation is not Notation.PROBABILITY:
        others = np.setdiff1d([edges, edges + scene.geometry.structure.edge_count], chosen)
        return chosen if scene.selection.message is not None else np.append(chosen, others)
    return chosen


def _resting_messages(scene: Scene) -> Ints:
    if not _shows_every_message(scene):
        return _selected_messages(scene)
    edges = scene.visible.edges
    return np.concatenate([edges, edges + scene.geometry.structure.edge_count])


def draw_arrows(painter: QPainter, scene: Scene) -> None:
    """All that the layers and the selection call for. One being worked out stands out."""
    message = scene.selection.message
    is_all_sent = scene.frame is None or len(scene.frame.unsent) == 0
    painter.setOpacity(0.35 if message is not None and is_all_sent else 1)
    draw_resting(painter, scene, _resting_messages(scene))
    painter.setOpacity(1)
    if message is not None:
        draw_working(painter, scene, message)


def place_numbers(scene: Scene, space: FreeSpace) -> list[PlacedText]:
    """The numbers that go with `draw_arrows`."""
    return _numbers(scene, space, _numbered_messages(scene), _resting_messages(scene))


def draw_at_rest(painter: QPainter, scene: Scene, space: FreeSpace) -> None:
    draw_arrows(painter, scene)
    for number in place_numbers(scene, space):
        number.draw(painter, scene)


def draw_pointed(painter: QPainter, scene: Scene, part: Selection, space: FreeSpace) -> None:
    """Those round a part that is pointed at, where the selection has not shown them."""
    which = messages_round(scene.geometry.structure, part)
    if scene.selection.message is not None:  # The one that it leaves out stays crossed out.
        which = which[which != scene.geometry.structure.inputs_of(scene.selection.message)[1]]
    which = np.setdiff1d(which, _numbered_messages(scene))
    draw_resting(painter, scene, np.setdiff1d(which, part.messages))
    for number in _numbers(scene, space, which, which):
        number.draw(painter, scene)


def draw_working(painter: QPainter, scene: Scene, message: int) -> None:
    """A message, the ones that it is made from, and crossed out the one that it leaves out."""
    theme = scene.theme
    used, left_out = scene.geometry.structure.inputs_of(message)
    draw_resting(painter, scene, used[:400], theme.lit)
    draw_resting(painter, scene, np.array([message]), theme.accent)
    centres, ways, _ = scene.geometry.rests(np.array([left_out]))
    centre, way = QPointF(*scene.camera.to_screen(centres)[0]), QPointF(*ways[0])
    size = 1.3 * _half_width(scene)
    painter.setPen(pen(theme.border, 1.4 * size))
    painter.drawLine(centre - way * 1.7 * size, centre + way * 1.7 * size)
    painter.setPen(pen(theme.muted, max(size / 3.5, 1.3)))
    for arm in (QPointF(size, size), QPointF(size, -size)):
        painter.drawLine(centre - arm * 0.7, centre + arm * 0.7)


def draw_resting(painter: QPainter, scene: Scene, which: Ints, outline: str = "") -> None:
    """Each arrow is divided among the states as its message is, first state at the tail.

    One that has not been sent is hollow, and is drawn firmly once all its inputs have been.
    """
    frame, theme, structure = scene.frame, scene.theme, scene.geometry.structure
    if frame is None or frame.messages is None or len(which) == 0:
        return
    unsent = np.isin(which, frame.unsent)
    hollow, sent = which[unsent], which[~unsent]
    if outline:
        _draw_pieces(painter, scene, which, pen(outline, 6), outline)
    if len(which) <= 2 * _MOST_ROUND_A_NODE:  # A halo is slow, and a crowd needs none.
        _draw_pieces(painter, scene, which, pen(theme.canvas, 2), theme.canvas)
    if len(hollow):
        ready = np.isin(hollow, ready_messages(structure, frame.unsent))
        _draw_pieces(painter, scene, hollow[~ready], pen(theme.edge, theme.scale), theme.raised)
        _draw_pieces(
            painter, scene, hollow[ready], pen(theme.text, 0.8 + theme.scale), theme.raised
        )
    values, starts = message_values(structure, frame.messages, sent)
    rows, states = row_of_each(starts), place_in_row(starts)
    heads, is_seen = np.cumsum(values) - rows, values > _NARROWEST_PIECE  # Each row sums to 1.
    no_pen = QPen(Qt.PenStyle.NoPen)
    _draw_pieces(painter, scene, sent[np.diff(starts) > 4], no_pen, theme.edge)
    for state in np.unique(states[is_seen]).tolist():
        at = np.flatnonzero(is_seen & (states == state))
        span = heads[at] - values[at], heads[at]
        _draw_pieces(painter, scene, sent[rows[at]], no_pen, theme.state(state), span)


def _half_width(scene: Scene) -> float:
    return max(_ARROW_HALF_WIDTH * scene.camera.scale, 2.5)


def _draw_pieces(
    painter: QPainter,
    scene: Scene,
    which: Ints,
    line: QPen,
    fill: str | QColor,
    span: tuple[Floats, Floats] | None = None,
) -> None:
    """These messages' arrows; or of each the `span` between two shares of its length."""
    centres, ways, rooms = scene.geometry.rests(which)
    lengths, wide = (0.85 * rooms).clip(0.1, _ARROW_LENGTH) * scene.camera.scale, _half_width(scene)
    tails, heads = span or (np.zeros(len(which)), np.ones(len(which)))
    necks = np.maximum(1 - 1.6 * wide / lengths, 0.3)
    shares = np.array([tails, necks.clip(tails, heads), heads])
    along, aside = (shares - 0.5) * lengths, wide * np.minimum((1 - shares) / (1 - necks), 1)
    along, aside = np.vstack([along, along[::-1]]).T, np.vstack([aside, -aside[::-1]]).T
    corners = along[..., None] * ways[:, None] + aside[..., None] * ways[:, None, ::-1] * [-1, 1]
    painter.setPen(line)
    painter.setBrush(QColor(fill))
    for points in (corners + scene.camera.to_screen(centres)[:, None]).tolist():
        painter.drawConvexPolygon(QPolygonF([QPointF(x, y) for x, y in points]))


def _numbers(scene: Scene, space: FreeSpace, which: Ints, arrows: Ints) -> list[PlacedText]:
    """Each beside its arrow, clear of the other `arrows`. One that finds no room is left out."""
    camera, theme = scene.camera, scene.theme
    frame = scene.frame if scene.frame and scene.frame.messages else None
    if frame is None or len(which) == 0 or camera.scale < (85 if len(which) <= 12 else 130):
        return []
    font = sized_font(scene, min(max(0.075 * camera.scale, 11), theme.px(15)))
    metrics, wide = QFontMetricsF(font), _half_width(scene)
    count = scene.geometry.structure.edge_count
    others, other_ways, _ = scene.geometry.rests(arrows)
    for along in np.linspace(-0.35, 0.35, 3) * _ARROW_LENGTH:
        space.take_discs(camera.to_screen(others + along * other_ways), wide)
    which, others = which[~np.isin(which, frame.unsent)], camera.to_screen(others)
    centres, ways, _ = scene.geometry.rests(which)
    factors = scene.visible.factors[scene.geometry.has_square[scene.visible.factors]]
    factors = factors[scene.geometry.structure.arities[factors] > 1]
    numbers, squares = [], camera.to_screen(scene.geometry.factors[factors])
    for message, centre, way in zip(which.tolist(), camera.to_screen(centres), ways, strict=True):
        words = message_number(scene, frame, message)
        size = np.array([metrics.horizontalAdvance(words), metrics.capHeight() + 2])
        side, outward = way[::-1] * [-1, 1], way if message < count else -way
        beside = centre + side * (np.abs(side) @ size / 2 + wide + 7)
        own = scene.geometry.structure.edge_factor[message % count]
        foreign = np.vstack([others[(arrows - message) % count != 0], squares[factors != own]])
        places = [
            QPointF(*place)
            for place in beside + np.multiply.outer(_SLIDES, camera.scale * outward)
            # It must not be taken for the number of another edge's arrow, or of another table.
            if (np.hypot(*(foreign - place).T) > _CLEARLY_FURTHER * math.dist(centre, place)).all()
        ]
        if box := space.claim(box_at(place, QSizeF(*size)) for place in places):
            numbers.append(PlacedText(box, [words], font, theme.text))
    return numbers


def message_number(scene: Scene, frame: Frame, message: int, state: int | None = None) -> str:
    """A field or ratio; or else the share of a state, by default that of the longest piece."""
    assert frame.bp and frame.messages
    if (number := scene.notation.of_message(frame.bp, message)) is not None:
        return text.short(round(number, 2))
    values = scene.message(frame.messages, message)
    return f"{values.max() if state is None else values[state]:.2f}"


def message_entries(scene: Scene) -> list[LegendEntry]:
    """For the legend, when every message is asked for."""
    frame = scene.frame
    if not (scene.layers.every_message and frame and frame.bp):
        return []
    if not _shows_every_message(scene):
        return [LegendEntry("zoom in for the messages", Symbol.ARROW, "edge")]
    if len(frame.unsent) == 0:
        return []
    entries = [LegendEntry("not sent", Symbol.ARROW, "edge")]
    if len(ready_messages(scene.geometry.structure, frame.unsent)):
        entries.append(LegendEntry("ready to send", Symbol.ARROW))
    return entries
