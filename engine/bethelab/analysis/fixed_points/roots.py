"""A root finder for BP's equations, which reaches fixed points that repel BP itself."""

from dataclasses import replace

import numpy as np

from bethelab.arrays import Floats
from bethelab.bp.logs.node_terms import normalised
from bethelab.bp.logs.schedules import parallel_order
from bethelab.bp.messages import LogMessages
from bethelab.bp.snapshot import Snapshot
from bethelab.model import FlatGraph
from bethelab.progress import Progress
from bethelab.run import verdict

AT_REST, TOL = 1e-7, 1e-11
_REMEMBERED_ENTRIES, _MOST_ITERATES, _MOST_WITHOUT_GAIN = 200_000, 300, 40


def is_fixed_point(snapshot: Snapshot) -> bool:
    """Whether these messages are a sum-product fixed point with a finite free energy."""
    return snapshot.residual <= AT_REST and snapshot.free_energy is not None


def uniform(flat: FlatGraph) -> Snapshot:
    return Snapshot.from_messages(flat, np.zeros(flat.structure.message_start[-1]))


def root_near(start: Snapshot, progress: Progress) -> Snapshot | None:
    """Solve sweep(m) = m by Anderson's method: mix the last iterates to cancel their residuals."""
    flat, structure = start.flat, start.flat.structure
    order, logs = parallel_order(structure), start.log_to_variable
    images: list[Floats] = []
    residuals: list[Floats] = []
    best, improved = np.inf, 0
    remembered = min(max(_REMEMBERED_ENTRIES // (1 + len(logs)), 5), 24)
    # Far enough out, rounding would hide the residual of messages that grow for ever.
    farthest = 1e4 * (1 + np.abs(flat.log_weights[flat.weights > 0]).max(initial=0))
    for iterate in range(_MOST_ITERATES):
        progress(0.0)
        swept = LogMessages(flat, False, logs, logs).updated(order).to_variable
        swept = normalised(swept, structure.message_start)
        finite = swept > -np.inf
        if (finite != (logs > -np.inf)).any():
            logs, images, residuals, improved = swept, [], [], iterate
            continue
        images = [*images[-remembered:], swept[finite]]
        residuals = [*residuals[-remembered:], swept[finite] - logs[finite]]
        size = np.abs(residuals[-1]).max(initial=0)
        if images[-1].min(initial=0) < -farthest:
            break
        if size <= TOL:
            point = Snapshot.from_messages(flat, logs)
            return replace(point, verdict=verdict.CONVERGED) if is_fixed_point(point) else None
        if size < best / 2:
            best, improved = size, iterate
        if iterate > improved + _MOST_WITHOUT_GAIN:
            break
        changes = np.diff(residuals, axis=0)
        lengths = np.sqrt(np.einsum("ij,ij->i", changes, changes))[:, None] + TOL**2
        changes /= lengths
        gram = changes @ changes.T + 1e-10 * np.eye(len(changes))
        mixture = np.linalg.solve(gram, changes @ residuals[-1])
        swept[finite] -= mixture @ (np.diff(images, axis=0) / lengths)
        logs = normalised(swept, structure.message_start)
    return None
