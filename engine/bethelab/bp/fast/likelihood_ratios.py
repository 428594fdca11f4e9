"""Messages as log-likelihood ratios L = ln m(0)/m(1), for checks and tables on one or two bits.

They serve where plain weights have too little range: at a hub, in the cold,
and once a word is decoded, when they double at every sweep. A check sends L₁ ⊞ L₂ ⊞ … of its other
bits, where

    a ⊞ b = sign(ab) · (min(|a|, |b|) + ln (1 + e^−(|a|+|b|)) − ln (1 + e^−||a|−|b||)).
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bethelab.arrays import Floats, Ints, starts_of
from bethelab.bp.fast.blocks import VACANT, Blocks, aligned
from bethelab.bp.fast.packed import Buffers, PackedMessages
from bethelab.bp.fast.simd import (
    WIDTH,
    Indices,
    Lanes,
    absolute,
    any_less,
    exp,
    gather,
    if_less,
    lane_max,
    load,
    log,
    maximum,
    minimum,
    spread,
    store,
)
from bethelab.bp.logs.kinds import PARITY, TABLE, recognised_kinds
from bethelab.bp.logs.sending import DEEPEST
from bethelab.bp.logs.updates import NEGLIGIBLE, ROUNDING, exact_sum
from bethelab.bp.messages import LogMessages, Messages
from bethelab.caching import once_for_each
from bethelab.compiled import bare_kernel, part
from bethelab.model import UNOBSERVED, FlatGraph

_CERTAIN = 1e300
"""The L of an observation, beside which any sum of messages is nothing."""


class LlrPlan(NamedTuple):
    """The model, as the kernel takes it.

    `given` has a row for each block: a unary factor's L, or −1 for an odd check and else 1. The sum
    at each variable takes two places, from its `ends` on, for twice the usual precision. It starts
    from `observed`. Vacant lanes send 0 to a spare variable. `pairs` has four rows of logarithms
    for each block of tables on two bits; those blocks follow the unary ones.
    """

    arities: Ints
    given: Floats
    pairs: Floats
    observed: Floats
    ends: Indices
    edges: Ints


@dataclass(frozen=True, eq=False)
class LlrMessages(PackedMessages[LlrPlan]):
    SPEEDUP: ClassVar[int] = 12

    @classmethod
    def of(cls, messages: Messages) -> Self | None:
        """None if the model is of another sort, or a message has a zero."""
        if (plan := _plan(messages.flat)) is None:
            return None
        if (logs := messages.logs()).to_variable.min() == -math.inf:
            return None
        numbers = np.empty(len(plan.ends) + 2 * logs.flat.structure.variable_count + 2)
        ratios = np.append(logs.to_variable[::2] - logs.to_variable[1::2], 0.0)
        numbers[: len(plan.ends)] = ratios[plan.edges]
        _add_up(plan, numbers)
        return cls(logs.flat, logs.max_product, numbers, numbers, plan)

    def _sweep(self, buffers: Buffers, damping: float, stop: float) -> tuple[int, bool]:
        space = aligned(2 * WIDTH * self.model.arities[-1])
        return _sweep(self.model, space, buffers, damping, self.max_product, stop), True

    def logs(self) -> LogMessages:
        ends, previous = self.model.ends, self.previous

        def as_logs(ratios: Floats) -> Floats:
            logs = np.empty((self.flat.structure.edge_count + 1, 2))
            logs[self.model.edges] = np.minimum(np.column_stack([ratios, -ratios]), 0)
            logs[logs < -_CERTAIN / 2] = -math.inf
            return logs[:-1].ravel()

        to_factor = as_logs(previous[ends] - previous[: len(ends)] + previous[ends + 1])
        to_variable = as_logs(self.numbers[: len(ends)])
        return LogMessages(self.flat, self.max_product, to_factor, to_variable)

    def beliefs(self) -> Floats:
        sums = self.numbers[len(self.model.ends) : -2]
        against = np.outer(sums[::2] + sums[1::2], [-1, 1]).ravel()
        return np.exp(-np.logaddexp(0, against))


@once_for_each
def _plan(flat: FlatGraph) -> LlrPlan | None:
    structure, (kinds, negated) = flat.structure, recognised_kinds(flat)
    is_unary = (kinds == TABLE) & (structure.arities == 1)
    is_check = (kinds == PARITY) & (structure.arities > 1)
    is_pair = (kinds == TABLE) & (structure.arities == 2)
    if not (is_unary | is_pair | is_check).all() or (structure.cardinalities != 2).any():
        return None
    fields = flat.log_entries[flat.tables.first[is_unary, None] + np.arange(2)]
    pairs = flat.log_entries[flat.tables.first[is_pair, None] + np.arange(4)]
    is_seen = flat.observed != UNOBSERVED
    unseen = np.diff(starts_of(~is_seen[structure.edge_variable])[structure.edge_start])
    if (
        min(fields.min(initial=0), pairs.min(initial=0)) == -math.inf
        or (unseen[is_check] < 2).any()
    ):
        return None  # Some message would have a zero.
    given = np.append(1.0 - 2 * (np.diff(starts_of(negated)[structure.edge_start]) % 2), 0.0)
    given[:-1][is_unary] = fields[:, 0] - fields[:, 1]
    blocks = Blocks.of(structure, kinds)
    edges = blocks.edges(structure.edge_start).ravel()
    variables = np.where(edges == VACANT, structure.variable_count, structure.edge_variable[edges])
    ends = (len(edges) + 2 * variables).astype(np.uint32)
    tables = np.zeros((structure.factor_count + 1, 4))
    tables[:-1][is_pair] = pairs - pairs.max(axis=1, keepdims=True)
    rows = tables[blocks.factors[is_pair[blocks.factors[:, 0]]]].transpose(0, 2, 1).flatten()
    observed = np.append(np.where(is_seen, _CERTAIN * (1 - 2 * flat.observed), 0.0), 0.0)
    return LlrPlan(blocks.arities, given[blocks.factors].ravel(), rows, observed, ends, edges)


@bare_kernel
def _add_up(plan: LlrPlan, numbers: Floats) -> None:
    ends = plan.ends
    sums = numbers[len(ends) :]
    for variable, observed in enumerate(plan.observed):
        sums[2 * variable], sums[2 * variable + 1] = observed, 0.0
    lows = numbers[1:]
    for slot, end in enumerate(ends):
        numbers[end], error = exact_sum(numbers[end], numbers[slot])
        lows[end] += error


@bare_kernel
def _sweep(
    plan: LlrPlan,
    space: Floats,
    buffers: Buffers,
    damping: float,
    max_product: bool,
    threshold: float,
) -> int:
    old, new, spare, _, residuals = buffers
    for done in range(len(residuals)):
        slot, entry, widest = 0, 0, spread(0.0)
        for block, arity in enumerate(plan.arities):
            given, size = load(plan.given, WIDTH * block), WIDTH * arity
            if arity == 1:
                store(space, 0, 1.0)
            elif entry < len(plan.pairs):
                _gather_incoming(plan.ends, slot, size, old, space)
                _from_pairs(plan.pairs, entry, max_product, space)
                entry += 4 * WIDTH
            else:
                _gather_incoming(plan.ends, slot, size, old, space)
                _from_checks(size, max_product, space)
            for row in range(0, size, WIDTH):
                before, fresh = load(old, slot + row), given * load(space, row)
                widest = maximum(widest, absolute(fresh - before) - absolute(fresh) * ROUNDING)
                stored = fresh + (before - fresh) * damping
                store(new, slot + row, minimum(maximum(stored, DEEPEST), -DEEPEST))
            slot += size
        _add_up(plan, new)
        residuals[done] = lane_max(widest)
        if residuals[done] <= threshold:
            return done + 1
        old, new, spare = new, spare, new
    return len(residuals)


@part
def _gather_incoming(ends: Indices, slot: int, size: int, old: Floats, space: Floats) -> None:
    """Into the second `size` places. The first are for the outgoing messages."""
    for row in range(0, size, WIDTH):
        others = gather(old, ends, slot + row) - load(old, slot + row)
        store(space, size + row, others + gather(old[1:], ends, slot + row))


@part
def _from_pairs(tables: Floats, entry: int, max_product: bool, space: Floats) -> None:
    for axis in range(2):
        incoming = load(space, (3 - axis) * WIDTH)
        zero, one = minimum(incoming, 0.0), minimum(incoming * -1.0, 0.0)
        a, b = load(tables, entry) + zero, load(tables, entry + (1 + axis) * WIDTH) + one
        c = load(tables, entry + (2 - axis) * WIDTH) + zero
        d = load(tables, entry + 3 * WIDTH) + one
        ratio = maximum(a, b) - maximum(c, d)
        if not max_product:
            ratio += _log_ratio(absolute(a - b), absolute(c - d))
        store(space, axis * WIDTH, ratio)


@part
def _log_ratio(x: Lanes, y: Lanes) -> Lanes:
    """ln (1 + e^−x) − ln (1 + e^−y)."""
    above, below = exp(maximum(x * -1.0, NEGLIGIBLE)), exp(maximum(y * -1.0, NEGLIGIBLE))
    return log((above + 1.0) / (below + 1.0))


@part
def _from_checks(size: int, max_product: bool, space: Floats) -> None:
    before = load(space, size)
    store(space, WIDTH, before)
    for row in range(2 * WIDTH, size, WIDTH):
        before = _box_plus(before, load(space, size + row - WIDTH), max_product)
        store(space, row, before)
    after = load(space, 2 * size - WIDTH)
    for row in range(size - 2 * WIDTH, 0, -WIDTH):
        store(space, row, _box_plus(load(space, row), after, max_product))
        after = _box_plus(after, load(space, size + row), max_product)
    store(space, 0, after)


@part
def _box_plus(a: Lanes, b: Lanes, max_product: bool) -> Lanes:
    size, gap = minimum(absolute(a), absolute(b)), absolute(absolute(a) - absolute(b))
    if not max_product and any_less(gap, -NEGLIGIBLE):
        size += _log_ratio(gap + size * 2.0, gap)
    signed = if_less(a, 0.0, size * -1.0, size)
    return if_less(b, 0.0, signed * -1.0, signed)
