"""A Bayesian network as its readers find it, and the factor graph that it becomes.

Each node gives a variable, and one factor P(child | parents) with the child last in its scope.
"""

import math
import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.formats.format import Reading
from bethelab.formats.parsing.numbers import PARSED
from bethelab.formats.parsing.scanner import STRING, Scanner, unquoted
from bethelab.formats.parsing.source import naming_place, quoted
from bethelab.formats.parsing.table_order import row_sums
from bethelab.model import FactorGraph, limits
from bethelab.model.bayesian import table_name
from bethelab.progress import Progress

Point = tuple[float, float]
States = list[tuple[str, ...]]

_ROUNDED_ZERO = -1e-6  # 1 − Σ of the others, in single precision
_FAR_FROM_ONE = 0.02
_MOST_WORDS_IN_A_NAME = 16
_HEADING = re.compile(rf'\(((?:{STRING}|[^"|])*)(?:\|((?:{STRING}|[^"|])*))?\)')
_WORD = re.compile(rf'{STRING}|[^\s,"]+')
_POSITIONS_SAMPLED = 200


@dataclass(frozen=True)
class Node:
    """A node of a Bayesian network. `position` is in the file's units, with y running down."""

    name: str
    states: Sequence[str]
    line: int
    label: str | None = None
    position: Point | None = None


@dataclass(frozen=True)
class Conditional:
    """A table P(child | parents) that is made once all nodes are known.

    `table` takes the states of the parents and the child, and returns the entries, child fastest.
    """

    child: str
    parents: Sequence[str]
    line: int
    table: Callable[[States], Floats]


@dataclass(frozen=True)
class TableHeading:
    """A table under the heading `( child | parent, parent )`, as the file spells it.

    Names may hold spaces, and commas are optional, so they are told apart once all are known.
    """

    before_bar: str
    after_bar: str | None
    line: int
    table: Callable[[States], Floats]

    @classmethod
    def read(cls, scanner: Scanner, table: Callable[[States], Floats]) -> "TableHeading":
        line = scanner.line
        if scanner.peek() != "(":
            raise scanner.unexpected("'('")
        text = scanner.until("{").strip()
        if not scanner.peek():
            raise scanner.unexpected("'{'")
        if not (found := _HEADING.fullmatch(text)) or not _WORD.search(found[1]):
            cause = f"expected ( CHILD | PARENTS ), not {quoted(text)}"
            raise InputError(cause, place=f"line {line}")
        return cls(found[1].strip(), found[2], line, table)

    @property
    def has_parents(self) -> bool:
        """JavaBayes writes no bar, and the child first."""
        if self.after_bar is None:
            return len(_WORD.findall(self.before_bar)) > 1
        return bool(self.after_bar.strip())

    def noisy_gate(self, function: str, line: int) -> InputError:
        return InputError(
            f"{quoted(self.before_bar)} is a noisy-{function} node, and programs disagree on"
            " whether its rows include its leak; export the network with full tables",
            place=f"line {line}",
        )

    @staticmethod
    def resolved(
        headings: list["TableHeading"], nodes: list[Node], *, needs_bar: bool = False
    ) -> list[Conditional]:
        known, conditionals = {node.name for node in nodes}, []
        for heading in headings:
            names = names_in(heading.before_bar, known)
            if len(names) > 1 and (needs_bar or (heading.after_bar or "").strip()):
                raise InputError(
                    f"{quoted(heading.before_bar)} is not one variable, as a child must be",
                    place=f"line {heading.line}",
                )
            child, *parents = names + names_in(heading.after_bar or "", known)
            conditionals.append(Conditional(child, parents, heading.line, heading.table))
        return conditionals


def names_in(text: str, known: Container[str]) -> list[str]:
    """The names in a list. Words that together make a known name are that name.

    >>> names_in("rain today wind, sun", {"rain today", "wind"})
    ['rain today', 'wind', 'sun']
    """
    names = [name.strip() for name in text.split(",")]
    if all(name in known for name in names):
        return names
    words, names, at = list(_WORD.finditer(text)), [], 0
    while at < len(words):
        runs = [text[words[at].start() : w.end()] for w in words[at : at + _MOST_WORDS_IN_A_NAME]]
        count = max((n for n, run in enumerate(runs, 1) if run in known), default=1)
        names.append(unquoted(runs[count - 1]))
        at += count
    return names


def not_discrete(name: str, kind: str, line: int) -> InputError:
    return InputError(
        f"{quoted(name)} is a {kind} node; only discrete chance nodes can be read",
        place=f"line {line}",
    )


def sized(entries: Floats, shape: Sequence[int]) -> Floats:
    if entries.size != math.prod(shape):
        raise InputError(f"{math.prod(shape):,} entries are needed, but there are {entries.size:,}")
    return entries.reshape(shape)


def without_rounded_zeros(entries: Floats) -> Floats:
    """Probabilities, with 0 where rounding has left one just below that."""
    return np.where((entries < 0) & (entries >= _ROUNDED_ZERO), 0.0, entries)


def row_warnings(graph: FactorGraph, title: Callable[[int], str]) -> list[str]:
    """Which of a network's tables has a row that is far from summing to 1."""
    flat, structure = graph.freeze(), graph.structure
    widths = structure.cardinalities[structure.edge_variable[structure.edge_start[1:] - 1]]
    sums, tables = row_sums(flat.weights, flat.table_sizes, widths)
    far = np.abs(sums - 1) > _FAR_FROM_ONE + 1e-12
    if not far.any():
        return []
    row = int(far.argmax())
    table, others = int(tables[row]), len(np.unique(tables[far])) - 1
    parents = graph.factor(table).scope[:-1]
    states = np.unravel_index(
        row - int(np.searchsorted(tables, table)), [*map(graph.cardinality, parents), 1]
    )
    label = ", ".join(
        graph.state_name(*pair) for pair in zip(parents, map(int, states), strict=False)
    )
    which = f"the row ({label}) sums" if parents else "the entries sum"
    tables_are = "tables are" if others > 1 else "table is"
    more = f"; {others:,} more {tables_are} off too" if others else ""
    return [
        f"in {title(table)}, {which} to {sums[row]:.4g}, not 1{more}."
        " The tables are multiplied as written, so Z need not be 1"
    ]


def network_of(nodes: list[Node], conditionals: list[Conditional], progress: Progress) -> Reading:
    if not nodes:
        raise InputError("the file holds no variable")
    graph = FactorGraph()
    for node in nodes:
        progress(PARSED)
        with naming_place(f"line {node.line}"):
            if any("\ufffd" in text for text in (node.name, *node.states)):
                raise InputError("a name here is not UTF-8 text; save the file as UTF-8")
            label = node.label if node.label and node.label != node.name else None
            graph.add_variable(node.name, node.states, label=label)

    scopes = _scopes(graph, conditionals)
    for node in nodes:
        if node.name not in scopes:
            raise InputError(
                f"{quoted(node.name)} has no table of probabilities; is the file cut off?",
                place=f"line {node.line}",
            )
    _check_acyclic(conditionals)
    for conditional in conditionals:
        progress(PARSED)
        _add_factor(graph, conditional, scopes[conditional.child])
    graph.move_variables(np.arange(len(nodes)), _rescaled([node.position for node in nodes]))

    def title(table: int) -> str:
        return f"the table of {quoted(conditionals[table].child)} (line {conditionals[table].line})"

    return Reading(graph, warnings=row_warnings(graph, title))


def _scopes(graph: FactorGraph, conditionals: list[Conditional]) -> dict[str, list[int]]:
    """Each child's scope. All sizes are checked here, before any table is made."""
    scopes, entries = {}, 0
    for conditional in conditionals:
        child = conditional.child
        with naming_place(f"line {conditional.line}"):
            if child in scopes:
                raise InputError(f"{quoted(child)} has a second table of probabilities")
            scope = scopes[child] = [graph.index(name) for name in (*conditional.parents, child)]
            if len(set(scope)) < len(scope):
                raise InputError(f"the table of {quoted(child)} names a variable twice")
            limits.within(limits.TABLE_AXES, len(scope), f"variables in the table of {child!r}")
            size = math.prod(map(graph.cardinality, scope))
            limits.within(limits.TABLE_ENTRIES, size, f"entries in the table of {child!r}")
            entries += size
            limits.within(limits.ALL_TABLE_ENTRIES, entries, "table entries")
    return scopes


def _check_acyclic(conditionals: list[Conditional]) -> None:
    try:
        TopologicalSorter({each.child: each.parents for each in conditionals}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        line = next(each.line for each in conditionals if each.child == cycle[0])
        raise InputError(
            f"the arrows form a cycle: {quoted(' → '.join(cycle))}", place=f"line {line}"
        ) from None


def _add_factor(graph: FactorGraph, conditional: Conditional, scope: list[int]) -> None:
    child = conditional.child
    name = table_name(child, list(conditional.parents))
    states = [graph.states(variable) for variable in scope]
    try:
        table = sized(conditional.table(states), [len(each) for each in states])
        graph.add_factor(
            scope, without_rounded_zeros(table) if table.min() < 0 else table, name=name
        )
    except InputError as error:
        raise InputError(
            f"in the table of {quoted(child)}, {error.cause}",
            place=error.place or f"line {conditional.line}",
        ) from None


def _rescaled(positions: list[Point | None]) -> Floats:
    """Positions in units of the median distance from a node to its nearest neighbour.

    Programs that draw nothing put all nodes on one spot, and such positions are dropped.
    """
    points = np.array([position or (np.nan, np.nan) for position in positions])
    points[~(np.abs(points) < 1e7).all(axis=1)] = np.nan
    placed = points[~np.isnan(points[:, 0])]
    if len(placed) > 1:
        sample = placed[:: len(placed) // _POSITIONS_SAMPLED + 1]
        unit = np.median([np.partition(np.hypot(*(placed - point).T), 1)[1] for point in sample])
        if unit > 1e-6 * np.ptp(placed, axis=0).max():
            return np.asarray((points - placed.min(axis=0)) / unit)
    return np.full_like(points, np.nan)
