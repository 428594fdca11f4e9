"""What the exact solvers are given, and what they give back."""

import math
from dataclasses import dataclass
from numbers import Real

from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.result import Status

MEMORY = 4e9
SECONDS = 30.0
WAY_BACK = 5.0
FOR_EVER = 1e300  # seconds
COUNTER = "model counting"
NO_WEIGHT = "no configuration has any weight: Z = 0"


@dataclass(frozen=True)
class Budget:
    """Bytes of tables, and seconds as estimated beforehand for one core of a desktop computer.

    The seconds are for ln Z. With the marginals, elimination may take `way_back` times as long.
    The model counter's time cannot be estimated, so it runs by the clock, for `counter_seconds` at
    most.
    """

    memory: float = MEMORY
    seconds: float = SECONDS
    way_back: float = WAY_BACK
    counter_seconds: float = FOR_EVER

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise InputError(f"{name} must be a positive number, not {value!r}")

    def with_way_back(self) -> "Budget":
        return Budget(self.memory, min(self.seconds * self.way_back, FOR_EVER))

    def excess(self, memory: float, seconds: float) -> str:
        """The cost that passes the budget, in words; empty if none does."""
        if memory > self.memory:
            return bytes_in_words(memory)
        return f"about {seconds_in_words(seconds)}" if seconds > self.seconds else ""

    def allow(self, memory: float, seconds: float) -> None:
        if excess := self.excess(memory, seconds):
            raise TooLarge(excess)


@dataclass(frozen=True, eq=False)
class Answer:
    """What a solver has found. If that is too large, `solver` is one that ran out of time, if any.

    `marginals` is laid out by `Structure.state_start`.
    It is None unless the status is exact and marginals were asked for. It is also None when ln Z
    fits the budget and the marginals do not; the note then says so.

    `seconds` is about what ln Z would take again at another β; 0 if that is only a moment.
    """

    status: Status
    solver: str
    note: str
    ln_z: float | None = None
    marginals: Floats | None = None
    seconds: float = 0.0

    @property
    def lacks_marginals(self) -> bool:
        return self.status is Status.EXACT and self.marginals is None


def contradiction(solver: str) -> Answer:
    return Answer(Status.CONTRADICTION, solver, NO_WEIGHT)


class TooLarge(Exception):
    """The error of a solver that would pass its budget. The text gives the cost."""


class CounterOutOfTime(TooLarge):
    """The error of a model counter that was stopped: with longer, it might finish."""


def bytes_in_words(count: float) -> str:
    """
    >>> bytes_in_words(2**35), bytes_in_words(1.5e6)
    ('34 GB', '1.5 MB')
    """
    units = ("bytes", "kB", "MB", "GB", "TB", "PB", "EB")
    power = min(int(math.log10(max(count, 1))) // 3, len(units) - 1)
    scaled = count / 1000**power
    return f"{scaled:.{int(scaled < 10 and power > 0)}f} {units[power]}"


def seconds_in_words(seconds: float) -> str:
    """
    >>> seconds_in_words(45), seconds_in_words(9000)
    ('45 seconds', '150 minutes')
    """
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 3 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.3g} seconds"
