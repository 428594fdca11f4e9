"""The state of compiling, which happens once and takes seconds. It is known without numba."""

from dataclasses import dataclass

in_progress: list[object] = []
"""One entry for each compilation under way, on any thread. Loading from the cache is not one."""

wanted: list[tuple[str, str, tuple[object, ...]]] = []
"""The module, name and argument types of each kernel that was called and not found in the cache."""


@dataclass
class Allowance:
    """The processor time for which a kernel may run uncompiled, before it is compiled after all."""

    seconds_a_call: float = 0.5
    seconds_in_all: float = 0.5


allowance = Allowance()
"""A program that compiles in the background raises it. With none, every kernel is compiled."""
