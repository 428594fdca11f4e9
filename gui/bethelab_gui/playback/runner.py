"""The side of playback that lives on the worker thread: it owns the engine's run."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from bethelab import FactorGraph
from bethelab.run.frames import Extent, Frame, extent_of, frame_of
from bethelab.run.interventions import Intervention
from bethelab.run.methods import method_of
from bethelab.run.snapshot import WarmStart
from bethelab.run.timeline import FOR_EVER, AnyRun
from bethelab_gui.base.jobs import Task

END = FOR_EVER

# The timeline's budget is 256 MB. The rest of it is for the frames in use and the run's own arrays.
_CHECKPOINTS = 160 * 2**20
_SLICE_SECONDS = 0.02
_FIRST_SLICE_SECONDS = 0.008  # A dragged slider waits for the first frame.
_LOOK_AHEAD_SECONDS = 1.5


@dataclass(frozen=True)
class Request:
    """Show `position`. With `sent_since`, also say which messages were sent on the way."""

    position: int
    sent_since: int | None
    with_messages: bool
    look_ahead: bool
    interventions: tuple[Intervention, ...]


class Runner:
    """Makes a run of the graph's method, and serves frames of it."""

    def __init__(self, graph: FactorGraph, warm_start: WarmStart | None) -> None:
        self._graph, self._warm_start = graph, warm_start
        self._run: AnyRun | None = None

    def serve(
        self,
        request: Request,
        show: Callable[[Frame, Extent, bool], None],
        extend: Callable[[Extent], None],
        task: Task,
    ) -> None:
        """Publish the frame asked for, and those on the way if it is far; then compute ahead."""
        run = self.ready(request.interventions, task)

        def publish(since: int | None, *, final: bool) -> None:
            frame = frame_of(run, since, request.with_messages)
            task.publish(show, frame, extent_of(run), final)

        while run.end is None and request.position > run.frontier + 4 * run.sweep_length:
            _explore(run, task)
            if run.end is None and run.frontier < request.position:
                run.seek(run.frontier, task.check)
                publish(None, final=False)
        if request.sent_since is not None and request.with_messages:
            run.seek(request.sent_since, task.check)
        run.seek(request.position, task.check)
        publish(request.sent_since, final=True)
        deadline = time.monotonic() + _LOOK_AHEAD_SECONDS * request.look_ahead
        while time.monotonic() < deadline and not run.is_explored:
            _explore(run, task)
            task.publish(extend, extent_of(run))

    def ready(self, interventions: tuple[Intervention, ...], task: Task) -> AnyRun:
        """The run, begun if need be, with these interventions."""
        if self._run is None:
            self._run = method_of(self._graph.settings).begin(
                self._graph, warm_start=self._warm_start, memory=_CHECKPOINTS, progress=task
            )
            self._warm_start = None
        self._run.repeat(interventions, task)
        return self._run


def _explore(run: AnyRun, task: Task) -> None:
    task(run.share_explored)
    run.explore(_SLICE_SECONDS if run.frontier else _FIRST_SLICE_SECONDS)
