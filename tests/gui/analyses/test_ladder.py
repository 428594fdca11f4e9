import numpy as np
import pytest
from PySide6.QtTest import QTest

from bethelab import FactorGraph, families
from bethelab_gui.document import commands
from driver import LEFT, PLAIN
from oracle import enumerate_graph
from view_driver import pixel


def shown(view, column):
    return [view.table.cell(row, column).words for row in range(4)]


@pytest.fixture
def view(lab):
    lab.show(families.grid(3, 3, J=0.5, h=0.1))
    return lab.analyse("ladder")


def test_all_methods_stand_in_one_table_and_one_plot(lab, view):
    assert shown(view, 1) == ["−7.5921", "−7.9618", "−8.0903", "−8.0907"]
    assert shown(view, 2) == ["KL = 0.4986", "+0.1289", "+4.2e−4", ""]
    assert all(words.endswith("s") for words in shown(view, 4))
    assert [level.method for level in view.plot.levels] == ["mean-field", "bp", "kikuchi", "exact"]
    assert lab.workspace.exact.note in view.note.text()


def test_a_click_on_a_row_steps_that_method(lab, view):
    row = view.table.visualRect(view.table.model().index(0, 0))
    QTest.mouseClick(view.table.viewport(), LEFT, PLAIN, row.center())
    assert lab.graph.settings.method == "mean-field"
    assert lab.player.playing
    lab.player.run_to_end()
    lab.settle()
    assert lab.workspace.frame.free_energy == pytest.approx(-7.5920802038, abs=1e-9)
    truth = np.concatenate(enumerate_graph(lab.graph).marginals)
    assert shown(view, 3)[0] == f"{np.abs(lab.workspace.beliefs - truth).max():.4f}"


def test_a_click_on_a_curve_steps_that_method(lab, view):
    plot = view.plot
    end = np.log1p(plot.levels[0].curve[-1, 0]), plot.levels[0].free_energy
    QTest.mouseClick(plot.view.viewport(), LEFT, PLAIN, pixel(plot, *end))
    lab.player.pause()
    assert lab.graph.settings.method == "mean-field"


def test_it_follows_an_edit(lab, view):
    lab.workspace.edit(commands.set_beta(0))
    lab.settle()
    assert shown(view, 1) == ["−6.2383"] * 4


def test_hidden_exact_values_stay_hidden(lab, view):
    lab.workspace.hide_exact(True)
    lab.settle()
    assert shown(view, 1)[3] == "hidden"
    assert shown(view, 2)[:3] == shown(view, 3)[:3] == ["–"] * 3
    assert "exact" not in [level.method for level in view.plot.levels]


def test_no_remark_tells_that_a_method_has_found_the_hidden_answer(lab, view):
    lab.show(families.complete(3, J=-1))
    assert "Kikuchi is exact" in view.note.text()
    lab.workspace.hide_exact(True)
    assert "exact" not in view.note.text() + view.table.cell(2, 0).tip


def test_a_band_stands_in_for_an_exact_answer_that_is_too_large(lab):
    lab.show(families.grid(40, 40, J=0.2, h=0.1))
    view = lab.analyse("ladder")
    low, high = lab.workspace.band
    assert shown(view, 1)[3] == "too large"
    assert low < view.plot.levels[2].free_energy < high
    assert "surely lies between" in view.note.text()


def test_a_contradiction_and_an_empty_model_are_put_in_words(lab, view):
    graph = families.chain(2)
    graph.add_factor([0], [0, 0])
    lab.show(graph)
    assert shown(view, 1) == ["Z = 0"] * 4
    lab.show(FactorGraph())
    assert not view.has_answer and "canvas is empty" in view.message.text()
