"""Updating log messages in place, in a given order, with damping."""

from typing import NamedTuple

from bethelab.arrays import Bools, Floats, Ints
from bethelab.bp.logs.updates import (
    LOG_ZERO,
    Graph,
    Scratch,
    factor_to_variables,
    fresh_message,
    gather_at_variable,
    message,
    message_residual,
    product_without,
    rescale,
)
from bethelab.compiled import bare_kernel, part
from bethelab.model import UNOBSERVED

DEEPEST = -1e200
"""Log messages can double at every sweep. They stop here, lest overflow look like a zero."""


class MessageBuffers(NamedTuple):
    """Messages being updated. `residuals` holds the largest so far: to factors, to variables.

    `excluded` marks the states that a zero or an observation has ruled out.
    """

    to_factor: Floats
    to_variable: Floats
    excluded: Bools
    residuals: Floats
    damping: float
    max_product: bool


@bare_kernel
def send(graph: Graph, buffers: MessageBuffers, scratch: Scratch, order: Ints) -> int:
    """Update these messages in turn, but stop at one that leaves its variable no state.

    Returns that message's place in `order`, or −1.
    """
    edges, gathered, place = len(graph.edge_variable), -1, 0
    while place < len(order):
        if order[place] < edges:
            edge = order[place]
            if graph.edge_variable[edge] != gathered:
                gathered = graph.edge_variable[edge]
                gather_at_variable(graph, gathered, buffers.to_variable, scratch)
            _send_to_factor(graph, buffers, scratch, edge)
            place += 1
            continue
        # Neighbouring edges of one factor are computed together, in either direction.
        gathered, stop = -1, place + 1
        first = last = order[place] - edges
        while stop < len(order):
            edge = order[stop] - edges
            if edge < 0 or graph.edge_factor[edge] != graph.edge_factor[first]:
                break
            if edge != first - 1 and edge != last + 1:
                break
            first, last, stop = min(first, edge), max(last, edge), stop + 1
        factor_to_variables(graph, first, last + 1, buffers.to_factor, buffers.max_product, scratch)
        while place < stop:
            edge = order[place] - edges
            if not _store(graph, buffers, edge, fresh_message(graph, first, edge, scratch)):
                return place
            place += 1
    return -1


@part
def _send_to_factor(graph: Graph, buffers: MessageBuffers, scratch: Scratch, edge: int) -> None:
    stored = message(graph, buffers.to_factor, edge)
    fresh = scratch.fresh[: len(stored)]
    product_without(message(graph, buffers.to_variable, edge), scratch, fresh)
    buffers.residuals[0] = max(buffers.residuals[0], message_residual(stored, fresh))
    for state in range(len(stored)):
        stored[state] = fresh[state]


@part
def _store(graph: Graph, buffers: MessageBuffers, edge: int, fresh: Floats) -> bool:
    """m ← m^damping · fresh^(1 − damping). Returns whether the variable still has a state."""
    stored = message(graph, buffers.to_variable, edge)
    rescale(fresh)
    buffers.residuals[1] = max(buffers.residuals[1], message_residual(stored, fresh))
    variable, has_new_zero = graph.edge_variable[edge], False
    excluded = buffers.excluded[graph.state_start[variable] : graph.state_start[variable + 1]]
    for state in range(len(stored)):
        value = fresh[state]
        if value == LOG_ZERO:
            has_new_zero |= not excluded[state]
            stored[state], excluded[state] = LOG_ZERO, True
        else:
            if buffers.damping and stored[state] > LOG_ZERO:
                value += buffers.damping * (stored[state] - value)
            stored[state] = max(value, DEEPEST)
    if buffers.damping:
        rescale(stored)
    if not has_new_zero:
        return True
    possible = 0
    for state in range(len(stored)):
        possible += not excluded[state]
    return possible > 0


@bare_kernel
def mark_excluded(graph: Graph, to_variable: Floats, excluded: Bools) -> None:
    for variable in range(len(graph.observed)):
        observed, start = graph.observed[variable], graph.state_start[variable]
        for state in range(graph.state_start[variable + 1] - start):
            excluded[start + state] = observed != UNOBSERVED and observed != state
    for edge in range(len(graph.edge_variable)):
        incoming = message(graph, to_variable, edge)
        for state in range(len(incoming)):
            if incoming[state] == LOG_ZERO:
                excluded[graph.state_start[graph.edge_variable[edge]] + state] = True
