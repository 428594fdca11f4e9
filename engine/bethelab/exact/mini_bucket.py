"""An upper bound on ln Z by weighted mini-bucket elimination (Liu and Ihler, ICML 2011).

Where a variable's tables would multiply to something too large, they are split into G groups, and
each group is summed by itself. By Hölder's inequality that can only overestimate:

    Σₓ ∏ f_g(x) ≤ ∏ (Σₓ f_g(x)^G)^(1/G)

Before that, weight is moved between the groups, leaving their product as it is, until they agree
on the marginal of x. This *moment matching* tightens the bound.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Floats, Ints, starts_of
from bethelab.compiled import inlined, kernel
from bethelab.exact.answer import Budget, TooLarge
from bethelab.exact.barren import barren, eliminated
from bethelab.exact.elimination.network import Network, network_of
from bethelab.exact.elimination.ordering import InteractionGraph
from bethelab.exact.pruning import prune
from bethelab.exact.separation import separated
from bethelab.model import AnyGraph
from bethelab.model.packed import table_sizes
from bethelab.progress import Meter, Progress, silent

_ENTRY_SECONDS, _TABLE_SECONDS = 3e-8, 1e-6
_LARGEST_GROUP = 2**18
_MOST_AXES = 27
"""A table of the model has at most 2²⁶ entries."""

_OPEN_GROUPS = 8

# Columns of a table.
_FIRST_AXIS, _FIRST_VALUE, _SIBLING, _GROUP, _SENDER = range(5)
# Columns of a variable.
_STATES, _RANK, _BUCKET = range(3)
# Columns of a group; its variables follow, the one to be summed first.
_ENTRIES, _START, _AXIS_COUNT, _AXES = range(4)

_Pools = tuple[Ints, Ints, Floats, Ints]


@dataclass(frozen=True, eq=False)
class MiniBuckets:
    """The tables of a mini-bucket elimination: the network's own, and then the messages.

    Their scopes lie end to end in `axes`, and their logarithms in `values`. `senders` has the
    variable whose elimination made each table, or −1 for one of the network's.
    """

    axis_start: Ints
    axes: Ints
    value_start: Ints
    values: Floats
    senders: Ints

    @property
    def bound(self) -> float:
        """The upper bound on ln Z: the sum of the tables that have no variables left."""
        return math.fsum(self.values[self.value_start[:-1][np.diff(self.axis_start) == 0]])


def upper_bound(graph: AnyGraph, progress: Progress = silent, *, seconds: float = 1.0) -> float:
    """A number that ln Z does not pass, found in about this time; −∞ proves that Z = 0.

    It is ln Z itself if elimination takes no longer than that.
    """
    budget, meter = Budget(seconds=seconds), Meter(progress)
    if (model := prune(graph.freeze(), progress)) is None:
        return -math.inf
    model = barren(separated(model)).rest()[0]
    with suppress(TooLarge):
        ln_z = eliminated(model, False, budget, meter).ln_z
        return -math.inf if ln_z is None else ln_z
    network = network_of(model, meter)
    orders, tables = InteractionGraph(network.structure, meter), network.structure.factor_count
    limit = min(4096, max(16, int(seconds / _ENTRY_SECONDS / tables)))
    best, spent, last = math.inf, 0.0, 0.0
    # Larger groups mostly give a tighter bound, but not always.
    while limit <= _LARGEST_GROUP and spent + 4 * last <= seconds:
        buckets = mini_buckets(network, orders.greedy_then_sweep(limit), limit, meter)
        last = len(buckets.values) * _ENTRY_SECONDS + tables * _TABLE_SECONDS
        best, spent, limit = min(best, buckets.bound), spent + last, 4 * limit
        meter.report(spent / seconds)
    return best


def mini_buckets(
    network: Network, order: Ints, limit: int, meter: Meter, *, is_bound: bool = True
) -> MiniBuckets:
    """Eliminate in this order, with groups of at most `limit` entries (or of a single table).

    Unless it `is_bound`, the groups of a bucket are taken to be independent, each with its true
    marginal in the bucket. That mostly comes closer, but may err either way.
    """
    structure, count = network.structure, network.structure.factor_count
    variables = np.full((len(order) + 1, 3), -1)
    variables[:-1, _STATES], variables[order, _RANK] = (
        structure.cardinalities,
        np.arange(len(order)),
    )
    meter.advance()
    tables = np.full((count + 1, 5), -1)
    tables[:, _FIRST_AXIS] = structure.edge_start
    sizes = table_sizes(structure.arities, structure.cardinalities[structure.edge_variable])
    tables[:, _FIRST_VALUE] = starts_of(sizes)
    meter.advance()
    axes, values = structure.edge_variable.copy(), network.logs.copy()
    _put_in_buckets((tables, axes, values, variables), 0, count)

    meter.advance()
    done, batch = 0, max(1, 2**18 // max(limit, 64))
    while done < len(order):
        turns = order[done : done + batch]
        pools = (tables, axes, values, variables)
        finished, count, rows, entries = _eliminate(pools, turns, count, limit, is_bound)
        meter.advance()
        tables, values = _with_room(tables, rows), _with_room(values, entries)
        axes = _with_room(
            axes, structure.edge_count + _MOST_AXES * (len(tables) - structure.factor_count - 1)
        )
        done += finished
        meter.advance()
    axis_start, value_start = tables[: count + 1, [_FIRST_AXIS, _FIRST_VALUE]].T.copy()
    axes, values = axes[: axis_start[-1]], values[: value_start[-1]]
    return MiniBuckets(axis_start, axes, value_start, values, tables[:count, _SENDER].copy())


def _with_room(pool: NDArray[Any], length: int) -> NDArray[Any]:
    if length <= len(pool):
        return pool
    longer = np.empty((length * 3 // 2, *pool.shape[1:]), pool.dtype)
    longer[: len(pool)] = pool
    return longer


@kernel
def _put_in_buckets(pools: _Pools, start: int, stop: int) -> None:
    tables, axes, _, variables = pools
    for table in range(start, stop):
        first = -1
        for variable in axes[tables[table, _FIRST_AXIS] : tables[table + 1, _FIRST_AXIS]]:
            if first < 0 or variables[variable, _RANK] < variables[first, _RANK]:
                first = variable
        tables[table, _SIBLING], variables[first, _BUCKET] = variables[first, _BUCKET], table


@inlined
def _axis_of(groups: Ints, group: int, variable: int) -> int:
    """The place of a variable among a group's, or their number if it is not one of them."""
    axis = 0
    while axis < groups[group, _AXIS_COUNT] and groups[group, _AXES + axis] != variable:
        axis += 1
    return axis


@kernel
def _split(pools: _Pools, variable: int, limit: int) -> Ints:
    """Put each table of a bucket, newest first, in the group that it enlarges least."""
    tables, axes, _, variables = pools
    members, table = 0, variables[variable, _BUCKET]
    while table >= 0:
        members, table = members + 1, tables[table, _SIBLING]
    groups = np.empty((members, _AXES + _MOST_AXES), np.int64)
    count, table = 0, variables[variable, _BUCKET]
    while table >= 0:
        scope = axes[tables[table, _FIRST_AXIS] : tables[table + 1, _FIRST_AXIS]]
        best, least = count, np.inf
        for group in range(max(0, count - _OPEN_GROUPS), count):
            growth = 1.0
            for other in scope:
                if _axis_of(groups, group, other) == groups[group, _AXIS_COUNT]:
                    growth *= variables[other, _STATES]
            if growth < least and (growth == 1 or growth * groups[group, _ENTRIES] <= limit):
                best, least = group, growth
        if best == count:
            groups[best, _ENTRIES], groups[best, _AXIS_COUNT] = variables[variable, _STATES], 1
            groups[best, _AXES] = variable
            count += 1
        for other in scope:
            if _axis_of(groups, best, other) == groups[best, _AXIS_COUNT]:
                groups[best, _AXES + groups[best, _AXIS_COUNT]] = other
                groups[best, _AXIS_COUNT] += 1
                groups[best, _ENTRIES] *= variables[other, _STATES]
        tables[table, _GROUP], table = best, tables[table, _SIBLING]
    return groups[:count]


@kernel
def _multiply_in(pools: _Pools, table: int, groups: Ints, joint: Floats, offsets: Ints) -> None:
    """Add a table's logarithms to its group's."""
    tables, axes, values, variables = pools
    group, count = tables[table, _GROUP], 1
    offsets[0] = tables[table, _FIRST_VALUE]
    for axis in range(groups[group, _AXIS_COUNT] - 1, -1, -1):
        variable, stride = groups[group, _AXES + axis], 0
        for other in axes[tables[table, _FIRST_AXIS] : tables[table + 1, _FIRST_AXIS]]:
            stride = 1 if other == variable else stride * variables[other, _STATES]
        for entry in range(count * (variables[variable, _STATES] - 1)):
            offsets[np.uint64(count + entry)] = offsets[entry] + stride
        count *= variables[variable, _STATES]
    for entry in range(count):
        joint[entry] += values[np.uint64(offsets[entry])]


@inlined
def _power_sum(logs: Floats, start: int, count: int, stride: int, power: int) -> float:
    """ln (Σ f^power)^(1/power)."""
    top, total = -np.inf, 0.0
    for index in range(count):
        top = max(top, logs[start + index * stride])
    if top == -np.inf:
        return top
    for index in range(count):
        below = logs[start + index * stride] - top
        total += math.exp(power * below) if below else 1.0
    return top + math.log(total) / power


@kernel
def _match_moments(joints: Floats, groups: Ints, states: int, power: int) -> None:
    """Give every group the product of their marginals, to the 1/`power`, and an equal total."""
    count = len(groups)
    moments, shared = np.empty((states, count)), np.zeros(states)
    for state in range(states):
        for group in range(count):
            run = groups[group, _ENTRIES] // states
            start = groups[group, _START] + state * run
            moments[state, group] = _power_sum(joints, start, run, 1, power)
            shared[state] += moments[state, group] / power
    excess = 0.0 if power == count else _power_sum(shared, 0, states, 1, 1) * (1 - 1 / count)
    for state in range(states):
        for group in range(count):
            run, wanted = groups[group, _ENTRIES] // states, shared[state]
            part = joints[groups[group, _START] + state * run :]
            change = wanted - excess - moments[state, group] if wanted > -np.inf else wanted
            for entry in range(run):
                part[entry] += change


@kernel
def _eliminate(
    pools: _Pools, turns: Ints, count: int, limit: int, is_bound: bool
) -> tuple[int, int, int, int]:
    """Returns the turns finished and the number of tables; then the rows and values needed, if the
    pools are too short to go on.
    """
    tables, axes, values, variables = pools
    for turn, variable in enumerate(turns):
        groups, states = _split(pools, variable, limit), variables[variable, _STATES]
        entries = 0
        for group in range(len(groups)):
            groups[group, _START] = entries
            entries += groups[group, _ENTRIES]
        rows, needed = count + len(groups) + 1, tables[count, _FIRST_VALUE] + entries // states
        if rows > len(tables) or needed > len(values):
            return turn, count, rows, needed

        joints, offsets = np.empty(entries), np.empty(entries, np.int64)
        for entry in range(entries):
            joints[entry] = 0.0
        table = variables[variable, _BUCKET]
        while table >= 0:
            joint = joints[groups[tables[table, _GROUP], _START] :]
            _multiply_in(pools, table, groups, joint, offsets)
            table = tables[table, _SIBLING]
        power = len(groups) if is_bound else 1
        if len(groups) > 1:
            _match_moments(joints, groups, states, power)

        for group in range(len(groups)):
            first_axis, first_value = tables[count, _FIRST_AXIS], tables[count, _FIRST_VALUE]
            run, start = groups[group, _ENTRIES] // states, groups[group, _START]
            for axis in range(1, groups[group, _AXIS_COUNT]):
                axes[first_axis + axis - 1] = groups[group, _AXES + axis]
            for entry in range(run):
                values[first_value + entry] = _power_sum(joints, start + entry, states, run, power)
            tables[count, _SENDER] = variable
            count += 1
            tables[count, _FIRST_AXIS] = first_axis + groups[group, _AXIS_COUNT] - 1
            tables[count, _FIRST_VALUE] = first_value + run
        _put_in_buckets(pools, count - len(groups), count)
    return len(turns), count, 0, 0
