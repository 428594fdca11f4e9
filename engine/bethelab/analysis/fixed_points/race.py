"""A comparison of schedules and dampings: the residual of each, sweep by sweep."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bethelab.analysis.fixed_points.replay import next_look
from bethelab.arrays import Floats
from bethelab.bp.messages import SweepRule, sweep_work
from bethelab.bp.run import Run
from bethelab.errors import InputError
from bethelab.model import AnyGraph, FlatGraph, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.run.verdict import Verdict

MOST_WORK = 5_000_000
"""In the units of `sweep_work`."""

RULES = (
    SweepRule("parallel"),
    SweepRule("parallel", 0.5),
    SweepRule("parallel", 0.8),
    SweepRule("sequential"),
    SweepRule("residual"),
)
_REPORT_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class ResidualCurve:
    """The residuals of one schedule and damping, its `method`, and how its run ended.

    They are those of an undamped parallel sweep, so that all curves share one measure.
    """

    method: SweepRule
    sweeps: Floats
    residuals: Floats
    verdict: Verdict


def informative_start(flat: FlatGraph, settings: RunSettings) -> str:
    """The settings' start, unless it is a fixed point already and so would show nothing."""
    first = Run(flat, replace(settings, schedule="parallel"), memory=0).snapshot()
    return "random" if first.residual <= RunSettings.tol else settings.start


def race(
    graph: AnyGraph,
    settings: RunSettings | None = None,
    rules: Sequence[SweepRule] = RULES,
    *,
    sweeps: int = 300,
    report: Callable[[list[ResidualCurve]], object] | None = None,
    progress: Progress = silent,
) -> list[ResidualCurve]:
    """Run each rule from the start that `settings` names, for at most this many sweeps.

    They share the processor equally. `report` gets the curves so far a few times a second.
    """
    if sweep_work(flat := graph.freeze()) > MOST_WORK:
        raise InputError("this model is too large to race on: the limit is about 50,000 spins")
    common = settings or RunSettings()
    common = replace(common, max_sweeps=sweeps, tol=common.tol or RunSettings.tol)
    runs = [
        Run(flat, replace(common, **method._asdict()), memory=0, ends_cycles=False)
        for method in rules
    ]
    points = [[(0.0, run.snapshot().residual)] for run in runs]

    def curves() -> list[ResidualCurve]:
        return [
            ResidualCurve(method, curve[:, 0], curve[:, 1], run.snapshot().verdict)
            for method, curve, run in zip(rules, map(np.array, points), runs, strict=True)
        ]

    spent, due = [0.0] * len(runs), time.monotonic() + _REPORT_SECONDS
    while going := [index for index, run in enumerate(runs) if run.position != run.end]:
        index, began = min(going, key=spent.__getitem__), time.monotonic()
        share = 1 - sum(1 - points[each][-1][0] / sweeps for each in going) / len(runs)
        progress(share)
        done = next_look(flat, int(points[index][-1][0]))
        runs[index].seek(done * runs[index].sweep_length, stage(progress, share, share))
        snapshot = runs[index].snapshot()
        points[index].append((snapshot.sweeps, snapshot.residual))
        spent[index] += time.monotonic() - began
        if report and time.monotonic() >= due:
            report(curves())
            due = time.monotonic() + _REPORT_SECONDS
    return curves()
