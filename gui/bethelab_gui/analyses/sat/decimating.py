"""A decimation played on the canvas: its choices appear as observations, in one undo step."""

import time
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bethelab import FactorGraph
from bethelab.model.flat import UNOBSERVED
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.document.document import Command
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.analysis.decimation import Decimation, Round

_SHOW_MS = 9000
_HURRY = 4  # through the variables that no message chose
_QUICKEST_MS, _SLOWEST_MS = 100, 400
_LARGE_MS = 250
_LONGEST_FRAME = 0.6  # seconds that a slow frame may make up for
_LARGE_EDGES = 5000


class Decimator(QObject):
    """Plays a decimation. `rounds` are those on the canvas; `outcome` is set once they all are.

    They belong to the present model: any other edit, or an undo, forgets them.
    """

    changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.by_surveys = False
        self.is_playing = False
        self.rounds: list[Round] = []
        self.outcome: Decimation | None = None
        self.shown = 0  # variables fixed so far
        self.cause = ""  # of the latest
        self._workspace = workspace
        self._job = Job(workspace.jobs, "Decimating", self.cancel)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self._waiting: list[Round] = []
        self._found: Decimation | None = None
        self._values = np.empty(0, np.int64)
        self._into_round = 0
        self._pace = self._shown_at = 0.0  # variables a second, and when the last appeared
        self._command: Command | None = None
        workspace.document.answers_expired.connect(self._follow_edit)

    @property
    def has_begun(self) -> bool:
        return self.is_playing or self.outcome is not None

    def start(self, *, by_surveys: bool, seed: int) -> None:
        """A decimation that has just ended is taken back first, so that both start alike."""
        workspace = self._workspace
        self.cancel()
        if self._command is not None and workspace.document.last_command is self._command:
            workspace.undo()
        self._forget()
        workspace.commit()
        graph = workspace.graph
        self.by_surveys, self.is_playing = by_surveys, True
        self._values = graph.freeze().observed.copy()

        def work(task: Task) -> "Decimation":
            from bethelab.sat.decimation import bp_decimation, sp_decimation

            def report(finished: "Round") -> None:
                task.publish(self._waiting.append, finished)

            if by_surveys:
                return sp_decimation(graph, seed=seed, on_round=report, progress=task)
            return bp_decimation(graph, on_round=report, progress=task)

        self._job.start(work, self._receive, self._fail)
        if workspace.player.animated:
            free = max(1, int(np.count_nonzero(self._values == UNOBSERVED)))
            quickest = _LARGE_MS if graph.structure.edge_count > _LARGE_EDGES else _QUICKEST_MS
            self._timer.start(min(max(_SHOW_MS // free, quickest), _SLOWEST_MS))
            self._pace, self._shown_at = 1000 * free / _SHOW_MS, time.monotonic()
        self.changed.emit()

    def cancel(self) -> None:
        """The model is left as it was before."""
        if self.is_playing:
            is_previewed = self._workspace.document.last_command is self._command
            self._forget()
            if is_previewed:
                self._workspace.abandon()
            self.changed.emit()

    def _receive(self, found: "Decimation") -> None:
        self._found = found
        if not self._timer.isActive():
            self._show(len(self._values))

    def _fail(self, error: Exception) -> None:
        self.cancel()
        self._workspace.jobs.failed.emit(error)

    def _tick(self) -> None:
        if self._workspace.jobs.closed:
            self._forget()
        elif self._workspace.settled:
            is_guided = not self._waiting or self._waiting[0].cause.is_guided
            now = time.monotonic()
            due = max(1, round(self._pace * min(now - self._shown_at, _LONGEST_FRAME)))
            self._shown_at = now
            self._show(due * (1 if is_guided else _HURRY))

    def _show(self, count: int) -> None:
        before = self.shown
        while self._waiting and (left := before + count - self.shown):
            now = self._waiting[0]
            part = slice(self._into_round, self._into_round + left)
            self._values[now.variables[part]] = now.states[part]
            self.cause = now.cause
            self.shown += len(now.variables[part])
            self._into_round = part.stop if part.stop < len(now.variables) else 0
            if not self._into_round:
                self.rounds.append(self._waiting.pop(0))
        if self.shown > before:
            values = self._values.copy()

            def observe(graph: FactorGraph) -> None:
                graph.observe_all(values)

            self._command = Command("Decimate", observe, minor=True)
            self._workspace.drag(self._command)
        if self._found is not None and not self._waiting:
            self._timer.stop()
            self._workspace.commit()
            self.is_playing, self.outcome = False, self._found
        if self.shown > before or not self.is_playing:
            self.changed.emit()

    def _follow_edit(self) -> None:
        is_own = self.is_playing and self._workspace.document.last_command is self._command
        if not (is_own and self._command) and self.has_begun:
            self._forget()
            self.changed.emit()

    def _forget(self) -> None:
        self._job.drop()
        self._timer.stop()
        self.is_playing, self.shown, self._into_round = False, 0, 0
        self.rounds, self._waiting = [], []
        self.outcome = self._found = self._command = None
