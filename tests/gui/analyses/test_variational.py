"""The variational principle: trials that are dragged, and the three spins' tetrahedron."""

import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRectF
from scipy.special import rel_entr

import bethelab
from bethelab import families
from bethelab.analysis.three_spins import nearest_face
from bethelab_gui.document import commands
from oracle import enumerate_graph
from view_driver import pick, press, set_options


def opened(lab, graph, **options):
    lab.show(graph)
    return set_options(lab, lab.analyse("variational"), **options)


def box(figure):
    return QRectF(figure.rect())


def drag_column(lab, figure, column, level):
    stop = QPoint(round(column.center().x()), round(column.bottom() - level * column.height()))
    lab.drag(column.center().toPoint(), stop, on=figure)


def test_a_dragged_bar_is_scored_by_its_kl_and_the_slider_leads_on_to_the_truth(lab):
    view = opened(lab, families.chain(2, J=0.8, h=0.2))
    figure, truth = view.trial_figure, enumerate_graph(lab.graph)
    bars = figure.bars(box(figure))
    start, stop = bars.bar(1, 0.25).center(), bars.bar(1, 0.7).topLeft()
    lab.drag(start.toPoint(), stop.toPoint(), on=figure)
    assert figure.trial == pytest.approx([0.1, 0.7, 0.1, 0.1], abs=0.02)
    divergence = rel_entr(figure.trial, np.exp(truth.log_weights - truth.ln_z)).sum()
    assert f"KL(q‖p) = {divergence:.2f}" in view.score_figure.accessibleDescription()
    assert view.score_figure.path[0].gap == pytest.approx(divergence)
    press(lab, view.best)
    assert "KL(q‖p) = 0," in view.score_figure.accessibleDescription()
    chart = view.score_figure.chart(box(view.score_figure))
    lab.drag(chart.center().toPoint(), chart.topRight().toPoint(), on=view.score_figure)
    assert figure.trial.tolist() == [0, 0, 0, 1]
    press(lab, view.uniform)
    assert view.options() == view.analysis.defaults


def test_the_best_product_is_mean_field_and_a_drag_only_raises_f(lab):
    view = opened(lab, families.ring(3, J=0.6, h=0.1), slider=1.0)
    pick(lab, view.family_choice, "A product q")
    figure, lowest = view.trial_figure, bethelab.mean_field(lab.graph).free_energy
    assert view.score_figure.score.free_energy == pytest.approx(lowest)
    drag_column(lab, figure, figure.variable_columns(box(figure))[1], 0.2)
    assert figure.trial[2:4] == pytest.approx([0.8, 0.2], abs=0.02)
    assert view.score_figure.score.free_energy > lowest + 0.5
    lab.workspace.hide_exact(True)
    assert "KL" not in view.score_figure.accessibleDescription()
    assert figure.bars(box(figure)).true is None


def test_dragged_beliefs_go_below_the_line_and_a_scene_restores_them(lab):
    view = opened(lab, families.complete(3, J=-1.5), family="bethe")
    figure = view.trial_figure
    for column in figure.bond_columns(box(figure)).values():
        drag_column(lab, figure, column, 0.1)
    drag_column(lab, figure, figure.variable_columns(box(figure))[0], 0.55)
    kept, gap = view.options_to_keep(), view.score_figure.score.gap
    assert gap < -0.5
    assert set_options(lab, view, family="bethe").score_figure.score.gap > 0
    assert set_options(lab, view, **kept).score_figure.score.gap == pytest.approx(gap, abs=1e-4)


def test_a_start_that_does_not_suit_is_named_unless_it_was_dragged(lab):
    view = opened(lab, families.chain(3), start="1,2,3")
    assert "needs 8 numbers" in view.note.text()
    set_options(lab, view)
    figure = view.trial_figure
    lab.click(figure.bars(box(figure)).bar(0, 0.1).center().toPoint(), on=figure)
    lab.workspace.edit(commands.observe_state([0], 1))
    lab.settle()
    assert figure.trial.tolist() == [0.25] * 4 and "needs" not in view.note.text()


def test_a_glide_needs_no_new_work(lab):
    view = opened(lab, families.ring(4, J=0.5), family="product", start="0.9,0.1,0.9,0.1")
    for place in (0.3, 0.6, 1.0):
        view.set_options({**view.options(), "slider": place})
        assert view.has_answer and not lab.workspace.jobs.active
        assert view.score_figure.place == place


def test_bps_point_leaves_the_tetrahedron_as_beta_grows(lab):
    view = opened(lab, families.chain(3))
    pick(lab, view.panel_choice, "Three spins")
    assert "three unobserved spins" in view.message.text()
    press(lab, view.offer)
    assert view.polytope.isVisible() and view.polytope.name == "BP"
    lab.show(families.complete(3, J=-1.0))
    for beta in (0.3, 0.4):
        lab.workspace.edit(commands.set_beta(beta))
        lab.settle()
        figure = view.polytope
        assert figure.point == pytest.approx([-math.tanh(beta)] * 3)
        assert nearest_face(figure.point).is_crossed == (beta == 0.4)
        assert not nearest_face(figure.true).is_crossed and figure.paths
    before = figure.grab().toImage()
    lab.drag(QPoint(50, 50), QPoint(110, 50), on=figure)
    assert view.options()["turn"] == 30 and figure.grab().toImage() != before


@pytest.mark.parametrize("family", ["any", "product", "bethe"])
def test_hard_zeros_many_states_and_observations_are_drawn(lab, family):
    potts = families.ring(3, J=0.7, model="potts", states=3)
    potts.observe(0, 1)
    for graph in (families.hamming(), potts):
        view = opened(lab, graph, family=family)
        for place in (0.0, 1.0, 2.0):
            set_options(lab, view, family=family, slider=place)
            assert view.has_answer and "nan" not in view.score_figure.accessibleDescription()
            lab.window.grab()


def test_a_drag_of_beta_shows_the_answer_in_hand_and_then_the_last(lab):
    view, seen = opened(lab, families.chain(2, J=1.0), slider=1.0), []
    show = view.score_figure.show_score
    view.score_figure.show_score = lambda *given: (seen.append(given[0].exact), show(*given))
    for beta in (0.5, 0.7, 2.0):
        lab.workspace.drag(commands.set_beta(beta))
    lab.workspace.commit()
    lab.settle()
    expected = [-math.log(4 * math.cosh(beta)) for beta in (0.5, 2.0)]
    assert list(dict.fromkeys(seen)) == pytest.approx(expected)


def test_a_model_too_large_for_any_q_is_offered_a_product(lab):
    view = opened(lab, families.chain(13, J=0.3))
    assert view.offer.text() == "Try a product q"
    press(lab, view.offer)
    assert view.has_answer and view.family_name == "product" and lab.graph.variable_count == 13
