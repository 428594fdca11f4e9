import json
import math

import numpy as np
import pytest
from scipy.optimize import brentq

import bethelab
from bethelab import Cancelled, FactorGraph, RunSettings, Status, belief_propagation
from bethelab.bp.run import Run
from bethelab.bp.solve import solve
from bethelab.bp.stability import spectral_radius
from bethelab.families.constraints import regular_ldpc
from bethelab.families.spins import complete, grid, ring, torus
from bethelab.model import tables
from bethelab.run.verdict import Phase
from oracle import random_graph

NAMED = ["parallel", "sequential", "residual"]


def equalities(pairs, fields):
    graph = FactorGraph()
    graph.add_variables(1 + np.max(pairs), 2)
    graph.add_factors(pairs, np.eye(2))
    for variable, field in fields.items():
        graph.add_factor([variable], field)
    return graph


def test_the_reference_traps_come_out_right_by_default(reference_data):
    cases = json.loads((reference_data / "numerics" / "expected.json").read_text())
    assert len(cases) >= 21
    for case in cases:
        result = belief_propagation(bethelab.load(reference_data / "numerics" / case["file"]))
        if case.get("bp_detects_zero"):
            assert (result.status, result.ln_z) == (Status.CONTRADICTION, None), case
            continue
        assert result.status is (Status.EXACT if case["is_tree"] else Status.CONVERGED), case
        keys = [
            f"{kind}bethe_ln_z" for kind in ("", "stable_", "damped_", "limit_", "uniform_start_")
        ]
        for expected in [case[key] for key in keys if case.get(key) is not None][:1]:
            assert result.ln_z == pytest.approx(expected, abs=1e-9), case
        if case["is_tree"]:
            expected = np.concatenate(case["exact_marginals"])
            assert result.marginals.array == pytest.approx(expected, rel=1e-9, abs=0), case


@pytest.mark.parametrize("schedule", ["auto", *NAMED])
@pytest.mark.parametrize(
    ("graph", "free_energy"),
    [
        (grid(2, 3, J=0.5, h=0.1), -5.1140232222),
        (grid(3, 3, J=0.5, h=0.1), -7.9617759117),
        (complete(4, J=0.5, h=0.1), -3.6887550310),
        (ring(5, J=0.5, h=0), -4.0663084376),
        (ring(3, J=-1, h=0), -3.3807840331),
        (ring(3, J=-500, h=0), -1500),
    ],
)
def test_known_bethe_free_energies(graph, free_energy, schedule):
    result = belief_propagation(graph, schedule=schedule)
    assert (result.status, "unstable" in result.note) == (Status.CONVERGED, False)
    assert result.free_energy == pytest.approx(free_energy, abs=1e-9)


@pytest.mark.parametrize("schedule", NAMED)
@pytest.mark.parametrize(("coupling", "phase"), [(0.54, Phase.CONVERGED), (0.56, Phase.UNSTABLE)])
def test_a_named_schedule_says_when_the_symmetric_point_is_unstable(schedule, coupling, phase):
    graph = complete(4, J=coupling, h=0)
    assert solve(graph.freeze(), RunSettings(schedule)).verdict.phase is phase
    result = belief_propagation(graph, schedule=schedule)
    assert result.marginals.array[:2] == pytest.approx([0.5, 0.5])
    assert ("unstable" in result.note) == (phase is Phase.UNSTABLE)


@pytest.mark.parametrize("coupling", [0.5, -0.5])
@pytest.mark.parametrize("tol", [1e-9, 1e-4, 0])
def test_the_default_orders_a_cold_lattice_in_one_domain(coupling, tol):
    result = belief_propagation(torus(40, 40, J=coupling, h=0), tol=tol, max_sweeps=200)
    field = 1.0
    for _ in range(200):
        field = math.atanh(math.tanh(0.5) * math.tanh(3 * field))
    magnetisations = 2 * result.marginals.array[1::2] - 1
    assert np.abs(magnetisations) == pytest.approx(math.tanh(4 * field), abs=1e-4)


def test_the_seed_chooses_the_phase():
    graph = complete(4, J=1, h=0)
    ups = [belief_propagation(graph, seed=seed).marginals.array[1] > 0.5 for seed in range(12)]
    assert set(ups) == {True, False}


def test_a_symmetric_part_is_not_hidden_by_the_rest():
    graph, cold = grid(20, 20, J=0.3, h=0.1), complete(4, J=0.7, h=0)
    graph.extend(cold, list("abcd"))
    assert abs(belief_propagation(graph).marginals["a"][0] - 0.5) > 0.3


def test_the_default_claims_no_fixed_point_that_it_had_no_sweeps_to_leave():
    assert belief_propagation(complete(4, J=1, h=0), max_sweeps=1).status is Status.NOT_CONVERGED


def test_a_warm_start_leaves_a_point_that_has_turned_unstable():
    graph, settings = grid(10, 10, J=1, h=0), RunSettings("parallel")
    warm = solve(graph.freeze(0.2), settings)
    cold = solve(graph.freeze(0.6), settings, warm_start=warm)
    assert cold.verdict.phase is Phase.CONVERGED
    assert np.abs(cold.beliefs - 0.5).min() > 0.3
    colder = solve(graph.freeze(0.6 + 1e-6), settings, warm_start=cold)
    assert colder.sweeps < 0.7 * cold.sweeps


@pytest.mark.parametrize("schedule", ["auto", *NAMED])
def test_a_warm_start_forgets_the_zeros_of_an_earlier_observation(schedule):
    graph = equalities([[0, 1], [1, 2], [2, 0]], {})
    graph.observe(0, 0)
    before = solve(graph.freeze(), RunSettings(schedule))
    graph.observe(0, 1)
    after = solve(graph.freeze(), RunSettings(schedule, damping=0.5), warm_start=before)
    assert after.beliefs.tolist() == [0, 1] * 3


def test_an_oscillation_is_named_and_damping_cures_it():
    graph = complete(4, J=-1, h=0.1)
    result = belief_propagation(graph, schedule="parallel", max_sweeps=200)
    assert (result.status, result.sweeps) == (Status.NOT_CONVERGED, 200)
    assert result.note == "oscillating with period 2: try damping"
    for cured in (
        belief_propagation(graph),
        belief_propagation(graph, schedule="parallel", damping=0.5),
    ):
        assert cured.ln_z == pytest.approx(5.377164185263851, abs=1e-9)
    run = Run(graph.freeze(), RunSettings("parallel"))
    run.finish()
    assert (run.snapshot().verdict.period, run.snapshot().sweeps < 100) == (2, True)


def test_auto_converges_on_more_spin_glasses_than_parallel_or_sequential_sweeps():
    random, converged = np.random.default_rng(0), {"auto": 0, "parallel": 0, "sequential": 0}
    for _ in range(10):
        graph = complete(7, J=0.1, h=0.1)
        for factor in np.flatnonzero(graph.structure.arities == 2).tolist():
            graph.set_table(factor, np.exp(random.normal() * np.array([[1, -1], [-1, 1]])))
        for schedule in converged:
            result = belief_propagation(
                graph, schedule=schedule, damping=0.5 * (schedule != "auto")
            )
            converged[schedule] += result.status is Status.CONVERGED
    assert converged["auto"] > max(converged["parallel"], converged["sequential"])


def test_heavy_damping_does_not_pass_for_convergence():
    graph, options = ring(4, h=0.1), {"schedule": "parallel", "damping": 0.999, "tol": 1e-4}
    assert belief_propagation(graph, max_sweeps=1000, **options).status is Status.NOT_CONVERGED
    extended, undamped = belief_propagation(graph, **options), belief_propagation(graph)
    assert extended.marginals.array == pytest.approx(undamped.marginals.array, abs=1e-4)


@pytest.mark.parametrize("schedule", ["auto", *NAMED])
def test_drifting_messages_are_told_from_settled_beliefs(schedule):
    graph = equalities([[0, 1], [1, 2], [2, 0]], {0: [1, 2]})
    snapshot = solve(graph.freeze(), RunSettings(schedule))
    assert snapshot.verdict.phase is Phase.DRIFTING
    assert snapshot.free_energy == pytest.approx(-math.log(2), abs=1e-8)


def test_a_drift_that_will_overturn_a_belief_is_waited_for():
    graph = equalities([[0, 1], [1, 2], [2, 0]], {0: [1, 2]})
    graph.add_variable("far", 2)
    graph.add_factor([0, "far"], [[1, 1e-40], [0, 1e-80]])
    result = belief_propagation(graph, schedule="parallel", max_sweeps=5000)
    assert result.status is Status.CONVERGED
    assert result.marginals["far"] == pytest.approx([1, 0], abs=1e-8)


def test_decoding_a_code_ends_as_a_drift():
    graph = regular_ldpc(600, 3, 6)
    flips = np.random.default_rng(0).random(600) < 0.04
    graph.add_factors(np.arange(600)[:, None], np.where(flips[:, None] == [0, 1], 0.96, 0.04))
    result = belief_propagation(graph)
    assert (result.status, result.sweeps < 60) == (Status.CONVERGED, True)
    assert result.marginals.array[1::2].max() < 1e-9
    assert result.ln_z == pytest.approx(np.log(np.where(flips, 0.04, 0.96)).sum())


@pytest.mark.parametrize("schedule", NAMED)
def test_messages_that_double_for_ever_fake_no_contradiction(schedule):
    graph = equalities([[0, 1]] * 3, {0: [1, 2], 1: [2, 1]})
    result = belief_propagation(graph, schedule=schedule, tol=0, max_sweeps=3000)
    assert (result.status, result.sweeps) == (Status.NOT_CONVERGED, 3000)
    assert np.isfinite([result.ln_z, *result.marginals.array]).all()


def test_auto_damps_swings_that_grow_but_never_on_its_last_sweep():
    graph = equalities([[0, 1]] * 3, {0: [1, 2], 1: [2, 1]})
    assert belief_propagation(graph).status is Status.CONVERGED
    stopped, undamped = (
        belief_propagation(graph, schedule=schedule, max_sweeps=16)
        for schedule in ("auto", "parallel")
    )
    assert stopped.marginals.array.tolist() == undamped.marginals.array.tolist()


def test_auto_damps_log_messages_that_swing_behind_settled_beliefs():
    graph, fields = grid(3, 3), np.random.default_rng([4, 7]).normal(0, 0.5, 9)
    graph.set_tables(np.arange(graph.factor_count), np.eye(2))
    graph.add_factors(np.arange(9)[:, None], tables.field(fields))
    assert belief_propagation(graph, schedule="parallel").status is Status.NOT_CONVERGED
    result = belief_propagation(graph)
    assert result.status is Status.CONVERGED
    assert result.ln_z == pytest.approx(abs(fields.sum()))


@pytest.mark.parametrize("is_observed", [False, True])
def test_auto_carries_a_message_round_a_long_ring_in_a_few_sweeps(is_observed):
    order = np.random.default_rng(0).permutation(3000)
    graph = equalities(np.column_stack([order, np.roll(order, 1)]), {0: [1, 2]})
    graph.observe(7, 1 if is_observed else None)
    result = belief_propagation(graph)
    assert (result.status, result.sweeps < 100) == (Status.CONVERGED, True)
    assert result.marginals.array[1::2] == pytest.approx(1)


def test_auto_tries_more_damping_before_any_costly_sweep(monkeypatch):
    monkeypatch.setattr("bethelab.bp.messages.send_by_residual", None)
    graph = complete(50, J=-0.12, h=0.1)
    halved = belief_propagation(graph, schedule="parallel", damping=0.5, max_sweeps=300)
    assert halved.status is Status.NOT_CONVERGED
    assert belief_propagation(graph).status is Status.CONVERGED


def test_a_contradiction_says_where_it_showed():
    graph = equalities([[0, 1]], {0: [0, 1], 1: [1, 0]})
    snapshot = solve(graph.freeze(), RunSettings())
    assert (snapshot.verdict.variable, snapshot.verdict.factor) == (0, 0)
    assert (snapshot.free_energy, snapshot.beliefs[:2].tolist()) == (None, [0, 0])


def test_a_constant_zero_is_a_contradiction():
    graph = ring(3)
    graph.add_factor([], 0.0)
    assert belief_propagation(graph).status is Status.CONTRADICTION


@pytest.mark.parametrize("schedule", ["auto", *NAMED])
@pytest.mark.parametrize("sweeps", [0, 1, 77])
def test_a_tolerance_of_zero_runs_every_sweep(schedule, sweeps):
    for graph in (grid(3, 3, h=0), grid(1, 3, h=0.1)):
        assert (
            belief_propagation(graph, schedule=schedule, tol=0, max_sweeps=sweeps).sweeps == sweeps
        )


def test_progress_can_cancel():
    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        belief_propagation(grid(3, 3), progress=cancel)


@pytest.mark.parametrize("radius", [1.02, 1.05])
def test_one_unstable_direction_among_very_many_is_found(radius):
    """A magnet on a random graph of degree 4, with half of its spins relabelled."""
    count, random, graph = 50_000, np.random.default_rng(0), FactorGraph()
    spins, signs = graph.add_variables(count, 2), random.choice([-1, 1], count)
    pairs = np.column_stack(
        [np.tile(spins, 2), np.r_[np.roll(spins, 1), random.permutation(count)]]
    )
    graph.add_factors(pairs, tables.coupling(np.arctanh(radius / 3) * signs[pairs].prod(axis=1)))
    result = belief_propagation(graph)
    assert result.status is Status.CONVERGED
    assert abs(np.mean((2 * result.marginals.array[1::2] - 1) * signs)) > 0.25


CRITICAL = math.atanh(1 / 3)


def glass(side, deviation, seed=0):
    random, graph = np.random.default_rng(seed), grid(side, side, J=1, h=1)
    for arity, table, size in (2, tables.coupling, deviation), (1, tables.field, 0.1):
        factors = np.flatnonzero(graph.structure.arities == arity)
        graph.set_tables(factors, table(random.normal(0, size, len(factors))))
    return graph


def test_the_default_waits_for_a_lattice_near_its_transition():
    graph, coupling = torus(50, 50, J=1.002 * CRITICAL, h=0), 1.002 * CRITICAL
    field = brentq(lambda u: math.tanh(coupling) * math.tanh(3 * u) - math.tanh(u), 1e-3, 1)
    result = belief_propagation(graph)
    assert (result.status, result.sweeps > 2000) == (Status.CONVERGED, True)
    magnetisations = 2 * result.marginals.array[1::2] - 1
    assert np.abs(magnetisations) == pytest.approx(math.tanh(4 * field), abs=1e-5)
    limited = belief_propagation(graph, max_sweeps=1000)
    assert (limited.status, limited.sweeps) == (Status.NOT_CONVERGED, 1000)


def test_the_default_spends_no_costly_or_extra_sweeps_on_a_hopeless_glass(monkeypatch):
    monkeypatch.setattr("bethelab.bp.messages.send_by_residual", None)
    result = belief_propagation(glass(70, 3))
    assert (result.status, result.sweeps) == (Status.NOT_CONVERGED, 1000)


def test_auto_calms_a_glass_that_swings_slowly_in_a_few_places():
    graph = glass(40, 0.8, seed=1)
    damped = belief_propagation(graph, schedule="parallel", damping=0.5, max_sweeps=5000)
    assert damped.status is Status.NOT_CONVERGED
    assert belief_propagation(graph).status is Status.CONVERGED


@pytest.mark.parametrize(("radius", "phase"), [(0.998, Phase.CONVERGED), (1.001, Phase.UNSTABLE)])
def test_a_slow_instability_of_a_wide_lattice_is_found(radius, phase):
    at_critical = spectral_radius(solve(grid(60, 60, J=CRITICAL, h=0).freeze(), RunSettings()))
    flat = grid(60, 60, J=math.atanh(radius / at_critical / 3), h=0).freeze()
    assert {solve(flat, RunSettings(seed=seed)).verdict.phase for seed in range(3)} == {phase}


@pytest.mark.parametrize("seed", [31, 73, 115, 166, 170, 223, 224])
def test_the_default_does_not_wait_on_messages_that_swing_unseen(seed):
    graph = random_graph(seed, max_variables=5, max_states=2, extreme=True)
    assert belief_propagation(graph).sweeps <= 4000


@pytest.mark.parametrize("beta", [5, 20, 1000])
def test_a_cold_frustrated_triangle_has_period_six_though_its_beliefs_saturate(beta):
    """A field changes sign each time round the three bonds, so it takes two rounds to return."""
    graph = complete(3, J=-1)
    graph.add_factor([0], np.exp([-0.5, 0.5]))
    run = Run(graph.freeze(beta), RunSettings("parallel"))
    run.finish()
    assert run.snapshot().verdict.period == 6
    for sweeps in range(100, 106):
        result = belief_propagation(graph, beta=beta, schedule="parallel", max_sweeps=sweeps)
        assert "period 2" not in result.note and "period 4" not in result.note


def test_auto_starts_afresh_where_log_messages_have_swung_without_bound(reference_data):
    formula = bethelab.load(reference_data / "competition/2bitmax_6.cnf.uai.gz")
    found = bethelab.belief_propagation(formula)
    assert found.status is bethelab.Status.CONVERGED
    assert found.ln_z == pytest.approx(bethelab.bethe_minimum(formula).ln_z, abs=1e-4)
