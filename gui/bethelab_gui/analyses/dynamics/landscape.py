"""The Bethe free energy over two directions, with the fixed points and BP's path."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bethelab.analysis.fixed_points.directions import Direction
from bethelab.model import FlatGraph
from bethelab_gui.analyses import examples
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.dynamics.contour_plot import Relief, ReliefPlot
from bethelab_gui.analyses.dynamics.fixed_point_marks import point_mark
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import choice, label, row
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.fixed_points.landscape import Landscape, Path
    from bethelab.analysis.fixed_points.search import FixedPoint
    from bethelab.bp.snapshot import Snapshot

_DIRECTIONS = list(Direction)
_STARTS = 12
_NOTE = (
    "The map is one sheet of consistent beliefs. ● is a stable fixed point and ◆ an unstable one;"
    " faint ones lie off the sheet. So does BP's path, which need not run downhill."
)


@dataclass(frozen=True)
class _Answer:
    landscape: "Landscape"
    relief: Relief


class View(BpView):
    summary = "The Bethe free energy over two directions of the beliefs. Click to start BP there."
    activity = "Mapping the free energy"
    example = examples.COLD_FERROMAGNET

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.landscape: Landscape | None = None
        self.path: Path | None = None
        self._directions: tuple[Direction, Direction] | None = None
        self._starting = self.side_job()
        captions = [direction.value for direction in _DIRECTIONS]
        self.across = choice("The direction across", captions, lambda _: self._chose())
        self.up = choice("The direction upwards", captions, lambda _: self._chose())
        self.up.setCurrentIndex(_DIRECTIONS.index(Direction.OPPOSED))
        names = label("x"), label("y")
        for widget in (names[0], self.across, names[1], self.up):
            self.controls.addWidget(widget)
        self.ferromagnet = self.add_example_button()
        self.plot = ReliefPlot("The Bethe landscape")
        self.dials = [
            Dial(f"Start {axis}", -1, 1, 0.01, f"Start BP at this {axis}") for axis in "xy"
        ]
        self.body.addWidget(self.plot, 1)
        self.body.addLayout(row(*self.dials, spacing=16))
        self.extras += [*names, *self.dials]
        for dial in self.dials:
            dial.changed.connect(lambda: self._start_at_dials(play=False))
        self.plot.pressed.connect(partial(self.start_at, play=False))
        self.plot.released.connect(lambda: self._start_at_dials(play=True))
        workspace.document.replaced.connect(self._forget_directions)
        workspace.document.selection_changed.connect(self._reselected)

    def recompute(self) -> None:
        flat, last = self.workspace.graph.freeze(), self.landscape
        points = last.points if last and last.flat is flat else None
        chosen = self.workspace.document.selection.variables.tolist()
        self.compute(partial(_survey, flat, points, self._directions, chosen), self._draw)

    def show_directions(self, across: Direction, up: Direction) -> None:
        self._directions = across, up
        self.refresh()

    def start_at(self, x: float, y: float, *, play: bool = True) -> None:
        """Restart BP from the beliefs at this place."""
        if not (self.landscape and self.has_answer):
            return
        landscape, (x, y) = self.landscape, self.plot.within(x, y)
        for dial, value in zip(self.dials, (x, y), strict=True):
            dial.show_value(value)

        def begin(snapshot: "Snapshot") -> None:
            self.workspace.player.start_from(snapshot)
            if play:
                self.workspace.player.play()

        self._starting.start(lambda _: landscape.snapshot(x, y), begin)

    def follow_run(self) -> None:
        assert self.landscape
        player, landscape = self.workspace.player, self.landscape
        if self.retrace(landscape.path, self._trace):
            self.path = None
        frame, places = self.workspace.frame, np.empty((0, 2))
        shown = self.shown if frame and frame.beliefs is not None else None
        head = None if shown is None else landscape.project(shown)
        if self.path is None:
            self.plot.show_path(places, places, head)
        else:
            done = self.path.places[self.path.positions <= player.position]
            self.plot.show_path(self.path.places, done, head)

    def _trace(self, path: "Path") -> None:
        self.path = path
        for dial, value in zip(self.dials, path.places[0].tolist(), strict=True):
            dial.show_value(round(value, 2))
        self.follow_run()

    def _start_at_dials(self, *, play: bool) -> None:
        self.start_at(self.dials[0].value, self.dials[1].value, play=play)

    def _chose(self) -> None:
        self.show_directions(*(_DIRECTIONS[box.currentIndex()] for box in (self.across, self.up)))

    def _forget_directions(self) -> None:
        self._directions = None

    def _reselected(self) -> None:
        if self.isVisible() and Direction.CHOSEN in (self._directions or ()):
            self.refresh()

    def _draw(self, answer: _Answer) -> None:
        landscape, relief = answer.landscape, answer.relief
        if landscape is not self.landscape:
            self.landscape, self.path = landscape, None
            for dial, values in zip(self.dials, (relief.xs, relief.ys), strict=True):
                dial.set_range(values[0], values[-1])
                dial.show_value(0.0)
        for box, direction in zip((self.across, self.up), landscape.directions, strict=True):
            box.setCurrentIndex(_DIRECTIONS.index(direction))
        self.plot.set_titles(*(f"field, {direction.value}" for direction in landscape.directions))
        self.plot.show_relief(relief)
        marks, names = [], []
        for index, (point, place) in enumerate(
            zip(landscape.points, landscape.places, strict=True)
        ):
            on_sheet = index in landscape.anchors
            marks.append(point_mark(point, tuple(place), faint=not on_sheet))
            names.append(
                ("F = " * (not self.is_narrow) + text.number(point.free_energy, 2)) * on_sheet
            )
        self.plot.show_marks(marks, names)
        self.note.tell(_NOTE * (not self.is_narrow))
        chosen = self.workspace.document.selection.variables
        self.workspace.light(
            Selection.of(chosen) if Direction.CHOSEN in landscape.directions else NO_SELECTION
        )
        self.follow_run()


def _survey(
    flat: FlatGraph,
    points: "list[FixedPoint] | None",
    directions: tuple[Direction, Direction] | None,
    chosen: list[int],
    task: Task,
) -> _Answer:
    from bethelab.analysis.fixed_points.landscape import Landscape, require_small
    from bethelab.analysis.fixed_points.search import find_fixed_points
    from bethelab.progress import stage

    require_small(flat)
    points = points or find_fixed_points(flat, starts=_STARTS, progress=stage(task, 0, 0.4))
    landscape = Landscape(points, directions, chosen)
    heights = landscape.heights(progress=stage(task, 0.4, 1))
    return _Answer(landscape, Relief.of(heights.xs, heights.ys, heights.values))
