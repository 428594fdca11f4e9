"""The pictures of a map: its cobweb, its potential, its branches, and its steps in turn."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt

from bethelab.analysis.fixed_points import orbits
from bethelab.analysis.fixed_points.maps import Map
from bethelab.arrays import Floats
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.plot import Plot, line_pen

STEPS = 30
"""Shown unless more are asked for."""
_SOLID, _DASHES = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine


@dataclass(frozen=True, eq=False)
class Iteration:
    """A map with all that is drawn of it. `values` are its orbit, of which `steps` are taken.

    `measured` is the message on the canvas, if the map is that of a run.
    """

    system: Map
    method: str
    start: float
    values: Floats
    steps: float
    points: Floats
    branches: orbits.Bifurcations
    measured: float | None = None

    @property
    def taken(self) -> Floats:
        return self.values[: int(self.steps) + 1]

    @property
    def now(self) -> float:
        return float(self.taken[-1]) if self.measured is None else self.measured

    @property
    def nearest(self) -> float:
        """The fixed point nearest to the start."""
        return float(self.points[np.abs(self.points - self.start).argmin()])

    @property
    def limits(self) -> list[float]:
        low, high = self.system.limits
        return [min(low, self.start), max(high, self.start)]

    @property
    def colour(self) -> str:
        return theme().method(self.method)[0]


def draw_cobweb(plot: Plot, shown: Iteration, *, is_zoomed: bool) -> None:
    """Up or down to the curve is a step. Across to the diagonal makes its result the next input."""
    look, system, limits = theme(), shown.system, np.array(shown.limits)
    if is_zoomed and len(shown.values) and np.ptp(shown.values) > 1e-6:
        seen = np.append(shown.values, shown.nearest)
        near = np.array([seen.min(), seen.max()]) + 0.08 * np.ptp(seen) * np.array([-1, 1])
        limits = near.clip(*system.domain)
    plot.set_titles(f"{system.symbol} before", f"{system.symbol} after")
    plot.frame(_widened(limits), limits, room=0.07)
    xs = np.linspace(limits[0], limits[1], 301)
    plot.curve(line_pen(look.edge, 1.3), limits, limits)
    if system.damping:
        plot.curve(line_pen(look.muted, 1.2, _DASHES), xs, system.image(xs, system.parameter))
        plot.write("- - undamped", look.muted, (limits.mean(), limits[1]), (0.5, 0))
    plot.curve(line_pen(look.text, 2.2), xs, system.step(xs))
    if len(shown.values):
        corners = np.repeat(shown.values, 2)
        legs = np.append(np.arange(int(2 * shown.steps) + 1), 2 * shown.steps)
        along = np.arange(len(corners) - 1)
        path = np.interp(legs, along, corners[:-1]), np.interp(legs, along, corners[1:])
        plot.curve(line_pen(shown.colour, 1.6), *path)
        plot.dots(shown.values[:1], shown.values[:1], 6, brush=shown.colour)
    _draw_points(plot, shown, shown.points, shown.points)
    _draw_now(plot, shown, shown.now, shown.now)


def draw_potential(plot: Plot, shown: Iteration, titles: tuple[str, str]) -> None:
    look, system = theme(), shown.system
    xs = system.extent
    across, heights = system.order(xs), system.potential(xs)
    plot.set_titles(*titles)
    plot.frame(_widened(across), heights, room=0.08)
    plot.curve(line_pen(look.text, 2.2), across, heights)
    taken = shown.taken[-60:]
    plot.dots(system.order(taken), system.potential(taken), 7, brush=faded(shown.colour, 0.55))
    _draw_points(plot, shown, system.order(shown.points), system.potential(shown.points))
    _draw_now(plot, shown, float(system.order(shown.now)), float(system.potential(shown.now)))


def draw_branches(plot: Plot, shown: Iteration, title: str) -> None:
    look, system, branches = theme(), shown.system, shown.branches
    plot.set_titles(title, f"fixed {system.symbol}")
    low, high = system.parameters
    inside = (low <= branches.stable.parameters) & (branches.stable.parameters <= high)
    heights = [branches.stable.values[inside], branches.cycles.values, shown.points, np.zeros(1)]
    plot.frame([low, high, system.parameter], np.concatenate(heights), room=0.12)
    is_wide = plot.width() > look.px(260)
    for words, colour, width, branch, where, anchor in (
        ("stable" * is_wide, look.text, 2.2, branches.stable, low + (high - low) / 2.01, (0.5, 1)),
        ("unstable" * is_wide, look.muted, 1.5, branches.unstable, high, (1, 0)),
        ("period 2", look.magenta, 1.8, branches.cycles, 0.85 * low, (0, 1)),
    ):
        is_known = np.isfinite(branch.parameters + branch.values)
        pen = line_pen(colour, width, _DASHES if branch is branches.unstable else _SOLID)
        plot.curve(pen, np.nan_to_num(branch.parameters), np.where(is_known, branch.values, np.nan))
        if is_known.any():
            at = np.where(is_known, np.abs(branch.parameters - where), np.inf).argmin()
            plot.write(
                words, colour, (branch.parameters[at], branch.values[at]), anchor, backed=False
            )
    plot.show_cursor(system.parameter)
    _draw_points(plot, shown, np.full(len(shown.points), system.parameter), shown.points)


def draw_steps(plot: Plot, shown: Iteration) -> None:
    look, taken, last = theme(), shown.taken, max(len(shown.values) - 1, shown.steps, 1)
    plot.set_titles("sweeps", shown.system.symbol)
    plot.frame(_widened(np.array([0, last])), [*shown.values, 0, shown.now], room=0.1)
    stable = orbits.is_stable(shown.system, shown.points)
    for point, attracts in zip(shown.points, stable, strict=True):
        pen = line_pen(look.muted, 1.2, _SOLID if attracts else _DASHES)
        plot.curve(pen, np.array([0, last]), np.full(2, point))
    sweeps = np.arange(len(taken), dtype=float)
    plot.curve(line_pen(shown.colour, 1.6), sweeps, taken)
    if last <= 2 * STEPS:
        plot.dots(sweeps, taken, 6, brush=shown.colour)
    _draw_now(plot, shown, int(shown.steps), shown.now)


def _widened(xs: Floats) -> Floats:
    """Room for a ring at either end."""
    return np.asarray([xs.min(), xs.max()] + 0.04 * np.ptp(xs) * np.array([-1, 1]))


def _draw_points(plot: Plot, shown: Iteration, xs: Floats, ys: Floats) -> None:
    """A stable fixed point is filled, and an unstable one hollow."""
    look, stable = theme(), orbits.is_stable(shown.system, shown.points)
    for which, fill in ((stable, look.text), (~stable, look.canvas)):
        plot.dots(xs[which], ys[which], 10, brush=fill, pen=line_pen(look.text, 1.5))


def _draw_now(plot: Plot, shown: Iteration, x: float, y: float) -> None:
    plot.dots([x], [y], 17, brush=faded(shown.colour, 0.25), pen=line_pen(shown.colour, 2))
