import math

import numpy as np
import pytest
from hypothesis import given

from bethelab import InputError, RunSettings, families
from bethelab.analysis.loops.factorisation import factorisation
from bethelab.analysis.settling import settle
from bethelab.bp.run import Run
from oracle import enumerate_graph, graphs


@given(graphs(tree=True))
def test_on_a_tree_the_product_is_the_true_distribution(graph):
    truth, snapshot = enumerate_graph(graph), settle(graph.freeze())
    if truth.ln_z == -math.inf:
        with pytest.raises(InputError, match="no true distribution"):
            factorisation(snapshot)
        return
    found = factorisation(snapshot)
    states = map(tuple, truth.configurations.tolist())
    expected = dict(zip(states, truth.log_weights - truth.ln_z, strict=True))
    listed = [tuple(found.configurations.configuration(k).tolist()) for k in found.order]
    for logs in (found.log_true, found.log_product):
        assert logs[found.order] == pytest.approx([expected[each] for each in listed], abs=1e-8)
    assert found.total == pytest.approx(1) and (np.diff(found.true[found.order]) < 1e-10).all()


@pytest.mark.parametrize("coupling", [0.5, -1.0])
def test_on_a_ring_it_is_not_normalised(coupling):
    found = factorisation(settle(families.ring(5, J=coupling).freeze()))
    expected = 1 + math.tanh(coupling) ** 5
    assert [found.total, found.ratio(0), found.ratio(7)] == pytest.approx([expected] * 3)


def test_before_the_fixed_point_even_a_tree_differs():
    start = Run(families.chain(4, h=0.5).freeze(), RunSettings()).snapshot()
    assert factorisation(start).largest_difference > 0.01


def test_too_many_configurations_are_refused():
    with pytest.raises(InputError, match="configurations to compare"):
        factorisation(settle(families.chain(21).freeze()))
