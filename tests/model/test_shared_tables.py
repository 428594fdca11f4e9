"""A model with shared tables against the same model with a copy for each factor."""

import pickle

import numpy as np
import pytest

import bethelab
from bethelab import FactorGraph, InputError
from bethelab.analysis.couplings import couplings
from bethelab.bp.fast import blocks
from bethelab.errors import TooLargeError
from bethelab.families import grid
from bethelab.model import Kind, editing, limits
from oracle import enumerate_graph


def unshared(graph):
    copy = graph.copy()
    copy.replace_factors({a: graph.factor(a) for a in range(graph.factor_count)})
    assert not copy.freeze().tables.is_shared
    return copy


def mixed(seed, *, states=3, zeros=False, observed=False):
    """Two lopsided tables in turn on a 2×3 grid, shared fields, and factors with no such table."""
    random, graph = np.random.default_rng(seed), FactorGraph()
    graph.add_variables(list("abcdef"), states)
    graph.add_variables(["p", "q"], 2)
    graph.add_factor(["a", "p"], random.random((states, 2)) + 0.1)
    graph.add_clause(["p", "q"])
    pairs = [0, 1, 1, 2, 3, 4, 5, 4, 3, 0, 1, 4, 2, 5]
    tables = random.random((2, states, states)) + 0.2
    tables[1, 0, 1] *= not zeros
    graph.add_packed(Kind.TABLE, [2] * 7, pairs, tables, [0, 1, 0, 0, 1, 1, 0])
    graph.add_factors([[0], [2], [4]], random.random(states) + 0.5)
    graph.beta = 1 + seed % 2 / 2
    if observed:
        graph.observe("b", 1)
    assert graph.freeze().tables.is_shared
    return graph


MODELS = {
    "plain": lambda: mixed(0),
    "zeros and an observation": lambda: mixed(1, zeros=True, observed=True),
    "binary": lambda: mixed(2, states=2),
    "ising": lambda: grid(3, 3, J=0.4, h=0.2),
    "colouring": lambda: grid(2, 3, model="colouring", h=0.3),
}


@pytest.fixture(params=MODELS)
def shared(request):
    return MODELS[request.param]()


def tables_of(graph):
    return [graph.factor(a).table().tolist() for a in range(graph.factor_count)]


@pytest.mark.parametrize("method", bethelab.METHODS)
def test_every_method_gives_the_same_numbers(shared, method):
    def solved(graph):
        try:
            return bethelab.METHODS[method].solve(graph, seconds=0.2, sweeps=20)
        except InputError as error:
            return str(error)

    one, other = solved(shared), solved(unshared(shared))
    if isinstance(other, str):
        assert one == other
        return
    assert (one.status, one.ln_z) == (other.status, pytest.approx(other.ln_z, abs=1e-10))
    assert one.marginals.array == pytest.approx(other.marginals.array, abs=1e-10)
    for mine, theirs in zip(one.factor_beliefs, other.factor_beliefs, strict=True):
        assert mine == pytest.approx(theirs, abs=1e-10)


def test_exact_answers_agree_with_enumeration(shared):
    truth = enumerate_graph(unshared(shared))
    assert bethelab.exact(shared).ln_z == pytest.approx(truth.ln_z)
    best = list(bethelab.most_probable(shared).configuration.values())
    (weight,) = truth.log_weights[(truth.configurations == best).all(axis=1)]
    assert weight == pytest.approx(truth.log_weights.max())
    assert (bethelab.sample(shared, 20) == bethelab.sample(unshared(shared), 20)).all()


@pytest.mark.parametrize("max_product", [False, True])
@pytest.mark.parametrize(("states", "beta"), [(20, 1.0), (20, 0.7), (130, 1.0)])
def test_blocks_that_share_their_tables_send_the_same_messages(states, beta, max_product):
    random, graph = np.random.default_rng(states), grid(6, 6, model="potts", states=states, h=0.3)
    for factors in np.arange(17, 30, 3), np.arange(40, 60):
        graph.set_tables(factors, 3 * random.random((states, states)) + 0.1)
    flat = graph.freeze(beta)
    layout = blocks.Blocks.of(flat.structure, flat.kinds)
    assert len(layout.shared_tables(flat)[0]) < len(layout.tables(flat)[0])
    options = {"beta": beta, "max_product": max_product, "max_sweeps": 4, "tol": 0}
    one, other = (
        bethelab.belief_propagation(each, schedule="parallel", **options)
        for each in (graph, unshared(graph))
    )
    assert one.ln_z == pytest.approx(other.ln_z, abs=1e-10)
    assert one.marginals.array == pytest.approx(other.marginals.array, abs=1e-13)


EDITS = {
    "the owner's table": lambda g: g.set_table(2, 2 * g.factor(3).table()),
    "a sharer's table": lambda g: g.set_table(4, 2 * g.factor(3).table()),
    "several tables": lambda g: g.set_tables([7, 2, 3], g.factor(2).table().T),
    "remove the owner": lambda g: g.remove(factors=[2]),
    "delete a variable": lambda g: editing.delete(g, np.array([1]), np.array([9])),
    "add a state": lambda g: editing.add_state(g, 0),
    "remove a state": lambda g: editing.remove_state(g, 4, 0),
    "attach": lambda g: editing.attach(g, 2, 5),
    "detach": lambda g: editing.detach(g, 3, 1),
    "conditional": lambda g: editing.make_conditional(g, 2, 0),
    "paste": lambda g: g.extend(g.subgraph(np.arange(8), [8, 4, 0, 3]), list("stuvwxyz")),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_touches_what_it_would_without_sharing(edit):
    graph = mixed(3)
    before, tables, plain = graph.copy(), tables_of(graph), unshared(graph)
    for each in graph, plain:
        EDITS[edit](each)
    assert tables_of(graph) == tables_of(plain) != tables
    assert tables_of(before) == tables
    assert graph.freeze().tables.is_shared
    assert bethelab.exact(graph).ln_z == pytest.approx(bethelab.exact(plain).ln_z)


def test_the_given_array_and_a_factor_s_table_cannot_change_the_model():
    graph, table = grid(1, 3), np.ones((2, 2))
    graph.set_tables([0, 1], table)
    table[0, 0] = 5
    with pytest.raises(ValueError, match="read-only"):
        graph.factor(1).table()[0, 0] = 7
    assert tables_of(graph) == [[[1, 1], [1, 1]]] * 2


@pytest.mark.parametrize("suffix", ["bethe", "uai", "fg", "bif", "cnf", "alist"])
def test_every_writer_gives_the_same_file(shared, suffix, tmp_path):
    def written(graph):
        try:
            bethelab.save(graph, tmp_path / f"model.{suffix}")
        except InputError as error:
            return str(error)
        return (tmp_path / f"model.{suffix}").read_text()

    assert written(shared) == written(unshared(shared))


def test_a_network_with_one_transition_table_is_written_as_bif(tmp_path):
    graph = FactorGraph()
    graph.add_variables(list("abc"), 2)
    graph.add_factor(["a"], [0.3, 0.7])
    graph.add_factors([[0, 1], [1, 2]], [[0.9, 0.1], [0.4, 0.6]])
    bethelab.save(graph, tmp_path / "chain.bif")
    assert tables_of(bethelab.load(tmp_path / "chain.bif")) == tables_of(graph)


def test_covers_pickles_and_couplings_see_each_factor_s_table(shared):
    plain = unshared(shared)
    assert tables_of(bethelab.cover(shared, 3)) == tables_of(bethelab.cover(plain, 3))
    assert tables_of(pickle.loads(pickle.dumps(shared))) == tables_of(plain)
    pairs = np.flatnonzero(shared.structure.arities == 2)[::-1]
    np.testing.assert_allclose(couplings(shared.freeze(), pairs), couplings(plain.freeze(), pairs))


def test_saving_and_opening_keeps_a_model_small(tmp_path):
    graph = bethelab.cover(mixed(0, states=64), 5)
    graph.remove(factors=[1])
    graph.add_factor(["p.1", "q.2"], [[1, 2], [3, 4]])
    bethelab.save(graph, tmp_path / "wide.bethe")
    back = bethelab.load(tmp_path / "wide.bethe")
    assert tables_of(back) == tables_of(graph)
    assert len(back.freeze().tables.entries) == 2 * 64**2 + 3 * 64 + 4
    assert (tmp_path / "wide.bethe").stat().st_size < 250_000


@pytest.mark.parametrize(
    ("which", "words"),
    [([0], "as many table numbers"), ([1, 0], "first use"), ([0, 0], "another shape")],
)
def test_table_numbers_are_checked(which, words):
    graph = FactorGraph()
    graph.add_variable("a", 2), graph.add_variable("b", 3)
    with pytest.raises(InputError, match=words):
        graph.add_packed(Kind.TABLE, [2, 2], [0, 1, 1, 0], np.ones(6), which)


def test_past_the_limit_a_method_shares_or_refuses(monkeypatch, tmp_path):
    expected = unshared(graph := grid(4, 4, model="potts", states=8, h=0.2))
    sharing = bethelab.belief_propagation, bethelab.mean_field
    ln_zs = [method(expected).ln_z for method in sharing]
    monkeypatch.setattr(limits, "ALL_TABLE_ENTRIES", 500)
    assert [method(graph).ln_z for method in sharing] == pytest.approx(ln_zs)
    for name in "exact", "trw", "kikuchi", "bethe-minimum", "gibbs", "estimate", "bounds":
        result = bethelab.METHODS[name].solve(graph)
        assert (name, result.status, result.ln_z) == (name, "too-large", None)
        assert "limit of 500" in result.note
    assert bethelab.most_probable(graph).status == "too-large"
    with pytest.raises(TooLargeError, match="limit of 500"):
        graph.freeze().weights.sum()
    with pytest.raises(InputError, match="500"):
        bethelab.save(graph, tmp_path / "model.uai")


def test_a_picture_of_64_greys_has_one_table():
    store = grid(288, 384, model="potts", states=64).freeze().tables
    assert (len(store.entries), store.total) == (64**2, 903_217_152)
