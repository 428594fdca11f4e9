"""The catalogue of the named quantities that a lesson can quote."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from bethelab.quantities import formulas, naming
from bethelab.quantities.formulas import exponential, gap, known


class Source(Enum):
    """Where a quantity comes from, which decides when a lesson may show it."""

    MODEL = "the model as it stands"
    EXACT = "the exact answer, which a lecturer may want to hide"
    APPROXIMATE = "BP, mean field or Kikuchi"
    LIMIT = "an infinite system, whatever the model"


@dataclass(frozen=True)
class Quantity:
    """A named number. `compute` takes `SolvedModel`, then a word for each of the `arguments`."""

    name: str
    arguments: tuple[str, ...]
    source: Source
    compute: Callable[..., float | None]


_BY_SOURCE: dict[Source, dict[str, Callable[..., float | None]]] = {
    Source.MODEL: {
        "beta": lambda solved: solved.graph.beta,
        "variables": lambda solved: solved.graph.variable_count,
        "factors": lambda solved: solved.graph.factor_count,
        "edges": lambda solved: solved.graph.structure.edge_count,
        "loops": formulas.loops,
        "loop_length": formulas.loop_length,
        "degree VARIABLE": formulas.degree,
        "counting_number VARIABLE": lambda solved, name: 1 - formulas.degree(solved, name),
        "channel_errors": lambda solved: solved.decoding.received.errors,
        "errors_before": lambda solved: known(solved.application.errors_before, "it has no data"),
    },
    Source.EXACT: {
        "z": formulas.partition_function,
        "ln_z": lambda solved: solved.exact.ln_z,
        "free_energy": lambda solved: solved.exact.free_energy,
        "energy": lambda solved: solved.thermodynamics.energy,
        "entropy": lambda solved: solved.thermodynamics.entropy,
        "heat_capacity": lambda solved: solved.thermodynamics.heat_capacity,
        "magnetisation": lambda solved: solved.thermodynamics.magnetisation,
        "marginal VARIABLE STATE": lambda solved, name, state: float(
            solved.exact.marginals[name][naming.state(solved.graph, name, state)]
        ),
        "gap": lambda solved: gap(solved, solved.bethe),
        "gap_per_variable": formulas.gap_per_variable,
        "z_ratio": lambda solved: exponential(gap(solved, solved.bethe)),
        "belief_error": formulas.belief_error,
        "mean_field_gap": lambda solved: gap(solved, solved.mean_field.free_energy),
        "kikuchi_gap": lambda solved: gap(solved, solved.kikuchi.free_energy),
        "trial_gap FAMILY NUMBER": lambda *given: formulas.trial_score(*given).gap,
        "data_probability": formulas.data_probability,
        "rival_probability": formulas.rival_probability,
        "bayes_factor": formulas.bayes_factor,
        "map_errors": lambda solved: known(solved.decoding.map, solved.decoding.note).errors,
    },
    Source.APPROXIMATE: {
        "bethe": lambda solved: float(solved.bethe),
        "bethe_z": lambda solved: exponential(-solved.bethe),
        "bethe_energy": lambda solved: solved.graph.beta * solved.bethe.energy,
        "bethe_entropy": lambda solved: solved.bethe.entropy,
        "bethe_magnetisation": formulas.bethe_magnetisation,
        "belief VARIABLE STATE": formulas.belief,
        "message FROM TO STATE": formulas.message,
        "field FROM TO": formulas.message_field,
        "spectral_radius": formulas.spectral_radius,
        "fixed_points": formulas.fixed_points,
        "product_sum": formulas.product_sum,
        "generalised_loops": lambda solved: len(solved.loop_series.weights),
        "loop_weight COUNT": formulas.loop_weight,
        "joint_distance": formulas.joint_distance,
        "mean_field": lambda solved: solved.mean_field.free_energy,
        "mean_field_belief VARIABLE STATE": lambda solved, name, state: float(
            solved.mean_field.marginals[name][naming.state(solved.graph, name, state)]
        ),
        "trial_energy FAMILY NUMBER": lambda *given: formulas.trial_score(*given).energy,
        "trial_entropy FAMILY NUMBER": lambda *given: formulas.trial_score(*given).entropy,
        "trial_free_energy FAMILY NUMBER": lambda *given: formulas.trial_score(*given).free_energy,
        "kikuchi": lambda solved: solved.kikuchi.free_energy,
        "bp_errors": lambda solved: solved.decoding.bp.errors,
        "errors_after": lambda solved: solved.application.errors(solved.last_beliefs),
    },
    Source.LIMIT: {
        "critical_temperature METHOD": formulas.critical_temperature,
        "critical_coupling COUNT": formulas.critical_coupling,
        "cavity_slope COUNT NUMBER": formulas.cavity_slope,
        "cavity_field COUNT NUMBER": formulas.cavity_field,
        "curie_weiss_magnetisation NUMBER NUMBER": formulas.curie_weiss_magnetisation,
        "curie_weiss_gap COUNT NUMBER NUMBER": formulas.curie_weiss_gap,
        "bp_threshold COUNT COUNT CHANNEL": lambda *given: formulas.thresholds(*given).bp,
        "map_threshold COUNT COUNT CHANNEL": lambda *given: formulas.thresholds(*given).map,
        "sat_entropy NUMBER": formulas.sat_entropy,
    },
}

QUANTITIES = {
    name: Quantity(name, tuple(arguments), source, compute)
    for source, listed in _BY_SOURCE.items()
    for usage, compute in listed.items()
    for name, *arguments in [usage.split()]
}
