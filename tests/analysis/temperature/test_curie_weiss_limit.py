import math

import numpy as np
import pytest

from bethelab import InputError, families, mean_field
from bethelab.analysis.temperature.curie_weiss import curie_weiss, mean_field_limit
from oracle import enumerate_graph


def test_ln_z_per_spin_approaches_the_limit():
    per_spin = [curie_weiss(n, 1.5, 0.1).exact_ln_z / n for n in (10, 100, 1000)]
    assert per_spin == pytest.approx([0.8651741304, 0.8904396631, 0.8955126310], abs=1e-9)
    assert mean_field_limit(1.5, 0.1)[1] == pytest.approx(0.8960826028, abs=1e-9)


@pytest.mark.parametrize(("coupling", "field"), [(1.5, 0.1), (2.0, 0.0), (0.5, 0.0), (1.2, -0.3)])
def test_the_closed_forms_are_those_of_the_graph(coupling, field):
    graph, found = families.curie_weiss(8, J=coupling, h=field), curie_weiss(8, coupling, field)
    every = enumerate_graph(graph)
    chances = np.bincount(every.configurations.sum(axis=1), np.exp(every.log_weights - every.ln_z))
    assert found.exact_ln_z == pytest.approx(every.ln_z) and found.chances == pytest.approx(chances)
    assert found.mean_field_ln_z == pytest.approx(mean_field(graph).ln_z)


def test_the_gap_per_spin_falls_as_one_over_n():
    """Gaussian fluctuations of m are left: N × gap → −(ln(1 − x) + x)/2, x = J(1 − m²)."""
    stiffness = 1.5 * (1 - mean_field_limit(1.5, 0.1)[0] ** 2)
    expected = -(math.log(1 - stiffness) + stiffness) / 2
    assert 20_000 * curie_weiss(20_000, 1.5, 0.1).gap == pytest.approx(expected, rel=0.002)


def test_the_magnetisation_appears_at_a_coupling_of_one():
    assert mean_field_limit(1.0) == (0, pytest.approx(math.log(2)))
    assert mean_field_limit(1.0001)[0] == pytest.approx(math.sqrt(3e-4), rel=1e-3)
    assert mean_field_limit(700, -1)[0] == -1
    with pytest.raises(InputError, match="J must lie from 0"):
        curie_weiss(10, -1.0)
