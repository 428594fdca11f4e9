import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from bethelab import FactorGraph, families
from bethelab.analysis.loops.cycles import edges_on_cycles
from bethelab.analysis.loops.generalised_loops import generalised_loops
from oracle import graphs, random_graph


def ends(structure):
    factors = structure.variable_count + structure.edge_factor
    return list(zip(structure.edge_variable.tolist(), factors.tolist(), strict=True))


def as_sets(loops):
    return sorted(tuple(loops[k].tolist()) for k in range(len(loops)))


@given(graphs(max_variables=12))
def test_the_edges_on_cycles_are_those_that_are_not_bridges(graph):
    pairs = ends(graph.structure)
    bridges = set(map(frozenset, nx.bridges(nx.Graph(pairs))))
    expected = [edge for edge, pair in enumerate(pairs) if frozenset(pair) not in bridges]
    assert edges_on_cycles(graph.structure).tolist() == expected


def test_a_long_ring_needs_no_recursion():
    structure = families.ring(200_000, h=0.1).structure
    assert len(edges_on_cycles(structure)) == 400_000
    assert len(generalised_loops(structure)) == 1


def test_an_empty_graph_has_no_loops():
    assert len(edges_on_cycles(FactorGraph().structure)) == 0
    assert generalised_loops(FactorGraph().structure).complete


def test_the_loops_are_the_edge_sets_without_loose_ends():
    structures = [random_graph(seed, max_variables=5).structure for seed in range(120)]
    for structure in (each for each in structures if each.edge_count <= 13):
        pairs = np.array(ends(structure))
        expected = [
            edges
            for size in range(1, len(pairs) + 1)
            for edges in itertools.combinations(range(len(pairs)), size)
            if 1 not in np.bincount(pairs[list(edges)].ravel())
        ]
        assert as_sets(generalised_loops(structure)) == sorted(expected)


@pytest.mark.parametrize("most", [9, 30, 500, 5000])
def test_a_budget_takes_the_shortest(most):
    structure = families.grid(4, 4).structure
    everything, some = generalised_loops(structure), generalised_loops(structure, most=most)
    assert everything.complete and not some.complete and 9 <= len(some) <= most
    assert as_sets(some) == [loop for loop in as_sets(everything) if len(loop) <= some.full_up_to]
