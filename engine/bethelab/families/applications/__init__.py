"""Models that stand for something: a noisy picture, a track, a Sudoku, a map.

Such a model carries its own description in `FactorGraph.application`, which `.bethe` files keep.
"""

from contextlib import suppress
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from bethelab.errors import InputError
from bethelab.families.applications.application import WIRING, Application, Puzzle
from bethelab.families.applications.maps import Map
from bethelab.families.applications.pictures import Picture
from bethelab.families.applications.sudokus import Sudoku
from bethelab.families.applications.tracks import Track
from bethelab.model import FactorGraph

__all__ = ["Application", "Map", "Picture", "Puzzle", "Sudoku", "Track", "application_of", "change"]

_KINDS: dict[object, type[Application]] = {k.kind: k for k in (Picture, Track, Sudoku, Map)}


def application_of(graph: FactorGraph) -> Application | None:
    """What the model stands for, if anything, and if it has not been rewired since."""
    found = _read(tuple(graph.application.items()))
    return found if found and found.fits(graph) else None


def change(graph: FactorGraph, /, **changes: Any) -> None:
    """Edit the model to stand for its application with other fields. β and the run stay.

    >>> from bethelab.families import picture
    >>> change(graph := picture(20), noise=0.3)
    >>> application_of(graph).noise
    0.3
    """
    if (old := application_of(graph)) is None:
        raise InputError("this model is not one of the applications")
    if unknown := changes.keys() - {field.name for field in fields(old)}:
        raise InputError(f"a model of the kind “{old.kind}” has no {min(unknown)}")
    new = replace(old, **changes)
    if new.shape == old.shape:
        new.write(graph)
        return
    fresh = new.build()
    graph.remove(range(graph.variable_count))
    graph.extend(fresh)
    graph.application = fresh.application


@lru_cache(maxsize=8)
def _read(record: tuple[tuple[str, str | float], ...]) -> Application | None:
    """A record that is damaged, or from a later version, leaves a plain model."""
    given: dict[str, Any] = {key: value for key, value in record if key not in WIRING}
    with suppress(InputError, KeyError, TypeError):
        return _KINDS[given.pop("kind", None)](**given)
    return None
