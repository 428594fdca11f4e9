import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bethelab
from bethelab import Cancelled, FactorGraph, InputError, Status, families
from bethelab.analysis.temperature.thermodynamics import METHODS, thermodynamics
from oracle import enumerate_graph, graphs, random_graph

APPROXIMATE = METHODS[1:]


def enumerated(graph, beta):
    """ln Z, U, S and C from every configuration."""
    logs = enumerate_graph(graph, 1.0).log_weights
    energies = -logs[np.isfinite(logs)]
    found = enumerate_graph(graph, beta)
    log_chances = -beta * energies - found.ln_z
    chances = np.exp(log_chances)
    energy = chances @ energies
    return found.ln_z, energy, -chances @ log_chances, beta**2 * chances @ (energies - energy) ** 2


def four(found):
    return found.ln_z, found.energy, found.entropy, found.heat_capacity


def test_the_grid_of_the_manual():
    found = thermodynamics(families.grid(4, 4, J=0.5, h=0.1))
    expected = 15.0309975204, -9.2436702413, 5.7873272790, 11.7015414218
    assert four(found) == pytest.approx(expected, abs=1e-8)
    assert (found.free_energy, found.helmholtz) == (-found.ln_z, -found.ln_z)


@given(graphs(), st.sampled_from([0.0, 1e-9, 0.01, 0.3, 1.0, 4.0, 50.0, -0.7]))
def test_exact_agrees_with_enumeration(graph, beta):
    found = thermodynamics(graph, beta=beta)
    if enumerate_graph(graph).ln_z == -math.inf:
        assert (found.status, *four(found)) == (Status.CONTRADICTION, None, None, None, None)
    else:
        assert four(found) == pytest.approx(enumerated(graph, beta), rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("method", ["bp", "kikuchi"])
@given(graphs(tree=True, extreme=False), st.sampled_from([0.0, 1e-9, 0.3, 1.0, 4.0, -0.7]))
def test_bethe_and_kikuchi_are_exact_on_trees(method, graph, beta):
    found = thermodynamics(graph, beta=beta, method=method)
    if enumerate_graph(graph).ln_z == -math.inf:
        assert found.status is Status.CONTRADICTION
    else:
        assert four(found) == pytest.approx(enumerated(graph, beta), rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("method", APPROXIMATE)
@pytest.mark.parametrize("model", ["ising", "spin-glass", "potts"])
def test_each_method_gives_the_derivatives_of_its_own_ln_z(method, model):
    graph = families.grid(3, 3, J=0.5, h=0.1, model=model)
    solver = {"bp": "belief_propagation"}.get(method, method.replace("-", "_"))
    betas = 0.8 + np.linspace(-0.02, 0.02, 7)
    ln_z = [getattr(bethelab, solver)(graph, beta=beta, tol=1e-12).ln_z for beta in betas]
    curve = np.polynomial.Polynomial.fit(betas, ln_z, 6)
    found = thermodynamics(graph, beta=0.8, method=method)
    expected = curve(0.8), -curve.deriv()(0.8), 0.64 * curve.deriv(2)(0.8)
    assert (found.ln_z, found.energy, found.heat_capacity) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_at_infinite_temperature_every_method_counts_the_states(method):
    found = thermodynamics(families.grid(3, 3, J=0.9, h=0.3, model="potts"), beta=0, method=method)
    expected = 9 * math.log(3), -12 * 0.9 / 3 - 9 * 0.3 / 3, 9 * math.log(3), 0
    assert four(found) == pytest.approx(expected, abs=1e-7)
    assert found.helmholtz is None and found.magnetisation == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("share", [0.99, 1.01])
def test_bethe_stays_on_its_branch_beside_the_transition(share):
    """Every site of a torus is alike, so the cavity field solves u = 3 artanh(tanh K tanh u)."""
    from scipy.optimize import brentq

    def bond_average(coupling):
        def excess(u):
            return 3 * math.atanh(math.tanh(coupling) * math.tanh(u)) - u

        u = brentq(excess, 1e-3, 5, xtol=1e-15) if share > 1 else 0.0
        agree, differ = math.exp(coupling) * math.cosh(2 * u), math.exp(-coupling)
        return (agree - differ) / (agree + differ)

    beta = share * math.atanh(1 / 3)
    slope = (bond_average(beta + 1e-6) - bond_average(beta - 1e-6)) / 2e-6
    found = thermodynamics(families.torus(5, 5, J=1.0), beta=beta, method="bp")
    assert found.energy == pytest.approx(-50 * bond_average(beta), rel=1e-8)
    assert found.heat_capacity == pytest.approx(50 * beta**2 * slope, rel=1e-6)


def test_magnetisation_is_the_mean_spin_or_the_potts_order_parameter():
    spins = families.chain(3, J=0.0, h=-0.4)
    assert thermodynamics(spins).magnetisation == pytest.approx(math.tanh(-0.4))
    share = math.e / (math.e + 2)
    potts = families.chain(3, J=0.0, h=1.0, model="potts")
    assert thermodynamics(potts).magnetisation == pytest.approx((3 * share - 1) / 2)


def test_a_run_that_does_not_converge_claims_no_heat_capacity():
    found = thermodynamics(families.grid(4, 4, h=0.1), method="bp", max_sweeps=3)
    assert found.status is Status.NOT_CONVERGED
    assert found.heat_capacity is None and math.isfinite(found.energy)


def test_a_model_that_is_too_large_says_so():
    found = thermodynamics(families.grid(40, 40, h=0.1), method="exact")
    assert (found.status, found.energy) == (Status.TOO_LARGE, None)
    assert "exact needs" in found.note


def test_by_default_a_model_that_is_too_large_is_sampled():
    """So hot a glass follows the series ln Z = N ln 2 + Σ ln cosh J, but for its triangles."""
    count, J, shares = 60, 0.005, []
    graph, pairs = families.complete(count, J=J, model="spin-glass"), math.comb(count, 2)
    found = thermodynamics(graph, seconds=0.5, progress=shares.append)
    assert (found.method, found.status) == ("estimate", Status.ESTIMATED)
    series = count * math.log(2) + pairs * math.log(math.cosh(J))
    assert abs(found.ln_z - series) < 3 * found.ln_z_error < 0.01
    assert found.energy == pytest.approx(-pairs * J * math.tanh(J), abs=0.01)
    assert shares == sorted(shares)


@pytest.mark.parametrize("method", METHODS)
def test_the_empty_model(method):
    found = thermodynamics(FactorGraph(), method=method)
    assert (*four(found), found.magnetisation) == (0, 0, 0, 0, None)


def test_a_warm_start_keeps_the_metastable_branch_of_a_model_built_anew():
    down = thermodynamics(families.torus(5, 5, J=0.6, h=-0.1), method="bp")
    opposed = families.torus(5, 5, J=0.6, h=0.1)
    assert thermodynamics(opposed, method="bp", warm_start=down).magnetisation < -0.9
    assert thermodynamics(opposed, method="bp").magnetisation > 0.9
    with pytest.raises(InputError, match="same variables and scopes"):
        thermodynamics(families.ring(4), method="bp", warm_start=down)


def test_bad_arguments_and_cancelling():
    def cancel(share):
        raise Cancelled

    graph = families.ring(4)
    with pytest.raises(InputError, match="method must be one of"):
        thermodynamics(graph, method="bethe")
    with pytest.raises(InputError, match="cannot start from an answer of exact"):
        thermodynamics(graph, method="bp", warm_start=thermodynamics(graph))
    with pytest.raises(Cancelled):
        thermodynamics(graph, progress=cancel)


@pytest.mark.parametrize("beta", [30, 1e6])
@pytest.mark.parametrize("seed", range(8))
def test_a_very_cold_tree_has_the_right_heat_capacity_or_none(seed, beta):
    graph = random_graph(seed, tree=True, extreme=beta > 30)
    logs = enumerate_graph(graph, beta).log_weights
    logs = logs[logs > logs.max() - 700] - logs.max()
    shares = np.exp(logs) / np.exp(logs).sum()
    found = thermodynamics(graph, beta=beta, method="bp").heat_capacity
    if found is not None or beta <= 30:
        assert found == pytest.approx(shares @ logs**2 - (shares @ logs) ** 2, abs=1e-3)


def test_hard_constraints_alone_take_one_count():
    graph = families.ksat(8, alpha=2.0)
    graph.add_factor([0, 1], [[3.0, 3.0], [0.0, 3.0]])
    count = np.isfinite(enumerate_graph(graph).log_weights).sum()
    found = thermodynamics(graph, beta=0.7)
    assert (found.energy, found.entropy) == pytest.approx((-math.log(3), math.log(count)))
    assert found.heat_capacity == 0
