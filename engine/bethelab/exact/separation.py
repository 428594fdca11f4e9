"""Tables that factorise, f(x, y) = g(x) h(y), join nothing: at β = 0 all positive tables do."""

import math
from dataclasses import replace

import numpy as np

from bethelab.arrays import Bools, Floats, Ints, read_only
from bethelab.compiled import bare_kernel, part
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind, Structure

_ROUNDING = 4e-16


def separated(model: Pruned) -> Pruned:
    """The same weights, with every variable that factors out of a table in a table of its own."""
    structure = model.structure
    variable, states = structure.edge_variable, structure.cardinalities
    loose, kept = np.zeros(structure.edge_count, bool), np.ones(len(model.logs), bool)
    own_logs = np.zeros(structure.state_start[-1])
    edges = (structure.edge_start, read_only(variable), structure.state_start)
    is_table = model.kinds == Kind.TABLE.value
    if not _factor_out(edges, is_table, read_only(model.logs), loose, kept, own_logs):
        return model
    is_freed = np.bincount(variable[loose], minlength=len(states)) > 0
    freed = np.flatnonzero(is_freed)
    arities = np.bincount(structure.edge_factor[~loose], minlength=structure.factor_count)
    return replace(
        model,
        structure=Structure(
            states, np.append(arities, np.ones_like(freed)), np.append(variable[~loose], freed)
        ),
        kinds=np.append(model.kinds, np.full(len(freed), Kind.TABLE, np.int8)),
        edge_negated=np.append(model.edge_negated[~loose], np.zeros(len(freed), bool)),
        logs=np.append(model.logs[kept], own_logs[np.repeat(is_freed, states)]),
    )


@bare_kernel
def _factor_out(
    edges: tuple[Ints, Ints, Ints],
    is_table: Bools,
    logs: Floats,
    loose: Bools,
    kept: Bools,
    own_logs: Floats,
) -> bool:
    """With (x*, y*) a table's largest entry, x is `loose` if f(x, y) f(x*, y*) = f(x*, y) f(x, y*).

    Then f(x*, y) is `kept`, and f(x, y*) / f(x*, y*) joins x's `own_logs`. False if none is loose.
    """
    edge_start, edge_variable, state_start = edges
    found, stop = False, 0
    for factor in range(len(is_table)):
        if not is_table[factor]:
            continue
        stride = 1
        for edge in range(edge_start[factor], edge_start[factor + 1]):
            stride *= state_start[edge_variable[edge] + 1] - state_start[edge_variable[edge]]
        start, top, stop = stop, stop, stop + stride
        if edge_start[factor + 1] - edge_start[factor] < 2:
            continue
        for entry in range(start, stop):
            top = entry if logs[entry] > logs[top] else top
        for edge in range(edge_start[factor], edge_start[factor + 1]):
            first = state_start[edge_variable[edge]]
            states = state_start[edge_variable[edge] + 1] - first
            stride //= states
            best = (top - start) // stride % states
            loose[edge] = _is_loose(logs[start:stop], kept[start:stop], top - start, stride, states)
            if loose[edge]:
                found = True
                for state in range(states):
                    own_logs[first + state] += logs[top + (state - best) * stride] - logs[top]
                for run in range(start, stop, stride * states):
                    for state in range(states):
                        if state != best:
                            for entry in range(run + state * stride, run + (state + 1) * stride):
                                kept[entry] = False
    return found


@part
def _is_loose(logs: Floats, kept: Bools, top: int, stride: int, states: int) -> bool:
    """Of the axis with this stride. What earlier axes have not `kept` follows from the rest."""
    best = top // stride % states
    for run in range(0, len(logs), stride * states):
        for state in range(states if kept[run] else 0):
            move = (state - best) * stride
            for entry in range(run + state * stride, run + (state + 1) * stride):
                one, other = logs[entry] + logs[top], logs[entry - move] + logs[top + move]
                size = 4 + 2 * math.fabs(logs[top]) + math.fabs(max(one, other))
                if math.fabs(one - other) > _ROUNDING * size:  # False for −∞ − (−∞).
                    return False
    return True
