"""The live preview: reading a lesson as it is typed, and showing the beat under the cursor."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from bethelab import FactorGraph, InputError
from bethelab.progress import Progress
from bethelab_gui.lessons.authoring.lesson_file import too_long
from bethelab_gui.lessons.authoring.rewriting import Place
from bethelab_gui.lessons.authoring.source import Folds
from bethelab_gui.lessons.lesson import Lesson
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.numbers import differs_only_in_beta
from bethelab_gui.lessons.outline import MODEL_KEYS, MOST_BYTES, SETUP_KEYS, Section, outline
from bethelab_gui.lessons.reading import read_lesson


@dataclass(frozen=True)
class Reading:
    """A folded `text` with no fault. Each scene has the `starts` and `marks` of its beats.

    Two beats with the same mark put the same model in the window, in the same way.
    """

    text: str
    lesson: Lesson
    starts: list[list[int]]
    marks: list[list[int]]

    @classmethod
    def of(cls, path: Path, text: str, folds: Folds, progress: Progress) -> "Reading":
        if len(whole := folds.unfolded(text)) > MOST_BYTES:
            raise too_long()
        lesson, sections = read_lesson(path, progress, whole), outline(path, text).scenes
        starts = [[part.line - 1 for part in section.beats()] for section in sections]
        return cls(text, lesson, starts, list(_marks(sections)))

    def beat_at(self, scene: int, line: int) -> int:
        return max(bisect_right(self.starts[scene], line) - 1, 0)


def _marks(sections: list[Section]) -> Iterator[list[int]]:
    model = 0
    for section in sections:
        marks, setup = [], 0
        for part in section.beats():
            for entry in part.having(*MODEL_KEYS, "rival", "look"):
                model = hash((model, entry.key, entry.value, entry.block))
            setup = hash((setup, *((e.key, e.value, e.block) for e in part.having(*SETUP_KEYS))))
            marks.append(hash((model, setup)))
        yield marks


def line_of(fault: InputError) -> int | None:
    found = re.fullmatch(r"line (\d+)", fault.place or "")
    return int(found[1]) if found else None


class Preview:
    """Puts readings in the player. New words alone leave the window as the author has it."""

    def __init__(self, player: LessonPlayer) -> None:
        self._player = player
        self._shown: Reading | None = None
        self._lesson: Lesson | None = None  # as the player has it

    @property
    def place(self) -> Place | None:
        """None if the player has another lesson, or none."""
        player = self._player
        is_ours = self._lesson is not None and player.lesson is self._lesson
        return (player.index, player.beat) if is_ours else None

    def show(self, reading: Reading, place: Place, captured: FactorGraph | None = None) -> None:
        """With a `captured` model, the window is what the beat was written from."""
        player, old, (scene, beat) = self._player, self._shown, place
        graph, lesson = captured, reading.lesson
        is_same = bool(
            old and self.place == place and old.marks[scene][beat] == reading.marks[scene][beat]
        )
        if is_same and captured is None and (reading is old or player.is_waiting):
            return
        if is_same and captured is None and player.scene:
            graph = player.scene.graph
        self._shown = reading
        if graph is None:
            self._lesson = lesson
            player.preview(lesson, scene, beat)
        else:
            self._lesson = _with_graph(lesson, place, graph)
            player.reword(self._lesson, scene, beat, is_captured=captured is not None)


def _with_graph(lesson: Lesson, place: Place, graph: FactorGraph) -> Lesson:
    """The window's own graph stands for the beat's, so that the scene does not count as edited."""
    scenes = list(lesson.scenes)
    beats, like = list(scenes[place[0]].beats), scenes[place[0]].beats[place[1]].graph
    for at, beat in enumerate(beats):
        if differs_only_in_beta(beat.graph, like) and beat.graph.look == like.look:
            own = graph.copy()
            own.beta = beat.graph.beta
            beats[at] = replace(beat, graph=own)
    scenes[place[0]] = replace(beats[0], later_beats=tuple(beats[1:]))
    return replace(lesson, scenes=tuple(scenes))
