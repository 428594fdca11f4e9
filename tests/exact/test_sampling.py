import math

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

import bethelab
from bethelab import InputError, families
from exact_models import layered_network
from oracle import enumerate_graph, random_graph


def assert_marginals(samples, marginals):
    for column, marginal in zip(samples.T, marginals, strict=True):
        assert binomtest(int(column.sum()), len(column), marginal[1]).pvalue > 1e-5


@pytest.mark.parametrize("seed", range(30))
def test_each_configuration_comes_as_often_as_it_should(seed):
    graph = random_graph(seed, zeros=seed % 2 == 1, extreme=seed % 7 == 0, max_variables=6)
    truth = enumerate_graph(graph)
    if truth.ln_z == -math.inf:
        with pytest.raises(InputError, match="Z = 0"):
            bethelab.sample(graph, 10)
        return
    samples = bethelab.sample(graph, 20_000, seed=seed)
    indices = np.ravel_multi_index(samples.T, graph.structure.cardinalities)
    expected = 20_000 * np.exp(truth.log_weights - truth.ln_z)
    counts, is_common = np.bincount(indices, minlength=len(expected)), expected > 5
    assert not counts[expected == 0].any()
    pooled = [np.append(each[is_common], each[~is_common].sum() + 5) for each in (counts, expected)]
    assert chisquare(*pooled).pvalue > 1e-4


@pytest.mark.parametrize("memory", [4e9, 6e6])
def test_large_steps_give_the_exact_marginals_and_correlations(memory):
    graph = families.grid(14, 14, J=0.35, h=0.05)
    exact, samples = bethelab.exact(graph), bethelab.sample(graph, 900, memory=memory)
    assert_marginals(samples, exact.marginals.values())
    pairs = [a for a in range(graph.factor_count) if len(graph.factor(a).scope) == 2]
    agree = [np.equal(*samples[:, list(graph.factor(a).scope)].T) for a in pairs]
    chances = [(None, exact.factor_beliefs[a].trace()) for a in pairs]
    assert_marginals(np.transpose(agree), chances)


def test_a_network_too_wide_to_eliminate_is_sampled_from_its_roots():
    graph = layered_network(60, 2)
    graph.observe(100, 1)
    marginals = bethelab.exact(graph, memory=1e6).marginals.values()
    assert_marginals(bethelab.sample(graph, 2000, memory=1e7), marginals)


def test_a_long_code_gives_different_codewords():
    graph = families.regular_ldpc(600)
    words = bethelab.sample(graph, 70)
    assert len(np.unique(words, axis=0)) == 70
    for a in range(graph.factor_count):
        assert not (words[:, list(graph.factor(a).scope)].sum(axis=1) % 2).any()


def test_a_seed_repeats_and_beta_counts():
    graph = families.ring(6, J=1.0, h=0.1)
    assert np.array_equal(bethelab.sample(graph, 50, seed=3), bethelab.sample(graph, 50, seed=3))
    assert not np.array_equal(bethelab.sample(graph, 50, seed=3), bethelab.sample(graph, 50))
    assert bethelab.sample(graph, 50, beta=100).all()
    assert bethelab.sample(graph, 0).shape == (0, 6)


def test_what_cannot_be_done_is_refused():
    with pytest.raises(InputError, match="exact sampling needs"):
        bethelab.sample(families.grid(60, 60, h=0.1), 1)
    with pytest.raises(InputError, match="samples need"):
        bethelab.sample(families.ring(6), 10**12)
    with pytest.raises(InputError, match="count must be"):
        bethelab.sample(families.ring(6), 2.5)
