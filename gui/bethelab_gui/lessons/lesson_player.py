"""The lesson player: which scene a window shows, and how its question stands."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bethelab.bp.steps import Step
from bethelab_gui.app.shell import Shell
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job
from bethelab_gui.base.notices import Notice
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.files import prompts
from bethelab_gui.files.file_actions import remember
from bethelab_gui.lessons.capture import Capture
from bethelab_gui.lessons.lesson import (
    SHIPPED,
    SUFFIX,
    Lesson,
    LessonScene,
    Question,
    shipped_lessons,
)
from bethelab_gui.lessons.numbers import LiveNumbers, is_same_model
from bethelab_gui.lessons.reading import read_lesson
from bethelab_gui.lessons.scene_setup import clear_workspace, set_view, set_workspace


class LessonPlayer(QObject):
    """Puts a lesson's scenes in a window, one at a time, and judges the answers given.

    `given` is the last answer to the scene's question: a number, or the index of a choice.
    When another model is opened the lesson `is_waiting`: it keeps its place, and has no `scene`.
    """

    scene_changed = Signal()
    changed = Signal()  # anything else that the panel shows
    working_appeared = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.window)
        self.lesson: Lesson | None = None
        self.index = 0
        self.given: float | None = None
        self.shows_working = self.is_waiting = False
        self.numbers = LiveNumbers(shell.workspace, self)
        self._shell, self._workspace = shell, shell.workspace
        self._reading = Job(shell.workspace.jobs, "Opening the lesson")
        self._writing = Job(shell.workspace.jobs, "Adding the scene", writes=True)
        self._own_view: str | None = None  # which the lesson opened, and so will close
        self._owns_document = self._is_changing_scene = False
        self._set_aside: dict[tuple[Path, int], Notice] = {}
        self.numbers.changed.connect(self._judge)
        shell.workspace.display_changed.connect(self.changed)
        shell.workspace.document.replaced.connect(self._wait)
        shell.workspace.document.model_changed.connect(self._forget_answer)
        shell.workspace.player.stepping.connect(self._make_way_for_message)

    @property
    def scene(self) -> LessonScene | None:
        return self.lesson.scenes[self.index] if self.lesson and not self.is_waiting else None

    @property
    def is_edited(self) -> bool:
        """Whether the model in the window is no longer the one that the words were written for."""
        return self.scene is not None and not is_same_model(self._workspace.graph, self.scene.graph)

    @property
    def is_users_own(self) -> bool:
        return self.lesson is not None and self.lesson.path.parent != SHIPPED

    # Moving

    def open(self, path: Path, index: int = 0) -> None:
        """The window is touched only once the lesson has been read whole. −1 is its last scene."""
        self._reading.start(partial(read_lesson, path.resolve()), partial(self._opened, index))

    def reload(self) -> None:
        if self.lesson:
            self.open(self.lesson.path, self.index)

    def _opened(self, index: int, lesson: Lesson) -> None:
        self._show(lesson, min(index, len(lesson.scenes) - 1) % len(lesson.scenes))
        if self.is_users_own:
            remember(lesson.path)

    def go_to(self, index: int) -> None:
        if self.lesson:
            self._reading.drop()
            self._show(self.lesson, index)

    def reset(self) -> None:
        self.go_to(self.index)

    def can_move(self, by: int) -> bool:
        return self.lesson is not None and (
            0 <= self.index + by < len(self.lesson.scenes) or self._neighbour(by) is not None
        )

    def move(self, by: int) -> None:
        """One scene on or back. The shipped lessons follow one another."""
        if self.lesson and 0 <= self.index + by < len(self.lesson.scenes):
            self.go_to(self.index + by)
        elif path := self._neighbour(by):
            self.open(path, min(by, 0))

    def _neighbour(self, by: int) -> Path | None:
        paths = shipped_lessons()
        if self.lesson is None or self.lesson.path not in paths:
            return None
        return dict(enumerate(paths)).get(paths.index(self.lesson.path) + by)

    def close(self) -> None:
        """The model stays."""
        self._reading.drop()
        clear_workspace(self._workspace)
        self._set_place(None, 0)

    def _show(self, lesson: Lesson, index: int) -> None:
        scene, side = lesson.scenes[index], self._shell.side
        if self._own_view and self._own_view != scene.setup.view:
            side.close_analysis(self._own_view)
        self._own_view = scene.setup.view
        self._change_model(lesson, index)
        set_workspace(self._workspace, scene.setup)
        if scene.setup.view:
            set_view(side.open_analysis(scene.setup.view), scene)
        else:
            side.setCurrentIndex(0)
        self._set_place(lesson, index)
        if self._shell.canvas.isVisibleTo(self._shell.window):
            self._shell.canvas.setFocus()

    def _change_model(self, lesson: Lesson, index: int) -> None:
        """Edits to a scene are set aside like any work, but mentioned only on coming back to it."""
        notices, scene = self._workspace.notices, lesson.scenes[index]
        is_scene = self._owns_document and self._workspace.document.path is None
        self._workspace.commit()
        self._as_scene(
            partial(self._shell.files.show_model, scene.graph, scene.title or lesson.title)
        )
        if is_scene and self.lesson and notices.latest:
            self._set_aside[self.lesson.path, self.index] = notices.latest
            notices.dismiss()
        if not notices.latest and (kept := self._set_aside.pop((lesson.path, index), None)):
            offers = {words: partial(self._as_scene, act) for words, act in kept.offers.items()}
            notices.tell("Your edited version of this scene is kept.", offers)

    def _as_scene(self, replace_model: Callable[[], object]) -> None:
        """The model that this brings is the scene's."""
        self._is_changing_scene = True
        try:
            replace_model()
        finally:
            self._is_changing_scene = False
        self._owns_document = True

    def _set_place(self, lesson: Lesson | None, index: int, *, waiting: bool = False) -> None:
        self.lesson, self.index, self.is_waiting = lesson, index, waiting
        self.given, self.shows_working = None, False
        self.numbers.follow(self.scene)
        self.scene_changed.emit()
        self._shell.actions.refresh()

    def _wait(self) -> None:
        """Another model has come. The words are not about it, and no lesson may now replace it."""
        self._reading.drop()
        self._owns_document = False
        if self.scene and not self._is_changing_scene:
            clear_workspace(self._workspace)
            self._set_place(self.lesson, self.index, waiting=True)

    def _make_way_for_message(self) -> None:
        """A factor that the scene selected would keep the message that is sent out of focus."""
        document, by_message = self._workspace.document, self._workspace.player.unit is Step.MESSAGE
        is_scenes = self.scene and document.selection == self.scene.setup.selection
        if is_scenes and by_message and document.selection.factor is not None:
            document.select(NO_SELECTION)

    # The question

    @property
    def question(self) -> Question | None:
        return self.scene.question if self.scene else None

    @property
    def can_judge(self) -> bool:
        """False while the answer is being computed, and if the edited model has none."""
        return self.question is not None and self.question.can_be_judged(self.numbers.values)

    @property
    def is_right(self) -> bool | None:
        if self.question is None or self.given is None or not self.can_judge:
            return None
        return self.question.accepts(self.given, self.numbers.values)

    @property
    def holds_back(self) -> bool:
        """Whether the scene still holds back its exact answer or its working."""
        unworked = self.question and not self.shows_working
        return self.scene is not None and bool(self._workspace.exact_hidden or unworked)

    def answer(self, given: float) -> None:
        self.given = given
        self._judge()

    def reveal(self) -> None:
        appears = self.question is not None and not self.shows_working
        self.shows_working = self.shows_working or appears
        self._workspace.hide_exact(False)
        self._shell.actions.refresh()
        if appears:
            self.working_appeared.emit()

    def _judge(self) -> None:
        if self.is_right and not self.shows_working:
            self.reveal()
        else:
            self.changed.emit()

    def _forget_answer(self) -> None:
        self.given = None

    # Writing lessons

    def add_scene(self) -> None:
        """To the open lesson if it is the user's own, or else to one that they name."""
        if self.lesson and self.is_users_own:
            path: Path | None = self.lesson.path
        else:
            path = prompts.ask_where_to_save(
                self._shell.window, "Begin a lesson", "My lesson", {SUFFIX: "Bethe Lab lesson"}
            )
        if path and not self._writing.task:
            work = partial(Capture.of(self._shell).append_to, path.resolve())
            self._writing.start(work, self._added)

    def _added(self, lesson: Lesson) -> None:
        self._owns_document = False
        self._set_place(lesson, len(lesson.scenes) - 1)
        remember(lesson.path)
        self._workspace.notices.tell(
            f"{lesson.path.name} now has {text.counted(len(lesson.scenes), 'scene')}. Write the"
            " words in any text editor, then choose Lessons ▸ Reload the lesson."
        )
