import math

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from bethelab import belief_propagation, families
from bethelab_gui.base import text
from bethelab_gui.document import commands
from oracle import enumerate_graph
from view_driver import captions, pick, press


def opened(lab, graph, **options):
    lab.show(graph)
    view = lab.analyse("configurations")
    choose(lab, view, **options)
    return view


def choose(lab, view, **options):
    view.set_options({**view.analysis.defaults, **options})
    lab.settle()


def numbers(view):
    return [tile.number.text() for tile in view.tiles if tile.isVisible()]


def states(lab):
    return lab.canvas.scene.configuration.states.tolist()


def test_a_click_flips_a_spin_and_the_energy_and_the_weight_follow(lab):
    view = opened(lab, families.chain(3, J=0.5), configuration="+")
    graph, name, z = lab.graph, lab.graph.names[1], 8 * math.cosh(0.5) ** 2
    assert numbers(view) == ["−1", "2.718", text.short(math.e / z)]
    middle = (lab.variable(name) + lab.variable(graph.names[0])) / 2
    calm = lab.canvas.grab().toImage()
    lab.click(lab.variable(name))
    assert states(lab) == [1, 0, 1] and numbers(view)[:2] == ["1", "0.3679"]
    assert view.tiles[0].meaning.text() == "2 of 2 unhappy"
    beside = (middle * 2 + lab.variable(name)) / 3
    beside.setY(beside.y() + 7)
    assert lab.canvas.grab().toImage().pixel(beside) != calm.pixel(beside)
    lab.double_click(lab.variable(name))
    assert states(lab) == [1, 0, 1] and lab.graph is graph and not lab.document.selection
    assert not (lab.canvas.scene.layers.beliefs or lab.canvas.scene.layers.messages)
    lab.do("back to the run")
    assert lab.canvas.scene.configuration is None


def test_a_block_of_the_stack_is_as_high_as_its_weight_and_can_be_chosen(lab):
    view = opened(lab, families.chain(2, J=0.5), panel="stack", configuration="++")
    for beta in (1.0, 0.3):
        lab.workspace.edit(commands.set_beta(beta))
        lab.settle()
        ratio = view.stack.block(0).height() / view.stack.block(3).height()
        assert ratio == pytest.approx(math.exp(beta))
        weight, z = math.exp(beta / 2), 4 * math.cosh(beta / 2)
        assert numbers(view) == ["−0.5", text.short(weight), text.short(weight / z)]
    lab.click(view.stack.block(3).center().toPoint(), on=view.stack)
    assert states(lab) == [1, 0]
    lab.workspace.hide_exact(True)
    assert numbers(view)[2] == "hidden"


def test_entropy_is_a_count_and_f_is_u_less_ts(lab):
    view = opened(lab, families.ring(4, J=1.0), panel="counts", configuration="++--")
    assert numbers(view) == ["0", "12", "2.485"] and captions(view.counts) == ["2", "12", "2"]
    lab.workspace.edit(commands.set_beta(0.5))
    pick(lab, view.panels, "F = U − TS")
    energy, heat, free = (float(each.replace("−", "-")) for each in numbers(view))
    assert free == pytest.approx(-2 * enumerate_graph(lab.graph).ln_z, abs=1e-3)
    assert free == pytest.approx(energy - heat, abs=2e-3)


def test_the_averages_reach_the_exact_marginals_and_not_bps(lab):
    graph = families.complete(4, J=0.6, h=0.1)
    view = opened(lab, graph, bp="shown", sweeps=300_000.0)
    shown, truth = lab.canvas.scene.configuration, np.concatenate(enumerate_graph(graph).marginals)
    assert shown.averages == pytest.approx(truth, abs=0.02)
    assert shown.bp == pytest.approx(belief_propagation(graph).marginals.array)
    assert np.abs(shown.averages - shown.bp).min() > 0.1
    assert "BP" in captions(view.averages)
    choose(lab, view, panel="averages", sweeps=10.0)
    assert "BP" not in captions(view.averages) and lab.canvas.scene.configuration.bp is None


def test_a_scene_is_the_same_whatever_the_user_did_before(lab):
    view = opened(lab, families.grid(4, 4, J=0.3), sweeps=25.0, seed=3)
    first = lab.canvas.scene.configuration
    lab.click(lab.variable(lab.graph.names[0]))
    press(lab, view.step)
    press(lab, view.shuffle)
    for sweeps in (40.0, 7.0, 25.0):
        choose(lab, view, sweeps=sweeps, seed=3)
    assert states(lab) == first.states.tolist()
    assert lab.canvas.scene.configuration.averages.tolist() == first.averages.tolist()


def test_space_plays_the_sampler_and_a_lattice_orders_as_it_cools(lab):
    lab.show(families.grid(40, 40, J=0.1))
    view = lab.analyse("configurations")
    assert view.panel == "trace"
    lab.canvas.setFocus()
    QTest.keyClick(lab.canvas, Qt.Key.Key_Space)
    lab.wait(lambda: view.moment.chain.sweeps > 10)
    assert lab.window.transport.play.accessibleName() == "Pause (Space)"
    assert not lab.player.playing and view.moment.trace[-1, 1] > -0.05
    lab.workspace.edit(commands.set_beta(8))
    lab.wait(lambda: view.moment.trace[-1, 1] < -0.16)
    assert lab.workspace.frame is None and lab.workspace.exact is None
    lab.do("back to the run")
    assert lab.player.stand_in is None and not lab.player.problem
    assert lab.window.transport.play.accessibleName() == "Play (Space)"
    assert lab.workspace.frame.flat.beta == 8 and lab.workspace.exact.ln_z > 0.8 * 3120


def test_a_configuration_that_does_not_fit_is_refused_with_a_way_on(lab):
    view = opened(lab, families.chain(3), configuration="+-")
    assert "1 state or 3" in view.message.text()
    press(lab, view.offer)
    assert view.has_answer
