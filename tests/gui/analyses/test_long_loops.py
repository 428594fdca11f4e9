import math

import pytest

from bethelab import FactorGraph, families
from bethelab_gui.analyses.loops import long_loops
from bethelab_gui.document import commands
from bethelab_gui.main import launch
from view_driver import captions, click_at, pick, set_options, shown


def legend(lab):
    return [entry.words for entry in lab.canvas.scene.layers.legend]


def test_growing_graphs_need_no_model_and_a_click_opens_one(lab, monkeypatch):
    monkeypatch.setattr(long_loops, "SIDES", (4, 16))
    lab.show(FactorGraph())
    view = lab.analyse("long_loops")
    assert view.tiles[0].number.text() == "0.00873" and "±" in view.tiles[1].number.text()
    assert {"square lattice", "random graph"} < set(captions(view.gaps))
    assert any("sampled" in words for words in captions(view.gaps))
    click_at(lab, view.gaps, math.log(256), 0.008)
    assert (lab.graph.variable_count, lab.document.recipe.name) == (256, "torus")
    assert legend(lab) == ["shortest loop: length 4"]
    click_at(lab, view.gaps, math.log(16), 0.0228)
    assert (lab.graph.variable_count, lab.document.recipe.name) == (16, "random_regular")


def test_a_scene_chooses_the_plots_the_curves_and_the_coupling(lab):
    lab.show(families.ring(3))
    view = set_options(lab, lab.analyse("long_loops"), panel="gap", graphs="lattice", coupling=0.0)
    assert view.figures() == [view.gaps] and captions(view.gaps) == ["square lattice"]
    assert view.gaps.curves[0].values == pytest.approx([0, 0], abs=1e-12)


def test_a_cover_comes_onto_the_canvas_and_undo_brings_the_model_back(lab):
    lab.show(families.ring(3, J=1.0))
    model, view = lab.graph, lab.analyse("long_loops")
    pick(lab, view.page, "Covers of this model")
    assert [shown(tile) for tile in view.tiles] == pytest.approx([-3.380784, -3.746638], abs=1e-4)
    click_at(lab, view.gaps, math.log(2), -3.5)
    lab.player.run_to_end()
    lab.settle()
    assert lab.graph.variable_count == 6 and legend(lab) == ["shortest loop: length 6"]
    assert lab.workspace.frame.free_energy / 2 == pytest.approx(shown(view.tiles[0]), abs=1e-6)
    assert lab.workspace.exact.free_energy / 2 == pytest.approx(shown(view.tiles[1]), abs=1e-4)
    lab.do("undo")
    assert lab.graph is model and view.copies_label.text() == "1 copy"


def test_a_cover_follows_beta_but_an_edited_one_is_a_model_of_its_own(lab):
    lab.show(families.ring(3, J=1.0))
    names, view = lab.graph.names.tolist(), lab.analyse("long_loops")
    set_options(lab, view, page="covers", copies=3)
    lab.workspace.edit(commands.set_beta(0.5))
    lab.settle()
    assert view.copies == 3
    assert shown(view.tiles[0]) == pytest.approx(-3 * math.log(2 * math.cosh(0.5)), abs=1e-6)
    view.slider.setValue(0)
    lab.settle()
    assert (lab.graph.names.tolist(), lab.graph.beta) == (names, 0.5)
    view.slider.setValue(1)
    lab.settle()
    lab.workspace.edit(long_loops.Command("Observe", lambda graph: graph.observe(0, 1)))
    lab.settle()
    assert (view.copies, lab.graph.variable_count) == (1, 6)
    lab.do("undo")
    assert view.copies == 2


def test_an_exported_scene_draws_the_cover(qapp, tmp_path):
    lesson, picture = tmp_path / "loops.lesson", tmp_path / "cover.svg"
    scene = "## Two\nmodel: ring n=3\nview: long_loops page=covers copies=2\n\nTwice.\n"
    lesson.write_text(f"# Loops\n\n{scene}")
    assert launch([str(lesson), "--scene", "1", "--export", str(picture)]) == 0
    assert "x3.2" in picture.read_text()
    lesson.write_text(f"# Loops\n\n{scene}It has {{variables}} spins.\n")
    assert launch([str(lesson), "--export", str(page := tmp_path / "cover.html")]) == 0
    assert ">6</b> spins" in page.read_text()


def test_a_tree_has_nothing_to_lift_and_a_hidden_answer_stays_hidden(lab):
    lab.show(families.chain(3))
    view = set_options(lab, lab.analyse("long_loops"), page="covers")
    assert "no loops" in view.message.text() and not view.slider.isVisible()
    view.offer.click()
    lab.settle()
    assert view.has_answer and view.slider.isVisible()
    lab.workspace.hide_exact(True)
    lab.settle()
    assert not view.has_answer and not lab.workspace.underlays


def test_long_numbers_widen_both_axes_alike(lab):
    lab.window.resize(1280, 900)
    lab.show(families.ring(15, J=0.6))
    view = set_options(lab, lab.analyse("long_loops"), page="covers")
    upper, lower = (plot.item.getAxis("left") for plot in view.figures())
    assert (
        upper.width() == lower.width() > upper.textWidth + upper.label.boundingRect().height() / 2
    )
