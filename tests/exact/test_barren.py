import math

import numpy as np
import pytest

import bethelab
from bethelab import FactorGraph, Status
from bethelab.exact import barren
from bethelab.exact.answer import Budget
from bethelab.exact.pruning import prune
from bethelab.progress import Meter, silent
from exact_models import layered_network
from oracle import enumerate_graph, random_graph


def forward_marginal(graph, child):
    """Of a variable whose parents are all roots."""
    table = graph.factor(child).weights
    for parent in graph.factor(child).scope[:-1]:
        table = np.tensordot(graph.factor(parent).weights, table, 1)
    return table


def test_a_wide_network_without_evidence_has_z_1_and_every_marginal():
    graph = layered_network(60, 2)
    result = bethelab.exact(graph, memory=1e6)
    assert (result.status, result.ln_z) == (Status.EXACT, pytest.approx(0, abs=1e-12))
    for child in range(60, 120):
        assert result.marginals[child] == pytest.approx(forward_marginal(graph, child))


def test_an_observation_keeps_its_ancestors():
    graph = layered_network(60, 2)
    graph.observe(100, 1)
    wanted = math.log(forward_marginal(graph, 100)[1])
    assert bethelab.exact(graph, memory=1e6, marginals=False).ln_z == pytest.approx(wanted)
    assert bethelab.bounds(graph).band == pytest.approx((-wanted, -wanted))


def test_a_deep_network_gives_ln_z_and_says_that_it_has_no_marginals():
    result = bethelab.exact(layered_network(50, 6), memory=1e6)
    assert result.ln_z == pytest.approx(0, abs=1e-12)
    assert not result.marginals and "no marginals" in result.note


def test_rows_that_share_a_sum_other_than_1_count_in_full():
    graph = layered_network(50, 4, row_sums=(0.999, 0.999))
    assert bethelab.exact(graph, marginals=False).ln_z == pytest.approx(200 * math.log(0.999))


def test_rounded_rows_give_a_band_and_no_exact_answer():
    graph = layered_network(200, 2, row_sums=(1 - 1e-5, 1))
    assert bethelab.exact(graph, marginals=False).status is Status.TOO_LARGE
    found = bethelab.bounds(graph)
    assert -400e-5 < found.ln_z_lower < found.ln_z_upper < 0


def test_rows_rounded_in_the_tenth_digit_are_said_to_be():
    result = bethelab.exact(layered_network(200, 2, row_sums=(1 - 1e-10, 1)), marginals=False)
    assert -4e-8 < result.ln_z < 0 and "sure to ±" in result.note


def ln_z_of_the_rest(dropped):
    return barren.eliminated(dropped.rest()[0], False, Budget(), Meter(silent)).ln_z


@pytest.mark.parametrize("seed", range(20))
def test_what_is_left_of_any_model_has_the_same_z(seed):
    graph = random_graph(seed, zeros=seed % 2 == 1) if seed else FactorGraph()
    truth, model = enumerate_graph(graph).ln_z, prune(graph.freeze())
    ln_z = ln_z_of_the_rest(barren.barren(model)) if model else None
    assert ln_z == (None if truth == -math.inf else pytest.approx(truth, abs=1e-11))


@pytest.mark.parametrize(("tolerance", "some"), [(1e-11, 0), (1e-3, 2), (0.1, 12)])
def test_rounded_rows_are_dropped_only_within_the_tolerance(tolerance, some):
    graph = layered_network(4, 3, row_sums=(0.999, 1))
    dropped = barren.barren(prune(graph.freeze()), tolerance)
    assert len(dropped.variables) == some
    missed = abs(ln_z_of_the_rest(dropped) - enumerate_graph(graph).ln_z)
    assert missed - 1e-12 <= dropped.error <= tolerance
