"""Convergence of the schedule `auto` against the named ones, and with each of its rules off.

A cell gives the runs that converged, and the work of all of them. Work counts every sweep, also
those that only look ahead, at its cost by the engine's own estimate. No clock is read, so the
numbers are the same on any computer. A run gets the sweeps that `belief_propagation` would give it,
but only three estimated seconds of them. The search for other phases is left out.
"""

import sys
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

from benchmarks.auto_models import FAMILIES
from benchmarks.timing import heading, row
from bethelab import RunSettings
from bethelab.bp import sweeping
from bethelab.bp.control import auto, controller
from bethelab.bp.messages import SweepRule, UniformMessages
from bethelab.bp.run import Run

NAMED = {
    "parallel": RunSettings("parallel"),
    "parallel, 0.5": RunSettings("parallel", 0.5),
    "sequential": RunSettings("sequential"),
    "residual, 0.5": RunSettings("residual", 0.5),
}
AUTO = RunSettings("auto")
SECONDS = 3.0


def never(*_):
    return False


WITHOUT = {
    "damping": patch.object(auto, "MORE_DAMPING", {}),
    "damping 0.8": patch.object(auto, "MORE_DAMPING", {0.0: 0.5}),
    "the residual turn": patch.object(auto, "_TURN_SECONDS", 0),
    "the look for slow oscillations": patch.object(auto.Stall, "oscillates_slowly", never),
    "the test for widespread ones": patch.object(auto.Stall, "is_widespread", never),
    "the rule for chains": patch.object(auto, "is_rigid_chain", never),
    "the test for divergence": patch.object(auto.Stall, "diverges", never),
    "the restart": patch.object(auto.Stall, "needs_restart", never),
    "more sweeps": patch.object(controller.Controller, "_extended", lambda _, state, tick: state),
}


def outcome(flat, settings):
    """Whether a run converges, and its work."""
    counts, plain_sweep = Counter(), sweeping.sweep

    def counting(messages, rule, *rest):
        swept = plain_sweep(messages, rule, *rest)
        counts["work"] += swept.sweeps * 1e9 / sweeping.affordable(swept.messages, rule, 1e6)
        return swept

    if settings is not AUTO:
        start, rule = UniformMessages(flat, False), SweepRule(settings.schedule)
        most = 1000 if rule.schedule == "parallel" else sweeping.affordable(start, rule, SECONDS)
        settings = replace(settings, max_sweeps=min(1000, most))
    with (
        patch.object(sweeping, "sweep", counting),
        patch.multiple(controller, sweep=counting, _LONGEST_RUN=SECONDS),
    ):
        run = Run(flat, settings, memory=0, ends_cycles=False, extends_limit=True)
        run.finish()
    counts.update(converged=run.snapshot().verdict.phase.is_settled)
    return counts


def cell(outcomes):
    total = sum(outcomes, Counter())
    return f"{total['converged']} · {total['work']:,.0f}"


def main(words):
    """With words on the command line, only the families whose names hold one of them."""
    models = {
        name: [make(seed).freeze() for seed in range(count)]
        for name, (make, count) in FAMILIES.items()
        if not words or any(word in name for word in words)
    }
    heading("Runs that converge · estimated ms", "family", "runs", "auto", *NAMED)
    for name, flats in models.items():
        cells = (cell(outcome(flat, each) for flat in flats) for each in (AUTO, *NAMED.values()))
        row(name, len(flats), *cells)
    heading("The same for auto without…", "family", *WITHOUT)
    for name, flats in models.items():
        cells = []
        for switch in WITHOUT.values():
            with switch:
                cells.append(cell(outcome(flat, AUTO) for flat in flats))
        row(name, *cells)


if __name__ == "__main__":
    main(sys.argv[1:])
