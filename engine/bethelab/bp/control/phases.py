"""The search for the stable fixed point of lowest Bethe free energy.

The Bethe approximation to −ln Z is the lowest F, not the first that a run meets. Past a first-order
transition, for one, uniform messages are still a stable fixed point, and an ordered one lies far
below it. So short trial runs set out from other starts, and the lowest is run to its end.
"""

import math
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.bp.control.fusion import fused
from bethelab.bp.control.ordered_starts import is_code, leaning_towards, ordered_configurations
from bethelab.bp.logs import schedules
from bethelab.bp.messages import LogMessages, Messages, SweepRule, message_entries
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.sweeping import sweep, without_history
from bethelab.model import RunSettings
from bethelab.progress import Meter

_SAME_BELIEFS, _FIRM = 0.02, 0.95
_AT_REST, _NEARLY_AT_REST = 1e-5, 0.05  # residuals
_WINDOW, _FEWEST_SWEEPS = 6, 120
_SURE_TRIALS = 2
_DEEPEST = 40.0  # of a log message in a start
_SWEEPS_TO_SET_UP = 20  # what a trial costs before it sweeps


class _TrialEnd(NamedTuple):
    """Where a trial run ended. One that is not `at_rest` ran out of sweeps on its way down."""

    messages: Messages
    beliefs: Floats
    free_energy: float
    at_rest: bool


def may_have_phases(end: Snapshot) -> bool:
    """Whether to search: a forest has one fixed point, and a decoder must not be helped."""
    flat = end.flat
    return not (schedules.is_forest(flat.structure) or is_code(flat) or end.free_energy is None)


def is_lower(there: Snapshot, than: Snapshot) -> bool:
    """Whether a run has come to rest clearly below the end of another."""
    if there.free_energy is None or than.free_energy is None:
        return False
    return there.verdict.phase.is_settled and _is_below(there.free_energy, than.free_energy)


def _is_below(free_energy: float, than: float) -> bool:
    return free_energy < than - 1e-6 - 1e-9 * abs(than)


class PhaseSearch:
    """A search for other fixed points, within a few times the sweeps of the first run."""

    def __init__(
        self, first: Snapshot, settings: RunSettings, extends_limit: bool, meter: Meter
    ) -> None:
        assert first.free_energy is not None
        self._first, self._meter = first, meter
        self._random = np.random.default_rng([settings.seed, 1])
        is_settled = first.verdict.phase.is_settled
        self._found = [_TrialEnd(first.messages, first.beliefs, first.free_energy, is_settled)]
        self._damping = max(settings.damping, first.rule.damping if first.rule else 0.0)
        self._longest = max(_FEWEST_SWEEPS, math.ceil(first.sweeps))
        self._budget = 2 * self._longest
        if not extends_limit:
            self._longest = min(self._longest, settings.max_sweeps)

    def lower_points(self, thorough: bool) -> list[Messages]:
        """Where the two lowest trials ended, if that is below the first run.

        A `thorough` search also starts from nearly uniform messages, which the first run may not
        have, and from the opposite of the lowest point, which finds its mirror image.
        """
        if thorough:
            self._try_disorder()
        self._try_order()
        if thorough:
            self._try_opposite()
        lowest = sorted(self._found, key=lambda each: each.free_energy)[:2]
        first = self._found[0].free_energy
        return [each.messages for each in lowest if _is_below(each.free_energy, first)]

    def free_energies_beside(self, end: Snapshot) -> tuple[float, ...]:
        """Of the stable fixed points that were found, but for the one at `end`."""
        if not end.verdict.phase.is_settled:
            return ()
        others = (each for each in self._found if not _are_alike(each.beliefs, end.beliefs))
        return tuple(sorted(float(each.free_energy) for each in others if each.at_rest))

    def _try_disorder(self) -> None:
        logs = 1e-3 * self._random.random(message_entries(self._first.flat.structure))
        self._trial(LogMessages(self._first.flat, False, logs, logs))

    def _try_opposite(self) -> None:
        logs = self._best().messages.logs().to_variable
        logs = np.where(logs > -np.inf, np.clip(-logs, -_DEEPEST, _DEEPEST), 0.0)
        self._trial(LogMessages(self._first.flat, False, logs, logs))

    def _try_order(self) -> None:
        """The first few starts always, and more while they find something and the budget lasts."""
        for count, states in enumerate(ordered_configurations(self._first.flat), 1):
            best = self._best()
            if (found := self._trial_towards(states)) and best.at_rest and found.at_rest:
                pair = sorted((best, found), key=lambda each: each.free_energy)
                if mixture := fused(pair[0].messages, pair[1].messages):
                    self._trial(mixture)
            self._meter.report(0.8 * count / (count + 1))
            if count >= _SURE_TRIALS and (self._budget <= 0 or len(self._found) == 1):
                return

    def _best(self) -> _TrialEnd:
        return min(self._found, key=lambda each: (not each.at_rest, each.free_energy))

    def _trial_towards(self, states: Ints) -> _TrialEnd | None:
        """A trial from an ordered start, unless its fixed point is known already."""
        self._meter.tick()
        entries = self._first.flat.structure.state_start[:-1] + states
        if any(each.at_rest and each.beliefs[entries].min() > _FIRM for each in self._found):
            return None
        return self._trial(leaning_towards(self._first.flat, states, self._random))

    def _trial(self, messages: Messages) -> _TrialEnd | None:
        """Sweep from a start, and note where it ends. None if that is nowhere new."""
        rule, sweeps, residual = SweepRule("parallel", self._damping), 0, math.inf
        self._budget -= _SWEEPS_TO_SET_UP
        while sweeps < self._longest:
            earlier = residual
            messages, made, residual, _, broken = sweep(
                messages, rule, sweeps, _WINDOW, _AT_REST, self._meter.tick
            )
            if broken:
                return None
            messages = without_history(messages)
            sweeps, self._budget = sweeps + made, self._budget - made
            beliefs = messages.beliefs()
            if any(each.at_rest and _are_alike(each.beliefs, beliefs) for each in self._found):
                return None
            if residual <= _AT_REST:
                return self._note(messages, at_rest=True)
            if rule.damping < 0.5 and sweeps > _WINDOW and residual > max(0.9 * earlier, 1):
                rule = SweepRule("parallel", 0.5)
        is_swinging = messages.variable_residuals().mean() > _NEARLY_AT_REST
        return None if is_swinging else self._note(messages, at_rest=False)

    def _note(self, messages: Messages, *, at_rest: bool) -> _TrialEnd | None:
        if (forms := messages.forms()) is None:
            return None
        free_energy = forms.message_form if at_rest else forms.belief_form
        self._found.append(_TrialEnd(messages, messages.beliefs(), free_energy, at_rest))
        return self._found[-1]


def _are_alike(beliefs: Floats, others: Floats) -> bool:
    return bool(np.abs(beliefs - others).max() < _SAME_BELIEFS)
