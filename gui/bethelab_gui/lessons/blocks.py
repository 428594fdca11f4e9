"""A scene's words as blocks, in the order that the panel and the stage show them."""

from dataclasses import dataclass

from bethelab_gui.base import text
from bethelab_gui.lessons.lesson import Hint, LessonScene, Question, Values
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.prose import Bullet, Paragraph, Words
from bethelab_gui.lessons.reading import LETTERS

HIDDEN = "?"


@dataclass(frozen=True)
class Block:
    """A paragraph after a few words of `lead`, or the question's choice with the index `choice`.

    `colour` is that of the lead, as a field of `Theme`. The lead of an item is its bullet.
    """

    paragraph: Paragraph
    lead: str = ""
    colour: str = "text"
    choice: int | None = None
    is_item: bool = False

    @classmethod
    def of(cls, paragraph: Paragraph, lead: str = "", colour: str = "text") -> "Block":
        if paragraph and isinstance(bullet := paragraph[0], Bullet):
            return cls(paragraph[1:], bullet.text, "muted", is_item=True)
        return cls(paragraph, lead, colour)


def scene_blocks(player: LessonPlayer) -> list[Block]:
    return blocks_of(player.scene) if player.scene else []


def blocks_of(scene: LessonScene) -> list[Block]:
    """The text, the things to try, and the question with its choices."""
    blocks = [Block.of(each) for each in scene.text]
    blocks += [Block.of(each, "Try:", "good") for each in scene.things_to_try]
    if question := scene.question:
        blocks.append(Block(question.words, "Question:", "warning"))
        for index, choice in enumerate(question.choices):
            blocks.append(Block(choice.words, f"{LETTERS[index]}:", "muted", index))
    return blocks


def working_blocks(player: LessonPlayer, *, exact_hidden: bool) -> list[Block]:
    """The answer and how it is found, once these are shown; until then, any hint."""
    if hint := player.hint:
        return [hint_block(hint)]
    if player.question is None or not player.shows_working:
        return []
    return answer_blocks(player.question, player.numbers.values, exact_hidden=exact_hidden)


def hint_block(hint: Hint) -> Block:
    return Block(hint.words, "Hint:", "warning")


def answer_blocks(question: Question, values: Values, *, exact_hidden: bool = False) -> list[Block]:
    answer = (Words(HIDDEN),) if exact_hidden else _answer(question, values)
    first, *rest = question.working or [()]
    return [Block((*answer, Words(". "), *first), "Answer:", "good"), *map(Block.of, rest)]


def _answer(question: Question, values: Values) -> Paragraph:
    if question.answer:
        return (question.answer,)
    if not question.can_be_judged(values):
        return (Words(text.NOTHING),)
    spans: Paragraph = ()
    for letter, choice in zip(LETTERS, question.choices, strict=False):
        if choice.holds(values):  # with its words, since the stage no longer shows the choices
            spans += (Words(f"{' and ' if spans else ''}{letter} ("), *choice.words, Words(")"))
    return spans or (Words("none of them"),)
