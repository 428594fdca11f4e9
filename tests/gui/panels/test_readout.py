import math

import numpy as np
import pytest

from bethelab import families
from bethelab_gui.document import commands
from bethelab_gui.plots.free_energy import FreeEnergyPlot
from oracle import enumerate_graph


def test_a_cancelled_exact_answer_says_so_and_can_be_asked_for_again(lab):
    lab.example("tree")
    lab.workspace.edit(commands.set_beta(0.7))
    [solving] = [job for job in lab.workspace.jobs.active if job.title == "Solving exactly"]
    solving.cancel()
    lab.settle()
    assert (lab.readout.exact.text(), lab.readout.cure.text()) == ("cancelled", "Solve exactly")
    lab.readout.cure.click()
    lab.settle()
    assert lab.workspace.exact.ln_z == pytest.approx(enumerate_graph(lab.graph).ln_z)
    assert not lab.readout.cure.isVisible()


@pytest.mark.parametrize("method", ["bp", "mean-field", "kikuchi"])
def test_a_run_that_was_still_settling_is_offered_more_sweeps(lab, method):
    lab.show(families.grid(4, 4, J=0.3, h=0.1))
    lab.workspace.edit(commands.set_run(method=method, max_sweeps=8))
    lab.do("run to the end")
    assert lab.readout.cure.text() == "Run longer"
    lab.readout.cure.click()
    lab.settle()
    assert lab.workspace.frame.verdict.phase.is_fixed_point


def test_messages_that_start_at_a_fixed_point_are_not_said_to_be_away_from_one(lab):
    lab.example("unstable")
    assert lab.player.position == 0
    assert lab.readout.verdict.text().startswith("Already at a fixed point")
    lab.example("tree")
    assert lab.readout.verdict.text() == "Not a fixed point yet"


def test_the_first_number_names_its_form_only_beside_the_other_form(lab):
    lab.example("tree")
    assert lab.readout.bethe.accessibleName().startswith("Bethe F")
    lab.keys("B")
    assert lab.readout.bethe.accessibleName().startswith("Bethe, message form")


def test_the_change_to_the_belief_form_is_explained(lab):
    lab.example("oscillation")
    assert not lab.readout.note.isVisible()
    lab.do("run to the end")
    assert "two forms" in lab.readout.note.text()


def test_a_bayesian_networks_z_is_given_as_a_probability(lab):
    lab.example("sprinkler")
    chance = math.exp(enumerate_graph(lab.graph).ln_z)
    assert lab.readout.note.text() == f"Z is the probability of the observations: {chance:.3}"
    lab.workspace.edit(commands.set_beta(0.5))
    lab.settle()
    assert not lab.readout.note.isVisible()


def test_the_rounding_of_a_published_network_does_not_fill_the_plot(lab, reference_data):
    lab.window.files.open(reference_data / "corpus/bif/alarm.bif")
    lab.settle()
    lab.do("run to the end")
    assert "Z = 1 until you observe" in lab.readout.note.text()
    plot = lab.window.findChild(FreeEnergyPlot)
    plot.redraw()
    assert np.ptp(plot.energy.y_range) > 1e-3


def test_the_run_before_an_edit_is_drawn_only_if_it_leaves_room_for_this_one(lab):
    lab.example("loop")
    plot = lab.window.findChild(FreeEnergyPlot)
    for beta, is_drawn in [(1.02, True), (100, True), (1, False)]:
        lab.workspace.edit(commands.set_beta(beta))
        lab.settle()
        plot.redraw()
        assert bool(len(plot.curves["ghost"].getData()[0])) is is_drawn
    assert np.ptp(plot.energy.y_range) < 1


def test_the_run_stays_in_its_phase_and_one_click_goes_to_a_lower_one(lab):
    lab.show(families.torus(5, 5, model="potts", states=10, J=1.7))
    lab.do("run to the end")
    assert lab.workspace.frame.free_energy == pytest.approx(-25 * 3.0421155105)
    assert "another fixed point has F = −85.295" in lab.readout.verdict.text()
    lab.readout.cure.click()
    lab.settle()
    assert lab.workspace.frame.free_energy == pytest.approx(-25 * 3.4118020148)
    assert not lab.readout.cure.isVisible()
