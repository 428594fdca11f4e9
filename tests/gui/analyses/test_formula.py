import math
from itertools import product

import numpy as np
import pytest

import bethelab
from bethelab import FactorGraph, families
from bethelab_gui.base.selection import Selection
from bethelab_gui.document import commands
from view_driver import press


def finish(lab, view):
    lab.wait(lambda: not view.decimator.is_playing)
    lab.settle()


def satisfies(graph, states):
    clauses = map(graph.factor, range(graph.factor_count))
    return all((np.take(states, each.scope) != each.negated).any() for each in clauses)


def opened(lab, graph, *, animated=False):
    lab.player.animated = animated
    lab.show(graph)
    return lab.analyse("formula")


def test_another_kind_of_model_is_explained_and_a_formula_can_be_built(lab):
    view = opened(lab, families.grid(4, 4))
    assert " formula: " in view.message.text()
    view.random.n.setValue(10)
    view.random.seed.setValue(3)
    press(lab, view.random.builder)
    graph = families.ksat(10, 3.0, seed=3)
    count = sum(satisfies(graph, states) for states in product((0, 1), repeat=10))
    ln_bethe = bethelab.belief_propagation(graph).ln_z
    assert view.true.number.text() == str(count)
    assert view.true.meaning.text() == f"ln per variable {math.log(count) / 10:.4f}"
    assert float(view.bethe.number.text()) == pytest.approx(math.exp(ln_bethe), rel=1e-3)
    assert float(view.ratio.number.text()) == pytest.approx(math.exp(ln_bethe) / count, rel=1e-3)
    assert view.note.text() == "3-SAT: 10 variables, 30 clauses, α = 3."
    lab.workspace.hide_exact(True)
    assert (view.true.number.text(), view.ratio.number.text()) == ("hidden", "–")
    assert not view.plots.true


def test_impossible_parameters_get_a_message_and_leave_the_model(lab):
    view = opened(lab, families.ksat())
    view.random.K.setValue(16)
    press(lab, view.random.builder)
    assert "needs n ≥ 16" in view.random.refusal.text()
    assert lab.graph.variable_count == 12


def test_a_count_beyond_a_double_is_shown(lab):
    view = opened(lab, families.ksat(2000, 0))
    assert view.true.number.text() == view.bethe.number.text() == "1.148e602"


def test_a_contradiction_names_its_clause(lab):
    graph = FactorGraph()
    graph.add_variables(["x1", "x2", "x3"])
    graph.add_clause(["x2", "x3"])
    graph.add_clause(["x1", "x2"], [True, False])
    graph.observe("x1", 1)
    graph.observe("x2", 0)
    view = opened(lab, graph)
    assert "the clause f₁ = (¬x₁ ∨ x₂) cannot hold" in view.note.text()
    assert [view.clauses.cell(row, 2).words for row in (0, 1)] == ["forces x₃", "violated"]
    assert view.bethe.number.text() == view.true.number.text() == "0"
    press(lab, view.by_beliefs)
    assert view.note.text().startswith("No solution")
    press(lab, view.clearer)
    assert view.true.number.text() == "5"


def test_decimation_is_animated_and_ends_in_a_solution_that_one_undo_takes_back(lab):
    view = opened(lab, families.ksat(6, 2.0), animated=True)
    seen = []
    lab.document.model_changed.connect(lambda: seen.append(len(lab.graph.observations)))
    press(lab, view.by_beliefs)
    finish(lab, view)
    assert seen[0] == 1 and seen[-1] == 6 and len(seen) > 2
    assert satisfies(lab.graph, lab.graph.freeze().observed)
    assert view.note.text().startswith("Solved")
    assert view.plots.left[0] == (0, 12)
    assert view.plots.left[-1] == (6, 0)
    lab.workspace.undo()
    lab.settle()
    assert not lab.graph.observations
    assert lab.document.last_command is None
    assert view.note.text().startswith("3-SAT")


def test_under_reduced_motion_it_shows_at_once_and_a_second_search_starts_afresh(lab):
    view = opened(lab, families.ksat(1000, 4.0, seed=2))
    seen = []
    lab.document.model_changed.connect(lambda: seen.append(len(lab.graph.observations)))
    press(lab, view.by_surveys)
    assert seen == [1000]
    assert satisfies(lab.graph, lab.graph.freeze().observed)
    assert view.plots.estimates[0][1] > 10
    press(lab, view.by_surveys)
    assert seen == [1000, 0, 1000]
    assert view.note.text().startswith("Solved")


def test_a_failure_is_stated_and_its_clause_is_lit(lab):
    view = opened(lab, families.ksat(15, 8.0))
    press(lab, view.by_beliefs)
    clause = lab.workspace.lit.factor
    assert view.note.text().startswith(f"Failed: the choices violate the clause f{clause} = (")
    assert view.clauses.cell(clause, 2).words == "violated"


@pytest.mark.parametrize("how", ["button", "tab", "replace"])
def test_cancelling_leaves_no_observation_and_no_history(lab, how):
    view = opened(lab, families.ksat(20, 3.0), animated=True)
    press(lab, view.by_beliefs)
    lab.wait(lambda: view.decimator.shown)
    if how == "button":
        press(lab, view.canceller)
    elif how == "tab":
        lab.analyse("errors")
    else:
        lab.show(families.ksat(5))
    assert not view.decimator.is_playing
    assert not lab.graph.observations
    assert lab.document.last_command is None


def test_an_edit_stops_the_decimation_where_it_is(lab):
    view = opened(lab, families.ksat(20, 3.0), animated=True)
    press(lab, view.by_beliefs)
    lab.wait(lambda: view.decimator.shown)
    fixed = lab.graph.observations
    lab.workspace.edit(commands.negate_literal(0, lab.graph.factor(0).scope[0]))
    lab.settle()
    assert not view.decimator.is_playing
    assert lab.graph.observations == fixed
    assert view.true.number.text() == f"{math.exp(bethelab.exact(lab.graph).ln_z):,.0f}"


def test_the_list_and_the_canvas_select_the_same_clause(lab):
    view = opened(lab, families.ksat())
    lab.click_cell(view.clauses, 3, 1)
    assert lab.document.selection == Selection.of(factors=3)
    lab.select(factors=20)
    assert view.clauses.currentIndex().row() == 20


def test_the_fields_describe_the_open_formula_and_the_plots_wait_for_a_decimation(lab):
    lab.show(families.ksat(10, 1.5, 4))
    view = lab.analyse("formula")
    assert [box.value() for box in (view.random.n, view.random.alpha, view.random.K)] == [
        10,
        1.5,
        4,
    ]
    assert not view.plots.isVisible()
    view.decimate()
    assert view.plots.isVisible()


def test_a_code_does_not_change_the_numbers_for_a_new_formula(lab):
    view = opened(lab, families.regular_ldpc(16))
    assert view.has_answer and (view.random.alpha.value(), view.random.K.value()) == (3, 3)
