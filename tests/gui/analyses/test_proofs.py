"""The proofs on the graph: summing out leaves, tiling by beliefs, and pair beliefs on bonds."""

import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from bethelab import FactorGraph, families
from bethelab_gui.base.theme import theme
from oracle import enumerate_graph
from view_driver import cell, pick, press, set_options, shown


def summed(view):
    stage = view.stages[round(view.options()["step"])]
    return [view.workspace.graph.names[each.variable] for each in stage.sums]


def test_clicks_hang_the_tree_and_sum_out_its_leaves_until_z_is_left(lab):
    lab.example("tree")
    graph, view = lab.graph, lab.analyse("proofs")
    lab.click(lab.variable("x1"))
    heights = {name: lab.variable(name).y() for name in graph.names}
    assert min(heights, key=heights.get) == "x1" and max(heights, key=heights.get) == "x7"
    for name in ("x6", "x2"):
        lab.click(lab.variable(name))
    assert summed(view) == ["x6", "x2"] and view.options()["order"] == "x6,x2"
    for _ in range(5):
        press(lab, view.stepper.forward)
    lab.wait(lambda: view.figure.moment.is_over)
    z = math.exp(enumerate_graph(graph).ln_z)
    assert f"Z = {z:.5g}" in view.figure.accessibleDescription() and summed(view)[-1] == "x1"
    lab.workspace.hide_exact(True)
    assert "Z = ?" in view.figure.accessibleDescription()
    lab.click(lab.factor(0))
    assert summed(view) == [] and view.options()["root"] == graph.factor_name(0)
    lab.do("back to the run")
    assert lab.graph is graph and lab.canvas.scene.look.name != "hanging"


def test_a_loop_gets_stuck_until_it_is_cut(lab):
    lab.show(families.ring(4))
    view = set_options(lab, lab.analyse("proofs"), root="x4", step=99)
    assert "Stuck" in view.figure.accessibleDescription() and view.stepper.last == 0
    lab.select(factors=[0])
    lab.canvas.setFocus()
    lab.keys("Delete")
    assert view.stepper.last == 4 and "Z = " in view.figure.accessibleDescription()


def test_the_clicker_lays_a_tile_and_divides_out_its_overlap(lab):
    lab.show(families.chain(3, J=0.8, h=0.2))
    view = lab.analyse("proofs")
    pick(lab, view.proof_choice, "Lay beliefs as tiles")
    set_options(lab, view, proof="tiles", root="x1", step=2)
    assert [term.sub for term in view.formula.terms[1:]] == ["12", "23"]
    assert shown(view.page.total) < 0.6
    set_options(lab, view, proof="tiles", root="x1")
    lab.keys("F5", "PgDown")
    lab.wait(lambda: view.step == 1)
    lab.keys("PgDown")
    lab.wait(lambda: view.step == 3)
    lab.settle()
    assert view.formula.terms[-1][:3] == ("b", "2", "−1") and view.page.found.is_true
    lab.keys("PgUp")
    assert view.step == 1 and lab.player.position == 0
    lab.keys("Escape")


@pytest.mark.parametrize("proof", ["sum", "tiles"])
def test_a_glide_keeps_the_answer_and_draws_every_moment(lab, proof):
    lab.example("loop")
    view = set_options(lab, lab.analyse("proofs"), proof=proof, root="x4")
    for step in np.arange(0, 4, 0.45).tolist():
        view.set_options({**view.options(), "step": step})
        assert view.has_answer and view.options()["step"] == step
        lab.window.grab()
    lab.settle()


def test_a_ribbon_is_as_wide_as_the_pair_belief(lab):
    lab.show(families.chain(2, J=3.0, h=0.3))
    lab.do("run to the end")
    lab.do("show pair beliefs")
    start, stop = lab.variable("x1"), lab.variable("x2")
    picture, place = lab.canvas.grab().toImage(), start + (stop - start) * 0.3
    across = [picture.pixelColor(place + QPoint(0, y)) for y in range(-60, 60)]
    down, up = (across.count(theme().state(state)) for state in (0, 1))
    assert up / (up + down) == pytest.approx(lab.workspace.beliefs[1], abs=0.06)


@pytest.mark.parametrize(
    "graph", [families.grid(4, 5, J=0.08), families.ring(4, J=0.02)], ids=["many", "weak"]
)
def test_a_factorisation_that_is_slightly_off_shows_that_in_words_and_digits(lab, graph):
    lab.show(graph)
    view = lab.analyse("factorisation")
    assert (
        view.page.total.meaning.text().startswith("not 1")
        and view.page.difference.meaning.text() == "q ≠ p"
    )
    assert shown(view.page.total) > 1 and shown(view.page.difference) > 0


def test_a_network_with_a_loop_and_nothing_observed_factorises(lab):
    graph = FactorGraph()
    graph.add_variables(["a", "b", "c"])
    graph.add_factor(["a"], [0.3, 0.7])
    graph.add_factor(["a", "b"], [[0.9, 0.1], [0.2, 0.8]])
    graph.add_factor(["a", "b", "c"], [[[0.9, 0.1], [0.5, 0.5]], [[0.4, 0.6], [0.1, 0.9]]])
    lab.show(graph)
    view = lab.analyse("factorisation")
    assert (shown(view.page.total), view.page.difference.meaning.text()) == (1, "q = p")
    assert "In spite of the loops" in view.note.text()


def test_the_factorisation_is_the_truth_on_a_tree(lab):
    lab.example("tree")
    view = lab.analyse("factorisation")
    assert (shown(view.page.total), shown(view.page.difference)) == (1, 0)
    assert view.page.joint.number.text() == "Yes"
    truth = enumerate_graph(lab.graph)
    best = math.exp(truth.log_weights.max() - truth.ln_z)
    assert [cell(view.page.table, 0, 2), cell(view.page.table, 0, 3)] == pytest.approx(
        [best] * 2, abs=1e-5
    )
    view.moment.setFocus()
    lab.keys("Down")
    assert shown(view.page.difference) > 0.01 and "not a fixed point" in view.note.text()
    lab.player.run_to_end()
    lab.settle()
    assert shown(view.page.difference) == 0
    lab.show(families.complete(3, J=-1.0))
    assert shown(view.page.total) == pytest.approx(1 - math.tanh(1) ** 3, abs=1e-6)
    assert view.page.joint.number.text() == "No"
    lab.show(families.grid(6, 6))
    lab.do("run to the end")
    assert "configurations" in view.note.text() and not view.page.isVisible()
    lab.show(families.chain(151))
    assert "150 variables" in view.message.text()


@pytest.mark.parametrize("proof", ["sum", "tiles"])
def test_the_hung_graph_can_be_edited_and_loses_its_root(lab, proof):
    lab.example("tree")
    view = set_options(lab, lab.analyse("proofs"), proof=proof, root="x7", step=3)
    lab.document.graph_changed.connect(lab.canvas.grab)
    lab.drag(lab.variable("x1"), lab.variable("x6"))
    assert lab.workspace.reference.loops == 1 and view.options()["root"] == "x7"
    lab.select(variables=[6])
    lab.canvas.setFocus()
    lab.keys("Delete")
    assert view.has_answer and view.options()["root"] == "" and lab.graph.variable_count == 6
    lab.do("undo")
    assert view.has_answer and lab.graph.variable_count == 7


def test_play_goes_through_the_proof_while_the_run_is_out_of_sight(lab):
    lab.show(families.chain(2, J=0.5))
    view, play = lab.analyse("proofs"), lab.window.transport.play
    before = lab.player.position
    play.click()
    assert play.accessibleName() == "Pause (Space)" and not lab.player.playing
    lab.wait(lambda: play.accessibleName() == "Play (Space)")
    assert view.stepper.value == 2 and lab.player.position == before
    set_options(lab, view, proof="tiles", moment="present")
    play.click()
    assert lab.player.playing and not view.stepper.is_playing
