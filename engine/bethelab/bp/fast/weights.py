"""Messages as plain weights of at most 1, for any model, as long as their range allows."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import ClassVar, Self

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of, read_only, starts_of
from bethelab.bp.fast import weight_kernels
from bethelab.bp.fast.blocks import Blocks, aligned
from bethelab.bp.fast.packed import Buffers, PackedMessages
from bethelab.bp.fast.simd import WIDTH
from bethelab.bp.fast.weight_kernels import Places, Space, WeightPlan
from bethelab.bp.logs.kinds import Kinds, recognised_kinds
from bethelab.bp.logs.node_terms import Forms
from bethelab.bp.messages import LogMessages, Messages, UniformMessages
from bethelab.caching import once_for_each
from bethelab.model import UNOBSERVED, FlatGraph, Structure
from bethelab.progress import Tick

_MOST_VACANT_ENTRIES = 2**25


@dataclass(frozen=True, eq=False)
class _WeightLayout:
    """Where everything lies: all of the model but its tables, which `plan` lacks.

    `size` counts the messages and products, and `space` cuts a `Space` out of one array.
    """

    blocks: Blocks
    plan: WeightPlan
    places: Places
    size: int
    space: list[slice]


@dataclass(frozen=True, eq=False)
class _WeightModel:
    """A model's tables as weights, packed for the sweep."""

    layout: _WeightLayout
    plan: WeightPlan
    log_scale: float
    ruled_out: Ints | None  # states, by the observations


@dataclass(frozen=True, eq=False)
class WeightMessages(PackedMessages[_WeightModel]):
    SPEEDUP: ClassVar[int] = 30

    @classmethod
    def of(cls, messages: Messages) -> Self | None:
        """None if the messages have too wide a range, or the tables would not fill their blocks."""
        flat = messages.flat
        if (model := _model(flat)) is None:
            return None
        numbers = np.empty(model.layout.size)
        numbers.fill(1)
        if model.ruled_out is not None:
            numbers[len(model.plan.ends) + model.ruled_out] = 0
        if not isinstance(messages, UniformMessages):
            given = np.require(messages.logs().to_variable, requirements=["C", "W"])
            weight_kernels.reorder(model.layout.places, given, numbers, True)
            if not weight_kernels.enter(model.plan, numbers):
                return None
        return cls(flat, messages.max_product, numbers, numbers, model)

    def shaken(self, random: np.random.Generator, size: float, tick: Tick) -> Messages:
        """Packed again at once, which takes less memory than the logarithms of both directions."""
        logs = super().shaken(random, size, tick)
        return self.of(logs) or logs

    def _sweep(self, buffers: Buffers, damping: float, stop: float) -> tuple[int, bool]:
        return weight_kernels.sweep(
            self.model.plan, self._space(), buffers, damping, self.max_product, stop
        )

    def _space(self) -> Space:
        cuts = self.model.layout.space
        return Space._make(map(aligned(cuts[-1].stop).__getitem__, cuts))

    def variable_residuals(self) -> Floats:
        spans = np.ones(len(self.numbers) - len(self.model.plan.ends))
        if not self.swept(1, 0.0, 0.0, spans=spans)[1]:
            return super().variable_residuals()
        starts = self.flat.structure.state_start
        return np.log(np.maximum.reduceat(spans[: starts[-1]], starts[:-1]))

    def logs(self) -> LogMessages:
        model, count = self.model, len(self.model.plan.ends)

        def as_logs(weights: Floats) -> Floats:
            logs = np.empty(self.flat.structure.message_start[-1])
            weight_kernels.reorder(model.layout.places, logs, weights, False)
            with np.errstate(divide="ignore"):
                return np.log(np.maximum(logs, 0, out=logs), out=logs)

        to_factor = as_logs(self.previous[model.plan.ends] / self.previous[:count])
        return LogMessages(self.flat, self.max_product, to_factor, as_logs(self.numbers[:count]))

    def beliefs(self) -> Floats:
        state_start = self.flat.structure.state_start
        beliefs = np.empty(state_start[-1])
        weight_kernels.as_beliefs(self.numbers[len(self.model.plan.ends) :], state_start, beliefs)
        return beliefs

    def forms(self) -> Forms | None:
        model, structure = self.model, self.flat.structure
        by_messages, by_beliefs = weight_kernels.free_energy(
            model.plan, self._space(), self.numbers, structure.state_start, structure.degrees
        )
        if math.isnan(by_messages):
            return super().forms()
        return Forms(by_messages - model.log_scale, by_beliefs - model.log_scale)


@once_for_each
def _model(flat: FlatGraph) -> _WeightModel | None:
    if (layout := _layout(flat)) is None or not (packed := layout.blocks.shared_tables(flat)):
        return None
    tables, log_scale, table_start = packed
    ruled_out, starts = None, flat.structure.state_start
    if len(seen := (flat.observed != UNOBSERVED).nonzero()[0]):
        ruled_out = np.setdiff1d(
            elements_of(starts, seen), starts[seen] + flat.observed[seen], True
        )
    plan = layout.plan._replace(tables=tables, table_start=table_start)
    return _WeightModel(layout, plan, log_scale, ruled_out)


@once_for_each
def _last_layout(structure: Structure) -> list[tuple[Kinds, _WeightLayout | None]]:
    return []


def _layout(flat: FlatGraph) -> _WeightLayout | None:
    """The layout, reused across changes of β and tables that keep every kind and sign."""
    kinds, kept = recognised_kinds(flat), _last_layout(flat.structure)
    for earlier, layout in kept:
        if all(a is b or np.array_equal(a, b) for a, b in zip(earlier, kinds, strict=True)):
            return layout
    layout = _laid_out(flat, kinds)
    kept[:] = [(kinds, layout)]
    return layout


def _laid_out(flat: FlatGraph, kinds: Kinds) -> _WeightLayout | None:
    structure = flat.structure
    blocks = Blocks.of(structure, kinds.kinds)
    edges, sizes = blocks.edges(structure.edge_start), blocks.table_sizes(flat)
    states = structure.cardinalities[structure.edge_variable[edges[:, 0]]]
    count, products = WIDTH * int(states.sum()), int(structure.state_start[-1]) // WIDTH + 1
    size = count + WIDTH * products
    leading, sides = _as_matrices(blocks, sizes, states)
    sizes = np.where(leading > 0, sides, sizes)
    if size >= 2**32 or sizes @ (WIDTH - blocks.occupied) > _MOST_VACANT_ENTRIES:
        return None
    places = Places(edges, states, read_only(kinds.negated.view()), structure.message_start)
    ends = np.empty(count, np.uint32)
    weight_kernels.lay_out(places, structure.state_start, structure.edge_variable, ends)
    first_rows, largest = starts_of(states)[starts_of(blocks.arities)], int(sizes.max())
    rows = int((first_rows[1:] - first_rows[:-1]).max())
    # The outer products of all leading axes: a geometric series, unless an axis has one state.
    outer = largest * (int(blocks.arities[sizes > 0].max(initial=0)) if states.min() < 2 else 1)
    side = int(sides.max())
    starts = accumulate((0, rows, rows, 2 * outer + 1, largest, side, side // 4 + 1, products))
    space = [slice(WIDTH * start, WIDTH * stop) for start, stop in pairwise(starts)]
    local = int(blocks.arities.searchsorted(2))
    plan = WeightPlan(blocks.kinds, blocks.arities, blocks.occupied, leading, states, ends, local)
    return _WeightLayout(blocks, plan, places, size, space)


def _as_matrices(blocks: Blocks, sizes: Ints, states: Ints) -> tuple[Ints, Ints]:
    """For tables that lie apart, the leading axes that make them squarest, and rows + columns."""
    leading, sides = np.zeros_like(sizes), np.zeros_like(sizes)
    axes = starts_of(blocks.arities)
    for block in blocks.are_apart(sizes).nonzero()[0].tolist():
        rows = states[axes[block] : axes[block + 1] - 1].cumprod()
        both = rows + sizes[block] // rows
        leading[block], sides[block] = 1 + both.argmin(), both.min()
    return leading, sides
