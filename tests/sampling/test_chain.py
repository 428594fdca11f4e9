import numpy as np
import pytest

from bethelab import FactorGraph, InputError, families
from bethelab.analysis.configurations import log_weight
from bethelab.analysis.microstates import read_configuration
from bethelab.sampling.chain import Chain
from oracle import enumerate_graph


def tables():
    """With an observed variable, and a state that a zero rules out."""
    graph, chance = FactorGraph(), np.random.default_rng(0)
    for name in "abcd":
        graph.add_variable(name, 3)
    for scope in ("ab", "bcd", "da"):
        graph.add_factor(list(scope), 0.2 + chance.random((3,) * len(scope)))
    graph.add_factor(["b"], [0, 1, 2])
    graph.observe(2, 1)
    graph.beta = 1.4
    return graph


def begun(graph, seed=0):
    return Chain.begin(graph.freeze(), read_configuration(graph, "random", seed), seed)


MODELS = [families.grid(3, 3, J=0.4, h=0.1), tables()]


@pytest.mark.parametrize("graph", MODELS)
def test_the_averages_reach_the_marginals(graph):
    truth = np.concatenate(enumerate_graph(graph).marginals)
    assert begun(graph).advanced(200_000).averages == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize("graph", MODELS)
def test_a_chain_depends_on_its_seed_and_not_on_how_it_is_divided(graph):
    whole, chain, seen = begun(graph).advanced(40), begun(graph), []
    for _ in range(40):
        chain = chain.advanced(1)
        seen.append(chain.states)
    assert chain.states.tolist() == whole.states.tolist()
    assert whole.averages[graph.structure.state_start[:-1]] == pytest.approx(
        np.mean(np.array(seen) == 0, axis=0)
    )
    assert begun(graph, 1).advanced(40).averages.tolist() != whole.averages.tolist()


def test_a_continued_chain_counts_afresh_with_new_random_numbers():
    graph = families.chain(64, J=0.0)
    first = begun(graph).advanced(1)
    second = first.continued(graph.freeze(2.0)).advanced(1)
    assert second.sweeps == 1 and second.averages[1::2].tolist() == second.states.tolist()
    assert second.states.tolist() != first.states.tolist()


@pytest.mark.parametrize("field", [0.0, 0.2])
@pytest.mark.parametrize("count", [5, 13])
def test_a_continued_chain_samples_the_new_temperature(count, field):
    graph = families.ring(count, J=0.3, h=field)
    chain = begun(graph).advanced(1)
    graph.beta = 2.0
    chain, truth, logs = (
        chain.continued(graph.freeze(), only_beta_changed=True),
        enumerate_graph(graph),
        [],
    )
    for _ in range(1500):
        chain = chain.advanced(5)
        logs.append(log_weight(graph, chain.states))
    mean = np.exp(truth.log_weights - truth.ln_z) @ truth.log_weights
    assert np.mean(logs) == pytest.approx(mean, abs=0.2)


def test_hard_constraints():
    assert begun(families.hamming()).advanced(1).may_be_stuck
    graph = families.chain(2)
    graph.add_factors([[0], [1]], [0, 1])
    assert begun(graph).advanced(3).averages.tolist() == [0, 1, 0, 1]
    graph.add_factor([0], [1, 0])
    with pytest.raises(InputError, match="nothing to sample"):
        begun(graph).advanced(1)
