"""Where exact is too large, the window samples the truth."""

import math

import numpy as np
import pytest

from bethelab import families
from bethelab_gui.document import commands
from bethelab_gui.panels.readout import headline
from bethelab_gui.plots.free_energy import FreeEnergyPlot

SPINS, J = 45, 0.02


@pytest.fixture
def dense(lab):
    """Too wide for elimination. To second order, ln Z = N ln 2 + Σ ln cosh Jᵢⱼ."""
    lab.workspace.reference.first_sampling_seconds = 0.3
    lab.show(families.complete(SPINS, J=J, h=1e-3, model="spin-glass"))
    return lab


def drawn(lab):
    plot = lab.window.findChild(FreeEnergyPlot)
    plot.redraw()
    return plot, [caption.toPlainText() for caption in plot.energy.captions]


def test_the_true_line_is_sampled_with_a_bar_and_never_called_exact(dense):
    sampled, (low, high) = dense.workspace.sampled, dense.workspace.band
    assert low < sampled.free_energy < high
    roughly = SPINS * math.log(2) + math.comb(SPINS, 2) * J**2 / 2
    assert -sampled.free_energy == pytest.approx(roughly, abs=0.04)
    plot, captions = drawn(dense)
    assert plot.curves["exact"].getData()[1].tolist() == [sampled.free_energy] * 2
    height = np.ptp(plot.truth.bar.getData()[1])
    assert height == pytest.approx(2 * sampled.ln_z_error * plot.truth.magnification)
    said = " ".join([*captions, *(name for name, _ in headline(dense.workspace.view_state()))])
    assert "sampled" in said and "exact" not in said
    assert dense.canvas.scene.exact is sampled.beliefs
    assert dense.canvas.scene.exact_title == "sampled"


def test_it_is_hidden_with_the_exact_answer_and_goes_with_an_edit(dense):
    dense.workspace.hide_exact(True)
    assert dense.workspace.view_state().sampled is dense.workspace.true_marginals is None
    dense.workspace.hide_exact(False)
    dense.workspace.edit(commands.set_beta(0))
    assert dense.workspace.sampled is None


def test_a_sample_that_cannot_be_trusted_has_no_bar_no_ticks_and_no_gap(lab):
    lab.show(families.grid(40, 40, J=3.0, h=0.1, model="spin-glass"))
    plot, captions = drawn(lab)
    assert "rough sample: no error bar" in captions
    assert np.isnan(plot.truth.bar.getData()[1]).all()
    assert lab.workspace.true_marginals is None
    assert (lab.readout.exact.text(), lab.readout.gap.text()) == ("too large", "–")
    assert "No error bar" in lab.readout.note.text()
    assert lab.readout.cure.text() == "Sample longer"
    lab.readout.cure.click()
    assert lab.workspace.reference.is_sampling and lab.workspace.sampled is None
    lab.settle()
    assert lab.workspace.sampled is not None


@pytest.mark.parametrize("method", ["gibbs", "estimate"])
def test_a_sampler_is_stepped_like_any_method(lab, method):
    lab.show(families.grid(3, 3, J=0.3, h=0.2))
    lab.workspace.edit(commands.set_run(method=method, max_sweeps=200))
    lab.do("back to the start")
    lab.do("one sweep forward")
    assert lab.workspace.frame.sweeps == 1
    lab.do("run to the end")
    assert lab.workspace.frame.snapshot.status in ("converged", "estimated")
    assert lab.workspace.beliefs == pytest.approx(lab.workspace.exact_marginals, abs=0.03)
