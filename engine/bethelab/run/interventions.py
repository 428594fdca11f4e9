"""What a user can do to a run besides moving along it: nudge it, or send a message by hand."""

from collections.abc import Iterable
from typing import NamedTuple


class Intervention(NamedTuple):
    """A nudge at `position`; or, with a `message`, that message sent as the next update."""

    position: int
    message: int | None = None


def in_force(history: Iterable[Intervention]) -> tuple[Intervention, ...]:
    """Those that still shape the run, in order. Each one drops what had been done beyond it."""
    kept: list[Intervention] = []
    for new in history:
        while kept and (kept[-1].position, kept[-1].message is not None) > (new.position, False):
            kept.pop()
        kept.append(new)
    return tuple(kept)
