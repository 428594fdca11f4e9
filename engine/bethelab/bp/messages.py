"""The messages of BP on every edge, as immutable values: an update returns new ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints, read_only
from bethelab.bp.logs import schedules
from bethelab.bp.logs.kinds import TABLE, recognised_kinds
from bethelab.bp.logs.node_terms import Forms, log_beliefs, node_terms
from bethelab.bp.logs.residual_queue import empty_queue, enqueue, send_by_residual
from bethelab.bp.logs.sending import MessageBuffers, mark_excluded, send
from bethelab.bp.logs.updates import Graph, graph_of, message, message_residual, scratch_for
from bethelab.caching import once_for_each
from bethelab.compiled import bare_kernel
from bethelab.model import FlatGraph, Structure
from bethelab.progress import Tick, unwatched

SLICE_WORK = 2_000_000  # about 10 ms, in the units of `sweep_work`
_MESSAGES_IN_A_SLICE = 250_000

_ORDERS = {
    "parallel": schedules.parallel_order,
    "sequential": schedules.sequential_order,
    "residual": schedules.hub_order,
    "tree": schedules.tree_order,
}


class SweepRule(NamedTuple):
    """The schedule and damping of one sweep. `auto` is no such schedule: it picks among them."""

    schedule: str
    damping: float = 0.0

    def fixed_order(self, structure: Structure) -> Ints:
        """The sweep's messages, as far as they are known in advance."""
        return _ORDERS[self.schedule](structure)


@dataclass(frozen=True, eq=False)
class Messages(ABC):
    """All messages at one moment, in any representation: logarithms, or one from `fast/`."""

    flat: FlatGraph
    max_product: bool
    SPEEDUP: ClassVar[int] = 1  # of a parallel sweep over one in logarithms, roughly

    @abstractmethod
    def logs(self) -> "LogMessages":
        """The same messages as logarithms."""

    def beliefs(self) -> Floats:
        """Probabilities, laid out by `Structure.state_start`."""
        return self.logs().beliefs()

    def forms(self) -> Forms | None:
        """The Bethe free energy; None if the messages prove that Z = 0."""
        return self.logs().forms()

    def variable_residuals(self) -> Floats:
        """The most that an undamped parallel sweep would change a message to each variable."""
        return self.logs().variable_residuals()

    @property
    def nbytes(self) -> int:
        return sum(value.nbytes for value in vars(self).values() if isinstance(value, np.ndarray))

    def nudged(
        self, random: np.random.Generator, size: float, towards: Ints, tick: Tick
    ) -> "LogMessages":
        """Tilt all log messages towards a configuration, and add noise. Zeros stay zeros."""
        logs, structure = self.logs(), self.flat.structure
        tick()
        kick = random.random(len(logs.to_variable))
        kick[structure.message_start[:-1] + towards[structure.edge_variable]] += 1
        kick *= size
        to_factor = logs.to_factor + kick
        kick += logs.to_variable
        return LogMessages(self.flat, self.max_product, to_factor, kick)

    def shaken(self, random: np.random.Generator, size: float, tick: Tick) -> "Messages":
        """Perturbed at random, with a tilt towards one random state at every variable."""
        towards = random.integers(2**30) % self.flat.structure.cardinalities
        return self.nudged(random, size, towards, tick)


class UniformMessages(Messages):
    """The usual start, with every message uniform. It needs no memory."""

    def logs(self) -> "LogMessages":
        logs = np.zeros(message_entries(self.flat.structure))
        return LogMessages(self.flat, self.max_product, logs, logs)


class Sent(NamedTuple):
    """The outcome of some updates. They stop early at a message that shows a contradiction."""

    messages: "LogMessages"
    ids: Ints
    residual: float
    contradiction: bool


@dataclass(frozen=True, eq=False)
class LogMessages(Messages):
    """Messages as logarithms, laid out by `Structure.message_start` and not normalised."""

    to_factor: Floats
    to_variable: Floats

    def logs(self) -> "LogMessages":
        return self

    def beliefs(self) -> Floats:
        return np.exp(log_beliefs(self.flat, self.to_variable))

    def forms(self) -> Forms | None:
        return node_terms(self.flat, self.answered().to_factor, self.to_variable).forms()

    def variable_residuals(self) -> Floats:
        updated = self.updated(schedules.parallel_order(self.flat.structure))
        residuals = np.zeros(self.flat.structure.variable_count)
        _largest_residuals(graph_of(self.flat), self.to_variable, updated.to_variable, residuals)
        return residuals

    def answered(self, tick: Tick = unwatched) -> "LogMessages":
        """After updating every variable→factor message."""
        return self.updated(self.flat.structure.variable_edges, tick=tick)

    def updated(self, order: Ints, damping: float = 0.0, tick: Tick = unwatched) -> "LogMessages":
        """After these updates, which go on through any contradiction."""
        buffers, scratch = self._buffers(damping), scratch_for(self.flat)
        for first in range(0, len(order), _MESSAGES_IN_A_SLICE):
            tick()
            rest = order[first : first + _MESSAGES_IN_A_SLICE]
            while (place := send(graph_of(self.flat), buffers, scratch, rest)) >= 0:
                rest = rest[place + 1 :]
        return self._read(buffers)

    def sent(
        self,
        rule: SweepRule,
        start: int,
        stop: int,
        tick: Tick = unwatched,
        chosen: Ints | None = None,
    ) -> Sent:
        """After the updates from `start` up to `stop` of a sweep, or of `chosen` messages."""
        flat, structure = self.flat, self.flat.structure
        graph, buffers, scratch = graph_of(flat), self._buffers(rule.damping), scratch_for(flat)
        tick()
        order = rule.fixed_order(structure) if chosen is None else chosen
        known = min(stop, len(order))
        stride = max(1, SLICE_WORK * 2 * structure.edge_count // sweep_work(flat))

        def outcome(end: int, contradiction: bool) -> Sent:
            # In parallel, the messages to factors are mere functions of those to variables.
            residual = (
                buffers.residuals[1] if rule.schedule == "parallel" else max(buffers.residuals)
            )
            return Sent(self._read(buffers), order[start:end], float(residual), contradiction)

        for first in range(start, known, stride):
            tick()
            if (place := send(graph, buffers, scratch, order[first:known][:stride])) >= 0:
                return outcome(first + place + 1, True)
        if stop > known:
            order = np.concatenate([order, np.empty(stop - known, np.int64)])
            both = order, read_only(order.view())
            queue, stride = empty_queue(schedules.leaves_a_hub(structure)), 1 + stride // 16
            nodes = structure.variable_count + structure.factor_count
            for first in range(0, nodes, stride):
                tick()
                enqueue(graph, buffers, scratch, queue, first, min(nodes, first + stride), -1)
            for first in range(max(start, known), stop, stride):
                tick()
                end = min(stop, first + stride)
                place = send_by_residual(graph, buffers, scratch, queue, both, first, end)
                if place >= 0:
                    return outcome(place + 1, True)
        return outcome(stop, False)

    def _buffers(self, damping: float) -> MessageBuffers:
        to_factor, to_variable = self.to_factor.copy(), self.to_variable.copy()
        excluded = np.empty(self.flat.structure.state_start[-1], bool)
        mark_excluded(graph_of(self.flat), to_variable, excluded)
        return MessageBuffers(
            to_factor, to_variable, excluded, np.zeros(2), float(damping), self.max_product
        )

    def _read(self, buffers: MessageBuffers) -> "LogMessages":
        return LogMessages(self.flat, self.max_product, buffers.to_factor, buffers.to_variable)


@once_for_each
def message_entries(structure: Structure) -> int:
    """The number of entries in all messages one way, without building `message_start`."""
    return int(structure.cardinalities.dot(structure.degrees))


@once_for_each
def sweep_work(flat: FlatGraph) -> int:
    """Roughly the number of table entries that a sweep in logarithms is worth."""
    kinds, sizes = recognised_kinds(flat).kinds, flat.table_sizes
    entries = sizes if kinds is flat.kinds else np.where(kinds == TABLE, sizes, 0)
    return 1 + int(entries.dot(flat.structure.arities)) + 8 * message_entries(flat.structure)


@bare_kernel
def _largest_residuals(graph: Graph, old: Floats, new: Floats, residuals: Floats) -> None:
    for edge, variable in enumerate(graph.edge_variable):
        residual = message_residual(message(graph, old, edge), message(graph, new, edge))
        residuals[variable] = max(residuals[variable], residual)
