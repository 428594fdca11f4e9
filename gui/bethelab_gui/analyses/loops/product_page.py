"""A product of beliefs against the true distribution, configuration by configuration."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from bethelab.analysis.loops.factorisation import Factorisation, Tiling
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.distribution_bars import DistributionBars, draw_key
from bethelab_gui.base import naming, text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.theme import theme
from bethelab_gui.widgets.basics import column, holder, row
from bethelab_gui.widgets.figure import PaintedFigure
from bethelab_gui.widgets.symbols import LEFT, draw_words
from bethelab_gui.widgets.table import Cell, Table, numeric, value_cell
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.loops.realisability import Realisability
    from bethelab.bp.snapshot import Snapshot

_MOST_BARS = 16
_MOST_NAMES = 40


class ProductFigure(PaintedFigure):
    """The verdict, over the likeliest configurations' bars. `pointed` gives a rank, or −1."""

    pointed = Signal(int)

    def __init__(self) -> None:
        super().__init__("Product of beliefs and truth")
        self.setMouseTracking(True)
        self.setMinimumHeight(130)
        self.found: Factorisation | None = None
        self.variables: list[int] = []
        self.marked, self.hides_truth, self.is_unrealisable = -1, False, False

    def _verdict(self, found: Factorisation) -> tuple[str, str]:
        if not found.is_normalised:
            total = text.short(found.total, 4)
            return f"∑ q = {total}, not 1" if total != "1" else "∑ q is not quite 1", "bad"
        if self.hides_truth:
            return "∑ q = 1", "text"
        return ("q = p", "good") if found.is_true else ("q ≠ p", "bad")

    def _size(self, box: QRectF) -> float:
        return min(box.width() / 20, box.height() / 7, 44)

    def _bars(self, found: Factorisation, box: QRectF) -> DistributionBars:
        shown = found.order[:_MOST_BARS]
        states = np.array([found.configurations.configuration(k)[self.variables] for k in shown])
        true, product = None if self.hides_truth else found.true[shown], found.product[shown]
        top = max(product.max(), 1e-9 if true is None else true.max())
        box = box.adjusted(4, 1.7 * self._size(box), -4, -1.1 * self._size(box))
        return DistributionBars(box, product, true, states, top)

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if (found := self.found) is None:
            return
        size, (words, colour) = self._size(box), self._verdict(found)
        line = QRectF(4, 0, 0.6 * box.width(), 1.5 * size)
        draw_words(painter, line, words, 1.1 * size, getattr(theme(), colour), LEFT)
        corner = box.topRight() + QPointF(-4, 0.15 * size)
        draw_key(painter, corner, 0.85 * size, "q", "" if self.hides_truth else "true p")
        bars = self._bars(found, box)
        bars.draw(painter, self.marked)
        line = QRectF(4, bars.box.bottom(), box.width() - 8, box.bottom() - bars.box.bottom())
        if self.is_unrealisable:
            draw_words(painter, line, "No distribution has these beliefs.", 0.8 * size, theme().bad)
        else:
            count = len(found.order)
            which = f"the {_MOST_BARS} likeliest of {count:,}" if count > _MOST_BARS else count
            draw_words(painter, line, f"{which} configurations", 0.7 * size, theme().muted)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.found:
            self.pointed.emit(
                self._bars(self.found, QRectF(self.rect())).index_at(event.position())
            )

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(-1)


class ProductPage(QWidget):
    """Three verdicts, a bar chart and a table. `pointed` gives a configuration, or nothing."""

    pointed = Signal(list)  # of variables, each with its state

    def __init__(self, workspace: Workspace, programme: Job) -> None:
        super().__init__()
        self.workspace, self._programme = workspace, programme
        self.found: Factorisation | None = None
        self._variables: list[int] = []
        self.total, self.difference = Tile("Sum of q"), Tile("Largest |q − p|", "max |q − p|")
        self.joint = Tile("Can the beliefs be true?", "Can be true?")
        self.joint.setToolTip(
            "Is there any distribution at all that has these beliefs as marginals?"
        )
        self.plot = ProductFigure()
        self.table = Table(
            "Configurations",
            ["rank", "states", "true p", "product q", "q / p"],
            [56, 0, 82, 82, 72],
            spare=[0, 4],
        )
        self.verdicts = holder(row(self.total, self.difference, self.joint))
        layout = column(self.verdicts, self.plot, self.table)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.table.pointed.connect(self._point)
        self.table.moved.connect(self._point)
        self.plot.pointed.connect(self._point)
        self._is_whole, self._is_realisable = False, True

    def seek_joint(self, snapshot: "Snapshot") -> None:
        def work(task: Task) -> "Realisability":
            from bethelab.analysis.loops.realisability import realisability

            return realisability(snapshot, task)

        def tell(answer: "Realisability") -> None:
            self._is_realisable = answer.realisable
            self._show_realisability()
            if answer.realisable:
                self.joint.tell("Yes", "of some distribution")
            else:
                self.joint.tell("No", f"off by {text.short(answer.distance, 3)}", "warning")

        self.joint.tell(wording.PENDING)
        self._is_realisable = True
        self._programme.start(work, tell, lambda why: self.joint.tell(text.NOTHING, str(why)))

    def _show_realisability(self) -> None:
        self.joint.setVisible(self._is_whole)
        self.plot.is_unrealisable = self._is_whole and not self._is_realisable
        self.plot.update()

    def show_product(self, found: Factorisation, tiling: Tiling, is_whole: bool) -> None:
        self._is_whole = is_whole
        self.found, self._variables = found, sorted(tiling.covers)[:_MOST_NAMES]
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
        self.table.fill(len(found.order), partial(self._cell, found))
        self.plot.found, self.plot.variables, self.plot.hides_truth = found, self._variables, hidden
        self._show_realisability()
        self._point(-1)

    def _cell(self, found: Factorisation, rank: int, field: int) -> Cell:
        graph, index = self.workspace.graph, found.order[rank]
        if field == 0:
            return numeric(f"{rank + 1:,}")
        if field == 1:
            tip = ", ".join(
                f"{naming.variable(graph, variable)} = {graph.state_name(variable, state)}"
                for variable, state in self._states(found, rank)
            )
            return Cell(self._spelled(found, rank), tip=tip)
        if self.workspace.exact_hidden and field != 3:
            return numeric(text.NOTHING)
        values = found.true[index], found.product[index], found.ratio(index)
        return value_cell(values[field - 2])

    def _states(self, found: Factorisation, rank: int) -> list[tuple[int, int]]:
        states = found.configurations.configuration(found.order[rank])
        return [(variable, int(states[variable])) for variable in self._variables]

    def _spelled(self, found: Factorisation, rank: int) -> str:
        return naming.configuration(self.workspace.graph, self._states(found, rank))

    def _point(self, rank: int) -> None:
        if self.found is None:
            return
        rank = min(self.table.currentIndex().row() if rank < 0 else rank, len(self.found.order) - 1)
        self.plot.marked = rank
        self.plot.update()
        self.pointed.emit(self._states(self.found, rank) if rank >= 0 else [])
