"""A scene's set-up: reading the entries that set the window, and acting on them."""

from collections.abc import Iterator, Mapping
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
from bethelab_gui.analyses import ANALYSES, Analysis, Options
from bethelab_gui.base.layers import Layers
from bethelab_gui.base.selection import Selection
from bethelab_gui.lessons.lesson import (
    EXTRA_LAYERS,
    NOTATIONS,
    USUAL_LAYERS,
    LessonScene,
    Move,
    SceneSetup,
)
from bethelab_gui.lessons.outline import SETUP_KEYS, Section
from bethelab_gui.lessons.prose import split
from bethelab_gui.playback.runner import END
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab_gui.analyses.thermodynamics import evidence, temperature
    from bethelab_gui.analyses.view import AnalysisView

_Value = TypeVar("_Value")
_STEPS = {step.value: step for step in Step}
_AXES = ("beta", "temperature", "field", "coupling")
_PLOTTED = ("free_energy", "helmholtz", "energy", "entropy", "heat_capacity", "magnetisation")


def read_setup(
    section: Section, graph: FactorGraph, progress: Progress, *, is_calm: bool
) -> SceneSetup:
    """Unless the scene `is_calm` or has a `show:`, it shows every message and every name."""
    found: dict[str, Any] = {}
    layers: dict[str, Any] = (
        {} if is_calm or section.single("show") else {"every_message": True, "every_name": True}
    )
    for entry in filter(None, map(section.single, SETUP_KEYS)):
        with entry.blamed():
            if entry.key == "warm_start":
                found[entry.key] = _warm_start(entry.block or entry.value, graph, progress)
            elif entry.key == "sent_by_hand":
                done = [*found.get("interventions", ()), *_sent_by_hand(entry.value, graph)]
                found["interventions"] = tuple(sorted(done, key=lambda each: each.position))
            elif entry.key == "show":
                words = [word for word in entry.value.lower().split() if word != "nothing"]
                layers |= {_chosen(EXTRA_LAYERS, word): True for word in words}
            elif entry.key == "fade":
                known = {name: name for name in USUAL_LAYERS}
                layers |= {_chosen(known, word): False for word in entry.value.lower().split()}
            else:
                found |= _read(entry.key, entry.value, graph)
    if found.get("position") == END and "move" not in found:
        found["move_count"] = 0
    return SceneSetup(**found, layers=Layers(**layers))


def _read(key: str, value: str, graph: FactorGraph) -> dict[str, Any]:
    if key == "select":
        return {"selection": selection(split(value), graph)}
    match key, words := value.lower().split():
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
        case "then", ["play" | "nudge" as move]:
            return {"move": Move(move)}
        case "then", ["step" | "sweep" as move, count]:
            return {"move": Move(move), "move_count": naming.whole_number(count)}
        case "then", ["beta", beta]:
            graph.copy().beta = naming.number(beta)  # which refuses one that it cannot have
            return {"move": Move.BETA, "next_beta": naming.number(beta)}
        case "then", _:
            raise InputError("write “play”, “step 2”, “sweep 3”, “nudge”, “beta 0.5” or “nothing”")
        case "step", _:
            return {"step": _chosen(_STEPS, " ".join(words))}
        case "messages", _:
            return {"notation": _chosen(NOTATIONS, " ".join(words))}
        case "exact", _:
            return {"exact_hidden": _chosen({"hidden": True, "shown": False}, " ".join(words))}
        case "view", ["graph"]:
            return {"is_graph_alone": True}
        case "view", ["both_forms"]:
            return {"plots_belief_form": True}
        case "view", ["temperature", axis, plotted, *only] if only in ([], ["exact"]):
            options = {"axis": _one_of(_AXES, axis), "plotted": _one_of(_PLOTTED, plotted)}
            options["methods"] = "exact" if only else "all"
            return {"view": "temperature", "view_options": options}
        case "view", [name, *_] if name in ANALYSES and ANALYSES[name].options:
            return {"view": name, "view_options": _view_options(ANALYSES[name], split(value)[1:])}
    name = _one_of(("run", "graph", "both_forms", *ANALYSES), " ".join(words))
    return {"view": name if name in ANALYSES else None}


def _view_options(analysis: Analysis, given: list[str]) -> Options:
    """Those that are not given have their defaults, whatever the user did before."""
    options = dict(analysis.defaults)
    for key, _, word in (each.partition("=") for each in given):
        match _chosen(analysis.options, key := key.lower()):
            case tuple() as known:
                options[key] = _one_of(known, word.lower())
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


def selection(words: list[str], graph: FactorGraph) -> Selection:
    if len(words) == 3 and words[1] in ("->", "→"):
        return Selection.of(messages=[naming.message(graph, words[0], words[2])])
    return Selection.of(
        variables=[graph.index(word) for word in words if word in graph],
        factors=[naming.factor(graph, word) for word in words if word not in graph],
    )


def set_workspace(workspace: Workspace, setup: SceneSetup) -> None:
    """All but the model, which it holds already, and the view."""
    workspace.hide_exact(setup.exact_hidden)
    if workspace.plots_belief_form != setup.plots_belief_form:
        workspace.toggle_belief_form()
    workspace.set_notation(setup.notation)
    workspace.set_layers(SceneSetup, setup.layers)
    workspace.player.set_unit(setup.step)
    if setup.interventions or setup.warm_start is not None:
        workspace.player.replay(setup.warm_start, setup.interventions)
    if setup.sweep is None:
        workspace.player.go_to(setup.position)
    else:
        workspace.player.go_to_sweep(setup.sweep)
    workspace.document.select(setup.selection)


def clear_workspace(workspace: Workspace) -> None:
    """Withdraw what a scene has hidden or added."""
    workspace.hide_exact(False)
    workspace.set_layers(SceneSetup, None)


def set_view(view: "AnalysisView", scene: LessonScene) -> None:
    """`view` is the one that the scene names."""
    if scene.setup.view == "evidence":
        cast("evidence.View", view).compare_with(*scene.rival or (None,))
    elif scene.setup.view != "temperature":
        view.set_options(scene.setup.view_options)
    elif scene.setup.view_options:
        from bethelab.analysis.temperature.scan import Axis

        axis, plotted, methods = map(str, scene.setup.view_options.values())
        cast("temperature.View", view).exact_only.setChecked(methods == "exact")
        cast("temperature.View", view).sweep(Axis[axis.upper()])
        cast("temperature.View", view).show_quantity(plotted)
