import numpy as np
import pytest

from bethelab import InputError, families
from bethelab.analysis import microstates
from oracle import enumerate_graph


def observed_glass():
    graph = families.grid(2, 3, J=1.0, h=0.3, model="spin-glass", seed=1)
    graph.observe(1, 1)
    return graph


@pytest.mark.parametrize("graph", [observed_glass(), families.hamming()])
def test_the_stack_holds_every_weight_once_lowest_energy_first(graph):
    graph.beta = 0.7
    truth, stack = enumerate_graph(graph), microstates.stack_of(graph)
    energy, chances = microstates.EnergyFunction(graph.freeze()), stack.probabilities(0.7)
    allowed = truth.log_weights > -np.inf
    assert len(stack.states) == allowed.sum() and (np.diff(stack.energies) > -1e-10).all()
    for states, log in zip(truth.configurations[allowed], truth.log_weights[allowed], strict=True):
        own = energy.at(states)
        assert (own.log_weight, own.energy) == pytest.approx((log, -log / 0.7))
        assert chances[stack.place_of(states)] == pytest.approx(np.exp(log - truth.ln_z))
        assert stack.density.energies[stack.level_of(own.energy)] == pytest.approx(own.energy)


def test_a_frustrated_triangle_always_has_an_unhappy_bond():
    energy = microstates.EnergyFunction(families.ring(3, J=-1.0).freeze(0.0))
    counts = [len(energy.at(np.array(states)).unhappy) for states in np.ndindex(2, 2, 2)]
    assert counts == [3, 1, 1, 1, 1, 1, 1, 3]


def test_the_free_energy_of_a_ring():
    states = microstates.stack_of(families.ring(4, J=1.0)).density
    at, free = states.boltzmann(0.5), -2 * np.log(16 * (np.cosh(0.5) ** 4 + np.sinh(0.5) ** 4))
    assert (at.helmholtz, at.energy - at.heat) == pytest.approx((free, free))
    assert states.free_energies(at) == pytest.approx([-4, 0, 4] - 2 * np.log([2, 12, 2]))


def test_configurations_in_words():
    graph = observed_glass()
    truth = enumerate_graph(graph)
    best = microstates.read_configuration(graph, "best")
    assert best.tolist() == truth.configurations[truth.log_weights.argmax()].tolist()
    words = microstates.write_configuration(graph.structure, best)
    assert microstates.read_configuration(graph, words).tolist() == best.tolist()
    assert microstates.read_configuration(graph, "-").tolist() == [0, 1, 0, 0, 0, 0]
    for words, cause in (("+-", "1 state or 6"), ("2", "no state"), ("", "no state")):
        with pytest.raises(InputError, match=cause):
            microstates.read_configuration(graph, words)
