import numpy as np
import pytest

from bethelab import RunSettings, belief_propagation, families
from bethelab.analysis.fixed_points.race import race
from bethelab.bp.messages import SweepRule
from bethelab.run.verdict import Phase


def test_the_antiferromagnetic_k4_settles_with_damping_and_never_in_parallel():
    plain, damped, *_ = race(families.complete(4, J=-1, h=0.1).freeze())
    assert (plain.method, plain.verdict.period) == (SweepRule("parallel"), 2)
    assert plain.residuals[-100:].min() > 1
    assert (damped.method, damped.verdict.phase) == (SweepRule("parallel", 0.5), Phase.CONVERGED)
    assert damped.residuals[-1] < 1e-8


def test_on_a_ring_the_residual_falls_by_tanh_j_each_sweep():
    flat = families.ring(6, J=0.8, h=1e-4).freeze()
    (lane,) = race(flat, rules=[SweepRule("parallel")])
    assert lane.residuals[6:16] / lane.residuals[5:15] == pytest.approx(np.tanh(0.8), rel=1e-4)


@pytest.mark.parametrize("side", [4, 24])
def test_each_lane_takes_as_long_as_its_run_alone(side):
    graph = families.grid(side, side, J=0.3, h=0.1)
    for lane in race(graph.freeze(), RunSettings(start="random", seed=3)):
        alone = belief_propagation(graph, **lane.method._asdict(), start="random", seed=3)
        assert lane.sweeps[-1] == alone.sweeps
