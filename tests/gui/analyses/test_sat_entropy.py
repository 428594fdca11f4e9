import threading

import numpy as np
import pytest

from bethelab import families
from bethelab.sat import density
from bethelab_gui.analyses.sat import sat_entropy
from view_driver import click_at, press


@pytest.fixture(autouse=True)
def _short_scan(monkeypatch):
    """A few densities, and small formulas."""
    monkeypatch.setattr(density, "densities", lambda K: [2.0, 4.2, 4.267, 4.4])
    monkeypatch.setattr(density, "VARIABLES", 100)
    monkeypatch.setattr(sat_entropy.View, "found", {})


@pytest.fixture
def view(lab):
    return lab.window.side.open_analysis("sat_entropy")


def test_the_entropy_is_positive_where_the_complexity_ends_and_a_click_opens_a_formula(lab, view):
    assert view.has_answer and not view.points
    lab.settle()
    assert float(view.bethe.number.text().split()[0]) == pytest.approx(0.078, abs=0.006)
    assert float(view.zero.number.text().split()[-1]) == pytest.approx(4.267, abs=0.02)

    points, plot = view.points, view.entropy
    click_at(lab, plot, 2.1, 0.4)
    assert view.reading.text().startswith("α = 2: BP converges on 10 of 10, entropy 0.42")
    expected = families.ksat(100, 2.0).structure.edge_variable
    assert np.array_equal(lab.graph.structure.edge_variable, expected)
    assert view.has_answer and view.points == points

    lab.window.side.close_analysis("sat_entropy")
    assert lab.window.side.open_analysis("sat_entropy").points == points


def test_cancel_keeps_the_points_so_far_and_continue_finishes(lab, monkeypatch):
    scan, cancelled = density.against_alpha, threading.Event()

    def pausing(*arguments, on_point, **options):
        scan(*arguments, on_point=lambda point: (on_point(point), cancelled.wait()), **options)

    monkeypatch.setattr(density, "against_alpha", pausing)
    view = lab.window.side.open_analysis("sat_entropy")
    lab.wait(lambda: view.points)
    for job in list(lab.workspace.jobs.active):
        job.cancel()
    cancelled.set()
    lab.show(families.ksat())
    assert view.has_answer and len(view.points) == 1
    press(lab, view.resume)
    assert len(view.points) == 4
    assert not view.resume.isVisible()
