import math

import numpy as np
import pytest

import bethelab
from bethelab import Cancelled, FactorGraph, InputError, RunSettings, families
from bethelab.analysis.loops.loop_series import loop_series
from oracle import enumerate_graph, random_graph


@pytest.mark.parametrize(
    ("graph", "count", "bethe", "exact"),
    [
        (families.grid(2, 3, J=0.5, h=0.1), 4, 5.1140232222, 5.1921260852),
        (families.grid(3, 3, J=0.5, h=0.1), 42, 7.9617759117, 8.0906794664),
        (families.complete(4, J=0.5, h=0.1), 14, 3.6887550310, 3.9851925861),
        (families.complete(3, J=-1.0), 1, 3.3807840331, 2.7978461209),
        (families.chain(10, J=0.5), 0, 8.0125023682, 8.0125023682),
        (FactorGraph(), 0, 0, 0),
    ],
)
def test_known_series(graph, count, bethe, exact):
    series = loop_series(graph)
    assert series.complete and len(series.loops) == count and not series.note
    assert series.bethe_ln_z == pytest.approx(bethe, abs=1e-9)
    assert series.corrected_ln_z == pytest.approx(exact, abs=1e-9)
    assert bethe + math.log1p(series.weights.sum()) == pytest.approx(exact, abs=1e-9)


def test_a_ring_has_the_weight_tanh_to_the_n():
    assert loop_series(families.ring(7, J=0.8)).weights == pytest.approx([math.tanh(0.8) ** 7])


def test_a_4_by_4_grid_is_complete_and_sorted():
    series = loop_series(families.grid(4, 4, J=0.5, h=0.1))
    assert series.complete and series.corrected_ln_z == pytest.approx(15.0309975204, abs=1e-9)
    assert (np.diff(np.abs(series.weights)) <= 1e-15).all()
    assert len(series.loops[0]) == 8


@pytest.mark.parametrize("options", [{}, {"zeros": True}, {"extreme": True}])
def test_it_closes_on_random_models(options):
    closed = 0
    for seed in range(300):
        graph = random_graph(seed, max_variables=5, max_states=2, **options)
        graph.beta = 0.7 if seed % 3 == 0 else 1.0
        try:
            series = loop_series(graph, most=3000)
        except InputError as error:
            assert "fixed point" in str(error) or enumerate_graph(graph).ln_z == -math.inf
            continue
        if series.complete:
            closed += len(series.loops) > 0
            exact = enumerate_graph(graph).ln_z
            assert series.partial_ln_z[-1] == pytest.approx(exact, abs=1e-9), seed
    assert closed >= 15


@pytest.mark.parametrize(("coupling", "field"), [(-20, 0), (-20, 0.3), (-500, 0), (-500, 0.3)])
def test_it_closes_where_the_terms_cancel_in_hundreds_of_digits(coupling, field):
    graph = families.complete(3, J=coupling, h=field)
    exact = enumerate_graph(graph).ln_z
    assert loop_series(graph).corrected_ln_z == pytest.approx(exact, abs=1e-9)


def test_it_closes_at_the_unstable_fixed_point_of_a_parallel_run():
    graph = families.complete(4, J=1.0)
    symmetric, broken = loop_series(graph, settings=RunSettings()), loop_series(graph)
    assert symmetric.bethe_ln_z == pytest.approx(4 * math.log(2) + 6 * math.log(math.cosh(1)))
    assert broken.bethe_ln_z > symmetric.bethe_ln_z + 0.1
    for series in (symmetric, broken):
        assert series.corrected_ln_z == pytest.approx(enumerate_graph(graph).ln_z, abs=1e-9)


def test_parity_checks_too_wide_for_a_table():
    graph = FactorGraph()
    for i in range(80):
        graph.add_factor([graph.add_variable(f"x{i}", 2)], [0.98, 0.02])
    graph.add_parity(range(42))
    graph.add_parity(range(38, 80))
    exact = math.log((1 + 2 * 0.96**42 + 0.96**76) / 4)
    assert loop_series(graph).corrected_ln_z == pytest.approx(exact, abs=1e-9)


def test_a_large_model_gets_a_partial_sum():
    series = loop_series(families.grid(8, 8, J=0.2, h=0.1), most=200)
    assert not series.complete and "partial" in series.note
    assert np.bincount(np.diff(series.loops.start))[[8, 12]].tolist() == [49, 84]


def test_more_states_are_explained_unless_observed():
    graph = families.ring(4)
    graph.add_factor([0, graph.add_variable("die", 3)], [[1, 2, 3], [3, 1, 1]])
    with pytest.raises(InputError, match="two states, and 'die' has 3"):
        loop_series(graph)
    graph.observe("die", 2)
    assert loop_series(graph).corrected_ln_z == pytest.approx(enumerate_graph(graph).ln_z, abs=1e-9)


def test_loops_can_cancel_the_bethe_term():
    graph = families.complete(3)
    graph.set_tables([0, 1, 2], [[0, 1], [1, 0]])
    series = loop_series(graph, settings=RunSettings())
    assert series.weights == pytest.approx([-1])
    assert series.corrected_ln_z is None and "Z = 0" in series.note


def test_messages_that_run_off_are_explained():
    graph = families.complete(4, h=0.2)
    graph.set_tables(np.flatnonzero(graph.structure.arities == 2), np.eye(2))
    with pytest.raises(InputError, match="interior fixed point"):
        loop_series(graph)


def test_it_can_be_cancelled():
    def cancel(share):
        if share > 0.6:
            raise Cancelled

    with pytest.raises(Cancelled):
        loop_series(families.grid(3, 3), progress=cancel)


def test_a_fixed_point_of_another_temperature_is_refused():
    graph = families.ring(4)
    with pytest.raises(InputError, match="this very model"):
        loop_series(graph, beta=2, fixed_point=loop_series(graph).fixed_point)


def test_two_wide_tables_make_a_loop_of_every_two_or_more_variables():
    graph = FactorGraph()
    graph.add_variables(11)
    for table in np.exp(np.random.default_rng(0).normal(size=[2] * 12)):
        graph.add_factor(range(11), table)
    series = loop_series(graph)
    assert len(series.loops) == 2**11 - 11 - 1
    assert series.corrected_ln_z == pytest.approx(enumerate_graph(graph).ln_z, abs=1e-9)


def test_the_series_closes_at_a_fixed_point_that_no_schedule_reaches():
    graph = families.complete(5, J=10, h=0.1, model="spin-glass", seed=2)
    assert bethelab.belief_propagation(graph).status == "not-converged"
    assert loop_series(graph).corrected_ln_z == pytest.approx(enumerate_graph(graph).ln_z, abs=1e-9)
