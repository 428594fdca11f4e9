"""The faces of the cards: a bar for each state close up, and one divided bar from afar."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from bethelab.arrays import Floats, Ints, place_in_row, starts_of
from bethelab.layout import cards
from bethelab.model import UNOBSERVED
from bethelab.model.bayesian import NO_CHILD
from bethelab_gui.base import naming
from bethelab_gui.base.theme import mixed
from bethelab_gui.canvas.batches import draw_lines, pen
from bethelab_gui.canvas.boxes import by_state, draw_divided, fill, fill_shaded, rectangles
from bethelab_gui.canvas.looks.cards.geometry import TAB, CardGeometry
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.workspace import Colouring

CORNER = 0.055
_STRIP = 0.2  # the solid part of a bar, as a share of its row
_NARROWEST_LETTERS = 0.76
_SMALLEST_TITLE = 8  # pixels
_MOST_TITLES = 300


class _Lettering:
    """Text in one font, squeezed and then cut short to fit its room."""

    def __init__(self, painter: QPainter, scene: Scene, pixels: float, *, bold: bool) -> None:
        font = scene.theme.font(bold=bold)
        font.setPixelSize(max(round(pixels), 1))
        font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
        painter.setFont(font)
        self._painter, self.metrics = painter, QFontMetricsF(font)

    def write(self, x: float, baseline: float, words: str, room: float) -> None:
        painter, width = self._painter, self.metrics.horizontalAdvance(words)
        if width <= room:
            painter.drawText(QPointF(x, baseline), words)
            return
        if width * _NARROWEST_LETTERS > room:
            words = self.metrics.elidedText(
                words, Qt.TextElideMode.ElideMiddle, room / _NARROWEST_LETTERS
            )
            width = self.metrics.horizontalAdvance(words)
        painter.save()
        painter.translate(x, baseline)
        painter.scale(min(room / max(width, 1), 1), 1)
        painter.drawText(QPointF(), words)
        painter.restore()


def draw_cards(painter: QPainter, scene: Scene, geometry: CardGeometry, variables: Ints) -> None:
    """Each state has its name and its belief over a bar, with a tick where the exact one ends."""
    theme, scale = scene.theme, scene.camera.scale
    low, high = (scene.camera.to_screen(c[variables]) for c in (geometry.low, geometry.high))
    observed = scene.graph.freeze().observed[variables] != UNOBSERVED
    rim, radius = max(scale / 110, 1), CORNER * scale
    for variable, box, is_observed in zip(
        variables.tolist(), rectangles(low, high), observed.tolist(), strict=True
    ):
        painter.setPen(pen(theme.factor, 1.4 * rim) if is_observed else pen(theme.edge, rim))
        painter.setBrush(QColor(theme.raised))
        painter.drawRoundedRect(box, radius, radius)
        if band := theme.factor if is_observed else _shade(scene, variable):
            box.setHeight(0.94 * cards.TITLE * scale)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(band))
            painter.drawRoundedRect(box, radius, radius)
            painter.drawRect(box.adjusted(0, radius, 0, 0))

    titles = _Lettering(painter, scene, cards.FONT * scale, bold=True)
    baseline = (cards.TITLE * scale + titles.metrics.capHeight()) / 2
    for variable, (x, y), is_observed in zip(
        variables.tolist(), low.tolist(), observed.tolist(), strict=True
    ):
        colour = theme.text if scene.layers.names else theme.edge
        painter.setPen(QColor(theme.canvas if is_observed else colour))
        title = naming.shown(cards.card_title(scene.graph, variable))
        titles.write(x + cards.PADDING * scale, y + baseline, title, geometry.row_width * scale)
    _draw_rows(painter, scene, geometry, variables, low)


def _shade(scene: Scene, variable: int) -> QColor | None:
    """The colour of a card's error or residual, when those are asked for."""
    if scene.colouring is Colouring.BELIEF or scene.variable_shades.largest is None:
        return None
    return mixed(scene.theme.raised, scene.variable_shades.colour(variable), 0.5)


def _draw_rows(
    painter: QPainter, scene: Scene, geometry: CardGeometry, variables: Ints, corners: Floats
) -> None:
    theme, scale, graph = scene.theme, scene.camera.scale, scene.graph
    counts = np.array([geometry.rows_shown(variable) for variable in variables.tolist()])
    owners, states = np.repeat(variables, counts), place_in_row(starts_of(counts))
    entries = geometry.structure.state_start[owners] + states
    width, height = geometry.row_width * scale, cards.ROW * scale
    low = np.repeat(corners, counts, axis=0) + np.array([cards.PADDING, cards.TITLE]) * scale
    low[:, 1] += states * height
    strip = max(round(_STRIP * height), 2)
    floor = np.column_stack([low[:, 0], np.rint(low[:, 1] + 0.98 * height)])
    beliefs = scene.beliefs if scene.layers.beliefs else None

    fill(
        painter,
        floor - [0, strip],
        np.add(floor, [width, 0]),
        mixed(theme.raised, theme.edge, 0.25),
    )
    if beliefs is not None:
        ends = floor + np.outer(beliefs[entries], [width, 0])
        for colour, chosen in by_state(theme, states):
            fill(painter, floor[chosen] - [0, strip], ends[chosen], colour)
            top = floor[chosen] - [0, round(0.92 * height)]
            fill(painter, top, ends[chosen] - [0, strip], mixed(theme.raised, colour, 0.22))
    observed = graph.freeze().observed[owners]
    if scene.exact is not None and beliefs is not None:
        ticks = (floor + np.outer(scene.exact[entries], [width, 0]))[observed == UNOBSERVED]
        line = pen(theme.text, max(scale / 70, 1.4))
        line.setCapStyle(Qt.PenCapStyle.FlatCap)
        draw_lines(painter, ticks - [0, strip], np.add(ticks, [0, 0.7 * strip]), line)

    letters = _Lettering(painter, scene, 0.93 * cards.FONT * scale, bold=False)
    rise, inset = (height + strip - letters.metrics.capHeight()) / 2 - 0.04 * height, 0.015 * scale
    is_ruled_out = (observed != UNOBSERVED) & (observed != states)
    for variable, state, entry, (x, y), is_out in zip(
        owners.tolist(), states.tolist(), entries, floor.tolist(), is_ruled_out, strict=True
    ):
        painter.setPen(mixed(theme.muted, theme.raised, 0.3) if is_out else QColor(theme.text))
        number = "" if beliefs is None or is_out else probability(beliefs[entry])
        taken = letters.metrics.horizontalAdvance(number) + inset
        painter.drawText(QPointF(x + width - taken, y - rise), number)
        name = naming.shown(graph.state_name(variable, state))
        letters.write(x + inset, y - rise, name, width - taken - 3 * inset)
        if state == cards.MOST_ROWS - 2 and (rest := graph.cardinality(variable) - state - 1) > 1:
            painter.setPen(QColor(theme.muted))
            letters.write(x + inset, y - rise + height, f"and {rest:,} more", width)


def probability(value: float) -> str:
    """Two decimals. What is only nearly impossible or certain does not look quite so.

    >>> [probability(p) for p in (0, 1e-9, 0.004, 0.25, 0.9999, 1)]
    ['0', '<.001', '0.004', '0.25', '>.999', '1']
    """
    doubt = min(value, 1 - value)
    if value == 0 or value >= 1:
        return f"{value:.0f}"
    if doubt < 0.001:
        return "<.001" if value < 0.5 else ">.999"
    return f"{value:.3f}" if doubt < 0.0095 else f"{value:.2f}"


def draw_tiles(painter: QPainter, scene: Scene, geometry: CardGeometry, variables: Ints) -> None:
    """Each card is divided among its states from left to right, under its title if that fits."""
    theme, scale, structure = scene.theme, scene.camera.scale, geometry.structure
    half = np.maximum(geometry.sizes[variables] * scale / 2, 2)
    centres = scene.camera.to_screen(geometry.variables[variables])
    low, high = np.rint(centres - half), np.rint(centres + half)
    observed = scene.graph.freeze().observed[variables] != UNOBSERVED
    pixels = min(0.3 * scale, scene.theme.px(11))
    has_titles = pixels >= _SMALLEST_TITLE and len(variables) <= _MOST_TITLES and scene.layers.names
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    fill(painter, low[observed] - 2, high[observed] + 2, theme.text)
    if has_titles:
        fill(painter, low[~observed] - 1, high[~observed] + 1, theme.edge)
        fill(painter, low[~observed], high[~observed], theme.raised)
        low, high = np.add(low, [2, round(1.3 * pixels)]), high - 2
    if scene.beliefs is None or not scene.layers.beliefs:
        fill(painter, low, high, theme.border)
    elif scene.colouring is not Colouring.BELIEF:
        fill_shaded(painter, low, high, scene.variable_shades, variables)
    else:
        draw_divided(
            painter, scene.theme, low, high, scene.beliefs, structure.state_start, variables
        )
    painter.restore()
    if has_titles:
        titles = _Lettering(painter, scene, pixels, bold=False)
        for variable, (x, y), right, is_observed in zip(
            variables.tolist(), low.tolist(), high[:, 0].tolist(), observed, strict=True
        ):
            painter.setPen(QColor(theme.canvas if is_observed else theme.text))
            title = naming.shown(cards.card_title(scene.graph, variable))
            titles.write(x, y - 0.3 * pixels, title, right - x)


def draw_tabs(painter: QPainter, scene: Scene, geometry: CardGeometry, factors: Ints) -> None:
    """A conditional table is a small ruled square. Any other factor is a solid one."""
    theme, half = scene.theme, max(TAB * scene.camera.scale / 2, 1.5)
    centres = scene.camera.to_screen(geometry.factors[factors])
    is_table = geometry.network.children[factors] != NO_CHILD
    fill(painter, centres[~is_table] - half, centres[~is_table] + half, theme.factor)
    tables, line = centres[is_table], pen(theme.edge, max(half / 7, 1))
    painter.setPen(line)
    painter.setBrush(QColor(theme.raised))
    for box in rectangles(tables - half, tables + half):
        painter.drawRoundedRect(box, half / 4, half / 4)
    for arm in np.eye(2) * half:
        draw_lines(painter, tables - arm, tables + arm, line)
