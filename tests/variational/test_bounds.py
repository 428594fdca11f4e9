import math

import pytest
from hypothesis import given

from bethelab import Status, exact, families
from bethelab.exact.mini_bucket import upper_bound
from bethelab.variational.bounds import bounds
from oracle import enumerate_graph, graphs


@given(graphs())
def test_the_band_holds_the_truth(graph):
    truth, found = enumerate_graph(graph).ln_z, bounds(graph)
    if truth == -math.inf:
        assert found.status is Status.CONTRADICTION
        assert found.ln_z_lower is found.ln_z_upper is None
    else:
        assert found.ln_z_lower - 1e-9 <= truth <= found.ln_z_upper + 1e-9
        assert found.ln_z is None or found.ln_z == pytest.approx(truth, abs=1e-9)


def test_both_edges_are_the_exact_value_when_elimination_is_quick():
    found = bounds(families.grid(4, 4, J=0.5, h=0.1))
    assert found.status is Status.EXACT
    assert found.ln_z_lower == found.ln_z == found.ln_z_upper == pytest.approx(15.0309975204)


def test_tree_reweighting_gives_the_upper_edge_where_it_is_tighter():
    graph = families.complete(40, J=0.1, h=0.05)
    found = bounds(graph)
    assert "tree-reweighted" in found.note
    assert exact(graph).ln_z < found.ln_z_upper < upper_bound(graph)


def test_a_wide_torus_has_a_narrow_band_round_onsager():
    critical = math.log(1 + math.sqrt(2)) / 2
    onsager = math.log(2) / 2 + 2 * 0.915965594177219 / math.pi
    found = bounds(families.torus(40, 40, J=critical))
    assert (
        0.95 * onsager < found.ln_z_lower / 1600 < onsager < found.ln_z_upper / 1600 < 1.1 * onsager
    )
    assert found.band == (-found.ln_z_upper, -found.ln_z_lower)
    assert (found.method, found.status, found.ln_z) == ("bounds", Status.CONVERGED, None)
