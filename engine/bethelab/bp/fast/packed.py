"""The base of the fast representations: messages packed for SIMD, one factor to a lane.

They sweep in parallel only, and store no message to a factor: that is the product of all messages
to the variable, divided by the factor's own. One array holds the messages and then the products.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

import numpy as np

from bethelab.arrays import Floats
from bethelab.bp.fast.blocks import aligned
from bethelab.bp.fast.simd import WIDTH, Indices, Lanes, lane, maximum, power, sqrt
from bethelab.bp.logs.updates import exact_sum
from bethelab.bp.messages import SLICE_WORK, Messages, sweep_work
from bethelab.compiled import part
from bethelab.progress import Tick, unwatched

Buffers = tuple[Floats, Floats, Floats, Floats, Floats]
"""The numbers to start from, two arrays to write in turn, the spans, and a residual to a sweep."""

_SLICES = 8
_NOT_WANTED = np.empty(0)
_Model = TypeVar("_Model")


@dataclass(frozen=True, eq=False)
class PackedMessages(Messages, Generic[_Model]):
    """Messages in one array, `numbers`, that a kernel sweeps in parallel.

    `previous` is `numbers` one sweep ago, from which the messages to factors were made. `model` is
    the graph as this representation's kernels take it.
    """

    numbers: Floats
    previous: Floats
    model: _Model

    @classmethod
    @abstractmethod
    def of(cls, messages: Messages) -> Self | None:
        """The same messages in this form, if it suits them and their model."""

    def with_numbers(self, numbers: Floats, previous: Floats) -> Self:
        return type(self)(self.flat, self.max_product, numbers, previous, self.model)

    def answered(self) -> Self:
        """After updating every variable→factor message."""
        return self.with_numbers(self.numbers, self.numbers)

    def swept(
        self,
        most: int,
        damping: float,
        threshold: float,
        tick: Tick = unwatched,
        spans: Floats = _NOT_WANTED,
    ) -> tuple[Self, list[float]]:
        """After from 0 to `most` sweeps, with the residual of each.

        It stops after a sweep within `threshold`, and before one that needs logarithms. `spans`
        lies like the products. Ratios and weights raise it to exp of each variable's residuals.
        """
        in_a_slice = 2 + 2 * (self.SPEEDUP * SLICE_WORK // sweep_work(self.flat))
        residuals = np.empty(min(most, _SLICES * in_a_slice))
        old, odd, sweeps = self.numbers, aligned(len(self.numbers)), 0
        even = aligned(len(odd)) if most > 1 else odd
        for start in range(0, len(residuals), in_a_slice):
            tick()
            buffers = old, odd, even, spans, residuals[start : start + in_a_slice]
            made, in_range = self._sweep(buffers, float(damping), threshold)
            old, sweeps = even, start + made
            if not in_range or residuals[sweeps - 1] <= threshold:
                break
        if not sweeps:
            return self, []
        if not in_range and sweeps > 1:  # The failed sweep has written over the last but one.
            return self.swept(sweeps, damping, threshold, tick)
        last, other = (odd, even) if sweeps % 2 else (even, odd)
        previous = other if sweeps > 1 else self.numbers
        return self.with_numbers(last, previous), residuals[:sweeps].tolist()

    @abstractmethod
    def _sweep(self, buffers: Buffers, damping: float, stop: float) -> tuple[int, bool]:
        """Returns the number of valid sweeps, and whether the last one tried was valid."""


@part
def plus(a: Lanes, b: Lanes, max_product: bool) -> Lanes:
    return maximum(a, b) if max_product else a + b


@part
def damped(old: Lanes, fresh: Lanes, damping: float) -> Lanes:
    """old^damping · fresh^(1 − damping)."""
    if damping == 0:
        return fresh
    if damping == 0.5:
        return sqrt(old * fresh)
    return fresh * power(old / fresh, damping)


@part
def added(total: tuple[float, float], term: float) -> tuple[float, float]:
    """A running sum and its rounding error, so that a million terms lose no digit."""
    high, error = exact_sum(total[0], term)
    return high, total[1] + error


@part
def raise_to(spans: Floats, ends: Indices, start: int, span: Lanes) -> None:
    for index in range(WIDTH):
        place = ends[start + index] - len(ends)
        spans[place] = max(spans[place], lane(span, index))
