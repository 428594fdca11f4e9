import math

import numpy as np
import pytest
from scipy.special import entr, rel_entr

import bethelab
from bethelab import InputError, families
from bethelab.analysis import three_spins
from bethelab.analysis.loops.realisability import realisability
from bethelab.analysis.settling import settle
from bethelab.analysis.trials import FAMILIES, AnyTrial, BetheTrial, ProductTrial
from bethelab.quantities import Meter, Request
from oracle import enumerate_graph, random_graph


def listed(family, truth):
    """The oracle's log weights, in the family's order."""
    logs = dict(zip(map(tuple, truth.configurations.tolist()), truth.log_weights, strict=True))
    states = (family.configurations.configuration(k) for k in range(len(family.true)))
    return np.array([logs[tuple(each.tolist())] for each in states])


def dragged(family, chance):
    trial = family.along(chance.uniform(0, 1.5))
    for variable, count in enumerate(family.structure.cardinalities.tolist()):
        if isinstance(family, AnyTrial):
            trial = family.with_probability(trial, chance.integers(len(trial)), chance.random())
        elif count > 1:
            trial = family.with_tail(trial, variable, chance.integers(1, count), chance.random())
    for bond in getattr(family, "bonds", [])[::2]:
        trial = family.with_agreement(trial, bond, chance.random())
    return trial


@pytest.mark.parametrize("kind", [AnyTrial, ProductTrial])
@pytest.mark.parametrize("seed", range(15))
def test_the_gap_of_a_distribution_is_its_kl_divergence(kind, seed):
    graph = random_graph(seed, max_variables=5)
    family, truth = kind(graph), enumerate_graph(graph)
    trial, logs = dragged(family, np.random.default_rng(seed)), listed(family, truth)
    q, score = family.joint(trial), family.score(trial)
    expected = 1, -q @ logs, entr(q).sum(), rel_entr(q, np.exp(logs - truth.ln_z)).sum()
    assert (q.sum(), score.energy, score.entropy, score.gap) == pytest.approx(expected, abs=1e-9)
    assert family.read(family.write(trial)) == pytest.approx(trial, abs=1e-5)


@pytest.mark.parametrize("seed", range(25))
def test_dragged_beliefs_stay_consistent_and_on_a_tree_score_as_their_product(seed):
    graph = random_graph(seed, tree=True, max_variables=5)
    family, truth = BetheTrial(graph), enumerate_graph(graph)
    trial = dragged(family, np.random.default_rng(seed))
    states = np.array([family.configurations.configuration(k) for k in range(len(family.true))])
    q = np.ones(len(states))
    for factor, scope in enumerate(family.scopes):
        table = family.table(trial, factor)
        q *= table[tuple(states[:, list(scope)].T)]
        for axis, variable in enumerate(scope):
            sums = np.moveaxis(table, axis, 0).reshape(table.shape[axis], -1).sum(axis=1)
            assert sums == pytest.approx(family.marginal(trial, variable), abs=1e-10)
    for variable, degree in enumerate(graph.structure.degrees.tolist()):
        q *= family.marginal(trial, variable)[states[:, variable]] ** (1.0 - degree)
    divergence = rel_entr(q, np.exp(listed(family, truth) - truth.ln_z)).sum()
    assert family.score(trial).gap == pytest.approx(divergence, abs=1e-8)
    assert family.score(family.best).gap == pytest.approx(0, abs=1e-8)
    assert family.read(family.write(trial)) == pytest.approx(trial, abs=1e-5)


def test_a_dragged_belief_keeps_a_strong_bonds_odds_ratio():
    family = BetheTrial(families.chain(2, J=3.0))
    table = family.table(family.with_tail(family.best, 0, 1, 0.9), 0)
    assert table.sum(axis=1) == pytest.approx([0.1, 0.9])
    assert table[0, 0] * table[1, 1] / (table[0, 1] * table[1, 0]) == pytest.approx(math.exp(12))


@pytest.mark.parametrize(
    ("name", "method"),
    [("any", bethelab.exact), ("product", bethelab.mean_field), ("bethe", bethelab.bethe_minimum)],
)
def test_the_path_runs_from_most_entropy_through_the_minimum_to_least_energy(name, method):
    graph = families.grid(2, 3, J=0.6, h=0.1)
    graph.beta = 0.8
    family = FAMILIES[name](graph)
    scores = [family.score(family.along(place)) for place in np.linspace(0, 2, 21)]
    assert (scores[0].energy, scores[0].entropy) == pytest.approx((0, 6 * math.log(2)))
    assert (scores[-1].energy, scores[-1].entropy) == pytest.approx((-0.8 * (4.2 + 0.6), 0))
    assert min(scores, key=lambda score: score.free_energy) is scores[10]
    assert scores[10].free_energy == pytest.approx(method(graph).free_energy)


def test_weight_on_a_forbidden_configuration_costs_infinite_energy():
    code = families.hamming()
    family, product = AnyTrial(code), ProductTrial(code)
    assert family.score(family.uniform).entropy == pytest.approx(math.log(16))
    assert product.score(product.uniform).gap == math.inf
    assert product.score(product.best).gap < math.inf


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("words", ["1,2,3", "a,b", "-1,1,1,1", "nan,1,1,1", "0,0,0,0"])
def test_bad_numbers_are_refused(name, words):
    with pytest.raises(InputError, match="a trial"):
        FAMILIES[name](families.chain(2)).read(words)


def test_a_large_model_is_refused():
    with pytest.raises(InputError, match="configurations"):
        ProductTrial(families.chain(17))


@pytest.mark.parametrize("coupling", [-0.34, -0.35, -2.0, 2.0])
def test_bp_leaves_the_tetrahedron_when_no_distribution_has_its_beliefs(coupling):
    graph = families.complete(3, J=coupling)
    family, t = BetheTrial(graph), math.tanh(coupling)
    if coupling < 1:  # A cold ferromagnet's beliefs choose a side.
        point = three_spins.correlations(family, family.best, three_spins.bonds_of(graph))
        assert point == pytest.approx([t] * 3)
        is_crossed = three_spins.nearest_face(point).is_crossed
        assert is_crossed == (t < -1 / 3) != realisability(settle(graph)).realisable
    assert three_spins.true_correlations(family) == pytest.approx([(t + t * t) / (1 + t**3)] * 3)


def test_as_it_cools_the_truth_stops_at_a_face_and_bp_goes_on_to_a_corner():
    true, bethe = three_spins.cooling_paths(families.complete(3, J=-0.5))
    assert not any(three_spins.nearest_face(point).is_crossed for point in true)
    ends = np.array([true[0], true[-1], bethe[-1]])
    assert ends == pytest.approx(np.outer([0, -1 / 3, -1], np.ones(3)), abs=0.01)
    with pytest.raises(InputError, match="three unobserved spins"):
        three_spins.bonds_of(families.chain(3))


def test_a_lesson_can_quote_a_trial():
    meter = Meter(families.chain(2, J=1.0))

    def quoted(words):
        return meter.measure(Request.of(words.split()))

    assert quoted("trial_gap any 0") == pytest.approx(math.log(math.cosh(1)))
    assert quoted("trial_entropy product 0") == pytest.approx(math.log(4))
    assert quoted("trial_energy bethe 1 beta=2") == pytest.approx(-2 * math.tanh(2))
    assert quoted("trial_free_energy any 2") == -1
    for words in ("trial_gap kikuchi 1", "trial_gap any 3"):
        with pytest.raises(InputError, match="trial"):
            quoted(words)
