"""Adding, updating, moving and deleting scenes in a lesson's text.

A scene may go on with the model of the one before it. So each of these rewrites the model entries
of any scene that would otherwise change, and leaves every other line as its author wrote it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bethelab import InputError
from bethelab.progress import Progress
from bethelab_gui.lessons.authoring.capture import DEFAULTS, Capture
from bethelab_gui.lessons.authoring.changes import are_alike, fenced, lines_of, model_entries
from bethelab_gui.lessons.authoring.source import scene_spans
from bethelab_gui.lessons.models import SceneModel, named_model, scene_model
from bethelab_gui.lessons.outline import (
    FENCE,
    MODEL_KEYS,
    PROSE_KEYS,
    LessonEntry,
    Section,
    lesson_text,
    outline,
)
from bethelab_gui.lessons.scene_setup import inherited, read_setup

_MODEL_KEYS = (*MODEL_KEYS, "rival")
Place = tuple[int, int]
"""A scene, and a beat of it."""


@dataclass
class Rewriter:
    """Edits the `text` of the lesson at `path`. Each edit returns the place to show afterwards."""

    path: Path
    text: str
    progress: Progress

    def add_scene(self, after: int, capture: Capture) -> Place:
        scenes, models = self._scene_texts(), self._first_models()
        index = min(after + 1, len(scenes))
        scenes.insert(index, f"## {capture.title}".rstrip())
        self._set_scene_texts(scenes)
        self._capture((index, 0), capture)
        self._keep_models([*models[:index], None, *models[index:]])
        self._leave_room_for_words(index)
        return index, 0

    def add_beat(self, index: int, capture: Capture) -> Place:
        """At the end of the scene."""
        scenes = self._scene_texts()
        models, scenes[index] = self._first_models(), f"{scenes[index]}\n\nbeat:"
        self._set_scene_texts(scenes)
        self._capture(place := (index, len(self._sections()[index].beats()) - 1), capture)
        self._keep_models(models)
        self._leave_room_for_words(index)
        return place

    def update(self, place: Place, capture: Capture) -> Place:
        """Its words stay."""
        models = self._first_models()
        self._capture(place, capture)
        self._keep_models([None if at == place[0] else each for at, each in enumerate(models)])
        return place

    def move(self, index: int, to: int) -> Place:
        order = [each for each in range(len(self._sections())) if each != index]
        self._rearrange([*order[:to], index, *order[to:]])
        return to, 0

    def delete(self, index: int) -> Place:
        order = [each for each in range(len(self._sections())) if each != index]
        self._rearrange(order)
        return min(index, len(order) - 1), 0

    def _rearrange(self, order: list[int]) -> None:
        scenes, models = self._scene_texts(), self._first_models()
        self._set_scene_texts([scenes[index] for index in order])
        self._keep_models([models[index] for index in order])

    # Models

    def _sections(self) -> list[Section]:
        # An open fence hides every heading below it, and `outline` says so.
        is_empty = not scene_spans(self.text) and FENCE not in self.text
        return [] if is_empty else outline(self.path, self.text).scenes

    def _model(self, part: Section, before: SceneModel | None) -> SceneModel:
        return scene_model(part, before, self.path.parent, self.progress)

    def _after(self, parts: Sequence[Section], model: SceneModel | None) -> SceneModel | None:
        for part in parts:
            model = self._model(part, model)
        return model

    def _first_models(self) -> list[SceneModel]:
        found, model = [], None
        for first, *later in (section.beats() for section in self._sections()):
            found.append(self._model(first, model))
            model = self._after(later, found[-1])
        return found

    def _keep_models(self, wanted: Sequence[SceneModel | None]) -> None:
        """Give each scene the model that it had."""
        before = None
        for index, model in enumerate(wanted):
            if model is not None:
                place, look = (index, 0), model.look and model.look.value.lower()
                if model.look is None and before and before.look:
                    look = model.graph.look
                    if not self._part(place).single("show"):
                        self._set(place, "show", "messages names")
                if look:
                    self._set_look(place, look, before)
                self._set_model(place, model, before, [model.source])
            before = self._after(self._sections()[index].beats(), before)

    def _set_look(self, place: Place, look: str, before: SceneModel | None) -> None:
        entry = self._part(place).single("look") or (before.look if before else None)
        if entry is None or entry.value.lower() != look:
            self._set(place, "look", look)

    def _set_model(
        self, place: Place, wanted: SceneModel, before: SceneModel | None, sources: list[str]
    ) -> None:
        with suppress(InputError):
            now = self._model(self._part(place), before)
            if are_alike(now.graph, wanted.graph) and are_alike(now.rival, wanted.rival):
                return
            sources = [*sources, now.source]
        entries = model_entries(wanted, before, sources, self.path.parent, self.progress)
        self._replace(place, _MODEL_KEYS, entries)

    def _capture(self, place: Place, capture: Capture) -> None:
        index, beat = place
        sections = self._sections()
        parts = [part for section in sections[:index] for part in section.beats()]
        before = self._after([*parts, *sections[index].beats()[:beat]], None)
        kept, wanted = None, capture.model
        for part in sections[index].beats()[:beat]:
            kept = inherited(part, kept)
        if before and wanted.rival is None and capture.words["view"] != "evidence":
            wanted = self._with_any_rival(wanted, place, before)
        # Only a new `model:` ends a warm start that the beats before have handed on.
        is_fresh = kept and kept.single("warm_start") and capture.start is None
        self._set_look(place, wanted.graph.look or "auto", before)
        self._set_model(place, wanted, None if is_fresh else before, [wanted.source])
        kept = inherited(replace(part := self._part(place), entries=part.having("model")), kept)
        words: dict[str, str | None] = dict(capture.words)
        view = replace(kept, entries=kept.having("view"))
        words["view"] = capture.view_words(
            read_setup(view, wanted.graph, self.progress, is_calm=True)
        )
        for key, default in DEFAULTS.items():
            is_implied = words[key] == (entry.value if (entry := kept.single(key)) else default)
            self._set(place, key, None if is_implied else words[key])
        self._replace(place, ["warm_start"], capture.warm_start())

    def _with_any_rival(self, wanted: SceneModel, place: Place, before: SceneModel) -> SceneModel:
        """No other view shows the rival, so the one that the scene has may stay."""
        with suppress(InputError):
            before = self._model(self._part(place), before)
        is_about_it = list(before.graph.names) == list(wanted.graph.names)
        rival = before.rival if is_about_it else None
        return wanted._replace(rival=rival, rival_source=before.rival_source)

    # Lines

    def _scene_texts(self) -> list[str]:
        lines = self.text.split("\n")
        return ["\n".join(lines[s.start : s.stop]).strip("\n") for s in scene_spans(self.text)]

    def _set_scene_texts(self, scenes: list[str]) -> None:
        lines, spans = self.text.split("\n"), scene_spans(self.text)
        head = "\n".join(lines[: spans[0].start] if spans else lines).rstrip("\n")
        self.text = "\n\n".join([head, *scenes]) + "\n"

    def _leave_room_for_words(self, index: int) -> None:
        scenes = self._scene_texts()
        scenes[index] += "\n\n"
        self._set_scene_texts(scenes)

    def _part(self, place: Place) -> Section:
        return self._sections()[place[0]].beats()[place[1]]

    def _set(self, place: Place, key: str, words: str | None) -> None:
        if (old := self._part(place).single(key)) is None or old.value != words:
            self._replace(place, [key], [] if words is None else [LessonEntry(key, words, 0)])

    def _replace(self, place: Place, keys: Sequence[str], entries: list[LessonEntry]) -> None:
        """The new entries go where the first old one was, or else after those at the top."""
        part = self._part(place)
        if not (entries or part.having(*keys)):
            return
        lines = self.text.split("\n")
        prose = {
            entry.line + entry.value.count("\n")
            for entry in part.entries
            if entry.key in ("", *PROSE_KEYS)
        }
        new = [line for entry in entries for line in lines_of(entry)]
        extents = [_extent(entry, lines) for entry in part.having(*keys)]
        if not extents and part.entries and part.entries[0].key == "question" and place[1]:
            extents, new = [slice(part.line - 1, part.line - 1)], ["beat:", *new]
        elif not extents:
            top = part.line
            for entry in () if keys == _MODEL_KEYS else part.entries:
                if entry.key in ("", *PROSE_KEYS):
                    break
                top = _extent(entry, lines).stop
            extents = [slice(top, top)]
        for extent in reversed(extents):
            put = new if extent is extents[0] else []
            # A paragraph above would take in the next line.
            lines[extent] = ["", *put] if extent.start in prose else put
        self.text = "\n".join(lines)


def with_models_inside(path: Path, progress: Progress) -> str:
    """A lesson's text, holding the models that it reads from files, so that it opens anywhere."""
    lines = lesson_text(path).split("\n")
    for section in reversed(outline(path).scenes):
        for entry in reversed(section.having("model", "rival")):
            if entry.value.startswith("file "):
                graph = named_model(entry, path.parent, progress)
                lines[_extent(entry, lines)] = lines_of(fenced(entry.key, graph))
    return "\n".join(lines)


def _extent(entry: LessonEntry, lines: list[str]) -> slice:
    """An entry with a block has the line of its first fence."""
    if entry.block is None:
        return slice(entry.line - 1, entry.line)
    start = entry.line - 2
    while not lines[start].strip().lower().startswith(entry.key):
        start -= 1
    return slice(start, entry.line + entry.block.count("\n") + 2)
