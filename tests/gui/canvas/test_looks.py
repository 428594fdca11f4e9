import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF

import bethelab
from bethelab import InputError, families
from bethelab.families.examples import example
from bethelab.layout import ensure_positions
from bethelab.model.graph import LOOK_NAMES
from bethelab_gui.canvas import cache
from bethelab_gui.canvas.looks import LOOKS, geometry_of, look_of, with_look
from bethelab_gui.main import launch

GRAPH_LOOKS = [name for name in LOOKS if name != "board"]


@pytest.mark.parametrize(
    ("build", "name"),
    [
        (lambda: example("tree"), "factors"),
        (lambda: example("triangle"), "factors"),
        (lambda: example("grid"), "edges"),
        (lambda: families.torus(30, 30), "pixels"),
        (lambda: families.chain(1_000), "edges"),
        (bethelab.FactorGraph, "factors"),
    ],
)
def test_a_model_opens_in_the_look_that_suits_it(build, name):
    assert look_of(ensure_positions(build())).name == name


def test_every_look_can_be_saved():
    assert set(LOOKS) <= set(LOOK_NAMES)


def test_a_look_that_cannot_show_the_model_is_refused_or_gives_way():
    graph = with_look(families.grid(3, 3), "edges")
    graph.add_factor([0, 1, 2], np.ones((2, 2, 2)))
    assert look_of(graph).name == "factors"
    with pytest.raises(InputError, match="at most two variables"):
        with_look(graph, "edges")


def test_one_key_goes_round_the_looks_and_the_choice_is_saved_and_undone(lab, tmp_path):
    lab.example("grid")
    frame, seen = lab.workspace.frame, []
    for _ in GRAPH_LOOKS:
        lab.keys("L")
        seen.append(lab.canvas.scene.look.name)
    assert seen == ["pixels", "matrix", "cards", "factors", "edges"]
    lab.keys("Shift+L", "L")
    assert lab.workspace.frame is frame
    lab.keys("Ctrl+Z")
    bethelab.save(lab.graph, tmp_path / "grid.bethe")
    lab.example("grid")
    lab.window.files.open(tmp_path / "grid.bethe")
    lab.settle()
    assert lab.canvas.scene.look.name == "factors"


def test_no_edit_changes_the_look_and_a_drawing_stays_a_factor_graph(lab):
    lab.show(families.chain(8))
    lab.keys("V")
    assert (look_of(lab.graph).name, lab.canvas.scene.look.name) == ("edges", "factors")
    lab.show(bethelab.FactorGraph())
    lab.keys(*"V" * 9)
    assert look_of(lab.graph).name == "factors"


@pytest.mark.parametrize("name", ["factors", "edges", "pixels"])
def test_selecting_stepping_and_editing_work_in_each_look(lab, name):
    lab.show(with_look(families.grid(3, 3, J=0.5, h=0.2), name))
    edge_count = lab.graph.structure.edge_count
    lab.click(lab.factor(3))
    assert lab.document.selection.factor == 3
    for message in (4, edge_count + 4):
        lab.click(lab.message(message))
        assert lab.document.selection.message == message
    lab.keys("Right")
    assert lab.player.position == edge_count
    lab.drag(lab.variable("x1"), lab.variable("x5") + QPoint(2, 2))
    assert lab.graph.factor(lab.graph.factor_count - 1).scope == (0, 4)
    assert lab.canvas.scene.look.name == name


@pytest.mark.parametrize("name", GRAPH_LOOKS)
def test_messages_are_sent_by_hand_and_taken_back_one_by_one_in_each_look(lab, name):
    lab.show(with_look(families.grid(2, 3, J=0.5, h=0.2), name))
    lab.keys("Home", "W")
    graph, count = lab.graph, 2 * lab.graph.structure.edge_count

    def sent():
        return set(range(count)) - set(lab.workspace.frame.unsent.tolist())

    lab.double_click(lab.message(4))
    lab.click(lab.message(count // 2 + 5))
    lab.keys("Return")
    assert sent() == {4, count // 2 + 5}
    assert lab.graph is graph
    lab.keys("Left")
    assert sent() == {4}


def test_a_slow_picture_is_drawn_anew_once_the_camera_rests(lab, monkeypatch):
    monkeypatch.setattr(cache, "_SECONDS_AT_A_TIME", 0)
    lab.show(families.grid(20, 20))

    def drawn():
        lab.canvas.repaint()
        lab.wait(lambda: not lab.canvas._cache.unfinished)
        return lab.canvas.grab().toImage()

    whole = drawn()
    lab.canvas.pan(QPointF(500, 0))
    assert drawn() != whole
    lab.canvas.fit()
    assert drawn() == whole


def test_a_new_tile_hides_no_other(lab):
    lab.show(with_look(families.grid(3, 3), "pixels"))
    lab.double_click(lab.pixel((0.55, 0.55)))
    assert lab.graph.positions[-1].tolist() == [3, 1]


@pytest.mark.parametrize("name", ["factors", "edges"])
@pytest.mark.parametrize("shape", [(3, 3), (4, 6), (14, 12)])
def test_no_edge_of_a_torus_crosses_the_lattice(name, shape):
    geometry = geometry_of(with_look(families.torus(*shape, h=0.1), name))
    assert np.hypot(*(geometry.edge_factors - geometry.edge_variables).T).max() < 0.51


def test_a_long_bond_that_closes_a_chain_is_drawn_whole():
    graph = families.chain(6)
    factor = graph.add_factor([0, 5], np.ones((2, 2)))
    geometry = geometry_of(graph)
    assert (geometry.edge_factors[-2:] == geometry.factors[factor]).all()


def test_the_command_line_refuses_an_unknown_look(capsys):
    assert launch(["--look", "dots"]) == 2
    assert "dots" in capsys.readouterr().err
