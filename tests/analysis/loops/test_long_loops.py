import math

import networkx
import numpy as np
import pytest

from bethelab import InputError, cover, families
from bethelab.analysis.loops import long_loops
from bethelab.analysis.loops.long_loops import Covers, gaps_by_size, lifted_messages
from bethelab.analysis.loops.loop_lengths import loop_lengths, shortest_loop
from bethelab.analysis.settling import settle
from oracle import enumerate_graph, random_graph


def by_removing_edges(structure, variable):
    """The length of the shortest loop through a variable, or 0."""
    ends = structure.edge_variable.tolist(), structure.edge_factor.tolist()
    graph, lengths = networkx.Graph((i, ("f", a)) for i, a in zip(*ends, strict=True)), []
    for factor in list(graph[variable]) if variable in graph else ():
        rest = networkx.restricted_view(graph, [], [(variable, factor)])
        if networkx.has_path(rest, variable, factor):
            lengths.append((networkx.shortest_path_length(rest, variable, factor) + 1) // 2)
    return min(lengths, default=0)


@pytest.mark.parametrize("seed", range(12))
def test_the_shortest_loops_agree_with_a_plain_search(seed):
    graph = random_graph(seed) if seed % 2 else families.erdos_renyi(30, 2.4, seed=seed)
    structure = graph.structure
    expected = [by_removing_edges(structure, i) for i in range(graph.variable_count)]
    for variable, length in enumerate(expected):
        edges = shortest_loop(structure, variable)
        assert len(set(edges.tolist())) == 2 * length
        for nodes in structure.edge_variable[edges], structure.edge_factor[edges]:
            assert (np.unique(nodes, return_counts=True)[1] == 2).all()
        assert (variable in structure.edge_variable[edges]) == (length > 0)
    on_loops, found = [each for each in expected if each], loop_lengths(structure)
    if on_loops:
        assert found[:3] == pytest.approx((min(on_loops), np.mean(on_loops), max(on_loops)))
    else:
        assert found is None


def test_the_gap_falls_on_random_graphs_and_stays_on_a_lattice():
    points = {(kind, each.size): each for kind, each in gaps_by_size([4, 16], J=0.3)}
    bethe = -math.log(2) - 2 * math.log(math.cosh(0.3))
    assert [each.bethe for each in points.values()] == pytest.approx([bethe] * 4)
    small = families.random_regular(16, 4, J=0.3)
    assert points["random", 16].true == pytest.approx(-enumerate_graph(small).ln_z / 16)
    lattice, random = points["lattice", 256], points["random", 256]
    # Onsager's free energy of the infinite lattice.
    angles, k = np.linspace(0, np.pi, 2001)[:-1], 2 * math.sinh(0.6) / math.cosh(0.6) ** 2
    integral = np.log((1 + np.sqrt(1 - (k * np.sin(angles)) ** 2)) / 2).mean() / 2
    assert lattice.true == pytest.approx(-math.log(2 * math.cosh(0.6)) - integral, abs=1e-6)
    assert lattice.error is None and 0 < 5 * random.error < random.gap < lattice.gap / 4
    assert lattice.loops.mean == 4 < 5 < random.loops.mean


def test_a_sample_with_no_error_bar_is_left_out(monkeypatch):
    monkeypatch.setattr(long_loops, "_SAMPLING_SECONDS", 0.001)
    _, (_, random) = gaps_by_size([24], J=0.6)
    assert random.bethe is not None and random.true is random.gap is None


def test_the_covers_of_a_triangle_are_longer_rings():
    points = list(Covers(families.ring(3, J=0.5)).compared(2.0))
    bethe = -3 * math.log(2 * math.cosh(1))
    assert [each.bethe for each in points] == pytest.approx([bethe] * len(long_loops.COPIES))
    for copies, point in enumerate(points[:4], 1):
        assert (point.size, point.loops.mean) == (copies, 3 * copies)
        assert point.gap == pytest.approx(math.log1p(math.tanh(1) ** (3 * copies)) / copies)


def test_a_fixed_point_lifts_to_one_whatever_the_kinds_of_factor():
    graph = families.grid(2, 3, J=0.4, h=0.2, model="spin-glass")
    graph.add_clause([0, 4, 5], [True, False, False])
    graph.add_parity([1, 2, 3])
    graph.add_factor([graph.add_variable("z", 3), 0], [[1, 2], [3, 1], [2, 5]])
    graph.observe(5, 0)
    point = settle(graph)
    there = lifted_messages(point, cover(graph, 3, seed=1).freeze())
    assert there.residual < 1e-8
    assert there.beliefs == pytest.approx(np.tile(point.beliefs, 3))
    assert there.free_energy == pytest.approx(3 * point.free_energy)


def test_a_cover_is_known_again_until_its_numbers_change():
    covers = Covers(families.ring(3))
    graph = covers.graphs[2].copy()
    graph.beta = 3
    assert covers.copies_in(graph) == 2
    graph.set_table(0, np.ones((2, 2)))
    assert covers.copies_in(graph) is covers.copies_in(families.ring(4)) is None


def test_trees_and_large_models_are_refused_and_others_get_fewer_copies():
    with pytest.raises(InputError, match="no loops"):
        Covers(families.chain(4))
    with pytest.raises(InputError, match="10,000"):
        Covers(families.grid(60, 60))
    assert list(Covers(families.grid(40, 40)).graphs) == [1, 2, 3]
