"""Where a variable's states lie in the flat tables of its factors."""

import numpy as np

from bethelab.arrays import Ints
from bethelab.model.factor import Kind
from bethelab.model.flat import FlatGraph


def table_strides(flat: FlatGraph) -> Ints:
    """For each edge, how many entries apart its variable's states are; 0 if there is no table."""
    structure = flat.structure
    states = structure.cardinalities[structure.edge_variable]
    tables = np.flatnonzero((flat.kinds == Kind.TABLE) & (structure.arities > 0))
    strides = np.zeros(structure.edge_count, np.int64)
    strides[structure.edge_start[tables + 1] - 1] = 1
    for from_end in range(1, int(structure.arities[tables].max(initial=0))):
        tables = tables[structure.arities[tables] > from_end]
        edges = structure.edge_start[tables + 1] - from_end
        strides[edges - 1] = strides[edges] * states[edges]
    return strides
