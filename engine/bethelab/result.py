"""What every method returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from bethelab.arrays import Floats
from bethelab.caching import cached_property
from bethelab.model import FactorGraph
from bethelab.notebook import marginals_table, result_table

if TYPE_CHECKING:
    from bethelab.run.timeline import AnyRun


class Status(StrEnum):
    EXACT = "exact"
    CONVERGED = "converged"
    NOT_CONVERGED = "not-converged"
    CONTRADICTION = "contradiction"
    TOO_LARGE = "too-large"


class Marginals(Mapping[str, Floats]):
    """Variable name → probabilities of its states, in the model's order.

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

    def __getitem__(self, name: str) -> Floats:
        index = self._index[name]
        assert self._structure is not None
        return self.array[self._structure.states_of(index)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self)) if len(self) <= 20 else f"<marginals of {len(self)} variables>"

    def _repr_html_(self) -> str:
        return marginals_table(self)

    def states(self, name: str) -> tuple[str, ...]:
        """The names of a variable's states, in the order of its probabilities."""
        return self._state_names[self._index[name]] or tuple(map(str, range(len(self[name]))))


@dataclass(frozen=True, eq=False)
class Result:
    """`ln_z` is None and `marginals` is empty for a contradiction and when too large.

    `note` says in plain words what the status alone does not. `solver` is what `exact` used.
    `other_free_energies` are those of the other stable fixed points that BP found, lowest first.
    """

    method: str
    status: Status
    ln_z: float | None = None
    marginals: Marginals = field(default_factory=Marginals)
    sweeps: int = 0
    note: str = ""
    solver: str = ""
    other_free_energies: tuple[float, ...] = ()
    run: "AnyRun | None" = field(default=None, repr=False)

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
