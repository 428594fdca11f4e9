"""Linear stability of BP: whether a fixed point attracts or repels parallel updates.

A change δ of the log messages to a factor changes those from it, to first order, by

    δ(a→i)(x) = Σ_{j∈∂a∖i} Σ_y p(xⱼ = y | xᵢ = x) δ(j→a)(y),

and δ(i→a) = Σ_{b∈∂i∖a} δ(b→i). The Jacobian is the product of the two maps. It is never formed,
since at a hub it is dense.
"""

import math

import numpy as np
from scipy import sparse

from bethelab.arrays import Floats, Ints, elements_of, row_of_each, starts_of
from bethelab.bp.logs.node_terms import log_beliefs
from bethelab.bp.logs.updates import (
    LOG_ZERO,
    Graph,
    Scratch,
    factor_to_variables,
    graph_of,
    message,
    scratch_for,
)
from bethelab.bp.messages import SLICE_WORK, sweep_work
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.spectra import LinearMap, radius
from bethelab.bp.two_core import two_core
from bethelab.compiled import bare_kernel
from bethelab.model import limits
from bethelab.progress import Progress, silent

MOST_DERIVATIVES = 10**8


def spectral_radius(snapshot: Snapshot, progress: Progress = silent) -> float:
    """The largest |eigenvalue| of the Jacobian of an undamped parallel sweep at these messages.

    A fixed point is stable below 1. On a forest it is 0.
    """
    return radius(*_jacobian(snapshot, progress), progress)


def _jacobian(snapshot: Snapshot, progress: Progress) -> tuple[int, LinearMap]:
    """The Jacobian's size, and a function that multiplies by it.

    A coordinate is ln m(a→i)(x) − ln m(a→i)(x₀), where x₀ is the first possible state of i.

    Impossible states and edges on no loop add only zero eigenvalues, which rounding would blow
    up, so they are left out.
    """
    flat, structure = snapshot.flat, snapshot.flat.structure
    logs = snapshot.log_to_variable
    progress(0.0)
    possible = log_beliefs(flat, logs) > LOG_ZERO
    progress(0.0)
    owners = row_of_each(structure.state_start)
    choices = np.bincount(owners[possible], minlength=structure.variable_count)
    in_core = two_core(structure, choices[structure.edge_variable] > 1)

    progress(0.0)
    entry_state = elements_of(structure.state_start, structure.edge_variable)
    entry_edge = row_of_each(structure.message_start)
    entries = np.flatnonzero(possible[entry_state] & in_core[entry_edge])
    if not len(entries):
        return 0, np.copy
    is_first = np.diff(entry_edge[entries], prepend=-1) > 0
    references = entries[is_first][np.cumsum(is_first) - 1][~is_first]
    entries = entries[~is_first]

    at_factors = _factor_derivatives(snapshot, entries, references, entry_edge[entries], progress)
    size, states = len(entries), entry_state[entries]
    at_variables = sparse.csr_array((np.ones(size), (states, np.arange(size))))
    return size, lambda delta: at_factors @ ((at_variables @ delta)[states] - delta)


def _factor_derivatives(
    snapshot: Snapshot, entries: Ints, references: Ints, edges: Ints, progress: Progress
) -> sparse.csr_array:
    """p(xⱼ = y | xᵢ = x) − p(xⱼ = y | xᵢ = x₀), between the coordinates of each factor."""
    flat, structure = snapshot.flat, snapshot.flat.structure
    progress(0.0)
    factors = structure.edge_factor[edges]
    coordinate_start = starts_of(np.bincount(factors, minlength=structure.factor_count))
    row_start = starts_of(np.diff(coordinate_start)[factors])
    limits.within(MOST_DERIVATIVES, row_start[-1], "derivatives of messages")
    values, scratch = np.zeros(row_start[-1]), scratch_for(flat)
    to_factor = Snapshot.from_messages(flat, snapshot.log_to_variable).log_to_factor.copy()
    whole, shares, saved = (np.empty_like(scratch.fresh) for _ in range(3))
    stride = max(1, SLICE_WORK * structure.factor_count // (sweep_work(flat) * len(saved)))
    for first in range(0, structure.factor_count, stride):
        progress(0.2 * first / structure.factor_count)
        coordinates = coordinate_start[first : first + stride + 1], entries, references, edges
        _differentiate(
            graph_of(flat),
            to_factor,
            snapshot.max_product,
            coordinates,
            (scratch, whole, shares, saved),
            row_start,
            values,
        )
    columns = elements_of(coordinate_start, factors)
    matrix = sparse.csr_array((values, columns, row_start), shape=(len(entries),) * 2)
    matrix.eliminate_zeros()
    return matrix


@bare_kernel
def _differentiate(
    graph: Graph,
    to_factor: Floats,
    max_product: bool,
    coordinates: tuple[Ints, Ints, Ints, Ints],
    space: tuple[Scratch, Floats, Floats, Floats],
    row_start: Ints,
    values: Floats,
) -> None:
    """p(xⱼ = y | xᵢ = x) is the share of m(a→i)(x) that is left when xⱼ is held at y."""
    starts, entries, references, edges = coordinates
    scratch, whole, shares, saved = space
    for index in range(len(starts) - 1):
        low, high = starts[index], starts[index + 1]
        if low == high:
            continue
        first, end = edges[low], edges[high - 1] + 1
        origin = graph.message_start[first]
        size = graph.message_start[end] - origin
        factor_to_variables(graph, first, end, to_factor, max_product, scratch)
        for entry in range(size):
            whole[entry] = scratch.fresh[entry]
        for column in range(low, high):
            held = message(graph, to_factor, edges[column])
            chosen = entries[column] - graph.message_start[edges[column]]
            # Constraints renormalise their inputs, so the held state's weight is put back below.
            weight = 0.0 if max_product or held[chosen] == LOG_ZERO else held[chosen]
            for state in range(len(held)):
                saved[state] = held[state]
                held[state] = held[state] - weight if state == chosen else LOG_ZERO
            factor_to_variables(graph, first, end, to_factor, max_product, scratch)
            for state in range(len(held)):
                held[state] = saved[state]
            for entry in range(size):
                share = 0.0
                if whole[entry] > LOG_ZERO:
                    gap = scratch.fresh[entry] + weight - whole[entry]
                    share = (1.0 if gap == 0 else 0.0) if max_product else math.exp(gap)
                shares[entry] = share
            for row in range(low, high):
                if edges[row] != edges[column]:
                    value = shares[entries[row] - origin] - shares[references[row] - origin]
                    values[row_start[row] + column - low] = value
