"""Whether beliefs are the marginals of any joint distribution.

BP asks only that neighbouring beliefs agree. On a tree that is enough for a joint distribution
to exist; on a loop it is not. A joint exists exactly when one exists on the cliques of a junction
tree, so the linear programme has a table for each clique, not one over all configurations.
"""

import itertools
import math
from dataclasses import dataclass
from functools import partial

import networkx as nx
import numpy as np
from networkx.algorithms.approximation import treewidth_min_fill_in
from scipy import optimize, sparse

from bethelab.arrays import Floats, Ints, starts_of
from bethelab.bp.snapshot import Snapshot
from bethelab.errors import InputError
from bethelab.model import limits
from bethelab.progress import Meter, Progress, silent, stage

MOST_VARIABLES = 200
MOST_UNKNOWNS = 5_000
TOLERANCE = 1e-7
_SOLVER = {"time_limit": 5.0, "primal_feasibility_tolerance": 1e-9}


@dataclass(frozen=True)
class Realisability:
    """The least `distance`, over joint distributions, to the beliefs: their largest error."""

    distance: float

    @property
    def realisable(self) -> bool:
        return self.distance <= TOLERANCE


def realisability(snapshot: Snapshot, progress: Progress = silent) -> Realisability:
    """How near one joint distribution can come to all the bₐ and bᵢ at once.

    >>> from bethelab.analysis.settling import settle
    >>> from bethelab.families import complete
    >>> realisability(settle(complete(3, J=-1.0).freeze())).realisable
    False
    """
    structure = snapshot.flat.structure
    limits.within(MOST_VARIABLES, structure.variable_count, "variables for the linear programme")
    if not structure.variable_count:
        return Realisability(0.0)
    scopes = [snapshot.flat.factor(a).scope for a in range(structure.factor_count)]
    cliques = _Cliques(structure.cardinalities, scopes)
    beliefs: list[tuple[tuple[int, ...], Floats]] = [
        ((i,), snapshot.beliefs[structure.states_of(i)]) for i in cliques.variables
    ]
    beliefs += [(scope, snapshot.factor_belief(a)) for a, scope in enumerate(scopes) if scope]
    progress(0.3)
    marginals = sparse.vstack([cliques.marginal(cliques.holding(s), s) for s, _ in beliefs])
    wanted = np.concatenate([belief.ravel() for _, belief in beliefs])
    agreement, totals = cliques.agreement()
    slack = np.full((len(wanted), 1), -1.0)
    programme = partial(
        optimize.linprog,
        np.append(np.zeros(cliques.unknowns), 1),
        sparse.bmat([[marginals, slack], [-marginals, slack]]),
        np.concatenate([wanted, -wanted]),
        sparse.hstack([agreement, np.zeros((len(totals), 1))]),
        totals,
        options=_SOLVER,
    )
    answer = Meter(stage(progress, 0.5, 0.5)).wait_for(programme)
    if not answer.success:
        raise InputError(f"the linear programme was not solved: {answer.message}")
    return Realisability(max(float(answer.fun), 0.0))


class _Cliques:
    """A junction tree, whose tables lie end to end in the vector of unknowns."""

    def __init__(self, cardinalities: Ints, scopes: list[tuple[int, ...]]) -> None:
        self.variables, self._cardinalities = range(len(cardinalities)), cardinalities
        joined = nx.empty_graph(len(cardinalities))
        for scope in scopes:
            joined.add_edges_from(itertools.combinations(scope, 2))
        _, self._tree = treewidth_min_fill_in(joined)
        sizes = [math.prod(self._shape(tuple(clique))) for clique in self._tree]
        limits.within(MOST_UNKNOWNS, sum(sizes), "unknowns in the linear programme")
        self.unknowns = sum(sizes)
        self._start: dict[frozenset[int], int] = dict(
            zip(self._tree, starts_of(np.array(sizes))[:-1], strict=True)
        )

    def holding(self, scope: tuple[int, ...]) -> frozenset[int]:
        return min((clique for clique in self._start if clique.issuperset(scope)), key=len)

    def marginal(self, clique: frozenset[int], scope: tuple[int, ...]) -> sparse.coo_array:
        """The matrix that sums a clique's table down to these variables."""
        members = tuple(sorted(clique))
        entries = np.arange(math.prod(self._shape(members)))
        states = dict(zip(members, np.unravel_index(entries, self._shape(members)), strict=True))
        rows = np.zeros_like(entries)
        for variable in scope:
            rows = rows * self._cardinalities[variable] + states[variable]
        shape = math.prod(self._shape(scope)), self.unknowns
        return sparse.coo_array((np.ones(len(rows)), (rows, self._start[clique] + entries)), shape)

    def agreement(self) -> tuple[sparse.coo_array, Floats]:
        """A and b of Ax = b: one table sums to 1, and neighbours agree on what they share."""
        rows = [self.marginal(self.holding(()), ())]
        for one, other in self._tree.edges:
            shared = tuple(one & other)
            rows.append(self.marginal(one, shared) - self.marginal(other, shared))
        matrix = sparse.vstack(rows)
        return matrix, np.append(1.0, np.zeros(matrix.shape[0] - 1))

    def _shape(self, scope: tuple[int, ...]) -> list[int]:
        return [int(self._cardinalities[variable]) for variable in scope]
