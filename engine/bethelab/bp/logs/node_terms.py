"""What each variable, factor and edge adds to the Bethe free energy, from log messages."""

import math
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints, read_only
from bethelab.bp.logs.kinds import PARITY, TABLE
from bethelab.bp.logs.updates import (
    LOG_ZERO,
    Graph,
    Scratch,
    gather_at_variable,
    graph_of,
    largest,
    literal,
    log_sum,
    message,
    product_without,
    rescale,
    scratch_for,
    weigh_table,
)
from bethelab.compiled import bare_kernel, part
from bethelab.model import FlatGraph


class Forms(NamedTuple):
    """The Bethe free energy, computed in the two ways that agree at a fixed point."""

    message_form: float
    belief_form: float


class NodeTerms(NamedTuple):
    """The terms of the Bethe free energy: an array entry for each factor, variable or edge."""

    factor_beta_energies: Floats
    factor_entropies: Floats
    factor_ln_z: Floats
    variable_entropies: Floats
    variable_ln_z: Floats
    edge_ln_z: Floats
    counting_numbers: Ints

    def beta_energy(self) -> float:
        return float(self.factor_beta_energies.sum())

    def entropy(self) -> float:
        variables = self.counting_numbers * self.variable_entropies
        return float(self.factor_entropies.sum() + variables.sum())

    def forms(self) -> Forms | None:
        """None if some normaliser is zero, which proves that Z = 0."""
        nodes, edges = self.factor_ln_z.sum() + self.variable_ln_z.sum(), self.edge_ln_z.sum()
        if LOG_ZERO in (nodes, edges):
            return None
        return Forms(float(edges - nodes), self.beta_energy() - self.entropy())


def node_terms(flat: FlatGraph, to_factor: Floats, to_variable: Floats) -> NodeTerms:
    structure = flat.structure
    sizes = 3 * [structure.factor_count] + 2 * [structure.variable_count] + [structure.edge_count]
    terms = NodeTerms._make([*map(np.zeros, sizes), 1 - structure.degrees])
    bethe_terms(graph_of(flat), to_factor, to_variable, scratch_for(flat), terms)
    return terms


def log_beliefs(flat: FlatGraph, to_variable: Floats) -> Floats:
    """bᵢ ∝ ∏_{a∈∂i} m(a→i). A variable with no possible state has only zeros."""
    logs = np.empty(flat.structure.state_start[-1])
    _multiply_incoming(graph_of(flat), read_only(to_variable.view()), scratch_for(flat), logs)
    return normalised(logs, flat.structure.state_start)


def normalised(logs: Floats, starts: Ints) -> Floats:
    """Log probabilities from rows of log weights. A row of zeros stays so."""
    result = logs.copy()
    _normalise(result, read_only(starts.view()))
    return result


@bare_kernel
def _normalise(logs: Floats, starts: Ints) -> None:
    for row in range(len(starts) - 1):
        _normalise_row(logs[starts[row] : starts[row + 1]])


@part
def _normalise_row(logs: Floats) -> float:
    """Returns ln of the sum that it divides by."""
    top = largest(logs)
    if top == LOG_ZERO:
        return LOG_ZERO
    rescale(logs)
    total = log_sum(logs)
    for state in range(len(logs)):
        logs[state] -= total
    return top + total


@bare_kernel
def _multiply_incoming(graph: Graph, to_variable: Floats, scratch: Scratch, out: Floats) -> None:
    for variable in range(len(graph.observed)):
        gather_at_variable(graph, variable, to_variable, scratch)
        belief = out[graph.state_start[variable] : graph.state_start[variable + 1]]
        product_without(to_variable[:0], scratch, belief)


@bare_kernel
def bethe_terms(
    graph: Graph, to_factor: Floats, to_variable: Floats, scratch: Scratch, terms: NodeTerms
) -> None:
    for variable in range(len(graph.observed)):
        gather_at_variable(graph, variable, to_variable, scratch)
        belief = scratch.fresh[: graph.state_start[variable + 1] - graph.state_start[variable]]
        scale = product_without(to_variable[:0], scratch, belief)
        total, _, terms.variable_entropies[variable] = _averages(belief, graph.log_entries[:0])
        terms.variable_ln_z[variable] = scale + total

    for edge in range(len(graph.edge_variable)):
        one_way, other_way = message(graph, to_factor, edge), message(graph, to_variable, edge)
        for state in range(len(one_way)):
            scratch.fresh[state] = one_way[state] + other_way[state]
        terms.edge_ln_z[edge] = log_sum(scratch.fresh[: len(one_way)])

    for factor in range(len(graph.kinds)):
        first = graph.table_first[factor]
        table = graph.log_entries[first : first + graph.table_sizes[factor]]
        if graph.kinds[factor] == TABLE:
            weigh_table(graph, factor, -1, to_factor, scratch.terms)
            for entry in range(len(table)):
                scratch.terms[entry] += table[entry]
            ln_z, energy, entropy = _averages(scratch.terms[: len(table)], table)
        else:
            energy = -max(table[0], table[1]) if len(table) else 0.0
            ln_z, entropy = _satisfying(graph, factor, to_factor)
            ln_z -= energy
        terms.factor_ln_z[factor] = ln_z
        terms.factor_beta_energies[factor], terms.factor_entropies[factor] = energy, entropy


@part
def _averages(logs: Floats, table: Floats) -> tuple[float, float, float]:
    """For b ∝ exp(logs): ln of its normaliser, −Σ b ln f (if given ln f), and −Σ b ln b."""
    top = largest(logs)
    if top == LOG_ZERO:
        return LOG_ZERO, 0.0, 0.0
    total = energy = surprise = 0.0
    for entry in range(len(logs)):
        if logs[entry] > LOG_ZERO:
            weight = math.exp(logs[entry] - top) if logs[entry] < top else 1.0
            total += weight
            surprise -= weight * (logs[entry] - top)
            energy -= weight * table[entry] if len(table) else 0.0
    log_total = math.log(total)
    return top + log_total, energy / total, surprise / total + log_total


_Set = tuple[float, float]  # of configurations: ln of its weight, and the entropy within it


@part
def _satisfying(graph: Graph, factor: int, to_factor: Floats) -> _Set:
    """The configurations that satisfy a parity check or clause, built up literal by literal."""
    no, yes = (0.0, 0.0), (LOG_ZERO, 0.0)
    for edge in range(graph.edge_start[factor], graph.edge_start[factor + 1]):
        false, true = literal(graph, to_factor, edge)
        stays_no, stays_yes = (no[0] + false, no[1]), (yes[0] + false, yes[1])
        turns_yes, again = (no[0] + true, no[1]), (yes[0] + true, yes[1])
        yes = _union(stays_yes, turns_yes)
        if graph.kinds[factor] == PARITY:
            no = _union(stays_no, again)
        else:
            no, yes = stays_no, _union(yes, again)
    return no if graph.kinds[factor] == PARITY else yes


@part
def _union(a: _Set, b: _Set) -> _Set:
    heavy, light = (a, b) if a[0] >= b[0] else (b, a)
    if light[0] == LOG_ZERO:
        return heavy
    gap = light[0] - heavy[0]
    odds = math.exp(gap)
    gain = math.log1p(odds)
    return heavy[0] + gain, gain + (heavy[1] + odds * (light[1] - gap)) / (1.0 + odds)
