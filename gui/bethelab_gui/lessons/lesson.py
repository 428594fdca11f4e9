"""A lesson as it is once read: its scenes, their set-ups and their questions."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from itertools import pairwise
from pathlib import Path

from bethelab import FactorGraph
from bethelab.analysis.notation import Notation
from bethelab.arrays import Floats
from bethelab.bp.steps import Step
from bethelab.quantities import Request
from bethelab.run.interventions import Intervention
from bethelab_gui.analyses import Options
from bethelab_gui.base.layers import DEFAULT_LAYERS, Layers
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.lessons.prose import Number, Paragraph

SUFFIX = ".lesson"
SHIPPED = Path(__file__).resolve().parent / "shipped"
NOTATIONS = {
    "probabilities": Notation.PROBABILITY,
    "fields": Notation.FIELD,
    "log-ratios": Notation.LOG_RATIO,
}
EXTRA_LAYERS = {"messages": "every_message", "names": "every_name", "frustration": "frustration"}
"""What `show:` can add to the canvas, and its field of `Layers`."""

USUAL_LAYERS = "beliefs", "messages", "factors", "names"
"""What `fade:` can take away."""

Values = Mapping[Request, float | str]
"""Each number that has been measured, or the reason why it has no value."""


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-7, abs_tol=1e-7)


RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "=": _same,
    "<": lambda one, other: one < other and not _same(one, other),
    ">": lambda one, other: one > other and not _same(one, other),
}


@dataclass(frozen=True)
class Choice:
    """An answer to pick. It is right if the `relations` hold between its `sides`: 0 < x < 1."""

    words: Paragraph
    sides: tuple[Number | float, ...]
    relations: tuple[str, ...]

    def holds(self, values: Values) -> bool:
        sides = [float(values[x.request]) if isinstance(x, Number) else x for x in self.sides]
        return all(
            RELATIONS[relation](*pair)
            for relation, pair in zip(self.relations, pairwise(sides), strict=True)
        )


@dataclass(frozen=True)
class Question:
    """A scene's question: it has `choices`, or else an `answer` to be met within `tolerance`."""

    words: Paragraph
    working: tuple[Paragraph, ...]
    answer: Number | None = None
    tolerance: float = 0.0
    choices: tuple[Choice, ...] = ()

    @property
    def needs(self) -> list[Request]:
        sides = [side for choice in self.choices for side in choice.sides]
        return [each.request for each in (self.answer, *sides) if isinstance(each, Number)]

    def can_be_judged(self, values: Values) -> bool:
        return all(isinstance(values.get(each), int | float) for each in self.needs)

    def accepts(self, given: float, values: Values) -> bool:
        """`given` is a number, or the index of a choice. All that it `needs` must have a value."""
        if self.answer is None:
            return self.choices[int(given)].holds(values)
        error = abs(given - float(values[self.answer.request]))
        return not RELATIONS[">"](error, self.tolerance)


class Move(Enum):
    """What the clicker does to the run once a scene's words have been read."""

    PLAY = "play"
    STEP = "step"
    SWEEP = "sweep"
    NUDGE = "nudge"
    BETA = "beta"


@dataclass(frozen=True)
class SceneSetup:
    """How a scene sets the window.

    The run stands at `sweep`, or if that is None at `position`. It began from the numbers in
    `warm_start`, if any, and had these `interventions`.
    """

    sweep: float | None = None
    position: int = 0
    warm_start: Floats | None = None
    interventions: tuple[Intervention, ...] = ()
    step: Step = Step.HALF_SWEEP
    selection: Selection = NO_SELECTION
    view: str | None = None
    view_options: Options = field(default_factory=dict)
    is_graph_alone: bool = False  # on the stage and in an export, with no plot beside it
    notation: Notation = Notation.PROBABILITY
    exact_hidden: bool = False
    plots_belief_form: bool = False
    layers: Layers = DEFAULT_LAYERS
    move: Move = Move.PLAY
    move_count: int = 1
    next_beta: float = 1.0  # which `Move.BETA` sets


@dataclass(frozen=True)
class LessonScene:
    """One scene: a model, a set-up and words. `rival` is a second model, and its name."""

    title: str
    graph: FactorGraph
    rival: tuple[FactorGraph, str] | None
    setup: SceneSetup
    text: tuple[Paragraph, ...] = ()
    things_to_try: tuple[Paragraph, ...] = ()
    question: Question | None = None

    @property
    def requests(self) -> list[Request]:
        """Every number that it needs, those seen first at the front."""
        quoted = (
            span.request for each in self._paragraphs() for span in each if isinstance(span, Number)
        )
        return list(dict.fromkeys([*quoted, *(self.question.needs if self.question else ())]))

    def _paragraphs(self) -> Iterator[Paragraph]:
        yield from (*self.text, *self.things_to_try)
        if question := self.question:
            yield from (question.words, *(each.words for each in question.choices))
            yield from question.working


@dataclass(frozen=True)
class Lesson:
    """A titled row of scenes, and the file that it was read from."""

    path: Path
    title: str
    scenes: tuple[LessonScene, ...]


def shipped_lessons() -> list[Path]:
    return sorted(SHIPPED.glob(f"*{SUFFIX}"))
