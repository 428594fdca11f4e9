"""Every scene of every shipped lesson is played in a real window, and held to its word."""

from functools import lru_cache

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
enumerated = lru_cache(1)(enumerate_graph)


class Played:
    """A scene in the window. Each beat is checked as it comes: its view, question and numbers."""

    def __init__(self, lab, panel, answers):
        self.lab, self.panel, self.player, self.answers = lab, panel, panel.player, list(answers)
        self.arrive()

    def to(self, beat):
        assert self.player.beat < beat <= len(self.player.beats)
        while self.player.beat + 1 < beat:
            self.player.turn(1)
            self.arrive()
        return self

    def __getitem__(self, words):
        while (request := Request.of(words.split())) not in self.scene.requests:
            self.to(self.player.beat + 2)
        return self.player.numbers.values[request]

    @property
    def truth(self):
        return enumerated(self.graph)

    @property
    def frame(self):
        return self.lab.workspace.frame

    def sent(self):
        return [naming.message(self.graph, message) for message in self.frame.sent]

    def arrive(self):
        lab, side, self.scene = self.lab, self.lab.window.side, self.player.scene
        lab.wait(lambda: not self.player.is_gliding)
        name, self.view = self.scene.setup.view, side.front_view
        assert side.front_analysis == (name and ANALYSES[name].name)
        if self.view:
            lab.wait(lambda: self.view.has_answer or not lab.workspace.jobs.active)
            assert self.view.has_answer, self.view.message.text()
        is_sampled = self.scene.setup.view_options.get("sampler") == "playing"
        if name in SCANS or is_sampled:
            side.setCurrentIndex(0)
        if is_held := is_sampled and lab.graph.variable_count > 10_000:
            lab.workspace.reference.hold(True)  # as the view does: the scene shows nothing exact
        lab.player.set_speed(256)
        lab.wait(lambda: not lab.player.playing)
        lab.settle()
        if is_held:
            lab.workspace.reference.hold(False)
        self.graph = lab.graph
        assert not (lab.workspace.notices.latest and lab.workspace.notices.latest.is_error)
        assert not self.player.is_edited
        if self.scene.question:
            self.check_question(self.answers.pop(0))
        self.check_numbers_are_on_the_page()

    def check_question(self, right):
        question, panel = self.scene.question, self.panel
        if question.choices:
            wrong = [letter for letter in LETTERS[: len(question.choices)] if letter != right]
        else:
            wrong = [right + way * (2 * question.tolerance or 1) for way in (-1, 1)]
        mistakes = [hint.value(self.player.numbers.values) for hint in question.hints]
        for given in [] if question.choices else filter(None, mistakes):
            self.give(given)
            assert "Hint:" in panel.page.toPlainText()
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


def test_there_is_a_claim_for_each_scene():
    outlines = [outline(path) for path in shipped_lessons()]
    scenes = [(n, scene.title) for n, each in enumerate(outlines, 1) for scene in each.scenes]
    assert len(outlines) == 14
    assert scenes == list(CLAIMS)
    for each in outlines:
        assert each.summary and 4 <= len(each.scenes) <= 7
        assert any(scene.having("question") for scene in each.scenes)


@pytest.mark.parametrize("number", range(1, 15))
def test_a_lesson_is_true_to_its_word(lab, number):
    panel = lab.window.findChild(LessonPanel)
    lab.player.animated = False
    lab.open_lesson(number)
    for index, scene in enumerate(panel.player.lesson.scenes):
        panel.player.go_to(index)
        check, answers = CLAIMS[number, scene.title]
        check(at := Played(lab, panel, answers))
        assert at.to(len(scene.beats)).answers == []
