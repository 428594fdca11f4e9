"""Clauses, with weights on single variables: Z by the model counter Ganak, where it is installed.

Its time cannot be known beforehand, so it runs in a process of its own that can be ended.
"""

import json
import math
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from bethelab.arrays import Floats
from bethelab.exact.answer import Answer, Budget, TooLarge, contradiction, seconds_in_words
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind
from bethelab.progress import Meter
from bethelab.result import Status

NAME = "model counting"
MOST_VARIABLES = 120
_MOST_CLAUSES = 20_000
_RANGE = 600.0
"""A weighted count comes back as a double, so all the weights together must stay within e^−this."""

_Clauses = list[list[int]]
"""As in DIMACS: variable i is the literal i + 1, and its negation −(i + 1)."""


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    count = model.structure.variable_count
    if count > MOST_VARIABLES or (formula := _formula(model)) is None:
        return None
    if find_spec("pyganak") is None:
        raise TooLarge('a model counter: pip install ".[sat]"')
    clauses, logs, constant = formula
    job = {
        "clauses": clauses,
        "weights": np.exp(logs).tolist(),
        "marginals": marginals,
        "memory": budget.memory,
        "seconds": budget.seconds,
    }
    start = time.monotonic()
    total, *by_state = _counts(json.dumps(job), budget, meter)
    seconds = (time.monotonic() - start) / (1 + len(by_state) // 2)
    if total == 0:
        return contradiction(NAME)
    ln_z, note = constant + math.log(total), "by the model counter Ganak"
    if len(by_state) == 2 * count:
        return Answer(Status.EXACT, NAME, note, ln_z, np.array(by_state) / total, seconds)
    if marginals:
        note += "; no marginals, which need one more count for each variable"
    return Answer(Status.EXACT, NAME, note, ln_z, seconds=seconds)


def _formula(model: Pruned) -> tuple[_Clauses, Floats, float] | None:
    """The clauses, ln of each state's weight (0 for the heavier), and a constant for ln Z.

    A table with one value besides 0 is one clause for each of its zeros.
    """
    structure = model.structure
    if not model.is_binary or (model.kinds == Kind.PARITY).any():
        return None
    if structure.factor_count + np.isinf(model.logs).sum() > _MOST_CLAUSES:
        return None
    literals = np.where(model.edge_negated, -1, 1) * (structure.edge_variable + 1)
    clauses = [
        literals[structure.edges_of_factor(clause)].tolist()
        for clause in np.flatnonzero(model.kinds == Kind.CLAUSE).tolist()
    ]
    state_logs, constant = np.zeros((structure.variable_count, 2)), 0.0
    for _, scopes, logs in model.binary_tables():
        arity, top, zero = scopes.shape[1], logs.max(axis=1), logs == -math.inf
        if arity == 1:
            np.add.at(state_logs, scopes[:, 0], logs)
            continue
        if not (zero | (logs == top[:, None])).all():
            return None
        constant += float(top.sum())
        tables, entries = np.nonzero(zero)
        states = (entries[:, None] >> np.arange(arity)[::-1]) & 1
        clauses += ((1 - 2 * states) * (scopes[tables] + 1)).tolist()
    heavier = state_logs.max(axis=1)
    state_logs -= heavier[:, None]
    if not clauses or state_logs.sum() < -_RANGE:
        return None
    return clauses, state_logs, constant + float(heavier.sum())


def _counts(job: str, budget: Budget, meter: Meter) -> list[float]:
    """The total, then the count for each state as far as the counter got."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("counter_process.py"))]
    start = time.monotonic()
    meter.expect(budget.seconds)
    with TemporaryFile("w+") as given, TemporaryFile("w+") as output:
        given.write(job)
        given.seek(0)
        with subprocess.Popen(
            command, stdin=given, stdout=output, stderr=subprocess.DEVNULL
        ) as counter:
            try:
                while counter.poll() is None and time.monotonic() - start < budget.seconds:
                    time.sleep(0.01)
                    meter.advance(0.01)
            finally:
                counter.kill()
        output.seek(0)
        counts = [float(line.split()[1]) for line in output if line.startswith("count ")]
    if not counts:
        waited = seconds_in_words(time.monotonic() - start)
        raise TooLarge(f"more than the model counter's budget (it stopped after {waited})")
    return counts
