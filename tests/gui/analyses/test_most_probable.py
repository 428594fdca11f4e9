import numpy as np

from bethelab import families
from bethelab_gui.base import text
from oracle import enumerate_graph
from view_driver import press


def test_the_switch_turns_the_run_to_max_product_which_is_right_on_a_tree(lab):
    lab.example("tree")
    view = lab.analyse("most_probable").max_product
    press(lab, view.switch)
    lab.do("run to the end")
    best = text.number(enumerate_graph(lab.graph).log_weights.max())
    assert lab.workspace.frame.snapshot.max_product
    assert view.found.number.text() == view.exact.number.text() == best
    assert view.differing.number.text() == "0 of 7"
    press(lab, view.switch)
    assert not lab.graph.settings.max_product
    assert view.found.meaning.text().startswith("sum-product")


def test_where_max_product_fails_the_differing_variables_are_lit(lab):
    view = lab.analyse("most_probable").max_product
    press(lab, view.failure)
    truth, states = enumerate_graph(lab.graph), lab.workspace.frame.snapshot.configuration
    differing = np.flatnonzero(truth.configurations[truth.log_weights.argmax()] != states)
    (own,) = truth.log_weights[(truth.configurations == states).all(axis=1)]
    assert own < truth.log_weights.max()
    assert (
        view.differing.meaning.text()
        == f"{np.exp(own - truth.log_weights.max()):.3g} × as probable"
    )
    assert view.found.number.text() == text.number(own)
    assert lab.workspace.lit.variables.tolist() == differing.tolist()
    lab.click_cell(view.table, 0)
    assert lab.document.selection.variable == differing[0]

    lab.workspace.hide_exact(True)
    lab.settle()
    assert (view.exact.number.text(), view.table.cell(0, 3).words) == ("hidden", text.NOTHING)
    assert len(lab.workspace.lit) == 0


def test_past_the_exact_limit_bp_still_has_a_configuration(lab):
    lab.show(families.grid(40, 40, J=0.2, h=0.1))
    view = lab.analyse("most_probable").max_product
    lab.do("run to the end")
    assert view.found.number.text() == text.number(0.2 * 2 * 40 * 39 + 0.1 * 1600)
    assert view.exact.number.text() == "too large"
    assert view.exact.meaning.text().startswith("needs")
