import numpy as np
import pytest
from hypothesis import given

from bethelab import FactorGraph, InputError, families
from bethelab.analysis.fixed_points.search import fixed_point
from bethelab.analysis.fixed_points.slices import Slice, freest_variable
from oracle import enumerate_graph, graphs

SUBJECTS = [{"variable": 4}, {"message": 5}, {"message": 33 + 5}]


@pytest.fixture(scope="module", params=["ising", "potts"])
def point(request):
    return fixed_point(families.grid(3, 3, J=0.5, h=0.1, model=request.param).freeze())


@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_slice_is_flat_at_the_fixed_point_and_nowhere_else(point, subject):
    along = Slice(point, **subject)
    assert abs(along.at(0).slope) < 1e-9
    for shift in (-1, -0.1, 0.1, 1):
        here = along.at(shift)
        difference = (along.at(shift + 1e-4).rise - along.at(shift - 1e-4).rise) / 2e-4
        assert here.slope == pytest.approx(difference, abs=1e-6)
        assert here.rise > 1e-3
        assert here.slope * shift > 0


@pytest.mark.parametrize("subject", SUBJECTS)
def test_the_displaced_messages_show_the_displaced_value(point, subject):
    along, structure = Slice(point, **subject), point.flat.structure
    moved = along.snapshot(0.4)
    if "variable" in subject:
        shown = moved.beliefs[structure.states_of(4)]
    else:
        messages = moved.to_factor if subject["message"] == 5 else moved.to_variable
        shown = messages[structure.message_of(5)]
    assert shown[along.state] == pytest.approx(along.at(0.4).probability)
    assert moved.residual > 0.01
    assert along.snapshot(0).residual < 1e-9


def test_on_one_factor_the_rise_is_the_divergence_from_the_true_distribution():
    graph = FactorGraph()
    table = np.random.default_rng(0).random((3, 2, 2))
    graph.add_factor([graph.add_variable(f"x{i}", n) for i, n in enumerate(table.shape)], table)
    truth = np.exp(enumerate_graph(graph).log_weights).reshape(table.shape) / table.sum()
    tilted = truth * np.exp([[0], [2 * 0.7]])
    tilted /= tilted.sum()
    rise = Slice(fixed_point(graph.freeze()), message=1).at(0.7).rise
    assert rise == pytest.approx((tilted * np.log(tilted / truth)).sum())


@given(graphs(tree=True))
def test_on_a_tree_no_shift_lowers_the_free_energy(graph):
    try:
        point = fixed_point(graph.freeze())
        along = Slice(point, variable=freest_variable(point))
    except InputError as error:
        assert any(words in error.cause for words in ("Z = 0", "no messages", "one possible state"))
        return
    assert all(here.rise >= -1e-6 for here in along.curve(7))


def test_a_variable_that_a_constraint_ties_to_another_cannot_move_alone():
    graph = families.chain(3, h=0.3)
    graph.set_table(0, np.eye(2))
    along = Slice(fixed_point(graph.freeze()), variable=0)
    assert along.at(0).slope == pytest.approx(0, abs=1e-9)
    assert (along.at(0.1).rise, along.at(0.1).slope) == (np.inf, None)


def test_an_observed_variable_cannot_move():
    graph = families.ring(4)
    graph.observe(0, 1)
    point = fixed_point(graph.freeze())
    with pytest.raises(InputError, match="only one possible state"):
        Slice(point, variable=0)
    assert freest_variable(point) == 2
