"""Who gets the room: the canvas or a view, the plot or the beliefs."""

from bethelab import FactorGraph
from bethelab_gui.document import commands
from view_driver import press


def test_a_view_about_no_open_model_takes_the_canvas_s_place_and_gives_it_back(lab):
    lab.example("grid")
    window, alone = lab.window, lab.canvas.width()
    lab.analyse("terms")
    beside = lab.canvas.width()
    lab.analyse("curie_weiss")
    assert not lab.canvas.isVisible() and not window.transport.isVisible()
    assert window.side.width() >= window.width() - 2
    lab.workspace.notices.tell("Still in sight")
    assert lab.notice == "Still in sight"
    lab.analyse("terms")
    assert lab.canvas.isVisible() and abs(lab.canvas.width() - beside) <= 1
    lab.do("close all views")
    assert abs(lab.canvas.width() - alone) <= 1


def test_a_model_that_such_a_view_opens_is_shown_beside_it(lab):
    view = lab.analyse("curie_weiss")
    press(lab, view.sizes.open)
    assert lab.graph.variable_count == 20
    assert lab.canvas.isVisible() and lab.canvas.width() > 500 and view.isVisible()


def test_a_lesson_stays_in_sight_beside_such_a_view(lab):
    lab.analyse("curie_weiss")
    lab.do("lesson 2")
    while lab.window.side.front_analysis != "fixed_point_map":
        lab.do("next scene")
    assert not lab.canvas.isVisible()
    assert 300 < lab.window.splitter.sizes()[0] < 500
    lab.do("close the lesson")
    assert lab.window.splitter.sizes()[0] == 0


def test_a_flat_plot_gives_its_room_to_the_beliefs_until_it_has_something_to_show(lab):
    network = FactorGraph()
    for name in "ab":
        network.add_variable(name, 2)
    network.add_factor(["a"], [0.3, 0.7])
    network.add_factor(["a", "b"], [[0.9, 0.1], [0.2, 0.8]])
    lab.show(network)
    side = lab.window.side
    assert not side.plot.isVisible() and side.inspector.height() > 0.7 * side.height()
    lab.workspace.toggle_residual()
    assert side.plot.isVisible()
    lab.workspace.toggle_residual()
    assert not side.plot.isVisible()
    lab.workspace.edit(commands.set_beta(2))
    lab.settle()
    assert side.plot.isVisible() and side.plot.height() > 0.3 * side.height()
