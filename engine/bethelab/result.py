"""What every method returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Integral
from typing import TYPE_CHECKING, overload

import numpy as np

from bethelab.arrays import Floats, Ints, Objects, read_only
from bethelab.caching import cached_property
from bethelab.model import FactorGraph, FlatGraph
from bethelab.notebook import marginals_table, result_table

if TYPE_CHECKING:
    from bethelab.run.timeline import AnyRun

_MOST_IN_REPR = 24  # probabilities
_MOST_AT_ONCE = 2**24  # entries of factor beliefs
_MOST_WRITTEN_OUT = 8  # variables of the parity checks and clauses that are done with the rest


class Status(StrEnum):
    """How far a result can be trusted."""

    EXACT = "exact"
    CONVERGED = "converged"
    ESTIMATED = "estimated"
    NOT_CONVERGED = "not-converged"
    CONTRADICTION = "contradiction"
    TOO_LARGE = "too-large"


@dataclass(frozen=True)
class StateProbability:
    """A row of `pandas.DataFrame(marginals)`."""

    variable: str
    state: str
    probability: float


class Marginals(Mapping[str, Floats]):
    """Variable name or index → probabilities of its states, in the model's order.

    `array` holds them all end to end, laid out by `Structure.state_start`.
    """

    def __init__(self, graph: FactorGraph | None = None, array: Floats | None = None) -> None:
        self._state_names = () if graph is None else graph.state_names
        self._names = () if graph is None else graph.names
        self._structure = None if graph is None else graph.structure
        self.array = np.empty(0) if array is None else array

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self._names)}

    def _position(self, variable: str | int) -> int:
        if isinstance(variable, Integral) and -len(self) <= int(variable) < len(self):
            return int(variable) % len(self)
        return self._index[variable]  # type: ignore[index]

    def __getitem__(self, variable: str | int) -> Floats:
        index = self._position(variable)
        assert self._structure is not None
        return self.array[self._structure.states_of(index)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        if len(self.array) > _MOST_IN_REPR:
            return f"<marginals of {len(self):,} variables>"
        return repr({name: self[name].round(4).tolist() for name in self})

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Objects:
        """A `StateProbability` for each state. pandas asks for this, and makes a row of each."""
        labels = ((name, state) for name in self for state in self.states(name))
        rows = zip(labels, self.array.tolist(), strict=True)
        return np.fromiter((StateProbability(*label, p) for label, p in rows), object)

    def _repr_html_(self) -> str:
        return marginals_table(self)

    def states(self, variable: str | int) -> tuple[str, ...]:
        """The names of a variable's states, in the order of its probabilities."""
        names: tuple[str, ...] | None = self._state_names[self._position(variable)]
        return names or tuple(map(str, range(len(self[variable]))))


class FactorBeliefs(Sequence[Floats]):
    """Factor index → bₐ, the joint belief of its variables, shaped like its table.

    They are worked out when first asked for. `compute` is given factors of one shape, and returns
    their beliefs stacked, or None if it can only do them one at a time.
    """

    def __init__(
        self, flat: FlatGraph | None = None, compute: Callable[[Ints], Floats | None] | None = None
    ) -> None:
        self._flat, self._compute, self._one_at_a_time = flat, compute, False
        self._known: dict[int, Floats] = {}

    def __len__(self) -> int:
        return 0 if self._flat is None else self._flat.structure.factor_count

    @overload
    def __getitem__(self, factor: int) -> Floats: ...
    @overload
    def __getitem__(self, factor: slice) -> list[Floats]: ...
    def __getitem__(self, factor: int | slice) -> Floats | list[Floats]:
        if isinstance(factor, slice):
            return [self[each] for each in range(len(self))[factor]]
        if factor in self._known:
            return self._known[factor]
        if not -len(self) <= factor < len(self):
            raise IndexError(f"there is no belief of a factor {factor}")
        if (factor := int(factor) % len(self)) not in self._known:
            assert self._compute is not None
            factors = self._companions(factor)
            if (stacked := self._compute(factors)) is None:
                self._one_at_a_time = True
                return self[factor]
            stacked = read_only(stacked)
            rows = stacked if stacked.ndim > 1 else map(np.asarray, stacked)
            self._known.update(zip(factors.tolist(), rows, strict=True))
        return self._known[factor]

    def _companions(self, factor: int) -> Ints:
        """The factors to work out along with this one."""
        assert self._flat is not None
        structure = self._flat.structure
        is_small = (self._flat.table_sizes > 0) | (structure.arities <= _MOST_WRITTEN_OUT)
        if not is_small[factor] or self._one_at_a_time:
            return np.array([factor])
        alike = np.flatnonzero(is_small & (structure.arities == structure.arities[factor]))
        shapes = structure.cardinalities[structure.scopes(alike)]
        alike = alike[(shapes == shapes[alike.searchsorted(factor)]).all(axis=1)]
        count = max(1, _MOST_AT_ONCE // max(1, int(self._flat.table_sizes[factor])))
        return np.asarray(alike[alike.searchsorted(factor) // count * count :][:count])

    def __repr__(self) -> str:
        return f"<beliefs of {len(self):,} factors>"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What a method found: ln Z, the marginals, and how far they can be trusted.

    `ln_z` is None, and there are no beliefs, for a contradiction and when too large. `note` says in
    plain words what the status alone does not. `solver` is what `exact` used. `other_free_energies`
    are those of the other stable fixed points that BP found, lowest first. `ln_z_error` is one
    standard error of an estimate. `configuration` is the best that was found: name → state index.
    """

    method: str
    status: Status
    ln_z: float | None = None
    marginals: Marginals = field(default_factory=Marginals)
    sweeps: int = 0
    note: str = ""
    solver: str = ""
    other_free_energies: tuple[float, ...] = ()
    run: "AnyRun | None" = None
    factor_beliefs: FactorBeliefs = field(default_factory=FactorBeliefs, kw_only=True)
    configuration: dict[str, int] | None = field(default=None, kw_only=True)
    ln_z_error: float | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        facts = [f"{self.method}: {self.status}"]
        facts += [f"{name}={x:.8g}" for name, x in vars(self).items() if isinstance(x, float)]
        if self.sweeps:
            facts.append(f"sweeps={self.sweeps}")
        if self.status in (Status.NOT_CONVERGED, Status.TOO_LARGE):
            facts.append(repr(self.note))
        return f"<Result of {', '.join(facts)}>"

    @property
    def free_energy(self) -> float | None:
        """F = −ln Z."""
        return None if self.ln_z is None else 0.0 - self.ln_z

    @cached_property
    def trace(self) -> Floats | None:
        """F at the start and after each sweep of an iterative method, replayed when asked for."""
        return None if self.run is None else self.run.free_energy_by_sweep()

    def _repr_html_(self) -> str:
        return result_table(self)
