"""Twelve partition-function problems of the UAI 2014 competition, by each method's defaults.

They are read from `competition/` in the folder that `BETHELAB_REFERENCE_DATA` names, where
`expected.json` lists each `file`, its `evidence`, its true `ln_z` and the `tolerance` of that.
Name methods as arguments to run only those.
"""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import bethelab
from benchmarks.timing import heading, row, use_one_core
from bethelab import FactorGraph, Result, Status, families
from bethelab.run.methods import METHODS

COMPARED = "exact", "bp", "mean-field", "bethe-minimum", "estimate"
MINIMUM_SECONDS = 20


class Problem(NamedTuple):
    name: str
    graph: FactorGraph
    ln_z: float | None  # None if no one knows it
    tolerance: float


class Outcome(NamedTuple):
    result: Result
    seconds: float


def problems(folder: Path) -> list[Problem]:
    found = []
    for entry in json.loads((folder / "expected.json").read_text()):
        evidence = folder / entry["evidence"] if "evidence" in entry else None
        graph = bethelab.load(folder / entry["file"], evidence=evidence)
        name = entry["file"].removesuffix(".uai.gz")
        found.append(Problem(name, graph, entry["ln_z"], entry["tolerance"]))
    return found


def solved(graph: FactorGraph, method: str) -> Outcome:
    """The time is the processor's, with that of the model counter's process."""
    start = sum(os.times()[:4])
    result = METHODS[method].solve(graph)
    return Outcome(result, sum(os.times()[:4]) - start)


def cell(outcome: Outcome, problem: Problem) -> str:
    result, parts = outcome.result, [outcome.result.status.value]
    if result.ln_z is not None:
        bar = "" if result.ln_z_error is None else f" ± {result.ln_z_error:.2g}"
        if problem.ln_z is None:
            parts.append(f"ln Z = {result.ln_z:.2f}{bar}")
        else:
            parts.append(f"{round(result.ln_z - problem.ln_z, 6) + 0.0:+.3g}{bar}")
    return ", ".join([*parts, f"{outcome.seconds:.1f} s"])


def tally(problem: Problem, found: dict[str, Outcome]) -> dict[str, bool]:
    """Whether each target is met on this problem."""
    met, ln_z = {}, {method: each.result.ln_z for method, each in found.items()}

    def is_near(method: str, tolerance: float) -> bool:
        is_known = None not in (ln_z[method], problem.ln_z)
        return is_known and abs(ln_z[method] - problem.ln_z) <= tolerance

    if "exact" in found:
        is_unchecked = problem.ln_z is None and ln_z["exact"] is not None
        met["exact (target 10)"] = is_unchecked or is_near("exact", problem.tolerance)
    if minimum := found.get("bethe-minimum"):
        is_done = minimum.result.status is Status.CONVERGED and minimum.seconds <= MINIMUM_SECONDS
        met[f"the Bethe minimum converges within {MINIMUM_SECONDS} s (target 11)"] = is_done
        if "mean-field" in found:
            is_no_worse = (
                ln_z["mean-field"] is None or ln_z["bethe-minimum"] >= ln_z["mean-field"] - 1e-6
            )
            met["its F is at most mean field's (target 12)"] = is_no_worse
    if "estimate" in found:
        met["the estimate is within 1 of a known ln Z"] = is_near("estimate", 1)
    return met


def compare(folder: Path, methods: list[str]) -> None:
    for method in methods:  # loads the kernels
        solved(families.grid(5, 5, J=0.5, h=0.1), method)
    heading("Status, error of ln Z and processor time", "problem", "ln Z", *methods)
    tallies = []
    for problem in problems(folder):
        found = {method: solved(problem.graph, method) for method in methods}
        truth = "unknown" if problem.ln_z is None else f"{problem.ln_z:.2f}"
        row(problem.name, truth, *(cell(each, problem) for each in found.values()))
        tallies.append(tally(problem, found))
    heading("In all", "claim", "problems")
    for claim in tallies[0]:
        row(claim, f"{sum(each[claim] for each in tallies)} of {len(tallies)}")


if __name__ == "__main__":
    use_one_core()
    if data := os.environ.get("BETHELAB_REFERENCE_DATA"):
        compare(Path(data) / "competition", sys.argv[1:] or list(COMPARED))
    else:
        print("The competition is skipped: BETHELAB_REFERENCE_DATA is not set.")
