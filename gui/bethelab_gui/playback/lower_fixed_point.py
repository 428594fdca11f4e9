"""A fixed point of lower free energy than the one that the window's run has come to."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bethelab import RunSettings
from bethelab.run.frames import Frame
from bethelab_gui.base.jobs import Job, Jobs, Task
from bethelab_gui.document.document import Document
from bethelab_gui.playback.player import Player

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot


class LowerFixedPoint(QObject):
    """Searches whenever BP has converged, except during a drag. The run itself stays as it is."""

    found = Signal()

    def __init__(self, document: Document, player: Player, jobs: Jobs) -> None:
        super().__init__()
        self._document, self._player, self._job = document, player, Job(jobs)
        self._searched: Frame | None = None
        self._lower: Snapshot | None = None
        player.frame_changed.connect(self._follow)
        document.history_changed.connect(self._follow)

    @property
    def free_energy(self) -> float | None:
        """None unless a lower point is known for the frame that is shown."""
        if self._lower is None or self._searched is not self._player.frame:
            return None
        return self._lower.free_energy

    def go_there(self) -> None:
        if self._lower and self.free_energy is not None:
            self._player.start_from(self._lower)
            self._player.run_to_end()

    def _follow(self) -> None:
        frame = self._player.frame
        if frame is self._searched:
            return
        self._job.drop()
        self._searched = self._lower = None
        is_settled = frame and frame.verdict.phase.is_settled
        if frame and frame.bp and is_settled and not self._document.previewing:
            self._searched = frame
            settings = self._document.graph.settings
            self._job.start(partial(_search, frame.bp, settings), self._arrive)

    def _arrive(self, lower: "Snapshot | None") -> None:
        self._lower = lower
        if lower is not None:
            self.found.emit()


def _search(end: "Snapshot", settings: RunSettings, task: Task) -> "Snapshot | None":
    from bethelab.bp.run import lower_fixed_point

    return lower_fixed_point(end, settings, task)
