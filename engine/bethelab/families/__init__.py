"""Standard models.

The window's dialog, `bethelab-cli make` and sweeps are all made from the list `FAMILIES`.
"""

from bethelab.errors import InputError
from bethelab.families.applications.maps import map_colouring
from bethelab.families.applications.pictures import picture
from bethelab.families.applications.sudokus import sudoku
from bethelab.families.applications.tracks import tracking
from bethelab.families.constraints import hamming, irregular_ldpc, ksat, regular_ldpc
from bethelab.families.parameters import Family, Parameter
from bethelab.families.spins import (
    cayley_tree,
    chain,
    complete,
    curie_weiss,
    erdos_renyi,
    grid,
    ladder,
    random_regular,
    random_tree,
    ring,
    star,
    torus,
)
from bethelab.model import FactorGraph

__all__ = [
    "FAMILIES",
    "Family",
    "Parameter",
    "cayley_tree",
    "chain",
    "complete",
    "curie_weiss",
    "erdos_renyi",
    "family",
    "grid",
    "hamming",
    "irregular_ldpc",
    "ksat",
    "ladder",
    "make",
    "map_colouring",
    "picture",
    "random_regular",
    "random_tree",
    "regular_ldpc",
    "ring",
    "star",
    "sudoku",
    "torus",
    "tracking",
]

FAMILIES = [
    Family(chain, "Chain", "Spins in a line. BP is exact."),
    Family(star, "Star", "A hub and its leaves. BP is exact."),
    Family(random_tree, "Random tree", "Each spin joins an earlier one. BP is exact."),
    Family(cayley_tree, "Cayley tree", "A tree of one degree, shell by shell. BP is exact."),
    Family(ring, "Ring", "One loop, whose correction fades as it grows."),
    Family(ladder, "Ladder", "Two chains joined by rungs: a row of short loops."),
    Family(grid, "Grid", "A square lattice with open boundaries."),
    Family(torus, "Torus", "A square lattice with periodic boundaries."),
    Family(random_regular, "Random regular graph", "One degree, and loops that grow with n."),
    Family(erdos_renyi, "Erdős–Rényi graph", "Each pair is coupled by chance."),
    Family(complete, "Complete graph", "Every pair is coupled, with strength J."),
    Family(curie_weiss, "Curie-Weiss", "Every pair is coupled, with strength J/n."),
    Family(hamming, "Hamming code", "The code that corrects one flipped bit."),
    Family(regular_ldpc, "Regular LDPC code", "Random parity checks of one size."),
    Family(irregular_ldpc, "Irregular LDPC code", "Random checks, mixed degrees."),
    Family(ksat, "Random K-SAT", "αn random clauses of K literals."),
    Family(picture, "Noisy picture", "Neighbouring pixels tend to agree."),
    Family(tracking, "Tracking", "A hidden Markov chain, or two that are coupled."),
    Family(sudoku, "Sudoku", "A variable for each candidate, and rules of exactly one."),
    Family(map_colouring, "Map colouring", "Countries that share a border must differ."),
]


def family(name: str) -> Family:
    """The family of this name, in any case and with - or _ alike."""
    for each in FAMILIES:
        if each.name.replace("_", "") == name.lower().replace("-", "").replace("_", ""):
            return each
    names = ", ".join(each.name for each in FAMILIES)
    raise InputError(f"there is no family {name!r}; the families are {names}")


def make(name: str, /, **parameters: object) -> FactorGraph:
    """Build a family's model. Values may be given as text.

    >>> make("ring", n="5", J=0.5)
    <FactorGraph: 5 variables, 5 factors>
    """
    chosen = family(name)
    known = [parameter.name for parameter in chosen.parameters]
    for key in parameters:
        if key not in known:
            raise InputError(f"{chosen.name} has no parameter {key!r}; it has {', '.join(known)}")
    return chosen.build(**parameters)
