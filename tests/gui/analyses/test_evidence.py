import math

import pytest

from bethelab import families, save
from bethelab_gui.base.selection import Selection
from bethelab_gui.document import commands
from bethelab_gui.document.document import Command
from bethelab_gui.files import prompts
from oracle import enumerate_graph
from view_driver import press


def chance(graph):
    return math.exp(enumerate_graph(graph).ln_z)


def test_the_data_of_a_network_and_a_bayes_factor_against_a_kept_copy(lab):
    lab.example("tree")
    view = lab.analyse("evidence")
    assert "no data yet" in view.message.text()
    press(lab, view.offer)
    one = chance(lab.graph)
    lab.workspace.edit(commands.observe_state([lab.graph.index("street")], 1))
    lab.settle()
    both = chance(lab.graph)
    assert float(view.tiles["exact"].number.text()) == pytest.approx(both, rel=1e-3)
    assert float(view.table.cell(1, 1).words) == pytest.approx(both / one, rel=1e-3)
    lab.click_cell(view.table, 1)
    assert lab.document.selection.variable == lab.graph.index("street")
    press(lab, view.keep)
    assert view.factor.number.text() == "1"
    lab.workspace.edit(Command("Clear skies", lambda graph: graph.set_table(0, [1.0, 0.0])))
    lab.settle()
    assert float(view.factor.number.text()) == pytest.approx(chance(lab.graph) / both, rel=1e-3)
    assert view.verdict.text().startswith("Positive evidence for the second")
    lab.workspace.hide_exact(True)
    assert view.tiles["exact"].number.text() == "hidden" and view.factor.meaning.text() == "Bethe"


def test_a_file_is_matched_by_name_and_a_mismatch_is_explained(lab, tmp_path, monkeypatch):
    save(families.chain(3, h=0.5, J=0), tmp_path / "biased.bethe")
    monkeypatch.setattr(prompts, "ask_for_model", lambda *_: tmp_path / "biased.bethe")
    graph = families.ring(4)
    graph.observe("x1", 1)
    lab.show(graph)
    view = lab.analyse("evidence")
    press(lab, view.choose)
    assert float(view.factor.number.text()) == pytest.approx((1 + math.exp(-1)) / 2, rel=1e-3)
    lab.workspace.edit(commands.rename_node(Selection.of(0), "first"))
    lab.settle()
    assert "no variable named 'first'" in view.verdict.text()
    assert (view.factor.number.text(), view.tiles["exact"].number.text()) == ("–", "0.5")


def test_data_too_unlikely_for_a_float_and_data_that_cannot_occur(lab):
    graph = families.chain(2000, J=0)
    for variable in range(2000):
        graph.observe(variable, 0)
    lab.show(graph)
    view = lab.analyse("evidence")
    assert view.tiles["exact"].number.text() == "8.710e−603"  # 2⁻²⁰⁰⁰
    lab.workspace.edit(Command("Forbid", lambda graph: graph.set_table(0, [[0, 1], [1, 1]])))
    lab.settle()
    assert view.tiles["exact"].meaning.text() == "these data cannot occur"


def test_it_is_sampled_and_says_so_when_exact_is_too_large(lab, monkeypatch):
    monkeypatch.setattr("bethelab.analysis.evidence._ALL_SAMPLING", 0)
    graph = families.complete(45, J=0.02, model="spin-glass")
    graph.observe(0, 1)  # With no field, either state has the chance ½.
    lab.show(graph)
    view = lab.analyse("evidence")
    tile, found = view.tiles["exact"], view.findings.whole(0, "exact")
    assert abs(found.ln_probability - math.log(0.5)) < 3 * found.error < 0.05
    assert (tile.accessibleName(), tile.number.text()[0]) == ("P(data), sampled", "≈")
    assert "±" in tile.meaning.text()
    view.keep_copy()
    lab.settle()
    assert view.verdict.text() == "The samples cannot tell the two models apart."
