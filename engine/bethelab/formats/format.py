"""What a file format is, and what reading a file gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bethelab.errors import AmbiguousFormat
from bethelab.model import FactorGraph
from bethelab.progress import Progress


@dataclass(frozen=True)
class Reading:
    """A model from a file.

    `notes` say how the file was understood, and `warnings` what looks wrong in it.
    `format` is filled in by `read_file`.
    """

    graph: FactorGraph
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    format: "Format | None" = None


Reader = Callable[[bytes, Progress], Reading]
Writer = Callable[[FactorGraph, Progress], Iterator[str]]


@dataclass(frozen=True)
class Dialect:
    """One meaning of a format that programs disagree on. `name` is what `--format` takes."""

    name: str
    title: str
    read: Reader


@dataclass(frozen=True)
class Format:
    """A file format: `read` takes a file's bytes, and `write` yields its text piece by piece.

    Both raise `InputError` with the place and the cause; their caller adds the file. `losses` says
    what `write` would drop of a graph, and is None only where that is never anything. `opening` is
    a regular expression for how such a file starts, after any comments. `read` finds the dialect by
    itself, or raises `AmbiguousFormat`.
    """

    name: str
    suffixes: tuple[str, ...]
    read: Reader | None = None
    write: Writer | None = None
    losses: Callable[[FactorGraph], list[str]] | None = None
    opening: str | None = None
    dialects: tuple[Dialect, ...] = ()

    @property
    def readable(self) -> bool:
        return self.read is not None

    @property
    def writable(self) -> bool:
        return self.write is not None

    @property
    def keeps_everything(self) -> bool:
        return self.writable and self.losses is None


def ambiguous(cause: str, *dialects: Dialect, place: str | None = None) -> AmbiguousFormat:
    """The error for a file that could be in any of these dialects, the likeliest first."""
    return AmbiguousFormat(cause, place=place, choices={d.name: d.title for d in dialects})
