"""A run replayed as pictures. A worker replays it; the GUI thread only lays out each picture."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from bethelab.bp.steps import Step
from bethelab.run.frames import Frame, frame_of
from bethelab.run.timeline import AnyRun
from bethelab_gui.base.jobs import Task
from bethelab_gui.canvas.flight import Flock
from bethelab_gui.export.run_sheet import RunLayout
from bethelab_gui.export.sheet import Sheet
from bethelab_gui.export.subject import Subject
from bethelab_gui.playback.player import LARGE

_Answer = TypeVar("_Answer")

RATE = 25
"""Ticks a second."""

# In ticks. The first hops are slow enough to follow, and the rest of a long run goes by quickly.
_FLIGHTS = [18] * 10 + [12] * 6 + [7] * 8
_OPENING, _LANDING, _WITHOUT_FLIGHT, _JUMP, _CLOSING = 20, 2, 6, 2, 70
_MOST_PICTURES = 84
_CROWD, _CROWDED_FLIGHTS = 500, 4  # more of so many messages would be megabytes of noise


@dataclass(frozen=True)
class Shot:
    """The run at one position, shown for `stay` ticks.

    Before that the `flock`, if any, flies over the last picture for `flight` ticks.
    """

    frame: Frame
    sheet: Sheet
    stay: int
    flock: Flock | None = None
    flight: int = 0

    @property
    def shares(self) -> list[float]:
        """How far the flock has flown at each tick."""
        return [tick / self.flight for tick in range(1, self.flight)]


def shots(
    subject: Subject, layout: RunLayout, task: Task, most: int = _MOST_PICTURES
) -> Iterator[Shot]:
    """The start, and then at `most` this many positions up to the subject's `stop`."""
    run, with_messages = subject.replay(task), layout.shows_messages
    hop, curve = _hop_length(subject, run, with_messages), subject.state.curve

    def compose(frame: Frame) -> Sheet:
        nonlocal curve
        curve = curve.until(last_sweep).with_frame(frame, len(curve) + 1)
        return layout.sheet(subject.at(frame, curve))

    run.seek(subject.stop, task.check)
    last_sweep, stops = run.position / max(run.sweep_length, 1), _stops(hop, run.position, most)
    run.seek(0, task.check)
    frame = frame_of(run, None, with_messages)
    sheet = on_gui_thread(task, partial(compose, frame))
    yield Shot(frame, sheet, _OPENING)
    weights = np.cumsum([*_FLIGHTS, *[8] * most][: len(stops)])
    for index, stop in enumerate(stops):
        is_hop = index < len(_FLIGHTS) and stop - run.position <= hop
        since = run.position if is_hop else None
        run.seek(stop, task.check)
        frame, stay = frame_of(run, since, with_messages), _WITHOUT_FLIGHT if is_hop else _JUMP
        flock, flight, sent = None, 0, len(frame.sent)
        if sheet.scene and sent and (index < _CROWDED_FLIGHTS or sent < _CROWD):
            flock = sheet.scene.look.flock(sheet.scene, frame)
            if len(flock.messages):  # Those that do not change are not drawn.
                flight, stay = _FLIGHTS[index], _LANDING
        sheet = on_gui_thread(task, partial(compose, frame))
        yield Shot(frame, sheet, _CLOSING if stop == stops[-1] else stay, flock, flight)
        task(weights[index] / weights[-1])


def _hop_length(subject: Subject, run: AnyRun, shows_messages: bool) -> int:
    """In updates: one where the window steps by message, and else half a sweep or a whole one."""
    edges = subject.state.graph.structure.edge_count
    if not shows_messages and edges > LARGE:
        return max(run.sweep_length, 1)
    if subject.unit is Step.MESSAGE:
        return 1
    return Step.HALF_SWEEP.length(edges) if subject.frame.bp else max(run.sweep_length, 1)


def _stops(hop: int, end: int, most: int) -> list[int]:
    """Every hop at first, and then jumps that grow, to the end.

    >>> _stops(10, 35, 84), _stops(1, 1000, 6)
    ([10, 20, 30, 35], [1, 2, 3, 21, 144, 1000])
    """
    count, first = -(-end // hop), min(len(_FLIGHTS), most * 2 // 5)
    hops = list(range(1, min(count, most) + 1))
    if count > most:
        jumps = np.geomspace(count, first + 1, most - first).round().astype(int)
        hops[first:] = np.unique(jumps).tolist()
    return [min(number * hop, end) for number in hops]


def on_gui_thread(task: Task, compose: Callable[[], _Answer]) -> _Answer:
    future: Future[_Answer] = Future()

    def call() -> None:
        try:
            future.set_result(compose())
        except Exception as error:
            future.set_exception(error)

    task.publish(call)
    while not wait([future], 0.03).done:
        task.check()
    return future.result()
