"""The parallel sweep on ratios, `WIDTH` factors at a time. With each table scaled to f₀₀ = 1,

r(a→i) = (f₁₀ + f₁₁ r(j→a)) / (1 + f₀₁ r(j→a)),     r(j→a) = ∏_{b∈∂j} r(b→j) / r(a→j).

An observed variable is in state 0, so its product is 0, and stays so.
"""

import math
from typing import NamedTuple

from bethelab.arrays import Bools, Floats
from bethelab.bp.fast.packed import Buffers, added, damped, plus, raise_to
from bethelab.bp.fast.simd import (
    LANE_NUMBERS,
    WIDTH,
    Indices,
    Lanes,
    gather,
    if_less,
    lane_max,
    lane_sum,
    load,
    log,
    maximum,
    minimum,
    multiply_into,
    spread,
    store,
)
from bethelab.compiled import bare_kernel, part

WIDEST = 1e60
"""The bound on ∏ max(r, 1/r) at a variable, both for the start and for what the tables can send.

No product in a kernel has more than five such factors.
"""


class RatioPlan(NamedTuple):
    """The model for the kernels: unary messages first, then two rows for each block of pairs.

    `ends` has the place of each message's product; vacant lanes send 1 to a spare one.
    `couplings` has rows f₀₁, f₁₀, f₁₁ for each block, or f₀₁ alone if flipping both spins changes
    no table: on a big lattice the time goes on fetching them.
    """

    ends: Indices
    fields: Floats
    couplings: Floats
    is_ising: bool
    occupied: Floats


@part
def _table(plan: RatioPlan, slot: int) -> tuple[Lanes, Lanes, Lanes]:
    start = (slot - len(plan.fields)) >> 1
    if plan.is_ising:
        unequal = load(plan.couplings, start)
        return unequal, unequal, spread(1.0)
    rows, start = plan.couplings, 3 * start
    return load(rows, start), load(rows, start + WIDTH), load(rows, start + 2 * WIDTH)


@bare_kernel
def fill(plan: RatioPlan, tables: Floats, extremes: Floats) -> float:
    """The fields and couplings, from rows of tables that each have a largest entry of 1.

    So a table's smallest entry is the most extreme ratio that it can send. Returns Σ ln f₀₀.
    """
    fields, couplings, total, place = plan.fields, plan.couplings, (0.0, 0.0), 0
    for slot in range(0, len(fields), WIDTH):
        f0, f1 = load(tables, 2 * slot), load(tables, 2 * slot + WIDTH)
        store(fields, slot, f1 / f0)
        store(extremes, slot, minimum(f0, f1))
        total = added(total, lane_sum(log(f0)))
    for slot in range(len(fields), len(plan.ends), 2 * WIDTH):
        least = f00 = load(tables, 2 * slot)
        for row in range(1, 4):
            entry = load(tables, 2 * slot + WIDTH * row)
            least = minimum(least, entry)
            if row == 1 or not plan.is_ising:
                store(couplings, place, entry / f00)
                place += WIDTH
        store(extremes, slot, least)
        store(extremes, slot + WIDTH, least)
        total = added(total, lane_sum(log(f00)))
    return total[0] + total[1]


@bare_kernel
def flip(ends: Indices, singles: int, is_flipped: Bools, tables: Floats) -> None:
    """Swap the two states of these variables in the rows of tables. `singles` slots are unary."""
    for slot, end in enumerate(ends):
        if is_flipped[end - len(ends)]:
            lane = slot % WIDTH
            if slot < singles:
                _swap(tables, 2 * slot - lane, WIDTH)
                continue
            axis = (slot - singles) // WIDTH % 2
            first = 2 * (slot - axis * WIDTH) - lane
            _swap(tables, first, (2 - axis) * WIDTH)
            _swap(tables, first + (1 + axis) * WIDTH, (2 - axis) * WIDTH)


@part
def _swap(tables: Floats, place: int, step: int) -> None:
    tables[place], tables[place + step] = tables[place + step], tables[place]


@bare_kernel
def multiply(ends: Indices, numbers: Floats, bounds: Floats) -> bool:
    """Multiply each ratio into its product. Returns whether all keep within `WIDEST`."""
    widest = 1.0
    for slot, end in enumerate(ends):
        ratio, variable = numbers[slot], end - len(ends)
        numbers[end] *= ratio
        bounds[variable] *= max(ratio, 1 / ratio)
        widest = max(widest, bounds[variable])
    return widest <= WIDEST


@bare_kernel
def sweep(
    plan: RatioPlan,
    local: Floats,
    buffers: Buffers,
    damping: float,
    max_product: bool,
    threshold: float,
) -> int:
    """Make sweeps, and count them. `local` caches the products of the unary messages."""
    old, new, spare, spans, residuals = buffers
    ends, count = plan.ends, len(plan.ends)
    unary_span, still_sweeps = spread(1.0), 0
    for done in range(len(residuals)):
        if still_sweeps < 2:
            for place in range(0, len(local), WIDTH):
                store(new, count + place, if_less(0.0, load(old, count + place), 1.0, 0.0))
            unary_span, moved = spread(1.0), spread(1.0)
            for slot in range(0, len(plan.fields), WIDTH):
                span = _send(ends, slot, old, load(plan.fields, slot), damping, new, spans)
                unary_span = maximum(unary_span, span)
                moved = maximum(moved, _span(load(old, slot), load(new, slot)))
            still_sweeps = still_sweeps + 1 if lane_max(moved) == 1 else 0
            for place in range(0, len(local), WIDTH):
                store(local, place, load(new, count + place))
        else:
            for place in range(0, len(local), WIDTH):
                store(new, count + place, load(local, place))
        widest = unary_span
        for slot in range(len(plan.fields), count, 2 * WIDTH):
            f01, f10, f11 = _table(plan, slot)
            # The pair (own ratio, product) is the message to the factor, undivided.
            i0, i1 = load(old, slot), gather(old, ends, slot)
            j0, j1 = load(old, slot + WIDTH), gather(old, ends, slot + WIDTH)
            to_i = plus(f10 * j0, f11 * j1, max_product) / plus(j0, f01 * j1, max_product)
            to_j = plus(f01 * i0, f11 * i1, max_product) / plus(i0, f10 * i1, max_product)
            widest = maximum(widest, _send(ends, slot, old, to_i, damping, new, spans))
            widest = maximum(widest, _send(ends, slot + WIDTH, old, to_j, damping, new, spans))
        residuals[done] = math.log(lane_max(widest))
        if residuals[done] <= threshold:
            return done + 1
        old, new, spare = new, spare, new
    return len(residuals)


@part
def _send(
    ends: Indices, slot: int, old: Floats, fresh: Lanes, damping: float, new: Floats, spans: Floats
) -> Lanes:
    """Store a row of messages, and return exp of their residuals."""
    before = load(old, slot)
    ratio, span = damped(before, fresh, damping), _span(before, fresh)
    store(new, slot, ratio)
    multiply_into(new, ends, slot, ratio)
    if len(spans):
        raise_to(spans, ends, slot, span)
    return span


@part
def _span(a: Lanes, b: Lanes) -> Lanes:
    return maximum(a, b) / minimum(a, b)


@bare_kernel
def free_energy(plan: RatioPlan, numbers: Floats, counting: Floats) -> tuple[float, float]:
    """The message form and the belief form. Σ bₐ ln(bₐ/fₐ) = Σᵢ bₐ(xᵢ=1) ln r(i→a) − ln Zₐ.

    The lanes' logarithm of 0 is finite, so an observed variable's 0 ln 0 is 0.
    """
    slot, by_messages, by_beliefs = 0, (0.0, 0.0), (0.0, 0.0)
    for occupied in plan.occupied:
        i = gather(numbers, plan.ends, slot) / load(numbers, slot)
        edges = log(i * load(numbers, slot) + 1.0)
        if slot < len(plan.fields):
            only_i = load(plan.fields, slot) * i
            z, mean = only_i + 1.0, only_i * log(i)
            slot += WIDTH
        else:
            f01, f10, f11 = _table(plan, slot)
            j = gather(numbers, plan.ends, slot + WIDTH) / load(numbers, slot + WIDTH)
            edges += log(j * load(numbers, slot + WIDTH) + 1.0)
            only_i, only_j, both = f10 * i, f01 * j, f11 * i * j
            z = only_i + only_j + both + 1.0
            mean = (only_i + both) * log(i) + (only_j + both) * log(j)
            slot += 2 * WIDTH
        ln_z, lanes = log(z), load(LANE_NUMBERS, 0)
        by_messages = added(by_messages, lane_sum(if_less(lanes, occupied, edges - ln_z, 0.0)))
        by_beliefs = added(by_beliefs, lane_sum(if_less(lanes, occupied, mean / z - ln_z, 0.0)))
    for row in range(0, len(counting), WIDTH):
        ratio, number = load(numbers, slot + row), load(counting, row)
        ln_z = log(ratio + 1.0)
        term = number * (ratio / (ratio + 1.0) * log(ratio) - ln_z)
        by_messages = added(by_messages, -lane_sum(if_less(number, math.inf, ln_z, 0.0)))
        by_beliefs = added(by_beliefs, lane_sum(if_less(number, math.inf, term, 0.0)))
    return by_messages[0] + by_messages[1], by_beliefs[0] + by_beliefs[1]


@bare_kernel
def as_beliefs(products: Floats, beliefs: Floats) -> None:
    for variable in range(len(beliefs) // 2):
        beliefs[2 * variable] = 1 / (1 + products[variable])
        beliefs[2 * variable + 1] = beliefs[2 * variable] * products[variable]
