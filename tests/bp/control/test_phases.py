import math

import numpy as np
import pytest

import bethelab
from bethelab import FactorGraph, Status, belief_propagation, families
from bethelab.analysis.evidence import bayes_factor, evidence
from bethelab.analysis.ladder import ladder
from bethelab.analysis.settling import settle
from bethelab.analysis.temperature.scan import Axis, scan

SPIN = np.array([-1.0, 1.0])
# Bethe ln Z per spin of the 10-state Potts model on any graph of degree 4.
ORDERED = {1.7: 3.4118020148, 1.35: 2.7684211925}
DISORDERED = {1.7: 3.0421155105, 1.35: 2.8052579205}


def potts(side, J):
    return families.torus(side, side, model="potts", states=10, J=J)


def model(count, states, scopes, logs, fields=None):
    graph = FactorGraph()
    variables = graph.add_variables(count, states=states)
    graph.add_factors(scopes, np.exp(logs))
    if fields is not None:
        graph.add_factors(np.c_[variables], np.exp(fields))
    return graph


def bonds(graph):
    return graph.structure.scopes(np.flatnonzero(graph.structure.arities == 2))


@pytest.mark.parametrize("J", ORDERED)
def test_auto_gives_the_lower_phase_of_a_potts_model_and_tells_of_the_other(J):
    lower, higher = sorted((-400 * ORDERED[J], -400 * DISORDERED[J]))
    result = belief_propagation(potts(20, J))
    assert result.status is Status.CONVERGED
    assert result.free_energy == pytest.approx(lower, abs=1e-6)
    assert result.other_free_energies[-1] == pytest.approx(higher, abs=1e-4)
    assert "stable fixed points found" in result.note


def test_a_named_schedule_stays_in_the_phase_that_it_meets():
    result = belief_propagation(potts(6, 1.7), schedule="parallel")
    assert (result.ln_z / 36, result.other_free_energies) == (pytest.approx(DISORDERED[1.7]), ())


def test_one_fixed_point_is_not_said_to_be_several():
    for J in 0.1, 0.3, 0.34:  # The transition is at 0.3466.
        assert belief_propagation(families.torus(8, 8, J=J)).other_free_energies == ()


def test_the_order_is_found_however_the_states_are_numbered():
    pairs, random = bonds(potts(6, 1.7)), np.random.default_rng(0)
    names = np.array([random.permutation(10) for _ in range(36)])
    agree = names[pairs[:, 0], :, None] == names[pairs[:, 1], None, :]
    result = belief_propagation(model(36, 10, pairs, 1.7 * agree))
    assert result.ln_z / 36 == pytest.approx(ORDERED[1.7])


@pytest.mark.parametrize("seed", range(3))
def test_a_three_spin_ferromagnet_is_found_ordered(seed):
    random = np.random.default_rng(seed)
    triples = np.array([random.choice(24, 3, replace=False) for _ in range(72)])
    graph = model(24, 2, triples, np.einsum("i,j,k", SPIN, SPIN, SPIN))
    truth = bethelab.exact(graph, marginals=False).ln_z
    assert belief_propagation(graph).ln_z == pytest.approx(truth, abs=0.05)


@pytest.mark.parametrize("states", [2, 5])
@pytest.mark.parametrize("seed", range(4))
def test_in_random_fields_bethe_is_not_above_mean_field(states, seed):
    pairs, random = bonds(families.grid(14, 14)), np.random.default_rng(seed)
    couplings = random.uniform(1, 3.5, (len(pairs), 1, 1)) * np.eye(states)
    graph = model(196, states, pairs, couplings, random.normal(0, 0.9, (196, states)))
    assert belief_propagation(graph).ln_z >= bethelab.mean_field(graph).ln_z


def test_parts_that_order_differently_each_get_their_lowest_phase():
    pairs = bonds(potts(5, 1))
    couplings = np.repeat([1.7, 1.35], len(pairs))[:, None, None] * np.eye(10)
    result = belief_propagation(model(50, 10, np.r_[pairs, pairs + 25], couplings))
    assert result.ln_z / 25 == pytest.approx(ORDERED[1.7] + DISORDERED[1.35])


def test_a_segmentation_problem_comes_out_near_the_truth(reference_data):
    graph = bethelab.load(reference_data / "competition/Segmentation_15.uai.gz")
    assert belief_propagation(graph).ln_z == pytest.approx(-60.4293, abs=0.01)


@pytest.mark.parametrize("is_mixed", [False, True])
def test_no_start_gives_a_decoder_the_word_that_was_sent(is_mixed):
    graph = families.regular_ldpc(600)
    flipped = np.arange(600) % 21 < 2  # of the zero word, too many for BP and few enough for MAP
    graph.add_factors(np.c_[:600], np.where(flipped[:, None], [0.095, 0.905], [0.905, 0.095]))
    if is_mixed:
        graph.add_factor([0, 1], [[1.01, 1], [1, 1.01]])
    textbook = belief_propagation(graph, schedule="parallel", damping=0.5)
    assert (textbook.marginals.array[1::2] > 0.5).sum() > 10
    assert belief_propagation(graph).ln_z == pytest.approx(textbook.ln_z)


def test_whatever_uses_auto_gets_the_lowest_phase():
    graph, wanted = potts(5, 1.7), pytest.approx(25 * ORDERED[1.7])
    assert bethelab.thermodynamics(graph, method="bp").ln_z == wanted
    assert settle(graph.freeze()).result(graph).ln_z == wanted
    rungs = ladder(graph)
    assert next(each.result.ln_z for each in rungs if each.result.method == "bp") == wanted


@pytest.mark.parametrize("hurried", [False, True])
def test_a_scan_changes_phase_where_the_free_energies_cross(hurried):
    points = scan(potts(5, 1), Axis.BETA, [1.35, 1.7], methods=["bp"], hurried=hurried)
    found = {point.model.beta: point.found.ln_z / 25 for point in points}
    assert found == pytest.approx({1.35: DISORDERED[1.35], 1.7: ORDERED[1.7]})


def test_a_scan_both_ways_still_shows_hysteresis():
    points = scan(potts(5, 1), Axis.BETA, [1.0, 1.35, 1.7], methods=["bp"], both_ways=True)
    found = {(each.curve.direction, each.model.beta): each.found.ln_z / 25 for each in points}
    assert found[1, 1.7] == pytest.approx(DISORDERED[1.7])
    assert found[-1, 1.35] == pytest.approx(ORDERED[1.35])


def test_the_ladder_runs_bp_for_as_long_as_its_function_does():
    graph = families.grid(30, 30, J=0.352, h=1e-4)
    rung = next(each for each in ladder(graph) if each.result.method == "bp")
    assert (rung.result.status, rung.result.ln_z) == ("converged", belief_propagation(graph).ln_z)


@pytest.mark.parametrize("state", [0, 1])
@pytest.mark.parametrize(
    "graph",
    [
        potts(10, 1.6),
        families.grid(6, 6, J=0.8),
        families.grid(6, 6, J=0.9, model="spin-glass", seed=1),
    ],
    ids=["potts", "ising", "glass"],
)
def test_bethe_gives_no_probability_and_no_verdict_where_phases_compete(graph, state):
    observed = graph.copy()
    observed.observe("x1", state)
    found, factor = evidence(observed, method="bp"), bayes_factor(observed, graph, method="bp")
    assert (found.probability, factor.ln_factor, factor.strength) == (None, None, "")
    assert "phases compete" in found.note


def test_a_phase_of_no_weight_does_not_stop_bethe_giving_a_probability():
    graph = families.torus(8, 8, J=0.7, h=0.1)
    assert belief_propagation(graph).other_free_energies
    graph.observe("x1", 0)
    bethe, truth = (evidence(graph, method=name).ln_probability for name in ("bp", "exact"))
    assert math.isclose(bethe, truth, abs_tol=0.1)
