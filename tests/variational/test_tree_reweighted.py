import math
from itertools import combinations

import numpy as np
import pytest

import bethelab
from bethelab import Status, families
from bethelab.progress import unwatched
from bethelab.variational import spanning_trees
from oracle import enumerate_graph, random_graph


def weights_of(graph):
    free = np.ones(graph.variable_count, bool)
    return spanning_trees.tree_weights(graph.structure, free, unwatched)


def test_a_ring_meets_its_closed_form():
    result = bethelab.tree_reweighted(families.ring(4, J=1.0))
    assert (result.method, result.status) == ("trw", Status.CONVERGED)
    assert result.ln_z == pytest.approx(4 * math.log(2) + 3 * math.log(math.cosh(4 / 3)))
    assert result.factor_beliefs[0][0, 0] == pytest.approx((1 + math.tanh(4 / 3)) / 4)


def test_an_edge_weight_is_the_share_of_spanning_trees_that_hold_it():
    graph = families.grid(2, 3, J=1.0)
    pairs = [a for a in range(graph.factor_count) if len(graph.factor(a).scope) == 2]
    incidence = np.zeros((graph.factor_count, 6))
    for a in pairs:
        incidence[a, list(graph.factor(a).scope)] = 1, -1
    trees = [t for t in combinations(pairs, 5) if np.linalg.matrix_rank(incidence[list(t)]) == 5]
    shares = [sum(a in tree for tree in trees) / len(trees) for a in pairs]
    assert weights_of(graph).factors[pairs] == pytest.approx(shares)
    assert weights_of(graph).roots == pytest.approx(1 / 6)


@pytest.mark.parametrize("graph", [families.grid(40, 40), families.ksat(50, 4.0)])
def test_weights_from_orders_leave_no_root_a_negative_chance(graph):
    weights = weights_of(graph)
    assert weights.roots.min() > -1e-12 and weights.roots.sum() >= 1 - 1e-9
    assert 0 < weights.factors.min() <= weights.factors.max() <= 1 + 1e-12


@pytest.mark.parametrize("seed", range(60))
def test_it_is_a_bound_at_every_step(seed):
    graph = random_graph(seed, zeros=seed % 2 == 1, extreme=seed % 5 == 0)
    truth, result = enumerate_graph(graph).ln_z, bethelab.tree_reweighted(graph, max_sweeps=25)
    if result.status is Status.CONTRADICTION:
        assert truth == -math.inf
    else:
        assert np.isfinite(result.trace).all() and result.trace.max() <= 1e-8 - truth


@pytest.mark.parametrize("seed", range(10))
def test_it_is_exact_on_a_forest(seed):
    graph = random_graph(seed, tree=True)
    result = bethelab.tree_reweighted(graph)
    assert (result.status, result.ln_z) == (
        Status.EXACT,
        pytest.approx(enumerate_graph(graph).ln_z),
    )


def test_the_bound_closes_on_the_minimum_and_says_when_it_has_not():
    graph = families.ksat(12, 3.0, seed=1)
    early, end = (bethelab.tree_reweighted(graph, max_sweeps=n) for n in (1, 1000))
    assert early.status is Status.NOT_CONVERGED and "still a bound" in early.note
    assert end.status is Status.CONVERGED
    weights, marginals = weights_of(graph).factors, list(end.marginals.values())
    entropies = [-p @ np.log(p) for p in marginals]
    entropy = sum(entropies)
    for a, weight in enumerate(weights):
        joint = end.factor_beliefs[a][end.factor_beliefs[a] > 0]
        entropy -= weight * (
            sum(entropies[i] for i in graph.factor(a).scope) + joint @ np.log(joint)
        )
    assert early.ln_z > end.ln_z == pytest.approx(entropy, abs=1e-5)
