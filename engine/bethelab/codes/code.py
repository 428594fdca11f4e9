"""The parity checks of a model, seen as a code."""

from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Bools, Ints
from bethelab.caching import cached_property
from bethelab.errors import InputError
from bethelab.exact.answer import Budget, TooLarge
from bethelab.model import FlatGraph, Kind
from bethelab.progress import Progress, silent

_FOR_A_WORD = Budget(seconds=3.0)


@dataclass(frozen=True, eq=False)
class Code:
    """A parity-check matrix. Edge k joins `edge_bit[k]` to factor `factors[edge_check[k]]`."""

    length: int
    factors: Ints
    odd: Bools
    edge_bit: Ints
    edge_check: Ints

    @classmethod
    def of(cls, flat: FlatGraph) -> "Code":
        """Beside its checks, the model may hold only what a channel adds: tables on one bit."""
        structure, is_check = flat.structure, flat.kinds == Kind.PARITY
        if not is_check.any():
            raise InputError("this model is not a code: it has no parity checks")
        if (structure.cardinalities != 2).any():
            raise InputError("this model is not a code: not all its variables have two states")
        if not (is_check | ((flat.kinds == Kind.TABLE) & (structure.arities == 1))).all():
            raise InputError("this model is not a code: it has factors other than parity checks")
        edges, factors = is_check[structure.edge_factor], np.flatnonzero(is_check)
        edge_check = (np.cumsum(is_check) - 1)[structure.edge_factor[edges]]
        odd = np.bincount(edge_check[flat.edge_negated[edges]], minlength=len(factors)) % 2 == 1
        bits = structure.edge_variable[edges]
        return cls(structure.variable_count, factors, odd, bits, edge_check)

    def count_at_checks(self, marked: Bools) -> Ints:
        """How many of the marked bits each check holds."""
        return np.bincount(self.edge_check[marked[self.edge_bit]], minlength=len(self.factors))

    def violated(self, word: Bools) -> Bools:
        return np.asarray(np.logical_xor.reduceat(word[self.edge_bit], self._starts) != self.odd)

    @cached_property
    def _starts(self) -> Ints:
        """Each check's first edge. No check is empty."""
        return self.edge_check.searchsorted(np.arange(len(self.factors)))

    def is_stopping_set(self, marked: Bools) -> bool:
        """No check holds just one of these bits, so no check can tell anything about them."""
        return not (self.count_at_checks(marked) == 1).any()

    def random_word(self, random: np.random.Generator, progress: Progress = silent) -> Bools:
        """Any codeword, each as likely; or all zeros, if drawing one would take many seconds.

        The channels and the decoders are symmetric, so every codeword fares alike.
        """
        from bethelab.exact import gf2

        matrix = self.edge_check, self.edge_bit, self.odd, self.length
        try:
            words = gf2.solve_equations(*matrix, progress, budget=_FOR_A_WORD)
        except TooLarge as cost:
            if self.odd.any():
                raise InputError(f"finding a codeword needs {cost}") from None
            return np.zeros(self.length, bool)
        if words is None:
            raise InputError("the parity checks contradict each other, so there is no codeword")
        return words.sample(random)
