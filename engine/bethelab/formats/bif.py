"""BIF, the Bayesian interchange format: `variable` blocks and `probability` blocks.

A `table` runs with the child *slowest*. Rows such as `(a, b) 0.2, 0.8;` name the parents' states
and come in any order, and `default` stands for the rows that are left out.
"""

import re

from bethelab.formats.export import bif_writer
from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.network import Node, Point, TableHeading, network_of, not_discrete
from bethelab.formats.parsing.rows import Entries, declared_states
from bethelab.formats.parsing.scanner import C_COMMENT, Scanner
from bethelab.formats.parsing.source import quoted, text_of
from bethelab.progress import Progress

_COORDINATE = r"\s*+([-+]?\d++\.?\d*+(?:e[-+]?\d+)?)\s*+"
_POSITION = re.compile(
    rf'[\s"]*+position\s*+=?[\s"]*+\({_COORDINATE},{_COORDINATE}\)', re.IGNORECASE
)
_FUNCTION = re.compile(r'[\s"]*+function[\s=]++(\w+)', re.IGNORECASE)


def read(data: bytes, progress: Progress) -> Reading:
    """The `network` block may stand by itself or enclose the rest, and may never be closed."""
    scanner = Scanner(text_of(data), C_COMMENT, progress)
    nodes, headings, in_network = [], [], False
    while scanner.peek():
        if scanner.accept("variable"):
            nodes.append(_variable(scanner))
        elif scanner.accept("probability"):
            headings.append(_probability(scanner, progress))
        elif not in_network and scanner.accept("network"):
            scanner.until("{")
            scanner.expect("{")
            in_network = True
        elif in_network and scanner.accept("}"):
            in_network = False
        elif in_network:
            scanner.statement()
        elif not scanner.accept(";"):
            raise scanner.unexpected("'network', 'variable' or 'probability'")
    return network_of(nodes, TableHeading.resolved(headings, nodes), progress)


def position_in(text: str) -> Point | None:
    """The point of a property that reads `position = (x, y)`."""
    found = _POSITION.match(text)
    return (float(found[1]), float(found[2])) if found else None


def _variable(scanner: Scanner) -> Node:
    line, name = scanner.line, scanner.heading("a variable's name")
    states, position = None, None
    for _ in scanner.block():
        if scanner.accept("property"):
            position = position_in(scanner.statement()) or position
        elif states is None and scanner.accept("type"):
            if not scanner.accept("discrete"):
                raise not_discrete(name, scanner.name("'discrete'"), scanner.line)
            states = declared_states(scanner)
        else:
            raise scanner.unexpected("'property', or one 'type'")
    if states is None:
        raise scanner.error(f"{quoted(name)} has no states")
    return Node(name, states, line, position=position)


def _probability(scanner: Scanner, progress: Progress) -> TableHeading:
    entries = Entries(progress)
    heading = TableHeading.read(scanner, entries.table)
    for _ in scanner.block():
        line, keyword = scanner.line, scanner.peek().lower()
        if keyword == "(":
            entries.read_rows(scanner)
        elif keyword in ("table", "default"):
            scanner.expect(keyword)
            entries.read_whole(scanner, keyword, line)
        elif scanner.accept("property"):
            if (function := _FUNCTION.match(scanner.statement())) and heading.has_parents:
                raise heading.noisy_gate(function[1], scanner.line)
        else:
            raise scanner.unexpected("a row in brackets, 'table' or 'default'")
    return heading


FORMAT = Format(
    "BIF",
    (".bif",),
    read,
    bif_writer.write,
    bif_writer.losses,
    opening=r"(?:network\b[^{]*+\{[\s\S]*?)?\bvariable\b[^{]{1,200}+\{[^}]{0,999}?\btype\b",
)
