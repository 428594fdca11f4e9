"""Decoding erasures by peeling (BP) and by Gaussian elimination (MAP)."""

import numpy as np

from bethelab.arrays import Bools, Ints, starts_of
from bethelab.caching import cached_property
from bethelab.codes.code import Code
from bethelab.compiled import kernel
from bethelab.exact import gf2
from bethelab.progress import Progress, silent, stage


class ErasureDecoder:
    """Finds the bits that stay unknown, which depends only on where the erasures are."""

    def __init__(self, code: Code) -> None:
        self._code = code

    @cached_property
    def _checks_of_bits(self) -> tuple[Ints, Ints]:
        code = self._code
        starts = starts_of(np.bincount(code.edge_bit, minlength=code.length))
        return starts, code.edge_check[np.argsort(code.edge_bit, kind="stable")]

    def stopping_set(self, erased: Bools) -> Bools:
        """The largest stopping set among the erased bits: where BP ends, on any schedule."""
        left = erased.copy()
        _peel(*self._checks_of_bits, left, np.zeros((3, len(self._code.factors)), np.int64))
        return left

    def undetermined(self, erased: Bools, progress: Progress = silent) -> Bools:
        """The bits on which the codewords that fit disagree, so that no decoder can tell them."""
        code, left = self._code, self.stopping_set(erased)
        if left.any():
            edges = left[code.edge_bit]
            checks, equations = np.unique(code.edge_check[edges], return_inverse=True)
            bits, even = (np.cumsum(left) - 1)[code.edge_bit[edges]], np.zeros(len(checks), bool)
            solutions = gf2.solve_equations(equations, bits, even, int(left.sum()), progress)
            assert solutions is not None
            left[left.copy()] = solutions.forced(stage(progress, 1, 1)) < 0
        return left


@kernel
def _peel(starts: Ints, checks: Ints, erased: Bools, space: Ints) -> None:
    """A check with one erased bit restores it. The sum of its erased bits tells which that is."""
    counts, sums, ready = space[0], space[1], space[2]
    for bit in range(len(erased)):
        if erased[bit]:
            for edge in range(starts[bit], starts[bit + 1]):
                counts[checks[edge]] += 1
                sums[checks[edge]] += bit
    waiting = 0
    for check in range(len(counts)):
        if counts[check] == 1:
            ready[waiting] = check
            waiting += 1
    while waiting:
        waiting -= 1
        if counts[ready[waiting]] == 1:
            bit = sums[ready[waiting]]
            erased[bit] = False
            for edge in range(starts[bit], starts[bit + 1]):
                check = checks[edge]
                counts[check] -= 1
                sums[check] -= bit
                if counts[check] == 1:
                    ready[waiting] = check
                    waiting += 1
