import gc
import itertools
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bethelab import Cancelled, FactorGraph, RunSettings
from bethelab.bp.logs import sending
from bethelab.bp.run import Run
from bethelab.bp.solve import begin, solve
from bethelab.bp.steps import Step
from bethelab.bp.working import working
from bethelab.families import ksat
from bethelab.families.spins import chain, complete, grid, star
from bethelab.run.verdict import Phase
from bethelab.sat.decimation import bp_decimation
from oracle import graphs

schedules = st.sampled_from(["auto", "parallel", "sequential", "residual"])


def state(run):
    snapshot = run.snapshot()
    return snapshot.log_to_factor.tolist(), snapshot.log_to_variable.tolist(), snapshot.verdict


def both_ways(snapshot):
    starts = snapshot.flat.structure.message_start[1:-1]
    return np.split(snapshot.to_factor, starts) + np.split(snapshot.to_variable, starts)


@given(graphs(), schedules, st.sampled_from([0, 0.3]), st.booleans())
def test_each_step_sends_one_message_as_its_working_says(graph, schedule, damping, max_product):
    settings = RunSettings(schedule, damping, "random", max_sweeps=2, max_product=max_product)
    run = Run(graph.freeze(), settings)
    while run.position != run.end:
        before = run.snapshot()
        run.step(Step.MESSAGE)
        (sent,) = run.sent_between(before.position, run.position)
        expected = both_ways(before)
        expected[sent] = working(before, sent, settings).damped
        actual = both_ways(run.snapshot())
        np.testing.assert_allclose(np.concatenate(actual), np.concatenate(expected), atol=1e-11)


@given(graphs(), schedules, st.sampled_from([0, 1, 20_000, 2**20]), st.data())
def test_a_position_shows_the_same_numbers_however_it_is_reached(graph, schedule, memory, data):
    run, seen = Run(graph.freeze(), RunSettings(schedule, max_sweeps=40), memory=memory), {}
    positions = st.integers(0, 6 * run.sweep_length) | st.integers(0, 50 * run.sweep_length)
    visits = data.draw(st.lists(positions, max_size=8))
    for position in [*visits, None, 0, *visits]:
        if position is None:
            run.nudge()
            seen = {at: numbers for at, numbers in seen.items() if at < run.position}
        else:
            run.explore(data.draw(st.sampled_from([0, 0, 10])))
            run.seek(position)
            assert run.position == min(position, position if run.end is None else run.end)
        assert seen.setdefault(run.position, state(run)) == state(run)
    run.explore(10)
    trace = run.trace
    assert (trace.positions[0], trace.positions[-1], run.is_explored) == (0, run.end, True)
    assert (np.diff(trace.positions) > 0).all()
    assert not np.isnan([trace.message_form, trace.belief_form, trace.residual]).any()


@given(graphs(), schedules, st.sampled_from([Step.HALF_SWEEP, Step.SWEEP]))
def test_stepping_ends_where_solving_does(graph, schedule, unit):
    settings = RunSettings(schedule, max_sweeps=30)
    run, solved = Run(graph.freeze(), settings, ends_cycles=False), solve(graph.freeze(), settings)
    while run.position != run.end:
        run.step(unit)
    assert (run.position, run.snapshot().verdict) == (solved.position, solved.verdict)
    assert run.snapshot().beliefs.tolist() == solved.beliefs.tolist()


@pytest.mark.parametrize("schedule", ["parallel", "sequential", "tree"])
@pytest.mark.parametrize("graph", [chain(5, h=0.1), star(50, h=0.1)])
def test_a_sweep_sends_every_message_once(graph, schedule):
    run = Run(graph.freeze(), RunSettings(schedule))
    run.step()
    assert sorted(run.sent_between(0, run.position)) == list(range(run.sweep_length))


def test_half_a_parallel_sweep_goes_one_way():
    run = Run(grid(2, 2, h=0.1).freeze(), RunSettings("parallel"))
    edges = run.sweep_length // 2
    run.seek(3 * edges)
    assert (run.sent_between(edges, 3 * edges) >= edges).tolist() == [True] * edges + [
        False
    ] * edges


def test_the_residual_schedule_sends_the_message_that_would_change_most():
    settings = RunSettings("residual", start="random", damping=0.3)
    run = Run(grid(2, 3, h=0.1).freeze(), settings)
    for _ in range(60):
        workings = [working(run.snapshot(), m, settings) for m in range(run.sweep_length)]
        changes = [np.ptp(np.log(w.result / w.current)) for w in workings]
        run.step(Step.MESSAGE)
        (sent,) = run.sent_between(run.position - 1, run.position)
        assert changes[sent] == pytest.approx(max(changes))


def test_steps_go_to_multiples_of_their_unit_and_stop_at_the_ends():
    run = Run(chain(3, h=0.1).freeze(), RunSettings("tree"))
    half, visited = run.sweep_length // 2, []
    for move, unit in [
        (run.step_back, Step.MESSAGE),
        (run.step, Step.MESSAGE),
        (run.step, Step.HALF_SWEEP),
        (run.step, Step.SWEEP),
        (run.step, Step.SWEEP),
        (run.step_back, Step.MESSAGE),
        (run.step_back, Step.HALF_SWEEP),
        (run.step_back, Step.SWEEP),
    ]:
        move(unit)
        visited.append(run.position)
    assert visited == [0, 1, half, 2 * half, 2 * half, 2 * half - 1, half, 0]


def test_a_graph_with_no_edges_is_over_at_once():
    graph = FactorGraph()
    graph.add_variables(2, 3)
    run = Run(graph.freeze(), RunSettings())
    run.step(Step.MESSAGE), run.nudge(), run.step_back(), run.explore(1), run.finish()
    assert (run.position, run.end, run.snapshot().verdict.phase) == (0, 0, Phase.EXACT)
    assert run.trace.message_form == pytest.approx([-np.log(9)])
    assert (run.snapshot().residual, len(run.sent_between(0, 0))) == (0, 0)


def test_a_nudge_leaves_an_unstable_point_with_a_fresh_allowance():
    run = Run(complete(4, J=1, h=0).freeze(), RunSettings(max_sweeps=40))
    run.finish()
    assert run.snapshot().verdict.text == "this fixed point is unstable: nudge it"
    run.nudge()
    assert (run.end, run.snapshot().verdict.phase) == (None, Phase.RUNNING)
    run.finish()
    assert run.snapshot().free_energy == pytest.approx(-6.012634777286027)


def test_a_nudge_keeps_zeros():
    graph = grid(2, 2, h=0.1)
    graph.observe(0, 1)
    run = Run(graph.freeze(), RunSettings())
    run.step()
    before = run.snapshot().to_factor
    run.nudge()
    assert (run.snapshot().to_factor == 0).tolist() == (before == 0).tolist()
    assert (before == 0).any()
    assert np.abs(run.snapshot().to_factor - before).max() > 0.01


def test_the_trace_holds_each_half_sweep_and_does_not_move_the_run():
    run = Run(grid(3, 3, h=0.1).freeze(), RunSettings())
    run.explore(10)
    assert (run.position, run.frontier) == (0, run.end)
    assert run.trace.positions.tolist() == list(range(0, run.end + 1, run.sweep_length // 2))
    run.seek(run.trace.positions[5])
    snapshot = run.snapshot()
    assert run.trace.belief_form[5] == snapshot.free_energy.belief_form
    assert run.trace.residual[5] == snapshot.residual


def test_a_long_play_stays_within_its_memory():
    run = Run(grid(30, 30, h=0.1).freeze(), RunSettings(tol=0, max_sweeps=3000), memory=10**6)
    kept = []
    while run.position != run.end:
        run.step()
        kept.append(weakref.ref(run.snapshot().messages))
    gc.collect()
    sizes = [messages.nbytes for reference in kept if (messages := reference())]
    assert 5 < len(sizes) <= 10**6 / sizes[0] + 3


def test_a_cancelled_seek_leaves_the_run_as_it_was(monkeypatch):
    calls, clock = itertools.count(), itertools.count()
    monkeypatch.setattr("bethelab.progress.time.perf_counter", lambda: next(clock))

    def cancel_soon(share):
        if next(calls) == 3:
            raise Cancelled

    flat, settings = grid(4, 4, h=0.1).freeze(), RunSettings("sequential")
    run = Run(flat, settings)
    with pytest.raises(Cancelled):
        run.finish(cancel_soon)
    assert run.position == 0
    run.finish()
    assert run.snapshot().beliefs.tolist() == solve(flat, settings).beliefs.tolist()


def test_no_plan_outlives_its_model():
    graph = grid(3, 3, h=0.1)
    for schedule in ("parallel", "sequential", "residual"):
        solve(graph.freeze(), RunSettings(schedule))
    graph.observe(0, 0)
    solve(graph.freeze(), RunSettings())
    structure = weakref.ref(graph.structure)
    del graph
    gc.collect()
    assert structure() is None


def test_a_warm_start_from_plain_numbers_is_the_one_from_their_snapshot():
    graph, settings = grid(3, 3, h=0.1), RunSettings()
    earlier = solve(graph.freeze(0.5), settings)
    runs = [
        begin(graph, graph.freeze(), settings, warm_start=start)
        for start in (earlier, earlier.warm_numbers().tolist(), None)
    ]
    warm, from_numbers, cold = (run.snapshot().to_variable for run in runs)
    assert warm == pytest.approx(from_numbers, abs=1e-15)
    assert warm != pytest.approx(cold, abs=0.01)


def test_the_largest_kernel_is_compiled_for_one_signature_only():
    for schedule in ("sequential", "residual"):
        solve(grid(3, 3).freeze(), RunSettings(schedule, damping=0))
    bp_decimation(ksat(20, 3.0))
    assert len(sending.send.signatures) == 1
