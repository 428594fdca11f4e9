"""A scene's set-up: reading the entries that set the window, and acting on them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from bethelab import FactorGraph, InputError
from bethelab.arrays import Floats
from bethelab.bp.steps import Step
from bethelab.formats.parsing.source import quoted
from bethelab.progress import Progress
from bethelab.quantities import naming
from bethelab.run.interventions import Intervention
from bethelab.run.methods import method_of
from bethelab_gui.analyses import ANALYSES, Analysis, Options, Several
from bethelab_gui.base.layers import Layers
from bethelab_gui.canvas.framing import Framing, box_in_view
from bethelab_gui.lessons.lesson import (
    EXTRA_LAYERS,
    NOTATIONS,
    USUAL_LAYERS,
    LessonScene,
    Move,
    SceneSetup,
)
from bethelab_gui.lessons.outline import SETUP_KEYS, LessonEntry, Section
from bethelab_gui.lessons.prose import selection, split
from bethelab_gui.playback.player import FASTEST, SLOWEST
from bethelab_gui.playback.runner import END
from bethelab_gui.workspace import Colouring, Workspace

if TYPE_CHECKING:
    from bethelab_gui.analyses.thermodynamics import evidence
    from bethelab_gui.analyses.view import AnalysisView
    from bethelab_gui.canvas.view import Canvas

_Value = TypeVar("_Value")
_STEPS = {step.value: step for step in Step}
_ABOUT_THE_MODEL = ("at", "select", "camera", "nudged_at", "sent_by_hand", "warm_start")
_LONGEST_BEAT = 60  # seconds


def inherited(beat: Section, before: Section | None) -> Section:
    """A beat's entries, and those of the beat `before` that it does not overrule."""
    gone = {"then", "exact", *(_ABOUT_THE_MODEL if beat.single("model") else ())}
    kept = {e.key: e for e in before.having(*SETUP_KEYS) if e.key not in gone} if before else {}
    for entry in filter(None, map(beat.single, (*SETUP_KEYS, "beat"))):
        kept[entry.key] = _with_options(entry, kept.get("view")) if entry.key == "view" else entry
    return replace(beat, entries=list(kept.values()))


def _with_options(view: LessonEntry, before: LessonEntry | None) -> LessonEntry:
    """The same view again keeps the options that are not given anew."""
    name, _, options = view.value.partition(" ")
    is_same = before is not None and before.value.partition(" ")[0] == name
    if before and is_same and "=" in options.lstrip().partition(" ")[0]:
        return replace(view, value=f"{before.value} {options}")
    return view


def read_setup(
    section: Section, graph: FactorGraph, progress: Progress, *, is_calm: bool
) -> SceneSetup:
    """Unless the scene `is_calm` or has a `show:`, it shows every message and every name."""
    found: dict[str, Any] = {}
    layers: dict[str, Any] = (
        {} if is_calm or section.single("show") else {"every_message": True, "every_name": True}
    )
    for entry in filter(None, map(section.single, (*SETUP_KEYS, "beat"))):
        words = [word for word in entry.value.lower().split() if word != "nothing"]
        with entry.blamed():
            if entry.key == "warm_start":
                found[entry.key] = _warm_start(entry.block or entry.value, graph, progress)
            elif entry.key == "sent_by_hand":
                done = [*found.get("interventions", ()), *_sent_by_hand(entry.value, graph)]
                found["interventions"] = tuple(sorted(done, key=lambda each: each.position))
            elif entry.key == "view" and words == ["graph"]:
                layers["plot"] = False
            elif entry.key == "show":
                layers |= {_chosen(EXTRA_LAYERS, word): True for word in words}
            elif entry.key == "fade":
                known = {name: name for name in USUAL_LAYERS}
                layers |= {_chosen(known, word): False for word in words}
            else:
                found |= _read(entry.key, entry.value, graph)
    if found.get("position") == END and "move" not in found:
        found["move_count"] = 0
    return SceneSetup(**found, layers=Layers(**layers))


def _read(key: str, value: str, graph: FactorGraph) -> dict[str, Any]:
    if key == "select":
        return {"selection": selection(split(value), graph)}
    if key == "camera":
        return {"framing": _framing(split(value), graph)}
    match key, words := value.lower().split():
        case "beat", []:
            return {}
        case "beat", [seconds, "s"] if 0 <= naming.number(seconds) <= _LONGEST_BEAT:
            return {"seconds": naming.number(seconds)}
        case "beat", _:
            raise InputError(
                f"write “beat:” alone, or with up to {_LONGEST_BEAT} s, as in “beat: 4 s”"
            )
        case "speed", _:
            if not SLOWEST <= (speed := naming.number(value)) <= FASTEST:
                raise InputError(f"the speed must be from {SLOWEST} to {FASTEST} steps a second")
            return {"speed": speed}
        case "colouring", _:
            return {"colouring": _chosen({c.value.lower(): c for c in Colouring}, " ".join(words))}
        case "at", ["start" | "end" as where]:
            return {"position": END if where == "end" else 0}
        case "at", ["sweep", count] if 0 <= naming.number(count) < 2**31:
            return {"sweep": naming.number(count)}
        case "at", ["update", count]:
            return {"position": naming.whole_number(count)}
        case "at", _:
            raise InputError("write “start”, “end”, “sweep 3” or “update 7”")
        case "nudged_at", _:
            return {"interventions": tuple(Intervention(naming.whole_number(w)) for w in words)}
        case "then", ["nothing"]:
            return {"move_count": 0}
        case "then", ["play" | "nudge" | "view" as move]:
            return {"move": Move(move)}
        case "then", ["step" | "sweep" as move, count]:
            return {"move": Move(move), "move_count": naming.whole_number(count)}
        case "then", _:
            raise InputError("write “play”, “step 2”, “sweep 3”, “nudge”, “view” or “nothing”")
        case "step", _:
            return {"step": _chosen(_STEPS, " ".join(words))}
        case "messages", _:
            return {"notation": _chosen(NOTATIONS, " ".join(words))}
        case "exact", _:
            return {"exact_hidden": _chosen({"hidden": True, "shown": False}, " ".join(words))}
        case "view", ["residual"]:
            return {"plots_residual": True}
        case "view", ["both_forms"]:
            return {"plots_belief_form": True}
        case "view", ["temperature", axis, plotted, *more] if "=" not in axis + plotted:
            given = [f"sweep={axis}", f"plot={plotted}", *["both_ways=yes"] * (axis == "field")]
            given += ["methods=exact" if word == "exact" else word for word in more]
            return _read(key, " ".join(["temperature", *given]), graph)
        case "view", [name, *_] if name in ANALYSES and ANALYSES[name].options:
            return {"view": name, "view_options": _view_options(ANALYSES[name], split(value)[1:])}
    name = _one_of(("run", "graph", "both_forms", "residual", *ANALYSES), " ".join(words))
    return {"view": name if name in ANALYSES else None}


def _framing(words: list[str], graph: FactorGraph) -> Framing:
    match words:
        case [] | ["fit"] if "fit" not in graph:
            return None
        case ["box", *sides] if len(sides) == 4 and "box" not in graph:
            left, top, right, bottom = map(naming.number, sides)
            if not (1e-3 < right - left < 1e9 and 1e-3 < bottom - top < 1e9):
                raise InputError("a box is its left, top, right and bottom, as in “box 0 0 4 3”")
            return left, top, right, bottom
    return selection(words, graph) or None


def camera_words(canvas: "Canvas") -> str:
    """What follows `camera:` for the canvas as it is now."""
    if canvas.fitting and canvas.framing is None:
        return "fit"
    return " ".join(["box", *(f"{side:.6g}" for side in box_in_view(canvas.camera))])


def _view_options(analysis: Analysis, given: list[str]) -> Options:
    """Those that are not given have their defaults, whatever the user did before."""
    options = dict(analysis.defaults)
    for key, _, word in (each.partition("=") for each in given):
        match _chosen(analysis.options, key := key.lower()):
            case tuple() as known:
                options[key] = _one_of(known, word.lower())
            case Several() as listed:
                named = {_one_of(listed.words, each) for each in word.lower().split(",") if each}
                options[key] = ",".join(each for each in listed.words if each in named)
            case str():
                options[key] = word
            case int():
                options[key] = naming.whole_number(word)
            case _:
                options[key] = naming.number(word)
    return options


def _one_of(words: tuple[str, ...], word: str) -> str:
    return _chosen({each: each for each in words}, word)


def _sent_by_hand(value: str, graph: FactorGraph) -> Iterator[Intervention]:
    words = split(value)
    if not method_of(graph.settings).has_messages:
        raise InputError("this scene's method has no messages to send")
    if len(words) % 4 or not set(words[2::4]) <= {"->", "→"}:
        raise InputError("give the update and then the message for each, as in “0 x1 -> f0”")
    for at, sender, receiver in zip(words[::4], words[1::4], words[3::4], strict=True):
        yield Intervention(naming.whole_number(at), naming.message(graph, sender, receiver))


def _chosen(choices: Mapping[str, _Value], word: str) -> _Value:
    if word not in choices:
        raise InputError(f"{quoted(word)} must be one of: {', '.join(choices)}")
    return choices[word]


def _warm_start(text: str, graph: FactorGraph, progress: Progress) -> Floats:
    try:
        numbers = np.array(text.split(), float)
    except ValueError:
        raise InputError("a warm start is a list of numbers") from None
    run = method_of(graph.settings).begin(graph, warm_start=numbers, memory=0, progress=progress)
    if len(numbers) != len(run.snapshot().warm_numbers()) or not (numbers < np.inf).all():
        raise InputError("this warm start does not fit the model: capture the scene again")
    return numbers


def set_workspace(workspace: Workspace, setup: SceneSetup) -> None:
    """All but the model, which it holds already, the camera and the view."""
    set_display(workspace, setup)
    set_run(workspace, setup)


def set_display(workspace: Workspace, setup: SceneSetup) -> None:
    workspace.hide_exact(setup.exact_hidden)
    if workspace.plots_belief_form != setup.plots_belief_form:
        workspace.toggle_belief_form()
    if workspace.plots_residual != setup.plots_residual:
        workspace.toggle_residual()
    workspace.set_notation(setup.notation)
    workspace.set_colouring(setup.colouring)
    workspace.set_layers(workspace, None)  # the user's own
    workspace.set_layers(SceneSetup, setup.layers)
    workspace.player.set_unit(setup.step)
    workspace.player.scene_speed = setup.speed
    workspace.document.select(setup.selection)


def set_run(workspace: Workspace, setup: SceneSetup, *, plays: bool = False) -> None:
    """If it `plays`, it goes hop by hop: from where it is, or from the start if it is past."""
    player = workspace.player
    is_fresh = setup.warm_start is None and player.start is None
    if not is_fresh or setup.interventions != player.interventions:
        player.replay(setup.warm_start, setup.interventions)
    if plays:
        player.play_to(
            setup.position if setup.sweep is None else round(setup.sweep * player.sweep_length)
        )
    elif setup.sweep is None:
        player.go_to(setup.position)
    else:
        player.go_to_sweep(setup.sweep)


def clear_workspace(workspace: Workspace) -> None:
    """Withdraw what a scene has hidden or added."""
    workspace.hide_exact(False)
    workspace.set_layers(SceneSetup, None)
    workspace.player.scene_speed = None


def set_view(view: "AnalysisView", scene: LessonScene) -> None:
    """`view` is the one that the scene names."""
    if scene.setup.view == "evidence":
        cast("evidence.View", view).compare_with(*scene.rival or (None,))
    view.set_options(scene.setup.view_options)
