import itertools
import math

import networkx
import numpy as np
import pytest
from scipy.spatial import Delaunay

from bethelab import InputError, exact
from bethelab.exact import gf2
from bethelab.exact.special import curie_weiss, ghost, planar, torus
from bethelab.model import Kind, tables
from exact_models import (
    assert_equals_enumeration,
    by_elimination,
    by_solver,
    ising,
    lattice_pairs,
    not_by_enumeration,
    random_constraints,
    shuffled,
    variables,
)


@pytest.mark.parametrize("seed", range(24))
def test_parity_checks_by_rank_equal_enumeration(seed):
    graph = random_constraints(Kind.PARITY, 12, 4 + seed % 8, 3 + seed % 2, seed)
    graph.add_factor([1, 2], [[0, 3], [3, 0]] if seed % 2 else [[2, 0], [0, 2]])
    graph.add_factor([3], [0.5, 0.5])
    if seed % 3 == 0:
        graph.observe(4, 1)
        graph.add_factor([5], [7, 0])
    result = not_by_enumeration(graph)
    assert_equals_enumeration(result, graph)
    assert result.status == "contradiction" or "rank" in result.note


@pytest.mark.parametrize("table", [[[1, 1], [2, 2]], [[1, 0], [0, 2]], [[1, 0], [1, 1]]])
def test_rank_leaves_other_tables_to_elimination(table):
    graph = random_constraints(Kind.PARITY, 8, 3, 3)
    graph.add_factor([0, 1], table)
    result = not_by_enumeration(graph)
    assert "elimination" in result.note
    assert_equals_enumeration(result, graph)


def test_a_long_code_with_one_redundant_check():
    """The cycles of a connected graph: a bit for each edge, and checks of rank nodes − 1."""
    edges = np.array(networkx.random_regular_graph(6, 2000, seed=1).edges)
    graph = variables(len(edges))
    bits = np.argsort(edges.ravel()) // 2
    graph.add_packed(Kind.PARITY, [6] * 2000, bits, np.zeros(len(bits), bool))
    assert exact(graph).ln_z == pytest.approx((6000 - 1999) * math.log(2))


@pytest.mark.parametrize("count", [63, 64, 65, 128])
def test_samples_solve_the_equations_and_reach_every_solution(count):
    random = np.random.default_rng(count)
    matrix = random.random((count - 2, count)) < 0.5
    odd = matrix @ random.integers(2, size=count) % 2 == 1
    solutions = gf2.solve_equations(*np.nonzero(matrix), odd, count)
    samples = np.array([solutions.sample(random) for _ in range(200)]).astype(int)
    assert (samples @ matrix.T % 2 == odd).all()
    assert len(np.unique(samples, axis=0)) == 2**solutions.dimension
    agreed = np.where(np.ptp(samples, axis=0) == 0, samples[0], -1)
    assert np.array_equal(solutions.forced(), agreed)


def test_a_sparse_code_of_length_50000_yields_codewords():
    random = np.random.default_rng(0)
    checks, bits = np.arange(150_000) // 6, random.permutation(150_000) // 3
    solutions = gf2.solve_equations(checks, bits, np.zeros(25_000, bool), 50_000)
    word = solutions.sample(random)
    assert not (np.bincount(checks, word[bits]) % 2).any()
    assert word.mean() == pytest.approx(0.5, abs=0.02)
    assert solutions.rank == 25_000


def test_rank_keeps_to_the_budget():
    result = exact(random_constraints(Kind.PARITY, 2000, 1000, 12), memory=1000)
    assert result.status == "too-large"
    assert "for the rank" in result.note


def test_a_bit_outside_the_equations_is_refused():
    with pytest.raises(InputError):
        gf2.solve_equations(np.array([0]), np.array([3]), np.array([False]), 3)


@pytest.mark.parametrize(("coupling", "field"), [(0.1, 0.2), (-0.7, 0.0), (20.0, -9.0)])
def test_curie_weiss_equals_enumeration(coupling, field):
    graph = ising(shuffled(list(itertools.combinations(range(14), 2))), coupling, field)
    graph.observe(3, 0)
    result = exact(graph)
    assert "Curie-Weiss" in result.note
    assert_equals_enumeration(result, graph)


def test_curie_weiss_of_a_hundred_spins():
    graph = ising(list(itertools.combinations(range(100), 2)), 1.5 / 100, 0.1)
    assert exact(graph).ln_z / 100 == pytest.approx(0.8904396631, abs=1e-10)


def test_curie_weiss_declines_one_odd_pair_or_field():
    pairs = list(itertools.combinations(range(13), 2))
    assert by_solver(curie_weiss, ising(pairs[1:] + pairs[-1:], 0.1)) is None
    assert by_solver(curie_weiss, ising(pairs, 0.1, np.eye(13)[0] * 1e-9)) is None


@pytest.mark.parametrize("sides", [(5, 5), (5, 8), (6, 7), (6, 6)])
@pytest.mark.parametrize("coupling", [0.0, 0.2, math.asinh(1) / 2, 0.9, 300.0, -0.3, -0.6])
def test_the_torus_equals_elimination(sides, coupling):
    graph = ising(shuffled(lattice_pairs(*sides, periodic=True)), coupling)
    result = exact(graph) if coupling else by_solver(torus, graph)
    assert "torus" in result.note
    assert result.ln_z == pytest.approx(by_elimination(graph).ln_z, rel=1e-13)


def test_a_large_torus_nears_onsagers_critical_free_energy():
    catalan = 0.915965594177219
    result = exact(ising(lattice_pairs(120, 120, periodic=True), math.asinh(1) / 2))
    assert result.ln_z / 120**2 == pytest.approx(math.log(2) / 2 + 2 * catalan / math.pi, abs=1e-4)


def test_the_torus_declines_its_lookalikes():
    pairs = lattice_pairs(6, 6, periodic=True)
    twisted = pairs.copy()
    twisted[:6, 1] = np.roll(twisted[:6, 1], 1)
    lookalikes = [
        ising(twisted, 0.4),
        ising(np.concatenate([pairs, pairs + 36]), 0.4),
        ising(pairs, 0.4, 1e-9),
        ising(pairs, 0.4 + 1e-9 * (np.arange(72) == 7)),
        ising(list(networkx.random_regular_graph(4, 36, seed=0).edges), 0.4),
        ising(lattice_pairs(5, 5, periodic=True), -20.0),
    ]
    assert [by_solver(torus, graph) for graph in lookalikes] == [None] * 6


@pytest.mark.parametrize("seed", range(12))
def test_planar_models_equal_elimination(seed):
    """Thinned triangulations: they have bridges, leaves, double edges and several parts."""
    random = np.random.default_rng(seed)
    triangles = Delaunay(random.random((60, 2))).simplices
    pairs = np.concatenate([triangles[:, [0, 1]], triangles[:, [1, 2]], triangles[:, [0, 2]]])
    pairs = pairs[random.random(len(pairs)) < (seed + 1) / 12]
    graph = ising(pairs, random.normal(0, 0.6, len(pairs)))
    assert by_solver(planar, graph).ln_z == pytest.approx(by_elimination(graph).ln_z, abs=1e-9)


def test_the_determinant_is_right_or_declines_as_a_spin_glass_cools():
    pairs = lattice_pairs(12, 12)
    graph = ising(pairs, np.random.default_rng(0).choice([-1.0, 1.0], len(pairs)))
    declined = []
    for graph.beta in (0.5, 1, 2, 3, 4, 6, 10, 30, 500):
        answer = by_solver(planar, graph)
        declined.append(answer is None)
        if answer is not None:
            assert answer.ln_z == pytest.approx(by_elimination(graph).ln_z, abs=1e-8)
    assert not any(declined[:3])
    assert declined[-1]


def test_a_frozen_planar_ferromagnet_has_two_ground_states():
    pairs = lattice_pairs(40, 40)
    result = exact(ising(pairs, 50.0))
    assert "planar" in result.note
    assert result.ln_z == pytest.approx(50 * len(pairs) + math.log(2), abs=1e-8)
    assert (result.marginals.array == 0.5).all()


@pytest.mark.parametrize("seed", range(6))
def test_fields_round_one_face_equal_elimination(seed):
    random, pairs = np.random.default_rng(seed), lattice_pairs(7, 8)
    graph = ising(pairs, random.normal(0, 0.6, len(pairs)))
    if seed % 2:
        graph.observe(int(random.integers(56)), seed // 2 % 2)
    else:
        graph.add_factors(np.arange(8)[:, None], tables.field(random.normal(size=8)))
        graph.observe(55, 0)
    assert by_solver(ghost, graph).ln_z == pytest.approx(by_elimination(graph).ln_z, abs=1e-9)


@pytest.mark.parametrize("state", [0, 1])
@pytest.mark.parametrize(("coupling", "periodic"), [(0.4, False), (0.4, True), (-0.4, True)])
def test_observing_one_spin_of_a_wide_lattice_halves_z(coupling, periodic, state):
    graph = ising(lattice_pairs(34, 34, periodic=periodic), coupling)
    whole = exact(graph).ln_z
    graph.observe(500, state)
    result = exact(graph)
    assert result.ln_z == pytest.approx(whole - math.log(2), abs=1e-9)
    assert (len(result.marginals), "no marginals" in result.note) == (0, True)


def test_a_constant_of_zero_beside_independent_variables_is_a_contradiction():
    graph = variables(30)
    graph.add_factor([], 0.0)
    assert (exact(graph).status, exact(graph).ln_z) == ("contradiction", None)


def test_fields_on_two_faces_are_declined():
    graph = ising(lattice_pairs(9, 9), 0.4)
    graph.observe(20, 0)
    graph.observe(60, 1)
    assert by_solver(ghost, graph) is None


def test_the_determinant_declines_crossings_and_fields():
    assert by_solver(planar, ising(lattice_pairs(5, 5, periodic=True), 0.4)) is None
    assert by_solver(planar, ising(lattice_pairs(5, 5), 0.4, 1e-9)) is None
