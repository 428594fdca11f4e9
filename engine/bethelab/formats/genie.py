"""GeNIe's XDSL: `cpt`, `deterministic` and `noisymax` nodes; parents in order, child fastest."""

import math
from functools import partial

import numpy as np

from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.formats.format import Dialect, Format, Reading, ambiguous
from bethelab.formats.parsing.network import (
    Conditional,
    Node,
    Point,
    States,
    names_in,
    network_of,
    not_discrete,
    sized,
)
from bethelab.formats.parsing.numbers import PARSED, number
from bethelab.formats.parsing.source import quoted
from bethelab.formats.parsing.xml_tree import Element, parsed
from bethelab.progress import Progress


def read(data: bytes, progress: Progress, *, agrum_order: bool | None = None) -> Reading:
    """aGrUM writes its tables with the first parent fastest, after the child."""
    root = parsed(data, "smile", progress)
    sheets = [sheet for extension in root.all("extensions") for sheet in extension.all("genie")]
    drawn = {each.attributes.get("id"): each for sheet in sheets for each in _drawn_nodes(sheet)}
    # Each submodel is drawn on a sheet of its own, so their positions would collide.
    one_sheet = not any(sheet.all("submodel") for sheet in sheets)
    by_agrum = any(sheet.attributes.get("app", "").startswith("aGrUM") for sheet in sheets)

    nodes, conditionals, elements = [], [], root.one("nodes").children
    known = {element.attribute("id") for element in elements}
    for element in elements:
        name = element.attribute("id")
        if element.tag not in _TABLES:
            raise not_discrete(name, element.tag, element.line)
        if "dynamic" in element.attributes:
            raise element.error(f"{quoted(name)} is a temporal node; save the network unrolled")
        parents = [p for each in element.all("parents") for p in names_in(each.text, known)]
        if by_agrum and len(parents) > 1 and agrum_order is None:
            raise ambiguous(
                f"aGrUM wrote this file, and it and GeNIe order the table of {quoted(name)}"
                " differently",
                *FORMAT.dialects,
                place=f"line {element.line}",
            )
        states = [state.attribute("id") for state in element.all("state")]
        shown = drawn.get(name, element)
        label = "".join(each.text for each in shown.all("name"))
        nodes.append(Node(name, states, element.line, label, _centre(shown) if one_sheet else None))
        rule = _listed_by_agrum if agrum_order and element.tag == "cpt" else _TABLES[element.tag]
        table = partial(rule, element, progress)
        conditionals.append(Conditional(name, parents, element.line, table))
    return network_of(nodes, conditionals, progress)


def _drawn_nodes(sheet: Element) -> list[Element]:
    return sheet.all("node") + [
        each for part in sheet.all("submodel") for each in _drawn_nodes(part)
    ]


def _centre(drawn: Element) -> Point | None:
    try:
        left, top, right, bottom = map(number, drawn.words("position"))
    except ValueError:
        return None
    return (left + right) / 2, (top + bottom) / 2


def _listed(element: Element, progress: Progress, states: States) -> Floats:
    return element.one("probabilities").numbers(progress)


def _listed_by_agrum(element: Element, progress: Progress, states: States) -> Floats:
    *parents, child = map(len, states)
    table = sized(_listed(element, progress, states), [*reversed(parents), child])
    return np.moveaxis(table.T, 0, -1)


def _deterministic(element: Element, progress: Progress, states: States) -> Floats:
    *parents, child = states
    results, rows = element.words("resultingstates"), math.prod(map(len, parents))
    if len(results) != rows:
        raise InputError(f"{rows:,} resulting states are needed, but there are {len(results):,}")
    indices = {name: index for index, name in enumerate(child)}
    table = np.zeros((rows, len(child)))
    for row, name in enumerate(results):
        if name not in indices:
            raise InputError(f"the resulting state {quoted(name)} is not a state of this node")
        table[row, indices[name]] = 1
    return table


def _noisy_max(element: Element, progress: Progress, states: States) -> Floats:
    """Each parent, and the leak, draws a state of the child on its own; the strongest one wins.

    The child's states run from strongest to weakest. `parameters` has a row for each state of
    each parent, in the order that `strengths` gives if it is there, and last a row for the leak.
    """
    *parents, child = states
    rows = sum(map(len, parents))
    parameters = sized(element.one("parameters").numbers(progress), [rows + 1, len(child)])
    strengths = np.array([state for parent in parents for state in range(len(parent))], float)
    if element.all("strengths"):
        strengths = sized(element.one("strengths").numbers(progress), [rows])
    if not ((parameters >= 0) & (parameters <= 1)).all():
        raise InputError("each noisy-max parameter must be from 0 to 1")
    table, first = parameters[-1], 0
    for parent in parents:
        progress(PARSED)
        own = slice(first, first + len(parent))
        if sorted(strengths[own]) != list(range(len(parent))):
            raise InputError("<strengths> must list each state of each parent once")
        cause = parameters[own][np.argsort(strengths[own])]
        table, first = _stronger_of(table[..., None, :], cause), own.stop
    return np.asarray(table)


def _stronger_of(p: Floats, q: Floats) -> Floats:
    """P(min(X, Y) = k) = p(k) q(k) + p(k) Q(Y > k) + q(k) P(X > k), along the last axis."""
    return p * (q + _beyond(q)) + q * _beyond(p)


def _beyond(p: Floats) -> Floats:
    tail = np.zeros_like(p)
    tail[..., :-1] = np.cumsum(p[..., :0:-1], axis=-1)[..., ::-1]
    return tail


_TABLES = {"cpt": _listed, "deterministic": _deterministic, "noisymax": _noisy_max}

FORMAT = Format(
    "GeNIe",
    (".xdsl",),
    read,
    opening=r"(?=<)[\s\S]*?<smile[\s>]",
    dialects=(
        Dialect("xdsl-agrum", "aGrUM's order", partial(read, agrum_order=True)),
        Dialect("xdsl-standard", "GeNIe's order", partial(read, agrum_order=False)),
    ),
)
