import numpy as np
import pytest

from bethelab import Cancelled, RunSettings, families
from bethelab.run.methods import METHODS
from bethelab.run.verdict import Phase
from bethelab.variational.kikuchi import KikuchiRun
from bethelab.variational.mean_field import MeanFieldRun

FLAT = families.grid(4, 4, J=1, h=0.1, model="spin-glass", seed=2).freeze()
pytestmark = pytest.mark.parametrize("make", [MeanFieldRun, KikuchiRun])


def beliefs_at(run, position):
    run.seek(position)
    return run.snapshot().beliefs.tolist()


@pytest.mark.parametrize("memory", [0, 30_000, 2**24])
def test_a_position_looks_the_same_however_it_is_reached(make, memory):
    straight, wandering = make(FLAT, RunSettings()), make(FLAT, RunSettings(), memory=memory)
    expected = [beliefs_at(straight, position) for position in range(60)]
    wandering.finish()
    for position in np.random.default_rng(0).permutation(60):
        assert beliefs_at(wandering, position) == expected[position]


def test_exploring_draws_the_curve_without_moving(make):
    run = make(FLAT, RunSettings())
    run.explore(60)
    assert (run.position, run.is_explored, run.frontier) == (0, True, run.end)
    assert run.trace.positions[-1] == run.end
    for position, value in zip(run.trace.positions, run.trace.message_form, strict=True):
        run.seek(position)
        assert run.snapshot().free_energy == value
    assert run.snapshot().verdict.phase is Phase.CONVERGED
    assert run.snapshot().residual < 1e-8


def test_a_nudge_is_replayed_and_dies_away(make):
    run = make(FLAT, RunSettings(), memory=0)
    run.explore(60)
    end, rest = run.end, beliefs_at(run, run.end)
    run.nudge()
    nudged = beliefs_at(run, end)
    assert run.end is None and np.abs(np.subtract(nudged, rest)).max() > 1e-3
    later = beliefs_at(run, end + 3)
    run.seek(0)
    assert beliefs_at(run, end + 3) == later
    run.explore(60)
    assert run.end > end
    assert beliefs_at(run, run.end) == pytest.approx(rest, abs=1e-7)


@pytest.mark.parametrize("sweeps", [0, 7, 400])
def test_no_tolerance_runs_exactly_the_sweeps_asked_for(make, sweeps):
    run = make(FLAT, RunSettings(tol=0, max_sweeps=sweeps))
    run.finish()
    assert (run.snapshot().sweeps, run.snapshot().verdict.phase) == (sweeps, Phase.EXHAUSTED)


def test_a_cancelled_move_stays_where_it_was(make):
    def cancel(_):
        raise Cancelled

    run = make(FLAT, RunSettings())
    run.seek(3)
    with pytest.raises(Cancelled):
        run.seek(20, cancel)
    assert run.position == 3


def test_warm_numbers_give_the_same_run_as_their_snapshot(make):
    graph = families.torus(5, 5, J=0.6, h=0.02)

    def begun(warm_start):
        return METHODS[make.method].begin(
            graph, graph.freeze(), RunSettings(), warm_start=warm_start
        )

    (earlier := begun(None)).finish()
    graph.beta, end = 0.9, earlier.snapshot()
    starts = (end, end.warm_numbers().tolist(), None, end.warm_numbers()[1:])
    warm, by_numbers, cold, misfit = (begun(each).snapshot().beliefs.tolist() for each in starts)
    assert warm == by_numbers != cold == misfit
