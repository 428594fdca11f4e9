"""Edge weights from a distribution over rooted spanning trees, which bound the entropy from above.

On a tree rooted at r, no distribution has more entropy than S_r + Σₐ S(xₐ | its parent). The
average over trees is

    S ≤ Σᵢ rᵢ Sᵢ + Σₐ Σ_{i∈a} wₐᵢ (Sₐ − Sᵢ)

where rᵢ is the chance that i is a root, and wₐᵢ that a is in the tree and hangs from i. Every term
is concave. The edge weight ρₐ = Σᵢ wₐᵢ is the chance that a is in the tree.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from bethelab.arrays import Bools, Floats, Ints, starts_of
from bethelab.model import Structure
from bethelab.progress import Tick

_MOST_DENSE = 1200  # variables
_MOST_ORDERS, _FEWEST_ORDERS, _ORDER_EDGES = 32, 2, 1_000_000


class TreeWeights(NamedTuple):
    """ρₐ for each factor, wₐᵢ for each edge, and rᵢ for each variable."""

    factors: Floats
    parents: Floats
    roots: Floats


def tree_weights(structure: Structure, free: Bools, tick: Tick) -> TreeWeights:
    """Only `free` variables count. A factor with fewer than two of them is in every tree.

    A pairwise model of moderate size gets the uniform spanning tree.
    """
    is_free, count = free[structure.edge_variable], structure.factor_count
    arities = np.bincount(structure.edge_factor[is_free], minlength=count)
    joins = is_free & (arities > 1)[structure.edge_factor]
    parents = is_free.astype(float)
    if joins.any():
        used, variables = np.unique(structure.edge_variable[joins], return_inverse=True)
        joined = Structure(structure.cardinalities[used], arities[arities > 1], variables)
        is_small_and_pairwise = arities.max() == 2 and len(used) <= _MOST_DENSE
        parents[joins] = _uniform(joined) if is_small_and_pairwise else _by_orders(joined, tick)
    factors = np.where(arities > 0, np.bincount(structure.edge_factor, parents, count), 1.0)
    as_child = (factors[structure.edge_factor] - parents) * is_free
    loads = np.bincount(structure.edge_variable, as_child, structure.variable_count)
    return TreeWeights(factors, parents, np.subtract(1.0, loads, dtype=float))


def _uniform(structure: Structure) -> Floats:
    """With a uniform root, j hangs from i with the chance G_jj − G_ij (Kirchhoff; Wilson, 1996).

    G is the pseudo-inverse of the Laplacian, so ρ is the edge's effective resistance.
    """
    pairs, count = structure.edge_variable.reshape(-1, 2), structure.variable_count
    adjacency = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    adjacency = adjacency + adjacency.T
    parts = csgraph.connected_components(adjacency)[1]
    # A constant within each connected part makes the Laplacian invertible, and cancels below.
    green = np.linalg.inv(
        csgraph.laplacian(adjacency).toarray() + (parts[:, None] == parts) / count
    )
    parent, child = pairs.ravel(), pairs[:, ::-1].ravel()
    return np.asarray(green[child, child] - green[parent, child])


def _by_orders(structure: Structure, tick: Tick) -> Floats:
    """The average over breadth-first orders from random roots, for factors of any arity.

    In an order, a factor hangs from its first variable, and the weights of the factors above any
    one variable add up to 1 at most. The bound on S then follows from the chain rule.
    """
    variable, factor, count = (
        structure.edge_variable,
        structure.edge_factor,
        structure.variable_count,
    )
    first_edges = structure.edge_start[:-1]
    orders = min(max(_ORDER_EDGES // structure.edge_count, _FEWEST_ORDERS), _MOST_ORDERS)
    parents, random = np.zeros(structure.edge_count), np.random.default_rng(0)
    for _ in range(orders):
        tick()
        ranks = _breadth_first_ranks(structure, random)[variable]
        is_parent = ranks == np.minimum.reduceat(ranks, first_edges)[factor]
        weights = np.ones(structure.factor_count)
        for _ in range(3):  # Later rounds take up what the first has left unused.
            loads = np.bincount(variable, weights[factor] * ~is_parent, count)
            weights /= np.maximum.reduceat(loads[variable] * ~is_parent, first_edges)
        parents += weights[factor] * is_parent
    return parents / orders


def _breadth_first_ranks(structure: Structure, random: np.random.Generator) -> Ints:
    """Each variable's place in an order by distance from a random root in its connected part."""
    count, nodes = structure.variable_count, structure.variable_count + structure.factor_count
    rows = starts_of(np.concatenate([np.zeros(count, np.int64), structure.arities]))
    links = np.ones(structure.edge_count), structure.edge_variable, rows
    graph = sparse.csr_array(links, shape=(nodes, nodes), copy=True)
    parts, shuffled = csgraph.connected_components(graph, False)[1], random.permutation(count)
    roots = shuffled[np.unique(parts[shuffled], return_index=True)[1]]
    distances = csgraph.dijkstra(graph, False, roots, unweighted=True, min_only=True)
    ranks = np.empty(count, np.int64)
    ranks[shuffled[np.argsort(distances[shuffled], kind="stable")]] = np.arange(count)
    return ranks
