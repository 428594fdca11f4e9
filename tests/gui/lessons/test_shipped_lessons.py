"""Every scene of every shipped lesson is played in a real window, and held to its word."""

from functools import cached_property

import pytest
from PySide6.QtTest import QTest

from bethelab.quantities import Request
from bethelab_gui.analyses import ANALYSES
from bethelab_gui.base import naming
from bethelab_gui.lessons.lesson import shipped_lessons
from bethelab_gui.lessons.outline import outline
from bethelab_gui.lessons.panel import LessonPanel
from bethelab_gui.lessons.prose import Number
from bethelab_gui.lessons.prose_view import shown
from bethelab_gui.lessons.reading import LETTERS
from driver import LEFT
from lesson_claims import CLAIMS
from oracle import enumerate_graph

# These views fill in for many seconds, and have tests of their own.
SCANS = ("temperature", "error_rates", "sat_entropy")


class Played:
    def __init__(self, lab, panel):
        self.lab, self.panel, self.player = lab, panel, panel.player
        self.scene, self.graph = panel.player.scene, lab.graph
        self.view = lab.window.side.views.get(lab.window.side.front_analysis)

    def __getitem__(self, words):
        return self.player.numbers.values[Request.of(words.split())]

    @cached_property
    def truth(self):
        return enumerate_graph(self.graph)

    @property
    def frame(self):
        return self.lab.workspace.frame

    def sent(self):
        return [naming.message(self.graph, message) for message in self.frame.sent]

    def wait(self):
        name = self.scene.setup.view
        assert self.lab.window.side.front_analysis == (name and ANALYSES[name].name)
        if self.view:
            self.lab.wait(lambda: self.view.has_answer or not self.lab.workspace.jobs.active)
            assert self.view.has_answer, self.view.message.text()
        if self.scene.setup.view in SCANS:
            self.lab.window.side.setCurrentIndex(0)
        self.lab.settle()

    def check_question(self, right):
        question, panel = self.scene.question, self.panel
        if question.choices:
            wrong = [letter for letter in LETTERS[: len(question.choices)] if letter != right]
        else:
            wrong = [right + way * (2 * question.tolerance or 1) for way in (-1, 1)]
        for given in wrong:
            self.give(given)
            assert panel.verdict.text().startswith("✗")
            assert "Answer:" not in panel.page.toPlainText()
        self.give(right)
        assert panel.verdict.text() == "✓ Right"
        assert question.working and "Answer:" in panel.page.toPlainText()

    def give(self, answer):
        if isinstance(answer, str):
            QTest.mouseClick(self.panel.choices[LETTERS.index(answer)], LEFT)
        else:
            self.panel.box.setText(f"{answer:.3f}")
            QTest.mouseClick(self.panel.check, LEFT)

    def check_numbers_are_on_the_page(self):
        values, page = self.player.numbers.values, self.panel.page.toPlainText()
        assert [each for each in self.scene.requests if isinstance(values[each], str)] == []
        for span in (span for paragraph in self.scene.text for span in paragraph):
            if isinstance(span, Number):
                assert shown(span, values, exact_hidden=False)[0] in page
        assert "…" not in page


def test_there_are_twelve_lessons_and_a_claim_for_each_scene():
    outlines = [outline(path) for path in shipped_lessons()]
    scenes = [(n, scene.title) for n, each in enumerate(outlines, 1) for scene in each.scenes]
    assert len(outlines) == 12
    assert scenes == list(CLAIMS)
    for each in outlines:
        assert each.summary and 4 <= len(each.scenes) <= 7
        assert any(scene.having("question") for scene in each.scenes)


@pytest.mark.parametrize("number", range(1, 13))
def test_a_lesson_is_true_to_its_word(lab, number):
    panel = lab.window.findChild(LessonPanel)
    lab.do(f"lesson {number}")
    for index, scene in enumerate(panel.player.lesson.scenes):
        panel.player.go_to(index)
        at = Played(lab, panel)
        at.wait()
        assert not (lab.workspace.notices.latest and lab.workspace.notices.latest.is_error)
        right = CLAIMS[number, scene.title](at)
        assert (right is None) == (scene.question is None)
        if scene.question:
            at.check_question(right)
        at.check_numbers_are_on_the_page()
