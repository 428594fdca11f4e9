"""The `probability` block of BIF and DSC: rows that are labelled by the parents' states."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.formats.parsing.network import States, sized
from bethelab.formats.parsing.numbers import PARSED, numbers_in
from bethelab.formats.parsing.scanner import BRACKETED, STRING, Scanner, unquoted
from bethelab.formats.parsing.source import naming_place, quoted
from bethelab.progress import Progress

# The names of states may hold brackets and semicolons, as intervals do.
_ROW = re.compile(
    rf'\((?P<label>(?:[^"{{}})]++|{STRING}|\{{[^{{}}]*+\}}|\))*?)\)(?:\s*+(?:[:=]|is\b))?+'
    r'(?P<entries>[^(){}";]*+)(?:;\s*|(?=\}))'
)
_ROWS_AT_A_TIME = 2**12
_WAYS_TO_LIST = [
    re.compile(pattern)
    for pattern in (
        rf'(?:{STRING}|{BRACKETED}|[^,"])+',
        rf'(?:{STRING}|[^,"])+',
        rf'{STRING}|(?:{BRACKETED}|[^\s,"])+',
        rf'{STRING}|[^\s,"]+',
    )
]


def listed_states(text: str, count: int | None) -> list[str]:
    """So many names. Commas are optional, and where they are used a name may hold spaces.

    >>> listed_states("(0, 1], very high", 2)
    ['(0, 1]', 'very high']
    """
    for pattern in _WAYS_TO_LIST:
        names = [name.strip() for name in pattern.findall(text) if not name.isspace()]
        if len(names) == count or (count is None and len(names) > 1):
            return [unquoted(name) for name in names]
    if count is None:
        return listed_states(text, 1)
    raise InputError(f"expected {count:,} states in {quoted(text.strip())}")


def declared_states(scanner: Scanner) -> list[str]:
    """The states in `[2] { no, yes }`."""
    count = None
    if scanner.accept("["):
        word = scanner.name("the number of states")
        if not re.fullmatch(r"[0-9]{1,18}", word):
            raise scanner.error(f"expected the number of states, not {quoted(word)}")
        scanner.expect("]")
        count = int(word)
    for filler in ("=", "choice", "of"):
        scanner.accept(filler)
    scanner.expect("{")
    # Intervals such as [0;1[ have semicolons in their names.
    parts = [scanner.until(";}")]
    while scanner.accept(";"):
        parts.append(scanner.until(";}"))
    scanner.expect("}")
    with naming_place(f"line {scanner.line}"):
        return listed_states(";".join(parts), count)


class _Rows:
    """Rows that follow each other. A large network has 10⁵, so they are read many at a time."""

    def __init__(self, matches: list[re.Match[str]], first_line: int, progress: Progress) -> None:
        self._matches, self._first_line = matches, first_line
        self.labels = [row["label"].strip() for row in matches]
        texts = [row["entries"].replace(",", " ") for row in matches]
        self._lengths = np.array([len(text.split()) for text in texts])
        try:
            self._values = numbers_in(" ".join(texts), first_line, progress)
        except InputError:  # only a row by itself knows its line
            for index, text in enumerate(texts):
                numbers_in(text, self.line(index) + matches[index]["label"].count("\n"), progress)
            raise

    def line(self, index: int) -> int:
        first, row = self._matches[0], self._matches[index]
        return self._first_line + row.string.count("\n", first.start(), row.start())

    def error(self, index: int, cause: str) -> InputError:
        return InputError(cause, place=f"line {self.line(index)}")

    def entries(self, width: int) -> Floats:
        for index in np.flatnonzero(self._lengths != width)[:1].tolist():
            with naming_place(f"line {self.line(index)}"):
                sized(np.empty(self._lengths[index]), [width])
        return self._values.reshape(-1, width)


@dataclass
class Entries:
    """What one `probability` block lists. With `by_index`, a label may count states from 0."""

    progress: Progress
    by_index: bool = False
    whole: dict[str, Floats] = field(default_factory=dict)
    rows: list[_Rows] = field(default_factory=list)

    def _waiting(self, _: float) -> None:
        self.progress(PARSED)

    def read_rows(self, scanner: Scanner) -> None:
        line = scanner.line
        if not (matches := scanner.repeats(_ROW, _ROWS_AT_A_TIME)):
            raise scanner.error("a row must read (STATES) ENTRIES; is the file cut off?")
        self.rows.append(_Rows(matches, line, self._waiting))

    def read_whole(self, scanner: Scanner, keyword: str, line: int) -> None:
        """The numbers of a `table`, which runs with the child slowest, or of a `default` row."""
        if keyword in self.whole:
            raise scanner.error(f"there is a second '{keyword}'")
        self.whole[keyword] = numbers_in(scanner.statement().replace(",", " "), line, self._waiting)

    def table(self, states: States) -> Floats:
        *parents, child = states
        shape = [len(each) for each in parents]
        table = np.full((*shape, len(child)), np.nan)
        if "default" in self.whole:
            table[...] = sized(self.whole["default"], [len(child)])
        if "table" in self.whole:
            table[...] = np.moveaxis(sized(self.whole["table"], [len(child), *shape]), 0, -1)
        if self.rows:
            self._fill(table.reshape(-1, len(child)), parents)
        missing = np.isnan(table[..., 0])
        if missing.any():
            first = np.unravel_index(missing.argmax(), missing.shape)
            label = ", ".join(each[index] for each, index in zip(parents, first, strict=True))
            raise InputError(f"the row ({label}) is missing" if parents else "there are no entries")
        return table

    def _fill(self, table: Floats, parents: States) -> None:
        """`table` has a row for each combination of the parents' states."""
        if self.by_index and self._is_one_row_repeated(table):
            table[:] = self.rows[0].entries(table.shape[1])[0]
            return
        names = (
            [tuple(map(str, range(len(each)))) for each in parents] if self.by_index else parents
        )
        usual = _usual_labels(names) if len(table) <= _ROWS_AT_A_TIME * len(self.rows) else {}
        place_of = _finder(parents, names)
        seen: set[int] = set()
        for rows in self.rows:
            self.progress(PARSED)
            places = []
            for index, label in enumerate(rows.labels):
                if (place := usual.get(label)) is None:
                    try:
                        place = place_of(label)
                    except InputError as error:
                        raise rows.error(index, error.cause) from None
                if place in seen:
                    raise rows.error(index, f"the row ({label}) stands twice")
                seen.add(place)
                places.append(place)
            table[places] = rows.entries(table.shape[1])

    def _is_one_row_repeated(self, table: Floats) -> bool:
        """Some DSC files label every row (0, 0, …). That is harmless only if all rows are equal."""
        labels = [label for rows in self.rows for label in rows.labels]
        if not (len(labels) == len(table) > 1 and len(set(labels)) == 1):
            return False
        entries = np.concatenate([rows.entries(table.shape[1]) for rows in self.rows])
        return bool((entries == entries[0]).all())


def _usual_labels(parents: States) -> dict[str, int]:
    """Each row's place, by its label as nearly all files spell it."""
    if any('"' in name for states in parents for name in states):
        return {}
    labels = [", ".join(names) for names in product(*parents)]
    places = {label: place for place, label in enumerate(labels)}
    return places if len(places) == len(labels) else {}


def _finder(parents: States, unquoted_names: States) -> Callable[[str], int]:
    """From a row's label to its place. Outside quotes, `unquoted_names` come first."""
    by_name = [{name: index for index, name in enumerate(each)} for each in parents]
    by_either = [
        known | {name: index for index, name in enumerate(each)}
        for known, each in zip(by_name, unquoted_names, strict=True)
    ]

    def place_of(label: str) -> int:
        place, indices = 0, by_name if '"' in label else by_either
        for states, known, name in zip(
            parents, indices, listed_states(label, len(parents)), strict=True
        ):
            if name not in known:
                raise InputError(
                    f"{quoted(name)} is none of the states {quoted(', '.join(states))}"
                )
            place = place * len(states) + known[name]
        return place

    return place_of
