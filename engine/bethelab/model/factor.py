"""One factor of a graph: a table of weights, a parity check or a clause."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bethelab.arrays import Floats
from bethelab.model import limits


class Kind(IntEnum):
    """The kinds of factor. Parity checks and clauses are 0 or 1, on bits, and hold no table.

    A literal is true when its variable is in state 1, or in state 0 if it is negated.
    """

    TABLE = 0
    PARITY = 1  # an even number of literals is true
    CLAUSE = 2  # at least one literal is true


@dataclass(frozen=True, eq=False)
class Factor:
    """A factor on the variable indices in `scope`: a table of `weights`, or `negated` flags."""

    kind: Kind
    scope: tuple[int, ...]
    weights: Floats | None = None
    negated: tuple[bool, ...] = ()

    def table(self) -> Floats:
        """The weights with one axis for each variable of the scope, written out if need be.

        >>> Factor(Kind.CLAUSE, (0, 1), negated=(False, True)).table().tolist()
        [[1.0, 0.0], [1.0, 1.0]]
        """
        if self.weights is not None:
            return self.weights
        limits.within(limits.TABLE_ENTRIES, 2 ** len(self.scope), "entries in one table")
        true_literals = np.zeros((), np.int8)
        for negated in self.negated:
            true_literals = np.add.outer(true_literals, np.array([negated, not negated], np.int8))
        holds = true_literals % 2 == 0 if self.kind is Kind.PARITY else true_literals > 0
        return np.asarray(holds, np.float64)

    def in_words(self, name_of: Callable[[int], str], most: int = 8) -> str:
        """The scope, clause or check as a formula, with at most `most` variables written out.

        >>> Factor(Kind.CLAUSE, (0, 1), negated=(False, True)).in_words("xy".__getitem__)
        '(x ∨ ¬y)'
        """
        signs = self.negated or (False,) * len(self.scope)
        shown = zip(self.scope[:most], signs, strict=False)
        words = [f"¬{name_of(index)}" if negated else name_of(index) for index, negated in shown]
        if len(self.scope) > most:
            words.append("…")
        if self.kind is Kind.PARITY:
            return f"({' ⊕ '.join(words)} = 0)"
        return f"({(' ∨ ' if self.kind is Kind.CLAUSE else ', ').join(words)})"

    def without_repeats(self) -> "Factor":
        """The same function with each variable once in its scope, and a table if that is empty.

        A variable that stands twice in a table's scope means the table's diagonal.
        """
        scope = tuple(dict.fromkeys(self.scope))
        if scope and scope == self.scope:
            return self
        if self.weights is not None:
            shape = dict(zip(self.scope, self.weights.shape, strict=True))
            states = dict(zip(scope, np.indices(tuple(shape.values()), sparse=True), strict=True))
            diagonal = self.weights[tuple(states[variable] for variable in self.scope)]
            return Factor(self.kind, scope, np.asarray(diagonal))
        if self.kind is Kind.PARITY:
            scope = tuple(variable for variable, n in Counter(self.scope).items() if n % 2)
            odd = sum(self.negated) % 2 == 1
            if not scope:
                return _constant(not odd)
            return Factor(self.kind, scope, negated=(odd,) + (False,) * (len(scope) - 1))
        literals = dict.fromkeys(zip(self.scope, self.negated, strict=True))
        if not scope or len(literals) > len(scope):  # no literal, or both x and ¬x
            return _constant(bool(scope))
        return Factor(self.kind, scope, negated=tuple(negated for _, negated in literals))


def _constant(holds: bool) -> Factor:
    return Factor(Kind.TABLE, (), np.array(float(holds)))
