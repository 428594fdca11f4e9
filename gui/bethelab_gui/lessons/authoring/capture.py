"""The window's present state, as the entries of a scene."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from bethelab import FactorGraph, InputError
from bethelab.bp.steps import Step
from bethelab.run.interventions import in_force
from bethelab.run.snapshot import warm_numbers
from bethelab_gui.analyses import ANALYSES, Options
from bethelab_gui.app.shell import Shell
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.canvas.view import Canvas
from bethelab_gui.document.recipes import Recipe, recipe_of
from bethelab_gui.lessons.authoring.changes import quote
from bethelab_gui.lessons.lesson import EXTRA_LAYERS, NOTATIONS, USUAL_LAYERS, SceneSetup
from bethelab_gui.lessons.models import SceneModel
from bethelab_gui.lessons.outline import LessonEntry
from bethelab_gui.lessons.prose import selection
from bethelab_gui.lessons.scene_setup import camera_words
from bethelab_gui.workspace import Colouring

if TYPE_CHECKING:
    from bethelab_gui.analyses.thermodynamics import evidence

_MOST_SELECTED = 200
DEFAULTS = {
    "at": "start",
    "step": Step.HALF_SWEEP.value,
    "view": "run",
    "nudged_at": "",
    "sent_by_hand": "",
    "select": "",
    "messages": "probabilities",
    "show": "nothing",
    "fade": "nothing",
    "colouring": Colouring.BELIEF.value.lower(),
    "camera": "fit",
    "exact": "shown",
}
"""The entries that a capture writes, each with the words that need not be written."""


@dataclass(frozen=True)
class Capture:
    """A window's models and set-up, taken on the GUI thread to be written on any.

    `words` follow the keys of `DEFAULTS`. `options` are its view's, and `start` its warm start.
    """

    title: str
    model: SceneModel
    words: dict[str, str]
    options: Options
    start: Any

    @classmethod
    def of(cls, shell: Shell) -> "Capture":
        workspace, view, rival = shell.workspace, shell.side.front_view, None
        if shell.side.front_analysis == "evidence":
            second = cast("evidence.View", view).second
            rival = second[0] if second else None
        source = _source(workspace.document.recipe)
        rival_source = "" if rival is None else _source(recipe_of(rival))
        model = SceneModel(workspace.graph, source, rival, rival_source)
        title = "" if workspace.document.path is None else shell.files.stem
        return cls(
            one_line(title or workspace.document.title),
            model,
            _setup_words(shell),
            view.options_to_keep() if view else {},
            workspace.player.start,
        )

    def view_words(self, before: SceneSetup | None) -> str | None:
        """A beat keeps the options of the same view `before` it. None if none has changed."""
        name, options = self.words["view"], self.options
        if before and before.view == name:
            whole = {**ANALYSES[name].defaults, **options}
            changed = {k: value for k, value in whole.items() if value != before.view_options[k]}
            if not changed:
                return None
            options = {key: value for key, value in changed.items() if value != math.inf}
        return " ".join([name, *(f"{key}={_word(value)}" for key, value in options.items())])

    def warm_start(self) -> list[LessonEntry]:
        if self.start is None:
            return []
        numbers = " ".join(map(repr, warm_numbers(self.start).tolist()))
        return [LessonEntry("warm_start", "", 0, numbers)]


def one_line(words: str) -> str:
    return " ".join(words.replace("\0", " ").split())


def _word(value: str | float) -> str:
    return f"{value:.6g}" if isinstance(value, float) else quote(str(value))


def _source(recipe: Recipe | None) -> str:
    if recipe is None:
        return ""
    given = recipe.parameters.items()
    return " ".join([recipe.name, *(f"{k}={quote(str(value))}" for k, value in given)])


def _setup_words(shell: Shell) -> dict[str, str]:
    workspace, player, graph = shell.workspace, shell.workspace.player, shell.workspace.graph
    layers = workspace.layers_asked_by(workspace) | workspace.layers_asked_by(SceneSetup)
    runs = {
        "residual": workspace.plots_residual,
        "both_forms": workspace.plots_belief_form,
        "graph": not layers.plot,
    }
    done = in_force(player.interventions)
    sent = ((at, Selection.of(messages=[message])) for at, message in done if message is not None)
    sweeps, within = divmod(player.position, player.sweep_length or 1)
    where = f"update {player.position}" if within or done else f"sweep {sweeps}"
    words = {
        "at": "end" if player.at_end else where if player.position else "",
        "step": player.unit.value,
        "view": shell.side.front_analysis or next((name for name in runs if runs[name]), ""),
        "nudged_at": " ".join(str(at) for at, message in done if message is None),
        "sent_by_hand": "  ".join(f"{at} {_selection_words(each, graph)}" for at, each in sent),
        "select": _selection_words(workspace.document.selection, graph),
        "messages": next(word for word, each in NOTATIONS.items() if each is workspace.notation),
        "show": " ".join(word for word, field in EXTRA_LAYERS.items() if getattr(layers, field)),
        "fade": " ".join(field for field in USUAL_LAYERS if not getattr(layers, field)),
        "colouring": workspace.colouring.value.lower(),
        "camera": "" if _shows_all(shell.canvas) else camera_words(shell.canvas),
        "exact": "hidden" if workspace.exact_hidden else "",
    }
    return {key: words[key] or default for key, default in DEFAULTS.items()}


def _shows_all(canvas: Canvas) -> bool:
    """Then “fit” suits any screen better than a box, which a mere drag of a node would give."""
    camera = canvas.camera
    places = camera.to_screen(canvas.scene.geometry.variables)
    return bool(((places >= 0) & (places <= (camera.width, camera.height))).all())


def _selection_words(parts: Selection, graph: FactorGraph) -> str:
    """Empty where no line could name it: edges, very many parts, or names that clash."""
    structure = graph.structure
    if parts.message is not None:
        back, edge = divmod(parts.message, structure.edge_count)
        words = [graph.names[structure.edge_variable[edge]], "→", f"f{structure.edge_factor[edge]}"]
        words = words[::-1] if back else words
    else:
        parts = parts.nodes if len(parts.nodes) <= _MOST_SELECTED else NO_SELECTION
        words = [*graph.names[parts.variables], *(f"f{index}" for index in parts.factors)]
    line = " ".join(map(quote, words))
    try:
        return line if line.isprintable() and selection(words, graph) == parts else ""
    except InputError:
        return ""
