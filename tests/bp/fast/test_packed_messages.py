"""The fast forms of the messages against logarithms, which are checked against enumeration."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bethelab import FactorGraph, RunSettings, families
from bethelab.bp.fast.likelihood_ratios import LlrMessages
from bethelab.bp.fast.ratios import RatioMessages
from bethelab.bp.fast.weights import WeightMessages
from bethelab.bp.messages import LogMessages, SweepRule
from bethelab.bp.run import Run
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.solve import solve
from bethelab.bp.steps import Step
from bethelab.model import Kind, tables
from oracle import enumerate_graph, graphs

dampings = st.sampled_from([0.0, 0.5, 0.3])


def follow(graph, damping=0.0, max_product=False, start="uniform", sweeps=8, beta=None):
    """Check each sweep against one in logarithms. Returns the forms that the run took."""
    settings = RunSettings("parallel", damping, start, 1, 0, sweeps, max_product)
    run, forms = Run(graph.freeze(beta), settings), []
    while run.position != run.end:
        logs = run.snapshot().messages.logs()
        sent = logs.sent(SweepRule("parallel", damping), 0, run.sweep_length)
        run.step()
        fast, slow = run.snapshot(), Snapshot(sent.messages)
        forms.append(type(fast.messages))
        assert sent.contradiction == (fast.verdict.variable is not None)
        for name in ("log_to_factor", "log_to_variable", "variable_residuals"):
            np.testing.assert_allclose(getattr(fast, name), getattr(slow, name), 1e-10, 1e-10)
        np.testing.assert_allclose(fast.beliefs, slow.beliefs, rtol=1e-10, atol=1e-300)
        if not (sent.contradiction or max_product):
            expected = slow.messages.forms()
            assert fast.messages.forms() == (expected and pytest.approx(expected, 1e-11, 1e-10))
    return forms


def binary_pairwise(seed, strength=1.0):
    random, graph = np.random.default_rng(seed), FactorGraph()
    count = int(random.integers(2, 30))
    graph.add_variables(count, 2)
    for _ in range(random.integers(1, 3 * count)):
        scope = random.choice(count, random.choice([0, 1, 2, 2, 2]), replace=False)
        graph.add_factor(scope, np.exp(strength * random.uniform(-1, 1, [2] * len(scope))))
    graph.add_factor([0, 1], tables.coupling(strength))
    return graph


@given(graphs(), dampings, st.booleans(), st.sampled_from(["uniform", "random"]))
def test_any_model_sweeps_as_in_logarithms(graph, damping, max_product, start):
    follow(graph, damping, max_product, start)


@given(graphs(extreme=False), dampings, st.sampled_from([0, -1, 0.7, 60]))
def test_any_temperature_sweeps_as_in_logarithms(graph, damping, beta):
    follow(graph, damping, beta=beta)


@given(st.integers(0, 2**32), dampings, st.booleans(), st.sampled_from(["uniform", "random"]))
def test_binary_pairwise_models_sweep_on_ratios(seed, damping, max_product, start):
    assert set(follow(binary_pairwise(seed), damping, max_product, start)) == {RatioMessages}


def partly_observed(graph, seed):
    random = np.random.default_rng(seed)
    for variable in np.flatnonzero(random.random(graph.variable_count) < random.random()):
        graph.observe(int(variable), int(random.integers(2)))
    return graph


@given(st.integers(0, 2**32), dampings, st.booleans(), st.sampled_from(["uniform", "random"]))
def test_observed_spins_sweep_on_ratios(seed, damping, max_product, start):
    for graph in binary_pairwise(seed), families.grid(3, 4, model="spin-glass", h=0.2):
        forms = follow(partly_observed(graph, seed), damping, max_product, start)
        assert set(forms) == {RatioMessages}


def assert_exact_in_parallel(graph, form):
    end = solve(graph.freeze(), RunSettings("parallel", tol=0, max_sweeps=12))
    true = enumerate_graph(graph)
    assert type(end.messages) is form
    assert end.beliefs == pytest.approx(np.concatenate(true.marginals), abs=1e-12)
    assert end.messages.forms() == pytest.approx((-true.ln_z, -true.ln_z), abs=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_an_observed_tree_on_ratios_is_exact(seed):
    graph = families.random_tree(10, model="spin-glass", h=0.4, seed=seed)
    assert_exact_in_parallel(partly_observed(graph, seed), RatioMessages)


def large_tables(shape, count):
    random, graph = np.random.default_rng(0), FactorGraph()
    graph.add_variables(len(shape), shape)
    for zeros in [0.1] + [0] * (count - 1):
        graph.add_factor(range(len(shape)), random.random(shape) * (random.random(shape) > zeros))
    graph.add_factor([0], random.random(shape[0]))
    graph.observe(1, 0)
    return graph


LARGE_SHAPES = [(2,) * 15, (3, 5, 1, 7, 13), (700, 3), (3, 700), (1, 2, 9000), (131, 131)]


@pytest.mark.parametrize("shape", LARGE_SHAPES)
def test_a_large_table_is_exact(shape):
    assert_exact_in_parallel(large_tables(shape, 1), WeightMessages)


@pytest.mark.parametrize("shape", LARGE_SHAPES)
@pytest.mark.parametrize("count", [2, 11])
@pytest.mark.parametrize("max_product", [False, True])
def test_large_tables_sweep_as_in_logarithms(shape, count, max_product):
    graph = large_tables(shape, count)
    graph.add_variables(["a", "b"], 50)
    graph.add_factor(["a", 0, "b"], np.random.default_rng(1).random((50, shape[0], 50)))
    assert follow(graph, 0.3, max_product, sweeps=3, beta=0.8)[-1] is WeightMessages


@given(graphs(), dampings, st.booleans())
def test_any_tables_that_lie_apart_sweep_as_in_logarithms(graph, damping, max_product):
    with patch("bethelab.bp.fast.blocks._LARGEST_INTERLEAVED", 4):
        follow(graph, damping, max_product)


@given(st.integers(0, 2**32), st.sampled_from([10, 20, 40, 80, 160, 700]))
def test_no_digit_is_lost_at_the_edge_of_a_range(seed, strength):
    follow(binary_pairwise(seed, strength))
    follow(partly_observed(binary_pairwise(seed, strength), seed))


def regular_constraints(kind, arity, degree, count, field):
    random, graph = np.random.default_rng(0), FactorGraph()
    graph.add_variables(count, 2)
    scopes = np.concatenate([random.permutation(count) for _ in range(degree)])
    signs = random.random(len(scopes)) < (0.5 if kind is Kind.CLAUSE else 0)
    graph.add_packed(kind, [arity] * (len(scopes) // arity), scopes, signs)
    graph.add_factors(np.arange(count)[:, None], tables.field(random.normal(field, 1, count)))
    return graph


@pytest.mark.parametrize("damping", [0, 0.3])
@pytest.mark.parametrize("max_product", [False, True])
def test_decoding_hands_over_to_log_likelihood_ratios_as_they_grow(damping, max_product):
    graph = regular_constraints(Kind.PARITY, 6, 3, 120, -1.5)
    forms = follow(graph, damping, max_product, sweeps=20)
    assert list(dict.fromkeys(forms)) == [WeightMessages, LlrMessages]


@given(st.integers(0, 2**32), dampings, st.booleans())
def test_any_checks_with_strong_evidence_sweep_on_log_likelihood_ratios(seed, damping, max_product):
    random, graph = np.random.default_rng(seed), FactorGraph()
    graph.add_variables(12, 2)
    for _ in range(random.integers(1, 12)):
        scope = random.choice(12, random.integers(2, 8), replace=False)
        graph.add_parity(scope, odd=bool(random.integers(2)))
    fields = random.choice([0.1, 1, 300], 12) * random.uniform(-1, 1, 12)
    graph.add_factors(np.arange(12)[:, None], tables.field([500, *fields[1:]]))
    assert set(follow(graph, damping, max_product, "random", sweeps=5)) == {LlrMessages}


@given(st.integers(0, 2**32), dampings, st.booleans(), st.sampled_from([1, 1e4]))
def test_cold_pairs_checks_and_observations_sweep_on_log_likelihood_ratios(
    seed, damping, max_product, beta
):
    random, graph = np.random.default_rng(seed), FactorGraph()
    graph.add_variables(12, 2)
    graph.add_factor([0], tables.field(500))
    for _ in range(random.integers(1, 20)):
        logs = random.choice([0.01, 1, 300] if beta == 1 else [1e-4, 0.01]) * random.uniform(
            -1, 1, (2, 2)
        )
        graph.add_factor(random.choice(12, 2, replace=False), np.exp(logs))
    for _ in range(random.integers(3)):
        graph.add_parity([*random.choice(8, 2, False), *range(8, random.integers(8, 13))])
    for variable in range(8, random.integers(8, 13)):
        graph.observe(variable, int(random.integers(2)))
    assert set(follow(graph, damping, max_product, "random", 5, beta)) == {LlrMessages}


def test_a_hub_sweeps_on_log_likelihood_ratios_to_the_closed_form():
    count, coupling, field = 3000, 0.5, 0.2
    graph = FactorGraph()
    graph.add_variables(count + 1, 2)
    graph.add_factors([[0, leaf + 1] for leaf in range(count)], tables.coupling(coupling))
    graph.add_factors(np.arange(count)[:, None] + 1, tables.field(field))
    end = solve(graph.freeze(), RunSettings("parallel"))
    ln_z = np.logaddexp(*(count * np.log(2 * np.cosh(field + s * coupling)) for s in (1, -1)))
    assert type(end.messages) is LlrMessages
    assert end.messages.forms() == pytest.approx((-ln_z, -ln_z), rel=1e-12)


def test_logarithms_hand_back_once_the_zeros_have_spread():
    graph = regular_constraints(Kind.CLAUSE, 3, 4, 60, 0)
    graph.add_clause([0])
    graph.add_factor([0, 1], np.eye(2))
    graph.observe(5, 1)
    forms = follow(graph, damping=0.5)
    assert (forms[0], forms[-1]) == (LogMessages, WeightMessages)


def test_opposing_messages_at_a_hub_do_not_underflow():
    graph = FactorGraph()
    graph.add_variables(1, 3)
    graph.add_factors([[0]] * 120, [[1, 1e-6, 1e-3]] * 60 + [[1e-6, 1, 1e-3]] * 60)
    run = Run(graph.freeze(), RunSettings())
    run.finish()
    assert run.snapshot().beliefs == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("kind", [Kind.PARITY, Kind.CLAUSE])
@pytest.mark.parametrize("schedule", ["parallel", "sequential"])
def test_constraints_written_as_tables_give_the_same_run(kind, schedule):
    graph = regular_constraints(kind, 4, 2, 40, 0)
    graph.add_parity([0, 1, 2], odd=True)
    written, disguised = graph.copy(), graph.copy()
    constraints = np.flatnonzero(graph.freeze().kinds).tolist()
    for factor in constraints:
        table = 3 * graph.factor(factor).table()
        written.set_table(factor, table)
        disguised.set_table(
            factor, table * (1 + 1e-15 * np.arange(table.size)).reshape(table.shape)
        )
    snapshots = []
    for model in (graph, written, disguised):
        run = Run(model.freeze(0.5), RunSettings(schedule))
        run.seek(5 * run.sweep_length)
        snapshots.append(run.snapshot())
    for other in snapshots[1:]:
        assert other.beliefs == pytest.approx(snapshots[0].beliefs)
        assert other.free_energy.entropy == pytest.approx(snapshots[0].free_energy.entropy)
        shifted = snapshots[0].free_energy.message_form - 0.5 * len(constraints) * np.log(3)
        assert other.free_energy.message_form == pytest.approx(shifted)


@given(graphs(), dampings, st.sampled_from([0, 3]))
def test_half_a_sweep_is_as_in_logarithms(graph, damping, sweeps):
    run = Run(graph.freeze(), RunSettings("parallel", damping, "random", tol=0))
    run.seek(sweeps * run.sweep_length)
    if run.position != run.end:
        slow = Snapshot(run.snapshot().messages.logs().answered())
        run.step(Step.HALF_SWEEP)
        for name in ("log_to_factor", "log_to_variable"):
            np.testing.assert_allclose(
                getattr(run.snapshot(), name), getattr(slow, name), 1e-10, 1e-10
            )


@pytest.mark.parametrize("slice_work", [0, 10**9])
@given(graph=graphs(), damping=dampings)
def test_the_numbers_do_not_depend_on_how_many_sweeps_a_call_makes(graph, damping, slice_work):
    settings = RunSettings("parallel", damping, tol=0, max_sweeps=70)
    run = Run(graph.freeze(), settings)
    while run.position != run.end:
        run.step()
    with patch("bethelab.bp.fast.packed.SLICE_WORK", slice_work):
        at_once = solve(graph.freeze(), settings)
    assert at_once.log_to_variable.tolist() == run.snapshot().log_to_variable.tolist()
    assert at_once.log_to_factor.tolist() == run.snapshot().log_to_factor.tolist()
