"""What the run is measured against: the exact answer or an estimate, and the number of loops."""

import math
import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

import bethelab
from bethelab import FactorGraph, Result, Status
from bethelab.analysis.evidence import is_bayesian_network
from bethelab.errors import TooLargeError
from bethelab.exact.answer import COUNTER, SECONDS
from bethelab.model import FlatGraph, Structure
from bethelab.progress import Progress, stage
from bethelab.run.snapshot import RunSnapshot
from bethelab_gui.base.jobs import Job, Jobs, Task
from bethelab_gui.document.document import Document

_Timed = tuple[Result, float | None]
_COUNTER_STOPPED = Status.TOO_LARGE, COUNTER
SAMPLING_SECONDS = 10.0
_MOST_SAMPLING_SECONDS, _LONGER = 1000.0, 4
_SHOWING_SECONDS = 0.15  # between two estimates
_FIRST_COUNTER_SECONDS = 2.0  # A hard formula must not hold up its band and its estimate.
_ALL_AT_ONCE, _LEFT_TO_REST = 300, 50_000  # edges


class Reference(QObject):
    """The truth about the document's graph. Each part is None until it is known for that graph.

    Where `exact` is too large, there follow its `band` and then, round by round, a `sampled` value.
    `sampling_note` says why that has ended without an error bar.
    """

    changed = Signal()

    def __init__(self, document: Document, jobs: Jobs) -> None:
        super().__init__()
        self.exact: Result | None = None
        self.seconds: float | None = None  # that `exact` took
        self.band: tuple[float, float] | None = None
        self.sampled: RunSnapshot | None = None
        self.widest_error, self.sampling_note = 0.0, ""
        self.first_sampling_seconds = SAMPLING_SECONDS
        self._sampling_seconds = self._counter_seconds = 0.0
        self.loops: int | None = None
        self.cancelled = False
        self.is_bayesian_network = False
        self._document, self._is_held = document, False
        self._flat: FlatGraph | None = None
        self._solving = Job(jobs, "Solving exactly", self._cancelled)
        self._bounding = Job(jobs, "Bounding −ln Z")
        self._sampling = Job(jobs, "Sampling ln Z", self._sampling_cancelled)
        self._counting = Job(jobs)
        document.structure_changed.connect(self._count)
        document.answers_expired.connect(self._solve)

    @property
    def is_solving(self) -> bool:
        """Also while only the marginals are still to come."""
        return self._solving.task is not None

    @property
    def is_sampling(self) -> bool:
        return self._sampling.task is not None

    @property
    def can_sample_longer(self) -> bool:
        return bool(self.sampling_note) and self._sampling_seconds < _MOST_SAMPLING_SECONDS

    @property
    def can_count_longer(self) -> bool:
        """Whether the model counter was stopped short of its usual budget."""
        is_stopped = self.exact and (self.exact.status, self.exact.solver) == _COUNTER_STOPPED
        return bool(is_stopped) and self._counter_seconds < SECONDS

    def hold(self, is_held: bool) -> None:
        """While held it does no work. What was unfinished then begins again."""
        self._is_held, jobs = is_held, (self._solving, self._bounding, self._sampling)
        if is_held and any(job.task for job in jobs):
            self._flat = None
            for job in jobs:
                job.drop()
        elif not is_held and self._flat is None:
            self._solve()

    def count_longer(self) -> None:
        self._flat = None
        self._solve(SECONDS)
        self.changed.emit()

    def _count(self) -> None:
        self.loops = None
        self._counting.start(partial(_loop_count, self._document.graph.structure), self._counted)

    def _counted(self, loops: int) -> None:
        self.loops = loops
        self.changed.emit()

    def _solve(self, counter_seconds: float = _FIRST_COUNTER_SECONDS) -> None:
        graph = self._document.graph
        if graph.freeze() is not self._flat:
            self._flat, self.exact, self.band, self.cancelled = graph.freeze(), None, None, False
            self.is_bayesian_network = False
            self._bounding.drop()
            self._stop_sampling()
            self._counter_seconds = counter_seconds
            if self._is_held:
                self._flat = None
            else:
                self._solving.start(partial(self._work, graph, counter_seconds), self._solved)

    def _work(self, graph: FactorGraph, counter_seconds: float, task: Task) -> _Timed:
        if graph.structure.edge_count > _LEFT_TO_REST:
            _await_rest(task)
        if is_bayesian_network(graph.freeze(), as_published=True):
            task.publish(setattr, self, "is_bayesian_network", True)
        return _timed_exact(graph, counter_seconds, self._solved, task)

    def try_again(self) -> None:
        self._solve()
        self.changed.emit()

    def _solved(self, outcome: _Timed) -> None:
        self.exact, self.seconds = outcome
        if self.exact.status is Status.TOO_LARGE and self._flat is not None:
            self._bounding.start(partial(_band, self._document.graph), self._bounded)
        self.changed.emit()

    def _bounded(self, band: tuple[float, float]) -> None:
        self.band = band
        if self.first_sampling_seconds and not self.cancelled:
            self._sample(self.first_sampling_seconds)
        self.changed.emit()

    def sample_longer(self) -> None:
        self._sample(_LONGER * self._sampling_seconds)
        self.changed.emit()

    def _sample(self, seconds: float) -> None:
        self._stop_sampling()
        self._sampling_seconds = seconds
        work = partial(_estimate, self._document.graph, seconds, self._take_estimate)
        self._sampling.start(work, self._sampling_ended)

    def _stop_sampling(self) -> None:
        self._sampling.drop()
        self.sampled, self.widest_error, self.sampling_note = None, 0.0, ""

    def _take_estimate(self, snapshot: RunSnapshot) -> None:
        has_value = snapshot.free_energy is not None and math.isfinite(snapshot.free_energy)
        self.sampled = snapshot if has_value else None
        self.widest_error = max(self.widest_error, snapshot.ln_z_error or 0.0)
        self.changed.emit()

    def _sampling_ended(self, note: str) -> None:
        self.sampling_note = "" if self.sampled and self.sampled.ln_z_error is not None else note
        self.changed.emit()

    def _sampling_cancelled(self) -> None:
        self._sampling_seconds /= _LONGER  # so that going on asks for no more than before
        self._sampling_ended("sampling was cancelled")

    def _cancelled(self) -> None:
        self._flat = None
        self.cancelled = True
        if self.exact is None:
            note = "the exact answer was cancelled"
            self._solved((Result("exact", Status.TOO_LARGE, note=note), None))
        else:  # only the marginals were still to come
            self.changed.emit()


def _timed_exact(
    graph: FactorGraph, counter_seconds: float, early: Callable[[_Timed], None], task: Task
) -> _Timed:
    """The marginals can take many times as long as ln Z, which then goes ahead of them."""

    def solve(*, marginals: bool, progress: Progress) -> tuple[Result, float]:
        start = time.perf_counter()
        result = bethelab.exact(
            graph, marginals=marginals, progress=progress, counter_seconds=counter_seconds
        )
        return result, time.perf_counter() - start

    if graph.structure.edge_count <= _ALL_AT_ONCE:
        return solve(marginals=True, progress=task)
    first = solve(marginals=False, progress=stage(task, 0, 0.25))
    if first[0].status is not Status.EXACT:
        return first
    task.publish(early, first)
    return solve(marginals=True, progress=stage(task, 0.25, 1))


def _await_rest(task: Task) -> None:
    """During a drag, the next edit comes first and the work is saved."""
    for _ in range(20):
        time.sleep(0.01)
        task.check()


def _band(graph: FactorGraph, task: Task) -> tuple[float, float]:
    from bethelab.variational.bounds import bounds

    _await_rest(task)
    return bounds(graph, progress=task).band


def _estimate(
    graph: FactorGraph, seconds: float, show: Callable[[RunSnapshot], None], task: Task
) -> str:
    """Publishes the estimate as it goes, and returns the last word on it."""
    from bethelab.sampling.estimate import EstimateRun

    try:
        run = EstimateRun(graph.freeze(), graph.settings, seconds, 0, task.check)
    except TooLargeError as error:
        return error.cause
    due = 0.0
    while run.end is None:
        run.seek(run.position + 1, task.check)
        task(run.share_explored)
        if time.monotonic() >= due:
            task.publish(show, run.snapshot())
            due = time.monotonic() + _SHOWING_SECONDS
    task.publish(show, last := run.snapshot())
    return last.verdict.text


def _loop_count(structure: Structure, _: Task) -> int:
    from bethelab.model.topology import loop_count

    return loop_count(structure)
