"""A sufficient condition for BP to reach one and the same fixed point from every start.

From Mooij and Kappen, "Sufficient conditions for convergence of the sum-product algorithm", IEEE
Transactions on Information Theory 53 (2007), arXiv:cs/0504030. Whatever the messages are, a change
of ln m(j→a) changes ln m(a→i) by at most the share

    N(a, i, j) = max tanh ¼ ln [ f(α, β, γ) f(α′, β′, γ′) / f(α′, β, γ) f(α, β′, γ′) ],

over α ≠ α′ of xᵢ, β ≠ β′ of xⱼ, and γ, γ′ of the other variables. For two spins that is tanh |J|.
Parallel BP is a contraction if the matrix A(a→i, b→j) = N(a, i, j), for j ∈ ∂a∖i and b ∈ ∂j∖a,
has a spectral radius below 1.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bethelab.arrays import Floats, elements_of, row_of_each, starts_of
from bethelab.bp.logs.updates import LOG_ZERO
from bethelab.bp.spectra import radius
from bethelab.bp.two_core import two_core
from bethelab.model import UNOBSERVED, AnyGraph, FlatGraph, limits
from bethelab.progress import Progress, silent, stage

MOST_PAIRS = 2 * 10**7
MOST_COMPARISONS = 2 * 10**9
_ENTRIES_AT_ONCE = 2**18
_MARGIN = 1e-6  # the accuracy of the radius


@dataclass(frozen=True)
class Uniqueness:
    """Mooij and Kappen's test. `bound` is A's spectral radius, which no fixed point exceeds."""

    bound: float

    @property
    def is_guaranteed(self) -> bool:
        """False proves nothing: the condition is not necessary."""
        return self.bound < 1 - _MARGIN


def uniqueness(graph: AnyGraph, progress: Progress = silent) -> Uniqueness:
    """Test a model. A factor with a zero counts as N = 1, and an observed variable as 0."""
    flat, structure = graph.freeze(), graph.structure
    free = (flat.observed == UNOBSERVED) & (structure.cardinalities > 1)
    edges = np.flatnonzero(two_core(structure, free[structure.edge_variable]))
    if not len(edges):
        return Uniqueness(0.0)
    progress(0.0)
    at_factors = strengths(flat, stage(progress, 0, 0.2))[edges][:, edges]
    size, variables = len(edges), structure.edge_variable[edges]
    at_variables = sparse.csr_array((np.ones(size), (variables, np.arange(size))))

    def spread(change: Floats) -> Floats:
        passed_on: Floats = at_factors @ ((at_variables @ change)[variables] - change)
        return passed_on

    return Uniqueness(radius(size, spread, progress))


def strengths(flat: FlatGraph, progress: Progress = silent) -> sparse.csr_array:
    """N(a, i, j), in the row of the edge (a, i) and the column of the edge (a, j)."""
    structure = flat.structure
    limits.within(MOST_PAIRS, (structure.arities**2).sum(), "pairs of edges at factors")
    widths = np.diff(structure.message_start[structure.edge_start]) * (structure.arities - 1.0)
    limits.within(MOST_COMPARISONS, flat.table_sizes @ widths, "comparisons of table entries")
    row_start = starts_of(structure.arities[structure.edge_factor])
    columns = elements_of(structure.edge_start, structure.edge_factor)
    progress(0.0)
    values = 1.0 * (columns != row_of_each(row_start))
    progress(0.0)
    tabled = np.flatnonzero((flat.kinds == 0) & (structure.arities > 1))
    for shape, group in structure.by_shape(tabled).items():
        stride = max(1, _ENTRIES_AT_ONCE // math.prod(shape))
        for first in range(0, len(group), stride):
            factors = group[first : first + stride]
            logs = flat.log_weights[elements_of(flat.table_start, factors)].reshape(-1, *shape)
            positive = (logs > LOG_ZERO).reshape(len(factors), -1).all(axis=1)
            first_edges, logs = structure.edge_start[factors[positive]], logs[positive]
            for i, j in itertools.permutations(range(len(shape)), 2):
                pairs = np.moveaxis(logs, (i + 1, j + 1), (1, 2))
                rest = math.prod(shape) // (shape[i] * shape[j])
                strength = _strength(pairs.reshape(*pairs.shape[:3], rest), progress)
                values[row_start[first_edges + i] + j] = strength
    return sparse.csr_array((values, columns, row_start), shape=(structure.edge_count,) * 2)


def _strength(logs: Floats, progress: Progress) -> Floats:
    """N for each table of a stack with the axes (factor, α, β, γ)."""
    widest = np.zeros(len(logs))
    for state in range(1, logs.shape[1] if logs.shape[2] > 1 else 0):
        progress(0.0)
        ratios = logs[:, state : state + 1] - logs[:, :state]
        highs, lows = ratios.max(axis=3), ratios.min(axis=3)
        lowest = np.partition(lows, 1, axis=2)
        lowest_other = np.where(lows == lowest[..., :1], lowest[..., 1:2], lowest[..., :1])
        widest = np.maximum(widest, (highs - lowest_other).max(axis=(1, 2)))
    return np.tanh(widest / 4)
