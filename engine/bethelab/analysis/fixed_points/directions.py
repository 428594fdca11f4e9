"""The directions that a landscape can run along."""

from enum import Enum


class Direction(Enum):
    """An axis of a landscape. A unit along it moves a spin's field by ±1, or that on average."""

    TOGETHER = "all together"
    OPPOSED = "neighbours opposed"
    HALVES = "half against half"
    THIRD_STATE = "third state"
    BETWEEN = "lowest two points"
    CHOSEN = "selected variables"
