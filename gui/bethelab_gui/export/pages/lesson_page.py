"""A lesson as one web page: its words, pictures that play, and questions that check themselves."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from html import escape
from itertools import groupby, pairwise

from bethelab import FactorGraph
from bethelab.progress import Progress
from bethelab_gui.export.pages.document import document
from bethelab_gui.export.pages.figures import run_figure, still_figure
from bethelab_gui.export.pages.passages import handout_blocks, has_same_picture, passages
from bethelab_gui.export.run_sheet import RunLayout
from bethelab_gui.export.scene_workspace import SceneWorkspace
from bethelab_gui.export.view_sheet import selection_sheets
from bethelab_gui.export.writing import scene_sheets
from bethelab_gui.lessons.blocks import HIDDEN, Block, answer_blocks, hint_block
from bethelab_gui.lessons.formulas import SET_AT, Piece, TypesetFormula
from bethelab_gui.lessons.lesson import Lesson, LessonScene, Question, Values
from bethelab_gui.lessons.numbers import values_of
from bethelab_gui.lessons.prose import Number, Span, Words
from bethelab_gui.lessons.prose_view import FORMULA_SCALE, shown
from bethelab_gui.playback.runner import END

_ROOM = 2_500_000  # bytes, for the recordings of all the scenes


def lesson_page(lesson: Lesson, progress: Progress) -> bytes:
    sections, cut = [], [passages(scene) for scene in lesson.scenes]
    room = _ROOM // sum(map(len, cut))
    for number, (scene, parts) in enumerate(zip(lesson.scenes, cut, strict=True), 1):
        heading = f"<h2><span>{number}</span>{escape(scene.title)}</h2>"
        body = ""
        for before, part in zip([None, *parts], parts, strict=False):
            figure = ""
            if before is None or part.setup.exact_hidden or not has_same_picture(before, part):
                figure, graph = _picture(part, room)
            body += _passage(part, figure, values_of(part, graph))
        sections.append(f'<section id="scene-{number}">{heading}{body}</section>\n')
        progress(number / len(lesson.scenes))
    return document(
        lesson.title, f"<main><h1>{escape(lesson.title)}</h1>{''.join(sections)}</main>"
    )


def _picture(scene: LessonScene, room: int) -> tuple[str, FactorGraph]:
    """With the model that it shows. It is a still for as long as the exact answer is hidden."""
    with SceneWorkspace(scene, "scene", compact=True) as workspace:
        if not scene.setup.exact_hidden:
            return _figure(workspace, scene.title, room), workspace.graph
        subject = workspace.subject()
        still = still_figure(scene_sheets(subject) + selection_sheets(subject), scene.title)
        workspace.hide_exact(False)
        workspace.wait()
        whole = _figure(workspace, scene.title, room)
        return f"{still}<template>{whole}</template>", workspace.graph


def _passage(scene: LessonScene, figure: str, values: Values) -> str:
    is_hidden = scene.setup.exact_hidden
    blocks, told = handout_blocks(scene), len(scene.text)
    words = _paragraphs(blocks[:told], values, is_hidden)
    asked = told + len(scene.things_to_try)
    rest = _paragraphs(blocks[told:asked], values, is_hidden)
    if scene.question:
        rest += _question(scene.question, blocks[asked:], values, is_hidden)
    elif is_hidden:
        rest += "<details><summary>Show the exact answer</summary></details>"
    return f'<div class="passage">{words}{figure}{rest}</div>'


def _figure(workspace: SceneWorkspace, title: str, room: int) -> str:
    subject = workspace.subject()
    layers, beside = subject.scene.layers, selection_sheets(subject)
    if beside or not (subject.shows_run and (layers.beliefs or layers.messages or layers.plot)):
        return still_figure(scene_sheets(subject) + beside, title)
    layout = RunLayout(subject, "both" if layers.plot else "canvas")
    try:
        return workspace.answer_of(partial(run_figure, replace(subject, stop=END), layout, room))
    finally:
        layout.close()


def _question(question: Question, blocks: list[Block], values: Values, is_hidden: bool) -> str:
    """The page is told the right answer, and only compares."""
    asking, *choices = blocks
    if not question.can_be_judged(values):
        inputs = _paragraphs(choices, values, is_hidden)
    elif question.answer:
        answer = float(values[question.answer.request])
        within = f"within {question.tolerance:g}" if question.tolerance else ""
        inputs = (
            f'<p><input data-answer="{answer!r}" data-within="{question.tolerance!r}"'
            ' aria-label="Your answer" placeholder="Your answer" autocomplete="off">'
            f' <button class="check">Check</button> <output>{within}</output></p>'
        )
    else:
        buttons = (
            f'<button class="choice" data-right="{int(choice.holds(values))}">'
            f"{_line(block, values, is_hidden)}</button>"
            for choice, block in zip(question.choices, choices, strict=True)
        )
        inputs = f"{''.join(buttons)}<p><output></output></p>"
    for hint in question.hints:
        mistake = hint.value(values)
        given = "" if mistake is None else f' data-mistake="{float(mistake)!r}"'
        inputs += f'<p class="hint" hidden{given}>{_line(hint_block(hint), values, is_hidden)}</p>'
    working = _paragraphs(answer_blocks(question, values), values, False)
    return (
        f'<div class="question">{_paragraphs([asking], values, is_hidden)}{inputs}'
        f"<details><summary>Show the working</summary>{working}</details></div>"
    )


def _paragraphs(blocks: Iterable[Block], values: Values, is_hidden: bool) -> str:
    markup = ""
    for is_item, group in groupby(blocks, lambda block: block.is_item):
        tag = "li" if is_item else "p"
        lines = "".join(f"<{tag}>{_line(block, values, is_hidden)}</{tag}>" for block in group)
        markup += f"<ul>{lines}</ul>" if is_item else lines
    return markup


def _line(block: Block, values: Values, is_hidden: bool) -> str:
    lead = f'<b style="color:var(--{block.colour})">{escape(block.lead)}</b> ' if block.lead else ""
    spans = block.paragraph
    parts = [_span(span, values, is_hidden) for span in spans]
    for at, (name, sign) in enumerate(pairwise(spans[:-1])):
        is_symbol = isinstance(name, TypesetFormula) and len(name.pieces) == 1
        if is_symbol and sign == Words("\xa0=\xa0"):  # A browser may break after any picture.
            parts[at], parts[at + 2] = f'<span class="whole">{parts[at]}', f"{parts[at + 2]}</span>"
    return lead + "".join(parts)


def _span(span: Span, values: Values, is_hidden: bool) -> str:
    if isinstance(span, Words):
        return f"<em>{escape(span.text)}</em>" if span.stressed else escape(span.text)
    if isinstance(span, Number):
        words, tip = map(escape, shown(span, values, exact_hidden=False))
        if shown(span, values, exact_hidden=is_hidden)[0] == HIDDEN:
            return f'<b class="number" data-value="{words}">{HIDDEN}</b>'
        return f'<b class="number" title="{tip}">{words}</b>'
    return _formula(span)


def _formula(formula: TypesetFormula) -> str:
    """In pieces, between which a narrow screen breaks the line."""
    kind = "displayed" if formula.displayed else "inline"
    pieces = "".join(map(_piece, formula.pieces))
    return f'<span class="{kind}" role="math" aria-label="{escape(formula.latex)}">{pieces}</span>'


def _piece(piece: Piece) -> str:
    scale, box = FORMULA_SCALE / SET_AT, piece.box
    style = f"width:{box.width() * scale:.3f}em;vertical-align:{-box.bottom() * scale:.3f}em"
    return piece.coloured("currentColor").decode().replace("<svg ", f'<svg style="{style}" ', 1)
