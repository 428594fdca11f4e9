"""Writing a file so that the old one or the new one is there, whole, whatever happens."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bethelab.errors import InputError
from bethelab.formats.parsing.source import FilePath


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block has ended without an error.

    A symbolic link is followed, and permissions are kept. An `OSError` becomes an `InputError`.
    """
    try:
        target = Path(os.path.realpath(path))
        replacing = os.path.lexists(target)
        # A rename would replace either of these without complaint.
        if replacing and not target.is_file():
            raise InputError("cannot be written: it is not an ordinary file", path)
        if replacing and not os.access(target, os.W_OK):
            raise InputError("cannot be written: it is read-only", path)
        draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.tmp")
        try:
            with draft.open("xb") as file:
                if replacing:
                    with suppress(OSError):  # FAT and some network drives have no modes
                        shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}", path) from error
    _make_rename_durable(target.parent)


def _make_rename_durable(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
