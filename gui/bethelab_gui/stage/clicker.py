"""What the two buttons of a presentation clicker do."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from bethelab.bp.steps import Step
from bethelab.run.interventions import Intervention
from bethelab_gui.app.side_panel import SidePanel
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.lessons.lesson import LessonScene, Move
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.playback.runner import END
from bethelab_gui.stage.caption import StageCaption
from bethelab_gui.widgets.stepper import Stepper
from bethelab_gui.workspace import Workspace

FORWARD_KEYS = "PgDown", "Right", "Down"
BACK_KEYS = "PgUp", "Left", "Up"


class Clicker(QObject):
    """Steps the run. In a lesson it goes through all of a beat, and then to the next.

    A beat is its pages, what it holds back, the pages of the working, and its moves of the run.
    A view in front that has steps of its own takes the run's place. In a scene it comes before the
    run, unless the scene has beats to step it.
    """

    def __init__(
        self, lesson: LessonPlayer, workspace: Workspace, caption: StageCaption, side: SidePanel
    ) -> None:
        super().__init__(caption)
        self._lesson, self._player, self._caption = lesson, workspace.player, caption
        self._document, self._side = workspace.document, side
        self._undoing: list[Callable[[], object]] = []  # for each move made in this scene
        self._view_steps: list[Callable[[], object]] = []  # the same for the view's steps
        lesson.scene_changed.connect(self._forget_moves)

    @property
    def next_move(self) -> Move | None:
        """None once they are all made, or would do nothing."""
        scene, player = self._lesson.scene, self._player
        if scene is None or len(self._undoing) >= scene.setup.move_count:
            return None
        if scene.setup.move is Move.VIEW:
            return None
        if scene.setup.move is Move.NUDGE:
            return None if player.interventions != scene.setup.interventions else Move.NUDGE
        replays = scene.setup.move is Move.PLAY and scene.setup.position == END
        is_over = (player.at_end and not replays) or player.playing or player.frame is None
        return None if is_over else scene.setup.move

    @property
    def _stepper(self) -> Stepper | None:
        view = self._side.front_view
        return view.stepper if view and view.has_answer else None

    @property
    def _steps_view(self) -> bool:
        beats, scene = self._lesson.beats, self._lesson.scene
        return len(beats) == 1 or (scene is not None and scene.setup.move is Move.VIEW)

    def forward(self) -> None:
        stepper = self._stepper
        if self._lesson.scene is None:
            stepper.advance() if stepper else self._player.step()
        elif self._caption.turn(forward=True):
            return
        elif self._lesson.holds_back:
            self._lesson.reveal()
        elif stepper and stepper.value < stepper.last and self._steps_view:
            self._view_steps.append(partial(stepper.go_to, stepper.value))
            stepper.advance()
        elif move := self.next_move:
            self._make(move)
        else:
            self._lesson.turn(1)

    def back(self) -> None:
        if self._lesson.scene is None:
            self._stepper.retreat() if self._stepper else self._player.step_back()
        elif self._undoing:
            self._undoing.pop()()
            if not self._undoing:
                self._restore_selection(self._lesson.scene)
        elif self._view_steps:
            self._view_steps.pop()()
        elif not self._caption.turn(forward=False):
            self._lesson.turn(-1)

    def _make(self, move: Move) -> None:
        player = self._player
        if move in (Move.STEP, Move.SWEEP):
            unit = Step.SWEEP if move is Move.SWEEP else None
            self._undoing.append(partial(player.step_back, unit))
            if player.unit is Step.MESSAGE:  # so that the message comes into focus
                self._document.select(NO_SELECTION)
            player.step(unit)
        else:
            self._undoing.append(partial(self._return_to, player.position, player.interventions))
            player.nudge() if move is Move.NUDGE else player.play()

    def _return_to(self, position: int, interventions: tuple[Intervention, ...]) -> None:
        if interventions != self._player.interventions:
            self._player.replay(self._player.start, interventions)
        self._player.go_to(position)

    def _restore_selection(self, scene: LessonScene) -> None:
        if not self._lesson.is_edited:
            self._document.select(scene.setup.selection)

    def _forget_moves(self) -> None:
        self._undoing.clear()
        self._view_steps.clear()
