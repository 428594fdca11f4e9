from functools import reduce

import numpy as np
import pytest

import bethelab
from bethelab import families


def mixed_model():
    """A loop with factors of several shapes and kinds, a constant and an observation."""
    graph, random = families.grid(2, 3, J=0.4, h=0.2), np.random.default_rng(0)
    graph.add_factor([], 2.0)
    wide = graph.add_variable("wide", 3)
    graph.add_factor([wide, 1], random.random((3, 2)))
    graph.add_factor([4, wide, 0], random.random((2, 3, 2)))
    graph.add_clause([5, 2], [True, False])
    graph.observe(3, 1)
    return graph


def scopes(graph):
    return [list(graph.factor(index).scope) for index in range(graph.factor_count)]


@pytest.mark.parametrize("method", ["mean_field", "kikuchi", "tree_reweighted", "bethe_minimum"])
def test_each_factors_belief_has_its_variables_beliefs_as_marginals(method):
    graph = mixed_model()
    result = getattr(bethelab, method)(graph)
    for index, (scope, belief) in enumerate(zip(scopes(graph), result.factor_beliefs, strict=True)):
        assert belief.shape == graph.factor(index).table().shape
        assert belief.sum() == pytest.approx(1)
        for axis, variable in enumerate(scope):
            marginal = np.moveaxis(belief, axis, 0).reshape(belief.shape[axis], -1).sum(axis=1)
            assert marginal == pytest.approx(result.marginals[variable], abs=1e-5)


def test_mean_fields_are_products():
    graph = mixed_model()
    result = bethelab.mean_field(graph)
    for scope, belief in zip(scopes(graph), result.factor_beliefs, strict=True):
        marginals = [result.marginals[variable] for variable in scope]
        assert belief == pytest.approx(reduce(np.multiply.outer, marginals, 1.0))


def test_kikuchis_are_exact_on_a_junction_tree():
    graph = mixed_model()
    result = bethelab.kikuchi(graph, clusters=[[0, 1, 3, 4, 6], [1, 2, 4, 5]])
    truth = bethelab.exact(graph).factor_beliefs
    for belief, exact in zip(result.factor_beliefs, truth, strict=True):
        assert belief == pytest.approx(exact, abs=1e-9)
