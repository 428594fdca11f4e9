"""The satisfiability thresholds of random K-SAT, and checks of its parameters."""

from numbers import Real

from bethelab.arguments import require_whole
from bethelab.errors import InputError

THRESHOLDS = {3: 4.267, 4: 9.931, 5: 21.117, 6: 43.37, 7: 87.79}
"""By K, as published by Mertens, Mézard and Zecchina (arXiv:cs/0309020) from the cavity method."""

MOST_ALPHA = 200


def check_ensemble(K: int, alpha: float = 0.0) -> None:
    require_whole("K", K, min(THRESHOLDS), max(THRESHOLDS))
    if not (isinstance(alpha, Real) and 0 <= alpha <= MOST_ALPHA):
        raise InputError(f"alpha must be a number from 0 to {MOST_ALPHA}, not {alpha!r}")
