import math

import numpy as np
import pytest
from hypothesis import given

from bethelab import InputError, RunSettings, families
from bethelab.analysis.configurations import compare, log_weight
from bethelab.analysis.fixed_points.race import race
from bethelab.analysis.fixed_points.uniqueness import uniqueness
from bethelab.analysis.settling import settle
from bethelab.bp.solve import solve
from bethelab.families import ring
from oracle import enumerate_graph, graphs


@given(graphs(tree=False, max_variables=5))
def test_weights_are_those_of_enumeration(graph):
    truth = enumerate_graph(graph, beta=0.7)
    weights = [log_weight(graph.freeze(0.7), states) for states in truth.configurations]
    assert weights == pytest.approx(truth.log_weights.tolist())


@given(graphs(tree=True))
def test_on_a_tree_max_product_is_most_probable(graph):
    truth = enumerate_graph(graph)
    if truth.marginals:
        states = solve(graph.freeze(), RunSettings(max_product=True)).configuration
        best = truth.configurations[truth.log_weights.argmax()]
        assert compare(graph.freeze(), states, best).is_most_probable


def test_a_tie_is_told_from_a_miss():
    flat = families.chain(3, J=0.5, h=0).freeze()
    tie, miss = compare(flat, [0, 0, 0], [1, 1, 1]), compare(flat, [1, 1, 0], [1, 1, 1])
    assert (tie.is_most_probable, tie.differing.tolist()) == (True, [0, 1, 2])
    assert (miss.is_most_probable, miss.differing.tolist()) == (False, [2])
    assert miss.weight_ratio == pytest.approx(math.exp(-1))


@pytest.mark.parametrize("states", [[0, 1], [0, 1, 2], [0, 1, -1], [0, 1, 0.5]])
def test_a_wrong_configuration_is_refused(states):
    with pytest.raises(InputError, match="configuration"):
        log_weight(families.chain(3).freeze(), states)


def test_the_analyses_take_a_graph_or_its_frozen_form_alike():
    graph = ring(4, J=0.5, h=0.1)

    def answers(model):
        return (
            compare(model, [0, 0, 0, 1], [1, 1, 1, 1]).weight_ratio,
            settle(model).free_energy,
            uniqueness(model).bound,
            race(model, sweeps=3)[0].residuals.tolist(),
        )

    assert answers(graph) == answers(graph.freeze())
    assert answers(graph)[2] == pytest.approx(np.tanh(0.5))
