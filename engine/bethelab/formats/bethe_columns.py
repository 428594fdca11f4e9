"""The body of a large `.bethe` file: the model's arrays, with no JSON object for each factor.

It is a list of pieces such as `{"weights": [0.5, 2.0]}`. The pieces of one column join end to
end. They are short because Python's JSON parser keeps the GIL from one object to the next.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Ints, Objects
from bethelab.errors import InputError
from bethelab.formats.export.tables import any_given
from bethelab.formats.parsing.bulk import add_in_batches
from bethelab.formats.parsing.json_fields import NUMBER, list_of, record
from bethelab.formats.parsing.numbers import PARSED, PIECE
from bethelab.model import UNOBSERVED, FactorGraph, Kind
from bethelab.progress import Progress

# Writing a piece holds the GIL, and a window waits out one piece each time that it lets go.
_WRITTEN_AT_ONCE = 2**11
_NULL = type(None)
_WHOLE = (np.int64, (int,))
_COORDINATE = (np.float64, (*NUMBER, _NULL))
_TEXT_OR_NULL = (object, (str, _NULL))
# Each column's array type, and what JSON may hold in it.
_COLUMNS: dict[str, tuple[type, tuple[type, ...]]] = {
    "names": (object, (str,)),
    "cardinalities": _WHOLE,
    "state_names": (object, (list,)),
    "labels": _TEXT_OR_NULL,
    "observations": _WHOLE,
    "positions": _COORDINATE,
    "kinds": _WHOLE,
    "arities": _WHOLE,
    "scopes": _WHOLE,
    "negations": _WHOLE,
    "weights": (np.float64, NUMBER),
    "table_numbers": _WHOLE,
    "factor_names": _TEXT_OR_NULL,
    "factor_positions": _COORDINATE,
}


def pieces_of(graph: FactorGraph, progress: Progress) -> Iterator[dict[str, Any]]:
    flat, structure = graph.freeze(), graph.structure
    columns: dict[str, NDArray[Any]] = {
        "names": graph.names,
        "cardinalities": structure.cardinalities,
        "state_names": _runs_of_state_names(graph.state_names),
        "arities": structure.arities,
        "scopes": structure.edge_variable,
        "weights": flat.tables.entries,
    }
    for key, column, says_something in (
        ("labels", graph.labels, any_given(graph.labels)),
        ("observations", flat.observed, (flat.observed != UNOBSERVED).any()),
        ("positions", graph.positions, not np.isnan(graph.positions).all()),
        ("kinds", flat.kinds, flat.kinds.any()),
        ("negations", flat.edge_negated.view(np.int8), flat.edge_negated.any()),
        ("table_numbers", flat.tables.numbers()[flat.kinds == Kind.TABLE], flat.tables.is_shared),
        ("factor_names", graph.factor_names, any_given(graph.factor_names)),
        ("factor_positions", graph.factor_positions, not np.isnan(graph.factor_positions).all()),
    ):
        if says_something:
            columns[key] = column.ravel()

    done, total = 0, sum(map(len, columns.values()))
    for key, column in columns.items():
        for start in range(0, len(column), _WRITTEN_AT_ONCE):
            progress(done / total)
            piece = column[start : start + _WRITTEN_AT_ONCE]
            done += len(piece)
            if _COLUMNS[key] is _COORDINATE:
                piece = np.where(np.isnan(piece), np.array(None), piece)
            yield {key: piece.tolist()}


def _runs_of_state_names(state_names: Objects) -> Objects:
    """[count, name, name, …] for each run of variables whose states have the same names."""
    runs = ([sum(1 for _ in run), *(names or ())] for names, run in groupby(state_names))
    return np.fromiter(runs, object)


def compacted(parsed: dict[str, Any]) -> dict[str, Any]:
    """A piece as an array, as soon as it is parsed. Whatever else it may be is left as it is."""
    if len(parsed) == 1:
        [(key, values)] = parsed.items()
        if key in _COLUMNS:
            try:
                return {key: _array(key, values)}
            except InputError:
                pass  # `graph_of` says so, once the file's version is known to be ours.
    return parsed


def _array(key: str, values: Any) -> NDArray[Any]:
    if isinstance(values, np.ndarray):
        return values
    if not isinstance(values, list):
        raise InputError(f"{key!r} must be a list")
    dtype, types = _COLUMNS[key]
    try:
        return np.fromiter(list_of(values, key, *types), dtype, len(values))
    except OverflowError:
        raise InputError(f"a number in {key!r} is too large") from None


class _Columns:
    """The arrays of a file, gathered from its pieces."""

    def __init__(self, pieces: list[Any]) -> None:
        self._pieces = {key: [_array(key, [])] for key in _COLUMNS}
        for piece in pieces:
            for key, values in record(piece, _COLUMNS).items():
                self._pieces[key].append(_array(key, values))

    def joined(self, key: str, length: int | None = None, fill: object = ...) -> NDArray[Any]:
        """A whole column. One that has a `fill` may be left out of the file."""
        column = np.concatenate(self._pieces[key])
        if length is None or len(column) == length:
            return column
        if len(column) or fill is ...:
            raise InputError(f"{key!r} needs {length:,} items, not {len(column):,}")
        return np.broadcast_to(np.array(fill, column.dtype), length)


def graph_of(pieces: list[Any], progress: Progress) -> FactorGraph:
    columns = _Columns(pieces)
    graph = _with_factors(_variables(columns, progress), columns, progress)
    variables, factors = graph.variable_count, graph.factor_count
    for key, count, move in (
        ("positions", variables, graph.move_variables),
        ("factor_positions", factors, graph.move_factors),
    ):
        progress(PARSED)
        move(np.arange(count), columns.joined(key, 2 * count, np.nan).reshape(count, 2))
    for key, count, absent, put in (
        ("labels", variables, None, graph.set_label),
        ("observations", variables, UNOBSERVED, graph.observe),
        ("factor_names", factors, None, graph.rename_factor),
    ):
        column = columns.joined(key, count, absent)
        for start in range(0, count, PIECE):
            progress(PARSED)
            piece = column[start : start + PIECE]
            for index in np.flatnonzero(piece != absent).tolist():
                put(start + index, piece.item(index))
    return graph


def _variables(columns: _Columns, progress: Progress) -> FactorGraph:
    names = columns.joined("names")
    cardinalities = columns.joined("cardinalities", len(names))
    graph = FactorGraph()
    for run in columns.joined("state_names"):
        first = graph.variable_count
        if not (run and type(run[0]) is int and 0 < run[0] <= len(names) - first):
            raise InputError("each run of 'state_names' starts with its count of variables")
        rows, states = slice(first, first + run[0]), list_of(run[1:], "state_names", str)
        if states and (cardinalities[rows] != len(states)).any():
            raise InputError("'state_names' and 'cardinalities' disagree")
        add_in_batches(graph, names[rows], states or cardinalities[rows], progress)
    rest = slice(graph.variable_count, None)
    add_in_batches(graph, names[rest], cardinalities[rest], progress)
    return graph


def _with_factors(graph: FactorGraph, columns: _Columns, progress: Progress) -> FactorGraph:
    """The factors go in kind by kind, and are then put back in their order."""
    arities = _within(columns.joined("arities"), "arities", 2**31)
    scopes = columns.joined("scopes", int(arities.sum()))
    kinds = _within(columns.joined("kinds", len(arities), Kind.TABLE), "kinds", len(Kind))
    negations = _within(columns.joined("negations", len(scopes), 0), "negations", 2)
    edge_kinds = np.repeat(kinds, arities)
    for kind in Kind:
        progress(PARSED)
        edges = edge_kinds == kind
        data, which = negations[edges], None
        if kind is Kind.TABLE:
            data, numbers = columns.joined("weights"), columns.joined("table_numbers")
            which = numbers if len(numbers) else None
        graph.add_packed(kind, arities[kinds == kind], scopes[edges], data, which)
    if (np.diff(kinds) >= 0).all():
        return graph
    order = np.empty(len(kinds), np.int64)
    order[np.argsort(kinds, kind="stable")] = np.arange(len(kinds))
    return graph.subgraph(np.arange(graph.variable_count), order)


def _within(column: Ints, key: str, end: int) -> Ints:
    if ((column < 0) | (column >= end)).any():
        raise InputError(f"each item of {key!r} must be from 0 to {end - 1}")
    return column
