"""A paragraph of a lesson: words, *stressed words*, $formulas$ and {live numbers}."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from bethelab import FactorGraph, InputError
from bethelab.formats.parsing.source import naming_place
from bethelab.progress import Progress
from bethelab.quantities import Request, naming
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.text import with_own_keys
from bethelab_gui.lessons.formulas import TypesetFormula

_MOST_DECIMALS = 12
_PIECE = re.compile(
    r"""\\(?P<escaped>[$*{}\\])
      | \$\$(?P<displayed>[^$]*)\$\$
      | \$(?P<inline>[^$]+)\$
      | \{(?P<number>[^{}]*)\}
      | \*(?P<stressed>[^\s*${}](?:[^*${}]*[^\s*${}])?)\*
      | (?P<stray>[${}])
      | (?P<words>.[^\\$*{}]*)""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Words:
    """A run of plain text."""

    text: str
    stressed: bool = False


@dataclass(frozen=True)
class Bullet(Words):
    """The dot or number that begins an item of a list."""


@dataclass(frozen=True)
class Number:
    """A live number: the quantity to measure, and how many decimals to show."""

    request: Request
    decimals: int = 4


Span = Words | TypesetFormula | Number
Paragraph = tuple[Span, ...]


def paragraph(source: str, line: int, graph: FactorGraph, progress: Progress) -> Paragraph:
    """`line` is the number of the first line, and numbers must name parts of `graph`."""
    return tuple(_spans(source, line, graph, progress))


def _spans(source: str, line: int, graph: FactorGraph, progress: Progress) -> Iterator[Span]:
    for piece in _PIECE.finditer(source):
        progress(1)
        kind = piece.lastgroup or ""
        with naming_place(f"line {line}"):
            if kind == "stray":
                raise InputError(f"this {piece[0]} has no partner; \\{piece[0]} shows the sign")
            if kind in ("displayed", "inline"):
                yield _formula(piece[kind], graph, displayed=kind == "displayed")
            elif kind == "number":
                yield number(piece[kind], graph)
            else:
                words = with_own_keys(re.sub(r"[ \t\n]+", " ", piece[kind]))
                # In “$F$ = {bethe}” the line does not break at the sign.
                yield Words(re.sub(" = $", "\xa0=\xa0", words), kind == "stressed")
        line += piece[0].count("\n")


def _formula(latex: str, graph: FactorGraph, *, displayed: bool) -> TypesetFormula:
    """One that is just the name of a node, such as $x_1$, is a term for that node."""
    formula = TypesetFormula.of(latex, displayed=displayed)
    nodes = tuple(selection(split(names), graph) for names in formula.terms)
    if not nodes and (name := re.sub(r"[_{}]", "", formula.latex)).isalnum():
        with suppress(InputError):
            nodes = (selection([name], graph),)
    return replace(formula, nodes=nodes)


def selection(words: list[str], graph: FactorGraph) -> Selection:
    """Variables and factors by name, or one message, as in `x1 -> f0`."""
    if len(words) == 3 and words[1] in ("->", "→"):
        return Selection.of(messages=[naming.message(graph, words[0], words[2])])
    return Selection.of(
        variables=[graph.index(word) for word in words if word in graph],
        factors=[naming.factor(graph, word) for word in words if word not in graph],
    )


def number(source: str, graph: FactorGraph) -> Number:
    """What stands between the braces."""
    words, decimals = split(source), Number.decimals
    for word in [each for each in words if each.startswith("decimals=")]:
        words.remove(word)
        decimals = naming.whole_number(word.partition("=")[2])
        if decimals > _MOST_DECIMALS:
            raise InputError(f"a number may have {_MOST_DECIMALS} decimals at most")
    request = Request.of(words)
    request.check(graph)
    return Number(request, decimals)


def split(source: str) -> list[str]:
    """At spaces, except within quotation marks."""
    try:
        return shlex.split(source)
    except ValueError:
        raise InputError("a quotation mark is not closed") from None
