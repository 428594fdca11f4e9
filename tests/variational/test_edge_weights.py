import math

import numpy as np
import pytest

import bethelab
from bethelab import InputError, Status, families
from bethelab.variational.edge_weights import crossing, reweightings
from oracle import enumerate_graph


def test_a_ring_meets_its_closed_form_at_every_weight():
    way = reweightings(families.ring(4, J=1.0), 4)
    assert [each.mean_weight for each in way] == pytest.approx(np.linspace(0.75, 1, 5))
    for each in way:
        weight = each.mean_weight
        ln_z = 4 * math.log(2) + 4 * weight * math.log(math.cosh(1 / weight))
        assert each.result.ln_z == pytest.approx(ln_z, abs=1e-7)


@pytest.mark.parametrize("coupling, field", [(0.3, 0.1), (0.5, 0.0), (1.0, 0.0)])
def test_a_ferromagnet_crosses_the_exact_line_on_the_way_to_the_bethe_minimum(coupling, field):
    graph = families.grid(4, 4, J=coupling, h=field)
    way, truth = reweightings(graph), -enumerate_graph(graph).ln_z
    heights = np.array([each.result.free_energy for each in way])
    assert heights[0] == pytest.approx(bethelab.tree_reweighted(graph).free_energy, abs=1e-4)
    assert heights[-1] == pytest.approx(bethelab.bethe_minimum(graph).free_energy, abs=1e-6)
    # A minimum of functions that are linear in t is concave.
    assert (np.diff(heights) > 0).all() and (np.diff(heights, 2) < 1e-4).all()
    before = int(20 * crossing(way, truth))
    assert heights[before] <= truth <= heights[before + 1]


def test_a_frustrated_triangle_stays_below_the_exact_line():
    graph = families.complete(3, J=-1.0)
    assert crossing(reweightings(graph, 4), -enumerate_graph(graph).ln_z) is None


def test_without_loops_every_weight_is_one():
    graph = families.chain(5, J=0.7, h=0.2)
    way, ln_z = reweightings(graph, 2), enumerate_graph(graph).ln_z
    assert [(each.mean_weight, each.result.status) for each in way] == [(1, Status.EXACT)] * 3
    assert [each.result.ln_z for each in way] == pytest.approx([ln_z] * 3)
    assert crossing(way, -ln_z) is None


def test_a_contradiction_is_refused():
    graph = families.ring(3)
    graph.add_factor([0], [0, 0])
    with pytest.raises(InputError, match="Z = 0"):
        reweightings(graph)
