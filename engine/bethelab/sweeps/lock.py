"""A lock that keeps a second sweep out of a file. It ends with its process, however that ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bethelab.errors import InputError


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The lock is on a hidden file beside `path`, since that itself gets replaced.

    Where no lock can be had, as on some network drives, the block runs without one.
    """
    target = Path(os.path.realpath(path))
    beside = target.parent / f".{target.name}.lock"
    with ExitStack() as stack:
        with suppress(OSError):
            descriptor = os.open(beside, os.O_RDWR | os.O_CREAT, 0o666)
            stack.callback(os.close, descriptor)
            if _is_held(descriptor):
                cause = "another sweep is writing this file; wait for it, or choose another name"
                raise InputError(cause, path)
        try:
            yield
        finally:
            if sys.platform == "win32":  # which deletes no file that is open
                stack.close()
            with suppress(OSError):
                beside.unlink()


def _is_held(descriptor: int) -> bool:
    """Try to take the lock, and say whether another process holds it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return True
    return False
