"""The picture of a trial distribution, as bars that can be dragged."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from bethelab import FactorGraph
from bethelab.analysis.trials import AnyTrial, BetheTrial, Family, ProductTrial
from bethelab.arrays import Floats, Ints
from bethelab.model import UNOBSERVED
from bethelab_gui.analyses.distribution_bars import DistributionBars, draw_key
from bethelab_gui.base import naming
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.canvas.batches import pen
from bethelab_gui.widgets.figure import PaintedFigure
from bethelab_gui.widgets.symbols import LEFT, Term, draw_term, draw_words, width_of

_MOST_BARS, _MOST_PRODUCT_BARS, _SMALLEST_TYPE = 32, 16, 9
_Drag = Callable[[QPointF], Floats]


class TrialFigure(PaintedFigure):
    """On the left a column for each variable. On the right, the configurations or the bonds."""

    dragged = Signal(object)  # the new trial
    pointed = Signal(Selection, list)  # nodes, or variables with their states

    def __init__(self) -> None:
        super().__init__("The trial distribution")
        self.setMouseTracking(True)
        self.setMinimumHeight(120)
        self.family: Family | None = None
        self.graph, self.trial, self.hides_truth = FactorGraph(), np.empty(0), False
        self._drag: _Drag | None = None
        self._shown, self._states, self._marked = np.arange(0), np.zeros((0, 0), int), -1

    def show_trial(self, graph: FactorGraph, family: Family, trial: Floats, hidden: bool) -> None:
        if family is not self.family:
            self._drag, self._shown = None, _listed(family)
            states = [family.configurations.configuration(k) for k in self._shown.tolist()]
            self._states = np.array(states, int).reshape(len(states), graph.variable_count)
        self.graph, self.family, self.trial, self.hides_truth = graph, family, trial, hidden
        self.update()

    # Layout

    def _size(self, box: QRectF) -> float:
        return min(box.width() / 16, box.height() / 10, 40)

    def _halves(self, box: QRectF) -> tuple[QRectF, QRectF]:
        """Under the headings."""
        family, size = self.family, self._size(box)
        left = self.graph.variable_count if isinstance(family, ProductTrial) else 0
        right = len(family.bonds) if isinstance(family, BetheTrial) else 0.8 * len(self._shown)
        share = float(np.clip(left / (left + right), 0.32, 0.6)) if left and right else not right
        box, gap = box.adjusted(4, 1.9 * size, -4, -2), 0.4 * size * bool(left and right)
        edge = share * box.width()
        return box.adjusted(0, 0, edge - box.width() - gap, 0), box.adjusted(edge + gap, 0, 0, 0)

    def _columns(self, half: QRectF, count: int, size: float) -> Iterator[QRectF]:
        pitch = half.width() / max(count, 1)
        width = min(0.74 * pitch, 90)
        for index in range(count):
            left = half.left() + (index + 0.5) * pitch - width / 2
            yield QRectF(left, half.top(), width, half.height() - 1.5 * size)

    def variable_columns(self, box: QRectF) -> list[QRectF]:
        count = self.graph.variable_count if isinstance(self.family, ProductTrial) else 0
        return list(self._columns(self._halves(box)[0], count, self._size(box)))

    def bond_columns(self, box: QRectF) -> dict[int, QRectF]:
        bonds = self.family.bonds if isinstance(self.family, BetheTrial) else []
        columns = self._columns(self._halves(box)[1], len(bonds), self._size(box))
        return dict(zip(bonds, columns, strict=True))

    def bars(self, box: QRectF) -> DistributionBars | None:
        family, half = self.family, self._halves(box)[1]
        if family is None or not len(self._shown) or (joint := family.joint(self.trial)) is None:
            return None
        if len(self._shown) < len(joint):
            half = half.adjusted(0, 0, 0, -self._size(box))
        joint, true = joint[self._shown], family.true[self._shown]
        top = min(max(1.5 * true.max(), joint.max()), 1)
        return DistributionBars(half, joint, None if self.hides_truth else true, self._states, top)

    # Drawing

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if (family := self.family) is None:
            return
        size, (left, right) = self._size(box), self._halves(box)

        def head(half: QRectF, words: str) -> None:
            line = QRectF(half.left(), 0, half.width(), 1.4 * size)
            draw_words(painter, line, words, 0.9 * size, theme().text)

        if isinstance(family, ProductTrial):
            head(left, "variables")
            letter, columns = (
                "b" if isinstance(family, BetheTrial) else "q",
                self.variable_columns(box),
            )
            for variable, column in enumerate(columns):
                self._draw_variable(painter, column, family, variable)
            self._draw_names(painter, letter, [[i] for i in range(len(columns))], columns, size)
        if isinstance(family, BetheTrial) and family.bonds:
            head(right, "pairs agree")
            bonds = self.bond_columns(box)
            for bond, column in bonds.items():
                self._draw_bond(painter, column, family, bond)
            self._draw_names(
                painter, "b", [family.scopes[a] for a in bonds], [*bonds.values()], size
            )
        if bars := self.bars(box):
            bars.draw(painter, self._marked)
            name, true = ("trial q" if left.width() < 1 else "q"), "true p" * (not self.hides_truth)
            draw_key(painter, QPointF(right.right(), 0), 0.9 * size, name, true)
            if len(self._shown) < len(family.true):
                line = QRectF(bars.box.bottomLeft(), right.bottomRight())
                words = f"the {len(self._shown)} likeliest of {len(family.true):,} configurations"
                draw_words(painter, line, words, 0.7 * size, theme().muted, LEFT)

    def _draw_variable(
        self, painter: QPainter, column: QRectF, family: ProductTrial, variable: int
    ) -> None:
        tails = _tails(family.marginal(self.trial, variable))
        for state, tail in enumerate(tails):
            painter.fillRect(_below(column, tail), theme().state(state))
        if family.flat.observed[variable] == UNOBSERVED:
            for tail in tails[1:]:
                _draw_handle(painter, column, tail)

    def _draw_bond(self, painter: QPainter, column: QRectF, family: BetheTrial, bond: int) -> None:
        """The frame is the range that its two variables' beliefs allow."""
        look, (least, agreement, most) = theme(), family.agreement(self.trial, bond)
        painter.fillRect(column, faded(look.edge, 0.18))
        painter.fillRect(_below(column, agreement), mixed(look.canvas, look.accent, 0.72))
        painter.setPen(pen(look.muted, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(QRectF(_below(column, most).topLeft(), _below(column, least).topRight()))
        _draw_handle(painter, column, agreement)

    def _draw_names(
        self,
        painter: QPainter,
        letter: str,
        scopes: Sequence[Sequence[int]],
        columns: list[QRectF],
        size: float,
    ) -> None:
        """All in one size, or none. Pointing at a column lights its node."""
        names = [Term(letter, naming.subscript(self.graph, scope)) for scope in scopes]
        fitting = size * min(1.28 * columns[0].width() / max(width_of(n, size) for n in names), 1)
        for name, column in zip(names, columns, strict=True):
            if fitting >= _SMALLEST_TYPE:
                draw_term(
                    painter,
                    QPointF(column.center().x(), column.bottom() + 0.8 * size),
                    name,
                    fitting,
                )

    # The mouse

    def _grip(self, point: QPointF) -> tuple[_Drag | None, Selection]:
        """What a drag from here would do, and the node that it is about."""
        family, trial, box = self.family, self.trial, QRectF(self.rect())
        if isinstance(family, AnyTrial) and (bars := self.bars(box)):
            if (index := bars.index_at(point)) >= 0:
                move = partial(family.with_probability, trial, int(self._shown[index]))
                return (lambda to: move(bars.probability_at(to))), NO_SELECTION
        elif isinstance(family, ProductTrial):
            for variable, column in enumerate(self.variable_columns(box)):
                tails = np.array(_tails(family.marginal(trial, variable))[1:])
                if _reaches(column, point) and len(tails):
                    state = 1 + int(np.abs(tails - _level(column, point)).argmin())
                    move = partial(family.with_tail, trial, variable, state)
                    return _by_level(column, move), Selection.of(variable)
            for bond, column in self.bond_columns(box).items():
                if _reaches(column, point) and isinstance(family, BetheTrial):
                    move = partial(family.with_agreement, trial, bond)
                    return _by_level(column, move), Selection.of(factors=[bond])
        return None, NO_SELECTION

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag = self._grip(event.position())[0]
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self.dragged.emit(self._drag(event.position()))
            return
        (drag, node), bars = self._grip(event.position()), self.bars(QRectF(self.rect()))
        self.setCursor(Qt.CursorShape.SizeVerCursor if drag else Qt.CursorShape.ArrowCursor)
        self._mark(bars.index_at(event.position()) if bars else -1, node)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def leaveEvent(self, event: QEvent) -> None:
        self._mark(-1, NO_SELECTION)

    def _mark(self, bar: int, node: Selection) -> None:
        self._marked = bar
        self.pointed.emit(node, list(enumerate(self._states[bar].tolist())) if bar >= 0 else [])
        self.update()


def _listed(family: Family) -> Ints:
    """The configurations that have bars."""
    count = len(family.true)
    if isinstance(family, AnyTrial) and count > _MOST_BARS:
        return np.argsort(-family.true.round(12), kind="stable")[:_MOST_BARS]
    has_bars = isinstance(family, AnyTrial) or count <= _MOST_PRODUCT_BARS
    return np.arange(count if has_bars and not isinstance(family, BetheTrial) else 0)


def _tails(marginal: Floats) -> list[float]:
    """How high each state reaches in its column. The first state is on top."""
    return list(marginal[::-1].cumsum()[::-1].tolist())


def _below(column: QRectF, level: float) -> QRectF:
    return column.adjusted(0, (1 - level) * column.height(), 0, 0)


def _level(column: QRectF, point: QPointF) -> float:
    return (column.bottom() - point.y()) / column.height()


def _by_level(column: QRectF, move: Callable[[float], Floats]) -> _Drag:
    return lambda to: move(_level(column, to))


def _reaches(column: QRectF, point: QPointF) -> bool:
    return column.adjusted(-0.15 * column.width(), -8, 0.15 * column.width(), 8).contains(point)


def _draw_handle(painter: QPainter, column: QRectF, level: float) -> None:
    half, over = float(np.clip(column.width() / 10, 2, 5)), 0.08 * column.width()
    y = _below(column, level).top()
    painter.setPen(pen(theme().text, 1.2))
    painter.setBrush(QColor(theme().raised))
    handle = QRectF(column.left() - over, y - half, column.width() + 2 * over, 2 * half)
    painter.drawRoundedRect(handle, half, half)
