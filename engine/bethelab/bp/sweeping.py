"""Whole sweeps of BP, each in the fastest representation of the messages that has the range."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bethelab.bp.fast.likelihood_ratios import LlrMessages
from bethelab.bp.fast.packed import PackedMessages
from bethelab.bp.fast.ratios import RatioMessages
from bethelab.bp.fast.weights import WeightMessages
from bethelab.bp.logs.schedules import HUB_DEGREE
from bethelab.bp.messages import SLICE_WORK, Messages, Sent, SweepRule, sweep_work
from bethelab.progress import Tick

NEVER = -1.0
"""A threshold that no residual reaches."""

_AT_REST = 1e-9
_WORK_A_SECOND = 100 * SLICE_WORK
_Packed = PackedMessages[Any]
_QUICKEST_FIRST: tuple[type[_Packed], ...] = RatioMessages, WeightMessages, LlrMessages


class Swept(NamedTuple):
    """The outcome of some sweeps: the last `residual`, the largest, and any contradiction."""

    messages: Messages
    sweeps: int
    residual: float
    peak: float
    broken: Sent | None = None


def sweep(
    messages: Messages, rule: SweepRule, age: int, most: int, threshold: float, tick: Tick
) -> Swept:
    """Make from 1 to `most` sweeps; stop at the first whose residual is within `threshold`.

    `age` counts the sweeps so far. The numbers do not depend on how a run is cut into calls.
    """
    for packed in _packings(messages, age, tick) if rule.schedule == "parallel" else ():
        after, residuals = packed.swept(most, rule.damping, threshold, tick)
        if residuals:
            if residuals[-1] <= min(threshold, _AT_REST):  # `previous` would only repeat them.
                after = after.answered()
            return Swept(after, len(residuals), residuals[-1], max(residuals))
    sent = messages.logs().sent(rule, 0, 2 * messages.flat.structure.edge_count, tick)
    return Swept(
        sent.messages, 1, sent.residual, sent.residual, sent if sent.contradiction else None
    )


def affordable(messages: Messages, rule: SweepRule, seconds: float) -> int:
    """Roughly the sweeps that fit in this time. No clock is read, so that runs repeat exactly."""
    speedup: float = messages.SPEEDUP if rule.schedule == "parallel" else 1
    if rule.schedule == "residual":  # Each update has all its neighbours reconsidered.
        degrees = messages.flat.structure.degrees
        neighbours = degrees.dot(np.where(degrees > HUB_DEGREE, 1, degrees)) / degrees.sum()
        speedup = max(4, neighbours) ** -1.5
    return int(seconds * speedup * _WORK_A_SECOND / sweep_work(messages.flat))


def half_sweep(messages: Messages, age: int, tick: Tick) -> Messages:
    """After the first half of a parallel sweep, which sends all the messages to factors."""
    packed = next(_packings(messages, age, tick), None)
    return packed.answered() if packed else messages.logs().answered(tick)


def without_history(messages: Messages) -> Messages:
    """The same for further parallel sweeps, in less memory: only a display needs `previous`."""
    return messages.answered() if isinstance(messages, PackedMessages) else messages


def _packings(messages: Messages, age: int, tick: Tick) -> Iterator[_Packed]:
    """Fast representations to try. After a fall-back to logarithms, at growing intervals."""
    forms = _QUICKEST_FIRST
    if isinstance(messages, PackedMessages):
        yield messages
        forms = forms[forms.index(type(messages)) + 1 :]
    elif age % (1 << max(0, age.bit_length() - 3)):
        return
    for form in forms:
        tick()
        if packed := form.of(messages):
            yield packed


def windows(
    messages: Messages, rule: SweepRule, lengths: Iterable[int], threshold: float, tick: Tick
) -> Iterator[tuple[Messages, float]]:
    """Look ahead until `threshold` or a contradiction is reached.

    Yields the messages, and the largest residual, after each of these numbers of further sweeps.
    """
    age, residual = 0, math.inf
    for length in lengths:
        end, peak = age + length, 0.0
        while age < end and residual > threshold:
            messages, sweeps, residual, most, broken = sweep(
                messages, rule, age, end - age, threshold, tick
            )
            if broken:
                return
            messages = without_history(messages)
            age, peak = age + sweeps, max(peak, most)
        yield messages, peak
        if residual <= threshold:
            return
