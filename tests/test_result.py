"""What a result gives a script, against enumeration."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import ellipk

import bethelab
from bethelab import InputError, families
from oracle import enumerate_graph, random_graph


def joint_marginals(graph):
    truth = enumerate_graph(graph)
    for index in range(graph.factor_count):
        factor = graph.factor(index)
        joint, weights = np.zeros(factor.table().shape), np.exp(truth.log_weights - truth.ln_z)
        for states, weight in zip(truth.configurations[:, factor.scope], weights, strict=True):
            joint[tuple(states)] += weight
        yield joint


def assert_joint_marginals(result, graph):
    if result.ln_z is None:
        assert len(result.factor_beliefs) == 0
        return
    for found, joint in zip(result.factor_beliefs, joint_marginals(graph), strict=True):
        assert found.shape == joint.shape
        np.testing.assert_allclose(found, joint, atol=1e-9)


def sprinkler():
    graph = bethelab.FactorGraph()
    graph.add_variable("sky", ["clear", "cloudy", "rain"])
    graph.add_variable("wet", ["no", "yes"])
    graph.add_factor(["sky"], [0.5, 0.3, 0.2])
    graph.add_factor(["sky", "wet"], [[0.9, 0.1], [0.8, 0.2], [0.1, 0.9]])
    return graph


@pytest.mark.parametrize("seed", range(60))
def test_exact_factor_beliefs_are_the_joint_marginals(seed):
    graph = random_graph(seed, zeros=seed % 2 == 0)
    assert_joint_marginals(bethelab.exact(graph), graph)


@pytest.mark.parametrize("seed", range(40))
def test_factor_beliefs_of_bp_are_exact_on_a_tree(seed):
    graph = random_graph(seed, tree=True, zeros=seed % 2 == 0)
    assert_joint_marginals(bethelab.belief_propagation(graph), graph)


def test_factor_beliefs_come_back_through_large_steps():
    graph = families.complete(14, J=0.1, h=0.2, model="spin-glass", seed=1)
    assert_joint_marginals(bethelab.exact(graph), graph)


def test_a_lattice_too_wide_for_elimination_has_onsagers_bond_correlation():
    """⟨ss′⟩ of the infinite lattice at J = 0.2, whose correlation length is under one site."""
    graph = families.grid(41, 41, J=0.2)
    bond = next(a for a in range(graph.factor_count) if graph.factor(a).scope == (840, 841))
    belief = bethelab.exact(graph).factor_beliefs[bond]

    k = 2 * np.sinh(0.4) / np.cosh(0.4) ** 2
    expected = (1 + 2 / np.pi * (2 * np.tanh(0.4) ** 2 - 1) * ellipk(k * k)) / np.tanh(0.4) / 2
    assert 2 * np.trace(belief) - 1 == pytest.approx(expected, abs=1e-8)


def test_marginals_are_found_by_name_or_index():
    marginals = bethelab.exact(sprinkler()).marginals
    assert marginals[0].tolist() == marginals["sky"].tolist() == pytest.approx([0.5, 0.3, 0.2])
    assert marginals[np.int64(1)].tolist() == marginals[-1].tolist() == marginals["wet"].tolist()
    assert marginals.states(1) == ("no", "yes")
    assert marginals.get(2) is None


def test_pandas_makes_a_row_for_each_state():
    table = pd.DataFrame(bethelab.exact(sprinkler()).marginals)
    assert list(table.columns) == ["variable", "state", "probability"]
    assert list(table.state) == ["clear", "cloudy", "rain", "no", "yes"]
    assert list(table.probability) == pytest.approx([0.5, 0.3, 0.2, 0.71, 0.29])


def test_both_maximisers_name_the_configuration():
    graph = sprinkler()
    graph.observe({"wet": "yes"})
    assert bethelab.most_probable(graph).configuration == {"sky": 2, "wet": 1}
    by_bp = bethelab.belief_propagation(graph, max_product=True)
    assert by_bp.configuration == {"sky": 2, "wet": 1}
    assert bethelab.belief_propagation(graph).configuration is None


def test_observations_can_be_a_dictionary(tmp_path):
    graph = sprinkler()
    assert bethelab.evidence(graph, {"wet": True}).probability == pytest.approx(0.29)
    bethelab.save(graph, tmp_path / "m.bethe")
    assert bethelab.load(tmp_path / "m.bethe", {"sky": 2}).observations == {"sky": "rain"}
    graph.observe({"sky": "rain", "wet": 0})
    graph.observations = {"wet": "yes"}
    with pytest.raises(InputError, match="no state 'snow'"):
        graph.observe({"wet": None, "sky": "snow"})
    assert graph.observations == {"wet": "yes"}


def test_a_dictionary_observes_a_graph_that_has_just_grown():
    graph = sprinkler()
    graph.add_variable("umbrella", 2)
    graph.observations = {"umbrella": 1}
    assert graph.freeze().observed.tolist() == [-1, -1, 1]


def test_tables_can_be_logarithms():
    graph = sprinkler()
    graph.add_factor(["wet"], [-np.inf, 2.0], log=True)
    graph.add_factors([[1], [1]], [0.0, -0.5], log=True)
    assert bethelab.exact(graph).ln_z == pytest.approx(np.log(0.29) + 1)
    with pytest.raises(InputError, match="log weight must be a number within ±700"):
        graph.add_factor(["wet"], [-1e4, 0], log=True)


@pytest.mark.parametrize("name", ["belief_propagation", "exact", "mean_field", "kikuchi", "bounds"])
def test_a_result_prints_on_a_line_and_can_be_pickled(name):
    result = getattr(bethelab, name)(families.grid(4, 4, J=0.3, h=0.1))
    assert len(repr(result)) < 120
    assert pickle.loads(pickle.dumps(result)).ln_z == result.ln_z


def test_every_public_name_is_there_after_a_plain_import():
    check = "import bethelab as b; b.__version__, b.families.grid, b.codes; from bethelab import *"
    subprocess.run([sys.executable, "-c", check], check=True)
    assert all(callable(getattr(bethelab, name)) for name in ("exact", "evidence", "fixed_points"))
