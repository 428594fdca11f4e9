"""The numbers behind one message update, as a lecturer would write them on the board."""

from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of
from bethelab.bp.logs.node_terms import normalised
from bethelab.bp.logs.updates import (
    Graph,
    Scratch,
    factor_to_variables,
    gather_at_variable,
    graph_of,
    message,
    product_without,
    scratch_for,
)
from bethelab.bp.snapshot import Snapshot, log_table
from bethelab.compiled import bare_kernel
from bethelab.errors import InputError
from bethelab.model import UNOBSERVED, RunSettings

LARGEST_TABLE = 4096
_REPRESENTABLE = 700.0


@dataclass(frozen=True, eq=False)
class Working:
    """One message update, worked out: its inputs, table and result, all as probabilities.

    `used` holds the ids of the incoming messages (in scope order at a factor) and `inputs` their
    values; `left_out` is the id of the reverse message. `table` is fₐ^β for a message from a
    factor, with the receiver on its axis `axis`; it is None for a parity check, a clause or a big
    table. `observed` is the state to which `variable` is clamped. `table` and `unnormalised` are
    None too where they lie outside the range of a float.

    `result` is the undamped update, `current` the present value, and `damped` what is stored:
    ∝ current^damping · result^(1 − damping). Messages to factors are never damped.
    """

    variable: int
    factor: int
    to_factor: bool
    used: Ints
    left_out: int
    inputs: tuple[Floats, ...]
    table: Floats | None
    axis: int
    observed: int | None
    unnormalised: Floats | None
    log_result: Floats
    current: Floats
    damping: float
    damped: Floats

    @property
    def result(self) -> Floats:
        return np.exp(self.log_result)


def working(snapshot: Snapshot, message_id: int, settings: RunSettings) -> Working:
    """`settings` gives the damping, unless the snapshot's run has chosen its own."""
    flat, structure = snapshot.flat, snapshot.flat.structure
    edges = structure.edge_count
    if not 0 <= message_id < 2 * edges:
        raise InputError(f"there is no message {message_id}")
    edge, to_factor = int(message_id % edges), bool(message_id < edges)
    variable, factor = int(structure.edge_variable[edge]), int(structure.edge_factor[edge])
    if to_factor:
        incoming, outgoing, damping = snapshot.log_to_variable, snapshot.log_to_factor, 0.0
    else:
        incoming, outgoing = snapshot.log_to_factor, snapshot.log_to_variable
        damping = (snapshot.rule or settings).damping
    used, left_out = structure.inputs_of(message_id)
    others, current = used % edges, outgoing[structure.message_of(edge)]

    # As given, so that a table which is a multiple of a clause keeps its scale.
    graph = graph_of(flat)._replace(kinds=flat.kinds, negated=flat.edge_negated)
    scratch = scratch_for(flat)
    scale = _update(graph, edge, to_factor, incoming, snapshot.max_product, scratch)
    fresh = scratch.fresh[: len(current)]
    kept = np.where(current > -np.inf, current, fresh)
    has_table = not to_factor and 0 < flat.table_sizes[factor] <= LARGEST_TABLE
    inputs = np.exp(incoming[elements_of(structure.message_start, others)])
    ends = np.cumsum(structure.cardinalities[structure.edge_variable[others]])
    return Working(
        variable=variable,
        factor=factor,
        to_factor=to_factor,
        used=used,
        left_out=left_out,
        inputs=tuple(np.split(inputs, ends)[:-1]),
        table=_representable(log_table(flat, factor)) if has_table else None,
        axis=edge - int(structure.edge_start[factor]),
        observed=None if flat.observed[variable] == UNOBSERVED else int(flat.observed[variable]),
        unnormalised=_representable(fresh + scale),
        log_result=_normalised(fresh),
        current=np.exp(current),
        damping=damping,
        damped=np.exp(_normalised(damping * kept + (1 - damping) * fresh if damping else fresh)),
    )


def _representable(logs: Floats) -> Floats | None:
    return np.exp(logs) if ((np.abs(logs) < _REPRESENTABLE) | (logs == -np.inf)).all() else None


def _normalised(logs: Floats) -> Floats:
    return normalised(logs, np.array([0, len(logs)]))


@bare_kernel
def _update(
    graph: Graph, edge: int, to_factor: bool, incoming: Floats, max_product: bool, scratch: Scratch
) -> float:
    """Leaves the log message in `scratch.fresh`, short of the ln scale that it returns."""
    if not to_factor:
        factor_to_variables(graph, edge, edge + 1, incoming, max_product, scratch)
        return 0.0
    own = message(graph, incoming, edge)
    gather_at_variable(graph, graph.edge_variable[edge], incoming, scratch)
    return product_without(own, scratch, scratch.fresh[: len(own)])
