"""A key in a corner of a plot, for marks that cannot be labelled where they lie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor, QPen

from bethelab_gui.base.theme import mixed, theme
from bethelab_gui.plots.labels import LINE, text_width
from bethelab_gui.plots.plot import Plot, line_pen

_SAMPLE, _INSET = 18, 4  # pixels


class Entry(NamedTuple):
    """A line of a key. `sample` is a curve's pen, or one of pyqtgraph's symbols."""

    words: str
    colour: str | QColor
    sample: QPen | str
    is_hollow: bool = False


def ink(colour: str | QColor) -> QColor:
    """For words in the colour of a state, some of which are too pale to read."""
    return mixed(colour, theme().text, 0.25)


def draw_key(
    plot: Plot, entries: Sequence[Entry], *, right: bool, top: bool, floor: float = -np.inf
) -> None:
    """On a plot that is cleared and drawn anew. At the bottom, it stands on the `floor`."""
    look, (across, up) = theme(), plot.pixel_size()
    width = look.px(_SAMPLE) + max((text_width(entry.words) for entry in entries), default=0)
    x = plot.x_range[1] - width * across if right else plot.x_range[0] + look.px(_INSET) * across
    line = look.px(LINE) * up
    y = plot.y_range[1] if top else max(plot.y_range[0], floor) + (len(entries) + 0.2) * line
    ends = np.array([x, x + look.px(_SAMPLE) * across])
    for place, (words, colour, sample, is_hollow) in enumerate(entries):
        height = y - (place + 0.5) * line
        if isinstance(sample, QPen):
            plot.curve(sample, ends, np.full(2, height))
        else:
            fill, rim = look.canvas if is_hollow else colour, line_pen(colour, 1.3)
            plot.dots([ends.mean()], [height], 8, symbol=sample, brush=fill, pen=rim)
        plot.write(words, ink(colour), (ends[1], height), (0, 0.5))
