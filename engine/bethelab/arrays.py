"""Array types, and ragged arrays: rows of unequal length laid end to end, with their starts."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Objects = NDArray[np.object_]

_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


def unpickle_read_only(owner: object, state: dict[str, object]) -> None:
    """A `__setstate__`. Arrays leave a pickle writable, and kernels would compile anew for that."""
    for name, value in state.items():
        vars(owner)[name] = read_only(value) if isinstance(value, np.ndarray) else value


def starts_of(lengths: NDArray[Any]) -> Ints:
    """Where each row starts, and last where the final one ends.

    >>> starts_of(np.array([2, 0, 3])).tolist()
    [0, 2, 2, 5]
    """
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def row_of_each(starts: Ints) -> Ints:
    """The row that each element lies in.

    >>> row_of_each(np.array([0, 2, 2, 5])).tolist()
    [0, 0, 2, 2, 2]
    """
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def elements_of(starts: Ints, rows: Ints) -> Ints:
    """The indices of all elements of the given rows, in their order.

    >>> elements_of(np.array([0, 2, 2, 5]), np.array([2, 0])).tolist()
    [2, 3, 4, 0, 1]
    """
    lengths = starts[rows + 1] - starts[rows]
    packed = starts_of(lengths)
    return np.arange(packed[-1]) + np.repeat(starts[rows] - packed[:-1], lengths)


def place_in_row(starts: Ints) -> Ints:
    """Each element's index within its own row.

    >>> place_in_row(np.array([0, 2, 2, 5])).tolist()
    [0, 1, 0, 1, 2]
    """
    return np.arange(starts[-1]) - np.repeat(starts[:-1], np.diff(starts))
