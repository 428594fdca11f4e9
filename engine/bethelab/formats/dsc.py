"""Microsoft's DSC, as MSBN and bnlearn write it: `node` blocks and `probability` blocks.

A row such as `(1, 0) : 0.2, 0.8;` counts the parents' states from 0. Attributes are written
with `:`, `=` or `is`.
"""

import re

from bethelab.formats.bif import position_in
from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.network import Node, TableHeading, network_of, not_discrete
from bethelab.formats.parsing.rows import Entries, declared_states
from bethelab.formats.parsing.scanner import C_COMMENT, Scanner, unquoted
from bethelab.formats.parsing.source import quoted, text_of
from bethelab.progress import Progress

_ATTRIBUTE = re.compile(r"([A-Za-z_][\w.]*+)\s*+(?:[:=]|is\b)?+")
_HEADER = r"(?:(?:belief|diagnostic|troubleshooting)\s++)?network\b"
_HEADER_LINE = re.compile(rf"{_HEADER}[^\n{{]*+", re.IGNORECASE)


def read(data: bytes, progress: Progress) -> Reading:
    scanner = Scanner(text_of(data), C_COMMENT, progress)
    nodes, headings = [], []
    while scanner.peek():
        if scanner.accept("node"):
            nodes.append(_node(scanner))
        elif scanner.accept("probability"):
            headings.append(_probability(scanner, progress))
        elif scanner.repeats(_HEADER_LINE, 1) or scanner.accept("properties"):
            if scanner.peek() == "{":
                for _ in scanner.block():
                    scanner.statement()
        elif not scanner.accept(";"):
            raise scanner.unexpected("'belief network', 'node' or 'probability'")
    return network_of(nodes, TableHeading.resolved(headings, nodes), progress)


def _attribute(scanner: Scanner) -> str:
    """Move over an attribute's name and the sign after it. Where there is none, return nothing."""
    return "".join(match[1].lower() for match in scanner.repeats(_ATTRIBUTE, 1))


def _node(scanner: Scanner) -> Node:
    line, name = scanner.line, scanner.heading("a node's name")
    states, texts = None, {}
    for _ in scanner.block():
        attribute = _attribute(scanner)
        if attribute != "type":
            texts[attribute] = scanner.statement().strip()
        elif states is not None:
            raise scanner.error(f"{quoted(name)} has a second 'type'")
        elif scanner.accept("discrete"):
            states = [state or str(index) for index, state in enumerate(declared_states(scanner))]
        else:
            raise not_discrete(name, scanner.name("'discrete'"), scanner.line)
    if states is None:
        raise scanner.error(f"{quoted(name)} has no states")
    position = position_in("position" + texts.get("position", ""))
    return Node(name, states, line, unquoted(texts.get("name", "")), position)


def _probability(scanner: Scanner, progress: Progress) -> TableHeading:
    entries = Entries(progress, by_index=True)
    heading = TableHeading.read(scanner, entries.table)
    for _ in scanner.block():
        line = scanner.line
        if scanner.peek() == "(":
            entries.read_rows(scanner)
        elif (attribute := _attribute(scanner)) == "function":
            gate = scanner.statement().strip()
            if heading.has_parents:
                raise heading.noisy_gate(gate, line)
        elif attribute == "default" or not (attribute or heading.has_parents):
            entries.read_whole(scanner, "default", line)
        else:
            raise scanner.error("expected a row such as '(0, 1) : 0.2, 0.8;', or 'default'")
    return heading


FORMAT = Format(
    "DSC",
    (".dsc",),
    read,
    opening=rf"{_HEADER}[\s\S]*?\bnode\b[^{{]{{1,200}}+\{{[^}}]{{0,999}}?\btype\s*+(?:[:=]|is\b)",
)
