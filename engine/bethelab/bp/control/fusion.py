"""Fusion: combining two fixed points into a start that is better than either.

Where two fixed points disagree, they do so in separate domains, and each domain can be taken from
the one that has the lower Bethe free energy there. This finds the best phase of a model whose parts
order independently, such as a magnet in random fields or a picture to be segmented.
"""

import numpy as np

from bethelab.arrays import Bools, Floats, Ints
from bethelab.bp.logs.node_terms import node_terms
from bethelab.bp.messages import LogMessages, Messages
from bethelab.compiled import bare_kernel, part
from bethelab.model.topology import find_root

_DISAGREEMENT = 0.2  # of a belief


def fused(best: Messages, other: Messages) -> LogMessages | None:
    """`best`, with the domains in which `other` is lower. None if that is none of them, or all."""
    structure = best.flat.structure
    gaps = np.maximum.reduceat(np.abs(best.beliefs() - other.beliefs()), structure.state_start[:-1])
    differs, domains = gaps > _DISAGREEMENT, np.arange(structure.variable_count)
    if _join_domains(structure.edge_start, structure.edge_variable, differs, domains) < 2:
        return None
    ours, theirs = best.logs().answered(), other.logs().answered()
    gains = np.bincount(domains, _shares(ours) - _shares(theirs), structure.variable_count)
    is_taken = (differs & (gains > 0))[domains]
    if is_taken[differs].all() or not is_taken.any():
        return None
    entries = np.repeat(is_taken[structure.edge_variable], np.diff(structure.message_start))
    logs = np.where(entries, theirs.to_variable, ours.to_variable)
    return LogMessages(best.flat, False, logs, logs)


def _shares(messages: LogMessages) -> Floats:
    """The Bethe free energy, shared out among the variables.

    A factor's part is its F with the entropies of its variables given back, so that a variable
    whose belief is the same in two fixed points adds nothing to their difference.
    """
    structure = messages.flat.structure
    terms = node_terms(messages.flat, messages.to_factor, messages.to_variable)
    entropies = terms.variable_entropies
    factors = terms.factor_beta_energies - terms.factor_entropies
    factors += np.bincount(structure.edge_factor, entropies[structure.edge_variable], len(factors))
    on_edges = (factors / np.maximum(structure.arities, 1))[structure.edge_factor]
    return np.bincount(structure.edge_variable, on_edges, structure.variable_count) - entropies


@bare_kernel
def _join_domains(edge_start: Ints, edge_variable: Ints, differs: Bools, domains: Ints) -> int:
    """Label the differing variables that factors join by one of their number. Counts the labels."""
    for factor in range(len(edge_start) - 1):
        root = -1
        for variable in edge_variable[edge_start[factor] : edge_start[factor + 1]]:
            if differs[variable]:
                root = find_root(domains, variable) if root < 0 else root
                domains[find_root(domains, variable)] = root
    count = 0
    for variable in range(len(domains)):
        domains[variable] = find_root(domains, variable)
        count += differs[variable] and domains[variable] == variable
    _spread(edge_start, edge_variable, differs, domains)
    return count


@part
def _spread(edge_start: Ints, edge_variable: Ints, differs: Bools, domains: Ints) -> None:
    """Add to each domain its neighbours, which bear a part of its free energy."""
    for factor in range(len(edge_start) - 1):
        scope, domain = edge_variable[edge_start[factor] : edge_start[factor + 1]], -1
        for variable in scope:
            domain = domains[variable] if differs[variable] else domain
        for variable in scope:
            if domain >= 0 and not differs[variable]:
                domains[variable] = domain
