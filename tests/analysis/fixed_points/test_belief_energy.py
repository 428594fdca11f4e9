import math

import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import minimize_scalar
from scipy.special import xlogy

from bethelab import FactorGraph, InputError, RunSettings, families
from bethelab.analysis.fixed_points.belief_energy import BeliefEnergy, beliefs_of
from bethelab.bp.solve import solve
from oracle import enumerate_graph, graphs


def logs_of(*probabilities):
    return np.log([[1 - p, p] for p in probabilities]).ravel()


@given(graphs(tree=True))
def test_at_the_exact_marginals_of_a_tree_it_is_minus_ln_z(graph):
    truth = enumerate_graph(graph)
    if truth.marginals:
        flat = graph.freeze()
        logs = beliefs_of(solve(flat, RunSettings("tree")))
        assert np.exp(logs) == pytest.approx(np.concatenate(truth.marginals), abs=1e-9)
        assert BeliefEnergy(flat).fit(logs).value == pytest.approx(-truth.ln_z, abs=1e-6)


@pytest.mark.parametrize("coupling", [0.3, -2.0, 8.0, 300.0])
def test_a_pair_takes_the_best_joint_belief_with_its_marginals(coupling):
    p, q = 0.3, 0.85

    def free_energy(both):
        joint = np.array([1 - p - q + both, q - both, p - both, both]).clip(0)
        return xlogy(joint, joint).sum() - coupling * joint @ [1, -1, -1, 1]

    search = minimize_scalar(free_energy, bounds=(p + q - 1, p), options={"xatol": 1e-13})
    best = min(search.fun, free_energy(p))
    fit = BeliefEnergy(families.chain(2, J=coupling, h=0).freeze()).fit(logs_of(p, q))
    assert fit.value == pytest.approx(best, abs=1e-6)


def test_beliefs_that_a_constraint_forbids_have_infinite_free_energy():
    graph = FactorGraph()
    graph.add_parity([graph.add_variable(name, 2) for name in "abc"])
    energy = BeliefEnergy(graph.freeze())
    assert energy.fit(logs_of(0.5, 0.5, 0.5)).value == pytest.approx(-math.log(4))
    assert energy.fit(logs_of(0.1, 0.1, 0.21)).value == math.inf
    assert energy.fit(logs_of(0.1, 0.1, 0.19)).value < 0


def test_at_a_fixed_point_on_loops_it_is_the_bethe_free_energy():
    flat = families.grid(3, 3, J=0.5, h=0.1).freeze()
    point = solve(flat, RunSettings(tol=1e-12))
    assert BeliefEnergy(flat).fit(beliefs_of(point)).value == pytest.approx(-7.9617759117)


def test_a_huge_table_is_refused():
    graph = FactorGraph()
    graph.add_parity([graph.add_variable(f"x{i}", 2) for i in range(70)])
    with pytest.raises(InputError, match="entries of one table"):
        BeliefEnergy(graph.freeze())
