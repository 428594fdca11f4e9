"""The entries that make a scene's model."""

import math
import re
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bethelab import FactorGraph, InputError, RunSettings, formats
from bethelab.arrays import Floats
from bethelab.cli.make import assignments
from bethelab.errors import AmbiguousFormat
from bethelab.formats.parsing.source import quoted
from bethelab.layout import ensure_positions
from bethelab.model import tables
from bethelab.progress import Progress
from bethelab.quantities import naming
from bethelab.run.methods import method_of
from bethelab_gui.canvas.looks import FACTORS, LOOKS, with_look
from bethelab_gui.document import recipes
from bethelab_gui.lessons.outline import MODEL_KEYS, LessonEntry, Section
from bethelab_gui.lessons.prose import split

SPIN_TABLES = {"J": tables.coupling, "h": tables.field}
_STANDARDS = "uai-standard", "alist-bits-first"


class SceneModel(NamedTuple):
    """What a scene or a beat hands on to the next: its models, and the last `look:`.

    Each source is the words that followed `model:` or `rival:`, and is empty for a fenced model.
    """

    graph: FactorGraph
    source: str = ""
    rival: FactorGraph | None = None
    rival_source: str = ""
    look: LessonEntry | None = None


def scene_model(
    section: Section,
    before: SceneModel | None,
    folder: Path,
    progress: Progress,
    admit: Callable[[FactorGraph], object] = lambda _: None,
) -> SceneModel:
    """Of a scene's first beat, or a later one. With no `model:` it goes on with that `before`.

    `admit` can refuse each new graph before any is laid out.
    """
    graph = scene_graph(section, before.graph if before else None, folder, progress)
    look = section.single("look") or (before.look if before else None)
    model = SceneModel(graph, named.value) if (named := section.single("model")) else before
    assert model
    if entry := section.single("rival"):
        admit(rival := named_model(entry, folder, progress))
        model = model._replace(rival=rival, rival_source=entry.value)
    admit(graph)
    return model._replace(graph=ready_to_show(_in_look(graph, look), progress), look=look)


def scene_graph(
    section: Section, before: FactorGraph | None, folder: Path, progress: Progress
) -> FactorGraph:
    """With its edits, but not yet its look."""
    if source := section.single("model"):
        before = named_model(source, folder, progress)
    if before is None:
        raise InputError("the first scene needs a “model:”", place=f"line {section.line}")
    graph = before.copy()
    for entry in section.having(*MODEL_KEYS[1:]):
        with entry.blamed():
            if entry.key == "send":
                graph = _sent(graph, split(entry.value), progress)
            elif entry.key == "move":
                _move(graph := ensure_positions(graph, progress), split(entry.value))
            else:
                _EDITS[entry.key](graph, split(entry.value))
    return graph


def ready_to_show(graph: FactorGraph, progress: Progress) -> FactorGraph:
    graph = ensure_positions(graph, progress)
    graph.freeze()
    return graph


def _in_look(graph: FactorGraph, entry: LessonEntry | None) -> FactorGraph:
    """A copy in the look that the last `look:` names. With none, it is a factor graph."""
    graph = graph.copy()
    if entry is None:
        graph.look = graph.look or FACTORS.name
        return graph
    with entry.blamed():
        if (name := entry.value.lower()) == "auto":
            graph.look = None
            return graph
        if name not in LOOKS:
            raise InputError(f"{quoted(name)} must be one of: auto, {', '.join(LOOKS)}")
        return with_look(graph, name)


def named_model(entry: LessonEntry, folder: Path, progress: Progress) -> FactorGraph:
    if entry.block is not None:
        return _embedded(entry.block, entry.line, progress)
    with entry.blamed():
        match split(entry.value):
            case ["example", name]:
                return recipes.example(name)
            case ["file", name, *named] if len(named) <= 1:
                return _beside(folder, name, next(iter(named), None), progress)
            case [family, *parameters] if family not in ("example", "file"):
                return recipes.make(family, **assignments(parameters))
        raise InputError("write “example NAME”, “file NAME”, or a family such as “ring n=5”")


def _embedded(text: str, fence_line: int, progress: Progress) -> FactorGraph:
    try:
        return formats.from_text(text, progress=progress)
    except InputError as error:
        if within := re.fullmatch(r"line (\d+)", error.place or ""):
            raise InputError(error.cause, place=f"line {fence_line + int(within[1])}") from None
        raise InputError(str(error), place=f"line {fence_line}") from None


def _beside(folder: Path, name: str, format: str | None, progress: Progress) -> FactorGraph:
    """A file that could be in several dialects, and is given none, is read by the standard."""
    if Path(name).anchor or ".." in Path(name).parts:
        raise InputError("a model's file must lie in the lesson's folder, or below it")
    try:
        try:
            return formats.load(folder / name, format=format, progress=progress)
        except AmbiguousFormat as doubt:
            if (
                standard := next((each for each in _STANDARDS if each in doubt.choices), None)
            ) is None:
                raise
            return formats.load(folder / name, format=standard, progress=progress)
    except InputError as error:
        raise InputError(str(InputError(error.cause, name, error.place))) from None


def _field(graph: FactorGraph, words: list[str]) -> None:
    for name, strength in assignments(words).items():
        graph.add_factor([name], tables.field(naming.number(strength)))


def _coupling(graph: FactorGraph, words: list[str]) -> None:
    if len(words) != 3:
        raise InputError("write two variables and J, as in “coupling: x1 x2 0.5”")
    graph.add_factor(words[:2], tables.coupling(naming.number(words[2])))


def _variable(graph: FactorGraph, words: list[str]) -> None:
    match words:
        case [name]:
            graph.add_variable(name, tables.SPIN_STATES)
        case [name, count] if count.isdecimal():
            graph.add_variable(name, naming.whole_number(count))
        case [name, *states]:
            graph.add_variable(name, states)
        case _:
            raise InputError("write a name and any states, as in “variable: rain no yes”")


def _factor(graph: FactorGraph, words: list[str]) -> None:
    names, weights = _sides(words, "factor: x1 x2 = 2 1 1 2")
    graph.add_factor(names, _weights(weights, [graph.cardinality(name) for name in names]))


def _table(graph: FactorGraph, words: list[str]) -> None:
    names, weights = _sides(words, "table: f0 f1 = 2 1 1 2")
    for factor in [naming.factor(graph, name) for name in names]:
        shape = [graph.cardinality(variable) for variable in graph.factor(factor).scope]
        graph.set_table(factor, _weights(weights, shape))


def _sides(words: list[str], example: str) -> tuple[list[str], list[str]]:
    """The names, and what follows the sign; or a last word such as `J=0.5`."""
    if "=" in words:
        return words[: words.index("=")], words[words.index("=") + 1 :]
    if words and words[-1].partition("=")[0] in SPIN_TABLES:
        return words[:-1], words[-1:]
    raise InputError(f"write the weights after “=”, as in “{example}”, or end with J=0.5 or h=0.5")


def _weights(words: list[str], shape: list[int]) -> Floats:
    symbol, _, strength = "".join(words[:1]).partition("=")
    if len(words) == 1 and symbol in SPIN_TABLES:
        return SPIN_TABLES[symbol](naming.number(strength))
    if len(words) != math.prod(shape):
        raise InputError(f"this table needs {math.prod(shape):,} weights, not {len(words):,}")
    return np.reshape([naming.number(word) for word in words], shape)


def _rename(graph: FactorGraph, words: list[str]) -> None:
    for old, new in assignments(words).items():
        graph.rename(old, new) if old in graph else graph.rename_factor(
            naming.factor(graph, old), new
        )


def _remove(graph: FactorGraph, words: list[str]) -> None:
    factors = [naming.factor(graph, word) for word in words if word not in graph]
    graph.remove([word for word in words if word in graph], factors)


def _move(graph: FactorGraph, words: list[str]) -> None:
    for name, place in assignments(words).items():
        is_free = place == "auto" and name not in graph
        if not is_free and place.count(",") != 1:
            raise InputError("write each node's x and y, as in “move: x1=0,1.5”")
        position = [math.nan] * 2 if is_free else [naming.number(x) for x in place.split(",")]
        if name in graph:
            graph.move_variables([graph.index(name)], position)
        else:
            graph.move_factors([naming.factor(graph, name)], position)


def _observe(graph: FactorGraph, words: list[str]) -> None:
    for name, state in assignments(words).items():
        graph.observe(name, naming.state(graph, name, state) if state else None)


def _beta(graph: FactorGraph, words: list[str]) -> None:
    graph.beta = naming.number(" ".join(words))


def _run(graph: FactorGraph, words: list[str]) -> None:
    known = [each.name for each in fields(RunSettings) if each.name != "clusters"]
    for key, word in assignments(words).items():
        if key not in known:
            raise InputError(f"a run has no setting {quoted(key)}; it has {', '.join(known)}")
        read = _SETTINGS[type(getattr(RunSettings, key))]
        graph.settings = replace(graph.settings, **{key: read(word)})
    method_of(graph.settings)


def _cluster(graph: FactorGraph, words: list[str]) -> None:
    if words == ["none"] and "none" not in graph:
        graph.settings = replace(graph.settings, clusters=())
        return
    for name in words:
        graph.index(name)
    graph.settings = replace(graph.settings, clusters=(*graph.settings.clusters, tuple(words)))


def _sent(graph: FactorGraph, words: list[str], progress: Progress) -> FactorGraph:
    from bethelab.codes.transmission import send

    options = assignments(words[2:])
    if len(words) < 2 or not options.keys() <= {"seed"}:
        raise InputError("write a channel and its noise, as in “send: bec 0.4 seed=1”")
    seed = naming.whole_number(options.get("seed", "0"))
    return send(graph, words[0], naming.number(words[1]), seed=seed, progress=progress)


_SETTINGS: dict[type, Callable[[str], Any]] = {
    str: str,
    float: naming.number,
    int: naming.whole_number,
    bool: lambda word: {"true": True, "false": False}.get(word, word),
}
_EDITS = {
    "field": _field,
    "coupling": _coupling,
    "observe": _observe,
    "beta": _beta,
    "run": _run,
    "cluster": _cluster,
    "variable": _variable,
    "factor": _factor,
    "table": _table,
    "rename": _rename,
    "remove": _remove,
}
