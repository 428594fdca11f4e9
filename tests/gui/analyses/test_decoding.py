import numpy as np
import pytest
from PySide6.QtCore import QPoint

import bethelab
from bethelab import codes, families
from view_driver import enter, pick, press


def type_noise(lab, view, words):
    enter(lab, view.noise.box, words)


def shown(view):
    return [tile.number.text() for tile in view.tiles]


@pytest.fixture
def hamming(lab):
    view = lab.analyse("decoding")
    pick(lab, view.kind, "Hamming")
    press(lab, view.build_button)
    type_noise(lab, view, "0")
    return view


def test_it_builds_a_code_in_place_of_a_model_that_is_none(lab):
    lab.example("grid")
    view = lab.analyse("decoding")
    assert "not a code" in view.message.text() and not view.has_answer
    press(lab, view.build_button)
    erased = 16 - len(lab.graph.observations)
    assert erased > 0 and shown(view)[:2] == [f"{erased} erased"] * 2
    lab.keys("End")
    left = np.isclose(lab.workspace.beliefs[::2], 0.5).sum()
    assert shown(view)[1] == (f"{left} erased" if left else "no errors")
    assert view.history[[0, -1], 1].tolist() == [erased, left]


def test_clicks_erase_bits_until_a_stopping_set_is_lit(lab, hamming):
    for name in ("x3", "x5"):
        lab.click(lab.variable(name))
    assert shown(hamming) == ["2 erased", "no errors", "no errors"]
    lab.click(lab.variable("x7"))
    assert shown(hamming) == ["3 erased", "3 erased", "no errors"]
    assert "3 in the stopping set" in hamming.counts[2].text()
    assert not lab.document.selection
    assert "recovers the whole word" in hamming.verdict.text()
    lit = lab.canvas.grab().toImage()
    lab.workspace.set_underlay(hamming, None)
    assert lab.canvas.grab().toImage() != lit
    lab.keys("Ctrl+Z")
    assert shown(hamming)[:2] == ["2 erased", "no errors"]


def test_a_flip_violates_checks_and_the_counts_follow_the_timeline(lab, hamming):
    pick(lab, hamming.channel, "Bit flips")
    type_noise(lab, hamming, "0.02")
    lab.select(variables=[2])
    press(lab, hamming.toggle)
    assert shown(hamming) == ["1 wrong", "no errors", "no errors"]
    lab.keys("Home")
    assert [each.text() for each in hamming.counts[:2]] == ["✕ 1 wrong bit", "◆ 2 violated checks"]


def test_a_drag_of_the_noise_is_one_undo_step(lab, hamming):
    slider = hamming.noise.slider
    word, seen = hamming.sent.word, []
    ends = QPoint(8, 8), QPoint(slider.width(), 8)
    lab.drag(*ends, on=slider, during=lambda: seen.append(len(lab.graph.observations)))
    assert seen == sorted(seen, reverse=True) and seen[0] > seen[-1] == 0
    assert shown(hamming) == ["7 erased"] * 3 and np.array_equal(hamming.sent.word, word)
    lab.keys("Ctrl+Z")
    assert shown(hamming)[0] == "no errors" and hamming.noise.value == 0


def test_a_word_sent_through_an_open_code_saves_and_reopens(lab, tmp_path):
    lab.show(families.regular_ldpc(24))
    view = lab.analyse("decoding")
    assert view.sent and (view.length.value(), view.degrees.checks.text()) == (24, "6")
    lab.do("undo")
    assert (view.offer.text(), lab.graph.factor_count) == ("Send a word", 12)
    pick(lab, view.channel, "Gaussian noise")
    press(lab, view.send_button)
    first = view.sent.word
    press(lab, view.send_button)
    before = shown(view)
    assert not np.array_equal(view.sent.word, first)
    assert before[0] == f"{codes.decode(lab.graph).received.errors} wrong"
    bethelab.save(lab.graph, tmp_path / "word.bethe")
    lab.example("tree")
    pick(lab, view.channel, "Erasures")
    lab.window.files.open(tmp_path / "word.bethe")
    lab.settle()
    lab.keys("End")
    assert shown(view) == before and view.channel.currentText() == "Gaussian noise"


def test_it_says_why_there_is_no_optimal_answer(lab, hamming):
    lab.workspace.hide_exact(True)
    assert shown(hamming)[2] == "hidden"
    lab.workspace.hide_exact(False)
    lab.show(codes.send(families.regular_ldpc(400), "bsc", 0.03))
    assert shown(hamming)[2] == "too large" and "needs" in hamming.tiles[2].meaning.text()


def test_impossible_parameters_get_a_message(lab, hamming):
    type_noise(lab, hamming, "1.5")
    assert "from 0 to 1" in lab.notice and hamming.noise.value == 0
    pick(lab, hamming.kind, "Regular LDPC")
    hamming.length.setValue(17)
    press(lab, hamming.build_button)
    assert "do not divide" in lab.notice and lab.graph.variable_count == 7


def test_clicks_leave_bits_alone_while_the_view_is_not_in_front(lab, hamming):
    lab.analyse("thresholds")
    lab.click(lab.variable("x3"))
    assert len(lab.graph.observations) == 7 and not lab.workspace.underlays


def test_a_code_with_evidence_of_its_own_gets_no_word_unasked(lab):
    graph = families.hamming()
    graph.observe(0, 1)
    lab.show(graph)
    view = lab.analyse("decoding")
    assert lab.document.last_command is None and view.kind.currentText() == "Hamming"
    press(lab, view.offer)
    assert view.sent
