"""Starting messages that lean towards ordered configurations, and so reach the ordered phases.

There are two configurations for each state k. In one, every variable is in state k. The other
grows greedily from a variable in state k, and finds the order of an antiferromagnet, or of a
magnet whose states are numbered differently from site to site.
"""

import math

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.bp.logs.kinds import PARITY, TABLE
from bethelab.bp.logs.schedules import breadth_first
from bethelab.bp.logs.updates import LOG_ZERO, Graph, graph_of
from bethelab.bp.messages import LogMessages, message_entries
from bethelab.caching import once_for_each
from bethelab.compiled import bare_kernel, part
from bethelab.model import UNOBSERVED, FlatGraph, Structure

_MOST_STATES, _MOST_KEPT = 64, 12
_LEAN, _NOISE = 4.0, 0.1
_BROKEN = -100.0  # the log weight at which a zero counts, when configurations are compared
_UNSET = -1


def is_code(flat: FlatGraph) -> bool:
    """Whether parity checks are all that joins the variables."""
    kinds, arities = graph_of(flat).kinds, flat.structure.arities
    return bool(kinds.any() and (kinds[arities > 1] == PARITY).all())


def leaning_towards(flat: FlatGraph, states: Ints, random: np.random.Generator) -> LogMessages:
    """Messages that favour a configuration, with noise that breaks what symmetry it has.

    The bits of a parity check lean nowhere, since the start might be the word that was sent.
    """
    structure, graph = flat.structure, graph_of(flat)
    leans = np.full(structure.variable_count, _LEAN)
    if graph.kinds.any():
        leans[structure.edge_variable[graph.kinds[structure.edge_factor] == PARITY]] = 0
    by_state = _NOISE * random.random(structure.state_start[-1])
    by_state[structure.state_start[:-1] + states] += leans
    logs = np.empty(message_entries(structure))
    _copy_to_edges(graph, by_state, logs)
    return LogMessages(flat, False, logs, logs)


@once_for_each
def ordered_configurations(flat: FlatGraph) -> list[Ints]:
    """The heaviest few, heaviest first. Of those that weigh the same, two stand for all."""
    graph, counts = graph_of(flat), flat.structure.cardinalities
    order, scores = _search_order(flat.structure), np.empty(counts.max())
    observed = np.flatnonzero(flat.observed != UNOBSERVED)
    kept: list[tuple[float, Ints]] = []
    for state in range(min(len(scores), _MOST_STATES)):
        grown = np.full(len(counts), _UNSET)
        _grow(graph, order, state, scores, grown)
        for states in np.minimum(state, counts - 1), grown:
            states[observed] = flat.observed[observed]
            weight = _log_weight(graph, states)
            equals = [other for its, other in kept if math.isclose(its, weight, abs_tol=1e-9)]
            if len(equals) < 2 and not any((states == other).all() for other in equals):
                kept.append((weight, states))
        kept = sorted(kept, key=lambda each: -each[0])[:_MOST_KEPT]
    return [states for _, states in kept]


@once_for_each
def _search_order(structure: Structure) -> Ints:
    return breadth_first(structure)[0]


@bare_kernel
def _grow(graph: Graph, order: Ints, preferred: int, scores: Floats, states: Ints) -> None:
    """Give each variable in turn the state that best suits the tables that it completes.

    Factors of one variable are ignored: the order is to come from the couplings.
    """
    for variable in order:
        count = graph.state_start[variable + 1] - graph.state_start[variable]
        for state in range(count):
            scores[state] = 0.0
        start, stop = graph.variable_edge_start[variable], graph.variable_edge_start[variable + 1]
        for place in range(start, stop):
            own = graph.variable_edges[place]
            factor = graph.edge_factor[own]
            first, end = graph.edge_start[factor], graph.edge_start[factor + 1]
            is_complete = graph.kinds[factor] == TABLE and end - first > 1
            entry, stride = 0, 0
            for edge in range(first, end if is_complete else first):
                size, other = _states_on(graph, edge), states[graph.edge_variable[edge]]
                if edge != own and other == _UNSET:
                    is_complete = False
                    break
                entry = entry * size + (0 if edge == own else other)
                stride = 1 if edge == own else stride * size
            for state in range(count if is_complete else 0):
                weight = graph.log_entries[graph.table_first[factor] + entry + state * stride]
                scores[state] += _BROKEN if weight == LOG_ZERO else weight
        best = preferred % count
        for step in range(1, count):
            state = (preferred + step) % count
            best = state if scores[state] > scores[best] else best
        states[variable] = best


@bare_kernel
def _log_weight(graph: Graph, states: Ints) -> float:
    """ln of a configuration's weight under the tables, ignoring checks and clauses."""
    total = 0.0
    for factor in range(len(graph.kinds)):
        if graph.kinds[factor] == TABLE:
            entry = 0
            for edge in range(graph.edge_start[factor], graph.edge_start[factor + 1]):
                entry = entry * _states_on(graph, edge) + states[graph.edge_variable[edge]]
            weight = graph.log_entries[graph.table_first[factor] + entry]
            total += _BROKEN if weight == LOG_ZERO else weight
    return total


@part
def _states_on(graph: Graph, edge: int) -> int:
    return int(graph.message_start[edge + 1] - graph.message_start[edge])


@bare_kernel
def _copy_to_edges(graph: Graph, by_state: Floats, logs: Floats) -> None:
    for edge, variable in enumerate(graph.edge_variable):
        for state in range(_states_on(graph, edge)):
            logs[graph.message_start[edge] + state] = by_state[graph.state_start[variable] + state]
