"""The two update rules of BP, compiled, on logarithms of messages: right at any range.

A zero is −∞. Stored messages are scaled so that their largest entry is ln 1 = 0.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints
from bethelab.bp.logs.kinds import PARITY, TABLE, recognised_kinds
from bethelab.caching import once_for_each
from bethelab.compiled import inlined, part
from bethelab.model import UNOBSERVED, FlatGraph

LOG_ZERO = -math.inf
NEGLIGIBLE = -50.0  # e^−50 adds nothing to 1, even ten thousand times over.
ROUNDING = 4 * np.finfo(float).eps


class Graph(NamedTuple):
    """The arrays of a `FlatGraph`, in a form that kernels take."""

    edge_start: Ints
    edge_variable: Ints
    edge_factor: Ints
    variable_edge_start: Ints
    variable_edges: Ints
    state_start: Ints
    message_start: Ints
    observed: Ints
    kinds: NDArray[np.int8]
    negated: Bools
    table_first: Ints
    table_sizes: Ints
    log_entries: Floats


class Scratch(NamedTuple):
    """Work space for kernels: `fresh` receives new messages, the rest hold partial sums."""

    fresh: Floats
    terms: Floats
    high: Floats
    low: Floats
    zeros: Floats


@once_for_each
def graph_of(flat: FlatGraph) -> Graph:
    structure = flat.structure
    return Graph(
        structure.edge_start,
        structure.edge_variable,
        structure.edge_factor,
        structure.variable_edge_start,
        structure.variable_edges,
        structure.state_start,
        structure.message_start,
        flat.observed,
        *recognised_kinds(flat),
        flat.tables.first,
        flat.tables.sizes,
        flat.log_entries,
    )


def scratch_for(flat: FlatGraph) -> Scratch:
    return Scratch(*map(np.empty, _scratch_sizes(flat)))


@once_for_each
def _scratch_sizes(flat: FlatGraph) -> tuple[int, ...]:
    structure = flat.structure
    states = structure.cardinalities.max(initial=0)
    fresh = np.diff(structure.message_start[structure.edge_start]).max(initial=states)
    terms = flat.table_sizes.max(initial=states + 4 * structure.arities.max(initial=0))
    return fresh, terms, states, states, states


@inlined
def message(graph: Graph, messages: Floats, edge: int) -> Floats:
    return messages[graph.message_start[edge] : graph.message_start[edge + 1]]


@part
def largest(values: Floats) -> float:
    top = LOG_ZERO
    for value in values:
        top = value if value > top else top
    return top


@part
def rescale(logs: Floats) -> None:
    top = largest(logs)
    if top > LOG_ZERO:
        for state in range(len(logs)):
            logs[state] -= top


@part
def log_sum(logs: Floats) -> float:
    """ln Σ exp."""
    top, total = largest(logs), 0.0
    for value in logs:
        if value == top:
            total += 1.0
        elif value - top > NEGLIGIBLE:
            total += math.exp(value - top)
    return top if total == 1.0 else top + math.log(total)


@part
def message_residual(old: Floats, new: Floats, above: float = LOG_ZERO) -> float:
    """The residual of one message: max − min over its states of ln new − ln old.

    It does not depend on how either is normalised, and is ∞ when a new zero appears. States that
    are not `above` a level either before or after do not count.
    """
    most, least, size = -math.inf, math.inf, 0.0
    for state in range(len(old)):
        if max(old[state], new[state]) > above:
            if old[state] == LOG_ZERO or new[state] == LOG_ZERO:
                return math.inf
            step = new[state] - old[state]
            most, least, size = max(most, step), min(least, step), max(size, abs(new[state]))
    return max(0.0, most - least - ROUNDING * size)


# Variables


@part
def gather_at_variable(graph: Graph, variable: int, to_variable: Floats, scratch: Scratch) -> None:
    """∏ₐ m(a→i), kept so that any one message can be taken out again.

    Zeros are counted, not multiplied, and the sum of logarithms has twice the usual precision
    (`high` + `low`), so that neither a hub nor one huge message swamps the rest.
    """
    observed = graph.observed[variable]
    first, end = graph.variable_edge_start[variable], graph.variable_edge_start[variable + 1]
    for state in range(graph.state_start[variable + 1] - graph.state_start[variable]):
        high, low = 0.0, 0.0
        zeros = 1.0 if observed != UNOBSERVED and observed != state else 0.0
        for edge in graph.variable_edges[first:end]:
            value = to_variable[graph.message_start[edge] + state]
            if value == LOG_ZERO:
                zeros += 1.0
            else:
                high, error = exact_sum(high, value)
                low += error
        scratch.high[state], scratch.low[state], scratch.zeros[state] = high, low, zeros


@part
def product_without(left_out: Floats, scratch: Scratch, out: Floats) -> float:
    """m(i→a) ∝ ∏_{b∈∂i∖a} m(b→i), from what was gathered. Returns ln of the scale taken out.

    With an empty `left_out` this is the belief.
    """
    top = LOG_ZERO
    for state in range(len(out)):
        own = left_out[state] if len(left_out) else 0.0
        if scratch.zeros[state] > (own == LOG_ZERO):
            out[state], scratch.terms[state] = LOG_ZERO, 0.0
        else:
            out[state], error = exact_sum(scratch.high[state], 0.0 if own == LOG_ZERO else -own)
            scratch.terms[state] = scratch.low[state] + error
            top = max(top, out[state] + scratch.terms[state])
    if top == LOG_ZERO:
        return LOG_ZERO
    rest = LOG_ZERO
    for state in range(len(out)):
        out[state] = (out[state] - top) + scratch.terms[state]
        rest = max(rest, out[state])
    for state in range(len(out)):
        out[state] -= rest
    return top + rest


@part
def exact_sum(a: float, b: float) -> tuple[float, float]:
    """a + b, and the error of its rounding (Knuth's two-sum)."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


# Factors


@part
def factor_to_variables(
    graph: Graph, first: int, end: int, to_factor: Floats, max_product: bool, scratch: Scratch
) -> None:
    """m(a→i)(xᵢ) = Σ_{xₐ∖xᵢ} fₐ(xₐ) ∏_{j∈∂a∖i} m(j→a)(xⱼ), on a stretch of one factor's edges.

    They are left end to end, not rescaled, in `scratch.fresh`. Max-product takes max for Σ.
    """
    factor = graph.edge_factor[first]
    if graph.kinds[factor] != TABLE:
        _from_constraint(graph, factor, first, end, to_factor, max_product, scratch)
        return
    for edge in range(first, end):
        out = fresh_message(graph, first, edge, scratch)
        _from_table(graph, factor, edge, to_factor, max_product, scratch.terms, out)


@inlined
def fresh_message(graph: Graph, first: int, edge: int, scratch: Scratch) -> Floats:
    origin = graph.message_start[first]
    return scratch.fresh[
        graph.message_start[edge] - origin : graph.message_start[edge + 1] - origin
    ]


@part
def weigh_table(graph: Graph, factor: int, left_out: int, to_factor: Floats, terms: Floats) -> int:
    """Fill `terms` with ∏ m(j→a) over all edges but `left_out`, and return how many there are."""
    count, terms[0] = 1, 0.0
    for edge in range(graph.edge_start[factor + 1] - 1, graph.edge_start[factor] - 1, -1):
        if edge != left_out:
            incoming = message(graph, to_factor, edge)
            for state in range(len(incoming) - 1, -1, -1):
                for term in range(count):
                    terms[state * count + term] = terms[term] + incoming[state]
            count *= len(incoming)
    return count


@part
def _from_table(
    graph: Graph,
    factor: int,
    edge: int,
    to_factor: Floats,
    max_product: bool,
    terms: Floats,
    out: Floats,
) -> None:
    table = graph.log_entries[graph.table_first[factor] :]
    count, stride = weigh_table(graph, factor, edge, to_factor, terms), 1
    for later in range(edge + 1, graph.edge_start[factor + 1]):
        stride *= graph.message_start[later + 1] - graph.message_start[later]
    # With one state there is no room after the products, and no further need of them.
    summands = terms[count : 2 * count] if len(out) > 1 else terms[:count]
    for state in range(len(out)):
        entry, run = state * stride, 0
        for term in range(count):
            summands[term] = table[entry + run] + terms[term]
            run += 1
            if run == stride:
                entry, run = entry + len(out) * stride, 0
        out[state] = largest(summands) if max_product else log_sum(summands)


# A parity check or clause needs one bit about a set of literals: whether an odd number is true,
# or whether any is. A `Pair` holds the weights of no and of yes, and two sets join in O(1).

Pair = tuple[float, float]
_PLAIN, _LOGS, MAXIMA = range(3)
_PLAIN_RANGE = -300.0


@part
def _from_constraint(
    graph: Graph,
    factor: int,
    first: int,
    end: int,
    to_factor: Floats,
    max_product: bool,
    scratch: Scratch,
) -> None:
    """Each message joins the literals before its own with those after it: O(arity) for all."""
    start, stop = graph.edge_start[factor], graph.edge_start[factor + 1]
    is_parity, terms = graph.kinds[factor] == PARITY, scratch.terms
    numbers = MAXIMA if max_product else _PLAIN
    for value in to_factor[graph.message_start[start] : graph.message_start[stop]]:
        if numbers == _PLAIN and LOG_ZERO < value < _PLAIN_RANGE:
            numbers = _LOGS
    nothing = (1.0, 0.0) if numbers == _PLAIN else (0.0, LOG_ZERO)

    after = nothing
    for edge in range(stop - 1, start - 1, -1):
        slot = 4 * (edge - start)
        own = literal(graph, to_factor, edge)
        own = _as_probabilities(own) if numbers == _PLAIN else own
        terms[slot], terms[slot + 1] = own
        terms[slot + 2], terms[slot + 3] = after
        if edge > first:
            after = join(after, own, is_parity, numbers)
    before = nothing
    for edge in range(start, end):
        slot = 4 * (edge - start)
        if edge >= first:
            others = join(before, (terms[slot + 2], terms[slot + 3]), is_parity, numbers)
            false, true = to_literal(others, is_parity, numbers)
            if numbers == _PLAIN:
                false, true = math.log(false), math.log(true)
            out, negated = fresh_message(graph, first, edge, scratch), int(graph.negated[edge])
            out[negated], out[1 - negated] = false, true
        if edge + 1 < end:
            before = join(before, (terms[slot], terms[slot + 1]), is_parity, numbers)


@part
def literal(graph: Graph, to_factor: Floats, edge: int) -> Pair:
    """The log weights with which an edge's literal is false and true."""
    start, negated = graph.message_start[edge], int(graph.negated[edge])
    return to_factor[start + negated], to_factor[start + 1 - negated]


@part
def to_literal(others: Pair, is_parity: bool, numbers: int) -> Pair:
    """The weights that a constraint gives to one literal's being false and true."""
    no, yes = others
    return (no, yes) if is_parity else (yes, _plus(no, yes, numbers))


@part
def _as_probabilities(logs: Pair) -> Pair:
    false, true = logs
    if false == LOG_ZERO and true == LOG_ZERO:
        return 0.0, 0.0
    odds = math.exp(-abs(false - true))
    likelier = 1.0 / (1.0 + odds)
    return (likelier, odds * likelier) if false > true else (odds * likelier, likelier)


@part
def join(a: Pair, b: Pair, is_parity: bool, numbers: int) -> Pair:
    """Nothing is subtracted, so a tiny weight keeps all its digits."""
    if numbers == _PLAIN:
        neither, both, one, other = a[0] * b[0], a[1] * b[1], a[0] * b[1], a[1] * b[0]
    else:
        neither, both, one, other = a[0] + b[0], a[1] + b[1], a[0] + b[1], a[1] + b[0]
    just_one = _plus(one, other, numbers)
    if is_parity:
        return _plus(neither, both, numbers), just_one
    return neither, _plus(just_one, both, numbers)


@part
def _plus(a: float, b: float, numbers: int) -> float:
    if numbers == _PLAIN:
        return a + b
    top, rest = max(a, b), min(a, b)
    if numbers == MAXIMA or rest == LOG_ZERO or rest - top < NEGLIGIBLE:
        return top
    return top + math.log1p(math.exp(rest - top))
