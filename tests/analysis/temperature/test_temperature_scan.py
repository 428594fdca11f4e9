import math

import numpy as np
import pytest

from bethelab import InputError, Status, families
from bethelab.analysis.temperature.critical import CRITICAL_COUPLINGS, square_lattice_coupling
from bethelab.analysis.temperature.scan import Axis, Curve, scan, scan_values
from bethelab.analysis.temperature.thermodynamics import thermodynamics
from bethelab.families.examples import example
from bethelab.model import tables
from oracle import enumerate_graph


def curves(graph, axis, values, quantity, **options):
    found = {}
    for point in scan(graph, axis, values, **options):
        line = found.setdefault(point.curve, np.full(len(values), np.nan))
        line[point.place] = getattr(point.found, quantity)
    return found


def test_the_critical_temperatures_are_the_published_ones():
    published = {"mean-field": 4, "bp": 2.8853900818, "kikuchi": 2.425665734, "exact": 2.2691853142}
    graph = families.grid(4, 5, J=1.0)
    assert Axis.TEMPERATURE.critical_values(graph) == pytest.approx(published, abs=1e-9)
    graph = families.torus(5, 5, J=-0.5)
    graph.beta = 4
    assert Axis.BETA.critical_values(graph)["mean-field"] == 0.5
    assert Axis.COUPLING.critical_values(graph)["mean-field"] == -1 / 16
    assert Axis.FIELD.critical_values(graph) == {}


@pytest.mark.parametrize("method", ["mean-field", "bp", "kikuchi"])
def test_each_method_orders_at_its_own_mark(method):
    graph = families.torus(6, 6, J=0.5)
    mark = Axis.BETA.critical_values(graph)[method]
    hot, cold = (thermodynamics(graph, beta=k * mark, method=method) for k in (0.99, 1.01))
    assert hot.status is cold.status is Status.CONVERGED
    assert abs(hot.magnetisation) < 1e-6 and abs(cold.magnetisation) > 0.1
    assert cold.heat_capacity - hot.heat_capacity > 36  # the jump is 3/2 a spin or more


def test_the_exact_heat_capacity_peaks_at_onsagers_mark():
    graph = families.torus(64, 64, J=1.0)
    betas = CRITICAL_COUPLINGS["exact"] * np.array([0.96, 0.98, 1, 1.02, 1.04])
    [heat] = curves(graph, Axis.BETA, betas, "heat_capacity", methods=["exact"]).values()
    assert heat.argmax() == 2


def test_only_a_uniform_square_lattice_of_spins_is_marked():
    shuffled = families.grid(4, 4, J=0.3, h=0.2)
    shuffled = shuffled.subgraph(np.random.default_rng(0).permutation(16), np.arange(40)[::-1])
    assert square_lattice_coupling(shuffled) == 0.3
    diagonal, twice, apart = families.grid(4, 4), families.grid(4, 4), families.grid(4, 4)
    diagonal.add_factor([5, 10], tables.coupling(0.5))
    twice.add_factor([0, 1], tables.coupling(0.5))
    apart.extend(families.torus(3, 3), list("abcdefghi"))
    others = [families.grid(4, 4, model=model) for model in ("potts", "spin-glass")]
    others += [families.ring(8), families.complete(5), families.chain(1), families.ksat(12)]
    for graph in (diagonal, twice, apart, *others):
        assert square_lattice_coupling(graph) is None


def test_a_field_swept_up_and_down_shows_hysteresis_only_in_the_cold():
    graph, fields = families.torus(5, 5, J=0.6), np.linspace(-1.5, 1.5, 7)
    cold = curves(graph, Axis.FIELD, fields, "magnetisation", both_ways=True)
    for method in ("mean-field", "bp", "kikuchi"):
        up, down = cold[Curve(method, 1)], cold[Curve(method, -1)]
        assert up[3] < -0.9 and down[3] > 0.9
        assert up == pytest.approx(-down[::-1], abs=1e-8)
    assert cold[Curve("exact")][3] == pytest.approx(0, abs=1e-12)
    graph.beta = 0.3
    hot = curves(graph, Axis.FIELD, fields, "magnetisation", both_ways=True, methods=["bp"])
    assert hot[Curve("bp", 1)] == pytest.approx(hot[Curve("bp", -1)], abs=1e-9)


@pytest.mark.parametrize("model", ["ising", "potts"])
@pytest.mark.parametrize("start", [0.0, 0.1])
def test_a_point_on_an_axis_is_the_model_that_the_builder_makes(model, start):
    for axis, name in ((Axis.FIELD, "h"), (Axis.COUPLING, "J")):
        graph = families.grid(2, 3, model=model, **{name: start})
        assert axis.value_of(graph) == start
        [ln_z] = curves(graph, axis, [-0.4, 0, 0.7], "ln_z", methods=["exact"]).values()
        built = [families.grid(2, 3, model=model, **{name: value}) for value in (-0.4, 0, 0.7)]
        assert ln_z == pytest.approx([enumerate_graph(each).ln_z for each in built], abs=1e-11)


def test_a_spin_glass_keeps_its_disorder_when_its_average_coupling_moves():
    graph = families.ring(5, model="spin-glass")
    before, average = graph.freeze().log_weights[::4], Axis.COUPLING.value_of(graph)
    Axis.COUPLING.set(graph, 2.0)
    assert graph.freeze().log_weights[::4] == pytest.approx(before - average + 2.0)


def test_temperature_is_one_over_beta_and_never_zero():
    [found] = curves(families.chain(2), Axis.TEMPERATURE, [2], "helmholtz", methods=["bp"]).values()
    assert found[0] == pytest.approx(-2 * math.log(4 * math.cosh(0.25)))
    with pytest.raises(InputError, match="cannot be 0"):
        Axis.TEMPERATURE.set(families.chain(2), 0)


def test_a_hurried_scan_finds_the_same_bethe_curve_and_leaves_the_symmetric_point():
    graph, betas = families.torus(6, 6), [0.2, 0.6, 0.8, 1.2]
    [hurried], [patient] = (
        curves(graph, Axis.BETA, betas, "heat_capacity", methods=["bp"], hurried=flag).values()
        for flag in (True, False)
    )
    assert hurried == pytest.approx(patient, rel=1e-6)


def test_scan_values_are_round_and_keep_clear_of_the_marks():
    assert scan_values(-0.33, 0.4, 9) == [-0.33, -0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4]
    assert scan_values(-1, 0, 3, [-0.5, 7]) == [-1, -0.505, -0.495, 0]
    with pytest.raises(InputError, match="from a lower number to a higher"):
        scan_values(1, 1, 9)


def test_a_large_torus_is_exact_where_the_field_passes_through_zero():
    points = scan(families.torus(40, 40, h=0.1), Axis.FIELD, [-0.1, 0, 0.1], methods=["exact"])
    assert [point.found.status for point in points] == ["too-large", "exact", "too-large"]


@pytest.mark.parametrize("axis", [Axis.BETA, Axis.TEMPERATURE])
def test_a_hurried_scan_starts_cold(axis):
    points = scan(families.grid(3, 3, h=0.1), axis, [0.7, 1, 1.4], methods=["bp"], hurried=True)
    betas = [point.model.beta for point in points]
    assert betas == sorted(betas, reverse=True)


def test_a_hurried_scan_of_a_magnet_in_random_fields_starts_in_one_domain():
    [point] = scan(example("lattice"), Axis.BETA, [3.0], methods=["bp"], hurried=True)
    assert point.found.status is Status.CONVERGED and abs(point.found.magnetisation) > 0.99


@pytest.mark.parametrize("axis", [Axis.BETA, Axis.TEMPERATURE, Axis.COUPLING])
def test_onsagers_curves_are_those_of_a_large_torus_away_from_the_transition(axis):
    torus = families.torus(48, 48, J=0.5)
    low, high = (0.8, 1.6) if axis is Axis.TEMPERATURE else (0.3, 1.2)
    curves = axis.onsager_curves(torus, low, high, axis.critical_values(torus)["exact"])
    for end in (0, -1):
        values, heat = curves["heat_capacity"]
        axis.set(model := torus.copy(), values[end])
        assert heat[end] == pytest.approx(thermodynamics(model, method="exact").heat_capacity, 1e-3)
    cold = 0 if axis is Axis.TEMPERATURE else -1
    axis.set(model, values[cold])
    u = np.exp(-4 * model.beta * Axis.COUPLING.value_of(model))
    series = 1 - 2 * u**2 - 8 * u**3 - 34 * u**4 - 152 * u**5 - 714 * u**6
    assert curves["magnetisation"][1][[cold, -1 - cold]] == pytest.approx([series, 0], abs=5e-4)
    for other in (families.torus(4, 4, J=0.5, h=0.1), families.torus(4, 4, J=-0.5)):
        assert axis.onsager_curves(other, low, high, 1.0) == {}
