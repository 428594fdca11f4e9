"""Running a kernel as plain Python, which for a small model is quicker than compiling it.

It is the kernel's own code, with other globals. A call that takes too long, or that meets anything
on which Python and machine code differ, is undone, and the kernel is compiled after all.
"""

import builtins
import math
import threading
import time
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_MOST_BYTES = 2**23
_LOOPS_A_LOOK = 64  # between looks at the clock


class NeedsCompiling(Exception):
    """The call could not be made uncompiled. Its arguments are as they were."""


class _Clock(threading.local):
    deadline, loops = math.inf, 0


_clock, _lock = _Clock(), threading.RLock()
_plain_forms: dict[FunctionType, FunctionType] = {}


def call(function: FunctionType, arguments: tuple[Any, ...], seconds: float) -> Any:
    """What the compiled function would return and write, to rounding."""
    arrays = list(_arrays(arguments))
    if sum(array.nbytes for array in arrays) > _MOST_BYTES:
        raise NeedsCompiling
    before = [(array, array.copy()) for array in arrays if array.flags.writeable]
    _clock.deadline = time.thread_time() + seconds
    try:
        # Machine code widens or wraps an integer that would overflow here.
        with np.errstate(all="ignore", over="raise"):
            return _as_python(_plain(function)(*arguments))
    except Exception as error:
        for array, copy in before:
            array[...] = copy
        raise NeedsCompiling from error


def _arrays(value: object) -> Iterator[np.ndarray]:
    if isinstance(value, tuple):
        for each in value:
            yield from _arrays(each)
    elif isinstance(value, np.ndarray):
        yield value
    elif not isinstance(value, int | float | np.generic | None):
        raise NeedsCompiling  # It may have a state, which could not be put back.


def _as_python(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_as_python, value))
    return value.item() if isinstance(value, np.generic) else value


def _plain(function: FunctionType) -> FunctionType:
    """The function, with what it calls uncompiled too."""
    with _lock:
        if function not in _plain_forms:
            code, known = function.__code__, function.__globals__
            scope: dict[str, Any] = {"__builtins__": builtins, "range": _range}
            _plain_forms[function] = FunctionType(code, scope, None, function.__defaults__)
            names = set(_names(code))
            scope.update({name: _stand_in(known[name], names) for name in names & set(known)})
        return _plain_forms[function]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _stand_in(value: Any, names: set[str]) -> Any:
    if isinstance(value, ModuleType) and value.__name__.startswith(("bethelab", "math")):
        members = names & set(vars(value))
        return SimpleNamespace(**{name: _stand_in(vars(value)[name], set()) for name in members})
    if value is math.log:
        return _log
    return _plain(value.py_func) if hasattr(value, "py_func") else value


def _log(x: float) -> float:
    return math.log(x) if x else -math.inf


def _range(*limits: int) -> range:
    """Every long piece of work begins many loops, so this is where its time runs out."""
    _clock.loops += 1
    if _clock.loops % _LOOPS_A_LOOK == 0 and time.thread_time() > _clock.deadline:
        raise TimeoutError
    return range(*limits)
