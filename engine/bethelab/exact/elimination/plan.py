"""What elimination will do and what it will cost, worked out before any table is made."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from bethelab.arrays import Ints, starts_of
from bethelab.exact.answer import SECONDS, Budget, TooLarge
from bethelab.exact.elimination.search import quickest_tree
from bethelab.exact.elimination.small_steps import mark_small
from bethelab.exact.elimination.tree import LARGE_STEP_NANOSECONDS, RIGHT, SMALL_STEP, Tree
from bethelab.model import Structure
from bethelab.progress import Meter


class Action(IntEnum):
    """What one step of a plan does."""

    MULTIPLY = auto()
    DROP = auto()
    REVERSE = auto()


Program = list[tuple[Action, int]]


@dataclass(frozen=True, eq=False)
class Plan:
    """The `small` steps come first, their tables laid out by `starts`; then the `program` runs."""

    tree: Tree
    small: Ints
    starts: Ints
    program: Program
    large_entries: float
    memory: float
    seconds: float


@dataclass(eq=False)
class _Remembered:
    """The elimination tree and plans found so far for one structure."""

    network: Structure
    reach: Budget
    tree: Tree | str
    plans: dict[bool, Plan] = field(default_factory=dict)


_remembered: WeakKeyDictionary[Structure, _Remembered] = WeakKeyDictionary()


def plan_for(
    network: Structure, owner: Structure, budget: Budget, meter: Meter, *, reverse: bool
) -> Plan:
    """The best plan found, within the budget or not. With `reverse` it also walks the steps back.

    It is remembered for as long as the `owner` lives and prunes to the same `network`.
    """
    # Fewer seconds than usual change the verdict, but not the search.
    reach = Budget(budget.memory, max(budget.seconds, SECONDS))
    known = _remembered.get(owner)
    if known is None or known.reach != reach or not network.same_as(known.network):
        known = _remembered[owner] = _Remembered(
            network, reach, quickest_tree(network, reach, meter)
        )
    if isinstance(known.tree, str):
        raise TooLarge(known.tree)
    if reverse not in known.plans:
        known.plans[reverse] = _plan(known.tree, budget, meter, reverse)
    return known.plans[reverse]


def _plan(tree: Tree, budget: Budget, meter: Meter, reverse: bool) -> Plan:
    limit = SMALL_STEP
    while True:
        is_small = np.ones(len(tree.entries), bool)
        meter.advance()
        is_small[tree.steps] = tree.terms[tree.steps] <= limit
        meter.advance()
        mark_small(tree.arrays[0], tree.steps, is_small)
        meter.advance()
        small = tree.steps[is_small[tree.steps]]
        if 16 * tree.entries[small].sum() <= budget.memory / 2 or limit <= 8:
            break
        limit //= 2
    meter.advance()
    sizes = np.zeros(len(is_small), np.int64)
    sizes[: tree.table_count], sizes[small] = tree.entries[: tree.table_count], tree.entries[small]
    meter.advance()
    starts = starts_of(sizes)
    meter.advance()
    fixed = 8.0 * (1 + reverse) * int(starts[-1])
    small_seconds = (3 if reverse else 1) * 1e-9 * float(tree.nanoseconds[small].sum())

    large = tree.steps[~is_small[tree.steps]].tolist()
    for thrift, split in ((4, 0.5), (16, 0.5), (64, 0.5), (256, 0.75), (256, 0.9)):
        held = budget.memory / 8 / thrift
        program = list(
            _there_and_back(tree, large, held, split) if reverse else _there(tree, large)
        )
        entries, seconds = _cost(tree, program, meter)
        if fixed + 8 * entries <= budget.memory or not reverse:
            break
    return Plan(tree, small, starts, program, entries, fixed + 8 * entries, small_seconds + seconds)


def _there(tree: Tree, steps: list[int]) -> Iterator[tuple[Action, int]]:
    """Do the steps, and drop each result once it is used."""
    made = set(steps)
    for step in steps:
        yield Action.MULTIPLY, step
        yield from ((Action.DROP, operand) for operand in tree.operands(step) if operand in made)


def _there_and_back(
    tree: Tree, steps: list[int], held: float, split: float
) -> Iterator[tuple[Action, int]]:
    """Do the steps and reverse them, keeping a run of results of at most `held` entries.

    A longer run is cut in two at the share `split`: what the first part leaves is a checkpoint for
    the second, and the first is done again when its turn comes. A later cut needs fewer
    checkpoints and more time.
    """
    total = np.cumsum(tree.entries[steps])
    if len(steps) <= 1 or total[-1] <= held:
        yield from ((Action.MULTIPLY, step) for step in steps)
        for step in reversed(steps):
            yield Action.DROP, step
            yield Action.REVERSE, step
        return
    middle = min(max(1, int(np.searchsorted(total, total[-1] * split))), len(steps) - 1)
    first, second = steps[:middle], steps[middle:]
    yield from _there(tree, first)
    yield from _there_and_back(tree, second, held, split)
    used = {operand for step in first for operand in tree.operands(step)}
    yield from ((Action.DROP, step) for step in first if step not in used)
    yield from _there_and_back(tree, first, held, split)


def _cost(tree: Tree, program: Program, meter: Meter) -> tuple[float, float]:
    """The most entries in memory at once, and the seconds."""
    if not program:
        return 0.0, 0.0
    actions, steps = np.fromiter(chain.from_iterable(program), np.int64).reshape(-1, 2).T
    meter.advance()
    multiplies, reverses = actions == Action.MULTIPLY.value, actions == Action.REVERSE.value
    operands = tree.arrays[0][steps, : RIGHT + 1]
    results, sizes = tree.entries[steps], tree.entries[operands]
    used_up = np.where(multiplies, 0, results)
    live = np.cumsum(multiplies * results + reverses * sizes.sum(axis=1) - used_up) + used_up
    # A step copies the model's own tables, and in logarithms needs its result's size once more.
    copied = (sizes * (operands < tree.table_count)).sum(axis=1)
    needed = live + copied + np.where(multiplies, results, sizes.max(axis=1))
    times = np.maximum(tree.nanoseconds[steps], LARGE_STEP_NANOSECONDS)
    peak = needed.max(initial=0, where=multiplies | reverses)
    return float(peak), 1e-9 * float(times @ (multiplies + 2 * reverses))
