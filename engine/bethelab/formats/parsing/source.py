"""Reading a file's bytes and text, and adding the file and place to an error."""

import io
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from bethelab.errors import InputError
from bethelab.model import limits

FilePath = str | PathLike[str]


def bytes_of(path: FilePath) -> bytes:
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("cannot be read: it is not an ordinary file")
        limits.within(limits.FILE_BYTES, status.st_size, "bytes")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from error


def text_of(data: bytes) -> str:
    """UTF-8 with any line ends. Other bytes, which comments may hold, become U+FFFD."""
    if b"\0" in data:
        raise InputError("this is not UTF-8 text; unpack it, or save it as UTF-8")
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()


def line_at(text: str, offset: int) -> str:
    return "line " + str(text.count("\n", 0, offset) + 1)


def quoted(found: object) -> str:
    """Something from a file, cut short enough for a message."""
    shown = repr(found)
    return shown if len(shown) <= 60 else shown[:57] + "…"


@contextmanager
def naming_file(path: FilePath) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.file = path
        raise


@contextmanager
def naming_place(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, place=place) from None
