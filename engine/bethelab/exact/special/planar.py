"""A planar Ising model without fields, by a determinant (Kasteleyn, J. Math. Phys. 4, 287 (1963)).

    Z = 2^N ∏ cosh Jₑ × √det(1 + T C)

The matrices have a row for each end of each edge. C joins the ends that meet at a spin, +1 from
earlier to later in their order around it and −1 back. T joins the two ends of an edge by ±tanh Jₑ,
with signs such that an odd number of the joins around each face point against the way round.
"""

import math
from dataclasses import dataclass
from importlib import import_module
from weakref import WeakKeyDictionary

import numpy as np

from bethelab.arrays import Floats, Ints, elements_of, row_of_each, starts_of
from bethelab.exact.answer import Answer, Budget
from bethelab.exact.pruning import Pruned
from bethelab.exact.special.ising import Ising, ising_of
from bethelab.model import Structure
from bethelab.progress import Meter
from bethelab.result import Status

NAME = "determinant"
MOST_SPINS = 50_000
_MOST_JOINS = 2_000_000
_TOLERANCE = 1e-7
_BYTES_FOR_A_JOIN, _SECONDS_FOR_A_JOIN = 1000, 2e-5
_SECONDS_ONCE_DRAWN = 3e-6


@dataclass(frozen=True, eq=False)
class _Drawing:
    """For each end, spin by spin and in order around it: its edge, far end and sign in T."""

    starts: Ints
    edge: Ints
    opposite: Ints
    signs: Ints


_drawings: WeakKeyDictionary[Structure, tuple[Ints, _Drawing | None]] = WeakKeyDictionary()


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    if model.structure.variable_count > MOST_SPINS or (ising := ising_of(model)) is None:
        return None
    return solve_ising(ising, model.original, budget, meter)


def solve_ising(ising: Ising, owner: Structure, budget: Budget, meter: Meter) -> Answer | None:
    """The drawing is remembered for as long as the `owner` lives."""
    if (count := ising.spin_count) > MOST_SPINS or not ising.has_no_field:
        return None
    joined = np.flatnonzero(ising.couplings)
    joined = joined[np.lexsort(ising.pairs[joined].T[::-1])]
    pairs, couplings = ising.pairs[joined], ising.couplings[joined]
    joins = int((np.bincount(pairs.ravel()) ** 2).sum())
    if len(pairs) > 3 * count or not 0 < joins <= _MOST_JOINS:
        return None
    if budget.excess(_BYTES_FOR_A_JOIN * joins, _SECONDS_FOR_A_JOIN * joins):
        return None
    known = _drawings.get(owner)
    if known is None or not np.array_equal(known[0], pairs):
        import_module("networkx")  # Slow, like scipy below, and most models never come here.
        known = _drawings[owner] = pairs, meter.wait_for(lambda: _draw(pairs))
    if (drawing := known[1]) is None:
        return None
    import_module("scipy.sparse.linalg")
    ln_determinant = meter.wait_for(lambda: _ln_determinant(drawing, np.tanh(couplings)))
    if ln_determinant is None:
        return None
    ln_z = (count - len(pairs)) * math.log(2) + np.logaddexp(couplings, -couplings).sum()
    ln_z += ising.constant + ln_determinant / 2
    note = "by the determinant of a planar Ising model"
    seconds = _SECONDS_ONCE_DRAWN * joins
    return Answer(Status.EXACT, NAME, note, float(ln_z), ising.fair_marginals(), seconds)


def _draw(pairs: Ints) -> _Drawing | None:
    """None if the edges cannot be drawn without a crossing."""
    import networkx

    is_planar, embedding = networkx.check_planarity(networkx.Graph(pairs.tolist()))
    if not is_planar:
        return None
    around = embedding.get_data()
    starts = starts_of(np.array([len(others) for others in around.values()]))
    ends = np.array([sorted((spin, other)) for spin, others in around.items() for other in others])
    # In the order of `pairs`, two ends to an edge.
    by_edge = np.lexsort(ends.T[::-1]).reshape(-1, 2)
    edge, opposite = np.empty(len(ends), np.int64), np.empty(len(ends), np.int64)
    edge[by_edge], opposite[by_edge] = np.arange(len(pairs))[:, None], by_edge[:, ::-1]
    following = np.arange(1, len(ends) + 1)
    following[starts[1:] - 1] = starts[:-1]
    return _Drawing(starts, edge, opposite, _signs(opposite.tolist(), following.tolist()))


def _signs(opposite: list[int], following: list[int]) -> Ints:
    """Mend the faces from the leaves of a tree of faces inwards, each by the edge to its parent."""
    signs = [1 if end < other else -1 for end, other in enumerate(opposite)]
    seen, faces = [False] * len(opposite), []
    for root in range(len(opposite)):
        waiting = [root]
        while waiting:
            end, face = waiting.pop(), []
            while not seen[end]:
                seen[end] = True
                face.append(end)
                waiting.append(opposite[end])
                end = following[opposite[end]]
            if face and face[0] != root:
                faces.append(face)
    for face in reversed(faces):
        against = sum(
            (signs[end] < 0) + (following[opposite[end]] <= opposite[end]) for end in face
        )
        if against % 2 == 0:
            signs[face[0]] *= -1
            signs[opposite[face[0]]] *= -1
    return np.array(signs)


def _ln_determinant(drawing: _Drawing, strengths: Floats) -> float | None:
    """None if rounding could have changed it, as it does when strong couplings are frustrated.

    An error δM changes ln det M by tr(M⁻¹ δM). Solving for random vectors measures the
    Frobenius norm of M⁻¹.
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    size = len(drawing.edge)
    far_spin = row_of_each(drawing.starts)[drawing.opposite]
    columns = elements_of(drawing.starts, far_spin)
    rows = np.repeat(np.arange(size), np.diff(drawing.starts)[far_spin])
    entries = -(drawing.signs * strengths[drawing.edge])[rows] * np.sign(
        columns - drawing.opposite[rows]
    )
    matrix = (
        sparse.eye_array(size) + sparse.coo_array((entries, (rows, columns)), (size, size))
    ).tocsc()
    try:
        factors = splu(matrix)
    except RuntimeError:  # Singular, after rounding.
        return None
    probes = factors.solve(np.random.default_rng(0).normal(size=(size, 4)))
    if not np.finfo(float).eps * np.hypot.reduce(probes.ravel()) / 2 < _TOLERANCE:
        return None
    return float(np.log(np.abs(factors.U.diagonal())).sum())
