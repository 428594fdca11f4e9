"""Presets: the named factors that an editor offers, such as an Ising coupling or a clause."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.errors import InputError
from bethelab.model import limits, tables
from bethelab.model.factor import Factor, Kind
from bethelab.model.graph import FactorGraph

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Preset:
    """A named factor. With a `symbol` its table is exp(value × pattern), else the pattern.

    Parity checks and clauses have no pattern, only their `kind`.
    """

    title: str
    formula: str
    fits: Callable[[Shape], bool]
    pattern: Callable[[Shape], Floats] | None = None
    symbol: str = ""
    default: float = 0.0
    kind: Kind = Kind.TABLE

    def table(self, shape: Shape, value: float) -> Floats:
        assert self.pattern is not None
        limits.within(limits.TABLE_ENTRIES, math.prod(shape), "entries in one table")
        pattern = self.pattern(shape)
        return tables.boltzmann(-value * pattern) if self.symbol else pattern

    def factor(self, scope: tuple[int, ...], shape: Shape, value: float) -> Factor:
        if self.kind is Kind.TABLE:
            return Factor(self.kind, scope, self.table(shape, value))
        return Factor(self.kind, scope, negated=(False,) * len(scope))


def _spin_product(shape: Shape) -> Floats:
    return np.asarray(reduce(np.multiply.outer, [tables.SPINS] * len(shape)))


def _all_equal(shape: Shape) -> Floats:
    table = np.zeros(shape)
    table[(np.arange(min(shape)),) * len(shape)] = 1
    return table


def _field(shape: Shape) -> Floats:
    return tables.SPINS if shape == (2,) else np.eye(1, shape[0])[0]


def _binary(shape: Shape) -> bool:
    return set(shape) == {2}


def _joins(shape: Shape) -> bool:
    return len(shape) > 1


COUPLING = Preset(
    "Ising coupling", "exp(J ∏ s)", lambda s: _joins(s) and _binary(s), _spin_product, "J", 0.5
)
FIELD = Preset(
    "Field",
    "exp(h s), or exp(h) on the first of many states",
    lambda s: len(s) == 1,
    _field,
    "h",
    0.5,
)
POTTS = Preset("Potts", "exp(J) where all agree, else 1", _joins, _all_equal, "J", 1.0)
EQUALITY = Preset("Equality", "1 where all agree, else 0", _joins, _all_equal)
NOT_EQUAL = Preset("Not equal", "0 where all agree, else 1", _joins, lambda s: 1 - _all_equal(s))
PARITY = Preset("Parity", "an even number of literals is true", _binary, kind=Kind.PARITY)
CLAUSE = Preset("Clause", "at least one literal is true", _binary, kind=Kind.CLAUSE)
RANDOM = Preset("Random", "exp(σ z), z drawn from N(0, 1)", lambda _: True, None, "σ", 1.0)
FREE = Preset("Free table", "any weights", lambda _: True)

PRESETS = (COUPLING, FIELD, POTTS, EQUALITY, NOT_EQUAL, PARITY, CLAUSE, RANDOM, FREE)

_LARGEST_RECOGNISED = 2**16


def recognise(factor: Factor) -> tuple[Preset, float]:
    """The preset and the value that give this factor, or else `FREE`.

    >>> preset, value = recognise(Factor(Kind.TABLE, (0, 1), tables.coupling(-0.75)))
    >>> preset.title, round(value, 12)
    ('Ising coupling', -0.75)
    """
    weights = factor.weights
    if weights is None:
        return (PARITY if factor.kind is Kind.PARITY else CLAUSE), 0.0
    for preset in PRESETS if weights.size <= _LARGEST_RECOGNISED else ():
        if preset.pattern is None or not preset.fits(weights.shape):
            continue
        value = 0.0
        if preset.symbol:
            pattern = preset.pattern(weights.shape)
            value = -float(tables.energies(weights).flat[pattern.argmax()])
        if abs(value) <= tables.LARGEST_ENERGY and np.allclose(
            preset.table(weights.shape, value), weights, rtol=1e-12, atol=0
        ):
            return preset, value
    return FREE, 0.0


def default_factor(graph: FactorGraph, scope: tuple[int, ...]) -> Factor:
    """What a new factor starts as: a field, a coupling, or a Potts term."""
    shape = tuple(map(graph.cardinality, scope))
    if _binary(shape) and len(shape) > 12:
        return PARITY.factor(scope, shape, 0.0)
    preset = next(p for p in (COUPLING, FIELD, POTTS, FREE) if p.fits(shape))
    if preset is FREE:
        return Factor(Kind.TABLE, scope, np.ones(shape))
    return preset.factor(scope, shape, preset.default)


def apply(graph: FactorGraph, factors: Ints, preset: Preset, value: float, seed: int = 0) -> None:
    """Turn all these factors into the preset. Under `FREE` each keeps its numbers."""
    for shape, rows in graph.structure.by_shape(factors).items():
        if not preset.fits(shape):
            raise InputError(f"{preset.title} does not fit the factor {graph.factor_name(rows[0])}")
        others = rows[graph.freeze().kinds[rows] != preset.kind].tolist()
        if preset is FREE:
            for row in others:
                graph.set_table(row, graph.factor(row).table())
        elif preset is RANDOM:
            limits.within(limits.TABLE_ENTRIES, len(rows) * math.prod(shape), "random entries")
            noise = np.random.default_rng([seed, rows[0]]).normal(size=(len(rows), *shape))
            graph.set_tables(rows, tables.boltzmann(value * noise))
        elif preset.kind is Kind.TABLE:
            graph.set_tables(rows, preset.table(shape, value))
        else:
            graph.replace_factors(
                {row: preset.factor(graph.factor(row).scope, shape, value) for row in others}
            )
