import math

import numpy as np
import pytest
from hypothesis import assume, given

from bethelab import RunSettings
from bethelab.bp.messages import SweepRule
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.solve import solve
from bethelab.bp.stability import spectral_radius
from bethelab.families.spins import complete, grid, random_tree, ring, torus
from bethelab.run.verdict import Phase
from oracle import graphs


def radius_of(graph, **settings):
    return spectral_radius(solve(graph.freeze(), RunSettings(**settings)))


@pytest.mark.parametrize(
    ("graph", "radius"),
    [
        (complete(4, J=0.5493061443, h=0), 1),
        (grid(3, 3, J=0.6584789485, h=0), 1),
        (complete(4, J=-1, h=0), 2 * math.tanh(1)),
        (ring(3, J=-500, h=0), 1),
        (ring(500, J=0.5, h=0), math.tanh(0.5)),
        (torus(100, 100, J=0.3, h=0), 3 * math.tanh(0.3)),
        (random_tree(1000, J=2, h=0.1), 0),
    ],
)
def test_known_radii(graph, radius):
    assert radius_of(graph) == pytest.approx(radius, abs=1e-7)


def test_a_long_tail_does_not_blur_a_weak_loop():
    graph = ring(3, J=0.01, h=0)
    tail = graph.add_variables([f"t{i}" for i in range(100)], 2)
    graph.add_factors(np.column_stack([tail - 1, tail]), np.exp([[3, -3], [-3, 3]]))
    assert radius_of(graph) == pytest.approx(math.tanh(0.01))


@given(graphs(extreme=False))
def test_the_radius_is_that_of_finite_differences(graph):
    flat = graph.freeze()
    snapshot = solve(flat, RunSettings("auto", tol=1e-13))
    assume(snapshot.verdict.phase is Phase.CONVERGED)
    point = snapshot.log_to_variable
    finite = np.flatnonzero(np.isfinite(point))

    def update(logs):
        messages = Snapshot.from_messages(flat, logs).messages
        swept = messages.sent(SweepRule("parallel"), 0, 2 * flat.structure.edge_count).messages
        return Snapshot(swept).log_to_variable[finite]

    steps = 1e-5 * np.eye(len(point))[finite]
    jacobian = np.array([update(point + step) - update(point - step) for step in steps]) / 2e-5
    # Rounding lifts the zero eigenvalues of the differences, which the radius leaves out.
    expected = np.abs(np.linalg.eigvals(jacobian)).max()
    assert spectral_radius(snapshot) == pytest.approx(
        expected, abs=1e-6 if expected > 0.05 else 0.05
    )


def test_a_large_lattice_agrees_with_a_dense_solve(monkeypatch):
    graph = grid(12, 12, J=0.4, h=0.05)
    iterated = radius_of(graph)
    monkeypatch.setattr("bethelab.bp.spectra._LARGEST_DENSE", 10**4)
    assert iterated == pytest.approx(radius_of(graph), rel=1e-6)
