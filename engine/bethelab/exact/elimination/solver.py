"""Variable elimination: sum the variables out one after another.

Walking the steps back gives ∂Z/∂(each table), and so all marginals at once (Darwiche, J. ACM 50,
280 (2003)). With max in place of Σ, walking back gives the most probable configuration.
"""

import math
from contextlib import suppress

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.exact.answer import Answer, Budget, TooLarge, contradiction
from bethelab.exact.elimination.draws import Draws
from bethelab.exact.elimination.large_steps import LargeSteps, Table
from bethelab.exact.elimination.network import Network, network_of
from bethelab.exact.elimination.plan import Action, Plan, plan_for
from bethelab.exact.elimination.small_steps import SmallSteps
from bethelab.exact.elimination.terms import choose_states
from bethelab.exact.pruning import Pruned
from bethelab.model import Kind, Structure
from bethelab.progress import Meter
from bethelab.result import Status

NAME = "elimination"
_LOG_TERM_SECONDS = 2e-9
_QUICK_VARIABLES = 50_000
_SLOWNESS = 2.5
"""A plan's seconds are those of a quick computer. On the benchmarks' it takes this much longer."""


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer:
    network, note = network_of(model, meter), "by variable elimination"
    plan = _affordable_plan(model, network, budget, meter, reverse=False)
    seconds = _SLOWNESS * plan.seconds
    if marginals:
        both_ways = plan_for(network.structure, model.original, budget, meter, reverse=True)
        if excess := budget.with_way_back().excess(both_ways.memory, both_ways.seconds):
            marginals, note = False, f"{note}; no marginals, which need {excess}"
        else:
            plan = both_ways
    run = _Run(network, plan, budget, meter, maximise=False)
    if run.log_total == -math.inf:
        return contradiction(NAME)
    found = run.marginals(model.structure) if marginals else None
    return Answer(Status.EXACT, NAME, note, run.log_total, found, seconds)


def solve_if_quick(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    """Elimination where it takes a moment only, and so beats any other solver that could apply."""
    if model.structure.variable_count > _QUICK_VARIABLES:
        return None
    with suppress(TooLarge):
        answer = solve(model, marginals, Budget(budget.memory, min(budget.seconds, 0.2)), meter)
        return None if marginals and answer.lacks_marginals else answer
    return None


def best_configuration(model: Pruned, budget: Budget, meter: Meter) -> tuple[Ints, float]:
    """The states of a configuration of greatest weight, and ln of that weight."""
    network = network_of(model, meter)
    _affordable_plan(model, network, budget, meter, reverse=False)
    plan = _affordable_plan(model, network, budget, meter, reverse=True)
    run = _Run(network, plan, budget, meter, maximise=True)
    return run.best_states()[: model.structure.variable_count], run.log_total


def drawn_configurations(
    model: Pruned, count: int, random: np.random.Generator, budget: Budget, meter: Meter
) -> Ints | None:
    """Independent samples, with a row for each variable. None if Z = 0."""
    network = network_of(model, meter)
    _affordable_plan(model, network, budget, meter, reverse=False)
    plan = _affordable_plan(model, network, budget, meter, reverse=True)
    draws = Draws(network.structure.variable_count, count, random, meter)
    run = _Run(network, plan, budget, meter, maximise=False, draws=draws)
    if run.log_total == -math.inf:
        return None
    run.draw_small_steps(draws)
    return draws.states[: model.structure.variable_count]


def table_marginals(model: Pruned, budget: Budget, meter: Meter) -> tuple[Ints, Floats]:
    """p(xₐ) ∝ fₐ ∂Z/∂fₐ for each table of the model, end to end, and where each starts."""
    network = network_of(model, meter)
    plan = _affordable_plan(model, network, budget, meter, reverse=True)
    run = _Run(network, plan, budget, meter, maximise=False)
    first = network.structure.variable_count
    starts = plan.starts[first : first + np.count_nonzero(model.kinds == Kind.TABLE) + 1]
    logs = run.derivatives(first + len(starts) - 1)[starts[0] : starts[-1]] + model.logs
    return starts - starts[0], normalised(logs, starts - starts[0])


def _affordable_plan(
    model: Pruned, network: Network, budget: Budget, meter: Meter, *, reverse: bool
) -> Plan:
    meter.advance()
    plan = plan_for(network.structure, model.original, budget, meter, reverse=reverse)
    (budget.with_way_back() if reverse else budget).allow(plan.memory, plan.seconds)
    return plan


class _Run:
    """One pass through a plan. `log_total` is ln Z, or ln of the greatest weight.

    The way back chooses states if it is to `maximise`, adds to the `draws` if there are any, and
    otherwise differentiates.
    """

    def __init__(
        self,
        network: Network,
        plan: Plan,
        budget: Budget,
        meter: Meter,
        *,
        maximise: bool,
        draws: Draws | None = None,
    ) -> None:
        meter.expect(plan.seconds * 1e9)
        self._tree, self._maximise, self._small_steps = plan.tree, maximise, plan.small
        self._small = SmallSteps(plan.tree, plan.small, plan.starts, network.logs, meter)
        self._large = LargeSteps(
            plan.large_entries,
            meter,
            is_roomy=4 * plan.memory < budget.memory,
            has_zeros=network.logs.min() == -math.inf,
        )
        self._budget, self._terms_in_logarithms = budget, 0.0
        self._all_terms = float(plan.tree.terms[plan.tree.steps].sum())
        self._tables: dict[int, Table] = {}
        self._states = np.zeros(network.structure.variable_count, np.int64)
        root = len(plan.tree.entries) - 1
        self._derivatives = {root: Table(np.zeros(1))}

        shift = self._small.forward(maximise=maximise)
        if not plan.program:
            self._small.derivatives[-1] = 0.0
            self.log_total = shift + float(self._small.values[-1])
        for action, step in plan.program:
            if action is Action.MULTIPLY:
                self._multiply(step)
            elif action is Action.DROP:
                self._large.release(self._tables.pop(step))
            elif draws:
                self._draw(step, draws)
            elif maximise:
                left, right = self._operands(step)
                choose_states(left.values, right.values, self._tree.axes(step), self._states)
            else:
                self._differentiate(step)
            if step == root and action is Action.MULTIPLY:
                total = self._tables[root]
                self._large.take_logarithms(total)
                self.log_total = shift + total.shift + float(total.values[0])
                if self.log_total == -math.inf:
                    break

    def derivatives(self, tables: int) -> Floats:
        """ln ∂Z/∂(table), each up to a constant, for this many of the network's first tables."""
        self._small.backward(tables)
        return self._small.derivatives

    def marginals(self, structure: Structure) -> Floats:
        starts = structure.state_start
        return normalised(self.derivatives(structure.variable_count)[: starts[-1]], starts)

    def best_states(self) -> Ints:
        self._small.choose_states(self._states)
        return self._states

    def draw_small_steps(self, draws: Draws) -> None:
        for step in self._small_steps[::-1].tolist():
            self._draw(step, draws)

    def _draw(self, step: int, draws: Draws) -> None:
        left, right = self._operands(step)
        self._large.take_logarithms(left)
        self._large.take_logarithms(right)
        draws.from_step(left.values, right.values, self._tree.axes(step))

    def _operands(self, step: int) -> list[Table]:
        return [
            self._tables.get(node) or Table(self._small.values[self._small.place_of(node)].copy())
            for node in self._tree.operands(step)
        ]

    def _multiply(self, step: int) -> None:
        left, right = self._operands(step)
        axes, work = self._tree.axes(step), self._tree.nanoseconds[step]
        self._tables[step] = self._large.product(left, right, axes, work, maximise=self._maximise)
        if self._tables[step].reach is None:
            self._terms_in_logarithms += self._tree.terms[step]
            if self._terms_in_logarithms * _LOG_TERM_SECONDS > self._budget.seconds / 50:
                # Only the run can show that the weights' range is too wide for matrix products.
                self._budget.allow(0, self._all_terms * _LOG_TERM_SECONDS)

    def _differentiate(self, step: int) -> None:
        """∂Z/∂A = Σ ∂Z/∂C × B, for C = Σ A × B."""
        derivative, operands = self._derivatives.pop(step), self._operands(step)
        axes, work = self._tree.axes(step), self._tree.nanoseconds[step]
        for side, node in enumerate(self._tree.operands(step)):
            turned = axes[:, [2, 1 - side, side, 3, 4]]
            found = self._large.product(derivative, operands[1 - side], turned, work, back=True)
            if node in self._tables:
                self._derivatives[node] = found
            else:
                self._large.take_logarithms(found)
                self._small.derivatives[self._small.place_of(node)] = found.values
                self._large.release(found)
        self._large.release(derivative)


def normalised(logs: Floats, row_start: Ints) -> Floats:
    """Probabilities from rows of log weights."""
    starts, lengths = row_start[:-1], np.diff(row_start)
    weights = np.exp(logs - np.repeat(np.maximum.reduceat(logs, starts), lengths))
    return np.asarray(weights / np.repeat(np.add.reduceat(weights, starts), lengths))
