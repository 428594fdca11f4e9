"""BIF, DIMACS and alist files that we write, read back by us and by pyAgrum."""

import numpy as np
import pytest

import bethelab
from bethelab import FactorGraph, InputError, codes, families
from bethelab.families.examples import example
from bethelab.formats import losses
from oracle import enumerate_graph


def again(graph, path):
    bethelab.save(graph, path)
    return bethelab.load(path)


@pytest.fixture
def network():
    """With awkward names, tiny numbers, and a child that is not last in its scope."""
    graph, random = FactorGraph(), np.random.default_rng(0)
    graph.add_variable("blood pressure", ["<120", ">120", "n/a"])
    graph.add_variable("table", ["−1", "+1"])
    graph.add_variable("3rd", 4)
    graph.add_factor([0], [1e-30, 0.25, 0.75])
    graph.add_factor([1, 0], random.dirichlet([1, 1], 3).T)
    graph.add_factor([1, 0, 2], random.dirichlet([1] * 4, (2, 3)))
    graph.move_variables([0, 1, 2], [(0, 0), (2, 1), (0, 2)])
    return graph


def test_a_network_comes_back_from_bif(network, tmp_path):
    back = again(network, tmp_path / "n.bif")
    np.testing.assert_allclose(
        enumerate_graph(back).log_weights, enumerate_graph(network).log_weights
    )
    assert np.array_equal(back.positions.argmax(axis=0), [1, 2])
    assert losses(network, "n.bif") == ["spelling of names that are not plain words"]
    assert losses(example("sprinkler"), "n.bif") == ["observations"]
    assert list(again(example("sprinkler"), tmp_path / "s.bif").names) == list(
        example("sprinkler").names
    )


def test_pyagrum_reads_the_same_marginals(network, tmp_path):
    pyagrum = pytest.importorskip("pyagrum")
    bethelab.save(network, tmp_path / "n.bif")
    inference = pyagrum.LazyPropagation(pyagrum.loadBN(str(tmp_path / "n.bif")))
    for index, marginal in enumerate(enumerate_graph(network).marginals):
        np.testing.assert_allclose(inference.posterior(index).toarray(), marginal, atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_a_weighted_formula_keeps_every_weight(seed, tmp_path):
    graph, random = families.ksat(7, 1.0, seed=seed), np.random.default_rng(seed)
    graph.add_parity([0, 3, 4], odd=seed % 2 == 0)
    graph.add_factor([5, 1, 2], random.random((2, 2, 2)) < 0.8)
    graph.add_factors([[2], [2], [6]], random.random((3, 2)) * 3)
    graph.observe(seed % 7, seed % 2)
    graph.beta = 1.5
    back = again(graph, tmp_path / "f.cnf")
    np.testing.assert_allclose(
        enumerate_graph(back).log_weights, enumerate_graph(graph).log_weights
    )


def test_a_code_is_written_as_mackay_has_it(tmp_path):
    bethelab.save(bethelab.from_parity_checks([[1, 1, 1, 0], [0, 1, 1, 0]]), tmp_path / "c.alist")
    rows = ["4 2", "2 3", "1 2 2 0", "3 2", "1 0", "1 2", "1 2", "0 0", "1 2 3", "2 3 0"]
    assert (tmp_path / "c.alist").read_text().splitlines() == rows
    code = families.irregular_ldpc(60)
    assert again(code, tmp_path / "c.alist").structure.same_as(code.structure)
    with_zero_row = bethelab.from_parity_checks([[1, 1, 0], [0, 0, 0]])
    assert again(with_zero_row, tmp_path / "c.alist").structure.same_as(with_zero_row.structure)


@pytest.mark.parametrize(
    ("graph", "suffix", "words"),
    [
        (families.ring(4), ".bif", "'f0' is not a table P"),
        (families.ring(4), ".cnf", "'f0' is neither a constraint nor"),
        (families.ring(4, model="potts"), ".cnf", "'x1' does not have two states"),
        (families.ksat(6), ".alist", "'f0' is not an even parity check"),
        (codes.send(families.hamming(), "bsc", 0.1), ".alist", "not an even parity check"),
    ],
)
def test_a_model_of_another_kind_is_refused_and_nothing_is_lost(graph, suffix, words, tmp_path):
    path = tmp_path / f"kept{suffix}"
    path.write_text("kept")
    with pytest.raises(InputError, match=words):
        bethelab.save(graph, path)
    assert path.read_text() == "kept"
