"""The numbers that a scene quotes, always those of the model now in the window."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bethelab import FactorGraph, InputError
from bethelab.progress import Progress, silent
from bethelab.quantities import Meter, Request
from bethelab.quantities.catalogue import Source
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.lessons.lesson import LessonScene, Values
from bethelab_gui.workspace import Workspace

_GRACE_MS = 150


class LiveNumbers(QObject):
    """Measures a scene's numbers in a job, and again after each edit.

    `model` gives the graph to be measured. An edit empties `values` at once. `changed` waits a
    moment for new ones rather than blink.
    """

    changed = Signal()

    def __init__(
        self, workspace: Workspace, model: Callable[[], FactorGraph], parent: QObject
    ) -> None:
        super().__init__(parent)
        self.values: dict[Request, float | str] = {}
        self._model = model
        self._scene: LessonScene | None = None
        self._graph = workspace.graph
        self._job = Job(workspace.jobs, "Computing", self._cancelled)
        self._grace = QTimer(self, singleShot=True, interval=_GRACE_MS)
        self._grace.timeout.connect(self.changed)
        workspace.document.graph_changed.connect(self.follow_edit)

    def follow(self, scene: LessonScene | None) -> None:
        self._scene = scene
        self._restart()

    def follow_edit(self) -> None:
        if self._scene and not is_same_model(self._model(), self._graph):
            self._restart()

    def _restart(self) -> None:
        self._graph = self._model()
        self.values = {
            request: value
            for request, value in self.values.items()
            if request.quantity.source is Source.LIMIT and not isinstance(value, str)
        }
        self._job.drop()
        if self._scene:
            wanted = [each for each in self._scene.requests if each not in self.values]
            rival = self._scene.rival[0] if self._scene.rival else None
            self._announce_soon()
            self._job.start(partial(self._work, self._graph, rival, wanted), self._finished)

    def _work(
        self, graph: FactorGraph, rival: FactorGraph | None, wanted: list[Request], task: Task
    ) -> None:
        for done, (request, value) in enumerate(measured(graph, rival, wanted, task.check), 1):
            task.publish(self._arrive, request, value)
            task(done / len(wanted))

    def _arrive(self, request: Request, value: float | str) -> None:
        self.values[request] = value
        self._announce_soon()

    def _announce_soon(self) -> None:
        if not self._grace.isActive():
            self._grace.start()

    def _finished(self, _: None) -> None:
        self._grace.stop()
        self.changed.emit()

    def _cancelled(self) -> None:
        for request in self._scene.requests if self._scene else ():
            self.values.setdefault(request, "the work was cancelled")
        self._finished(None)


def values_of(scene: LessonScene, graph: FactorGraph) -> Values:
    """All the numbers that a scene quotes. `graph` is its model, as its view has left it."""
    rival = scene.rival[0] if scene.rival else None
    return dict(measured(graph, rival, scene.requests, silent))


def measured(
    graph: FactorGraph, rival: FactorGraph | None, wanted: list[Request], progress: Progress
) -> Iterator[tuple[Request, float | str]]:
    """Each number in turn, or the reason why it has no value."""
    meter = Meter(graph, rival, progress)
    for request in wanted:
        try:
            yield request, meter.measure(request)
        except InputError as error:
            yield request, error.cause


def is_same_model(one: FactorGraph, other: FactorGraph) -> bool:
    """Positions aside. Names count, since the text asks for its numbers by name."""
    return one.beta == other.beta and differs_only_in_beta(one, other)


def differs_only_in_beta(one: FactorGraph, other: FactorGraph) -> bool:
    """If at all."""
    first, second = one.freeze(), other.freeze()
    parts = (each.name for each in fields(first) if each.name not in ("beta", "structure"))
    return (
        first.structure is second.structure
        and (first is second or all(_is_same(getattr(first, p), getattr(second, p)) for p in parts))
        and one.settings == other.settings
        and np.array_equal(one.names, other.names)
        and np.array_equal(one.state_names, other.state_names)
        and np.array_equal(one.factor_names, other.factor_names)
    )


def _is_same(one: Any, other: Any) -> bool:
    """Two arrays, or two stores of tables."""
    if is_dataclass(one):
        return all(_is_same(getattr(one, f.name), getattr(other, f.name)) for f in fields(one))
    return one is other or np.array_equal(one, other)
