"""UAI: MARKOV or BAYES, the numbers of states, all scopes, then all tables, last variable fastest.

BAYES promises neither normalised rows nor the child last, so both types multiply the tables
as they are written. Some programs order them otherwise: see `uai_orders`. An `.LG` file holds
the natural logarithms of the entries.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from bethelab.arrays import Floats, Ints, starts_of
from bethelab.errors import InputError
from bethelab.formats.export.tables import plain_losses, plain_tables
from bethelab.formats.format import Dialect, Format, Reading, ambiguous
from bethelab.formats.parsing.bulk import numbered_variables
from bethelab.formats.parsing.network import row_warnings, without_rounded_zeros
from bethelab.formats.parsing.numbers import HASH_COMMENT, Numbers, spelled
from bethelab.formats.parsing.source import line_at, quoted, text_of
from bethelab.formats.uai_orders import TableOrder, Tables, possible_orders
from bethelab.model import FactorGraph, Kind, limits
from bethelab.model.packed import table_sizes
from bethelab.progress import Progress

_COMMENT = re.compile(r"#.*|[cC](?<!\S[cC])(?!\S).*")
_FIRST_WORD = re.compile(rf"(?:\s+|{_COMMENT.pattern})*+([^\s#]*)")
_MINUS_INFINITY = re.compile(r"-(?<!\S-)inf(?:inity)?(?!\S)", re.IGNORECASE)
_LOG_ZERO = -1e308
_LARGEST_LOG = 700  # e to this power, and to minus it, are floats of full precision
_WHY_IN_DOUBT = {
    TableOrder.AGRUM: "each scope ends in a name, as aGrUM writes it, and aGrUM orders a table of"
    " several parents unlike the UAI standard",
    TableOrder.PGMPY: "the file is laid out as pgmpy writes it, and its rows sum to 1 both in"
    " pgmpy's order and in that of the UAI standard",
}


def read(data: bytes, progress: Progress, *, order: TableOrder | None = None) -> Reading:
    text, notes = text_of(data), []
    tables, numbers, entry_at = _parsed(text, progress)
    if tables.is_bayes and tables.entries.min(initial=0) < 0:
        numbers.values[entry_at] = tables.entries[:] = without_rounded_zeros(tables.entries)
    numbers.check_weights(entry_at, "; if the entries are logarithms, give the file the suffix .LG")
    if order is None:
        (order, entries), *others = possible_orders(text, tables, progress).items()
        if others:
            raise ambiguous(_WHY_IN_DOUBT[order], _DIALECTS[order], _DIALECTS[TableOrder.STANDARD])
        if order is not TableOrder.STANDARD:
            notes = [f"the tables were read in {order.value} order, which is not the standard one"]
    else:
        entries = tables.read_in(order, progress)
    graph = _graph_of(tables, entries, progress)
    if (children := tables.children) is None:
        return Reading(graph, notes)
    return Reading(
        graph, notes, row_warnings(graph, lambda a: f"table {a}, that of variable {children[a]}")
    )


def read_logarithms(data: bytes, progress: Progress) -> Reading:
    """A table beyond the range of floats is scaled, and constant factors make up for that."""
    text = _MINUS_INFINITY.sub(repr(_LOG_ZERO), text_of(data))
    tables, numbers, entry_at = _parsed(text, progress)
    sizes = table_sizes(tables.arities, tables.cardinalities[tables.variables])
    logs = np.where(tables.entries > _LOG_ZERO, tables.entries, np.nan)
    high, low = (extreme.reduceat(logs, starts_of(sizes)[:-1]) for extreme in (np.fmax, np.fmin))
    shifts = np.where(np.maximum(high, -low) > _LARGEST_LOG, high / 2 + low / 2, 0)
    for table in np.flatnonzero((high - shifts > _LARGEST_LOG) | (abs(shifts) > limits.BETA))[:1]:
        raise numbers.error(
            entry_at[starts_of(sizes)[table]],
            f"the logarithms of table {table} run from {low[table]:.6g} to {high[table]:.6g},"
            " which is beyond the range of 64-bit floats; write -inf for what is impossible",
        )
    graph = _graph_of(tables, np.nan_to_num(np.exp(logs - np.repeat(shifts, sizes))), progress)
    if count := int(np.ceil(abs(shifts.sum()) / _LARGEST_LOG)):
        limits.within(limits.FACTORS, count, "factors")
        constants = np.full(count, np.exp(shifts.sum() / count))
        graph.add_packed(Kind.TABLE, np.zeros(count, np.int64), [], constants)
    return Reading(graph)


def _graph_of(tables: Tables, entries: Floats, progress: Progress) -> FactorGraph:
    cardinalities = tables.cardinalities
    graph = numbered_variables(np.arange(len(cardinalities)), cardinalities, progress)
    graph.add_packed(Kind.TABLE, tables.arities, tables.variables, entries)
    return graph


def _parsed(text: str, progress: Progress) -> tuple[Tables, Numbers, Ints]:
    """The tables, all the file's numbers, and where the entries are among those."""
    is_bayes, numbers = _header(text, progress)
    count = numbers.whole("the number of variables", 0, limits.VARIABLES)
    cardinalities = numbers.wholes(count, "a variable's number of states", 1, limits.STATES)

    factor_count = numbers.whole("the number of factors", 0, limits.FACTORS)
    size_of_scope = ("the size of a scope", limits.TABLE_AXES)
    scope_start, arities = numbers.records(factor_count, [size_of_scope], 1, progress)
    scopes = _after_counts(np.append(scope_start, numbers.position))
    variables = numbers.wholes_at(scopes, "a variable", 0, count - 1)
    with numbers.placing_factors(lambda factor: scope_start[factor]):
        sizes = table_sizes(arities, cardinalities[variables])

    table_start = numbers.position + starts_of(sizes + 1)
    present = table_start[:-1][table_start[:-1] < len(numbers.values)]
    for factor in np.flatnonzero(numbers.values[present] != sizes[: len(present)])[:1]:
        stated = numbers.values[present[factor]]
        raise numbers.error(
            present[factor],
            f"table {factor} must start with its size, {sizes[factor]}, not with {stated:.15g}"
            + ("; or the table before it has too few or too many entries" if factor else ""),
        )
    numbers.take(table_start[-1] - table_start[0], f"the rest of the {factor_count:,} tables")
    numbers.finish("the last table")
    entry_at = _after_counts(table_start)
    tables = Tables(is_bayes, cardinalities, arities, variables, numbers.values[entry_at])
    return tables, numbers, entry_at


def _header(text: str, progress: Progress) -> tuple[bool, Numbers]:
    """Whether the type is BAYES, and the numbers after it."""
    header = _FIRST_WORD.match(text)
    assert header
    if header[1].upper() not in ("MARKOV", "BAYES"):
        found = quoted(header[1]) if header[1] else "the end of the file"
        raise InputError(
            f"expected MARKOV or BAYES, not {found}", place=line_at(text, header.end())
        )
    rest, line = text[header.end() :], header[0].count("\n") + 1
    comment = _COMMENT if "c" in rest or "C" in rest else HASH_COMMENT  # which is much faster
    return header[1].upper() == "BAYES", Numbers(rest, progress, comment=comment, first_line=line)


def _after_counts(starts: Ints) -> Ints:
    """The indices of all numbers in these records, but for the count that opens each."""
    kept = np.ones(starts[-1] - starts[0], bool)
    kept[starts[:-1] - starts[0]] = False
    return np.flatnonzero(kept) + int(starts[0])


def write(graph: FactorGraph, progress: Progress) -> Iterator[str]:
    tables = plain_tables(graph)
    structure = tables.structure
    count = structure.variable_count
    head = np.concatenate([[count], structure.cardinalities, [structure.factor_count]])
    scopes = np.insert(structure.edge_variable, structure.edge_start[:-1], structure.arities)
    entries = np.insert(tables.weights, tables.table_start[:-1], tables.table_sizes)
    scope_start = len(head) + starts_of(structure.arities + 1)
    table_start = scope_start[-1] + starts_of(tables.table_sizes + 1)
    line_ends = [[0, count], scope_start - 1, table_start[:-1] - 1, table_start[:-1]]
    yield "MARKOV\n"
    yield from spelled(
        np.concatenate([head, scopes, entries]),
        np.concatenate([*line_ends, table_start[1:] - 1]),
        progress,
    )


_DIALECTS = {
    order: Dialect(f"uai-{order.name.lower()}", f"{order.value} order", partial(read, order=order))
    for order in TableOrder
}
_OPENING = r"(?:MARKOV|BAYES)\s++[\d#c]"
FORMAT = Format("UAI", (".uai",), read, write, plain_losses, _OPENING, tuple(_DIALECTS.values()))
LOG_FORMAT = Format("UAI with logarithms", (".lg",), read_logarithms, opening=_OPENING)
