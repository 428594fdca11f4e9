"""What the view of configurations shows at one moment, and the work that leads to the next."""

from dataclasses import dataclass

import numpy as np

from bethelab import FactorGraph, InputError
from bethelab.analysis import microstates
from bethelab.analysis.microstates import EnergyFunction, Microstate, Stack
from bethelab.analysis.temperature.density_of_states import Boltzmann
from bethelab.analysis.temperature.thermodynamics import differs_only_in_beta
from bethelab.arrays import Floats, Ints
from bethelab.sampling.chain import Chain
from bethelab_gui.base.jobs import Task

_MOST_READINGS = 600
_GROWTH = 8  # On the way to a goal, readings lie at most one part in so many apart.


@dataclass(frozen=True, eq=False)
class Start:
    """Where a chain begins: as a scene words it, or at states that the user chose."""

    configuration: str | Ints = "random"
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Moment:
    """A chain's configuration in its model. Without a `stack`, `why_uncounted` says why.

    `averages` has rows of sweeps counted and the mean share of the last state. `trace` outlasts a
    change of the model, and has rows of sweeps, energy per variable and magnetisation.
    """

    graph: FactorGraph
    start: Start
    chain: Chain
    energy: EnergyFunction
    microstate: Microstate
    stack: Stack | None
    boltzmann: Boltzmann | None
    why_uncounted: str
    averages: Floats
    trace: Floats


def advance(
    graph: FactorGraph,
    start: Start,
    earlier: Moment | None,
    goal: int | None,
    more: int,
    task: Task,
) -> Moment:
    """The chain `goal` sweeps from its start, or else `more` sweeps on from where it was."""
    flat, structure = graph.freeze(), graph.structure
    if earlier and earlier.graph.structure is not structure:
        earlier = None
    stack, why = _count(graph, earlier, task)
    is_same = earlier is not None and earlier.chain.flat is flat
    energy = earlier.energy if earlier and is_same else EnergyFunction(flat)
    averages, trace = [], []
    if earlier and earlier.start is start and goal is None:
        chain, averages, trace = earlier.chain, list(earlier.averages), list(earlier.trace)
        if not is_same:
            is_alike = differs_only_in_beta(flat, chain.flat)
            chain, averages = chain.continued(flat, only_beta_changed=is_alike), []
    elif earlier and earlier.start is start and is_same and earlier.chain.sweeps <= (goal or 0):
        chain, averages, trace = earlier.chain, list(earlier.averages), list(earlier.trace)
    else:
        chain = Chain.begin(flat, _states(graph, start, task), start.seed)

    def read(sweeps: int) -> Microstate:
        found, clock = energy.at(chain.states), trace[-1][0] + sweeps if trace else 0
        if sweeps or not trace:
            spin = microstates.magnetisation(structure, chain.states)
            trace.append((clock, found.energy / graph.variable_count, spin))
        if sweeps:
            averages.append((chain.sweeps, microstates.last_state_share(structure, chain.averages)))
        return found

    is_known = earlier is not None and chain is earlier.chain
    microstate = earlier.microstate if earlier and is_known else read(0)
    last = chain.sweeps + more if goal is None else goal
    while chain.sweeps < last:
        task(chain.sweeps / last)
        sweeps = more if goal is None else min(chain.sweeps // _GROWTH + 1, last - chain.sweeps)
        chain = chain.advanced(sweeps, task.check)
        microstate = read(sweeps)
    if len(averages) > _MOST_READINGS:
        del averages[_MOST_READINGS // 2 : -1 : 2]
    boltzmann = stack.density.boltzmann(graph.beta) if stack else None
    history = np.reshape(averages, (-1, 2)), np.array(trace[-_MOST_READINGS:])
    return Moment(graph, start, chain, energy, microstate, stack, boltzmann, why, *history)


def _states(graph: FactorGraph, start: Start, task: Task) -> Ints:
    if isinstance(start.configuration, str):
        return microstates.read_configuration(graph, start.configuration, start.seed, task)
    return microstates.agreeing(graph.freeze(), start.configuration)


def _count(graph: FactorGraph, earlier: Moment | None, task: Task) -> tuple[Stack | None, str]:
    """A change of β alone needs no new count."""
    if earlier and (
        graph.freeze() is earlier.chain.flat
        or differs_only_in_beta(graph.freeze(), earlier.chain.flat)
    ):
        return earlier.stack, earlier.why_uncounted
    try:
        return microstates.stack_of(graph, task), ""
    except InputError as error:
        return None, str(error)
