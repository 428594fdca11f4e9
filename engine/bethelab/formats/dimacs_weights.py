"""The weights of literals in a DIMACS file, whose dialects differ in what goes without saying.

| line                            | the other literal, if unlisted | an unlisted variable |
| `c p weight LITERAL W 0`        | 1 − W                          | 1, 1                 |
| `c weights W₁ W₋₁ W₂ W₋₂ …`     | (all are listed)               |                      |
| `w VARIABLE W` (Cachet)         | 1 − W; W = −1 means 1, 1       | ½, ½                 |
| `w LITERAL W 0`, under `p wcnf` | 1                              | 1, 1                 |

The last is the 2020 model counting competition's. Its 0 is optional, and a negative literal shows
that it is meant under `p cnf` too.
"""

import re

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.errors import InputError
from bethelab.formats.parsing.numbers import number
from bethelab.formats.parsing.source import quoted

_STARTS_AS_NUMBER = re.compile(r"[-+.\d]")


def literal(word: str, variable_count: int) -> int:
    value = number(word)
    if not (value.is_integer() and 1 <= abs(value) <= variable_count):
        raise InputError(f"{quoted(word)} is not a literal of the {variable_count:,} variables")
    return int(value)


class LiteralWeights:
    """Collects the weights of literals, line by line, in any one of the dialects."""

    def __init__(self, variable_count: int, *, is_wcnf: bool) -> None:
        self.variable_count = variable_count
        self._is_wcnf = is_wcnf
        self._given: dict[int, float] = {}
        self._dialect = ""
        self._names_literals = is_wcnf

    def take(self, words: list[str]) -> bool:
        """Note the weights on a line, and say whether it is a line of weights."""
        if words[:3] == ["c", "p", "weight"]:
            self._use_dialect("c p weight")
            self._take_pair(words[3:])
        elif words[0] == "w":
            self._use_dialect("w")
            self._take_pair(words[1:])
        elif words[:2] == ["c", "weights"] and words[2:] and _STARTS_AS_NUMBER.match(words[2]):
            self._use_dialect("c weights")
            self._take_all(words[2:])
        else:
            return False
        return True

    def _use_dialect(self, dialect: str) -> None:
        if self._dialect not in ("", dialect):
            raise InputError(f"weights are given both by {self._dialect!r} and by {dialect!r}")
        self._dialect = dialect

    def _take_pair(self, words: list[str]) -> None:
        if len(words) < 2 or words[2:] not in ([], ["0"]):
            raise InputError(f"expected '{self._dialect} LITERAL WEIGHT 0'")
        which, weight = literal(words[0], self.variable_count), _fraction(words[1])
        self._names_literals |= which < 0 or len(words) == 3
        if self._dialect == "w" and weight == -1 and not self._names_literals:
            self._put(which, 1)
            self._put(-which, 1)
        else:
            self._put(which, weight)

    def _take_all(self, words: list[str]) -> None:
        if len(words) != 2 * self.variable_count:
            raise InputError(
                f"'c weights' needs two weights for each of the {self.variable_count:,} variables,"
                f" but has {len(words):,}"
            )
        for index, word in enumerate(words):
            self._put((index // 2 + 1) * (-1 if index % 2 else 1), _fraction(word))

    def _put(self, which: int, weight: float) -> None:
        if weight < 0:
            raise InputError(f"the weight of literal {which} cannot be negative: {weight:g}")
        if self._given.setdefault(which, weight) != weight:
            raise InputError(f"literal {which} is given two weights")

    def tables(self) -> tuple[Ints, Floats]:
        """The indices of the weighted variables, and their weights for false and for true."""
        literals = np.fromiter(self._given, np.int64)
        weights = np.full((self.variable_count if self._given else 0, 2), np.nan)
        weights[np.abs(literals) - 1, (literals > 0).astype(int)] = list(self._given.values())
        if self._dialect == "w" and self._names_literals:
            if literals.min() > 0 and not self._is_wcnf:
                raise InputError(
                    "counters disagree on 'w' lines that end in 0 but weigh no negative literal;"
                    " give both literals a weight, or drop the 0 to mean W and 1 − W"
                )
            weights[np.isnan(weights)] = 1
        weights = np.where(np.isnan(weights), 1 - weights[:, ::-1], weights)
        for variable in np.flatnonzero((weights < 0).any(axis=1))[:1]:
            raise InputError(
                "one literal has a weight above 1, so the other needs a weight of its own",
                place=f"variable {variable + 1}",
            )
        weights[np.isnan(weights)] = 0.5 if self._dialect == "w" else 1
        weighted = np.flatnonzero((weights != 1).any(axis=1))
        return weighted, weights[weighted]


def _fraction(word: str) -> float:
    above, slash, below = word.partition("/")
    if not slash:
        return number(word)
    if number(below) == 0 or abs(number(above) / number(below)) == np.inf:
        raise InputError(f"the weight {quoted(word)} is not finite")
    return number(above) / number(below)
