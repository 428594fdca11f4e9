"""A workspace with no window, set up as a scene says, to take exports from."""

import sys
from collections.abc import Callable
from typing import Self, TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QWidget

from bethelab import InputError
from bethelab_gui.analyses import ANALYSES
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.canvas.framing import framed
from bethelab_gui.canvas.geometry import Geometry
from bethelab_gui.canvas.looks import automatic_look, geometry_of, look_for
from bethelab_gui.controls.focus import in_focus
from bethelab_gui.export.kinds import VIEW_WHATS
from bethelab_gui.export.subject import Subject
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.lessons.lesson import LessonScene
from bethelab_gui.lessons.scene_setup import set_view, set_workspace
from bethelab_gui.playback.runner import END
from bethelab_gui.workspace import Workspace

_Answer = TypeVar("_Answer")
_VIEW_SIZE, _VIEW_BESIDE_GRAPH = (920, 820), (680, 780)
_FRAMED_SIZE = 720, 520
_COMPACT_VIEW, _COMPACT_VIEW_BESIDE_GRAPH = (600, 660), (510, 580)
_COMPACT_WIDTH, _COMPACT_HEIGHTS, _COMPACT_PLOT = 480, (200, 400), 380
_QUIET_MS = 250
_SAMPLING_SECONDS = 2.0  # less than in the window, where nobody waits for it
_MOST_WITH_TICKS = 4_000  # variables. A larger picture or sampler shows nothing that is exact.
_WITH_TRUE_LINE = "scene", "both", "plot", "analysis"


class SceneWorkspace(Workspace):
    """A context, within which the scene stands with all its work done.

    `what` is the content to be exported. `sweeps` and `view` take the place of the scene's own.
    Pictures that are `compact` have the same type in less room, to be read on a phone or on paper.
    """

    def __init__(
        self,
        scene: LessonScene,
        what: str,
        *,
        sweeps: int | None = None,
        view: str | None = None,
        compact: bool = False,
    ) -> None:
        super().__init__()
        self._scene, self._what, self._sweeps = scene, what, sweeps
        self._view_name = (view or scene.setup.view) if what in VIEW_WHATS else None
        self._view: AnalysisView | None = None
        self._holder = QWidget()
        self._is_compact = compact
        is_trace = view is None and scene.setup.view_options.get("panel") == "trace"
        has_true_line = what in _WITH_TRUE_LINE and not (is_trace and self._view_name)
        self.reference.first_sampling_seconds = _SAMPLING_SECONDS if has_true_line else 0
        self._faults: list[BaseException] = []

    def __enter__(self) -> Self:
        self.jobs.failed.connect(self.fail)
        self._excepthook = sys.excepthook
        sys.excepthook = lambda _kind, error, _trace: self.fail(error)  # a slot's, or Ctrl+C
        try:
            self._set_up()
        except BaseException:
            self._close()
            raise
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._close()
        if self._faults and kind is None:  # one that came after the last wait
            raise self._faults[0]

    def _close(self) -> None:
        sys.excepthook = self._excepthook
        self.jobs.close()
        self._holder.hide()

    def _set_up(self) -> None:
        is_sampler = self._scene.setup.view_options.get("sampler") == "playing"
        if self._view_name == "applications" or (
            self._view_name == "configurations" and is_sampler
        ):
            self.reference.hold(self._scene.graph.variable_count > _MOST_WITH_TICKS)
        self.document.replace(self._scene.graph, "")
        set_workspace(self, self._scene.setup)
        if self._sweeps is not None:
            self.player.go_to_sweep(self._sweeps)
        self.wait()
        if self.player.problem:
            raise InputError(self.player.problem)
        self._stop = self.player.position or (END if self._sweeps is None else 0)
        if self._view_name:
            self._open_view(self._view_name)
        elif self._what == "analysis":
            raise InputError("this scene has no view: add --view NAME")
        if self._what == "formula" and in_focus(self).message is None:
            raise InputError("say which message, as in --select 'x1 -> f0'")

    def subject(self) -> Subject:
        graph = self.graph  # which a view's option may have rewired
        is_rewired = graph.structure is not self._scene.graph.structure
        geometry = geometry_of(graph, look_for(self.layers, automatic_look(graph)))
        framing = None if is_rewired else self._scene.setup.framing
        camera = None if framing is None else framed(geometry, framing, *_FRAMED_SIZE)
        if self._is_compact:
            camera = framed(geometry, framing, _COMPACT_WIDTH, self._compact_height(geometry))
        return Subject.of(self, geometry, END if is_rewired else self._stop, camera, self._view)

    def _compact_height(self, geometry: Geometry) -> int:
        """As the graph needs, unless the run's plot stands beside it."""
        lowest, tallest = _COMPACT_HEIGHTS
        if self.layers.plot and not self._view:
            return _COMPACT_PLOT + 130 * self.plots_residual
        across, down = (geometry.box[1] - geometry.box[0]).tolist()
        return round(min(max(_COMPACT_WIDTH * down / max(across, 3) + 70, lowest), tallest))

    def fail(self, error: BaseException) -> None:
        self._faults.append(error)
        self.jobs.close()

    def wait(self) -> None:
        """Until all work is done. A view may pause between its jobs, so it must also be quiet."""
        while True:
            self.jobs.wait()
            if self._faults:
                raise self._faults[0]
            if self._view:
                QTimer.singleShot(_QUIET_MS, (pause := QEventLoop()).quit)
                pause.exec()
            if not self.jobs.active:
                return

    def answer_of(self, work: Callable[[Task], _Answer]) -> _Answer:
        """Do this work in a job, and wait for it."""
        answers: list[_Answer] = []
        Job(self.jobs).start(work, answers.append)
        self.wait()
        return answers[0]

    def _open_view(self, name: str) -> None:
        analysis, setup = ANALYSES[name], self._scene.setup
        view = self._view = analysis.view()(self, FileActions(self._holder, self))
        view.setParent(self._holder)
        view.set_options(setup.view_options if name == setup.view else analysis.defaults)
        is_beside_graph = self._what == "scene" and view.follows_model
        if self._is_compact:
            view.resize(*(_COMPACT_VIEW_BESIDE_GRAPH if is_beside_graph else _COMPACT_VIEW))
        else:
            view.resize(*(_VIEW_BESIDE_GRAPH if is_beside_graph else _VIEW_SIZE))
        self._holder.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self._holder.show()
        self.player.animated = False  # so that a decimation goes straight to its end
        if name == setup.view:
            set_view(view, self._scene)
        self.wait()
