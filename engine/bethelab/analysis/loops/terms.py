"""The Bethe free energy as a sum over the nodes of the graph."""

from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.bp.snapshot import Snapshot
from bethelab.errors import InputError


@dataclass(frozen=True, eq=False)
class Terms:
    """F as Σ counting number × own free energy, with a row for each factor, variable, then edge.

    `groups` are the named sums that make up F.
    """

    counting_numbers: Ints
    own: Floats
    groups: dict[str, float]

    @property
    def shares(self) -> Floats:
        """What each row adds to F."""
        return self.counting_numbers * self.own + 0.0

    @property
    def total(self) -> float:
        return sum(self.groups.values())


@dataclass(frozen=True, eq=False)
class BeliefTerms(Terms):
    """The terms of the belief form: a node's own free energy is βU − S."""

    energies: Floats
    entropies: Floats
    energy: float
    entropy: float


def belief_terms(snapshot: Snapshot) -> BeliefTerms:
    """F = Σₐ (βUₐ − Sₐ) − Σᵢ (1−dᵢ) Sᵢ = βU − S. Edges have no rows."""
    if (free := snapshot.free_energy) is None:
        raise _no_free_energy(snapshot)
    energies = np.concatenate([free.factor_energies, np.zeros(len(free.counting_numbers))])
    entropies = np.concatenate([free.factor_entropies, free.variable_entropies])
    beta = snapshot.flat.beta
    groups = {
        "energy": beta * free.energy,
        "factors' entropy": -float(free.factor_entropies.sum()),
        "variables' entropy": -float(free.counting_numbers @ free.variable_entropies),
    }
    counts = np.concatenate([np.ones(len(free.factor_energies), int), free.counting_numbers])
    return BeliefTerms(
        counts, beta * energies - entropies, groups, energies, entropies, free.energy, free.entropy
    )


def message_terms(snapshot: Snapshot) -> Terms:
    """F = −Σₐ ln Zₐ − Σᵢ ln Zᵢ + Σ_(i,a) ln Zᵢₐ: each node counts once, and each edge −1 times."""
    if (free := snapshot.free_energy) is None:
        raise _no_free_energy(snapshot)
    logs = free.factor_ln_z, free.variable_ln_z, free.edge_ln_z
    groups = {
        "factors": -float(free.factor_ln_z.sum()),
        "variables": -float(free.variable_ln_z.sum()),
        "edges": float(free.edge_ln_z.sum()),
    }
    return Terms(np.repeat([1, 1, -1], list(map(len, logs))), 0.0 - np.concatenate(logs), groups)


def _no_free_energy(snapshot: Snapshot) -> InputError:
    if snapshot.max_product:
        return InputError("max-product has no free energy")
    return InputError("there is no free energy: no configuration has any weight, so Z = 0")
