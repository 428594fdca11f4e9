"""Some parts of a graph: what is selected, pointed at or lit."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arrays import Ints


@dataclass(frozen=True, eq=False)
class Selection:
    """Sets of variables, factors, edges and messages, each as sorted indices."""

    variables: Ints
    factors: Ints
    edges: Ints
    messages: Ints

    @classmethod
    def of(
        cls,
        variables: ArrayLike = (),
        factors: ArrayLike = (),
        edges: ArrayLike = (),
        messages: ArrayLike = (),
    ) -> "Selection":
        return cls(*(_sorted_set(each) for each in (variables, factors, edges, messages)))

    def _arrays(self) -> list[Ints]:
        return [getattr(self, field.name) for field in fields(self)]

    def __len__(self) -> int:
        return sum(map(len, self._arrays()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Selection) and all(
            map(np.array_equal, self._arrays(), other._arrays())
        )

    def __hash__(self) -> int:
        return hash(tuple(each.tobytes() for each in self._arrays()))

    def __or__(self, other: "Selection") -> "Selection":
        pairs = zip(self._arrays(), other._arrays(), strict=True)
        return Selection.of(*map(np.concatenate, pairs))

    def __xor__(self, other: "Selection") -> "Selection":
        pairs = zip(self._arrays(), other._arrays(), strict=True)
        return Selection(*(np.setxor1d(*pair, assume_unique=True) for pair in pairs))

    def covers(self, other: "Selection") -> bool:
        return len(self | other) == len(self)

    @property
    def nodes(self) -> "Selection":
        return Selection(self.variables, self.factors, NO_SELECTION.edges, NO_SELECTION.messages)

    @property
    def variable(self) -> int | None:
        """The variable, if one variable is all there is; likewise `factor` and `message`."""
        return self._only(self.variables)

    @property
    def factor(self) -> int | None:
        return self._only(self.factors)

    @property
    def message(self) -> int | None:
        return self._only(self.messages)

    def _only(self, indices: Ints) -> int | None:
        return int(indices[0]) if len(indices) == len(self) == 1 else None


def _sorted_set(indices: ArrayLike) -> Ints:
    ordered = np.sort(np.asarray(indices, np.int64), axis=None)
    return ordered.compress(np.diff(ordered, prepend=-1) != 0)


NO_SELECTION = Selection.of()
