"""Unit propagation: a clause with one literal left forces that literal."""

import numpy as np

from bethelab.arrays import Bools, Ints
from bethelab.compiled import kernel
from bethelab.model.flat import UNOBSERVED
from bethelab.sat.formula import ClauseArrays, Clauses

_NONE = -1


class Trail:
    """A partial assignment under unit propagation: it always holds all that its choices force.

    `order` lists the variables fixed beyond the given `values`, as they were fixed. `conflict` is
    a clause whose literals have all become false; nothing more is fixed after that.
    """

    def __init__(self, clauses: Clauses, values: Ints) -> None:
        self._clauses, self.values = clauses, values.copy()
        self._satisfied, self._free = clauses.tally(values)
        self._order, self._length = np.empty(len(values), np.int64), 0
        self.conflict: int | None = None
        for clause in np.flatnonzero(~self._satisfied & (self._free == 0))[:1].tolist():
            self.conflict = clause
        self._propagate(np.empty(0, np.int64), np.flatnonzero(~self._satisfied & (self._free == 1)))

    @property
    def order(self) -> Ints:
        return self._order[: self._length]

    @property
    def free_variables(self) -> Ints:
        return np.flatnonzero(self.values == UNOBSERVED)

    @property
    def open_clauses(self) -> int:
        """How many clauses have no true literal yet."""
        return len(self._satisfied) - int(np.count_nonzero(self._satisfied))

    def choose(self, variables: Ints, states: Bools | Ints) -> None:
        """Fix these in turn, except those that the earlier ones have forced."""
        self._propagate(2 * variables + 1 - states, np.empty(0, np.int64))

    def _propagate(self, choices: Ints, units: Ints) -> None:
        if self.conflict is not None:
            return
        pending = np.empty(len(self._clauses), np.int64)
        pending[: len(units)] = units
        assignment = self.values, self._satisfied, self._free, self._order
        self._length, conflict = _propagate(
            self._clauses.arrays, assignment, self._length, choices, pending, len(units)
        )
        self.conflict = None if conflict == _NONE else conflict


@kernel
def _propagate(
    clauses: ClauseArrays,
    assignment: tuple[Ints, Bools, Ints, Ints],
    length: int,
    choices: Ints,
    pending: Ints,
    waiting: int,
) -> tuple[int, int]:
    """The new length of `order`, and the conflict. A clause becomes `pending` at most once."""
    start, literals, occurrence_start, occurrences = clauses
    values, satisfied, free, order = assignment
    chosen, conflict = 0, _NONE
    while conflict == _NONE and (waiting > 0 or chosen < len(choices)):
        if waiting > 0:
            waiting -= 1
            if satisfied[pending[waiting]]:
                continue
            entry = start[pending[waiting]]
            while values[literals[entry] >> 1] != UNOBSERVED:
                entry += 1
            literal = literals[entry]
        else:
            literal = choices[chosen]
            chosen += 1
            if values[literal >> 1] != UNOBSERVED:
                continue
        values[literal >> 1], order[length] = 1 - (literal & 1), literal >> 1
        length += 1
        for place in range(occurrence_start[literal], occurrence_start[literal + 1]):
            satisfied[occurrences[place]] = True
        for place in range(occurrence_start[literal ^ 1], occurrence_start[(literal ^ 1) + 1]):
            clause = occurrences[place]
            free[clause] -= 1
            if not satisfied[clause] and free[clause] == 1:
                pending[waiting] = clause
                waiting += 1
            elif not satisfied[clause] and free[clause] == 0 and conflict == _NONE:
                conflict = clause
    return length, conflict
