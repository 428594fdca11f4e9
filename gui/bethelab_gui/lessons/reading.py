"""Reading a lesson whole, so that every fault is found before the class and not during it."""

import re
from collections.abc import Iterator
from pathlib import Path

from bethelab import FactorGraph, InputError
from bethelab.formats.parsing.source import naming_file
from bethelab.progress import Progress, silent, stage
from bethelab.quantities import naming
from bethelab_gui.lessons import prose
from bethelab_gui.lessons.lesson import Choice, Lesson, LessonScene, Question
from bethelab_gui.lessons.models import in_look, named_model, ready_to_show, scene_model
from bethelab_gui.lessons.outline import LessonEntry, Section, outline
from bethelab_gui.lessons.scene_setup import read_setup

MOST_EDGES = 5_000_000
"""In all the scenes together, since they are held in memory."""

LETTERS = "ABCDE"
_ANSWER = re.compile(r"\{([^{}]*)\}(?:\s+within\s+(\S+))?")
_RELATION = re.compile(r"([<=>])(?![^{}]*\})")  # outside braces


def read_lesson(path: Path, progress: Progress = silent, text: str | None = None) -> Lesson:
    """A fault raises an `InputError` with the file and the line. No code is ever run."""
    found = outline(path, text)
    with naming_file(path):
        return Lesson(path, found.title, tuple(_scenes(found.scenes, path.parent, progress)))


def _scenes(sections: list[Section], folder: Path, progress: Progress) -> Iterator[LessonScene]:
    graph, rival, look, edges = None, None, None, 0
    for index, section in enumerate(sections):
        share = stage(progress, index / len(sections), (index + 1) / len(sections))
        graph = scene_model(section, graph, folder, share)
        if entry := section.single("rival"):
            rival = named_model(entry, folder, share), _rival_name(entry)
            edges += rival[0].structure.edge_count
        elif section.single("model"):
            rival = None
        if (edges := edges + graph.structure.edge_count) > MOST_EDGES:
            cause = f"the scenes' models together may have {MOST_EDGES:,} edges at most"
            raise InputError(cause, place=f"line {section.line}")
        look = section.single("look") or look
        graph = ready_to_show(in_look(graph, look), share)
        yield LessonScene(
            section.title,
            graph,
            rival,
            read_setup(section, graph, share, is_calm=look is not None),
            _paragraphs(section.having(""), graph, share),
            _paragraphs(section.having("try"), graph, share),
            _question(section, graph, share),
        )


def _rival_name(entry: LessonEntry) -> str:
    return entry.value.removeprefix("file ").removeprefix("example ") or "the rival model"


def _paragraphs(
    entries: list[LessonEntry], graph: FactorGraph, progress: Progress
) -> tuple[prose.Paragraph, ...]:
    return tuple(prose.paragraph(entry.value, entry.line, graph, progress) for entry in entries)


def _question(section: Section, graph: FactorGraph, progress: Progress) -> Question | None:
    asking, answer = section.single("question"), section.single("answer")
    choices = section.having("choice")
    if asking is None:
        for stray in section.having("answer", "choice", "working"):
            with stray.blamed():
                raise InputError(f"this “{stray.key}:” has no “question:” in its scene")
        return None
    words, *working = _paragraphs([asking, *section.having("working")], graph, progress)
    with asking.blamed():
        if len(choices) not in ((0,) if answer else range(2, len(LETTERS) + 1)):
            raise InputError(f"a question needs one “answer:”, or 2 to {len(LETTERS)} of “choice:”")
    if answer is None:
        offered = tuple(_choice(entry, graph, progress) for entry in choices)
        return Question(words, tuple(working), choices=offered)
    with answer.blamed():
        parts = _ANSWER.fullmatch(answer.value)
        if parts is None or (tolerance := naming.number(parts[2] or "0")) < 0:
            raise InputError("write a quantity and a tolerance, as in “answer: {gap} within 0.01”")
        return Question(words, tuple(working), prose.number(parts[1], graph), tolerance)


def _choice(entry: LessonEntry, graph: FactorGraph, progress: Progress) -> Choice:
    words, bar, condition = entry.value.rpartition("|")
    shown = prose.paragraph(words.strip(), entry.line, graph, progress)
    with entry.blamed():
        pieces = [piece.strip() for piece in _RELATION.split(condition)]
        if not bar or len(pieces) < 3:
            raise InputError("say when a choice is right, as in “choice: Too high | {gap} > 0”")
        sides = tuple(
            prose.number(side[1:-1], graph) if side[:1] + side[-1:] == "{}" else naming.number(side)
            for side in pieces[::2]
        )
        return Choice(shown, sides, tuple(pieces[1::2]))
