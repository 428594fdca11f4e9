"""The pictures of summing out leaves: on the graph, and as a formula with its numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from bethelab import FactorGraph
from bethelab.analysis.loops.summing_out import LeafSum, SummingOut, shares
from bethelab.arrays import Floats
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.loops.hanging import Drawn
from bethelab_gui.base import naming, text
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.canvas.batches import pen
from bethelab_gui.canvas.nodes import arcs_of, draw_ring
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.widgets import symbols
from bethelab_gui.widgets.figure import PaintedFigure
from bethelab_gui.widgets.symbols import LEFT, Term, draw_term, draw_terms, draw_words

_GHOST = 0.16
_MOST_STATES = 6


@dataclass(frozen=True)
class Moment:
    """A point in the proof. At `step` 2 two leaves are gone, and at 2.5 the third is a message."""

    stages: Sequence[SummingOut]
    step: float

    @property
    def before(self) -> SummingOut:
        return self.stages[max(math.ceil(self.step) - 1, 0)]

    @property
    def after(self) -> SummingOut:
        return self.stages[math.ceil(self.step)]

    @property
    def sum(self) -> LeafSum | None:
        return self.after.sums[-1] if self.step else None

    def phase(self, start: float, stop: float) -> float:
        """Eased from 0 to 1 over this part of the present step."""
        share = min(max((self.step - math.ceil(self.step) + 1 - start) / (stop - start), 0), 1)
        return share * share * (3 - 2 * share)

    @property
    def summed(self) -> float:
        return self.phase(0.1, 0.45)

    @property
    def absorbed(self) -> float:
        return self.phase(0.75, 1)

    @property
    def is_over(self) -> bool:
        return self.step == len(self.stages) - 1

    @property
    def is_stuck(self) -> bool:
        return self.is_over and bool(self.after.weights)


def _message(graph: FactorGraph, done: LeafSum, presence: float = 1) -> Term:
    ends = (naming.subscript(graph, [each]) for each in (done.variable, done.receiver or 0))
    return Term("m", "→".join(ends), colour="accent", presence=presence)


def draw_summing(moment: Moment, painter: QPainter, scene: Scene) -> None:
    """What is left is drawn in full, and what is summed out as a trace with its messages."""
    drawn, look, done = Drawn(painter, scene), scene.theme, moment.sum
    before, after, summed = moment.before, moment.after, moment.summed

    def strength(was: bool, stays: bool) -> float:
        return 1 if stays else _GHOST + (1 - _GHOST) * (1 - summed) * was

    for factor in drawn.joint_factors:
        ink = look.bad if moment.is_stuck and factor in after.scopes else look.factor
        for variable, start, stop in drawn.links(factor):
            share = strength(*(variable in each.scopes.get(factor, ()) for each in (before, after)))
            painter.setPen(pen(mixed(look.canvas, ink, share), max(drawn.unit / 28, 1.2)))
            painter.drawLine(start, stop)
        share = strength(factor in before.scopes, factor in after.scopes)
        drawn.square(factor, mixed(look.canvas, ink, share))
    for earlier in before.sums:
        _draw_arrow(drawn, earlier, mixed(look.canvas, look.accent, 0.55))
    if done:
        _draw_arrow(drawn, done, faded(look.accent, moment.absorbed))
    leaves = after.leaves if moment.step % 1 == 0 else []
    for variable in range(drawn.structure.variable_count):
        centre = drawn.variable(variable)
        if variable not in after.weights:
            drawn.disc(centre, drawn.radius, look.canvas, mixed(look.canvas, look.factor, _GHOST))
            drawn.name(variable, mixed(look.canvas, look.text, 0.35))
            continue
        if variable in leaves:
            drawn.disc(centre, 1.3 * drawn.radius, faded(look.lit, 0.3), faded(look.lit, 0))
        old, new = (shares(each.weights[variable]) for each in (before, after))
        drawn.disc(centre, 0.95 * drawn.radius, look.raised, look.raised)
        draw_ring(painter, scene, centre, drawn.radius, old + moment.absorbed * (new - old))
        drawn.name(variable, look.text)
    if done and moment.step % 1:
        _draw_moving(drawn, moment, done)
    if done and not after.weights:
        _draw_z(drawn, done, summed)


def _draw_arrow(drawn: Drawn, done: LeafSum, colour: QColor) -> None:
    """Where a message has gone."""
    if done.factor is None or done.receiver is None:
        return
    start, stop = drawn.factor(done.factor), drawn.variable(done.receiver)
    way = (stop - start) * (0.13 * drawn.unit / max(math.hypot(*(stop - start).toTuple()), 1))
    across = QPointF(-way.y(), way.x())
    drawn.painter.setPen(Qt.PenStyle.NoPen)
    drawn.painter.setBrush(colour)
    corners = way * 1.4, across - way, way * -0.4, -across - way
    drawn.painter.drawPolygon(QPolygonF([start + corner for corner in corners]))


def _draw_moving(drawn: Drawn, moment: Moment, done: LeafSum) -> None:
    """The leaf slides into its factor and becomes a message, which goes on into its receiver."""
    painter, look, leaf = drawn.painter, drawn.theme, drawn.variable(done.variable)
    middle = leaf if done.factor is None else drawn.factor(done.factor)
    if moment.summed < 1:
        centre = leaf + (middle - leaf) * moment.summed
        radius = drawn.radius * (1 - 0.5 * moment.summed)
        drawn.disc(centre, 0.95 * radius, look.raised, look.raised)
        draw_ring(painter, drawn.scene, centre, radius, shares(done.weights))
    if done.receiver is None:
        return
    centre = middle + (drawn.variable(done.receiver) - middle) * moment.phase(0.58, 0.9)
    presence = moment.phase(0.3, 0.48) * (1 - moment.phase(0.85, 1))
    radius = 0.72 * drawn.radius * presence
    drawn.disc(centre, 1.18 * radius, look.raised, faded(look.accent, presence))
    painter.setPen(Qt.PenStyle.NoPen)
    corner = QPointF(radius, radius)
    for state, start, span in arcs_of(shares(done.result)):
        painter.setBrush(look.state(state))
        painter.drawPie(QRectF(centre - corner, centre + corner), start, span)
    name, way = _message(drawn.scene.graph, done, presence), drawn.variable(done.receiver) - leaf
    beside = symbols.width_of(name, drawn.type_size) / 2 + drawn.radius
    if abs(way.y()) < 0.4 * abs(way.x()):
        offset = QPointF(0, -1.6 * drawn.radius)
    else:
        offset = QPointF(-beside if way.x() > 0 else beside, 0)
    draw_term(painter, centre + offset, name, drawn.type_size)


def _draw_z(drawn: Drawn, done: LeafSum, presence: float) -> None:
    centre = drawn.variable(done.variable) if done.factor is None else drawn.factor(done.factor)
    drawn.disc(centre, 1.2 * drawn.radius * presence, drawn.theme.accent, drawn.theme.accent)
    draw_term(drawn.painter, centre, Term("Z", colour="on_accent"), 1.4 * drawn.radius * presence)


class SumFigure(PaintedFigure):
    """The formula for Z that is left, and under it the present step worked in numbers."""

    def __init__(self) -> None:
        super().__init__("The sum that is left")
        self.setMinimumHeight(200)
        self.moment: Moment | None = None
        self.graph, self.hides_z, self.panel = FactorGraph(), False, "both"

    def show_moment(self, graph: FactorGraph, moment: Moment, hides_z: bool, panel: str) -> None:
        self.graph, self.moment, self.hides_z, self.panel = graph, moment, hides_z, panel
        self.setAccessibleDescription(f"{self._count(moment)}. {self._verdict(moment)}")
        self.update()

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if (moment := self.moment) is None:
            return
        look, box = theme(), box.adjusted(4, 0, -4, 0)
        size, rest = min(box.width() / 19, box.height() / 11, 46), QRectF(box)
        if self.panel == "formula":
            self._draw_formula(painter, box, moment, 1.5 * size)
            return
        if self.panel == "both":
            room = box.adjusted(0, 0, 0, -0.64 * box.height())
            rest.setTop(self._draw_formula(painter, room, moment, size) + 0.2 * size)
            painter.setPen(pen(look.border, 1))
            painter.drawLine(rest.topLeft(), rest.topRight())
        else:
            size *= 1.25
        rest.setHeight(min(rest.height(), 13 * size))
        if moment.sum is None or moment.is_stuck:
            colour = look.bad if moment.is_stuck else look.text
            draw_words(painter, rest, self._verdict(moment), size, colour, LEFT)
            return
        share = 0.7 if moment.sum.table.ndim > 2 else 0.5
        first = rest.adjusted(0, 0.2 * size, 0, (share - 1) * rest.height())
        second = rest.adjusted(0, 0.2 * size + share * rest.height(), 0, 0)
        self._draw_sum(painter, first, moment, moment.sum, size)
        painter.setOpacity(moment.phase(0.55, 0.8))
        if moment.sum.receiver is not None:
            self._draw_absorbing(painter, second, moment.sum, size)
        else:
            is_z = not moment.after.weights
            colour = look.accent if is_z else look.muted
            draw_words(painter, second, self._verdict(moment), size * (1.5 if is_z else 1), colour)
        painter.setOpacity(1)

    def _draw_formula(self, painter: QPainter, box: QRectF, moment: Moment, size: float) -> float:
        """It keeps the room that the whole formula needs, down to the height that is returned."""
        whole, count_size = list(self._formula(Moment(moment.stages, 0))), min(0.8 * size, 34)
        room = box.adjusted(0, 0, 0, -1.4 * count_size)
        in_one_line = symbols.size_to_fit(whole, QRectF(0, 0, box.width(), 1.6 * size), size)
        is_short = self.panel == "both" and in_one_line > 0.75 * size
        size = in_one_line if is_short else symbols.size_to_fit(whole, room, size)
        height = min(symbols.height_of(whole, box.width(), size), room.height())
        top = 0.4 * (room.height() - height) if self.panel == "formula" else 0
        room = QRectF(box.left(), top, box.width(), height)
        draw_terms(painter, room, list(self._formula(moment)), size)
        line = QRectF(box.left(), room.bottom(), box.width(), 1.4 * count_size)
        draw_words(painter, line, self._count(moment), count_size, theme().muted, LEFT)
        return line.bottom()

    def _term(self, base: str, variables: Sequence[int]) -> Term:
        return Term(base, naming.subscript(self.graph, variables))

    def _formula(self, moment: Moment) -> Iterator[Term]:
        """The terms that the step takes away shrink, and those that it makes grow."""
        before, after, done, summed = moment.before, moment.after, moment.sum, moment.summed
        yield Term("Z =")
        if not after.weights:
            yield Term(self._z(after), colour="accent", presence=summed)
        elif after.ln_constant:
            yield Term(f"{wording.exponential(after.ln_constant)} ×")
        yield Term("∑", "x", presence=1 if after.weights else 1 - summed)
        for factor, scope in sorted(before.scopes.items()):
            term = self._term("f", scope)
            if done is None or factor != done.factor:
                yield term._replace(colour="bad" if moment.is_stuck else "text")
                continue
            yield term._replace(colour="good", presence=1 - summed)
            if factor in after.scopes:
                smaller = self._term("f", after.scopes[factor])
                yield smaller._replace(colour="accent", presence=summed)
        for variable in before.weights:
            term = self._term("w", [variable])
            if done and variable == done.variable:
                yield term._replace(colour="good", presence=1 - summed)
            elif done and variable == done.receiver:
                yield term._replace(colour="accent" if moment.absorbed > 0.5 else "text")
                yield _message(self.graph, done, summed * (1 - moment.absorbed))
            else:
                yield term

    def _z(self, stage: SummingOut) -> str:
        return "?" if self.hides_z else wording.exponential(stage.ln_constant, digits=5)

    def _count(self, moment: Moment) -> str:
        stage = moment.after if moment.summed > 0.5 else moment.before
        if not stage.weights:
            return "no sum is left"
        terms = wording.exponential(stage.ln_term_count, whole=True)
        variables = text.counted(len(stage.weights), "variable")
        return f"a sum of {terms} term{'s' * (terms != '1')}, over {variables}"

    def _verdict(self, moment: Moment) -> str:
        stage, graph = moment.after, self.graph
        if moment.is_stuck:
            variable = min(stage.weights, key=lambda each: len(stage.neighbours(each)))
            names = [naming.variable(graph, each) for each in stage.neighbours(variable)]
            tied = " and ".join(names) if len(names) == 2 else f"{len(names)} variables"
            outcome = (
                f"would tie {tied} together in a new table: that is no message"
                if len(names) > 1
                else "takes all its factors at once, and not one by one as messages do"
            )
            return (
                "Stuck: no leaf is left.\n"
                f"The sum over {naming.variable(graph, variable)} {outcome}."
            )
        if moment.sum is None:
            return (
                "f joins variables.\nw is one variable's own weights.\n"
                "A leaf lies in only one f, so it can be summed by itself."
            )
        if not stage.weights:
            ln_z = "" if self.hides_z else f"\n−ln Z = {text.number(0 - stage.ln_constant, 3)}"
            return f"Z = {self._z(stage)}{ln_z}"
        if moment.sum.result.ndim:
            return "The factor is smaller. It is a message once one variable is left in it."
        return "A number, which goes in front of the sum."

    def _draw_sum(
        self, painter: QPainter, box: QRectF, moment: Moment, done: LeafSum, size: float
    ) -> None:
        parts: list[_Part] = [Term("∑", naming.variable(self.graph, done.variable))]
        scope = () if done.factor is None else moment.before.scopes[done.factor]
        if scope:
            parts += [_Table(self._term("f", scope), done.table), Term("×")]
        parts += [_Table(self._term("w", [done.variable]), done.weights), Term("=")]
        if done.receiver is not None:
            parts.append(_Table(_message(self.graph, done), done.result))
        elif done.result.ndim:
            name = self._term("f", [each for each in scope if each != done.variable])
            parts.append(_Table(name._replace(colour="accent"), done.result))
        else:
            is_hidden = self.hides_z and not moment.after.weights
            number = "?" if is_hidden else wording.exponential(float(done.result), digits=5)
            parts.append(Term(number, colour="accent"))
        _draw_row(painter, box, parts, size)

    def _draw_absorbing(self, painter: QPainter, box: QRectF, done: LeafSum, size: float) -> None:
        assert done.receiver is not None and done.before is not None and done.after is not None
        name = self._term("w", [done.receiver])
        parts: list[_Part] = [_Table(name, done.before), Term("×")]
        parts += [_Table(_message(self.graph, done), done.result), Term("=")]
        parts.append(_Table(name._replace(base="new w", colour="accent"), done.after))
        _draw_row(painter, box, parts, size)


@dataclass(frozen=True)
class _Table:
    """Weights under their name. A row has its state's colour at its left, and a column above."""

    name: Term
    logs: Floats

    @property
    def cells(self) -> Floats:
        rows = self.logs.reshape(-1, self.logs.shape[-1] if self.logs.ndim > 1 else 1)
        return rows[:_MOST_STATES, :_MOST_STATES]

    @property
    def words(self) -> list[list[str]]:
        return [
            [wording.exponential(each, digits=3) for each in row] for row in self.cells.tolist()
        ]

    def cell_width(self, size: float) -> float:
        widest = max(symbols.width_of(Term(each), size) for row in self.words for each in row)
        return max(widest + 0.7 * size, 2.7 * size)

    def width(self, size: float) -> float:
        return max(self.cells.shape[1] * self.cell_width(size), symbols.width_of(self.name, size))

    def draw(self, painter: QPainter, centre: QPointF, size: float) -> None:
        look, (rows, columns) = theme(), self.cells.shape
        cell, strip = QSizeF(self.cell_width(size), 1.4 * size), 0.2 * size
        corner = centre - QPointF(columns * cell.width(), rows * cell.height()) / 2
        name = self.name
        if self.cells.size < self.logs.size:
            name = name._replace(base=f"part of {name.base}")
        draw_term(painter, QPointF(centre.x(), corner.y() - size), name, size)
        for (row, column), share in np.ndenumerate(shares(self.cells)):
            box = QRectF(corner + QPointF(column * cell.width(), row * cell.height()), cell)
            painter.setPen(pen(look.border, 1))
            painter.setBrush(mixed(look.raised, look.factor, 0.22 * share))
            painter.drawRect(box)
            draw_term(painter, box.center(), Term(self.words[row][column]), size)
            if column == 0 and self.logs.ndim < 3:
                painter.fillRect(box.adjusted(-strip, 0, -cell.width(), 0), look.state(row))
            if row == 0 and self.logs.ndim > 1:
                painter.fillRect(box.adjusted(0, -strip, 0, -cell.height()), look.state(column))


_Part = Term | _Table


def _draw_row(painter: QPainter, box: QRectF, parts: Sequence[_Part], size: float) -> None:
    """An equation of tables, as large as fits."""

    def widths(size: float) -> Floats:
        own = (p.width(size) if isinstance(p, _Table) else symbols.width_of(p, size) for p in parts)
        return np.array([each + 0.5 * size for each in own])

    rows = max(len(part.cells) for part in parts if isinstance(part, _Table))
    size = min(
        size * min(box.width() / widths(size).sum(), 0.95), box.height() / (1.4 * rows + 1.8)
    )
    rooms = widths(size)
    middles = box.center().x() + rooms.cumsum() - rooms / 2 - rooms.sum() / 2
    for part, x in zip(parts, middles.tolist(), strict=True):
        centre = QPointF(x, box.center().y() + 0.8 * size)
        if isinstance(part, _Table):
            part.draw(painter, centre, size)
        else:
            draw_term(painter, centre, part, size)
