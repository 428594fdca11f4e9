"""The true line of the free energy plot: exact, or else sampled, inside its guaranteed band."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsRectItem

from bethelab.arrays import Floats
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.playback.view_state import ViewState
from bethelab_gui.plots.plot import Plot, line_pen, method_pen

_BAR_PLACE, _CAP = 0.965, 0.012  # as shares of the width
_TALLEST_BAR = 0.11  # on each side of the line, as a share of the height


class Ribbon:
    """The area within one standard error of a curve."""

    def __init__(self, plot: Plot) -> None:
        self._plot, self.item = plot, QGraphicsPathItem()
        self.item.setPen(Qt.PenStyle.NoPen)
        plot.item.addItem(self.item, ignoreBounds=True)

    def show(self, xs: Floats, ys: Floats, errors: Floats, colour: str) -> None:
        """It is left out before the last point that has no error."""
        first = int(np.flatnonzero(~np.isfinite(ys + errors)).max(initial=-1)) + 1
        xs, ys, errors = xs[first:], ys[first:], errors[first:]
        self.item.setVisible(len(xs) > 1)
        outline = np.clip(np.append(ys + errors, (ys - errors)[::-1]), *self._plot.y_range)
        self.item.setPath(pg.arrayToQPath(np.append(xs, xs[::-1]), outline, connect="all"))
        self.item.setBrush(faded(colour, 0.28))


class TrueLine:
    """What the run is measured against.

    An error is mostly far too small to see beside the run's curve, so its bar is magnified. The
    scale is set by the widest error so far, and so the bar narrows as the error does.
    """

    def __init__(self, plot: Plot) -> None:
        self._plot, self._band = plot, QGraphicsRectItem()
        plot.item.addItem(self._band, ignoreBounds=True)
        self._ribbon = Ribbon(plot)
        self.line, self.bar = plot.curve(), plot.curve()
        self.magnification = 1.0

    @staticmethod
    def level(state: ViewState) -> float:
        """NaN if there is none."""
        source = state.sampled or state.exact
        return math.nan if source is None or source.free_energy is None else source.free_energy

    @classmethod
    def heights(cls, state: ViewState) -> list[float]:
        """What the plot must show. Beside a sampled line, the band may run out of sight."""
        level, error = cls.level(state), state.sampled_error
        return [level, *(state.band or ())] if error is None else [level - error, level + error]

    def draw(self, state: ViewState, width: float) -> None:
        plot, level, error = self._plot, self.level(state), state.sampled_error
        self._band.setVisible(state.band is not None)
        if state.band:
            low, high = plot.y_range  # Its edges show only where they are true ones.
            low, high = np.clip(state.band, 2 * low - high, 2 * high - low)
            self._band.setRect(-width, low, 3 * width, high - low)
            self._band.setBrush(faded(theme().muted, 0.14 if error is None else 0.08))
            self._band.setPen(method_pen("bounds", 1.2))
        xs, ys = np.array([0, width]), np.full(2, level)
        pen = method_pen("exact", 1.5)
        if state.sampled:
            pen = method_pen("estimate", 2, 0.5 if error is None else 1)
        self.line.setPen(pen)
        plot.set_curve(self.line, xs, ys)
        half, colour = math.nan if error is None else error, theme().method("estimate")[0]
        self._ribbon.show(xs, ys, np.full(2, half), colour)
        room = _TALLEST_BAR * float(np.ptp(plot.y_range))
        self.magnification = _round_down(room / max(state.widest_error, 1e-9))
        across = width * (_BAR_PLACE + _CAP * np.array([-1, 1, 0, 0, -1, 1]))
        self.bar.setPen(line_pen(colour, 2.4))
        plot.set_curve(self.bar, across, level + half * self.magnification * np.repeat([1, -1], 3))

    def words(self, state: ViewState, *, is_brief: bool) -> str:
        """The line's caption. Call `draw` first."""
        if state.sampled is None:
            solver = state.exact.solver if state.exact and not theme().presenting else ""
            return f"exact −ln Z ({solver})" if solver else "exact −ln Z"
        if (error := state.sampled_error) is None:
            return "sampling −ln Z…" if state.is_sampling else "rough sample: no error bar"
        words = "sampled" if is_brief else f"sampled −ln Z {text.plus_minus(error)}"
        return f"{words} (bar ×{self.magnification:,.0f})" if self.magnification > 1 else words


def _round_down(factor: float) -> float:
    """
    >>> _round_down(0.3), _round_down(7), _round_down(240)
    (1.0, 5.0, 200.0)
    """
    power = 10.0 ** math.floor(math.log10(max(factor, 1)))
    return power * next((digit for digit in (5, 2) if digit * power <= factor), 1)
