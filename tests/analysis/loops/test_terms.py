import math

import numpy as np
import pytest
from hypothesis import given

from bethelab import families
from bethelab.analysis.loops.terms import belief_terms, message_terms
from bethelab.analysis.settling import settle
from oracle import enumerate_graph, graphs


@given(graphs(tree=True, zeros=False, extreme=False))
def test_on_a_tree_the_terms_add_up_to_the_true_energy_and_entropy(graph):
    truth, snapshot = enumerate_graph(graph), settle(graph.freeze())
    logs = truth.log_weights[truth.log_weights > -np.inf]
    energy = -np.exp(logs - truth.ln_z) @ logs
    beliefs = belief_terms(snapshot)
    assert beliefs.counting_numbers @ beliefs.energies == pytest.approx(energy, abs=1e-9)
    entropy = beliefs.counting_numbers @ beliefs.entropies
    assert entropy == pytest.approx(energy + truth.ln_z, abs=1e-9)
    for terms in (beliefs, message_terms(snapshot)):
        assert [terms.total, terms.shares.sum()] == pytest.approx([-truth.ln_z] * 2, abs=1e-9)


def test_the_terms_of_a_ring():
    snapshot = settle(families.ring(3, J=0.5).freeze())
    assert belief_terms(snapshot).counting_numbers.tolist() == [1] * 3 + [-1] * 3
    expected = [-math.log(math.cosh(0.5))] * 3 + [math.log(2)] * 3 + [-math.log(2)] * 6
    assert message_terms(snapshot).shares == pytest.approx(expected)
