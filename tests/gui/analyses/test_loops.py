"""The views that explain the gap: the cut to a tree, the errors and the loop series."""

import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from bethelab import families
from bethelab_gui.analyses import interim
from bethelab_gui.base.selection import Selection
from bethelab_gui.document import commands
from oracle import enumerate_graph
from view_driver import captions, cell, click_at, pixel, press, shown


def hover(lab, widget, point):
    QTest.mouseMove(widget, point + QPoint(1, 0))
    QTest.mouseMove(widget, point)
    lab.settle()


def test_cutting_closes_the_gap_and_fading_in_gives_the_tables_back(lab):
    lab.show(families.ring(5, J=0.5))
    original, view = lab.graph.freeze(), lab.analyse("tree_and_loops")
    strengths, gaps = view.curves["gap"].getData()
    assert gaps == pytest.approx(np.log1p(np.tanh(0.5) ** 4 * np.tanh(0.5 * strengths)), abs=1e-9)
    press(lab, view.cut)
    assert lab.workspace.reference.loops == 0 and lab.graph.factor_count == 4
    assert shown(view.gap) == 0

    slider, seen = view.dial.slider, []
    ends = QPoint(2, 8), QPoint(slider.width() - 1, 8)
    lab.drag(*ends, on=slider, during=lambda: seen.append((view.strength, shown(view.gap))))
    for strength, gap in seen:
        loop = math.tanh(0.5) ** 4 * math.tanh(0.5 * strength)
        assert gap == pytest.approx(math.log1p(loop), abs=1e-4)
    assert len({strength for strength, _ in seen}) == 4
    assert np.array_equal(lab.graph.freeze().weights, original.weights)
    lab.keys("Ctrl+Z")
    assert view.strength == 0 and view.cut.text() == "Restore the loops"
    lab.keys("Ctrl+Z")
    assert view.strength == 1 and np.array_equal(lab.graph.freeze().weights, original.weights)


def test_other_edits_outlast_the_fade(lab):
    lab.show(families.hamming())
    original, view = lab.graph.freeze(), lab.analyse("tree_and_loops")
    view.set_strength(0.5)
    lab.workspace.edit(commands.rename_node(Selection.of(factors=0), "first"))
    lab.settle()
    view.set_strength(0)
    lab.workspace.edit(commands.set_beta(0.3))
    lab.workspace.edit(commands.observe_state([1], 1))
    lab.settle()
    press(lab, view.cut)
    assert np.array_equal(lab.graph.freeze().kinds, original.kinds)
    assert (lab.graph.beta, len(lab.graph.observations)) == (0.3, 1)
    assert lab.graph.factor_name(0) == "first"
    assert shown(view.exact) == pytest.approx(-enumerate_graph(lab.graph).ln_z, abs=1e-4)


def test_a_tree_has_nothing_to_cut_and_offers_a_grid(lab):
    lab.example("tree")
    view = lab.analyse("tree_and_loops")
    assert "no loops" in view.message.text() and not view.cut.isVisible()
    press(lab, view.offer)
    assert "through 9 factors" in view.note.text()


def test_the_series_closes_and_a_chosen_loop_is_lit(lab):
    lab.show(families.grid(3, 3, J=0.5, h=0.1))
    view = lab.analyse("loop_series")
    assert view.table.model().rowCount() == 42
    assert [shown(view.bethe), shown(view.summed)] == [-7.961775912, -8.090679466]
    assert view.exact.meaning.text() == "they agree to 9 decimals"
    lab.click_cell(view.table, 4)
    lit, structure = lab.workspace.lit, lab.graph.structure
    assert len(lit.edges) == cell(view.table, 4, 3) > 8
    assert 1 not in np.bincount(structure.edge_variable[lit.edges])
    click_at(lab, view.plot, 0.1, -8.0)
    assert view.chosen == 0 and len(lab.workspace.lit.edges) == 8


def test_the_series_starts_from_the_fixed_point_that_the_run_reaches(lab):
    lab.show(families.complete(4, J=1.0))
    view = lab.analyse("loop_series")
    assert shown(view.bethe) == pytest.approx(-4 * math.log(2) - 6 * math.log(math.cosh(1)))
    lab.player.nudge()
    lab.player.run_to_end()
    lab.settle()
    assert shown(view.bethe) == pytest.approx(lab.workspace.frame.free_energy, abs=1e-8)
    assert shown(view.bethe) < -6
    assert shown(view.summed) == pytest.approx(-enumerate_graph(lab.graph).ln_z, abs=1e-8)


def test_the_shortest_loops_show_while_the_rest_are_summed(lab, monkeypatch):
    monkeypatch.setattr(interim, "_PATIENCE_SECONDS", 0)
    lab.example("grid")
    view = lab.window.side.open_analysis("loop_series")
    told, tell = [], view.summed.tell
    view.summed.tell = lambda *words: (told.append(words[1]), tell(*words))
    lab.settle()
    assert told[0].endswith("terms so far…") and told[-1] == "complete: 16,371 terms"


def test_a_partial_sum_and_more_states_are_explained(lab):
    lab.show(families.grid(5, 5, J=0.3))
    view = lab.analyse("loop_series")
    assert "partial" in view.note.text() and "still" in view.exact.meaning.text()
    lab.workspace.edit(commands.add_state(0))
    lab.settle()
    assert "two states" in view.message.text() and view.offer.isVisible()
    assert not lab.workspace.lit


def test_the_computation_tree_follows_the_root_and_the_sweep(lab):
    lab.example("triangle")
    view = lab.analyse("computation_tree")
    lab.click(lab.variable("x2"))
    for _ in range(3):
        press(lab, view.deeper)
    assert view.title.text() == "Root x₂, sweep 3"
    belief = lab.workspace.beliefs[3]
    assert [cell(view.table, 1, 1), cell(view.table, 1, 2)] == pytest.approx([belief] * 2, abs=1e-8)
    assert len(view.lit.getData()[0]) == 3
    hover(lab, lab.canvas, lab.variable("x3"))
    xs, ys = view.lit.getData()
    assert sorted(ys) == [-2, -1]
    hover(lab, view.plot.view.viewport(), pixel(view.plot, 0.5, 0))
    assert lab.workspace.hovered.variable == 1
    click_at(lab, view.plot, xs[0], ys[0])
    assert view.title.text() == "Root x₃, sweep 3"


def test_long_names_are_shortened_to_fit_the_trees_nodes(lab):
    lab.example("sprinkler")
    names = set(captions(lab.analyse("computation_tree").plot))
    assert {"sky", "spr"} <= names and "sprinkler" not in names


def test_a_computation_tree_too_deep_says_which_sweep_it_shows(lab):
    lab.example("grid")
    lab.keys("End")
    view = lab.analyse("computation_tree")
    assert f"those of sweep {view.unrolled.depth}." in view.note.text()
    assert 3 <= view.drawn.depth <= 6  # as deep as its nodes can be told apart
    lab.player.go_to_sweep(view.unrolled.depth)
    lab.settle()
    assert cell(view.table, 0, 1) == pytest.approx(lab.workspace.beliefs[0], abs=1e-8)


def test_each_term_lights_its_node(lab):
    lab.show(families.ring(3, J=0.5))
    view = lab.analyse("terms")
    bethe = -3 * math.log(2 * math.cosh(0.5))
    for rows in (6, 12):
        assert view.table.model().rowCount() == rows
        assert sum(cell(view.table, k, 4) for k in range(rows)) == pytest.approx(bethe, abs=1e-3)
        lab.click_cell(view.table, 4)
        assert lab.workspace.lit == Selection.of(variables=1)
        assert cell(view.table, 4, 1) == (-1 if rows == 6 else 1)
        view.split.setFocus()
        lab.keys("Down")
    lab.click(lab.factor(2))
    assert view.table.currentIndex().row() == 2
