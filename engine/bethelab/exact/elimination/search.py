"""The search for a quick way to eliminate, with effort in proportion to the time at stake.

Effort is reckoned from counts, not from a clock, so that one model always gets the same plan.
"""

import math

import numpy as np

from bethelab.exact.answer import Budget
from bethelab.exact.elimination.annealing import MOVE_SECONDS, annealed, movable_steps
from bethelab.exact.elimination.neighbourhood import neighbourhood
from bethelab.exact.elimination.ordering import InteractionGraph, Order
from bethelab.exact.elimination.tree import Tree, tree_of
from bethelab.markup import superscript
from bethelab.model import Structure
from bethelab.progress import Meter

_FEW_TERMS = 200
"""With fewer for each variable, a second order would cost more than it could save."""

_PART = 4096
"""So many variables of a huge graph are tried first, to tell at once if it is too wide."""

_SHARE = 0.1
"""One round of annealing takes at most this share of the time at stake."""

_SECOND_CHANCE = 0.5
"""With more seconds than this at stake, a round that gains little is not yet the last."""

_MOST_AT_STAKE = 2.0
_HOPELESS = 1e10
"""Annealing will not cut a price by this factor."""


def quickest_tree(network: Structure, budget: Budget, meter: Meter) -> Tree | str:
    """The quickest tree found, or else the cost of a sweep in words."""
    count = network.variable_count
    # Following a hopeless order to its end, only to tell its cost, is for small graphs.
    bound = 2.0**60 if count < 5000 else budget.seconds * 4e9
    if count > 4 * _PART:
        # A part of a sparse random graph has many loops once it holds some √N variables.
        part = neighbourhood(network, max(_PART, 16 * math.isqrt(count)), meter)
        orders, front = _orders(part, bound, meter)
        if not orders:
            size = f"{part.variable_count:,}"
            return (
                f"a table of about 2{superscript(front)} entries for {size} of the variables alone"
            )
    orders, front = _orders(network, bound, meter)
    if not orders:
        return f"a table of about 2{superscript(front)} entries"
    trees = [tree_of(network, order, meter) for order in orders]
    if len(trees) > 1:
        trees.sort(key=lambda tree: _price(tree, budget))
    return _improved(trees[0], budget, meter)


def _orders(network: Structure, bound: float, meter: Meter) -> tuple[list[Order], float]:
    """Promising orders of at most `bound` terms, and log₂ of the largest table on a sweep.

    Least fill suits most models, and a sweep from one end suits lattices.
    """
    graph, count = InteractionGraph(network, meter), network.variable_count
    distances, front = graph.sweep()
    orders = []
    for stage in (None, distances):
        if (order := graph.greedy(bound, stage, is_wide=front > 128)) is not None:
            orders.append(order)
            bound = min(bound, 3 * order.terms)
            # A sweep cannot win if its front is far larger than all of this order.
            if order.terms < _FEW_TERMS * count or front > 3 * math.log2(order.terms + 1):
                break
    return [order for order in orders if order.terms <= bound], front


def _improved(tree: Tree, budget: Budget, meter: Meter) -> Tree:
    """Anneal in ever longer rounds, for as long as they pay."""
    sweeps, idle_rounds = 500, 0
    while idle_rounds < 2 and (price := _price(tree, budget)) < _HOPELESS * budget.seconds:
        meter.advance()
        movable = movable_steps(tree)
        seconds = _SHARE * min(1e-9 * tree.nanoseconds[movable].sum(), _MOST_AT_STAKE)
        sweeps = min(2 * sweeps, int(seconds / MOVE_SECONDS / (len(movable) + 1)))
        if sweeps < 60:
            break
        rival = annealed(tree, sweeps, np.random.default_rng([sweeps, idle_rounds]), meter)
        if _price(rival, budget) < price:
            tree = rival
        if _price(rival, budget) > price / 1.5:
            idle_rounds += 1 if price > _SECOND_CHANCE else 2
    return tree


def _price(tree: Tree, budget: Budget) -> float:
    """Seconds with the first touch of memory, but dearer if twelve of the largest tables, as the
    marginals may need, would not fit.
    """
    largest = 8 * float(tree.entries[tree.steps].max(initial=1))
    return (tree.seconds + 5e-10 * largest) * max(1.0, 12 * largest / budget.memory) ** 2
