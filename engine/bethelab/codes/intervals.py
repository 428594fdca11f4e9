"""Confidence intervals for error rates."""

from scipy.special import betaincinv

CONFIDENCE = 0.95


def interval(count: int, total: float, squares: float) -> tuple[float, float]:
    """The 95% interval for a mean of values from 0 to 1, from their sum and sum of squares.

    Errors come in bursts, a word at a time, so the values are the words' shares of wrong bits. The
    ends are quantiles of their mean under uniformly random weights, with one more word that is all
    right, or all wrong (Gaffke's bound, through the beta law of that mean and variance). So a rare
    failure that has not shown yet is allowed for, and on 0s and 1s this is Clopper–Pearson.

    >>> [round(end, 4) for end in interval(100, 0, 0)]
    [0.0, 0.0362]
    """
    tail = (1 - CONFIDENCE) / 2
    return (
        _quantile(count + 1, total, squares, tail),
        _quantile(count + 1, total + 1, squares + 1, 1 - tail),
    )


def _quantile(count: int, total: float, squares: float, level: float) -> float:
    mean = total / count
    variance = (squares / count - mean**2) / (count + 1)
    if variance <= 0:
        return mean
    weight = mean * (1 - mean) / variance - 1
    return float(betaincinv(mean * weight, (1 - mean) * weight, level))
