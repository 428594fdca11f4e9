"""A scene's words as blocks, in the order that the panel and the stage show them."""

from dataclasses import dataclass

from bethelab_gui.base import text
from bethelab_gui.lessons.lesson import Question
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.prose import Paragraph, Words
from bethelab_gui.lessons.reading import LETTERS

HIDDEN = "?"


@dataclass(frozen=True)
class Block:
    """A paragraph after a few words of `lead`, or the question's choice with the index `choice`.

    `colour` is that of the lead, as a field of `Theme`.
    """

    paragraph: Paragraph
    lead: str = ""
    colour: str = "text"
    choice: int | None = None


def scene_blocks(player: LessonPlayer) -> list[Block]:
    """The text, the things to try, and the question with its choices."""
    if (scene := player.scene) is None:
        return []
    blocks = [Block(each) for each in scene.text]
    blocks += [Block(each, "Try:", "good") for each in scene.things_to_try]
    if question := scene.question:
        blocks.append(Block(question.words, "Question:", "warning"))
        for index, choice in enumerate(question.choices):
            blocks.append(Block(choice.words, f"{LETTERS[index]}:", "muted", index))
    return blocks


def working_blocks(player: LessonPlayer, *, exact_hidden: bool) -> list[Block]:
    """The answer and how it is found, once these are shown."""
    if player.question is None or not player.shows_working:
        return []
    answer = (Words(HIDDEN),) if exact_hidden else _answer(player.question, player)
    first, *rest = player.question.working or [()]
    return [Block((*answer, Words(". "), *first), "Answer:", "good"), *map(Block, rest)]


def _answer(question: Question, player: LessonPlayer) -> Paragraph:
    if question.answer:
        return (question.answer,)
    if not player.can_judge:
        return (Words(text.NOTHING),)
    values = player.numbers.values
    right = [LETTERS[index] for index, each in enumerate(question.choices) if each.holds(values)]
    return (Words(" and ".join(right) or "none of them"),)
