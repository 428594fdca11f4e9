"""The tables of a model's barren variables, from which a sampler can draw them directly."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of
from bethelab.exact.barren import barren
from bethelab.exact.pruning import Pruned
from bethelab.model import Structure

_PUBLISHED_ROUNDING = 5e-5  # of a row's sum, either way


class BarrenTables(NamedTuple):
    """The barren `variables`, children first, and the table of each.

    Its scopes lie end to end in `scopes`, and its logarithms in `logs`. `rest` is the model without
    those tables, in which these variables are joined to nothing.
    """

    variables: Ints
    arities: Ints
    scopes: Ints
    logs: Floats
    rest: Pruned


def barren_tables(model: Pruned) -> BarrenTables:
    found = barren(model, math.inf, most_spread=_PUBLISHED_ROUNDING, drops_constants=False)
    structure, factors = model.structure, found.factors
    edges = elements_of(structure.edge_start, factors)
    entries = elements_of(found.table_start, factors)
    arities, scopes = structure.arities, structure.edge_variable
    rest = replace(
        model,
        structure=Structure(
            structure.cardinalities, np.delete(arities, factors), np.delete(scopes, edges)
        ),
        kinds=np.delete(model.kinds, factors),
        edge_negated=np.delete(model.edge_negated, edges),
        logs=np.delete(model.logs, entries),
    )
    return BarrenTables(found.variables, arities[factors], scopes[edges], model.logs[entries], rest)
