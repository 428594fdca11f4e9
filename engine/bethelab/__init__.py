"""Belief propagation on discrete factor graphs, set against exact answers."""

from typing import TYPE_CHECKING

from bethelab.errors import Cancelled, InputError
from bethelab.exact import exact  # The function takes the name over from its package.
from bethelab.lazy import on_first_use
from bethelab.model import FactorGraph, RunSettings
from bethelab.result import Marginals, Result, Status
from bethelab.run.methods import METHODS, begin

__version__ = "0.3.0"

if TYPE_CHECKING:
    from bethelab import codes, families
    from bethelab.analysis.decimation import decimate
    from bethelab.analysis.evidence import bayes_factor, evidence
    from bethelab.analysis.fixed_points.search import fixed_points
    from bethelab.analysis.loops.loop_series import loop_series
    from bethelab.analysis.temperature.thermodynamics import thermodynamics
    from bethelab.bp.solve import belief_propagation
    from bethelab.exact.max_product import most_probable
    from bethelab.exact.sampling import sample
    from bethelab.families.covers import cover
    from bethelab.families.matrices import from_parity_checks, ising
    from bethelab.formats import load, save
    from bethelab.formats.networkx_graphs import from_networkx, to_networkx
    from bethelab.sampling.estimate import estimate
    from bethelab.sampling.gibbs import gibbs
    from bethelab.sweeps.models import sweep
    from bethelab.variational.bethe_minimum import bethe_minimum
    from bethelab.variational.bounds import bounds
    from bethelab.variational.kikuchi import kikuchi
    from bethelab.variational.mean_field import mean_field
    from bethelab.variational.tree_reweighted import tree_reweighted

_HOMES = {method.function: method.module for method in METHODS.values()} | {
    "bayes_factor": "analysis.evidence",
    "codes": "",
    "cover": "families.covers",
    "decimate": "analysis.decimation",
    "evidence": "analysis.evidence",
    "families": "",
    "fixed_points": "analysis.fixed_points.search",
    "loop_series": "analysis.loops.loop_series",
    "most_probable": "exact.max_product",
    "from_networkx": "formats.networkx_graphs",
    "from_parity_checks": "families.matrices",
    "ising": "families.matrices",
    "load": "formats",
    "sample": "exact.sampling",
    "save": "formats",
    "sweep": "sweeps.models",
    "thermodynamics": "analysis.temperature.thermodynamics",
    "to_networkx": "formats.networkx_graphs",
}
__getattr__ = on_first_use(__name__, _HOMES)

__all__ = [
    "Cancelled",
    "FactorGraph",
    "InputError",
    "Marginals",
    "Result",
    "RunSettings",
    "Status",
    "bayes_factor",
    "begin",
    "belief_propagation",
    "bethe_minimum",
    "bounds",
    "codes",
    "cover",
    "decimate",
    "estimate",
    "evidence",
    "exact",
    "families",
    "fixed_points",
    "from_networkx",
    "from_parity_checks",
    "gibbs",
    "ising",
    "kikuchi",
    "load",
    "loop_series",
    "mean_field",
    "most_probable",
    "sample",
    "save",
    "sweep",
    "thermodynamics",
    "to_networkx",
    "tree_reweighted",
]


def __dir__() -> list[str]:
    return sorted({*__all__, *_HOMES})
