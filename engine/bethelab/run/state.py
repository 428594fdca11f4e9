"""The state of a run: all that its future depends on, so that it can be replayed from there."""

import math
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from bethelab.run.verdict import RUNNING, Verdict


class Sized(Protocol):
    """A value that knows its size in memory."""

    @property
    def nbytes(self) -> int: ...


Numbers = TypeVar("Numbers", bound=Sized)
Notes = TypeVar("Notes")


class RunState(NamedTuple, Generic[Numbers, Notes]):
    """A run after `position` updates.

    `messages` are the numbers that the method updates, and are never written to again. `notes` is
    whatever else it remembers. `limit` is the sweep at which the run must stop, and `residual` the
    largest change in the latest sweep.
    """

    position: int
    messages: Numbers
    limit: int
    notes: Notes
    residual: float = math.inf
    verdict: Verdict = RUNNING
    is_over: bool = False

    def ended(self, outcome: Verdict) -> "RunState[Numbers, Notes]":
        return self._replace(verdict=outcome, is_over=True)


AnyState = RunState[Any, Any]
