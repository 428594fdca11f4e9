import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bethelab import InputError, exact
from bethelab.exact.elimination.network import network_of
from bethelab.exact.enumeration import enumerate_configurations
from bethelab.exact.max_product import most_probable
from bethelab.exact.mini_bucket import mini_buckets, upper_bound
from bethelab.exact.pruning import prune
from bethelab.progress import Meter, silent
from exact_models import ising, lattice_pairs, random_tables, variables
from oracle import enumerate_graph, graphs


def assert_is_most_probable(graph, **options):
    expected, found = enumerate_graph(graph), most_probable(graph, **options)
    if expected.ln_z == -math.inf:
        assert (found.status, found.states) == ("contradiction", None)
        return
    row = np.ravel_multi_index(found.states, graph.structure.cardinalities)
    greatest = pytest.approx(expected.log_weights.max(), abs=1e-10)
    assert found.log_weight == greatest
    assert expected.log_weights[row] == greatest


@given(graphs())
def test_the_most_probable_configuration_of_random_graphs(graph):
    assert_is_most_probable(graph)


def test_the_most_probable_configuration_through_large_tables_and_ties():
    pairs = list(itertools.combinations(range(15), 2))
    assert_is_most_probable(random_tables(pairs))
    assert_is_most_probable(ising(pairs, -1.0))


def test_the_most_probable_configuration_from_checkpoints():
    graph = random_tables(lattice_pairs(16, 30))
    tight = most_probable(graph, memory=1.2e7)
    factors = map(graph.factor, range(graph.factor_count))
    weight = sum(math.log(f.weights[tuple(tight.states[list(f.scope)])]) for f in factors)
    assert weight == pytest.approx(tight.log_weight)
    assert weight == pytest.approx(exact(graph, beta=1e6, marginals=False).ln_z / 1e6, abs=1e-5)


def test_the_most_probable_configuration_may_be_too_large():
    assert most_probable(random_tables(lattice_pairs(80, 80))).status == "too-large"


@given(graphs(), st.sampled_from([1, 4, 8, 10**6]), st.integers(0, 99))
def test_mini_buckets_bound_ln_z_in_any_order(graph, limit, seed):
    ln_z, model = enumerate_graph(graph).ln_z, prune(graph.freeze())
    assert upper_bound(graph.freeze()) == pytest.approx(ln_z, abs=1e-10)
    if model is not None:
        network = network_of(model, Meter(silent))
        order = np.random.default_rng(seed).permutation(network.structure.variable_count)
        bound = mini_buckets(network, order, limit, Meter(silent)).bound
        assert bound >= ln_z - 1e-10
        assert limit < 10**6 or bound == pytest.approx(ln_z, abs=1e-10)


def test_the_bound_on_a_wide_spin_glass_is_close():
    pairs = lattice_pairs(45, 45)
    graph = ising(pairs, np.random.default_rng(0).normal(0, 0.7, len(pairs)))
    ln_z = exact(graph).ln_z
    assert ln_z < upper_bound(graph.freeze()) < 1.04 * ln_z


@given(graphs())
def test_enumeration_lists_the_configurations_that_agree_with_the_observations(graph):
    expected, found = enumerate_graph(graph, 0.7), enumerate_configurations(graph.freeze(0.7))
    observed = graph.freeze().observed
    agree = ((expected.configurations == observed) | (observed < 0)).all(axis=1)
    states = np.column_stack([found.states_of(i) for i in range(graph.variable_count)])
    assert np.array_equal(states, expected.configurations[agree])
    assert np.array_equal(found.configuration(len(states) // 2), states[len(states) // 2])
    np.testing.assert_allclose(found.log_weights, expected.log_weights[agree], atol=1e-10)


@pytest.mark.parametrize("count", [23, 2000])
def test_enumeration_refuses_too_many_configurations(count):
    with pytest.raises(InputError, match="configurations pass the limit of 4,194,304"):
        enumerate_configurations(variables(count).freeze())
