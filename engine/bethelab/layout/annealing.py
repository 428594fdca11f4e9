"""Cards packed into the shape of a screen by simulated annealing (after Davidson and Harel).

Layers suit a shallow network. A deep one would be too tall to read, so here an arrow may run
sideways, and at a price upwards. The energy counts length, crossings and cards run over.
"""

import math

import numpy as np
from scipy.optimize import isotonic_regression

from bethelab.arrays import Floats, Ints
from bethelab.compiled import bare_kernel, part
from bethelab.layout.cards import GAP
from bethelab.layout.shapes import SCREEN
from bethelab.progress import Progress, stage

_FILLED = 0.85
_CROSSING, _RUN_OVER, _UPWARD, _SIDEWAYS, _OVERHANG = 1.6, 7.0, 5.5, 0.4, 40.0
_TEMPERATURES = 40
_MOVES_PER_CARD = 180


def annealed(sizes: Floats, tails: Ints, heads: Ints, progress: Progress) -> Floats:
    """Centres for cards of these sizes. They are dealt onto a grid, and then shifted freely."""
    count, random = len(sizes), np.random.default_rng(0)
    cell = np.array([sizes[:, 0].max(), sizes[:, 1].mean()]) + GAP
    rows = max(round(math.sqrt(count / _FILLED * cell[0] / cell[1] / SCREEN)), 1)
    columns = math.ceil(count / _FILLED / rows - 0.3)
    cell[0] = np.clip(SCREEN * rows * cell[1] / columns, cell[0], 1.2 * cell[0])
    centres = np.column_stack(np.divmod(random.permutation(rows * columns)[:count], rows)) * cell
    centres += cell / 2
    links, bounds = np.column_stack([tails, heads]), cell * [columns, rows]

    def cool(boxes: Floats, step: Floats, hot: float, moves: int, progress: Progress) -> None:
        for done, temperature in enumerate(np.geomspace(hot, hot / 10, _TEMPERATURES).tolist()):
            cards = random.integers(count, size=moves)
            shifts = np.rint(random.normal(0, 1.5, (moves, 2)) * (cell / step) ** 0.7) * step
            allowances = -temperature * np.log1p(-random.random(moves))
            _try_moves(centres, boxes, bounds, links, cards, shifts, allowances)
            progress(done / _TEMPERATURES)

    moves = _MOVES_PER_CARD * count
    cool(np.tile(cell, (count, 1)), cell, 8.0, moves, stage(progress, 0, 0.7))
    _make_room_in_columns(centres, sizes[:, 1] + 0.86 * GAP[1], bounds[1])
    cool(sizes + GAP * [1, 0.85], cell / [4, 8], 0.7, moves // 2, stage(progress, 0.7, 1))
    return np.asarray(centres)


def _make_room_in_columns(centres: Floats, heights: Floats, bottom: float) -> None:
    """Cards take their true heights, and move up or down as little as they can."""
    columns = centres[:, 0].round(6)
    for x in np.unique(columns):
        cards = np.flatnonzero(columns == x)
        cards = cards[np.argsort(centres[cards, 1])]
        packed = np.cumsum(heights[cards]) - heights[cards] / 2
        lowest = bottom - heights[cards].sum()
        shifts = isotonic_regression(centres[cards, 1] - packed).x
        centres[cards, 1] = packed + (shifts.clip(0, lowest) if lowest > 0 else lowest / 2)


@bare_kernel
def _try_moves(
    centres: Floats,
    boxes: Floats,
    bounds: Floats,
    links: Ints,
    cards: Ints,
    shifts: Floats,
    allowances: Floats,
) -> None:
    """Shift a card, or swap it with the one it lands on, if that costs less than is allowed."""
    for move in range(len(cards)):
        one = cards[move]
        old_x, old_y = centres[one, 0], centres[one, 1]
        x, y = old_x + shifts[move, 0], old_y + shifts[move, 1]
        other = _card_at(centres, boxes, one, x, y)
        if other >= 0:
            x, y = centres[other, 0], centres[other, 1]
        else:
            other = one
        if x == old_x and y == old_y:
            continue
        centres[other, 0], centres[other, 1] = old_x, old_y
        centres[one, 0], centres[one, 1] = x, y
        fits = other == one or (
            _card_at(centres, boxes, one, x, y) < 0
            and _card_at(centres, boxes, other, old_x, old_y) < 0
        )
        after = _energy(centres, boxes, bounds, links, one, other) if fits else np.inf
        centres[other, 0], centres[other, 1] = x, y
        centres[one, 0], centres[one, 1] = old_x, old_y
        if fits and after < _energy(centres, boxes, bounds, links, one, other) + allowances[move]:
            centres[other, 0], centres[other, 1] = old_x, old_y
            centres[one, 0], centres[one, 1] = x, y


@part
def _overhang(centres: Floats, boxes: Floats, bounds: Floats, card: int) -> float:
    """The price for sticking out of the box from the origin to `bounds`."""
    across = abs(centres[card, 0] - bounds[0] / 2) + (boxes[card, 0] - bounds[0]) / 2
    down = abs(centres[card, 1] - bounds[1] / 2) + (boxes[card, 1] - bounds[1]) / 2
    return float(_OVERHANG * (max(across, 0.0) + max(down, 0.0)))


@part
def _card_at(centres: Floats, boxes: Floats, card: int, x: float, y: float) -> int:
    """Another card that this one would overlap at (x, y), or −1."""
    for other in range(len(centres)):
        if (
            other != card
            and 2 * abs(centres[other, 0] - x) < boxes[other, 0] + boxes[card, 0] - 1e-6
            and 2 * abs(centres[other, 1] - y) < boxes[other, 1] + boxes[card, 1] - 1e-6
        ):
            return other
    return -1


@bare_kernel
def _energy(
    centres: Floats, boxes: Floats, bounds: Floats, links: Ints, one: int, other: int
) -> float:
    """The terms of the energy that depend on where these two cards stand."""
    energy = _overhang(centres, boxes, bounds, one)
    if other != one:
        energy += _overhang(centres, boxes, bounds, other)
    for link in range(len(links)):
        tail, head = links[link, 0], links[link, 1]
        x, y = centres[tail, 0], centres[tail, 1]
        right, down = centres[head, 0] - x, centres[head, 1] - y
        if not _touches(links, link, one, other):
            energy += _run_over(centres, boxes, one, x, y, right, down)
            if other != one:
                energy += _run_over(centres, boxes, other, x, y, right, down)
            continue
        length = math.sqrt(right * right + down * down)
        energy += length * (1 + 0.12 * length)
        if down < 0.2:
            energy += _SIDEWAYS + _UPWARD * min(max(-down, 0.0), 1.0)
        for card in range(len(centres)):
            if card != tail and card != head:
                energy += _run_over(centres, boxes, card, x, y, right, down)
        for crossed in range(len(links)):
            start, end = links[crossed, 0], links[crossed, 1]
            x1, y1 = centres[start, 0] - x, centres[start, 1] - y
            x2, y2 = centres[end, 0] - x, centres[end, 1] - y
            if (right * y1 - down * x1) * (right * y2 - down * x2) < -1e-9:
                side = x1 * y2 - x2 * y1
                if side * (side + (x2 - x1) * down - (y2 - y1) * right) < -1e-9:
                    energy += _CROSSING / (2 if _touches(links, crossed, one, other) else 1)
    return energy


@part
def _touches(links: Ints, link: int, one: int, other: int) -> bool:
    tail, head = links[link, 0], links[link, 1]
    return bool((tail == one) | (tail == other) | (head == one) | (head == other))


@part
def _run_over(
    centres: Floats, boxes: Floats, card: int, x: float, y: float, right: float, down: float
) -> float:
    """The price if the line from (x, y) runs over this card, by the separating axis test."""
    across, up = boxes[card, 0] / 2 - 0.1, boxes[card, 1] / 2 - 0.11
    dx, dy = centres[card, 0] - x - right / 2, centres[card, 1] - y - down / 2
    is_hit = (
        (abs(dx) < across + abs(right) / 2)
        & (abs(dy) < up + abs(down) / 2)
        & (abs(dx * down - dy * right) < across * abs(down) + up * abs(right))
    )
    return _RUN_OVER if is_hit else 0.0
