"""The Ising torus with one coupling J and no field (Kaufman, Phys. Rev. 76, 1232 (1949)).

With t = tanh J, and wave numbers k that are periodic (P) or antiperiodic (A) in each direction,

    Z = ½ (2 cosh² J)^N (Π_AA + Π_AP + Π_PA − Π_PP),    Π = ∏ₖ √((1 + t²)² − 2t (1 − t²) Σ cos k)

The roots at k = (0, 0) and (π, π) are 1 ∓ 2t − t², with their signs.
"""

import itertools
import math

import numpy as np

from bethelab.arrays import Ints
from bethelab.exact.answer import Answer, Budget
from bethelab.exact.pruning import Pruned
from bethelab.exact.special.ising import Ising, common_value, ising_of
from bethelab.progress import Meter
from bethelab.result import Status

NAME = "closed form"


def solve(model: Pruned, marginals: bool, budget: Budget, meter: Meter) -> Answer | None:
    """Both sides must be 5 or more. A thinner torus is easy for elimination."""
    structure = model.structure
    if structure.variable_count < 25 or structure.degrees.min() < 4:
        return None
    ising = ising_of(model)
    return None if ising is None else solve_ising(ising, meter)


def solve_ising(ising: Ising, meter: Meter) -> Answer | None:
    if not ising.has_no_field or (coupling := common_value(ising.couplings)) is None:
        return None
    ends = ising.pairs.ravel()
    if (np.bincount(ends, minlength=ising.spin_count) != 4).any():
        return None
    meter.advance()
    sides = _sides(ising.pairs[:, ::-1].ravel()[np.argsort(ends)].reshape(-1, 4), meter)
    if sides is None or (ln_z := _ln_z(sides, coupling)) is None:
        return None
    note = f"by the closed form of the {min(sides)}×{max(sides)} torus"
    return Answer(Status.EXACT, NAME, note, ising.constant + ln_z, ising.fair_marginals())


def _sides(neighbours: Ints, meter: Meter) -> tuple[int, int] | None:
    """Lay the spins out in rows as if they formed a torus, then check that they do."""
    count = len(neighbours)

    def line(second: int) -> list[int]:
        """From spin 0 straight on: never to a spin that closes a square with the last two."""
        spins = [0, second]
        while spins[-1] != 0 and len(spins) <= count // 5:
            behind = set(neighbours[spins[-2]])
            ahead = [s for s in neighbours[spins[-1]] if len(behind & set(neighbours[s])) == 1]
            if len(ahead) != 1:
                return []
            spins.append(ahead[0])
            meter.advance()
        return spins[:-1]

    top = line(neighbours[0, 0])
    if len(top) < 5 or count % len(top):
        return None
    second = [min(set(neighbours[0]) - {top[1], top[-1]})]
    for before, above in itertools.pairwise(top):
        corners = set(neighbours[second[-1]]) & set(neighbours[above]) - {before}
        second.append(min(corners, default=0))
    rows = [np.array(top), np.array(second)]
    while len(rows) < count // len(top):
        known = rows[-2] + np.roll(rows[-1], 1) + np.roll(rows[-1], -1)
        rows.append((neighbours[rows[-1]].sum(axis=1) - known) % count)
        meter.advance()
    spins = np.array(rows)
    around = np.stack([np.roll(spins, step, axis) for step in (1, -1) for axis in (0, 1)], axis=-1)
    is_torus = np.bincount(spins.ravel()).max() == 1 and np.array_equal(
        np.sort(around), np.sort(neighbours[spins])
    )
    return (len(rows), len(top)) if is_torus else None


def _ln_z(sides: tuple[int, int], coupling: float) -> float | None:
    """None where the four products cancel: an antiferromagnet that is cold and has an odd side."""
    t = math.tanh(abs(coupling))
    gap = 1 - 2 * t - t * t
    logs, signs = [], []
    for twists in itertools.product((0, 1), repeat=2):
        # Each k in units of π/side. J → −J is k → k + π.
        down, across = (
            (2 * np.arange(side) + twist + side * (coupling < 0)) % (2 * side) / side
            for side, twist in zip(sides, twists, strict=True)
        )
        sines = np.add.outer(np.sin(np.pi / 2 * down) ** 2, np.sin(np.pi / 2 * across) ** 2)
        with np.errstate(divide="ignore"):
            logs.append(np.log(gap**2 + 4 * t * (1 - t * t) * sines).sum() / 2)
        has_signed_root = down.min() == across.min() == 0
        signs.append((1 if any(twists) else -1) * (-1 if has_signed_root and gap < 0 else 1))
    total = float(np.exp(np.array(logs) - max(logs)) @ signs)
    if total < 1e-3:
        return None
    ln_two_cosh = float(np.logaddexp(coupling, -coupling))
    return (
        math.prod(sides) * (2 * ln_two_cosh - math.log(2)) + float(max(logs)) + math.log(total / 2)
    )
