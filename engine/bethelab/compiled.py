"""Decorators that compile a function to machine code (a kernel) with numba, and cache it."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
from numba.core import event

from bethelab.compiling import in_progress
from bethelab.fingerprint import fingerprint

_Function = TypeVar("_Function", bound=Callable[..., object])

# Without the GIL, a kernel on a worker thread leaves the window free to paint.
_OPTIONS = {"nogil": True, "error_model": "numpy"}
# Counting references to a dozen arrays at every call costs more than a message does. Without it
# a kernel cannot allocate, so its caller brings the scratch space.
_BARE = _OPTIONS | {"_nrt": False, "no_cfunc_wrapper": True}
_PART = _BARE | {"no_cpython_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compile on first call, with IEEE arithmetic in the order written."""
    return _cached(function, **_OPTIONS)


def inlined(function: _Function) -> _Function:
    """A small helper that is pasted into the kernels that call it."""
    return _cached(function, **_OPTIONS, inline="always")


def bare_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing."""
    return _cached(function, **_BARE)


def part(function: _Function) -> _Function:
    """A helper of bare kernels, inlined into them. Python cannot call it."""
    return cast(_Function, numba.njit(**_PART, forceinline=True)(function))


def _cached(function: _Function, **options: object) -> _Function:
    """Compile with a disk cache that is keyed by the fingerprint of the source.

    numba names its cache files after a function's qualified name, so the fingerprint goes there.
    Files of other versions are then never opened, which could fail on a type that is gone.
    """
    function.__qualname__ += f"_{fingerprint(function.__module__)}"
    dispatcher = numba.njit(cache=True, **options)(function)
    if dispatcher is not function:  # They are the same under NUMBA_DISABLE_JIT.
        _remove_outdated(dispatcher.stats.cache_path, function.__module__)
    return cast(_Function, dispatcher)


@cache
def _remove_outdated(folder: str, module: str) -> None:
    for path in Path(folder).glob(f"{module.rpartition('.')[2]}.*.nb[ic]"):
        if fingerprint(module) not in path.name:
            with suppress(OSError):  # It does no harm, and another process may hold it.
                path.unlink()


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: object) -> None:
        in_progress.append(started)

    def on_end(self, _: object) -> None:
        in_progress.pop()


event.register("numba:compile", _CompileListener())
