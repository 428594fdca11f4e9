"""Sweeping a model over β, its builder's parameters and seeds."""

import hashlib
import pickle
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from bethelab import families
from bethelab.analysis.temperature.thermodynamics import MAX_SWEEPS, QUANTITIES, thermodynamics
from bethelab.errors import InputError
from bethelab.formats.parsing.source import FilePath, naming_place
from bethelab.model import FactorGraph, RunSettings
from bethelab.progress import Progress, silent
from bethelab.run.methods import METHODS, method_named
from bethelab.sweeps.points import MOST_POINTS, Point, Row, described, grid
from bethelab.sweeps.runner import run_sweep
from bethelab.sweeps.table import Table

DEFAULT_METHODS = ("bp", "exact")
_BOUNDS = ("ln_z_lower", "ln_z_upper")
_NOTHING = FactorGraph()


def sweep(
    source: FactorGraph | str,
    /,
    *,
    beta: float | Iterable[float] | None = None,
    methods: str | Iterable[str] = DEFAULT_METHODS,
    seed: int | Iterable[int] | None = None,
    max_sweeps: int = MAX_SWEEPS,
    seconds: float | None = None,
    out: FilePath | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    on_row: Callable[[Row], object] = lambda row: None,
    progress: Progress = silent,
    **parameters: Any,
) -> list[Row]:
    """The `thermodynamics` at every combination of the values: a row for each point and method.

    `source` is a graph, or the name of a family with its `parameters`. Each of those, `beta` and
    `seed` is one value or many. The seed serves the builder, if it takes one, and the method. With
    `out`, rows go to that CSV file as they finish, and the same call resumes it. `run_sweep`
    explains the other arguments.

    >>> rows = sweep("ring", n=[3, 5], beta=[0, 1], methods="exact")
    >>> [(row["n"], row["beta"], round(row["ln_z"], 4)) for row in rows]
    [(3, 0.0, 2.0794), (3, 1.0, 2.5339), (5, 0.0, 3.4657), (5, 1.0, 4.0872)]
    """
    models = _Models.of(source)
    check_parameters(source, parameters)
    # In the builder's order, so that the order of the arguments does not change the file.
    axes: dict[str, list[Any]] = {
        each.name: list(map(each.read, _several(each.name, parameters[each.name])))
        for each in _parameters_of(source)
        if each.name in parameters
    }
    if seed is not None:
        axes["seed"] = [RunSettings(seed=each).seed for each in _several("seed", seed)]
    own_beta = source.beta if isinstance(source, FactorGraph) else 1.0
    betas = list(map(_checked_beta, _several("beta", own_beta if beta is None else beta)))
    chosen = _several("methods", methods)
    for name in chosen:
        method_named(name)  # refuse an unknown one before any work
    points = grid(**axes, beta=betas, method=chosen)

    quantities = QUANTITIES + (_BOUNDS if "bounds" in chosen else ())
    if any(METHODS[name].has_error_bar for name in chosen):
        quantities += ("ln_z_error",)
    columns = ("beta", "method", "status", *quantities, *axes)
    identity = f"{_fingerprint(source)} {RunSettings(max_sweeps=max_sweeps).max_sweeps}"
    if seconds is not None:
        if not (isinstance(seconds, Real) and seconds > 0):
            raise InputError(f"seconds must be a number above 0, not {seconds!r}")
        identity += f" {float(seconds)!r}"
    rows = run_sweep(
        partial(_solve, models, quantities, max_sweeps, seconds),
        points,
        table=None if out is None else Table(out, columns, identity),
        on_row=on_row,
        scheduler=scheduler,
        workers=workers,
        progress=progress,
    )
    return [{column: row[column] for column in columns} for row in rows]


class _Models:
    """The model at each point. It keeps the last, since methods cache their plans against it."""

    def __init__(self, source: bytes | str) -> None:
        self._source = source
        self._last: tuple[dict[str, Any], FactorGraph] | None = None

    @classmethod
    def of(cls, model: FactorGraph | str) -> "_Models":
        if isinstance(model, str):
            return cls(model)
        if not isinstance(model, FactorGraph):
            raise InputError(f"the model must be a graph or a family's name, not {model!r}")
        # A fresh graph holds no frozen arrays, which would come back from a pickle writable.
        everything = np.arange(model.variable_count), np.arange(model.factor_count)
        return cls(pickle.dumps(model.subgraph(*everything)))

    def __reduce__(self) -> tuple[type, tuple[bytes | str]]:
        return _Models, (self._source,)

    def at(self, point: Point) -> FactorGraph:
        source, last = self._source, self._last
        taken = _parameters_of(source)
        parameters = {each.name: point[each.name] for each in taken if each.name in point}
        if last is None or last[0] != parameters:
            with naming_place(described(parameters)):
                if isinstance(source, str):
                    last = parameters, families.make(source, **parameters)
                else:
                    last = parameters, pickle.loads(source)
            self._last = last
        return last[1]


def _solve(
    models: _Models,
    quantities: tuple[str, ...],
    max_sweeps: int,
    seconds: float | None,
    point: Point,
    progress: Progress,
) -> Row:
    graph, beta, seed = models.at(point), point["beta"], point.get("seed", 0)
    found: object
    if point["method"] == "bounds":
        found = METHODS["bounds"].solve(graph, beta=beta, progress=progress)
    else:
        found = thermodynamics(
            graph,
            beta=beta,
            method=point["method"],
            seed=seed,
            max_sweeps=max_sweeps,
            seconds=seconds,
            progress=progress,
        )
    return {name: getattr(found, name, None) for name in ("status", *quantities)}


def check_parameters(source: FactorGraph | str, names: Iterable[str]) -> None:
    """Refuse any name that a sweep of this model cannot run over."""
    known = dict.fromkeys([*(each.name for each in _parameters_of(source)), "beta", "seed"])
    for name in names:
        if name not in known:
            whose = source if isinstance(source, str) else "a model that is built already"
            raise InputError(f"{whose} has no parameter {name!r}; it has {', '.join(known)}")


def _parameters_of(source: object) -> tuple[families.Parameter, ...]:
    return families.family(source).parameters if isinstance(source, str) else ()


def _several(name: str, given: Any) -> list[Any]:
    if isinstance(given, str) or not np.iterable(given):
        return [given]
    values = list(islice(given, MOST_POINTS + 1))
    if not values:
        raise InputError(f"{name} has no values")
    return values


def _checked_beta(beta: float) -> float:
    return _NOTHING.freeze(beta).beta


def _fingerprint(model: FactorGraph | str) -> str:
    """A hash of all that the numbers depend on: not the names, the drawing or β."""
    if isinstance(model, str):
        return families.family(model).name
    flat, digest = model.freeze(), hashlib.sha256()
    shape = flat.structure.cardinalities, flat.structure.arities, flat.structure.edge_variable
    store = flat.tables
    # Where it can, the hash does not depend on which tables are shared.
    tables = [flat.weights] if store.can_be_spelled_out else [store.entries, store.back]
    for array in (*shape, flat.kinds, flat.edge_negated, *tables, flat.observed):
        digest.update(hashlib.sha256(np.ascontiguousarray(array).data).digest())
    clusters = [list(map(model.index, cluster)) for cluster in model.settings.clusters]
    return f"{digest.hexdigest()} {clusters}"
