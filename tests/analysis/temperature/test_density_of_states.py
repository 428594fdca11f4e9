import math

import numpy as np
import pytest
from hypothesis import given

from bethelab import InputError, families
from bethelab.analysis.temperature.density_of_states import density_of_states
from oracle import enumerate_graph, graphs


def test_a_chain_has_binomial_levels_that_rounding_does_not_split():
    found = density_of_states(families.chain(13, J=0.1))
    assert found.energies == pytest.approx(np.linspace(-1.2, 1.2, 13))
    assert found.counts.tolist() == [2 * math.comb(12, broken) for broken in range(13)]
    assert found.entropies[0] == pytest.approx(math.log(2))


@given(graphs())
def test_the_weights_sum_to_z_at_any_beta(graph):
    if enumerate_graph(graph).ln_z == -math.inf:
        with pytest.raises(InputError, match="Z = 0"):
            density_of_states(graph)
        return
    found = density_of_states(graph)
    for beta in (0, 0.3, -2, 1000):
        at = found.boltzmann(beta)
        assert at.ln_z == pytest.approx(enumerate_graph(graph, beta).ln_z, abs=1e-9)
        assert at.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("most_levels", [400, 10])
def test_binning_leaves_the_thermodynamics_exact(most_levels):
    found = density_of_states(families.grid(4, 4, J=0.5, h=0.1), most_levels=most_levels)
    assert bool(found.bin_width) == (most_levels == 10) and found.counts.sum() == 2**16
    at = found.boltzmann(1)
    expected = -9.2436702413, 5.7873272790, 11.7015414218
    assert (at.energy, at.entropy, at.heat_capacity) == pytest.approx(expected, abs=1e-9)
    assert at.weights @ found.energies == pytest.approx(at.energy, abs=found.bin_width / 2 + 1e-9)


def test_a_large_model_is_refused():
    with pytest.raises(InputError, match="22 spins"):
        density_of_states(families.chain(23))
