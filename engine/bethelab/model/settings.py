"""The settings of a run. A model carries them, so that the window reopens as it was left."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, cast

from bethelab.errors import InputError

SCHEDULES = ("auto", "parallel", "sequential", "residual", "tree")
STARTS = ("uniform", "random")


@dataclass(frozen=True)
class RunSettings:
    """The options of an iterative method: its schedule, damping, start and when to stop.

    `damping` is the share kept of the old message. `tol=0` runs exactly `max_sweeps` sweeps.
    `method` is the one that the window steps. `clusters` are Kikuchi's, by variable name; with
    none, the shortest loops serve.
    """

    schedule: str = "parallel"
    damping: float = 0.0
    start: str = "uniform"
    seed: int = 0
    tol: float = 1e-9
    max_sweeps: int = 1000
    max_product: bool = False
    method: str = "bp"
    clusters: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        for name, (holds, wanted) in _RULES.items():
            value = getattr(self, name)
            if value is not getattr(RunSettings, name) and not holds(value):
                raise InputError(f"{name} must be {wanted}, not {value!r}")
        if self.clusters != ():
            object.__setattr__(self, "clusters", tuple(tuple(c) for c in self.clusters if c))

    def renaming(self, new_name: Callable[[str], str | None]) -> "RunSettings":
        """With the clusters' variables renamed, and dropped where the new name is None."""
        renamed = (tuple(filter(None, map(new_name, cluster))) for cluster in self.clusters)
        return replace(self, clusters=tuple(renamed))


def _below(end: float, *kinds: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kinds) and 0 <= cast(float, value) < end


def _list_of(holds: Callable[[object], bool]) -> Callable[[object], bool]:
    return lambda value: isinstance(value, list | tuple) and all(map(holds, value))


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "schedule": (SCHEDULES.__contains__, "one of " + ", ".join(SCHEDULES)),
    "damping": (_below(1, float, Real), "at least 0 and below 1"),
    "start": (STARTS.__contains__, " or ".join(STARTS)),
    "seed": (_below(2**63, int, Integral), "a whole number, 0 or more and below 2^63"),
    "tol": (_below(math.inf, float, Real), "a number, 0 or more"),
    "max_sweeps": (_below(2**31, int, Integral), "a whole number, 0 or more and below 2^31"),
    "max_product": (lambda value: isinstance(value, bool), "true or false"),
    "method": (lambda value: isinstance(value, str), "the name of a method"),
    "clusters": (_list_of(_list_of(lambda name: isinstance(name, str))), "lists of variable names"),
}
