"""The Curie-Weiss model: all pairs of N spins with one coupling J, in one field h.

A weight depends only on the number k of spins that are up, through M = 2k − N:

    Z = Σₖ C(N, k) exp(J (M² − N)/2 + h M)
"""

import math

import numpy as np

from bethelab.arrays import Floats
from bethelab.exact.answer import Answer, Budget
from bethelab.exact.pruning import Pruned
from bethelab.exact.special.ising import common_value, ising_of
from bethelab.progress import Meter
from bethelab.result import Status

NAME = "closed form"


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    count = model.structure.variable_count
    pair_count = math.comb(count, 2)
    if model.structure.factor_count < pair_count or (ising := ising_of(model)) is None:
        return None
    coupling, field = common_value(ising.couplings), common_value(ising.fields)
    if len(ising.pairs) != pair_count or coupling is None or field is None:
        return None
    up = np.arange(count + 1)
    logs = log_weights(count, coupling, field)
    weights = np.exp(logs - logs.max())
    marginal = np.array([weights @ (count - up), weights @ up]) / (count * weights.sum())
    ln_z = ising.constant + float(logs.max()) + math.log(weights.sum())
    note = "by the closed form of the Curie-Weiss model"
    return Answer(Status.EXACT, NAME, note, ln_z, np.tile(marginal, count))


def log_weights(count: int, coupling: float, field: float) -> Floats:
    """ln of each term of Z, for k = 0, …, N."""
    from scipy.special import gammaln  # Slow to import, and most models never come here.

    up = np.arange(count + 1)
    log_factorials, magnetisation = gammaln(up + 1), 2 * up - count
    logs = log_factorials[-1] - log_factorials - log_factorials[::-1]
    return np.asarray(logs + coupling * (magnetisation**2 - count) / 2 + field * magnetisation)
