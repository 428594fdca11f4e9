"""Clauses, with weights on single variables: Z by the model counter Ganak, where it is installed.

Its time cannot be known beforehand, so it runs in a process of its own that can be ended.
"""

import json
import math
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.exact.answer import (
    COUNTER,
    Answer,
    Budget,
    CounterOutOfTime,
    TooLarge,
    contradiction,
    seconds_in_words,
)
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind
from bethelab.progress import Meter
from bethelab.result import Status

_MOST_LITERALS = 5_000_000  # Reading more would take the counter all of its time.
_CLAUSES_A_LINE = 5000
_WATCHES_MEMORY = sys.platform == "darwin"
_SECONDS_BETWEEN_LOOKS = 0.25
_RANGE = 600.0
"""A weighted count comes back as a double, and is trusted within e^±this."""

_Clauses = list[Ints]
"""Arrays with a clause in each row. As in DIMACS, variable i is the literal i + 1."""


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    count = model.structure.variable_count
    if (formula := _formula(model)) is None:
        return None
    if find_spec("pyganak") is None:
        raise TooLarge('a model counter: pip install ".[sat]"')
    clauses, logs, constant = formula
    budget = Budget(budget.memory, min(budget.seconds, budget.counter_seconds))
    job = {
        "weights": np.exp(logs).tolist(),
        "marginals": marginals,
        "memory": budget.memory,
        "seconds": budget.seconds,
    }
    start = time.monotonic()
    total, *by_state = _log_counts(_lines(job, clauses), budget, meter)
    seconds = (time.monotonic() - start) / (1 + len(by_state) // 2)
    if total == -math.inf and logs.sum() >= -_RANGE:  # No solution weighs so little.
        return contradiction(COUNTER)
    if logs.any() and not abs(total) <= _RANGE:
        raise TooLarge("a wider range of numbers than the model counter has")
    ln_z, note = constant + total, "by the model counter Ganak"
    if len(by_state) == 2 * count:
        return Answer(
            Status.EXACT, COUNTER, note, ln_z, np.exp(np.array(by_state) - total), seconds
        )
    if marginals:
        note += "; no marginals, which need one more count for each variable"
    return Answer(Status.EXACT, COUNTER, note, ln_z, seconds=seconds)


def _formula(model: Pruned) -> tuple[_Clauses, Floats, float] | None:
    """The clauses, ln of each state's weight (0 for the heavier), and a constant for ln Z.

    A table with one value besides 0 is one clause for each of its zeros.
    """
    structure = model.structure
    if not model.is_binary or (model.kinds == Kind.PARITY).any():
        return None
    if structure.edge_count > _MOST_LITERALS:
        return None
    signed, clauses = np.where(model.edge_negated, -1, 1) * (structure.edge_variable + 1), []
    is_clause = model.kinds == Kind.CLAUSE
    for arity in np.unique(structure.arities[is_clause]):
        first = structure.edge_start[:-1][is_clause & (structure.arities == arity)]
        clauses.append(signed[first[:, None] + np.arange(arity)])
    state_logs, constant = np.zeros((structure.variable_count, 2)), 0.0
    for _, scopes, logs in model.binary_tables():
        arity, top, zero = scopes.shape[1], logs.max(axis=1), logs == -math.inf
        if arity == 1:
            np.add.at(state_logs, scopes[:, 0], logs)
            continue
        if not (zero | (logs == top[:, None])).all() or arity * zero.sum() > _MOST_LITERALS:
            return None
        constant += float(top.sum())
        tables, entries = np.nonzero(zero)
        states = (entries[:, None] >> np.arange(arity)[::-1]) & 1
        clauses.append((1 - 2 * states) * (scopes[tables] + 1))
    heavier = state_logs.max(axis=1)
    state_logs -= heavier[:, None]
    if not any(map(len, clauses)) or state_logs.min() < -_RANGE:
        return None
    return clauses, state_logs, constant + float(heavier.sum())


def _lines(job: Mapping[str, object], clauses: _Clauses) -> Iterator[str]:
    """The job, and then its clauses a few thousand to a line."""
    yield json.dumps(job) + "\n"
    for rows in clauses:
        for start in range(0, len(rows), _CLAUSES_A_LINE):
            yield json.dumps(rows[start : start + _CLAUSES_A_LINE].tolist()) + "\n"


def _log_counts(job: Iterator[str], budget: Budget, meter: Meter) -> list[float]:
    """ln of the total, then of the count for each state as far as the counter got."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("counter_process.py"))]
    start = looked = time.monotonic()
    meter.expect(budget.seconds)
    with TemporaryFile("w+") as given, TemporaryFile("w+") as output:
        for line in job:
            given.write(line)
            meter.tick()
        given.seek(0)
        with subprocess.Popen(
            command, stdin=given, stdout=output, stderr=subprocess.DEVNULL
        ) as counter:
            try:
                while counter.poll() is None and time.monotonic() - start < budget.seconds:
                    time.sleep(0.01)
                    meter.advance(0.01)
                    if _WATCHES_MEMORY and time.monotonic() - looked > _SECONDS_BETWEEN_LOOKS:
                        looked = time.monotonic()
                        if _resident_bytes(counter.pid) > budget.memory:
                            break
            finally:
                counter.kill()
        output.seek(0)
        counts = [float(line.split()[1]) for line in output if line.startswith("ln ")]
    if not counts:
        waited = seconds_in_words(time.monotonic() - start)
        raise CounterOutOfTime(f"more than the model counter's budget (it stopped after {waited})")
    return counts


def _resident_bytes(process: int) -> int:
    import psutil

    try:
        return int(psutil.Process(process).memory_info().rss)
    except psutil.Error:  # It has just ended.
        return 0
