"""Tests of a run that look some sweeps ahead: does it cycle, oscillate, drift, or leave a point?"""

import math
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats
from bethelab.bp.logs.node_terms import log_beliefs, normalised
from bethelab.bp.logs.updates import ROUNDING
from bethelab.bp.messages import Messages, SweepRule
from bethelab.bp.sweeping import NEVER, affordable, windows
from bethelab.progress import Tick

LONGEST_PERIOD = 12
_PROBE_WINDOW, _PROBE_WINDOWS = 8, 32
_LONGEST_PROBE, _PROBE_SECONDS = 4096, 3.0
_FAINTEST_PROBE, _LEAST_GROWTH = 1e-12, 0.02
_CLEAR_FALL = -0.9  # quicker than any power law that diffusion gives


class Cycle(NamedTuple):
    """An oscillation. A closed one repeats to rounding; an open one may yet die away slowly."""

    period: int
    is_closed: bool


def find_cycle(messages: Messages, rule: SweepRule, tick: Tick) -> Cycle | None:
    """The shortest period with which the beliefs repeat, if they go anywhere.

    One return is not enough: cold beliefs rest at 0 and 1 for several sweeps of a longer cycle.
    """

    def onwards(start: Messages) -> Iterator[Messages]:
        return (later for later, _ in windows(start, rule, [1] * LONGEST_PERIOD, NEVER, tick))

    here, swing = messages.beliefs(), 0.0
    for period, later in enumerate(onwards(messages), 1):
        gap = _distance(here, later.beliefs())
        if swing > 1e-6 and gap <= 1e-3 * swing:
            pairs = zip(onwards(messages), onwards(later), strict=False)
            gap = max([gap, *(_distance(one.beliefs(), other.beliefs()) for one, other in pairs)])
            if gap <= 1e-3 * swing:
                return Cycle(period, gap <= 1e-9 * swing)
        else:
            swing = max(swing, gap)
    return None


def oscillates(messages: Messages, rule: SweepRule, tick: Tick) -> bool:
    """Whether the beliefs get less than half as far as they travel."""
    return _look_ahead(messages, rule, 1, tick)[0]


def is_converging(messages: Messages, rule: SweepRule, sweeps: int, tick: Tick) -> bool:
    """Whether a run that is so many sweeps old still heads one way, or its residual still falls."""
    wanders, peaks = _look_ahead(messages, rule, sweeps // 32 + 1, tick)
    if len(peaks) < LONGEST_PERIOD:  # A contradiction lies ahead, which is an answer too.
        return True
    half = LONGEST_PERIOD // 2
    falls = max(peaks[half:]) < 0.7 * max(peaks[:half])
    # Beliefs of 0 and 1 lie still while their log messages swing widely.
    return falls or not (min(peaks) > 1 or wanders or oscillates(messages, rule, tick))


def _look_ahead(
    messages: Messages, rule: SweepRule, stride: int, tick: Tick
) -> tuple[bool, list[float]]:
    """Whether the beliefs oscillate from stride to stride, and the largest residual in each."""
    start = here = messages.beliefs()
    travelled, peaks = 0.0, []
    for later, peak in windows(messages, rule, [stride] * LONGEST_PERIOD, NEVER, tick):
        there = later.beliefs()
        here, travelled = there, travelled + np.abs(there - here).sum()
        peaks.append(peak)
    return bool(np.abs(here - start).sum() < travelled / 2), peaks


def is_drifting(messages: Messages, tol: float, tick: Tick) -> bool:
    """Whether all that still moves is negligible already and falling, as when a code is decoded.

    Settled beliefs are not enough: an entry of 1e-100 that is rising will overturn them.
    """
    beliefs, earlier, has_fallen = messages.beliefs(), None, False
    for later, _ in windows(messages, SweepRule("parallel"), [1] * 4, NEVER, tick):
        if _distance(beliefs, later.beliefs()) > tol:
            return False
        logs = _all_logs(later)
        if earlier is not None:
            moved = logs != earlier
            now, step = logs[moved], logs[moved] - earlier[moved]
            still = np.abs(step) <= tol - ROUNDING * np.maximum(now, earlier[moved])
            if not (still | ((step < 0) & (now < math.log(tol)))).all():
                return False
            has_fallen |= not still.all()
        earlier = logs
    return has_fallen


def is_unstable(
    messages: Messages, rule: SweepRule, tol: float, random: np.random.Generator, tick: Tick
) -> bool:
    """Whether these sweeps would carry a tiny nudge away from the fixed point.

    A nudge that neither grows nor dies, as on a ring of equalities, does not count. On a wide
    lattice, slowly dying waves hide a growing one for long, so a slow fall is followed further.
    """
    size = min(max(1000 * tol, 1e-6), 1e-3)
    home = messages.beliefs()
    far, peaks = max(0.01, 10 * size * messages.flat.structure.degrees.max() / 4), []
    # Noise on n edges has a share of only 1/√n along the one direction that may grow.
    faded = max(size / 1000 / math.sqrt(messages.flat.structure.edge_count), _FAINTEST_PROBE)
    tick()
    ahead = windows(messages.shaken(random, size, tick), rule, repeat(_PROBE_WINDOW), faded, tick)
    longest = min(_LONGEST_PROBE, affordable(messages, rule, _PROBE_SECONDS))
    for later, peak in ahead:
        if _distance(home, later.beliefs()) > min(far, 0.1):
            return True
        peaks.append(peak)
        if len(peaks) >= _PROBE_WINDOWS and len(peaks).bit_count() == 1:
            if (growth := _growth(peaks)) > _LEAST_GROWTH:
                return True
            is_clear = growth < _CLEAR_FALL or abs(growth) < _LEAST_GROWTH / 10
            if is_clear or 2 * _PROBE_WINDOW * len(peaks) > longest:
                break
    return False


def _growth(peaks: list[float]) -> float:
    """ln of the rise from the third quarter of these residuals to the fourth."""
    quarter = len(peaks) // 4
    last, before = max(peaks[-quarter:]), max(peaks[-2 * quarter : -quarter])
    return math.log(last / before) if last + before < math.inf else 0.0


def _all_logs(messages: Messages) -> Floats:
    logs, starts = messages.logs().answered(), messages.flat.structure.message_start
    both_ways = normalised(logs.to_factor, starts), normalised(logs.to_variable, starts)
    return np.concatenate([*both_ways, log_beliefs(messages.flat, logs.to_variable)])


def _distance(beliefs: Floats, others: Floats) -> float:
    gaps = beliefs - others
    return float(np.abs(gaps, out=gaps).max(initial=0))
