"""The view that cuts the model to a spanning tree, and fades its loops back in."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from bethelab import FactorGraph
from bethelab.arrays import Floats
from bethelab.layout import place_factors
from bethelab.run.verdict import Phase
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.bindings import Binding
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.view import FallbackAction
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.canvas.batches import draw_lines, pen
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.marks import stroke_edges
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document.document import Command
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.playback.player import LARGE
from bethelab_gui.plots.bars import name_columns
from bethelab_gui.plots.label_placement import LabelPlacer, along
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.widgets.basics import button, row
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.loops.spanning_tree import FadePoint, SpanningTree

_STEPS, _STEPS_IF_LARGE = 25, 5
_MOST_DRAWN_CUTS = 3_000


@dataclass(eq=False)
class _Fade:
    """A model's spanning tree, and F at the strengths computed so far under `conditions`."""

    tree: "SpanningTree"
    last_seen: FactorGraph  # where the factors' names and positions were last seen
    conditions: object = None
    points: "dict[float, FadePoint]" = field(default_factory=dict)

    def apply(self, graph: FactorGraph, strength: float) -> None:
        """The factors keep their names and places, so that nothing jumps on the canvas."""
        self.tree.apply(graph, strength or 1)
        factors, names = np.arange(graph.factor_count), self.last_seen.factor_names
        graph.move_factors(factors, self.last_seen.factor_positions)
        if not strength:
            follows = (graph.structure.arities == 2)[:, None]
            places = np.where(follows, graph.factor_positions, place_factors(graph))
            kept = np.delete(factors, self.tree.lost_factors)
            self.tree.apply(graph, 0)
            graph.move_factors(factors[: len(kept)], places[kept])
            names = names[kept]
        for factor in np.flatnonzero(graph.factor_names != names).tolist():
            graph.rename_factor(factor, names[factor])


def _tables_of(graph: FactorGraph) -> object:
    flat = graph.freeze()
    arrays = flat.tables.entries, flat.tables.back, flat.edge_negated
    return flat.structure, hash(tuple(array.tobytes() for array in arrays))


class View(BpView):
    summary = (
        "On a tree Bethe is exact. Cut the weakest couplings until a tree is left, then fade them"
        " back in and see the two free energies part."
    )
    activity = "Cutting to a tree"

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        # Every stage that has been shown is known again by its tables, also after an undo.
        self._stages: dict[object, tuple[_Fade, float]] = {}
        self._fade: _Fade | None = None
        self.strength = 1.0
        self._curve_job = self.side_job("Fading the loops in")
        self.cut = button("Cut to a tree", lambda: self.set_strength(float(self.strength < 1)))
        self.dial = Dial("Strength", 0, 1, 0.01, "Strength of the cut factors")
        self.controls.addWidget(self.cut)
        self.controls.addWidget(self.dial, 1)
        self.bethe, self.exact, self.gap = Tile("Bethe F"), Tile("Exact F"), Tile("Gap")
        self.energy_plot = Plot("Free energy by strength", "", "free energy F")
        self.gap_plot = Plot("Gap by strength", "strength of the cut factors", "gap")
        self._plots = {"exact": self.energy_plot, "bp": self.energy_plot, "gap": self.gap_plot}
        self.curves = {name: plot.curve() for name, plot in self._plots.items()}
        self.body.addLayout(row(self.bethe, self.exact, self.gap))
        for plot, stretch in ((self.energy_plot, 3), (self.gap_plot, 2)):
            name_columns(plot, [0, 0.5, 1], ["tree", "0.5", "full"])
            plot.pressed.connect(lambda x, _: self._slide(round(x, 2)))
            plot.released.connect(workspace.commit)
            self.body.addWidget(plot, stretch)
        self.dial.changed.connect(self._slide)
        self.dial.finished.connect(workspace.commit)
        self.extras.append(self.dial.caption)
        self.bind("strength", Binding(None, self.set_strength, waits=True))
        workspace.document.replaced.connect(self._stages.clear)
        workspace.document.graph_changed.connect(self._note_names_and_places)

    def set_strength(self, strength: float) -> None:
        """One undo step. 0 is the tree, and 1 is the model as it was."""
        self._slide(strength)
        self.workspace.commit()

    def recompute(self) -> None:
        graph = self.workspace.graph
        if known := self._stages.get(_tables_of(graph)):
            self.job.drop()
            self._enter(known)
            return

        def work(task: Task) -> "tuple[_Fade, float]":
            from bethelab.analysis.loops.spanning_tree import SpanningTree

            return _Fade(SpanningTree(graph, task), graph), 1.0

        self._fade = None
        self.compute(work, self._enter)

    def show_message(self, words: str, fallback: FallbackAction | None = None) -> None:
        super().show_message(words, fallback)
        self._fade = None
        self._show_controls()

    def layers(self) -> Layers:
        cut = LegendEntry(
            "cut to leave a tree", Symbol.LINE if self.strength else Symbol.DASHES, "lit"
        )
        return Layers(messages=False, graph=True, legend=(cut,))

    def follow_run(self) -> None:
        self.redraw()

    def _enter(self, stage: tuple[_Fade, float]) -> None:
        graph, fade = self.workspace.graph, stage[0]
        if not len(fade.tree.cut_edges):
            self.show_message(
                "This model has no loops, so there is nothing to cut: Bethe is exact."
            )
            return
        self._fade, self.strength = self._stages[_tables_of(graph)] = stage
        conditions = graph.beta, graph.settings, graph.freeze().observed.tobytes()
        if conditions != fade.conditions:
            fade.conditions, fade.points = conditions, {}
        is_large = fade.last_seen.structure.edge_count > LARGE
        steps = _STEPS_IF_LARGE if is_large else _STEPS
        missing = [step / steps for step in range(steps + 1) if step / steps not in fade.points]

        def arrive(point: "FadePoint") -> None:
            fade.points[point.strength] = point
            if is_large or len(fade.points) % 6 == 0:
                self.redraw()

        def work(task: Task) -> None:
            from bethelab.analysis.loops.spanning_tree import fade_in

            for point in fade_in(fade.tree, missing, graph, task):
                task.publish(arrive, point)

        if missing:
            self._curve_job.start(work, lambda _: self.redraw())
        self._show_controls()
        self.workspace.set_underlay(self, partial(_draw_cuts, fade.tree, self.strength))
        self.present(self._draw, fade)

    def arrange(self) -> None:
        super().arrange()
        self.cut.setFixedWidth(theme().px(136))

    def _note_names_and_places(self) -> None:
        if self._fade and self.workspace.graph.structure is self._fade.last_seen.structure:
            self._fade.last_seen = self.workspace.graph

    def _show_controls(self) -> None:
        for control in (self.cut, self.dial):
            control.setVisible(self._fade is not None)
        self.cut.setText("Cut to a tree" if self.strength == 1 else "Restore the loops")
        self.dial.show_value(self.strength)

    def _slide(self, wanted: float) -> None:
        fade, strength = self._fade, min(max(wanted, 0.0), 1.0)
        if fade is None or not self.has_answer:
            return
        self.dial.show_value(strength)
        selected = Selection.of(self.workspace.document.selection.variables)

        def change(graph: FactorGraph) -> Selection:
            fade.apply(graph, strength)
            self._stages[_tables_of(graph)] = fade, strength
            return selected

        words = {0.0: "Cut to a tree", 1.0: "Restore the loops"}.get(strength, "Fade the loops")
        self.workspace.drag(Command(words, change, minor=True))

    def _draw(self, fade: _Fade) -> None:
        points = [fade.points[strength] for strength in sorted(fade.points)]
        rows = [(each.strength, each.exact, each.bethe, each.gap) for each in points]
        strengths, exact, bethe, gap = np.array(rows, float).reshape(-1, 4).T
        if self.workspace.exact_hidden:
            exact = gap = np.full(len(points), np.nan)
        self._draw_curves(strengths, {"exact": exact, "bp": bethe, "gap": gap})
        if self.workspace.settled:
            self._tell_numbers(fade.points.get(self.strength))
        words = f"The cut goes through {text.counted(len(fade.tree.cut_factors), 'factor')}."
        if self.strength < 1:
            words = "Your tables are kept: full strength, or Undo, brings them back exactly."
        if len(points) and np.isnan(bethe).all():
            words += " BP reaches no fixed point at any strength, so there is no Bethe curve."
        elif np.isnan(bethe).any():
            words += " Where the Bethe curve breaks off, BP reaches no fixed point."
        self.note.tell(words, role="warning" if np.isnan(bethe).any() else "muted")

    def _tell_numbers(self, point: "FadePoint | None") -> None:
        frame, truth = self.workspace.frame, self.workspace.exact
        bethe, exact = frame.free_energy if frame else None, truth.free_energy if truth else None
        meaning = frame.verdict.text.partition(":")[0] if frame else ""
        if frame and frame.verdict.phase is Phase.RUNNING and point and point.bethe is not None:
            bethe, meaning = point.bethe, wording.AT_REST
        self.bethe.tell(text.number(bethe), meaning.replace("converged to a", "at the"))
        self.exact.tell(*wording.exact_free_energy(self.workspace))
        gap = None if bethe is None or exact is None else round(bethe - exact, 11)
        self.gap.tell(text.number(gap, signed=True), "Bethe − exact")

    def _draw_curves(self, strengths: Floats, heights: dict[str, Floats]) -> None:
        look = theme()
        self.energy_plot.frame([-0.05, 1.05], np.append(heights["exact"], heights["bp"]), room=0.15)
        self.gap_plot.frame([-0.05, 1.05], np.append(heights["gap"], 0), room=0.25)
        has_gap = len(strengths) < 2 or int(np.isfinite(heights["gap"]).sum()) > 1
        self.gap_plot.setVisible(has_gap and not self.is_narrow)
        self.energy_plot.set_titles(
            "strength of the cut factors" if self.gap_plot.isHidden() else "", "free energy F"
        )
        is_above = not np.nansum(heights["gap"]) < 0
        rooms = {}
        for plot in (self.energy_plot, self.gap_plot):
            plot.erase()
            plot.set_left_width(66)
            plot.show_cursor(self.strength)
            own = [(strengths, heights[name]) for name in heights if self._plots[name] is plot]
            rooms[plot] = LabelPlacer(plot, own)
        for name, words, line, above in (
            ("exact", "exact", method_pen("exact", 1.6), not is_above),
            ("bp", "Bethe", method_pen("bp", 2.4), is_above),
            ("gap", "Bethe − exact", line_pen(look.warning, 2.4), is_above),
        ):
            plot, known = self._plots[name], np.flatnonzero(np.isfinite(heights[name]))
            self.curves[name].setPen(line)
            plot.set_curve(self.curves[name], strengths, heights[name])
            if len(known) > 1:
                places = along(strengths[known], heights[name][known], above=above)
                # Not at the very end, where the cursor starts.
                plot.write(words, line.color(), *rooms[plot].take(words, places[4:]))


def _draw_cuts(tree: "SpanningTree", strength: float, painter: QPainter, scene: Scene) -> None:
    """A band under each cut edge, as wide as its strength. At 0, dashes show where it was."""
    if scene.visible.detail is Detail.HEAT_MAP or not scene.look.draws_graph:
        return
    structure, camera, look = tree.graph.structure, scene.camera, scene.theme
    if strength:
        width = 0.18 * camera.scale * (0.25 + 0.75 * strength)
        stroke_edges(painter, scene, tree.cut_edges, faded(look.lit, 0.35), width)
        return
    variables, factors = scene.geometry.variables, np.zeros((structure.factor_count, 2))
    np.add.at(factors, structure.edge_factor, variables[structure.edge_variable])
    factors /= np.maximum(structure.arities, 1)[:, None]
    factors[np.delete(np.arange(len(factors)), tree.lost_factors)] = scene.geometry.factors
    starts = variables[structure.edge_variable[tree.cut_edges]]
    stops = factors[structure.edge_factor[tree.cut_edges]]
    seen = np.flatnonzero(camera.sees(np.minimum(starts, stops), np.maximum(starts, stops), 0.3))
    starts, stops = (camera.to_screen(ends[seen[:_MOST_DRAWN_CUTS]]) for ends in (starts, stops))
    draw_lines(painter, starts, stops, pen(look.lit, look.px(1.5), Qt.PenStyle.DashLine))
