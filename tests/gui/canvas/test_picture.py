from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage, QPainter

from bethelab import FactorGraph, belief_propagation, families
from bethelab.analysis.messages import ready_messages
from bethelab.families.examples import example
from bethelab.model import tables
from bethelab.run.frames import frame_of
from bethelab.run.methods import method_of
from bethelab_gui.base.layers import Layers
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import DARK, LIGHT
from bethelab_gui.canvas.geometry import Visible
from bethelab_gui.canvas.looks import geometry_of, with_look
from bethelab_gui.canvas.names import names_of
from bethelab_gui.canvas.painting import paint_scene
from bethelab_gui.canvas.scene import Scene

pytestmark = pytest.mark.usefixtures("qapp")


def scene_of(graph, look="factors", **fields):
    geometry = geometry_of(graph := with_look(graph, look))
    return Scene(
        graph, Visible(geometry, geometry.look.fitted(geometry, 800, 600)), LIGHT, **fields
    )


def pixels(paint):
    """Rows, columns, and red, green and blue."""
    image = QImage(800, 600, QImage.Format.Format_RGBX8888)
    image.fill(LIGHT.canvas)
    with QPainter(image) as painter:
        paint(painter)
    return np.frombuffer(image.constBits(), np.uint8).reshape(600, 800, 4)[..., :3].astype(int)


def picture(scene):
    return pixels(lambda painter: paint_scene(painter, scene))


def is_inked(colours):
    return np.abs(colours - QColor(LIGHT.canvas).getRgb()[:3]).max(axis=-1) > 25


def pixel_at(scene, point):
    x, y = scene.camera.to_screen(np.asarray(point, float)).round().astype(int)
    return y, x


def hops(graph):
    """The frame before each half sweep, and the frame after it."""
    run, half = method_of(graph.settings).begin(graph), graph.structure.edge_count
    before = frame_of(run, None, True)
    while run.position != run.end:
        run.seek(before.position + half)
        yield before, (before := frame_of(run, before.position, True))


def bond(J, beta=1.0):
    """Its width in pixels, and the share of its length that is inked: neither needs colour."""
    graph = families.chain(2, J=J)
    graph.beta = beta
    scene = scene_of(graph, "edges")
    (y, left), (_, right) = pixel_at(scene, (0.25, 0)), pixel_at(scene, (0.75, 0))
    inked = is_inked(picture(scene)[y - 30 : y + 30, left:right])
    return inked.sum(axis=0).max(), inked.any(axis=0).mean()


def test_a_bond_shows_its_strength_by_its_width_and_its_sign_by_dashes():
    weak, strong, repulsive = bond(0.2), bond(1.5), bond(-1.5)
    assert strong[0] > 2 * weak[0] and repulsive[0] == strong[0]
    assert strong[1] == weak[1] == 1 and 0.4 < repulsive[1] < 0.8
    assert bond(0.2, beta=7.5) == strong


def test_a_square_shows_its_table():
    graph = families.chain(2)
    graph.set_table(0, [[1, 4], [0, 2]])
    scene = scene_of(graph)
    image, cells = picture(scene), [(0.5 + x, y) for y in (-0.05, 0.05) for x in (-0.05, 0.05)]
    darkness = [-image[pixel_at(scene, cell)].sum() for cell in cells]
    assert np.argsort(darkness).tolist() == [2, 0, 3, 1]


@pytest.mark.parametrize("look", ["factors", "edges"])
@pytest.mark.parametrize(("h", "state"), [(1, 1), (-1, 0)])
def test_a_field_points_to_its_state_in_that_states_colour(look, h, state):
    scene = scene_of(families.chain(1, h=h), look)
    y, x = pixel_at(scene, scene.geometry.factors[0])
    near = picture(scene)[y - 25 : y + 25, x - 25 : x + 25]
    widths = (near == LIGHT.state(state).getRgb()[:3]).all(axis=2).sum(axis=1)
    top, *_, bottom = widths[widths > 0]
    assert (bottom > top) == (h > 0)


def test_just_the_frustrated_squares_are_tinted_and_only_on_request():
    graph = families.grid(2, 4, J=1)
    graph.set_table(1, tables.coupling(-1))
    assert graph.factor(1).scope == (0, 4)
    for layers, expected in ((Layers(), [0, 0, 0]), (Layers(frustration=True), [1, 0, 0])):
        scene = scene_of(graph, "edges", layers=layers)
        inked = is_inked(picture(scene))
        assert [inked[pixel_at(scene, (x + 0.5, 0.5))] for x in range(3)] == expected


@pytest.mark.parametrize(("look", "side"), [("pixels", 16), ("pixels", 70), ("edges", 70)])
def test_a_large_spin_glass_does_not_look_like_a_ferromagnet(look, side):
    glass, magnet = (
        picture(scene_of(families.grid(side, side, J=1, model=model), look))[:550]
        for model in ("spin-glass", "ising")
    )
    assert (np.abs(glass - magnet).max(axis=2) > 25).mean() > 0.02


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_states_stay_apart(theme):
    colours = np.array([theme.state(state).getRgb() for state in range(64)])
    assert min(np.linalg.norm(a - b) for a, b in combinations(colours[:16], 2)) > 45
    assert len(np.unique(colours, axis=0)) == 64


def test_only_chosen_names_of_factors_are_shown_unasked():
    graph = example("tree")
    graph.rename_factor(2, "bridge")
    assert list(names_of(scene_of(graph)).factors) == [2]
    assert len(names_of(scene_of(graph, layers=Layers(every_name=True))).factors) == 10


def test_a_name_stands_clear_of_the_edges():
    graph = FactorGraph()
    for name, position in {"north": (0, -1), "middle": (0, 0), "south": (0, 1)}.items():
        graph.add_variable(name, 2, position=position)
    graph.add_factors([[0, 1], [1, 2]], tables.coupling(1))
    scene = scene_of(graph)
    box, (_, x) = names_of(scene).variables[1].box, pixel_at(scene, (0, 0))
    assert not box.left() < x < box.right()


def test_messages_rest_only_round_the_selection_unless_all_are_asked_for():
    graph = example("tree")
    *_, (_, frame) = hops(graph)
    plain, edge_count = scene_of(graph, frame=frame), graph.structure.edge_count
    rests = plain.geometry.rests(np.arange(2 * edge_count))[0]

    def shown(**fields):
        image = picture(replace(plain, **fields))
        states = [LIGHT.state(state).getRgb()[:3] for state in (0, 1)]
        return [m for m, at in enumerate(rests) if tuple(image[pixel_at(plain, at)]) in states]

    assert shown() == []
    assert shown(selection=Selection.of(3)) == list(
        graph.structure.edges_of_variable(3) + edge_count
    )
    assert len(shown(layers=Layers(every_message=True))) == 2 * edge_count
    assert shown(layers=Layers(every_message=True), frame=next(hops(graph))[0]) == []


def flocks(graph):
    scene = scene_of(graph)
    return [scene.look.flock(replace(scene, frame=old), new) for old, new in hops(graph)]


def test_on_a_tree_only_news_flies():
    graph = example("tree")
    first, second, *_, last = flocks(graph)
    senders = graph.structure.edge_factor[second.messages - graph.structure.edge_count]
    assert first.is_still and last.is_still
    assert senders.tolist() == np.flatnonzero(graph.structure.arities == 1).tolist()


def test_convergence_is_motion_dying_out_and_oscillation_is_not():
    def motion(graph):
        return [flock.sizes.sum() for flock in flocks(graph)[3::2]]

    settling, swinging = motion(example("loop")), example("oscillation")
    assert settling[0] > settling[8] > settling[16] > settling[-1] == 0
    swinging.settings = replace(swinging.settings, max_sweeps=30)
    assert min(motion(swinging)[5:]) > 5


def test_a_message_in_flight_never_covers_a_name():
    graph = families.complete(5, J=1, h=0.8)
    graph.add_variable("s", 2, position=(0, 0))
    graph.rename(0, "a long name")
    flock = flocks(graph)[2]
    covered = np.any([is_inked(pixels(lambda p, t=t: flock.draw(p, t / 20))) for t in range(20)], 0)
    boxes = [box.toRect() for box in names_of(flock.scene).boxes]
    assert covered.any() and len(boxes) == 6
    assert not any(covered[b.top() : b.bottom(), b.left() : b.right()].any() for b in boxes)


def test_a_tree_is_worked_by_hand_to_the_exact_answer(lab):
    lab.show(graph := families.chain(2, J=0.7, h=0.3))
    lab.keys("Home")
    lab.player.set_speed(256)
    ways = [lambda m: lab.double_click(lab.message(m))] * 6 + [
        lambda m: (lab.select(messages=m), lab.keys("Return")),
        lambda m: (lab.select(messages=m), lab.page.send.click(), lab.settle()),
    ]
    for send in ways:
        send(last := ready_messages(graph.structure, lab.workspace.frame.unsent)[-1])
        assert lab.workspace.layers.every_message
    assert len(lab.workspace.frame.unsent) == 0
    assert lab.workspace.frame.free_energy == pytest.approx(-belief_propagation(graph).ln_z)
    lab.keys("1", "Left")
    assert lab.workspace.frame.unsent.tolist() == [last]


def test_the_message_just_sent_is_forgotten_with_its_document(lab):
    lab.example("tree")
    lab.keys("1", "Right")
    assert lab.canvas.scene.selection.message is not None
    lab.player.play()
    lab.show(FactorGraph())
    assert not lab.canvas.scene.selection


def test_layers_of_several_owners_combine_and_outlast_an_edit(lab):
    lab.example("tree")
    lab.workspace.set_layers(owner := object(), Layers(beliefs=False))
    lab.keys("U", "V")
    assert lab.canvas.scene.layers == Layers(beliefs=False, frustration=True)
    lab.workspace.set_layers(owner, None)
    assert lab.canvas.scene.layers == Layers(frustration=True)


def test_the_frustrated_loops_of_a_large_model_come_from_a_job(lab):
    lab.show(families.grid(25, 25, J=0.1, model="spin-glass"))
    lab.workspace.choose_layers(frustration=True)
    assert not lab.canvas.scene.layers.frustration
    lab.settle()
    assert lab.canvas.scene.layers.frustration
