"""The main plot: the Bethe free energy by step, against the true line."""

import math
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPen, QShowEvent
from PySide6.QtWidgets import QWidget

from bethelab.arrays import Floats
from bethelab.run.frames import Curve
from bethelab.run.methods import BETHE_MINIMUM, METHODS
from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance, faded, theme
from bethelab_gui.playback.view_state import ViewState
from bethelab_gui.plots.label_placement import LabelPlacer, Place, along
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.plots.true_line import Ribbon, TrueLine
from bethelab_gui.widgets.basics import column
from bethelab_gui.workspace import Workspace

_FIRST_SWEEPS = 16
_LEAST_HEIGHT, _MOST_WIDENING, _LEAST_GHOST = 1e-3, 8, 0.03
_REDRAW_MS = 45
_SMALLEST_RESIDUAL = 1e-17
_MOST_BOLD_SWINGS = 40


class FreeEnergyFigure(QWidget):
    """The free energy plot of a view state: solid up to the playhead, and faint beyond.

    One that `is_brief` stands under large numbers, does not repeat them, and has no Bethe minimum.
    """

    def __init__(self, state: ViewState, *, is_brief: bool = False) -> None:
        super().__init__()
        self._state, self._is_brief = state, is_brief
        self.energy = Plot("Free energy by sweep", "sweeps", "free energy F")
        self.residual = Plot("Residual by sweep", "sweeps", "residual", log_y=True)
        self.energy.setMinimumHeight(150)
        self.residual.setMinimumHeight(125)
        layout = column(spacing=0)
        layout.addWidget(self.energy, 3)
        layout.addWidget(self.residual, 2)
        self.setLayout(layout)
        self.truth, self._ribbon = TrueLine(self.energy), Ribbon(self.energy)
        names = ("ghost", "minimum", "gap", "belief", "ahead", "done")
        self.curves = {name: self.energy.curve() for name in names} | {"exact": self.truth.line}
        self._captions = {name: self.energy.caption() for name in (*self.curves, "band", "empty")}
        self._residuals = self.residual.curve(), self.residual.curve()
        self._head = pg.ScatterPlotItem()
        self._head.setZValue(2)  # above the captions' backing
        self.energy.item.addItem(self._head)
        self._last_sweep, self._scrubbing = 1.0, False

    def draw(self, state: ViewState) -> None:
        self._state, frame = state, state.frame
        method = METHODS[self._method]
        # Gibbs sampling has no F, so the noise of its beliefs is all that it has to plot.
        has_energy = method.has_error_bar or not method.samples
        has_residual = state.plots_residual or not has_energy
        self.energy.setVisible(has_energy)
        self.residual.setVisible(has_residual)
        x_title = "rounds" if method.has_error_bar else "sweeps"
        self.energy.set_titles(
            "" if has_residual else x_title, "" if self._is_brief else "free energy F"
        )
        self.residual.set_titles(x_title, "standard error" if method.samples else "residual")
        curve, ghost = state.curve, Curve() if method.samples else state.previous_curve
        now = frame.sweeps if frame else 0.0
        if not self._scrubbing:
            known = max(curve.sweeps.max(initial=1), ghost.sweeps.max(initial=1))
            doublings = math.ceil(math.log2(max(1.15 * now / _FIRST_SWEEPS, 1)))
            self._last_sweep = min(known, _FIRST_SWEEPS * 2**doublings)
        curve, ghost = curve.until(self._last_sweep), ghost.until(self._last_sweep)
        wanted = state.plots_belief_form or (frame and frame.uses_belief_form)
        belief = curve if wanted and method.has_messages else Curve()
        value = _or_nan(frame.free_energy if frame else None)
        exact = TrueLine.level(state)
        minimum = math.nan if self._is_brief else _or_nan(state.bethe_minimum)
        truths = [*TrueLine.heights(state), minimum]
        if not state.graph.variable_count + state.graph.factor_count:
            curve, value, exact, truths = Curve(), math.nan, math.nan, []
            state = replace(state, exact=None)

        heights = _framed([value, *truths], curve, belief)
        if state.band and len(heights):
            heights = _with_near(heights, state.band)
        if method.has_error_bar and (is_trusted := np.isfinite(curve.residual)).any():
            # The first rough rounds lie far off, and would hide how the error narrows.
            trusted, reach = curve.message_form[is_trusted], 2 * curve.residual[is_trusted]
            heights = _framed(
                [value, exact, *(trusted - reach), *(trusted + reach)], Curve(), Curve()
            )
        if len(heights) and len(ghost):
            # The earlier run is there for comparison, and must not squeeze this one out of sight.
            wider = np.append(heights, ghost.message_form[-1])
            is_near = np.ptp(wider) <= _MOST_WIDENING * np.ptp(heights)
            is_speck = ghost.sweeps[-1] < _LEAST_GHOST * self._last_sweep
            heights, ghost = (wider, ghost) if is_near and not is_speck else (heights, Curve())
        ends = np.array([-0.02, 1.02] if self._is_brief else [0, 1])  # room for its larger dot
        self.energy.frame(ends * self._last_sweep, heights, room=0.2)

        lines = {
            "done": (curve.sweeps, curve.message_form),
            "exact": (np.array([0, self._last_sweep]), np.array([exact, exact])),
            "minimum": (np.array([0, self._last_sweep]), np.array([minimum, minimum])),
            "belief": (belief.sweeps, belief.belief_form),
            "ghost": (ghost.sweeps, ghost.message_form),
        }
        self._draw_lines(lines, curve.until(now))
        self.truth.draw(state, self._last_sweep)
        is_rough = state.sampled is not None and state.sampled_error is None
        gap = value, math.nan if is_rough else exact
        self._draw_gap(now, *gap)
        above = not (len(curve) and curve.message_form[-1] < exact - 1e-9)
        self._write_captions(lines, above, now, gap)
        words = "" if len(heights) else "No free energy to show"
        middle = self._last_sweep / 2, sum(self._heights) / 2
        self.energy.set_caption(self._captions["empty"], words, theme().muted, middle, (0.5, 0.5))
        if has_residual:
            self._draw_residual(curve, now)

    @property
    def _method(self) -> str:
        return self._state.graph.settings.method

    @property
    def _heights(self) -> tuple[float, float]:
        low, high = self.energy.item.viewRange()[1]
        return low, high

    def _line(self, name: str, pen: QPen, xs: ArrayLike, ys: ArrayLike) -> None:
        self.curves[name].setPen(pen)
        self.energy.set_curve(self.curves[name], np.asarray(xs, float), np.asarray(ys, float))

    def _draw_lines(self, lines: dict[str, tuple[Floats, Floats]], done: Curve) -> None:
        colour = theme().method(self._method)[0]
        ahead = (values[max(len(done) - 1, 0) :] for values in lines["done"])
        self._line("ahead", method_pen(self._method, 1.6, 0.3), *ahead)
        # Hundreds of swings in a bold line would be a blot that hides the truth.
        is_dense = _swings(done.message_form) > _MOST_BOLD_SWINGS
        pen = method_pen(self._method, 1, 0.35) if is_dense else method_pen(self._method, 2.6)
        self._line("done", pen, done.sweeps, done.message_form)
        dotted = line_pen(faded(colour, 0.35) if is_dense else colour, 1.6, Qt.PenStyle.DotLine)
        self._line("belief", dotted, *lines["belief"])
        self._line("minimum", method_pen(BETHE_MINIMUM.name, 2), *lines["minimum"])
        has_errors = METHODS[self._method].has_error_bar
        errors = done.residual if has_errors else np.full(len(done), math.nan)
        self._ribbon.show(done.sweeps, done.message_form, errors, colour)
        self._line("ghost", line_pen(faded(theme().muted, 0.55), 1.6), *lines["ghost"])

    def _draw_gap(self, now: float, value: float, exact: float) -> None:
        self._line("gap", line_pen(faded(theme().warning, 0.75), 3), [now, now], [exact, value])
        spots = np.array([(now, value)] if abs(value) < 1e100 else []).reshape(-1, 2)
        colour = theme().method(self._method)[0]
        self._head.setData(pos=spots, size=theme().px(10), brush=colour, pen=theme().canvas)

    def _write_captions(
        self,
        lines: dict[str, tuple[Floats, Floats]],
        above: bool,
        now: float,
        gap: tuple[float, float],
    ) -> None:
        """Where there is room, the run's and the exact line's face away from each other."""
        look, state, room = theme(), self._state, LabelPlacer(self.energy, lines.values())

        def write(name: str, words: str, colour: str, places: list[Place]) -> None:
            self.energy.set_caption(self._captions[name], words, colour, *room.take(words, places))

        colour, title = look.method(self._method)[0], METHODS[self._method].label
        title = "message form" if len(lines["belief"][0]) else title
        true_colour = look.method("estimate" if state.sampled else "exact")[0]
        truth = along(
            lines["exact"][0] * (1 if state.sampled is None else 0.94),
            lines["exact"][1],
            above=not above,
        )
        write("exact", self.truth.words(state, is_brief=self._is_brief), true_colour, truth)
        write("done", title, colour, along(*lines["done"], above=above))
        level = f" {text.number(state.bethe_minimum)}"
        lowest = along(*lines["minimum"], above=False)
        write("minimum", BETHE_MINIMUM.label + level, look.method(BETHE_MINIMUM.name)[0], lowest)
        write("belief", "belief form", colour, along(*lines["belief"], above=above))
        before = "last run" if len(lines["ghost"][0]) > 1 else ""
        write("ghost", before, look.muted, along(*lines["ghost"], above=True))
        is_in_sight = state.band and (
            state.sampled_error is None or state.band[0] > self._heights[0]
        )
        floor = max(state.band[0], self._heights[0]) if state.band and is_in_sight else math.nan
        band = along(lines["exact"][0], np.array([floor, floor]), above=False)
        band = band if state.sampled is None else band[::-1]  # The error bar stands at the right.
        write("band", "−ln Z lies in this band", look.muted, band)

        value, exact = gap
        roomy = not self._is_brief and abs(value - exact) > 0.14 * np.ptp(self._heights)
        places: list[Place] = [
            ((now, exact + share * (value - exact)), (side, 0.5))
            for share in (0.5, 0.3, 0.7, 0.15, 0.85)
            for side in (0.0, 1.0)
        ]
        size = text.number(value - exact, signed=True)
        if roomy and (error := state.sampled_error) is not None:
            size = text.within(value - exact, error, signed=True)
        write("gap", f"gap {size}" if roomy else "", look.warning, places)

    def _draw_residual(self, curve: Curve, now: float) -> None:
        heights = np.log10(np.maximum(curve.residual, _SMALLEST_RESIDUAL))
        self.residual.frame([0, self._last_sweep], np.concatenate([heights, [0, -3]]))
        width = max(self.energy.item.getAxis("left").width(), theme().px(58))
        self.residual.item.getAxis("left").setWidth(width)
        (ahead, done), so_far = self._residuals, curve.sweeps <= now
        ahead.setPen(method_pen(self._method, 1.6, 0.3))
        done.setPen(method_pen(self._method))
        self.residual.set_curve(ahead, curve.sweeps, heights)
        self.residual.set_curve(done, curve.sweeps[so_far], heights[so_far])


class FreeEnergyPlot(FreeEnergyFigure):
    """The figure of a window's own run. A click or a drag in it moves the playhead."""

    def __init__(self, workspace: Workspace, *, is_brief: bool = False) -> None:
        super().__init__(workspace.view_state(), is_brief=is_brief)
        self._workspace, self._pending = workspace, False
        self._pause = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._pause.timeout.connect(self._catch_up)
        for plot in (self.energy, self.residual):
            plot.pressed.connect(self._scrub)
            plot.released.connect(self._stop_scrubbing)
        self.energy.resized.connect(self._schedule)
        workspace.answers_changed.connect(self._schedule)
        workspace.player.extent_changed.connect(self._schedule)
        workspace.display_changed.connect(self._schedule)
        appearance().changed.connect(self._schedule)
        self.redraw()

    def redraw(self) -> None:
        self.draw(self._workspace.view_state())

    def showEvent(self, event: QShowEvent) -> None:
        self._schedule()

    def _scrub(self, sweeps: float) -> None:
        self._scrubbing, player = True, self._workspace.player
        size = player.step_length()
        player.go_to(round(min(sweeps, self._last_sweep) * player.sweep_length / size) * size)

    def _stop_scrubbing(self) -> None:
        self._scrubbing = False
        self._schedule()

    def _schedule(self) -> None:
        """At once, but not more often than the eye can follow."""
        self._pending = True
        if not self._pause.isActive():
            self._catch_up()

    def _catch_up(self) -> None:
        if self._pending and self._workspace.settled and self.isVisible():
            self._pending = False
            self._pause.start()
            self.redraw()


def _with_near(heights: Floats, edges: tuple[float, ...]) -> Floats:
    """Also those edges that would at most double the range."""
    reach = np.ptp(heights)
    near = [edge for edge in edges if heights.min() - reach < edge < heights.max() + reach]
    return np.append(heights, near)


def _framed(anchors: list[float], curve: Curve, belief: Curve) -> Floats:
    """The heights that the plot must show."""
    heights: Floats = np.concatenate([anchors, curve.message_form, belief.belief_form])
    heights, steady = heights[np.isfinite(heights)], np.concatenate([anchors, curve.belief_form])
    # With hard zeros the message form can run away, while the belief form stays finite.
    if len(steady := steady[np.isfinite(steady)]):
        reach = 10 * (np.ptp(steady) + 1)
        heights = heights[(heights > steady.min() - reach) & (heights < steady.max() + reach)]
    if len(heights) and np.ptp(heights) < _LEAST_HEIGHT:  # or rounding would fill the plot
        heights = np.array([-0.5, 0.5]) * _LEAST_HEIGHT + float(heights[0])
    return heights


def _swings(values: Floats) -> float:
    """How many times a curve travels its own height."""
    values = values[np.isfinite(values)]
    return float(np.abs(np.diff(values)).sum() / (np.ptp(values) or 1)) if len(values) else 0.0


def _or_nan(value: float | None) -> float:
    """NaN is how a line or a caption is left out."""
    return math.nan if value is None else value
