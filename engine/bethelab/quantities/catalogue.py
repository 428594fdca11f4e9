"""The fixed list of quantities."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from bethelab.quantities import formulas, naming
from bethelab.quantities.formulas import exponential, gap, known


class Source(Enum):
    MODEL = "the model as it stands"
    EXACT = "the exact answer, which a lecturer may want to hide"
    APPROXIMATE = "BP, mean field or Kikuchi"
    LIMIT = "an infinite system, whatever the model"


@dataclass(frozen=True)
class Quantity:
    """`compute` takes a `Study` and then one word for each of the `arguments`."""

    name: str
    arguments: tuple[str, ...]
    source: Source
    compute: Callable[..., float | None]


_BY_SOURCE: dict[Source, dict[str, Callable[..., float | None]]] = {
    Source.MODEL: {
        "beta": lambda study: study.graph.beta,
        "variables": lambda study: study.graph.variable_count,
        "factors": lambda study: study.graph.factor_count,
        "edges": lambda study: study.graph.structure.edge_count,
        "loops": formulas.loops,
        "degree VARIABLE": formulas.degree,
        "counting_number VARIABLE": lambda study, name: 1 - formulas.degree(study, name),
        "channel_errors": lambda study: study.decoding.received.errors,
    },
    Source.EXACT: {
        "z": formulas.partition_function,
        "ln_z": lambda study: study.exact.ln_z,
        "free_energy": lambda study: study.exact.free_energy,
        "energy": lambda study: study.thermodynamics.energy,
        "entropy": lambda study: study.thermodynamics.entropy,
        "heat_capacity": lambda study: study.thermodynamics.heat_capacity,
        "magnetisation": lambda study: study.thermodynamics.magnetisation,
        "marginal VARIABLE STATE": lambda study, name, state: float(
            study.exact.marginals[name][naming.state(study.graph, name, state)]
        ),
        "gap": lambda study: gap(study, study.bethe),
        "z_ratio": lambda study: exponential(gap(study, study.bethe)),
        "belief_error": formulas.belief_error,
        "mean_field_gap": lambda study: gap(study, study.mean_field.free_energy),
        "kikuchi_gap": lambda study: gap(study, study.kikuchi.free_energy),
        "data_probability": formulas.data_probability,
        "rival_probability": formulas.rival_probability,
        "bayes_factor": formulas.bayes_factor,
        "map_errors": lambda study: known(study.decoding.map, study.decoding.note).errors,
    },
    Source.APPROXIMATE: {
        "bethe": lambda study: float(study.bethe),
        "bethe_z": lambda study: exponential(-study.bethe),
        "bethe_energy": lambda study: study.graph.beta * study.bethe.energy,
        "bethe_entropy": lambda study: study.bethe.entropy,
        "bethe_magnetisation": formulas.bethe_magnetisation,
        "belief VARIABLE STATE": formulas.belief,
        "message FROM TO STATE": formulas.message,
        "field FROM TO": formulas.message_field,
        "spectral_radius": formulas.spectral_radius,
        "fixed_points": formulas.fixed_points,
        "product_sum": formulas.product_sum,
        "generalised_loops": lambda study: len(study.loop_series.weights),
        "loop_weight COUNT": formulas.loop_weight,
        "joint_distance": formulas.joint_distance,
        "mean_field": lambda study: study.mean_field.free_energy,
        "mean_field_belief VARIABLE STATE": lambda study, name, state: float(
            study.mean_field.marginals[name][naming.state(study.graph, name, state)]
        ),
        "kikuchi": lambda study: study.kikuchi.free_energy,
        "bp_errors": lambda study: study.decoding.bp.errors,
    },
    Source.LIMIT: {
        "critical_temperature METHOD": formulas.critical_temperature,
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
