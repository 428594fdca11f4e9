"""A scene as a handout has it: its beats joined into passages, with one picture to each."""

from dataclasses import replace

from bethelab_gui.lessons.blocks import Block, blocks_of
from bethelab_gui.lessons.lesson import LessonScene, SceneSetup
from bethelab_gui.lessons.numbers import is_same_model


def passages(scene: LessonScene) -> list[LessonScene]:
    """A passage ends at a question, or where more changes than that the run plays on.

    Its picture is that of its last beat.
    """
    found: list[LessonScene] = []
    for beat in scene.beats:
        if found and found[-1].question is None and _continues(found[-1], beat):
            before = found.pop()
            tries = before.things_to_try + beat.things_to_try
            found.append(replace(beat, text=before.text + beat.text, things_to_try=tries))
        else:
            found.append(beat)
    return found


def handout_blocks(scene: LessonScene) -> list[Block]:
    """Its things to try need the program, and say so."""
    blocks, told = blocks_of(scene), len(scene.text)
    for at in range(told, told + len(scene.things_to_try)):
        if not blocks[at].is_item:
            blocks[at] = replace(blocks[at], lead="Try in Bethe Lab:")
    return blocks


def has_same_picture(one: LessonScene, other: LessonScene) -> bool:
    return _continues(one, other) and one.setup.run == other.setup.run


def _continues(before: LessonScene, beat: LessonScene) -> bool:
    return (
        is_same_model(before.graph, beat.graph)
        and before.graph.look == beat.graph.look
        and _display(before.setup) == _display(beat.setup)
    )


def _display(setup: SceneSetup) -> tuple[object, ...]:
    view = setup.view, setup.view_options, setup.plots_belief_form, setup.plots_residual
    canvas = setup.selection, setup.notation, setup.colouring, setup.framing, setup.layers
    return *view, *canvas, setup.exact_hidden
