from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bethelab import FactorGraph, families
from bethelab.errors import TooLargeError
from bethelab.variational.regions import regions


def on_pairs(count, pairs):
    graph = FactorGraph()
    for i in range(count):
        graph.add_variable(f"x{i}", 2)
    for pair in pairs:
        graph.add_factor([int(v) for v in pair], np.ones((2, 2)))
    return graph


def shuffled(graph, seed):
    random = np.random.default_rng(seed)
    pairs = graph.structure.scopes(np.flatnonzero(graph.structure.arities == 2))
    new = random.permutation(graph.variable_count)
    return on_pairs(graph.variable_count, random.permutation(new[pairs]))


def census(found):
    return Counter((len(region.variables), region.counting_number) for region in found.terms)


def test_a_three_by_three_grid():
    found = regions(families.grid(3, 3))
    assert census(found) == {(4, 1): 4, (2, -1): 4, (1, 1): 1}
    assert not found.is_junction_tree


@pytest.mark.parametrize(("rows", "columns"), [(3, 3), (3, 4), (4, 4), (4, 7), (6, 3), (5, 6)])
@pytest.mark.parametrize("seed", range(4))
def test_any_torus_has_its_plaquettes_whatever_its_numbering(rows, columns, seed):
    count, found = rows * columns, regions(shuffled(families.torus(rows, columns), seed))
    assert census(found) == {(4, 1): count, (2, -1): 2 * count, (1, 1): count}


def test_the_four_by_four_torus_has_the_plaquettes_that_are_drawn():
    clusters = {region.variables for region in regions(families.torus(4, 4)).clusters}
    assert {(0, 1, 4, 5), (1, 2, 5, 6), (4, 5, 8, 9), (0, 3, 12, 15)} <= clusters


def test_a_shuffled_grid_has_its_plaquettes():
    found = regions(shuffled(families.grid(5, 6), 0))
    assert census(found) == {(4, 1): 20, (2, -1): 31, (1, 1): 12}


def test_each_pair_gets_its_own_shortest_loop():
    house = on_pairs(7, [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (5, 1), (5, 6)])
    clusters = {region.variables: region.is_implied for region in regions(house).clusters}
    assert clusters == {(0, 1, 2): False, (1, 2, 3, 4, 5): False, (5, 6): True}


@given(st.lists(st.sets(st.integers(0, 6), min_size=1, max_size=5), min_size=1, max_size=7))
def test_counting_numbers_follow_their_definition(clusters):
    found = regions(on_pairs(7, []), clusters)
    closed = {frozenset(region.variables) for region in found.clusters}
    while fresh := {a & b for a, b in combinations(closed, 2) if a & b} - closed:
        closed |= fresh
    expected = {}
    for region in sorted(closed, key=len, reverse=True):
        expected[region] = 1 - sum(c for larger, c in expected.items() if region < larger)
    every = found.clusters + found.intersections
    assert {frozenset(region.variables): region.counting_number for region in every} == expected


def test_a_hub_has_one_intersection():
    found = regions(families.star(5000))
    assert [region.counting_number for region in found.intersections] == [-4999]
    assert found.is_junction_tree


def test_too_many_loops_are_refused():
    with pytest.raises(TooLargeError, match="clusters"):
        regions(families.curie_weiss(120))


def test_a_complete_graph_keeps_the_triangles_through_one_variable():
    clusters = {region.variables for region in regions(families.complete(7)).clusters}
    assert clusters == {(0, *pair) for pair in combinations(range(1, 7), 2)}


@pytest.mark.parametrize("seed", range(5))
def test_triangles_that_form_a_junction_tree_are_all_kept(seed):
    random, pairs = np.random.default_rng(seed), [(0, 1)]
    for new in range(2, 40):
        pairs += [(end, new) for end in pairs[random.integers(len(pairs))]]
    found = regions(shuffled(on_pairs(40, pairs), seed))
    assert (len(found.clusters), found.is_junction_tree) == (38, True)


@pytest.mark.parametrize(("side", "wraps"), [(2, False), (3, False), (2, True)])
def test_factors_on_the_patches_of_a_lattice_keep_all_their_overlaps(side, wraps):
    graph, sites = on_pairs(36, []), np.arange(36).reshape(6, 6)
    corners = range(6 if wraps else 7 - side)
    for row, column in product(corners, corners):
        patch = np.roll(sites, (-row, -column), (0, 1))[:side, :side]
        graph.add_clause(patch.ravel().tolist(), [False] * side**2)
    beside = 2 * len(corners) * (len(corners) - (not wraps))
    assert census(regions(graph))[side * (side - 1), -1] == beside
