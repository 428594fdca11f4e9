"""Many factors as arrays, and the checks that they pass on their way into a graph."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bethelab.arrays import Bools, Floats, Ints, elements_of, row_of_each, starts_of
from bethelab.errors import InputError
from bethelab.model import limits
from bethelab.model.factor import Factor, Kind
from bethelab.model.flat import FlatGraph
from bethelab.model.store import TableStore, back_of
from bethelab.model.structure import Structure
from bethelab.model.tables import boltzmann


@dataclass(frozen=True, eq=False)
class PackedFactors:
    """Many factors: scopes end to end in `variables` and `negated`, and a `TableStore`."""

    kinds: NDArray[np.int8]
    arities: Ints
    table_sizes: Ints
    variables: Ints
    negated: Bools
    entries: Floats
    back: Ints

    @classmethod
    def of(cls, factors: Sequence[Factor]) -> "PackedFactors":
        tables = [np.empty(0) if f.weights is None else f.weights.ravel() for f in factors]
        return cls(
            np.array([f.kind for f in factors], np.int8),
            np.array([len(f.scope) for f in factors], np.int64),
            np.array([len(table) for table in tables], np.int64),
            np.array([variable for f in factors for variable in f.scope], np.int64),
            np.array([n for f in factors for n in f.negated or [False] * len(f.scope)], bool),
            np.concatenate([np.empty(0), *tables]),
            np.zeros(len(factors), np.int64),
        )

    def take(self, rows: Ints) -> "PackedFactors":
        variables, negated = _rows_of(self.arities, rows, self.variables, self.negated)
        sizes = self.arities[rows], self.table_sizes[rows]
        tables = _take_tables(self.table_sizes, self.entries, self.back, rows)
        return PackedFactors(self.kinds[rows], *sizes, variables, negated, *tables)

    def replacing(self, rows: Ints, others: "PackedFactors") -> "PackedFactors":
        def both(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(self, name), getattr(others, name)])

        def order() -> Ints:
            chosen = np.arange(len(self.kinds))
            chosen[rows] = len(self.kinds) + np.arange(len(rows))
            return chosen

        if not (
            np.array_equal(self.arities[rows], others.arities)
            and np.array_equal(self.table_sizes[rows], others.table_sizes)
        ):
            return PackedFactors(*map(both, vars(self))).take(order())
        edges = elements_of(starts_of(self.arities), rows)
        places, edited = {"kinds": rows, "variables": edges, "negated": edges}, {}
        if self.back.any() or others.back.any():
            tables = both("table_sizes"), both("entries"), both("back")
            edited["entries"], edited["back"] = _take_tables(*tables, order())
        else:
            places["entries"] = elements_of(starts_of(self.table_sizes), rows)
        for name, where in places.items():
            edited[name] = getattr(self, name).copy()
            edited[name][where] = getattr(others, name)
        return replace(self, **edited)

    def flat(self, structure: Structure, observed: Ints, beta: float) -> FlatGraph:
        tables = TableStore(self.table_sizes, self.back, self.entries)
        return FlatGraph(structure, self.kinds, self.negated, tables, observed, beta)


def _take_tables(
    sizes: Ints, entries: Floats, back: Ints, rows: Ints
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The `entries` and `back` of these factors. A table that none of them has is left behind."""
    if not back.any():
        return _rows_of(sizes, rows, entries)[0], np.zeros_like(rows)
    owners = rows - back[rows]
    new_back = back_of(owners)
    return _rows_of(np.where(back, 0, sizes), owners[new_back == 0], entries)[0], new_back


def _rows_of(lengths: Ints, rows: Ints, *ragged: NDArray[Any]) -> list[NDArray[Any]]:
    """Select rows of ragged arrays. Long runs of consecutive rows are copied as slices."""
    starts, gaps = starts_of(lengths), np.flatnonzero(np.diff(rows) != 1)
    if 100 * (len(gaps) + 1) > len(rows):
        elements = elements_of(starts, rows)
        return [values[elements] for values in ragged]
    firsts, lasts = rows[np.append(0, gaps + 1)], rows[np.append(gaps, -1)]
    stretches = list(map(slice, starts[firsts], starts[lasts + 1]))
    return [np.concatenate([values[each] for each in stretches]) for values in ragged]


def as_weights(table: ArrayLike, log: bool = False) -> Floats:
    try:
        if np.iscomplexobj(array := np.asarray(table)):
            raise TypeError("they must be real")
        values = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"a table must be a rectangular array of numbers ({error})") from None
    return boltzmann(-values) if log else values


def as_indices(values: ArrayLike, what: str) -> Ints:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{what} must be a rectangular array") from None
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{what} must be whole numbers")
    return array.astype(np.int64, copy=False)


def checked_factor(factor: Factor, shape: tuple[int, ...]) -> Factor:
    """One factor whose variables have `shape` states, ready for a graph."""
    if factor.weights is None:
        if len(factor.negated) != len(shape):
            raise InputError(f"{len(shape)} variables need as many signs")
        if any(states != 2 for states in shape):
            raise InputError(_NEEDS_TWO_STATES)
    else:
        limits.within(limits.TABLE_AXES, len(shape), "variables in one table")
        limits.within(limits.TABLE_ENTRIES, math.prod(shape), "entries in one table")
        if factor.weights.shape != shape:
            raise InputError(f"the table has shape {factor.weights.shape}; its scope needs {shape}")
        if (entry := _first_bad_weight(factor.weights)) is not None:
            raise InputError(_bad_weight(factor.weights.flat[entry]))
    return factor.without_repeats()


def checked_factors(
    cardinalities: Ints,
    kind: Kind,
    arities: Ints,
    variables: Ints,
    data: NDArray[Any],
    which: Ints | None = None,
) -> PackedFactors:
    """Many factors of one kind, ready for a graph. The arguments are those of `add_packed`."""
    if (arities < 0).any() or arities.sum() != len(variables):
        raise InputError("the arities must add up to the number of scope entries")
    edge_factor = row_of_each(starts_of(arities))
    for edge in np.flatnonzero((variables < 0) | (variables >= len(cardinalities)))[:1]:
        raise _at(edge_factor[edge], f"there is no variable {variables[edge]}")
    kinds = np.full(len(arities), kind, np.int8)
    back = np.zeros_like(arities)
    if kind is Kind.TABLE:
        states = cardinalities[variables]
        stored = sizes = _each_size(arities, states)
        if which is not None:
            back = _checked_back(which, arities, states)
            stored = np.where(back, 0, sizes)
        limits.within(limits.ALL_TABLE_ENTRIES, total := stored.sum(), "table entries")
        if total != len(data):
            raise InputError(f"the scopes need {total} table entries, not {len(data)}")
        if (entry := _first_bad_weight(data)) is not None:
            raise _at(np.searchsorted(np.cumsum(stored), entry, "right"), _bad_weight(data[entry]))
        signs = np.zeros(len(variables), bool)
        packed = PackedFactors(kinds, arities, sizes, variables, signs, data, back)
    else:
        if which is not None:
            raise InputError("parity checks and clauses have no tables to share")
        if len(data) != len(variables):
            raise InputError(f"{len(variables)} literals need as many signs, not {len(data)}")
        for edge in np.flatnonzero(cardinalities[variables] != 2)[:1]:
            raise _at(edge_factor[edge], _NEEDS_TWO_STATES)
        packed = PackedFactors(kinds, arities, back, variables, data, np.empty(0), back)

    pairs = np.sort(edge_factor * len(cardinalities) + variables)
    irregular = (arities == 0) & (kind is not Kind.TABLE)
    irregular[pairs[1:][pairs[1:] == pairs[:-1]] // len(cardinalities)] = True
    if not irregular.any():
        return packed
    rows = np.flatnonzero(irregular)
    flat = packed.flat(Structure(cardinalities, arities, variables), np.empty(0, np.int64), 1.0)
    return packed.replacing(
        rows, PackedFactors.of([flat.factor(r).without_repeats() for r in rows.tolist()])
    )


def _checked_back(which: Ints, arities: Ints, edge_states: Ints) -> Ints:
    if len(which) != len(arities):
        raise InputError(f"{len(arities)} factors need as many table numbers, not {len(which)}")
    newest = np.maximum.accumulate(np.append(-1, which))[:-1]
    for factor in np.flatnonzero((which < 0) | (which > newest + 1))[:1]:
        raise _at(factor, "tables are numbered from 0, in the order of their first use")
    factors, starts = np.arange(len(which)), starts_of(arities)
    owners = factors[which > newest][which]
    if len(edge_states) and (np.ptp(arities) or np.ptp(edge_states)):
        if not len(misfits := factors[arities != arities[owners]]):
            differs = edge_states != edge_states[elements_of(starts, owners)]
            misfits = row_of_each(starts)[differs]
        for factor in misfits[:1]:
            raise _at(factor, f"it shares the table of factor {owners[factor]}, of another shape")
    return np.asarray(factors - owners)


def table_sizes(arities: Ints, edge_states: Ints) -> Ints:
    """How many entries each table needs, given the number of states on each of its edges."""
    sizes = _each_size(arities, edge_states)
    limits.within(limits.ALL_TABLE_ENTRIES, sizes.sum(), "table entries")
    return sizes


def _each_size(arities: Ints, edge_states: Ints) -> Ints:
    sizes = np.ones(len(arities))
    if len(edge_states):
        has_scope = arities > 0
        with np.errstate(over="ignore"):
            sizes[has_scope] = np.multiply.reduceat(
                edge_states.astype(float), starts_of(arities)[:-1][has_scope]
            )
        for limit, counts, what in (
            (limits.TABLE_ENTRIES, sizes, "entries in one table"),
            (limits.TABLE_AXES, arities, "variables in one table"),
        ):
            try:
                limits.within(limit, counts.max(), what)
            except InputError as error:
                raise _at(counts.argmax(), error.cause) from None
    return sizes.astype(np.int64)


_NEEDS_TWO_STATES = "parity checks and clauses need variables with two states"


def _first_bad_weight(weights: Floats) -> int | None:
    if weights.size == 0 or (weights.min() >= 0 and weights.max() < math.inf):
        return None
    return int(np.argmin((weights >= 0) & (weights < math.inf)))


def _bad_weight(weight: float) -> str:
    return f"a table entry must be finite and not negative, but one is {weight}"


def _at(factor: np.integer[Any], cause: str) -> InputError:
    return InputError(cause, place=f"factor {factor}", factor=int(factor))
