"""The beliefs against the exact marginals, on the Run tab and as the view "errors"."""

import numpy as np
import pytest

from bethelab import families
from bethelab_gui.document import commands
from oracle import enumerate_graph
from view_driver import click_at, press


@pytest.mark.parametrize("where", ["beliefs", "view"])
def test_the_scatter_follows_the_timeline_and_the_canvas(lab, where):
    lab.example("loop")
    page = lab.page if where == "beliefs" else lab.analyse("errors")
    if where == "beliefs":
        press(lab, page.against_exact)
    plot, exact = page.plot, np.array(enumerate_graph(lab.graph).marginals)[:, 1]
    assert plot.beliefs.getData()[0] == pytest.approx(exact)
    assert plot.beliefs.getData()[1] == pytest.approx([0.5] * 7)
    lab.keys("End")
    beliefs = lab.workspace.beliefs[1::2]
    errors = np.abs(beliefs - exact)
    assert plot.beliefs.getData()[1] == pytest.approx(beliefs)
    assert page.errors.text().startswith(f"Largest error {errors.max():.4f}, at x")
    assert page.errors.text().endswith(f"mean {errors.mean():.4f}")
    lab.workspace.hide_exact(True)
    lab.settle()
    assert not plot.isVisible() and not page.errors.isVisible()
    lab.workspace.hide_exact(False)
    lab.settle()
    assert plot.isVisible()
    click_at(lab, plot, exact[6], beliefs[6])
    assert lab.document.selection.variable == 6


def test_the_errors_are_those_of_whichever_method_runs(lab):
    lab.show(families.chain(3, J=0.8, h=0.2))
    lab.keys("End")
    assert lab.page.errors.text() == "Every belief is exact"
    lab.workspace.edit(commands.set_run(method="mean-field"))
    lab.keys("End")
    assert lab.page.errors.text().startswith("Largest error 0.")


def test_the_view_waits_for_marginals_that_come_after_ln_z(lab):
    view, said = lab.analyse("errors"), []
    lab.workspace.answers_changed.connect(lambda: said.append(view.message.text()))
    lab.show(families.grid(14, 14, J=0.2, h=0.1))
    assert view.plot.isVisible() and not any("no exact" in words for words in said)
