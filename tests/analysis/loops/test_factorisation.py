import math

import numpy as np
import pytest
from hypothesis import given

from bethelab import InputError, RunSettings, families
from bethelab.analysis.loops.factorisation import factorisation, tilings
from bethelab.analysis.settling import settle
from bethelab.bp.run import Run
from oracle import enumerate_graph, graphs, random_graph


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


@pytest.mark.parametrize("seed", range(20))
def test_each_stage_of_the_induction_is_the_marginal_of_what_it_covers(seed):
    graph = random_graph(seed, tree=True, max_variables=6)
    truth, snapshot = enumerate_graph(graph), settle(graph.freeze())
    stages = tilings(graph.structure, seed % graph.variable_count)
    assert len(stages[-1].covers) == graph.variable_count and not stages[-1].closing
    for tiling in (each for each in stages[1:] if each.counts_once):
        found, covered = factorisation(snapshot, tiling=tiling), sorted(tiling.covers)
        for index, q in enumerate(found.product):
            states = found.configurations.configuration(index)[covered]
            agrees = (truth.configurations[:, covered] == states).all(axis=1)
            assert q == pytest.approx(np.exp(truth.log_weights[agrees] - truth.ln_z).sum())
        assert found.is_true


@pytest.mark.parametrize("seed", range(10))
def test_all_the_tiles_make_the_whole_product_on_any_graph_at_any_sweep(seed):
    graph = random_graph(seed, max_variables=5)
    start = Run(graph.freeze(), RunSettings()).snapshot()
    whole = factorisation(start, tiling=tilings(graph.structure)[-1])
    assert whole.product == pytest.approx(factorisation(start).product)


def test_the_tile_that_closes_a_loop_comes_last_and_spoils_the_product():
    ring = families.ring(4, J=0.5)
    snapshot, (*_, tree, twice, whole) = settle(ring.freeze()), tilings(ring.structure)
    assert not tree.closing and len(twice.overlap) == 2 and whole.closing == whole.factors[-1:]
    assert whole.counting_numbers == dict.fromkeys(range(4), -1)
    totals = [factorisation(snapshot, tiling=each).total for each in (tree, whole)]
    assert totals == pytest.approx([1, 1 + math.tanh(0.5) ** 4])
