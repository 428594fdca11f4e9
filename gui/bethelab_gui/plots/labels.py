"""Labels for curves: the methods' names, a margin of names at the curves' ends, and swatches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QIcon, QPainter, QPen, QPixmap

from bethelab.run.methods import METHODS, STEPPED
from bethelab_gui.base.theme import theme
from bethelab_gui.plots.plot import Plot

METHOD_NAMES = {name: METHODS[name].label for name in ("exact", *STEPPED)}

LINE = 16
"""The height of a caption, in pixels before scaling."""
_LEADER = 26


class End(NamedTuple):
    """A curve's name, and the point at which the curve ends."""

    words: str
    colour: str
    pen: QPen
    at: tuple[float, float]


def text_width(words: str) -> int:
    """Of a caption, in pixels."""
    return QFontMetrics(theme().font(12)).horizontalAdvance(words) + 8


def make_margin(plot: Plot, names: Sequence[str]) -> None:
    """Widen the framed range, so that `label_ends` has room for these names."""
    left, right = plot.item.viewRange()[0]
    room = theme().px(_LEADER) + max(map(text_width, names), default=0)
    share = min(0.55, room / max(plot.item.vb.width(), 50))
    plot.item.getAxis("bottom").last = right
    plot.item.setXRange(left, left + (right - left) / (1 - share), padding=0)


def label_ends(plot: Plot, ends: Sequence[End]) -> list[float]:
    """Each name lies near its curve's end and clear of the others, led to it in the curve's pen.

    Returns the height of each.
    """
    (across, up), (low, high) = plot.pixel_size(), plot.item.viewRange()[1]
    order = np.argsort([end.at[1] for end in ends], kind="stable")
    gap = theme().px(LINE) * up
    wanted = np.clip([ends[each].at[1] for each in order], low + gap / 2, high - gap / 2)
    steps = gap * np.arange(len(ends))
    raised = np.maximum.accumulate(wanted - steps)
    lowered = np.minimum.accumulate((wanted - steps)[::-1])[::-1]
    spread = steps + np.clip((raised + lowered) / 2, low + gap / 2, high - gap * (len(ends) - 0.5))
    heights: list[float] = spread[np.argsort(order)].tolist()
    for end, height in zip(ends, heights, strict=True):
        start, stop = end.at[0] + np.array([6, _LEADER]) * theme().scale * across
        plot.curve(end.pen, np.array([start, stop]), np.array([height, height]))
        plot.write(end.words, end.colour, (stop, height), (0, 0.5))
    return heights


def swatch(pen: QPen) -> QIcon:
    """A piece of a curve, for a table that serves as its key."""
    side = theme().px(32)  # twice its size on screen, so that it is sharp on a dense one
    picture, pen = QPixmap(side, side), QPen(pen)
    picture.fill(Qt.GlobalColor.transparent)
    pen.setWidthF(4 * theme().scale)
    with QPainter(picture) as painter:
        painter.setPen(pen)
        painter.drawLine(0, side // 2, side, side // 2)
    return QIcon(picture)
