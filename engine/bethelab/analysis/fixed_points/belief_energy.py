"""The Bethe free energy as a function of the variables' beliefs alone.

    F(b) = Σₐ min Σ bₐ ln(bₐ/fₐ) + Σᵢ (1−dᵢ) Σ bᵢ ln bᵢ

Each minimum is over the factor beliefs bₐ whose marginals are the bᵢ, so the beliefs are always
locally consistent. The stationary points of F(b) are the fixed points of BP (Welling and Teh,
"Belief optimization for binary networks", 2001). The best bₐ is ∝ fₐ ∏ m(i→a) for some messages,
which maximise the concave function Σᵢ Σ bᵢ ln m(i→a) − ln Σ fₐ ∏ m(i→a); its maximum is the
minimum above.
"""

import math
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of, starts_of
from bethelab.bp.logs.node_terms import log_beliefs
from bethelab.bp.logs.updates import LOG_ZERO, log_sum
from bethelab.bp.snapshot import Snapshot, log_table
from bethelab.compiled import bare_kernel, part
from bethelab.model import FlatGraph, limits

LARGEST_TABLE = 2**14
MOST_FACTOR_STATES = 128
_MOST_STEPS = 300
_FITTED = 1e-11


class Fit(NamedTuple):
    """F(b), with its gradient. It is +∞ where zeros allow no factor beliefs with these marginals.

    `gradient` is ∂F/∂bᵢ(x), up to a constant for each variable, and 0 at impossible states.
    `log_to_factor` holds the fitted messages, edge after edge.
    """

    value: float
    gradient: Floats
    log_to_factor: Floats


class BeliefEnergy:
    """F(b), or with `variables` the terms of it that depend on their beliefs.

    `work` is about the number of operations in one step of a fit.
    """

    def __init__(self, flat: FlatGraph, variables: Ints | None = None) -> None:
        structure = flat.structure
        if variables is None:
            variables, factors = np.arange(structure.variable_count), np.arange(len(flat.kinds))
        else:
            edges = structure.variable_edges[elements_of(structure.variable_edge_start, variables)]
            factors = np.unique(structure.edge_factor[edges])
        edges = elements_of(structure.edge_start, factors)
        self._states = elements_of(structure.state_start, variables)
        self._counting = np.repeat(1 - structure.degrees, structure.cardinalities)[self._states]
        self._entry_state = elements_of(structure.state_start, structure.edge_variable[edges])
        self._entries = elements_of(structure.message_start, edges)
        self._edge_start = starts_of(structure.arities[factors])
        self._message_start = starts_of(structure.cardinalities[structure.edge_variable[edges]])
        widths = np.diff(self._message_start[self._edge_start])
        sizes = np.where(
            flat.kinds[factors], 2.0 ** structure.arities[factors].clip(max=99), 0.0
        ) + flat.table_sizes[factors].astype(float)
        limits.within(LARGEST_TABLE, sizes.max(initial=0), "entries of one table")
        limits.within(MOST_FACTOR_STATES, widths.max(initial=0), "states round one factor")
        limits.within(limits.TABLE_ENTRIES, sizes.sum(), "table entries")
        self.work = int(sizes @ (4 + structure.arities[factors] ** 2) + (widths**3).sum() // 6)
        self._table_start = starts_of(sizes.astype(np.int64))
        if flat.kinds[factors].any():
            self._tables = np.concatenate([log_table(flat, a).ravel() for a in factors.tolist()])
        else:
            self._tables = flat.log_weights[elements_of(flat.table_start, factors)]
        self._most_entries, self._widest = int(sizes.max(initial=1)), int(widths.max(initial=1))

    def fit_at(self, point: Snapshot) -> Fit:
        """At a fixed point, from its own messages: hard zeros can leave others that fit as well."""
        return self.fit(
            beliefs_of(point), Fit(0.0, np.empty(0), point.log_to_factor[self._entries])
        )

    def fit(self, logs: Floats, near: Fit | None = None) -> Fit:
        """F at the beliefs with these logarithms. The fit of beliefs `near` them saves time."""
        targets = logs[self._entry_state]
        to_factor = (
            near.log_to_factor if near and near.value < math.inf else np.zeros(len(targets))
        ).copy()
        width = self._widest
        value = _fit_factors(
            (self._edge_start, self._message_start, self._table_start),
            self._tables,
            targets,
            to_factor,
            _FitSpace(
                np.empty(self._most_entries),
                np.empty(width, np.int64),
                np.empty((width, width)),
                *np.empty((3, width)),
            ),
        )
        own = np.where(logs[self._states] > LOG_ZERO, logs[self._states], 0.0)
        gradient = np.bincount(
            self._entry_state, np.where(targets > LOG_ZERO, to_factor, 0.0), len(logs)
        ).astype(float)
        gradient[self._states] += self._counting * own
        return Fit(value + float(self._counting @ (np.exp(own) * own)), gradient, to_factor)


def beliefs_of(snapshot: Snapshot) -> Floats:
    """ln bᵢ, which keeps its range where the probabilities underflow."""
    return log_beliefs(snapshot.flat, snapshot.log_to_variable)


class _FitSpace(NamedTuple):
    """Scratch arrays for fitting one factor's belief to its variables'."""

    weights: Floats
    places: Ints
    matrix: Floats
    step: Floats
    sums: Floats
    trial: Floats


@bare_kernel
def _fit_factors(
    starts: tuple[Ints, Ints, Ints],
    tables: Floats,
    logs: Floats,
    messages: Floats,
    space: _FitSpace,
) -> float:
    edge_start, message_start, table_start = starts
    total = 0.0
    for factor in range(len(edge_start) - 1):
        bounds = message_start[edge_start[factor] : edge_start[factor + 1] + 1]
        table = tables[table_start[factor] : table_start[factor + 1]]
        low, high = bounds[0], bounds[-1]
        total += _fit_factor(bounds, table, logs[low:high], messages[low:high], space)
        if total == math.inf:
            break
    return total


@part
def _fit_factor(
    bounds: Ints, table: Floats, logs: Floats, messages: Floats, space: _FitSpace
) -> float:
    """Rescaling each message in turn mends small entries, and damped Newton steps the large."""
    ceiling, size = LOG_ZERO, len(logs)
    for entry in table:
        ceiling = max(ceiling, -entry) if entry > LOG_ZERO else ceiling
    for state in range(size):
        messages[state] = max(messages[state], -1e300) if logs[state] > LOG_ZERO else LOG_ZERO
    damping, misfit, value = 1e-3, math.inf, math.inf
    for _ in range(_MOST_STEPS):
        for axis in range(len(bounds) - 1):
            if not _rescale(bounds, axis, table, logs, messages, space):
                return math.inf
        value = _dual(bounds, table, logs, messages, space)
        # No belief costs more than the dearest entry does, so a larger value proves there is none.
        if value > ceiling + 1e-9 * (1 + abs(ceiling)):
            return math.inf
        misfit = _newton_step(bounds, logs, damping, len(table), space)
        if misfit <= _FITTED:
            return value
        for state in range(size):
            space.trial[state] = messages[state] + space.step[state]
        if _dual(bounds, table, logs, space.trial, space) >= value - 1e-14 * (1 + abs(value)):
            damping = max(damping / 10, 1e-13)
            for state in range(size):
                messages[state] = space.trial[state]
        else:
            damping = min(damping * 30, 1e3)
    return value if misfit < 1e-8 else math.inf


@part
def _place(bounds: Ints, entry: int, places: Ints) -> None:
    """Where the states of a table entry stand among the factor's messages."""
    for axis in range(len(bounds) - 2, -1, -1):
        count = bounds[axis + 1] - bounds[axis]
        places[axis] = bounds[axis] - bounds[0] + entry % count
        entry //= count


@part
def _weigh(bounds: Ints, table: Floats, messages: Floats, space: _FitSpace) -> None:
    """ln(fₐ ∏ m(i→a))."""
    run = len(table)
    for entry in range(run):
        space.weights[entry] = table[entry]
    for axis in range(len(bounds) - 1):
        own = messages[bounds[axis] - bounds[0] : bounds[axis + 1] - bounds[0]]
        run, entry = run // len(own), 0
        while entry < len(table):
            for log in own:
                for _ in range(run):
                    space.weights[entry] += log
                    entry += 1


@part
def _rescale(
    bounds: Ints, axis: int, table: Floats, logs: Floats, messages: Floats, space: _FitSpace
) -> bool:
    """Make one marginal right. False if it needs a state that the table forbids."""
    _weigh(bounds, table, messages, space)
    first, count, run = bounds[axis] - bounds[0], bounds[axis + 1] - bounds[axis], 1
    for later in range(axis + 1, len(bounds) - 1):
        run *= bounds[later + 1] - bounds[later]
    for state in range(count):
        if logs[first + state] == LOG_ZERO:
            continue
        top, total = LOG_ZERO, 0.0
        for block in range(state * run, len(table), count * run):
            for entry in range(block, block + run):
                top = max(top, space.weights[entry])
        if top == LOG_ZERO:
            return False
        for block in range(state * run, len(table), count * run):
            for entry in range(block, block + run):
                total += math.exp(space.weights[entry] - top)
        messages[first + state] += logs[first + state] - top - math.log(total)
    return True


@part
def _dual(bounds: Ints, table: Floats, logs: Floats, messages: Floats, space: _FitSpace) -> float:
    _weigh(bounds, table, messages, space)
    value = -log_sum(space.weights[: len(table)])
    for state in range(len(logs)):
        value += math.exp(logs[state]) * messages[state] if logs[state] > LOG_ZERO else 0.0
    return value


@part
def _newton_step(
    bounds: Ints, logs: Floats, damping: float, entries: int, space: _FitSpace
) -> float:
    """Solve (covariance + damping) · step = wanted − present marginals; return the worst misfit."""
    size, arity = len(logs), len(bounds) - 1
    matrix, step, sums = space.matrix, space.step, space.sums
    if arity == 0:
        return 0.0
    for row in range(size):
        for column in range(size):
            matrix[row, column] = 0.0
    for entry in range(entries):
        weight = math.exp(space.weights[entry])
        _place(bounds, entry, space.places)
        for row in space.places[:arity]:
            for column in space.places[:arity]:
                matrix[row, column] += weight
    misfit = 0.0
    for row in range(size):
        sums[row] = matrix[row, row]
        step[row] = math.exp(logs[row]) - sums[row]
        misfit = max(misfit, abs(step[row]))
    if misfit <= _FITTED:
        return misfit
    for row in range(size):
        for column in range(size):
            matrix[row, column] -= sums[row] * sums[column]
        matrix[row, row] += damping
    for pivot in range(size):
        for row in range(pivot + 1, size):
            ratio = matrix[row, pivot] / matrix[pivot, pivot]
            step[row] -= ratio * step[pivot]
            for column in range(pivot + 1, size):
                matrix[row, column] -= ratio * matrix[pivot, column]
    for row in range(size - 1, -1, -1):
        for column in range(row + 1, size):
            step[row] -= matrix[row, column] * step[column]
        step[row] /= matrix[row, row]
    return misfit
