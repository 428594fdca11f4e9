"""The tree factorisation q(x) = ∏ₐ bₐ(xₐ) ∏ᵢ bᵢ(xᵢ)^(1−dᵢ), against the true p(x).

At the fixed point on a tree, q = p. At a fixed point on a loop, q = p Z/Z_Bethe: it has the
right shape, but its sum is 1 only where Bethe's Z is exact.
"""

from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.bp.logs.node_terms import log_beliefs, normalised
from bethelab.bp.snapshot import Snapshot
from bethelab.caching import cached_property
from bethelab.errors import InputError
from bethelab.exact.enumeration import (
    Enumeration,
    configuration_count,
    enumerate_configurations,
    state_axes,
)
from bethelab.model import FlatGraph, limits
from bethelab.progress import Progress, silent, stage

MOST_CONFIGURATIONS = 2**20
TOLERANCE = 1e-8


@dataclass(frozen=True, eq=False)
class Factorisation:
    """ln p and ln q of each of the `configurations`. `order` lists them, most probable first."""

    configurations: Enumeration
    log_true: Floats
    log_product: Floats
    order: Ints

    @cached_property
    def true(self) -> Floats:
        return np.exp(self.log_true)

    @cached_property
    def product(self) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(self.log_product)

    @cached_property
    def total(self) -> float:
        """Σₓ q(x)."""
        return float(self.product.sum())

    @cached_property
    def largest_difference(self) -> float:
        return float(np.abs(self.product - self.true).max())

    @property
    def is_normalised(self) -> bool:
        return abs(self.total - 1) < TOLERANCE

    @cached_property
    def is_true(self) -> bool:
        """Whether q = p. The differences are added up, since each is small if p has many terms."""
        return self.is_normalised and bool(np.abs(self.product - self.true).sum() < TOLERANCE)

    def ratio(self, configuration: int) -> float | None:
        """q/p, unless p is zero."""
        if self.log_true[configuration] == -np.inf:
            return None
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_product[configuration] - self.log_true[configuration]))


def require_small(flat: FlatGraph) -> None:
    limits.within(MOST_CONFIGURATIONS, configuration_count(flat), "configurations to compare")


def factorisation(snapshot: Snapshot, progress: Progress = silent) -> Factorisation:
    """Compare these beliefs' product with the truth. Where some bᵢ is zero, q is zero.

    >>> from bethelab.analysis.settling import settle
    >>> from bethelab.families import chain, ring
    >>> [round(factorisation(settle(g.freeze())).total, 6) for g in (chain(5), ring(5))]
    [1.0, 1.021075]
    """
    flat, structure = snapshot.flat, snapshot.flat.structure
    require_small(flat)
    everything = enumerate_configurations(flat, stage(progress, 0, 0.4))
    if everything.log_weights.max() == -np.inf:
        raise InputError("there is no true distribution: no configuration has any weight")
    shape, states = state_axes(flat)
    product, beliefs = np.zeros(shape), log_beliefs(flat, snapshot.log_to_variable)
    for variable, degree in enumerate(structure.degrees.tolist()):
        progress(0.4)
        logs = beliefs[structure.states_of(variable)].copy()
        logs[logs > -np.inf] *= 1 - degree
        product += logs[states[variable]]
    for factor in range(structure.factor_count):
        progress(0.5 + 0.4 * factor / structure.factor_count)
        scope = tuple(states[variable] for variable in flat.factor(factor).scope)
        product += snapshot.log_factor_belief(factor)[scope]
    log_true = normalised(everything.log_weights, np.array([0, len(everything.log_weights)]))
    order = np.argsort(-log_true.round(11), kind="stable")
    return Factorisation(everything, log_true, product.ravel(), order)
