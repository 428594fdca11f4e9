"""A run's trace and marginals as CSV. Numbers keep every digit; a missing one is an empty cell."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from bethelab.errors import InputError
from bethelab.formats.atomic import atomic_write
from bethelab.formats.export.csv_cells import byte_order_mark, csv_cell, csv_line
from bethelab.formats.parsing.source import FilePath
from bethelab.model import FactorGraph
from bethelab.progress import Progress, silent, stage
from bethelab.result import Result
from bethelab.run.timeline import FOR_EVER, AnyRun
from bethelab.run.trace import SMALL_GRAPH
from bethelab.run.verdict import CONVERGED, EXACT

_VARIABLES_AT_A_TIME = 1000


def write_trace(
    run: AnyRun,
    path: FilePath,
    *,
    stop: int = FOR_EVER,
    exact: Result | None = None,
    progress: Progress = silent,
) -> None:
    """A row for each sweep up to the position `stop`; for BP on a small graph, each half sweep."""
    run.seek(stop, stage(progress, 0, 0.2))
    end, length, has_messages = run.position, max(run.sweep_length, 1), run.snapshot().has_messages
    halves = has_messages and run.flat.structure.edge_count <= SMALL_GRAPH
    forms = ["message_form", "belief_form"] if has_messages else ["free_energy"]
    truth = exact.free_energy if exact else None
    with atomic_write(path) as file:
        file.write(csv_line(["sweeps", *forms, "exact", "residual", "phase"]))
        for position in [*range(0, end, max(length // (1 + halves), 1)), end]:
            share = 0.2 + 0.8 * position / max(end, 1)
            progress(share)
            run.seek(position, stage(progress, share, share))
            now = run.snapshot()
            values = (now.forms or (None, None))[: len(forms)]
            numbers = map(_number, [position / length, *values, truth, now.residual])
            file.write(csv_line([*numbers, now.verdict.phase.value]))


def write_marginals(
    graph: FactorGraph,
    result: Result,
    path: FilePath,
    *,
    exact: Result | None = None,
    progress: Progress = silent,
) -> None:
    """A row for each state of each variable. Each has the status, and a note that adds to it."""
    if len(result.marginals) < graph.variable_count:
        raise InputError(f"there are no marginals: {result.note}")
    is_max_product = result.method == "max-product"
    columns = {"max_marginal" if is_max_product else "belief": result.marginals.array}
    if exact is not None and len(exact.marginals) and not is_max_product:
        columns["exact"] = exact.marginals.array
    note = "" if result.note in (CONVERGED.text, EXACT.text) else result.note
    outcome = result.status.value, csv_cell(note or None)
    with atomic_write(path) as file:
        file.write(byte_order_mark(chain(outcome, _all_names(graph, progress))))
        file.write(csv_line(["variable", "state", *columns, "status", "note"]))
        for index, name in enumerate(graph.names):
            if index % _VARIABLES_AT_A_TIME == 0:
                progress(index / graph.variable_count)
            states = graph.structure.states_of(index)
            values = (column[states].tolist() for column in columns.values())
            for state, *shares in zip(graph.states(index), *values, strict=True):
                file.write(csv_line([_name(name), _name(state), *map(_number, shares), *outcome]))


def _all_names(graph: FactorGraph, progress: Progress) -> Iterator[str]:
    for index, name in enumerate(graph.names):
        if index % _VARIABLES_AT_A_TIME == 0:
            progress(0.0)
        yield name
        yield from graph.states(index)


def _number(value: float | None) -> str:
    return csv_cell(None if value is None or math.isnan(value) else float(value))


@lru_cache(maxsize=1024)
def _name(name: str) -> str:
    """A name that is a plain whole number reads back the same without an apostrophe.

    >>> [_name(name) for name in ("12", "-1", "+1", "007")]
    ['12', '-1', "'+1", "'007"]
    """
    return name if re.fullmatch("0|-?[1-9][0-9]{0,10}", name) else csv_cell(name)
