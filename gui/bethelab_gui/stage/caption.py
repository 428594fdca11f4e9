"""The caption under the stage's picture: a scene's words, a few lines at a time."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent

from bethelab_gui.base.theme import theme
from bethelab_gui.lessons.blocks import Block, scene_blocks, working_blocks
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.pointing import link_terms
from bethelab_gui.lessons.prose import Words
from bethelab_gui.lessons.prose_view import ProseView
from bethelab_gui.stage.pages import pages, paragraphs
from bethelab_gui.workspace import Workspace

_TYPE_SIZE = 14
_WIDE_NUMBER = -88.888888  # stands in for each live number, so that no page changes with it
_USABLE = 0.94  # of the height; the rest is for a number that turns out wider still


class StageCaption(ProseView):
    """One page of the lesson's scene, or with no scene the `plain` words that it is given."""

    turned = Signal()
    choices_in_a_row = True

    def __init__(self, lesson: LessonPlayer, workspace: Workspace) -> None:
        super().__init__()
        self._lesson, self._workspace = lesson, workspace
        self._plain = ""
        self._paragraphs: list[list[Block]] = []
        self._pages: dict[int, list[list[Block]]] = {}  # of the paragraphs reached so far
        self.place = 0, 0  # the paragraph, and the page of it
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        lesson.scene_changed.connect(self._begin_scene)
        lesson.changed.connect(self.refresh)
        lesson.working_appeared.connect(self._show_working)
        self.choice_clicked.connect(lesson.answer)
        link_terms(self, lesson, workspace)

    @property
    def has_more(self) -> bool:
        paragraph, page = self.place
        return paragraph + 1 < len(self._paragraphs) or page + 1 < len(self._pages_of(paragraph))

    def turn(self, *, forward: bool) -> bool:
        """False if there was no further to go."""
        paragraph, page = self.place
        if not (self.has_more if forward else self.place > (0, 0)):
            return False
        if forward:
            is_last = page + 1 == len(self._pages_of(paragraph))
            self.place = (paragraph + 1, 0) if is_last else (paragraph, page + 1)
        elif page:
            self.place = paragraph, page - 1
        else:
            self.place = paragraph - 1, len(self._pages_of(paragraph - 1)) - 1
        self.refresh()
        return True

    def say(self, plain: str) -> None:
        if plain != self._plain:
            self._plain = plain
            self.refresh()

    def lay_out(self) -> None:
        """Cut the pages anew, for another size or theme."""
        self._pages.clear()
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        hidden = self._workspace.exact_hidden
        blocks = scene_blocks(self._lesson) + working_blocks(self._lesson, exact_hidden=hidden)
        if self._lesson.scene is None:
            blocks = [Block((Words(self._plain),))]
        old, self._paragraphs = self._paragraphs, paragraphs(blocks or [Block(())])
        self._pages = {
            index: cut
            for index, cut in self._pages.items()
            if old[index : index + 1] == self._paragraphs[index : index + 1]
        }
        paragraph = min(self.place[0], len(self._paragraphs) - 1)
        cut = self._pages_of(paragraph)
        self.place = paragraph, min(self.place[1], len(cut) - 1)
        self.write(cut[self.place[1]], self._lesson.numbers.values, exact_hidden=hidden)
        self.setViewportMargins(0, max(self.height() - self.text_height, 0) // 2, 0, 0)
        self.verticalScrollBar().setValue(0)
        self.turned.emit()

    def text_size(self) -> int:
        return theme().px(_TYPE_SIZE)

    def line_pitch(self) -> float:
        return 1.3 * self.text_size()

    def tallest_formula(self) -> float:
        return _USABLE * self.height()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _pages_of(self, paragraph: int) -> list[list[Block]]:
        if paragraph not in self._pages and self._paragraphs:
            scene = self._lesson.scene
            values = dict.fromkeys(scene.requests if scene else (), _WIDE_NUMBER)

            def fits(page: list[Block]) -> bool:
                self.write(page, values, exact_hidden=False)
                return self.text_height <= _USABLE * self.height() + 1

            self._pages[paragraph] = pages(self._paragraphs[paragraph], fits)
        return self._pages.get(paragraph, [])

    def _begin_scene(self) -> None:
        self.place = 0, 0
        self.lay_out()

    def _show_working(self) -> None:
        self.place = len(paragraphs(scene_blocks(self._lesson))), 0
        self.refresh()
