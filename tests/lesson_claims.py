"""What the shipped lessons say, scene by scene, set against enumeration and closed forms.

A claim gets `at`: the scene as it stands in a real window. `at["gap"]` is a number that the scene's
text shows, and `at.truth` the enumerated model. `at.to(3)` goes on to the third beat, and so does
asking for a number that only it shows. After a scene's title come the answers to its questions.
"""

from dataclasses import replace
from math import atanh, comb, cosh, exp, log, sqrt, tanh

import numpy as np
from pytest import approx
from scipy.sparse.csgraph import connected_components

import bethelab
from bethelab import families
from bethelab.analysis.fixed_points.search import find_fixed_points
from bethelab.analysis.loops.long_loops import gaps_by_size
from bethelab.analysis.loops.loop_series import loop_series
from bethelab.analysis.loops.realisability import realisability
from bethelab.analysis.loops.summing_out import SummingOut
from bethelab.bp.solve import solve
from bethelab.families.applications import application_of
from bethelab.model import Kind
from bethelab.run.verdict import Phase
from bethelab.sampling.chain import Chain
from bethelab.sat.population import complexity
from oracle import enumerate_graph

CLAIMS = {}
GRID_EXACT, GRID_BETHE, GRID_MEAN_FIELD = -8.0906794664, -7.9617759117, -7.5920802038
GRID_KIKUCHI, LADDER_EXACT, LADDER_BETHE = -8.0902557408, -5.1921260852, -5.1140232222
ONSAGER_BETA = log(1 + sqrt(2)) / 2
TRIANGLE_GAP = 2.7978461209 - 3.3807840331


def claims(lesson, title, *answers):
    return lambda check: CLAIMS.setdefault((lesson, title), (check, answers))


def energy_and_entropy(graph, beta=1.0):
    found = enumerate_graph(graph, beta)
    chances = np.exp(found.log_weights - found.ln_z)
    energies = -enumerate_graph(graph, 1.0).log_weights
    return chances @ energies, -chances @ (found.log_weights - found.ln_z)


def run(graph, beta=None, **settings):
    return solve(graph.freeze(beta), replace(graph.settings, **settings))


def erased_in_checks(graph):
    factors = map(graph.factor, range(graph.factor_count))
    free = graph.freeze().observed < 0
    return [int(free[list(each.scope)].sum()) for each in factors if each.kind is Kind.PARITY]


def check_solved(at):
    """The beat goes to the last step of the decimation, and that is a solution."""
    assert at.scene.setup.view_options["step"] == at.view.steps.last
    assert at.view.verdict.text().startswith("Solved")


@claims(1, "Weights, and their sum", 4 * cosh(1))
def _(at):
    assert at["z"] == approx(4 * cosh(0.5))
    assert sorted(np.exp(at.truth.log_weights).round(3)) == [0.607, 0.607, 1.649, 1.649]


@claims(1, "Energies add")
def _(at):
    assert len(at.truth.log_weights) == 512
    assert at.graph.factor_count == 12
    assert np.ptp(at.truth.configurations[at.truth.log_weights.argmax()]) == 0
    assert at.truth.log_weights.max() == approx(6)
    centre_flipped = (at.truth.configurations == [1, 1, 1, 1, 0, 1, 1, 1, 1]).all(axis=1)
    assert at.truth.log_weights[centre_flipped] == approx([6 - 4 * 1])


@claims(1, "One dial: temperature")
def _(at):
    assert not at.to(2).truth.log_weights.any()
    assert 2 * exp(at.to(3).truth.log_weights.max() - at.truth.ln_z) > 0.98


@claims(1, "Energy against entropy", -9 * log(2))
def _(at):
    logs, counts = np.unique(at.truth.log_weights.round(9), return_counts=True)
    assert counts.argmax() < (counts * np.exp(logs)).argmax() < len(logs) - 1
    assert (at["energy"], at["entropy"]) == approx(energy_and_entropy(at.graph))
    assert at["energy"] - at["entropy"] == approx(-at.truth.ln_z) == at["free_energy"]


@claims(1, "Sampling in place of summing")
def _(at):
    chain = Chain.begin(at.graph.freeze(), np.ones(9, int), seed=0).advanced(50_000)
    assert chain.averages == approx(np.concatenate(at.truth.marginals), abs=0.02)


@claims(1, "Why Z is hard")
def _(at):
    assert at["variables"] * log(2, 10) > 12_000
    assert at.graph.beta < ONSAGER_BETA < at.to(2).graph.beta


@claims(2, "Score any guess")
def _(at):
    assert at["trial_gap any 0"] == approx(-log(4) + at.truth.ln_z), "its mean energy is 0"


@claims(2, "Independent guesses", log(cosh(0.8)))
def _(at):
    means = np.linspace(-0.999, 0.999, 4001)
    entropies = -sum(q * np.log(q) for q in ((1 + means) / 2, (1 - means) / 2))
    best = (-0.8 * means**2 - 0.5 * means - 2 * entropies).min()
    assert at["trial_gap product 1"] == approx(best + at.truth.ln_z, abs=1e-5)
    assert round(4 * cosh(0.8), 2) == 5.35


@claims(2, "One spin at a time")
def _(at):
    assert (at["mean_field"], at["free_energy"]) == approx((GRID_MEAN_FIELD, GRID_EXACT))
    assert np.diff(at.lab.player.curve.message_form).max() < 1e-12
    means = 2 * at.frame.beliefs[1::2] - 1
    assert means[4] == approx(tanh(0.1 + 0.5 * means[1::2].sum()))
    assert at["mean_field_belief x1 +1"] > at["marginal x1 +1"] == approx(at.truth.marginals[0][1])
    assert (at.frame.beliefs > np.concatenate(at.truth.marginals))[1::2].all()


@claims(2, "A choice that nobody made", "A")
def _(at):
    for beat, is_ordered in (2, False), (3, True):
        mean, coupling = map(at.to(beat).scene.setup.view_options.get, ("start", "slider"))
        for _ in range(200):
            mean = tanh(4 * coupling * mean)
        assert (mean > 0.5) == is_ordered


@claims(2, "Where mean field is right")
def _(at):
    mean = at["curie_weiss_magnetisation 1.5 0.1"]
    assert 0 < mean == approx(tanh(1.5 * mean + 0.1))
    totals = 2 * np.arange(21) - 20
    weights = [comb(20, k) * exp(1.5 * (m * m - 20) / 40 + 0.1 * m) for k, m in enumerate(totals)]
    best = bethelab.mean_field(families.curie_weiss(20, J=1.5, h=0.1)).free_energy
    assert at["curie_weiss_gap 20 1.5 0.1"] == approx((best + log(sum(weights))) / 20)
    assert 0 < at["curie_weiss_gap 1000 1.5 0.1"] < at["curie_weiss_gap 20 1.5 0.1"] / 100


@claims(3, "Push the sums inside")
def _(at):
    assert [at.graph.factor(a).scope for a in range(5)] == [(0,), (0, 1), (1, 2), (2,), (1,)]
    assert list(at.graph.factor_names) == list("ABCDE")
    assert at["z"] == approx(exp(at.truth.ln_z))


@claims(3, "From a factor: multiply and sum", 2.6 / 4)
def _(at):
    assert at.to(2).sent() == ["D → x₃"] and at.to(3).sent() == ["E → x₂"]
    assert (at["message x3 C 0"], at["message x3 C 1"]) == approx((0.2, 0.8))
    assert at.to(5).sent() == ["C → x₂"]


@claims(3, "From a variable: just multiply", 0.65 / 1.35)
def _(at):
    assert (at["message C x2 0"], at["message E x2 0"]) == approx((0.35, 2 / 3))
    assert (round(0.35 * 2 / 3, 3), round(0.65 / 3, 3)) == (0.233, 0.217)
    assert at.to(2).sent() == ["x₂ → B"]


@claims(3, "A belief at the root")
def _(at):
    for value in (at["belief x1 1"], at["marginal x1 1"], at.frame.beliefs[1]):
        assert value == approx(at.truth.marginals[0][1])
    assert at.to(3).frame.position == 2 * at.graph.structure.edge_count
    assert at.frame.beliefs == approx(np.concatenate(at.truth.marginals))


@claims(3, "No one in charge")
def _(at):
    truth = at.truth.marginals[6][1]
    assert at["belief x7 +1 sweep=2"] != approx(truth, abs=0.01)
    assert at["marginal x7 +1"] == approx(truth) == at["belief x7 +1 sweep=5"]
    assert at.frame.beliefs == approx(np.concatenate(at.truth.marginals))
    assert run(at.graph, tol=0, max_sweeps=4).beliefs[13] != approx(truth, abs=0.01)


@claims(4, "Beliefs about pairs")
def _(at):
    first, second = map(at.frame.snapshot.factor_belief, (0, 1))
    assert first.sum(axis=0) == approx(at.truth.marginals[1]) == second.sum(axis=1)


@claims(4, "Made of its marginals")
def _(at):
    point, states = at.frame.snapshot, at.truth.configurations
    product = np.ones(len(states))
    for a in range(at.graph.factor_count):
        product *= point.factor_belief(a)[tuple(states[:, list(at.graph.factor(a).scope)].T)]
    for i, degree in enumerate(at.graph.structure.degrees):
        product *= point.beliefs[2 * i + states[:, i]] ** (1 - degree)
    assert product == approx(np.exp(at.truth.log_weights - at.truth.ln_z))


@claims(4, "Count everything once", -2)
def _(at):
    assert at["degree x4"] == 3


@claims(4, "The Bethe free energy")
def _(at):
    assert (at["bethe_energy"], at["bethe_entropy"]) == approx(energy_and_entropy(at.graph))
    assert at["bethe"] == approx(-at.truth.ln_z) == at["free_energy"]


@claims(4, "Two forms of F")
def _(at):
    assert at["bethe sweep=2"] == approx(at.frame.belief_form)
    assert abs(at.frame.belief_form - at.frame.message_form) > 0.05
    assert at.lab.workspace.plots_belief_form
    assert max(at.frame.belief_form, at.frame.message_form) < -at.truth.ln_z - 0.01
    assert at.to(4).frame.belief_form == approx(-at.truth.ln_z) == at.frame.message_form


@claims(4, "Does strength matter?", "B")
def _(at):
    assert at.to(2).graph.beta == 4
    assert at.frame.free_energy == approx(-at.truth.ln_z)


@claims(5, "The proofs break")
def _(at):
    assert len(SummingOut(at.graph).finish()) == at.to(3).scene.setup.view_options["step"] < 7
    assert at["product_sum"] == approx(exp(at.truth.ln_z + at.frame.free_energy)) != 1


@claims(5, "BP runs all the same")
def _(at):
    assert 0.1 < at["gap"] == approx(at.frame.free_energy + at.truth.ln_z)
    assert at.frame.verdict.phase is Phase.CONVERGED
    errors = np.abs(at.frame.beliefs - np.concatenate(at.truth.marginals))
    assert at["belief_error"] == approx(errors.max())
    assert at.to(3).graph.factor(at.lab.document.selection.factor).scope == (4, 5)
    at.lab.keys("Del")
    assert at["gap"] == 0


@claims(5, "Hearing your own echo")
def _(at):
    assert at["belief x1 +1"] > at["marginal x1 +1"] == approx(at.truth.marginals[0][1])
    assert at["marginal x1 +1"] > 0.5


@claims(5, "What one loop is worth", 1 + tanh(0.5) ** 5)
def _(at):
    assert round(tanh(0.5), 3) == 0.462
    assert at.frame.free_energy == approx(-5 * log(2 * cosh(0.5)))


@claims(5, "The other sign", "C")
def _(at):
    assert (at["z_ratio"], at["gap"]) == approx((1 - tanh(1) ** 3, TRIANGLE_GAP))


@claims(5, "The loop series")
def _(at):
    series = loop_series(at.graph)
    assert at["generalised_loops"] == 42
    assert series.weights[:4] == approx([at["loop_weight 1"]] * 4)
    assert series.weights[4] < series.weights[0] / 2
    assert log(1 + series.weights.sum()) == approx(GRID_BETHE - GRID_EXACT) == at["gap"]


@claims(6, "The Bethe lattice")
def _(at):
    assert at["gap"] == 0
    leaves = np.flatnonzero(at.graph.structure.degrees == 1).tolist()
    assert len(leaves) > at["variables"] / 2
    assert at.lab.document.selection.variables.tolist() == leaves


@claims(6, "Wired at random", "B")
def _(at):
    assert at["loop_length"] == 4
    for beat in 1, 2:
        assert at.to(beat).graph.structure.degrees.tolist() == [4] * 64
    lit = at.to(3).lab.document.selection
    reached = {v for a in lit.factors.tolist() for v in at.graph.factor(a).scope}
    assert (len(lit.factors), len(reached), len(lit.variables)) == (4 + 12, 1 + 4 + 12, 1 + 12)


@claims(6, "When loops stop mattering")
def _(at):
    points = {(kind, each.size): each for kind, each in gaps_by_size(sides=[4, 12], J=0.3)}
    assert points["random", 144].loops.mean > points["lattice", 144].loops.mean == 4
    assert points["random", 144].gap < points["random", 16].gap / 5
    assert points["random", 144].gap < points["lattice", 144].gap / 2


@claims(6, "BP cannot tell")
def _(at):
    bethe, belief = at.frame.free_energy, at.frame.beliefs[1]
    gap, miss = at["gap"], belief - at.truth.marginals[0][1]
    assert gap == approx(bethe + at.truth.ln_z)
    for copies in 2, 3:
        assert at.to(copies).graph.variable_count == 3 * copies
        point = run(at.graph)
        assert (point.free_energy, point.beliefs[1]) == approx((copies * bethe, belief))
        was = gap, miss
        gap, miss = bethe + at.truth.ln_z / copies, belief - at.truth.marginals[0][1]
        assert 0 < gap < was[0] / 2 and 0 < miss < was[1] / 2


@claims(7, "Where F is flat")
def _(at):
    assert at["bethe"] == approx(at.frame.free_energy)
    rises = []
    for shift in (0.01, 0.1):
        at.view.shift_to(shift)
        at.lab.settle()
        rises.append(abs(at.frame.message_form - at["bethe"]))
    assert rises[1] > 30 * rises[0] > 0, "the rise is of second order"


@claims(7, "A message is one number", atanh(tanh(0.8) * tanh(1)))
def _(at):
    assert at["field x1 f0"] == approx(1)
    assert at.frame.messages.to_factor[1] == approx((1 + tanh(1)) / 2), "the canvas shows it sent"
    assert at.frame.beliefs[3] == approx(0.5)
    assert [round(x, 3) for x in (tanh(0.8), tanh(1), tanh(0.8) * tanh(1))] == [0.664, 0.762, 0.506]
    assert 0.79 < at.to(4)["field f0 x2"] == approx(atanh(tanh(0.8) * tanh(5)))


@claims(7, "Does a disturbance grow?", 2 * tanh(1))
def _(at):
    assert at.to(2).frame.beliefs == approx(0.5, abs=0.06)
    assert at["cavity_slope 3 0.4"] == approx(2 * tanh(0.4))
    assert at["cavity_slope 3 0.8"] == approx(2 * tanh(0.8))
    field = at["cavity_field 3 0.8"]
    assert 0.5 < field == approx(atanh(tanh(0.8) * tanh(2 * field)))
    assert 2 * at.frame.beliefs[1] - 1 == approx(tanh(3 * field), abs=0.02)
    assert at["critical_coupling 3"] == approx(atanh(1 / 2))


@claims(7, "Balanced on a ridge")
def _(at):
    assert at.frame.verdict.phase is Phase.UNSTABLE
    assert at["bethe"] == approx(-4 * log(2) - 6 * log(cosh(0.8)))
    at.lab.keys("N", "End")
    assert at.frame.free_energy < at["bethe"] - 0.1


@claims(7, "Two valleys and a pass")
def _(at):
    field = 1.0
    for _ in range(200):
        field = atanh(tanh(0.8) * tanh(2 * field))
    assert at["fixed_points"] == 3
    assert abs(2 * at["belief x1 +1"] - 1) == approx(tanh(3 * field))
    assert at["marginal x1 +1"] == approx(0.5)
    assert at["gap"] == approx(log(2), abs=0.02)
    assert len(find_fixed_points(at.to(4).graph.freeze())) == 1


@claims(8, "Everyone changes their mind")
def _(at):
    assert at["belief x1 +1 sweep=20"] < 0.01 and at["belief x1 +1 sweep=21"] > 0.99
    assert 0.5 < at["marginal x1 +1"] == approx(at.truth.marginals[0][1])


@claims(8, "Overshoot", "B")
def _(at):
    assert at["cavity_slope 3 -1"] == approx(-2 * tanh(1))
    assert -1 < at["cavity_slope 3 -0.3"] == approx(-2 * tanh(0.3))


@claims(8, "Take smaller steps")
def _(at):
    assert at["belief x1 +1"] == approx(at.truth.marginals[0][1], abs=0.02)
    assert at.graph.settings.damping == 0.5
    assert at.to(4).frame.verdict.phase is Phase.CONVERGED
    assert run(at.graph, damping=0, schedule="residual").verdict.phase is Phase.CONVERGED
    assert run(at.graph, damping=0, schedule="sequential").verdict.phase is not Phase.CONVERGED
    assert run(families.complete(4, J=0.8), damping=0.9).verdict.phase is Phase.UNSTABLE


@claims(8, "Settled, and impossible", -3 * tanh(1))
def _(at):
    assert round(1 - np.trace(at.frame.snapshot.factor_belief(0)), 2) == 0.88
    assert at.truth.log_weights.max() == approx(1)


@claims(8, "Locally true, globally false")
def _(at):
    assert round(log(2) / 2, 2) == 0.35
    for beta, realisable in ((0.1, True), (0.34, True), (0.36, False)):
        assert realisability(run(at.graph, beta)).realisable == realisable


@claims(9, "Swallow the loops")
def _(at):
    weights = loop_series(at.graph).weights
    assert at["gap"] == approx(LADDER_BETHE - LADDER_EXACT)
    assert weights[:2].sum() > 0.8 * weights.sum()
    assert [at["kikuchi"], at["free_energy"], at.frame.free_energy] == approx([LADDER_EXACT] * 3)


@claims(9, "Overlaps of overlaps", "B")
def _(at):
    assert at["kikuchi_gap"] == approx(GRID_KIKUCHI - GRID_EXACT, abs=1e-8)
    for beat, variables, count in (2, [1, 4], -1), (3, [4], 1):
        assert at.to(beat).lab.workspace.lit.variables.tolist() == variables
        region = at.view.table.currentIndex().row()
        assert at.view.table.model().index(region, 2).data() == f"{count:+}".replace("-", "−")


@claims(9, "The ladder")
def _(at):
    gaps = np.array([GRID_MEAN_FIELD, GRID_BETHE, GRID_KIKUCHI]) - GRID_EXACT
    assert [at["mean_field_gap"], at["gap"], at["kikuchi_gap"]] == approx(gaps, abs=1e-8)


@claims(9, "Choose your own clusters")
def _(at):
    assert len(at.graph.settings.clusters) == 2
    assert at.frame.free_energy == approx(GRID_EXACT)
    assert at["kikuchi_gap"] == approx(0, abs=1e-9)


@claims(9, "Larger is not always better")
def _(at):
    assert at["gap"] == approx(3.9851925861 - 3.6887550310)
    assert at["kikuchi_gap"] <= 3.985 - 4.386 < -at["gap"]
    assert "double loop" in at.frame.verdict.text


@claims(10, "Order from local rules")
def _(at):
    assert at.graph.beta == 1 / 4
    assert at.to(2).graph.beta == approx(ONSAGER_BETA, abs=0.02)
    assert at.to(3).graph.beta > ONSAGER_BETA
    chain = Chain.begin(at.graph.freeze(), np.ones(40_000, int), seed=0).advanced(100)
    assert chain.averages[1::2].mean() > 0.95


@claims(10, "Mean field says 4")
def _(at):
    mean = abs(2 * at.frame.beliefs[1] - 1)
    assert at["critical_temperature mean-field"] == 4
    assert 0.5 < mean == approx(tanh(4 * 0.3 * mean))
    assert bethelab.mean_field(at.graph, beta=0.24).marginals.array == approx(0.5, abs=1e-5)


@claims(10, "Bethe removes the echo", 2 / log(2))
def _(at):
    assert tanh(log(2) / 2) == approx(1 / 3)
    for beta, is_ordered in (0.33, False), (0.36, True):
        assert (run(at.graph, beta, damping=0.3).beliefs.max() > 0.6) == is_ordered


@claims(10, "Kikuchi adds the squares")
def _(at):
    assert at["critical_temperature kikuchi"] == approx(2.4256657340)
    assert at.frame.beliefs == approx(0.5, abs=1e-4)
    assert bethelab.belief_propagation(at.graph).marginals["x1"].max() > 0.7


@claims(10, "Onsager's answer")
def _(at):
    assert at["critical_temperature exact"] == approx(1 / ONSAGER_BETA)
    temperatures, heat = at.view.scan.onsager["heat_capacity"]
    assert temperatures[heat.argmax()] == approx(1 / ONSAGER_BETA)


@claims(10, "The missing twin", log(2))
def _(at):
    first = at["bethe_magnetisation"], at.frame.free_energy
    assert first[0] > 0.99 and at.frame.beliefs[1] > 0.99
    assert (-at.to(2)["bethe_magnetisation"], at.frame.free_energy) == approx(first)
    assert at.frame.beliefs[1] < 0.01 and at["bethe"] == approx(first[1])


@claims(11, "When Z is 1")
def _(at):
    assert not at.graph.observations
    assert [at["z"], exp(-at.frame.free_energy), exp(at.truth.ln_z)] == approx([1, 1, 1])


@claims(11, "When Z is the data's probability")
def _(at):
    assert at.graph.observations == {"grass": "wet"}
    assert at["z"] == approx(exp(at.truth.ln_z))
    assert at["bethe_z"] == approx(exp(-at.frame.free_energy)) != approx(0.5471, rel=0.1)
    assert at.to(4).graph.observations == {"grass": "wet", "street": "wet"}
    assert at["z"] == approx(exp(at.truth.ln_z)) == approx(at["bethe_z"], rel=0.03)
    assert at.truth.marginals[at.graph.index("rain")][1] > 0.95


@claims(11, "Is the coin fair?", (0.1**6 + 0.5**6 + 0.9**6) / 3 / 0.5**6)
def _(at):
    flexible = (0.1**6 + 0.5**6 + 0.9**6) / 3
    assert (at["data_probability"], at["rival_probability"]) == approx((flexible, 0.5**6))


@claims(11, "Occam's razor, for free", "C")
def _(at):
    assert at["bayes_factor"] == approx((2 * 0.09**3 + 0.5**6) / 3 / 0.5**6)
    assert at["free_energy"] == approx(-at.truth.ln_z) == at.frame.free_energy
    assert at.view.second[1] == "fair-coin.bethe"


@claims(12, "Clean a picture")
def _(at):
    before = at["errors_before"]
    assert application_of(at.graph).errors(at.to(2).frame.beliefs) < before / 4


@claims(12, "How smooth is the world?")
def _(at):
    errors = [application_of(at.to(n).graph).errors(run(at.graph).beliefs) for n in (1, 2, 3)]
    assert errors[0] > errors[1] < errors[2]


@claims(12, "Track a walker", "A")
def _(at):
    assert at["errors_after"] < at["errors_before"] / 1.5
    assert at.to(3).graph.settings.max_product
    assert at.to(4)["loops"] == at.graph.variable_count / 2 - 1


@claims(12, "Solve a Sudoku")
def _(at):
    assert application_of(at.graph).errors(at.to(2).frame.beliefs) > 0
    check_solved(at.to(3))


@claims(12, "Colour a map")
def _(at):
    check_solved(at.to(2))


@claims(13, "A code is a factor graph", 16)
def _(at):
    assert (at["variables"], at["factors"], exp(at.truth.ln_z)) == approx((7, 3, 16))


@claims(13, "Filling in erasures")
def _(at):
    assert erased_in_checks(at.graph) == [3, 2, 1]
    for beat, ones in (2, [0.5, 0.5, 0]), (3, [0.5, 1, 0]), (4, [0, 1, 0]):
        assert at.to(beat).frame.beliefs[1::2][[0, 2, 6]] == approx(ones)


@claims(13, "Stuck, but not hopeless", 1)
def _(at):
    received = at.graph.observations
    assert len(received) == 4 and min(erased_in_checks(at.graph)) == 2
    assert at.to(2).graph.observations == received
    assert np.isclose(at.frame.beliefs[1::2], 0.5).sum() == 3
    assert at.truth.ln_z == approx(0), "one codeword fits"


@claims(13, "Long and sparse")
def _(at):
    assert at["channel_errors"] == (at.graph.freeze().observed < 0).sum() > 10
    assert len(erased_in_checks(at.graph)) * 6 == at.graph.variable_count * 3
    at.to(3)
    assert np.isclose(at.frame.beliefs, 0.5).sum() == at["bp_errors"] == 0


@claims(13, "A threshold")
def _(at):
    for change, decodes in ((-0.002, True), (0.002, False)):
        unknown = 1.0
        for _ in range(2000):
            unknown = (at["bp_threshold 3 6 bec"] + change) * (1 - (1 - unknown) ** 5) ** 2
        assert (unknown < 1e-9) == decodes
    assert at["bp_threshold 3 6 bec"] == approx(at.scene.setup.view_options["slider"], abs=5e-4)
    assert at.to(6).view.iteration.now > 0.3
    assert 0.46 < at["map_threshold 3 6 bec"] == approx(0.4881508842)


@claims(13, "Does a real code care?", "B")
def _(at):
    assert at["bp_threshold 3 6 bec"] == approx(0.4294398144)


@claims(14, "Z counts solutions", 7)
def _(at):
    assert at.graph.factor_count == 1
    assert list(at.graph.factor(0).negated) == [True, True, False]
    assert exp(at.truth.ln_z) == approx(7)


@claims(14, "Few clauses: a good count")
def _(at):
    assert at.frame.verdict.phase is Phase.CONVERGED
    assert at["z"] == approx(exp(at.truth.ln_z))
    assert at["bethe_z"] == approx(at["z"], rel=0.05)
    likeliest = at.frame.beliefs[1::2] > 0.5
    assert not (at.truth.configurations[at.truth.log_weights == 0] == likeliest).all(axis=1).any()
    assert at.to(5).view.decimator.outcome.solved


@claims(14, "Counting what is not there", "C")
def _(at):
    assert at.frame.verdict.phase is Phase.CONVERGED
    assert 1 < at["bethe_z"] == approx(exp(-at.frame.free_energy))
    assert at.truth.ln_z == -np.inf


@claims(14, "Wrong even in the limit")
def _(at):
    shown = [at[f"sat_entropy {alpha}"] for alpha in (2, 4, 4.267)]
    assert shown == approx([0.4210, 0.1249, 0.078], abs=0.008)
    assert at.to(3).view.complexity.isHidden() and not at.view.converging.isHidden()
    phases = [run(families.ksat(1000, a), max_sweeps=300).verdict.phase for a in (3, 4.2)]
    assert phases[0] is Phase.CONVERGED and phases[1] is not Phase.CONVERGED


@claims(14, "Clusters of solutions")
def _(at):
    solutions = at.truth.configurations[np.isfinite(at.truth.log_weights)]
    flips = (solutions[:, None] != solutions).sum(axis=2)
    count, cluster = connected_components(flips <= 1)
    assert count == 2 and flips[cluster == 0][:, cluster == 1].min() == 7
    assert at["z"] == approx(len(solutions))
    sizes = np.bincount(cluster)[cluster]
    for beat, size in (2, 4), (3, 2):
        assert at.to(beat)["bethe_z"] == approx(size)
        assert at.frame.beliefs[1::2] == approx(solutions[sizes == size].mean(axis=0), abs=1e-6)
    at.to(4)
    assert not (at.view.converging.isHidden() or at.view.complexity.isHidden())
    assert at.view.entropy.isHidden()
    assert complexity(4.15).value > 0 > complexity(4.4).value
