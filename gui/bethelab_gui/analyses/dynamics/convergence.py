"""The convergence view: stability, a guarantee, the period, and a race of schedules."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPen

from bethelab import InputError
from bethelab.arrays import Floats
from bethelab.model import FlatGraph, RunSettings
from bethelab.run.methods import BP
from bethelab.run.verdict import Phase
from bethelab_gui.analyses import examples, wording
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.interim import Interim
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.theme import theme
from bethelab_gui.document import commands
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.caption import Caption
from bethelab_gui.plots.label_placement import LabelPlacer, along
from bethelab_gui.plots.labels import LINE, swatch
from bethelab_gui.plots.plot import Plot, line_pen
from bethelab_gui.widgets.basics import row
from bethelab_gui.widgets.table import Cell, Table
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.fixed_points.race import ResidualCurve
    from bethelab.analysis.fixed_points.search import FixedPoint
    from bethelab.analysis.fixed_points.uniqueness import Uniqueness
    from bethelab.bp.snapshot import Snapshot

_SMALLEST_RESIDUAL = 1e-13
_SAMPLES = 200  # of each curve, for pointing
_RADIUS_TIP = "Of a parallel sweep's Jacobian at {}: stable below 1"
_Dash = Qt.PenStyle
_DASHES = {"parallel": _Dash.SolidLine, "sequential": _Dash.DashLine, "residual": _Dash.DotLine}
_STABILITIES = {
    "stable": ("stable", "good"),
    "stable if damped": ("stable if damped", "warning"),
    "marginal": ("marginal", "warning"),
    "unstable": ("unstable", "warning"),
}


@dataclass(frozen=True)
class _Standings:
    """The residuals of each schedule so far, and the start that they share."""

    lanes: "list[ResidualCurve]"
    start: str


class View(BpView):
    summary = (
        "Whether BP settles, and how fast: schedules and dampings race from the same start. "
        "Click one to use it."
    )
    activity = "Racing the schedules"
    example = examples.OSCILLATION
    stage_share = 0.55

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.lanes: list[ResidualCurve] = []
        self._start = "uniform"
        self._point: Snapshot | None = None
        self._probing = self.side_job(
            "Finding the spectral radius", lambda: self.radius.tell("cancelled")
        )
        self._bounding = self.side_job(
            "Testing for a unique fixed point", lambda: self.bound.tell("cancelled")
        )
        self.radius, self.bound = (
            Tile("Spectral radius", "Radius"),
            Tile("Mooij–Kappen bound", "Bound"),
        )
        self.period = Tile("Period of this schedule", "Period")
        self.radius.setToolTip(_RADIUS_TIP.format("the fixed point"))
        self.bound.setToolTip("Below 1, parallel BP reaches one fixed point from every start")
        self.plot = Plot("The race of schedules", "sweeps", "residual", log_y=True)
        self.plot.count_along("bottom")
        self.table = Table("Schedules", ["schedule", "outcome"], [272, 0])
        self.extras.append(self.table)
        self.body_controls.append(self.bound)
        self.body.addLayout(row(self.radius, self.bound, self.period))
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table)
        self._pointed = -1
        self._names: list[Caption] = []
        self.table.chosen.connect(self.adopt)
        self.table.pointed.connect(self._point_at)
        self.plot.pointed.connect(lambda x, y: self._point_at(self._lane_at(x, y)))
        self.plot.clicked.connect(lambda x, y: self.adopt(self._lane_at(x, y)))

    def recompute(self) -> None:
        graph = self.workspace.graph
        flat, settings = graph.freeze(), graph.settings

        def run(task: Task) -> _Standings:
            return _race(flat, settings, self.interim(task, self._draw))

        self.compute(run, self._draw)
        self._probe()
        self.bound.tell(wording.PENDING)
        self._bounding.start(
            partial(_bound, flat), self._bounded, partial(self._refuse, self.bound)
        )

    def follow_run(self) -> None:
        if self._point is not None and self.rests_elsewhere(self._point):
            self._probe()

    def adopt(self, index: int) -> None:
        """Give the run this lane's schedule and damping."""
        if index >= 0 and self.has_answer and not self._is_in_use(self.lanes[index]):
            start = (
                {} if self._start == self.workspace.graph.settings.start else {"start": "random"}
            )
            self.workspace.edit(commands.set_run(**self.lanes[index].method._asdict(), **start))

    # The three numbers

    def _probe(self) -> None:
        self._point = None
        self.radius.tell(wording.PENDING)
        work = partial(_classify, self.workspace.graph.freeze(), self.shown)
        self._probing.start(work, self._probed, partial(self._refuse, self.radius))

    def _probed(self, point: "FixedPoint") -> None:
        self._point = point.snapshot
        self.radius.tell(text.number(point.spectral_radius, 3), *_STABILITIES[point.stability])
        where = f"the fixed point with F = {text.number(point.free_energy)}"
        self.radius.setToolTip(_RADIUS_TIP.format(where))
        self.follow_run()

    def _bounded(self, condition: "Uniqueness") -> None:
        if condition.is_guaranteed:
            meaning = "sure to settle", "good"
        else:
            meaning = "no guarantee", "muted"
        self.bound.tell(text.number(condition.bound, 3), *meaning)

    def _refuse(self, tile: Tile, error: Exception) -> None:
        tile.tell(text.NOTHING, str(error) if isinstance(error, InputError) else "")
        if not isinstance(error, InputError):
            self.workspace.jobs.failed.emit(error)

    # The race

    def _is_in_use(self, lane: "ResidualCurve") -> bool:
        settings = self.workspace.graph.settings
        return (*lane.method, self._start) == (settings.schedule, settings.damping, settings.start)

    def _draw(self, standings: _Standings) -> None:
        lanes, settings = standings.lanes, self.workspace.graph.settings
        if lanes[0].verdict.phase is Phase.CONTRADICTION:
            self.show_message(lanes[0].verdict.text)
            return
        self.lanes, self._start = lanes, standings.start
        own = next((lane for lane in lanes if self._is_in_use(lane)), None)
        if own is None:
            held = self._start != settings.start
            self.period.tell(text.NOTHING, "it starts on a fixed point" if held else "")
        elif own.verdict.period:
            self.period.tell(text.counted(own.verdict.period, "sweep"), "it oscillates", "warning")
        else:
            is_running = own.verdict.phase is Phase.RUNNING
            self.period.tell(wording.PENDING if is_running else "none", _outcome(own))
        self.plot.set_titles(f"sweeps from {standings.start} messages", "residual")

        def cell(line: int, field: int) -> Cell:
            lane = lanes[line]
            name = f"{_name(lane)} (in use)" if lane is own else _name(lane)
            if field:
                return Cell(_outcome(lane), bold=lane is own)
            return Cell(name, icon=swatch(self._pen(line)), bold=lane is own)

        self.table.fill(len(lanes), cell)
        self.table.fit_height(len(lanes))
        self._plot()
        self.follow_run()

    def _plot(self) -> None:
        plot, curves = self.plot, [(lane.sweeps, _heights(lane)) for lane in self.lanes]
        last = max(4.0, *(sweeps[-1] for sweeps, _ in curves))
        settled = [lane.sweeps[-1] for lane in self.lanes if lane.verdict.phase.is_fixed_point]
        if settled and all(lane.verdict.phase is not Phase.RUNNING for lane in self.lanes):
            last = min(last, max(1.6 * max(settled), 30))  # the rest shows only that they go on
            curves = [(xs[xs <= last], ys[xs <= last]) for xs, ys in curves]
        plot.clear()
        plot.frame([0, 1.03 * last], np.concatenate([[1, -3], *(ys for _, ys in curves)]))
        plot.add_room(above=LINE / 2)
        room, self._names = LabelPlacer(plot, curves), []
        for index, (lane, curve) in enumerate(zip(self.lanes, curves, strict=True)):
            plot.curve(pen := self._pen(index), *curve)
            name = _name(lane, brief=True)
            beyond = (curve[0][-1], curve[1][-1]), (0.0, 0.5)
            place = room.take(f" {name} ", [beyond, *along(*curve, above=True)])
            self._names.append(plot.write(name, pen.color(), *place))

    def _pen(self, index: int) -> QPen:
        """BP's own colour for the lane in use. The others have their schedule's colour and dash."""
        lane, look = self.lanes[index], theme()
        dash = _DASHES.get(lane.method.schedule, _Dash.DashDotLine)
        if self._is_in_use(lane):
            return line_pen(look.method(BP.name)[0], 3, dash)
        if index == self._pointed:
            return line_pen(look.text, 3, dash)
        colours = {"sequential": look.olive, "residual": look.magenta}
        return line_pen(colours.get(lane.method.schedule, look.muted), 1.8, dash)

    def _lane_at(self, sweeps: float, height: float) -> int:
        """By its name, or by its curve."""
        if not self.has_answer or np.isnan(sweeps):
            return -1
        xs = [np.linspace(0, lane.sweeps[-1], _SAMPLES) for lane in self.lanes]
        ys = [
            np.interp(along_it, lane.sweeps, _heights(lane))
            for along_it, lane in zip(xs, self.lanes, strict=True)
        ]
        if (near := self.plot.nearest(np.ravel(xs), np.ravel(ys), sweeps, height)) is not None:
            return near // _SAMPLES
        pointer = self.plot.item.vb.mapViewToScene(QPointF(sweeps, height))
        boxes = (name.sceneBoundingRect() for name in self._names)
        return next((index for index, box in enumerate(boxes) if box.contains(pointer)), -1)

    def _point_at(self, index: int) -> None:
        if index != self._pointed:
            self._pointed, shapes = index, Qt.CursorShape
            self.plot.setCursor(shapes.ArrowCursor if index < 0 else shapes.PointingHandCursor)
            self.redraw()


def _heights(lane: "ResidualCurve") -> Floats:
    return np.log10(np.maximum(lane.residuals, _SMALLEST_RESIDUAL))


def _name(lane: "ResidualCurve", *, brief: bool = False) -> str:
    schedule, damping = lane.method
    if brief and damping and schedule == "parallel":
        return f"damping {text.short(damping)}"
    return f"{schedule}, damping {text.short(damping)}" if damping else schedule


def _outcome(lane: "ResidualCurve") -> str:
    if lane.verdict.phase in (Phase.CONVERGED, Phase.EXACT):
        return f"settles in {text.counted(round(lane.sweeps[-1]), 'sweep')}"
    if lane.verdict.phase is Phase.DRIFTING:
        return "the beliefs settle, the messages do not"
    if lane.verdict.period:
        return f"oscillates with period {lane.verdict.period}"
    return "running…" if lane.verdict.phase is Phase.RUNNING else lane.verdict.text


def _race(flat: FlatGraph, settings: RunSettings, interim: Interim[_Standings]) -> _Standings:
    from bethelab.analysis.fixed_points.race import RULES, informative_start, race
    from bethelab.bp.messages import SweepRule

    rules, own = list(RULES), SweepRule(settings.schedule, settings.damping)
    if own not in rules and own.schedule != "tree":
        rules.append(own)

    start = informative_start(flat, settings)
    lanes = race(
        flat,
        replace(settings, start=start),
        rules,
        report=lambda lanes: interim.offer(_Standings(lanes, start)),
        progress=interim,
    )
    return _Standings(lanes, start)


def _classify(flat: FlatGraph, near: "Snapshot | None", task: Task) -> "FixedPoint":
    from bethelab.analysis.fixed_points.search import classify, fixed_point

    return classify(fixed_point(flat, near, progress=task), task)


def _bound(flat: FlatGraph, task: Task) -> "Uniqueness":
    from bethelab.analysis.fixed_points.uniqueness import uniqueness

    return uniqueness(flat, task)
