import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.special import xlogy

from bethelab import FactorGraph, InputError, RunSettings
from bethelab.bp.run import Run
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.solve import solve
from bethelab.bp.working import working
from bethelab.families.spins import grid, star
from bethelab.run.verdict import Phase
from oracle import enumerate_graph, graphs


def belief_form(graph, factor_beliefs, beliefs):
    """Straight from its definition."""
    total = 0.0
    for factor, belief in enumerate(factor_beliefs):
        total += (xlogy(belief, belief) - xlogy(belief, graph.factor(factor).table())).sum()
    counting = np.repeat(1 - graph.structure.degrees, graph.structure.cardinalities)
    return total + counting @ xlogy(beliefs, beliefs)


@given(graphs(extreme=False), st.integers(0, 150), st.sampled_from(["parallel", "sequential"]))
def test_both_forms_follow_their_definitions_in_mid_run(graph, position, schedule):
    run = Run(graph.freeze(), RunSettings(schedule, start="random"))
    run.seek(position)
    snapshot, structure = run.snapshot(), graph.structure
    assume(free_energy := snapshot.free_energy)
    factor_beliefs = [snapshot.factor_belief(a) for a in range(graph.factor_count)]
    expected = belief_form(graph, factor_beliefs, snapshot.beliefs)
    assert free_energy.belief_form == pytest.approx(expected, abs=1e-10)
    assert free_energy.energy - free_energy.entropy == pytest.approx(expected, abs=1e-10)

    replies = Snapshot.from_messages(snapshot.flat, snapshot.log_to_variable).to_factor
    for factor in range(graph.factor_count):
        z = graph.factor(factor).table()
        for edge in range(*structure.edge_start[factor : factor + 2]):
            z = np.tensordot(replies[structure.message_of(edge)], z, 1)
        assert free_energy.factor_ln_z[factor] == pytest.approx(math.log(z), abs=1e-10)
    nodes = free_energy.factor_ln_z.sum() + free_energy.variable_ln_z.sum()
    assert free_energy.message_form == pytest.approx(free_energy.edge_ln_z.sum() - nodes, abs=1e-9)


@given(graphs(tree=True))
def test_on_a_forest_factor_beliefs_and_entropy_are_exact(graph):
    truth, snapshot = enumerate_graph(graph), solve(graph.freeze(), RunSettings("auto"))
    assume(truth.ln_z > -math.inf)
    chances = np.exp(truth.log_weights - truth.ln_z)
    assert snapshot.free_energy.entropy == pytest.approx(-xlogy(chances, chances).sum(), abs=1e-9)
    assert snapshot.free_energy.belief_form == pytest.approx(-truth.ln_z, abs=1e-9)
    for factor in range(graph.factor_count):
        scope = list(graph.factor(factor).scope)
        if scope:
            joint = np.zeros_like(snapshot.factor_belief(factor))
            np.add.at(joint, tuple(truth.configurations[:, scope].T), chances)
            np.testing.assert_allclose(snapshot.factor_belief(factor), joint, atol=1e-10)


def consistent_directions(graph, shapes):
    """Changes of all beliefs that keep them normalised and agreeing at every edge."""
    structure = graph.structure
    starts = structure.state_start[-1] + np.cumsum([0, *map(math.prod, shapes)])
    rows = []
    for variable in range(graph.variable_count):
        rows.append(np.zeros(starts[-1]))
        rows[-1][structure.states_of(variable)] = 1
    for factor, shape in enumerate(shapes):
        for axis, variable in enumerate(graph.factor(factor).scope):
            for state in range(shape[axis]):
                rows.append(np.zeros(starts[-1]))
                rows[-1][starts[factor] : starts[factor + 1]] = (
                    np.indices(shape)[axis].ravel() == state
                )
                rows[-1][structure.state_start[variable] + state] = -1
    return np.array(rows), starts


@given(graphs(zeros=False, extreme=False))
def test_the_gradient_of_the_free_energy_vanishes_at_a_fixed_point(graph):
    snapshot = solve(graph.freeze(), RunSettings("auto", tol=1e-13))
    assume(snapshot.verdict.phase in (Phase.CONVERGED, Phase.EXACT))
    tables = [snapshot.factor_belief(a) for a in range(graph.factor_count)]
    point = np.concatenate([snapshot.beliefs, *(table.ravel() for table in tables)])
    constraints, starts = consistent_directions(graph, [table.shape for table in tables])
    free = (point > 0) & (point < 1)
    assume(free.any())

    def at(beliefs):
        parts = np.split(beliefs, starts[:-1])
        return belief_form(graph, map(np.reshape, parts[1:], map(np.shape, tables)), parts[0])

    # Steps in proportion to each belief keep the smallest ones positive.
    for direction in null_space(constraints[:, free] * point[free]).T[:10]:
        step = np.zeros_like(point)
        step[free] = 1e-5 * direction * point[free]
        assert (at(point + step) - at(point - step)) / 2e-5 == pytest.approx(0, abs=1e-8)


def test_the_message_form_errs_in_second_order_and_is_reported_only_at_a_fixed_point():
    run = Run(grid(3, 3, J=0.5, h=0.1).freeze(), RunSettings())
    run.seek(20 * run.sweep_length)
    early = run.snapshot().free_energy
    run.finish()
    final = run.snapshot().free_energy
    assert abs(early.message_form - final) == pytest.approx(1.5e-7, rel=0.05)
    assert abs(early.belief_form - final) == pytest.approx(4.1e-4, rel=0.05)
    assert (early, final) == (early.belief_form, final.message_form)


@given(graphs(), st.integers(0, 60), st.booleans())
def test_nothing_is_ever_nan(graph, position, max_product):
    settings = RunSettings("sequential", max_product=max_product)
    run = Run(graph.freeze(), settings)
    run.seek(position)
    snapshot = run.snapshot()
    shown = [
        snapshot.beliefs,
        snapshot.to_factor,
        snapshot.to_variable,
        snapshot.variable_residuals,
    ]
    shown += [snapshot.factor_belief(a).ravel() for a in range(graph.factor_count)]
    shown += [working(snapshot, m, settings).result for m in range(run.sweep_length)]
    assert not np.isnan(np.concatenate(shown)).any()
    if free_energy := snapshot.free_energy:
        assert np.isfinite(
            [free_energy.message_form, free_energy.energy, free_energy.entropy]
        ).all()


def test_a_snapshot_can_be_made_from_messages_at_any_scale():
    flat = grid(3, 3, J=0.5, h=0.1).freeze()
    logs = solve(flat, RunSettings()).log_to_variable
    snapshot = Snapshot.from_messages(flat, logs + 7)
    assert snapshot.residual < 1e-9
    assert snapshot.free_energy.message_form == pytest.approx(-7.9617759117, abs=1e-9)
    for bad in (logs[1:], logs * np.nan):
        with pytest.raises(InputError, match="logarithms"):
            Snapshot.from_messages(flat, bad)


def test_the_working_of_a_message_shows_its_formula():
    graph = FactorGraph()
    graph.add_variables(2, [2, 3])
    graph.add_factor([0, 1], np.sqrt([[1, 2, 3], [4, 5, 6]]))
    graph.add_factor([0], np.sqrt([1, 3]))
    settings = RunSettings(damping=0.5)
    snapshot = Snapshot.from_messages(graph.freeze(2), np.log([1, 1, 1, 1, 1, 1, 3]))

    to_factor = working(snapshot, 0, settings)
    assert (to_factor.used.tolist(), to_factor.left_out, to_factor.table) == ([5], 3, None)
    assert to_factor.damped == pytest.approx([0.25, 0.75])

    to_variable = working(snapshot, 4, settings)
    assert (to_variable.variable, to_variable.factor, to_variable.axis) == (1, 0, 1)
    assert (to_variable.used.tolist(), to_variable.left_out) == ([0], 1)
    assert to_variable.unnormalised == pytest.approx(to_variable.inputs[0] @ to_variable.table)
    assert to_variable.result == pytest.approx(np.array([13, 17, 21]) / 51)
    assert to_variable.damped == pytest.approx(np.sqrt([13, 17, 21]) / np.sqrt([13, 17, 21]).sum())


def test_the_working_at_a_hub_leaves_out_what_a_float_cannot_hold():
    graph, settings = star(10_000, J=0.1, h=0.1), RunSettings("auto")
    snapshot = solve(graph.freeze(), settings)
    hub = graph.structure.degrees.argmax()
    shown = working(snapshot, graph.structure.edges_of_variable(hub)[0], settings)
    assert (len(shown.inputs), shown.unnormalised) == (10_000, None)
    assert shown.result == pytest.approx(shown.current)
