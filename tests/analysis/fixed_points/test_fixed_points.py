import math

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import brentq

from bethelab import Cancelled, FactorGraph, InputError, families
from bethelab.analysis.fixed_points.race import race
from bethelab.analysis.fixed_points.search import Stability, find_fixed_points, fixed_point
from bethelab.bp.messages import SweepRule
from oracle import enumerate_graph, graphs


def uniform_cavity_fields(coupling, field, neighbours):
    """The roots of u = h + (k − 1) atanh(tanh J tanh u)."""

    def excess(u):
        return field + (neighbours - 1) * np.arctanh(math.tanh(coupling) * np.tanh(u)) - u

    grid = np.linspace(-8, 8, 1000)
    return [brentq(excess, *grid[i : i + 2]) for i in np.flatnonzero(np.diff(excess(grid) > 0))]


@pytest.mark.parametrize(("coupling", "field"), [(0.2, 0.1), (0.5, 0), (0.5, 0.05), (1.2, 0.3)])
def test_a_ferromagnet_has_the_fixed_points_of_the_cavity_equation(coupling, field):
    points = find_fixed_points(families.torus(4, 4, J=coupling, h=field).freeze())
    t = math.tanh(coupling)
    for u in uniform_cavity_fields(coupling, field, 4):
        up = (1 + math.tanh(u + math.atanh(t * math.tanh(u)))) / 2
        (point,) = [p for p in points if np.allclose(p.snapshot.beliefs[1::2], up, atol=1e-7)]
        radius = 3 * t * (1 - math.tanh(u) ** 2) / (1 - (t * math.tanh(u)) ** 2)
        assert point.spectral_radius == pytest.approx(radius, rel=1e-5)
        assert point.stability is (Stability.STABLE if radius < 1 else Stability.UNSTABLE)
        assert point.mean_belief == pytest.approx([1 - up, up])
    assert sum(point.reached for point in points) == 24
    assert np.diff([point.free_energy for point in points]).min(initial=0) > -1e-7


def test_the_symmetric_point_has_its_closed_form_free_energy():
    *_, saddle = find_fixed_points(families.grid(3, 4, J=1.0).freeze())
    assert saddle.free_energy == pytest.approx(-12 * math.log(2) - 17 * math.log(math.cosh(1)))
    assert (saddle.stability, saddle.reached) == (Stability.UNSTABLE, 0)


def test_the_antiferromagnetic_k4_is_stable_only_if_damped():
    (point,) = find_fixed_points(families.complete(4, J=-1, h=0.1).freeze())
    assert point.stability is Stability.DAMPED
    assert point.spectral_radius > 1


@settings(max_examples=30)
@given(graphs(tree=True))
def test_a_tree_has_one_fixed_point_and_it_is_exact(graph):
    truth = enumerate_graph(graph)
    if not truth.marginals:
        with pytest.raises(InputError, match="Z = 0"):
            find_fixed_points(graph.freeze(), starts=4)
        return
    (point,) = find_fixed_points(graph.freeze(), starts=4)
    assert point.free_energy == pytest.approx(-truth.ln_z, abs=1e-7)
    assert point.spectral_radius == 0


@settings(max_examples=30)
@given(graphs(tree=False))
def test_whatever_is_listed_is_at_rest(graph):
    if enumerate_graph(graph).marginals:
        for point in find_fixed_points(graph.freeze(), starts=4):
            assert point.stability is Stability.BOUNDARY or point.snapshot.residual < 1e-7
            assert math.isfinite(point.free_energy)


def test_the_list_fills_in_and_the_same_seed_gives_the_same_list():
    flat, heard = families.grid(4, 4, J=2, model="spin-glass").freeze(), []
    points = find_fixed_points(flat, found=heard.append)
    assert len(heard[0]) == 1 < len(points) == len(heard[-1])
    assert [p.free_energy for p in find_fixed_points(flat)] == [p.free_energy for p in points]


def test_a_fixed_point_that_is_given_is_kept_even_if_unstable():
    flat = families.grid(3, 4, J=1.0).freeze()
    saddle = find_fixed_points(flat)[-1].snapshot
    assert fixed_point(flat, saddle).beliefs == pytest.approx(0.5)
    assert abs(fixed_point(flat).beliefs[0] - 0.5) > 0.4


def test_the_search_can_be_cancelled_and_refuses_a_huge_model():
    def cancel(_):
        raise Cancelled

    with pytest.raises(Cancelled):
        find_fixed_points(families.ring(4).freeze(), progress=cancel)
    with pytest.raises(InputError, match="limit"):
        find_fixed_points(families.grid(400, 400).freeze())
    assert len(find_fixed_points(FactorGraph().freeze())) == 1


def test_messages_that_grow_for_ever_are_on_the_boundary_and_no_root():
    graph = families.ring(5, h=0.2)
    graph.set_tables(range(5), np.eye(2))
    (point,) = find_fixed_points(graph.freeze())
    assert (point.stability, point.spectral_radius) == (Stability.BOUNDARY, None)
    assert point.free_energy == pytest.approx(-1)


def test_the_radius_with_clauses_is_the_rate_at_which_parallel_bp_settles():
    flat = families.ksat().freeze()
    (point,), (lane,) = find_fixed_points(flat), race(flat, rules=[SweepRule("parallel")])
    rate = (lane.residuals[-1] / lane.residuals[-31]) ** (1 / 30)
    assert point.spectral_radius == pytest.approx(rate, rel=0.03)
