"""Decorators that compile a function to machine code (a kernel) with numba, and cache it."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import compiler, event
from numba.core.dispatcher import OmittedArg
from numba.core.types.misc import unliteral

from bethelab import compiling
from bethelab.fingerprint import fingerprint

_Function = TypeVar("_Function", bound=Callable[..., object])
_SECONDS_BETWEEN_LOOKS = 0.5  # in the cache, which another process may be filling


class _PartCompiler(compiler.Compiler):  # type: ignore[misc]
    """Makes no machine code. A part is optimised within each kernel, and once is enough."""

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx = self.state.targetctx.subtarget()
        library = self.state.library = context.codegen().create_library(function.__qualname__)
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        context.get_executable = lambda *_: library.__sizeof__  # any built-in serves as its key
        return super().compile_extra(function)


# Without the GIL, a kernel on a worker thread leaves the window free to paint.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Counting references to a dozen arrays at every call costs more than a message does. Without it
# a kernel cannot allocate, so its caller brings the scratch space.
_BARE = _OPTIONS | {"_nrt": False}
_PART = _BARE | {"no_cpython_wrapper": True, "forceinline": True, "pipeline_class": _PartCompiler}


def kernel(function: _Function) -> _Function:
    """Compile when it is needed, with IEEE arithmetic in the order written."""
    return _cached(function, **_OPTIONS)


def inlined(function: _Function) -> _Function:
    """A small helper that is pasted into the kernels that call it."""
    return _cached(function, **_OPTIONS, inline="always")


def bare_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing."""
    return _cached(function, **_BARE)


def part(function: _Function) -> _Function:
    """A helper of bare kernels, inlined into them. Python cannot call it."""
    dispatcher = numba.njit(**_PART)(function)
    if dispatcher is not function:  # They are the same under NUMBA_DISABLE_JIT.
        template = dispatcher.get_call_template
        # numba would compile it again for each constant that it is given.
        dispatcher.get_call_template = lambda kinds, named: template(
            tuple(map(unliteral, kinds)), named
        )
    return cast(_Function, dispatcher)


def _cached(function: _Function, **options: object) -> _Function:
    """Compile with a disk cache that is keyed by the fingerprint of the source.

    numba names its cache files after a function's qualified name, so the fingerprint goes there.
    Files of other versions are then never opened, which could fail on a type that is gone.
    """
    function.__qualname__ += f"_{fingerprint(function.__module__)}"
    dispatcher = numba.njit(cache=True, **options)(function)
    if dispatcher is not function:
        _remove_outdated(dispatcher.stats.cache_path, function.__module__)
        dispatcher._compile_for_args = _FirstCalls(dispatcher)
    return cast(_Function, dispatcher)


class _FirstCalls:
    """Gives numba the code to call while a kernel has none loaded: uncompiled, if that will do."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher, self._function = dispatcher, dispatcher.py_func
        self._compiled_for = dispatcher._compile_for_args
        self._spent, self._next_look = 0.0, 0.0

    def __call__(self, *arguments: Any) -> Any:
        if self._spent >= compiling.allowance.seconds_in_all or self._is_cached():
            return self._compiled_for(*arguments)
        return self._uncompiled

    def _is_cached(self) -> bool:
        if time.monotonic() < self._next_look:
            return False
        name = f"{self._function.__module__.rpartition('.')[2]}.{self._function.__qualname__}"
        if any(Path(self._dispatcher.stats.cache_path).glob(f"{name}-*.nbc")):
            return True
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        return False

    def _uncompiled(self, *arguments: Any) -> Any:
        from bethelab import uncompiled

        function, started = self._function, time.thread_time()
        kinds = tuple(map(self._dispatcher.typeof_pyval, arguments)) if not self._spent else None
        values = tuple(each.value if isinstance(each, OmittedArg) else each for each in arguments)
        if kinds is not None:
            compiling.wanted.append((function.__module__, function.__name__, kinds))
        try:
            answer = uncompiled.call(function, values, compiling.allowance.seconds_a_call)
        except uncompiled.NeedsCompiling:
            self._next_look = 0.0
        else:
            self._spent += max(time.thread_time() - started, 1e-9)
            return answer
        return self._compiled_for(*arguments)(*arguments)


@cache
def _remove_outdated(folder: str, module: str) -> None:
    for path in Path(folder).glob(f"{module.rpartition('.')[2]}.*.nb[ic]"):
        if fingerprint(module) not in path.name:
            with suppress(OSError):  # It does no harm, and another process may hold it.
                path.unlink()


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: object) -> None:
        compiling.in_progress.append(started)

    def on_end(self, _: object) -> None:
        compiling.in_progress.pop()


event.register("numba:compile", _CompileListener())
