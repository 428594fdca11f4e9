"""Barren variables: the parts of a Bayesian network that no observation depends on.

If a variable lies in one table only, and that table's sum over it is the same in every row, the two
add a constant to ln Z and can go. Its parents may then be barren in turn (Shachter, 1986).
Nothing is assumed of the tables: their sums are measured, and what they differ by is accounted for.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bethelab.arrays import Bools, Floats, Ints, elements_of, read_only, starts_of
from bethelab.caching import cached_property
from bethelab.compiled import bare_kernel, part
from bethelab.exact.answer import Answer, Budget, TooLarge
from bethelab.exact.elimination import solver as elimination
from bethelab.exact.pruning import Pruned
from bethelab.exact.special import independent
from bethelab.model import Kind, Structure
from bethelab.model.packed import table_sizes
from bethelab.progress import Meter
from bethelab.result import Status

ROUNDING = 1e-11
"""An error of ln Z that counts as none."""

_MOST_ERROR = 1e-7  # where nothing else gives ln Z; the planar solver allows its rounding as much
_MOST_SPREAD = 1e-3  # of one table: more is no rounding
_MOST_QUERIES = 2000


@dataclass(frozen=True, eq=False)
class Barren:
    """The barren `variables` of a model, leaves first, and the table (`factors`) of each.

    `is_dropped` marks those tables and the constant ones. Summed over the barren variables, their
    product is e^`constant` for all states of the others, to within a factor e^±`error`.
    """

    model: Pruned
    variables: Ints
    factors: Ints
    is_dropped: Bools
    constant: float
    error: float

    @cached_property
    def table_start(self) -> Ints:
        return _table_start(self.model)

    def rest(self, keeping: Bools | None = None) -> tuple[Pruned, Ints]:
        """The model without them, and the variables that it has. Its ln Z is within `error`.

        `keeping` marks barren variables to keep with their tables; only marginals are then right.
        """
        structure, is_kept = self.model.structure, ~self.is_dropped
        stays = np.ones(structure.variable_count, bool)
        stays[self.variables] = False
        if keeping is not None:
            stays |= keeping
            is_kept[self.factors[keeping[self.variables]]] = True
        edges = is_kept[structure.edge_factor]
        numbers = (np.cumsum(stays) - 1)[structure.edge_variable[edges]]
        arities = np.append(structure.arities[is_kept], 0)
        logs = self.model.logs[np.repeat(is_kept, np.diff(self.table_start))]
        left = replace(
            self.model,
            structure=Structure(structure.cardinalities[stays], arities, numbers),
            kinds=np.append(self.model.kinds[is_kept], np.int8(Kind.TABLE)),
            edge_negated=self.model.edge_negated[edges],
            logs=np.append(logs, self.constant),
        )
        return left, np.flatnonzero(stays)

    def ancestors(self, variable: int) -> Bools:
        """A mark on this variable, and on all that its table depends on through barren tables."""
        structure, waiting = self.model.structure, [variable]
        marks = np.zeros(structure.variable_count, bool)
        marks[variable] = True
        for child in waiting:
            if child in self._own_factor:
                scope = structure.edge_variable[structure.edges_of_factor(self._own_factor[child])]
                waiting += scope[~marks[scope]].tolist()
                marks[scope] = True
        return marks

    @cached_property
    def _own_factor(self) -> dict[int, int]:
        return dict(zip(self.variables.tolist(), self.factors.tolist(), strict=True))


def barren(
    model: Pruned,
    tolerance: float = ROUNDING,
    *,
    most_spread: float = _MOST_SPREAD,
    drops_constants: bool = True,
) -> Barren:
    """As many barren variables as can go while ln Z stays sure to within `tolerance`.

    No one table may take more than `most_spread` of that.
    """
    structure, count = model.structure, model.structure.variable_count
    is_dropped, found = np.zeros(structure.factor_count, bool), np.empty((2, count), np.int64)
    arrays = (
        structure.edge_start,
        structure.edge_variable,
        structure.edge_factor,
        structure.variable_edge_start,
        structure.variable_edges,
        structure.state_start,
        _table_start(model),
    )
    shares, degrees = np.zeros(structure.factor_count), structure.degrees.copy()
    length, error = _peel(
        tuple(read_only(array.view()) for array in arrays),
        read_only(model.logs.view()),
        (tolerance, most_spread, drops_constants),
        (degrees, np.empty(count, np.int64), found, is_dropped, shares),
    )
    return Barren(model, found[0, :length], found[1, :length], is_dropped, math.fsum(shares), error)


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    """Elimination on what is left. For the marginals, the whole model is tried first."""
    if not len((dropped := barren(model)).variables):
        return None
    if marginals:
        with suppress(TooLarge):
            return elimination.solve(model, True, budget, meter)
    return _answer(dropped, marginals, budget, meter)


def solve_rounded(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    """For tables whose rows sum to 1 only to eight or nine digits."""
    dropped = barren(model, _MOST_ERROR)
    if dropped.error <= ROUNDING or not (answer := _answer(dropped, marginals, budget, meter)):
        return None
    return replace(answer, note=f"{answer.note}; sure to ±{dropped.error:.0e}, as rows are rounded")


def eliminated(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer:
    """The answer for what is left of a model, which may be nothing. May raise `TooLarge`."""
    arguments = model, marginals, budget, meter
    return independent.solve(*arguments) or elimination.solve(*arguments)


def _answer(dropped: Barren, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    try:
        answer = eliminated(dropped.rest()[0], False, budget, meter)
    except TooLarge:
        return None
    if answer.status is not Status.EXACT:
        return answer
    count = len(dropped.variables)
    note = f"{answer.note}, after dropping {count:,} variables that no observation depends on"
    found = _marginals(dropped, budget, meter) if marginals else None
    if marginals and found is None:
        note += "; no marginals, which need them"
    return replace(answer, note=note, marginals=found)


def _marginals(dropped: Barren, budget: Budget, meter: Meter) -> Floats | None:
    """One elimination for each leaf, with its ancestors alone. They share the budget."""
    structure = dropped.model.structure
    is_own = np.zeros(structure.factor_count, bool)
    is_own[dropped.factors] = True
    uses = structure.edge_variable[is_own[structure.edge_factor]]
    leaves = dropped.variables[np.bincount(uses)[dropped.variables] == 1].tolist()
    if not 0 < len(leaves) <= _MOST_QUERIES:
        return None
    share = replace(budget, seconds=budget.seconds / len(leaves))
    found = np.empty(structure.state_start[-1])
    # The largest part is the likeliest to fail, so it goes first.
    for leaf in sorted(leaves, key=lambda leaf: -int(dropped.ancestors(leaf).sum())):
        part, variables = dropped.rest(dropped.ancestors(leaf))
        try:
            answer = eliminated(part, True, share, meter)
        except TooLarge:
            return None
        if answer.marginals is None:
            return None
        found[elements_of(structure.state_start, variables)] = answer.marginals
    return found


def _table_start(model: Pruned) -> Ints:
    structure, is_table = model.structure, model.kinds == Kind.TABLE
    states = structure.cardinalities[structure.edge_variable[is_table[structure.edge_factor]]]
    sizes = np.zeros(structure.factor_count, np.int64)
    sizes[is_table] = table_sizes(structure.arities[is_table], states)
    return starts_of(sizes)


@bare_kernel
def _peel(
    arrays: tuple[Ints, ...],
    logs: Floats,
    limits: tuple[float, float, bool],
    out: tuple[Ints, Ints, Ints, Bools, Floats],
) -> tuple[int, float]:
    """Returns how many variables were `found`, and the error. `shares` add up to the constant."""
    edge_start, edge_variable, edge_factor, variable_start, edges, state_start, table_start = arrays
    degrees, queue, found, is_dropped, shares = out
    tolerance, most_spread, drops_constants = limits
    error, length, waiting = 0.0, 0, 0
    for factor in range(len(is_dropped) if drops_constants else 0):
        table = logs[table_start[factor] : table_start[factor + 1]]
        middle, spread = _row_sums(table, 1, 1, min(tolerance - error, most_spread))
        if len(table) and spread < math.inf:
            is_dropped[factor], shares[factor], error = True, middle, error + spread
            for variable in edge_variable[edge_start[factor] : edge_start[factor + 1]]:
                degrees[variable] -= 1
    for variable in range(len(degrees)):
        if degrees[variable] == 1:
            queue[waiting], waiting = variable, waiting + 1
    head = 0
    while head < waiting:
        leaf, head = queue[head], head + 1
        for edge in edges[variable_start[leaf] : variable_start[leaf + 1]]:
            factor, stride = edge_factor[edge], 1
            table = logs[table_start[factor] : table_start[factor + 1]]
            if is_dropped[factor] or not len(table):
                continue
            for later in edge_variable[edge + 1 : edge_start[factor + 1]]:
                stride *= state_start[later + 1] - state_start[later]
            states = state_start[leaf + 1] - state_start[leaf]
            middle, spread = _row_sums(table, stride, states, min(tolerance - error, most_spread))
            if spread < math.inf:
                is_dropped[factor], shares[factor], error = True, middle, error + spread
                found[0, length], found[1, length], length = leaf, factor, length + 1
                for variable in edge_variable[edge_start[factor] : edge_start[factor + 1]]:
                    degrees[variable] -= 1
                    if degrees[variable] == 1:
                        queue[waiting], waiting = variable, waiting + 1
    return length, error


@part
def _row_sums(table: Floats, stride: int, states: int, most: float) -> tuple[float, float]:
    """The middle and the half-width of the range of ln Σ over one axis; ∞ if it passes `most`."""
    low, high = math.inf, -math.inf
    for run in range(0, len(table), stride * states):
        for first in range(run, run + stride):
            top, total = -math.inf, 0.0
            for state in range(states):
                top = max(top, table[first + state * stride])
            for state in range(states):
                total += math.exp(table[first + state * stride] - top)
            low, high = min(low, top + math.log(total)), max(high, top + math.log(total))
            if top == -math.inf or high - low > 2 * most:
                return 0.0, math.inf
    return (low + high) / 2, (high - low) / 2
