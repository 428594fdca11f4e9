"""Caches for values derived from a frozen graph, which last as long as that graph does."""

from collections.abc import Callable
from functools import wraps
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

_Owner = TypeVar("_Owner")
_Value = TypeVar("_Value")


class cached_property(Generic[_Owner, _Value]):
    """`functools.cached_property` without its lock, which before Python 3.12 all instances share:
    a worker that is busy with a large model would block the window's access to a small one."""

    def __init__(self, function: Callable[[_Owner], _Value]) -> None:
        self._function, self.__doc__ = function, function.__doc__

    def __get__(self, owner: _Owner, _: type | None = None) -> _Value:
        if owner is None:
            return self  # type: ignore[return-value]
        value: _Value = vars(owner).setdefault(self._function.__name__, self._function(owner))
        return value


def once_for_each(function: Callable[[_Owner], _Value]) -> Callable[[_Owner], _Value]:
    """Cache a function's value while its argument lives. The value must not refer to it."""
    values: WeakKeyDictionary[_Owner, _Value] = WeakKeyDictionary()

    @wraps(function)
    def remembering(owner: _Owner) -> _Value:
        try:
            return values[owner]
        except KeyError:
            pass
        return values.setdefault(owner, function(owner))

    return remembering
