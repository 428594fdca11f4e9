import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import given

from bethelab import FactorGraph, InputError, RunSettings
from bethelab.model import Kind, topology
from oracle import enumerate_graph, graphs


def pair():
    graph = FactorGraph()
    graph.add_variable("a", ["no", "yes"])
    graph.add_variable("b", 3)
    graph.add_factor(["a", "b"], [[1, 2, 3], [4, 5, 6]])
    return graph


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda g: g.add_variable("a"), "both be named 'a'"),
        (lambda g: g.add_variable("c", 0), "at least one state"),
        (lambda g: g.add_variable("c", ["x", "x"]), "name of its own"),
        (lambda g: g.add_variables(10**11), "limit"),
        (lambda g: g.add_factor(["a", "c"], np.ones((2, 2))), "no variable 'c'"),
        (lambda g: g.add_factor(["b", "a"], np.ones((2, 3))), "needs \\(3, 2\\)"),
        (lambda g: g.add_factor(["a"], [1, -1]), "not negative"),
        (lambda g: g.add_factor(["a"], [1, math.nan]), "finite"),
        (lambda g: g.add_factor("a", [1, 1]), "list of variables"),
        (lambda g: g.add_factors([[0, 1]], np.ones((1, 3, 2))), "do not fit"),
        (lambda g: g.add_factors([[0], [0]], [[1, 1], [1, math.inf]]), "factor 1: .* inf"),
        (lambda g: g.add_parity(["a", "b"]), "two states"),
        (lambda g: g.observe("a", "maybe"), "its states are no, yes"),
        (lambda g: g.observe("b", 3), "no state 3"),
        (lambda g: g.set_states("b", 2), "shape"),
        (lambda g: g.freeze(math.nan), "beta"),
        (lambda g: RunSettings(damping=1), "damping"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(edit, words):
    graph = pair()
    before = graph.freeze()
    with pytest.raises(InputError, match=words):
        edit(graph)
    assert graph.freeze() is before
    assert list(graph.names) == ["a", "b"]


def test_a_copy_and_its_original_never_see_each_other():
    graph = pair()
    graph.add_variable("c")
    twin = graph.copy()
    graph.add_variable("d")
    graph.set_table(0, np.zeros((2, 3)))
    graph.observe("a", 1)
    twin.add_variable("e")
    twin.rename("a", "z")
    assert list(graph.names) == ["a", "b", "c", "d"]
    assert list(twin.names) == ["z", "b", "c", "e"]
    assert twin.factor(0).table().sum() == 21
    assert twin.observations == {}


def test_the_structure_outlives_edits_of_numbers_and_the_maths_outlives_moves():
    graph = pair()
    structure = graph.structure
    graph.set_table(0, np.ones((2, 3)))
    graph.observe("a", 0)
    graph.beta = 2
    flat = graph.freeze()
    graph.move_variables([0], [(1, 2)])
    graph.set_states("a", ["off", "on"])
    assert graph.structure is structure
    assert graph.freeze() is flat


def test_a_repeated_variable_means_the_diagonal_in_bulk_too():
    graph = FactorGraph()
    graph.add_variables(2)
    graph.add_factors([[0, 1], [1, 1], [1, 0]], np.arange(12).reshape(3, 2, 2))
    assert [graph.factor(a).scope for a in range(3)] == [(0, 1), (1,), (1, 0)]
    assert graph.factor(1).table().tolist() == [4, 7]
    assert graph.factor(2).table().tolist() == [[8, 9], [10, 11]]


@pytest.mark.parametrize(
    ("kind", "variables", "negated", "solutions"),
    [
        (Kind.CLAUSE, [0, 0, 1], [0, 0, 1], 3),
        (Kind.CLAUSE, [0, 0, 1], [0, 1, 1], 4),
        (Kind.CLAUSE, [], [], 0),
        (Kind.PARITY, [0, 0, 1], [0, 0, 0], 2),
        (Kind.PARITY, [0, 0], [0, 0], 4),
        (Kind.PARITY, [0, 0], [0, 1], 0),
    ],
)
def test_repeated_literals_keep_their_meaning(kind, variables, negated, solutions):
    graph = FactorGraph()
    graph.add_variables(2)
    graph.add_packed(kind, [len(variables)], variables, negated)
    assert math.exp(enumerate_graph(graph).ln_z) == pytest.approx(solutions)


def test_a_zero_stays_zero_at_beta_zero():
    graph = FactorGraph()
    graph.add_variable("a")
    graph.add_factor(["a"], [0, 5])
    assert graph.freeze(0).log_weights.tolist() == [-math.inf, 0]


def test_removing_a_variable_takes_its_factors_and_renumbers():
    graph = pair()
    graph.add_factor(["b"], [7, 8, 9], name="prior")
    graph.observe("b", 2)
    graph.remove(["a"])
    assert graph.factor_count == 1
    assert (graph.factor(0).scope, graph.factor_name(0)) == ((0,), "prior")
    assert graph.observations == {"b": "2"}


@given(graphs(max_variables=4))
def test_a_graph_beside_itself_has_twice_the_ln_z(graph):
    both = pickle.loads(pickle.dumps(graph))
    both.extend(graph, [f"{name}'" for name in graph.names])
    assert enumerate_graph(both).ln_z == pytest.approx(2 * enumerate_graph(graph).ln_z)


def test_two_factors_on_one_pair_are_a_loop():
    graph = pair()
    assert topology.is_forest(graph.structure)
    graph.add_factor(["b", "a"], np.ones((3, 2)))
    assert topology.loop_count(graph.structure) == 1


@pytest.mark.parametrize(
    "misuse",
    [
        lambda graph: graph.add_factor([0], np.array([1j, 2])),
        lambda graph: graph.add_factor(set(graph.names), np.ones(graph.structure.cardinalities)),
        lambda graph: graph.add_variable("new", {"no", "yes"}),
        lambda graph: graph.add_variable("new", range(10**12)),
        lambda graph: graph.add_variables("xyz"),
        lambda graph: graph.add_variables(-1),
        lambda graph: graph.add_variables(2.5),
    ],
)
def test_what_would_be_misread_in_silence_is_refused(misuse):
    with pytest.raises(InputError):
        misuse(pair())


def test_the_standard_copy_is_independent_too():
    graph = pair()
    copy.copy(graph).add_variable("new")
    assert graph.variable_count == 2


def test_copies_that_share_their_index_of_names_part_when_one_changes_it():
    first = pair()
    assert "a" in first
    second, third = first.copy(), first.copy()
    first.add_variable("c")
    second.rename("a", "z")
    for graph, names in (first, "abc"), (second, "bz"), (third, "ab"):
        assert [name for name in "abcz" if name in graph] == list(names)


def test_numbered_names_are_checked_against_those_already_there():
    graph = FactorGraph()
    graph.add_variable("1")
    with pytest.raises(InputError, match="both be named '1'"):
        graph.add_variables(2)


def test_edits_of_a_long_model_keep_every_other_factor():
    graph, random = FactorGraph(), np.random.default_rng(0)
    graph.add_variables(600, random.integers(1, 4, 600))
    for first in range(598):
        scope = list(range(first, first + 1 + first % 3))
        graph.add_factor(scope, random.random([graph.cardinality(i) for i in scope]))

    def listed():
        factors = map(graph.factor, range(graph.factor_count))
        return [(graph.names[list(f.scope)].tolist(), f.weights.tolist()) for f in factors]

    expected = listed()
    graph.replace_factors({300: graph.factor(5)})
    expected[300] = expected[5]
    assert listed() == expected
    graph.remove(["100"], [0])
    assert listed() == [factor for factor in expected[1:] if "100" not in factor[0]]


def test_a_bad_table_among_several_is_blamed_on_its_own_factor():
    graph = FactorGraph()
    graph.add_factors(np.array(graph.add_variables(4))[:, None], [1, 2])
    with pytest.raises(InputError, match="factor f3: a table entry") as caught:
        graph.set_tables([1, 3], [[1, 1], [1, -3]])
    assert caught.value.factor == 3


@pytest.mark.parametrize(
    ("states", "true", "false"),
    [
        (["True", "False"], "True", "False"),
        (["FALSE", "TRUE"], "TRUE", "FALSE"),
        (["yes", "no"], "yes", "no"),
        (["maybe", "No", "Yes"], "Yes", "No"),
        (["T", "F"], "T", "F"),
        (["present", "absent"], "present", "absent"),
        (["1", "0"], "1", "0"),
        (["−1", "+1"], "+1", "−1"),
        (2, "1", "0"),
    ],
)
def test_true_and_false_pick_the_state_that_says_so(states, true, false):
    graph = FactorGraph()
    graph.add_variable("a", states)
    for truth, name in (True, true), (False, false), (np.True_, true), (np.False_, false):
        graph.observe("a", truth)
        assert graph.observations == {"a": name}


@pytest.mark.parametrize("states", [["low", "high"], 3, ["1", "2"], ["yes", "true"], list("nty")])
def test_true_is_refused_where_no_one_state_says_so(states):
    graph = FactorGraph()
    graph.add_variable("a", states)
    with pytest.raises(InputError, match="cannot tell which state of 'a' means True"):
        graph.observe("a", True)
    assert graph.observations == {}
