"""The player: the position of the run that is shown, where it is heading, and the animation."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Protocol

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from bethelab import FactorGraph, InputError
from bethelab.bp.steps import Step
from bethelab.run.frames import Curve, Extent, Frame
from bethelab.run.interventions import Intervention
from bethelab.run.methods import method_of
from bethelab.run.snapshot import RunSnapshot, WarmStart
from bethelab_gui.base.jobs import Job, Jobs
from bethelab_gui.document import commands
from bethelab_gui.document.document import Document
from bethelab_gui.playback.runner import END, Request, Runner

LARGE = 5_000
"""Edges. A larger graph follows a drag from a warm start, and is not computed ahead in play."""

SLOWEST, FASTEST = 0.25, 256
"""Hops a second."""

_HELD_MS = 130  # between the edits of a drag, while no run sets their pace
_ALWAYS_WITH_MESSAGES = 50_000
_HEAT_MAP_PACE = 8
_TICK_MS = 16
_MOST_VISITED = 2_000


class Playable(Protocol):
    """What a view plays in the run's place, such as a sampler or the steps of a proof."""

    @property
    def is_playing(self) -> bool: ...

    def toggle(self) -> None: ...


class Motion(Enum):
    """How the player gets to its goal. Once there it is `DIRECT`, with nowhere to go."""

    DIRECT = auto()  # in one jump
    STEPPING = auto()  # hop by hop, with the messages flying
    PLAYING = auto()  # likewise, at the chosen speed


class Activity(Enum):
    """What the player is waiting for."""

    IDLE = auto()
    COMPUTING = auto()  # the frame that it has asked the worker for
    ANIMATING = auto()  # the `flight` to land


@dataclass(frozen=True)
class Flight:
    """Messages on their way. `frame` is what the views show once they have landed."""

    frame: Frame
    started: float
    duration: float

    @property
    def share(self) -> float:
        return min((time.monotonic() - self.started) / self.duration, 1.0)


class Player(QObject):
    """Plays, steps and seeks the run of the document's graph, and follows its edits.

    `frame` belongs to the present graph, or is None while the first one is being computed.
    """

    frame_changed = Signal()
    extent_changed = Signal()
    controls_changed = Signal()
    flew = Signal()
    stepping = Signal()

    def __init__(self, document: Document, jobs: Jobs) -> None:
        super().__init__()
        self._usual_start: Callable[[FactorGraph], WarmStart | None] | None = None
        self._held_for = ""
        self.stand_in: Playable | None = None  # what Play plays while the run is out of sight
        self.frame: Frame | None = None
        self.flight: Flight | None = None
        self.extent = Extent()
        self.ghost = Curve()
        self.problem = ""  # why there is no run
        self.unit = Step.HALF_SWEEP
        self.speed = 1.25
        self.scene_speed: float | None = None  # a lesson's, until the user chooses another
        self.animated = True
        self._document, self._jobs = document, jobs
        self._job = Job(jobs, "", self._stop)
        self._runner: Runner | None = None
        self.start: WarmStart | None = None  # what the present run began from, unless it began cold
        self.interventions: tuple[Intervention, ...] = ()
        self._sweep_wanted: float | None = None
        self._method = ""
        self._last_frame: Frame | None = None
        self._visited = Curve()
        self._wants_messages = True
        self._goal = 0
        self._motion, self._activity = Motion.DIRECT, Activity.IDLE
        self._asked: int | None = None
        self._asked_at = 0.0
        self._dragging = False
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        document.replaced.connect(self._forget)
        document.answers_expired.connect(self._follow_edit)
        document.history_changed.connect(self._note_drag)

    @property
    def playing(self) -> bool:
        return self._motion is Motion.PLAYING

    @property
    def sweep_length(self) -> int:
        return self.extent.sweep_length or 2 * self._document.graph.structure.edge_count

    @property
    def position(self) -> int:
        return self.frame.position if self.frame else 0

    @property
    def at_end(self) -> bool:
        return self.frame is not None and self.frame.position == self.extent.end

    @property
    def curve(self) -> Curve:
        return self._visited.merged(self.extent.curve)

    @property
    def pace(self) -> float:
        """Hops a second. A heat map has no messages to follow, so it runs faster."""
        speed = self.scene_speed or self.speed
        return min(speed * (1 if self._wants_messages else _HEAT_MAP_PACE), FASTEST)

    def step_length(self, unit: Step | None = None) -> int:
        """In updates. A heat map shows no messages, so there every step is a sweep."""
        graph, unit = (
            self._document.graph,
            (unit or self.unit) if self._wants_messages else Step.SWEEP,
        )
        if not method_of(graph.settings).has_messages and unit is not Step.MESSAGE:
            return max(self.sweep_length, 1)
        return unit.length(graph.structure.edge_count)

    # Transport

    def play(self) -> None:
        if self.at_end:
            self.reset()
        self._head_for(END, Motion.PLAYING)

    def play_to(self, position: int) -> None:
        """From the start, if the run is there already or beyond."""
        if self.at_end or self.position >= position:
            self.go_to(0)
        self._head_for(position, Motion.PLAYING)

    def pause(self) -> None:
        """Messages in the air still land."""
        self._stop_at((self.flight.frame if self.flight else self).position)
        if self._activity is Activity.COMPUTING and self.frame is not None:
            self._ask(self._goal)

    def toggle(self) -> None:
        if self.stand_in:
            self.stand_in.toggle()
        elif self.playing:
            self.pause()
        else:
            self.play()

    def set_stand_in(self, stand_in: Playable | None) -> None:
        if stand_in is not self.stand_in:
            self.stand_in = stand_in
            self.controls_changed.emit()

    def step(self, unit: Step | None = None) -> None:
        self.stepping.emit()
        size, start = self.step_length(unit), self._departure()
        self._head_for((start // size + 1) * size, Motion.STEPPING)
        self._land()

    def step_back(self, unit: Step | None = None) -> None:
        """A message that was sent by hand is a step of its own."""
        last = self._departure() - 1
        by_hand = any(i.position == last and i.message is not None for i in self.interventions)
        size = 1 if by_hand and unit is None else self.step_length(unit)
        self.go_to(last // size * size)

    def go_to(self, position: int) -> None:
        self._ground()
        self._head_for(max(position, 0), Motion.DIRECT)

    def go_to_sweep(self, sweep: float) -> None:
        """Also before the first frame, when the length of a sweep is not yet known."""
        self.go_to(round(sweep * self.sweep_length) if self.frame else 0)
        self._sweep_wanted = None if self.frame else sweep

    def run_to_end(self) -> None:
        self.go_to(END)

    def reset(self) -> None:
        self._stop_at(0)
        if self.start is not None or self._runner is None or self.extent.end == 0:
            self._restart(None)
        else:
            self._ground()
            self._ask(0)

    def start_from(self, snapshot: RunSnapshot) -> None:
        """Begin a snapshot's method anew from it, until the next edit or reset."""
        if self._document.graph.settings.method != snapshot.method:
            self._document.apply(commands.set_run(method=snapshot.method))
        self.replay(snapshot, ())

    def hold(self, reason: str) -> None:
        """While there is a reason, an edit leads to no new run, and the reason is the `problem`."""
        old, self._held_for = self._held_for, reason
        if old and not reason and self.problem == old:
            self._restart(None)

    def start_by(self, rule: Callable[[FactorGraph], WarmStart | None] | None) -> None:
        """Until None is given, every run starts as this rule says, also after an edit or reset."""
        self._usual_start = rule
        if self._runner is not None:
            self._restart(None)

    def replay(self, start: WarmStart | None, interventions: tuple[Intervention, ...]) -> None:
        """Begin anew from `start`, a snapshot or its numbers, with these interventions."""
        self._stop_at(0)
        self._restart(start, interventions)

    def nudge(self) -> None:
        """Perturb the messages here, and play on to see where they go."""
        if self._runner is None or self.frame is None:
            return
        self._intervene(Intervention(self.position))
        self._ask(self.position)
        self._set_goal(END, Motion.PLAYING)

    def send(self, message: int) -> None:
        """Send this message as the next update, whatever the schedule would have sent."""
        if self.frame is None or self.frame.bp is None or self.frame.beliefs is None:
            return
        # Messages that are sent in quick succession follow one another.
        last = self.interventions[-1] if self.interventions else None
        follows = last is not None and last.message is not None and last.position + 1 == self._goal
        position = self._goal if follows else (self.flight.frame if self.flight else self).position
        self._stop_at(position)
        self._land()
        self._intervene(Intervention(position, message))
        self._set_goal(position + 1, Motion.STEPPING)
        self._ask(position + 1, sent_since=position)

    def _intervene(self, intervention: Intervention) -> None:
        self._ground()
        self.interventions += (intervention,)
        self._visited = self._visited.until(intervention.position / max(1, self.sweep_length))
        self.extent = replace(self.extent, end=None)

    def set_unit(self, unit: Step) -> None:
        self.unit = unit
        self.controls_changed.emit()

    def set_speed(self, speed: float) -> None:
        self.speed, self.scene_speed = speed, None
        self.controls_changed.emit()

    def want_messages(self, wanted: bool) -> None:
        """On a very large graph, frames carry their messages only while these are in view."""
        self._wants_messages = wanted
        lacking = self.frame and self.frame.bp and not self.frame.messages
        if wanted and lacking and self._activity is Activity.IDLE:
            self._ask(self.position)

    def close(self) -> None:
        self._timer.stop()

    # Following the document

    def _forget(self) -> None:
        self._stop_at(0)
        self._runner = self._last_frame = self.frame = None
        self.ghost = self._visited = Curve()
        self.extent = Extent()

    def _follow_edit(self) -> None:
        """Show the edit's outcome: the end of the new run, unless parked midway in the old."""
        graph, last = self._document.graph, self._last_frame
        same_structure = last is not None and last.flat.structure is graph.structure
        same_structure = same_structure and graph.settings.method == self._method
        if not self._dragging and len(self.curve):
            self.ghost = self.curve
        warm = same_structure and self._document.previewing and self._is_large
        if self.playing:
            self._goal = END
        elif self._runner is not None:
            parked = same_structure and 0 < self._goal < (self.extent.end or END) and not warm
            self._goal, self._motion = self._goal if parked else END, Motion.DIRECT
        self._restart(last.snapshot if warm and last else None)
        self._dragging = self._document.previewing

    def _note_drag(self) -> None:
        self._dragging = self._dragging and self._document.previewing

    def _restart(
        self, warm_start: WarmStart | None, interventions: tuple[Intervention, ...] = ()
    ) -> None:
        graph = self._document.graph
        if graph.settings.method != self._method:
            self._method, self._last_frame = graph.settings.method, None
        if warm_start is None and self._usual_start:
            warm_start = self._usual_start(graph)
        self._runner = Runner(graph, warm_start)
        self._ground()
        self.start, self.interventions, self.frame, self.problem = (
            warm_start,
            interventions,
            None,
            "",
        )
        self.extent, self._visited = Extent(), Curve()
        if self._held_for:
            self._job.drop()
            self._stop_waiting()
            self.problem = self._held_for
            QTimer.singleShot(_HELD_MS, self, self.frame_changed.emit)
        else:
            self._ask(self._goal if self._motion is Motion.DIRECT else 0)

    # Moving

    @property
    def _is_large(self) -> bool:
        return self._document.graph.structure.edge_count > LARGE

    def _departure(self) -> int:
        """Where a step starts: keys pressed in quick succession add up."""
        if self._goal != END:
            return min(self._goal, END if self.extent.end is None else self.extent.end)
        return (self.flight.frame if self.flight else self).position

    def _stop_at(self, position: int) -> None:
        self._set_goal(position, Motion.DIRECT)

    def _stop(self) -> None:
        self._stop_at(self.position)
        self._stop_waiting()
        self._asked = self.position
        if self.frame is None:
            self.problem = "cancelled: press Play to run again"
            self.frame_changed.emit()

    def _stop_waiting(self) -> None:
        if self._activity is Activity.COMPUTING:
            self._activity = Activity.IDLE

    def _set_goal(self, goal: int, motion: Motion) -> None:
        self._goal, self._sweep_wanted = goal, None
        self._set_motion(motion)

    def _set_motion(self, motion: Motion) -> None:
        was_playing, self._motion = self.playing, motion
        if self.playing != was_playing:
            self.controls_changed.emit()

    def _head_for(self, goal: int, motion: Motion) -> None:
        self._set_goal(goal, motion)
        self._asked_at = time.monotonic()
        self._advance()

    def _advance(self) -> None:
        if self._activity is not Activity.IDLE:
            return
        goal = min(self._goal, END if self.extent.end is None else self.extent.end)
        if self.frame is None:
            self._ask(goal if self._motion is Motion.DIRECT else 0)
        elif goal == self.position:
            self._set_motion(Motion.DIRECT)
            if self.extent.end is None and self._job.task is None:
                self._ask(goal)
        elif self._motion is not Motion.DIRECT and goal > self.position:
            self._hop(goal)
        elif self._asked != goal or self._job.task is None:
            self._ask(goal)

    def _hop(self, goal: int) -> None:
        """A sweep flies as its two halves. Hops too quick to see, or long overdue, are skipped."""
        by_message = self.unit is Step.MESSAGE and goal - self.position != self.sweep_length
        size = self.step_length(Step.MESSAGE if by_message else Step.HALF_SWEEP)
        if self.playing:
            hops = (
                min(time.monotonic() - self._asked_at, 0.02 if self._is_large else 0.1) * self.pace
            )
        else:
            hops = (goal - self.position) // size - 1
        stop = min((self.position // size + max(int(hops), 1)) * size, goal)
        self._ask(stop, sent_since=max(self.position, stop - size))

    def _ask(self, position: int, sent_since: int | None = None) -> None:
        if self._runner is None:
            return
        edges = self._document.graph.structure.edge_count
        request = Request(
            position,
            sent_since,
            with_messages=self._wants_messages or edges <= _ALWAYS_WITH_MESSAGES,
            look_ahead=self._motion is Motion.DIRECT or not self._is_large,
            interventions=self.interventions,
        )
        self._activity, self._asked, self._asked_at = Activity.COMPUTING, position, time.monotonic()
        arrive = partial(self._arrive, flying=sent_since is not None)
        work = partial(self._runner.serve, request, arrive, self._extend)
        self._job.title = "" if position == self.position and self.frame else "Running"
        self._job.start(work, lambda _: None, self._fail)

    def _arrive(self, frame: Frame, extent: Extent, final: bool, *, flying: bool) -> None:
        self._activity, self.extent, self.problem = Activity.IDLE, extent, ""
        if self._sweep_wanted is not None:
            self._goal, self._sweep_wanted = round(self._sweep_wanted * self.sweep_length), None
        if final:
            self._job.title = ""  # what follows is only computing ahead
        overdue = time.monotonic() - self._asked_at > max(1 / self.pace, _TICK_MS / 1000)
        if flying and final and self._motion is not Motion.DIRECT and not overdue:
            self.flight = Flight(frame, self._asked_at, 1 / self.pace)
            self._activity = Activity.ANIMATING
            self._timer.start()
            self.extent_changed.emit()
            return
        self._show(frame)
        if final or self._goal != self._asked:
            self._advance()

    def _extend(self, extent: Extent) -> None:
        self.extent = extent
        self.extent_changed.emit()

    def _fail(self, error: Exception) -> None:
        self._stop_waiting()
        self._set_motion(Motion.DIRECT)
        self.problem = error.cause if isinstance(error, InputError) else "the run failed"
        self.frame_changed.emit()
        if not isinstance(error, InputError):
            self._jobs.failed.emit(error)

    def _tick(self) -> None:
        if self.flight and self.flight.share < 1:
            self.flew.emit()
        else:
            self._land()

    def _land(self) -> None:
        if self.flight:
            frame = self.flight.frame
            self._ground()
            self._show(frame)
            self._advance()

    def _ground(self) -> None:
        self._timer.stop()
        if self.flight:
            self.flight, self._activity = None, Activity.IDLE
            self.flew.emit()

    def _show(self, frame: Frame) -> None:
        self.frame = self._last_frame = frame
        self._visited = self._visited.with_frame(frame, _MOST_VISITED)
        self.frame_changed.emit()
        self.extent_changed.emit()
