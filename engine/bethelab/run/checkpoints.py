"""States of a run, kept within a budget of memory so that going back is a short replay."""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import Generic, TypeVar

from bethelab.run.state import AnyState

MEMORY = 256 * 2**20
_OVERHEAD = 2000  # bytes of Python objects in a state
_MOST = 4096
_position = attrgetter("position")


_State = TypeVar("_State", bound=AnyState)


class Checkpoints(Generic[_State]):
    """The kept states: at most one in every `spacing` positions. That doubles to fit the budget."""

    def __init__(self, memory: int, spacing: int) -> None:
        self.spacing = spacing
        self._memory, self._used = memory, 0
        self._states: list[_State] = []

    def latest_by(self, position: int) -> _State | None:
        index = bisect_right(self._states, position, key=_position)
        return self._states[index - 1] if index else None

    def offer(self, state: _State) -> None:
        cell = state.position // self.spacing
        index = bisect_left(self._states, cell * self.spacing, key=_position)
        later = self._states[index : index + 1]
        if _size(state) > self._memory or (later and later[0].position // self.spacing == cell):
            return
        self._states.insert(index, state)
        self._used += _size(state)
        while self._used > self._memory or len(self._states) > _MOST:
            self.spacing *= 2
            firsts = {kept.position // self.spacing: kept for kept in reversed(self._states)}
            self._keep(list(firsts.values())[::-1])

    def drop_from(self, position: int) -> None:
        self._keep(self._states[: bisect_left(self._states, position, key=_position)])

    def _keep(self, states: list[_State]) -> None:
        self._states, self._used = states, sum(map(_size, states))


def _size(state: AnyState) -> int:
    return int(state.messages.nbytes) + _OVERHEAD
