"""A model on its regions: the sweeps of generalised BP, and the Kikuchi free energy."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of, row_of_each
from bethelab.model import UNOBSERVED, FlatGraph, Kind
from bethelab.model.tables import energies
from bethelab.progress import Progress, silent
from bethelab.variational import region_kernels as kernels
from bethelab.variational.region_tables import RegionTables
from bethelab.variational.regions import Regions, common, holders_of, scopes_of


class Terms(NamedTuple):
    """`lagrangian` equals F = βU − S at a fixed point, and near one its error is second order."""

    lagrangian: float
    energy: float
    entropy: float
    beliefs: Floats


class RegionModel:
    """A state is the log messages m(β→α), followed by the log beliefs of the inner regions."""

    def __init__(self, flat: FlatGraph, tables: RegionTables, tol: float, tick: Progress) -> None:
        self.flat, self.tables = flat, tables
        self._split = int(tables.links.start[-1])
        self.inner_part = slice(self._split, None)
        self._starts = tables.links.cluster_start
        logs, self._constant = _cluster_logs(flat, tables, tick)
        tick(0.0)
        possible = logs > -math.inf
        self._logs = np.where(possible, logs, 0.0)
        tick(0.0)
        self._potentials = np.where(possible, flat.beta * self._logs, -math.inf)
        self.is_possible = self._constant > -math.inf and bool(
            np.logical_or.reduceat(possible, self._starts[:-1]).all()
        )
        tick(0.0)
        self._negligible = math.log(min(tol or 1.0, 1e-9)) - 2
        self._floor = -1000 - 8 * abs(flat.beta) * float(np.abs(self._logs).max(initial=0))
        self._inner_owner = row_of_each(tables.inner_start)
        regions = row_of_each(tables.link_start)
        self._link_states = elements_of(tables.inner_start, regions)
        self._marginals = np.empty(self._split)
        self._scratch = np.empty((2, int(np.diff(tables.inner_start).max(initial=1))))

    def uniform(self) -> Floats:
        sizes = np.diff(self.tables.inner_start)
        return np.concatenate([np.zeros(self._split), -np.log(sizes)[self._inner_owner]])

    def inner(self, state: Floats) -> Floats:
        return state[self.inner_part]

    def is_collapsing(self, before: Floats, after: Floats) -> bool:
        """Whether beliefs that no zero rules out are on their way to zero, or at the floor."""
        old, new = self.inner(before), self.inner(after)
        is_falling = (new < old - 0.01) | (new <= self._floor)
        return bool(((new > -math.inf) & (new < self._negligible) & is_falling).any())

    def perturbed(self, state: Floats, fields: Floats) -> Floats:
        """With a log weight for each state of each variable put into messages and beliefs."""
        tables, extra = self.tables, np.zeros(len(self._inner_owner))
        states = elements_of(self.flat.structure.state_start, tables.member_variables)
        kernels.spread(tables.members, fields[states], extra)
        return np.asarray(state + np.concatenate([extra[self._link_states], extra]))

    def cluster_beliefs(self, state: Floats, tick: Progress = silent) -> kernels.Beliefs:
        logs = self._potentials.copy()
        for links in self.tables.links.slices(tick):
            kernels.spread(links, state, logs)
        return kernels.Beliefs(logs, np.empty(len(logs)), np.full(len(self._starts) - 1, math.inf))

    def sweep(
        self,
        state: Floats,
        beliefs: kernels.Beliefs,
        convexity_weight: Floats,
        linearisation_point: Floats,
        tick: Progress,
    ) -> Floats | None:
        """In place. Returns the change at each inner region, or None if the zeros prove Z = 0."""
        tables, order = self.tables, self.tables.order
        rule = kernels.Rule(
            tables.counting_numbers,
            convexity_weight,
            linearisation_point,
            self._negligible,
            self._floor,
        )
        changes = np.zeros(len(convexity_weight))
        while len(order):
            tick(0.0)
            done = kernels.sweep(
                tables.links,
                tables.link_start,
                tables.inner_start,
                order,
                rule,
                beliefs,
                state,
                self.inner(state),
                changes,
                self._marginals,
                self._scratch,
            )
            if done == kernels.CONTRADICTION:
                return None
            order = order[done:]
        return changes

    def at_variables(self, changes: Floats) -> Floats:
        """For each variable, the largest change among the inner regions that hold it."""
        largest = np.zeros(self.flat.structure.variable_count)
        np.maximum.at(largest, self.tables.member_variables, changes[self.tables.members.cluster])
        return largest

    def _cluster_chances(
        self, state: Floats, tick: Progress
    ) -> tuple[Floats, Floats, Floats] | None:
        """b_α, ln b_α, and the logarithms of their normalisers. None if one of those is zero."""
        first, sizes = self._starts[:-1], np.diff(self._starts)
        logs = self.cluster_beliefs(state, tick).logs
        peaks = np.maximum.reduceat(logs, first)
        if not (self.is_possible and np.isfinite(peaks).all()):
            return None
        logs -= np.repeat(peaks, sizes)
        chances = np.exp(logs)
        tick(0.0)
        totals = np.add.reduceat(chances, first)
        chances /= np.repeat(totals, sizes)
        logs -= np.repeat(np.log(totals), sizes)
        return chances, logs, peaks + np.log(totals)

    def _at_factors(self, chances: Floats) -> Floats:
        """bₐ for each factor with a scope, as the marginal of its cluster's belief."""
        within = np.zeros(self.tables.factors.start[-1])
        kernels.collect(self.tables.factors, chances, within)
        return within

    def joint_beliefs(self, state: Floats) -> Callable[[Ints], Floats]:
        """A function that gives bₐ for factors of one shape, stacked."""
        return partial(self._stacked_beliefs, state, [])

    def _stacked_beliefs(self, state: Floats, known: list[Floats], factors: Ints) -> Floats:
        """`known` keeps the beliefs of all the factors, once they have been asked for."""
        structure = self.flat.structure
        shape = structure.cardinalities[structure.scopes(factors[:1])[0]]
        if not len(shape):
            return np.ones(len(factors))
        if not known:
            found = self._cluster_chances(state, silent)
            assert found is not None
            known.append(self._at_factors(found[0]))
        rows = np.flatnonzero(structure.arities).searchsorted(factors)
        return known[0][elements_of(self.tables.factors.start, rows)].reshape(-1, *shape)

    def free_energies(self, state: Floats, regions: Regions, tick: Progress) -> list[float]:
        """F_R = β⟨E_R⟩ − S_R for each region that counts, where E_R has the factors within R.

        A factor that would not count once, for lack of a crowded overlap, is in one cluster only.
        """
        found, structure = self._cluster_chances(state, tick), self.flat.structure
        assert found is not None
        chances, factors = found[0], self.tables.factors
        within = self._at_factors(chances)
        logs = np.where(within > 0, _factor_logs(self.flat, factors.start, tick), 0.0)
        means = np.add.reduceat(within * logs, factors.start[:-1]).tolist()
        holders = holders_of(
            (region.variables for region in regions.terms), structure.variable_count
        )
        mean_logs = [self._constant * (index == 0) for index in range(len(regions.terms))]
        for scope, mean in zip(filter(None, scopes_of(structure)), means, strict=True):
            tick(0.0)
            around = common(holders, scope)
            is_once = sum(regions.terms[index].counting_number for index in around) == 1
            for index in around if is_once else [min(around)]:
                mean_logs[index] += mean
        values = []
        for index, region in enumerate(regions.terms):
            tick(0.0)
            home = region.parents[0] if region.parents else index
            variables = regions.clusters[home].variables
            table = chances[self._starts[home] : self._starts[home + 1]]
            others = tuple(at for at, v in enumerate(variables) if v not in region.variables)
            belief = table.reshape(structure.cardinalities[list(variables)]).sum(others)
            belief = belief[belief > 0]
            values.append(float(belief @ np.log(belief)) - self.flat.beta * mean_logs[index])
        return values

    def terms(self, state: Floats, tick: Progress = silent) -> Terms | None:
        """U = −Σ_α ⟨ln ψ_α⟩ and S = Σ_R c_R S_R. None if a cluster has no state left."""
        if (found := self._cluster_chances(state, tick)) is None:
            return None
        tables, (outer, logs, normalisers) = self.tables, found
        beliefs = np.zeros(self.flat.structure.state_start[-1])
        tick(0.0)
        kernels.collect(tables.variables, outer, beliefs)

        inner = np.exp(self.inner(state))
        inner /= np.add.reduceat(inner, tables.inner_start[:-1])[self._inner_owner]
        counted = inner * tables.counting_numbers[self._inner_owner]
        inner_entropy = -_mean(counted, self.inner(state))
        multipliers = _mean(inner[self._link_states], state[: self._split])
        ln_z = float(normalisers.sum()) + self.flat.beta * self._constant
        return Terms(
            multipliers - inner_entropy - ln_z,
            0.0 - _mean(outer, self._logs) - self._constant,
            inner_entropy - _mean(outer, logs),
            np.minimum(beliefs, 1.0),
        )


def _mean(weights: Floats, logs: Floats) -> float:
    """Σ w ln x, with 0 ln 0 = 0."""
    return float((weights * np.where(weights != 0, logs, 0.0)).sum())


def _factor_logs(flat: FlatGraph, starts: Ints, tick: Progress) -> Floats:
    """ln fₐ without β for the factors with a scope, parity checks and clauses written out."""
    scoped, weights = np.flatnonzero(flat.structure.arities), np.empty(starts[-1])
    is_table = flat.kinds[scoped] == Kind.TABLE
    weights[np.repeat(is_table, np.diff(starts))] = flat.weights[
        elements_of(flat.table_start, scoped)
    ]
    for at in np.flatnonzero(~is_table):
        tick(0.0)
        weights[starts[at] : starts[at + 1]] = flat.factor(scoped[at]).table().ravel()
    return -energies(weights)


def _cluster_logs(flat: FlatGraph, tables: RegionTables, tick: Progress) -> tuple[Floats, float]:
    """ln ψ_α without β, with the observations as zeros; and ln of the constant factors."""
    structure, logs = flat.structure, np.zeros(tables.links.cluster_start[-1])
    factor_logs = _factor_logs(flat, tables.factors.start, tick)
    for factors in tables.factors.slices(tick):
        kernels.spread(factors, factor_logs, logs)
    owner = row_of_each(structure.state_start)
    seen, state = flat.observed[owner], np.arange(len(owner)) - structure.state_start[owner]
    ruled_out = np.where((seen == UNOBSERVED) | (seen == state), 0.0, -math.inf)
    for variables in tables.variables.slices(tick):
        kernels.spread(variables, ruled_out, logs)
    constants = flat.weights[flat.table_start[:-1][structure.arities == 0]]
    return logs, 0.0 - float(energies(constants).sum())
