import pytest
from PySide6.QtTest import QTest

import bethelab
from bethelab import FactorGraph, families
from view_driver import press


def lasso(lab, view, left, top, right, bottom):
    """Round the variables between these columns and rows."""
    if not lab.workspace.lassoing:
        press(lab, view.lasso)
    origin = lab.graph.positions.min(axis=0)
    corners = [(left - 0.3, top - 0.3), (right + 0.3, top - 0.3), (right + 0.3, bottom + 0.3)]
    corners.append((left - 0.3, bottom + 0.3))
    lab.drag(*(lab.pixel(origin + corner) for corner in corners))


def numbers(view):
    return [tile.number.text() for tile in (view.bethe, view.kikuchi, view.exact)]


@pytest.fixture
def view(lab):
    lab.show(families.grid(2, 3, J=0.5, h=0.1))
    return lab.analyse("regions")


def test_the_sum_is_written_out(view):
    assert view.sum.accessibleDescription() == "F(1245) + F(2356) − F(25)"
    assert numbers(view) == ["−5.1140", "−5.1921", "−5.1921"]
    assert [view.table.cell(row, 2).words for row in range(3)] == ["+1", "+1", "−1"]
    own = [float(view.table.cell(row, 3).words.replace("−", "-")) for row in range(3)]
    assert own[0] + own[1] - own[2] == pytest.approx(-5.1921, abs=2e-4)


def test_factors_give_bethe_and_lassoed_plaquettes_close_the_gap(lab, view):
    press(lab, view.factors)
    assert numbers(view)[:2] == ["−5.1140"] * 2
    lasso(lab, view, 0, 0, 1, 1)
    assert view.sum.accessibleDescription().startswith("F(1245) + F(23) + ")
    assert lab.workspace.lassoing and view.note.text().startswith("1 cluster, 3 factors, ")
    lasso(lab, view, 1, 0, 2, 1)
    assert (view.kikuchi.number.text(), view.kikuchi.meaning.text()) == ("−5.1921", "exact")
    lab.workspace.undo()
    assert lab.graph.settings.clusters == (("x1", "x2", "x4", "x5"),)


def test_a_selection_becomes_a_cluster_and_swallows_those_within(lab, view):
    lab.select(variables=range(6))
    press(lab, view.lasso)
    assert view.sum.accessibleDescription() == "F(123456)"


def test_a_cluster_within_another_is_declined(lab, view):
    lasso(lab, view, 0, 0, 1, 0)
    assert "already" in lab.notice and lab.graph.settings.clusters == ()


def test_only_clusters_can_be_removed(lab, view):
    lab.click_cell(view.table, 2)
    assert not view.remove.isEnabled()
    lab.click_cell(view.table, 0)
    press(lab, view.remove)
    assert lab.graph.settings.clusters == (("x2", "x3", "x5", "x6"),)
    press(lab, view.loops)
    assert view.sum.accessibleDescription() == "F(1245) + F(2356) − F(25)"


def test_pointing_at_a_term_lights_its_region(lab, view):
    plain = lab.canvas.grab().toImage()
    QTest.mouseMove(view.sum, view.sum.boxes(view.sum.width())[2].center().toPoint())
    assert lab.workspace.lit.variables.tolist() == [1, 4]
    assert lab.canvas.grab().toImage() != plain


def test_escape_and_another_tab_end_the_lasso(lab, view):
    press(lab, view.lasso)
    lab.keys("Escape")
    assert not lab.workspace.lassoing
    press(lab, view.lasso)
    assert view in lab.workspace.underlays
    lab.analyse("ladder")
    assert not lab.workspace.lassoing and view not in lab.workspace.underlays


def test_a_cluster_that_is_too_large_says_so_and_can_be_left(lab, view):
    lab.show(families.grid(5, 5, h=0.1))
    lasso(lab, view, 0, 0, 4, 4)
    assert not view.has_answer and "25 variables" in view.message.text()
    press(lab, view.loops)
    assert view.has_answer


def test_hidden_exact_values_stay_hidden(lab, view):
    lab.workspace.hide_exact(True)
    assert view.exact.number.text() == "hidden" and "gap" not in view.bethe.meaning.text()
    assert "exact" not in view.kikuchi.meaning.text() + view.note.text()


def test_an_empty_model_has_nothing_to_cluster(lab, view):
    lab.show(FactorGraph())
    assert not view.has_answer and not view.lasso.isVisible()


def test_a_waterfall_ends_at_kikuchis_free_energy(lab):
    lab.show(families.grid(3, 3, J=0.5, h=0.1))
    view = lab.analyse("regions")
    assert view.plot.isVisible()
    (bars,) = (item for item in view.plot.item.items if "y1" in getattr(item, "opts", {}))
    assert bars.opts["y1"][-1] == pytest.approx(bethelab.kikuchi(lab.graph).free_energy, abs=1e-7)


def test_clusters_drawn_on_an_example_are_work_that_is_kept(lab, view):
    lasso(lab, view, 0, 0, 2, 1)
    clusters = lab.graph.settings.clusters
    assert clusters and lab.document.modified
    lab.example("tree")
    [draft] = lab.window.files.drafts()
    assert bethelab.load(draft.file).settings.clusters == clusters


def test_escape_ends_the_lasso_first_and_then_full_screen(lab, view):
    lab.do("present")
    press(lab, view.lasso)
    lab.select(variables=0)
    lab.keys("Escape")
    assert not lab.workspace.lassoing and lab.window.presenting.is_on
    lab.keys("Escape")
    assert not lab.window.presenting.is_on and lab.document.selection
