"""The variables of a graph: names, states, observations and positions."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from numbers import Integral
from types import EllipsisType
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arrays import Floats, Ints, Objects
from bethelab.errors import InputError
from bethelab.model import limits
from bethelab.model.column import Column
from bethelab.model.flat import UNOBSERVED
from bethelab.model.packed import as_indices

Variable = str | int
"""A variable's name, or its index."""

Observations = Mapping[str, str | int | None] | Mapping[int, str | int | None]
"""A state for each of some variables. None leaves one free."""

_FURTHEST_POSITION = 1e9
# Each pair is false, then true. The first two mean that whatever other states there are.
_OPPOSITES = (
    *(("false", "true"), ("no", "yes"), ("f", "t"), ("n", "y"), ("0", "1"), ("off", "on")),
    *(("absent", "present"), ("negative", "positive"), ("-1", "+1"), ("-1", "1"), ("-", "+")),
)


class Variables:
    """The variables of a `FactorGraph`, which adds the factors to this base class."""

    def __init__(self) -> None:
        self._names = Column.empty(object)
        self._labels = Column.empty(object)
        self._state_names = Column.empty(object)
        self._cardinalities = Column.empty(np.int64)
        self._observed = Column.empty(np.int64)
        self._positions = Column.empty(float, 2)
        self._state_count = 0
        self._index: dict[str, int] | None = None
        self._shares_index = False  # with a copy of the graph

    def _changed(self, *, structure: bool) -> None:
        """Called after each edit that changes the maths."""

    # Reading

    @property
    def variable_count(self) -> int:
        return len(self._names)

    @property
    def names(self) -> Objects:
        return self._names.view()

    @property
    def labels(self) -> Objects:
        """A longer text to show for each variable, or None."""
        return self._labels.view()

    @property
    def state_names(self) -> Objects:
        """A tuple of names for each variable; None where the states are just numbered."""
        return self._state_names.view()

    @property
    def positions(self) -> Floats:
        """One row of x, y for each variable, or NaN. Neighbours lie about 1 apart; y runs down."""
        return self._positions.view()

    @property
    def observations(self) -> dict[str, str]:
        """Variable name → state name. Assigning a dictionary replaces all observations."""
        observed = self._observed.view()
        seen = np.flatnonzero(observed != UNOBSERVED).tolist()
        return {self._names[i]: self.state_name(i, observed[i]) for i in seen}

    @observations.setter
    def observations(self, observations: Observations) -> None:
        self.observe_all(self._with_states(np.full(self.variable_count, UNOBSERVED), observations))

    def __contains__(self, name: object) -> bool:
        return name in self._indices_by_name()

    def index(self, variable: Variable) -> int:
        if isinstance(variable, str):
            if (index := self._indices_by_name().get(variable)) is not None:
                return index
        elif isinstance(variable, Integral) and 0 <= variable < self.variable_count:
            return int(variable)
        raise InputError(f"there is no variable {variable!r}")

    def cardinality(self, variable: Variable) -> int:
        return int(self._cardinalities[self.index(variable)])

    def states(self, variable: Variable) -> tuple[str, ...]:
        index = self.index(variable)
        return self._state_names[index] or tuple(map(str, range(self._cardinalities[index])))

    def state_name(self, variable: Variable, state: int) -> str:
        names: tuple[str, ...] | None = self._state_names[self.index(variable)]
        return names[state] if names else str(state)

    def state_index(self, variable: Variable, state: str | int) -> int:
        """The index of a state, given by its name (a string), its index, or True or False."""
        index, is_truth = self.index(variable), isinstance(state, bool | np.bool_)
        if not is_truth and isinstance(state, Integral) and 0 <= state < self._cardinalities[index]:
            return int(state)
        states = self.states(index)
        if isinstance(state, str) and state in states:
            return states.index(state)
        listed = ", ".join(states[:12]) + (", …" if len(states) > 12 else "")
        if is_truth:
            if (found := _state_meaning(bool(state), states)) is not None:
                return found
            raise InputError(
                f"cannot tell which state of {self._names[index]!r} means {state};"
                f" give the name of one: {listed}"
            )
        raise InputError(f"{self._names[index]!r} has no state {state!r}; its states are {listed}")

    # Adding

    def add_variable(
        self,
        name: str,
        states: int | Sequence[str] = 2,
        *,
        position: tuple[float, float] | None = None,
        label: str | None = None,
    ) -> int:
        """Add a variable with these states, or this many, and return its index."""
        count, state_names = _checked_states(states)
        label, index = self._checked_text(label), self.variable_count
        self._check_new_names([name])
        self._append_variables([name], count, count, self._checked_positions(position, 1))
        self._state_names[index], self._labels[index] = state_names, label
        return index

    def add_variables(
        self,
        names: int | Iterable[str],
        states: ArrayLike | Sequence[str] = 2,
        *,
        positions: ArrayLike | None = None,
    ) -> Ints:
        """Add many variables and return their indices. A count names each by its index.

        `states` is a number of states, one such number for each variable, or state names that
        they all share.
        """
        first, state_names = self.variable_count, None
        is_checked = False
        if isinstance(names, int | np.integer) and names >= 0:
            limits.within(limits.VARIABLES, first + int(names), "variables")
            names, is_checked = [str(index) for index in range(first, first + names)], first == 0
        if not (isinstance(names, Iterable) and is_listing(names)):
            raise InputError(f"give a list of names or a number of variables, not {names!r}")
        names = list(names)
        if not is_checked:
            self._check_new_names(names)
        if isinstance(states, list | tuple) and states and isinstance(states[0], str):
            states, state_names = _checked_states(states)
        counts = as_indices(states, "numbers of states")
        if counts.shape not in ((), (len(names),)):
            raise InputError(f"{len(names)} variables need as many numbers of states")
        for extreme in (counts.min(initial=1), counts.max(initial=1)):
            _checked_states(extreme)
        total = int(np.broadcast_to(counts, len(names)).sum())
        self._append_variables(names, counts, total, self._checked_positions(positions, len(names)))
        if state_names:
            boxed = np.empty((), object)
            boxed[()] = state_names
            self._state_names[first : self.variable_count] = boxed
        return np.arange(first, self.variable_count)

    def _append_variables(
        self, names: list[str], counts: ArrayLike, state_count: int, positions: ArrayLike
    ) -> None:
        first, count = self.variable_count, len(names)
        limits.within(limits.VARIABLES, first + count, "variables")
        limits.within(limits.ALL_STATES, self._state_count + state_count, "states")
        if self._index is not None and count < first:
            self._own_index().update(zip(names, range(first, first + count), strict=True))
        else:
            self._index = None
        self._names.append(count, np.fromiter(names, object, count))
        self._labels.append(count, None)
        self._state_names.append(count, None)
        self._cardinalities.append(count, counts)
        self._observed.append(count, UNOBSERVED)
        self._positions.append(count, positions)
        self._state_count += state_count
        self._changed(structure=True)

    def _append_variables_of(self, other: "Variables", names: list[str]) -> None:
        if len(names) != other.variable_count:
            raise InputError(f"{other.variable_count} variables need as many names")
        self._check_new_names(names)
        new = slice(self.variable_count, self.variable_count + len(names))
        counts = other._cardinalities.view()
        self._append_variables(names, counts, other._state_count, other.positions)
        self._labels[new], self._state_names[new] = other.labels, other.state_names
        self._observed[new] = other._observed.view()

    def _take_variables(self, other: "Variables", rows: Ints) -> None:
        """Replace the variables by these rows of another's, which must all differ."""
        for name, column in vars(Variables()).items():
            if isinstance(column, Column):
                setattr(self, name, getattr(other, name).take(rows))
        self._state_count = int(self._cardinalities.view().sum())

    # Editing

    @overload
    def observe(self, variable: Variable, state: str | int | None) -> None: ...
    @overload
    def observe(self, variable: Observations) -> None: ...
    def observe(
        self, variable: Variable | Observations, state: str | int | EllipsisType | None = ...
    ) -> None:
        """Fix a variable to a state, by name or index, or several by a dictionary. None frees it.

        True and False pick the state that says so, such as `yes` or `False`, wherever it stands.
        """
        if isinstance(variable, Mapping):
            return self.observe_all(self._with_states(self._observed.view().copy(), variable))
        if state is ...:
            raise InputError(f"give a state for {variable!r}, or a dictionary of observations")
        value = UNOBSERVED if state is None else self.state_index(variable, state)
        self._observed[self.index(variable)] = value
        return self._changed(structure=False)

    def _with_states(self, observed: Ints, observations: Observations) -> Ints:
        for variable, state in observations.items():
            value = UNOBSERVED if state is None else self.state_index(variable, state)
            observed[self.index(variable)] = value
        return observed

    def observe_all(self, states: ArrayLike) -> None:
        """One state index for each variable, or −1 to leave it free."""
        values, counts = as_indices(states, "states"), self._cardinalities.view()
        if values.shape != counts.shape or ((values < UNOBSERVED) | (values >= counts)).any():
            raise InputError("each variable needs one of its states, or -1")
        self._observed = Column(values.copy())
        self._changed(structure=False)

    def rename(self, variable: Variable, name: str) -> None:
        index = self.index(variable)
        if name != self._names[index]:
            self._check_new_names([name])
            by_name = self._own_index()
            by_name[name] = by_name.pop(self._names[index])
            self._names[index] = name

    def set_label(self, variable: Variable, label: str | None) -> None:
        self._labels[self.index(variable)] = self._checked_text(label) or None

    def move_variables(self, variables: ArrayLike, positions: ArrayLike) -> None:
        rows = self._variable_indices(variables)
        self._positions[rows] = self._checked_positions(positions, len(rows))

    def _set_states(self, index: int, states: int | Sequence[str]) -> None:
        count, self._state_names[index] = _checked_states(states)
        if count != self._cardinalities[index]:
            self._state_count += count - int(self._cardinalities[index])
            self._cardinalities[index] = count
            self._observed[index] = UNOBSERVED
            self._changed(structure=True)

    # Checks

    # The comprehensions let other threads run meanwhile; dict() and set() would hold the GIL.

    def _indices_by_name(self) -> dict[str, int]:
        if self._index is None:
            self._index = {name: index for index, name in enumerate(self.names.tolist())}
        return self._index

    def _own_index(self) -> dict[str, int]:
        index = self._indices_by_name()
        if self._shares_index:
            index = self._index = index.copy()
            self._shares_index = False
        return index

    def _check_new_names(self, names: list[str]) -> None:
        if not (all(issubclass(kind, str) for kind in set(map(type, names))) and all(names)):
            raise InputError("a variable's name must be text, and not empty")
        taken = self._indices_by_name()
        if len({name for name in names if name not in taken}) < len(names):
            name = next(name for name, n in Counter(names).items() if n > 1 or name in taken)
            raise InputError(f"two variables cannot both be named {name!r}")

    def _variable_indices(self, variables: ArrayLike) -> Ints:
        return self._indices(variables, self.variable_count, "variable")

    @staticmethod
    def _indices(values: ArrayLike, count: int, what: str) -> Ints:
        indices = as_indices(values, f"{what} indices")
        for index in indices[(indices < 0) | (indices >= count)][:1]:
            raise InputError(f"there is no {what} {index}")
        return indices

    @staticmethod
    def _checked_text(text: str | None) -> str | None:
        if not isinstance(text, str | None):
            raise InputError(f"a name or label must be text, not {text!r}")
        return text

    @staticmethod
    def _checked_positions(positions: ArrayLike | None, count: int) -> Floats | float:
        if positions is None:
            return math.nan
        try:
            rows = np.broadcast_to(np.asarray(positions, float), (count, 2))
        except (TypeError, ValueError, OverflowError):
            raise InputError("a position is a pair of numbers, x and y") from None
        if (np.abs(rows) > _FURTHEST_POSITION).any():
            raise InputError(f"a position must lie within ±{_FURTHEST_POSITION:,.0f}")
        return np.where(np.isnan(rows).any(axis=1, keepdims=True), math.nan, rows)


def is_listing(items: object) -> bool:
    """Whether this is an ordered collection: not a string, and not a set."""
    return isinstance(items, Iterable) and not isinstance(items, str | set | frozenset)


def _state_meaning(truth: bool, states: Sequence[str]) -> int | None:
    """The index of the one state whose name means true, or false."""
    words = [state.strip().lower().replace("−", "-") for state in states]
    pairs = [*_OPPOSITES[:2], *(pair for pair in _OPPOSITES if sorted(pair) == sorted(words))]
    found = [index for index, word in enumerate(words) if any(word == p[truth] for p in pairs)]
    return found[0] if len(found) == 1 else None


def _checked_states(states: int | Sequence[str]) -> tuple[int, tuple[str, ...] | None]:
    """The number of states, and their names unless they are just numbered."""
    if isinstance(states, int | np.integer):
        count, names = int(states), None
    elif is_listing(states):
        names = tuple(map(str, islice(states, limits.STATES + 1)))
        count = len(names)
        for name, repeats in Counter(names).items():
            if repeats > 1 or not name:
                raise InputError(f"each state needs a name of its own, unlike {name!r}")
    else:
        raise InputError(f"states are a number or a list of names, not {states!r}")
    if count < 1:
        raise InputError("a variable needs at least one state")
    limits.within(limits.STATES, count, "states of one variable")
    return count, names
