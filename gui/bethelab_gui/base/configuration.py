"""A configuration that a view shows on the canvas, in place of the run's beliefs."""

from dataclasses import dataclass

from bethelab.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Configuration:
    """A state for each variable. A sampler's `averages` are rings, and `bp` is ticked on them."""

    states: Ints
    averages: Floats | None = None
    bp: Floats | None = None
