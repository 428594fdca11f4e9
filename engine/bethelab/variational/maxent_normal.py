"""Which clusters overlap so much that Kikuchi's entropy could pass that of any distribution.

Let a cluster α meet the others in overlaps that form a junction forest. Then α adds S_α − S_forest
to Kikuchi's entropy, and that is at most the entropy of the variables which α alone holds. So if
all clusters can be peeled off in this way, S ≤ Σᵢ Sᵢ: the sum is *maxent-normal* (Yedidia, Freeman
and Weiss, 2005).
"""

from collections import Counter

from bethelab.progress import Progress

Intersections = dict[tuple[int, ...], frozenset[int]]
"""The variables of each intersection, under the indices of all the clusters that hold it."""


def crowded_clusters(intersections: Intersections, tick: Progress) -> set[int]:
    """Those that cannot be peeled off, unless they just tile a surface, as on a torus."""
    holders: dict[frozenset[int], set[int]] = {}
    overlaps: dict[int, set[frozenset[int]]] = {}
    for parents, shared in intersections.items():
        tick(0.0)
        if len(shared) > 1:
            holders[shared] = set(parents)
            for parent in parents:
                overlaps.setdefault(parent, set()).add(shared)
    waiting = set(overlaps)
    while waiting:
        if _is_junction_forest(overlaps[cluster := waiting.pop()], tick):
            for shared in overlaps.pop(cluster):
                holders[shared].remove(cluster)
                if len(holders[shared]) == 1:
                    (last,) = holders[shared]
                    overlaps[last].remove(shared)
                    waiting.add(last)
    return {
        cluster
        for cluster, around in overlaps.items()
        if any(len(holders[shared]) > 2 or len(shared) > 2 for shared in around)
        or len(around) > len(frozenset().union(*around))
    }


def _is_junction_forest(sets: set[frozenset[int]], tick: Progress) -> bool:
    """Graham's test: drop each variable in one set alone, and each set within another."""
    while sets:
        tick(0.0)
        counts = Counter(variable for members in sets for variable in members)
        shared = {frozenset(v for v in members if counts[v] > 1) for members in sets}
        left = {each for each in shared if len(each) > 1 and not any(map(each.__lt__, shared))}
        if left == sets:
            return False
        sets = left
    return True
