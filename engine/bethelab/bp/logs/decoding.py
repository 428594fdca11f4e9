"""Decoding: choosing one configuration from the messages, consistently even where beliefs tie."""

from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.bp.logs.kinds import PARITY, TABLE
from bethelab.bp.logs.schedules import breadth_first
from bethelab.bp.logs.updates import (
    LOG_ZERO,
    MAXIMA,
    Graph,
    Scratch,
    factor_to_variables,
    graph_of,
    join,
    largest,
    literal,
    message,
    scratch_for,
    to_literal,
)
from bethelab.bp.messages import SLICE_WORK, LogMessages, sweep_work
from bethelab.compiled import bare_kernel, part
from bethelab.model import UNOBSERVED
from bethelab.progress import Tick, unwatched


class _Literals(NamedTuple):
    """Partial sums that make a wide constraint cost its arity, not the square of it: a `Pair` for
    the literals that each has `fixed` so far, and one for those that come `later` than an edge."""

    fixed: Floats
    later: Floats


def decode(messages: LogMessages, tick: Tick = unwatched) -> Ints:
    """Fix the variables in breadth-first order, each to its best state given those before it."""
    flat, structure, graph = messages.flat, messages.flat.structure, graph_of(messages.flat)
    tick()
    order = breadth_first(structure)[0]
    tick()
    to_factor = messages.answered(tick).to_factor
    literals = _Literals(np.empty((structure.factor_count, 2)), np.empty((structure.edge_count, 2)))
    if graph.kinds.any():
        literals.fixed[:] = 0.0, LOG_ZERO
        _join_later(graph, order, to_factor, literals)
        literals.fixed[:] = 0.0, LOG_ZERO
    states, scratch = np.zeros(structure.variable_count, np.int64), scratch_for(flat)
    stride = max(1, SLICE_WORK * len(order) // sweep_work(flat))
    for first in range(0, len(order), stride):
        tick()
        _decode(graph, order[first : first + stride], to_factor, literals, scratch, states)
    return states


@bare_kernel
def _join_later(graph: Graph, order: Ints, to_factor: Floats, literals: _Literals) -> None:
    for variable in order[::-1]:
        start, stop = graph.variable_edge_start[variable], graph.variable_edge_start[variable + 1]
        for edge in graph.variable_edges[start:stop]:
            so_far = literals.fixed[graph.edge_factor[edge]]
            literals.later[edge, 0], literals.later[edge, 1] = so_far[0], so_far[1]
            _join_literal(graph, edge, to_factor, literals)


@bare_kernel
def _decode(
    graph: Graph,
    order: Ints,
    to_factor: Floats,
    literals: _Literals,
    scratch: Scratch,
    states: Ints,
) -> None:
    scores = scratch.high
    for variable in order:
        count = graph.state_start[variable + 1] - graph.state_start[variable]
        start, stop = graph.variable_edge_start[variable], graph.variable_edge_start[variable + 1]
        for state in range(count):
            scores[state] = 0.0
        for edge in graph.variable_edges[start:stop]:
            _message_from_factor(graph, edge, to_factor, literals, scratch)
            # On a loop, earlier choices may have broken a factor for good. It is then ignored.
            if largest(scratch.fresh[:count]) > LOG_ZERO:
                for state in range(count):
                    scores[state] += scratch.fresh[state]
        best = graph.observed[variable]
        if best == UNOBSERVED:
            best = 0
            for state in range(count):
                best = state if scores[state] > scores[best] else best
        states[variable] = best
        for edge in graph.variable_edges[start:stop]:
            outgoing = message(graph, to_factor, edge)
            for state in range(count):
                outgoing[state] = 0.0 if state == best else LOG_ZERO
            _join_literal(graph, edge, to_factor, literals)


@part
def _message_from_factor(
    graph: Graph, edge: int, to_factor: Floats, literals: _Literals, scratch: Scratch
) -> None:
    """Leaves the max-product message to the edge's variable in `scratch.fresh`."""
    factor = graph.edge_factor[edge]
    if graph.kinds[factor] == TABLE:
        factor_to_variables(graph, edge, edge + 1, to_factor, True, scratch)
        return
    fixed, later = literals.fixed[factor], literals.later[edge]
    is_parity, negated = graph.kinds[factor] == PARITY, int(graph.negated[edge])
    others = join((fixed[0], fixed[1]), (later[0], later[1]), is_parity, MAXIMA)
    scratch.fresh[negated], scratch.fresh[1 - negated] = to_literal(others, is_parity, MAXIMA)


@part
def _join_literal(graph: Graph, edge: int, to_factor: Floats, literals: _Literals) -> None:
    factor = graph.edge_factor[edge]
    if graph.kinds[factor] != TABLE:
        fixed, own = literals.fixed[factor], literal(graph, to_factor, edge)
        fixed[0], fixed[1] = join((fixed[0], fixed[1]), own, graph.kinds[factor] == PARITY, MAXIMA)
