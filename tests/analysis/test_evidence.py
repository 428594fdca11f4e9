import math

import pytest
from hypothesis import given

from bethelab import FactorGraph, InputError, Status, belief_propagation, families
from bethelab.analysis.evidence import bayes_factor, evidence, is_bayesian_network
from bethelab.families.examples import example
from oracle import enumerate_graph, graphs


def coin(heads, states=("tails", "heads"), name="toss"):
    graph = FactorGraph()
    graph.add_variable(name, states)
    graph.add_factor([name], [heads if state == "heads" else 1 - heads for state in states])
    return graph


def unobserved(graph):
    graph = graph.copy()
    for name in graph.observations:
        graph.observe(name, None)
    return graph


def test_on_a_bayesian_network_z_is_the_probability_of_the_data():
    graph = example("sprinkler")
    graph.observe("street", "wet")
    assert is_bayesian_network(graph.freeze())
    assert evidence(graph).probability == pytest.approx(math.exp(enumerate_graph(graph).ln_z))
    bethe = evidence(graph, method="bp")
    assert bethe.ln_probability == belief_propagation(graph).ln_z
    assert bethe.status is Status.CONVERGED


@given(graphs())
def test_any_model_gives_the_share_of_its_weight_that_agrees_with_the_data(graph):
    everything = enumerate_graph(unobserved(graph)).ln_z
    if everything == -math.inf:
        with pytest.raises(InputError, match="even without observations Z = 0"):
            evidence(graph)
    else:
        expected = enumerate_graph(graph).ln_z - everything
        assert evidence(graph).ln_probability == pytest.approx(expected, abs=1e-9)


def test_conditional_tables_in_a_cycle_or_at_another_beta_are_not_normalised():
    cycle, table = FactorGraph(), [[0.9, 0.1], [0.2, 0.8]]
    cycle.add_variables(["a", "b"], 2)
    cycle.add_factors([[0, 1], [1, 0]], table)
    cycle.observe("a", 0)
    assert evidence(cycle).probability == pytest.approx(0.83 / 1.49)
    hot = coin(0.8)
    hot.beta = 0.5
    hot.observe("toss", "heads")
    assert evidence(hot).probability == pytest.approx(2 / 3)


@pytest.mark.parametrize("method", ["exact", "bp"])
def test_the_bayes_factor_matches_by_name_and_ignores_the_second_models_observations(method):
    first, second = coin(0.9), coin(0.1, states=("heads", "tails"))
    second.add_variable("other", 3)
    second.observe("other", 1)
    first.observe("toss", "heads")
    found = bayes_factor(first, second, method=method)
    assert (found.ln_factor, found.strength) == (pytest.approx(math.log(9)), "positive")
    assert second.observations == {"other": "1"}


def test_impossible_data_and_models_that_are_too_large():
    fair, never = coin(0.5), coin(0.0)
    for graph in (fair, never):
        graph.observe("toss", "heads")
    assert bayes_factor(fair, never).ln_factor == math.inf
    assert bayes_factor(never, never).ln_factor is None
    assert bayes_factor(fair, fair).strength == ""
    large = families.grid(40, 40, h=0.1)
    large.observe(0, 1)
    found = evidence(large, method="exact")
    assert (found.status, found.probability) == (Status.TOO_LARGE, None)


def test_where_exact_is_too_large_the_probability_is_sampled(monkeypatch):
    monkeypatch.setattr("bethelab.analysis.evidence._ALL_SAMPLING", 0.0)
    graph = families.complete(60, J=0.005, model="spin-glass")
    graph.observe(0, 1)  # With no field, each state of one spin has half the weight.
    found = evidence(graph)
    assert (found.method, found.status) == ("estimate", Status.ESTIMATED)
    assert abs(found.ln_probability - math.log(0.5)) < 3 * found.error < 0.05


def test_a_second_model_that_cannot_hold_the_data_says_why():
    first = coin(0.5)
    first.observe("toss", "heads")
    with pytest.raises(InputError, match="no variable named 'toss'"):
        bayes_factor(first, coin(0.5, name="flip"))
    with pytest.raises(InputError, match="'toss' has no state 'heads'; its states are 'H', 'T'"):
        bayes_factor(first, coin(0.5, states=("H", "T")))
