"""The view of the beliefs' product against the true distribution, by configuration."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QPainter

from bethelab.arrays import Ints
from bethelab_gui.analyses import examples, wording
from bethelab_gui.analyses.loops.beliefs_view import BeliefsView
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.bars import Bars, name_columns
from bethelab_gui.plots.key import Entry, draw_key
from bethelab_gui.plots.labels import LINE, text_width
from bethelab_gui.plots.plot import Plot
from bethelab_gui.widgets.basics import row
from bethelab_gui.widgets.table import Cell, Table, numeric, value_cell
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.loops.factorisation import Factorisation
    from bethelab.analysis.loops.realisability import Realisability
    from bethelab.bp.snapshot import Snapshot

_MOST_BARS = 24
_MOST_NAMES = 40
_TRUE_WITH_LOOPS = "In spite of the loops, Bethe's Z is right here to 8 digits, and so q = p."


class View(BeliefsView):
    summary = (
        "BP takes q = ∏ bₐ / ∏ bᵢᵈ⁻¹ (d is the degree of i) for the true distribution p."
        " On a tree it is. On a loop it need not even sum to 1."
    )
    activity = "Listing the configurations"
    example = examples.TRIANGLE

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.found: Factorisation | None = None
        self.controls.addWidget(self.moment)
        self.add_example_button()
        self.total, self.difference = Tile("Sum of q"), Tile("Largest |q − p|", "max |q − p|")
        self.joint = Tile("Can the beliefs be true?", "Can be true?")
        self.joint.setToolTip(
            "Is there any distribution at all that has these beliefs as marginals?"
        )
        self._programme = self.side_job(
            "Seeking a joint distribution", lambda: self.joint.tell("cancelled")
        )
        self.plot = Plot(
            "Product of beliefs and truth", "configurations, likeliest first", "probability"
        )
        self._band = Bars(self.plot)
        self.table = Table(
            "Configurations",
            ["rank", "states", "true p", "product q", "q / p"],
            [56, 0, 82, 82, 72],
            spare=[0, 4],
        )
        self.body.addLayout(row(self.total, self.difference, self.joint))
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.table)
        self.extras.append(self.table)
        self.table.pointed.connect(self._point)
        self.table.moved.connect(self._point)
        self.plot.pointed.connect(lambda x, _: self._point(self._rank_at(x)))
        self.plot.pressed.connect(lambda x, _: self.table.selectRow(self._rank_at(x)))

    def recompute(self) -> None:
        if not (locate := self.locator()):
            return
        flat = self.workspace.graph.freeze()

        def work(task: Task) -> "tuple[Snapshot, Factorisation]":
            from bethelab.analysis.loops.factorisation import factorisation, require_small

            require_small(flat)
            snapshot = locate(task)
            return snapshot, factorisation(snapshot, task)

        self.compute(work, self._draw)

    def layers(self) -> Layers:
        legend = (LegendEntry("states in the marked configuration", Symbol.RING, "muted"),)
        return Layers(beliefs=False, messages=False, legend=legend)

    def _seek_joint(self, snapshot: "Snapshot") -> None:
        def work(task: Task) -> "Realisability":
            from bethelab.analysis.loops.realisability import realisability

            return realisability(snapshot, task)

        def tell(answer: "Realisability") -> None:
            if answer.realisable:
                self.joint.tell("Yes", "of some distribution")
            else:
                self.joint.tell("No", f"off by {text.short(answer.distance, 3)}", "warning")

        self.joint.tell(wording.PENDING)
        self._programme.start(work, tell, lambda why: self.joint.tell(text.NOTHING, str(why)))

    def _draw(self, answer: "tuple[Snapshot, Factorisation]") -> None:
        snapshot, found = answer
        if found is not self.found:
            self._seek_joint(snapshot)
        self.subject, self.found = answer
        hidden = self.workspace.exact_hidden
        if found.is_normalised:
            self.total.tell_value(1, "as it should", "good")
        else:
            off = found.total - 1
            words = "not 1" if abs(off) >= 1e-4 else f"not 1: off by {text.short(off, 2)}"
            self.total.tell_value(found.total, words, "warning")
        if hidden:
            self.difference.tell(wording.HIDDEN)
        elif found.is_true:
            self.difference.tell_value(0, "q = p", "good")
        else:
            self.difference.tell_value(found.largest_difference, "q ≠ p", "warning")
        if caveat := self.caveat(snapshot):
            self.note.tell(caveat, role="warning")
        else:
            is_lucky = found.is_true and bool(self.workspace.reference.loops) and not hidden
            self.note.tell(_TRUE_WITH_LOOPS if is_lucky else "")
        self.table.fill(len(found.order), partial(self._cell, found))
        self.table.fit_height(self.table_rows)
        self._draw_bars(found, hidden)
        self._point(-1)

    def _cell(self, found: "Factorisation", rank: int, field: int) -> Cell:
        graph, index = self.workspace.graph, found.order[rank]
        if field == 0:
            return numeric(f"{rank + 1:,}")
        if field == 1:
            states = found.configurations.configuration(index)[:_MOST_NAMES].tolist()
            tip = ", ".join(
                f"{naming.variable(graph, variable)} = {graph.state_name(variable, state)}"
                for variable, state in enumerate(states)
            )
            return Cell(self._spelled(found, rank), tip=tip)
        if self.workspace.exact_hidden and field != 3:
            return numeric(text.NOTHING)
        values = found.true[index], found.product[index], found.ratio(index)
        return value_cell(values[field - 2])

    def _spelled(self, found: "Factorisation", rank: int) -> str:
        """The states of a configuration, as briefly as they can be told."""
        states = found.configurations.configuration(found.order[rank])[:_MOST_NAMES].tolist()
        names = [self.workspace.graph.state_name(*each) for each in enumerate(states)]
        if set(names) <= {"−1", "+1"}:
            names = [name[0] for name in names]
        return ("\N{THIN SPACE}" if all(len(name) == 1 for name in names) else ", ").join(names)

    def _draw_bars(self, found: "Factorisation", hidden: bool) -> None:
        plot, look, shown = self.plot, theme(), found.order[:_MOST_BARS]
        true = found.true[shown] * (math.nan if hidden else 1)
        product, places = found.product[shown], np.arange(len(shown))
        top = 1.05 * np.nanmax([*true, *product, 1e-9])
        plot.clear()
        plot.frame([-0.5, len(shown) - 0.5], [0, top], room=0)
        plot.add_room(above=2 * LINE)
        self._band = Bars(plot)
        Bars(plot).show(places - 0.38, places, 0, true, [look.factor] * len(shown))
        Bars(plot).show(places, places + 0.38, 0, product, [look.accent] * len(shown))
        names = [self._spelled(found, rank) for rank in range(len(shown))]
        if max(map(text_width, names)) * plot.pixel_size()[0] > 1:
            names = [str(place + 1) for place in places]
        name_columns(plot, places, names)
        key = Entry("true p", look.factor, "s"), Entry("product q", look.accent, "s")
        draw_key(plot, key[1:] if hidden else key, right=True, top=True)

    def _rank_at(self, x: float) -> int:
        count = min(len(self.found.order), _MOST_BARS) if self.found else 0
        return round(x) if -0.5 < x < count - 0.5 else -1

    def _point(self, rank: int) -> None:
        if self.found is None or not self.has_answer:
            return
        rank = max(self.table.currentIndex().row(), 0) if rank < 0 else rank
        rank = min(rank, len(self.found.order) - 1)
        top = self.plot.y_range[1]
        self._band.show([rank - 0.5], rank + 0.5, 0, top, [faded(theme().lit, 0.18)])
        states = self.found.configurations.configuration(self.found.order[rank])
        self.workspace.set_underlay(self, partial(_draw_configuration, states))


def _draw_configuration(states: Ints, painter: QPainter, scene: Scene) -> None:
    """A glow round each variable, in the colour of its state."""
    for state in np.unique(states).tolist():
        variables = Selection.of(np.flatnonzero(states == state))
        scene.look.paint_glow(painter, scene, variables, faded(scene.theme.state(state), 0.75))
