import numpy as np
import pytest

import bethelab
from bethelab import FactorGraph, InputError, families
from bethelab.families.examples import example
from bethelab.model import bayesian
from bethelab.model.bayesian import BayesianNetwork, find_network

SPRINKLER = {
    ("sky", "sprinkler"),
    ("sky", "rain"),
    ("sprinkler", "grass"),
    ("rain", "grass"),
    ("rain", "street"),
}


def arrows(graph):
    network = BayesianNetwork.of(graph.freeze())
    return set(zip(graph.names[network.tails], graph.names[network.heads], strict=True))


def unobserved_sprinkler():
    graph = example("sprinkler")
    graph.observe("grass", None)
    return graph


@pytest.mark.parametrize("suffix", [".bethe", ".fg", ".uai"])
def test_a_network_is_still_one_after_saving(tmp_path, suffix):
    graph, path = unobserved_sprinkler(), tmp_path / f"network{suffix}"
    bethelab.save(graph, path)
    network = find_network(bethelab.load(path).freeze())
    assert (
        set(zip(graph.names[network.tails], graph.names[network.heads], strict=True)) == SPRINKLER
    )


def test_the_child_may_stand_anywhere_in_its_table():
    graph = FactorGraph()
    graph.add_variable("a", 2), graph.add_variable("b", 3), graph.add_variable("c", 4)
    table = np.random.default_rng(0).random((2, 3, 4))
    graph.add_factor(["a", "b", "c"], table / table.sum(axis=1, keepdims=True))
    assert arrows(graph) == {("a", "b"), ("c", "b")}
    assert find_network(graph.freeze()) is None  # a and c have no tables


def test_soft_evidence_leaves_a_network_and_a_coupling_does_not():
    graph = example("sprinkler")
    graph.add_factor(["street"], [0.3, 0.7])
    assert find_network(graph.freeze()).children[-1] == bayesian.NO_CHILD
    graph.add_factor(["street", "grass"], [[2, 1], [1, 2]])
    assert find_network(graph.freeze()) is None
    assert arrows(graph) == SPRINKLER


def test_other_models_are_no_networks():
    chain = families.chain(4)
    chain.add_factor([0], [0.5, 0.5])
    for graph in chain, families.hamming(), families.ksat(), example("tree"), FactorGraph():
        assert find_network(graph.freeze()) is None


def test_a_new_arrow_changes_no_probability():
    graph = unobserved_sprinkler()
    before = bethelab.exact(graph).marginals.array
    factor = bayesian.add_arrow(graph, graph.index("sprinkler"), graph.index("street"))
    assert arrows(graph) == SPRINKLER | {("sprinkler", "street")}
    assert graph.factor_name(factor) == "P(street | rain, sprinkler)"
    assert bethelab.exact(graph).marginals.array == pytest.approx(before)


@pytest.mark.parametrize(
    ("parent", "child", "cause"), [("grass", "sky", "cycle"), ("sky", "rain", "already")]
)
def test_an_arrow_is_refused_if_it_closes_a_cycle_or_is_there(parent, child, cause):
    graph = example("sprinkler")
    with pytest.raises(InputError, match=cause):
        bayesian.add_arrow(graph, graph.index(parent), graph.index(child))


def test_without_a_variable_its_children_keep_their_tables():
    graph, rain = unobserved_sprinkler(), np.array([2])
    graph.remove(rain, bayesian.remove_arrows(graph, rain, np.empty(0, int)))
    assert arrows(graph) == {("sky", "sprinkler"), ("sprinkler", "grass")}
    result = bethelab.exact(graph)
    assert result.ln_z == pytest.approx(0, abs=1e-12)
    assert result.marginals["street"] == pytest.approx([0.52, 0.48])
