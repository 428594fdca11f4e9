"""The factor graph: named and editable (`FactorGraph`), or as frozen arrays (`FlatGraph`)."""

from bethelab.model.factor import Factor, Kind
from bethelab.model.flat import UNOBSERVED, FlatGraph
from bethelab.model.graph import FactorGraph
from bethelab.model.settings import SCHEDULES, RunSettings
from bethelab.model.store import TableStore
from bethelab.model.structure import Structure

AnyGraph = FactorGraph | FlatGraph
"""What a function takes if it needs no names. It calls `freeze()`."""

__all__ = [
    "SCHEDULES",
    "UNOBSERVED",
    "AnyGraph",
    "Factor",
    "FactorGraph",
    "FlatGraph",
    "Kind",
    "RunSettings",
    "Structure",
    "TableStore",
]
