import numpy as np
import pytest
from PySide6.QtCore import QPoint

import bethelab
from bethelab.families.examples import example
from bethelab.layout import cards
from bethelab.model.bayesian import find_network
from bethelab_gui.canvas.looks import automatic_look
from bethelab_gui.canvas.looks.cards.geometry import TAB


@pytest.fixture
def network(lab):
    lab.example("sprinkler")
    lab.keys("End")
    return lab


def on_card(lab, name, down):
    geometry, variable = lab.canvas.scene.geometry, lab.graph.index(name)
    return lab.pixel([geometry.variables[variable, 0], geometry.low[variable, 1] + down])


def title(lab, name):
    return on_card(lab, name, cards.TITLE / 2)


def row(lab, name, state):
    return on_card(lab, name, cards.TITLE + (state + 0.5) * cards.ROW)


def arrows(lab):
    found, names = find_network(lab.graph.freeze()), lab.graph.names
    return set(zip(names[found.tails], names[found.heads], strict=True))


def test_a_click_on_a_state_observes_it_and_another_releases_it(network):
    network.click(row(network, "street", 1))
    assert network.graph.observations == {"grass": "wet", "street": "wet"}
    network.click(row(network, "street", 1))
    assert network.graph.observations == {"grass": "wet"}
    network.keys("Ctrl+Z")
    assert network.graph.observations == {"grass": "wet", "street": "wet"}


def test_a_bar_is_as_long_as_its_belief(network):
    network.workspace.hide_exact(True)
    picture, scene = network.canvas.grab().toImage(), network.canvas.scene
    top, bottom = (on_card(network, "sprinkler", cards.TITLE + k * cards.ROW).y() for k in (1, 2))
    middle, width = title(network, "sprinkler").x(), scene.geometry.row_width * scene.camera.scale
    across = range(round(middle - width / 2) - 2, round(middle + width / 2) + 2)
    orange = scene.theme.state(1)
    length = max(
        sum(picture.pixelColor(x, y) == orange for x in across) for y in range(top, bottom)
    )
    belief = bethelab.belief_propagation(network.graph).marginals["sprinkler"][1]
    assert length == pytest.approx(belief * width, abs=2)


def test_editing_leaves_a_network(network):
    before = arrows(network)
    network.drag(title(network, "sprinkler"), title(network, "street"))
    assert arrows(network) == before | {("sprinkler", "street")}
    network.drag(title(network, "street"), title(network, "sky"))
    assert "cycle" in network.notice

    rim = on_card(network, "sky", 0.01)
    network.drag(rim, rim - QPoint(0, 130))
    assert ("sky", "x6") in arrows(network)
    network.click(title(network, "rain"))
    network.keys("Del")
    assert arrows(network) == {
        ("sky", "x6"),
        ("sky", "sprinkler"),
        ("sprinkler", "grass"),
        ("sprinkler", "street"),
    }


def test_an_arrow_holds_two_messages_and_a_tab_the_table(network):
    geometry = network.canvas.scene.geometry
    edge, count = int(geometry.network.arrows[0]), geometry.structure.edge_count
    for message in edge, edge + count:
        network.click(network.message(message))
        assert network.document.selection.message == message
        assert type(network.page).__name__ == "MessagePage"
    network.keys("Del")
    assert ("sky", "sprinkler") not in arrows(network)
    network.click(network.factor(3))
    assert network.document.selection.factor == 3


def test_cards_make_way_for_one_that_is_dragged_among_them(network):
    network.drag(title(network, "sky"), on_card(network, "rain", -0.2))
    geometry = network.canvas.scene.geometry
    touching = (geometry.low[:, None] < geometry.high) & (geometry.low < geometry.high[:, None])
    assert (touching.all(axis=2) == np.eye(5)).all()
    assert (network.graph.positions[0] != example("sprinkler").positions[0]).any()


def test_no_tab_hides_the_head_of_an_arrow():
    graph = bethelab.FactorGraph()
    graph.add_variable("child", 2, position=(0, 0))
    for parent, x in enumerate(np.linspace(-7, 7, 11)):
        graph.add_variable(f"parent {parent}", 2, position=(x, -4))
        graph.add_factor([parent + 1], [0.5, 0.5])
    table = graph.add_factor([*range(1, 12), 0], np.full([2] * 12, 0.5))
    geometry = automatic_look(graph).geometry(graph)
    tips = geometry.edge_factors[geometry.is_arrow]
    assert len(tips) == 11
    assert np.abs(tips - geometry.factors[table]).max(axis=1).min() == pytest.approx(TAB / 2)


def test_a_saved_network_reopens_as_cards(tmp_path):
    bethelab.save(example("sprinkler"), tmp_path / "network.bethe")
    assert automatic_look(bethelab.load(tmp_path / "network.bethe")).name == "cards"
