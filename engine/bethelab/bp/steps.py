"""The steps by which a run of BP moves: one message, half a sweep, or a sweep.

A message's id is `edge` for variable→factor and `edge_count + edge` for factor→variable. A run's
position is the number of message updates done.
"""

from enum import Enum


class Step(Enum):
    MESSAGE = "message"
    HALF_SWEEP = "half sweep"
    SWEEP = "sweep"

    def length(self, edge_count: int) -> int:
        """The number of message updates in one such step; at least 1, even with no edges."""
        lengths = {Step.MESSAGE: 1, Step.HALF_SWEEP: edge_count, Step.SWEEP: 2 * edge_count}
        return max(1, lengths[self])
