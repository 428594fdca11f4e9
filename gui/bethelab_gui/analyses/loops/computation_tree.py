"""The computation tree view: the graph unrolled from one variable, on which BP is exact."""

import math
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt

from bethelab.arrays import Floats
from bethelab_gui.analyses import examples
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.bars import name_columns
from bethelab_gui.plots.labels import text_width
from bethelab_gui.plots.plot import Plot, line_pen
from bethelab_gui.widgets.basics import button
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.table import Cell, Table, value_cell
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.loops.computation_tree import ComputationTree

_MOST_NODES = 4_000
_PREVIEW_SWEEPS, _MOST_DRAWN_SWEEPS = 3, 60
_NODE_ROOM, _SWEEP_ROOM = 8, 10  # the fewest pixels, across and down
_MOST_NAMES = 60


@dataclass(frozen=True, eq=False)
class _Unrolled:
    """The `top` of the tree, to be drawn, and the root's two distributions at `depth`."""

    top: "ComputationTree"
    depth: int
    marginal: Floats | None
    belief: Floats | None


class View(BpView):
    summary = (
        "After t sweeps, a belief is the exact marginal on this tree: the graph unrolled t factors"
        " deep. On a loop, the same node is counted many times."
    )
    activity = "Unrolling the graph"
    example = examples.LOOP
    stage_share = 0.55

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.root, self.sweeps = 0, 0
        self.unrolled: _Unrolled | None = None
        self.drawn: ComputationTree | None = None
        self._columns: Floats = np.empty(0)
        player = workspace.player
        self.title = Fitted(role="title")
        self.shallower = button(
            "Shallower", lambda: player.go_to_sweep(self._depth() - 1), "One sweep back"
        )
        self.deeper = button("Deeper", lambda: player.go_to_sweep(self.sweeps + 1), "One sweep on")
        self.controls.addWidget(self.title, 1)
        for control in (self.shallower, self.deeper):
            self.controls.addWidget(control)
        self.plot = Plot("Computation tree", "", "sweeps deep")
        self.plot.item.hideAxis("bottom")
        self._lines = {reached: self.plot.curve() for reached in (False, True)}
        self._onward, self.lit = self.plot.curve(), self.plot.dots()
        self._nodes = {(r, odd): self.plot.dots() for r in (False, True) for odd in (1, 0)}
        self._count, self._rest = self.plot.caption(), self.plot.caption()
        self.table = Table(
            "The root's marginal",
            ["state", "this tree", "parallel BP", "exact"],
            [0, 0, 0, 0],
        )
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table)
        self.extras.append(self.table)
        self.plot.pointed.connect(lambda x, y: workspace.hover(self._original_at(x, y)))
        self.plot.clicked.connect(self._select)
        workspace.pointing_changed.connect(self._light_copies)
        workspace.document.selection_changed.connect(self._follow)
        workspace.answers_changed.connect(self._follow)
        workspace.document.replaced.connect(self._forget)

    def refresh(self) -> None:
        self.root, self.sweeps = self._wanted()
        self.title.clear()
        super().refresh()

    def recompute(self) -> None:
        graph, root, sweeps = self.workspace.graph, self.root, self.sweeps
        self.title.setText(
            f"Root {text.clipped(naming.variable(graph, root), 20)}, sweep {sweeps:,}"
        )

        def work(task: Task) -> _Unrolled:
            from bethelab.analysis.loops.computation_tree import computation_tree

            tree = computation_tree(graph, root, sweeps, _MOST_NODES, task)
            depth = min(max(sweeps, _PREVIEW_SWEEPS), _MOST_DRAWN_SWEEPS)
            top = computation_tree(graph, root, depth, _MOST_NODES, task)
            return _Unrolled(top, tree.depth, tree.root_marginal(task), tree.parallel_belief(task))

        self.compute(work, self._draw)

    def renamed(self) -> None:
        self.refresh()

    def follow_run(self) -> None:
        if self.unrolled:
            self._tabulate(self.unrolled)

    def _forget(self) -> None:
        self.root = self.sweeps = 0

    def _depth(self) -> int:
        """One sweep back from a very deep tree goes to where the picture changes."""
        return min(self.sweeps, self.drawn.depth + 1) if self.drawn else self.sweeps

    def _wanted(self) -> tuple[int, int]:
        frame, selected = self.workspace.frame, self.workspace.document.selection.variable
        root = self.root if self.root < self.workspace.graph.variable_count else 0
        return root if selected is None else selected, int(frame.sweeps) if frame else self.sweeps

    def _follow(self) -> None:
        if self.isVisible() and self._wanted() != (self.root, self.sweeps):
            self.refresh()
        self._light_copies()

    def _select(self, x: float, y: float) -> None:
        if original := self._original_at(x, y):
            self.workspace.document.select(original)

    def _draw(self, unrolled: _Unrolled) -> None:
        self.unrolled, tree, look = unrolled, self._legible(unrolled.top), theme()
        self.drawn, self._columns = tree, tree.columns()
        xs, ys = self._columns, -tree.level / 2
        deepest = math.ceil(-ys.min())
        goes_on = self.sweeps > tree.depth and tree.level[-1] == 2 * tree.depth
        # Above the root and below the leaves lies room for a node, and for the closing words.
        floor, border = -max(deepest, 1) - (0.5 if goes_on else 0), look.px(22)
        self.plot.frame(
            [-0.02, 1.02],
            [floor, 0],
            room=border / max(self.plot.item.vb.height() - 2 * border, 50),
        )
        leaves = xs[tree.level == tree.level[-1]] if goes_on else xs[:0]
        self._onward.setPen(line_pen(look.edge, 1.4, Qt.PenStyle.DotLine))
        stubs = np.tile([-deepest, -deepest - 0.5], len(leaves))
        self._onward.setData(leaves.repeat(2), stubs, connect="pairs")
        rest = f"and so on, to {self.sweeps:,} sweeps deep" if goes_on else ""
        self.plot.set_caption(self._rest, rest, look.muted, (0.5, -deepest - 0.5), (0.5, 0))
        ticks = np.arange(deepest + 1)
        name_columns(self.plot, -ticks, list(map(str, ticks)), "left")
        sizes, is_reached = self._sizes(tree), tree.level <= 2 * self.sweeps
        for reached, line in self._lines.items():
            children = np.flatnonzero(is_reached[1:] == reached) + 1
            ends = np.column_stack([children, tree.parent[children]]).ravel()
            width = 1.4 if len(tree) < 300 else 1 / look.scale
            line.setPen(line_pen(faded(look.edge, 1 if reached else 0.35), width))
            line.setData(xs[ends], ys[ends], connect="pairs")
        for (reached, odd), item in self._nodes.items():
            nodes = np.flatnonzero((is_reached == reached) & (tree.level % 2 == odd))
            ink = mixed(look.factor if odd else look.accent, look.canvas, 0 if reached else 0.65)
            fill, rim = (ink, None) if odd else (look.raised, line_pen(ink, 1.3))
            item.setData(
                xs[nodes], ys[nodes], size=sizes[nodes], symbol="os"[odd], brush=fill, pen=rim
            )
        self._name(tree, sizes)
        self._tabulate(unrolled)
        self._light_copies()

    def _legible(self, tree: "ComputationTree") -> "ComputationTree":
        """As much of its top as the plot has the room for. Nodes shrink before levels go."""
        box, widths = self.plot.item.vb, np.maximum.accumulate(np.bincount(tree.level)[::2])
        fits_across = int((widths * _NODE_ROOM <= box.width()).sum()) - 1
        fits_down = int(box.height() / _SWEEP_ROOM)
        depth = max(
            min(fits_down, tree.depth if fits_across == len(widths) - 1 else fits_across), 1
        )
        kept = tree.level <= 2 * depth
        arrays = {
            name: getattr(tree, name)[kept] for name in ("original", "level", "parent", "edge")
        }
        return replace(tree, depth=min(depth, tree.depth), **arrays)

    def _sizes(self, tree: "ComputationTree") -> Floats:
        """In pixels: as large as the nearest two nodes of a level allow."""
        level, box, look = tree.level, self.plot.item.vb, theme()
        gaps, beside = np.ones(level[-1] + 1), np.flatnonzero(np.diff(level) == 0)
        np.minimum.at(gaps, level[beside], np.diff(self._columns)[beside])
        room = np.minimum(0.92 * box.width() * gaps, 1.1 * box.height() / len(gaps))[level]
        return np.asarray(room.clip(3, look.px(28)).round() * np.where(level % 2, 0.42, 1))

    def _name(self, tree: "ComputationTree", sizes: Floats) -> None:
        """In each variable that is large enough, and else beside it where the level has room."""
        look, (across, up) = theme(), self.plot.pixel_size()
        self.plot.erase()
        for node in np.flatnonzero(tree.level % 2 == 0)[:_MOST_NAMES].tolist():
            name = _within_a_node(naming.variable(self.workspace.graph, tree.original[node]))
            colour = look.text if tree.level[node] <= 2 * self.sweeps else look.muted
            x, y = self._columns[node], -tree.level[node] / 2
            gap = np.diff(self._columns[tree.level == tree.level[node]]).min(initial=1) / across
            if sizes[node] >= look.px(19):
                self.plot.write(name, colour, (x, y), (0.5, 0.5), backed=False)
            elif gap > look.px(60) and look.px(14) * up <= 1:
                beside = x + (sizes[node] / 2 + look.px(3)) * across
                self.plot.write(name, colour, (beside, y), (0, 0.6), backed=False)

    def _tabulate(self, unrolled: _Unrolled) -> None:
        graph, root, exact = self.workspace.graph, self.root, self.workspace.exact_marginals
        truth = None if exact is None else exact[graph.structure.states_of(root)]

        def cell(state: int, field: int) -> Cell:
            if field == 0:
                return Cell(graph.state_name(root, state))
            values = (unrolled.marginal, unrolled.belief, truth)[field - 1]
            return value_cell(None if values is None else values[state])

        self.table.fill(graph.cardinality(root), cell)
        self.table.fit_height(4)
        words = "Select a variable to make it the root. Point at a node to light its copies."
        if unrolled.depth < self.sweeps:
            words = (
                f"The whole tree is too large: the marginals are those of sweep {unrolled.depth}."
            )
        elif self.drawn and self.sweeps < self.drawn.depth:
            words = f"The faint levels join with the next sweeps. {words}"
        settings = graph.settings
        if (settings.schedule, settings.damping, settings.start) != ("parallel", 0, "uniform"):
            words += " This is undamped parallel BP from uniform messages; your run differs."
        if unrolled.marginal is None:
            words += " No configuration of this tree has any weight, so Z = 0."
        self.note.tell(words.strip())

    def _original_at(self, x: float, y: float) -> Selection:
        if (tree := self.drawn) is None or not self.has_answer:
            return NO_SELECTION
        if (node := self.plot.nearest(self._columns, -tree.level / 2, x, y)) is None:
            return NO_SELECTION
        original = tree.original[node]
        return Selection.of(factors=original) if tree.level[node] % 2 else Selection.of(original)

    def _light_copies(self) -> None:
        if self.drawn is None or not self.has_answer:
            return
        graph, tree, look = self.workspace.graph, self.drawn, theme()
        parts = self.workspace.hovered.nodes or self.workspace.document.selection.nodes
        parts = parts or Selection.of(self.root)
        copies = tree.copies(parts.variables, parts.factors)
        self.lit.setData(
            self._columns[copies],
            -tree.level[copies] / 2,
            size=self._sizes(tree)[copies] + look.px(10),
            brush=faded(look.lit, 0.6),
            pen=None,
        )
        name = naming.shown(naming.node_name(graph, parts)) if len(parts) == 1 else "these nodes"
        words = f"{text.counted(len(copies), 'copy', 'copies')} of {text.clipped(name, 18)}"
        if self.sweeps > tree.depth:
            words += " drawn"
        if text_width(words) > 0.43 * self.plot.item.vb.width():
            words = f"{len(copies):,} × {text.clipped(name, 8)}"
        self.plot.set_caption(self._count, words, look.good, (1.02, 0), (1, 0.9))


def _within_a_node(name: str) -> str:
    """The name as it fits in a node. A long one goes by its number, or by its first letters."""
    number = re.search(r"[0-9₀-₉]+$", name)
    forms = (name, number[0]) if number else (name, name[:3], name[:2])
    return next((form for form in forms if text_width(form) <= theme().px(36)), "")
