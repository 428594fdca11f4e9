"""The entries that turn one model into another, so that a scene stores only what changed."""

import math
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from operator import attrgetter
from pathlib import Path

import numpy as np

from bethelab import FactorGraph, InputError, RunSettings, formats
from bethelab.arrays import Floats
from bethelab.model import Factor, Kind, tables
from bethelab.progress import Progress
from bethelab_gui.lessons.models import SPIN_TABLES, SceneModel, scene_model
from bethelab_gui.lessons.outline import FENCE, LessonEntry, Section

_DECIMALS = 3  # of a position
_PAIRS_IN_A_LINE = 6
_MOST_ENTRIES = 300
_LONGEST_ENTRY = 10_000
_FACTOR_ARRAYS = "structure.arities", "structure.edge_variable", "tables.back", "tables.entries"


def model_entries(
    wanted: SceneModel,
    before: SceneModel | None,
    sources: Iterable[str],
    folder: Path,
    progress: Progress,
) -> list[LessonEntry]:
    """The shortest entries that give the `wanted` models, where the scene `before` has left off.

    They go on from there, or start from one of the `sources`, or else hold the model whole. Each
    way is tried out, so one that would give any other model is never written.
    """
    look = _entry("look", wanted.graph.look or "auto")

    def built(entries: list[LessonEntry]) -> SceneModel:
        return scene_model(Section("", 0, [*entries, look]), before, folder, progress)

    rival = _rival_entries(wanted, folder, progress)
    openings = [[_entry("model", each), *rival] for each in dict.fromkeys(sources) if each]
    if before and are_alike(before.rival, wanted.rival):
        openings.append([])
    elif before and rival:
        openings.append(list(rival))
    ways = [[fenced("model", wanted.graph), *rival]]
    sending = _sending(wanted.graph)
    for entries in openings + [[*each, *sending] for each in openings if sending]:
        with suppress(InputError):
            for changes in (_variable_changes, _factor_changes, _setting_changes, _moves):
                entries += changes(built(entries).graph, wanted.graph)
                progress(0.5)
                if not _are_few(entries):
                    break
            else:
                ways += [entries] if are_alike(built(entries).graph, wanted.graph) else []
    return min(ways, key=lambda way: sum(len(line) + 1 for e in way for line in lines_of(e)))


def are_alike(one: FactorGraph | None, other: FactorGraph | None) -> bool:
    """Whether they would be saved alike, but for the last decimals of their positions."""
    if one is None or other is None or one is other:
        return one is other
    if (one.variable_count, one.factor_count) != (other.variable_count, other.factor_count):
        return False
    if _moves(one, other):
        return False
    moved = one.copy()
    moved.move_variables(np.arange(one.variable_count), other.positions)
    moved.move_factors(np.arange(one.factor_count), other.factor_positions)
    return formats.to_text(moved) == formats.to_text(other)


def lines_of(entry: LessonEntry) -> list[str]:
    block = [] if entry.block is None else [FENCE, *entry.block.split("\n"), FENCE]
    return [f"{entry.key}: {entry.value}".rstrip(), *block]


def quote(word: str) -> str:
    """In quotation marks only if `split` needs them."""
    is_plain = word and not any(sign.isspace() or sign in "'\"\\" for sign in word)
    return word if is_plain else shlex.quote(word)


def _entry(key: str, *words: str) -> LessonEntry:
    return LessonEntry(key, " ".join(words), 0)


def fenced(key: str, graph: FactorGraph) -> LessonEntry:
    return LessonEntry(key, "", 0, formats.to_text(graph).rstrip("\n"))


def _listed(key: str, words: Sequence[str]) -> list[LessonEntry]:
    lines = range(0, len(words), _PAIRS_IN_A_LINE)
    return [_entry(key, *words[first : first + _PAIRS_IN_A_LINE]) for first in lines]


def _are_few(entries: list[LessonEntry]) -> bool:
    """And fit for a line each."""
    return len(entries) <= _MOST_ENTRIES and all(
        len(each.value) <= _LONGEST_ENTRY and each.value.isprintable() for each in entries
    )


def _rival_entries(wanted: SceneModel, folder: Path, progress: Progress) -> list[LessonEntry]:
    if wanted.rival is None:
        return []
    named = _entry("rival", wanted.rival_source)
    with suppress(InputError):
        found = scene_model(Section("", 0, [named]), wanted, folder, progress).rival
        if are_alike(found, wanted.rival):
            return [named]
    return [fenced("rival", wanted.rival)]


def _sending(graph: FactorGraph) -> list[LessonEntry]:
    from bethelab.codes.transmission import transmission_of

    with suppress(InputError):
        if (graph.freeze().kinds == Kind.PARITY).any():
            sent = transmission_of(graph)
            return [_entry("send", sent.channel.name, _number(sent.noise), f"seed={sent.seed}")]
    return []


def _variable_changes(old: FactorGraph, new: FactorGraph) -> list[LessonEntry]:
    """A name that has given way to a fresh one, in the same place, was renamed."""
    renamed = {
        was: now
        for was, now in zip(old.names, new.names, strict=False)
        if was not in new and now not in old
    }
    gone = [name for name in old.names if name not in new and name not in renamed]
    fresh = set(renamed.values())
    entries = _listed("rename", [quote(f"{was}={now}") for was, now in renamed.items()])
    entries += _listed("remove", list(map(quote, gone)))
    for index, name in enumerate(new.names):
        if name not in old and name not in fresh:
            states = new.state_names[index] or (str(new.cardinality(index)),)
            listed = () if states == tables.SPIN_STATES else states
            entries.append(_entry("variable", *map(quote, (name, *listed))))
    return entries


def _factor_changes(old: FactorGraph, new: FactorGraph) -> list[LessonEntry]:
    """The old factors are matched to the new in order. Those left over go, or come at the end."""
    if all(
        np.array_equal(part(old.freeze()), part(new.freeze()))
        for part in map(attrgetter, _FACTOR_ARRAYS)
    ):
        return []
    gone: list[str] = []
    changed: dict[str, list[str]] = {}
    place = 0
    for index in range(old.factor_count):
        was, now = old.factor(index), new.factor(place) if place < new.factor_count else None
        if now is None or was.scope != now.scope:
            _add_factor_name(gone, index)
            continue
        if now.weights is not None and not np.array_equal(was.weights, now.weights):  # type: ignore[arg-type]
            _add_factor_name(changed.setdefault(_table_words(now.weights), []), place)
            if len(changed) > _MOST_ENTRIES:
                raise InputError("too many tables have changed to list them")
        place += 1
    entries = [_entry("remove", *gone)] if gone else []
    entries += [_entry("table", *names, words) for words, names in changed.items()]
    stop = min(new.factor_count, place + _MOST_ENTRIES + 1)
    return entries + [_addition(new, new.factor(index)) for index in range(place, stop)]


def _add_factor_name(line: list[str], factor: int) -> None:
    if len(line) * len("f0 ") > _LONGEST_ENTRY:
        raise InputError("too many factors have changed for one line")
    line.append(f"f{factor}")


def _addition(graph: FactorGraph, factor: Factor) -> LessonEntry:
    if factor.weights is None:
        raise InputError("no entry adds a parity check or a clause")
    names = [quote(graph.names[variable]) for variable in factor.scope]
    match (words := _table_words(factor.weights)).partition("="):
        case "J", _, strength:
            return _entry("coupling", *names, strength)
        case "h", _, strength:
            return _entry("field", f"{names[0]}={strength}")
    return _entry("factor", *names, words)


def _table_words(weights: Floats) -> str:
    """`J=…` or `h=…` where a short number gives these very weights, or else all of them."""
    for symbol, table in SPIN_TABLES.items():
        if weights.shape == table(0).shape and 1e-300 < (last := weights.flat[-1]) < 1e300:
            for strength in (round(math.log(last), 10), math.log(last)):
                if np.array_equal(table(strength), weights):
                    return f"{symbol}={_number(strength)}"
    return " ".join(["=", *map(_number, weights.ravel()[:_LONGEST_ENTRY].tolist())])


def _setting_changes(old: FactorGraph, new: FactorGraph) -> list[LessonEntry]:
    """With the factors' names and the observations."""
    names = zip(old.factor_names, new.factor_names, strict=False)
    renamed = [quote(f"f{at}={now or ''}") for at, (was, now) in enumerate(names) if was != now]
    before, after = old.observations, new.observations
    states = dict.fromkeys(before, "") | after
    observed = [quote(f"{name}={now}") for name, now in states.items() if now != before.get(name)]
    entries = _listed("rename", renamed) + _listed("observe", observed)
    if old.beta != new.beta:
        entries.append(_entry("beta", _number(new.beta)))
    settings = [
        f"{key}={str(getattr(new.settings, key)).lower()}"
        for key in (each.name for each in fields(RunSettings) if each.name != "clusters")
        if getattr(old.settings, key) != getattr(new.settings, key)
    ]
    return [*entries, *_listed("run", settings), *_cluster_changes(old.settings, new.settings)]


def _cluster_changes(old: RunSettings, new: RunSettings) -> Iterator[LessonEntry]:
    kept = len(old.clusters)
    if new.clusters[:kept] != old.clusters:
        kept = 0
        yield _entry("cluster", "none")
    yield from (_entry("cluster", *map(quote, cluster)) for cluster in new.clusters[kept:])


def _moves(old: FactorGraph, new: FactorGraph) -> list[LessonEntry]:
    if (old.variable_count, old.factor_count) != (new.variable_count, new.factor_count):
        raise InputError("the two models have other nodes")
    was, now = (np.concatenate([each.positions, each.factor_positions]) for each in (old, new))
    is_still = np.isclose(was, now, rtol=0, atol=10.0**-_DECIMALS, equal_nan=True).all(axis=1)
    words = []
    for node in np.flatnonzero(~is_still).tolist():
        name = new.names[node] if node < new.variable_count else f"f{node - new.variable_count}"
        place = ",".join(_number(round(x, _DECIMALS)) for x in now[node].tolist())
        words.append(quote(f"{name}={'auto' if np.isnan(now[node, 0]) else place}"))
    return _listed("move", words)


def _number(value: float) -> str:
    """With every digit that it needs, and no more."""
    return repr(float(value) + 0.0).removesuffix(".0")
