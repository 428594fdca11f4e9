"""Scenes that unfold in beats; hints, lists, the camera, and terms that light their nodes."""

from math import cosh

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtTest import QTest

from bethelab import InputError
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.export.pages.passages import passages
from bethelab_gui.lessons.blocks import blocks_of
from bethelab_gui.lessons.panel import LessonPanel
from bethelab_gui.lessons.reading import read_lesson
from bethelab_gui.workspace import Colouring

LESSON = r"""# Mine
## A chain
model: chain n=6 J=0.5 h=0.2
look: factors
select: x1
First.

beat:
at: sweep 2
Second.

beat: 0.2 s
beta: 2
Third: {beta decimals=1}.

beat:
camera: x5 x6
colouring: error
Fourth.

## A pair
model: chain n=2 J=0.5
$$\node{x1 f0}{a} + \node{x2}{b}$$
- one
- two

question: What is $Z$?
answer: {z} within 0.01
hint: Think again.
hint: That is half of it. | 2 * 1.1276

question: Is it a tree?
choice: Yes | {loops} = 0
choice: No | {loops} > 0
hint: Look for a loop. | B
"""


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "mine.lesson").write_text(LESSON, "utf-8")
    return path


@pytest.fixture
def panel(lab, path):
    lab.window.files.open(path)
    lab.settle()
    return lab.window.findChild(LessonPanel)


def test_beats_run_bp_move_beta_and_aim_the_camera_and_back(lab, panel):
    def state():
        seen = QRect(lab.canvas.rect()).contains(lab.variable("x1"))
        sweeps = lab.player.position / lab.player.sweep_length
        return panel.page.toPlainText(), sweeps, lab.graph.beta, seen, lab.workspace.colouring

    def turn(key):
        lab.keys(key)
        lab.wait(lambda: not (lab.player.playing or panel.player.is_gliding))
        lab.settle()

    lab.player.set_speed(256)
    expected = [
        ("First.", 0, 1, True, Colouring.BELIEF),
        ("Second.", 2, 1, True, Colouring.BELIEF),
        ("Third: 2.0.", 2, 2, True, Colouring.BELIEF),
        ("Fourth.", 2, 2, False, Colouring.ERROR),
    ]
    assert state() == expected[0]
    for key, order in (("PgDown", expected[1:]), ("PgUp", expected[-2::-1])):
        for wanted in order:
            turn(key)
            assert state() == wanted
            assert lab.document.selection == Selection.of(variables=[0])
            assert not panel.player.is_edited


def test_a_beat_undoes_what_the_user_changed(lab, panel):
    lab.select(variables=[2])
    lab.keys("Del")
    lab.workspace.set_colouring(Colouring.ERROR)
    lab.keys("PgDown")
    assert (panel.player.beat, len(lab.graph.names)) == (1, 6)
    assert lab.workspace.colouring is Colouring.BELIEF


def test_each_of_several_questions_has_its_hints(lab, panel):
    panel.player.go_to(1)
    lab.settle()
    for given, hint in ((2 * cosh(0.5), "half of it"), (1, "Think again")):
        panel.player.answer(given)
        assert panel.page.toPlainText().count("Hint:") == 1
        assert hint in panel.page.toPlainText()
    panel.player.answer(4 * cosh(0.5))
    assert "Hint:" not in panel.page.toPlainText()
    panel.player.turn(1)
    lab.settle()
    assert "two" in panel.page.toPlainText(), "the words that it asks about stay"
    panel.player.answer(1)
    assert "Look for a loop" in panel.page.toPlainText()


def test_pointing_at_a_term_lights_its_nodes(lab, panel):
    panel.player.go_to(1)
    lab.settle()
    page, lit = panel.page.viewport(), []
    for y in range(2, 50, 3):
        for x in range(page.width() // 2 - 40, page.width() // 2 + 40, 3):
            QTest.mouseMove(page, QPoint(x, y))
            lit.append(lab.workspace.lit)
    terms = [Selection.of(variables=[0], factors=[0]), Selection.of(variables=[1])]
    assert len(found := [each for each in lit if each != NO_SELECTION]) < len(lit)
    assert all(each in terms for each in found) and all(each in found for each in terms)


def test_a_list_is_a_block_for_each_item(path):
    blocks = blocks_of(read_lesson(path).scenes[1])
    assert [(b.lead, b.paragraph[0].text) for b in blocks if b.is_item] == [
        ("•", "one"),
        ("•", "two"),
    ]


def test_a_handout_has_a_passage_for_each_picture_and_question(path):
    chain, pair = map(passages, read_lesson(path).scenes)
    assert [len(each.text) for each in chain] == [2, 1, 1]
    assert chain[0].setup.sweep == 2
    assert [len(each.question.choices) for each in pair] == [0, 2]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("beat: 0.2 s", "beat: 99 s", 12, "up to 60 s"),
        ("camera: x5 x6", "camera: x5 x9", 17, "x9"),
        ("camera: x5 x6", "camera: box 0 0 0 0", 17, "a box is"),
        ("colouring: error", "colouring: red", 18, "must be one of"),
        ("{x2}{b}", "{x7}{b}", 23, "x7"),
        ("loop. | B", "loop. | C", 35, "letter of a choice"),
    ],
)
def test_a_fault_names_its_line(path, old, new, line, cause):
    with pytest.raises(InputError, match=f"line {line}.*{cause}"):
        read_lesson(path, text=LESSON.replace(old, new))
