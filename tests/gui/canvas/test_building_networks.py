"""Naming states and writing conditional tables, as for a Bayesian network."""

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from bethelab import FactorGraph, families


def fill_in(lab, *fields):
    """Type into one field after another, with Tab between them and Enter at the end."""
    for words in fields[:-1]:
        QTest.keyClicks(QApplication.focusWidget(), words)
        lab.keys("Tab")
    lab.type(fields[-1])


def choose(lab, words):
    (menu,) = [each.menu() for each in lab.page.findChildren(QPushButton) if each.menu()]
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == words).trigger()
    lab.settle()


def test_a_network_is_built_from_the_keyboard_and_obeys_bayes_rule(lab):
    for name, states in (("Test", "negative, positive"), ("Illness", "none, mild,severe")):
        lab.keys("V", "I")
        fill_in(lab, name, states)
        assert lab.canvas.hasFocus()
    lab.keys("H")
    QApplication.clipboard().setText("90%\t8%\t2%")
    lab.page.editor.paste()
    lab.select(variables=[0, 1])
    lab.keys("F")
    choose(lab, "Make it P(Test | Illness)")
    assert lab.graph.factor(1).table().sum(axis=1) == pytest.approx([1, 1, 1])
    assert lab.page.editor.axes.text() == "Down: Illness  ·  Across: Test"
    QApplication.clipboard().setText("0.95\t0.05\n0.3\t0.7\n0\t1")
    lab.page.editor.paste()
    lab.select(variables=0)
    lab.click_cell(lab.page.states, 1)
    joint = np.array([0.9 * 0.05, 0.08 * 0.7, 0.02])
    assert lab.graph.observations == {"Test": "positive"}
    assert lab.workspace.beliefs[2:] == pytest.approx(joint / joint.sum())


def test_p_makes_each_selected_table_that_of_the_variable_dragged_onto(lab):
    lab.keys("V", "V", "V")
    lab.drag(lab.variable("x3"), lab.variable("x2"))
    lab.drag(lab.variable("x2"), lab.variable("x1"))
    lab.keys("Ctrl+Shift+A", "P")
    assert [lab.graph.factor(index).scope for index in range(2)] == [(2, 1), (1, 0)]
    assert lab.workspace.exact.free_energy == pytest.approx(-np.log(2))  # x3 has no prior


def test_one_list_names_the_states_of_all_selected_variables_in_one_undo_step(lab):
    lab.show(families.chain(3))
    before = lab.graph
    lab.select(variables=[0, 2])
    lab.keys("I")
    lab.type('low, "high, very", off')
    assert lab.graph.states(0) == lab.graph.states(2) == ("low", "high, very", "off")
    assert lab.graph.states(1) == before.states(1)
    assert lab.page.names.text() == 'low, "high, very", off'
    lab.keys("Ctrl+Z")
    assert lab.graph is before


def test_reordered_states_take_their_weights_along(lab):
    graph = FactorGraph()
    graph.add_variable("sky", ["clear", "cloudy", "dark"])
    graph.add_factor(["sky"], [5, 3, 2])
    lab.show(graph)
    lab.select(variables=0)
    lab.keys("I", "Tab")
    lab.type("dark, clear, cloudy")
    assert lab.graph.factor(0).table().tolist() == [2, 5, 3]


@pytest.mark.parametrize("typed", ["on, on", ","])
def test_a_bad_list_of_states_is_refused_and_the_old_one_comes_back(lab, typed):
    lab.show(families.chain(2))
    lab.select(variables=0)
    lab.keys("I", "Tab")
    lab.type(typed)
    assert "state" in lab.notice
    assert lab.page.names.text() == "−1, +1"


def test_tab_goes_from_one_states_name_to_the_next_and_removes_none(lab):
    lab.show(families.chain(2))
    lab.select(variables=0)
    lab.click_cell(lab.page.states, 0, 4)
    fill_in(lab, "off", "on")
    assert lab.graph.states(0) == ("off", "on")


def test_a_variable_lists_the_messages_whose_product_is_its_belief(lab):
    lab.show(families.chain(3, J=0.8, h=0.3))
    lab.keys("End")
    lab.select(variables=1)
    table = lab.page.arrivals.table
    product = np.prod([table.cell(line, 2).bar.shares for line in range(3)], axis=0)
    assert product / product.sum() == pytest.approx(lab.workspace.exact_marginals[2:4])
    lab.click_cell(table, 0, 1)
    assert lab.page.latex
