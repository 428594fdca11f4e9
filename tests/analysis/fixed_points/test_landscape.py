import numpy as np
import pytest
from scipy.ndimage import minimum_filter

from bethelab import FactorGraph, InputError, RunSettings, families
from bethelab.analysis.fixed_points.directions import Direction
from bethelab.analysis.fixed_points.landscape import Landscape, require_small
from bethelab.analysis.fixed_points.replay import replay
from bethelab.analysis.fixed_points.search import find_fixed_points
from bethelab.run.interventions import Intervention


def landscape_of(graph, *options):
    return Landscape(find_fixed_points(graph.freeze()), *options)


def wells(landscape):
    values = landscape.heights(41).values
    return int((values == minimum_filter(values, 5, mode="nearest")).sum())


@pytest.mark.parametrize(
    "graph",
    [
        families.grid(4, 4, J=0.7, h=0.01),
        families.grid(4, 4, J=1.0),
        families.grid(3, 4, J=-0.9),
        families.complete(5, J=0.6, h=0.05),
        families.grid(4, 4, J=1.5, model="spin-glass"),
    ],
)
def test_a_cold_magnet_has_two_wells_and_a_saddle(graph):
    landscape, step, signs = landscape_of(graph), 1e-5, []
    for anchor in landscape.anchors:
        x, y = landscape.places[anchor]
        steps = (-step, 0, step)
        near = np.array([[landscape.free_energy(x + a, y + b) for b in steps] for a in steps])
        assert near[1, 1] == pytest.approx(landscape.points[anchor].free_energy, abs=1e-8)
        assert [near[2, 1] - near[0, 1], near[1, 2] - near[1, 0]] == pytest.approx([0, 0], abs=1e-9)
        twist = (near[2, 2] - near[2, 0] - near[0, 2] + near[0, 0]) / 4
        hessian = [[np.diff(near[:, 1], 2)[0], twist], [twist, np.diff(near[1], 2)[0]]]
        signs.append(np.sign(np.linalg.eigvalsh(hessian)).tolist())
    assert signs == [[1, 1], [1, 1], [-1, 1]]
    assert wells(landscape) == 2


def test_a_warm_magnet_has_one_well_and_a_cold_potts_model_three():
    assert wells(landscape_of(families.grid(4, 4, J=0.3, h=0.1))) == 1
    assert wells(landscape_of(families.grid(4, 4, J=1.6, model="potts"))) == 3


def test_without_couplings_it_is_the_entropy_of_independent_spins():
    landscape = landscape_of(families.chain(4, J=0, h=0))
    fields = 0.3 + 0.5 * np.array([1, -1, 1, -1])
    entropy = np.log(2 * np.cosh(fields)) - fields * np.tanh(fields)
    assert landscape.free_energy(0.3, 0.5) == pytest.approx(-entropy.sum())


def test_a_path_starts_where_it_is_put_and_ends_in_the_well_on_that_side():
    landscape = landscape_of(families.grid(4, 4, J=0.7, h=0.01))
    for x, well in ((0.6, 0), (-0.6, 1)):
        path = landscape.path(replay(landscape.flat, RunSettings(), landscape.snapshot(x, 0.3)))
        assert path.places[0] == pytest.approx([x, 0.3])
        assert path.places[-1] == pytest.approx(landscape.places[well], abs=1e-6)


def test_a_start_on_a_fixed_point_is_that_fixed_point():
    landscape = landscape_of(families.grid(4, 4, J=0.7, h=0.01))
    assert max(landscape.snapshot(*place).residual for place in landscape.places) < 1e-9


def test_a_path_follows_a_nudge_off_the_saddle():
    landscape = landscape_of(families.grid(3, 4, J=1.0))
    assert landscape.path(replay(landscape.flat, RunSettings())).places == pytest.approx(0)
    nudged = replay(landscape.flat, RunSettings(), interventions=[Intervention(68)])
    assert abs(landscape.path(nudged).places[-1, 0]) > 2


def test_chosen_variables_make_a_direction():
    graph, directions = families.ring(4, h=0), (Direction.CHOSEN, Direction.TOGETHER)
    up = np.exp(landscape_of(graph, directions, [2]).log_beliefs(1, 0))[1::2]
    assert up == pytest.approx([0.5, 0.5, (1 + np.tanh(1)) / 2, 0.5])
    with pytest.raises(InputError, match="not two different directions"):
        landscape_of(graph, directions, [])


def test_models_without_a_landscape_are_refused():
    graph = FactorGraph()
    graph.add_factor([graph.add_variable("coin", 2)], [1, 2])
    with pytest.raises(InputError, match="two beliefs"):
        landscape_of(graph)
    with pytest.raises(InputError, match="limit"):
        require_small(families.grid(100, 100).freeze())
