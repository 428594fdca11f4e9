"""DIMACS CNF: `p cnf VARIABLES CLAUSES`, then clauses that each end at a 0.

Z is the number of solutions, or their total weight (see `dimacs_weights`). A line such as
`x 1 -2 0` is an exclusive or: an odd number of its literals is true.
"""

import re
from dataclasses import dataclass, field

import numpy as np

from bethelab.arrays import Ints, starts_of
from bethelab.errors import InputError
from bethelab.formats.dimacs_weights import LiteralWeights, literal
from bethelab.formats.export.constraint_writers import dimacs_losses, write_dimacs
from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.bulk import add_in_batches
from bethelab.formats.parsing.numbers import LINE_END, Numbers, cut
from bethelab.formats.parsing.source import naming_place, quoted, text_of
from bethelab.model import FactorGraph, Kind, limits
from bethelab.progress import Progress

_LETTERED_LINE = re.compile(r"\n[^\S\n]*([A-Za-z%].*)")
_TRAILING_COMMENT = re.compile(r"c(?<!\Sc)(?!\S).*")
_HEADER = re.compile(r"p\s+w?cnf\s+(\d{1,30})\s+(\d{1,30})(\s+c\b.*)?\s*", re.IGNORECASE)


@dataclass
class _Directives:
    """What the lines that start with a letter declare: the header, weights and exclusive ors."""

    weights: LiteralWeights
    clause_count: int
    exclusive_ors: list[list[int]] = field(default_factory=list)


def read(data: bytes, progress: Progress) -> Reading:
    clause_text, lines = _split(text_of(data), progress)
    directives = _directives(lines, progress)
    count = directives.weights.variable_count

    numbers = Numbers(clause_text, progress, comment=_TRAILING_COMMENT)
    literals = numbers.wholes(numbers.remaining, "a literal", -count, count)
    is_closed = not len(literals) or literals[-1] == 0
    if not is_closed:
        # The last clause may go without its 0, but one without a line end may be cut short.
        if not clause_text.rstrip(" \t").endswith("\n"):
            raise numbers.cut_off("the 0 that ends the last clause")
        literals = np.append(literals, 0)
    arities = np.diff(np.flatnonzero(literals == 0), prepend=-1) - 1
    if len(arities) > directives.clause_count and arities[-1] == 0:
        arities = arities[:-1]  # a 0 that ends the file, and no clause
    found, notes = len(arities) + len(directives.exclusive_ors), []
    if directives.clause_count not in (found, len(arities)):
        notes = [
            f"the 'p' line promises {directives.clause_count:,} clauses, but there are {found:,}"
        ]
        if found < directives.clause_count:
            raise numbers.error(len(numbers.values) - 1, f"{notes[0]}; is the file cut off?")
        if not (is_closed and arities.all()):  # Stray numbers must not become clauses.
            raise numbers.error(
                len(numbers.values) - 1, f"{notes[0]}, and one of them is empty or lacks its 0"
            )

    graph = FactorGraph()
    add_in_batches(graph, np.arange(1, count + 1), ("false", "true"), progress)
    literals = literals[literals != 0]
    graph.add_packed(Kind.CLAUSE, arities, np.abs(literals) - 1, literals < 0)
    _add_exclusive_ors(graph, directives.exclusive_ors)
    variables, tables = directives.weights.tables()
    graph.add_factors(variables[:, None], tables)
    return Reading(graph, [f"{note}; all are read" for note in notes])


def _split(text: str, progress: Progress) -> tuple[str, list[tuple[int, str]]]:
    """The text up to any `%`, with its lettered lines left blank; and those lines, numbered."""
    lettered: list[tuple[int, str]] = []
    kept, line = [], 1
    for piece in cut(text, LINE_END):
        progress(0)
        start = 0
        # A line end in front shifts the offsets by one. A pattern that starts with one is quick.
        for match in _LETTERED_LINE.finditer("\n" + piece):
            kept.append(piece[start : match.start()])
            line, start = line + kept[-1].count("\n"), match.end() - 1
            if match[1].startswith("%"):
                return "".join(kept), lettered
            lettered.append((line, match[1]))
        kept.append(piece[start:])
        line += kept[-1].count("\n")
    return "".join(kept), lettered


def _directives(lines: list[tuple[int, str]], progress: Progress) -> _Directives:
    headers = [(line, text) for line, text in lines if text[0] in "pP"]
    if not headers:
        raise InputError("the line 'p cnf VARIABLES CLAUSES' is missing")
    if len(headers) > 1:
        raise InputError("there is a second 'p' line", place=f"line {headers[1][0]}")
    with naming_place(f"line {headers[0][0]}"):
        directives = _header(headers[0][1], any(text[0] in "wW" for _, text in lines))

    count, shown, show_line = directives.weights.variable_count, set(), 0
    for line, text in lines:
        progress(0)
        words = text.lower().split()
        with naming_place(f"line {line}"):
            if words[:3] == ["c", "p", "show"]:
                shown.update(_literals(words[3:], count))
                show_line = line
            elif words[0].startswith("x"):
                directives.exclusive_ors.append(_literals(text[1:].split(), count))
            elif not directives.weights.take(words) and words[0][0] not in "cp":
                raise InputError(f"a line cannot start with {quoted(text.split()[0])}")
    if show_line and len(shown) < count:
        raise InputError(
            "'c p show' asks for a projected count, which is no partition function;"
            " remove such lines to count over all variables",
            place=f"line {show_line}",
        )
    return directives


def _header(text: str, has_weight_lines: bool) -> _Directives:
    header = _HEADER.fullmatch(text)
    is_wcnf = "wcnf" in text.lower().split()[:2]
    if is_wcnf and not has_weight_lines:
        raise InputError("'p wcnf' without 'w' lines is a MaxSAT problem, which has no count")
    if not header:
        raise InputError(f"expected 'p cnf VARIABLES CLAUSES', not {quoted(text)}")
    limits.within(limits.VARIABLES, int(header[1]), "variables")
    limits.within(limits.FACTORS, int(header[2]), "clauses")
    return _Directives(LiteralWeights(int(header[1]), is_wcnf=is_wcnf), int(header[2]))


def _literals(words: list[str], count: int) -> list[int]:
    if words[-1:] != ["0"]:
        raise InputError("this line must end with 0")
    return [literal(word, count) for word in words[:-1]]


def _add_exclusive_ors(graph: FactorGraph, rows: list[list[int]]) -> None:
    """A parity factor asks for an even number of true literals, so one sign is turned."""
    for _ in range(rows.count([])):
        graph.add_parity((), odd=True)
    arities = np.array([len(row) for row in rows if row], np.int64)
    literals: Ints = np.array([each for row in rows for each in row], np.int64)
    literals[starts_of(arities)[:-1]] *= -1
    graph.add_packed(Kind.PARITY, arities, np.abs(literals) - 1, literals < 0)


FORMAT = Format(
    "DIMACS CNF",
    (".cnf", ".dimacs", ".wcnf"),
    read,
    write_dimacs,
    dimacs_losses,
    opening=r"p\s++w?cnf\b",
)
