"""The weight of a configuration, and how one compares with the most probable."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arrays import Ints
from bethelab.errors import InputError
from bethelab.model import UNOBSERVED, FlatGraph, Kind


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


def compare(flat: FlatGraph, configuration: ArrayLike, best: ArrayLike) -> Comparison:
    weights = log_weight(flat, configuration), log_weight(flat, best)
    return Comparison(*weights, np.flatnonzero(np.not_equal(configuration, best)))


def log_weight(flat: FlatGraph, configuration: ArrayLike) -> float:
    """Σₐ β ln fₐ(xₐ), or −∞ if the configuration breaks a constraint or an observation."""
    structure, states = flat.structure, np.asarray(configuration)
    if (
        states.shape != structure.cardinalities.shape
        or not ((states >= 0) & (states < structure.cardinalities) & (states % 1 == 0)).all()
    ):
        raise InputError("a configuration gives each variable the number of one of its states")
    at_edges = states[structure.edge_variable].astype(np.int64)
    true = np.bincount(structure.edge_factor, at_edges != flat.edge_negated, structure.factor_count)
    if (
        ((flat.observed != UNOBSERVED) & (flat.observed != states)).any()
        or (true[flat.kinds == Kind.PARITY] % 2).any()
        or (true[flat.kinds == Kind.CLAUSE] == 0).any()
    ):
        return -math.inf
    tables = np.flatnonzero(flat.kinds == Kind.TABLE)
    entries, arities = np.zeros(len(tables), np.int64), structure.arities[tables]
    for axis in range(arities.max(initial=0)):
        wide = arities > axis
        edges = structure.edge_start[tables[wide]] + axis
        sizes = structure.cardinalities[structure.edge_variable[edges]]
        entries[wide] = entries[wide] * sizes + at_edges[edges]
    return float(flat.log_weights[flat.table_start[tables] + entries].sum())
