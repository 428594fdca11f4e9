"""The distinct fixed points that a search from many starts finds."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from bethelab_gui.analyses import examples, wording
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.dynamics.fixed_point_marks import point_mark
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS
from bethelab_gui.canvas.nodes import draw_ring
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.widgets.basics import choice
from bethelab_gui.widgets.table import Bar, Cell, Table
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.fixed_points.search import FixedPoint

_STARTS = (24, 100, 400)
_MOST_HALOS = 600
_Answer = tuple["list[FixedPoint]", bool]  # and whether the search is over


class View(BpView):
    summary = (
        "On a graph with loops BP can have several fixed points. These are the ones found from "
        "many starts; click one to put it on the canvas."
    )
    activity = "Searching for fixed points"
    example = examples.COLD_FERROMAGNET

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.points: list[FixedPoint] = []
        self._previewed: FixedPoint | None = None
        self.starts = choice("Starts", (f"{n} starts" for n in _STARTS), lambda _: self.refresh())
        self.controls.addWidget(self.starts)
        self.ferromagnet = self.add_example_button()
        titles = ["", "F", "radius", "stability", "starts", "mean belief"]
        self.table = Table("Fixed points", titles, [28, 90, 64, 120, 56, 0], spare=[4, 5])
        self.plot = Plot("F against stability", "spectral radius", "free energy F")
        self._threshold, self._exact = self.plot.curve(), self.plot.curve()
        self._dots = self.plot.dots()
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table)
        self.table.chosen.connect(self.load)
        self.table.pointed.connect(self._preview)
        self.plot.clicked.connect(lambda x, y: self.load(self._point_at(x, y)))
        self.plot.pointed.connect(lambda x, y: self._preview(self._point_at(x, y)))

    def recompute(self) -> None:
        graph, starts = self.workspace.graph, _STARTS[self.starts.currentIndex()]
        flat = graph.freeze()
        self._preview(-1)

        def search(task: Task) -> _Answer:
            from bethelab.analysis.fixed_points.search import find_fixed_points

            interim = self.interim(task, self._draw)
            points = find_fixed_points(
                flat,
                starts=starts,
                seed=graph.settings.seed,
                found=lambda so_far: interim.offer((so_far, False)),
                progress=interim,
            )
            return points, True

        self.compute(search, self._draw)

    def follow_run(self) -> None:
        self.redraw()

    def load(self, index: int) -> None:
        if self.has_answer and index >= 0:
            self._preview(-1)
            self.workspace.player.start_from(self.points[index].snapshot)

    def _point_at(self, radius: float, free_energy: float) -> int:
        radii = np.array([point.spectral_radius for point in self.points], float)
        energies = [point.free_energy for point in self.points]
        index = self.plot.nearest(radii, energies, radius, free_energy)
        return -1 if index is None else index

    def _preview(self, index: int) -> None:
        point = self.points[index] if index >= 0 and self.has_answer else None
        if point is not self._previewed:
            self._previewed = point
            self.workspace.set_underlay(self, partial(_draw_halos, point) if point else None)

    def _draw(self, answer: _Answer) -> None:
        from bethelab.analysis.fixed_points.search import is_same_point

        points, is_over = self.points, _ = answer
        shown = self.shown
        here = [shown is not None and is_same_point(shown, point.snapshot) for point in points]
        found = text.counted(len(points), "fixed point")
        if not is_over:
            self.note.tell(f"{found} so far…")
        elif self.is_narrow:
            self.note.tell()
        elif self.workspace.reference.loops == 0:
            self.note.tell(f"{found}: a graph without loops has no other.")
        else:
            self.note.tell(f"{found} found; a search cannot rule out others.")

        def cell(line: int, field: int) -> Cell:
            point = points[line]
            if field == 5:
                return Cell(bar=Bar(point.mean_belief), tip="The belief, averaged over variables")
            words, tip = (
                (str(line + 1), "Now on the canvas" * here[line]),
                (text.number(point.free_energy), ""),
                (text.number(point.spectral_radius), "The spectral radius of a parallel sweep"),
                (point.stability, ""),
                (str(point.reached), "The starts from which damped BP came here"),
            )[field]
            return Cell(words, numeric=field != 3, tip=tip, bold=here[line])

        self.table.fill(len(points), cell)
        self.table.fit_height(self.table_rows)
        self._plot(here)

    def _plot(self, here: list[bool]) -> None:
        look, level = theme(), wording.exact_level(self.workspace)
        spots = {
            index: (point.spectral_radius, point.free_energy)
            for index, point in enumerate(self.points)
            if point.spectral_radius is not None
        }
        radii, energies = np.array(list(spots.values())).reshape(-1, 2).T
        right = max(1.5, 1.2 * radii.max(initial=0))
        self.plot.frame([-0.02 * right, right], np.append(energies, level), room=0.3)
        low, high = self.plot.y_range
        self._threshold.setPen(line_pen(look.edge, 1.5, Qt.PenStyle.DotLine))
        self.plot.set_curve(self._threshold, np.ones(2), np.array([low, high]))
        self._exact.setPen(method_pen("exact", 1.5))
        self.plot.set_curve(self._exact, np.array([0, right]), np.full(2, level))
        self._dots.setData(
            [point_mark(self.points[index], at, large=here[index]) for index, at in spots.items()]
        )
        numbers: dict[tuple[int, int], list[int]] = {}
        for index, (radius, energy) in spots.items():
            cell = round(12 * radius / right), round(14 * (energy - low) / (high - low))
            numbers.setdefault(cell, []).append(index)
        self.plot.erase()
        unstable = " unstable" + " in parallel" * (not self.is_narrow)
        self.plot.write("stable ", look.muted, (1, high), (1, 0))
        self.plot.write(unstable, look.muted, (1, high), (0, 0))
        self.plot.write("exact", look.text, (right, level), (1, 0))
        beside = look.px(10) * self.plot.pixel_size()[0]
        for group in numbers.values():
            words = text.clipped(", ".join(str(index + 1) for index in group), 12)
            radius, energy = spots[group[0]]
            self.plot.write(words, look.text, (radius + beside, energy), (0, 0.5))


def _draw_halos(point: "FixedPoint", painter: QPainter, scene: Scene) -> None:
    """The point's beliefs, as a second ring round those of the run."""
    variables, structure = scene.visible.variables, scene.geometry.structure
    if len(variables) > _MOST_HALOS:
        return
    centres = scene.camera.to_screen(scene.geometry.variables[variables]).tolist()
    for variable, centre in zip(variables.tolist(), centres, strict=True):
        belief = point.snapshot.beliefs[structure.states_of(variable)]
        radius = 1.5 * VARIABLE_RADIUS * scene.camera.node_scale
        draw_ring(painter, scene, QPointF(*centre), radius, belief)
