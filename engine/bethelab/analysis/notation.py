"""Three ways to write a distribution over two states."""

from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

from bethelab.arrays import Floats
from bethelab.model import UNOBSERVED

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot


class Notation(Enum):
    """Probabilities, fields or log ratios. Its methods give None where probabilities are shown."""

    PROBABILITY = "Probabilities"
    FIELD = "Fields h"
    LOG_RATIO = "Log-likelihood ratios"

    @property
    def symbol(self) -> str:
        return {Notation.FIELD: "h", Notation.LOG_RATIO: "L"}.get(self, "m")

    def number(self, logs: Floats) -> float | None:
        """The one number that stands for ln m(0), ln m(1).

        A field h means m(s) = (1 + s tanh h)/2. A log-likelihood ratio is ln m(0)/m(1) = −2h.

        >>> [notation.number(np.array([-1.5, -0.5])) for notation in Notation]
        [None, 0.5, -1.0]
        """
        if self is Notation.PROBABILITY or len(logs) != 2 or logs.max() == -np.inf:
            return None
        ratio = float(logs[0]) - float(logs[1])
        return ratio if self is Notation.LOG_RATIO else 0.0 - ratio / 2

    def of_message(self, snapshot: "Snapshot", message: int) -> float | None:
        structure = snapshot.flat.structure
        back, edge = divmod(message, structure.edge_count)
        logs = snapshot.log_to_variable if back else snapshot.log_to_factor
        return self.number(logs[structure.message_of(edge)])

    def of_belief(self, snapshot: "Snapshot", variable: int) -> float | None:
        """The sum of those of the incoming messages, which stays exact where a belief is 1."""
        structure, observed = snapshot.flat.structure, snapshot.flat.observed[variable]
        if self is Notation.PROBABILITY or structure.cardinalities[variable] != 2:
            return None
        starts = structure.message_start[structure.edges_of_variable(variable)]
        logs = snapshot.log_to_variable[starts[:, None] + np.arange(2)].sum(axis=0)
        if observed != UNOBSERVED:
            logs[1 - observed] = -np.inf
        return self.number(logs)
