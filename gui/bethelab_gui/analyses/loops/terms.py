"""The view of the Bethe free energy term by term, with each node's counting number."""

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from bethelab.arrays import Floats
from bethelab_gui.analyses import Options, wording
from bethelab_gui.analyses.badges import draw_badge
from bethelab_gui.analyses.loops.beliefs_view import BeliefsView
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS, Detail
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.bars import Bars, name_columns
from bethelab_gui.plots.plot import Plot, line_pen, method_pen
from bethelab_gui.widgets.basics import choice
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.table import Cell, Table, numeric
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.loops.terms import BeliefTerms, Terms
    from bethelab.bp.snapshot import Snapshot

_Sums = tuple["Snapshot", "BeliefTerms", "Terms"]

_SPLITS = ("Energy and entropy", "Factors, variables, edges")
_TITLES = (
    ("term", "counted", "energy U", "entropy S", "adds to F"),
    ("term", "counted", "", "its own −ln Z", "adds to F"),
)
_BRIEF = {
    "energy": "U",
    "factors' entropy": "−Σ Sₐ",
    "variables' entropy": "−Σ cᵢSᵢ",
    "factors": "Zₐ",
    "variables": "Zᵢ",
    "edges": "Zᵢₐ",
    "Bethe F": "F",
}
_MOST_BADGES, _ROOM_FOR_NAMES = 150, 600
_TURNS = np.pi * (1.25 + np.arange(8) / 4)  # from the top left
_SIDES = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


class View(BeliefsView):
    summary = (
        "F is a sum of local terms, each times a counting number, so that nothing is counted"
        " twice. Point at a term to light its node."
    )
    activity = "Adding up the terms"

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.split = choice("How to split F", _SPLITS, lambda _: self.redraw())
        self.controls.addWidget(self.split)
        self.controls.addWidget(self.moment)
        self.controls.addStretch(1)
        self.terms: Terms | None = None
        self._followed = NO_SELECTION
        self.sum = Fitted(role="title")
        self.plot = Plot("The parts of the free energy", "", "free energy F")
        self._bars, self._steps, self._exact = Bars(self.plot), self.plot.curve(), self.plot.curve()
        self._captions = [self.plot.caption() for _ in range(5)]
        self.table = Table("Terms", _TITLES[0], [0, 72, 104, 104, 104])
        self.extras += [self.moment, self.table]
        self.body.addWidget(self.sum)
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table)
        self.table.pointed.connect(self._point_at_row)
        self.table.moved.connect(self._point_at_row)
        self.plot.pointed.connect(self._point_at_bar)
        workspace.pointing_changed.connect(self._follow_canvas)
        workspace.document.selection_changed.connect(self._follow_canvas)
        self.bind("form", self.split, self.redraw)
        self.bind("moment", self.moment, self.refresh)
        self.bind("term", self.table)

    def set_options(self, options: Options) -> None:
        """Unless a term is given, it is that of the selected node or message."""
        selected = self._line_of(self.workspace.document.selection)
        super().set_options({**options, "term": options["term"] or selected + 1})

    def recompute(self) -> None:
        if not (locate := self.locator()):
            return

        def work(task: Task) -> _Sums:
            from bethelab.analysis.loops.terms import belief_terms, message_terms

            snapshot = locate(task)
            return snapshot, belief_terms(snapshot), message_terms(snapshot)

        self.compute(work, self._draw)

    def layers(self) -> Layers:
        legend = (LegendEntry("counting number", Symbol.RING, "accent"),)
        follows_run = bool(self.moment.currentIndex())
        return Layers(beliefs=follows_run, messages=follows_run, graph=True, legend=legend)

    def _draw(self, answer: _Sums) -> None:
        snapshot, beliefs, messages = answer
        self.subject, split = snapshot, self.split.currentIndex()
        terms = self.terms = messages if split else beliefs
        decimals = 2 if theme().presenting else 4
        shares, total = terms.shares, text.number(terms.total, decimals)
        if split:
            self.sum.setText(f"F = −Σ ln Zₐ − Σ ln Zᵢ + Σ ln Zᵢₐ = {total}")
            rule = "Each node counts once, and each edge is taken off once."
        else:
            name = "U" if snapshot.flat.beta == 1 else "βU"
            energy = text.number(beliefs.groups["energy"], decimals)
            entropy = text.number(abs(beliefs.entropy), decimals)
            sign = "−" if beliefs.entropy >= 0 else "+"
            self.sum.setText(f"F = {name} − S = {energy} {sign} {entropy} = {total}")
            rule = "Each factor counts once. A variable in d factors counts 1 − d times."
        if caveat := self.caveat(snapshot):
            self.note.tell(caveat, role="warning")
        else:
            self.note.tell("" if self.is_narrow else rule)

        def cell(line: int, field: int) -> Cell:
            if field == 0:
                return Cell(self._name(line))
            if field == 1:
                return numeric(wording.signed(terms.counting_numbers[line]))
            if field == 4:
                return numeric(text.number(round(shares[line], 13), signed=True))
            values = terms.own if split else (beliefs.energies, beliefs.entropies)[field - 2]
            return numeric(text.number(round(values[line], 13)))

        self.table.fill_grid(len(shares), 5, cell, _TITLES[split].__getitem__, None)
        self.table.setColumnHidden(2, bool(split))
        self.table.fit_height(self.table_rows)
        self._draw_waterfall(terms)
        self._point_at_row(-1)

    def _draw_waterfall(self, terms: "Terms") -> None:
        plot, look, exact = self.plot, theme(), wording.exact_level(self.workspace)
        values = [*terms.groups.values(), terms.total]
        stops = np.append(np.cumsum(values[:3]), terms.total)
        starts, places = np.array([0, *stops[:2], 0]), np.arange(4.0)
        plot.frame([-0.45, 3.95], [0, exact, *stops], room=0.2)
        colours = [*(look.edge if value > 0 else look.factor for value in values[:3]), look.accent]
        self._bars.show(places - 0.3, places + 0.3, starts, stops, colours)
        names = [*terms.groups, "Bethe F"]
        is_tight = self.width() < look.px(_ROOM_FOR_NAMES)
        name_columns(plot, places, [_BRIEF[name] for name in names] if is_tight else names)
        self._steps.setPen(line_pen(look.edge, 1))
        sides = np.column_stack([places[:3] - 0.3, places[1:] + 0.3]).ravel()
        self._steps.setData(sides, stops[:3].repeat(2), connect="pairs")
        self._exact.setPen(method_pen("exact", 1.5))
        plot.set_curve(self._exact, np.array([2.6, 3.95]), np.full(2, exact))
        words = "exact" if self.is_narrow else f"exact\n{text.number(exact, 2)}"
        plot.set_caption(
            self._captions[4],
            words,
            look.text,
            (3.95, exact),
            (1, int(exact > terms.total / 2) if self.is_narrow else 1),
        )
        for bar, value in enumerate(values):
            place = bar, max(starts[bar], stops[bar])
            words = text.number(round(value, 13), 2, signed=bar < 3)
            plot.set_caption(self._captions[bar], words, look.text, place, (0.5, 1))

    def _borders(self) -> list[int]:
        """The first rows of the factors, the variables and the edges, and the end."""
        structure = self.workspace.graph.structure
        sizes = structure.factor_count, structure.variable_count, structure.edge_count
        return [0, *np.cumsum(sizes).tolist()]

    def _parts(self, start: int, stop: int) -> Selection:
        borders = self._borders()
        factors, variables, edges = (
            np.arange(max(start, low), min(stop, high)) - low for low, high in pairwise(borders)
        )
        return Selection.of(variables, factors, edges)

    def _name(self, line: int) -> str:
        graph, parts = self.workspace.graph, self._parts(line, line + 1)
        if parts.factor is not None:
            return f"factor {naming.factor(graph, parts.factor)}"
        if parts.variable is not None:
            return f"variable {naming.variable(graph, parts.variable)}"
        return "edge " + " – ".join(naming.ends(graph, int(parts.edges[0])))

    def _point_at_row(self, line: int) -> None:
        line = self.table.currentIndex().row() if line < 0 else line
        self._light(self._parts(line, line + 1))

    def _point_at_bar(self, x: float) -> None:
        if not -0.5 < x < 2.5:
            self._point_at_row(-1)
            return
        kind = round(x) if self.split.currentIndex() else round(x) // 2
        self._light(self._parts(*self._borders()[kind : kind + 2]))

    def _light(self, parts: Selection) -> None:
        if self.has_answer and self.terms is not None:
            self.workspace.light(parts)
            self.workspace.set_overlay(self, partial(_draw_counts, self.terms, parts))

    def _follow_canvas(self) -> None:
        if not self.has_answer or self.terms is None:
            return
        parts = self.workspace.hovered or self.workspace.document.selection
        if parts == self._followed or len(parts) != 1:
            return
        self._followed = parts
        if (line := self._line_of(parts)) < len(self.terms.own):
            self.table.selectRow(line)

    def _line_of(self, parts: Selection) -> int:
        """Of one node or message in the table, or else −1."""
        borders = self._borders()
        edges = parts.messages % max(borders[3] - borders[2], 1) + borders[2]
        lines = np.concatenate([parts.factors, parts.variables + borders[1], edges])
        return int(lines[0]) if len(lines) == 1 else -1


def _draw_counts(terms: "Terms", lit: Selection, painter: QPainter, scene: Scene) -> None:
    """The counting number beside each lit part, or with none lit, beside each variable."""
    parts = lit or Selection.of(scene.visible.variables)
    if scene.visible.detail < Detail.NODES or len(parts) > _MOST_BADGES:
        return
    if not scene.look.draws_graph:
        return
    geometry, structure, look = scene.geometry, scene.geometry.structure, scene.theme
    to_screen, reach = scene.camera.to_screen, VARIABLE_RADIUS * scene.camera.node_scale
    middles = (geometry.edge_variables[parts.edges] + 2 * geometry.edge_factors[parts.edges]) / 3
    asides = _SIDES * (reach + np.array([look.px(12), look.px(8)]))
    besides = [_clear_place(scene, each, asides) for each in parts.variables.tolist()]
    for rows, places in (
        (parts.factors, to_screen(geometry.factors[parts.factors] - 0.15)),
        (parts.variables + structure.factor_count, np.reshape(besides, (-1, 2))),
        (
            parts.edges + structure.factor_count + structure.variable_count,
            to_screen(middles + 0.14),
        ),
    ):
        for count, place in zip(terms.counting_numbers[rows], places.tolist(), strict=True):
            draw_badge(painter, look, QPointF(*place), count, look.accent)


def _clear_place(scene: Scene, variable: int, asides: Floats) -> Floats:
    """Of eight places round a variable, the one in view that is furthest from its edges."""
    geometry, camera = scene.geometry, scene.camera
    edges = geometry.structure.edges_of_variable(variable)
    spokes = geometry.edge_factors[edges] - geometry.edge_variables[edges]
    spokes /= np.maximum(np.hypot(*spokes.T), 1e-9)[:, None]
    places, rim = camera.to_screen(geometry.variables[variable]) + asides, scene.theme.px(15)
    is_cut = ((places < rim) | (places > (camera.width - rim, camera.height - rim))).any(axis=1)
    nearness = (_SIDES @ spokes.T).max(axis=1, initial=-1).round(3)
    return np.asarray(places[(nearness + 2 * is_cut).argmin()])
