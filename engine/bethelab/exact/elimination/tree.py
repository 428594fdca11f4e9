"""An elimination order as a tree of steps, each of which multiplies two tables.

A step sums over the variables that occur nowhere else: C(y) = Σₓ A(x, y) B(x, y).
"""

import heapq
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Floats, Ints
from bethelab.caching import cached_property
from bethelab.compiled import bare_kernel, inlined, kernel
from bethelab.exact.elimination.ordering import Order
from bethelab.model import Structure
from bethelab.progress import Meter

_Axes = NDArray[np.int32]
TreeArrays = tuple[Ints, _Axes, Ints]

# Columns of a node. Its axes are the rows from _START to _STOP, the last one fastest.
LEFT, RIGHT, _START, _STOP, _SIBLING = range(5)
# Columns of an axis: how many of the variable's tables lie below the node.
_VARIABLE, _SEEN = range(2)
# Columns of a variable.
_STATES, _TABLES, _RANK, _BUCKET = range(4)
# Columns of a node's costs.
_ENTRIES, _TERMS, _TIME = range(3)
# Columns of a step's axes, as `step_axes` gives them. A stride is 0 where a table lacks the axis.
LEFT_STRIDE, RIGHT_STRIDE, RESULT_STRIDE, LENGTH, VARIABLE = range(5)

_AT_ONCE = 8192

LARGE_STEP_NANOSECONDS = 20_000
SMALL_STEP = 2048
"""Up to this many terms, a step is done sooner than Python could set up a matrix product."""


@dataclass(frozen=True, eq=False)
class Tree:
    """The first nodes are the model's tables. The `steps` follow their operands; the last gives Z.

    `entries`, `terms` and `nanoseconds` are each node's size, products and estimated time.
    """

    arrays: TreeArrays
    table_count: int
    steps: Ints
    entries: Floats
    terms: Floats
    nanoseconds: Floats

    @cached_property
    def seconds(self) -> float:
        return float(self.nanoseconds[self.steps].sum()) * 1e-9

    @property
    def cardinalities(self) -> Ints:
        return self.arrays[2][:-1, _STATES]

    def all_operands(self) -> Ints:
        """One row for each node; −1 first in the rows that are no steps."""
        return self.arrays[0][:, : RIGHT + 1].copy()

    def scopes(self, chosen: Ints, width: int) -> tuple[Ints, Ints]:
        """The variables of the chosen nodes, in rows filled up to one width, and their numbers."""
        nodes, axes, _ = self.arrays
        starts, stops = nodes[chosen, _START], nodes[chosen, _STOP]
        rows = axes[:, _VARIABLE].take(starts[:, None] + np.arange(width), mode="clip")
        return rows.astype(np.int64), stops - starts

    def operands(self, step: int) -> list[int]:
        return [self.arrays[0].item(step, LEFT), self.arrays[0].item(step, RIGHT)]

    def axes(self, step: int) -> Ints:
        axes = np.empty((128, 5), np.int64)
        return axes[: step_axes(self.arrays, step, axes)]


def tree_of(structure: Structure, order: Order, meter: Meter) -> Tree:
    count, tables, edges = structure.variable_count, structure.factor_count, structure.edge_count
    variables = np.full((count + 1, 4), -1)
    variables[:-1, _STATES], variables[:-1, _TABLES] = structure.cardinalities, structure.degrees
    variables[order.variables, _RANK] = np.arange(count)
    meter.advance()
    nodes, costs = np.empty((4 * tables + 3, 5), np.int64), np.empty((4 * tables + 3, 3))
    for start in range(0, tables, _AT_ONCE):
        rows = slice(start, min(tables, start + _AT_ONCE))
        nodes[rows, LEFT], nodes[rows, _START] = -1, structure.edge_start[rows]
        nodes[rows, _STOP] = structure.edge_start[1:][rows]
        meter.advance()
    axes = np.empty((edges + 3 * (tables + 4) * order.widest, 2), np.int32)
    axes[:edges, _VARIABLE], axes[:edges, _SEEN] = structure.edge_variable, 1

    meter.advance()
    arrays, used = (nodes, axes, variables), tables
    for start in range(0, tables, _AT_ONCE):
        _put_in_buckets(arrays, costs, start, min(tables, start + _AT_ONCE))
        meter.advance()
    turns = np.append(order.variables, count)  # The last bucket collects the constants.
    for start in range(0, count + 1, _AT_ONCE):
        used = _merge_buckets(arrays, costs, turns[start : start + _AT_ONCE], used, order.widest)
        meter.advance()
    steps = np.flatnonzero(nodes[:used, LEFT] >= 0)
    meter.advance()
    return Tree((nodes[:used], axes, variables), tables, steps, *costs[:used].T)


def regrown(tree: Tree, operands: Ints) -> Tree:
    """The tree whose nodes have these operands instead, its steps numbered depth first."""
    (old_nodes, old_axes, variables), tables = tree.arrays, tree.table_count
    count, edges = tables + len(tree.steps), old_nodes[tables - 1, _STOP]
    nodes, costs = np.empty((count, 5), np.int64), np.empty((count, 3))
    axes = np.empty((edges + 64 * (len(tree.steps) + 2), 2), np.int32)
    nodes[:tables], axes[:edges] = old_nodes[:tables], old_axes[:edges]
    costs[:tables, _ENTRIES] = tree.entries[:tables]
    numbers = np.where(np.arange(len(operands)) < tables, np.arange(len(operands)), -1)
    _regrow((nodes, axes, variables), costs, operands, numbers, tables)
    kept = (nodes, axes[: nodes[-1, _STOP]].copy(), variables)
    return Tree(kept, tables, np.arange(tables, count), *costs.T.copy())


@kernel
def _regrow(arrays: TreeArrays, costs: Floats, operands: Ints, numbers: Ints, used: int) -> None:
    path = [len(operands) - 1]
    while path:
        left, right = operands[path[-1], LEFT], operands[path[-1], RIGHT]
        if numbers[left] < 0 or numbers[right] < 0:
            path.append(left if numbers[left] < 0 else right)
            continue
        _merge(arrays, costs, numbers[left], numbers[right], used)
        numbers[path.pop()] = used
        used += 1


@inlined
def nanoseconds_of(terms: float, entries: float) -> float:
    """The estimated time of a step whose three tables hold this many entries together."""
    if terms <= SMALL_STEP:
        return 200 + 10 * terms
    return LARGE_STEP_NANOSECONDS + 0.65 * entries + 0.025 * terms


@bare_kernel
def _merge(arrays: TreeArrays, costs: Floats, left: int, right: int, node: int) -> None:
    """Write the step that multiplies two nodes. Its axes stand in the order of elimination."""
    nodes, axes, variables = arrays
    start = stop = nodes[node - 1, _STOP]
    for operand in (left, right):
        for axis in range(nodes[operand, _START], nodes[operand, _STOP]):
            variable, place = axes[axis, _VARIABLE], stop
            rank = variables[variable, _RANK]
            while place > start and variables[axes[place - 1, _VARIABLE], _RANK] > rank:
                place -= 1
            if place > start and axes[place - 1, _VARIABLE] == variable:
                axes[place - 1, _SEEN] += axes[axis, _SEEN]
                continue
            for later in range(stop, place, -1):
                axes[later, _VARIABLE] = axes[later - 1, _VARIABLE]
                axes[later, _SEEN] = axes[later - 1, _SEEN]
            axes[place, _VARIABLE], axes[place, _SEEN] = variable, axes[axis, _SEEN]
            stop += 1
    terms, entries, place = 1.0, 1.0, start
    for axis in range(start, stop):
        variable = axes[axis, _VARIABLE]
        terms *= variables[variable, _STATES]
        if axes[axis, _SEEN] < variables[variable, _TABLES]:
            entries *= variables[variable, _STATES]
            axes[place, _VARIABLE], axes[place, _SEEN] = variable, axes[axis, _SEEN]
            place += 1
    nodes[node, LEFT], nodes[node, RIGHT] = left, right
    nodes[node, _START], nodes[node, _STOP] = start, place
    costs[node, _ENTRIES], costs[node, _TERMS] = entries, terms
    costs[node, _TIME] = nanoseconds_of(
        terms, entries + costs[left, _ENTRIES] + costs[right, _ENTRIES]
    )


@bare_kernel
def _merge_regrouped(
    arrays: TreeArrays, costs: Floats, large: int, small: int, node: int, widest: int
) -> int:
    """As `_merge`, but (A B) C becomes A (B C) where that is quicker. Returns the last node.

    That is how several variables come to be summed in one pass over a large table A.
    """
    nodes = arrays[0]
    _merge(arrays, costs, large, small, node)
    if costs[node, _TERMS] <= SMALL_STEP or nodes[large, LEFT] < 0:
        return node
    inner, outer = node + 1, node + 2
    kept, moved = nodes[large, LEFT], nodes[large, RIGHT]
    _merge(arrays, costs, moved, small, inner)
    _merge(arrays, costs, kept, inner, outer)
    quicker = costs[inner, _TIME] + costs[outer, _TIME] < costs[large, _TIME] + costs[node, _TIME]
    if not quicker or nodes[inner, _STOP] - nodes[inner, _START] > widest:
        return node
    nodes[large, LEFT] = nodes[node, LEFT] = -1
    return outer


@bare_kernel
def _put_in_buckets(arrays: TreeArrays, costs: Floats, start: int, stop: int) -> None:
    """A table waits at the first of its variables to be eliminated."""
    nodes, axes, variables = arrays
    for node in range(start, stop):
        first, entries = len(variables) - 1, 1.0
        for axis in range(nodes[node, _START], nodes[node, _STOP]):
            variable = axes[axis, _VARIABLE]
            entries *= variables[variable, _STATES]
            if axis == nodes[node, _START] or variables[variable, _RANK] < variables[first, _RANK]:
                first = variable
        costs[node, _ENTRIES] = entries
        nodes[node, _SIBLING], variables[first, _BUCKET] = variables[first, _BUCKET], node


@kernel
def _merge_buckets(arrays: TreeArrays, costs: Floats, turns: Ints, used: int, widest: int) -> int:
    """Multiply each bucket's tables, always the two smallest. Returns the number of nodes."""
    nodes, _, variables = arrays
    bucket = [(0.0, used)]
    bucket.pop()
    for variable in turns:
        node = variables[variable, _BUCKET]
        while node >= 0:
            heapq.heappush(bucket, (costs[node, _ENTRIES], node))
            node = nodes[node, _SIBLING]
        while bucket:
            node = heapq.heappop(bucket)[1]
            if not bucket:
                _put_in_buckets(arrays, costs, node, node + 1)
                break
            node = _merge_regrouped(arrays, costs, heapq.heappop(bucket)[1], node, used, widest)
            heapq.heappush(bucket, (costs[node, _ENTRIES], node))
            used = node + 1
    return used


@bare_kernel
def step_axes(arrays: TreeArrays, step: int, rows: Ints) -> int:
    """Write one row for each variable of a step, and return how many there are."""
    nodes, axes, variables = arrays
    count = 0
    for column in range(3):
        node, stride = step if column == RESULT_STRIDE else nodes[step, column], 1
        for axis in range(nodes[node, _STOP] - 1, nodes[node, _START] - 1, -1):
            variable, row = axes[axis, _VARIABLE], 0
            while row < count and rows[row, VARIABLE] != variable:
                row += 1
            if row == count:
                rows[row, LEFT_STRIDE] = rows[row, RIGHT_STRIDE] = rows[row, RESULT_STRIDE] = 0
                rows[row, LENGTH], rows[row, VARIABLE] = variables[variable, _STATES], variable
                count += 1
            rows[row, column] = stride
            stride *= rows[row, LENGTH]
    return count
