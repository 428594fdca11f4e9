"""A copy-on-write array that can grow: the storage behind a graph's cheap copies and undo."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from bethelab.arrays import Ints, read_only


class Column:
    """A growing array. Appending is O(1) amortised; writing first copies it if it is shared."""

    def __init__(self, values: NDArray[Any]) -> None:
        self._buffer = values
        self._length = len(values)
        self._shared = True

    @classmethod
    def empty(cls, dtype: DTypeLike, *row_shape: int) -> "Column":
        return cls(np.empty((0, *row_shape), dtype))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return self._buffer[index]

    def __setitem__(self, index: Any, value: object) -> None:
        if self._shared:
            self._buffer, self._shared = self._buffer[: self._length].copy(), False
        self._buffer[index] = value

    def view(self) -> NDArray[Any]:
        """The values as they are now. They never change."""
        self._shared = True
        return read_only(self._buffer[: self._length])

    def take(self, rows: Ints) -> "Column":
        return Column(self._buffer.take(rows, axis=0))

    def append(self, count: int, values: ArrayLike | None) -> None:
        """Add `count` rows; `values` is broadcast over them."""
        if count == 0:
            return
        end = self._length + count
        if end > len(self._buffer):
            rows = max(end, self._length + self._length // 4 + 8)
            grown = np.empty((rows, *self._buffer.shape[1:]), self._buffer.dtype)
            grown[: self._length] = self._buffer[: self._length]
            self._buffer, self._shared = grown, False
        self._buffer[self._length : end] = values
        self._length = end
