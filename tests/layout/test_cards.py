import numpy as np
import pytest

import bethelab
from bethelab import FactorGraph
from bethelab.layout import arrange, cards
from bethelab.model.bayesian import find_network


def random_network(count, most_states=5, seed=0):
    random, graph = np.random.default_rng(seed), FactorGraph()
    for child in range(count):
        graph.add_variable(f"variable number {child}", int(random.integers(2, most_states + 1)))
        scope = [*np.unique(random.integers(child, size=2) if child % 9 else []).astype(int), child]
        shape = [graph.cardinality(variable) for variable in scope]
        graph.add_factor(scope, random.dirichlet(np.ones(shape[-1]), shape[:-1]))
    return graph


def overlaps(centres, sizes):
    touching = np.abs(centres[:, None] - centres) < (sizes[:, None] + sizes) / 2
    return (touching.all(axis=2).sum() - len(centres)) // 2


@pytest.mark.parametrize("layout", ["auto", "layers"])
@pytest.mark.parametrize(("count", "most_states"), [(2, 2), (6, 3), (20, 15), (120, 5)])
def test_no_two_cards_of_a_network_overlap(layout, count, most_states):
    graph = random_network(count, most_states)
    assert overlaps(arrange(graph, layout).positions, cards.card_sizes(graph) + 0.2) == 0


def test_alarm_fits_a_small_window_in_legible_letters(reference_data):
    graph = bethelab.load(reference_data / "corpus/bif/alarm.bif")
    centres, sizes = arrange(graph).positions, cards.card_sizes(graph)
    extent = (centres + sizes / 2).max(axis=0) - (centres - sizes / 2).min(axis=0)
    assert cards.FONT * ((810, 570) / extent).min() >= 10
    network = find_network(graph.freeze())
    drops = centres[network.heads, 1] - centres[network.tails, 1]
    assert (drops > 0.3).sum() > 2 * (drops < -0.3).sum()
    _, passes_under = cards.arrow_curves(centres, sizes, network.tails, network.heads)
    assert passes_under.sum() <= 1


@pytest.mark.parametrize("side", [0, 3, 12, 30])
def test_cards_are_separated_wherever_they_stand(side):
    random = np.random.default_rng(0)
    sizes = np.column_stack([np.full(90, 1.2), random.uniform(0.6, 2, 90)])
    centres = cards.separated(random.uniform(0, side, (90, 2)), sizes)
    assert overlaps(centres, sizes) == 0
    assert (cards.separated(centres, sizes) == centres).all()


def test_an_arrow_runs_from_rim_to_rim_and_round_a_card_in_its_way():
    centres, sizes = np.array([[0.0, 0], [2, 0], [4, 0]]), np.ones((3, 2))
    (direct, detour), _ = cards.arrow_curves(centres, sizes, np.array([0, 0]), np.array([1, 2]))
    assert direct.tolist() == [[0.5, 0], [1, 0], [1.5, 0]]
    points = cards.along(detour, np.linspace(0, 1, 99))
    assert np.abs(points - centres[1]).max(axis=1).min() > 0.5
    assert np.abs(points[[0, -1]] - centres[[0, 2]]).max(axis=1) == pytest.approx(0.5)
