"""Linear equations over GF(2), 64 bits to a word: rank, forced bits and random solutions.

Most equations of a sparse system can be put in an order in which each brings one new bit, its
pivot, and is solved by substitution. Only the few that are left over need Gauss–Jordan elimination
(Richardson and Urbanke, IEEE Trans. Inf. Theory 47, 638 (2001)).
"""

import heapq
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Ints, starts_of
from bethelab.compiled import kernel
from bethelab.errors import InputError
from bethelab.exact.answer import Budget, TooLarge
from bethelab.progress import Progress, silent, stage

Words = NDArray[np.uint64]

_Ragged = tuple[Ints, Ints]
"""Where each row starts, and the rows end to end."""

_ALL_ONES = np.uint64(2**64 - 1)
_WORDS_AT_ONCE = 5 * 10**7


@dataclass(frozen=True, eq=False)
class Solutions:
    """The solutions of H x = s. An extra bit, number `bit_count`, is always 1 and stands for s.

    Each row of `chain` is an equation and its pivot, in the order of substitution. `rows` are the
    other equations, reduced: they hold no pivot of the chain, and `pivots[r]` is in row r alone.
    """

    bit_count: int
    equations: _Ragged
    chain: Ints
    rows: Words
    pivots: Ints

    @property
    def rank(self) -> int:
        return len(self.chain) + len(self.pivots)

    @property
    def dimension(self) -> int:
        """There are 2^dimension solutions."""
        return self.bit_count - self.rank

    def sample(self, random: np.random.Generator) -> Bools:
        """One solution, each as likely as any other: for a code, a random codeword."""
        return np.asarray(self._samples(random, silent) & np.uint64(1), bool)

    def samples(self, count: int, random: np.random.Generator, progress: Progress) -> Bools:
        """Independent solutions, one in each column."""
        found = np.empty((self.bit_count, count), bool)
        for start in range(0, count, 64):
            progress(start / count)
            bits = np.arange(min(64, count - start), dtype=np.uint64)
            found[:, start : start + 64] = self._samples(random, silent)[:, None] >> bits & 1
        return found

    def forced(self, progress: Progress = silent) -> Ints:
        """Each bit's value if all solutions agree on it. The others, 1 in half of them, get −1.

        A bit counts as forced if 128 random solutions agree, as a free one does once in 10³⁸.
        """
        random = np.random.default_rng(0)
        one, other = self._samples(random, progress), self._samples(random, progress)
        return np.where((one | other) == 0, 0, np.where((one & other) == _ALL_ONES, 1, -1))

    def _samples(self, random: np.random.Generator, progress: Progress) -> Words:
        """64 solutions: each word holds one bit of them all."""
        values = random.bit_generator.random_raw(self.bit_count + 1)
        values[-1] = _ALL_ONES
        batch = _WORDS_AT_ONCE // (4 * len(values)) + 1
        for start in range(0, len(self.rows), batch):
            _solve_rows(self.rows[start : start + batch], self.pivots[start:], values)
            progress(1.0)
        _substitute(self.equations, self.chain, values)
        return values[:-1]


def solve_equations(
    equations: Ints,
    bits: Ints,
    odd: Bools,
    bit_count: int,
    progress: Progress = silent,
    *,
    budget: Budget | None = None,
) -> Solutions | None:
    """None if the equations contradict each other. Raises `TooLarge` rather than pass a budget.

    H has its ones at (`equations[k]`, `bits[k]`), and equation r sums to 1 where `odd[r]`.

    >>> x = solve_equations(np.array([0, 0, 1]), np.array([0, 1, 1]), np.array([False, True]), 3)
    >>> x.rank, x.forced().tolist()
    (2, [1, 1, -1])
    """
    for indices, count in ((equations, len(odd)), (bits, bit_count)):
        if len(indices) != len(bits) or ((indices < 0) | (indices >= count)).any():
            raise InputError("each one of the matrix needs an equation and a bit that exist")
    width = bit_count + 1
    ones = np.concatenate(
        [equations * np.int64(width) + bits, np.flatnonzero(odd) * width + bit_count]
    )
    ones.sort()
    if (ones[1:] == ones[:-1]).any():
        ones, repeats = np.unique(ones, return_counts=True)
        ones = ones[repeats % 2 == 1]
    equations = ones // width
    bits = ones - equations * width
    by_equation = starts_of(np.bincount(equations, minlength=len(odd))), bits
    by_bit = starts_of(np.bincount(bits, minlength=width)), equations[np.argsort(bits)]
    progress(0.0)

    chain = np.empty((len(odd), 2), np.int64)
    chain = chain[: _find_chain(by_equation, by_bit, np.diff(by_equation[0]) - odd, chain)]
    left_over = np.delete(np.arange(len(odd)), chain[:, 0])
    if budget and (excess := budget.excess(*cost(len(left_over), bit_count))):
        raise TooLarge(f"{excess} for the rank of the parity checks")
    rows = np.zeros((len(left_over), bit_count // 64 + 1), np.uint64)
    for start in range(0, len(rows), 64):
        _write_rows(by_equation, chain, left_over[start : start + 64], rows[start:])
        progress(0.3 * start / len(rows))

    pivots, batch = np.full(len(rows), -1), _WORDS_AT_ONCE // (rows.size + 1) + 1
    for start in range(0, len(rows), batch):
        _reduce(rows, pivots, start, min(len(rows), start + batch))
        stage(progress, 0.3, 1)(start / len(rows))
    if (pivots == bit_count).any():
        return None
    return Solutions(bit_count, by_equation, chain, rows[pivots >= 0], pivots[pivots >= 0])


def cost(equation_count: int, bit_count: int) -> tuple[float, float]:
    """The bytes and the estimated seconds for this many dense equations. Sparse ones need less."""
    words = equation_count * (bit_count // 64 + 1)
    return 16.0 * words, 8e-11 * words * min(equation_count, bit_count)


@kernel
def _find_chain(by_equation: _Ragged, by_bit: _Ragged, unseen: Ints, chain: Ints) -> int:
    """Always take the equation with the fewest `unseen` bits; one of them becomes its pivot."""
    (equation_start, bits), (bit_start, equations) = by_equation, by_bit
    seen = np.zeros(len(bit_start) - 1, np.bool_)
    seen[-1] = True
    shift = 32  # A whole number that holds both is quicker in a heap than a pair.
    waiting = [unseen[equation] << shift | equation for equation in range(len(unseen))]
    heapq.heapify(waiting)
    length, unseen_count = 0, unseen.sum()
    while waiting and unseen_count:
        equation = heapq.heappop(waiting) & ((1 << shift) - 1)
        if not unseen[equation]:
            continue
        for bit in bits[equation_start[equation] : equation_start[equation + 1]]:
            if not seen[bit]:
                seen[bit] = True
                chain[length, 0], chain[length, 1] = equation, bit
                for other in equations[bit_start[bit] : bit_start[bit + 1]]:
                    unseen[other] -= 1
                    unseen_count -= 1
                    if unseen[other] and other != equation:
                        heapq.heappush(waiting, unseen[other] << shift | other)
        length += 1
    return length


@kernel
def _write_rows(by_equation: _Ragged, chain: Ints, chosen: Ints, rows: Words) -> None:
    """Write up to 64 equations as packed rows, with every pivot of the chain substituted."""
    starts, bits = by_equation
    columns, one = np.zeros(64 * rows.shape[1], np.uint64), np.uint64(1)
    for row, equation in enumerate(chosen):
        for place in range(starts[equation], starts[equation + 1]):
            columns[bits[place]] ^= one << np.uint64(row)
    for link in range(len(chain) - 1, -1, -1):
        holders = columns[chain[link, 1]]
        for place in range(starts[chain[link, 0]], starts[chain[link, 0] + 1]):
            columns[bits[place]] ^= holders
    for word in range(rows.shape[1]):
        block = columns[64 * word :]
        for row in range(len(chosen)):
            packed = np.uint64(0)
            for bit in range(64):
                packed |= ((block[bit] >> np.uint64(row)) & one) << np.uint64(bit)
            rows[row, word] = packed


@kernel
def _reduce(rows: Words, pivots: Ints, start: int, stop: int) -> None:
    """Make each row's first bit its pivot, and clear that bit from all other rows."""
    for row in range(start, stop):
        word = bit = 0
        while word < rows.shape[1] and not rows[row, word]:
            word += 1
        if word == rows.shape[1]:
            continue
        while not (rows[row, word] >> np.uint64(bit)) & np.uint64(1):
            bit += 1
        pivots[row] = 64 * word + bit
        source, mask = rows[row, word:], np.uint64(1) << np.uint64(bit)
        for other in range(len(rows)):
            if rows[other, word] & mask and other != row:
                target = rows[other, word:]
                for place in range(len(source)):
                    target[place] ^= source[place]


@kernel
def _solve_rows(rows: Words, pivots: Ints, values: Words) -> None:
    for row in range(len(rows)):
        total = np.uint64(0)
        for word in range(rows.shape[1]):
            block, packed = values[64 * word : 64 * word + 64], rows[row, word]
            for bit in range(len(block)):
                total ^= block[bit] * ((packed >> np.uint64(bit)) & np.uint64(1))
        values[pivots[row]] ^= total


@kernel
def _substitute(by_equation: _Ragged, chain: Ints, values: Words) -> None:
    starts, bits = by_equation
    for link in range(len(chain)):
        total = np.uint64(0)
        for place in range(starts[chain[link, 0]], starts[chain[link, 0] + 1]):
            total ^= values[bits[place]]
        values[chain[link, 1]] ^= total
