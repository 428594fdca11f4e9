"""Random graphs, Cayley trees, covers and matrices, against closed forms and enumeration."""

import itertools
import math

import numpy as np
import pytest
from scipy import sparse

import bethelab
from bethelab import InputError, families
from oracle import enumerate_graph, random_graph


def bonds(graph):
    return np.sort(graph.structure.edge_variable.reshape(-1, 2))


@pytest.mark.parametrize(
    ("n", "degree"),
    [(1, 0), (2, 1), (4, 3), (10, 0), (10, 5), (11, 6), (24, 3), (40, 19), (5000, 7)],
)
def test_a_regular_graph_is_simple_and_regular(n, degree):
    graph = families.random_regular(n, degree, seed=1)
    assert (graph.structure.degrees == degree).all()
    assert len(np.unique(bonds(graph), axis=0)) == graph.factor_count == n * degree // 2
    assert np.array_equal(bonds(graph), bonds(families.random_regular(n, degree, seed=1)))


def test_every_pair_is_as_likely_in_a_dense_regular_graph():
    counts = np.zeros((7, 7))
    for seed in range(600):
        np.add.at(counts, tuple(bonds(families.random_regular(7, 2, seed=seed)).T), 1)
    assert not np.tril(counts).any()
    assert np.abs(counts[np.triu_indices(7, 1)] / 600 - 1 / 3).max() < 4 * math.sqrt(2 / 9 / 600)


def test_bethe_on_a_warm_regular_graph_has_the_closed_form():
    result = bethelab.belief_propagation(families.random_regular(1000, 3, J=0.4))
    assert result.ln_z / 1000 == pytest.approx(math.log(2) + 1.5 * math.log(math.cosh(0.4)))


def test_every_pair_is_as_likely_in_an_erdos_renyi_graph():
    counts = np.zeros((6, 6))
    for seed in range(500):
        np.add.at(counts, tuple(bonds(families.erdos_renyi(6, 2, seed=seed)).T), 1)
    assert not np.tril(counts).any()
    assert np.abs(counts[np.triu_indices(6, 1)] / 500 - 0.4).max() < 4 * math.sqrt(0.24 / 500)
    assert families.erdos_renyi(7, 6).factor_count == 21


@pytest.mark.parametrize(("degree", "depth"), [(2, 4), (3, 0), (3, 3), (5, 2)])
def test_a_cayley_tree_has_the_chromatic_polynomial_of_a_tree(degree, depth):
    graph = families.cayley_tree(degree, depth, model="colouring", states=4)
    leaves = degree * (degree - 1) ** (depth - 1) if depth else 0
    assert np.count_nonzero(graph.structure.degrees == degree) == graph.variable_count - (
        leaves or 1
    )
    assert bethelab.exact(graph).ln_z == pytest.approx(math.log(4 * 3**graph.factor_count))


@pytest.mark.parametrize("seed", range(12))
def test_bp_cannot_tell_a_cover_from_the_model(seed):
    graph, options = random_graph(seed), {"schedule": "parallel", "tol": 0, "max_sweeps": 6}
    base = bethelab.belief_propagation(graph, **options)
    lifted = bethelab.belief_propagation(bethelab.cover(graph, 3, seed), **options)
    np.testing.assert_allclose(lifted.marginals.array, np.tile(base.marginals.array, 3), atol=1e-12)


def test_the_double_covers_of_a_triangle_are_two_triangles_or_a_hexagon():
    def ring(n):
        return math.log((2 * math.cosh(1)) ** n + (2 * math.sinh(1)) ** n)

    covers = [bethelab.cover(families.ring(3, J=1), 2, seed) for seed in range(12)]
    found = {round(enumerate_graph(each).ln_z, 9) for each in covers}
    assert found == {round(2 * ring(3), 9), round(ring(6), 9)}


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sparse.coo_matrix, sparse.csc_array])
def test_matrices_give_their_models(form):
    random = np.random.default_rng(0)
    upper, h = (
        np.triu(random.normal(size=(5, 5)) * (random.random((5, 5)) < 0.7), 1),
        random.random(5),
    )
    spins = np.array(list(itertools.product([-1, 1], repeat=5)))
    weights = np.exp(np.einsum("ci,ij,cj->c", spins, upper, spins) + spins @ h)
    graph = bethelab.ising(form(upper + upper.T + np.eye(5)), h)
    np.testing.assert_allclose(np.exp(enumerate_graph(graph).log_weights), weights)

    checks = np.array([[1, 1, 0, 1, 0], [0, 0, 0, 0, 0], [0, 1, 1, 1, 1]])
    is_word = ~((spins > 0) @ checks.T % 2).any(axis=1)
    code = bethelab.from_parity_checks(form(checks))
    assert np.array_equal(enumerate_graph(code).log_weights == 0, is_word)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: families.random_regular(5, 3), "15 edge ends"),
        (lambda: families.random_regular(4, 4), "at most 3"),
        (lambda: families.erdos_renyi(4, 3.5), "at most 3"),
        (lambda: families.cayley_tree(3, 10_000), "pass the limit"),
        (lambda: bethelab.cover(families.ring(3), 0), "from 1 to"),
        (lambda: bethelab.ising([[0, 1], [0, 0]]), r"J\[1, 0\] = 0"),
        (lambda: bethelab.ising([[0, 1, 2], [1, 0, 2]]), "square"),
        (lambda: bethelab.ising([[0, 1], [1, 0]], [1, 2, 3]), "2 of them"),
        (lambda: bethelab.ising([[0, math.nan], [math.nan, 0]]), "finite"),
        (lambda: bethelab.from_parity_checks([[1, 0], [1, 2]]), r"H\[1, 1\] = 2"),
        (lambda: bethelab.from_parity_checks([1, 0]), "matrix"),
    ],
)
def test_impossible_parameters_are_refused_with_the_reason(build, words):
    with pytest.raises(InputError, match=words):
        build()


@pytest.mark.parametrize("entry", [None, 1j, 10**400], ids=["missing", "complex", "huge"])
def test_an_entry_that_is_no_real_number_is_refused(entry):
    for build in (bethelab.ising, bethelab.from_parity_checks):
        with pytest.raises(InputError, match="numbers"):
            build([[0, entry], [entry, 0]])
    with pytest.raises(InputError, match="number"):
        bethelab.ising([[0, 1], [1, 0]], np.array([0, entry]))
