"""The product of the beliefs against the true distribution, configuration by configuration."""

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
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.canvas.batches import draw_dots
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.bars import Bars, name_columns
from bethelab_gui.plots.key import Entry, draw_key
from bethelab_gui.plots.plot import Plot
from bethelab_gui.widgets.basics import row
from bethelab_gui.widgets.table import Cell, Table, numeric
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
        self.plot = Plot("Product of beliefs and truth", "configurations, by rank", "probability")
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

    def _seek_joint(self, snapshot: "Snapshot") -> None:
        def work(task: Task) -> "Realisability":
            from bethelab.analysis.loops.realisability import realisability

            return realisability(snapshot, task)

        def tell(answer: "Realisability") -> None:
            if answer.realisable:
                self.joint.tell("Yes", "of some distribution")
            else:
                self.joint.tell("No", f"the nearest is {text.short(answer.distance, 2)} off")

        self.joint.tell(wording.PENDING)
        self._programme.start(work, tell, lambda why: self.joint.tell(text.NOTHING, str(why)))

    def _draw(self, answer: "tuple[Snapshot, Factorisation]") -> None:
        snapshot, found = answer
        if found is not self.found:
            self._seek_joint(snapshot)
        self.subject, self.found = answer
        hidden = self.workspace.exact_hidden
        if found.is_normalised:
            self.total.tell(text.number(1, 6), "as it should", "good")
        else:
            decimals = 8 if abs(found.total - 1) < 1e-6 else 6  # enough to show that it is not
            self.total.tell(text.number(found.total, decimals), "not 1", "warning")
        if hidden:
            self.difference.tell(wording.HIDDEN)
        elif found.is_true:
            self.difference.tell(text.number(0, 6), "q = p", "good")
        else:
            self.difference.tell(text.number(found.largest_difference, 6), "q ≠ p", "warning")
        if caveat := self.caveat(snapshot):
            self.note.tell(caveat, role="warning")
        else:
            is_lucky = found.is_true and bool(self.workspace.reference.loops) and not hidden
            self.note.tell(_TRUE_WITH_LOOPS * is_lucky)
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
            names = [graph.state_name(*each) for each in enumerate(states)]
            tip = ", ".join(f"{naming.variable(graph, i)} = {n}" for i, n in enumerate(names))
            if set(names) <= {"−1", "+1"}:
                names = [name[0] for name in names]
            return Cell(
                (" " if all(len(name) == 1 for name in names) else ", ").join(names), tip=tip
            )
        if self.workspace.exact_hidden and field != 3:
            return numeric(text.NOTHING)
        values = found.true[index], found.product[index], found.ratio(index)
        return numeric(text.number(values[field - 2], 4 if field == 4 else 5))

    def _draw_bars(self, found: "Factorisation", hidden: bool) -> None:
        plot, look, shown = self.plot, theme(), found.order[:_MOST_BARS]
        true = found.true[shown] * (math.nan if hidden else 1)
        product, places = found.product[shown], np.arange(len(shown))
        top = 1.25 * np.nanmax([*true, *product, 1e-9])
        plot.clear()
        plot.frame([-0.5, len(shown) - 0.5], [0, top], room=0)
        self._band = Bars(plot)
        Bars(plot).show(places - 0.38, places, 0, true, [look.factor] * len(shown))
        Bars(plot).show(places, places + 0.38, 0, product, [look.accent] * len(shown))
        name_columns(plot, places, [str(place + 1) for place in places])
        key = Entry("true p, left", look.factor, "s"), Entry("product q, right", look.accent, "s")
        draw_key(plot, key[hidden:], right=True, top=True)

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
    """A halo round each variable, in the colour of its state."""
    points = scene.camera.to_screen(scene.geometry.variables)
    size = 2 * VARIABLE_RADIUS * scene.camera.node_scale + scene.theme.px(16)
    for state in np.unique(states).tolist():
        colour = faded(scene.theme.state(state), 0.4)
        draw_dots(painter, points[states == state], colour, size, round_=True)
