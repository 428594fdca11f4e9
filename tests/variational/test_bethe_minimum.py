import math

import numpy as np
import pytest
from scipy.special import xlogy

import bethelab
from bethelab import Cancelled, FactorGraph, InputError, Status, families
from oracle import enumerate_graph, random_graph


def bethe_free_energy(graph, result):
    """The belief form, after checking that the beliefs are locally consistent."""
    marginals = list(result.marginals.values())
    total = sum(xlogy(belief, belief).sum() for belief in marginals)
    for index in range(graph.factor_count):
        factor, belief = graph.factor(index), result.factor_beliefs[index]
        total += (xlogy(belief, belief) - xlogy(graph.beta * belief, factor.table())).sum()
        for axis, variable in enumerate(factor.scope):
            others = tuple(other for other in range(belief.ndim) if other != axis)
            assert belief.sum(others) == pytest.approx(marginals[variable], abs=1e-6)
            total -= xlogy(marginals[variable], marginals[variable]).sum()
    return total


def frustrated(count, strength, seed):
    random, graph = np.random.default_rng(seed), FactorGraph()
    for i in range(count):
        graph.add_factor([graph.add_variable(f"s{i}", 2)], np.exp(random.normal(0, 0.3, 2)))
        for j in range(i):
            graph.add_factor([j, i], np.exp(strength * random.normal() * (2 * np.eye(2) - 1)))
    return graph


def test_it_finds_the_published_fixed_point():
    result = bethelab.bethe_minimum(families.grid(3, 3, J=0.5, h=0.1))
    assert (result.method, result.status) == ("bethe-minimum", Status.CONVERGED)
    assert result.free_energy == pytest.approx(-7.9617759117, abs=1e-9)


def test_it_converges_where_bp_does_not():
    graph = frustrated(10, 1.5, seed=0)
    assert bethelab.belief_propagation(graph, max_sweeps=300).status is Status.NOT_CONVERGED
    result = bethelab.bethe_minimum(graph, starts=2)
    assert result.status is Status.CONVERGED
    assert result.free_energy == pytest.approx(bethe_free_energy(graph, result), abs=1e-4)
    assert result.free_energy < bethelab.mean_field(graph).free_energy


@pytest.mark.parametrize("seed", range(40))
def test_it_is_a_bethe_free_energy_and_never_above_mean_field(seed):
    graph = random_graph(seed, zeros=seed % 2 == 1)
    result = bethelab.bethe_minimum(graph, starts=3)
    if enumerate_graph(graph).ln_z == -math.inf:
        assert result.status is Status.CONTRADICTION
        return
    assert result.status in (Status.CONVERGED, Status.EXACT)
    assert result.free_energy == pytest.approx(bethe_free_energy(graph, result), abs=1e-5)
    assert result.free_energy <= bethelab.mean_field(graph).free_energy + 1e-9


@pytest.mark.parametrize("seed", range(10))
def test_it_is_exact_on_a_forest_at_any_range(seed):
    graph = random_graph(seed, tree=True, extreme=True)
    result, truth = bethelab.bethe_minimum(graph), enumerate_graph(graph)
    assert (result.status, result.ln_z) == (Status.EXACT, pytest.approx(truth.ln_z, abs=1e-8))
    assert result.marginals.array == pytest.approx(np.concatenate(truth.marginals), abs=1e-9)


@pytest.mark.parametrize(("coupling", "ln_z"), [(1.7, 3.4118020148), (1.35, 2.8052579205)])
def test_it_takes_the_lower_of_two_stable_phases(coupling, ln_z):
    graph = families.torus(3, 3, J=coupling, model="potts", states=10)
    assert bethelab.bethe_minimum(graph).ln_z / 9 == pytest.approx(ln_z, abs=1e-8)


def test_f_falls_at_every_step():
    trace = bethelab.bethe_minimum(families.grid(4, 4, J=0.4, h=0.05)).trace
    assert trace[0] > trace[-1] + 0.01
    assert np.diff(trace).max() < 1e-6


def test_a_wide_clause_needs_no_table():
    graph = FactorGraph()
    bits = [graph.add_variable(f"x{i}", 2) for i in range(60)]
    graph.add_clause(bits, [False] * 60)
    graph.add_parity(bits)
    assert bethelab.bethe_minimum(graph, starts=1).ln_z == pytest.approx(59 * math.log(2))


def test_too_large_is_said_before_any_work():
    graph = FactorGraph()
    graph.add_parity([graph.add_variable(f"x{i}", 2) for i in range(15_000)])
    for method in bethelab.bethe_minimum, bethelab.tree_reweighted:
        assert method(graph).status is Status.TOO_LARGE


def test_it_can_be_cancelled_and_refuses_no_starts():
    def cancel(_):
        raise Cancelled

    with pytest.raises(Cancelled):
        bethelab.bethe_minimum(families.ring(4), progress=cancel)
    with pytest.raises(InputError, match="starts must be"):
        bethelab.bethe_minimum(families.ring(4), starts=0)
