"""The lesson player: which scene a window shows, and how its question stands."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDockWidget

from bethelab import FactorGraph, InputError
from bethelab.bp.steps import Step
from bethelab_gui.analyses import ANALYSES
from bethelab_gui.app.shell import Shell
from bethelab_gui.base.jobs import Job
from bethelab_gui.base.notices import Notice
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.files.file_actions import remember
from bethelab_gui.lessons.glide import Glide
from bethelab_gui.lessons.lesson import (
    SHIPPED,
    Hint,
    Lesson,
    LessonScene,
    Question,
    shipped_lessons,
)
from bethelab_gui.lessons.numbers import LiveNumbers, differs_only_in_beta, is_same_model
from bethelab_gui.lessons.reading import read_lesson
from bethelab_gui.lessons.scene_setup import clear_workspace, set_display, set_run, set_view


def _tab(view: str | None) -> str | None:
    """A view may have several names."""
    return ANALYSES[view].name if view else None


class LessonPlayer(QObject):
    """Puts a lesson's scenes in a window, one at a time, and judges the answers given.

    `given` is the last answer to the scene's question: a number, or the index of a choice.
    When another model is opened the lesson `is_waiting`: it keeps its place, and has no `scene`.
    """

    scene_changed = Signal()  # or its beat
    changed = Signal()  # anything else that the panel shows
    working_appeared = Signal()  # or a hint
    refused = Signal(Path, InputError)  # a lesson with a fault

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.window)
        self.lesson: Lesson | None = None
        self.index = self.beat = 0
        self.given: float | None = None
        self.shows_working = self.is_waiting = False
        self._glide = Glide(shell.workspace, self)
        self.numbers = LiveNumbers(shell.workspace, self._measured_model, self)
        self._shell, self._workspace = shell, shell.workspace
        self._reading = Job(shell.workspace.jobs, "Opening the lesson")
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
        """As it is in the present beat."""
        return self.beats[self.beat] if self.beats else None

    @property
    def beats(self) -> tuple[LessonScene, ...]:
        return self.lesson.scenes[self.index].beats if self.lesson and not self.is_waiting else ()

    @property
    def is_gliding(self) -> bool:
        """Whether a beat is still moving β or a slider."""
        return self._glide.is_moving

    def _measured_model(self) -> FactorGraph:
        """While a beat moves β, its words are about where β is going."""
        return self.scene.graph if self.scene and self.is_gliding else self._workspace.graph

    @property
    def is_edited(self) -> bool:
        """Whether the model in the window is no longer the one that the words were written for."""
        if self.scene is None or self._is_edited_only_by_options:
            return False
        return not is_same_model(self._measured_model(), self.scene.graph)

    @property
    def _is_edited_only_by_options(self) -> bool:
        """The scene's own `view:` may cut the model to a tree, or decimate it."""
        view, graph = self._shell.side.front_view, self._measured_model()
        if not (self.scene and view and view.has_acted) or self._workspace.document.modified:
            return False
        return (graph.beta, graph.settings) == (self.scene.graph.beta, self.scene.graph.settings)

    @property
    def is_users_own(self) -> bool:
        return self.lesson is not None and self.lesson.path.parent != SHIPPED

    # Moving

    def open(self, path: Path, index: int = 0) -> None:
        """The window is touched only once the lesson has been read whole. −1 is its last scene."""

        def failed(error: Exception) -> None:
            self._workspace.jobs.failed.emit(error)
            if isinstance(error, InputError) and error.place:
                self.refused.emit(path.resolve(), error)

        read = partial(read_lesson, path.resolve())
        self._reading.start(read, partial(self._opened, index), failed)

    def reload(self) -> None:
        if self.lesson:
            self.open(self.lesson.path, self.index)

    def _opened(self, index: int, lesson: Lesson) -> None:
        self._show(lesson, min(index, len(lesson.scenes) - 1) % len(lesson.scenes))
        if self.is_users_own:
            remember(lesson.path)

    def go_to(self, index: int, beat: int = 0) -> None:
        if self.lesson:
            self._reading.drop()
            self._show(self.lesson, index, beat)

    def reset(self) -> None:
        self.go_to(self.index, self.beat)

    def can_turn(self, by: int) -> bool:
        return 0 <= self.beat + by < len(self.beats) or self.can_move(by)

    def turn(self, by: int) -> None:
        """One beat on or back, or where there is none one scene."""
        self._glide.finish()
        if not (self.lesson and self.scene and 0 <= self.beat + by < len(self.beats)):
            self.move(by)
            return
        before, scene, graph = self.scene, self.beats[self.beat + by], self._workspace.graph
        plays = by > 0 and scene.setup.plays
        if self._is_edited_only_by_options and scene.setup.view == before.setup.view:
            graph = before.graph
        if graph.look == scene.graph.look and differs_only_in_beta(graph, scene.graph):
            self._carry_on(before, self.beat + by, plays=plays)
        else:
            self._show(self.lesson, self.index, self.beat + by, plays=plays)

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
        self._glide.finish()
        clear_workspace(self._workspace)
        self._set_place(None, 0)

    def _show(self, lesson: Lesson, index: int, beat: int = 0, *, plays: bool = False) -> None:
        scene = lesson.scenes[index].beats[beat]
        self._close_view_unless(scene.setup.view)
        self._change_model(lesson, index, scene)
        set_display(self._workspace, scene.setup)
        set_run(self._workspace, scene.setup, plays=plays)
        self._open_view(scene)
        self._shell.canvas.frame(scene.setup.framing)
        self._set_place(lesson, index, beat)
        window = self._shell.window
        focus = window.focusWidget()
        is_in_editor = focus and any(
            d.isAncestorOf(focus) for d in window.findChildren(QDockWidget)
        )
        if self._shell.canvas.isVisibleTo(window) and not is_in_editor:
            self._shell.canvas.setFocus()

    def _carry_on(self, before: LessonScene, beat: int, *, plays: bool) -> None:
        """To a beat on the model that is open, so that nothing needs to jump."""
        workspace, scene = self._workspace, self.beats[beat]
        setup, view = scene.setup, self._shell.side.front_view
        if setup.view != before.setup.view or self._shell.side.front_analysis != _tab(setup.view):
            self._close_view_unless(setup.view)
            self._open_view(scene)
            view = None
        set_display(workspace, setup)
        self._shell.canvas.frame(setup.framing, moving=True)
        is_moved = (
            plays or setup.run != before.setup.run or workspace.graph.beta != scene.graph.beta
        )

        def arrive() -> None:
            if is_moved:
                set_run(workspace, setup, plays=plays)

        self.beat = beat
        self._glide.start(scene.graph.beta, view, setup.view_options, setup.seconds, arrive)
        self._set_place(self.lesson, self.index, beat)

    def _close_view_unless(self, wanted: str | None) -> None:
        if self._own_view and _tab(self._own_view) != _tab(wanted):
            self._shell.side.close_analysis(self._own_view)
        self._own_view = wanted

    def _open_view(self, scene: LessonScene) -> None:
        if scene.setup.view:
            set_view(self._shell.side.open_analysis(scene.setup.view), scene)
        else:
            self._shell.side.setCurrentIndex(0)

    def _change_model(self, lesson: Lesson, index: int, scene: LessonScene) -> None:
        """Edits to a scene are set aside like any work, but mentioned only on coming back to it."""
        notices = self._workspace.notices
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

    def _set_place(
        self, lesson: Lesson | None, index: int, beat: int = 0, *, waiting: bool = False
    ) -> None:
        self.lesson, self.index, self.beat, self.is_waiting = lesson, index, beat, waiting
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
            self._set_place(self.lesson, self.index, self.beat, waiting=True)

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
    def hint(self) -> Hint | None:
        """For the wrong answer that was last given."""
        if self.question and self.given is not None and self.is_right is False:
            return (
                None
                if self.shows_working
                else self.question.hint_for(self.given, self.numbers.values)
            )
        return None

    @property
    def holds_back(self) -> bool:
        """Whether the scene still holds back its exact answer or its working."""
        unworked = self.question and not self.shows_working
        return self.scene is not None and bool(self._workspace.exact_hidden or unworked)

    def answer(self, given: float) -> None:
        self.given = given
        self._judge()
        if self.hint:
            self.working_appeared.emit()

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

    # For the editor

    def preview(self, lesson: Lesson, index: int, beat: int) -> None:
        """Show a lesson as it is being written."""
        self._reading.drop()
        self._show(lesson, index, beat)

    def reword(self, lesson: Lesson, index: int, beat: int, *, is_captured: bool = False) -> None:
        """As `preview`, of a beat that the window shows already."""
        self._reading.drop()
        self._owns_document &= not is_captured
        self._workspace.notices.set_hint("")
        self._set_place(lesson, index, beat)
