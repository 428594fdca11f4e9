"""What the shipped lessons say, scene by scene, set against enumeration and closed forms.

A claim gets `at`: the scene as it stands in a real window. `at["gap"]` is a number that the scene's
text shows, and `at.truth` the enumerated model.
"""

from dataclasses import replace
from math import atanh, comb, cosh, e, exp, log, sinh, sqrt, tanh

import numpy as np
from pytest import approx

import bethelab
from bethelab import families
from bethelab.analysis.fixed_points.search import find_fixed_points
from bethelab.analysis.loops.loop_series import loop_series
from bethelab.analysis.loops.realisability import realisability
from bethelab.bp.solve import solve
from bethelab.model import Kind
from bethelab.run.verdict import Phase
from bethelab.sat.population import complexity
from oracle import enumerate_graph

CLAIMS = {}
GRID_EXACT, GRID_BETHE, GRID_MEAN_FIELD = -8.0906794664, -7.9617759117, -7.5920802038
GRID_KIKUCHI, LADDER_EXACT, LADDER_BETHE = -8.0902557408, -5.1921260852, -5.1140232222
TRIANGLE_GAP = 2.7978461209 - 3.3807840331


def claims(lesson, title):
    return lambda check: CLAIMS.setdefault((lesson, title), check)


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


@claims(1, "Weights, and their sum")
def _(at):
    assert at["z"] == approx(4 * cosh(0.5))
    assert len(at.truth.log_weights) == 4


@claims(1, "Energy is a log weight")
def _(at):
    assert at.truth.configurations[at.truth.log_weights.argmax()].all()
    assert at.truth.log_weights.max() == approx(6.9)
    assert -at.truth.log_weights.max() < at["energy"] == approx(energy_and_entropy(at.graph)[0])


@claims(1, "One dial: temperature")
def _(at):
    assert at["entropy beta=0"] == approx(9 * log(2))
    assert 0.1 > at["entropy beta=3"] == approx(energy_and_entropy(at.graph, 3)[1])
    assert at.view.quantity.attribute == "entropy"
    assert {curve.method for curve in at.view.plot.lines} <= {"exact"}


@claims(1, "The free energy")
def _(at):
    assert at["energy"] - at["entropy"] == approx(GRID_EXACT) == at["free_energy"]
    return -9 * log(2)


@claims(1, "Why anyone wants Z")
def _(at):
    assert round(at["variables"] * log(2, 10)) == 30
    assert at["bethe"] == approx(at["free_energy"], rel=0.01)


@claims(2, "Push the sums inside")
def _(at):
    assert [at.graph.factor(a).scope for a in range(5)] == [(0,), (0, 1), (1, 2), (2,), (1,)]
    assert list(at.graph.factor_names) == list("ABCDE")
    at.lab.keys("Right")
    assert at.sent() == ["D → x₃"]
    at.lab.keys("Right")
    assert at.sent() == ["x₃ → C"]


@claims(2, "From a factor: multiply and sum")
def _(at):
    assert (at["message x3 C 0"], at["message x3 C 1"]) == approx((0.2, 0.8))
    at.lab.keys("Right")
    assert at.sent() == ["C → x₂"]
    return 2.6 / 4


@claims(2, "From a variable: just multiply")
def _(at):
    assert (at["message C x2 0"], at["message E x2 0"]) == approx((0.35, 2 / 3))
    at.lab.keys("Right")
    assert at.sent() == ["x₂ → B"]
    assert (round(0.35 * 2 / 3, 3), round(0.65 / 3, 3)) == (0.233, 0.217)
    return 0.65 / 1.35


@claims(2, "A belief at the root")
def _(at):
    for value in (at["belief x1 1"], at["marginal x1 1"], at.frame.beliefs[1]):
        assert value == approx(at.truth.marginals[0][1])
    at.lab.keys(*["Right"] * 7)
    assert at.frame.position == 2 * at.graph.structure.edge_count
    assert at.frame.beliefs == approx(np.concatenate(at.truth.marginals))


@claims(2, "No one in charge")
def _(at):
    truth = at.truth.marginals[6][1]
    assert at["belief x7 +1 sweep=5"] == approx(truth) == at["marginal x7 +1"]
    assert at["belief x7 +1 sweep=2"] != approx(truth, abs=0.01)
    assert run(at.graph, tol=0, max_sweeps=4).beliefs[13] != approx(truth, abs=0.01)


@claims(3, "Made of its marginals")
def _(at):
    point, states = at.frame.snapshot, at.truth.configurations
    product = np.ones(len(states))
    for a in range(at.graph.factor_count):
        product *= point.factor_belief(a)[tuple(states[:, list(at.graph.factor(a).scope)].T)]
    for i, degree in enumerate(at.graph.structure.degrees):
        product *= point.beliefs[2 * i + states[:, i]] ** (1 - degree)
    assert product == approx(np.exp(at.truth.log_weights - at.truth.ln_z))
    assert at["product_sum"] == approx(1)


@claims(3, "Count everything once")
def _(at):
    assert at["degree x4"] == 3
    return -2


@claims(3, "The Bethe free energy")
def _(at):
    assert (at["bethe_energy"], at["bethe_entropy"]) == approx(energy_and_entropy(at.graph))
    assert at["bethe"] == approx(-at.truth.ln_z) == at["free_energy"]


@claims(3, "Only at the end")
def _(at):
    assert at.lab.workspace.plots_belief_form
    at.lab.keys("Shift+Right")
    assert at.frame.belief_form == approx(at["bethe sweep=1"])
    assert max(at.frame.belief_form, at.frame.message_form) < -at.truth.ln_z - 0.01
    at.lab.keys("End")
    assert at.frame.belief_form == approx(at.frame.message_form)


@claims(3, "Does strength matter?")
def _(at):
    assert at.graph.beta == 4
    assert at.frame.free_energy == approx(-at.truth.ln_z)
    return "B"


@claims(4, "One more factor")
def _(at):
    assert at.graph.factor(at.lab.document.selection.factor).scope == (4, 5)
    assert at.frame.verdict.phase is Phase.CONVERGED
    assert 0.1 < at["gap"] == approx(at.frame.free_energy + at.truth.ln_z)
    errors = np.abs(at.frame.beliefs - np.concatenate(at.truth.marginals))
    assert at["belief_error"] == approx(errors.max())
    at.lab.keys("Del")
    assert at["gap"] == at["belief_error"] == 0


@claims(4, "Hearing your own echo")
def _(at):
    assert at["belief x1 +1"] > at["marginal x1 +1"] == approx(at.truth.marginals[0][1])
    assert at["marginal x1 +1"] > 0.5


@claims(4, "What one loop is worth")
def _(at):
    assert round(tanh(0.5), 3) == 0.462
    assert at.frame.free_energy == approx(-5 * log(2 * cosh(0.5)))
    return 1 + tanh(0.5) ** 5


@claims(4, "The other sign")
def _(at):
    assert (at["z_ratio"], at["gap"]) == approx((1 - tanh(1) ** 3, TRIANGLE_GAP))
    return "C"


@claims(4, "The loop series")
def _(at):
    series = loop_series(at.graph)
    assert at["generalised_loops"] == 42
    assert series.weights[:4] == approx([at["loop_weight 1"]] * 4)
    assert series.weights[4] < series.weights[0] / 2
    assert log(1 + series.weights.sum()) == approx(GRID_BETHE - GRID_EXACT) == at["gap"]


@claims(5, "Where F is flat")
def _(at):
    assert at.frame.free_energy == approx(at["bethe"])
    rises = []
    for shift in (0.01, 0.1):
        at.view.shift_to(shift)
        at.lab.settle()
        rises.append(abs(at.frame.message_form - at["bethe"]))
    assert rises[1] > 30 * rises[0] > 0, "the rise is of second order"


@claims(5, "A message is one number")
def _(at):
    assert at["field x1 f0"] == approx(1)
    assert at.frame.messages.to_factor[1] == approx((1 + tanh(1)) / 2), "the canvas shows it sent"
    assert at.frame.beliefs[3] == approx(0.5)
    assert [round(x, 3) for x in (tanh(0.8), tanh(1), tanh(0.8) * tanh(1))] == [0.664, 0.762, 0.506]
    return atanh(tanh(0.8) * tanh(1))


@claims(5, "Does a whisper grow?")
def _(at):
    assert round(atanh(1 / 2), 3) == 0.549
    assert at.frame.verdict.phase is Phase.CONVERGED
    return 2 * tanh(0.5)


@claims(5, "Balanced on a ridge")
def _(at):
    assert at.frame.verdict.phase is Phase.UNSTABLE
    assert at["spectral_radius"] == approx(2 * tanh(0.8))
    assert at["bethe"] == approx(-4 * log(2) - 6 * log(cosh(0.8)))
    at.lab.keys("N", "End")
    assert at.frame.free_energy < at["bethe"] - 0.1


@claims(5, "Two valleys and a pass")
def _(at):
    field = 1.0
    for _ in range(200):
        field = atanh(tanh(0.8) * tanh(2 * field))
    assert abs(2 * at["belief x1 +1"] - 1) == approx(tanh(3 * field))
    assert (at["fixed_points"], at["marginal x1 +1"]) == approx((3, 0.5))
    assert at["gap"] == approx(log(2), abs=0.02)
    assert len(find_fixed_points(at.graph.freeze(0.6))) == 1


@claims(6, "Everyone changes their mind")
def _(at):
    assert at["belief x1 +1 sweep=20"] < 0.01 and at["belief x1 +1 sweep=21"] > 0.99
    assert 0.5 < at["marginal x1 +1"] == approx(at.truth.marginals[0][1])


@claims(6, "Overshoot")
def _(at):
    assert at.frame.verdict.period == 2
    assert at["belief x1 +1"] == approx(at.truth.marginals[0][1], abs=0.02)
    assert at["spectral_radius"] == approx(2 * tanh(1), abs=0.02)
    assert run(at.graph, 0.3).verdict.phase is Phase.CONVERGED
    return "B"


@claims(6, "Take smaller steps")
def _(at):
    assert at.graph.settings.damping == 0.5
    assert at.frame.verdict.phase is Phase.CONVERGED
    assert at.frame.beliefs[1] == approx(at["belief x1 +1"])
    assert run(families.complete(4, J=0.8), damping=0.9).verdict.phase is Phase.UNSTABLE


@claims(6, "Settled, and impossible")
def _(at):
    assert round(1 - np.trace(at.frame.snapshot.factor_belief(0)), 2) == 0.88
    assert at.truth.log_weights.max() == approx(1)
    assert at["energy"] == approx(energy_and_entropy(at.graph)[0])
    return -3 * tanh(1)


@claims(6, "Locally true, globally false")
def _(at):
    assert at.frame.beliefs == approx(np.concatenate(at.truth.marginals))
    # Each of the two unequal pairs of a bond is believed too likely by this much.
    assert at["joint_distance"] == approx((1 / (1 + exp(-2)) - 2 / 3) / 2)
    for change, realisable in ((-0.01, True), (0.01, False)):
        assert realisability(run(at.graph, log(2) / 2 + change)).realisable == realisable


@claims(7, "Every guess gives a bound")
def _(at):
    assert (at["mean_field"], at["free_energy"]) == approx((GRID_MEAN_FIELD, GRID_EXACT))
    assert at.frame.free_energy == approx(GRID_MEAN_FIELD)


@claims(7, "One spin at a time")
def _(at):
    assert at["mean_field_belief x5 +1"] > at["marginal x5 +1"] == approx(at.truth.marginals[4][1])
    at.lab.keys("Right", "Right", "Right", "End")
    assert np.diff(at.lab.player.curve.message_form).max() < 1e-12
    means = 2 * at.frame.beliefs[1::2] - 1
    assert means[4] == approx(tanh(0.1 + 0.5 * means[1::2].sum()))


@claims(7, "Wrong even on a tree")
def _(at):
    assert at.frame.free_energy == approx(-log(4))
    assert at["gap"] == 0
    return log(cosh(0.8))


@claims(7, "A choice that nobody made")
def _(at):
    mean = abs(2 * at["mean_field_belief x1 +1"] - 1)
    assert 0.5 < mean == approx(tanh(1.6 * mean))
    assert at["marginal x1 +1"] == approx(0.5)
    assert bethelab.mean_field(at.graph, beta=1.2).marginals["x1"][1] == approx(0.5, abs=1e-5)


@claims(7, "Where mean field is right")
def _(at):
    mean = at["curie_weiss_magnetisation 1.5 0.1"]
    assert 0 < mean == approx(tanh(1.5 * mean + 0.1))
    totals = 2 * np.arange(21) - 20
    weights = [comb(20, k) * exp(1.5 * (m * m - 20) / 40 + 0.1 * m) for k, m in enumerate(totals)]
    assert at["curie_weiss_gap 20 1.5 0.1"] == approx(
        (at.frame.free_energy + log(sum(weights))) / 20
    )
    assert 0 < at["curie_weiss_gap 1000 1.5 0.1"] < at["curie_weiss_gap 20 1.5 0.1"] / 100


@claims(7, "Safe, or close?")
def _(at):
    assert at["mean_field_gap"] > 0 > at["gap"] == approx(TRIANGLE_GAP)
    return "B"


@claims(8, "Swallow the loops")
def _(at):
    weights = loop_series(at.graph).weights
    assert at["gap"] == approx(LADDER_BETHE - LADDER_EXACT)
    assert weights[:2].sum() > 0.8 * weights.sum()


@claims(8, "Add, then take back")
def _(at):
    assert [at["kikuchi"], at["free_energy"], at.frame.free_energy] == approx([LADDER_EXACT] * 3)


@claims(8, "Overlaps of overlaps")
def _(at):
    assert at["kikuchi_gap"] == approx(GRID_KIKUCHI - GRID_EXACT, abs=1e-8)
    return "B"


@claims(8, "The ladder")
def _(at):
    gaps = np.array([GRID_MEAN_FIELD, GRID_BETHE, GRID_KIKUCHI]) - GRID_EXACT
    assert [at["mean_field_gap"], at["gap"], at["kikuchi_gap"]] == approx(gaps, abs=1e-8)


@claims(8, "Choose your own clusters")
def _(at):
    assert len(at.graph.settings.clusters) == 2
    assert at.frame.free_energy == approx(GRID_EXACT)
    assert at["kikuchi_gap"] == approx(0, abs=1e-9)


@claims(8, "Larger is not always better")
def _(at):
    marked = [at.graph.factor(a).scope for a in at.scene.setup.selection.factors]
    assert marked == [(0, 1), (0, 2), (1, 2)]
    assert at["gap"] == approx(3.9851925861 - 3.6887550310)
    assert at["kikuchi_gap"] <= 3.985 - 4.386 < -at["gap"]


@claims(9, "Order from local rules")
def _(at):
    assert np.abs(2 * run(at.graph).beliefs - 1).mean() > 0.6
    assert run(at.graph, 0.3).beliefs == approx(0.5, abs=1e-6)


@claims(9, "Mean field says 4")
def _(at):
    mean = abs(2 * at.frame.beliefs[1] - 1)
    assert at["critical_temperature mean-field"] == 4
    assert 0.5 < mean == approx(tanh(4 * 0.3 * mean))
    assert bethelab.mean_field(at.graph, beta=0.24).marginals.array == approx(0.5, abs=1e-5)
    assert bethelab.mean_field(families.ring(8, J=1)).marginals["x1"].max() > 0.9


@claims(9, "Bethe removes the echo")
def _(at):
    assert at["spectral_radius"] == approx(3 * tanh(0.3), abs=1e-5)
    return 2 / log(2)


@claims(9, "Kikuchi adds the squares")
def _(at):
    assert at["critical_temperature kikuchi"] == approx(2.4256657340)
    assert round(1 / at.graph.beta, 2) == 2.63
    assert at.frame.beliefs == approx(0.5, abs=1e-4)
    assert bethelab.belief_propagation(at.graph).marginals["x1"].max() > 0.7


@claims(9, "Onsager's answer")
def _(at):
    assert sinh(2 / at["critical_temperature exact"]) == approx(1)
    assert at["critical_temperature exact"] == approx(2 / log(1 + sqrt(2)))
    heat = [bethelab.thermodynamics(at.graph, beta=b).heat_capacity for b in (0.3, 0.42, 0.55)]
    assert heat[1] > max(heat[0], heat[2])


@claims(9, "The missing twin")
def _(at):
    assert abs(at["bethe_magnetisation"]) > 0.99
    assert at["magnetisation"] == approx(0, abs=1e-9)
    return log(2)


@claims(10, "A code is a factor graph")
def _(at):
    assert (at["variables"], at["factors"], exp(at.truth.ln_z)) == approx((7, 3, 16))
    return 16


@claims(10, "Filling in erasures")
def _(at):
    assert at["channel_errors"] == (at.graph.freeze().observed < 0).sum() == 3
    assert 1 in erased_in_checks(at.graph) and max(erased_in_checks(at.graph)) > 1
    assert at["bp_errors"] == 0


@claims(10, "Stuck, but not hopeless")
def _(at):
    assert at["channel_errors"] == 3 and min(erased_in_checks(at.graph)) == 2
    assert np.isclose(at.frame.beliefs[1::2], 0.5).sum() == 3
    assert at.truth.ln_z == approx(0), "one codeword fits"
    return 0


@claims(10, "Long and sparse")
def _(at):
    assert at["channel_errors"] == (at.graph.freeze().observed < 0).sum() > 10
    assert len(erased_in_checks(at.graph)) * 6 == at["variables"] * 3
    at.lab.keys("End")
    assert np.isclose(at.frame.beliefs, 0.5).sum() == at["bp_errors"] == 0


@claims(10, "Two thresholds")
def _(at):
    for change, decodes in ((-0.002, True), (0.002, False)):
        unknown = 1.0
        for _ in range(2000):
            unknown = (at["bp_threshold 3 6 bec"] + change) * (1 - (1 - unknown) ** 5) ** 2
        assert (unknown < 1e-9) == decodes
    assert at["map_threshold 3 6 bec"] == approx(0.4881508842)


@claims(10, "Does a real code care?")
def _(at):
    assert at["bp_threshold 3 6 bec"] == approx(0.4294398144)
    return "B"


@claims(11, "Z counts solutions")
def _(at):
    assert at.graph.factor_count == 1
    assert list(at.graph.factor(0).negated) == [True, True, False]
    assert exp(at.truth.ln_z) == approx(7)
    return 7


@claims(11, "Few clauses: a good count")
def _(at):
    assert at.frame.verdict.phase is Phase.CONVERGED
    assert at["z"] == approx(exp(at.truth.ln_z))
    assert at["bethe_z"] == approx(at["z"], rel=0.05)


@claims(11, "Counting what is not there")
def _(at):
    assert at.frame.verdict.phase is Phase.CONVERGED
    assert 1 < at["bethe_z"] == approx(exp(-at.frame.free_energy))
    assert at.truth.ln_z == -np.inf
    return "C"


@claims(11, "Wrong even in the limit")
def _(at):
    shown = [at[f"sat_entropy {alpha}"] for alpha in (2, 4, 4.267)]
    assert shown == approx([0.4210, 0.1249, 0.078], abs=0.008)


@claims(11, "Why it fails")
def _(at):
    assert not (at.view.converging.isHidden() or at.view.complexity.isHidden())
    assert at.view.entropy.isHidden()
    assert complexity(4.15).value > 0 > complexity(4.4).value
    phases = [run(families.ksat(1000, a), max_sweeps=300).verdict.phase for a in (3, 4.2)]
    assert phases[0] is Phase.CONVERGED and phases[1] is not Phase.CONVERGED


@claims(12, "When Z is 1")
def _(at):
    assert not at.graph.observations
    assert [at["z"], at["bethe_z"], exp(at.truth.ln_z)] == approx([1, 1, 1])


@claims(12, "When Z is the data's probability")
def _(at):
    assert at.graph.observations == {"grass": "wet", "street": "wet"}
    assert at["z"] == approx(exp(at.truth.ln_z)) != at["bethe_z"]


@claims(12, "Is the coin fair?")
def _(at):
    flexible = (0.1**6 + 0.5**6 + 0.9**6) / 3
    assert (at["data_probability"], at["rival_probability"]) == approx((flexible, 0.5**6))
    return flexible / 0.5**6


@claims(12, "Occam's razor, for free")
def _(at):
    assert at["bayes_factor"] == approx((2 * 0.09**3 + 0.5**6) / 3 / 0.5**6)
    return "C"


@claims(12, "One toss at a time")
def _(at):
    assert at["free_energy"] == approx(-at.truth.ln_z) == at.frame.free_energy
    assert at.view.second[1] == "fair-coin.bethe"
    assert at["bayes_factor"] == approx(e**at.truth.ln_z * 2**6)
