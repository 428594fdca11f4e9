import itertools
import math

import numpy as np
import pytest
from hypothesis import given

from bethelab import FactorGraph, families
from bethelab.analysis.fixed_points.search import find_fixed_points
from bethelab.analysis.fixed_points.uniqueness import strengths, uniqueness
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.stability import spectral_radius
from oracle import graphs


@pytest.mark.parametrize(
    ("build", "threshold"),
    [
        (lambda j: families.complete(4, J=j, h=0.3), 0.5493061443),
        (lambda j: families.grid(3, 3, J=-j), 0.6584789485),
        (lambda j: families.torus(20, 20, J=j), math.atanh(1 / 3)),
    ],
)
def test_for_spins_it_holds_up_to_the_zero_field_transition(build, threshold):
    assert uniqueness(build(threshold).freeze()).bound == pytest.approx(1, abs=1e-6)
    assert not uniqueness(build(threshold).freeze()).is_guaranteed
    assert uniqueness(build(threshold - 1e-3).freeze()).is_guaranteed


def test_the_strengths_are_those_of_the_definition():
    graph, logs = FactorGraph(), np.random.default_rng(1).normal(size=(3, 4, 2))
    graph.add_factor([graph.add_variable(f"x{n}", n) for n in logs.shape], np.exp(logs))
    found = strengths(graph.freeze()).toarray()
    for i, j in itertools.permutations(range(3), 2):
        f = np.moveaxis(logs, (i, j), (0, 1))
        widest = max(
            f[a, b, c] + f[a2, b2, c2] - f[a2, b, c] - f[a, b2, c2]
            for a, a2 in itertools.permutations(range(f.shape[0]), 2)
            for b, b2 in itertools.permutations(range(f.shape[1]), 2)
            for c, c2 in itertools.product(range(f.shape[2]), repeat=2)
        )
        assert found[i, j] == pytest.approx(math.tanh(widest / 4))


@given(graphs(tree=False, extreme=False))
def test_it_bounds_the_spectral_radius_at_any_messages(graph):
    flat = graph.freeze()
    logs = np.random.default_rng(0).normal(size=flat.structure.message_start[-1])
    assert spectral_radius(Snapshot.from_messages(flat, logs)) <= uniqueness(flat).bound + 1e-7


@given(graphs(tree=False, extreme=False, zeros=False))
def test_where_it_holds_a_search_finds_one_fixed_point(graph):
    if uniqueness(graph.freeze()).is_guaranteed:
        assert len(find_fixed_points(graph.freeze(), starts=4)) == 1


def test_a_ring_of_equalities_has_no_guarantee_until_an_observation_cuts_it():
    graph = families.ring(5, h=0)
    graph.set_tables(range(5), np.eye(2))
    assert not uniqueness(graph.freeze()).is_guaranteed
    graph.observe(0, 1)
    assert uniqueness(graph.freeze()).bound == 0
