"""WalkSAT (Selman, Kautz and Cohen, 1994): flip a variable of a violated clause, again and again.

A flip that breaks no clause is always taken. Otherwise a random variable is flipped with the
probability `noise`, and else one that breaks the fewest clauses.
"""

from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.compiled import kernel
from bethelab.progress import Progress, silent
from bethelab.sat.formula import ClauseArrays, Clauses

FLIPS_PER_VARIABLE = 20_000
MOST_FLIPS = 200_000_000
_NOISES = {3: 0.55, 4: 0.35, 5: 0.25, 6: 0.2}  # by the mean length of a clause
_VISITS_AT_A_TIME = 500_000


class Search(NamedTuple):
    """The last assignment tried, and how many clauses it violates."""

    states: Ints
    violated: int
    flips: int


def local_search(
    clauses: Clauses, *, seed: int = 0, max_flips: int | None = None, progress: Progress = silent
) -> Search:
    """WalkSAT from a random assignment. It can find a solution, but never rule one out."""
    random, lengths = np.random.default_rng(seed), np.diff(clauses.start)
    states = random.integers(0, 2, clauses.variable_count)
    if max_flips is None:
        used = np.count_nonzero(np.bincount(clauses.literals >> 1))
        max_flips = min(FLIPS_PER_VARIABLE * int(used), MOST_FLIPS)

    # The XOR of a clause's true variables names the one that it hangs on, when there is only one.
    is_true = states[clauses.literals >> 1] != clauses.literals & 1
    support = np.zeros((len(clauses), 2), np.int64)
    support[:, 0] = np.bincount(clauses.owners[is_true], minlength=len(clauses))
    np.bitwise_xor.at(support[:, 1], clauses.owners[is_true], clauses.literals[is_true] >> 1)
    breaks = np.bincount(support[support[:, 0] == 1, 1], minlength=clauses.variable_count)
    violated = np.argsort(support[:, 0] > 0, kind="stable")
    places, count = np.argsort(violated), int(np.count_nonzero(support[:, 0] == 0))
    if count == 0 or not lengths.all():
        return Search(states, count, 0)

    noise = _NOISES[int(np.clip(round(lengths.mean()), min(_NOISES), max(_NOISES)))]
    visits = int(np.diff(clauses.arrays[2]).max() + lengths.max())
    flips, state = 0, (states, support, breaks, violated, places)
    while count and flips < max_flips:
        progress(flips / max_flips)
        draws = random.random((min(1 + _VISITS_AT_A_TIME // visits, max_flips - flips), 3))
        count, made = _walk(clauses.arrays, state, count, noise, draws)
        flips += made
    return Search(states, count, flips)


@kernel
def _walk(
    clauses: ClauseArrays, state: tuple[Ints, ...], count: int, noise: float, draws: Floats
) -> tuple[int, int]:
    """The violated clauses left, which are the first `count` of `violated`, and the flips made."""
    start, literals, occurrence_start, occurrences = clauses
    states, support, breaks, violated, places = state
    for flip in range(len(draws)):
        if count == 0:
            return 0, flip
        clause = violated[int(draws[flip, 0] * count)]
        first, end = start[clause], start[clause + 1]
        fewest, ties = breaks[literals[first] >> 1], 0
        for entry in range(first, end):
            broken = breaks[literals[entry] >> 1]
            ties = 1 if broken < fewest else ties + (broken == fewest)
            fewest = min(fewest, broken)
        if fewest > 0 and draws[flip, 1] < noise:
            entry = first + int(draws[flip, 2] * (end - first))
        else:
            entry, to_pass = first - 1, int(draws[flip, 2] * ties)
            while to_pass >= 0:
                entry += 1
                to_pass -= breaks[literals[entry] >> 1] == fewest
        literal = literals[entry]
        variable = literal >> 1
        states[variable] ^= 1
        for place in range(occurrence_start[literal], occurrence_start[literal + 1]):
            clause = occurrences[place]
            if support[clause, 0] == 0:
                count -= 1
                violated[places[clause]], places[violated[count]] = violated[count], places[clause]
                breaks[variable] += 1
            elif support[clause, 0] == 1:
                breaks[support[clause, 1]] -= 1
            support[clause, 0] += 1
            support[clause, 1] ^= variable
        for place in range(occurrence_start[literal ^ 1], occurrence_start[(literal ^ 1) + 1]):
            clause = occurrences[place]
            support[clause, 0] -= 1
            support[clause, 1] ^= variable
            if support[clause, 0] == 0:
                violated[count], places[clause] = clause, count
                count += 1
                breaks[variable] -= 1
            elif support[clause, 0] == 1:
                breaks[support[clause, 1]] += 1
    return count, len(draws)
