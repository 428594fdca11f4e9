"""Netica's DNET: a `bnet` block that holds `node` blocks of `name = value;` fields.

`probs` runs with the parents in order and the child fastest, and so does the `functable` of a
deterministic node, with one result for each row. A node inherits the fields of those that it
names in brackets, which `define node` declares.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np

from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.formats.bif import position_in
from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.network import Conditional, Node, States, network_of, not_discrete
from bethelab.formats.parsing.numbers import PARSED, number, numbers_in
from bethelab.formats.parsing.scanner import C_COMMENT, NO_BRACKETS, STRING, Scanner, unquoted
from bethelab.formats.parsing.source import naming_place, quoted, text_of
from bethelab.model import limits
from bethelab.progress import Progress

_DEEPEST = 100
_ITEM = re.compile(rf'{STRING}|[^\s(),"]+|,')
_LINE_BREAK = re.compile(r"\\\n\s*")
_STATE_INDEX = re.compile(r"#(\d{1,9})\b")
_NOT_VARIABLES = ("constant", "assume")  # titles, notes, and the parameters of equations
_IMPOSSIBLE = "@imposs"
_FIELDS_OF_THE_MODEL = (
    *("kind", "discrete", "chance", "parents", "delays", "probs", "functable"),
    *("states", "statetitles", "levels", "numstates"),
)


@dataclass
class _Block:
    """A block `kind name (classes) { … }`. `fields` holds each field's line and text."""

    kind: str
    name: str
    line: int
    is_class: bool = False
    classes: list[str] = field(default_factory=list)
    fields: dict[str, tuple[int, str]] = field(default_factory=dict)
    blocks: list["_Block"] = field(default_factory=list)

    def items(self, name: str) -> list[str]:
        """A list, flattened. An entry that is left out between two commas is empty."""
        items, is_open = [], True
        for token in _ITEM.findall(self.fields.get(name, (0, ""))[1]):
            if token != "," or is_open:
                items.append("" if token == "," else unquoted(_LINE_BREAK.sub("", token)))
            is_open = token == ","
        return items

    def word(self, name: str) -> str:
        return "".join(self.items(name)).lower()

    def error(self, cause: str) -> InputError:
        return InputError(f"{quoted(self.name)} {cause}", place=f"line {self.line}")


def read(data: bytes, progress: Progress) -> Reading:
    scanner, file = Scanner(text_of(data), C_COMMENT, progress), _Block("", "", 1)
    while scanner.peek():
        if not scanner.accept(";"):
            _read_statement(scanner, file, 0)
    networks = [each for each in file.blocks if each.kind == "bnet" and not each.is_class]
    if len(networks) != 1:
        raise InputError(f"expected one 'bnet' block, but there are {len(networks)}")

    declared: dict[str, _Block] = {}
    blocks = []
    for block in (*file.blocks, *networks[0].blocks):
        if block.kind == "node":
            progress(PARSED)
            _inherit(block, declared)
            if block.is_class or block.name not in declared:
                declared[block.name] = block
            blocks += [] if block.is_class else [block]
    constants = {each.name for each in blocks if each.word("kind") in _NOT_VARIABLES}
    blocks = [each for each in blocks if each.name not in constants]
    nodes = [_node(each) for each in blocks]
    return network_of(nodes, [_conditional(b, constants, progress) for b in blocks], progress)


def _read_statement(scanner: Scanner, owner: _Block, depth: int) -> None:
    line, word = scanner.line, scanner.name("a field or a block").lower()
    if scanner.accept("="):
        if word in owner.fields and word in _FIELDS_OF_THE_MODEL:
            raise scanner.error(f"{word!r} is given twice")
        owner.fields[word] = (scanner.line, scanner.statement())
        return
    is_class = word == "define"
    kind = scanner.name("the kind of a class").lower() if is_class else word
    name = "" if scanner.peek() in ("{", "(") else scanner.name("'=' or a name")
    block = _Block(kind, name, line, is_class)
    if scanner.accept("("):
        while not scanner.accept(")"):
            if not scanner.accept(","):
                block.classes.append(scanner.name("a class or ')'"))
    if depth >= _DEEPEST:
        raise scanner.error(f"blocks are nested deeper than the limit of {_DEEPEST}")
    for _ in scanner.block():
        _read_statement(scanner, block, depth + 1)
    owner.blocks.append(block)


def _inherit(block: _Block, declared: dict[str, _Block]) -> None:
    own = set(block.fields)
    for name in block.classes:
        if name not in declared:
            raise block.error(f"inherits from {quoted(name)}, which is not defined before it")
        for key in (*_FIELDS_OF_THE_MODEL, "title", "equation"):
            if key in own or key not in declared[name].fields:
                continue
            is_second = key in block.fields and key in _FIELDS_OF_THE_MODEL
            if is_second and block.items(key) != declared[name].items(key):
                raise block.error(f"inherits two different values of {key!r}")
            block.fields[key] = declared[name].fields[key]


def _node(block: _Block) -> Node:
    if (kind := block.word("kind")) not in ("", "nature"):
        raise not_discrete(block.name, kind, block.line)
    if _is_continuous(block) and len(block.items("levels")) < 2:
        raise block.error("is a continuous node without levels; have Netica discretise it")
    centres = [each.fields["center"][1] for each in block.blocks if "center" in each.fields]
    position = position_in("position" + centres[0]) if centres else None
    return Node(block.name, _states(block), block.line, " ".join(block.items("title")), position)


def _is_continuous(block: _Block) -> bool:
    return block.word("discrete") == "false"


def _states(block: _Block) -> list[str]:
    """By their names, or else by their titles, their levels or their indices."""
    names, titles, levels = map(block.items, ("states", "statetitles", "levels"))
    if _is_continuous(block):
        levels = [f"{low} to {high}".replace("INFINITY", "inf") for low, high in pairwise(levels)]
    stated = block.word("numstates")
    count = len(names or levels) or (int(stated) if re.fullmatch(r"[0-9]{1,9}", stated) else 0)
    if not (count := count or len(titles)):
        raise block.error("has no states")
    if levels and len(levels) != count:
        raise block.error(f"has {count:,} states, but levels for {len(levels):,}")
    with naming_place(f"line {block.line}"):
        limits.within(limits.STATES, count, "states of one variable")
    if names and all(names):
        return names
    for each in (titles, levels):
        if len(each) == len(set(each)) == count and all(each) and "\ufffd" not in "".join(each):
            return each
    return [str(index) for index in range(count)]


def _conditional(block: _Block, constants: set[str], progress: Progress) -> Conditional:
    parents = block.items("parents")
    if not all(parents):
        raise block.error("has a disconnected link")
    for parent in constants.intersection(parents):
        raise block.error(f"has the constant {quoted(parent)} as a parent")
    if any(delay.strip("0.") for delay in block.items("delays")):
        raise block.error("has a link with a time delay; save the network expanded in time")
    is_function = block.word("chance") == "determin" or "probs" not in block.fields
    if is_function and "functable" in block.fields:
        return Conditional(block.name, parents, block.line, partial(_deterministic, block))
    if "probs" in block.fields:
        return Conditional(block.name, parents, block.line, partial(_listed, block, progress))
    if "equation" in block.fields:
        raise block.error("has only an equation; have Netica convert the equation to a table")
    raise block.error("has no table of probabilities")


def _listed(block: _Block, progress: Progress, states: States) -> Floats:
    """The entries of `probs`, where `#2` stands for a row that is sure of state 2."""
    width, rows = len(states[-1]), math.prod(map(len, states[:-1]))
    line, text = block.fields["probs"]

    def sure_row(match: re.Match[str]) -> str:
        if int(match[1]) >= width:
            raise InputError(f"there is no state {match[0]}")
        return "0 " * int(match[1]) + "1" + " 0" * (width - 1 - int(match[1]))

    if "@undef" in text or "*" in text:
        raise InputError("some probabilities are not filled in")
    if text.count("#") > rows:
        raise InputError(f"{rows:,} rows are needed, but there are more")
    text = _STATE_INDEX.sub(sure_row, text.replace(_IMPOSSIBLE, "0"))
    return numbers_in(text.translate(NO_BRACKETS), line, lambda _: progress(PARSED))


def _deterministic(block: _Block, states: States) -> Floats:
    *parents, child = states
    results, rows = block.items("functable"), math.prod(map(len, parents))
    if len(results) != rows:
        raise InputError(f"{rows:,} results are needed, but there are {len(results):,}")
    indices = {f"#{index}": index for index in range(len(child))}
    indices |= {name: index for index, name in enumerate(block.items("states")) if name}
    levels = list(map(_real, block.items("levels")))
    table = np.zeros((rows, len(child)))
    for row, result in enumerate(results):
        if result == _IMPOSSIBLE:
            continue
        if result not in indices:
            indices[result] = _state_of(result, levels or range(len(child)), _is_continuous(block))
        table[row, indices[result]] = 1
    return table


def _state_of(result: str, levels: Sequence[float], is_continuous: bool) -> int:
    """The state that has this value. An interval holds its lower end, and the top one both."""
    try:
        value = _real(result)
    except InputError:
        value = math.nan
    ends = map(sorted, pairwise(levels)) if is_continuous else ((at, at) for at in levels)
    found = [
        (low != high, value == high, index)
        for index, (low, high) in enumerate(ends)
        if low <= value <= high
    ]
    if not found:
        raise InputError(f"the result {quoted(result)} is no state of this node")
    return min(found)[-1]


def _real(word: str) -> float:
    return (
        float(word) if word.upper().lstrip("+-") == "INFINITY" and len(word) < 10 else number(word)
    )


FORMAT = Format("Netica", (".dne", ".dnet"), read, opening=r"(?:bnet|define\s++node)\s++\w")
