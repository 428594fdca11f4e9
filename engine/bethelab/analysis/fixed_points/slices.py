"""The Bethe free energy along one belief or one message, through a fixed point.

The message form cannot show this: at a fixed point it is constant along any single message. So a
slice moves the variables' beliefs, and takes F(b) of `belief_energy`.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from bethelab.analysis.fixed_points.belief_energy import BeliefEnergy, beliefs_of
from bethelab.arrays import Floats, Ints
from bethelab.bp.logs.node_terms import normalised
from bethelab.bp.logs.updates import LOG_ZERO
from bethelab.bp.snapshot import Snapshot
from bethelab.errors import InputError
from bethelab.progress import Progress, silent

REACH = 1.5


@dataclass(frozen=True)
class SlicePoint:
    """One point of a slice: `rise` is F less F at the fixed point, and `slope` is dF/d(shift).

    `probability` is that of the tilted state in the belief or message, and `logs` are ln of all its
    states'. Where hard zeros leave no consistent beliefs, `rise` is +∞ and there is no slope.
    """

    shift: float
    rise: float
    slope: float | None
    probability: float
    logs: Floats = field(compare=False)


class Slice:
    """F as one belief or message is shifted: Δh multiplies the weight of one state by e^(2Δh).

    A message to a variable moves that variable's belief. A message to a factor moves the factor's
    belief, and so those of all its variables. All other variables keep their beliefs. The tilted
    `state` is the last of two possible ones, and otherwise the likeliest.
    """

    def __init__(
        self, point: Snapshot, *, variable: int | None = None, message: int | None = None
    ) -> None:
        structure = point.flat.structure
        if (variable is None) == (message is None):
            raise InputError("a slice runs along either a variable or a message")
        self.point, self.message, self._logs = point, message, beliefs_of(point)
        self._edge: int | None = None
        if message is not None:
            if not 0 <= message < 2 * structure.edge_count:
                raise InputError(f"there is no message {message}")
            self._edge = message % structure.edge_count
            variable = int(structure.edge_variable[self._edge])
        if variable is None or not 0 <= variable < structure.variable_count:
            raise InputError(f"there is no variable {variable}")
        self.variable = variable
        own = self._logs[structure.states_of(variable)]
        possible = np.flatnonzero(own > LOG_ZERO)
        if len(possible) < 2:
            raise InputError("this variable has only one possible state, so nothing can move")
        self.state = int(possible[1] if len(possible) == 2 else own.round(9).argmax())
        self._tilt = 2.0 * (np.arange(len(own)) == self.state)
        self.moved: Ints = np.array([variable])
        self._shown = own
        to_factor = message is not None and message < structure.edge_count
        if self._edge is not None:
            logs = point.log_to_factor if to_factor else point.log_to_variable
            self._shown = logs[structure.message_of(self._edge)]
        if to_factor:
            factor = int(structure.edge_factor[self._edge])
            self.moved = structure.edge_variable[structure.edges_of_factor(factor)]
        self._energy = BeliefEnergy(point.flat, self.moved)
        self._joint = point.log_factor_belief(factor) if to_factor else own
        self._at_rest = self._energy.fit_at(point)
        if self._at_rest.value == math.inf:
            raise InputError("the beliefs here are not locally consistent")

    def at(self, shift: float) -> SlicePoint:
        logs, rates = self._beliefs(shift)
        fit = self._energy.fit(logs, self._at_rest)
        slope = float(fit.gradient @ rates) if fit.value < math.inf else None
        shown, rise = _log_shares(self._shown + shift * self._tilt), fit.value - self._at_rest.value
        return SlicePoint(shift, rise, slope, math.exp(shown[self.state]), shown)

    def curve(self, count: int = 151, progress: Progress = silent) -> list[SlicePoint]:
        """At even steps from −REACH to REACH."""
        points = []
        for index, shift in enumerate(np.linspace(-REACH, REACH, count).round(12).tolist()):
            progress(index / count)
            points.append(self.at(shift))
        return points

    def snapshot(self, shift: float) -> Snapshot:
        """The fixed point's messages, changed as little as gives the shifted beliefs."""
        structure, logs = self.point.flat.structure, self._beliefs(shift)[0]
        messages = self.point.log_to_variable.copy()
        for variable in self.moved.tolist():
            states, carriers = structure.states_of(variable), self._carriers(variable)
            change = np.zeros(states.stop - states.start)
            np.subtract(logs[states], self._logs[states], out=change, where=logs[states] > LOG_ZERO)
            for edge in carriers.tolist():
                messages[structure.message_of(edge)] += change / len(carriers)
        return Snapshot.from_messages(self.point.flat, messages)

    def _carriers(self, variable: int) -> Ints:
        """The edges whose messages to a variable bring its change."""
        structure = self.point.flat.structure
        edges = structure.edges_of_variable(variable)
        if self._edge is None:
            return edges
        own = structure.edge_factor[edges] == structure.edge_factor[self._edge]
        upstream = self.message == self._edge and variable == self.variable and len(edges) > 1
        return edges.compress(~own if upstream else own)

    def _beliefs(self, shift: float) -> tuple[Floats, Floats]:
        """ln b, and db/d(shift)."""
        structure = self.point.flat.structure
        tilt = _along(self._tilt, self.moved.tolist().index(self.variable), self._joint)
        joint = _log_shares(self._joint + shift * tilt)
        change = np.exp(joint) * (tilt - (np.exp(joint) * tilt).sum())
        logs, rates = self._logs.copy(), np.zeros(len(self._logs))
        for axis, variable in enumerate(self.moved.tolist()):
            others = tuple(other for other in range(joint.ndim) if other != axis)
            logs[structure.states_of(variable)] = np.logaddexp.reduce(joint, others)
            rates[structure.states_of(variable)] = change.sum(others)
        return logs, rates


def freest_variable(point: Snapshot) -> int:
    """The variable whose belief is least certain, among those on a factor with others if any."""
    structure = point.flat.structure
    if not structure.edge_count:
        raise InputError("there are no messages yet: add a factor")
    doubt = 1 - np.maximum.reduceat(point.beliefs, structure.state_start[:-1])
    joined = np.zeros(structure.variable_count)
    joined[structure.edge_variable] = 1e-6
    joined[structure.edge_variable[structure.arities[structure.edge_factor] > 1]] = 1
    possible = np.add.reduceat(beliefs_of(point) > LOG_ZERO, structure.state_start[:-1], dtype=int)
    return int(((doubt.round(9) + 1e-9) * joined * (possible > 1)).argmax())


def _along(values: Floats, axis: int, table: Floats) -> Floats:
    return values.reshape([-1] + [1] * (table.ndim - axis - 1))


def _log_shares(logs: Floats) -> Floats:
    return normalised(logs.ravel(), np.array([0, logs.size])).reshape(logs.shape)
