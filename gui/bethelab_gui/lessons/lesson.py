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
from bethelab_gui.canvas.framing import Framing
from bethelab_gui.lessons.prose import Number, Paragraph
from bethelab_gui.workspace import Colouring

SUFFIX = ".lesson"
SHIPPED = Path(__file__).resolve().parent / "shipped"
NOTATIONS = {
    "probabilities": Notation.PROBABILITY,
    "fields": Notation.FIELD,
    "log-ratios": Notation.LOG_RATIO,
}
EXTRA_LAYERS = {
    "messages": "every_message",
    "names": "every_name",
    "frustration": "frustration",
    "pairs": "pairs",
}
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
class Hint:
    """Words for one wrong answer, a number or the index of a choice; with None, for any."""

    words: Paragraph
    mistake: Number | float | None = None

    def value(self, values: Values) -> float | None:
        """None if it is for any mistake, and NaN if its mistake has no value now."""
        if not isinstance(self.mistake, Number):
            return self.mistake
        value = values.get(self.mistake.request)
        return value if isinstance(value, int | float) else math.nan


@dataclass(frozen=True)
class Question:
    """A scene's question: it has `choices`, or else an `answer` to be met within `tolerance`."""

    words: Paragraph
    working: tuple[Paragraph, ...]
    answer: Number | None = None
    tolerance: float = 0.0
    choices: tuple[Choice, ...] = ()
    hints: tuple[Hint, ...] = ()  # those for a particular mistake first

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
        return self._is_near(given, float(values[self.answer.request]))

    def hint_for(self, given: float, values: Values) -> Hint | None:
        """For a wrong answer."""
        for hint in self.hints:
            if (mistake := hint.value(values)) is None or self._is_near(given, mistake):
                return hint
        return None

    def _is_near(self, given: float, value: float) -> bool:
        return abs(given - value) < self.tolerance or _same(abs(given - value), self.tolerance)


class Move(Enum):
    """What the clicker does to the run once a scene's words have been read."""

    PLAY = "play"
    STEP = "step"
    SWEEP = "sweep"
    NUDGE = "nudge"
    VIEW = "view"  # go through the steps of the view


@dataclass(frozen=True)
class SceneSetup:
    """How a scene sets the window.

    The run stands at `sweep`, or if that is None at `position`. It began from the numbers in
    `warm_start`, if any, and had these `interventions`. A beat that `plays` gets there in sight of
    the class, and takes `seconds` to move β and its view's sliders.
    """

    sweep: float | None = None
    position: int = 0
    warm_start: Floats | None = None
    interventions: tuple[Intervention, ...] = ()
    step: Step = Step.HALF_SWEEP
    selection: Selection = NO_SELECTION
    view: str | None = None
    view_options: Options = field(default_factory=dict)
    notation: Notation = Notation.PROBABILITY
    exact_hidden: bool = False
    plots_belief_form: bool = False
    plots_residual: bool = False
    colouring: Colouring = Colouring.BELIEF
    framing: Framing = None
    speed: float | None = None
    plays: bool = False
    seconds: float = 1.2
    layers: Layers = DEFAULT_LAYERS
    move: Move = Move.PLAY
    move_count: int = 1

    @property
    def run(self) -> tuple[object, ...]:
        """Equal for two set-ups that put the same model's run in the same place."""
        return self.sweep, self.position, self.interventions, self.warm_start is None

    @property
    def shows_working(self) -> bool:
        """Whether a message's arithmetic or a factor's table is to be read beside the graph."""
        chosen = self.selection
        return self.step is Step.MESSAGE or (chosen.message, chosen.factor) != (None, None)


@dataclass(frozen=True)
class LessonScene:
    """One scene: a model, a set-up and words. `rival` is a second model, and its name.

    It is its own first beat. Each of the `later_beats` is a whole scene too, with none of its own.
    A beat with no text `recalls` that of the beat before, where there is room for it.
    """

    title: str
    graph: FactorGraph
    rival: tuple[FactorGraph, str] | None
    setup: SceneSetup
    text: tuple[Paragraph, ...] = ()
    things_to_try: tuple[Paragraph, ...] = ()
    question: Question | None = None
    later_beats: tuple["LessonScene", ...] = ()
    recalls: tuple[Paragraph, ...] = ()

    @property
    def beats(self) -> tuple["LessonScene", ...]:
        return self, *self.later_beats

    @property
    def requests(self) -> list[Request]:
        """Every number that it needs, those seen first at the front."""
        quoted = (
            span.request for each in self._paragraphs() for span in each if isinstance(span, Number)
        )
        needs, hints = (self.question.needs, self.question.hints) if self.question else ((), ())
        mistakes = (each.mistake.request for each in hints if isinstance(each.mistake, Number))
        return list(dict.fromkeys([*quoted, *needs, *mistakes]))

    def _paragraphs(self) -> Iterator[Paragraph]:
        yield from (*self.recalls, *self.text, *self.things_to_try)
        if question := self.question:
            yield from (question.words, *(each.words for each in question.choices))
            yield from (*question.working, *(each.words for each in question.hints))


@dataclass(frozen=True)
class Lesson:
    """A titled row of scenes, and the file that it was read from."""

    path: Path
    title: str
    scenes: tuple[LessonScene, ...]


def shipped_lessons() -> list[Path]:
    return sorted(SHIPPED.glob(f"*{SUFFIX}"))
