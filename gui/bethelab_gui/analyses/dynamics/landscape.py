"""The landscape view: BP's fixed points and its path, on a map of the Bethe free energy."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from bethelab import FactorGraph, InputError
from bethelab.analysis.fixed_points.directions import Direction
from bethelab.progress import stage
from bethelab_gui.analyses import examples, wording
from bethelab_gui.analyses.bindings import Binding
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.dynamics.contour_plot import ContourPlot, Contours
from bethelab_gui.analyses.dynamics.stability_plot import StabilityPlot, point_mark
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS
from bethelab_gui.canvas.nodes import draw_ring
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import STRETCH, choice, holder, label, row
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.widgets.table import Bar, Cell, Table
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.fixed_points.landscape import Landscape, Path
    from bethelab.analysis.fixed_points.search import FixedPoint
    from bethelab.bp.snapshot import Snapshot

_DIRECTIONS = list(Direction)
_STARTS = (24, 100, 400)
_MOST_RINGS = 600


@dataclass(frozen=True)
class _Survey:
    """The fixed points found, and the map through them or else the reason `why_no_map`."""

    points: "list[FixedPoint]"
    map: "tuple[Landscape, Contours] | None" = None
    why_no_map: str = ""
    is_whole: bool = True


class View(BpView):
    summary = (
        "BP's fixed points, on a map of the Bethe free energy over two directions of the beliefs."
        " Click anywhere to start BP there: its path need not run downhill."
    )
    activity = "Searching for fixed points"
    example = examples.COLD_FERROMAGNET
    stage_share = 0.55

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.points: list[FixedPoint] = []
        self._searched: tuple[object, list[FixedPoint]] = None, []
        self._previewed: FixedPoint | None = None
        self.landscape: Landscape | None = None
        self.path: Path | None = None
        self._wanted: dict[str, Direction] = {}  # by axis; the map chooses the others
        self._starting = self.side_job()
        captions = [direction.value for direction in _DIRECTIONS]
        self.across = choice("The direction across", captions, lambda _: self._chose())
        self.up = choice("The direction upwards", captions, lambda _: self._chose())
        self.up.setCurrentIndex(_DIRECTIONS.index(Direction.OPPOSED))
        names = label("x"), label("y")
        for widget in (names[0], self.across, names[1], self.up):
            self.controls.addWidget(widget)
        self.ferromagnet = self.add_example_button()
        self.plot, self.scatter = ContourPlot("The Bethe landscape"), StabilityPlot()
        self.dials = [
            Dial(f"Start {axis}", -1, 1, 0.01, f"Start BP at this {axis}") for axis in "xy"
        ]
        self.starts = choice(
            "Starts of the search", (f"{n} starts" for n in _STARTS), lambda _: self.refresh()
        )
        titles = ["", "F", "radius", "stability", "starts", "mean belief"]
        self.table = Table("Fixed points", titles, [28, 90, 64, 120, 56, 0], spare=[4, 5])
        starting = holder(dial_row := row(*self.dials, STRETCH, self.starts, spacing=12))
        for dial in self.dials:
            dial_row.setStretchFactor(dial, 100)
            dial.changed.connect(lambda: self._start_at_dials())
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.scatter, 1)
        self.body.addWidget(starting)
        self.body.addWidget(self.table)
        self.extras += [*names, starting, self.table]
        self.plot.pressed.connect(self._press)
        self.plot.clicked.connect(self._release)
        self.scatter.clicked.connect(lambda x, y: self.load(self._point_at(x, y)))
        for plot in (self.plot, self.scatter):
            plot.pointed.connect(lambda x, y: self._preview(self._point_at(x, y)))
        self.table.chosen.connect(self.load)
        self.table.pointed.connect(self._preview)
        workspace.document.replaced.connect(self._forget_directions)
        workspace.document.selection_changed.connect(self._reselected)
        for axis in ("across", "up"):
            named = Binding(partial(self._direction_word, axis), partial(self._want, axis))
            self.bind(axis, named, self.refresh)
        self.bind("starts", self.starts, self.refresh)
        for axis in "xy":
            self.bind(axis, Binding(None, lambda _: self._start_as_told(), waits=True))

    def recompute(self) -> None:
        graph, starts = self.workspace.graph, _STARTS[self.starts.currentIndex()]
        chosen = self.workspace.document.selection.variables.tolist()
        self._preview(-1)
        self.compute(partial(self._survey, graph, starts, self._directions, chosen), self._draw)

    def _survey(
        self,
        graph: FactorGraph,
        starts: int,
        directions: tuple[Direction, Direction] | None,
        chosen: list[int],
        task: Task,
    ) -> _Survey:
        """On a worker thread. A search that leads to no map shows its points as they come."""
        from bethelab.analysis.fixed_points.landscape import Landscape, require_small
        from bethelab.analysis.fixed_points.search import find_fixed_points

        flat, seed = graph.freeze(), graph.settings.seed
        search = partial(find_fixed_points, flat, starts=starts, seed=seed)
        try:
            require_small(flat)
        except InputError as error:
            interim, why = self.interim(task, self._draw), str(error)
            points = search(
                found=lambda some: interim.offer(_Survey(some, None, why, is_whole=False)),
                progress=interim,
            )
            return _Survey(points, None, why)
        question, points = self._searched
        if question != (flat, starts, seed):
            points = search(progress=stage(task, 0, 0.4))
            self._searched = (flat, starts, seed), points
        try:
            landscape = Landscape(points, directions, chosen)
            heights = landscape.heights(progress=stage(task, 0.4, 1))
        except InputError as error:
            return _Survey(points, None, str(error))
        return _Survey(points, (landscape, Contours.of(heights.xs, heights.ys, heights.values)))

    # Starting BP

    def load(self, index: int) -> None:
        """Put this fixed point on the canvas."""
        if self.has_answer and index >= 0:
            self._preview(-1)
            self._starting.drop()
            self.workspace.player.start_from(self.points[index].snapshot)

    def show_directions(self, across: Direction, up: Direction) -> None:
        self._wanted = {"across": across, "up": up}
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
        self._fill_table()
        if (landscape := self.landscape) is None:
            return
        player = self.workspace.player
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

    def _press(self, x: float, y: float) -> None:
        if self._point_at(x, y) < 0:
            self.start_at(x, y, play=False)

    def _release(self, x: float, y: float) -> None:
        if (index := self._point_at(x, y)) >= 0:
            self.load(index)
        else:
            self.start_at(x, y)

    def _start_at_dials(self) -> None:
        self.start_at(self.dials[0].value, self.dials[1].value, play=False)

    def _chose(self) -> None:
        self.show_directions(*(_DIRECTIONS[box.currentIndex()] for box in (self.across, self.up)))

    def _forget_directions(self) -> None:
        self._wanted = {}

    def _direction_word(self, axis: str) -> str:
        return self._wanted[axis].name.lower() if axis in self._wanted else "auto"

    def _want(self, axis: str, word: str) -> None:
        self._wanted.pop(axis, None)
        if word != "auto":
            self._wanted[axis] = Direction[word.upper()]

    @property
    def _directions(self) -> tuple[Direction, Direction] | None:
        other = next(each for each in _DIRECTIONS if each not in self._wanted.values())
        both = self._wanted.get("across", other), self._wanted.get("up", other)
        return both if self._wanted else None

    def _start_as_told(self) -> None:
        place = np.array([self.options()[axis] for axis in "xy"], float)
        if np.isfinite(place).any():
            self.start_at(*np.where(np.isfinite(place), place, 0).tolist(), play=False)

    def _reselected(self) -> None:
        if self.isVisible() and Direction.CHOSEN in (self._directions or ()):
            self.refresh()

    # Pointing

    def _point_at(self, x: float, y: float) -> int:
        """The fixed point under the pointer, on the plot that is shown, or −1."""
        if self.landscape:
            xs, ys = self.landscape.places.T
            near = self.plot.nearest(xs, ys, x, y)
            return -1 if near is None else self._index(self.landscape.points[near])
        radii = np.array([point.spectral_radius for point in self.points], float)
        near = self.scatter.nearest(radii, [point.free_energy for point in self.points], x, y)
        return -1 if near is None else near

    def _index(self, point: "FixedPoint") -> int:
        return next(index for index, each in enumerate(self.points) if each is point)

    def _preview(self, index: int) -> None:
        point = self.points[index] if index >= 0 and self.has_answer else None
        if point is not self._previewed:
            self._previewed = point
            self.workspace.set_underlay(self, partial(_draw_beliefs, point) if point else None)

    # Drawing

    def _draw(self, survey: _Survey) -> None:
        self.points, exact = survey.points, wording.exact_level(self.workspace)
        self.scatter.setHidden(survey.map is not None)
        for part in (self.plot, *self.dials):
            part.setHidden(survey.map is None)
        if survey.map:
            self._draw_map(*survey.map)
        else:
            self.landscape = None
            self.scatter.draw(self.points, exact)
        found = text.counted(len(self.points), "fixed point")
        if not survey.is_whole:
            found += " so far…"
        elif self.workspace.reference.loops == 0:
            found += ": a graph without loops has no other."
        else:
            found += " found; there may be others."
        remarks = [found, "" if math.isnan(exact) else f"The exact F is {text.number(exact)}."]
        if self.landscape is None:
            remarks.append(f"No map: {survey.why_no_map}.")
        elif len(self.landscape.anchors) < len(self.landscape.points):
            remarks.append("Faint points lie off the map's sheet of beliefs.")
        self.note.tell(*remarks)
        self.follow_run()

    def _draw_map(self, landscape: "Landscape", contours: Contours) -> None:
        if landscape is not self.landscape:
            self.landscape, self.path = landscape, None
            for dial, values in zip(self.dials, (contours.xs, contours.ys), strict=True):
                dial.set_range(values[0], values[-1])
                dial.show_value(0.0)
        for box, direction in zip((self.across, self.up), landscape.directions, strict=True):
            box.setCurrentIndex(_DIRECTIONS.index(direction))
        self.plot.set_titles(*(f"field, {direction.value}" for direction in landscape.directions))
        self.plot.show_contours(contours)
        marks, names = [], []
        for index, point in enumerate(landscape.points):
            on_sheet = index in landscape.anchors
            marks.append(point_mark(point, tuple(landscape.places[index]), faint=not on_sheet))
            name = text.number(point.free_energy, 2)
            name = f"{name if self.is_narrow else f'F = {name}'}\n{point.stability}"
            names.append(name if on_sheet else "")
        self.plot.show_marks(marks, names)
        chosen = self.workspace.document.selection.variables
        self.workspace.light(
            Selection.of(chosen) if Direction.CHOSEN in landscape.directions else NO_SELECTION
        )

    def _fill_table(self) -> None:
        from bethelab.analysis.fixed_points.search import is_same_point

        points, shown = self.points, self.shown

        def cell(line: int, field: int) -> Cell:
            point = points[line]
            if field == 5:
                return Cell(bar=Bar(point.mean_belief), tip="The belief, averaged over variables")
            is_here = shown is not None and is_same_point(shown, point.snapshot)
            words, tip = (
                (str(line + 1), "Now on the canvas" if is_here else ""),
                (text.number(point.free_energy), ""),
                (text.number(point.spectral_radius, 3), "The spectral radius of a parallel sweep"),
                (point.stability, ""),
                (str(point.reached), "The starts from which damped BP came here"),
            )[field]
            return Cell(words, numeric=field != 3, tip=tip, bold=is_here)

        self.table.fill(len(points), cell)
        self.table.fit_height(max(self.table_rows - 3, 3))


def _draw_beliefs(point: "FixedPoint", painter: QPainter, scene: Scene) -> None:
    """The point's beliefs, as a second ring round those of the run."""
    variables, structure = scene.visible.variables, scene.geometry.structure
    if len(variables) > _MOST_RINGS or not scene.look.draws_graph:
        return
    centres = scene.camera.to_screen(scene.geometry.variables[variables]).tolist()
    for variable, centre in zip(variables.tolist(), centres, strict=True):
        belief = point.snapshot.beliefs[structure.states_of(variable)]
        radius = 1.5 * VARIABLE_RADIUS * scene.camera.node_scale
        draw_ring(painter, scene, QPointF(*centre), radius, belief)
