"""The kernels of mean field: one variable's update, and the free energy of q = ∏ᵢ qᵢ."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints
from bethelab.bp.fast.simd import WIDTH, if_less, lane_sum, load, spread, store
from bethelab.compiled import bare_kernel, part
from bethelab.exact.pruning import SharedPruned
from bethelab.model import Kind

TABLE, PARITY = int(Kind.TABLE), int(Kind.PARITY)
ROUNDING = 1e-14
SLICE = 2_000_000  # table entries read between two reports of progress
_TINY = 1e-300  # keeps a chance that is not zero from underflowing to zero
_WIDE_PAIR = 256  # entries, from which lanes are quicker on a table of two variables
_ROWS, _COLUMNS, _MEANS, _ZEROS = range(2, 6)  # rows of the scratch space

_Pair = tuple[float, float]
"""The chances that some literals hold an even and an odd number; in a clause, that none is true."""
_NO_LITERAL = 1.0, 0.0


class Factors(NamedTuple):
    """A model as kernels read it. `logs` are ln f, without β, and a `TableStore`'s entries.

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
    table_first: Ints
    table_sizes: Ints
    logs: Floats
    in_turn: Ints
    turn: Ints

    @classmethod
    def of(cls, model: SharedPruned) -> "Factors":
        structure, tables = model.structure, model.log_tables
        in_turn = turn = np.empty(0, np.int64)
        if model.kinds.any():  # Only parity checks and clauses need these.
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
            tables.first,
            tables.sizes,
            tables.entries,
            in_turn,
            turn,
        )
        # Read-only throughout, so that one compilation serves every model.
        return cls(*(np.broadcast_to(array, array.shape) for array in arrays))  # type: ignore[arg-type]

    @property
    def sweep_work(self) -> int:
        """About the number of table entries that a sweep reads."""
        arities = np.diff(self.edge_start)
        reads = np.maximum(self.table_sizes, np.minimum(arities, 8))
        return int(arities @ reads) + len(self.state_start)

    def scratch(self) -> Floats:
        """Two rows of sums for a variable's states, and four for the sides of a table."""
        states, entries = (
            int(sizes.max(initial=1)) for sizes in (np.diff(self.state_start), self.table_sizes)
        )
        return np.empty((6, max(states, min(entries, math.isqrt(entries * states) + 1))))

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
            logs[factor] = model.logs[model.table_first[factor]]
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
    table = model.table_first[factor]
    size = model.table_sizes[factor]
    if model.kinds[factor] != TABLE:
        _add_violations(model, q, edge, first, model.kinds[factor] == PARITY, sums, literals)
        return 12
    if end - first == 1:
        for state in range(states):
            _add(sums, state, 1.0, model.logs[table + state])
    elif end - first == 2 and size < _WIDE_PAIR:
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
        return int(size + 8 * (end - first))
    return int(size * (end - first))


@part
def _add_wide_table(
    model: Factors, q: Floats, edge: int, first: int, end: int, sums: Floats
) -> None:
    """The table is a matrix, from its leading axes to the others, and as square as can be.

    Lanes run along its rows. They sum out the side that lacks the edge's variable.
    """
    entry = model.table_first[model.edge_factor[edge]]
    height, width, split = model.table_sizes[model.edge_factor[edge]], 1, end
    while split > first and width * _states(model, split - 1) < height:
        split -= 1
        height, width = height // _states(model, split), width * _states(model, split)
    rows, columns, means, zeros = sums[_ROWS], sums[_COLUMNS], sums[_MEANS], sums[_ZEROS]
    row_stride = _outer_product(model, q, first, split, edge, rows)
    column_stride = _outer_product(model, q, split, end, edge, columns)
    whole, logs = width - width % WIDTH, model.logs
    for place in range(height if edge < split else width):
        means[place] = zeros[place] = 0.0
    for row in range(height):
        chance, start = rows[row], entry + row * width
        if chance == 0:
            continue
        mean = zero = spread(0.0)
        for column in range(0, whole, WIDTH):
            values = load(logs, start + column)
            finite, is_zero = (
                if_less(-math.inf, values, values, 0.0),
                if_less(-math.inf, values, 0.0, 1.0),
            )
            if edge < split:
                mean += finite * load(columns, column)
                zero += is_zero * load(columns, column)
            else:
                store(means, column, load(means, column) + finite * chance)
                store(zeros, column, load(zeros, column) + is_zero * chance)
        if edge < split and whole:
            means[row], zeros[row] = lane_sum(mean), lane_sum(zero)
        for column in range(whole, width):
            place, weight = (row, columns[column]) if edge < split else (column, chance)
            if logs[start + column] == -math.inf:
                zeros[place] += weight
            else:
                means[place] += weight * logs[start + column]
    chances, count, stride = (
        (rows, height, row_stride) if edge < split else (columns, width, column_stride)
    )
    states, state, left = _states(model, edge), 0, stride
    for place in range(count):
        if chances[place] > 0:
            sums[0, state] += chances[place] * means[place]
            sums[1, state] += max(chances[place] * zeros[place], _TINY) if zeros[place] else 0.0
        left -= 1
        if not left:
            state, left = state + 1 if state + 1 < states else 0, stride


@part
def _states(model: Factors, edge: int) -> int:
    variable = model.edge_variable[edge]
    return int(model.state_start[variable + 1] - model.state_start[variable])


@part
def _outer_product(model: Factors, q: Floats, first: int, end: int, own: int, out: Floats) -> int:
    """Of the chances on these edges, with ones on the edge `own`. Returns that edge's stride."""
    out[0], count, stride = 1.0, 1, 0
    for edge in range(end - 1, first - 1, -1):
        theirs, stride = (
            model.state_start[model.edge_variable[edge]],
            count if edge == own else stride,
        )
        for state in range(_states(model, edge) - 1, -1, -1):
            chance = 1.0 if edge == own else q[1, theirs + state]
            for place in range(count):
                is_possible = chance > 0 and out[place] > 0
                out[state * count + place] = max(chance * out[place], _TINY) if is_possible else 0.0
        count *= _states(model, edge)
    return stride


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
