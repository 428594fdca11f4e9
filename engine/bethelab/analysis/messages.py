"""How much messages have changed, and which are ready to be sent."""

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of, starts_of
from bethelab.model import Structure
from bethelab.run.frames import MessageValues


def message_values(structure: Structure, values: MessageValues, which: Ints) -> tuple[Floats, Ints]:
    """These messages end to end, and where each starts."""
    back, edges = np.divmod(which, max(structure.edge_count, 1))
    lengths = structure.cardinalities[structure.edge_variable[edges]]
    places = elements_of(structure.message_start, edges)
    chosen = np.where(
        np.repeat(back, lengths), values.to_variable[places], values.to_factor[places]
    )
    return chosen, starts_of(lengths)


def message_changes(
    structure: Structure, before: MessageValues, after: MessageValues, which: Ints
) -> Floats:
    """The total variation ½ Σₓ |m′(x) − m(x)| of each of these messages: from 0 to 1."""
    old, starts = message_values(structure, before, which)
    new, _ = message_values(structure, after, which)
    return np.add.reduceat(np.abs(new - old), starts[:-1]) / 2


def ready_messages(structure: Structure, unsent: Ints) -> Ints:
    """Those of the unsent messages whose inputs have all been sent. On a tree they are final."""
    waiting = np.zeros(2 * structure.edge_count, bool)
    waiting[unsent] = True
    to_factor, to_variable = waiting.reshape(2, -1)
    at_variable = np.bincount(structure.edge_variable, to_variable)[structure.edge_variable]
    at_factor = np.bincount(structure.edge_factor, to_factor)[structure.edge_factor]
    missing = np.concatenate([at_variable - to_variable, at_factor - to_factor])
    return np.flatnonzero(waiting & (missing == 0))
