"""The kernels of mean field: one variable's update, and the free energy of q = ∏ᵢ qᵢ."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints, starts_of
from bethelab.compiled import bare_kernel, part
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind

TABLE, PARITY = int(Kind.TABLE), int(Kind.PARITY)
ROUNDING = 1e-14
SLICE = 2_000_000  # table entries read between two reports of progress
_TINY = 1e-300  # keeps a chance that is not zero from underflowing to zero
_STATES, _CHANCES = 2, 3  # rows of the scratch space

_Pair = tuple[float, float]
"""The chances that some literals hold an even and an odd number; in a clause, that none is true."""
_NO_LITERAL = 1.0, 0.0


class Factors(NamedTuple):
    """A model as kernels read it. `logs` are ln f, without β.

    `in_turn` has each factor's edges in the order of their variables, and `turn` is its inverse.
    """

    state_start: Ints
    edge_start: Ints
    edge_variable: Ints
    edge_factor: Ints
    variable_edge_start: Ints
    variable_edges: Ints
    kinds: NDArray[np.int8]
    negated: Bools
    table_start: Ints
    logs: Floats
    in_turn: Ints
    turn: Ints

    @classmethod
    def of(cls, model: Pruned) -> "Factors":
        structure = model.structure
        bits = np.log2(structure.cardinalities)[structure.edge_variable]
        bits = np.bincount(structure.edge_factor, bits, structure.factor_count)
        tables = model.kinds == TABLE
        sizes = np.rint(np.exp2(bits * tables)).astype(np.int64) * tables
        in_turn = turn = np.empty(0, np.int64)
        if not tables.all():  # Only parity checks and clauses need these.
            by_variable = structure.variable_edges
            in_turn = by_variable[structure.edge_factor[by_variable].argsort(kind="stable")]
            turn = np.empty_like(in_turn)
            turn[in_turn] = np.arange(len(turn))
        arrays = (
            structure.state_start,
            structure.edge_start,
            structure.edge_variable,
            structure.edge_factor,
            structure.variable_edge_start,
            structure.variable_edges,
            model.kinds,
            model.edge_negated,
            starts_of(sizes),
            model.logs,
            in_turn,
            turn,
        )
        # Read-only throughout, so that one compilation serves every model.
        return cls(*(np.broadcast_to(array, array.shape) for array in arrays))  # type: ignore[arg-type]

    @property
    def sweep_work(self) -> int:
        """About the number of table entries that a sweep reads."""
        arities = np.diff(self.edge_start)
        reads = np.maximum(np.diff(self.table_start), np.minimum(arities, 8))
        return int(arities @ reads) + len(self.state_start)

    def scratch(self) -> Floats:
        """Two rows of sums for a variable's states, and two for the axes of a table."""
        widest = max(
            np.diff(starts).max(initial=1) for starts in (self.state_start, self.edge_start)
        )
        return np.empty((4, int(widest) + 1))

    def literals(self) -> Floats:
        """Room for `join_literals`."""
        return np.empty((len(self.turn), 4))


@bare_kernel
def join_literals(model: Factors, q: Floats, literals: Floats) -> None:
    """For each literal, the `_Pair` of those whose turn comes before its own, and of those after.

    A sweep leaves the second as it is until it is used, and renews the first as it goes. So a
    parity check or clause costs it one step for each literal.
    """
    for factor in range(len(model.kinds)):
        if model.kinds[factor] != TABLE:
            first, end = model.edge_start[factor], model.edge_start[factor + 1]
            is_parity, before, after = model.kinds[factor] == PARITY, _NO_LITERAL, _NO_LITERAL
            for turn in range(first, end):
                back = first + end - 1 - turn
                literals[turn, 0], literals[turn, 1] = before
                literals[back, 2], literals[back, 3] = after
                before = _joined(before, _literal(model, q, turn), is_parity)
                after = _joined(after, _literal(model, q, back), is_parity)


@bare_kernel
def update(
    model: Factors,
    q: Floats,
    out: Floats,
    start: int,
    stop: int,
    beta: float,
    penalty: float,
    changes: Floats,
    scratch: Floats,
    literals: Floats,
) -> int:
    """ln qᵢ(xᵢ) = β Σ_{a∈∂i} ⟨ln fₐ | xᵢ⟩ + constant, for the variables from `start` in turn.

    `q` and `out` hold a row of logarithms and a row of probabilities, and are one array in a
    sweep. A hard zero counts as the energy `penalty`. Returns the variable reached, which is
    short of `stop` after a slice of work. `literals` must have been joined for this q.
    """
    work = 0
    for variable in range(start, stop):
        first = model.state_start[variable]
        states = model.state_start[variable + 1] - first
        for state in range(states):
            scratch[0, state] = scratch[1, state] = 0.0
        for at in range(
            model.variable_edge_start[variable], model.variable_edge_start[variable + 1]
        ):
            work += _add_expectations(model, q, model.variable_edges[at], states, scratch, literals)
        peak, size = -math.inf, 0.0
        for state in range(states):
            field = beta * scratch[0, state]
            size = max(size, abs(field))
            if scratch[1, state] > 0:
                field -= penalty * scratch[1, state]
            scratch[0, state], peak = field, max(peak, field)
        changes[variable] = 0.0
        if peak == -math.inf:
            continue
        total = 0.0
        for state in range(states):
            scratch[0, state] -= peak
            scratch[1, state] = 1.0 if scratch[0, state] == 0 else math.exp(scratch[0, state])
            total += scratch[1, state]
        log_total = math.log(total)
        for state in range(states):
            new, old = scratch[0, state] - log_total, q[0, first + state]
            if new != old:
                changes[variable] = max(changes[variable], abs(new - old) - ROUNDING * size)
            out[0, first + state], out[1, first + state] = new, scratch[1, state] / total
        if work > SLICE:
            return variable + 1
    return stop


@bare_kernel
def normalise(state_start: Ints, q: Floats) -> None:
    """From any logarithms in the first row, make a q."""
    for variable in range(len(state_start) - 1):
        states = range(state_start[variable], state_start[variable + 1])
        peak, total = -math.inf, 0.0
        for state in states:
            peak = max(peak, q[0, state])
        for state in states:
            q[0, state] -= peak
            q[1, state] = 1.0 if q[0, state] == 0 else math.exp(q[0, state])
            total += q[1, state]
        log_total = math.log(total)
        for state in states:
            q[0, state] -= log_total
            q[1, state] /= total


@bare_kernel
def expectations(
    model: Factors, q: Floats, logs: Floats, scratch: Floats, literals: Floats
) -> None:
    """⟨ln fₐ⟩ under q for each factor, which is −∞ if q gives a zero any chance."""
    for factor in range(len(logs)):
        edge = model.edge_start[factor]
        if edge == model.edge_start[factor + 1]:
            logs[factor] = model.logs[model.table_start[factor]]
            continue
        first = model.state_start[model.edge_variable[edge]]
        states = model.state_start[model.edge_variable[edge] + 1] - first
        for state in range(states):
            scratch[0, state] = scratch[1, state] = 0.0
        _add_expectations(model, q, edge, states, scratch, literals)
        logs[factor] = 0.0
        for state in range(states):
            if q[1, first + state] > 0:
                mean = -math.inf if scratch[1, state] > 0 else scratch[0, state]
                logs[factor] += q[1, first + state] * mean


@part
def _add_expectations(
    model: Factors, q: Floats, edge: int, states: int, sums: Floats, literals: Floats
) -> int:
    """Given each state of the edge's variable, add its factor's mean finite logarithm to
    `sums[0]` and its chance of a zero to `sums[1]`. Returns the work done."""
    factor = model.edge_factor[edge]
    first, end = model.edge_start[factor], model.edge_start[factor + 1]
    table = model.table_start[factor]
    size = model.table_start[factor + 1] - table
    if model.kinds[factor] != TABLE:
        _add_violations(model, q, edge, first, model.kinds[factor] == PARITY, sums, literals)
        return 12
    if end - first == 1:
        for state in range(states):
            _add(sums, state, 1.0, model.logs[table + state])
    elif end - first == 2:
        other = model.edge_variable[first + end - 1 - edge]
        theirs = model.state_start[other]
        count = model.state_start[other + 1] - theirs
        own_stride, stride = (count, 1) if edge == first else (1, states)
        for each in range(count):
            chance = q[1, theirs + each]
            if chance > 0:
                for state in range(states):
                    _add(
                        sums, state, chance, model.logs[table + state * own_stride + each * stride]
                    )
    else:
        _add_wide_table(model, q, edge, first, end, sums)
    return int(size * (end - first))


@part
def _add_wide_table(
    model: Factors, q: Floats, edge: int, first: int, end: int, sums: Floats
) -> None:
    """The states turn like an odometer, so an entry renews only the last few partial products."""
    factor, axes, turned = model.edge_factor[edge], end - first, 0
    for axis in range(axes):
        sums[_STATES, axis] = 0.0
    sums[_CHANCES, 0] = 1.0
    for entry in range(model.table_start[factor], model.table_start[factor + 1]):
        for axis in range(turned, axes):
            chance = sums[_CHANCES, axis]
            if first + axis != edge:
                theirs = model.state_start[model.edge_variable[first + axis]]
                own = q[1, theirs + int(sums[_STATES, axis])]
                chance = max(chance * own, _TINY) if chance > 0 and own > 0 else 0.0
            sums[_CHANCES, axis + 1] = chance
        if sums[_CHANCES, axes] > 0:
            _add(sums, int(sums[_STATES, edge - first]), sums[_CHANCES, axes], model.logs[entry])
        for turned in range(axes - 1, -1, -1):
            variable = model.edge_variable[first + turned]
            sums[_STATES, turned] += 1
            if (
                sums[_STATES, turned]
                < model.state_start[variable + 1] - model.state_start[variable]
            ):
                break
            sums[_STATES, turned] = 0.0


@part
def _add(sums: Floats, state: int, chance: float, log: float) -> None:
    if log == -math.inf:
        sums[1, state] += chance
    else:
        sums[0, state] += chance * log


@part
def _add_violations(
    model: Factors,
    q: Floats,
    edge: int,
    first: int,
    is_parity: bool,
    sums: Floats,
    literals: Floats,
) -> None:
    """From the chances that the other literals are all false, or hold an even or odd number."""
    turn, before = model.turn[edge], _NO_LITERAL
    if turn > first:
        earlier = literals[turn - 1, 0], literals[turn - 1, 1]
        before = _joined(earlier, _literal(model, q, turn - 1), is_parity)
        literals[turn, 0], literals[turn, 1] = before
    even, odd = _joined(before, (literals[turn, 2], literals[turn, 3]), is_parity)
    when_false = int(model.negated[edge])
    sums[1, when_false] += odd if is_parity else even
    if is_parity:
        sums[1, 1 - when_false] += even


@part
def _literal(model: Factors, q: Floats, turn: int) -> _Pair:
    edge = model.in_turn[turn]
    start, negated = model.state_start[model.edge_variable[edge]], int(model.negated[edge])
    return q[1, start + negated], q[1, start + 1 - negated]


@part
def _joined(a: _Pair, b: _Pair, is_parity: bool) -> _Pair:
    if is_parity:
        return a[0] * b[0] + a[1] * b[1], a[0] * b[1] + a[1] * b[0]
    return max(a[0] * b[0], _TINY) if a[0] > 0 and b[0] > 0 else 0.0, 0.0
