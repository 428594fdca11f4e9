import pytest

from bethelab import codes
from view_driver import click_at, enter, pick


def test_thresholds_follow_the_degrees_and_the_channel(lab):
    view = lab.analyse("thresholds")
    assert [tile.number.text() for tile in view.tiles[:2]] == ["ε = 0.4294", "ε = 0.4882"]
    assert [tile.number.toolTip() for tile in view.tiles[:2]] == ["0.429440", "0.488151"]
    pick(lab, view.channel, "Bit flips")
    assert [tile.number.text() for tile in view.tiles[:2]] == ["p = 0.0841", "p = 0.0997"]
    enter(lab, view.degrees.bits, "6")
    assert "no information" in view.message.text() and not view.has_answer
    enter(lab, view.degrees.bits, "1")
    assert view.tiles[0].number.text() == "p = 0.0000"


def test_a_click_on_the_chart_runs_density_evolution_there(lab):
    view = lab.analyse("thresholds")
    assert view.errors[-1] < 1e-9 and view.outcome.text() == "BP decodes"
    click_at(lab, view.exit, 0.46, 0.5)
    assert view.errors[0] == view.noise.value == pytest.approx(0.46, abs=0.005)
    assert view.errors[-1] > 0.3 and "Only MAP decodes" in view.outcome.text()
    enter(lab, view.noise.box, "2")
    assert view.errors is None and "from 0 to 1" in view.outcome.text()


def test_the_chart_outlives_a_change_of_model(lab):
    view = lab.analyse("thresholds")
    chart = view.chart
    lab.example("grid")
    assert view.has_answer and view.chart is chart


def test_error_rates_are_the_engines_and_can_be_read_off(lab):
    view = lab.analyse("error_rates")
    enter(lab, view.lengths, "31, 200")
    rows = sorted(view.results.rows, key=lambda row: (row["length"], row["noise"]))
    options = {"lengths": [32, 200], "noises": view.results.noises, "words": 1000, "workers": 1}
    assert rows == codes.error_rates(codes.Ensemble.of(3, 6), "bec", **options)
    view.plot.pointed.emit(rows[-1]["noise"], 0.0)
    assert "n = 200" in view.status.text() and "1,000 words failed" in view.status.text()
    enter(lab, view.lengths, "short")
    assert "lengths" in view.message.text() and not view.has_answer


def test_cancel_keeps_the_points_so_far(lab):
    view = lab.analyse("error_rates")
    view.lengths.setText("20, 300000")
    view.run_button.click()
    lab.wait(lambda: view.results and view.results.rows)
    view.job.cancel()
    lab.settle()
    assert view.has_answer and "of 30 points: cancelled" in view.status.text()
