"""The heat-bath (Gibbs) update, for many chains side by side in the processor's vector lanes.

A sweeper draws from pₜ(x) ∝ exp(B(x) + t C(x)), one variable at a time. The *base* B is the sum of
the one-variable terms of β ln f, so p₀ is a product, and the *coupling* C is all the rest.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Floats, Ints, elements_of, place_in_row, row_of_each, starts_of
from bethelab.compiled import bare_kernel, part
from bethelab.exact.special.ising import Ising, ising_of
from bethelab.model import Structure
from bethelab.progress import Tick
from bethelab.sampling.lanes import exp_below_zero, occasion, uniform
from bethelab.sampling.model import LookupModel, Positions, States, add_entries

Singles = NDArray[np.float32]
Counts = NDArray[np.int32]
"""How often each chain has held each state: a row for each state, laid out by `state_start`."""

NO_COUNTS: Counts = np.empty((0, 0), np.int32)
FORBIDDEN = 1e25
"""As a penalty, it makes a hard zero hard: no update ever leads onto one."""

_SLICE_SECONDS = 0.01
_SINGLE_TERMS = 16  # that are added in single precision


class Sweeper(ABC):
    """The update of a model's chains, in the form that suits its factors.

    `seconds` is the nominal time of one sweep of one chain, and `strength` the most that a typical
    variable's state changes C by.
    """

    state_type: type
    base: Floats  # B, laid out by `state_start`
    constant: float  # the part of β ln f that is in neither B nor C
    seconds: float
    strength: float

    def __init__(self, model: LookupModel) -> None:
        self.model = model

    @property
    def ln_z_of_base(self) -> float:
        starts = self.model.structure.state_start[:-1]
        return self.constant + float(np.logaddexp.reduceat(self.base, starts).sum())

    def new_states(self, chains: int) -> States:
        return np.zeros((self.model.structure.variable_count, chains), self.state_type)

    def new_counts(self, chains: int) -> Counts:
        return np.zeros((self.model.structure.state_start[-1], chains), np.int32)

    def sweep(
        self,
        states: States,
        schedule: Floats,
        random: np.random.Generator,
        tick: Tick,
        counts: Counts = NO_COUNTS,
    ) -> Floats:
        """One sweep in place at each t of the schedule. Returns C after each, chain by chain."""
        (count, chains), key = states.shape, int(random.integers(2**63))
        couplings = np.zeros((len(schedule), chains))
        batch = max(1, int(_SLICE_SECONDS / (self.seconds * chains)))
        for first in range(0, len(schedule), batch):
            rows = slice(first, first + batch)
            stop = count * (first + len(schedule[rows]))
            self.update(states, count * first, stop, schedule[rows], key, counts, couplings[rows])
            tick()
        return couplings

    @abstractmethod
    def update(
        self,
        states: States,
        start: int,
        stop: int,
        schedule: Floats,
        key: int,
        counts: Counts,
        couplings: Floats,
    ) -> None:
        """Do the updates with these numbers, which go round the variables in turn.

        `schedule` and `couplings` have a row for each sweep that these reach into. Each new state
        is added to `counts`, unless that is empty.
        """


def sweeper_for(model: LookupModel, penalty: float) -> Sweeper:
    """A hard zero counts as `penalty` below the least entry of its factor."""
    ising = ising_of(model.at_beta)
    return TableSweeper(model, penalty) if ising is None else SpinSweeper(model, ising)


def least_sweep_seconds(structure: Structure) -> float:
    """A lower bound on `Sweeper.seconds` that reads no table."""
    count = structure.variable_count
    is_binary = structure.state_start[-1] == 2 * count
    return _spin_seconds(count, count) if is_binary else _table_seconds(structure)


def _spin_seconds(spins: int, rows: int) -> float:
    return 1e-9 * (1.0 * spins + 0.4 * rows)


def _table_seconds(structure: Structure) -> float:
    variables = structure.edge_variable[np.repeat(structure.arities > 1, structure.arities)]
    reads = int(structure.cardinalities[variables].sum()) + structure.factor_count
    return 1e-9 * (0.8 * reads + 0.5 * len(variables) + 2.5 * int(structure.state_start[-1]))


class _Bonds(NamedTuple):
    """Each spin's neighbours, with twice their couplings, in rows of four.

    The first two of a row come before the spin, and the others after it. A gap has no coupling.
    """

    start: Ints
    neighbours: Ints
    couplings: Singles
    fields: Singles


class SpinSweeper(Sweeper):
    """The sweeper of an Ising model.

    A spin's less likely state has the chance e/(1 + e), where e = exp(−2 |h + t Σ J s|).
    """

    state_type = np.int8

    def __init__(self, model: LookupModel, ising: Ising) -> None:
        super().__init__(model)
        count = ising.spin_count
        own, other = np.concatenate([ising.pairs, ising.pairs[:, ::-1]]).T
        sides, couplings = 2 * own + (other > own), np.tile(ising.couplings, 2)
        sizes, order = np.bincount(sides, minlength=2 * count), np.argsort(sides, kind="stable")
        start = starts_of(np.maximum((sizes.reshape(count, 2).max(axis=1) + 1) // 2, 1))
        row, column = np.divmod(place_in_row(starts_of(sizes)), 2)
        places = start[own[order]] + row, column + 2 * (sides[order] % 2)
        neighbours = np.repeat((row_of_each(start)[:, None] + 1) % count, 4, axis=1)
        doubled, fields = np.zeros(neighbours.shape, np.float32), _single(2 * ising.fields)
        neighbours[places], doubled[places] = other[order], _single(2 * couplings[order])
        self._bonds = _Bonds(start, neighbours, doubled, fields)
        self.base, self.constant = np.outer(ising.fields, [-1, 1]).ravel(), ising.constant
        self.seconds = _spin_seconds(count, len(neighbours))
        self.strength = 2 * float(np.abs(couplings).sum()) / count

    def update(
        self,
        states: States,
        start: int,
        stop: int,
        schedule: Floats,
        key: int,
        counts: Counts,
        couplings: Floats,
    ) -> None:
        scratch = np.zeros((3, states.shape[1]), np.float32)
        _update_spins(self._bonds, states, start, stop, schedule, key, counts, couplings, scratch)


def _single(values: Floats) -> Singles:
    return np.clip(values, -1e30, 1e30).astype(np.float32)


@part
def _signed(coupling: np.float32, is_up: int) -> np.float32:
    return coupling if is_up else -coupling


@bare_kernel
def _update_spins(
    bonds: _Bonds,
    states: States,
    start: int,
    stop: int,
    schedule: Floats,
    key: int,
    counts: Counts,
    couplings: Floats,
    scratch: Singles,
) -> None:
    """C is the sum over the spins of their bonds to those before them, each taken as it is set."""
    chains, zero, one = states.shape[1], np.float32(0), np.float32(1)
    sweep, spin, earlier, later, terms = 0, start % len(states), scratch[0], scratch[1], scratch[2]
    for update in range(start, stop):
        for row in range(bonds.start[spin], bonds.start[spin + 1]):
            near, strengths = bonds.neighbours[row], bonds.couplings[row]
            a, b, c, d = states[near[0]], states[near[1]], states[near[2]], states[near[3]]
            ja, jb, jc, jd = strengths[0], strengths[1], strengths[2], strengths[3]
            for chain in range(chains):
                earlier[chain] += _signed(ja, a[chain]) + _signed(jb, b[chain])
                later[chain] += _signed(jc, c[chain]) + _signed(jd, d[chain])
        own, field, t = states[spin], bonds.fields[spin], np.float32(schedule[sweep])
        bits = occasion(key, update)
        for chain in range(chains):
            gain = field + t * (earlier[chain] + later[chain])
            odds = exp_below_zero(-abs(gain))
            is_up = (gain > zero) != (uniform(bits, chain) * (one + odds) < odds)
            own[chain] = is_up
            terms[chain] += _signed(earlier[chain], is_up)
            earlier[chain] = later[chain] = zero
        if spin % _SINGLE_TERMS == 0 or spin == len(states) - 1:
            for chain in range(chains):
                couplings[sweep, chain] += 0.5 * terms[chain]
                terms[chain] = zero
        if len(counts):
            down, up = counts[2 * spin], counts[2 * spin + 1]
            for chain in range(chains):
                up[chain] += own[chain]
                down[chain] += 1 - own[chain]
        spin += 1
        if spin == len(states):
            sweep, spin = sweep + 1, 0


class _Tables(NamedTuple):
    """Each variable's edges to the factors of C. `logs` are their rows, less the tops."""

    state_start: Ints
    start: Ints
    factors: Ints
    strides: Ints
    logs: Floats
    base: Floats


class TableSweeper(Sweeper):
    """The sweeper of any model. It keeps each factor's position, so a wide one costs no more."""

    state_type = np.int32

    def __init__(self, model: LookupModel, penalty: float) -> None:
        super().__init__(model)
        structure, rows = model.structure, model.row_start
        logs, factor = model.tempered(model.logs), row_of_each(rows)
        tops = np.maximum.reduceat(logs, rows[:-1]) if len(logs) else logs
        logs = logs - tops[factor]
        is_zero = logs == -math.inf
        least = np.minimum.reduceat(np.where(is_zero, 0, logs), rows[:-1]) if len(logs) else logs
        logs[is_zero] = least[factor[is_zero]] - penalty

        # Pruning has left no zero and no parity check or clause on a single variable.
        unary = np.flatnonzero(structure.arities == 1)
        entries = elements_of(rows, unary)
        owners = structure.edge_variable[structure.edge_start[unary]]
        states = elements_of(structure.state_start, owners)
        self.base = np.bincount(states, logs[entries], structure.state_start[-1]).astype(float)
        self.constant, logs[entries] = math.fsum(tops), 0.0

        edges = structure.variable_edges
        edges = edges[structure.arities[structure.edge_factor[edges]] > 1]
        factors, variables = structure.edge_factor[edges], structure.edge_variable[edges]
        start = starts_of(np.bincount(variables, minlength=structure.variable_count))
        strides = model.lookup.strides[edges]
        self._tables = _Tables(
            structure.state_start.copy(), start, factors, strides, logs, self.base
        )
        self.seconds = _table_seconds(structure)
        depths = np.minimum.reduceat(logs, rows[:-1]) if len(logs) else logs
        self.strength = -float(depths[factors].sum()) / structure.variable_count

    def update(
        self,
        states: States,
        start: int,
        stop: int,
        schedule: Floats,
        key: int,
        counts: Counts,
        couplings: Floats,
    ) -> None:
        shape = self.model.structure.cardinalities.max() + 1, states.shape[1]
        scratch = np.empty(shape), np.empty(shape, np.float32), np.empty(shape[1], np.int32)
        chains = states, self.model.positions(states)
        _update_tables(self._tables, chains, start, stop, schedule, key, counts, couplings, scratch)


@bare_kernel
def _update_tables(
    tables: _Tables,
    chains_now: tuple[States, Positions],
    start: int,
    stop: int,
    schedule: Floats,
    key: int,
    counts: Counts,
    couplings: Floats,
    scratch: tuple[Floats, Singles, Counts],
) -> None:
    (states, positions), (gains, running, drawn), logs = chains_now, scratch, tables.logs
    sweep, variable, chains, top = 0, start % len(states), states.shape[1], gains[-1]
    for update in range(start, stop):
        own, t, first = states[variable], schedule[sweep], tables.state_start[variable]
        count = tables.state_start[variable + 1] - first
        edges = range(tables.start[variable], tables.start[variable + 1])
        for edge in edges:
            row, stride = positions[tables.factors[edge]], np.int32(tables.strides[edge])
            for chain in range(chains):
                row[chain] -= stride * own[chain]
        for chain in range(chains):
            top[chain], running[0, chain], drawn[chain] = -math.inf, 0, 0
        for state in range(count):
            gain, base = gains[state], tables.base[first + state]
            for chain in range(chains):
                gain[chain] = 0.0
            for edge in edges:
                row, step = positions[tables.factors[edge]], state * tables.strides[edge]
                for chain in range(chains):
                    gain[chain] += logs[np.uint32(row[chain] + step)]
            for chain in range(chains):
                gain[chain] = value = base + t * gain[chain]
                top[chain] = value if value > top[chain] else top[chain]
        for state in range(count):
            gain, before, after = gains[state], running[state], running[state + 1]
            for chain in range(chains):
                after[chain] = before[chain] + exp_below_zero(np.float32(gain[chain] - top[chain]))
        bits, mark, total = occasion(key, update), running[0], running[count]
        for chain in range(chains):
            mark[chain] = uniform(bits, chain) * total[chain]
        for state in range(1, count):
            below = running[state]
            for chain in range(chains):
                drawn[chain] += below[chain] < mark[chain]
        for chain in range(chains):
            own[chain] = drawn[chain]
        for edge in edges:
            row, stride = positions[tables.factors[edge]], np.int32(tables.strides[edge])
            for chain in range(chains):
                row[chain] += stride * own[chain]
        for chain in range(chains if len(counts) else 0):
            counts[first + own[chain], chain] += 1
        variable += 1
        if variable == len(states):
            add_entries(logs, positions, couplings[sweep])
            sweep, variable = sweep + 1, 0
