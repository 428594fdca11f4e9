"""The quantities that take more than a line. The kernels behind them are imported on first use."""

import math
from typing import TYPE_CHECKING, TypeVar

import numpy as np

import bethelab
from bethelab.analysis.notation import Notation
from bethelab.errors import InputError
from bethelab.model import FactorGraph
from bethelab.quantities import naming
from bethelab.quantities.solved_model import SolvedModel
from bethelab.result import Status

if TYPE_CHECKING:
    from bethelab.analysis.trials import Family, Score
    from bethelab.codes.chart import Thresholds

_Value = TypeVar("_Value")
_ROUNDING = 1e-11
_LARGEST_LOG = 700.0


def known(value: _Value | None, otherwise: str = "it has no value for this model") -> _Value:
    if value is None:
        raise InputError(otherwise)
    return value


def exponential(logarithm: float | None) -> float:
    if abs(power := known(logarithm)) > _LARGEST_LOG and math.isfinite(power):
        raise InputError("it is out of range: quote its logarithm")
    return math.exp(power)


def gap(solved: SolvedModel, free_energy: float | None) -> float:
    """F − F_exact, and 0 where only rounding parts the two."""
    exact = known(solved.exact.free_energy)
    difference = known(free_energy) - exact
    return difference if abs(difference) > _ROUNDING * max(1, abs(exact)) else 0.0


def gap_per_variable(solved: SolvedModel) -> float:
    count = known(solved.graph.variable_count or None, "this model has no variables")
    return gap(solved, solved.bethe) / count


def partition_function(solved: SolvedModel) -> float:
    if solved.exact_result.status is Status.CONTRADICTION:
        return 0.0
    return exponential(solved.exact.ln_z)


def loop_length(solved: SolvedModel) -> float:
    from bethelab.analysis.loops.loop_lengths import loop_lengths

    return known(loop_lengths(solved.graph.structure), "this model has no loops").mean


def degree(solved: SolvedModel, variable: str) -> int:
    return int(solved.graph.structure.degrees[solved.graph.index(variable)])


def loops(solved: SolvedModel) -> int:
    from bethelab.model.topology import loop_count

    return loop_count(solved.graph.structure)


def belief(solved: SolvedModel, variable: str, state: str) -> float:
    graph = solved.graph
    beliefs = solved.snapshot.beliefs[graph.structure.states_of(graph.index(variable))]
    return float(beliefs[naming.state(graph, variable, state)])


def message(solved: SolvedModel, sender: str, receiver: str, state: str) -> float:
    graph, snapshot = solved.graph, solved.snapshot
    back, edge = divmod(naming.message(graph, sender, receiver), graph.structure.edge_count)
    values = (snapshot.to_variable if back else snapshot.to_factor)[
        graph.structure.message_of(edge)
    ]
    return float(values[naming.state(graph, receiver if back else sender, state)])


def message_field(solved: SolvedModel, sender: str, receiver: str) -> float:
    index = naming.message(solved.graph, sender, receiver)
    return known(Notation.FIELD.of_message(solved.snapshot, index), "a field needs two states")


def bethe_magnetisation(solved: SolvedModel) -> float | None:
    from bethelab.analysis.temperature.thermodynamics import magnetisation

    return magnetisation(solved.graph.structure, solved.snapshot.beliefs)


def belief_error(solved: SolvedModel) -> float:
    error = float(np.abs(solved.snapshot.beliefs - solved.exact.marginals.array).max(initial=0))
    return error if error > _ROUNDING else 0.0


def spectral_radius(solved: SolvedModel) -> float:
    from bethelab.bp import stability

    return stability.spectral_radius(solved.snapshot, solved.progress)


def fixed_points(solved: SolvedModel) -> int:
    return len(bethelab.fixed_points(solved.graph, progress=solved.progress))


def product_sum(solved: SolvedModel) -> float:
    from bethelab.analysis.loops.factorisation import factorisation

    return factorisation(solved.snapshot, solved.progress).total


def trial_family(name: str) -> "type[Family]":
    from bethelab.analysis.trials import FAMILIES

    if name not in FAMILIES:
        raise InputError(f"the families of trials are {', '.join(FAMILIES)}")
    return FAMILIES[name]


def trial_score(solved: SolvedModel, name: str, place: str) -> "Score":
    if not 0 <= naming.number(place) <= 2:
        raise InputError("a trial's place on the slider is from 0 to 2")
    family = trial_family(name)(solved.graph, solved.progress)
    return family.score(family.along(naming.number(place)))


def loop_weight(solved: SolvedModel, rank: str) -> float:
    weights = solved.loop_series.weights
    if not 1 <= int(rank) <= len(weights):
        raise InputError(f"the number of generalised loops is {len(weights)}")
    return float(weights[int(rank) - 1])


def joint_distance(solved: SolvedModel) -> float:
    from bethelab.analysis.loops.realisability import realisability

    found = realisability(solved.snapshot, solved.progress)
    return 0.0 if found.realisable else found.distance


def data_probability(solved: SolvedModel) -> float:
    return exponential(bethelab.evidence(solved.graph, progress=solved.progress).ln_probability)


def rival_probability(solved: SolvedModel) -> float:
    from bethelab.analysis.evidence import with_observations

    rival = with_observations(_rival(solved), solved.graph.observations)
    return exponential(bethelab.evidence(rival, progress=solved.progress).ln_probability)


def bayes_factor(solved: SolvedModel) -> float:
    found = bethelab.bayes_factor(solved.graph, _rival(solved), progress=solved.progress)
    return exponential(found.ln_factor)


def _rival(solved: SolvedModel) -> FactorGraph:
    return known(solved.rival, "there is no second model to compare with")


def critical_temperature(_: SolvedModel, method: str) -> float:
    from bethelab.analysis.temperature.critical import CRITICAL_COUPLINGS

    return 1 / CRITICAL_COUPLINGS[method]


def critical_coupling(_: SolvedModel, degree: str) -> float:
    from bethelab.analysis.fixed_points.maps import CavityMap

    return CavityMap(0.0, degree=int(degree)).critical


def cavity_slope(_: SolvedModel, degree: str, coupling: str) -> float:
    from bethelab.analysis.fixed_points.maps import CavityMap

    return float(CavityMap(naming.number(coupling), degree=int(degree)).slope(0.0))


def cavity_field(_: SolvedModel, degree: str, coupling: str) -> float:
    from bethelab.analysis.fixed_points.maps import CavityMap
    from bethelab.analysis.fixed_points.orbits import fixed_points

    return float(fixed_points(CavityMap(naming.number(coupling), degree=int(degree)))[-1])


def curie_weiss_magnetisation(_: SolvedModel, coupling: str, field: str) -> float:
    from bethelab.analysis.temperature.curie_weiss import mean_field_limit

    return mean_field_limit(naming.number(coupling), naming.number(field))[0]


def curie_weiss_gap(_: SolvedModel, count: str, coupling: str, field: str) -> float:
    from bethelab.analysis.temperature.curie_weiss import curie_weiss

    return curie_weiss(int(count), naming.number(coupling), naming.number(field)).gap


def thresholds(
    solved: SolvedModel, bit_degree: str, check_degree: str, channel: str
) -> "Thresholds":
    ensemble = bethelab.codes.Ensemble.of(int(bit_degree), int(check_degree))
    return bethelab.codes.thresholds(ensemble, channel, progress=solved.progress)


def sat_entropy(solved: SolvedModel, alpha: str) -> float:
    from bethelab.sat.population import bethe_entropy

    found = bethe_entropy(naming.number(alpha), progress=solved.progress)
    return known(found, "the messages diverge at this α").value
