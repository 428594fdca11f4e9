"""Variables as cards: their sizes, places where none overlaps another, and arrows between them.

A card has a title above a row for each state. Sizes are in the units of positions.
"""

from functools import lru_cache

import numpy as np

from bethelab.arrays import Bools, Floats, Ints, place_in_row, starts_of
from bethelab.model import FactorGraph

FONT = 0.13
TITLE = 0.225
ROW = 0.18
PADDING = 0.055
MOST_ROWS = 12
GAP = np.array([0.27, 0.3])
"""The room across and down that a layout leaves between cards, for arrows."""

_NARROWEST, _WIDEST = 1.0, 1.9
_NUMBER = 2.7  # the width of "0.00" and a space, in units of the font's size
_CARDS_MEASURED = 200
_MOST_ALL_FITTED = 10  # cards: among more, the longest few names are cut short
_LEAST_GAP = 0.16
_PUSHES = 24
_BENDS = np.array([0.25, -0.25, 0.5, -0.5, 0.8, -0.8, 1.15, -1.15, 1.6, -1.6, 2.2, -2.2])
_MOST_TO_ROUTE = 130  # cards: among more, the eye follows no single arrow
_CURVE_POINTS = 17


def card_title(graph: FactorGraph, variable: int) -> str:
    return str(graph.labels[variable] or graph.names[variable])


def card_sizes(graph: FactorGraph) -> Floats:
    """Width and height of each card. All are equally wide, so that their bars compare."""
    needs = [_NARROWEST]
    for variable in range(0, graph.variable_count, graph.variable_count // _CARDS_MEASURED + 1):
        shown = range(min(graph.cardinality(variable), MOST_ROWS))
        row = max(_text_width(graph.state_name(variable, state)) for state in shown) + _NUMBER
        needs.append(FONT * max(row, _text_width(card_title(graph, variable))) + 2 * PADDING)
    fitted = 1 if graph.variable_count <= _MOST_ALL_FITTED else 0.85
    width = np.clip(np.quantile(needs, fitted, method="higher"), _NARROWEST, _WIDEST)
    rows = np.minimum(graph.structure.cardinalities, MOST_ROWS)
    return np.column_stack([np.full(len(rows), width), TITLE + ROW * rows + PADDING])


@lru_cache(maxsize=4096)
def _text_width(words: str) -> float:
    """A guess, in units of the font's size: the engine has no fonts."""
    return sum(0.68 if letter.isupper() else 0.58 for letter in words[:40])


def separated(centres: Floats, sizes: Floats) -> Floats:
    """These centres, moved a little if need be so that no two cards overlap."""
    centres = centres.copy()
    for _ in range(_PUSHES):
        one, other = _overlapping(centres, sizes + 0.9 * _LEAST_GAP)
        if len(one) == 0:
            return centres
        if len(one) > 4 * len(centres) + 50:  # a heap, which pushing would not undo
            break
        offset = centres[other] - centres[one]
        depth = (sizes[one] + sizes[other]) / 2 + _LEAST_GAP - np.abs(offset)
        push = np.where(offset < 0, -depth, depth) / 2
        push[np.arange(len(one)), depth.argmax(axis=1)] = 0
        np.add.at(centres, other, push)
        np.add.at(centres, one, -push)
    return _stacked(centres, sizes + _LEAST_GAP)


def room_for_cards(centres: Floats, sizes: Floats) -> float:
    """The share of their size at which most cards fit where they stand; at most 1."""
    one, other = _overlapping(centres, sizes + _LEAST_GAP)
    needed = (sizes[one] + sizes[other]) / 2 + _LEAST_GAP
    shares = (np.abs(centres[other] - centres[one]) / needed).max(axis=1)
    room = np.ones(len(centres))
    np.minimum.at(room, np.append(one, other), np.tile(shares, 2))
    # Two that are dragged together are too few to count.
    return float(max(np.sort(room)[len(room) // 4 + 2], 0.3)) if len(room) > 4 else 1.0


def _overlapping(centres: Floats, sizes: Floats) -> tuple[Ints, Ints]:
    """The pairs of boxes that overlap, found among neighbours in strips one box wide.

    In a heap, each box is paired with a few dozen others only.
    """
    if len(centres) < 2:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    width, height = sizes.max(axis=0)
    x, y = (centres - centres.min(axis=0)).T
    strip_length = y.max() + 2 * height
    keys = np.floor(x / width) * strip_length + y
    order = np.argsort(keys, kind="stable")
    keys, places = keys[order], np.arange(len(order))
    first = np.append(places + 1, keys.searchsorted(keys + strip_length - height))
    end = keys.searchsorted(np.append(keys + height, keys + strip_length + height))
    counts = (end - first).clip(0, 24)
    one = order[np.repeat(np.tile(places, 2), counts)]
    other = order[np.repeat(first, counts) + place_in_row(starts_of(counts))]
    overlap = np.abs(centres[one] - centres[other]) < (sizes[one] + sizes[other]) / 2
    both = overlap[:, 0] & overlap[:, 1]
    return one[both], other[both]


def _stacked(centres: Floats, sizes: Floats) -> Floats:
    """From the top down, each box sinks until it is clear of those above."""
    cell = sizes[:, 0].min() / 8
    lefts, rights = (((centres[:, 0] + s * sizes[:, 0] / 2) // cell).tolist() for s in (-1, 1))
    tops, heights = (centres[:, 1] - sizes[:, 1] / 2).tolist(), sizes[:, 1].tolist()
    floors: dict[int, float] = {}
    for box in np.argsort(tops, kind="stable").tolist():
        cells = range(int(lefts[box]), int(rights[box]) + 1)
        tops[box] = max([tops[box], *(floors[cell] for cell in cells if cell in floors)])
        floors.update(dict.fromkeys(cells, tops[box] + heights[box]))
    return np.column_stack([centres[:, 0], np.array(tops) + sizes[:, 1] / 2])


def arrow_curves(centres: Floats, sizes: Floats, tails: Ints, heads: Ints) -> tuple[Floats, Bools]:
    """For each arrow, the start, control point and end of a quadratic Bézier curve.

    It runs from the rim of one box to the rim of the other, and bends round boxes in its way.
    Also, whether it is known to pass under one all the same.
    """
    curves = _curves(centres, sizes, tails, heads, np.zeros(len(tails)))
    if len(centres) > _MOST_TO_ROUTE or len(tails) > 3 * _MOST_TO_ROUTE:
        return curves, np.zeros(len(tails), bool)
    hidden = _hidden_points(curves, centres, sizes, tails, heads)
    for bend in _BENDS.tolist():
        blocked = np.flatnonzero(hidden)
        if len(blocked) == 0:
            break
        ends = tails[blocked], heads[blocked]
        trial = _curves(centres, sizes, *ends, np.full(len(blocked), bend))
        still_hidden = _hidden_points(trial, centres, sizes, *ends)
        better = still_hidden < 0.6 * hidden[blocked]
        curves[blocked[better]], hidden[blocked[better]] = trial[better], still_hidden[better]
    return curves, hidden > 0


def along(curves: Floats, shares: Floats | float) -> Floats:
    """A point on each curve, from share 0 at its start to 1 at its end."""
    t = np.asarray(shares)[..., None]
    start, control, end = curves[..., 0, :], curves[..., 1, :], curves[..., 2, :]
    return np.asarray((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end)


def _curves(centres: Floats, sizes: Floats, tails: Ints, heads: Ints, bends: Floats) -> Floats:
    start, end = centres[tails], centres[heads]
    way = (end - start) / np.maximum(np.hypot(*(end - start).T), 1e-9)[:, None]
    aside = bends[:, None] * way[:, ::-1] * [-1, 1]
    middle = (start + end) / 2
    first = on_rim(start, sizes[tails], middle + aside)
    last = on_rim(end, sizes[heads], middle + aside)
    control = np.where(bends[:, None] == 0, (first + last) / 2, middle + aside)
    return np.stack([first, control, last], axis=1)


def on_rim(centres: Floats, sizes: Floats, towards: Floats) -> Floats:
    """Where the way from each box's centre towards a point leaves the box."""
    offset = towards - centres
    reach = np.abs(offset) / np.maximum(sizes / 2, 1e-9)
    return np.asarray(centres + offset / np.maximum(reach.max(axis=1), 1e-9)[:, None])


def _hidden_points(
    curves: Floats, centres: Floats, sizes: Floats, tails: Ints, heads: Ints
) -> Ints:
    """How many of some points along each curve lie in a box, its own two apart."""
    points = along(curves[:, None], np.linspace(0, 1, _CURVE_POINTS))
    reach = sizes / 2 + 0.04
    inside = np.abs(points[..., :1] - centres[:, 0]) < reach[:, 0]
    inside &= np.abs(points[..., 1:] - centres[:, 1]) < reach[:, 1]
    arrows = np.arange(len(curves))
    inside[arrows, :, tails] = inside[arrows, :, heads] = False
    return np.asarray(inside.sum(axis=(1, 2)))
