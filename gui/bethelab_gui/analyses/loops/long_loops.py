"""The view of when loops stop mattering: on growing graphs, and on covers of the open model."""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QPainter

from bethelab import FactorGraph
from bethelab.arrays import Floats, Ints
from bethelab.layout import ensure_positions
from bethelab.model import Structure
from bethelab_gui.analyses import examples
from bethelab_gui.analyses.bindings import Binding, clamped
from bethelab_gui.analyses.loops.long_loop_plots import Series, SizePlot
from bethelab_gui.analyses.view import AnalysisView, FallbackAction
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.canvas.geometry import Detail
from bethelab_gui.canvas.marks import stroke_edges
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.document import recipes
from bethelab_gui.document.document import Command
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.plot import line_pen, method_pen
from bethelab_gui.widgets.basics import choice, holder, label, row
from bethelab_gui.widgets.dial import Dial, Slider
from bethelab_gui.widgets.ticks import Ticks
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.loops.long_loops import Comparison, Covers

_GRAPHS = {"lattice": "square lattice", "random": "random graph"}
SIDES = 4, 6, 8, 12, 16, 24, 32
_MOST_EDGES_TO_MARK, _LIFTS_KEPT, _DRAWING_MS = 100_000, 4, 40
_ROOM_FOR_BOTH, _MOST_NAMED = 340, 12


@dataclass(eq=False)
class _Growth:
    """The points that have come so far, by the kind of graph and its size."""

    coupling: float
    field: float
    points: "dict[str, dict[int, Comparison]]" = dataclasses.field(
        default_factory=lambda: {kind: {} for kind in _GRAPHS}
    )

    @property
    def is_whole(self) -> bool:
        return all(len(each) == len(SIDES) for each in self.points.values())


@dataclass(eq=False)
class _Lift:
    """A model's covers, and by copies: the points so far at this β, and the user's last drawing."""

    covers: "Covers"
    beta: float | None = None
    points: "dict[int, Comparison]" = dataclasses.field(default_factory=dict)
    last_seen: dict[int, FactorGraph] = dataclasses.field(default_factory=dict)


class View(AnalysisView):
    summary = (
        "When do loops stop mattering? When they are long. They lengthen as a random graph grows,"
        " and in a cover of any model, but never in a lattice."
    )
    activity = "Measuring the loops"
    example = examples.LOOP
    builds_models = reveals_exact = True
    stage_share = 0.55

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.growth: _Growth | None = None
        self.lift: _Lift | None = None
        self.copies, self.panel = 1, "both"
        self._lifts: deque[_Lift] = deque(maxlen=_LIFTS_KEPT)  # known again after an undo
        self._filled: object = None
        self._drawing = QTimer(self, singleShot=True, interval=_DRAWING_MS)
        self._drawing.timeout.connect(self.redraw)
        self._loop: tuple[Structure, Ints] | None = None
        self._filling = self.side_job("Comparing with the true free energy", self._note_cancelled)
        self._marking, self._opening = self.side_job(), self.side_job("Laying out the graph")

        pages = "Growing graphs", "Covers of this model"
        self.page = choice("What to compare", pages, lambda _: self.refresh())
        self.coupling = Dial("J", 0, 1, 0.01, "Coupling J, at β = 1")
        self.field = Dial("h", 0, 0.5, 0.01, "Field h, at β = 1")
        self.graphs = Ticks({k: words.capitalize() for k, words in _GRAPHS.items()}, self.redraw)
        self.slider, self.copies_label = Slider("Number of copies"), label()
        self._dials = holder(row(self.coupling, self.field, self.graphs, spacing=8))
        self._lifting = holder(row(self.copies_label, self.slider))
        self.controls.addWidget(self.page)
        self.controls.addWidget(self._dials, 1)
        self.controls.addWidget(self._lifting, 1)
        self.controls.addStretch(0)
        self.tiles = [Tile(""), Tile("")]
        self.gaps, self.lengths = SizePlot("Bethe beside the truth"), SizePlot("Lengths of loops")
        self.lengths.count_along("left")
        self.body.addLayout(row(*self.tiles, spacing=8))
        self.extras += self.tiles
        for plot, stretch in ((self.gaps, 4), (self.lengths, 3)):
            self.body.addWidget(plot, stretch)
            plot.clicked.connect(partial(self._clicked, plot))
        for key, dial in (("coupling", self.coupling), ("field", self.field)):
            dial.show_value(float(self.analysis.defaults[key]))
            dial.changed.connect(self.refresh)
            self.bind(key, dial, self.refresh)
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderReleased.connect(workspace.commit)
        self.bind("page", self.page, self.refresh)
        self.bind("graphs", self.graphs, self.redraw)
        self.bind(
            "panel", Binding(lambda: self.panel, partial(setattr, self, "panel")), self.redraw
        )
        self.bind("copies", Binding(None, self.set_copies, waits=True))
        workspace.document.replaced.connect(self._lifts.clear)
        workspace.document.selection_changed.connect(self._mark_loop)

    @property
    def shows_covers(self) -> bool:
        return self.page.currentIndex() == 1

    @property
    def _is_empty(self) -> bool:
        """Growing graphs need no open model."""
        return self.shows_covers and super()._is_empty

    def set_copies(self, copies: float) -> None:
        """Put the cover nearest to this on the canvas, as one undo step. 1 is the model itself."""
        self._lift_to(copies)
        self.workspace.commit()

    def refresh(self) -> None:
        self._dials.setVisible(not self.shows_covers)
        self._lifting.setVisible(self.shows_covers)
        super().refresh()

    def show_message(self, words: str, fallback: FallbackAction | None = None) -> None:
        super().show_message(words, fallback)
        self._lifting.hide()

    def recompute(self) -> None:
        if self.shows_covers:
            self._compute_covers()
        else:
            self._compute_growth()

    def layers(self) -> Layers:
        legend: tuple[LegendEntry, ...] = ()
        if self._loop and self._loop[0] is self.workspace.graph.structure and len(self._loop[1]):
            words = f"shortest loop: length {len(self._loop[1]) // 2}"
            legend = (LegendEntry(words, Symbol.LINE, "lit"),)
        is_crowded = theme().presenting and self.copies > 1 and self.lift is not None
        is_crowded = is_crowded and self.workspace.graph.variable_count > _MOST_NAMED
        return Layers(messages=False, names=not is_crowded, graph=True, legend=legend)

    def arrange(self) -> None:
        super().arrange()
        self.copies_label.setFixedWidth(theme().px(64))

    # Growing graphs

    def _compute_growth(self) -> None:
        for dial in (self.coupling, self.field):
            dial.show_value(clamped(dial.value, *dial.range))
        wanted = self.coupling.value, self.field.value
        if not self.growth or (self.growth.coupling, self.growth.field) != wanted:
            self.growth = _Growth(*wanted)
        growth, self.lift = self.growth, None

        def arrive(kind: str, point: "Comparison") -> None:
            growth.points[kind][point.size] = point
            self._drawing.start()

        def work(task: Task) -> None:
            from bethelab.analysis.loops.long_loops import gaps_by_size

            for kind, point in gaps_by_size(SIDES, *wanted, progress=task):
                task.publish(arrive, kind, point)

        self._fill(growth, None if growth.is_whole else work)
        self.recall(self._draw_growth, growth)
        self._mark_loop()

    def _draw_growth(self, growth: _Growth) -> None:
        look, gaps, lengths, missing = theme(), [], [], []
        pens = {"lattice": line_pen(look.text, 2), "random": line_pen(look.lit, 2)}
        for tile, (kind, words) in zip(self.tiles, _GRAPHS.items(), strict=True):
            points, symbol = list(growth.points[kind].values()), "s" if kind == "lattice" else "o"
            known = [point for point in points if point.gap is not None]
            tile.rename(f"Gap per spin, {words}", words.capitalize())
            if known:
                tile.tell(_number(known[-1].gap, known[-1].error), f"at {known[-1].size:,} spins")
            else:
                tile.tell(text.NOTHING, "none is known" if growth.is_whole else "")
            if kind in self.graphs:
                sizes, values, errors = _columns(points, "size", "gap", "error")
                curve = Series(
                    kind if look.presenting else words, pens[kind], sizes, values, errors, symbol
                )
                gaps.append(curve)
                lengths.append(curve.of_loops([point.loops for point in points]))
                missing += points
        self._draw_plots("spins", "gap per spin", [side**2 for side in SIDES], gaps, lengths, None)
        self._tell(missing, "Every spin has four bonds. Click a point to open its graph.")

    def _open(self, plot: SizePlot, x: float, y: float) -> None:
        """The graph whose point is nearest."""
        assert self.growth
        size, growth = plot.size_at(x), self.growth
        if (words := plot.nearest_curve(size, y)) is None:
            return
        kind = next(kind for kind in _GRAPHS if words in (kind, _GRAPHS[kind]))

        def work(task: Task) -> FactorGraph:
            from bethelab.analysis.loops.long_loops import recipe

            name, parameters = recipe(kind, math.isqrt(size), growth.coupling, growth.field)
            return ensure_positions(recipes.make(name, **parameters), task)

        title = f"A {_GRAPHS[kind]} of {size:,} spins"
        self._opening.start(work, lambda graph: self.files.show_model(graph, title))

    # Covers

    def _compute_covers(self) -> None:
        graph = self.workspace.graph
        for lift in self._lifts:
            if copies := lift.covers.copies_in(graph):
                self._enter(lift, copies)
                return

        def work(task: Task) -> _Lift:
            from bethelab.analysis.loops.long_loops import Covers

            return _Lift(Covers(graph, task))

        def done(lift: _Lift) -> None:
            if self.lift is not lift:
                self._lifts.appendleft(lift)
                self._enter(lift, 1)

        self.lift = None
        self._fill(None, None)
        self.compute(work, done)

    def _enter(self, lift: _Lift, copies: int) -> None:
        beta = self.workspace.graph.beta
        if lift.beta != beta:
            lift.beta, lift.points = beta, {}
        points, counts = lift.points, list(lift.covers.graphs)

        def arrive(point: "Comparison") -> None:
            points[point.size] = point
            self._drawing.start()

        def work(task: Task) -> None:
            for point in lift.covers.compared(beta, task):
                task.publish(arrive, point)

        self.lift, self.copies = lift, copies
        self.slider.show_value(counts.index(copies), len(counts) - 1)
        self.copies_label.setText(text.counted(copies, "copy", "copies"))
        self._lifting.show()
        self._fill(points, None if len(points) == len(counts) else work)
        self.recall(self._draw_covers, lift)
        self._mark_loop()

    def _slide(self, place: int) -> None:
        if self.lift:
            self._lift_to(list(self.lift.covers.graphs)[place])
        if not self.slider.isSliderDown():
            self.workspace.commit()

    def _lift_to(self, wanted: float) -> None:
        if self.lift is None or not self.has_answer:
            return
        graphs = self.lift.covers.graphs
        copies = min(graphs, key=lambda each: abs(each - wanted))
        if copies == self.copies:
            return
        self.lift.last_seen[self.copies] = self.workspace.graph
        lifted = self.lift.last_seen.get(copies, graphs[copies])

        def change(graph: FactorGraph) -> Selection:
            beta, settings = graph.beta, graph.settings
            graph.adopt(lifted)
            graph.beta, graph.settings = beta, replace(settings, clusters=lifted.settings.clusters)
            return NO_SELECTION

        words = "Lift to a cover" if copies > 1 else "Return from the cover"
        self.workspace.drag(Command(words, change, minor=True))
        self.workspace.reveal_asked.emit(
            Selection.of(np.arange(self.workspace.graph.variable_count))
        )

    def _draw_covers(self, lift: _Lift) -> None:
        points, counts, look = list(lift.points.values()), list(lift.covers.graphs), theme()
        sizes, bethe, true, errors = _columns(points, "size", "bethe", "true", "error")
        curves = [
            Series("Bethe", method_pen("bp", 2.4), sizes, bethe, symbol="s"),
            Series("exact", method_pen("exact", 1.6), sizes, true, errors),
        ]
        if np.nansum(true - bethe) > 0:
            curves[0] = curves[0]._replace(is_labelled_above=False)
        else:
            curves[1] = curves[1]._replace(is_labelled_above=False)
        all_sizes = np.array(counts, float)
        loops = Series("", line_pen(look.lit, 2), all_sizes, all_sizes)
        lengths = [loops.of_loops(list(lift.covers.loops.values()))]
        self._draw_plots("copies", "F per copy", counts, curves, lengths, self.copies)

        here, (first, second) = lift.points.get(self.copies), self.tiles
        first.rename("Bethe F per copy", "Bethe")
        first.tell_value(here.bethe if here else None, "the same on every cover")
        is_sampled = here is not None and here.error is not None
        second.rename(
            *(f"{'Sampled' if is_sampled else 'Exact'}{end}" for end in (" F per copy", ""))
        )
        if here is None or here.true is None:
            second.tell(text.NOTHING, "too large" if here else "")
        else:
            gap = "" if here.gap is None else f"gap {_number(here.gap, here.error)}"
            second.tell(text.with_error(here.true, here.error), gap)
        words = "Up close, a cover looks just like the model, so BP sends the same messages."
        self._tell(points, words, "One copy, or Undo, brings your model back." * (self.copies > 1))

    # Both pages

    def _fill(self, filled: object, work: Callable[[Task], None] | None) -> None:
        """Have `work` bring the points of `filled`, unless it is doing so already."""
        if work is None:
            self._filling.drop()
        elif filled is not self._filled or self._filling.task is None:
            self._filling.start(work, lambda _: self.redraw(), self._fail)
        self._filled = filled

    def _clicked(self, plot: SizePlot, x: float, y: float) -> None:
        if self.shows_covers:
            self.set_copies(plot.size_at(x))
        else:
            self._open(plot, x, y)

    def _draw_plots(
        self,
        across: str,
        up: str,
        sizes: Sequence[int],
        curves: list[Series],
        lengths: list[Series],
        here: int | None,
    ) -> None:
        is_low = self.height() < theme().px(_ROOM_FOR_BOTH)
        panel = "gap" if is_low and self.panel == "both" else self.panel
        self.gaps.setVisible(panel != "loops")
        self.lengths.setVisible(panel != "gap")
        self.gaps.set_titles(across if panel == "gap" else "", up)
        self.lengths.set_titles(across, "loop length")
        self.gaps.draw(sizes, curves, here, from_zero=not self.shows_covers)
        self.lengths.draw(sizes, lengths, here, from_zero=False)
        self.lengths.set_left_width(self.gaps.left_width_needed())

    def _tell(self, points: "list[Comparison]", *sentences: str) -> None:
        """Or else, why points are missing."""
        reasons = [
            "BP reaches no fixed point." * any(point.bethe is None for point in points),
            "Exact is too large, and no sample has an error bar, or else Z = 0."
            * any(point.true is None for point in points),
        ]
        if any(reasons):
            self.note.tell("Some points are missing.", *reasons, role="warning")
        else:
            self.note.tell(*sentences)

    def _mark_loop(self) -> None:
        """The shortest loop through the selected variable, or else through a typical one."""
        structure, chosen = self.workspace.graph.structure, self.workspace.document.selection
        if not (self.isVisible() and self.has_answer):
            return
        if structure.edge_count > _MOST_EDGES_TO_MARK:
            self._marking.drop()
            self.workspace.set_underlay(self, None)
            return

        def work(_: Task) -> Ints:
            from bethelab.analysis.loops.loop_lengths import loop_lengths, shortest_loop

            if len(chosen.variables):
                return shortest_loop(structure, int(chosen.variables[0]))
            loops = loop_lengths(structure)
            return shortest_loop(structure, loops.typical) if loops else np.empty(0, np.int64)

        def done(edges: Ints) -> None:
            self._loop = structure, edges
            if self.has_answer:
                self.workspace.set_underlay(self, partial(_draw_loop, structure, edges))
                self.redraw()

        self._marking.start(work, done)


def _columns(points: "list[Comparison]", *names: str) -> list[Floats]:
    return [np.array([getattr(point, name) for point in points], float) for name in names]


def _number(gap: float | None, error: float | None) -> str:
    if gap is None or error is None:
        return text.number(gap, 5)
    return f"{text.number(gap, 5)} ± {max(error, 1e-5):.5f}"


def _draw_loop(structure: Structure, edges: Ints, painter: QPainter, scene: Scene) -> None:
    is_drawn = scene.look.draws_graph and scene.visible.detail is not Detail.HEAT_MAP
    if is_drawn and scene.graph.structure is structure:
        width = max(min(0.2 * scene.camera.scale, scene.theme.px(16)), 6)
        stroke_edges(painter, scene, edges, faded(scene.theme.lit, 0.55), width)
