from itertools import combinations, product

import numpy as np
import pytest

from bethelab import FactorGraph, families
from bethelab.analysis.frustration import frustrated_loops
from bethelab.model import tables


def spin_model(count, bonds):
    graph = FactorGraph()
    graph.add_variables(count, 2)
    for pair, J in bonds:
        graph.add_factor(pair, tables.coupling(J))
    return graph


@pytest.mark.parametrize("seed", range(60))
def test_loops_are_found_just_where_no_configuration_pleases_every_bond(seed):
    random, count = np.random.default_rng(seed), 9
    pairs = [pair for pair in combinations(range(count), 2) if random.random() < 0.27]
    bonds = [(pair, random.normal()) for pair in pairs]
    spins = np.array(list(product((-1, 1), repeat=count)))
    pleased = np.all([J * spins[:, i] * spins[:, j] > 0 for (i, j), J in bonds], axis=0)
    found = frustrated_loops(spin_model(count, bonds).freeze())
    assert bool(found) == (not pleased.any())
    for loops in found:
        for variables, factors in zip(loops.variables, loops.factors, strict=True):
            steps = np.sort([variables, np.roll(variables, -1)], axis=0).T
            assert list(map(tuple, steps)) == [pairs[factor] for factor in factors]
            assert len(set(variables)) == len(variables)
            assert np.prod([bonds[factor][1] for factor in factors]) < 0


def test_every_frustrated_square_of_a_lattice_is_found_once():
    graph = families.torus(5, 6, model="spin-glass", seed=3)
    sign = {frozenset(f.scope): np.linalg.det(f.table()) for f in map(graph.factor, range(60))}
    sites, expected = np.arange(30).reshape(5, 6), []
    corners = [np.roll(sites, shift, (0, 1)).ravel() for shift in ((0, 0), (0, 1), (1, 1), (1, 0))]
    for square in np.transpose(corners).tolist():
        if np.prod([sign[frozenset((square[k - 1], square[k]))] for k in range(4)]) < 0:
            expected.append(sorted(square))
    (found,) = frustrated_loops(graph.freeze())
    assert sorted(np.sort(found.variables).tolist()) == sorted(expected)


def test_an_odd_torus_is_frustrated_only_the_long_way_round():
    (found,) = frustrated_loops(families.torus(5, 6, J=-1).freeze())
    assert found.variables.shape[1] == 5


def test_bonds_on_one_pair_add_up_and_three_states_are_left_out():
    triangle = [((0, 1), 1), ((1, 2), 1), ((0, 2), -1)]
    assert frustrated_loops(spin_model(3, [*triangle, ((2, 0), 0.5)]).freeze())
    assert not frustrated_loops(spin_model(3, [*triangle, ((2, 0), 1.5)]).freeze())
    assert not frustrated_loops(families.complete(3, J=-1, model="potts").freeze())
    assert not frustrated_loops(FactorGraph().freeze())
