"""Our own format: strict, versioned JSON that holds all of a `FactorGraph`.

A small model is written with one line for each variable and factor, for people to read. A large
one is written as columns (see `bethe_columns`).
"""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.formats import bethe_columns
from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.json_fields import NUMBER, field, list_of, record
from bethelab.formats.parsing.numbers import PARSED
from bethelab.formats.parsing.source import line_at, naming_place, quoted, text_of
from bethelab.model import UNOBSERVED, Factor, FactorGraph, Kind, RunSettings
from bethelab.model.packed import as_weights
from bethelab.progress import Progress, silent
from bethelab.run.methods import method_of

VERSION = 2
_MARK = "bethelab"
_MOST_LINES = 3000
_MOST_NUMBERS_IN_LINES = 40_000
_KINDS = {kind.name.lower(): kind for kind in Kind}


def to_text(graph: FactorGraph) -> str:
    """The text of a `.bethe` file."""
    return "".join(write(graph, silent))


def from_text(text: str, *, progress: Progress = silent) -> FactorGraph:
    """The model in the text of a `.bethe` file."""
    document = _parsed(text, progress)
    if not isinstance(document, dict) or document.get("format") != _MARK:
        raise InputError(f'this is not a Bethe Lab model: it lacks "format": "{_MARK}"')
    version = field(document, "version", int)
    if version > VERSION:
        raise InputError(
            f"this file has format version {quoted(version)}, from a newer Bethe Lab; this one"
            f" reads up to version {VERSION}, so update it to open the file"
        )
    if version < 1:
        raise InputError(f"there is no format version {quoted(version)}")
    body = ("columns",) if "columns" in document else ("variables", "factors")
    added = ("look", "application") if version >= 2 else ()
    record(document, ("format", "version", "beta", "settings", *added, *body))

    if "columns" in document:
        with naming_place("columns"):
            graph = bethe_columns.graph_of(field(document, "columns", list), progress)
    else:
        graph = FactorGraph()
        for key, add in (("variables", _add_variable), ("factors", _add_factor)):
            for index, entry in enumerate(field(document, key, list, default=[])):
                progress(PARSED)
                with naming_place(f"{key}[{index}]"):
                    add(graph, entry)
    graph.beta = field(document, "beta", *NUMBER, default=1.0)
    with naming_place("look"):
        graph.look = field(document, "look", str, default=None)
    with naming_place("application"):
        graph.application = _application(field(document, "application", dict, default={}))
    with naming_place("settings"):
        known = [setting.name for setting in fields(RunSettings)]
        given = field(document, "settings", dict, default={})
        graph.settings = RunSettings(**record(given, known))
        method_of(graph.settings)
    return graph


def read(data: bytes, progress: Progress) -> Reading:
    text = text_of(data)
    if (offset := text.find("\ufffd")) >= 0:
        raise InputError("this is not UTF-8 text; save it as UTF-8", place=line_at(text, offset))
    return Reading(from_text(text, progress=progress))


def _parsed(text: str, progress: Progress) -> Any:
    objects, expected = 0, text.count("\n") + 1

    def after_each_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        # The parser lets other threads run only while it is in here.
        nonlocal objects
        objects += 1
        progress(PARSED * min(objects / expected, 1))
        named = dict(pairs)
        if len(named) < len(pairs):
            twice = next(key for key, _ in pairs if named.pop(key, pairs) is pairs)
            raise InputError(f"the field {quoted(twice)} stands twice in one object")
        return bethe_columns.compacted(named)

    try:
        return json.loads(text, object_pairs_hook=after_each_object)
    except json.JSONDecodeError as error:
        cut_off = not text[error.pos :].strip() or error.msg.startswith("Unterminated")
        cause = "the file ends early" if cut_off else f"this is not JSON ({error.msg})"
        raise InputError(cause, place=f"line {error.lineno}") from None
    except RecursionError:
        raise InputError("brackets are nested too deeply") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("a whole number has thousands of digits") from None


def _application(given: dict[str, Any]) -> dict[str, str | float]:
    for key in given:
        value = field(given, key, str, *NUMBER)
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{quoted(key)} must be a finite number")
    return given


def _add_variable(graph: FactorGraph, entry: Any) -> None:
    record(entry, ("name", "states", "label", "observed", "position"))
    states = field(entry, "states", int, list)
    index = graph.add_variable(
        field(entry, "name", str),
        states if isinstance(states, int) else list_of(states, "states", str),
        position=_position(entry),
        label=field(entry, "label", str, default=None),
    )
    graph.observe(index, field(entry, "observed", int, str, default=None))


def _add_factor(graph: FactorGraph, entry: Any) -> None:
    record(entry, ("name", "kind", "scope", "table", "negated", "position"))
    word = field(entry, "kind", str, default="table")
    if word not in _KINDS:
        raise InputError(f"'kind' must be one of {', '.join(_KINDS)}, not {quoted(word)}")
    if (misplaced := "negated" if word == "table" else "table") in entry:
        raise InputError(f"a factor of kind {word!r} has no {misplaced!r}")
    scope = tuple(map(graph.index, list_of(field(entry, "scope", list), "scope", str, int)))
    if word == "table":
        factor = Factor(Kind.TABLE, scope, _table(field(entry, "table", list, *NUMBER)))
    else:
        negated = field(entry, "negated", list, default=[False] * len(scope))
        factor = Factor(_KINDS[word], scope, None, tuple(list_of(negated, "negated", bool)))
    graph.add(factor, name=field(entry, "name", str, default=None), position=_position(entry))


def _table(nested: Any) -> Floats:
    weights = as_weights(nested)
    list_of(np.array(nested, object).ravel().tolist(), "table", *NUMBER)
    return weights


def _position(entry: dict[str, Any]) -> tuple[float, float] | None:
    pair = field(entry, "position", list, default=None)
    if pair is None:
        return None
    if len(list_of(pair, "position", *NUMBER)) != 2:
        raise InputError("a position is a pair of numbers, x and y")
    return pair[0], pair[1]


def write(graph: FactorGraph, progress: Progress) -> Iterator[str]:
    yield f'{{\n  "format": "{_MARK}",\n  "version": {VERSION},\n  "beta": {_json(graph.beta)},\n'
    if graph.look is not None:
        yield f'  "look": {_json(graph.look)},\n'
    if graph.application:
        yield f'  "application": {_json(dict(graph.application), True)},\n'
    yield f'  "settings": {_json(asdict(graph.settings))}'
    if (
        graph.variable_count + graph.factor_count <= _MOST_LINES
        and graph.structure.edge_count + graph.freeze().tables.total <= _MOST_NUMBERS_IN_LINES
    ):
        yield from _listed("variables", (_variable(graph, i) for i in range(graph.variable_count)))
        progress(0.5)
        yield from _listed("factors", (_factor(graph, a) for a in range(graph.factor_count)))
    else:
        # One character beyond ASCII would double the memory and time that reading the text takes.
        yield from _listed("columns", bethe_columns.pieces_of(graph, progress), only_ascii=True)
    yield "\n}\n"


def _listed(
    key: str, entries: Iterable[dict[str, Any]], *, only_ascii: bool = False
) -> Iterator[str]:
    yield f',\n  "{key}": ['
    for index, entry in enumerate(entries):
        given = {name: value for name, value in entry.items() if value is not None}
        yield f"{',' if index else ''}\n    {_json(given, only_ascii)}"
    yield "\n  ]"


def _variable(graph: FactorGraph, index: int) -> dict[str, Any]:
    states, observed = graph.state_names[index], int(graph.freeze().observed[index])
    return {
        "name": graph.names[index],
        "states": states or graph.cardinality(index),
        "label": graph.labels[index],
        "observed": None if observed == UNOBSERVED else states[observed] if states else observed,
        "position": _placed(graph.positions[index]),
    }


def _factor(graph: FactorGraph, index: int) -> dict[str, Any]:
    factor = graph.factor(index)
    return {
        "name": graph.factor_names[index],
        "kind": None if factor.kind is Kind.TABLE else factor.kind.name.lower(),
        "scope": [graph.names[variable] for variable in factor.scope],
        "table": None if factor.weights is None else factor.weights.tolist(),
        "negated": factor.negated if any(factor.negated) else None,
        "position": _placed(graph.factor_positions[index]),
    }


def _placed(position: Floats) -> list[float] | None:
    return None if math.isnan(position[0]) else [float(position[0]), float(position[1])]


def _json(value: object, only_ascii: bool = False) -> str:
    text = json.dumps(value, ensure_ascii=only_ascii, allow_nan=False, default=lambda n: n.item())
    return text.replace("\ufffd", "\\ufffd")  # Unescaped, it would pass for a damaged byte.


FORMAT = Format("Bethe Lab", (".bethe",), read, write, opening=rf'\{{[\s\S]*?"{_MARK}"')
