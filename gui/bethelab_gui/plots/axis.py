"""The axes of all plots."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from bethelab.markup import superscript
from bethelab_gui.base import text
from bethelab_gui.base.theme import theme

_BETWEEN_NUMBERS, _BESIDE_THE_TITLE = 5, 4  # pixels


class Axis(pg.AxisItem):  # type: ignore[misc]
    """An axis with real minus signs, and ticks that are told apart and never clipped."""

    powers_of_ten = False
    counts = False  # it then has ticks only at whole numbers
    last = math.inf  # beyond it lies a margin, which has no ticks

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, Any]]:
        """`size` is in the pixels of whatever is painted on, so the axis's own length is used."""
        length = self.geometry().height() if self.orientation == "left" else self.geometry().width()
        stop = min(maxVal, self.last) if self.last > minVal else maxVal
        length *= (stop - minVal) / ((maxVal - minVal) or 1)
        levels: list[tuple[float, Any]] = super().tickValues(minVal, stop, length)
        if self.counts or self.powers_of_ten:
            whole = [(spacing, values) for spacing, values in levels if spacing % 1 == 0]
            if any(spacing < 1 for spacing, _ in levels):
                shown = [value for _, values in whole for value in values]
                every = np.arange(np.ceil(minVal), np.floor(stop) + 1)
                whole.append((1.0, np.setdiff1d(every, shown).tolist()))
            return whole or levels
        return levels

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.powers_of_ten:
            return [_power_of_ten(round(value)) for value in values]
        decimals = max(0, int(np.ceil(-np.log10(spacing) - 1e-9)))
        decimals += round(spacing, decimals) != round(spacing, decimals + 1)
        shown = [
            f"{round(v, decimals) + 0.0:.{decimals}f}"
            if abs(v) < 1e7 and decimals < 8
            else text.short(v, 6)
            for v in values
        ]
        return [words.replace("-", "−") for words in shown]

    def generateDrawSpecs(self, painter: QPainter) -> Any:
        """pyqtgraph's `hideOverlappingLabels` hides only those that overlap the plot's corners."""
        if (specs := super().generateDrawSpecs(painter)) is None:
            return None
        line, ticks, numbers = specs
        gap, taken, kept = theme().px(_BETWEEN_NUMBERS), QRectF(), []
        whole = self.mapRectFromScene(self.parentItem().sceneBoundingRect())
        for number in numbers:
            if whole.contains(number[0]) and not number[0].intersects(taken):
                kept.append(number)
                taken = number[0].adjusted(-gap, 0, gap, 0)
        return line, ticks, kept

    def _updateMaxTextSize(self, size: int) -> None:
        """pyqtgraph would let the title touch the numbers."""
        super()._updateMaxTextSize(size + theme().px(_BESIDE_THE_TITLE))


def _power_of_ten(power: int) -> str:
    return {0: "1", 1: "10"}.get(power, "10" + superscript(power))
