"""Messages as ratios m(1)/m(0), for binary pairwise models with positive tables.

A ratio lies within the ratio of its table's extremes, whatever comes in. So it is known before
the first sweep that no number can leave the range of a float, and no sweep has to check.

A variable that is observed in state 1 has its states swapped, so that no ratio is infinite.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of
from bethelab.bp.fast import ratio_kernels
from bethelab.bp.fast.blocks import VACANT, Blocks, aligned
from bethelab.bp.fast.packed import Buffers, PackedMessages
from bethelab.bp.fast.ratio_kernels import RatioPlan
from bethelab.bp.fast.simd import WIDTH, Indices
from bethelab.bp.logs.node_terms import Forms
from bethelab.bp.messages import LogMessages, Messages, UniformMessages
from bethelab.caching import cached_property, once_for_each
from bethelab.model import UNOBSERVED, FlatGraph, Structure
from bethelab.progress import Tick


@dataclass(frozen=True, eq=False)
class _RatioLayout:
    """What depends on the structure alone. `counting` is 1 − dᵢ, padded to rows with NaN."""

    blocks: Blocks
    edge_start: Ints
    ends: Indices
    counting: Floats

    @property
    def size(self) -> int:
        return len(self.ends) + len(self.counting) + WIDTH

    @cached_property
    def edges(self) -> Ints:
        return self.blocks.edges(self.edge_start).ravel()


@dataclass(frozen=True, eq=False)
class _RatioModel:
    """The model for the kernels. `flipped` lists the variables observed in state 1."""

    layout: _RatioLayout
    plan: RatioPlan
    log_scale: float
    observed: Ints
    flipped: Ints

    def multiplied_out(self, numbers: Floats) -> bool:
        """Put the products after the ratios. Returns whether they are safely in range."""
        products = numbers[len(self.plan.ends) :]
        products[:] = 1
        products[self.observed] = 0
        return ratio_kernels.multiply(self.plan.ends, numbers, np.ones(len(products)))


@dataclass(frozen=True, eq=False)
class RatioMessages(PackedMessages[_RatioModel]):
    SPEEDUP: ClassVar[int] = 150

    @classmethod
    def of(cls, messages: Messages) -> Self | None:
        """None if the model is of another sort, or it or the messages have too wide a range."""
        if (model := _model(messages.flat)) is None:
            return None
        numbers = np.empty(model.layout.size)
        numbers.fill(1)
        numbers[len(model.plan.ends) :][model.observed] = 0
        if not isinstance(messages, UniformMessages):
            logs = messages.logs()
            if logs.to_variable.min() == -math.inf:
                return None
            log_ratios = np.append(logs.to_variable[1::2] - logs.to_variable[::2], 0.0)
            log_ratios[_edges_at(messages.flat.structure, model.flipped)] *= -1
            edges = model.layout.edges
            np.exp(np.clip(log_ratios, -300, 300)[edges], out=numbers[: len(edges)])
            if not model.multiplied_out(numbers):
                return None
        return cls(messages.flat, messages.max_product, numbers, numbers, model)

    def shaken(self, random: np.random.Generator, size: float, tick: Tick) -> Messages:
        """As for any messages, but without converting to logarithms."""
        numbers = random.random(len(self.numbers))
        numbers *= size * random.choice([-2, 2])
        np.exp(numbers, out=numbers)
        numbers *= self.numbers
        if not self.model.multiplied_out(numbers):
            return super().shaken(random, size, tick)
        return self.with_numbers(numbers, numbers)

    def _sweep(self, buffers: Buffers, damping: float, stop: float) -> tuple[int, bool]:
        plan = self.model.plan
        local = np.empty(len(self.numbers) - len(plan.ends))
        return ratio_kernels.sweep(plan, local, buffers, damping, self.max_product, stop), True

    def variable_residuals(self) -> Floats:
        spans = np.ones(len(self.numbers) - len(self.model.plan.ends))
        self.swept(1, 0.0, 0.0, spans=spans)
        return np.log(spans[: self.flat.structure.variable_count])

    def logs(self) -> LogMessages:
        ends, edges = self.model.layout.ends, self.model.layout.edges
        flipped = _edges_at(self.flat.structure, self.model.flipped)

        def as_logs(ratios: Floats) -> Floats:
            logs = np.zeros(2 * self.flat.structure.edge_count + 2)
            with np.errstate(divide="ignore"):
                logs[1::2][edges] = np.log(ratios)
            return _swapped(logs[:-2], flipped)

        to_factor = as_logs(self.previous[ends] / self.previous[: len(ends)])
        to_variable = as_logs(self.numbers[: len(ends)])
        return LogMessages(self.flat, self.max_product, to_factor, to_variable)

    def beliefs(self) -> Floats:
        beliefs = np.empty(2 * self.flat.structure.variable_count)
        ratio_kernels.as_beliefs(self.numbers[len(self.model.plan.ends) :], beliefs)
        return _swapped(beliefs, self.model.flipped)

    def forms(self) -> Forms:
        model = self.model
        by_messages, by_beliefs = ratio_kernels.free_energy(
            model.plan, self.numbers, model.layout.counting
        )
        return Forms(by_messages - model.log_scale, by_beliefs - model.log_scale)


def _edges_at(structure: Structure, variables: Ints) -> Ints:
    if not len(variables):  # Sweeps on ratios otherwise never need these arrays.
        return variables
    return structure.variable_edges[elements_of(structure.variable_edge_start, variables)]


def _swapped(pairs: Floats, which: Ints) -> Floats:
    if len(which):
        rows = pairs.reshape(-1, 2)
        rows[which] = rows[which, ::-1]
    return pairs


@once_for_each
def _layout(structure: Structure) -> _RatioLayout | None:
    if structure.arities.max() > 2 or (structure.cardinalities != 2).any():
        return None
    counting = np.full(-(-structure.variable_count // WIDTH) * WIDTH, np.nan)
    counting[: structure.variable_count] = 1 - structure.degrees
    blocks = Blocks.of(structure, np.zeros(structure.factor_count, np.int8))
    edges = blocks.edges(structure.edge_start).ravel()
    ends = structure.edge_variable.astype(np.uint32)[edges]
    ends[edges == VACANT] = len(counting)
    ends += len(ends)
    return _RatioLayout(blocks, structure.edge_start, ends, counting)


@once_for_each
def _model(flat: FlatGraph) -> _RatioModel | None:
    layout = _layout(flat.structure)
    if layout is None or flat.kinds.any():
        return None
    tables, log_scale = layout.blocks.tables(flat)
    constants, pairs_from = layout.blocks.arities.searchsorted((1, 2)).tolist()
    tables, fields = tables[WIDTH * constants :], np.empty(WIDTH * (pairs_from - constants))
    observed = (flat.observed != UNOBSERVED).nonzero()[0]
    if len(flipped := observed[flat.observed[observed] == 1]):
        is_flipped = np.zeros(layout.size - len(layout.ends), bool)
        is_flipped[flipped] = True
        ratio_kernels.flip(layout.ends, len(fields), is_flipped, tables)
    pairs = tables[2 * len(fields) :].reshape(-1, 4, WIDTH)
    is_ising = bool((pairs[:, :2] == pairs[:, :1:-1]).all())
    couplings = aligned(len(pairs) * WIDTH * (1 if is_ising else 3))
    plan = RatioPlan(layout.ends, fields, couplings, is_ising, layout.blocks.occupied[constants:])
    extremes = np.empty(layout.size)
    log_scale += ratio_kernels.fill(plan, tables, extremes)
    del tables, pairs
    model = _RatioModel(layout, plan, log_scale, observed, flipped)
    return model if model.multiplied_out(extremes) else None
