"""Hugin's NET language: `node` blocks and `potential` blocks of `name = value;` attributes.

`data` runs with the parents in order and the child fastest. Its rows may be counts, and are
normalised as Hugin does. Positions have y running up.
"""

import re
from itertools import pairwise

import numpy as np

from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.network import (
    Node,
    Point,
    States,
    TableHeading,
    network_of,
    not_discrete,
    sized,
    without_rounded_zeros,
)
from bethelab.formats.parsing.numbers import PARSED, number, numbers_in
from bethelab.formats.parsing.scanner import BRACKETED, NO_BRACKETS, STRING, Scanner, unquoted
from bethelab.formats.parsing.source import quoted, text_of
from bethelab.progress import Progress

_ITEM = re.compile(rf'{STRING}|[^\s(),"]+')
_STATE = re.compile(rf'{STRING}|{BRACKETED}|[^\s(),"]+')
_OTHER_NODES = ("continuous", "decision", "utility", "function")

Attributes = dict[str, tuple[int, str]]
"""Each attribute's line and text."""


def read(data: bytes, progress: Progress) -> Reading:
    scanner = Scanner(text_of(data), "%.*", progress)
    nodes, headings = [], []
    if in_class := scanner.accept("class"):
        scanner.name("the name of the class")
        scanner.expect("{")
    while scanner.peek() not in ("", "}"):
        scanner.accept("discrete")
        keyword = scanner.peek().lower()
        if scanner.accept("node"):
            nodes.append(_node(scanner))
        elif scanner.accept("potential"):
            headings.append(_potential(scanner, progress))
        elif scanner.accept("net"):
            _attributes(scanner)
        elif keyword in _OTHER_NODES:
            scanner.expect(keyword)
            scanner.accept("node")
            raise not_discrete(scanner.name("a node's name"), keyword, scanner.line)
        elif scanner.accept("instance") or scanner.accept("temporal"):
            name = quoted(scanner.name("a name"))
            raise scanner.error(f"'{keyword}' {name} cannot be read; save the network unfolded")
        elif in_class:
            _attribute(scanner, {})
        else:
            raise scanner.unexpected("Hugin's 'net', 'node' or 'potential'")
    if in_class:
        scanner.expect("}")
    if scanner.peek():
        raise scanner.unexpected("the end of the file")
    return network_of(nodes, TableHeading.resolved(headings, nodes, needs_bar=True), progress)


def _attributes(scanner: Scanner) -> Attributes:
    attributes: Attributes = {}
    for _ in scanner.block():
        _attribute(scanner, attributes)
    return attributes


def _attribute(scanner: Scanner, attributes: Attributes) -> None:
    name = scanner.name("an attribute's name").lower()
    if name in attributes and name in ("states", "data"):
        raise scanner.error(f"{name!r} is given twice")
    scanner.expect("=")
    attributes[name] = (scanner.line, scanner.statement())


def _items(attributes: Attributes, name: str) -> list[str]:
    _, text = attributes.get(name, (0, ""))
    return [unquoted(item[0]) for item in _ITEM.finditer(text)]


def _node(scanner: Scanner) -> Node:
    line, name = scanner.line, scanner.heading("a node's name")
    attributes = _attributes(scanner)
    states = _states(attributes)
    if not states:
        raise InputError(f"{quoted(name)} has no states", place=f"line {line}")
    return Node(name, states, line, "".join(_items(attributes, "label")), _position(attributes))


def _states(attributes: Attributes) -> list[str]:
    """Boolean, numbered and interval nodes may leave their states without labels."""
    listing = attributes.get("states", (0, ""))[1].strip().removeprefix("(").removesuffix(")")
    labels = [unquoted(label) for label in _STATE.findall(listing)]
    values = _items(attributes, "state_values")
    subtype = "".join(_items(attributes, "subtype")).lower()
    if subtype == "boolean":
        values = ["false", "true"]
    elif subtype == "interval":
        values = [f"{low} to {high}" for low, high in pairwise(values)]
    if not labels:
        return values
    if len(values) != len(labels):
        values = [str(index) for index in range(len(labels))]
    return [label or value for label, value in zip(labels, values, strict=True)]


def _position(attributes: Attributes) -> Point | None:
    try:
        x, y = map(number, _items(attributes, "position"))
    except ValueError:
        return None
    return x, -y


def _potential(scanner: Scanner, progress: Progress) -> TableHeading:
    def table(states: States) -> Floats:
        shape = [len(each) for each in states]
        if "data" in attributes:
            line, text = attributes["data"]
            entries = numbers_in(text.translate(NO_BRACKETS), line, lambda _: progress(PARSED))
            counts = without_rounded_zeros(sized(entries, shape))
        elif attributes.keys() <= {"model_nodes", "model_data", "experience", "fading"}:
            counts = np.ones(shape)  # the language's default
        else:
            raise InputError("'data' is missing")
        if _items(attributes, "model_data") and np.ptp(counts) == 0:
            raise InputError("there is only an expression; have Hugin generate the table")
        return _normalised(counts)

    heading = TableHeading.read(scanner, table)
    attributes = _attributes(scanner)
    return heading


def _normalised(counts: Floats) -> Floats:
    """A row of zeros, which marks parents' states that cannot occur, stays as it is."""
    if counts.min() < 0:
        raise InputError(f"an entry cannot be negative: {counts.min():g}")
    with np.errstate(over="ignore"):
        totals = counts.sum(axis=-1, keepdims=True)
    if totals.max() == np.inf:
        raise InputError("a row's sum is beyond the range of 64-bit floats")
    return np.asarray(counts / np.where(totals > 0, totals, 1))


FORMAT = Format("Hugin", (".net", ".hugin"), read, opening=r"(?:net\s*+|class\s++\w++\s*+)\{")
