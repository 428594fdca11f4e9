"""The weight of a configuration, and how one compares with the most probable."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arrays import Floats, Ints
from bethelab.errors import InputError
from bethelab.model import UNOBSERVED, AnyGraph, FlatGraph, Kind, Structure


@dataclass(frozen=True, eq=False)
class Comparison:
    """A configuration against the most probable: ln of their weights, and where they differ."""

    log_weight: float
    best_log_weight: float
    differing: Ints

    @property
    def is_most_probable(self) -> bool:
        """Also when it differs from the best, and ties with it."""
        return math.isclose(self.log_weight, self.best_log_weight, rel_tol=1e-12, abs_tol=1e-10)

    @property
    def weight_ratio(self) -> float:
        """Its probability as a share of the best one's."""
        return 1.0 if self.is_most_probable else math.exp(self.log_weight - self.best_log_weight)


def compare(graph: AnyGraph, configuration: ArrayLike, best: ArrayLike) -> Comparison:
    weights = log_weight(graph, configuration), log_weight(graph, best)
    return Comparison(*weights, np.flatnonzero(np.not_equal(configuration, best)))


def likeliest(structure: Structure, beliefs: Floats) -> tuple[Ints, Floats]:
    """Each variable's likeliest state, the first of any that tie, and the belief in it."""
    starts = structure.state_start[:-1]
    largest = np.maximum.reduceat(beliefs, starts)
    tops = np.flatnonzero(beliefs == np.repeat(largest, structure.cardinalities))
    return tops[np.searchsorted(tops, starts)] - starts, largest


def log_weight(graph: AnyGraph, configuration: ArrayLike) -> float:
    """Σₐ β ln fₐ(xₐ), or −∞ if the configuration breaks a constraint or an observation."""
    flat, structure, states = graph.freeze(), graph.structure, np.asarray(configuration)
    if (
        states.shape != structure.cardinalities.shape
        or not ((states >= 0) & (states < structure.cardinalities) & (states % 1 == 0)).all()
    ):
        raise InputError("a configuration gives each variable the number of one of its states")
    if ((flat.observed != UNOBSERVED) & (flat.observed != states)).any():
        return -math.inf
    return float(factor_log_weights(flat, states.astype(np.int64)).sum())


def factor_log_weights(flat: FlatGraph, states: Ints) -> Floats:
    """β ln fₐ(xₐ) for each factor: −∞ where it is violated."""
    structure = flat.structure
    at_edges = states[structure.edge_variable]
    true = np.bincount(structure.edge_factor, at_edges != flat.edge_negated, structure.factor_count)
    logs = np.where(np.where(flat.kinds == Kind.CLAUSE, true == 0, true % 2), -math.inf, 0.0)
    tables = np.flatnonzero(flat.kinds == Kind.TABLE)
    entries, arities = np.zeros(len(tables), np.int64), structure.arities[tables]
    for axis in range(arities.max(initial=0)):
        wide = arities > axis
        edges = structure.edge_start[tables[wide]] + axis
        sizes = structure.cardinalities[structure.edge_variable[edges]]
        entries[wide] = entries[wide] * sizes + at_edges[edges]
    logs[tables] = flat.log_entries[flat.tables.first[tables] + entries]
    return logs
