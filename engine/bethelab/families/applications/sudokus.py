"""Sudoku: a variable of two states for each digit in each cell, and 324 rules of exactly one.

With a variable of nine states for each cell, a row's rule would need a table of 9⁹ entries, and
rules on pairs of cells would not know that every digit must go somewhere.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.errors import InputError
from bethelab.families.applications.application import Puzzle
from bethelab.families.parameters import Seed, checked
from bethelab.model import UNOBSERVED, FactorGraph, RunSettings

_ROW, _COLUMN, _DIGIT = np.unravel_index(np.arange(729), (9, 9, 9))
_BOX = _ROW // 3 * 3 + _COLUMN // 3
_RULES_OF = np.column_stack(
    [
        9 * _ROW + _COLUMN,
        81 + 9 * _ROW + _DIGIT,
        162 + 9 * _COLUMN + _DIGIT,
        243 + 9 * _BOX + _DIGIT,
    ]
)
RULES = np.argsort(_RULES_OF.ravel(), kind="stable").reshape(324, 9) // 4
"""The candidates of each rule: of each cell, then of each digit in each row, column and box."""
_EMPTY = "."


@dataclass(frozen=True)
class Sudoku(Puzzle):
    """`given` is the 81 cells row by row, with . or 0 for an empty one. Spaces and rules may part
    them. Candidate 81r + 9c + d says that row r and column c hold the digit d + 1.
    """

    kind = "sudoku"
    settings = RunSettings(damping=0.7, tol=1e-3, max_sweeps=100)

    given: Annotated[str, "Puzzle"] = _EMPTY * 81

    def __post_init__(self) -> None:
        super().__post_init__()
        cells = _cells(self.given)
        if stray := re.search(r"[^1-9.]", cells):
            raise InputError(
                f"a cell holds 1 to 9, or . or 0 if it is empty, but cell {stray.end()} is"
                f" {stray[0]!r}"
            )
        if len(cells) != 81:
            raise InputError(f"a Sudoku has 81 cells, row by row, not {len(cells):,}")
        object.__setattr__(self, "given", cells)

    @property
    def shape(self) -> tuple[int, ...]:
        return 729, 2

    @property
    def observed(self) -> Ints:
        digits = np.repeat(["123456789".find(cell) for cell in self.given], 9)
        return np.where(digits == _DIGIT, 1, UNOBSERVED)

    def cells(self, observed: Ints) -> Ints:
        placed = observed.reshape(81, 9) == 1
        return np.where(placed.any(axis=1), placed.argmax(axis=1), -1)

    def clashes(self, observed: Ints) -> Ints:
        crowded = (observed[RULES] == 1).sum(axis=1) > 1
        return np.flatnonzero((observed == 1) & crowded[_RULES_OF].any(axis=1))

    def toggled(self, variable: int) -> str:
        cell, digit = divmod(variable, 9)
        entry = str(digit + 1) if self.given[cell] == _EMPTY else _EMPTY
        return self.given[:cell] + entry + self.given[cell + 1 :]

    def guess(self, beliefs: Floats) -> Ints:
        """The likeliest candidate of each cell is true, and the others are false."""
        best = beliefs[1::2].reshape(81, 9).argmax(axis=1)
        return np.asarray(np.repeat(best, 9) == _DIGIT, np.int64)

    def errors(self, beliefs: Floats) -> int:
        return int(np.count_nonzero(self.guess(beliefs)[RULES].sum(axis=1) != 1))

    def _wire(self, graph: FactorGraph) -> None:
        names = [f"r{r}c{c}d{d}" for r, c, d in np.column_stack([_ROW, _COLUMN, _DIGIT]) + 1]
        places = np.column_stack([3 * _COLUMN + _DIGIT % 3, 3 * _ROW + _DIGIT // 3])
        graph.add_variables(names, ("no", "yes"), positions=places)
        graph.add_factors(RULES, np.indices((2,) * 9).sum(axis=0) == 1)


def _cells(text: str) -> str:
    """A character for each. In a spreadsheet's nine rows of nine, an empty cell holds nothing."""
    text = text.lstrip("\ufeff")
    rows = [re.split(r"[\t,;]", line) for line in text.strip("\r\n").splitlines()]
    if [len(row) for row in rows] == [9] * 9:
        text = "".join(cell.strip() or _EMPTY for row in rows for cell in row)
    return re.sub(r"[0_*xX]", _EMPTY, re.sub(r"[\s|+/,;\[\]─-╿-]", "", text))


@checked
def sudoku(
    clues: Annotated[int, "Clues", 17, 81] = 26,
    *,
    seed: Seed = 0,
    given: Annotated[str, "Or a puzzle of your own"] = "",
) -> FactorGraph:
    """A random puzzle with one solution, or else the one `given`.

    It has more `clues` than asked for if none can be spared, which happens at about 25.
    """
    return Sudoku(given or random_puzzle(clues, seed)).build()


def random_puzzle(clues: int, seed: int) -> str:
    """Empty the cells of a random full grid in a random order, while one solution is left."""
    random = np.random.default_rng(seed)
    cells = [0] * 81
    for box in (0, 4, 8):  # These share no row or column.
        inside = np.flatnonzero(_BOX[::9] == box).tolist()
        for cell, digit in zip(inside, random.permutation(9).tolist(), strict=True):
            cells[cell] = digit + 1
    cells = next(_solutions(cells))
    for cell in random.permutation(81).tolist():
        fewer = [*cells[:cell], 0, *cells[cell + 1 :]]
        if 81 - cells.count(0) > clues and len(list(islice(_solutions(fewer), 2))) == 1:
            cells = fewer
    return "".join(map(str, cells)).replace("0", _EMPTY)


def _solutions(cells: list[int]) -> Iterator[list[int]]:
    """By backtracking on the cell with the fewest candidates. The clues must not clash."""
    units = (np.column_stack([_ROW, 9 + _COLUMN, 18 + _BOX])[::9]).tolist()
    cells, used = list(cells), [0] * 27

    def flip(cell: int, digit: int) -> None:
        for unit in units[cell]:
            used[unit] ^= 1 << digit

    def taken(cell: int) -> int:
        row, column, box = units[cell]
        return int(used[row] | used[column] | used[box])

    def complete(empty: list[int]) -> Iterator[list[int]]:
        if not empty:
            yield list(cells)
            return
        cell = max(empty, key=lambda each: taken(each).bit_count())
        rest, barred = [each for each in empty if each != cell], taken(cell)
        for digit in (each for each in range(1, 10) if not barred >> each & 1):
            cells[cell] = digit
            flip(cell, digit)
            yield from complete(rest)
            flip(cell, digit)

    for cell in np.flatnonzero(cells).tolist():
        flip(cell, cells[cell])
    return complete([cell for cell, digit in enumerate(cells) if not digit])
