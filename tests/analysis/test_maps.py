import math
from dataclasses import replace

import numpy as np
import pytest

from bethelab import InputError, RunSettings, belief_propagation, families
from bethelab.analysis.fixed_points import orbits, regular
from bethelab.analysis.fixed_points.maps import CavityMap, ErasureMap, MeanFieldMap
from bethelab.analysis.temperature.curie_weiss import mean_field_limit
from bethelab.bp.run import Run
from bethelab.bp.snapshot import Snapshot
from oracle import enumerate_graph

MAPS = [
    CavityMap(0.5),
    CavityMap(0.7, 0.2, 0.03, 3),
    CavityMap(-0.6, 0.0, 0.2, 5),
    MeanFieldMap(0.4, 0.0, -0.05),
    MeanFieldMap(-1.5, 0.1, degree=1),
    ErasureMap(0.45),
]


@pytest.mark.parametrize("system", MAPS)
def test_the_potential_falls_the_way_of_the_step_and_the_slope_is_the_derivative(system):
    xs, small = np.linspace(*system.limits, 40)[1:-1], 1e-6
    rise = system.potential(xs + small) - system.potential(xs - small)
    assert (np.sign(rise) == np.sign(xs - system.step(xs))).all()
    numeric = (system.step(xs + small) - system.step(xs - small)) / (2 * small)
    assert system.slope(xs) == pytest.approx(numeric, abs=1e-7)
    assert len(orbits.fixed_points(system)) == (3 if system.parameter > 0 else 1)


@pytest.mark.parametrize("system", MAPS)
def test_the_branches_are_fixed_points_and_cycles(system):
    found = orbits.bifurcations(system)
    for branch, attracts in ((found.stable, True), (found.unstable, False)):
        known = np.isfinite(branch.parameters + branch.values)
        xs, at = branch.values[known], branch.parameters[known]
        assert len(xs) > 100 and system.step(xs, at) == pytest.approx(xs, abs=1e-9)
        assert ((np.abs(system.slope(xs, at)) <= 1) == attracts).all()
    known = np.isfinite(found.cycles.values)
    xs, at = found.cycles.values[known], found.cycles.parameters[known]
    assert known.any() != isinstance(system, ErasureMap)
    assert system.step(system.step(xs, at), at) == pytest.approx(xs, abs=1e-3)


@pytest.mark.parametrize(("coupling", "damping"), [(0.3, 0.0), (-0.4, 0.0), (-0.4, 0.3)])
def test_each_sweep_of_bp_is_a_step_of_the_map(coupling, damping):
    flat = families.random_regular(10, 4, J=coupling, h=0.05).freeze(1.5)
    start = Snapshot.from_messages(flat, regular.equal_messages(flat, 0.02))
    run = Run(flat, RunSettings(damping=damping), warm_start=start)
    for sweep, field in enumerate(orbits.orbit(regular.cavity_map(flat, damping), 0.02, 8)):
        run.seek(sweep * run.sweep_length)
        assert regular.mean_message(flat, run.snapshot().log_to_variable) == pytest.approx(field)


def test_the_potentials_are_the_free_energies():
    graph = families.torus(3, 3, J=0.5, h=0.1)
    system, bp = regular.cavity_map(graph.freeze()), belief_propagation(graph)
    best = orbits.fixed_points(system)[-1]
    assert 9 * system.potential(best) == pytest.approx(bp.free_energy)
    assert system.order(best) == pytest.approx(np.diff(bp.marginals[0])[0])
    ring = CavityMap(0.1, field=0.3, degree=2)
    exact = enumerate_graph(families.ring(12, J=0.1, h=0.3)).ln_z
    assert 12 * ring.potential(orbits.fixed_points(ring)) == pytest.approx([-exact])
    system = MeanFieldMap(1.5, field=0.1, degree=1)
    best = orbits.fixed_points(system)[-1]
    assert (best, -system.potential(best)) == pytest.approx(mean_field_limit(1.5, 0.1))


def test_the_transitions_are_where_they_are_known_to_be():
    assert CavityMap(0.0).critical == pytest.approx(math.log(2) / 2)
    for system, at in ((CavityMap(0.0), math.log(2) / 2), (MeanFieldMap(0.0), 0.25)):
        near = [replace(system, parameter=at + shift) for shift in (-1e-6, 1e-6)]
        assert [len(orbits.fixed_points(each)) for each in near] == [1, 3]
    assert [len(orbits.fixed_points(ErasureMap(noise))) for noise in (0.4294, 0.4295)] == [1, 3]
    codes = ErasureMap(0.4881), ErasureMap(0.4882)
    assert [code.potential(orbits.fixed_points(code)[-1]) > 0 for code in codes] == [True, False]
    assert orbits.fixed_points(CavityMap(20.0)) == pytest.approx([-20, 0, 20])


def test_what_is_no_map_of_one_number_is_refused():
    for graph, cause in (
        (families.grid(3, 3), "neighbours"),
        (families.torus(3, 3, model="spin-glass"), "same coupling"),
        (families.hamming(), "only for spins"),
    ):
        with pytest.raises(InputError, match=cause):
            regular.cavity_map(graph.freeze())
    with pytest.raises(InputError, match="start must be"):
        orbits.orbit(MeanFieldMap(0.5), 2.0, 1)
