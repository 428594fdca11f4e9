"""The parallel sweep on plain weights, `WIDTH` factors at a time.

Range. Every number is at most 1, so whatever underflows inside a sum is nothing beside a result
of at least `TINY`. A sweep is valid if each message and product comes out that large, except
where it was zero before: zeros never revive. So a new zero, true or not, is left to logarithms.

Zeros. A zero in a message is stored as −1, and a state that two zeros or an observation rule out
has the product 0. Then max(0, product/own) is the product of the other messages in every case.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints
from bethelab.bp.fast.blocks import VACANT
from bethelab.bp.fast.packed import Buffers, added, damped, plus, raise_to
from bethelab.bp.fast.simd import (
    LANE_NUMBERS,
    WIDTH,
    Indices,
    Lanes,
    absolute,
    any_less,
    exp,
    gather,
    if_less,
    lane_max,
    lane_sum,
    load,
    log,
    maximum,
    minimum,
    multiply_into,
    prefetch,
    spread,
    store,
)
from bethelab.bp.logs.kinds import PARITY, TABLE
from bethelab.compiled import bare_kernel, part

TINY = 1e-140
ZERO_MARK = -1.0
_AHEAD = 1024  # entries; the hint speeds up a table that has outgrown the cache


class WeightPlan(NamedTuple):
    """The model, as the kernels take it.

    `states` has an entry for each axis of each block, and `ends` a row for each such state. The two
    rows of a literal are false and true. Vacant lanes send ones to a spare product. The first
    `local_blocks` hold the factors on one variable or none. A block whose tables lie apart has a
    number of `leading` axes, which index the rows of a matrix; any other has 0.
    """

    kinds: NDArray[np.int8]
    arities: Ints
    occupied: Floats
    leading: Ints
    states: Ints
    ends: Indices
    local_blocks: int
    tables: Floats = np.empty(0)
    table_start: Ints = np.empty(0, np.int64)  # of each block; several may have the same


class Space(NamedTuple):
    """Work space for one block. `sides` and `columns` serve tables that lie apart."""

    incoming: Floats
    outgoing: Floats
    outer: Floats
    reduced: Floats
    sides: Floats
    columns: Floats
    local: Floats


class Places(NamedTuple):
    """What relates the packed messages to the log messages: `edges` has a row for each axis."""

    edges: Ints
    states: Ints
    negated: Bools
    message_start: Ints


@bare_kernel
def lay_out(places: Places, state_start: Ints, edge_variable: Ints, ends: Indices) -> None:
    start = 0
    for axis, count in enumerate(places.states):
        for lane in range(WIDTH):
            edge = places.edges[axis, lane]
            for row in range(count):
                state = state_start[-1]
                if edge != VACANT:
                    state = state_start[edge_variable[edge]] + (row ^ places.negated[edge])
                ends[start + WIDTH * row + lane] = len(ends) + state
        start += WIDTH * count


@bare_kernel
def reorder(places: Places, by_edge: Floats, packed: Floats, is_packing: bool) -> None:
    """Copy messages into the order of the blocks, with 0 in vacant lanes, or back out of it."""
    start = 0
    for axis, count in enumerate(places.states):
        for lane in range(WIDTH):
            edge = places.edges[axis, lane]
            for row in range(count):
                slot, entry = start + WIDTH * row + lane, VACANT
                if edge != VACANT:
                    entry = places.message_start[edge] + (row ^ places.negated[edge])
                if is_packing:
                    packed[slot] = 0.0 if entry == VACANT else by_edge[entry]
                elif entry != VACANT:
                    by_edge[entry] = packed[slot]
        start += WIDTH * count


@bare_kernel
def enter(plan: WeightPlan, numbers: Floats) -> bool:
    """Turn log messages into weights and multiply them into the products. False if out of range."""
    slot, ends = 0, plan.ends
    for count in plan.states:
        top = spread(-1e300)
        for row in range(slot, slot + WIDTH * count, WIDTH):
            top = maximum(top, load(numbers, row))
        for row in range(slot, slot + WIDTH * count, WIDTH):
            value = load(numbers, row)
            weight = exp(maximum(value - top, 2 * math.log(TINY)))
            store(numbers, row, if_less(value, -1e300, ZERO_MARK, weight))
        slot += WIDTH * count
    for slot, end in enumerate(ends):
        weight, product = numbers[slot], numbers[end]
        numbers[end] = 0.0 if weight < 0 and product < 0 else product * weight
        if 0 < weight < TINY or 0 < abs(numbers[end]) < TINY:
            return False
    return True


@bare_kernel
def sweep(
    plan: WeightPlan,
    space: Space,
    buffers: Buffers,
    damping: float,
    max_product: bool,
    threshold: float,
) -> tuple[int, bool]:
    """Returns the number of valid sweeps, and whether the last one tried was valid.

    The local factors soon stop changing. Once both arrays hold their messages, they are skipped.
    """
    old, new, spare, spans, residuals = buffers
    products = range(len(plan.ends), len(old), WIDTH)
    still_sweeps, after_local, local_span = 0, (0, 0, 0), spread(1.0)
    for done in range(len(residuals)):
        is_still = still_sweeps >= 2
        for place in products:
            possible = if_less(0.0, absolute(load(old, place)), 1.0, 0.0)
            store(new, place, load(space.local, place - products.start) if is_still else possible)
        first, slot, axis = after_local if is_still else (0, 0, 0)
        widest, least = local_span if is_still else spread(1.0), spread(1.0)
        for block in range(first, len(plan.arities)):
            if block == plan.local_blocks and not is_still:
                after_local, local_span = (block, slot, axis), widest
                still_sweeps = 0 if _differ(old, new, slot) else still_sweeps + 1
                for place in products:
                    store(space.local, place - products.start, load(new, place))
            arity = plan.arities[block]
            shape = plan.states[axis : axis + arity]
            _update_block(plan, block, shape, slot, old, max_product, space)
            row = 0
            for count in shape:
                span, smallest = _send(
                    plan.ends, slot, count, old, space.outgoing, row, damping, new
                )
                widest, least = maximum(widest, span), minimum(least, smallest)
                if len(spans):
                    raise_to(spans, plan.ends, slot, span)
                slot, row = slot + WIDTH * count, row + WIDTH * count
            axis += arity
        for place in products:
            size = absolute(load(new, place))
            least = minimum(least, if_less(0.0, absolute(load(old, place)), size, 1.0))
        if any_less(least, TINY):
            return done, False
        residuals[done] = math.log(lane_max(widest))
        if residuals[done] <= threshold:
            return done + 1, True
        old, new, spare = new, spare, new
    return len(residuals), True


@part
def _differ(old: Floats, new: Floats, end: int) -> bool:
    gap = spread(0.0)
    for row in range(0, end, WIDTH):
        gap = maximum(gap, absolute(load(old, row) - load(new, row)))
    return any_less(0.0, gap)


@part
def _send(
    ends: Indices,
    slot: int,
    count: int,
    old: Floats,
    outgoing: Floats,
    row: int,
    damping: float,
    new: Floats,
) -> tuple[Lanes, Lanes]:
    """Store one axis's messages. Returns exp of their residuals, and their smallest weights."""
    top = load(outgoing, row)
    for step in range(WIDTH, WIDTH * count, WIDTH):
        top = maximum(top, load(outgoing, row + step))
    scale = spread(1.0) / top
    most, least, smallest = spread(0.0), spread(math.inf), spread(1.0)
    for step in range(0, WIDTH * count, WIDTH):
        before, fresh = load(old, slot + step), load(outgoing, row + step)
        smallest = minimum(smallest, if_less(before, 0.0, 1.0, fresh))
        growth = fresh / before
        most, least = maximum(most, growth), minimum(least, if_less(before, 0.0, least, growth))
        weight = if_less(before, 0.0, ZERO_MARK, damped(before, fresh * scale, damping))
        store(new, slot + step, weight)
        multiply_into(new, ends, slot + step, weight)
    return most / least, smallest


@part
def _update_block(
    plan: WeightPlan,
    block: int,
    shape: Ints,
    slot: int,
    old: Floats,
    max_product: bool,
    space: Space,
) -> None:
    """Fill `incoming` (each message sums to 1) and `outgoing`."""
    incoming, end = space.incoming, 0
    for count in shape:
        start, end, total = end, end + WIDTH * count, spread(0.0)
        for row in range(start, end, WIDTH):
            others = maximum(gather(old, plan.ends, slot + row) / load(old, slot + row), 0.0)
            store(incoming, row, others)
            total += others
        scale = spread(1.0) / total
        for row in range(start, end, WIDTH):
            store(incoming, row, load(incoming, row) * scale)
    if plan.kinds[block] == TABLE:
        table, leading = plan.tables[plan.table_start[block] :], plan.leading[block]
        if leading:
            _to_sides(table, int(plan.occupied[block]), shape, leading, max_product, space)
            table = space.sides
        start = 0
        for side in range(2 if leading else 1):
            axes = shape[leading:] if side or not leading else shape[:leading]
            room, start = _from_tables(table, axes, start, max_product, space)
            table = table[room:]
    else:
        _from_constraints(plan.kinds[block] == PARITY, end, max_product, space)
    if plan.occupied[block] < WIDTH:
        for row in range(0, end, WIDTH):
            fresh = load(space.outgoing, row)
            fresh = if_less(load(LANE_NUMBERS, 0), plan.occupied[block], fresh, 1.0)
            store(space.outgoing, row, fresh)


@part
def _to_sides(
    tables: Floats, count: int, shape: Ints, leading: int, max_product: bool, space: Space
) -> None:
    """Sum each of `count` large tables down to two small ones, which send the same messages.

    A table is a matrix, from its `leading` axes to the others. Its product with the messages on
    either side is a table on the other. The lanes run along its rows, so none is vacant.
    """
    sides, outer, columns = space.sides, space.outer, space.columns
    level, size, start = _outer_products(shape[:leading], 0, space)
    for row in range(0, size, WIDTH):
        store(sides, row, load(outer, level + row))
    level, other_size, _ = _outer_products(shape[leading:], start, space)
    width, entry = other_size // WIDTH, 0
    whole = width - width % WIDTH
    weights, sums = columns[:width], columns[width:]
    for column in range(0, other_size, WIDTH):
        store(sides, size + column, 1.0)
    for lane in range(count):
        for column in range(width):
            weights[column], sums[column] = outer[level + WIDTH * column + lane], 0.0
        for row in range(lane, size, WIDTH):
            weight, totals = sides[row], spread(0.0)
            for column in range(0, whole, WIDTH):
                prefetch(tables, entry + column + _AHEAD)
                values = load(tables, entry + column)
                totals = plus(totals, values * load(weights, column), max_product)
                store(sums, column, plus(load(sums, column), values * weight, max_product))
            total = lane_max(totals) if max_product else lane_sum(totals)
            for column in range(whole, width):
                across = tables[entry + column] * weights[column]
                down = tables[entry + column] * weight
                total = max(total, across) if max_product else total + across
                sums[column] = max(sums[column], down) if max_product else sums[column] + down
            sides[row], entry = total, entry + width
        for column in range(width):
            sides[size + WIDTH * column + lane] = sums[column]


@part
def _outer_products(shape: Ints, start: int, space: Space) -> tuple[int, int, int]:
    """Of the messages from `start` on the first 0, 1, 2… of these axes, end to end in `outer`.

    Returns the place and the size of the last product, and where the messages end.
    """
    incoming, outer = space.incoming, space.outer
    store(outer, 0, 1.0)
    level, size = 0, WIDTH
    for count in shape:
        target = level + size
        for row in range(level, level + size, WIDTH):
            weight = load(outer, row)
            for state in range(start, start + WIDTH * count, WIDTH):
                store(outer, target, weight * load(incoming, state))
                target += WIDTH
        level, size, start = level + size, size * count, start + WIDTH * count
    return level, size, start


@part
def _from_tables(
    table: Floats, shape: Ints, start: int, max_product: bool, space: Space
) -> tuple[int, int]:
    """All of a table's messages, which lie from `start` on, in one pass over it.

    The axes are summed out from the last. What is left at each, weighed by the outer product of
    the messages on the axes before it, is that axis's message. Returns the room that the tables
    take, and where their messages end.
    """
    incoming, outgoing, outer, reduced = space.incoming, space.outgoing, space.outer, space.reduced
    level, size, start = _outer_products(shape[:-1], start, space)
    room = size * shape[-1] if len(shape) else WIDTH
    end = stop = start + WIDTH * shape[-1] if len(shape) else start
    for axis in range(len(shape) - 1, -1, -1):
        start, entry = end - WIDTH * shape[axis], 0
        for state in range(start, end, WIDTH):
            store(outgoing, state, 0.0)
        for row in range(0, size, WIDTH):
            weight, total = load(outer, level + row), spread(0.0)
            for state in range(start, end, WIDTH):
                value = load(table, entry)
                total = plus(total, value * load(incoming, state), max_product)
                store(outgoing, state, plus(load(outgoing, state), value * weight, max_product))
                entry += WIDTH
            store(reduced, row, total)
        if axis:
            table, end, size = reduced, start, size // shape[axis - 1]
            level -= size
    return room, stop


@part
def _from_constraints(is_parity: bool, end: int, max_product: bool, space: Space) -> None:
    """Join the literals before each one with those after it, as the logarithmic kernel does."""
    incoming, outgoing = space.incoming, space.outgoing
    joined = spread(1.0), spread(0.0)
    for row in range(end - 2 * WIDTH, -1, -2 * WIDTH):
        store(outgoing, row, joined[0])
        store(outgoing, row + WIDTH, joined[1])
        joined = _join(joined, incoming, row, is_parity, max_product)
    joined = spread(1.0), spread(0.0)
    for row in range(0, end, 2 * WIDTH):
        no, yes = _join(joined, outgoing, row, is_parity, max_product)
        store(outgoing, row, no if is_parity else yes)
        store(outgoing, row + WIDTH, yes if is_parity else plus(no, yes, max_product))
        joined = _join(joined, incoming, row, is_parity, max_product)


@part
def _join(
    pair: tuple[Lanes, Lanes], rows: Floats, row: int, is_parity: bool, max_product: bool
) -> tuple[Lanes, Lanes]:
    no, yes = load(rows, row), load(rows, row + WIDTH)
    neither, both = pair[0] * no, pair[1] * yes
    just_one = plus(pair[0] * yes, pair[1] * no, max_product)
    if is_parity:
        return plus(neither, both, max_product), just_one
    return neither, plus(just_one, both, max_product)


@bare_kernel
def as_beliefs(products: Floats, state_start: Ints, beliefs: Floats) -> None:
    for variable in range(len(state_start) - 1):
        states = range(state_start[variable], state_start[variable + 1])
        total = _total(products, states)
        for state in states:
            beliefs[state] = max(products[state], 0.0) / total


@part
def _total(products: Floats, states: range) -> float:
    total = 0.0
    for state in states:
        total += max(products[state], 0.0)
    return total


@bare_kernel
def free_energy(
    plan: WeightPlan, space: Space, numbers: Floats, state_start: Ints, degrees: Ints
) -> tuple[float, float]:
    """The message form and the belief form, or NaN if some Zₐ is out of range.

    Σ bₐ ln(bₐ/fₐ) = Σᵢ Σ bₐ(xᵢ) ln m(i→a)(xᵢ) − ln Zₐ.
    """
    slot = axis = 0
    by_messages = by_beliefs = 0.0, 0.0
    for block, arity in enumerate(plan.arities):
        shape = plan.states[axis : axis + arity]
        _update_block(plan, block, shape, slot, numbers, False, space)
        end, z, edges, mean = 0, spread(1.0), spread(0.0), spread(0.0)
        for count in shape:
            start, end, z, overlap = end, end + WIDTH * count, spread(0.0), spread(0.0)
            for row in range(start, end, WIDTH):
                incoming = load(space.incoming, row)
                share = incoming * load(space.outgoing, row)
                z, mean = z + share, mean + share * log(maximum(incoming, TINY * TINY))
                overlap += incoming * maximum(load(numbers, slot + row), 0.0)
            edges += log(overlap)
        if any_less(z, TINY * TINY):
            return math.nan, math.nan
        ln_z, lanes, occupied = log(z), load(LANE_NUMBERS, 0), plan.occupied[block]
        by_messages = added(by_messages, lane_sum(if_less(lanes, occupied, edges - ln_z, 0.0)))
        by_beliefs = added(by_beliefs, lane_sum(if_less(lanes, occupied, mean / z - ln_z, 0.0)))
        slot, axis = slot + end, axis + arity
    products = numbers[slot:]
    for variable in range(len(degrees)):
        states = range(state_start[variable], state_start[variable + 1])
        total, negentropy = _total(products, states), 0.0
        for state in states:
            if products[state] > 0:
                negentropy += products[state] / total * math.log(products[state] / total)
        by_messages = added(by_messages, -math.log(total))
        by_beliefs = added(by_beliefs, (1 - degrees[variable]) * negentropy)
    return by_messages[0] + by_messages[1], by_beliefs[0] + by_beliefs[1]
