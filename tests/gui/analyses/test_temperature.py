import math

import pytest

from bethelab import FactorGraph, families
from bethelab.analysis.temperature.scan import Axis, Curve
from bethelab_gui.analyses.thermodynamics import temperature
from bethelab_gui.base.selection import Selection
from bethelab_gui.document import commands
from view_driver import captions, click_at, enter, press


def click_point(lab, view, value, curve):
    height = view.plot.lines[curve][view.scan.values.index(value)]
    click_at(lab, view.plot, value, height)


def test_the_grid_shows_each_quantity_at_its_own_beta_and_the_four_marks(lab):
    lab.example("grid")
    view = lab.analyse("temperature")
    shown = []
    for index in range(5):
        press(lab, view.tabs.button(index))
        shown.append(view.readings["exact"].text().removeprefix("exact "))
    assert shown == ["−15.031", "−15.031", "−9.244", "5.787", "11.702"]
    marks = {"mean field 0.5", "Bethe 0.6931", "Kikuchi 0.8245", "Onsager 0.8814"}
    assert marks | {"exact", "Bethe", "Kikuchi", "mean field"} == set(captions(view.plot))
    lab.workspace.hide_exact(True)
    assert view.readings["exact"].isHidden() and Curve("exact") not in view.plot.lines


def test_a_click_loads_the_point_and_keeps_the_curves_but_an_edit_does_not(lab):
    lab.example("grid")
    view = lab.analyse("temperature")
    before = view.scan
    click_point(lab, view, 0.625, Curve("mean-field"))
    assert (lab.graph.beta, lab.graph.settings.method) == (0.625, "mean-field")
    point = before.points[Curve("mean-field")][before.values.index(0.625)]
    assert lab.workspace.frame.free_energy == pytest.approx(point.found.free_energy, abs=1e-3)
    assert view.scan is before and view.where.text() == "β = 0.625"
    view.slider.setFocus()
    lab.keys("Right")
    assert lab.graph.beta == 0.65
    lab.workspace.edit(commands.delete_parts(Selection.of(factors=0)))
    lab.settle()
    assert view.scan is not before and view.scan.marks == {}


def test_both_branches_of_the_hysteresis_loop_load_on_the_canvas(lab, monkeypatch):
    monkeypatch.setattr(temperature, "METHODS", ("exact", "bp"))
    lab.show(families.torus(5, 5, J=0.6))
    view = lab.analyse("temperature")
    view.axis_choice.setFocus()
    lab.keys("Down", "Down")
    assert view.scan.axis is Axis.FIELD and view.both_ways.isChecked()
    for direction in (1, -1):
        click_point(lab, view, 0.1, Curve("bp", direction))
        lab.canvas.setFocus()
        lab.keys("End")
        assert Axis.FIELD.value_of(lab.graph) == pytest.approx(0.1)
        assert lab.graph.settings.method == "bp"
        assert lab.workspace.beliefs[0] == pytest.approx((1 + direction) / 2, abs=0.05)
    assert "⇄" in view.readings["bp"].text() and "⇄" not in view.readings["exact"].text()
    lab.keys("Ctrl+Z", "Ctrl+Z")
    assert lab.graph.factor_count == 50


def test_the_curves_stay_for_the_same_model_at_another_beta(lab, monkeypatch):
    monkeypatch.setattr(temperature, "METHODS", ("bp",))
    first, second = families.ring(4, h=0.2), families.ring(4, h=0.2)
    second.beta = 0.5
    lab.show(first)
    view = lab.analyse("temperature")
    before = view.scan
    lab.show(second)
    assert view.scan is before and view.where.text() == "β = 0.5"
    click_point(lab, view, 2.0, Curve("bp"))
    point = before.points[Curve("bp")][before.values.index(2.0)]
    assert lab.workspace.frame.free_energy == pytest.approx(point.found.free_energy, abs=1e-6)


def test_a_point_of_kikuchis_curve_brings_kikuchis_limit_on_sweeps(lab):
    lab.show(families.ring(4))
    lab.analyse("temperature").load(3, Curve("kikuchi"))
    assert (lab.graph.settings.method, lab.graph.settings.max_sweeps) == ("kikuchi", 5000)


def test_the_slider_does_nothing_between_two_sweeps(lab):
    lab.show(families.chain(2))
    view = lab.analyse("temperature")
    view.both_ways.click()
    view.slider.setValue(3)
    assert lab.graph.beta == 1


def test_a_symmetric_model_says_why_its_exact_magnetisation_is_flat(lab, monkeypatch):
    monkeypatch.setattr(temperature, "METHODS", ("exact", "mean-field"))
    lab.show(families.ring(4))
    view = lab.analyse("temperature")
    view.show_quantity("magnetisation")
    assert "By symmetry" in view.note.text()
    before = view.scan
    view.sweep(Axis.BETA)
    assert view.scan is before
    lab.show(families.ring(4, h=0.1))
    assert view.has_answer and "By symmetry" not in view.note.text()


def test_a_typed_range_of_temperatures(lab):
    lab.show(families.chain(2))
    view = lab.analyse("temperature")
    view.sweep(Axis.TEMPERATURE)
    lab.settle()
    for box, words in zip(view.ends, ("0", "8"), strict=True):
        enter(lab, box, words)
    view.show_quantity("helmholtz")
    assert 0 < view.scan.values[0] < view.scan.values[-1] == 8
    assert view.plot.lines[Curve("bp")][-1] == pytest.approx(-8 * math.log(4 * math.cosh(1 / 16)))


def test_models_that_do_not_suit_say_why(lab):
    lab.show(FactorGraph())
    view = lab.analyse("temperature")
    assert "canvas is empty" in view.message.text()
    impossible = families.chain(2)
    impossible.add_factor([0], [0, 0])
    lab.show(impossible)
    assert "Z = 0" in view.message.text()
    lab.show(families.hamming())
    assert "the temperature changes nothing" in view.message.text()
    view.sweep(Axis.COUPLING)
    lab.settle()
    assert not view.has_answer and "no coupling" in view.message.text()


def test_the_slider_puts_the_curves_own_beliefs_on_the_canvas(lab, monkeypatch):
    monkeypatch.setattr(temperature, "METHODS", ("exact", "bp"))
    lab.show(families.torus(4, 4))
    view = lab.analyse("temperature")
    view.slider.setValue(place := view.scan.values.index(1.2))
    lab.settle()
    spins = lab.workspace.beliefs[1::2] - lab.workspace.beliefs[::2]
    found = view.scan.points[Curve("bp")][place].found
    assert abs(found.magnetisation) > 0.9
    assert spins.mean() == pytest.approx(found.magnetisation)


def test_the_truth_is_sampled_and_says_so_where_exact_is_too_large(lab, monkeypatch):
    monkeypatch.setattr(temperature, "SAMPLING_SECONDS", 1.0)
    monkeypatch.setattr(temperature, "scan_values", lambda *_: [0.0, 0.5, 1.0])
    lab.show(families.complete(45, J=0.02, h=1e-3, model="spin-glass"))
    view = lab.analyse("temperature")
    view.show_quantity("free_energy")
    second_order = 45 * math.log(2) + math.comb(45, 2) * 0.02**2 / 2
    assert view.plot.lines[Curve("estimate")][-1] == pytest.approx(-second_order, abs=0.04)
    reading = view.readings["exact"].text()
    assert reading.startswith("sampled") and "±" in reading
    lab.workspace.hide_exact(True)
    assert Curve("estimate") not in view.plot.lines
