"""A model as frozen arrays: what every method computes on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints, read_only, unpickle_read_only
from bethelab.caching import cached_property
from bethelab.model.factor import Factor, Kind
from bethelab.model.store import TableStore
from bethelab.model.structure import Structure

UNOBSERVED = -1


@dataclass(frozen=True, eq=False)
class FlatGraph:
    """A frozen model: p(x) ∝ ∏ₐ fₐ(xₐ)^β, over the configurations that agree with `observed`.

    Each table has its last variable fastest. No variable stands twice in a scope. All arrays are
    read-only, so threads can share them.

    `tables` and `log_entries` hold a shared table once. `weights`, `log_weights` and `table_start`
    have a copy for each factor, end to end, and raise `TooLargeError` if that is too many.
    """

    structure: Structure
    kinds: NDArray[np.int8]
    edge_negated: Bools
    tables: TableStore
    observed: Ints
    beta: float
    __setstate__ = unpickle_read_only

    def freeze(self) -> "FlatGraph":
        """Itself, so that a function can take a `FactorGraph` or its frozen form alike."""
        return self

    @property
    def table_sizes(self) -> Ints:
        return self.tables.sizes

    @cached_property
    def log_entries(self) -> Floats:
        """β ln f, laid out like `tables.entries`. A zero stays −∞, whatever β is."""
        entries = self.tables.entries
        with np.errstate(divide="ignore"):
            logs = np.log(entries)
        if self.beta != 1:
            np.multiply(logs, self.beta, out=logs, where=entries > 0)
        return read_only(logs)

    @cached_property
    def table_start(self) -> Ints:
        return self.tables.spelled_start()

    @cached_property
    def weights(self) -> Floats:
        return self.tables.spelled_out(self.tables.entries)

    @cached_property
    def log_weights(self) -> Floats:
        return self.tables.spelled_out(self.log_entries)

    def factor(self, index: int) -> Factor:
        """One factor as it was given, without β."""
        edges = self.structure.edges_of_factor(index)
        variables = self.structure.edge_variable[edges]
        kind, scope = Kind(self.kinds[index]), tuple(variables.tolist())
        if kind is not Kind.TABLE:
            return Factor(kind, scope, negated=tuple(self.edge_negated[edges].tolist()))
        shape = self.structure.cardinalities[variables]
        return Factor(kind, scope, self.tables.table(index).reshape(shape))
