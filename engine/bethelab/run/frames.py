"""Frames: positions of a run with all that a window shows of them computed, and its curves."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.model import FlatGraph
from bethelab.run.snapshot import RunSnapshot
from bethelab.run.timeline import AnyRun
from bethelab.run.verdict import Phase, Verdict

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

_ARRIVED = Verdict(Phase.RUNNING, "already at a fixed point: no belief will change")


@dataclass(frozen=True, eq=False)
class MessageValues:
    """The messages as probabilities, laid out by `Structure.message_start`."""

    to_factor: Floats
    to_variable: Floats


@dataclass(frozen=True, eq=False)
class Frame:
    """One position of the run, with all that the views read already computed.

    `free_energy` is the number to show: the message form, unless `uses_belief_form`. All three
    are None where there is no free energy. `sent` lists the messages that led here, and
    `unsent` those not yet updated since a cold start. `snapshot` can be a warm start.
    """

    flat: FlatGraph
    position: int
    sweeps: float
    beliefs: Floats | None  # None after a contradiction
    residual: float
    variable_residuals: Floats
    verdict: Verdict
    free_energy: float | None
    message_form: float | None
    belief_form: float | None
    snapshot: RunSnapshot
    messages: MessageValues | None = None
    sent: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    unsent: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def bp(self) -> "Snapshot | None":
        """The snapshot, if the method has messages to ask about."""
        return cast("Snapshot", self.snapshot) if self.snapshot.has_messages else None

    @property
    def uses_belief_form(self) -> bool:
        return self.free_energy != self.message_form


@dataclass(frozen=True, eq=False)
class Curve:
    """Rows of (sweeps, message form, belief form, residual), in order; NaN where there is none."""

    points: Floats = field(default_factory=lambda: np.empty((0, 4)))

    def __post_init__(self) -> None:
        self.points[np.isinf(self.points)] = np.nan

    def __len__(self) -> int:
        return len(self.points)

    @property
    def sweeps(self) -> Floats:
        return self.points[:, 0]

    @property
    def message_form(self) -> Floats:
        return self.points[:, 1]

    @property
    def belief_form(self) -> Floats:
        return self.points[:, 2]

    @property
    def residual(self) -> Floats:
        return self.points[:, 3]

    @property
    def is_settling(self) -> bool:
        """Whether the last residual is well below all those of the first half."""
        early = np.fmin.reduce(self.residual[: len(self) // 2], initial=np.inf)
        return len(self) > 1 and bool(self.residual[-1] < 0.5 * early)

    def merged(self, other: "Curve") -> "Curve":
        both = np.concatenate([self.points, other.points])
        return Curve(both[np.unique(both[:, 0], return_index=True)[1]])

    def with_frame(self, frame: Frame, most: int) -> "Curve":
        """Past `most` points, every other one is dropped."""
        row = [frame.sweeps, frame.message_form, frame.belief_form, frame.residual]
        kept = self if len(self) < most else Curve(self.points[::2])
        return Curve(np.array([row], float)).merged(kept)

    def until(self, sweeps: float) -> "Curve":
        return Curve(self.points[self.sweeps <= sweeps])


@dataclass(frozen=True)
class Extent:
    """How far the run is known: up to `frontier`, and to its `end` once that is found."""

    sweep_length: int = 0
    frontier: int = 0
    end: int | None = None
    curve: Curve = field(default_factory=Curve)


def frame_of(run: AnyRun, since: int | None = None, with_messages: bool = False) -> Frame:
    """The run where it stands. `since` is the position from which to list the messages sent."""
    sent = np.empty(0, np.int64)
    if since is not None and with_messages and since < run.position:
        sent = run.sent_between(since, run.position)
    now = run.snapshot()
    (message_form, belief_form), verdict = now.forms or (None, None), now.verdict
    shown = None if now.free_energy is None else float(now.free_energy)
    if verdict.phase is Phase.RUNNING and now.has_messages:
        if message_form is not None and math.isfinite(message_form):
            shown = message_form
        if now.residual <= run.settings.tol:  # The run finds this out only by one more sweep.
            verdict = _ARRIVED
    values = now.message_values if with_messages else None
    return Frame(
        now.flat,
        now.position,
        now.sweeps,
        None if verdict.phase is Phase.CONTRADICTION else now.beliefs,
        now.residual,
        now.variable_residuals,
        verdict,
        shown,
        message_form,
        belief_form,
        now,
        None if values is None else MessageValues(*values),
        sent,
        run.unsent() if with_messages else np.empty(0, np.int64),
    )


def extent_of(run: AnyRun) -> Extent:
    trace = run.trace
    sweeps = trace.positions / max(run.sweep_length, 1)
    points = np.column_stack([sweeps, trace.message_form, trace.belief_form, trace.residual])
    return Extent(run.sweep_length, run.frontier, run.end, Curve(points))
