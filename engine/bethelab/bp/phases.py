"""The search for the stable fixed point of lowest Bethe free energy.

The Bethe approximation to −ln Z is the lowest F, not the first that a run meets. Past a first-order
transition, for one, uniform messages are still a stable fixed point, and an ordered one lies far
below it. So short trial runs set out from other starts, and the lowest is run to its end.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats
from bethelab.bp import orders
from bethelab.bp.course import Course
from bethelab.bp.fusion import fused
from bethelab.bp.messages import LogMessages, Messages, Method, Tick, message_entries
from bethelab.bp.ordered_starts import is_code, leaning_towards, ordered_configurations
from bethelab.bp.snapshot import Snapshot
from bethelab.bp.sweeping import sweep
from bethelab.bp.verdict import Phase
from bethelab.model import RunSettings
from bethelab.progress import Progress, silent, throttled

_SAME_BELIEFS, _FIRM = 0.02, 0.95
_AT_REST, _NEARLY_AT_REST = 1e-5, 0.05  # residuals
_WINDOW, _FEWEST_SWEEPS = 6, 120
_SURE_TRIALS = 2
_DEEPEST = 40.0  # of a log message in a start
_SWEEPS_TO_SET_UP = 20  # what a trial costs before it sweeps
_SETTLED = Phase.CONVERGED, Phase.DRIFTING


class _Found(NamedTuple):
    """Where a trial ended. One that is not `at_rest` ran out of sweeps, still on its way down."""

    messages: Messages
    beliefs: Floats
    free_energy: float
    at_rest: bool
    sweeps: int = 0


def lowest_fixed_point(
    first: Snapshot,
    settings: RunSettings,
    *,
    is_patient: bool = True,
    thorough: bool = False,
    progress: Progress = silent,
) -> Snapshot:
    """`first`, the end of a run, or else a stable fixed point of lower F, with the others found.

    A `thorough` search also starts from nearly uniform messages, which `first` may not have, and
    from the opposite of the lowest point, which finds its mirror image if the model has one.
    A forest has one fixed point, and a decoder is left to find what it finds.
    """
    flat = first.flat
    if orders.is_forest(flat.structure) or not settings.tol or is_code(flat):
        return first
    if (bethe := first.free_energy) is None:
        return first
    report = throttled(progress)
    search = _Search(first, bethe.reported, settings, is_patient, lambda: report(search.share))
    if thorough:
        search.try_disorder()
    search.try_order()
    if thorough:
        search.try_opposite()
    return search.outcome()


def lower_fixed_point(
    end: Snapshot, settings: RunSettings, progress: Progress = silent
) -> Snapshot | None:
    """A stable fixed point below the end of any run, if a thorough search finds one."""
    lowest = lowest_fixed_point(end, settings, thorough=True, progress=progress)
    return None if lowest.messages is end.messages else lowest


def _is_lower(free_energy: float, than: float) -> bool:
    """Whether the difference is more than the tolerance of a trial."""
    return free_energy < than - 1e-6 - 1e-9 * abs(than)


class _Search:
    def __init__(
        self,
        first: Snapshot,
        free_energy: float,
        settings: RunSettings,
        is_patient: bool,
        tick: Tick,
    ) -> None:
        self.share = 0.0
        self._first, self._settings, self._is_patient = first, settings, is_patient
        self._tick, self._random = tick, np.random.default_rng([settings.seed, 1])
        is_settled = first.verdict.phase in _SETTLED
        self._own = _Found(first.messages, first.beliefs, free_energy, is_settled)
        self._found = [self._own]
        self._damping = max(settings.damping, first.method.damping if first.method else 0.0)
        self._longest = max(_FEWEST_SWEEPS, math.ceil(first.sweeps))
        self._budget = 2 * self._longest
        if not is_patient:
            self._longest = min(self._longest, settings.max_sweeps)

    def try_disorder(self) -> None:
        logs = 1e-3 * self._random.random(message_entries(self._first.flat.structure))
        self._trial(LogMessages(self._first.flat, False, logs, logs))

    def try_opposite(self) -> None:
        logs = self._best().messages.logs().to_variable
        logs = np.where(logs > -np.inf, np.clip(-logs, -_DEEPEST, _DEEPEST), 0.0)
        self._trial(LogMessages(self._first.flat, False, logs, logs))

    def try_order(self) -> None:
        """The first few starts always, and more while they find something and the budget lasts."""
        for count, start in enumerate(self._starts(), 1):
            best = self._best()
            if start and (found := self._trial(start)) and best.at_rest and found.at_rest:
                pair = sorted((best, found), key=lambda each: each.free_energy)
                if mixture := fused(pair[0].messages, pair[1].messages):
                    self._trial(mixture)
            self.share = 0.8 * count / (count + 1)
            if count >= _SURE_TRIALS and (self._budget <= 0 or len(self._found) == 1):
                return

    def outcome(self) -> Snapshot:
        end, chosen = self._first, self._own
        for found in sorted(self._found, key=lambda each: each.free_energy)[:2]:
            if _is_lower(found.free_energy, self._own.free_energy) and (
                lower := self._finished(found)
            ):
                end, chosen = lower, found
                break
        others = (
            each.free_energy
            for each in self._found
            if each.at_rest and each is not chosen and not _are_alike(each.beliefs, end.beliefs)
        )
        if end.verdict.phase not in _SETTLED or not (energies := tuple(sorted(others))):
            return end
        return replace(end, other_free_energies=energies)

    def _best(self) -> _Found:
        return min(self._found, key=lambda each: (not each.at_rest, each.free_energy))

    def _starts(self) -> Iterator[Messages | None]:
        """None stands for a configuration that a fixed point found already believes in."""
        flat = self._first.flat
        for states in ordered_configurations(flat):
            self._tick()
            entries = flat.structure.state_start[:-1] + states
            if any(each.at_rest and each.beliefs[entries].min() > _FIRM for each in self._found):
                yield None
            else:
                yield leaning_towards(flat, states, self._random)

    def _trial(self, messages: Messages) -> _Found | None:
        """Sweep from a start, and note where it ends. None if that is nowhere new."""
        method, sweeps, residual = Method("parallel", self._damping), 0, math.inf
        self._budget -= _SWEEPS_TO_SET_UP
        while sweeps < self._longest:
            swept = sweep(messages, method, sweeps, _WINDOW, _AT_REST, self._tick)
            if swept.broken:
                return None
            messages, earlier, residual = swept.messages, residual, swept.residual
            sweeps, self._budget = sweeps + swept.sweeps, self._budget - swept.sweeps
            beliefs = messages.beliefs()
            if any(each.at_rest and _are_alike(each.beliefs, beliefs) for each in self._found):
                return None
            if residual <= _AT_REST:
                return self._note(messages, sweeps, at_rest=True)
            if method.damping < 0.5 and sweeps > _WINDOW and residual > max(0.9 * earlier, 1):
                method = Method("parallel", 0.5)
        is_swinging = messages.variable_residuals().mean() > _NEARLY_AT_REST
        return None if is_swinging else self._note(messages, sweeps, at_rest=False)

    def _note(self, messages: Messages, sweeps: int, *, at_rest: bool) -> _Found | None:
        if (forms := messages.forms()) is None:
            return None
        free_energy = forms.message_form if at_rest else forms.belief_form
        self._found.append(_Found(messages, messages.beliefs(), free_energy, at_rest, sweeps))
        return self._found[-1]

    def _finished(self, found: _Found) -> Snapshot | None:
        """The end of a trial under `auto`, if that is a fixed point below the first run's."""
        settings = replace(self._settings, schedule="auto", start="uniform")
        course = Course(
            self._first.flat, settings, None, ends_cycles=False, is_patient=self._is_patient
        )
        moment = course.start._replace(messages=found.messages, is_generic=True)
        while not moment.is_over:
            moment = course.judged(course.advance(moment, 2**62, self._tick), self._tick)
        end = course.snapshot(moment)
        if end.verdict.phase not in _SETTLED or end.free_energy is None:
            return None
        if not _is_lower(end.free_energy.reported, self._own.free_energy):
            return None
        return replace(end, position=end.position + found.sweeps * course.sweep_length)


def _are_alike(beliefs: Floats, others: Floats) -> bool:
    return bool(np.abs(beliefs - others).max() < _SAME_BELIEFS)
