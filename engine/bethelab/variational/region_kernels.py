"""The kernels of generalised belief propagation, in the form of Heskes, Albers and Kappen (2003).

A cluster α believes b_α ∝ ψ_α ∏_β m(β→α), where ψ_α is the product of its factors and β runs over
the inner regions within it.
"""

import math
from typing import NamedTuple

from bethelab.arrays import Floats, Ints
from bethelab.compiled import bare_kernel, part
from bethelab.variational.coordinates import ROUNDING, SLICE
from bethelab.variational.region_tables import Embedding

CONTRADICTION = -1
# A weight that has underflowed may grow by e^200 and still be lost beside 1e-200.
_MOST_GROWTH, _LEAST_SUM = 200.0, 1e-200
HORIZON = 100_000  # sweeps


class Beliefs(NamedTuple):
    """The clusters' beliefs as `logs`, and for speed as plain `weights` too.

    `growth` bounds the logarithm of the factor by which each cluster's weights have been
    multiplied since they were last taken from the logs.
    """

    logs: Floats
    weights: Floats
    growth: Floats


class Rule(NamedTuple):
    """The update of an inner region β, with convexity weight k and linearisation point q.

        (n_β + c_β + k_β) ln b_β = Σ_α ln m(α→β) + k_β ln q_β

    The sum is over the n_β parents. With k = 0 this is generalised BP. For damping q is the last
    belief, and in the inner loop of the double loop it stays put. A logarithm that is `negligible`,
    and at its present pace will stay so, counts as settled. It stops falling at `floor`, far below
    the smallest double, so that it cannot drown the others in rounding.
    """

    counting_numbers: Floats
    convexity_weight: Floats
    linearisation_point: Floats
    negligible: float
    floor: float


@bare_kernel
def spread(parts: Embedding, small: Floats, tables: Floats) -> None:
    """Add each small table to its cluster's."""
    for index in range(len(parts.cluster)):
        cluster, source = parts.cluster[index], small[parts.start[index] :]
        table = tables[parts.cluster_start[cluster] : parts.cluster_start[cluster + 1]]
        entries = parts.maps[parts.map_start[index] :]
        for entry in range(len(table)):
            table[entry] += source[entries[entry]]


@bare_kernel
def collect(parts: Embedding, tables: Floats, small: Floats) -> None:
    """Add to each small table the marginal of its cluster's."""
    for index in range(len(parts.cluster)):
        _collect(parts, index, tables, small[parts.start[index] :])


@part
def _collect(parts: Embedding, index: int, tables: Floats, marginal: Floats) -> None:
    cluster, entries = parts.cluster[index], parts.maps[parts.map_start[index] :]
    table = tables[parts.cluster_start[cluster] : parts.cluster_start[cluster + 1]]
    for entry in range(len(table)):
        marginal[entries[entry]] += table[entry]


@bare_kernel
def sweep(
    links: Embedding,
    link_start: Ints,
    inner_start: Ints,
    order: Ints,
    rule: Rule,
    beliefs: Beliefs,
    messages: Floats,
    inner: Floats,
    changes: Floats,
    marginals: Floats,
    scratch: Floats,
) -> int:
    """Update the inner regions in `order`: their log beliefs `inner`, and their log `messages`.

    Returns how many were done in a slice of work, or `CONTRADICTION`.
    """
    work = 0
    for done in range(len(order)):
        region = order[done]
        first, end = link_start[region], link_start[region + 1]
        at, size = inner_start[region], inner_start[region + 1] - inner_start[region]
        old, new = inner[at : at + size], scratch[0, :size]
        convexity_weight = rule.convexity_weight[region]
        for state in range(size):
            new[state] = (
                convexity_weight * rule.linearisation_point[at + state]
                if old[state] > -math.inf
                else -math.inf
            )
        for link in range(first, end):
            marginal = marginals[links.start[link] : links.start[link + 1]]
            work += _log_marginal(links, link, beliefs, old, marginal, scratch[1])
            for state in range(size):
                if old[state] > -math.inf:
                    new[state] += marginal[state] - messages[links.start[link] + state]
        power, peak = (
            1 / (end - first + rule.counting_numbers[region] + convexity_weight),
            -math.inf,
        )
        for state in range(size):
            new[state] *= power
            peak = max(peak, new[state])
        if peak == -math.inf:
            return CONTRADICTION
        total = 0.0
        for state in range(size):
            total += math.exp(new[state] - peak)
        peak += math.log(total)
        change = 0.0
        for state in range(size):
            if new[state] > -math.inf:
                new[state] = max(new[state] - peak, rule.floor)
                change = max(change, _change(old[state], new[state], old[state], rule) / power)
            elif old[state] > -math.inf:
                change = math.inf
        for link in range(first, end):
            step = marginals[links.start[link] : links.start[link + 1]]
            for state in range(size):
                if new[state] > -math.inf:
                    change = max(change, _change(step[state], new[state], old[state], rule))
                    step[state] = new[state] - step[state]
                else:
                    step[state] = -math.inf
                messages[links.start[link] + state] += step[state]
            _absorb(links, link, step, beliefs, scratch[1])
        for state in range(size):
            old[state] = new[state]
        changes[region] = change
        if work > SLICE:
            return done + 1
    return len(order)


@part
def _change(value: float, new: float, old: float, rule: Rule) -> float:
    if max(value, new + HORIZON * max(new - old, 0.0)) < rule.negligible:
        return 0.0
    return abs(new - value) + ROUNDING * new


@part
def _log_marginal(
    links: Embedding, link: int, beliefs: Beliefs, known: Floats, marginal: Floats, sums: Floats
) -> int:
    """The parent's normalised log marginal, at the states not `known` to be impossible."""
    cluster = links.cluster[link]
    low, high = links.cluster_start[cluster], links.cluster_start[cluster + 1]
    logs, weights = beliefs.logs[low:high], beliefs.weights[low:high]
    if beliefs.growth[cluster] > _MOST_GROWTH:
        peak, total = -math.inf, 0.0
        for entry in range(len(logs)):
            peak = max(peak, logs[entry])
        peak = peak if peak > -math.inf else 0.0
        for entry in range(len(logs)):
            logs[entry] -= peak
            weights[entry] = math.exp(logs[entry])
        beliefs.growth[cluster] = 0.0
    for state in range(len(marginal)):
        sums[state] = 0.0
    _collect(links, link, beliefs.weights, sums)
    total, is_plain = 0.0, True
    for state in range(len(marginal)):
        total += sums[state]
        is_plain &= sums[state] > _LEAST_SUM or known[state] == -math.inf
    if is_plain:
        for state in range(len(marginal)):
            marginal[state] = math.log(sums[state] / total)
        return len(logs)
    entries = links.maps[links.map_start[link] :]
    for state in range(len(marginal)):
        marginal[state], sums[state] = -math.inf, 0.0
    for entry in range(len(logs)):
        marginal[entries[entry]] = max(marginal[entries[entry]], logs[entry])
    for entry in range(len(logs)):
        if logs[entry] > -math.inf:
            sums[entries[entry]] += math.exp(logs[entry] - marginal[entries[entry]])
    for state in range(len(marginal)):
        if marginal[state] > -math.inf:
            marginal[state] += math.log(sums[state]) - math.log(total)
    return 8 * len(logs)


@part
def _absorb(links: Embedding, link: int, step: Floats, beliefs: Beliefs, ratios: Floats) -> None:
    """Multiply the parent's belief by e^step."""
    cluster, entries = links.cluster[link], links.maps[links.map_start[link] :]
    low, high = links.cluster_start[cluster], links.cluster_start[cluster + 1]
    logs, weights = beliefs.logs[low:high], beliefs.weights[low:high]
    largest = 0.0
    for state in range(len(step)):
        largest = max(largest, step[state])
        ratios[state] = math.exp(step[state])
    beliefs.growth[cluster] += largest
    for entry in range(len(logs)):
        logs[entry] += step[entries[entry]]
        weights[entry] *= ratios[entries[entry]]
