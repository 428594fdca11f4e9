import math

import numpy as np
import pytest
from scipy.optimize import linprog

from bethelab import InputError, families
from bethelab.analysis.loops.realisability import realisability
from bethelab.analysis.settling import settle
from oracle import enumerate_graph, random_graph


@pytest.mark.parametrize("coupling", [-1, -math.log(2) / 2 - 1e-4, -math.log(2) / 2 + 1e-4, 2])
def test_three_pairs_can_each_disagree_at_most_two_thirds_of_the_time(coupling):
    answer = realisability(settle(families.complete(3, J=coupling).freeze()))
    disagreement = (1 - math.tanh(coupling)) / 2
    assert answer.distance == pytest.approx(max(disagreement - 2 / 3, 0) / 2, abs=1e-8)
    assert answer.realisable == (coupling > -math.log(2) / 2)


@pytest.mark.parametrize("seed", range(25))
def test_it_agrees_with_the_programme_over_all_configurations(seed):
    graph = random_graph(seed, max_variables=6)
    snapshot, states = settle(graph.freeze(2.0)), enumerate_graph(graph).configurations
    rows = [states[:, i] == x for i in range(states.shape[1]) for x in range(graph.cardinality(i))]
    wanted = list(snapshot.beliefs)
    for factor in range(graph.factor_count):
        for entry, belief in np.ndenumerate(snapshot.factor_belief(factor)):
            rows.append((states[:, list(graph.factor(factor).scope)] == entry).all(axis=1))
            wanted.append(belief)
    matrix, slack = np.array(rows, float), -np.ones((len(rows), 1))
    cost = np.append(np.zeros(len(states)), 1)
    bounds = np.block([[matrix, slack], [-matrix, slack]]), np.append(wanted, np.negative(wanted))
    expected = linprog(cost, *bounds, [1 - cost], [1]).fun
    assert realisability(snapshot).distance == pytest.approx(expected, abs=1e-6)


def test_a_wide_model_is_refused():
    with pytest.raises(InputError, match="unknowns"):
        realisability(settle(families.complete(20, J=0.01).freeze()))
