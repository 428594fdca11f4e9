import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bethelab
from bethelab import Cancelled, FactorGraph, InputError, RunSettings, Status, families
from bethelab.exact.pruning import prune_shared
from bethelab.progress import silent
from bethelab.variational import descent
from bethelab.variational.mean_field import MeanFieldRun, mean_field
from oracle import enumerate_graph, graphs


def solve(flat, settings, warm_start=None):
    return MeanFieldRun(flat, settings, warm_start=warm_start).best().snapshot()


def divergence(graph, result, truth):
    """KL(q‖p), summed over every configuration."""
    chances = [result.marginals[name] for name in graph.names]
    q = np.prod([own[truth.configurations[:, i]] for i, own in enumerate(chances)], axis=0)
    return float(q[q > 0] @ (np.log(q[q > 0]) - truth.log_weights[q > 0] + truth.ln_z))


def magnetisation(snapshot):
    return float(np.mean(snapshot.beliefs[1::2] - snapshot.beliefs[::2]))


@pytest.mark.parametrize(("rows", "expected"), [(2, -4.7151852237), (3, -7.5920802038)])
def test_grids_reach_the_best_product(rows, expected):
    result = mean_field(families.grid(rows, 3, J=0.5, h=0.1))
    assert (result.method, result.status) == ("mean-field", Status.CONVERGED)
    assert result.free_energy == pytest.approx(expected, abs=1e-9)


def test_it_agrees_with_libdai(reference_data):
    graph = bethelab.load(reference_data / "corpus/fg/testfast.fg")
    assert mean_field(graph).ln_z - bethelab.exact(graph).ln_z == pytest.approx(-1.235, abs=5e-4)


@given(graphs(), st.sampled_from([1.0, 0.0, -0.7, 2.5]))
def test_the_gap_is_the_divergence(graph, beta):
    truth, result = enumerate_graph(graph, beta), mean_field(graph, beta=beta)
    if truth.ln_z == -math.inf:
        assert (result.status, result.ln_z) == (Status.CONTRADICTION, None)
        return
    gap = truth.ln_z - result.ln_z
    assert gap == pytest.approx(divergence(graph, result, truth), abs=1e-8)
    assert result.status is not Status.EXACT or gap < 1e-9


@given(graphs(extreme=False))
def test_every_update_lowers_the_free_energy(graph):
    run = MeanFieldRun(graph.freeze(), RunSettings())
    run.explore(60)
    curve = run.trace.message_form
    assert run.is_explored
    assert (curve[1:] <= curve[:-1] + 1e-12).all()
    ended = mean_field(graph).free_energy
    assert curve[-1] == (math.inf if ended is None else ended)


@pytest.mark.parametrize("coupling", [0.3, -0.3])
def test_a_cold_lattice_orders_in_one_piece(coupling):
    graph, m = families.torus(20, 20, J=coupling), 1.0
    for _ in range(500):
        m = math.tanh(4 * abs(coupling) * m)
    spins = np.diff(mean_field(graph).marginals.array.reshape(-1, 2))
    assert np.abs(spins) == pytest.approx(m, abs=1e-7)


def test_it_converges_at_its_critical_point():
    result = mean_field(families.ring(6, J=0.5))
    assert result.status is Status.CONVERGED
    assert result.ln_z == pytest.approx(6 * math.log(2))


def test_more_starts_find_a_deeper_minimum():
    graph = families.grid(8, 8, J=2, model="spin-glass", seed=2)
    assert mean_field(graph, starts=30).ln_z > mean_field(graph, starts=1).ln_z + 0.1


def test_it_avoids_the_zeros_of_a_large_formula():
    graph = families.ksat(600, 3.8, seed=1)
    result = mean_field(graph)
    for factor in map(graph.factor, range(graph.factor_count)):
        literals = zip(factor.scope, factor.negated, strict=True)
        assert any(result.marginals[graph.names[v]][int(sign)] == 0 for v, sign in literals)
    assert result.ln_z > 0


def test_wide_checks_and_clauses_need_no_tables():
    graph = FactorGraph()
    for i in range(400):
        graph.add_variable(f"x{i}", 2)
    graph.add_parity(range(200), odd=True)
    graph.add_clause(range(200, 400))
    assert mean_field(graph).ln_z == pytest.approx(199 * math.log(2))


def scrambled_constraints(seed, written_out=False):
    random, graph = np.random.default_rng(seed), FactorGraph()
    graph.add_variables(11, 2)
    graph.add_factors(np.arange(11)[:, None], random.random((11, 2)) + 0.1)
    for width in (11, 9, 3, 3):
        graph.add_clause(random.permutation(11)[:width], random.random(width) < 0.5)
    graph.add_parity(random.permutation(11)[:10], odd=True)
    for factor in range(11, 16) if written_out else ():
        graph.set_table(factor, graph.factor(factor).table())
    return graph


@pytest.mark.parametrize("seed", range(4))
def test_wide_constraints_in_any_order_update_as_their_tables_would(seed):
    starts = [
        list(
            descent.Descent(prune_shared(graph.freeze()), 1.0)._guess(
                4, np.random.default_rng(0), silent
            )
        )
        for graph in (scrambled_constraints(seed), scrambled_constraints(seed, True))
    ]
    np.testing.assert_allclose(*starts, atol=1e-12)
    graph = scrambled_constraints(seed)
    truth, result = enumerate_graph(graph), mean_field(graph)
    assert truth.ln_z - result.ln_z == pytest.approx(divergence(graph, result, truth), abs=1e-8)


@pytest.mark.parametrize(
    "shape", [(2,) * 11, (3, 5, 7, 2, 4), (300, 2, 2), (2, 2, 300), (2, 99, 3)]
)
@pytest.mark.parametrize("zeros", [0, 0.02, 0.9])
def test_a_wide_table_comes_to_rest_where_its_averages_say(shape, zeros):
    random, graph = np.random.default_rng(0), FactorGraph()
    graph.add_variables(len(shape), shape)
    graph.add_factor(range(len(shape)), random.random(shape) * (random.random(shape) > zeros))
    truth, result = enumerate_graph(graph), mean_field(graph)
    assert truth.ln_z - result.ln_z == pytest.approx(divergence(graph, result, truth), abs=1e-8)
    own = [result.marginals[name][truth.configurations[:, i]] for i, name in enumerate(graph.names)]
    for i, name in enumerate(graph.names):
        others = np.prod(own[:i] + own[i + 1 :], axis=0)
        terms = others * np.where(others > 0, truth.log_weights, 0)
        weights = np.exp(np.bincount(truth.configurations[:, i], terms))
        assert result.marginals[name] == pytest.approx(weights / weights.sum(), abs=1e-8)


def test_a_clause_of_twenty_thousand_literals_loses_one_bit():
    graph = FactorGraph()
    graph.add_variables(20_000, 2)
    graph.add_clause(range(20_000))
    assert mean_field(graph).ln_z == pytest.approx(19_999 * math.log(2), abs=1e-7)


def test_an_unproven_contradiction_is_only_an_infinite_bound():
    graph = FactorGraph()
    for pigeon in range(14):
        graph.add_variable(f"pigeon {pigeon}", 13)
    for pair in itertools.combinations(range(14), 2):
        graph.add_factor(pair, 1 - np.eye(13))
    result = mean_field(graph, starts=1)
    assert (result.status, result.ln_z) == (Status.NOT_CONVERGED, None)
    assert "infinite" in result.note


def test_a_warm_start_shows_hysteresis():
    graph = families.torus(6, 6, J=0.5, h=0.1)
    up = solve(graph.freeze(), RunSettings())
    fields = np.flatnonzero(graph.structure.arities == 1)
    graph.set_tables(fields, np.exp([0.1, -0.1]))
    assert magnetisation(solve(graph.freeze(), RunSettings(), warm_start=up)) > 0.9
    assert magnetisation(solve(graph.freeze(), RunSettings())) < -0.9


def test_a_warm_start_leaves_the_symmetric_point():
    graph = families.torus(6, 6, J=1)
    hot = solve(graph.freeze(0.1), RunSettings())
    assert abs(magnetisation(hot)) < 1e-8
    assert abs(magnetisation(solve(graph.freeze(0.3), RunSettings(), warm_start=hot))) > 0.6


def test_observed_variables_are_not_updated():
    graph = families.chain(4, h=0.1)
    graph.observe(1, 0)
    run = MeanFieldRun(graph.freeze(), RunSettings())
    assert run.sweep_length == 3
    run.finish()
    assert run.snapshot().beliefs[2:4].tolist() == [1, 0]


@pytest.mark.parametrize("option", [{"starts": 0}, {"tol": -1}, {"max_sweeps": 1.5}])
def test_bad_options_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        mean_field(families.chain(), **option)


def test_it_can_be_cancelled():
    def cancel(share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        mean_field(families.grid(30, 30), progress=cancel)


@pytest.mark.parametrize("beta", [1.0, 0.0, -0.7])
@pytest.mark.parametrize("scale", [1, 690])
def test_an_ising_model_comes_to_rest_as_its_tables_would(scale, beta, monkeypatch):
    random, graph = np.random.default_rng(0), families.grid(3, 4, h=0.1)
    pairs = [random.choice(12, 2, replace=False) for _ in range(15)]
    graph.add_factors(pairs, np.exp(random.uniform(-scale, scale, (15, 2, 2))))
    truth, result = enumerate_graph(graph, beta), mean_field(graph, beta=beta)
    assert truth.ln_z - result.ln_z == pytest.approx(divergence(graph, result, truth), abs=1e-8)
    monkeypatch.setattr(descent, "ising_of", lambda model: None)
    by_tables = mean_field(graph, beta=beta)
    assert result.status is by_tables.status is Status.CONVERGED
    assert result.marginals.array == pytest.approx(by_tables.marginals.array, abs=1e-8)
