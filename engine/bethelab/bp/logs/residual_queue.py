"""The residual schedule: always send the message that would change most.

Elidan, McGraw and Koller, "Residual belief propagation", UAI 2006.
"""

from typing import NamedTuple

import numpy as np

from bethelab.arrays import Bools, Floats, Ints
from bethelab.bp.logs.sending import MessageBuffers, send
from bethelab.bp.logs.updates import (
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

_NO_CHANGE = 1e-16
_TINY_LOG, _TINY_PRIORITY = -30.0, 1e-13


class ResidualQueue(NamedTuple):
    """A priority queue, as a tournament tree: message m is leaf `count + m`.

    A message that would not change has a priority of at most 0, the lower the later it was sent,
    so that such messages take turns. Those that leave a hub take no part.
    """

    priorities: Floats
    winners: Ints
    leaves_a_hub: Bools


def empty_queue(leaves_a_hub: Bools) -> ResidualQueue:
    count = len(leaves_a_hub)
    return ResidualQueue(np.full(2 * count, -np.inf), np.arange(-count, count), leaves_a_hub)


@bare_kernel
def enqueue(
    graph: Graph,
    buffers: MessageBuffers,
    scratch: Scratch,
    queue: ResidualQueue,
    first: int,
    end: int,
    skipped: int,
) -> None:
    """Work out how much each message from these nodes would change. Variables come first.

    The message on the edge `skipped` is known not to have changed.
    """
    edges, variables = len(graph.edge_variable), len(graph.observed)
    for node in range(first, end):
        if node < variables:
            start, stop = graph.variable_edge_start[node], graph.variable_edge_start[node + 1]
            if start == stop or queue.leaves_a_hub[graph.variable_edges[start]]:
                continue
            gather_at_variable(graph, node, buffers.to_variable, scratch)
            for edge in graph.variable_edges[start:stop]:
                if edge != skipped:
                    stored = message(graph, buffers.to_factor, edge)
                    fresh = scratch.fresh[: len(stored)]
                    product_without(message(graph, buffers.to_variable, edge), scratch, fresh)
                    _update_priority(queue, buffers, edge, stored, fresh)
        else:
            start, stop = graph.edge_start[node - variables], graph.edge_start[node - variables + 1]
            start, stop = start + (start == skipped), stop - (stop - 1 == skipped)
            if start >= stop or queue.leaves_a_hub[edges + start]:
                continue
            factor_to_variables(graph, start, stop, buffers.to_factor, buffers.max_product, scratch)
            for edge in range(start, stop):
                fresh = fresh_message(graph, start, edge, scratch)
                rescale(fresh)
                stored = message(graph, buffers.to_variable, edge)
                _update_priority(queue, buffers, edges + edge, stored, fresh)


@bare_kernel
def send_by_residual(
    graph: Graph,
    buffers: MessageBuffers,
    scratch: Scratch,
    queue: ResidualQueue,
    order: tuple[Ints, Ints],
    first: int,
    end: int,
) -> int:
    """Choose and send the messages from place `first` up to `end`. Returns as `send` does.

    `order` comes writable and read-only: given the first, `send` would be compiled over again.
    """
    chosen, sent = order
    edges, variables = len(graph.edge_variable), len(graph.observed)
    for place in range(first, end):
        best, residual = queue.winners[1], queue.priorities[1]
        chosen[place] = best
        if send(graph, buffers, scratch, sent[place : place + 1]) >= 0:
            return place
        edge = best if best < edges else best - edges
        # Damping leaves its share of the way still to go. After a new zero, 1 is a guess.
        damping = buffers.damping if best >= edges else 0.0
        left = damping * (1.0 if residual == np.inf else residual)
        _set_priority(queue, best, left if left > _NO_CHANGE else -1.0 - place)
        if residual > 0:
            node = (
                variables + graph.edge_factor[edge] if best < edges else graph.edge_variable[edge]
            )
            enqueue(graph, buffers, scratch, queue, node, node + 1, edge)
    return -1


@part
def _update_priority(
    queue: ResidualQueue, buffers: MessageBuffers, message_id: int, stored: Floats, fresh: Floats
) -> None:
    """A change in entries below e⁻³⁰ goes last, or ever-growing messages would block the rest."""
    residual = message_residual(stored, fresh)
    buffers.residuals[1] = max(buffers.residuals[1], residual)
    priority = max(message_residual(stored, fresh, _TINY_LOG), _TINY_PRIORITY * min(residual, 1.0))
    old = queue.priorities[len(queue.leaves_a_hub) + message_id]
    if priority != old and (priority > 0 or old > 0 or old == -np.inf):
        _set_priority(queue, message_id, priority)


@part
def _set_priority(queue: ResidualQueue, message_id: int, priority: float) -> None:
    priorities, winners = queue.priorities, queue.winners
    node = len(queue.leaves_a_hub) + message_id
    priorities[node] = priority
    while node > 1:
        node >>= 1
        best = 2 * node + (priorities[2 * node + 1] > priorities[2 * node])
        if winners[node] == winners[best] and priorities[node] == priorities[best]:
            break
        priorities[node], winners[node] = priorities[best], winners[best]
