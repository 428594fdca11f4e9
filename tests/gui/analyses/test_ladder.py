import math

import numpy as np
import pytest
from PySide6.QtTest import QTest

import bethelab
from bethelab import FactorGraph, families
from bethelab.run.methods import STEPPED
from bethelab_gui.base import text
from bethelab_gui.document import commands
from driver import LEFT, PLAIN
from oracle import enumerate_graph
from view_driver import captions, click_at, pick, pixel


def shown(view, column):
    return [view.table.cell(row, column).words for row in range(view.table.model().rowCount())]


def heights(view):
    return {level.method: level.free_energy for level in view.plot.levels}


@pytest.fixture
def view(lab):
    lab.show(families.grid(3, 3, J=0.5, h=0.1))
    return lab.analyse("ladder")


def test_all_methods_stand_in_one_table_and_one_plot(lab, view):
    bound = text.number(bethelab.tree_reweighted(lab.graph).free_energy)
    assert shown(view, 1) == ["−7.5921", bound, "−7.9618", "−8.0903", "−8.0907"]
    mean_field, trees, *others = shown(view, 2)
    assert [mean_field, trees[0], *others] == ["KL = 0.4986", "−", "+0.1289", "+4.2e−4", ""]
    assert all(words.endswith("s") for words in shown(view, 4))
    assert set(heights(view)) == {"mean-field", "trw", "bp", "kikuchi", "exact"}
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
    assert shown(view, 1) == ["−6.2383"] * 5


def test_hidden_exact_values_stay_hidden(lab, view):
    lab.workspace.hide_exact(True)
    lab.settle()
    assert shown(view, 1)[-1] == "hidden"
    assert shown(view, 2)[:-1] == shown(view, 3)[:-1] == ["–"] * 4
    assert "exact" not in [level.method for level in view.plot.levels]


def test_no_remark_tells_that_a_method_has_found_the_hidden_answer(lab, view):
    lab.show(families.complete(3, J=-1))
    assert "Kikuchi is exact" in view.note.text()
    lab.workspace.hide_exact(True)
    assert "exact" not in view.note.text() + view.table.cell(3, 0).tip


def test_a_band_stands_in_for_an_exact_answer_that_is_too_large(lab):
    lab.show(families.grid(40, 40, J=0.2, h=0.1))
    view = lab.analyse("ladder")
    low, high = lab.workspace.band
    assert shown(view, 1)[-1] == "too large"
    assert low < heights(view)["kikuchi"] < high
    assert "surely lies between" in view.note.text()


def test_a_contradiction_and_an_empty_model_are_put_in_words(lab, view):
    graph = families.chain(2)
    graph.add_factor([0], [0, 0])
    lab.show(graph)
    assert shown(view, 1) == ["Z = 0"] * 5
    lab.show(FactorGraph())
    assert not view.has_answer and "canvas is empty" in view.message.text()


def test_kikuchi_follows_the_models_clusters(lab, view):
    names = lab.graph.names
    lab.workspace.edit(commands.set_run(clusters=(tuple(names[:6]), tuple(names[3:]))))
    lab.settle()
    assert heights(view)["kikuchi"] == pytest.approx(-enumerate_graph(lab.graph).ln_z, abs=1e-9)


def test_every_method_has_a_row_that_steps_it(lab, view):
    pick(lab, view.page_choice, "Every method")
    numbers = dict(zip([*STEPPED, "exact"], shown(view, 1), strict=True))
    assert (numbers["bethe-minimum"], numbers["gibbs"]) == ("−7.9618", "–")
    assert heights(view)["estimate"] == pytest.approx(-8.0907, abs=0.02)
    for index, method in enumerate(STEPPED):
        row = view.table.visualRect(view.table.model().index(index, 0))
        QTest.mouseClick(view.table.viewport(), LEFT, PLAIN, row.center())
        lab.player.pause()
        assert lab.graph.settings.method == method


def test_gaps_are_taken_from_the_sampled_value_when_exact_is_too_large(lab):
    lab.workspace.reference.first_sampling_seconds = 0.3
    lab.show(families.complete(45, J=0.02, h=1e-3, model="spin-glass"))
    view, sampled = lab.analyse("ladder"), lab.workspace.sampled
    assert shown(view, 0)[-2:] == ["Sampled", "Exact"]
    gap = heights(view)["trw"] - sampled.free_energy
    assert shown(view, 2)[1] == text.within(gap, sampled.ln_z_error, signed=True)
    assert not any("exact" in words for words in captions(view.plot))


def test_the_slider_takes_the_edge_weights_across_the_exact_line(lab, view):
    lab.show(families.ring(4, J=1.0))
    pick(lab, view.page_choice, "Edge weights")
    page, truth = view.weights, -enumerate_graph(lab.graph).ln_z
    assert page.isVisible() and not view.plot.isVisible()
    for share, weight in (0, 0.75), (0.5, 0.875), (1, 1.0):
        click_at(lab, page.plot, share, truth)
        free_energy = -4 * math.log(2) - 4 * weight * math.log(math.cosh(1 / weight))
        assert page.weight.number.text() == f"{weight:.3f}"
        assert page.value.number.text() == text.number(free_energy)
        assert page.gap.number.text() == text.number(free_energy - truth, signed=True)
    assert view.options_to_keep() == {"compare": "weights", "slider": 1.0}
    assert "crosses at ρ = 0.81" in captions(page.plot)  # The closed form does at 0.8055.
    lab.workspace.hide_exact(True)
    assert (page.crossing, page.gap.number.text()) == (None, "hidden")
    lab.show(families.chain(3))
    assert "no loops" in view.message.text()
