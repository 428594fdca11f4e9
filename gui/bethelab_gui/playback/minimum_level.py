"""The Bethe minimum of a model on which the window's BP does not settle."""

from functools import partial

from PySide6.QtCore import QObject, Signal

import bethelab
from bethelab import FactorGraph, Result, Status
from bethelab.run.methods import is_max_product, method_of
from bethelab.run.verdict import Phase
from bethelab_gui.base.jobs import Job, Jobs, Task
from bethelab_gui.document.document import Document
from bethelab_gui.playback.player import Player


class MinimumLevel(QObject):
    """Sought once BP is seen to oscillate or give up, except during a drag.

    It stays for as long as the model does, so that a damped run can be set against it.
    """

    changed = Signal()

    def __init__(self, document: Document, player: Player, jobs: Jobs) -> None:
        super().__init__()
        self._document, self._player = document, player
        self._job = Job(jobs, "Seeking the Bethe minimum")
        self._asked: object = None
        self._found: Result | None = None
        player.frame_changed.connect(self._follow)
        document.history_changed.connect(self._follow)

    @property
    def is_wanted(self) -> bool:
        """Whether the frame on show is one of BP that has failed to settle."""
        frame = self._player.frame
        is_lost = frame and frame.bp and frame.verdict.phase in (Phase.OSCILLATING, Phase.EXHAUSTED)
        settings = self._document.graph.settings
        return bool(is_lost and settings.tol) and not is_max_product(settings)

    @property
    def free_energy(self) -> float | None:
        """None unless it is known for this model, and the run is one of sum-product BP."""
        settings = self._document.graph.settings
        if self._found is None or self._asked != self._question():
            return None
        is_bp = method_of(settings).has_messages and not is_max_product(settings)
        return self._found.free_energy if is_bp else None

    def _question(self) -> object:
        graph = self._document.graph
        return graph.freeze(), graph.settings.seed

    def _follow(self) -> None:
        if self._asked is not None and self._asked != self._question():
            self._job.drop()
            self._asked = self._found = None
        if self._asked is None and self.is_wanted and not self._document.previewing:
            self._asked = self._question()
            self._job.start(partial(_minimum, self._document.graph), self._arrive)

    def _arrive(self, found: Result) -> None:
        if found.status is Status.CONVERGED:
            self._found = found
            self.changed.emit()


def _minimum(graph: FactorGraph, task: Task) -> Result:
    return bethelab.bethe_minimum(graph, seed=graph.settings.seed, progress=task)
