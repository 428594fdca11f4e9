"""The tree factorisation q(x) = ∏ₐ bₐ(xₐ) ∏ᵢ bᵢ(xᵢ)^(1−dᵢ), against the true p(x).

At the fixed point on a tree, q = p. At a fixed point on a loop, q = p Z/Z_Bethe: it has the
right shape, but its sum is 1 only where Bethe's Z is exact.

The proof is by induction. A factor that meets a subtree in the one variable i multiplies the
subtree's marginal by the conditional bₐ/bᵢ, which gives the marginal of the larger subtree.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from bethelab.analysis.loops.summing_out import hang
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
from bethelab.model import FlatGraph, Structure, limits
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


@dataclass(frozen=True)
class Tiling:
    """A product ∏ bₐ ∏ bᵢ^cᵢ over the `factors` laid so far, with the `counting_numbers` cᵢ.

    `covers` says how many times in all it counts each variable that it reaches. `overlap` lists
    the variables in which the last factor met the earlier ones, and `closing` the factors that met
    them in several. A factor on one variable is no tile:
    at a fixed point its bₐ is bᵢ, and cancels.
    """

    factors: tuple[int, ...]
    counting_numbers: dict[int, int]
    covers: dict[int, int]
    overlap: tuple[int, ...] = ()
    closing: tuple[int, ...] = ()

    @property
    def counts_once(self) -> bool:
        return set(self.covers.values()) <= {1}

    @property
    def is_lone(self) -> bool:
        """Whether it has the beliefs of variables that no tile covers, which come last."""
        return 1 in self.counting_numbers.values()


def tilings(structure: Structure, root: int = 0) -> list[Tiling]:
    """From nothing to the whole product: lay a factor's belief, divide out its overlap, repeat.

    The tiles spread from the root, and those that close loops come last.

    >>> from bethelab.families import chain
    >>> [each.covers for each in tilings(chain(3).structure)]
    [{}, {0: 1, 1: 1}, {0: 1, 1: 2, 2: 1}, {0: 1, 1: 1, 2: 1}]
    """
    count, found = structure.variable_count, [Tiling((), {}, {})]
    left = {
        factor: structure.edge_variable[structure.edges_of_factor(factor)].tolist()
        for factor in (hang(structure, root).nodes - count).tolist()
        if factor >= 0
    }
    covered: dict[int, int] = {}
    laid: tuple[int, ...] = ()
    closing: tuple[int, ...] = ()
    counts: Counter[int] = Counter()

    def urgency(factor: int) -> tuple[bool, bool, int]:
        met = sum(variable in covered for variable in left[factor])
        return met == len(left[factor]), met == 0, met

    while left:
        factor = min(left, key=urgency)
        scope, laid = left.pop(factor), (*laid, factor)
        overlap = tuple(variable for variable in scope if variable in covered)
        covered = covered | dict.fromkeys(scope, 1)
        closing += (factor,) * (len(overlap) > 1)
        twice = covered | dict.fromkeys(overlap, 2)
        found.append(Tiling(laid, dict(counts), twice, overlap, closing))
        if overlap:
            counts.subtract(overlap)
            found.append(Tiling(laid, dict(counts), covered, overlap, closing))
    if alone := {variable: 1 for variable in range(count) if variable not in covered}:
        found.append(Tiling(laid, {**counts, **alone}, covered | alone, (), closing))
    return found


def require_small(flat: FlatGraph) -> None:
    limits.within(MOST_CONFIGURATIONS, configuration_count(flat), "configurations to compare")


def factorisation(
    snapshot: Snapshot, progress: Progress = silent, tiling: Tiling | None = None
) -> Factorisation:
    """Compare these beliefs' product with the truth. Where some bᵢ is zero, q is zero.

    With a `tiling`, it is that part of the product, against the marginal of its variables.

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
    factors, powers = _terms(structure, tiling)
    shape, states = state_axes(flat)
    is_kept = np.isin(np.arange(structure.variable_count), list(powers))
    summed = tuple(np.flatnonzero(~is_kept[everything.choices > 1]).tolist())
    weights = everything.log_weights.reshape(shape)
    weights = logsumexp(weights, summed, keepdims=True) if summed else weights
    product, beliefs = np.zeros(weights.shape), log_beliefs(flat, snapshot.log_to_variable)
    for variable, power in powers.items():
        progress(0.4)
        logs = beliefs[structure.states_of(variable)].copy()
        logs[logs > -np.inf] *= power
        product += logs[states[variable]]
    for done, factor in enumerate(factors):
        progress(0.5 + 0.4 * done / len(factors))
        scope = tuple(states[variable] for variable in flat.factor(factor).scope)
        product += snapshot.log_factor_belief(factor)[scope]
    listed = Enumeration(weights.ravel(), np.where(is_kept, everything.choices, 1), flat.observed)
    log_true = normalised(listed.log_weights, np.array([0, weights.size]))
    order = np.argsort(-log_true.round(11), kind="stable")
    return Factorisation(listed, log_true, product.ravel(), order)


def _terms(structure: Structure, tiling: Tiling | None) -> tuple[list[int], dict[int, int]]:
    """The factors of the product, and the power of each of its variables' beliefs."""
    if tiling is None:
        return list(range(structure.factor_count)), dict(enumerate(1 - structure.degrees))
    factors = list(tiling.factors)
    powers = {variable: tiling.counting_numbers.get(variable, 0) for variable in tiling.covers}
    for factor in np.flatnonzero(structure.arities == 1).tolist():
        if (variable := int(structure.edge_variable[structure.edge_start[factor]])) in powers:
            factors.append(factor)  # Away from a fixed point, its bₐ/bᵢ is not 1.
            powers[variable] -= 1
    return factors, powers
