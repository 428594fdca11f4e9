"""Reading a lesson whole, so that every fault is found before the class and not during it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bethelab import FactorGraph, InputError
from bethelab.formats.parsing.source import naming_file
from bethelab.progress import Progress, silent, stage
from bethelab.quantities import arithmetic, naming
from bethelab_gui.lessons import prose
from bethelab_gui.lessons.lesson import Choice, Hint, Lesson, LessonScene, Question
from bethelab_gui.lessons.models import scene_model
from bethelab_gui.lessons.outline import MODEL_KEYS, LessonEntry, Section, outline
from bethelab_gui.lessons.scene_setup import inherited, read_setup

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
    model, edges = None, 0

    def admit(part: Section, graph: FactorGraph) -> None:
        nonlocal edges
        if (edges := edges + graph.structure.edge_count) > MOST_EDGES:
            cause = f"the scenes' models together may have {MOST_EDGES:,} edges at most"
            raise InputError(cause, place=f"line {part.line}")

    for index, section in enumerate(sections):
        share = stage(progress, index / len(sections), (index + 1) / len(sections))
        beats: list[LessonScene] = []
        parts, settings = section.beats(), None
        for part in parts:
            if model is None or not beats or part.having(*MODEL_KEYS, "rival", "look"):
                model = scene_model(part, model, folder, share, partial(admit, part))
            graph = model.graph
            rival = None if model.rival is None else (model.rival, _rival_name(model.rival_source))
            settings = inherited(part, settings)
            setup = read_setup(settings, graph, share, is_calm=model.look is not None)
            if len(parts) > 1 and not part.single("then"):
                setup = replace(setup, move_count=0)
            setup = replace(setup, plays=bool(beats and part.single("at")))
            text, tries = (_paragraphs(part.having(key), graph, share) for key in ("", "try"))
            question = _question(part, graph, share)
            beat = LessonScene(section.title, graph, rival, setup, text, tries, question)
            if beats and not text and graph.structure is beats[-1].graph.structure:
                beat = replace(beat, recalls=beats[-1].text or beats[-1].recalls)
            beats.append(beat)
        yield replace(beats[0], later_beats=tuple(beats[1:]))


def _rival_name(source: str) -> str:
    return source.removeprefix("file ").removeprefix("example ") or "the rival model"


def _paragraphs(
    entries: list[LessonEntry], graph: FactorGraph, progress: Progress
) -> tuple[prose.Paragraph, ...]:
    found = []
    for entry in entries:
        bullet = (prose.Bullet(entry.bullet),) if entry.bullet else ()
        found.append(bullet + prose.paragraph(entry.value, entry.line, graph, progress))
    return tuple(found)


def _question(section: Section, graph: FactorGraph, progress: Progress) -> Question | None:
    asking, answer = section.single("question"), section.single("answer")
    choices = section.having("choice")
    if asking is None:
        for stray in section.having("answer", "choice", "hint", "working"):
            with stray.blamed():
                raise InputError(f"this “{stray.key}:” has no “question:” in its scene")
        return None
    words, *working = _paragraphs([asking, *section.having("working")], graph, progress)
    with asking.blamed():
        if len(choices) not in ((0,) if answer else range(2, len(LETTERS) + 1)):
            raise InputError(f"a question needs one “answer:”, or 2 to {len(LETTERS)} of “choice:”")
    given = (_hint(each, len(choices), graph, progress) for each in section.having("hint"))
    hints = tuple(sorted(given, key=lambda hint: hint.mistake is None))
    if answer is None:
        offered = tuple(_choice(entry, graph, progress) for entry in choices)
        return Question(words, tuple(working), choices=offered, hints=hints)
    with answer.blamed():
        parts = _ANSWER.fullmatch(answer.value)
        if parts is None or (tolerance := naming.number(parts[2] or "0")) < 0:
            raise InputError("write a quantity and a tolerance, as in “answer: {gap} within 0.01”")
        right = prose.number(parts[1], graph)
        return Question(words, tuple(working), right, tolerance, hints=hints)


def _hint(entry: LessonEntry, choices: int, graph: FactorGraph, progress: Progress) -> Hint:
    words, bar, mistake = map(str.strip, entry.value.rpartition("|"))
    if not bar or "$" in mistake:
        return Hint(prose.paragraph(entry.value, entry.line, graph, progress))
    shown = prose.paragraph(words, entry.line, graph, progress)
    with entry.blamed():
        if choices and mistake.upper() not in list(LETTERS[:choices]):
            raise InputError("end with the letter of a choice, as in “hint: Count again. | B”")
        if choices:
            return Hint(shown, LETTERS.index(mistake.upper()))
        return Hint(shown, _side(mistake, graph))


def _side(word: str, graph: FactorGraph) -> prose.Number | float:
    is_live = word[:1] + word[-1:] == "{}"
    return prose.number(word[1:-1], graph) if is_live else arithmetic.value_of(word)


def _choice(entry: LessonEntry, graph: FactorGraph, progress: Progress) -> Choice:
    words, bar, condition = entry.value.rpartition("|")
    shown = prose.paragraph(words.strip(), entry.line, graph, progress)
    with entry.blamed():
        pieces = [piece.strip() for piece in _RELATION.split(condition)]
        if not bar or len(pieces) < 3:
            raise InputError("say when a choice is right, as in “choice: Too high | {gap} > 0”")
        sides = tuple(_side(side, graph) for side in pieces[::2])
        return Choice(shown, sides, tuple(pieces[1::2]))
