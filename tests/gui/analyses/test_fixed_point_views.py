"""Stationary points, the landscape with its fixed points, and convergence."""

import math

import numpy as np
import pytest

from bethelab import FactorGraph, families
from bethelab.analysis.fixed_points.directions import Direction
from bethelab.analysis.notation import Notation
from bethelab_gui.document import commands
from view_driver import click_at, pixel, press

VIEWS = ["stationarity", "landscape", "convergence"]


def value(tile):
    return float(tile.number.text().replace("−", "-"))


def test_dragging_a_belief_off_the_fixed_point_gives_a_slope_and_shows_on_the_canvas(lab):
    lab.show(families.chain(2, J=0.5, h=0))
    view = lab.analyse("stationarity")
    assert (value(view.slope), value(view.value)) == (0, 0.5)
    assert "flat" in view.slope.meaning.text()
    lab.drag(pixel(view.plot, 0, 0), pixel(view.plot, 0.5, 0), on=view.plot.view.viewport())
    up = (1 + math.tanh(view.dial.value)) / 2
    assert view.dial.value == pytest.approx(0.5, abs=0.011)
    assert value(view.value) == pytest.approx(up, abs=1e-4)
    assert lab.workspace.beliefs == pytest.approx([1 - up, up, 0.5, 0.5])
    assert value(view.slope) > 0.1
    press(lab, view.back)
    assert value(view.slope) == 0
    assert lab.workspace.frame.residual < 1e-9
    view.dial.slider.setFocus()
    lab.keys("PgUp")
    assert value(view.slope) > 0
    lab.do("run to the end")
    assert (value(view.slope), view.dial.value) == (0, 0)


def test_news_of_the_run_before_a_shift_leaves_the_shift_alone(lab):
    lab.show(families.ring(4, J=0.5, h=0.2))
    lab.do("run to the end")
    view = lab.analyse("stationarity")
    view.shift_to(0.5)
    view.follow_run()
    lab.settle()
    assert view.dial.value == 0.5 and value(view.slope) > 0.1


def test_the_rise_of_f_and_the_run_tabs_number_are_each_given_their_form(lab):
    lab.show(families.chain(2, J=0, h=0))
    view = lab.analyse("stationarity")
    view.shift_to(1.0)
    lab.settle()
    up = (1 + math.tanh(1)) / 2
    lost_entropy = math.log(2) + up * math.log(up) + (1 - up) * math.log(1 - up)
    assert view.rise.accessibleName() == "Rise of F(b)"
    assert value(view.rise) == pytest.approx(lost_entropy, abs=1e-4)
    assert lab.readout.gap.text() == "0.0000"
    assert lab.readout.bethe.accessibleName().startswith("Bethe F")
    assert view.other_form.text().endswith("the message form of F, whose rise is 0.0000.")


def test_the_shifted_belief_is_shown_in_the_chosen_notation(lab):
    lab.show(families.chain(2, J=0, h=0.3))
    view = lab.analyse("stationarity")
    view.shift_to(0.5)
    lab.settle()
    lab.workspace.set_notation(Notation.FIELD)
    assert (view.value.name.text(), value(view.value)) == ("Field h", 0.8)
    lab.workspace.set_notation(Notation.LOG_RATIO)
    assert (value(view.value), view.value.meaning.text()) == (-1.6, "−0.6000 at the fixed point")


def test_the_slice_follows_the_selected_message_and_the_fixed_point_on_the_canvas(lab):
    lab.example("unstable")
    view = lab.analyse("stationarity")
    assert value(view.value) == 0.5
    lab.select(messages=0)
    assert view.subject.text() == "The message x₁ → f₀"
    lab.player.nudge()
    lab.keys("End")
    lab.settle()
    assert abs(value(view.value) - 0.5) > 0.3
    assert value(view.slope) == 0


def test_a_click_on_the_landscape_starts_bp_there_and_the_path_follows_the_timeline(lab):
    view = lab.analyse("landscape")
    press(lab, view.ferromagnet)
    assert [spot.symbol() for spot in view.plot.marks.points()] == ["o", "o", "d"]
    lab.player.set_speed(256)
    click_at(lab, view.plot, -0.8, 0.3)
    lab.wait(lambda: lab.player.at_end)
    lab.settle()
    assert lab.workspace.frame.free_energy == pytest.approx(view.landscape.points[1].free_energy)
    assert view.path.places[0] == pytest.approx([-0.8, 0.3], abs=0.03)
    lab.player.go_to(2 * lab.player.sweep_length)
    lab.settle()
    assert np.ravel(view.plot.head.getData()) == pytest.approx(view.path.places[2])


def test_the_landscape_takes_other_directions(lab):
    lab.example("grid")
    view = lab.analyse("landscape")
    view.up.setFocus()
    lab.keys("Down")
    assert view.landscape.directions == (Direction.TOGETHER, Direction.HALVES)
    view.show_directions(Direction.TOGETHER, Direction.CHOSEN)
    lab.settle()
    assert view.scatter.isVisible() and "not two different directions" in view.note.text()
    lab.select(variables=[0, 1])
    assert view.landscape.directions[1] is Direction.CHOSEN
    assert lab.workspace.lit.variables.tolist() == [0, 1]


def test_fixed_points_are_listed_and_a_click_loads_one(lab):
    lab.example("unstable")
    view = lab.analyse("landscape")
    table, symmetric = view.table, -12 * math.log(2) - 17 * math.log(math.cosh(1))
    assert [table.cell(row, 3).words.strip() for row in range(3)] == ["stable"] * 2 + ["unstable"]
    assert table.cell(2, 1).words == f"−{-symmetric:.4f}"
    for row in (0, 1, 2):
        lab.click_cell(table, row, 1)
        assert lab.workspace.beliefs == pytest.approx(view.points[row].snapshot.beliefs)
        assert [table.cell(each, 0).bold for each in range(3)] == [row == n for n in range(3)]
    lab.workspace.edit(commands.set_beta(0.3))
    lab.settle()
    assert table.model().rowCount() == 1


def test_a_click_on_the_saddle_of_the_map_loads_that_very_point(lab):
    lab.show(families.grid(4, 4, J=0.7, h=0.01))
    view = lab.analyse("landscape")
    click_at(lab, view.plot, *view.landscape.places[2] + 0.02)
    assert view.points[2].stability == "unstable"
    assert lab.workspace.beliefs == pytest.approx(view.points[2].snapshot.beliefs)


def test_a_model_without_a_map_still_has_its_fixed_points_listed_and_plotted(lab):
    graph = FactorGraph()
    graph.add_variable("x", 2)
    graph.add_factor(["x"], [1, 3])
    lab.show(graph)
    view = lab.analyse("landscape")
    assert view.scatter.isVisible() and not view.plot.isVisible()
    assert view.table.cell(0, 1).words == f"−{math.log(4):.4f}"
    assert "No map" in view.note.text() and "has no other" in view.note.text()


def test_k4_oscillates_until_a_click_adopts_damping(lab):
    lab.show(families.complete(4, J=-1, h=0.1))
    view = lab.analyse("convergence")
    assert view.period.number.text() == "2 sweeps"
    assert value(view.bound) == pytest.approx(2 * math.tanh(1), abs=5e-4)
    assert 1 < value(view.radius) < value(view.bound)
    lab.click_cell(view.table, 1)
    assert (lab.graph.settings.schedule, lab.graph.settings.damping) == ("parallel", 0.5)
    assert view.period.meaning.text().startswith("settles in")
    lane = view.lanes[2]
    on_curve = pixel(view.plot, lane.sweeps[-1], math.log10(lane.residuals[-1]))
    lab.click(on_curve, on=view.plot.view.viewport())
    assert lab.graph.settings.damping == 0.8


def test_on_an_unstable_point_the_race_starts_from_random_messages(lab):
    lab.show(families.complete(4, J=0.8, h=0))
    view = lab.analyse("convergence")
    assert value(view.radius) == pytest.approx(2 * math.tanh(0.8), abs=5e-4)
    assert view.table.cell(0, 1).words.startswith("settles in")
    lab.click_cell(view.table, 0)
    assert lab.graph.settings.start == "random"


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_says_why_it_has_nothing_to_show(lab, name):
    lab.show(FactorGraph())
    view = lab.analyse(name)
    assert "canvas is empty" in view.message.text()
    graph = families.ring(3)
    graph.add_factor([0], [0, 0])
    lab.show(graph)
    assert "Z = 0" in view.message.text()
    lab.example("loop")
    lab.workspace.edit(commands.set_run(max_product=True))
    lab.settle()
    assert not view.has_answer
    press(lab, view.offer)
    assert view.has_answer
