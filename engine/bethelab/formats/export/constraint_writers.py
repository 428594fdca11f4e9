"""Writing a formula as DIMACS CNF, and a code as alist."""

from collections.abc import Iterator

import numpy as np

from bethelab.arrays import Ints, place_in_row, starts_of
from bethelab.errors import InputError
from bethelab.formats.export.tables import plain_losses, tempered
from bethelab.formats.parsing.numbers import spelled
from bethelab.model import UNOBSERVED, FactorGraph, Kind
from bethelab.progress import Progress, stage


def write_dimacs(graph: FactorGraph, progress: Progress) -> Iterator[str]:
    """A formula with the same Z.

    A table on one variable becomes weights, an observation a unit clause, and a table of zeros and
    ones a clause for each zero.
    """
    _require_bits(graph, "DIMACS")
    flat, structure, entries = graph.freeze(), graph.structure, tempered(graph)
    literals = (structure.edge_variable + 1) * np.where(flat.edge_negated, -1, 1)
    weights, extra = np.ones((graph.variable_count, 2)), []
    for factor in np.flatnonzero(flat.kinds == Kind.TABLE).tolist():
        progress(0.0)
        table = entries[flat.table_start[factor] : flat.table_start[factor + 1]]
        scope = structure.edge_variable[structure.edges_of_factor(factor)]
        if len(scope) == 1:
            with np.errstate(over="ignore", under="ignore"):
                product = weights[scope[0]] * table
            is_zero = (weights[scope[0]] == 0) | (table == 0)
            if not (np.isfinite(product) & (is_zero | (product > 0))).all():
                raise _refusal(
                    "DIMACS", f"the weights of {graph.names[scope[0]]!r} pass the range of floats"
                )
            weights[scope[0]] = product
        elif np.isin(table, (0, 1)).all():
            forbidden = np.flatnonzero(table == 0)[:, None] >> np.arange(len(scope))[::-1] & 1
            extra += ((scope + 1) * (1 - 2 * forbidden)).tolist()
        else:
            name = graph.factor_name(factor)
            raise _refusal(
                "DIMACS", f"{name!r} is neither a constraint nor the weights of a variable"
            )
    seen = np.flatnonzero(flat.observed != UNOBSERVED)
    extra += ((seen + 1) * (2 * flat.observed[seen] - 1))[:, None].tolist()

    yield f"p cnf {graph.variable_count} {np.count_nonzero(flat.kinds) + len(extra)}\n"
    for variable in np.flatnonzero((weights != 1).any(axis=1)).tolist():
        false, true = weights[variable].tolist()
        yield f"c p weight {variable + 1} {true!r} 0\nc p weight {-variable - 1} {false!r} 0\n"
    is_clause = flat.kinds == Kind.CLAUSE
    ends = starts_of(structure.arities[is_clause])[1:]
    if len(ends):
        closed = np.insert(literals[is_clause[structure.edge_factor]], ends, 0)
        yield from spelled(closed, ends + np.arange(len(ends)), progress)
    for clause in extra:
        yield " ".join(map(str, [*clause, 0])) + "\n"
    for check in np.flatnonzero(flat.kinds == Kind.PARITY).tolist():
        progress(1.0)
        first, *rest = literals[structure.edges_of_factor(check)].tolist()
        yield (
            " ".join(map(str, ["x", -first, *rest, 0])) + "\n"
        )  # An x line asks for an odd number.


def dimacs_losses(graph: FactorGraph) -> list[str]:
    """Its reader numbers the variables from 1, and calls their states false and true."""
    kept = {
        "names": all(name == str(number) for number, name in enumerate(graph.names, 1)),
        "state names": set(graph.state_names) <= {None, ("false", "true")},
    }
    lost = [what for what in plain_losses(graph, constraints=False) if what not in kept]
    return [what for what, is_kept in kept.items() if not is_kept] + lost


def write_alist(graph: FactorGraph, progress: Progress) -> Iterator[str]:
    """In MacKay's order, bits first, with the rows padded by zeros."""
    _require_bits(graph, "alist")
    flat, structure = graph.freeze(), graph.structure
    negations = np.bincount(structure.edge_factor, flat.edge_negated, graph.factor_count)
    for factor in np.flatnonzero((flat.kinds != Kind.PARITY) | (negations % 2 == 1)).tolist():
        if structure.arities[factor] or graph.factor(factor).table() != 1:  # else a row of zeros
            raise _refusal("alist", f"{graph.factor_name(factor)!r} is not an even parity check")
    for name in graph.observations:
        raise _refusal("alist", f"{name!r} is observed")
    if not graph.factor_count:
        raise _refusal("alist", "there is no parity check")
    degrees, arities = structure.degrees, structure.arities
    yield f"{len(degrees)} {len(arities)}\n{degrees.max()} {arities.max()}\n"
    for counts in (degrees, arities):
        yield " ".join(map(str, counts.tolist())) + "\n"
    checks = structure.edge_factor[structure.variable_edges]
    yield from _padded_rows(checks + 1, degrees, stage(progress, 0, 0.5))
    yield from _padded_rows(structure.edge_variable + 1, arities, stage(progress, 0.5, 1))


def alist_losses(graph: FactorGraph) -> list[str]:
    return plain_losses(graph, constraints=False)


def _padded_rows(values: Ints, lengths: Ints, progress: Progress) -> Iterator[str]:
    """Readers take unpadded rows too, so one very long row does not make them all as long."""
    width = lengths.max()
    is_affordable = width * len(lengths) <= 10 * len(values) + 10**6
    starts = starts_of(np.full_like(lengths, width) if is_affordable else np.maximum(lengths, 1))
    padded = np.zeros(starts[-1], np.int64)
    padded[np.repeat(starts[:-1], lengths) + place_in_row(starts_of(lengths))] = values
    return spelled(padded, starts[1:] - 1, progress)


def _require_bits(graph: FactorGraph, format: str) -> None:
    for variable in np.flatnonzero(graph.structure.cardinalities != 2)[:1]:
        raise _refusal(format, f"{graph.names[variable]!r} does not have two states")


def _refusal(format: str, cause: str) -> InputError:
    holds = "a parity-check matrix" if format == "alist" else "constraints on weighted bits"
    return InputError(f"{format} holds only {holds}, and here {cause}; save as .uai or .bethe")
