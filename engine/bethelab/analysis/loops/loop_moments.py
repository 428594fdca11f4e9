"""The averages that a loop's weight is made of, in decimal arithmetic of any precision.

A cold frustrated model has Z far below Z_Bethe, so that 1 + Σ r(C) cancels in more digits than
a double holds. Then both the terms and the fixed point itself are needed to more digits.
"""

import math
from collections.abc import Collection, Sequence
from decimal import Decimal, getcontext
from functools import cache

import numpy as np

from bethelab.arrays import Bools, Objects
from bethelab.bp.snapshot import Snapshot
from bethelab.model import UNOBSERVED, Kind
from bethelab.progress import Progress

Vector = list[Decimal]
_PartialSums = dict[tuple[Decimal, ...], tuple[Vector, "_PartialSums"]]

_MOST_REFINED_EDGES = 300
_ZERO, _ONE = Decimal(0), Decimal(1)
_FEWEST_JACOBIANS = 10
_DERIVATIVES = 100_000


class Moments:
    """With φᵢ = (xᵢ − ⟨xᵢ⟩)/σᵢ under the belief bᵢ, the averages ⟨φᵢ^q⟩ and ⟨∏ φᵢ⟩.

    `free` marks the variables with two possible states. The others are constants.
    """

    def __init__(self, snapshot: Snapshot, free: Bools) -> None:
        self._snapshot, self._structure, self._free = snapshot, snapshot.flat.structure, free
        self._free_edges = np.flatnonzero(free[self._structure.edge_variable]).tolist()
        self._refined: dict[int, Decimal] = {}
        self._last_factor = -1
        self._partial_sums: _PartialSums = {}
        count = len(self._free_edges)
        self.jacobians_left = 0
        if 0 < count <= _MOST_REFINED_EDGES:
            self.jacobians_left = _FEWEST_JACOBIANS + _DERIVATIVES // (count**2 + 100)
        self._forget()

    def of_variable(self, variable: int, degree: int) -> tuple[Decimal, Decimal]:
        """⟨φᵢ^degree⟩ under bᵢ, and the same of |φᵢ|, which is the scale of its rounding."""
        odds, (low, high) = self._odds(variable), self._standardised(variable)
        terms = low**degree / (1 + odds), high**degree * odds / (1 + odds)
        return terms[0] + terms[1], abs(terms[0]) + terms[1]

    def of_factor(self, factor: int, edges: Collection[int]) -> tuple[Decimal, Decimal]:
        """⟨∏ φᵢ⟩ under bₐ, over the variables at these edges, and the same of |φᵢ|.

        Calls for one factor share work if they follow each other.
        """
        if factor != self._last_factor:
            self._last_factor, self._partial_sums = factor, {}
        plain, signed = self._incoming(factor), []
        for edge, message in zip(self._edges(factor), plain, strict=True):
            if edge in edges:
                low, high = self._standardised(self._structure.edge_variable[edge])
                message = [message[0] * low, message[1] * high]
            signed.append(message)
        sizes = [[abs(entry) for entry in message] for message in signed]
        total, value, size = (
            self._sum(factor, v, self._partial_sums) for v in (plain, signed, sizes)
        )
        return value / total, size / total

    def refine(self, progress: Progress) -> Decimal:
        """Move onto the fixed point by Newton's method, and return the residual that is left.

        A Jacobian serves for as long as each step gains a digit.
        """
        self._forget()
        goal, edges = _ONE.scaleb(5 - getcontext().prec), self._free_edges
        ratios = best = {edge: self._ratio(edge) for edge in edges}
        errors, inverse = self._errors(ratios), None
        least = residual = max(map(abs, errors))
        while least > goal and self.jacobians_left:
            progress(0.0)
            is_fresh = inverse is None
            if inverse is None:
                inverse = self._inverse_jacobian(ratios, errors, progress)
                self.jacobians_left -= 1
            steps = inverse @ np.array(errors)
            if is_fresh and max(map(abs, steps)) < residual.scaleb(-3):
                break  # What is left lies in directions that these digits cannot resolve.
            ratios = {e: ratios[e] * _growth(-step) for e, step in zip(edges, steps, strict=True)}
            errors, before = self._errors(ratios), residual
            residual = max(map(abs, errors))
            if residual > before / 10:
                inverse = None
            if residual < least:
                best, least = ratios, residual
        self._errors(best)
        return max(least, goal)

    def _inverse_jacobian(
        self, ratios: dict[int, Decimal], errors: Vector, progress: Progress
    ) -> Objects:
        """By Gauss-Jordan elimination. Directions with no slope to speak of are left out."""
        nudge, count = _ONE.scaleb(-getcontext().prec // 2), len(errors)
        rows = np.hstack([np.eye(count, dtype=object)] * 2) * _ONE
        for column, edge in enumerate(self._free_edges):
            progress(0.0)
            moved = self._errors(ratios | {edge: ratios[edge] * (1 + nudge)})
            rows[:, column] = (np.array(moved) - np.array(errors)) / nudge
        pivots: dict[int, int] = {}
        unused = list(range(count))
        for column in range(count):
            progress(0.0)
            pivot = unused[np.abs(rows[unused, column]).argmax()]
            if abs(rows[pivot, column]) > nudge.scaleb(4):
                pivots[column] = unused.pop(unused.index(pivot))
                rows[pivot] /= rows[pivot, column]
                others = np.setdiff1d(np.flatnonzero(rows[:, column]), pivot)
                rows[others] -= np.outer(rows[others, column], rows[pivot])
        inverse = np.full((count, count), _ZERO)
        inverse[list(pivots)] = rows[list(pivots.values()), count:]
        return inverse

    def _errors(self, ratios: dict[int, Decimal]) -> Vector:
        """Take these messages. By what share would an update change each of them?"""
        self._refined = ratios
        self._forget(tables=False)
        errors = []
        for edge in self._free_edges:
            factor = self._structure.edge_factor[edge]
            incoming, axis = list(self._incoming(factor)), edge - self._edges(factor).start
            incoming[axis] = [_ONE, _ZERO]
            low = self._sum(factor, incoming, {}) * ratios[edge]
            incoming[axis] = [_ZERO, _ONE]
            high = self._sum(factor, incoming, {})
            errors.append(2 * (high - low) / (high + low))
        return errors

    def _forget(self, *, tables: bool = True) -> None:
        self._ratio, self._odds = cache(self._find_ratio), cache(self._find_odds)
        self._standardised = cache(self._find_standardised)
        self._incoming = cache(self._find_incoming)
        self._last_factor = -1
        if tables:
            self._table = cache(self._find_table)

    def _edges(self, factor: int) -> range:
        return range(*self._structure.edge_start[factor : factor + 2])

    def _find_ratio(self, edge: int) -> Decimal:
        """m(a→i)(1) / m(a→i)(0)."""
        if edge in self._refined:
            return self._refined[edge]
        low, high = self._snapshot.log_to_variable[self._structure.message_of(edge)].tolist()
        tens, rest = divmod(high - low, math.log(10))
        return Decimal(math.exp(rest)).scaleb(int(tens))

    def _find_odds(self, variable: int) -> Decimal:
        edges = self._structure.edges_of_variable(variable).tolist()
        return math.prod(map(self._ratio, edges), start=_ONE)

    def _find_standardised(self, variable: int) -> Vector:
        root = self._odds(variable).sqrt()
        return [-root, 1 / root]

    def _find_incoming(self, factor: int) -> list[Vector]:
        incoming = []
        for edge in self._edges(factor):
            variable = self._structure.edge_variable[edge]
            if self._free[variable]:
                incoming.append([_ONE, self._odds(variable) / self._ratio(edge)])
                continue
            beliefs = self._snapshot.beliefs[self._structure.states_of(variable)]
            state = self._snapshot.flat.observed[variable]
            state = beliefs.argmax() if state == UNOBSERVED else state
            incoming.append([Decimal(int(each == state)) for each in range(len(beliefs))])
        return incoming

    def _find_table(self, factor: int) -> Vector:
        flat = self._snapshot.flat
        weights = flat.tables.table(factor).tolist()
        return [_power(weight, flat.beta) for weight in weights]

    def _sum(self, factor: int, vectors: Sequence[Vector], known: _PartialSums) -> Decimal:
        """Σ fₐ(xₐ) ∏ vᵢ(xᵢ). `known` keeps the sums over its last axes, by their vectors."""
        flat = self._snapshot.flat
        if flat.kinds[factor] == Kind.TABLE:
            table = self._table(factor)
            for vector in reversed(vectors):
                if (key := tuple(vector)) not in known:
                    rows = np.array(table, object).reshape(-1, len(vector))
                    known[key] = (rows @ np.array(vector, object)).tolist(), {}
                table, known = known[key]
            return table[0]
        is_parity = flat.kinds[factor] == Kind.PARITY
        no, yes = _ONE, _ZERO  # Is an odd number of literals true so far? Or, is any?
        for edge, vector in zip(self._edges(factor), vectors, strict=True):
            false, true = vector[::-1] if flat.edge_negated[edge] else vector
            if is_parity:
                no, yes = no * false + yes * true, yes * false + no * true
            else:
                no, yes = no * false, yes * (false + true) + no * true
        return no if is_parity else yes


def logarithm(value: Decimal) -> float:
    """ln, at any size; −∞ unless the value is positive."""
    if value <= 0:
        return -math.inf
    tens = value.adjusted()
    if abs(tens) < 300:
        return math.log(value)
    return math.log(value.scaleb(-tens)) + tens * math.log(10)


def _power(weight: float, beta: float) -> Decimal:
    """To a double's precision, but at any size. The same weight always gives the same number."""
    if beta == 1 or weight == 0:
        return Decimal(weight)
    tens, rest = divmod(beta * math.log(weight), math.log(10))
    return Decimal(math.exp(rest)).scaleb(int(tens))


def _growth(step: Decimal) -> Decimal:
    """Like exp for a small step, always positive, and quick at any precision."""
    return 1 + step if step > 0 else 1 / (1 - step)
