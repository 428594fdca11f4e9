import math

import pytest

from bethelab import families
from bethelab_gui.document import commands
from view_driver import captions, click_at, enter, pick, press


def opened(lab, **options):
    view = lab.analyse("fixed_point_map")
    view.set_options({**view.analysis.defaults, **options})
    lab.settle()
    return view


def test_a_disturbance_dies_or_grows_with_the_slope(lab):
    view = opened(lab, degree=3.0, slider=0.5, start=1e-4, steps=5.0)
    assert not lab.canvas.isVisible()
    for coupling, verdict in ((0.5, "dies"), (0.7, "grows")):
        enter(lab, view.slider.box, str(coupling))
        slope = 2 * math.tanh(coupling)
        assert view.tiles[2].number.text() == f"{slope:.3g}"
        assert view.tiles[2].meaning.text().endswith(verdict)
        assert view.iteration.now == pytest.approx(1e-4 * slope**5, rel=1e-5)


def test_damping_cures_a_swing(lab):
    view = opened(lab, slider=-0.5)
    before, last = view.iteration.values[-2:]
    assert last == pytest.approx(-before, abs=1e-4) and abs(last) > 0.4
    assert "period 2" in captions(view.branches)
    enter(lab, view.damping.box, "0.4")
    assert abs(view.iteration.now) < 1e-9


def test_the_plots_move_the_slider_and_the_start_and_one_can_stand_alone(lab):
    view = opened(lab, map="density_evolution")
    assert view.iteration.now == pytest.approx(0.3554, abs=1e-3)
    click_at(lab, view.branches, 0.35, 0.2)
    assert view.slider.value == pytest.approx(0.35, abs=0.005) and view.iteration.now < 1e-9
    click_at(lab, view.cobweb, 0.2, 0.2)
    assert view.iteration.values[0] == pytest.approx(0.2, abs=0.005)
    pick(lab, view.panels, "Potential")
    assert view.figures() == [view.potential]
    enter(lab, view.start.box, "7")
    assert "from 0 to 1" in view.message.text()


def test_each_sweep_on_the_canvas_is_a_step_on_the_cobweb(lab):
    view = opened(lab, damping=0.2, field=0.01)
    values = view.iteration.values
    press(lab, view.open)
    assert lab.canvas.isVisible()
    for sweep in (1, 2, 3):
        lab.do("one sweep forward")
        assert view.iteration.taken == pytest.approx(values[: sweep + 1])
        assert view.iteration.measured == pytest.approx(values[sweep])
    enter(lab, view.slider.box, "-0.5")
    assert view.iteration.system.parameter == -0.5 and len(view.iteration.taken) == 4
    assert view.iteration.measured == pytest.approx(view.iteration.taken[-1])
    lab.player.nudge()
    lab.do("run to the end")
    assert not len(view.iteration.values) and "their mean" in view.note.text()
    lab.do("back to the run")
    assert lab.player.start is None


def test_a_run_that_follows_no_such_map_is_told_why(lab):
    lab.show(families.grid(3, 3))
    view = opened(lab, map="canvas")
    assert "same number of neighbours" in view.message.text()
    press(lab, view.offer)
    lab.workspace.edit(commands.set_run(schedule="sequential"))
    lab.settle()
    assert "parallel" in view.message.text()
    press(lab, view.offer)
    assert view.has_answer


def test_space_plays_the_map_unless_it_follows_the_canvas(lab):
    view = opened(lab, steps=29.0)
    lab.do("play or pause")
    lab.wait(lambda: view.iteration.steps == 30)
    press(lab, view.open)
    assert lab.player.stand_in is None
