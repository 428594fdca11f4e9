"""Where BP will not settle, the window draws the Bethe minimum and offers the descent to it."""

import numpy as np
import pytest

import bethelab
from bethelab import families
from bethelab.run.methods import STEPPED
from bethelab.run.verdict import Phase
from bethelab_gui.document import commands
from bethelab_gui.plots.free_energy import FreeEnergyPlot
from view_driver import captions, press


@pytest.fixture
def oscillating(lab):
    lab.show(families.complete(5, J=-1.0, h=0.1))
    assert not lab.readout.descend.isVisible()
    lab.do("run to the end")
    assert lab.workspace.frame.verdict.phase is Phase.OSCILLATING
    return lab


def test_its_level_is_the_fixed_point_that_damping_finds(oscillating):
    lab, plot = oscillating, oscillating.window.findChild(FreeEnergyPlot)
    damped = bethelab.belief_propagation(lab.graph, schedule="parallel", damping=0.8).free_energy
    assert plot.curves["minimum"].getData()[1] == pytest.approx([damped] * 2)
    assert "Bethe minimum −7.8054" in captions(plot.energy)
    press(lab, lab.readout.descend)
    assert lab.graph.settings.method == "bethe-minimum"
    assert lab.workspace.frame.free_energy == pytest.approx(damped)
    assert not lab.readout.descend.isVisible()


def test_it_outlasts_a_change_of_damping_but_not_of_the_model(oscillating):
    workspace = oscillating.workspace
    level = workspace.minimum.free_energy
    workspace.edit(commands.set_run(damping=0.8))
    assert workspace.view_state().bethe_minimum == level
    workspace.edit(commands.set_beta(0.1))
    assert workspace.view_state().bethe_minimum is None


@pytest.mark.parametrize("method", STEPPED)
def test_each_method_is_chosen_stepped_and_plotted(lab, method):
    lab.show(families.grid(3, 3, J=0.5, h=0.1))
    lab.do(f"method {method}")
    lab.do("back to the start")
    lab.do("one sweep forward")
    assert (lab.workspace.frame.snapshot.method, lab.workspace.frame.sweeps) == (method, 1)
    lab.do("run to the end")
    assert lab.readout.verdict.property("role") == "good"
    plot = lab.window.findChild(FreeEnergyPlot)
    assert (plot.residual if method == "gibbs" else plot.energy).isVisible()
    assert np.abs(lab.workspace.beliefs - lab.workspace.exact_marginals).max() < 0.25
