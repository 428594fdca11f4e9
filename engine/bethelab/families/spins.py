"""Ising, spin-glass, Potts and colouring models on the standard graphs.

    ising        E = −J Σ sᵢsⱼ − h Σ sᵢ
    spin-glass   E = −Σ Jᵢⱼ sᵢsⱼ − h Σ sᵢ, each Jᵢⱼ Gaussian with mean 0 and deviation |J|
    potts        E = −J Σ δ(xᵢ, xⱼ) − h Σ δ(xᵢ, 0), with `states` states
    colouring    the same at J = −∞: neighbours must differ, and with h = 0, Z counts the colourings

The couplings come first among the factors, then one field for each variable unless h = 0.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ParamSpec, TypedDict, Unpack

import numpy as np

from bethelab.arrays import Floats, Ints, place_in_row, starts_of
from bethelab.errors import InputError
from bethelab.families.parameters import Seed, Size, check_size, checked, lecture_names
from bethelab.families.random_graphs import independent_edges, regular_edges
from bethelab.layout.shapes import circle_points, heightened, lattice_points, tree_points
from bethelab.model import FactorGraph, limits, tables

Rows = Annotated[int, "Rows", 1, limits.VARIABLES]
Columns = Annotated[int, "Columns", 1, limits.VARIABLES]
Degree = Annotated[int, "Degree", 0, 10_000]
Coupling = Annotated[float, "Coupling J", -tables.LARGEST_ENERGY, tables.LARGEST_ENERGY]
Field = Annotated[float, "Field h", -tables.LARGEST_ENERGY, tables.LARGEST_ENERGY]
Model = Annotated[str, "Model", "ising", "spin-glass", "potts", "colouring"]
States = Annotated[int, "States (Potts, colouring)", 2, 1000]

_POTTS_STATES = 3
_TWO_STATES = ("ising", "spin-glass")
_Arguments = ParamSpec("_Arguments")


class SpinOptions(TypedDict, total=False):
    """The keywords that all these families take. `_Spins` has their ranges and defaults."""

    J: float
    h: float
    model: str
    states: int
    seed: int


@dataclass(frozen=True, kw_only=True)
class _Spins:
    """A spin model without its graph: the coupling on each bond, and the field at each variable."""

    J: Coupling = 0.5
    h: Field = 0.0
    model: Model = "ising"
    states: States = _POTTS_STATES
    seed: Seed = 0

    def check(self, variables: int, bonds: int) -> None:
        if self.model in _TWO_STATES and self.states not in (2, _POTTS_STATES):
            raise InputError(f"spins have 2 states; for {self.states}, set model to potts")
        states = 2 if self.model in _TWO_STATES else self.states
        fields = variables if self.h else 0
        entries = (bonds if self.model == "spin-glass" else 1) * states**2 + states
        check_size(variables, bonds + fields, 2 * bonds + fields, entries)
        limits.within(limits.ALL_STATES, variables * states, "states")
        limits.within(limits.MESSAGE_ENTRIES, (2 * bonds + fields) * states, "entries of messages")

    def on(self, positions: Floats, first: Ints, second: Ints) -> FactorGraph:
        """The model with a bond between each first and second variable."""
        states: int | tuple[str, ...] = tables.SPIN_STATES
        couplings, field = tables.coupling(self.J), tables.field(self.h)
        if self.model == "spin-glass":
            random = np.random.default_rng([self.seed, 1])
            couplings = tables.coupling(self.J * random.standard_normal(len(first)))
        elif self.model != "ising":
            states, field = self.states, tables.potts(self.h, self.states)[0]
            is_potts = self.model == "potts"
            couplings = tables.potts(self.J, self.states) if is_potts else 1 - np.eye(self.states)
        graph = FactorGraph()
        variables = graph.add_variables(lecture_names(len(positions)), states, positions=positions)
        graph.add_factors(np.column_stack([first, second]), couplings)
        if self.h:
            graph.add_factors(variables[:, None], field)
        return graph

    def on_lattice(self, rows: int, columns: int, *, periodic: bool = False) -> FactorGraph:
        count = rows * columns
        self.check(count, 2 * count - (0 if periodic else rows + columns))
        sites = np.arange(count).reshape(rows, columns)
        neighbours = np.stack([np.roll(sites, -1, axis=1), np.roll(sites, -1, axis=0)], axis=-1)
        bonded = (neighbours > sites[..., None]) | periodic
        first = np.nonzero(bonded.reshape(count, 2))[0]
        return self.on(lattice_points(count, columns), first, neighbours[bonded])

    def unplaced(self, count: int, first: Ints, second: Ints) -> FactorGraph:
        """With no positions. Laying out a random graph takes longer than BP on it."""
        return self.on(np.full((count, 2), np.nan), first, second)

    def on_all_pairs(self, count: int) -> FactorGraph:
        self.check(count, count * (count - 1) // 2)
        first, second = np.triu_indices(count, 1)
        # The sides grow with the count, to make room for the factors within.
        return self.on(circle_points(count, max(1.6, count / 5)), first, second)


def _with_spin_options(
    build: Callable[_Arguments, FactorGraph],
) -> Callable[_Arguments, FactorGraph]:
    """Check a builder, and spell out its `**options` in the signature that forms and help read."""
    *own, _ = inspect.signature(build).parameters.values()
    options = inspect.signature(_Spins).parameters.values()
    vars(build)["__signature__"] = inspect.Signature([*own, *options])
    return checked(build)


@_with_spin_options
def chain(n: Size = 6, **options: Unpack[SpinOptions]) -> FactorGraph:
    """Variables in a line, each coupled to the next."""
    return _Spins(**options).on_lattice(1, n)


@_with_spin_options
def star(
    leaves: Annotated[int, "Leaves", 0, limits.VARIABLES] = 6, **options: Unpack[SpinOptions]
) -> FactorGraph:
    """A hub, x1, coupled to each of its leaves."""
    spins = _Spins(**options)
    spins.check(leaves + 1, leaves)
    positions = np.vstack([(0.0, 0.0), circle_points(leaves, least_radius=1.3)])
    return spins.on(positions, np.zeros(leaves, np.int64), np.arange(1, leaves + 1))


@_with_spin_options
def random_tree(n: Size = 12, **options: Unpack[SpinOptions]) -> FactorGraph:
    """Each variable is coupled to one of those before it, chosen uniformly."""
    spins = _Spins(**options)
    spins.check(n, n - 1)
    children = np.arange(1, n)
    parents = np.random.default_rng(spins.seed).integers(children)
    return spins.on(heightened(tree_points(np.append(-1, parents))), parents, children)


@_with_spin_options
def ring(n: Size = 6, **options: Unpack[SpinOptions]) -> FactorGraph:
    """A chain with its ends joined: n bonds, so that Z = (2 cosh J)ⁿ + (2 sinh J)ⁿ at h = 0.

    That holds for every n: a ring of two has a double bond, and a ring of one the constant eᴶ.
    """
    spins = _Spins(**options)
    spins.check(n, n)
    return spins.on(circle_points(n, 1.2), np.arange(n), (np.arange(n) + 1) % n)


@_with_spin_options
def ladder(
    rungs: Annotated[int, "Rungs", 1, limits.VARIABLES] = 5, **options: Unpack[SpinOptions]
) -> FactorGraph:
    """Two chains joined by rungs: a grid of two rows."""
    return _Spins(**options).on_lattice(2, rungs)


@_with_spin_options
def grid(rows: Rows = 4, columns: Columns = 4, **options: Unpack[SpinOptions]) -> FactorGraph:
    """A square lattice with open boundaries, numbered row by row.

    >>> grid(2, 3, J=0.5, h=0.1)
    <FactorGraph: 6 variables, 13 factors>
    """
    return _Spins(**options).on_lattice(rows, columns)


@_with_spin_options
def torus(rows: Rows = 4, columns: Columns = 4, **options: Unpack[SpinOptions]) -> FactorGraph:
    """A square lattice whose rows and columns are rings, so two bonds for each variable."""
    return _Spins(**options).on_lattice(rows, columns, periodic=True)


@_with_spin_options
def complete(n: Size = 4, **options: Unpack[SpinOptions]) -> FactorGraph:
    """Every pair of variables is coupled."""
    return _Spins(**options).on_all_pairs(n)


@_with_spin_options
def random_regular(n: Size = 30, degree: Degree = 3, **options: Unpack[SpinOptions]) -> FactorGraph:
    """A random graph in which every variable has `degree` neighbours. Up close it is a tree."""
    if degree >= n:
        raise InputError(f"with {n} variables the degree can be at most {n - 1}, not {degree}")
    if n * degree % 2:
        raise InputError(
            f"{n} variables of degree {degree} have {n * degree} edge ends, which cannot be"
            " paired: make n or the degree even"
        )
    spins = _Spins(**options)
    spins.check(n, n * degree // 2)
    return spins.unplaced(n, *regular_edges(np.random.default_rng(spins.seed), n, degree))


@_with_spin_options
def erdos_renyi(
    n: Size = 30,
    mean_degree: Annotated[float, "Mean degree", 0, limits.VARIABLES] = 3.0,
    **options: Unpack[SpinOptions],
) -> FactorGraph:
    """Each pair is coupled with probability `mean_degree` / (n − 1), independently."""
    if mean_degree > n - 1:
        raise InputError(f"with {n} variables the mean degree can be at most {n - 1}")
    spins = _Spins(**options)
    spins.check(n, round(n * mean_degree / 2))
    random = np.random.default_rng(spins.seed)
    return spins.unplaced(n, *independent_edges(random, n, mean_degree / max(1, n - 1)))


@_with_spin_options
def cayley_tree(
    degree: Annotated[int, "Degree", 2, 10_000] = 3,
    depth: Annotated[int, "Depth", 0, 10_000] = 3,
    **options: Unpack[SpinOptions],
) -> FactorGraph:
    """A tree that reaches `depth` bonds out from x1, in which all but the leaves have this degree.

    >>> cayley_tree(3, 2)
    <FactorGraph: 10 variables, 9 factors>
    """
    spins, shells = _Spins(**options), [1]
    for _ in range(depth):
        shells.append(shells[-1] * (degree - 1) if len(shells) > 1 else degree)
        limits.within(limits.VARIABLES, shells[-1], "variables in the outer shell")
    spins.check(sum(shells), sum(shells) - 1)
    children = np.arange(1, sum(shells))
    parents = np.maximum(0, (children - 2) // (degree - 1))
    # Each shell is a circle, wide enough for its variables.
    sizes, spacing = np.repeat(shells, shells), max(1.2, shells[-1] / (2 * np.pi * max(1, depth)))
    angles = 2 * np.pi * (place_in_row(starts_of(np.array(shells))) + 0.5) / sizes
    radii = spacing * np.repeat(np.arange(depth + 1), shells)
    return spins.on(
        radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]), parents, children
    )


@checked
def curie_weiss(n: Size = 10, *, J: Coupling = 1.5, h: Field = 0.0) -> FactorGraph:
    """E = −(J/n) Σ sᵢsⱼ − h Σ sᵢ, the first sum over all pairs i < j."""
    return _Spins(J=J / n, h=h).on_all_pairs(n)
