"""The view of Kikuchi's regions: on the canvas, as a sum and in a table, with drawn clusters."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QIcon,
    QKeySequence,
    QPixmap,
    QShortcut,
)

import bethelab
from bethelab import FactorGraph, Result, RunSettings, Status
from bethelab.run.methods import KIKUCHI
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.variational.region_plot import RegionPlot
from bethelab_gui.analyses.variational.region_shapes import (
    MOST_DRAWN,
    RegionShapes,
)
from bethelab_gui.analyses.variational.region_sum import RegionSum, Term
from bethelab_gui.analyses.view import AnalysisView, FallbackAction
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.document import commands
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import button, row, switch
from bethelab_gui.widgets.table import Cell, Table, numeric
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.variational.regions import Region, Regions

_MOST_WRITTEN = 100
_LASSO = "Lasso clusters"


@dataclass(frozen=True)
class _Solution:
    """What is known so far: the regions come first, and the numbers after them."""

    regions: "Regions"
    shapes: RegionShapes
    kinds: Counter[str]
    bethe: Result | None = None
    kikuchi: Result | None = None
    parts: tuple[float, ...] = ()


class View(AnalysisView):
    summary = (
        "Kikuchi adds up the free energies of clusters, then corrects for their overlaps so that"
        " every variable and factor counts once."
    )
    activity = "Solving Kikuchi"

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.lasso = switch(
            _LASSO,
            self._toggle_lasso,
            "Draw round variables on the canvas, until Esc; or select some first",
        )
        self.remove = button("Remove", self._remove_chosen, "Remove the cluster chosen below")
        self.loops = button("Shortest loops", self.use_shortest_loops, "The default clusters")
        self.factors = button(
            "Clear", self.use_factors, "Remove all clusters, which leaves Bethe's sum"
        )
        self.controls.addLayout(row(self.lasso, self.remove, self.factors, None, self.loops))
        self.bethe, self.kikuchi, self.exact = map(Tile, ("Bethe F", "Kikuchi F", "Exact F"))
        self.sum = RegionSum()
        self.table = Table(
            "Regions", ("region", "kind", "counted", "its own F"), (0, 104, 72, 92), spare=(1,)
        )
        self.body.addLayout(row(self.bethe, self.kikuchi, self.exact))
        self.body.addWidget(self.sum)
        self.plot = RegionPlot()
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table, 1)
        self.body.addStretch(0)
        self.extras += [self.remove, self.table]
        self._answer: _Solution | None = None
        self._regions: Regions | None = None
        self._exact: Result | None = None
        delete = QShortcut(QKeySequence("Delete"), self.table, self._remove_chosen)
        delete.setKeys([delete.key(), QKeySequence("Backspace")])  # which a Mac calls Delete
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        for pointer in (self.sum, self.table):
            pointer.pointed.connect(self.light)
        workspace.lasso_escaped.connect(self._stop_lasso)
        self.sum.chosen.connect(self.table.selectRow)
        self.table.selectionModel().selectionChanged.connect(self._chosen_changed)
        workspace.document.selection_changed.connect(self._selection_changed)
        workspace.answers_changed.connect(self._follow_exact)
        workspace.pointing_changed.connect(self._follow_hover)
        workspace.document.replaced.connect(self._stop_lasso)
        self._hovered = NO_SELECTION
        self.bind("region", self.table)

    # Choosing clusters

    def use_shortest_loops(self) -> None:
        self._set_clusters("Use the shortest loops", ())

    def use_factors(self) -> None:
        self._keep_only("Clear the clusters", [])

    def add_cluster(self, variables: Iterable[int]) -> None:
        """Beside the present clusters. Those that lie within it give way to it."""
        new, present = tuple(variables), self._answer.regions.clusters if self._answer else ()
        if any(set(new) <= set(cluster.variables) for cluster in present):
            self.workspace.notices.tell("Those variables already lie together in one cluster.")
            return
        kept = [cluster for cluster in self._drawn() if not set(cluster) <= set(new)]
        self._keep_only("Add a cluster", [*kept, new])

    def _remove_chosen(self) -> None:
        if (gone := self._removable()) is not None:
            self._keep_only("Remove a cluster", [each for each in self._drawn() if each != gone])

    def _drawn(self) -> list[tuple[int, ...]]:
        """The clusters other than the factors, which are there anyway."""
        graph = self.workspace.graph
        if self._answer is None:
            return [tuple(map(graph.index, cluster)) for cluster in graph.settings.clusters]
        return [each.variables for each in self._answer.regions.clusters if not each.is_implied]

    def _keep_only(self, words: str, clusters: list[tuple[int, ...]]) -> None:
        # No clusters at all would mean the shortest loops. A lone variable adds nothing.
        names = self.workspace.graph.names
        self._set_clusters(words, tuple(tuple(names[v] for v in c) for c in clusters or [(0,)]))

    def _set_clusters(self, words: str, clusters: tuple[tuple[str, ...], ...]) -> None:
        if clusters != self.workspace.graph.settings.clusters:
            self.workspace.edit(replace(commands.set_run(clusters=clusters), text=words))

    def _toggle_lasso(self) -> None:
        if self.workspace.lassoing:
            self._stop_lasso()
            return
        if self._take_selection():
            self.lasso.setChecked(False)
            return
        self.workspace.lassoing = True
        self.lasso.setText("Esc to finish")

    def _stop_lasso(self) -> None:
        self.workspace.lassoing = False
        self.lasso.setChecked(False)
        self.lasso.setText(_LASSO)

    def _selection_changed(self) -> None:
        if self.workspace.lassoing:
            self._take_selection()

    def _take_selection(self) -> bool:
        variables = self.workspace.document.selection.variables.tolist()
        if len(variables) > 1:
            self.workspace.document.select(NO_SELECTION)
            self.add_cluster(variables)
        return len(variables) > 1

    def _chosen(self) -> int | None:
        rows = self.table.selectionModel().selectedRows()
        return rows[0].row() if rows and self._answer else None

    def _removable(self) -> tuple[int, ...] | None:
        if (index := self._chosen()) is None or self._answer is None:
            return None
        region = self._answer.regions.terms[index]
        return None if region.parents or region.is_implied else region.variables

    def _chosen_changed(self) -> None:
        self.remove.setEnabled(self._removable() is not None)
        self.light(-1)

    # Pointing

    def light(self, index: int) -> None:
        """Light a term in the sum and on the canvas; with −1, the one chosen in the table."""
        lit = index if index >= 0 else self._chosen()
        if self._answer is None or not self.isVisible() or lit == self._answer.shapes.lit:
            return
        shapes = self._answer.shapes
        shapes.lit = lit
        self.sum.light(lit)
        self.plot.show_cursor(lit)
        self.workspace.light(
            NO_SELECTION if lit is None else Selection.of(shapes.terms[lit].variables)
        )
        self._mark_canvas(shapes)

    def _mark_canvas(self, shapes: RegionShapes) -> None:
        # New callables each time, since the canvas keeps its picture while they stay the same.
        self.workspace.set_underlay(self, partial(shapes.paint_shapes))
        self.workspace.set_overlay(self, partial(shapes.paint_numbers))

    def layers(self) -> Layers:
        added = LegendEntry("added", Symbol.SQUARE, theme().method(KIKUCHI.name)[0])
        legend = added, LegendEntry("taken off", Symbol.DASHES, "bad")
        return Layers(beliefs=False, messages=False, factors=False, graph=True, legend=legend)

    def _follow_hover(self) -> None:
        if self.workspace.hovered != self._hovered and self._answer and self.isVisible():
            self._hovered = self.workspace.hovered
            self._fill_table(self._answer)

    def leave(self) -> None:
        self._stop_lasso()

    # Computing and showing

    def recompute(self) -> None:
        graph, self._answer = self.workspace.graph, None
        self.remove.setEnabled(False)

        def work(task: Task) -> _Solution:
            from bethelab.variational.kikuchi import KikuchiRun
            from bethelab.variational.regions import by_index

            settings = RunSettings(seed=graph.settings.seed, max_sweeps=KIKUCHI.max_sweeps)
            clusters = by_index(graph, graph.settings.clusters)
            run = KikuchiRun(graph.freeze(), settings, clusters, memory=0, progress=task)
            terms = run.regions.terms
            answer = _Solution(run.regions, RegionShapes(terms), Counter(map(_kind, terms)))
            interim = self.interim(task, self._draw)
            interim.offer(answer)
            run.finish(interim)
            parts = tuple(run.region_free_energies(interim))
            answer = replace(answer, kikuchi=run.snapshot().result(graph), parts=parts)
            interim.offer(answer)
            bethe = bethelab.belief_propagation(graph, seed=settings.seed, progress=interim)
            return replace(answer, bethe=bethe)

        self.compute(work, self._draw)

    def show_message(self, words: str, fallback: FallbackAction | None = None) -> None:
        super().show_message(words, fallback)
        self._answer = None
        self._stop_lasso()

    def _follow_exact(self) -> None:
        if self.workspace.exact is not self._exact:
            self.redraw()

    def _draw(self, answer: _Solution) -> None:
        graph, terms, look = self.workspace.graph, answer.regions.terms, theme()
        if answer.regions is not self._regions:
            self.table.clearSelection()
        self._answer, self._regions = answer, answer.regions
        self._exact = self.workspace.exact
        self._tell(self.bethe, answer.bethe)
        self._tell(self.kikuchi, answer.kikuchi)
        self.exact.tell(*wording.exact_free_energy(self.workspace))
        written = terms[:_MOST_WRITTEN]
        subscripts = _subscripts(graph, [term.variables for term in written])
        self.sum.show_terms(
            [
                Term(term.counting_number, subscripts[at], answer.shapes.colour(at, look))
                for at, term in enumerate(written)
            ],
            len(terms),
        )
        self._fill_table(answer)
        self._plot(answer)
        self.note.tell(*(() if self.is_narrow else _remarks(answer, self.workspace)))
        self._mark_canvas(answer.shapes)
        self._chosen_changed()

    def _tell(self, tile: Tile, result: Result | None) -> None:
        from bethelab.analysis.ladder import gap

        words, exact = wording.free_energy(result), self.workspace.exact
        if result is None or wording.gives_exact_away(result, self.workspace):
            tile.tell(words)
        elif result.status is Status.NOT_CONVERGED:
            tile.tell(words, "not converged", "warning")
        elif result.status is Status.EXACT:
            tile.tell(words, "exact", "good")
        else:
            off = gap(result, exact) if exact else None
            tile.tell(words, "" if off is None else f"gap {text.number(off, signed=True)}")

    def _plot(self, answer: _Solution) -> None:
        """Unless there are too many terms, which leave its room to the table."""
        terms, look = answer.regions.terms, theme()
        are_few = 0 < len(answer.parts) <= _MOST_WRITTEN
        self.plot.setVisible(are_few and bool(np.isfinite(answer.parts).all()))
        if self.plot.isHidden():
            self.table.free_height()
        else:
            self.table.fit_height(max(self.table_rows - 2, 3))
            counts = np.array([term.counting_number for term in terms])
            colours = [answer.shapes.colour(at, look) for at in range(len(terms))]
            kinds = ["overlap" if term.parents else _kind(term) for term in terms]
            self.plot.draw(counts * answer.parts, colours, kinds)

    def _fill_table(self, answer: _Solution) -> None:
        graph, terms, hovered = self.workspace.graph, answer.regions.terms, self._hovered.variable

        def cell(index: int, column: int) -> Cell:
            region = terms[index]
            if column == 0:
                swatch = QPixmap(theme().px(11), theme().px(11))
                swatch.fill(faded(answer.shapes.colour(index, theme()), 0.7))
                names = ", ".join(naming.variable(graph, v) for v in region.variables)
                made = Cell(names, icon=QIcon(swatch))
            elif column == 1:
                made = Cell(_kind(region))
            elif column == 2:
                made = numeric(wording.signed(region.counting_number))
            else:
                made = numeric(text.number(answer.parts[index] if answer.parts else None))
            holds = hovered in region.variables
            return replace(made, bold=True, background=faded(theme().lit, 0.15)) if holds else made

        self.table.fill(len(terms), cell)


def _subscripts(graph: FactorGraph, regions: list[tuple[int, ...]]) -> list[str]:
    """x1, x2 as 12, x1, x12 as 1,12, and other names in full."""
    names = {variable: str(graph.names[variable]) for region in regions for variable in region}
    numbered = [re.fullmatch(r"(\D?)([0-9]+)", name) for name in names.values()]
    if all(numbered) and len({match[1] for match in numbered if match}) == 1:
        names = {v: match[2] for v, match in zip(names, numbered, strict=True) if match}
    joint = "" if all(len(name) == 1 for name in names.values()) else ","
    return [text.clipped(joint.join(names[v] for v in region), 48) for region in regions]


def _kind(region: "Region") -> str:
    if region.parents:
        return "intersection"
    if region.is_implied:
        return "factor" if len(region.variables) > 1 else "variable"
    return "cluster"


def _remarks(answer: _Solution, workspace: Workspace) -> Iterator[str]:
    regions, result = answer.regions, answer.kikuchi
    yield ", ".join(text.counted(count, kind) for kind, count in answer.kinds.items()) + "."
    if result is not None and not wording.gives_exact_away(result, workspace):
        yield wording.full_sentence(result.note)
    if "cluster" not in answer.kinds and not regions.is_junction_tree:
        if any(len(region.variables) > 1 for region in regions.intersections):
            yield "Some factors share several variables, and Kikuchi keeps those short loops."
        else:
            yield "Without clusters, this is Bethe's sum."
    if len(regions.terms) > MOST_DRAWN:
        yield "Zoom in, or point at a row, to see regions on the canvas."
