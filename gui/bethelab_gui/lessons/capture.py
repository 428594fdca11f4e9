"""Writing the window's present state as a scene."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from bethelab import FactorGraph, InputError, formats
from bethelab.progress import Progress
from bethelab.run.interventions import in_force
from bethelab.run.snapshot import warm_numbers
from bethelab_gui.app.shell import Shell
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.lessons.lesson import EXTRA_LAYERS, NOTATIONS, Lesson
from bethelab_gui.lessons.outline import FENCE, MOST_BYTES, lesson_text
from bethelab_gui.lessons.prose import selection
from bethelab_gui.lessons.reading import read_lesson

if TYPE_CHECKING:
    from bethelab_gui.analyses.thermodynamics import evidence

_MOST_SELECTED = 200


@dataclass(frozen=True)
class Capture:
    """A window's model and set-up, taken on the GUI thread to be written on any.

    `start` is the warm start of its run.
    """

    title: str
    graph: FactorGraph
    rival: FactorGraph | None
    start: Any
    setup_lines: list[str]

    @classmethod
    def of(cls, shell: Shell) -> "Capture":
        workspace, side, rival = shell.workspace, shell.side, None
        if side.front_analysis == "evidence":
            second = cast("evidence.View", side.views["evidence"]).second
            rival = second[0] if second else None
        title, start = workspace.document.title, workspace.player.start
        return cls(title, workspace.graph, rival, start, _setup_lines(shell))

    def append_to(self, path: Path, progress: Progress) -> Lesson:
        """The lesson is begun if need be. It is not touched unless it will open afterwards."""
        old = lesson_text(path) if path.exists() else f"# {_one_line(path.stem)}"
        data = "\n".join([old.rstrip("\n"), "", *self._lines(), ""]).encode(
            errors="backslashreplace"
        )
        if len(data) > MOST_BYTES:
            raise InputError(
                "the model is too large to embed: save it, and write “model: file NAME”"
            )
        lesson = read_lesson(path, progress, data.decode())
        with formats.atomic_write(path) as file:
            file.write(data)
        *earlier, added = lesson.scenes
        # The window's own graph, so that the new scene does not count as edited.
        return replace(lesson, scenes=(*earlier, replace(added, graph=self.graph)))

    def _lines(self) -> list[str]:
        lines = [f"## {_one_line(self.title)}", *self.setup_lines, ""]
        lines += ["// Write the scene's text here.", ""]
        for key, model in (("model", self.graph), ("rival", self.rival)):
            if model is not None:
                lines += [f"{key}:", FENCE, formats.to_text(model) + FENCE]
        if self.start is not None:
            numbers = warm_numbers(self.start)
            lines += ["warm_start:", FENCE, " ".join(map(repr, numbers.tolist())), FENCE]
        return lines


def _setup_lines(shell: Shell) -> list[str]:
    """The entries that would set the window as it is now."""
    workspace, view = shell.workspace, shell.side.front_analysis
    player = workspace.player
    where = "end" if player.at_end else f"update {player.position}" if player.position else "start"
    run = "both_forms" if workspace.plots_belief_form else "run"
    lines = [f"at: {where}", f"step: {player.unit.value}", f"view: {view or run}"]
    for key, value in (shell.side.views[view].options_to_keep() if view else {}).items():
        lines[-1] += f" {key}={shlex.quote(str(value))}"
    done = in_force(player.interventions)
    if nudges := [str(at) for at, message in done if message is None]:
        lines.append(f"nudged_at: {' '.join(nudges)}")
    if sent := [(at, Selection.of(messages=[m])) for at, m in done if m is not None]:
        named = (f"{at} {_selection_words(each, workspace.graph)}" for at, each in sent)
        lines.append(f"sent_by_hand: {'  '.join(named)}")
    if words := _selection_words(workspace.document.selection, workspace.graph):
        lines.append(f"select: {words}")
    lines += [f"messages: {word}" for word, each in NOTATIONS.items() if each is workspace.notation]
    added = [word for word, field in EXTRA_LAYERS.items() if getattr(workspace.layers, field)]
    lines += [f"look: {workspace.graph.look or 'auto'}", f"show: {' '.join(added) or 'nothing'}"]
    return [*lines, f"exact: {'hidden' if workspace.exact_hidden else 'shown'}"]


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
    line = " ".join(word if word == "→" else shlex.quote(word) for word in words)
    try:
        return line if line.isprintable() and selection(words, graph) == parts else ""
    except InputError:
        return ""


def _one_line(words: str) -> str:
    return " ".join(words.replace("\0", " ").split())
