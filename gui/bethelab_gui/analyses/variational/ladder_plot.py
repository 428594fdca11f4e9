"""The ladder's plot: each method's free energy on its way down, and the level at which it ends."""

import math
from dataclasses import dataclass, field

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from bethelab.arrays import Floats
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.labels import LINE, METHOD_NAMES, End, label_ends, make_margin
from bethelab_gui.plots.plot import REACH, Plot, line_pen, method_pen

_TICKS = (0, 1, 3, 10, 30, 100, 300, 1000, 3000)
_NARROW = 400


@dataclass(frozen=True)
class Level:
    """A method's final F. `curve` has a row of sweeps and F for each point on the way."""

    method: str
    free_energy: float
    curve: Floats = field(default_factory=lambda: np.empty((0, 2)))
    has_settled: bool = True
    error: float | None = None  # of a sampled F


class LadderPlot(Plot):
    """F by sweep. The axis is ln(1 + sweeps), since methods differ widely in the sweeps needed."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__("Free energy of each method", "sweeps", "free energy F")
        self.levels: list[Level] = []
        self._band: tuple[float, float] | None = None
        self._divergence: float | None = None
        self._stressed: str | None = None
        self._label_heights: dict[str, float] = {}
        self._end = 1.0
        self._marker, self._remark = self.dots(), self.caption()
        self.pointed.connect(lambda x, y: self.stress(self._method_at(x, y)))
        self.released.connect(self._choose)
        self.pressed.connect(lambda x, y: self.stress(self._method_at(x, y)))

    def show_levels(
        self, levels: list[Level], band: tuple[float, float] | None, divergence: float | None
    ) -> None:
        """`divergence` is the gap from the exact level to mean field's."""
        self.levels, self._band, self._divergence = levels, band, divergence
        self._draw()

    def mark(self, method: str, sweeps: float, free_energy: float | None, remark: str) -> None:
        """Ring the place that the run on the canvas has reached, if its method is on show."""
        spots, place = [], (math.nan, math.nan)
        is_shown = any(level.method == method for level in self.levels)
        if is_shown and free_energy is not None and math.isfinite(free_energy):
            place = min(math.log1p(sweeps), self._end), free_energy
            pen = line_pen(theme().method(method)[0], 2)
            spots = [{"pos": place, "size": theme().px(15), "pen": pen, "brush": None}]
        self._marker.setData(spots)
        self.set_caption(self._remark, remark, theme().warning, place, (-0.06, 0.9))

    def stress(self, method: str | None) -> None:
        if method != self._stressed:
            self._stressed = method
            can_step = method not in (None, "exact")
            self.view.setCursor(
                Qt.CursorShape.PointingHandCursor if can_step else Qt.CursorShape.ArrowCursor
            )
            self._draw()

    def _choose(self) -> None:
        if self._stressed:
            self.chosen.emit(self._stressed)

    def _method_at(self, x: float, y: float) -> str | None:
        if math.isnan(x) or not self.levels:
            return None

        def distance(level: Level) -> float:
            height = self._label_heights[level.method] if x > self._end else level.free_energy
            if len(level.curve) and x < np.log1p(level.curve[-1, 0]):
                height = float(np.interp(x, np.log1p(level.curve[:, 0]), level.curve[:, 1]))
            return abs(height - y) if math.isfinite(height) else math.inf

        nearest = min(self.levels, key=distance)
        return nearest.method if distance(nearest) < self._pixels(REACH) else None

    def _pixels(self, count: float) -> float:
        """A height in pixels, in units of F."""
        return theme().px(count) * self.pixel_size()[1]

    def _draw(self) -> None:
        self.clear()
        longest = max([10.0, *(level.curve[-1, 0] for level in self.levels if len(level.curve))])
        self._end = end = 1.08 * math.log1p(longest)
        heights = self._heights()
        self.frame([0, end], heights, room=0.06)
        ends = [self._end_of(level) for level in self.levels]
        make_margin(self, [each.words for each in ends])
        ticks = [(math.log1p(tick), f"{tick:,}") for tick in _TICKS if math.log1p(tick) < end]
        self.item.getAxis("bottom").setTicks([ticks])
        self.item.getAxis("left").setStyle(showValues=bool(heights))
        if not heights:
            words = "no finite free energy so far"
            self.write(words, theme().muted, (end * 0.7, 0.5), (0.5, 0.5))
        self._draw_band()
        methods = [level.method for level in self.levels]
        self._label_heights = dict(zip(methods, label_ends(self, ends), strict=True))
        for level in sorted(self.levels, key=lambda level: level.method != "exact"):
            self._draw_level(level)
        self._draw_divergence()
        for item in (self._marker, self._remark):
            self.item.addItem(item)

    def _heights(self) -> list[float]:
        """The levels, and as much of the way to them as leaves them well apart."""
        ends = [level.free_energy for level in self.levels]
        ends += [end for end in self._band or () if math.isfinite(end)]
        ways = np.concatenate([ends, *(level.curve[:, 1] for level in self.levels)])
        if not ends:
            return []
        low, high = min(ends), max(ends)
        spread = high - low if high - low > 1e-6 * (1 + abs(low)) else 1.0
        return list(ways[np.isfinite(ways)].clip(low - 0.05 * spread, high + 0.4 * spread))

    @property
    def _is_wide(self) -> bool:
        """Whether there is room for the numbers beside the names."""
        return self.width() >= theme().px(_NARROW)

    def _end_of(self, level: Level) -> End:
        method, words = level.method, METHOD_NAMES[level.method]
        if method == "trw":  # Its full name would take the curves' room.
            words = "TRW"
        if level.error is not None:
            words += f" {text.plus_minus(level.error)}"
        elif self._is_wide:
            words += f" {text.number(level.free_energy)}"
        if not level.has_settled:
            words += ", unsettled"
        return End(
            words, theme().method(method)[0], method_pen(method), (self._end, level.free_energy)
        )

    def _draw_level(self, level: Level) -> None:
        method, height = level.method, level.free_energy
        colour, width = theme().method(method)[0], 3.5 if method == self._stressed else 2
        last = 0.0
        if len(level.curve):
            xs = np.log1p(level.curve[:, 0])
            self.curve(method_pen(method, width), xs, level.curve[:, 1])
            last = float(xs[-1])
            self.dots([last], [height], 8, brush=colour)
        pen = method_pen(method, width - 0.5, 0.6 if len(level.curve) else 1)
        self.curve(pen, np.array([last, self._end]), np.array([height, height]))

    def _draw_band(self) -> None:
        if self._band is None:
            return
        low, high = np.clip(self._band, *self.y_range).tolist()
        xs, pen = np.array([0, self._end]), method_pen("bounds", 1.5)
        edges = [self.curve(pen, xs, np.array([y, y])) for y in (low, high)]
        self.item.addItem(pg.FillBetweenItem(*edges, brush=faded(theme().muted, 0.14)))
        words = "the exact F lies in the band"
        self.write(words, theme().muted, (self._end, low), (1, 0))

    def _draw_divergence(self) -> None:
        heights = {level.method: level.free_energy for level in self.levels}
        if not self._divergence or not {"exact", "mean-field"} <= heights.keys():
            return
        low, high = heights["exact"], heights["mean-field"]
        if high - low < self._pixels(2 * LINE):
            return
        x, colour = 0.97 * self._end, theme().method("mean-field")[0]
        self.curve(line_pen(colour, 1.2), np.array([x, x]), np.array([low, high]))
        inset = self._pixels(4)
        self.dots([x, x], [low + inset, high - inset], 8, symbol=["t", "t1"], brush=colour)
        # The words go in the widest space between the levels that the arrow crosses.
        crossed = np.sort(np.clip(list(heights.values()), low, high))
        widest = int(np.diff(crossed).argmax())
        at = x, float(crossed[widest : widest + 2].mean())
        words = f"KL(q‖p) = {text.number(self._divergence)}" if self._is_wide else "KL(q‖p)"
        self.write(words, colour, at, (1.03, 0.5))
