"""The default clusters: the shortest loops through each pair of neighbouring variables."""

from collections.abc import Iterator
from itertools import combinations

from bethelab.progress import Progress

Cluster = tuple[int, ...]
Pair = tuple[int, int]

LONGEST_LOOP = 12
_STEPS_FOR_LONG_LOOPS = 500_000


def shortest_loops(count: int, scopes: list[Cluster], tick: Progress) -> Iterator[Cluster]:
    """Each loop once, as its sorted variables. Loops within one factor do not count.

    Loops of more than four variables are sought one length after another, up to `LONGEST_LOOP`,
    for as long as that stays cheap.
    """
    neighbours: list[set[int]] = [set() for _ in range(count)]
    together: dict[Pair, set[int]] = {}
    for scope in scopes:
        tick(0.0)
        for pair in combinations(scope, 2):
            together.setdefault(pair, set()).update(scope)
            neighbours[pair[0]].add(pair[1])
            neighbours[pair[1]].add(pair[0])
    if plaquettes := _narrow_torus(neighbours):
        yield from plaquettes
        return
    _strip_trees(neighbours)
    pairs = [(one, other) for one, other in together if other in neighbours[one]]
    steps = 0
    for length in range(3, LONGEST_LOOP + 1):
        found: dict[Cluster, None] = {}
        uncovered = []
        for pair in pairs:
            tick(0.0)
            start, goal = sorted(pair, key=lambda variable: len(neighbours[variable]))
            barred = together[pair]
            paths: list[Cluster] = [(start,)]
            for _ in range(length - 3):
                paths = [
                    (*path, step)
                    for path in paths
                    for step in neighbours[path[-1]]
                    if step not in barred and step not in path
                ]
                steps += (len(paths) + 1) * (length > 4)
                if steps > _STEPS_FOR_LONG_LOOPS:
                    return
            loops = [
                tuple(sorted((*path, last, goal)))
                for path in paths
                for last in neighbours[path[-1]] & neighbours[goal]
                if last not in barred and last not in path
            ]
            if length <= 4:
                yield from (loop for loop in loops if loop not in found)
            found.update(dict.fromkeys(loops))
            if not loops:
                uncovered.append(pair)
        if length > 4:
            yield from found
        pairs = uncovered


def uncrowded(loops: list[Cluster], scopes: list[Cluster], tick: Progress) -> list[Cluster]:
    """Without the loops that would make Kikuchi's entropy count the same correlation many times.

    Loops do no harm if they can be peeled off one by one, each by a pair of neighbours that no
    other holds, or if they tile a surface, two to a pair. Of the rest, a loop is kept only if it
    brings a new pair. On a complete graph that leaves the triangles through one variable.
    """
    holders: dict[Pair, set[int]] = {}
    for scope in scopes:
        tick(0.0)
        holders.update((pair, set()) for pair in combinations(scope, 2))
    clusters, pairs = loops + [scope for scope in scopes if len(scope) > 2], []
    for index, cluster in enumerate(clusters):
        tick(0.0)
        pairs.append([pair for pair in combinations(cluster, 2) if pair in holders])
        for pair in pairs[-1]:
            holders[pair].add(index)
    if max(map(len, holders.values()), default=0) <= 2:
        return loops

    peeled, private = set(), [pair for pair, held in holders.items() if len(held) == 1]
    for pair in private:
        tick(0.0)
        for index in [index for index in holders[pair] if index < len(loops)]:
            peeled.add(index)
            for other in pairs[index]:
                holders[other].remove(index)
                if len(holders[other]) == 1:
                    private.append(other)

    kept, covered = [], {pair for of_factor in pairs[len(loops) :] for pair in of_factor}
    for index, loop in sorted(enumerate(loops), key=lambda each: len(each[1])):
        tick(0.0)
        if index in peeled or all(len(holders[pair]) == 2 for pair in pairs[index]):
            kept.append(loop)
        elif not covered.issuperset(pairs[index]):
            kept.append(loop)
            covered.update(pairs[index])
    return kept


def _strip_trees(neighbours: list[set[int]]) -> None:
    leaves = [variable for variable, around in enumerate(neighbours) if len(around) == 1]
    for leaf in leaves:
        if neighbours[leaf]:
            other = neighbours[leaf].pop()
            neighbours[other].remove(leaf)
            if len(neighbours[other]) == 1:
                leaves.append(other)


def _narrow_torus(neighbours: list[set[int]]) -> list[Cluster]:
    """The plaquettes of a torus of side 3 or 4, where the way round is as short as they are."""
    if not neighbours or any(len(around) != 4 for around in neighbours):
        return []
    rings: list[Cluster] = []
    for one, other in combinations(sorted(neighbours[0]), 2):
        if other in neighbours[one]:
            rings.append((0, one, other))
        else:
            across = sorted(neighbours[one] & neighbours[other] - {0})
            rings += [(0, one, far, other) for far in across]
    for ring in rings:
        if rows := _rows_from(ring, neighbours):
            return [
                tuple(sorted((row[at - 1], row[at], below[at - 1], below[at])))
                for row, below in zip(rows, rows[1:] + rows[:1], strict=True)
                for at in range(len(ring))
            ]
    return []


def _rows_from(ring: Cluster, neighbours: list[set[int]]) -> list[Cluster]:
    """The rows of a torus whose first row is this ring, or none if there is no such torus."""
    second = [min(neighbours[ring[0]] - set(ring))]
    for variable in ring[1:]:
        if not (beside := neighbours[variable] & neighbours[second[-1]] - set(ring)):
            return []
        second.append(min(beside))
    rows = [ring, tuple(second)]
    while len(rows) * len(ring) <= len(neighbours):
        above, row = rows[-2:]
        onward = [
            neighbours[row[at]] - {above[at], row[at - 1], row[(at + 1) % len(row)]}
            for at in range(len(row))
        ]
        if any(len(choices) != 1 for choices in onward):
            return []
        rows.append(tuple(choices.pop() for choices in onward))
    covers_all = len({variable for row in rows for variable in row}) == len(neighbours)
    return rows[:-1] if covers_all and rows[-1] == ring else []
