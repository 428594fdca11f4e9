"""The run as a film. A worker replays and paints it; the GUI thread only lays out each hop."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TypeVar

import numpy as np

from bethelab.bp.steps import Step
from bethelab.formats import atomic_write
from bethelab.run.frames import Frame, frame_of
from bethelab.run.timeline import AnyRun
from bethelab_gui.base.jobs import Task
from bethelab_gui.export import films
from bethelab_gui.export.picture import Painter, image_of, pixels_of
from bethelab_gui.export.run_sheet import RunLayout
from bethelab_gui.export.sheet import Sheet
from bethelab_gui.export.subject import Subject
from bethelab_gui.playback.player import LARGE

_Answer = TypeVar("_Answer")

# In ticks. The first hops are slow enough to follow, and the rest of a long run goes by quickly.
_FLIGHTS = [18] * 10 + [12] * 6 + [7] * 8
_OPENING, _LANDING, _WITHOUT_FLIGHT, _JUMP, _CLOSING = 20, 2, 6, 2, 70
_MOST_JUMPS = 60
_CROWD, _CROWDED_FLIGHTS = 500, 4  # more of so many messages would be megabytes of noise
_VIDEO_SHARPNESS = 1.6


def write(subject: Subject, layout: RunLayout, path: Path, task: Task) -> None:
    with atomic_write(path) as file:
        if path.suffix.lower() == ".gif":
            films.write_gif(_film(subject, layout, 1, task), file)
        else:
            films.write_mp4(_film(subject, layout, _VIDEO_SHARPNESS, task), file)
        task(1)


def _film(subject: Subject, layout: RunLayout, sharpness: float, task: Task) -> films.Film:
    run, with_messages = subject.replay(task), layout.shows_messages
    hop, curve = _hop_length(subject, run, with_messages), subject.state.curve

    def compose(frame: Frame) -> Sheet:
        nonlocal curve
        curve = curve.until(last_sweep).with_frame(frame, len(curve) + 1)
        return layout.sheet(subject.at(frame, curve))

    run.seek(subject.stop, task.check)
    last_sweep, stops = run.position / max(run.sweep_length, 1), _stops(hop, run.position)
    run.seek(0, task.check)
    sheet = _on_gui_thread(task, compose, frame_of(run, None, with_messages))
    image = image_of(sheet, sharpness, task.check)
    yield pixels_of(image), _OPENING
    weights = np.cumsum([*_FLIGHTS, *[8] * _MOST_JUMPS][: len(stops)])
    for index, stop in enumerate(stops):
        is_hop = index < len(_FLIGHTS)
        since = run.position if is_hop else None
        run.seek(stop, task.check)
        frame, stay = frame_of(run, since, with_messages), _WITHOUT_FLIGHT if is_hop else _JUMP
        if (
            sheet.scene
            and len(frame.sent)
            and (index < _CROWDED_FLIGHTS or len(frame.sent) < _CROWD)
        ):
            flock, ticks, stay = (
                sheet.scene.look.flock(sheet.scene, frame),
                _FLIGHTS[index],
                _LANDING,
            )
            for tick in range(1, ticks):
                task.check()
                moment = image.copy()
                with Painter(moment) as painter:
                    painter.setClipRect(0, 0, sheet.scene.camera.width, sheet.scene.camera.height)
                    flock.draw(painter, tick / ticks)
                yield pixels_of(moment), 1
        sheet = _on_gui_thread(task, compose, frame)
        image = image_of(sheet, sharpness, task.check)
        yield pixels_of(image), _CLOSING if stop == stops[-1] else stay
        task(weights[index] / weights[-1])


def _hop_length(subject: Subject, run: AnyRun, shows_messages: bool) -> int:
    """In updates: one where the window steps by message, and else half a sweep or a whole one."""
    edges = subject.state.graph.structure.edge_count
    if not shows_messages and edges > LARGE:
        return max(run.sweep_length, 1)
    if subject.unit is Step.MESSAGE:
        return 1
    return Step.HALF_SWEEP.length(edges) if subject.frame.bp else max(run.sweep_length, 1)


def _stops(hop: int, end: int) -> list[int]:
    """Every hop at first, and then jumps that grow, to the end.

    >>> _stops(10, 35)
    [10, 20, 30, 35]
    """
    count = -(-end // hop)
    hops = list(range(1, min(count, len(_FLIGHTS) + _MOST_JUMPS) + 1))
    if count > len(hops):
        jumps = np.geomspace(len(_FLIGHTS) + 1, count, _MOST_JUMPS).round().astype(int)
        hops[len(_FLIGHTS) :] = np.unique(jumps).tolist()
    return [min(number * hop, end) for number in hops]


def _on_gui_thread(task: Task, compose: Callable[[Frame], _Answer], frame: Frame) -> _Answer:
    future: Future[_Answer] = Future()

    def call() -> None:
        try:
            future.set_result(compose(frame))
        except Exception as error:
            future.set_exception(error)

    task.publish(call)
    while not wait([future], 0.03).done:
        task.check()
    return future.result()
