"""The Bethe free energy with a weight ρₐ on each factor's mutual information, and its sweeps.

    F = βU − Σᵢ Sᵢ + Σₐ ρₐ Iₐ,    Iₐ = Σ_{i∈a} Sᵢ − Sₐ

With ρ = 1 this is Bethe's. Each Sᵢ counts 1 − Σ_{a∈∂i} ρₐ times, and where that is negative F is
not convex in bᵢ. Replacing those entropies by their tangents leaves a convex problem. A sweep is
coordinate ascent on its dual (Heskes, Albers and Kappen, 2003):

    bₐ ∝ fₐ^(β/ρₐ) ∏_{i∈a} m(i→a)
    (1 + kᵢ) ln bᵢ = Σ_{a∈∂i} ρₐ ln m(a→i) + kᵢ ln qᵢ + constant
    m(i→a) = bᵢ / m(a→i)

where q is the linearisation point and kᵢ the convexity weight. With k = 0 this would be BP.
"""

import math
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bethelab.arrays import Bools, Floats, Ints, elements_of, read_only, row_of_each
from bethelab.bp.free_energy import ALMOST_ZERO
from bethelab.bp.logs.kinds import TABLE, recognised_kinds
from bethelab.bp.logs.node_terms import NodeTerms, node_terms, normalised
from bethelab.bp.logs.updates import (
    LOG_ZERO,
    Graph,
    Scratch,
    factor_to_variables,
    graph_of,
    largest,
    log_sum,
    scratch_for,
)
from bethelab.caching import cached_property
from bethelab.compiled import bare_kernel
from bethelab.errors import TooLargeError
from bethelab.model import FlatGraph, TableStore
from bethelab.model.stacked import along_axes, stacked_tables
from bethelab.progress import Tick, unwatched
from bethelab.variational.coordinates import ROUNDING, SLICE
from bethelab.variational.region_kernels import HORIZON

MOST_EDGES = 2_000_000
MOST_SWEEP_WORK = 400_000_000
FLOOR = -1000.0
"""A log belief stops falling here, far below the smallest double."""


@dataclass(frozen=True, eq=False)
class _ReweightedGraph(FlatGraph):
    """A model whose tables are raised to the power 1/ρₐ, on which BP's own kernels work."""

    edge_weights: Floats

    @cached_property
    def log_entries(self) -> Floats:
        logs = FlatGraph(**_fields_of(self)).log_entries
        return read_only(logs / np.repeat(self.edge_weights, self.table_sizes))


def _fields_of(flat: FlatGraph) -> dict[str, Any]:
    return {field.name: getattr(flat, field.name) for field in fields(FlatGraph)}


class _Rule(NamedTuple):
    """ρₐ and kᵢ, and the log belief below which a state that is not rising counts as settled."""

    edge_weights: Floats
    convexity_weights: Floats
    negligible: float


def work_at_variables(flat: FlatGraph) -> Floats:
    """About the table entries that each variable's update reads. Raises `TooLargeError`."""
    structure = flat.structure
    if structure.edge_count > MOST_EDGES:
        raise TooLargeError(f"the double loop takes at most {MOST_EDGES:,} edges")
    is_table = recognised_kinds(flat).kinds == TABLE
    reads = 16 + np.where(is_table, flat.table_sizes, 2 * structure.arities)
    if reads @ structure.arities > MOST_SWEEP_WORK:
        raise TooLargeError(f"one sweep would read more than {MOST_SWEEP_WORK:,} table entries")
    count = structure.variable_count
    work = np.bincount(structure.edge_variable, reads[structure.edge_factor], count)
    return np.add(work, 8, dtype=float)


class ReweightedModel:
    """A model with its edge weights ρ, on the states that are `possible`.

    A point is one array: the log messages m(i→a), and then the log beliefs bᵢ.
    """

    def __init__(self, flat: FlatGraph, possible: Bools, edge_weights: Floats, tol: float) -> None:
        structure, work = flat.structure, work_at_variables(flat)
        # Factors that share a table need not share ρ.
        own = replace(flat, tables=TableStore.unshared(flat.table_sizes, flat.weights))
        self.flat = _ReweightedGraph(**_fields_of(own), edge_weights=edge_weights)
        self.sweep_work = 1 + int(work.sum())
        self.entry_state = elements_of(structure.state_start, structure.edge_variable)
        self.state_variable = row_of_each(structure.state_start)
        self._possible, self._split = possible, len(self.entry_state)
        self.belief_part = slice(self._split, None)
        self._scratch, self._to_variable = scratch_for(flat), np.empty(self._split)
        cuts = np.flatnonzero(np.diff(np.cumsum(work) // SLICE, prepend=0))
        self._slices = list(pairwise([0, *cuts.tolist(), len(work)]))

        weights, count = edge_weights[structure.edge_factor], structure.variable_count
        self._counting_numbers = 1 - np.bincount(structure.edge_variable, weights, count)
        # The entropy of a factor with one free variable is that variable's, and cancels.
        is_free = np.bincount(self.state_variable, possible, count) > 1
        free = np.bincount(structure.edge_factor, is_free[structure.edge_variable])
        joining = weights * (free[structure.edge_factor] > 1)
        concavity = np.bincount(structure.edge_variable, joining, count) - 1.0
        negligible = math.log(min(tol or 1.0, 1e-9)) - 2
        self._rule = _Rule(edge_weights.copy(), np.maximum(concavity, 0), negligible)

    def point(self, log_beliefs: Floats, to_factor: Floats | None = None) -> Floats:
        """From beliefs at any scale. Without messages, each m(i→a) is bᵢ."""
        logs = np.where(self._possible, log_beliefs, LOG_ZERO)
        logs = normalised(logs, self.flat.structure.state_start)
        messages = logs[self.entry_state] if to_factor is None else to_factor
        return np.concatenate(
            [np.where(logs[self.entry_state] > LOG_ZERO, messages, LOG_ZERO), logs]
        )

    def normalised(self, point: Floats) -> Floats:
        return self.point(self.log_beliefs(point), self.to_factor(point))

    def to_factor(self, point: Floats) -> Floats:
        return point[: self._split]

    def log_beliefs(self, point: Floats) -> Floats:
        return point[self.belief_part]

    def at_every_entry(self, by_state: Floats) -> Floats:
        """A number for each state of each variable, laid out as a point is."""
        return np.concatenate([by_state[self.entry_state], by_state])

    def sweep(self, point: Floats, linearisation_point: Floats, tick: Tick = unwatched) -> Floats:
        """Update every variable in turn, in place. Returns the residual that each one had."""
        residuals = np.zeros(self.flat.structure.variable_count)
        parts = self.to_factor(point), self._to_variable, self.log_beliefs(point)
        graph, rule = graph_of(self.flat), self._rule
        for start, stop in self._slices:
            tick()
            _update(graph, rule, linearisation_point, parts, start, stop, self._scratch, residuals)
        return residuals

    def free_energy(self, point: Floats) -> float:
        """The Lagrangian: F where the beliefs are consistent, with an error of second order."""
        logs, weights = self.log_beliefs(point), self.flat.edge_weights
        beliefs, entry_factor = np.exp(logs), self.flat.structure.edge_factor[self._entry_edge]
        messages = self.to_factor(point)
        multipliers = _mean(beliefs[self.entry_state] * weights[entry_factor], messages)
        ln_z = float(weights @ self.factor_terms(point).factor_ln_z)
        return multipliers - self._variables_entropy(logs) - ln_z

    def belief_form(self, point: Floats) -> float:
        """F from the beliefs as they stand, with an error of first order in their disagreement."""
        terms = self.factor_terms(point)
        at_factors = self.flat.edge_weights @ (terms.factor_beta_energies - terms.factor_entropies)
        return float(at_factors) - self._variables_entropy(self.log_beliefs(point))

    def _variables_entropy(self, logs: Floats) -> float:
        return -_mean(np.exp(logs) * self._counting_numbers[self.state_variable], logs)

    def energy(self, point: Floats) -> float:
        """U = −Σₐ ⟨ln fₐ⟩. The kernel gives βU, so at β = 0 it is asked at a tiny β."""
        flat = self.flat
        if abs(flat.beta) < ALMOST_ZERO:
            flat = replace(flat, beta=ALMOST_ZERO)
        terms = node_terms(flat, *self._both_ways(point))
        return float(flat.edge_weights @ terms.factor_beta_energies) / flat.beta

    def factor_terms(self, point: Floats) -> NodeTerms:
        return node_terms(self.flat, *self._both_ways(point))

    def factor_marginals(self, point: Floats) -> Floats:
        """ln Σ bₐ over all but one variable, for each edge. It is ln bᵢ at a minimum."""
        logs = self.to_factor(point).copy()
        _add_replies(graph_of(self.flat), self.to_factor(point).copy(), self._scratch, logs)
        return normalised(logs, self.flat.structure.message_start)

    def factor_beliefs(self, point: Floats, factors: Ints) -> Floats:
        """bₐ for factors of one shape, stacked."""
        logs = stacked_tables(self.flat, factors, as_logs=True)
        for message in along_axes(
            self.flat.structure, factors, self.to_factor(point), by_edge=True
        ):
            logs += message
        starts = np.arange(len(factors) + 1) * (logs.size // len(factors))
        return np.asarray(np.exp(normalised(logs.ravel(), starts)).reshape(logs.shape))

    @cached_property
    def _entry_edge(self) -> Ints:
        return row_of_each(self.flat.structure.message_start)

    def _both_ways(self, point: Floats) -> tuple[Floats, Floats]:
        """Only the factors' terms are read, and they need no replies."""
        return self.to_factor(point).copy(), np.zeros(self._split)


def _mean(weights: Floats, logs: Floats) -> float:
    """Σ w ln x, with 0 ln 0 = 0."""
    return float((weights * np.where(weights != 0, logs, 0.0)).sum())


@bare_kernel
def _update(
    graph: Graph,
    rule: _Rule,
    linearisation_point: Floats,
    parts: tuple[Floats, Floats, Floats],
    start: int,
    stop: int,
    scratch: Scratch,
    residuals: Floats,
) -> None:
    """A residual is how far, in logarithms, a factor's marginal or the old belief was from the
    new belief; the belief's own step is taken without the damping that kᵢ gives it."""
    to_factor, to_variable, beliefs = parts
    for variable in range(start, stop):
        first, end = graph.state_start[variable], graph.state_start[variable + 1]
        old, new, sizes = beliefs[first:end], scratch.high[: end - first], scratch.low
        at = graph.variable_edge_start
        edges = graph.variable_edges[at[variable] : at[variable + 1]]
        convexity_weight = rule.convexity_weights[variable]
        for state in range(len(new)):
            new[state] = convexity_weight * linearisation_point[first + state]
            new[state] = new[state] if old[state] > LOG_ZERO else LOG_ZERO
            sizes[state] = abs(new[state])
        for edge in edges:
            factor_to_variables(graph, edge, edge + 1, to_factor, False, scratch)
            top, weight = LOG_ZERO, rule.edge_weights[graph.edge_factor[edge]]
            for state in range(len(new)):
                top = max(top, scratch.fresh[state]) if old[state] > LOG_ZERO else top
            for state in range(len(new)):
                reply = to_variable[graph.message_start[edge] + state] = scratch.fresh[state] - top
                new[state] += weight * reply
                sizes[state] += abs(reply)
        for state in range(len(new)):
            new[state] /= 1 + convexity_weight
        total, residual, rounding = log_sum(new), 0.0, 0.0
        for state in range(len(new)):
            if old[state] > LOG_ZERO:
                new[state] = max(new[state] - total, FLOOR)
                step = new[state] - old[state]
                if max(old[state], new[state] + HORIZON * max(step, 0.0)) > rule.negligible:
                    residual = max(residual, (1 + convexity_weight) * abs(step))
                    rounding = max(rounding, ROUNDING * sizes[state])
                old[state] = new[state]
        for edge in edges:
            low = graph.message_start[edge]
            message, reply = to_factor[low : low + len(new)], to_variable[low : low + len(new)]
            top, most, least = LOG_ZERO, -math.inf, math.inf
            for state in range(len(new)):
                top = max(top, message[state] + reply[state])
            for state in range(len(new)):
                if new[state] > LOG_ZERO:
                    marginal = message[state] + reply[state] - top
                    if max(marginal, new[state]) > rule.negligible:
                        most = max(most, new[state] - marginal)
                        least = min(least, new[state] - marginal)
                    message[state] = new[state] - reply[state]
            residual, top = max(residual, most - least), largest(message)
            for state in range(len(new)):
                message[state] -= top
        residuals[variable] = max(residual - rounding, 0.0)


@bare_kernel
def _add_replies(graph: Graph, to_factor: Floats, scratch: Scratch, logs: Floats) -> None:
    for factor in range(len(graph.kinds)):
        first, end = graph.edge_start[factor], graph.edge_start[factor + 1]
        if first < end:
            factor_to_variables(graph, first, end, to_factor, False, scratch)
            for entry in range(graph.message_start[end] - graph.message_start[first]):
                logs[graph.message_start[first] + entry] += scratch.fresh[entry]
