"""A model as frozen arrays: what every method computes on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bethelab.arrays import Bools, Floats, Ints, read_only, starts_of, unpickle_read_only
from bethelab.caching import cached_property
from bethelab.model.factor import Factor, Kind
from bethelab.model.structure import Structure

UNOBSERVED = -1


@dataclass(frozen=True, eq=False)
class FlatGraph:
    """A frozen model: p(x) ∝ ∏ₐ fₐ(xₐ)^β, over the configurations that agree with `observed`.

    The tables lie end to end in `weights`, each with its last variable fastest. No variable
    stands twice in a scope. All arrays are read-only, so threads can share them.
    """

    structure: Structure
    kinds: NDArray[np.int8]
    edge_negated: Bools
    table_sizes: Ints
    weights: Floats
    observed: Ints
    beta: float
    __setstate__ = unpickle_read_only

    def freeze(self) -> "FlatGraph":
        """Itself, so that a function can take a `FactorGraph` or its frozen form alike."""
        return self

    @cached_property
    def table_start(self) -> Ints:
        return read_only(starts_of(self.table_sizes))

    @cached_property
    def log_weights(self) -> Floats:
        """β ln f. A zero stays −∞, whatever β is."""
        with np.errstate(divide="ignore"):
            logs = np.log(self.weights)
        if self.beta != 1:
            np.multiply(logs, self.beta, out=logs, where=self.weights > 0)
        return read_only(logs)

    def factor(self, index: int) -> Factor:
        """One factor as it was given, without β."""
        edges = self.structure.edges_of_factor(index)
        variables = self.structure.edge_variable[edges]
        kind, scope = Kind(self.kinds[index]), tuple(variables.tolist())
        if kind is not Kind.TABLE:
            return Factor(kind, scope, negated=tuple(self.edge_negated[edges].tolist()))
        weights = self.weights[self.table_start[index] : self.table_start[index + 1]]
        return Factor(kind, scope, weights.reshape(self.structure.cardinalities[variables]))
