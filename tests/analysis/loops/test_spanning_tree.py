import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from bethelab import InputError, families
from bethelab.analysis.loops.spanning_tree import SpanningTree, coupling_strengths, fade_in
from bethelab.model import tables
from bethelab.model.topology import is_forest
from oracle import enumerate_graph, graphs


def components(graph):
    joined = nx.empty_graph(graph.variable_count)
    for factor in range(graph.factor_count):
        nx.add_path(joined, graph.factor(factor).scope)
    return nx.number_connected_components(joined)


def test_strength_ignores_fields_and_scale_and_is_infinite_for_a_hard_tie():
    graph = families.chain(5)
    graph.set_table(0, 7 * tables.coupling(-0.8) * tables.field(2.0))
    graph.set_table(1, [[0, 0], [1, 5]])
    graph.set_table(2, [[0, 1], [1, 1]])
    assert coupling_strengths(graph.freeze()) == pytest.approx([0.8, 0, np.inf, 0.5])


def test_it_keeps_the_strongest_couplings():
    graph = families.complete(6)
    couplings = np.random.default_rng(1).normal(size=15)
    graph.set_tables(range(15), tables.coupling(couplings))
    weighted = nx.Graph()
    for factor, coupling in enumerate(couplings):
        weighted.add_edge(*graph.factor(factor).scope, weight=abs(coupling), factor=factor)
    kept = {factor for *_, factor in nx.maximum_spanning_tree(weighted).edges(data="factor")}
    tree = SpanningTree(graph)
    assert set(tree.cut_factors.tolist()) == set(range(15)) - kept
    for factor in tree.cut_factors:
        expected = tables.coupling(0.3 * couplings[factor])
        assert tree.at(0.3).factor(factor).table() == pytest.approx(expected)


@given(graphs())
def test_the_tree_spans_and_full_strength_is_the_model(graph):
    tree = SpanningTree(graph)
    cut = tree.at(0)
    assert is_forest(cut.structure) and components(cut) == components(graph)
    tree.apply(cut, 1)
    for field in ("weights", "kinds", "edge_negated", "observed"):
        assert np.array_equal(getattr(cut.freeze(), field), getattr(graph.freeze(), field))
    assert cut.structure is graph.structure


@given(graphs(extreme=False))
def test_the_fade_has_no_jump_at_either_end(graph):
    tree = SpanningTree(graph)
    for end, near in ((0, 1e-12), (1, 1 - 1e-12)):
        weights = [np.exp(enumerate_graph(tree.at(t)).log_weights) for t in (end, near)]
        assert weights[1] == pytest.approx(weights[0], rel=1e-6, abs=1e-6)


def test_the_gap_of_a_ring_follows_its_closed_form():
    for point in fade_in(SpanningTree(families.ring(5, J=0.5)), [0, 0.4, 1]):
        loop = np.tanh(0.5) ** 4 * np.tanh(0.5 * point.strength)
        assert point.gap == pytest.approx(np.log1p(loop), abs=1e-10)


def test_a_strength_past_the_ends_is_refused():
    with pytest.raises(InputError, match="between 0 and 1"):
        SpanningTree(families.ring(3)).at(1.5)
