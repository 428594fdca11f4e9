import pytest

from view_driver import enter, press


def test_the_numbers_follow_n_and_the_model_opens_on_the_canvas(lab):
    view = lab.analyse("curie_weiss").sizes
    view.slider.setFocus()
    lab.keys("Left")
    exact, _, limit = (tile.number.text() for tile in view.tiles)
    assert (view.size_label.text(), exact, limit) == ("N = 10", "−0.8652", "−0.8961")
    press(lab, view.open)
    assert lab.workspace.exact.ln_z == pytest.approx(8.651741304)
    view.slider.setFocus()
    lab.keys("End")
    assert not view.open.isEnabled()
    assert float(view.tiles[0].number.toolTip()[1:]) == pytest.approx(0.896083, abs=2e-5)


def test_typed_couplings(lab):
    view = lab.analyse("curie_weiss")
    for words in ("-1", "0"):
        enter(lab, view.slider.box, words)
        assert view.has_answer == (words == "0")
    assert {tile.number.text() for tile in view.sizes.tiles} == {"−0.6981"}  # −ln 2 cosh 0.1
