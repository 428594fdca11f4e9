import math

from bethelab import families
from view_driver import enter, press


def test_the_weights_follow_beta_without_counting_again(lab):
    lab.show(families.ring(4, J=1.0))
    view = lab.analyse("density_of_states")
    states = view.moment.stack
    assert view.tiles[3].number.text() == "16"
    share = 2 * math.exp(4) / (4 * math.cosh(4) + 12)
    assert view.reading.text() == (
        f"The likeliest level, E = −4: 2 configurations, S(E) = 0.6931, probability {share:.4}"
    )
    enter(lab, lab.window.toolbar.beta.box, "0")
    assert lab.graph.beta == 0 and view.moment.stack is states
    assert view.reading.text() == (
        "The likeliest level, E = 0: 12 configurations, S(E) = 2.4849, probability 0.75"
    )
    assert view.tiles[1].number.text() == f"{math.log(16):.4f}"


def test_a_large_model_offers_a_small_one_and_hidden_answers_stay_hidden(lab):
    lab.show(families.grid(6, 6))
    view = lab.analyse("density_of_states")
    assert "22 spins" in view.message.text()
    press(lab, view.offer)
    assert view.tiles[3].number.text() == "65,536"
    lab.workspace.hide_exact(True)
    assert not view.has_answer
    lab.workspace.hide_exact(False)
    lab.settle()
    assert view.has_answer
